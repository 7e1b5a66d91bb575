//! Reads optimised scalar code back into our form.

mod constant;
mod instruction;
mod intrinsic;

use ferrocl_ir::{Block, Builder, FuncId, Function, Linkage, Loc, Module, Op, Terminator, Type, Value};
use rustc_hash::FxHashMap;

use crate::export::{Opaque, function_of_symbol};
use crate::loops::reverse_post_order;
use crate::raw::{Label, Opcode, Shape, Ty, Unit, Val};
use crate::{Effort, Error, Options};

/// What the functions of one module share.
struct Shared<'a, 'c> {
    unit: &'a Unit<'c>,
    opaque: &'a Opaque<'c>,
    /// Empty unless locations were exported.
    files: FxHashMap<&'a str, u16>,
    /// The functions that are called, in the order of their new ids.
    functions: Vec<Val<'c>>,
    ids: FxHashMap<Val<'c>, FuncId>,
}

struct Importer<'s, 'a, 'c> {
    shared: &'s mut Shared<'a, 'c>,
    b: Builder<'s>,
    values: FxHashMap<Val<'c>, Value>,
    /// The members of the pairs that were made here, so that most pairs die unused.
    pairs: FxHashMap<Value, [Value; 2]>,
}

fn unsupported(what: impl std::fmt::Display) -> Error {
    Error(format!("LLVM's optimiser produced {what}, which has no counterpart"))
}

/// The result of an overflow intrinsic, `{iN, i1}`, is an integer of twice the width with the flag on top.
fn machine_type(ty: Ty) -> Result<Type, Error> {
    match ty.shape() {
        Shape::Machine(ty) => Ok(ty),
        Shape::Struct => {
            machine_type(ty.field(0)).map(|first| first.with_element(Type::int(2 * first.bits())))
        }
        _ => Err(unsupported("a value of an aggregate type")),
    }
}

/// `kernel` and what it still calls. `source` is the module that was exported.
pub fn import<'c>(
    unit: &Unit<'c>,
    kernel: Val<'c>,
    source: &Module,
    opaque: &Opaque<'c>,
    options: &Options,
) -> Result<Module, Error> {
    let files =
        source.files.iter().map(String::as_str).zip(0..=u16::MAX).filter(|_| options.locations).collect();
    let mut shared = Shared { unit, opaque, files, functions: vec![kernel], ids: FxHashMap::default() };
    let mut module =
        Module { globals: source.globals.clone(), files: source.files.clone(), ..Module::default() };
    while let Some(&next) = shared.functions.get(module.functions.len()) {
        let original = function_of_symbol(next.name()).and_then(|id| source.functions.get(id));
        let original = original.ok_or_else(|| unsupported(format!("a call of `{}`", next.name())))?;
        let params: Vec<Type> = original.params.iter().map(|&param| original[param].ty).collect();
        let mut function = Function::new(&original.name, &params, original.returns);
        function.loc = original.loc;
        function.linkage = if next == kernel { original.linkage } else { Linkage::Internal };
        let values = (0..).map(|index| next.param(index));
        let values = function.params.iter().zip(values).map(|(&ours, theirs)| (theirs, ours)).collect();
        Importer { shared: &mut shared, b: Builder::new(&mut function), values, pairs: FxHashMap::default() }
            .body(next)?;
        if options.effort == Effort::Debug {
            crate::describe::repeat_after_barriers(&mut function);
        } else {
            crate::flatten::flatten(&mut function);
        }
        function.remove_dead_code();
        module.functions.push(function);
    }
    Ok(module)
}

impl<'c> Importer<'_, '_, 'c> {
    fn body(mut self, function: Val<'c>) -> Result<(), Error> {
        let order = reverse_post_order(function);
        let rest = std::iter::repeat_with(|| self.b.new_block());
        let blocks: FxHashMap<Label, Block> =
            order.iter().copied().zip([Function::ENTRY].into_iter().chain(rest)).collect();
        let mut phis = Vec::new();
        for label in &order {
            self.b.block = blocks[label];
            let terminator = label.terminator();
            for instruction in label.instructions().take_while(|&instruction| instruction != terminator) {
                self.b.loc = self.location(instruction);
                let value = if instruction.opcode() == Some(Opcode::LLVMPHI) {
                    phis.push(instruction);
                    self.b.emit(Op::Phi(Vec::new()), machine_type(instruction.ty())?, &[])
                } else {
                    self.instruction(instruction)?
                };
                self.values.insert(instruction, value);
            }
            let targets: Vec<Block> = label.successors().map(|next| blocks[&next]).collect();
            let terminator = self.terminator(terminator, &targets)?;
            self.b.terminate(terminator);
        }
        for phi in phis {
            let ours = self.values[&phi];
            for (from, value) in phi.incoming() {
                if let Some(&from) = blocks.get(&from).filter(|&&from| self.b.incoming(ours, from).is_none())
                {
                    let value = self.value(value)?;
                    self.b.add_incoming(ours, from, value);
                }
            }
        }
        Ok(())
    }

    fn terminator(&mut self, terminator: Val<'c>, targets: &[Block]) -> Result<Terminator, Error> {
        Ok(match (terminator.opcode(), targets) {
            (Some(Opcode::LLVMBr), &[then, otherwise]) if then != otherwise => {
                Terminator::Branch(self.value(terminator.operand(0))?, [then, otherwise])
            }
            (Some(Opcode::LLVMBr), &[target, ..]) => Terminator::Jump(target),
            (Some(Opcode::LLVMRet), _) => {
                Terminator::Return(terminator.operands().next().map(|value| self.value(value)).transpose()?)
            }
            (Some(Opcode::LLVMUnreachable), _) => Terminator::Unreachable,
            (opcode, _) => return Err(unsupported(format!("{opcode:?}"))),
        })
    }

    fn location(&self, instruction: Val<'c>) -> Loc {
        if self.shared.files.is_empty() {
            return Loc::default();
        }
        let (file, line, column) = instruction.location();
        Loc { file: self.shared.files.get(file).copied().unwrap_or(0), line, column: column as u16 }
    }

    fn value(&mut self, value: Val<'c>) -> Result<Value, Error> {
        if let Some(&known) = self.values.get(&value) {
            return Ok(known);
        }
        // What computes a constant goes into the entry, which has no phis and comes before every use.
        let here = std::mem::replace(&mut self.b.block, Function::ENTRY);
        let made = self.constant(value)?;
        self.b.block = here;
        self.values.insert(value, made);
        Ok(made)
    }
}
