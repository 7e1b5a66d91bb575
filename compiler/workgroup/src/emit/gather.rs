//! Records at addresses that follow no short stride.

use ferrocl_ir::{Access, BinaryOp, Builder, CastOp, Op, Type, Value};

use super::Emitter;
use super::mask::pick;
use super::memory::Transfer;
use super::shuffle::{concatenate, deinterleave, interleave, pack, slice, unpack};
use crate::analysis::address::split_root;
use crate::lower::reinterpret;
use crate::setup::{RemarkKind, SMALL_OBJECT};

/// Each lane's address is `base + offset * scale`.
#[derive(Clone, Copy)]
pub(super) struct Places {
    base: Value,
    offsets: Value,
    scale: u8,
    /// Whether the scaled offsets are well within 32 bits.
    is_near: bool,
}

impl Places {
    pub fn address(self, b: &mut Builder, lane: Value) -> Value {
        let offset = pick(b, self.offsets, lane);
        self.at(b, offset)
    }

    fn at(self, b: &mut Builder, offsets: Value) -> Value {
        let offsets = b.resize(offsets, Type::I64, true);
        let bytes = b.binary_imm(BinaryOp::Mul, offsets, self.scale.into());
        let base = b.splat(self.base, b.ty(bytes).lanes);
        b.ptr_add(base, bytes)
    }

    fn moved(self, b: &mut Builder, bytes: i64) -> Places {
        Places { base: b.ptr_offset(self.base, bytes), ..self }
    }
}

impl Emitter<'_, '_> {
    /// Prefers 32-bit offsets, of which twice as many fit a register.
    pub(super) fn places(&mut self, pointer: Value, vector: usize) -> Places {
        let (width, stride) = (i64::from(self.tile.width), self.stride(pointer));
        let is_near = stride.checked_mul(width).is_some_and(|reach| reach.unsigned_abs() < SMALL_OBJECT);
        if self.shape(pointer).lanes.is_exact() && is_near {
            let offsets = self.b.int_vector(Type::I32, (0..width).map(|lane| lane * stride));
            return Places { base: self.first(pointer, vector), offsets, scale: 1, is_near };
        }
        let (root, offsets) = split_root(self.source, pointer);
        if self.is_uniform(root) {
            let (fixed, moving): (Vec<Value>, Vec<Value>) =
                offsets.iter().partition(|&&offset| self.is_uniform(offset));
            let is_alone = self.is_small(pointer) && fixed.iter().all(|&offset| self.fits_i16(offset));
            let mut base = self.first(root, vector);
            if let [offset] = moving[..]
                && let (index, scale) = self.split_scale(offset)
                && (is_alone || self.fits_i32(index))
            {
                for offset in fixed {
                    let offset = self.first(offset, vector);
                    base = self.b.ptr_add(base, offset);
                }
                let (low, high) = self.analysis.ranges.interval(index);
                let is_near = is_alone || low.unsigned_abs().max(high.unsigned_abs()) < SMALL_OBJECT / 8;
                return Places { base, offsets: self.low_half(index, vector), scale, is_near };
            }
            if self.is_small(pointer) {
                let zero = self.b.int(self.wide(Type::I32), 0);
                let offsets = offsets.into_iter().rev().fold(zero, |sum, offset| {
                    let offset = self.low_half(offset, vector);
                    self.b.add(sum, offset)
                });
                return Places { base, offsets, scale: 1, is_near: true };
            }
        }
        let lanes = self.lanes(pointer, vector);
        let addresses = self.b.cast(CastOp::PtrToInt, lanes, self.wide(Type::I64));
        let root = self.root_of(pointer, vector).filter(|_| self.is_small(pointer));
        // Any base would do but null, through which LLVM takes nothing to be reached.
        let base = root.unwrap_or(self.context.arena);
        let start = self.b.cast(CastOp::PtrToInt, base, Type::I64);
        let start = self.b.splat(start, self.tile.width);
        let offsets = self.b.sub(addresses, start);
        let offsets = if root.is_some() { self.b.resize(offsets, Type::I32, true) } else { offsets };
        Places { base, offsets, scale: 1, is_near: root.is_some() }
    }

    fn fits_i16(&self, value: Value) -> bool {
        self.source.signed_constant(value).is_some_and(|constant| i16::try_from(constant).is_ok())
    }

    fn split_scale(&self, offset: Value) -> (Value, u8) {
        let inst = &self.source[offset];
        match (&inst.op, inst.args.get(1).and_then(|&by| self.source.constant(by))) {
            (Op::Binary(BinaryOp::Mul), Some(by @ (2 | 4 | 8))) => (inst.args[0], by as u8),
            (Op::Binary(BinaryOp::Shl), Some(by @ 1..=3)) => (inst.args[0], 1 << by),
            _ => (offset, 1),
        }
    }

