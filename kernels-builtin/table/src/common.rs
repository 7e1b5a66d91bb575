//! The common functions, with the integer forms of `min`, `max` and `clamp`.

use std::f64::consts::PI;

use ferrocl_ir::builtin::Signature;
use ferrocl_ir::source::Number;
use ferrocl_ir::{BinaryOp, Builder, FloatPredicate, Value};

use crate::arithmetic::{demote, fcmp_imm, fmul_imm, is_nan, max, min, promote};
use crate::definition::{Definition, FLOATS, NumberExt, closed, scalars, widened};

pub fn define(name: &str) -> Option<Definition> {
    Some(match name {
        "min" => Definition::lanewise(mixed(scalars(), [false, true]), |b, [x, y], ty| min(b, x, y, ty)),
        "max" => Definition::lanewise(mixed(scalars(), [false, true]), |b, [x, y], ty| max(b, x, y, ty)),
        "clamp" => Definition::lanewise(mixed(scalars(), [false, true, true]), clamp),
        "degrees" => on_floats(closed(widened(FLOATS), 1), |b, [x]| fmul_imm(b, x, 180.0 / PI)),
        "radians" => on_floats(closed(widened(FLOATS), 1), |b, [x]| fmul_imm(b, x, PI / 180.0)),
        "sign" => on_floats(closed(widened(FLOATS), 1), sign),
        "mix" => on_floats(mixed(FLOATS, [false, false, true]), |b, [x, y, share]| {
            let span = b.fsub(y, x);
            b.mul_add(span, share, x)
        }),
        "step" => on_floats(mixed(FLOATS, [true, false]), |b, [edge, x]| {
            let is_below = b.fcmp(FloatPredicate::Olt, x, edge);
            let [zero, one] = [0.0, 1.0].map(|level| b.float(b.ty(x), level));
            b.select(is_below, zero, one)
        }),
        "smoothstep" => on_floats(mixed(FLOATS, [true, true, false]), smoothstep),
        _ => return None,
    })
}

/// The overloads on one type, and those in which the marked operands of a vector function are scalars.
fn mixed<const N: usize>(types: impl IntoIterator<Item = Number>, is_scalar: [bool; N]) -> Vec<Signature> {
    let types: Vec<Number> = widened(types).collect();
    let with_scalars = types.iter().filter(|ty| ty.lanes > 1).map(|&ty| Signature {
        params: is_scalar.map(|scalar| if scalar { ty.element() } else { ty }.into()).into(),
        returns: ty.into(),
    });
    closed(types.iter().copied(), N).chain(with_scalars).collect()
}

fn on_floats<const N: usize>(
    signatures: impl IntoIterator<Item = Signature>,
    emit: fn(&mut Builder, [Value; N]) -> Value,
) -> Definition {
    Definition::lanewise(signatures, move |b, operands: [Value; N], ty| {
        let operands = operands.map(|x| promote(b, x));
        let result = emit(b, operands);
        demote(b, result, ty.machine())
    })
}

fn clamp(b: &mut Builder, [x, low, high]: [Value; 3], ty: Number) -> Value {
    if !ty.is_float() {
        let raised = max(b, x, low, ty);
        return min(b, raised, high, ty);
    }
    // As in `fmin` and `fmax` a NaN loses. Testing the bounds for it is free when they are constants.
    let [x, low, high] = [x, low, high].map(|operand| promote(b, operand));
    let (raised, no_low) = (max(b, low, x, ty), is_nan(b, low));
    let raised = b.select(no_low, x, raised);
    let (lowered, no_high) = (min(b, high, raised, ty), is_nan(b, high));
    let clamped = b.select(no_high, raised, lowered);
    demote(b, clamped, ty.machine())
}

fn smoothstep(b: &mut Builder, [start, end, x]: [Value; 3]) -> Value {
    let [zero, one, minus_two, three] = [0.0, 1.0, -2.0, 3.0].map(|value| b.float(b.ty(x), value));
    let (travelled, span) = (b.fsub(x, start), b.fsub(end, start));
    let t = b.fdiv(travelled, span);
    let t = max(b, zero, t, Number::FLOAT);
    let t = min(b, one, t, Number::FLOAT);
    let (square, slope) = (b.fmul(t, t), b.mul_add(t, minus_two, three));
    b.fmul(square, slope)
}

fn sign(b: &mut Builder, [x]: [Value; 1]) -> Value {
    let [zero, one] = [0.0, 1.0].map(|value| b.float(b.ty(x), value));
    let (is_nonzero, is_nan) = (fcmp_imm(b, FloatPredicate::Une, x, 0.0), is_nan(b, x));
    let unit = b.binary(BinaryOp::CopySign, one, x);
    let sign = b.select(is_nonzero, unit, x);
    b.select(is_nan, zero, sign)
}
