//! The `convert_` functions. Code runs in the default rounding mode, so a directed rounding corrects that result.

use ferrocl_ir::FloatPredicate::{Oge, Ogt, Olt, One};
use ferrocl_ir::source::Number;
use ferrocl_ir::{Builder, CastOp, IntPredicate, Type, UnaryOp, Value};

use crate::arithmetic::{as_bits, fcmp_imm, has_top_bit, is_nan, max, min, promote};
use crate::definition::{Definition, NumberExt, parse_width, scalars, signature};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    Nearest,
    ToZero,
    Up,
    Down,
}

impl Rounding {
    /// Splits a suffix such as `_rte` from a name.
    pub fn strip(name: &str) -> (&str, Option<Rounding>) {
        [("_rte", Self::Nearest), ("_rtz", Self::ToZero), ("_rtp", Self::Up), ("_rtn", Self::Down)]
            .into_iter()
            .find_map(|(suffix, rounding)| Some((name.strip_suffix(suffix)?, Some(rounding))))
            .unwrap_or((name, None))
    }
}

pub fn define(name: &str) -> Option<Definition> {
    let (name, rounding) = Rounding::strip(name.strip_prefix("convert_")?);
    let (name, saturates) = name.strip_suffix("_sat").map_or((name, false), |name| (name, true));
    let to = scalars().find_map(|element| {
        Some(element.with_lanes(parse_width(name.strip_prefix(&element.to_string())?)?))
    })?;
    if saturates && to.is_float() {
        return None;
    }
    let rounding = rounding.unwrap_or(if to.is_float() { Rounding::Nearest } else { Rounding::ToZero });
    let signatures = scalars().map(|from| signature!(from.with_lanes(to.lanes) => to));
    Some(Definition::lanewise(signatures, move |b, [x], from| match (from.is_float(), to.is_float()) {
        (false, false) if saturates => saturate_integer(b, x, from, to),
        (false, false) => b.resize(x, to.machine(), from.is_signed()),
        (false, true) => integer_to_float(b, x, from, to.machine(), rounding),
        (true, false) => float_to_integer(b, x, to, rounding, saturates),
        (true, true) => float_to_float(b, x, to.machine(), rounding),
    }))
}

pub fn saturate_integer(b: &mut Builder, mut x: Value, from: Number, to: Number) -> Value {
    let ((least, greatest), (low, high)) = (from.range(), to.range());
    if least < low {
        let low = b.int(from.machine(), low as i64);
        x = max(b, x, low, from);
    }
    if greatest > high {
        let high = b.int(from.machine(), high as i64);
        x = min(b, x, high, from);
    }
    b.resize(x, to.machine(), from.is_signed())
}

/// The bits of a float's or double's significand.
fn precision(ty: Type) -> u8 {
    if ty.bits() == 32 { 24 } else { 53 }
}

fn float_to_integer(b: &mut Builder, x: Value, to: Number, rounding: Rounding, saturates: bool) -> Value {
    let x = promote(b, x);
    let x = match rounding {
        Rounding::ToZero => x,
        Rounding::Nearest => b.rint(x),
        Rounding::Up => b.unary(UnaryOp::Ceil, x),
        Rounding::Down => b.floor(x),
    };
    if !saturates {
        return truncate(b, x, to);
    }
    let (ty, (low, high)) = (b.ty(x), to.range());
    // A NaN becomes the least value here, which is already right for unsigned types.
    let floor = b.float(ty, low as f64);
    let raised = max(b, floor, x, Number::FLOAT);
    let clamped = if to.bits < precision(ty) {
        let ceiling = b.float(ty, high as f64);
        let lowered = min(b, ceiling, raised, Number::FLOAT);
        truncate(b, lowered, to)
    } else {
        // The greatest integer is no float, but the next is.
        let overflows = fcmp_imm(b, Oge, x, (high + 1) as f64);
        let (greatest, in_range) = (b.int(to.machine(), high as i64), truncate(b, raised, to));
        b.select(overflows, greatest, in_range)
    };
    if !to.is_signed() {
        return clamped;
    }
    let (is_nan, zero) = (is_nan(b, x), b.int(to.machine(), 0));
    b.select(is_nan, zero, clamped)
}

