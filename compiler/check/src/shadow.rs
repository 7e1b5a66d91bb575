//! Gives each pointer a shadow: the object that it was made from, and how far into that object it points.
//!
//! So an access that jumps from one array into another is found. Shadows follow arithmetic, variables and calls.
//! A pointer that comes out of memory or an integer is a stray: it is only known by its address.

use cranelift_entity::EntitySet;
use ferrocl_ir::source::SourceType;
use ferrocl_ir::{
    Builder, Function, GlobalId, IntPredicate, Op, Query, Storage, Terminator, Type, UnaryOp, Value, Variable,
};
use rustc_hash::FxHashMap;

use crate::Checker;
use crate::report::{ARGUMENT_OFFSET, ARGUMENT_SIZE, UNBOUNDED};

/// An offset, the object's size, and the phrase that names the object.
pub type Shadow = [Value; 3];
const TYPES: [Type; 3] = [Type::I64, Type::I64, Type::I32];
const FIELD_BYTES: usize = 8;

/// Something that holds one pointer, and whose address goes nowhere.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Variable(Variable),
    Alloca(Value),
}

pub struct Shadows {
    of_values: FxHashMap<Value, Shadow>,
    holders: Vec<Holder>,
    of_holders: FxHashMap<Holder, [Variable; 3]>,
    phis: Vec<Value>,
    /// Where the caller wants the shadow of the result.
    result: Option<Value>,
}

fn constant(b: &mut Builder, [offset, size]: [u64; 2], name: Value) -> Shadow {
    [b.bits(Type::I64, offset), b.bits(Type::I64, size), name]
}

/// The shadow of a stray has no name and no room.
fn nameless(b: &mut Builder, bounds: [u64; 2]) -> Shadow {
    let name = b.int(Type::I32, 0);
    constant(b, bounds, name)
}

fn field(b: &mut Builder, shadow: Value, index: usize) -> Value {
    b.ptr_offset(shadow, (index * FIELD_BYTES) as i64)
}

impl Shadows {
    pub fn new(function: &Function) -> Shadows {
        let mut escapes = EntitySet::new();
        escapes.extend(function.blocks.values().filter_map(|block| block.terminator.operand()));
        for inst in function.insts().map(|value| &function[value]) {
            let moves_pointer = match inst.op {
                Op::Load(_) => inst.ty == Type::PTR,
                Op::Store(_) => function[inst.args[1]].ty == Type::PTR,
                _ => false,
            };
            escapes.extend(inst.args.iter().copied().skip(moves_pointer.into()));
        }
        let allocas = function
            .insts()
            .filter(|&value| matches!(function[value].op, Op::Alloca { .. }) && !escapes.contains(value));
        let variables = function.variables.iter().filter(|(_, ty)| ty.is_ptr());
        let holders =
            variables.map(|(id, _)| Holder::Variable(id)).chain(allocas.map(Holder::Alloca)).collect();
        Shadows {
            of_values: FxHashMap::default(),
            holders,
            of_holders: FxHashMap::default(),
            phis: Vec::new(),
            result: None,
        }
    }

    /// Shadows the parameters, at the start of the function.
    pub fn start(&mut self, b: &mut Builder, checker: &mut Checker, is_kernel: bool) {
        for (index, param) in b.params.clone().into_iter().enumerate() {
            if b.ty(param).is_ptr() {
                let shadow = if is_kernel {
                    checker.argument_shadow(b, index)
                } else {
                    TYPES.map(|ty| b.add_param(ty))
                };
                self.of_values.insert(param, shadow);
            }
        }
        self.result = b.returns.is_ptr().then(|| b.add_param(Type::PTR));
        for &holder in &self.holders {
            self.of_holders.insert(holder, nameless(b, [0, 0]).map(|part| b.variable(part)));
        }
    }

    pub fn of(&self, b: &mut Builder, checker: &mut Checker, pointer: Value) -> Shadow {
        match b[pointer].op {
            Op::Global(id) => checker.global_shadow(b, id),
            _ => self.of_values.get(&pointer).copied().unwrap_or_else(|| nameless(b, [0, 0])),
        }
    }

