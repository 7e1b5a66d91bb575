//! The integer functions.

use ferrocl_ir::source::Number;
use ferrocl_ir::{BinaryOp, Builder, Flags, IntPredicate, TernaryOp, Type, UnaryOp, Value};

use crate::arithmetic::{max, min, shift_right};
use crate::convert::saturate_integer;
use crate::definition::{Definition, INTEGERS, NumberExt, closed, signature, widened};

pub fn define(name: &str) -> Option<Definition> {
    let narrow = || widened([Number::INT, Number::UINT]);
    Some(match name {
        "abs" => {
            Definition::lanewise(widened(INTEGERS).map(|t| signature!(t => t.unsigned())), |b, [x], t| {
                if t.is_signed() { b.unary(UnaryOp::Abs, x) } else { x }
            })
        }
        "abs_diff" => Definition::lanewise(
            widened(INTEGERS).map(|t| signature!(t, t => t.unsigned())),
            |b, [x, y], t| {
                let (high, low) = (max(b, x, y, t), min(b, x, y, t));
                b.sub(high, low)
            },
        ),
        "add_sat" => on_integers(|b, [x, y], t| add_saturating(b, x, y, t)),
        "sub_sat" => on_integers(|b, [x, y], t| {
            b.binary(if t.is_signed() { BinaryOp::SSubSat } else { BinaryOp::USubSat }, x, y)
        }),
        "hadd" => on_integers(|b, [x, y], t| {
            let (both, half) = (b.and(x, y), half_difference(b, x, y, t));
            b.add(both, half)
        }),
        "rhadd" => on_integers(|b, [x, y], t| {
            let (either, half) = (b.or(x, y), half_difference(b, x, y, t));
            b.sub(either, half)
        }),
        "clz" => on_integers(|b, [x], _| b.unary(UnaryOp::Clz, x)),
        "ctz" => on_integers(|b, [x], _| b.unary(UnaryOp::Ctz, x)),
        "popcount" => on_integers(|b, [x], _| b.unary(UnaryOp::Popcount, x)),
        "bit_reverse" => on_integers(|b, [x], _| b.unary(UnaryOp::BitReverse, x)),
        "rotate" => on_integers(|b, [x, amount], _| b.ternary(TernaryOp::FunnelLeft, x, x, amount)),
        "mul_hi" => on_integers(|b, [x, y], t| high_product(b, x, y, t)),
        "mad_hi" => on_integers(|b, [x, y, z], t| {
            let high = high_product(b, x, y, t);
            b.add(high, z)
        }),
        "mad_sat" => on_integers(mad_saturating),
        "mul24" => {
            Definition::lanewise(closed(narrow(), 2), |b, [x, y], t| index_step(b, BinaryOp::Mul, x, y, t))
        }
        "mad24" => Definition::lanewise(closed(narrow(), 3), |b, [x, y, z], t| {
            let product = index_step(b, BinaryOp::Mul, x, y, t);
            index_step(b, BinaryOp::Add, product, z, t)
        }),
        "upsample" => {
            let halves = widened(INTEGERS).filter(|t| t.bits < 64);
            let signatures = halves.map(|t| signature!(t, t.unsigned() => Number { bits: 2 * t.bits, ..t }));
            Definition::lanewise(signatures, |b, [high, low], _| join_halves(b, high, low))
        }
        _ => return None,
    })
}

fn on_integers<const N: usize>(
    emit: impl Fn(&mut Builder, [Value; N], Number) -> Value + 'static,
) -> Definition {
    Definition::lanewise(closed(widened(INTEGERS), N), emit)
}

pub fn add_saturating(b: &mut Builder, x: Value, y: Value, ty: Number) -> Value {
    b.binary(if ty.is_signed() { BinaryOp::SAddSat } else { BinaryOp::UAddSat }, x, y)
}

