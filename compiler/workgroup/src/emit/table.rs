//! Scattered loads from an object that fits a few registers: a permutation takes the place of the gather.

use ferrocl_abi::isa::Isa;
use ferrocl_ir::{Access, BinaryOp, Builder, CastOp, IntPredicate, Op, Type, Value};

use super::Emitter;
use super::memory::Transfer;
use super::shuffle::{concatenate, slice};
use crate::analysis::table::{Table, WORD};

impl Emitter<'_, '_> {
    /// A vector for each field, if the record that starts `back` bytes from `pointer` is in a table.
    pub(super) fn look_up(
        &mut self,
        transfer: &Transfer,
        pointer: Value,
        back: i64,
        vector: usize,
    ) -> Option<Vec<Value>> {
        let (version, element) = (self.version, transfer.element);
        let class = version.provenance.class(self.id, pointer);
        let fields = transfer.used.iter().filter(|&&used| used).count();
        let table = Table::of(class, &version.module, version.setup, element, transfer.access, fields)
            .filter(|_| transfer.stored.is_none() && self.tile.width > 1)?;
        let (start, places) = (self.object_of(pointer)?, self.places(pointer, vector));
        let ty = self.wide(element);
        let b = &mut self.b;
        let [base, origin] = [places.base, start].map(|pointer| b.cast(CastOp::PtrToInt, pointer, Type::I64));
        let lead = b.sub(base, origin);
        let lead = b.binary_imm(BinaryOp::Add, lead, back);
        let [lead, offsets] = [lead, places.offsets].map(|offset| b.resize(offset, Type::I32, true));
        let (lead, offsets) =
            (b.splat(lead, ty.lanes), b.binary_imm(BinaryOp::Mul, offsets, places.scale.into()));
        let record = b.add(offsets, lead);
        let registers = table.load(b, start);
        Some(table.fields(b, &registers, record, &transfer.used, ty))
    }
}

impl Table {
    /// A vector of `ty` for each field that is `used`, of the records at these byte offsets.
    pub(super) fn fields(
        &self,
        b: &mut Builder,
        registers: &[Value],
        record: Value,
        used: &[bool],
        ty: Type,
    ) -> Vec<Value> {
        let (element, native) = (ty.element(), usize::from(self.register().lanes));
        let field = |(field, &is_used): (usize, &bool)| {
            if !is_used {
                return b.undef(ty);
            }
            let at = b.binary_imm(BinaryOp::Add, record, field as i64 * i64::from(element.bytes()));
            let indices = b.binary_imm(BinaryOp::LShr, at, self.unit.bytes().ilog2().into());
            let indices = b.resize(indices, self.unit, false);
            let part = |first: usize| {
                let indices = slice(b, indices, first, native);
                self.pick(b, registers, indices)
            };
            let parts: Vec<Value> = (0..ty.lanes.into()).step_by(native).map(part).collect();
            let all = concatenate(b, &parts);
            let mut found = slice(b, all, 0, ty.lanes.into());
            if element.bytes() < self.unit.bytes() {
                let bits = b.binary_imm(BinaryOp::Shl, at, 3);
                let shift = b.binary_imm(BinaryOp::And, bits, 31);
                found = b.lshr(found, shift);
            }
            let found = b.resize(found, element.as_int(), false);
            b.bitcast(found, ty)
        };
        used.iter().enumerate().map(field).collect()
    }

    /// Reads no byte past the object's end.
    fn load(&self, b: &mut Builder, start: Value) -> Vec<Value> {
        let (size, ty) = (self.isa.vector_bytes(), self.register());
        let register = |offset: u32| {
            let (pointer, left) = (b.ptr_offset(start, offset.into()), self.bytes - offset);
            if left >= size {
                return b.load(ty, pointer, 1);
            }
            let unit = if left.is_multiple_of(WORD) { Type::I32 } else { Type::I8 };
            let lanes = size / unit.bytes();
            let mask = b.int_vector(Type::BOOL, (0..lanes).map(|lane| (lane * unit.bytes() < left).into()));
            let end =
                b.emit(Op::MaskedLoad(Access::aligned(1)), unit.with_lanes(lanes as u16), &[pointer, mask]);
            b.bitcast(end, ty)
        };
        (0..self.bytes).step_by(size as usize).map(register).collect()
    }

    /// The units at one register's worth of `indices`.
    fn pick(&self, b: &mut Builder, registers: &[Value], indices: Value) -> Value {
        let ty = b.ty(indices);
        let mut permute =
            |name: &str, args: &[Value]| b.emit(Op::Intrinsic(format!("llvm.x86.{name}").into()), ty, args);
        match (registers, self.isa == Isa::Avx512, self.unit == Type::I8) {
            (&[only], false, _) => permute("avx2.permd", &[only, indices]),
            (&[only], true, false) => permute("avx512.permvar.si.512", &[only, indices]),
            (&[only], true, true) => permute("avx512.permvar.qi.512", &[only, indices]),
            (&[low, high], true, false) => permute("avx512.vpermi2var.d.512", &[low, indices, high]),
            (&[low, high], true, true) => permute("avx512.vpermi2var.qi.512", &[low, indices, high]),
            _ => {
                let (low, high) = registers.split_at(registers.len().next_power_of_two() / 2);
                let bit = b.binary_imm(BinaryOp::And, indices, low.len() as i64 * i64::from(ty.lanes));
                let is_low = b.icmp_imm(IntPredicate::Eq, bit, 0);
                let [low, high] = [low, high].map(|half| self.pick(b, half, indices));
                b.select(is_low, low, high)
            }
        }
    }
}
