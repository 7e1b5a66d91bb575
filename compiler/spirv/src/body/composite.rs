//! Building and taking apart vectors, arrays and structs.

use ferrocl_ir::{Access, BinaryOp, Op as Ir, Type, Value};
use spirv::Op;

use super::{Body, Target, Typed};
use crate::Result;
use crate::binary::Operands;
use crate::types::{Kind, Ty};

pub const MAY_GIVE_AGGREGATE: &[Op] = &[
    Op::Undef,
    Op::Load,
    Op::CopyObject,
    Op::CopyLogical,
    Op::Select,
    Op::FunctionCall,
    Op::CompositeConstruct,
    Op::CompositeExtract,
    Op::CompositeInsert,
    Op::SampledImage,
    Op::BuildNDRange,
    Op::IAddCarry,
    Op::ISubBorrow,
    Op::UMulExtended,
    Op::SMulExtended,
];

impl Body<'_, '_> {
    pub(super) fn composite(
        &mut self,
        op: Op,
        target: Target,
        operands: &mut Operands,
    ) -> Result<Option<Value>> {
        let ty = target.ty;
        Ok(Some(match op {
            Op::Undef if ty.is_aggregate() => self.b.alloca(ty.size, ty.align),
            Op::Undef if ty.kind != Kind::Void => self.b.undef(ty.machine()),
            Op::CopyObject | Op::ExpectKHR | Op::ArithmeticFenceEXT => self.operand_of(ty, operands)?,
            Op::CopyLogical => {
                let (source, copy) = (self.operand(operands)?, self.b.alloca(ty.size, ty.align));
                self.copy_logical(Typed { value: copy, ty }, source)?;
                copy
            }
            Op::Select => {
                let condition = self.operand(operands)?.value;
                let (then, otherwise) = (self.operand_of(ty, operands)?, self.operand_of(ty, operands)?);
                self.b.select(condition, then, otherwise)
            }
            Op::CompositeConstruct => {
                let parts = self.remaining_operands(operands)?;
                self.construct(ty, &parts)?
            }
            Op::CompositeExtract => {
                let whole = self.operand(operands)?;
                let (part, offset) = self.unit.nested_part(whole.ty, operands.rest())?;
                Typed { value: whole.value, ty: part }.expect(ty)?;
                self.part(whole, part, offset)
            }
            Op::CompositeInsert => {
                let (part, whole) = (self.operand(operands)?, self.operand_of(ty, operands)?);
                let (part_ty, offset) = self.unit.nested_part(ty, operands.rest())?;
                part.expect(part_ty)?;
                if !ty.is_aggregate() {
                    return Ok(Some(self.b.insert(whole, part.value, (offset / part_ty.size) as u16)));
                }
                let copy = self.private_copy(Typed { value: whole, ty });
                let place = self.b.ptr_offset(copy, offset as i64);
                self.store_private(place, part);
                copy
            }
            Op::VectorExtractDynamic => {
                let [vector, index] = self.operands(operands)?;
                let index = self.lane_index(vector, index)?;
                self.b.emit(Ir::Extract, ty.machine(), &[vector.value, index])
            }
            Op::VectorInsertDynamic => {
                let [vector, lane, index] = self.operands(operands)?;
                let index = self.lane_index(vector, index)?;
                self.b.emit(Ir::Insert, ty.machine(), &[vector.value, lane.value, index])
            }
            Op::VectorShuffle => self.shuffle(ty, operands)?,
            _ => return Ok(None),
        }))
    }

    fn operand_of(&mut self, ty: Ty, operands: &mut Operands) -> Result<Value> {
        let operand = self.operand(operands)?;
        operand.expect(ty).map(|()| operand.value)
    }

    pub(super) fn part(&mut self, whole: Typed, ty: Ty, offset: u64) -> Value {
        if ty == whole.ty {
            return whole.value;
        }
        if !whole.ty.is_aggregate() {
            return self.b.extract(whole.value, (offset / ty.size) as u16);
        }
        let place = self.b.ptr_offset(whole.value, offset as i64);
        if ty.is_aggregate() { place } else { self.load(ty, place, Access::aligned(1)) }
    }

    pub(super) fn construct(&mut self, ty: Ty, parts: &[Typed]) -> Result<Value> {
        if !ty.is_aggregate() {
            let lanes: Vec<Value> = parts.iter().flat_map(|part| self.b.components(part.value)).collect();
            if lanes.len() != usize::from(ty.machine().lanes) {
                refuse!("the vector is given {} components", lanes.len());
            }
            return Ok(self.b.vector(&lanes));
        }
        let memory = self.b.alloca(ty.size, ty.align);
        for (index, &part) in (0..).zip(parts) {
            let (part_ty, offset) = self.unit.part(ty, index)?;
            part.expect(part_ty)?;
            let place = self.b.ptr_offset(memory, offset as i64);
            self.store_private(place, part);
        }
        Ok(memory)
    }

    /// The two types have the same parts, but one may be packed.
    fn copy_logical(&mut self, to: Typed, from: Typed) -> Result<()> {
        const MOST_PARTS: usize = 1 << 16;
        let (mut work, mut seen) = (vec![((to.ty, 0), (from.ty, 0))], 0);
        while let Some(((to_ty, to_start), (from_ty, from_start))) = work.pop() {
            if to_ty == from_ty || (to_ty.is_like(from_ty) && !to_ty.is_aggregate()) {
                let part = Typed { value: self.part(from, from_ty, from_start), ty: from_ty };
                let place = self.b.ptr_offset(to.value, to_start as i64);
                self.store_private(place, part);
                continue;
            }
            for index in (0..).take_while(|&index| index == 0 || self.unit.part(to_ty, index).is_ok()) {
                let (to_part, from_part) = (self.unit.part(to_ty, index)?, self.unit.part(from_ty, index)?);
                work.push(((to_part.0, to_start + to_part.1), (from_part.0, from_start + from_part.1)));
                seen += 1;
                if seen > MOST_PARTS {
                    refuse!("the two types differ in more than {MOST_PARTS} parts");
                }
            }
        }
        Ok(())
    }

    /// An index past the end gives some lane, never poison.
    fn lane_index(&mut self, vector: Typed, index: Typed) -> Result<Value> {
        let index = self.integer(index, Type::I32, false)?;
        Ok(self.b.binary_imm(BinaryOp::UMin, index, i64::from(vector.ty.machine().lanes) - 1))
    }

    fn shuffle(&mut self, ty: Ty, operands: &mut Operands) -> Result<Value> {
        let (vectors, picks): ([Typed; 2], _) = (self.operands(operands)?, operands.rest());
        let [first, second] = vectors.map(|vector| u32::from(vector.ty.machine().lanes));
        let in_range = picks.iter().all(|&pick| pick == u32::MAX || pick < first + second);
        if first.min(second) < 2 || picks.len() != usize::from(ty.machine().lanes) || !in_range {
            refuse!("the components do not suit the vectors");
        }
        let width = first.max(second);
        let [x, y] = vectors.map(|vector| self.padded(vector.value, width as u16));
        let moved = |&pick: &u32| if pick < first || pick == u32::MAX { pick } else { pick - first + width };
        Ok(self.b.shuffle(x, y, picks.iter().map(moved)))
    }

    /// The first lanes of `vector`, and then its last lane again.
    pub(super) fn padded(&mut self, vector: Value, lanes: u16) -> Value {
        let last = self.b.ty(vector).lanes - 1;
        self.b.shuffle(vector, vector, (0..lanes).map(|lane| lane.min(last).into()))
    }
}