fn truncate(b: &mut Builder, x: Value, to: Number) -> Value {
    b.whole_part(x, to.machine(), to.is_signed())
}

fn integer_to_float(b: &mut Builder, x: Value, from: Number, to: Type, rounding: Rounding) -> Value {
    if to.bits() == 16 {
        // An integer that a float must round is far past the greatest half, so rounding twice does no harm.
        let float = integer_to_float(b, x, from, to.with_element(Type::F32), Rounding::Nearest);
        return float_to_float(b, float, to, rounding);
    }
    let nearest = b.cast(if from.is_signed() { CastOp::SiToFp } else { CastOp::UiToFp }, x, to);
    if rounding == Rounding::Nearest || from.bits < precision(to) {
        return nearest;
    }
    let (greater, less) = if from.is_signed() {
        (IntPredicate::Sgt, IntPredicate::Slt)
    } else {
        (IntPredicate::Ugt, IntPredicate::Ult)
    };
    let back = truncate(b, nearest, from);
    let overflows = fcmp_imm(b, Oge, nearest, (from.range().1 + 1) as f64);
    let (is_above, is_below, fits) = (b.icmp(greater, back, x), b.icmp(less, back, x), b.not(overflows));
    let (is_above, is_below) = (b.or(is_above, overflows), b.and(is_below, fits));
    redirect(b, nearest, is_above, is_below, rounding)
}

pub fn float_to_float(b: &mut Builder, x: Value, to: Type, rounding: Rounding) -> Value {
    let from = b.ty(x);
    if from.bits() <= to.bits() {
        let x = if from == to { x } else { promote(b, x) };
        return b.cast(CastOp::FpExt, x, to);
    }
    if from.bits() == 64 && to.bits() == 16 {
        let float = round_to_odd(b, x);
        return float_to_float(b, float, to, rounding);
    }
    let nearest = b.cast(CastOp::FpTrunc, x, to);
    if rounding == Rounding::Nearest {
        return nearest;
    }
    let back = b.cast(CastOp::FpExt, nearest, from);
    let (is_above, is_below) = (b.fcmp(Ogt, back, x), b.fcmp(Olt, back, x));
    redirect(b, nearest, is_above, is_below, rounding)
}

/// Doubles as floats whose last bit tells of any that were lost, so that a second rounding is still right.
fn round_to_odd(b: &mut Builder, x: Value) -> Value {
    let (doubles, floats) = (b.ty(x), b.ty(x).with_element(Type::F32));
    let truncated = float_to_float(b, x, floats, Rounding::ToZero);
    let back = b.cast(CastOp::FpExt, truncated, doubles);
    let is_inexact = b.fcmp(One, back, x);
    let (bits, sticky) = (as_bits(b, truncated), b.resize(is_inexact, Type::I32, false));
    let odd = b.or(bits, sticky);
    b.bitcast(odd, floats)
}

/// Steps `nearest` to its neighbour where it lies on the wrong side of the exact value.
fn redirect(b: &mut Builder, nearest: Value, is_above: Value, is_below: Value, rounding: Rounding) -> Value {
    let (bits, is_negative) = (as_bits(b, nearest), has_top_bit(b, nearest));
    let [outward, inward] = [1, -1].map(|step| b.int(b.ty(bits), step));
    let (is_wrong, step) = match rounding {
        Rounding::Nearest => return nearest,
        Rounding::ToZero => (b.select(is_negative, is_below, is_above), inward),
        Rounding::Up => (is_below, b.select(is_negative, inward, outward)),
        Rounding::Down => (is_above, b.select(is_negative, outward, inward)),
    };
    let neighbour = b.add(bits, step);
    let bits = b.select(is_wrong, neighbour, bits);
    b.bitcast(bits, b.ty(nearest))
}
