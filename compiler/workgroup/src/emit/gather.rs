//! Records at addresses that follow no short stride.

use ferrocl_ir::{Access, BinaryOp, Builder, CastOp, Op, Type, Value};

use super::Emitter;
use super::memory::Transfer;
use super::records::Records;
use crate::analysis::address::split_root;
use crate::setup::{RemarkKind, SMALL_OBJECT};

/// A longer chain of pointers is followed link by link, or summing it for each access would take quadratic code.
const LONGEST_SUM: usize = 32;

/// Each lane's address is `base + offset * scale`.
#[derive(Clone, Copy)]
pub(super) struct Places {
    pub base: Value,
    pub offsets: Value,
    pub scale: u8,
    /// Whether the scaled offsets are well within 32 bits.
    pub is_near: bool,
}

impl Places {
    /// Lanes that are `stride` bytes apart, and together span less than a small object's size.
    pub fn strided(b: &mut Builder, base: Value, stride: i64, lanes: u16) -> Places {
        let offsets = b.int_vector(Type::I32, (0..lanes.into()).map(|lane: i64| lane * stride));
        Places { base, offsets, scale: 1, is_near: true }
    }

    /// The address of one lane's offset, or of each of a vector.
    pub fn at(self, b: &mut Builder, offsets: Value) -> Value {
        let offsets = b.resize(offsets, Type::I64, true);
        let bytes = b.binary_imm(BinaryOp::Mul, offsets, self.scale.into());
        let base = b.splat(self.base, b.ty(bytes).lanes);
        b.ptr_add(base, bytes)
    }

    pub fn gather(self, b: &mut Builder, ty: Type, access: Access, mask: Value) -> Value {
        b.emit(Op::Gather { access, scale: self.scale }, ty, &[self.base, self.offsets, mask])
    }

    pub fn scatter(self, b: &mut Builder, lanes: Value, access: Access, mask: Value) {
        b.emit(
            Op::Scatter { access, scale: self.scale },
            Type::VOID,
            &[self.base, self.offsets, lanes, mask],
        );
    }

    pub fn moved(self, b: &mut Builder, bytes: i64) -> Places {
        Places { base: b.ptr_offset(self.base, bytes), ..self }
    }
}

impl Emitter<'_, '_> {
    /// Prefers 32-bit offsets, of which twice as many fit a register.
    pub(super) fn places(&mut self, pointer: Value, vector: usize) -> Places {
        let (width, stride) = (i64::from(self.tile.width), self.stride(pointer));
        let is_near = stride.checked_mul(width).is_some_and(|reach| reach.unsigned_abs() < SMALL_OBJECT);
        if self.shape(pointer).lanes.is_exact() && is_near {
            let first = self.first(pointer, vector);
            return Places::strided(&mut self.b, first, stride, self.tile.width);
        }
        let (root, offsets) = split_root(self.source, pointer);
        if self.is_uniform(root) && offsets.len() <= LONGEST_SUM {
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
        if let Some(loaded) = self.look_up(transfer, pointer, back, vector) {
            return loaded;
        }
        self.remark(if transfer.stored.is_some() { RemarkKind::Scatter } else { RemarkKind::Gather });
        let places = self.places(pointer, vector).moved(&mut self.b, back);
        self.through_window(transfer, pointer, places).unwrap_or_else(|| self.at_places(transfer, places))
    }

    pub(super) fn at_places(&mut self, transfer: &Transfer, places: Places) -> Vec<Value> {
        let transfer =
            &Transfer { access: Access { streaming: false, ..transfer.access }, ..transfer.clone() };
        let (fields, size) = (transfer.used.len(), transfer.element.bytes() as usize);
        let mut loaded = vec![self.b.undef(self.wide(transfer.element)); fields];
        // A load may take a short gap along.
        let longest_gap = if transfer.stored.is_some() { 0 } else { 8 / size };
        let used: Vec<usize> = (0..fields).filter(|&field| transfer.used[field]).collect();
        for run in used.chunk_by(|field, next| next - field <= longest_gap + 1) {
            let run = run[0]..run[run.len() - 1] + 1;
            let places = places.moved(&mut self.b, (run.start * size) as i64);
            let stored = transfer.stored.as_ref().map(|stored| &stored[run.clone()]);
            let results = self.one_run(transfer, places, run.len(), stored);
            loaded[run.start..][..results.len()].copy_from_slice(&results);
        }
        if transfer.stored.is_some() { Vec::new() } else { loaded }
    }

    /// Neighbouring fields.
    fn one_run(
        &mut self,
        transfer: &Transfer,
        places: Places,
        fields: usize,
        stored: Option<&[Option<Value>]>,
    ) -> Vec<Value> {
        let element = transfer.element;
        let (access, mask, ty) = (transfer.access, transfer.mask, self.wide(element));
        match stored {
            Some(&[Some(lanes)]) => {
                places.scatter(&mut self.b, lanes, access, mask);
                return Vec::new();
            }
            Some(stored) if element.bytes() < 4 => {
                self.store_narrow(transfer, places, stored);
                return Vec::new();
            }
            None if element.bytes() < 4 => return self.load_narrow(transfer, places, fields),
            None if fields == 1 => return vec![places.gather(&mut self.b, ty, access, mask)],
            _ => {}
        }
        let pointers = &self.pointers(places, transfer.mask);
        let records = Records { pointers, element, access: transfer.access, fields };
        let Some(stored) = stored else { return records.load(&mut self.b) };
        records.store(&mut self.b, &stored.iter().copied().flatten().collect::<Vec<_>>());
        Vec::new()
    }

    /// Each lane's address, or the scrap's for a lane that is off.
    fn pointers(&mut self, places: Places, mask: Value) -> Vec<Value> {
        let (is_full, b) = (self.is_full(mask), &mut self.b);
        if is_full {
            return b.components(places.offsets).into_iter().map(|offset| places.at(b, offset)).collect();
        }
        let (all, scrap) = (places.at(b, places.offsets), b.splat(self.context.arena, self.tile.width));
        let safe = b.select(mask, all, scrap);
        b.components(safe)
    }
}
