//! Scattered records of bytes or shorts. They move in words, since narrow lanes go in and out one at a time.

use ferrocl_ir::{Access, BinaryOp, CastOp, Op, TernaryOp, Type, Value};

use super::Emitter;
use super::gather::Places;
use super::memory::Transfer;
use super::shuffle::{pack, unpack};
use crate::analysis::table::WORD;
use crate::lower::pieces::align_at;

/// The offsets and the size of equal pieces that cover `bytes`. The last overlaps rather than stick out.
fn pieces(bytes: u32) -> (impl Iterator<Item = u32> + Clone, u32) {
    let size = (1 << bytes.ilog2()).min(WORD);
    ((0..bytes).step_by(size as usize).map(move |offset| offset.min(bytes - size)), size)
}

impl Emitter<'_, '_> {
    /// A vector for each of `fields` neighbouring fields.
    pub(super) fn load_narrow(&mut self, transfer: &Transfer, places: Places, fields: usize) -> Vec<Value> {
        let (element, mask) = (transfer.element, transfer.mask);
        let bytes = fields as u32 * element.bytes();
        if bytes < WORD && !transfer.access.volatile && !transfer.is_unshared && places.is_near {
            let words = self.words_around(places, bytes, transfer.access.align, mask);
            return (0..fields).map(|field| unpack(&mut self.b, words, field, element)).collect();
        }
        // The arena ends with scrap, so a word may stick out of a record there.
        let may_stick_out = transfer.is_unshared && !transfer.access.volatile;
        let (offsets, size) = pieces(if may_stick_out { bytes.max(WORD) } else { bytes });
        let (ty, mut loaded) = (self.wide(Type::int(8 * size as u16)), Vec::new());
        for offset in offsets {
            let access = Access { align: align_at(transfer.access.align, offset), ..transfer.access };
            let piece = places.moved(&mut self.b, offset.into()).gather(&mut self.b, ty, access, mask);
            loaded.truncate((offset / element.bytes()) as usize);
            loaded.extend(
                (0..size / element.bytes()).map(|field| unpack(&mut self.b, piece, field as usize, element)),
            );
        }
        loaded.truncate(fields);
        loaded
    }

    /// Words that start with the `bytes` at each place. They come from the aligned words around those, which lie
    /// in the same pages.
    fn words_around(&mut self, places: Places, bytes: u32, align: u32, mask: Value) -> Value {
        let (ty, b) = (self.wide(Type::I32), &mut self.b);
        let address = b.cast(CastOp::PtrToInt, places.base, Type::I64);
        let (past, zero) = (b.binary_imm(BinaryOp::And, address, 3), b.int(Type::I64, 0));
        let back = b.sub(zero, past);
        let base = b.ptr_add(places.base, back);
        let past = b.resize(past, Type::I32, false);
        let past = b.splat(past, ty.lanes);
        let starts = b.binary_imm(BinaryOp::Mul, places.offsets, places.scale.into());
        let starts = b.add(starts, past);
        let mut word_of = |byte: u32| {
            let at = b.binary_imm(BinaryOp::Add, starts, byte.into());
            let offsets = b.binary_imm(BinaryOp::AShr, at, 2);
            Places { base, offsets, scale: WORD as u8, ..places }.gather(b, ty, Access::aligned(WORD), mask)
        };
        let (low, high) = (word_of(0), (align < bytes).then(|| word_of(bytes - 1)));
        let within = b.binary_imm(BinaryOp::And, starts, 3);
        let shift = b.binary_imm(BinaryOp::Shl, within, 3);
        match high {
            Some(high) => b.ternary(TernaryOp::FunnelRight, high, low, shift),
            None => b.lshr(low, shift),
        }
    }

    pub(super) fn store_narrow(&mut self, transfer: &Transfer, places: Places, fields: &[Option<Value>]) {
        let field_bytes = transfer.element.bytes();
        let (offsets, size) = pieces(fields.len() as u32 * field_bytes);
        let ty = self.wide(Type::int(8 * size as u16));
        let piece = |offset: u32| {
            let fields = &fields[(offset / field_bytes) as usize..][..(size / field_bytes) as usize];
            let access = Access { align: align_at(transfer.access.align, offset), ..transfer.access };
            (i64::from(offset), access, pack(&mut self.b, fields, ty))
        };
        let pieces: Vec<(i64, Access, Value)> = offsets.map(piece).collect();
        if let [(_, access, lanes)] = pieces[..] {
            return places.scatter(&mut self.b, lanes, access, transfer.mask);
        }
        let inputs: Vec<Value> =
            [places.offsets].into_iter().chain(pieces.iter().map(|piece| piece.2)).collect();
        let store = |b: &mut ferrocl_ir::Builder, shares: &[Value]| {
            let record = places.at(b, shares[0]);
            for (&(offset, access, _), &value) in pieces.iter().zip(&shares[1..]) {
                let pointer = b.ptr_offset(record, offset);
                b.emit(Op::Store(access), Type::VOID, &[pointer, value]);
            }
            record
        };
        // A loop keeps the code of a partial vector small.
        if !self.is_full(transfer.mask) {
            self.by_lane(transfer.mask, Type::VOID, &inputs, store);
            return;
        }
        for lane in 0..self.tile.width {
            let shares: Vec<Value> = inputs.iter().map(|&input| self.b.extract(input, lane)).collect();
            store(&mut self.b, &shares);
        }
    }
}