    /// Shadows what `value` does, and gives what is to take its place: `replacement`, unless it is a call.
    pub fn follow(
        &mut self,
        b: &mut Builder,
        checker: &mut Checker,
        value: Value,
        replacement: Option<Value>,
    ) -> Option<Value> {
        let inst = b[value].clone();
        let holder = match inst.op {
            Op::Get(variable) | Op::Set(variable) => self.of_holders.get(&Holder::Variable(variable)),
            Op::Load(_) | Op::Store(_) => self.of_holders.get(&Holder::Alloca(inst.args[0])),
            _ => None,
        };
        let shadow = match (&inst.op, holder) {
            (Op::Call(_), _) => return Some(self.call(b, checker, value)),
            (Op::Set(_) | Op::Store(_), Some(variables)) => {
                let shadow = self.of(b, checker, inst.args[inst.args.len() - 1]);
                variables.iter().zip(shadow).for_each(|(&variable, part)| b.set(variable, part));
                return replacement;
            }
            (_, Some(variables)) => variables.map(|variable| b.get(variable)),
            _ if !inst.ty.is_ptr() => return replacement,
            (&Op::Alloca { size, .. }, _) => {
                let name = format!("the private variable of {}", checker.text.place(inst.loc));
                let name = checker.text.phrase(b, name);
                constant(b, [0, size], name)
            }
            (Op::PtrAdd, _) => {
                let [offset, size, name] = self.of(b, checker, inst.args[0]);
                [b.add(offset, inst.args[1]), size, name]
            }
            (Op::Unary(UnaryOp::Freeze), _) => self.of(b, checker, inst.args[0]),
            (Op::Select, _) => {
                let [then, otherwise] = [1, 2].map(|operand| self.of(b, checker, inst.args[operand]));
                [0, 1, 2].map(|part| b.select(inst.args[0], then[part], otherwise[part]))
            }
            (Op::Phi(_), _) => {
                self.phis.push(value);
                TYPES.map(|ty| b.emit(inst.op.clone(), ty, &[]))
            }
            (Op::Query(_), _) => nameless(b, UNBOUNDED),
            // The driver's own structures, such as an image, have no name and lead only to more of its own.
            (Op::Load(_), _) => {
                let ([_, size, name], [offset, nothing, no_name]) =
                    (self.of(b, checker, inst.args[0]), nameless(b, [UNBOUNDED[0], 0]));
                let is_nameless = b.icmp_imm(IntPredicate::Eq, name, 0);
                [offset, b.select(is_nameless, size, nothing), no_name]
            }
            _ => return replacement,
        };
        self.of_values.insert(replacement.unwrap_or(value), shadow);
        replacement
    }

    fn call(&mut self, b: &mut Builder, checker: &mut Checker, call: Value) -> Value {
        let mut inst = b[call].clone();
        for operand in inst.args.clone() {
            if b.ty(operand).is_ptr() {
                inst.args.extend(self.of(b, checker, operand));
            }
        }
        let slot = inst.ty.is_ptr().then(|| b.alloca((TYPES.len() * FIELD_BYTES) as u64, 8));
        inst.args.extend(slot);
        let result = b.emit(inst.op, inst.ty, &inst.args);
        if let Some(slot) = slot {
            let shadow = [0, 1, 2].map(|part| {
                let address = field(b, slot, part);
                b.load(TYPES[part], address, 8)
            });
            self.of_values.insert(result, shadow);
        }
        result
    }

    /// Completes the phis, whose operands may come later, and hands the result's shadow back.
    pub fn finish(&self, function: &mut Function, checker: &mut Checker) {
        let mut b = Builder::new(function);
        for phi in &self.phis {
            for pointer in b[*phi].args.clone() {
                let incoming = self.of(&mut b, checker, pointer);
                self.of_values[phi].iter().zip(incoming).for_each(|(&part, value)| b[part].args.push(value));
            }
        }
        let Some(slot) = self.result else { return };
        for block in b.blocks.keys() {
            let Terminator::Return(Some(pointer)) = b[block].terminator else { continue };
            b.block = block;
            for (part, value) in self.of(&mut b, checker, pointer).into_iter().enumerate() {
                let address = field(&mut b, slot, part);
                b.store(address, value, 8);
            }
        }
    }
}

impl Checker<'_> {
    fn argument_shadow(&mut self, b: &mut Builder, index: usize) -> Shadow {
        let argument = &self.kernel.args[index];
        let name = self.text.phrase(b, format!("argument {index} ({})", argument.name));
        match argument.ty {
            SourceType::Aggregate { size, .. } => constant(b, [0, size], name),
            SourceType::Pointer(..) => {
                let operands = [b.query(Query::Services), b.bits(Type::I64, index as u64)];
                let [offset, size] = [&ARGUMENT_OFFSET, &ARGUMENT_SIZE]
                    .map(|host| b.emit(Op::Host(host), Type::I64, &operands));
                [offset, size, name]
            }
            _ => nameless(b, UNBOUNDED),
        }
    }

    fn global_shadow(&mut self, b: &mut Builder, id: GlobalId) -> Shadow {
        let global = &self.globals[id];
        let space = match global.storage {
            Storage::Global => "global",
            Storage::Constant => "constant",
            Storage::Local => "local",
        };
        let name = self.text.phrase(b, format!("the {space} variable {}", global.name));
        constant(b, [0, global.size], name)
    }
}
