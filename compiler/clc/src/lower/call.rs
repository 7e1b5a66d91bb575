//! Calls.

use ferrocl_ir::builtin::Signature;
use ferrocl_ir::{Op, Type, Value};
use smallvec::SmallVec;

use super::Lowering;
use super::place::Memory;
use crate::tree::{FunctionId, MemoryOperation, Node, OverloadId};

type Operands = SmallVec<[Value; 8]>;

impl<'a> Lowering<'_, '_, 'a> {
    pub(super) fn call(&mut self, node: Node<'a>, id: FunctionId, args: &[Node<'a>]) -> Value {
        if let Some((name, signature)) = self.redeclared_builtin(id) {
            return self.call_builtin(node, name, &signature, args);
        }
        let result = node.ty.is_aggregate().then(|| self.temporary(node.ty, 1).pointer);
        let mut operands: Operands = result.into_iter().collect();
        for arg in args {
            operands.push(self.argument(arg));
        }
        let callee = self.unit.function(id, node.span);
        self.at(node.span);
        let call = self.b.emit(Op::Call(callee), self.unit.module.functions[callee].returns, &operands);
        result.unwrap_or(call)
    }

    fn argument(&mut self, arg: Node<'a>) -> Value {
        if !arg.ty.is_aggregate() {
            return self.value(arg);
        }
        let copy = self.temporary(arg.ty, 1);
        self.put(copy, arg);
        copy.pointer
    }

    /// Some programs declare a built-in function that they use.
    fn redeclared_builtin(&self, id: FunctionId) -> Option<(&'a str, Signature)> {
        let function = Some(&self.unit.program.functions[id]).filter(|function| function.body.is_none())?;
        let (name, prototype) = (function.identifier, function.prototype);
        let signature = Signature {
            params: prototype.params.iter().map(|ty| ty.source()).collect(),
            returns: prototype.returns.source(),
        };
        ferrocl_builtins::overloads(name)?.contains(&signature).then_some((name, signature))
    }

    pub(super) fn builtin(&mut self, node: Node<'a>, id: OverloadId, args: &[Node<'a>]) -> Value {
        let (name, signature) = &self.unit.program.overloads[id];
        self.call_builtin(node, name, signature, args)
    }

    fn call_builtin(
        &mut self,
        node: Node<'a>,
        name: &str,
        signature: &Signature,
        args: &[Node<'a>],
    ) -> Value {
        let operands: Operands = args.iter().map(|arg| self.value(arg)).collect();
        self.at(node.span);
        ferrocl_builtins::call(&mut self.b, name, signature, self.unit.options.math, &operands)
    }

    pub(super) fn memory_operation(
        &mut self,
        node: Node<'a>,
        operation: MemoryOperation,
        args: &[Node<'a>; 3],
    ) -> Value {
        let operands = args.map(|arg| self.value(arg));
        self.at(node.span);
        match operation {
            MemoryOperation::Fill => {
                self.b.emit(Op::Fill { align: 1 }, Type::VOID, &operands);
            }
            MemoryOperation::Move => {
                self.b.emit(Op::Copy { align: 1, overlap: true }, Type::VOID, &operands);
            }
            MemoryOperation::Copy => {
                let [destination, source] = [0, 1].map(|i| {
                    let memory = Memory::of(operands[i], args[i].ty.pointee().unwrap_or(args[i].ty));
                    ferrocl_builtins::Place { align: 1, ..memory.for_copy() }
                });
                ferrocl_builtins::copy(&mut self.b, destination, source, operands[2]);
            }
        }
        operands[0]
    }
}
