//! The instructions of one function. Each family has a file, whose entry gives `None` for the others' opcodes.

mod arithmetic;
mod atomic;
mod composite;
mod control;
mod convert;
mod enqueue;
mod extended;
mod group;
mod image;
mod library;
mod memory;
mod pipe;
mod promote;
mod work_item;

use ferrocl_ir::{Builder, CastOp, Function, Op as Ir, Type, Value, Variable};
use rustc_hash::FxHashMap;
use spirv::Op;

use crate::annotations::Decorations;
use crate::binary::Operands;
use crate::constant::Lane;
use crate::types::{Kind, Ty};
use crate::unit::Unit;
use crate::{Id, Result};
pub use control::define;

#[derive(Clone, Copy)]
struct Typed {
    value: Value,
    ty: Ty,
}

impl Typed {
    fn expect(self, ty: Ty) -> Result<()> {
        if !self.ty.is_like(ty) {
            refuse!("an operand is {:?}, and {:?} is needed", self.ty.kind, ty.kind);
        }
        Ok(())
    }
}

/// The result that an instruction declares.
#[derive(Clone, Copy)]
struct Target<'a> {
    ty: Ty,
    decorations: &'a Decorations,
}

pub struct Body<'a, 'u> {
    unit: &'u mut Unit<'a>,
    b: Builder<'u>,
    values: FxHashMap<Id, Typed>,
    /// The variables that have no memory.
    promoted: FxHashMap<Id, Variable>,
}

impl<'a, 'u> Body<'a, 'u> {
    pub fn new(unit: &'u mut Unit<'a>, b: Builder<'u>) -> Self {
        Body { unit, b, values: FxHashMap::default(), promoted: FxHashMap::default() }
    }

    /// Any instruction but those that shape the function.
    fn instruction(&mut self, op: Op, mut operands: Operands) -> Result<()> {
        type Family<'a, 'u> = fn(&mut Body<'a, 'u>, Op, &mut Operands) -> Result<Option<()>>;
        let families: [Family; 6] = [
            Self::memory_statement,
            Self::atomic_statement,
            Self::group_statement,
            Self::image_statement,
            Self::pipe_statement,
            Self::enqueue_statement,
        ];
        for family in families {
            if family(self, op, &mut operands)?.is_some() {
                return Ok(());
            }
        }
        let (ty, id) = (self.unit.ty(operands.word()?)?, operands.word()?);
        let value = self.compute(op, ty, id, operands)?;
        if ty.kind != Kind::Void {
            self.values.insert(id, Typed { value, ty });
        }
        Ok(())
    }

    /// An instruction with a result.
    pub fn compute(&mut self, op: Op, ty: Ty, id: Id, mut operands: Operands) -> Result<Value> {
        type Family<'a, 'u> = fn(&mut Body<'a, 'u>, Op, Target, &mut Operands) -> Result<Option<Value>>;
        let families: [Family; 11] = [
            Self::memory,
            Self::arithmetic,
            Self::conversion,
            Self::composite,
            Self::function_call,
            Self::extended,
            Self::atomic,
            Self::group,
            Self::image,
            Self::pipe,
            Self::enqueue,
        ];
        let target = Target { ty, decorations: self.unit.annotations.of(id) };
        for family in families {
            let Some(value) = family(self, op, target, &mut operands)? else { continue };
            if ty.kind != Kind::Void && self.b.ty(value) != ty.machine() {
                refuse!("the result is {}, and the stated type is {}", self.b.ty(value), ty.machine());
            }
            // An aggregate's memory is only known to be large enough if an instruction for aggregates made it.
            if ty.is_aggregate() && !composite::MAY_GIVE_AGGREGATE.contains(&op) {
                refuse!("the result cannot be an aggregate");
            }
            return Ok(value);
        }
        refuse!("the device does not support this instruction")
    }

    fn value(&mut self, id: Id) -> Result<Typed> {
        if let Some(&known) = self.values.get(&id) {
            return Ok(known);
        }
        // The entry block holds only such definitions, so they come before every use.
        let here = std::mem::replace(&mut self.b.block, Function::ENTRY);
        let made = self.outer_value(id)?;
        self.b.block = here;
        self.values.insert(id, made);
        Ok(made)
    }

    fn outer_value(&mut self, id: Id) -> Result<Typed> {
        if let Some(&(ty, built_in)) = self.unit.built_ins.get(&id) {
            return Ok(Typed { value: self.built_in_variable(ty, built_in)?, ty });
        }
        let constant = self.unit.constant(id)?;
        let (ty, lanes) = (constant.ty, constant.lanes().collect::<Vec<_>>());
        let value = match lanes[..] {
            _ if ty.kind == Kind::Void => refuse!("%{id} has no value"),
            _ if ty.is_aggregate() => {
                self.b.emit(Ir::Global(self.unit.home_of_constant(id)?), Type::PTR, &[])
            }
            [Lane { bits, base: Some(global) }] if ty.size == 8 => {
                let start = self.b.emit(Ir::Global(global), Type::PTR, &[]);
                let address = self.b.ptr_offset(start, bits as i64);
                self.b.cast(CastOp::PtrToInt, address, ty.machine())
            }
            _ if lanes.iter().any(|lane| lane.base.is_some()) => {
                refuse!("a vector constant cannot hold an address")
            }
            _ => self.b.int_vector(ty.machine().element(), lanes.iter().map(|lane| lane.bits as i64)),
        };
        Ok(Typed { value, ty })
    }

    fn operand(&mut self, operands: &mut Operands) -> Result<Typed> {
        self.value(operands.word()?)
    }

    fn operands<const N: usize>(&mut self, operands: &mut Operands) -> Result<[Typed; N]> {
        let mut all = [self.operand(operands)?; N];
        for operand in &mut all[1..] {
            *operand = self.operand(operands)?;
        }
        Ok(all)
    }

    fn remaining_operands(&mut self, operands: &mut Operands) -> Result<Vec<Typed>> {
        operands.rest().iter().map(|&id| self.value(id)).collect()
    }

    /// An operand that must be a scalar integer, brought to the width of `to`.
    fn integer(&mut self, operand: Typed, to: Type, signed: bool) -> Result<Value> {
        let ty = self.b.ty(operand.value);
        if !ty.is_int() || ty.is_vector() {
            refuse!("an integer is needed, not {ty}");
        }
        Ok(self.b.resize(operand.value, to, signed))
    }
}