    /// Each lane's record starts `back` bytes from its `pointer`. A load gives a vector for each field.
    pub(super) fn scattered(
        &mut self,
        transfer: &Transfer,
        pointer: Value,
        back: i64,
        vector: usize,
    ) -> Vec<Value> {
        self.remark(if transfer.stored.is_some() { RemarkKind::Scatter } else { RemarkKind::Gather });
        let places = self.places(pointer, vector).moved(&mut self.b, back);
        let transfer = &Transfer {
            access: Access { streaming: false, ..transfer.access },
            used: transfer.used.clone(),
            stored: transfer.stored.clone(),
            ..*transfer
        };
        let (element, fields) = (transfer.element, transfer.used.len());
        let used = transfer.used.iter().filter(|&&used| used).count();
        let is_solid = fields > 1 && (transfer.stored.is_none() || used == fields);
        let bytes = fields as u32 * element.bytes();
        if is_solid && matches!(bytes, 2 | 4 | 8) {
            let record = Type::int(8 * bytes as u16);
            let packed = transfer
                .stored
                .as_ref()
                .map(|stored| pack(&mut self.b, stored, record.with_lanes(self.tile.width)));
            let Some(records) = self.one_field(transfer, places, record, packed) else { return Vec::new() };
            return (0..fields).map(|field| unpack(&mut self.b, records, field, element)).collect();
        }
        if is_solid && fields <= 4 * used {
            return self.whole_records(transfer, places);
        }
        let blank = self.b.undef(self.wide(element));
        let field = |field: usize| {
            let places = places.moved(&mut self.b, field as i64 * i64::from(element.bytes()));
            let stored = transfer.stored.as_ref().and_then(|stored| stored[field]);
            transfer.used[field]
                .then(|| self.one_field(transfer, places, element, stored))
                .flatten()
                .unwrap_or(blank)
        };
        let loaded = (0..fields).map(field).collect();
        if transfer.stored.is_some() { Vec::new() } else { loaded }
    }

    fn one_field(
        &mut self,
        transfer: &Transfer,
        places: Places,
        element: Type,
        stored: Option<Value>,
    ) -> Option<Value> {
        let (Places { base, offsets, scale, is_near }, access, mask) =
            (places, transfer.access, transfer.mask);
        let ty = self.wide(element);
        if let Some(stored) = stored {
            self.b.emit(Op::Scatter { access, scale }, Type::VOID, &[base, offsets, stored, mask]);
            return None;
        }
        let is_narrow = element.bytes() < 4 && access.align >= element.bytes() && !access.volatile;
        if !is_narrow || !is_near {
            return Some(self.b.emit(Op::Gather { access, scale }, ty, &[base, offsets, mask]));
        }
        // The aligned word around a value lies in the same page, and words have a gather instruction.
        let b = &mut self.b;
        let address = b.cast(CastOp::PtrToInt, base, Type::I64);
        let past = b.binary_imm(BinaryOp::And, address, 3);
        let zero = b.int(Type::I64, 0);
        let back = b.sub(zero, past);
        let base = b.ptr_add(base, back);
        let past = b.resize(past, Type::I32, false);
        let past = b.splat(past, ty.lanes);
        let bytes = b.binary_imm(BinaryOp::Mul, offsets, scale.into());
        let bytes = b.add(bytes, past);
        let (words, within) = (b.binary_imm(BinaryOp::AShr, bytes, 2), b.binary_imm(BinaryOp::And, bytes, 3));
        let gather = Op::Gather { access: Access::aligned(4), scale: 4 };
        let loaded = b.emit(gather, ty.with_element(Type::I32), &[base, words, mask]);
        let shift = b.binary_imm(BinaryOp::Shl, within, 3);
        let shifted = b.lshr(loaded, shift);
        let bits = b.resize(shifted, element.as_int(), false);
        Some(reinterpret(b, bits, ty))
    }

    /// One access for each lane's record, and a transposition.
    fn whole_records(&mut self, transfer: &Transfer, places: Places) -> Vec<Value> {
        let (width, fields) = (usize::from(self.tile.width), transfer.used.len());
        let (padded, record) = (fields.next_power_of_two(), transfer.element.with_lanes(fields as u16));
        let is_full = self.is_full(transfer.mask);
        let b = &mut self.b;
        let pointers: Vec<Value> = if is_full {
            b.components(places.offsets).into_iter().map(|offset| places.at(b, offset)).collect()
        } else {
            let (all, scrap) = (places.at(b, places.offsets), b.splat(self.context.arena, width as u16));
            let safe = b.select(transfer.mask, all, scrap);
            b.components(safe)
        };
        let Some(stored) = &transfer.stored else {
            let load = |&pointer: &Value| {
                let loaded = b.emit(Op::Load(transfer.access), record, &[pointer]);
                slice(b, loaded, 0, padded)
            };
            let records: Vec<Value> = pointers.iter().map(load).collect();
            let vectors = regroup(b, &records, width);
            return deinterleave(b, &vectors)[..fields].to_vec();
        };
        let gap = b.undef(transfer.element.with_lanes(width as u16));
        let columns: Vec<Value> =
            (0..padded).map(|field| stored.get(field).copied().flatten().unwrap_or(gap)).collect();
        let vectors = interleave(b, &columns);
        for (pointer, whole) in pointers.into_iter().zip(regroup(b, &vectors, padded)) {
            let record = slice(b, whole, 0, fields);
            b.emit(Op::Store(transfer.access), Type::VOID, &[pointer, record]);
        }
        Vec::new()
    }
}

/// The same elements in vectors of `lanes` lanes. Both lengths are powers of two.
fn regroup(b: &mut Builder, vectors: &[Value], lanes: usize) -> Vec<Value> {
    let old = usize::from(b.ty(vectors[0]).lanes);
    if old <= lanes {
        return vectors.chunks(lanes / old).map(|parts| concatenate(b, parts)).collect();
    }
    let pieces = vectors.iter().flat_map(|&vector| (0..old).step_by(lanes).map(move |start| (vector, start)));
    pieces.map(|(vector, start)| slice(b, vector, start, lanes)).collect()
}
