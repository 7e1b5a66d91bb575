//! The shape of each operation's result, from the shapes of its operands.

use ferrocl_ir::builtin::Stage;
use ferrocl_ir::{AtomicOp, BinaryOp, CastOp, Flags, Op, Query, Type, UnaryOp, Value};

use super::Analysis;
use super::shape::{Affine, Lanes, Shape, Spread};

/// An index stays useful while this many of its low bits follow the stride: see `SMALL_OBJECT`.
const INDEX_BITS: u16 = 32;

impl Analysis<'_> {
    /// Also tells whether the shape is a guess that the value's own code must check.
    pub(super) fn transfer(&self, value: Value) -> (Shape, bool) {
        let inst = &self.function[value];
        let tile = self.tile;
        let spread = inst.args.iter().fold(Spread::NONE, |all, &arg| all.union(self.shape(arg).spread));
        let is_uniform = inst.args.iter().all(|&arg| self.shape(arg).lanes == Lanes::Uniform);
        let lanes = match &inst.op {
            &Op::Query(query) => return (self.query_shape(query), false),
            Op::Atomic { op, .. } if *op != AtomicOp::Load => return (Shape::varying(tile), false),
            Op::Call(_) => return (Shape::varying(tile), false),
            Op::Host(function) if !function.pure => return (Shape::varying(tile), false),
            Op::Describe(_) => return (Shape::varying(tile), false),
            Op::Builtin(call) if call.stage == Stage::CrossLane => return (Shape::varying(tile), false),
            _ if is_uniform => Some(Lanes::Uniform),
            _ => self.derived(value).and_then(|affine| fitted(affine, inst.ty)),
        };
        match lanes {
            Some(lanes) => (Shape { lanes, spread }, false),
            None => match self.likely_stride(value).filter(|_| self.in_addresses.contains(value)) {
                Some(stride) => (
                    Shape { lanes: Lanes::Affine(Affine { stride, loose_bits: 0, guarded: true }), spread },
                    true,
                ),
                None => (Shape { lanes: Lanes::Varying, spread }, false),
            },
        }
    }

    fn query_shape(&self, query: Query) -> Shape {
        let tile = self.tile;
        let lanes = Affine::exact(i64::from(tile.width > 1)).into();
        let all = Spread::all(tile);
        match query {
            Query::Position(d) if d == tile.along => Shape { lanes, spread: Spread { rows: false, ..all } },
            Query::Position(d) if d == tile.across => {
                Shape { lanes: Lanes::Uniform, spread: Spread { columns: false, ..all } }
            }
            Query::BatchLane => Shape { lanes, spread: all },
            Query::SubGroupLane => Shape { lanes, spread: Spread::NONE },
            _ => Shape::UNIFORM,
        }
    }

    /// The stride of an operation whose lane 0 is the same operation on its operands' lane 0.
    fn derived(&self, value: Value) -> Option<Affine> {
        let f = self.function;
        let inst = &f[value];
        let arg = |index: usize| self.shape(inst.args[index]).lanes.affine();
        let is_index = (inst.ty.is_int() || inst.ty.is_ptr()) && (8..=64).contains(&inst.ty.bits());
        if !is_index {
            return None;
        }
        match inst.op {
            Op::PtrAdd => self.derived_binary(BinaryOp::Add, value),
            Op::Binary(BinaryOp::Or) if inst.flags.contains(Flags::DISJOINT) => {
                self.derived_binary(BinaryOp::Add, value)
            }
            Op::Binary(op) => self.derived_binary(op, value),
            Op::Unary(UnaryOp::Freeze) => arg(0),
            Op::Select if self.shape(inst.args[0]).lanes == Lanes::Uniform => {
                let (x, y) = (arg(1)?, arg(2)?);
                (x.stride == y.stride).then(|| x.combined(y, x.stride))
            }
            Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt | CastOp::PtrToInt | CastOp::IntToPtr) => {
                let x = arg(0)?;
                let (from, to) = (f[inst.args[0]].ty.bits(), inst.ty.bits());
                let signed = inst.op == Op::Cast(CastOp::SExt);
                let loose_bits = if to <= from {
                    x.loose_bits.saturating_sub((from - to) as u8)
                } else if self.never_wraps(inst.args[0], x, signed) {
                    0
                } else {
                    x.loose_bits + (to - from) as u8
                };
                Some(Affine { loose_bits, ..x })
            }
            _ => None,
        }
    }

    fn derived_binary(&self, op: BinaryOp, value: Value) -> Option<Affine> {
        use BinaryOp::*;
        let f = self.function;
        let (left, right) = (f[value].args[0], f[value].args[1]);
        let (x, y) = (self.shape(left).lanes.affine()?, self.shape(right).lanes.affine()?);
        let bits = i64::from(f[value].ty.bits());
        let scaled = |x: Affine, factor: i64| Affine {
            stride: x.stride.wrapping_mul(factor),
            loose_bits: x.loose_bits.saturating_sub(factor.trailing_zeros() as u8),
            ..x
        };
        match (op, f.signed_constant(left), f.signed_constant(right)) {
            (Add, ..) => Some(x.combined(y, x.stride.wrapping_add(y.stride))),
            (Sub, ..) => Some(x.combined(y, x.stride.wrapping_sub(y.stride))),
            (Xor, _, Some(-1)) => Some(scaled(x, -1)),
            (Mul, _, Some(factor)) => Some(scaled(x, factor)),
            (Mul, Some(factor), _) => Some(scaled(y, factor)),
            (Shl, _, Some(by)) if (0..bits).contains(&by) => Some(scaled(x, 1 << by)),
            (LShr | AShr, _, Some(by)) if (0..bits.min(63)).contains(&by) => {
                if x.stride % (1 << by) == 0 {
                    let is_plain = self.never_wraps(left, x, op == AShr);
                    let loose_bits = if is_plain { 0 } else { x.loose_bits.saturating_add(by as u8) };
                    Some(Affine { stride: x.stride >> by, loose_bits, ..x })
                } else {
                    (self.varying_low_bits(left, x)? <= by as u32).then_some(Affine::exact(0))
                }
            }
            (And, _, Some(mask)) => {
                let kept = mask.trailing_ones();
                match self.varying_low_bits(left, x) {
                    Some(low) if low <= kept => Some(x),
                    Some(low) if low <= mask.trailing_zeros() => Some(Affine::exact(0)),
                    _ if x.stride.trailing_zeros() >= 64 - mask.leading_zeros() && x.loose_bits == 0 => {
                        Some(Affine { stride: 0, ..x })
                    }
                    _ => {
                        // Bits that are zero in every lane anyway may be missing from the mask.
                        let known_zero = x.stride.trailing_zeros().min(self.ranges.zero_bits(left)).min(63);
                        let kept = (mask | ((1 << known_zero) - 1)).trailing_ones();
                        let loose_bits = (bits as u8).saturating_sub(kept as u8).max(x.loose_bits);
                        Some(Affine { loose_bits, ..x })
                    }
                }
            }
            (Or | Xor, _, Some(constant)) if self.varying_low_bits(left, x)? <= constant.trailing_zeros() => {
                Some(x)
            }
            (Mul | And | Or | Xor | Shl, ..) if x.stride == 0 && y.stride == 0 && y.loose_bits == 0 => {
                Some(x.combined(y, 0))
            }
            (Mul, ..) if x.stride == 0 && y.stride == 0 => Some(x.combined(y, 0)),
            _ => None,
        }
    }

    /// Whether going from lane to lane never crosses the end of the signed or unsigned numbers.
    pub fn never_wraps(&self, value: Value, affine: Affine, signed: bool) -> bool {
        let (low, high) = self.ranges.interval(value);
        let half = 1i128 << (self.function[value].ty.bits() - 1);
        let is_narrow = i128::from(high) - i128::from(low) + i128::from(affine.stride).abs() < 2 * half;
        affine.loose_bits == 0 && (affine.stride == 0 || (is_narrow && (signed || low >= 0)))
    }

    /// The lanes count up from an aligned start, so that they differ only in this many low bits.
    fn varying_low_bits(&self, value: Value, affine: Affine) -> Option<u32> {
        let reach = u64::try_from(affine.stride).ok()?.checked_mul(u64::from(self.tile.width) - 1)?;
        let bits = 64 - reach.leading_zeros();
        (affine.is_exact() && bits <= self.ranges.zero_bits(value)).then_some(bits)
    }

    /// The stride that most vectors have, such as those that a clamp leaves alone.
    fn likely_stride(&self, value: Value) -> Option<i64> {
        use BinaryOp::*;
        let f = self.function;
        let inst = &f[value];
        if !(inst.ty.is_int() || inst.ty.is_ptr()) || !matches!(inst.ty.bits(), 16 | 32 | 64) {
            return None;
        }
        let stride = |index: usize| Some(self.shape(inst.args[index]).lanes.affine()?.stride);
        match inst.op {
            Op::Select => Some(stride(1)?.max(stride(2)?)).filter(|&stride| stride > 0),
            Op::Unary(UnaryOp::Abs) => stride(0)?.checked_abs(),
            Op::Cast(CastOp::ZExt | CastOp::SExt) if f[inst.args[0]].ty.bits() >= 16 => stride(0),
            Op::Binary(op) => {
                let (x, y) = (stride(0)?, stride(1)?);
                let reach = x.unsigned_abs().saturating_mul(self.tile.width.into());
                let constant = f.constant(inst.args[1]);
                let period_is_long = |period: Option<u64>| period.is_none_or(|period| period >= reach);
                let lowest_bit = |bits: u64| 1u64.checked_shl(bits.trailing_zeros()).unwrap_or(u64::MAX);
                match op {
                    SMin | SMax | UMin | UMax if x == 0 || y == 0 => Some(x + y),
                    And | Or | Xor if x == 0 => Some(y),
                    _ if y != 0 => None,
                    URem | SRem => period_is_long(constant).then_some(x),
                    UDiv | SDiv => period_is_long(constant).then_some(0),
                    LShr | AShr => period_is_long(constant.map(|by| 1 << by.min(63))).then_some(0),
                    And if constant.is_some_and(|mask| lowest_bit(mask) >= reach) => Some(0),
                    And => period_is_long(constant.map(|mask| lowest_bit(!mask))).then_some(x),
                    Or | Xor => period_is_long(constant.map(lowest_bit)).then_some(x),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}

fn fitted(affine: Affine, ty: Type) -> Option<Lanes> {
    let firm_bits = ty.bits().saturating_sub(affine.loose_bits.into());
    let stride = Type::int(firm_bits).sign_extend(affine.stride as u64);
    (affine.loose_bits == 0 || firm_bits >= INDEX_BITS).then(|| Affine { stride, ..affine }.into())
}
