//! The geometric functions.

use ferrocl_ir::source::Number;
use ferrocl_ir::{BinaryOp, Builder, FloatPredicate, MathMode, Type, Value};

use crate::arithmetic::{demote, fcmp_imm, least_normal, promote};
use crate::definition::{Definition, FLOATS, NumberExt, Site, closed, signature};
use crate::dot_product;

pub fn define(name: &str) -> Option<Definition> {
    let (fast, name) = name.strip_prefix("fast_").map_or((false, name), |name| (true, name));
    let elements = if fast { &FLOATS[..1] } else { &FLOATS[..] };
    let points = || elements.iter().flat_map(|element| (1..=4).map(|lanes| element.with_lanes(lanes)));
    let pairs = || points().map(|ty| signature!(ty, ty => ty.element()));
    Some(match name {
        "dot" if !fast => Definition::new(pairs().chain(dot_product::vector_signatures(false)), |b, site| {
            if !site.number(0).is_float() {
                return dot_product::of_vectors(b, site);
            }
            promoted(b, site, |b, [p, q]| dot(b, p, q))
        }),
        "cross" if !fast => {
            Definition::new(closed(points().filter(|ty| ty.lanes > 2), 2), |b, site| promoted(b, site, cross))
        }
        "length" => Definition::new(points().map(|ty| signature!(ty => ty.element())), move |b, site| {
            promoted(b, site, |b, [p]| length(b, site, p, fast))
        }),
        "distance" => Definition::new(pairs(), move |b, site| {
            promoted(b, site, |b, [p, q]| {
                let difference = b.fsub(p, q);
                length(b, site, difference, fast)
            })
        }),
        "normalize" => Definition::new(closed(points(), 1), move |b, site| {
            promoted(b, site, |b, [p]| normalize(b, site, p, fast))
        }),
        _ => return None,
    })
}

fn promoted<const N: usize>(
    b: &mut Builder,
    site: &Site,
    emit: impl FnOnce(&mut Builder, [Value; N]) -> Value,
) -> Value {
    let operands = site.operands().map(|x| promote(b, x));
    let result = emit(b, operands);
    demote(b, result, site.returns())
}

fn dot(b: &mut Builder, p: Value, q: Value) -> Value {
    let (p, q) = (b.components(p), b.components(q));
    let first = b.fmul(p[0], q[0]);
    p.iter().zip(&q).skip(1).fold(first, |sum, (&x, &y)| b.mul_add(x, y, sum))
}

/// The products are not fused, so that parallel vectors give exactly zero.
fn cross(b: &mut Builder, [p, q]: [Value; 2]) -> Value {
    let ty = b.ty(p);
    let (p, q) = (b.components(p), b.components(q));
    let mut result = Vec::from([(1, 2), (2, 0), (0, 1)].map(|(i, j)| {
        let (forward, backward) = (b.fmul(p[i], q[j]), b.fmul(p[j], q[i]));
        b.fsub(forward, backward)
    }));
    result.resize(ty.lanes.into(), b.float(ty.element(), 0.0));
    b.vector(&result)
}

fn length(b: &mut Builder, site: &Site, p: Value, fast: bool) -> Value {
    if !b.ty(p).is_vector() {
        return b.fabs(p);
    }
    let square = dot(b, p, p);
    if fast {
        return maths(b, "half_sqrt", square, site.mode);
    }
    // The squares of halves always fit a float.
    if is_relaxed(site) || site.number(0).bits == 16 {
        return b.sqrt(square);
    }
    let is_safe = is_well_scaled(b, square);
    let rescaled = |b: &mut Builder| {
        let (p, inverse) = rescale(b, p, square);
        let square = dot(b, p, p);
        let root = b.sqrt(square);
        b.fmul(root, inverse)
    };
    b.if_else(is_safe, |b| b.sqrt(square), rescaled)
}

fn normalize(b: &mut Builder, site: &Site, p: Value, fast: bool) -> Value {
    let root = if fast { "half_rsqrt" } else { "rsqrt" };
    let divide = |b: &mut Builder, p, square| {
        let factor = maths(b, root, square, site.mode);
        scale(b, p, factor)
    };
    let divide_unless_zero = |b: &mut Builder, p, square| {
        let is_zero = fcmp_imm(b, FloatPredicate::Olt, square, least_normal(b.ty(square)));
        let unit = divide(b, p, square);
        b.select(is_zero, p, unit)
    };
    let square = dot(b, p, p);
    if fast || is_relaxed(site) {
        return divide_unless_zero(b, p, square);
    }
    let is_safe = is_well_scaled(b, square);
    let rescaled = |b: &mut Builder| {
        let (p, _) = rescale(b, p, square);
        let p = direction_of_infinities(b, p);
        let square = dot(b, p, p);
        divide_unless_zero(b, p, square)
    };
    b.if_else(is_safe, |b| divide(b, p, square), rescaled)
}

/// The relaxed bounds are for `float` alone.
fn is_relaxed(site: &Site) -> bool {
    site.mode.relaxed && site.number(0).bits == 32
}

/// Whether a sum of squares neither overflowed nor lost bits to underflow.
fn is_well_scaled(b: &mut Builder, square: Value) -> Value {
    let is_large_enough = fcmp_imm(b, FloatPredicate::Oge, square, 16.0 * least_normal(b.ty(square)));
    let is_finite = fcmp_imm(b, FloatPredicate::Olt, square, f64::INFINITY);
    b.and(is_large_enough, is_finite)
}

/// Multiplies a vector that is not well scaled by a power of two, and also gives that power's inverse.
fn rescale(b: &mut Builder, p: Value, square: Value) -> (Value, Value) {
    let ty = b.ty(square);
    let (up, down) = if ty == Type::F32 { (100, -66) } else { (600, -514) };
    let is_tiny = fcmp_imm(b, FloatPredicate::Olt, square, 1.0);
    let [factor, inverse] = [1, -1].map(|sign| {
        let [up, down] = [up, down].map(|exponent| b.float(ty, 2f64.powi(sign * exponent)));
        b.select(is_tiny, up, down)
    });
    (scale(b, p, factor), inverse)
}

/// If `p` has infinite components, they become one and the finite ones zero.
fn direction_of_infinities(b: &mut Builder, p: Value) -> Value {
    let [zero, one] = [0.0, 1.0].map(|value| b.float(b.ty(p), value));
    let magnitude = b.fabs(p);
    let is_infinite = fcmp_imm(b, FloatPredicate::Oeq, magnitude, f64::INFINITY);
    let (unit, nothing) = (b.binary(BinaryOp::CopySign, one, p), b.fmul(p, zero));
    let (direction, has_infinity) = (b.select(is_infinite, unit, nothing), b.any(is_infinite));
    b.select(has_infinity, direction, p)
}

fn scale(b: &mut Builder, p: Value, factor: Value) -> Value {
    let factor = b.splat(factor, b.ty(p).lanes);
    b.fmul(p, factor)
}

fn maths(b: &mut Builder, name: &str, x: Value, mode: MathMode) -> Value {
    let ty = if b.ty(x) == Type::F32 { Number::FLOAT } else { Number::DOUBLE };
    crate::call(b, name, &signature!(ty => ty), mode, &[x])
}
