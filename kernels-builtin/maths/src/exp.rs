//! Exponentials, and the hyperbolic functions made of them.

use std::f64::consts::{LN_2, LN_10, LOG2_10, LOG2_E};

use crate::coefficients::*;
use crate::value::{Accuracy, Val};

/// `mantissa * 2^floor(exponent)`, kept apart so that a factor can join before it overflows.
pub struct Power<'e> {
    pub mantissa: Val<'e>,
    pub exponent: Val<'e>,
}

impl<'e> Power<'e> {
    pub fn value(self) -> Val<'e> {
        self.mantissa.scaled(self.exponent)
    }
}

/// A binary exponent rounded to a step: a sixteenth where a table look-up is cheap and pays, otherwise 1.
pub struct Steps<'e> {
    pub exponent: Val<'e>,
    index: Option<Val<'e>>,
}

impl<'e> Steps<'e> {
    /// The step nearest to `x * factor`.
    pub fn near(x: Val<'e>, factor: Val<'e>) -> Steps<'e> {
        let uses_table = x.is_double() && x.has_avx512();
        let rounder = x.rounder() / if uses_table { 16.0 } else { 1.0 };
        let sum = x.mad(factor, rounder);
        Steps { exponent: sum - rounder, index: uses_table.then_some(sum) }
    }

    /// `2^self * exp(rest * log_base)`, where the second factor spans half a step at most.
    pub fn power(self, rest: Val<'e>, log_base: f64) -> Power<'e> {
        let series = match self.index {
            Some(_) => EXP_STEP,
            None if rest.accuracy() >= Accuracy::Half => EXP_ROUGH,
            None => rest.numbers(EXP),
        };
        let series: Vec<f64> = (0..).zip(series).map(|(k, term)| term * log_base.powi(k)).collect();
        let mantissa = match self.index {
            Some(index) => {
                let entry = index.look_up(EXP_STEPS);
                (entry * rest).mad(rest.polynomial(&series[1..]), entry)
            }
            None => rest.polynomial(&series),
        };
        Power { mantissa, exponent: self.exponent }
    }
}

/// Beyond this every power of two is zero or infinite.
pub fn exponent_limit(x: Val) -> f64 {
    x.by_precision(160.0, 1100.0)
}

/// `x - exponent * log(2)`, the logarithm being given in two parts.
fn reduced<'e>(x: Val<'e>, exponent: Val<'e>, log_two: Numbers) -> Val<'e> {
    x.numbers(log_two).iter().fold(x, |rest, &part| exponent.mad(-part, rest))
}

/// `exp(x)` for an `x` whose binary exponent is within the limit.
pub fn bounded_exp(x: Val) -> Power {
    let steps = Steps::near(x, x.constant(LOG2_E));
    let rest = reduced(x, steps.exponent, LN_2_PARTS);
    steps.power(rest, 1.0)
}

pub fn exp(x: Val) -> Val {
    if x.accuracy() > Accuracy::Full {
        return exp2(x * LOG2_E);
    }
    bounded_exp(x.within(exponent_limit(x) * LN_2)).value()
}

pub fn exp2(x: Val) -> Val {
    if x.has_avx512() && !x.is_double() {
        // No clamp: scaling by an infinite exponent overrides the NaN in the mantissa.
        let exponent = x.rint();
        return Steps { exponent, index: None }.power(x - exponent, LN_2).value();
    }
    let x = x.within(exponent_limit(x));
    let steps = Steps::near(x, x.constant(1.0));
    let rest = x - steps.exponent;
    steps.power(rest, LN_2).value()
}

pub fn exp10(x: Val) -> Val {
    if x.accuracy() > Accuracy::Full {
        return exp2(x * LOG2_10);
    }
    let x = x.within(exponent_limit(x) / LOG2_10);
    let steps = Steps::near(x, x.constant(LOG2_10));
    let rest = reduced(x, steps.exponent, LOG10_2_PARTS);
    steps.power(rest, LN_10).value()
}

/// A whole `n` and a small `r` with `x = n ln(2) + r`.
fn doublings(x: Val) -> (Val, Val) {
    let count = x.mad(LOG2_E, x.rounder()) - x.rounder();
    (count, reduced(x, count, LN_2_PARTS))
}

fn small_expm1(r: Val) -> Val {
    (r * r).mad(r.polynomial(&r.numbers(EXPM1)[1..]), r)
}

/// `expm1(x)` for an `x` whose exponential is a normal number.
pub fn bounded_expm1(x: Val) -> Val {
    let (count, rest) = doublings(x);
    let power = count.power_of_two();
    power.mad(small_expm1(rest), power - 1.0)
}

/// Beside 1, `2^-NEGLIGIBLE` is lost in any precision.
const NEGLIGIBLE: f64 = 60.0;

/// `2^-count`, or something as negligible.
fn inverse_power(count: Val) -> Val {
    (-count).at_least(-NEGLIGIBLE).power_of_two()
}

pub fn expm1(x: Val) -> Val {
    let (count, rest) = doublings(x.at_most(exponent_limit(x) * LN_2).at_least(-NEGLIGIBLE * LN_2));
    (small_expm1(rest) + (1.0 - inverse_power(count))).scaled(count).copysign(x)
}

pub fn sinh(x: Val) -> Val {
    // The addition theorem for n ln(2) + r, with 2^(n - 1) taken out.
    let (count, rest) = doublings(x.abs().at_most(exponent_limit(x) * LN_2));
    let (square, small) = (rest * rest, inverse_power(count + count));
    let (sinh_steps, cosh_steps) = (1.0 - small, 1.0 + small);
    let even = (sinh_steps * square).mad(square.polynomial(&x.numbers(COSH)[1..]), sinh_steps);
    cosh_steps.mad(rest.odd_series(square, x.numbers(SINH)), even).scaled(count - 1.0).copysign(x)
}

pub fn cosh(x: Val) -> Val {
    let Power { mantissa, exponent } = bounded_exp(x.abs().at_most(exponent_limit(x) * LN_2));
    let half = mantissa.scaled(exponent - 1.0);
    half + 0.25 / half
}

pub fn tanh(x: Val) -> Val {
    let size = x.abs();
    let grown = bounded_expm1((size + size).at_most(NEGLIGIBLE * LN_2));
    (grown / (grown + 2.0)).copysign(x)
}