/// The integer of twice the width that has these halves.
pub fn join_halves(b: &mut Builder, high: Value, low: Value) -> Value {
    let bits = b.ty(low).bits();
    let [high, low] = [high, low].map(|half| b.resize(half, Type::int(2 * bits), false));
    let high = b.binary_imm(BinaryOp::Shl, high, bits.into());
    b.flagged(BinaryOp::Or, high, low, Flags::DISJOINT)
}

/// Half of the bits in which the two differ: what an average adds to the bits that they share.
fn half_difference(b: &mut Builder, x: Value, y: Value, ty: Number) -> Value {
    let different = b.xor(x, y);
    shift_right(b, different, 1, ty.is_signed())
}

/// The 24-bit functions compute indices, which are contiguous only if they do not wrap.
fn index_step(b: &mut Builder, op: BinaryOp, x: Value, y: Value, ty: Number) -> Value {
    b.flagged(op, x, y, if ty.is_signed() { Flags::NO_SIGNED_WRAP } else { Flags::empty() })
}

fn high_product(b: &mut Builder, x: Value, y: Value, ty: Number) -> Value {
    if ty.bits == 64 {
        return high_product_64(b, x, y, ty.is_signed());
    }
    let [x, y] = [x, y].map(|factor| b.resize(factor, Type::int(2 * u16::from(ty.bits)), ty.is_signed()));
    let product = b.mul(x, y);
    let high = shift_right(b, product, ty.bits.into(), false);
    b.resize(high, ty.machine(), false)
}

/// By 32-bit digits, because no vector instruction gives a 128-bit product.
fn high_product_64(b: &mut Builder, x: Value, y: Value, signed: bool) -> Value {
    let digits =
        |b: &mut Builder, x| (b.binary_imm(BinaryOp::And, x, 0xFFFF_FFFF), shift_right(b, x, 32, false));
    let mad = |b: &mut Builder, x, y, z| {
        let product = b.mul(x, y);
        b.add(product, z)
    };
    let ((x0, x1), (y0, y1)) = (digits(b, x), digits(b, y));
    let lowest = b.mul(x0, y0);
    let carry = shift_right(b, lowest, 32, false);
    let first = mad(b, x1, y0, carry);
    let (first_low, first_high) = digits(b, first);
    let second = mad(b, x0, y1, first_low);
    let second_high = shift_right(b, second, 32, false);
    let carries = b.add(first_high, second_high);
    let high = mad(b, x1, y1, carries);
    if !signed {
        return high;
    }
    // A negative factor was read as 2^64 too much.
    [(x, y), (y, x)].into_iter().fold(high, |high, (factor, other)| {
        let sign = shift_right(b, factor, 63, true);
        let excess = b.and(sign, other);
        b.sub(high, excess)
    })
}

fn mad_saturating(b: &mut Builder, [x, y, z]: [Value; 3], ty: Number) -> Value {
    if ty.bits < 64 {
        let wide = Number { bits: 2 * ty.bits, ..ty };
        let [x, y, z] = [x, y, z].map(|operand| b.resize(operand, wide.machine(), ty.is_signed()));
        let product = b.mul(x, y);
        let sum = b.add(product, z);
        return saturate_integer(b, sum, wide, ty);
    }
    let extension = |b: &mut Builder, low| {
        if ty.is_signed() { shift_right(b, low, 63, true) } else { b.int(ty.machine(), 0) }
    };
    let (product, product_high) = (b.mul(x, y), high_product_64(b, x, y, ty.is_signed()));
    let low = b.add(product, z);
    let carried = b.icmp(IntPredicate::Ult, low, z);
    let (carry, z_high) = (b.resize(carried, Type::I64, false), extension(b, z));
    let addend = b.add(z_high, carry);
    let high = b.add(product_high, addend);
    let (expected, sign) = (extension(b, low), extension(b, high));
    let fits = b.icmp(IntPredicate::Eq, high, expected);
    let limit = b.binary_imm(BinaryOp::Xor, sign, ty.range().1 as i64);
    b.select(fits, low, limit)
}
