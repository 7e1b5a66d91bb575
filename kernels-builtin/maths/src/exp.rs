//! Exponentials, and the hyperbolic functions made of them.

use std::f64::consts::{LN_2, LN_10, LOG10_2};

use crate::coefficients::*;
use crate::value::{Accuracy, Operand, Val};

/// A whole power of two, by which a result has yet to be multiplied.
#[derive(Clone, Copy)]
pub struct Doublings<'e> {
    /// Their count, plus `exponent_rounder`.
    sum: Val<'e>,
}

impl<'e> Doublings<'e> {
    /// The count nearest to `x * factor`.
    pub fn near(x: Val<'e>, factor: impl Operand<'e>) -> Doublings<'e> {
        Doublings { sum: x.mad(factor, x.exponent_rounder()) }
    }

    pub fn count(self) -> Val<'e> {
        self.sum - self.sum.exponent_rounder()
    }

    fn less_one(self) -> Doublings<'e> {
        Doublings { sum: self.sum - 1.0 }
    }

    pub fn is_normal(self) -> Val<'e> {
        self.count().abs().lt(self.sum.exponent_bias())
    }

    /// The product, where the power `is_normal`.
    pub fn apply_normal(self, mantissa: Val<'e>) -> Val<'e> {
        mantissa * self.sum.as_power()
    }

    /// The product in any case. Far out of range the mantissa means nothing, and a rough count decides.
    pub fn apply_extreme(self, mantissa: Val<'e>, rough_count: Val<'e>) -> Val<'e> {
        let in_reach = rough_count.abs().lt(exponent_limit(mantissa));
        mantissa.scaled(self.count()).only_if(in_reach, (rough_count * f64::INFINITY).at_least(0.0))
    }

    /// The product, for an operand that was `tamed`.
    pub fn apply(self, mantissa: Val<'e>) -> Val<'e> {
        if mantissa.has_avx512() {
            return mantissa.scaled(self.count());
        }
        self.apply_normal(mantissa)
            .unless_rarely(!self.is_normal(), || self.apply_extreme(mantissa, self.count()))
    }
}

/// Beyond this every power of two is zero or infinite.
fn exponent_limit(x: Val) -> f64 {
    x.by_precision(170.0, 1200.0)
}

/// AVX-512 scales by any count, so a clamp spares it the branch in `apply`.
fn tamed(x: Val, log_two: f64) -> Val {
    if x.has_avx512() { x.within(exponent_limit(x) * log_two) } else { x }
}

/// `exp(rest * log_base)`, for a result within a factor of `sqrt(2)` of 1.
pub fn small_exp(rest: Val, log_base: f64) -> Val {
    let series = match rest.accuracy() {
        Accuracy::Full => rest.numbers(EXP),
        Accuracy::Relaxed => EXP_RELAXED,
        Accuracy::Half | Accuracy::Native => EXP_ROUGH,
    };
    rest.polynomial(&(0..).zip(series).map(|(k, term)| term * log_base.powi(k)).collect::<Vec<f64>>())
}

/// `n` and `x - n log(2)`, the logarithm being given in two parts.
fn reduce_by(x: Val, log_two: Numbers) -> (Doublings, Val) {
    let (parts, whole) = (x.numbers(log_two), log_two.double.iter().sum::<f64>());
    let doublings = Doublings::near(x, 1.0 / whole);
    let (count, parts) = (doublings.count(), if x.accuracy() == Accuracy::Full { parts } else { &[whole] });
    (doublings, parts.iter().fold(x, |rest, &part| count.mad(-part, rest)))
}

pub fn reduce(x: Val) -> (Doublings, Val) {
    reduce_by(x, LN_2_PARTS)
}

pub fn exp(x: Val) -> Val {
    let (doublings, rest) = reduce(tamed(x, LN_2));
    doublings.apply(small_exp(rest, 1.0))
}

pub fn exp2(x: Val) -> Val {
    let x = tamed(x, 1.0);
    let doublings = Doublings::near(x, 1.0);
    doublings.apply(small_exp(x - doublings.count(), LN_2))
}

pub fn exp10(x: Val) -> Val {
    let (doublings, rest) = reduce_by(tamed(x, LOG10_2), LOG10_2_PARTS);
    doublings.apply(small_exp(rest, LN_10))
}

fn small_expm1(r: Val) -> Val {
    (r * r).mad(r.polynomial(&r.numbers(EXPM1)[1..]), r)
}

/// Beside 1, `2^-NEGLIGIBLE` is lost in any precision.
const NEGLIGIBLE: f64 = 60.0;

/// `2^-count`, or something as negligible.
pub fn inverse_power(count: Val) -> Val {
    (-count).at_least(-NEGLIGIBLE).power_of_two()
}

pub fn expm1(x: Val) -> Val {
    let (doublings, rest) = reduce(tamed(x, LN_2).at_least(-NEGLIGIBLE * LN_2));
    doublings.apply(small_expm1(rest) + (1.0 - inverse_power(doublings.count()))).copysign(x)
}

pub fn sinh(x: Val) -> Val {
    // The addition theorem for n ln(2) + r, with 2^(n - 1) taken out.
    let (doublings, rest) = reduce(tamed(x.abs(), LN_2));
    let (square, small) = (rest * rest, inverse_power(doublings.count() * 2.0));
    let (sinh_steps, cosh_steps) = (1.0 - small, 1.0 + small);
    let even = (sinh_steps * square).mad(square.polynomial(&x.numbers(COSH)[1..]), sinh_steps);
    doublings.less_one().apply(cosh_steps.mad(rest.odd_series(square, x.numbers(SINH)), even)).copysign(x)
}

pub fn cosh(x: Val) -> Val {
    let (doublings, rest) = reduce(tamed(x.abs(), LN_2));
    let half = doublings.less_one().apply(small_exp(rest, 1.0));
    half + 0.25 / half
}

pub fn tanh(x: Val) -> Val {
    let (doublings, rest) = reduce((x.abs() * 2.0).at_most(NEGLIGIBLE * LN_2));
    let power = doublings.sum.as_power();
    let grown = power.mad(small_expm1(rest), power - 1.0);
    (grown / (grown + 2.0)).copysign(x)
}
