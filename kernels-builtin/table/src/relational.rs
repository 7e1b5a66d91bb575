//! The relational functions, and those that pick among lanes or bits.

use ferrocl_ir::FloatPredicate::{Oeq, Oge, Ogt, Ole, Olt, One, Ord, Une, Uno};
use ferrocl_ir::builtin::Signature;
use ferrocl_ir::source::Number;
use ferrocl_ir::{BinaryOp, Builder, FloatPredicate, IntPredicate, Op, Type, Value};

use crate::arithmetic::{as_bits, fcmp_imm, has_top_bit, is_nan, is_nonzero, least_normal, truth};
use crate::definition::{Definition, FLOATS, INTEGERS, NumberExt, closed, scalars, signature, widened};

pub fn define(name: &str) -> Option<Definition> {
    Some(match name {
        "isequal" => comparison(Oeq),
        "isnotequal" => comparison(Une),
        "isgreater" => comparison(Ogt),
        "isgreaterequal" => comparison(Oge),
        "isless" => comparison(Olt),
        "islessequal" => comparison(Ole),
        "islessgreater" => comparison(One),
        "isordered" => comparison(Ord),
        "isunordered" => comparison(Uno),
        "isnan" => test(|b, [x]| is_nan(b, x)),
        "isinf" => test(|b, [x]| magnitude_is(b, Oeq, x, f64::INFINITY)),
        "isfinite" => test(|b, [x]| magnitude_is(b, Olt, x, f64::INFINITY)),
        "isnormal" => test(|b, [x]| {
            let is_large = magnitude_is(b, Oge, x, least_normal(b.ty(x)));
            let is_finite = magnitude_is(b, Olt, x, f64::INFINITY);
            b.and(is_large, is_finite)
        }),
        "signbit" => test(|b, [x]| has_top_bit(b, x)),
        "any" => vote(BinaryOp::Or),
        "all" => vote(BinaryOp::And),
        "bitselect" => Definition::lanewise(closed(widened(scalars()), 3), |b, operands: [Value; 3], ty| {
            let [x, y, mask] = operands.map(|operand| as_bits(b, operand));
            let bits = blend_bits(b, x, y, mask);
            b.bitcast(bits, ty.machine())
        }),
        "select" => {
            let forms = |ty: Number| [ty.signed(), ty.unsigned()].map(|mask| signature!(ty, ty, mask => ty));
            Definition::lanewise(widened(scalars()).flat_map(forms), |b, [x, y, mask], ty| {
                let takes_y = if ty.lanes > 1 { has_top_bit(b, mask) } else { is_nonzero(b, mask) };
                b.select(takes_y, y, x)
            })
        }
        "shuffle" => shuffle(1),
        "shuffle2" => shuffle(2),
        _ => return None,
    })
}

/// A true scalar is the `int` 1, and a true lane of a vector has all its bits set.
fn test<const N: usize>(condition: impl Fn(&mut Builder, [Value; N]) -> Value + 'static) -> Definition {
    let signatures = widened(FLOATS).map(|ty| Signature {
        params: vec![ty.into(); N],
        returns: if ty.lanes > 1 { ty.signed() } else { Number::INT }.into(),
    });
    Definition::new(signatures, move |b, site| {
        let holds = condition(b, site.operands());
        b.resize(holds, site.returns(), site.returns().is_vector())
    })
}

fn comparison(predicate: FloatPredicate) -> Definition {
    test(move |b, [x, y]| b.fcmp(predicate, x, y))
}

fn magnitude_is(b: &mut Builder, predicate: FloatPredicate, x: Value, bound: f64) -> Value {
    let magnitude = b.fabs(x);
    fcmp_imm(b, predicate, magnitude, bound)
}

fn vote(op: BinaryOp) -> Definition {
    let signatures = widened(INTEGERS).filter(Number::is_signed).map(|ty| signature!(ty => Number::INT));
    Definition::new(signatures, move |b, site| {
        let votes = b.icmp_imm(IntPredicate::Slt, site.args[0], 0);
        let outcome = b.reduce(op, votes);
        truth(b, outcome)
    })
}

/// The bits of `y` where `mask` has ones, and of `x` elsewhere.
pub fn blend_bits(b: &mut Builder, x: Value, y: Value, mask: Value) -> Value {
    let different = b.xor(x, y);
    let flipped = b.and(different, mask);
    b.xor(x, flipped)
}

fn shuffle(sources: usize) -> Definition {
    const WIDTHS: [u8; 4] = [2, 4, 8, 16];
    let inputs = scalars().flat_map(|element| WIDTHS.map(|lanes| element.with_lanes(lanes)));
    let signatures = inputs.flat_map(|input| {
        WIDTHS.map(|lanes| {
            let mut params = vec![input.into(); sources];
            params.push(input.unsigned().with_lanes(lanes).into());
            Signature { params, returns: input.with_lanes(lanes).into() }
        })
    });
    Definition::new(signatures, move |b, site| {
        let (first, last, picks) = (site.args[0], site.args[sources - 1], site.args[sources]);
        let lanes = u32::from(b.ty(first).lanes) * sources as u32;
        let (all, picks) = (b.shuffle(first, last, 0..lanes), b.resize(picks, Type::I32, false));
        let (picks, element) =
            (b.binary_imm(BinaryOp::And, picks, i64::from(lanes) - 1), b.ty(all).element());
        let picked: Vec<Value> =
            b.components(picks).into_iter().map(|pick| b.emit(Op::Extract, element, &[all, pick])).collect();
        b.vector(&picked)
    })
}
