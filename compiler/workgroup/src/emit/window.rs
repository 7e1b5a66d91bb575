//! Scattered loads whose lanes are usually close together, as when resampling: what lies between the first and the
//! last lane is loaded whole, and serves as a table. Below AVX-512 that is no quicker than a gather.

use ferrocl_abi::isa::Isa;
use ferrocl_ir::{Access, BinaryOp, CastOp, Inst, IntPredicate, Op, Type, UnaryOp, Value};

use super::Emitter;
use super::gather::Places;
use super::memory::Transfer;
use crate::analysis::shape::Lanes;
use crate::analysis::table::{Table, WORD};

/// Neighbouring records that are longer seldom fit the window.
const LONGEST_RECORD: u32 = 16;
/// The values of an address that are examined.
const MOST_STEPS: usize = 48;

impl Emitter<'_, '_> {
    /// A vector for each field, if the addresses are worth testing.
    pub(super) fn through_window(
        &mut self,
        transfer: &Transfer,
        pointer: Value,
        places: Places,
    ) -> Option<Vec<Value>> {
        let (setup, element) = (self.version.setup, transfer.element.bytes());
        let (isa, record) = (setup.isa, element * transfer.used.len() as u32);
        let is_plain_load = transfer.stored.is_none() && !transfer.access.volatile;
        let fits = element <= WORD.min(transfer.access.align)
            && record <= LONGEST_RECORD
            && (8..=2 * isa.vector_bytes() / element).contains(&self.tile.width.into());
        if !(setup.thorough
            && isa == Isa::Avx512
            && is_plain_load
            && fits
            && places.is_near
            && self.is_gradual(pointer))
        {
            return None;
        }
        let table = Table { isa, bytes: 2 * isa.vector_bytes(), unit: Type::I32 };
        let (width, ty, b) = (self.tile.width, self.wide(transfer.element), &mut self.b);
        let offsets = b.unary(UnaryOp::Freeze, places.offsets);
        let offsets = b.binary_imm(BinaryOp::Mul, offsets, places.scale.into());
        let ends = b.components(offsets);
        let [low, high] =
            [BinaryOp::SMin, BinaryOp::SMax].map(|op| b.binary(op, ends[0], ends[ends.len() - 1]));
        let span = b.sub(high, low);
        let [lows, spans] = [low, span].map(|bound| b.splat(bound, width));
        let within = b.sub(offsets, lows);
        let is_between = b.icmp(IntPredicate::Ule, within, spans);
        let is_between = b.and(is_between, transfer.mask);
        let (all_between, is_short) =
            (b.all(is_between), b.icmp_imm(IntPredicate::Ule, span, (table.bytes - record).into()));
        let holds = b.and(all_between, is_short);

        let look_up = |e: &mut Self| {
            let b = &mut e.b;
            let (start, end) =
                (Places { scale: 1, ..places }.at(b, low), b.binary_imm(BinaryOp::Add, span, record.into()));
            let unit = if element == WORD { Type::I32 } else { Type::I8 };
            let (end, lanes) = (b.resize(end, unit, false), isa.vector_bytes() / unit.bytes());
            let ends = b.splat(end, lanes as u16);
            let registers = [0, isa.vector_bytes()].map(|first| {
                let starts = b.int_vector(unit, (0..lanes).map(|lane| (first + lane * unit.bytes()).into()));
                let (pointer, mask) =
                    (b.ptr_offset(start, first.into()), b.icmp(IntPredicate::Ult, starts, ends));
                let loaded = b.emit(Op::MaskedLoad(Access::aligned(1)), b.ty(starts), &[pointer, mask]);
                b.bitcast(loaded, table.register())
            });
            table.fields(b, &registers, within, &transfer.used, ty)
        };
        Some(self.choose(holds, look_up, |e| e.at_places(transfer, places)))
    }

    /// Whether an address follows the ids through a division or through floats, and depends on no data of the lanes.
    fn is_gradual(&self, pointer: Value) -> bool {
        use BinaryOp::*;
        let is_below = |inst: &Inst, limit| self.source.constant(inst.args[1]).is_some_and(|by| by < limit);
        let (mut work, mut seen, mut is_scaled) = (vec![pointer], Vec::new(), false);
        while let Some(value) = work.pop() {
            let inst = &self.source[value];
            if self.shape(value).lanes != Lanes::Varying || inst.ty == Type::BOOL || seen.contains(&value) {
                continue;
            }
            match inst.op {
                _ if seen.len() == MOST_STEPS => return false,
                Op::Cast(CastOp::FpToSi | CastOp::FpToUi) | Op::Binary(UDiv | SDiv | LShr | AShr) => {
                    is_scaled = true
                }
                Op::Binary(Xor | URem | SRem) => return false,
                // Lanes that change rows are far apart.
                Op::Binary(Mul) if !is_below(inst, 9) => return false,
                Op::Binary(Shl) if !is_below(inst, 4) => return false,
                Op::Cast(_) | Op::Unary(_) | Op::Binary(_) | Op::Ternary(_) | Op::Select | Op::PtrAdd => {}
                _ => return false,
            }
            seen.push(value);
            work.extend(&inst.args);
        }
        is_scaled
    }
}
