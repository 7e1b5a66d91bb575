//! Logarithms, and the inverse hyperbolic functions made of them.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, LOG10_2, LOG10_E};

use crate::coefficients::*;
use crate::exp::inverse_power;
use crate::machine::Parts;
use crate::value::{Accuracy, Val};

/// `log(1 + f) - f + addend`, for `1 + f` within a factor of `sqrt(2)` of 1.
fn log1p_excess<'e>(f: Val<'e>, addend: Val<'e>) -> Val<'e> {
    // The logarithm is 2 atanh(s). Since 2s = f - sf, the quotient's rounding touches only a correction to f.
    let s = f / (f + 2.0);
    let square = s * s;
    let series = if f.accuracy() == Accuracy::Full { f.numbers(LOG) } else { LOG_RELAXED };
    s.mad(square.mad(square.scaled_polynomial(&series[1..], 2.0), -f), addend)
}

/// A logarithm in the base in which 2 and e have these logarithms.
fn logarithm(x: Val, of_two: f64, of_e: f64) -> Val {
    let Parts { mantissa, exponent } = x.parts(FRAC_1_SQRT_2);
    let f = mantissa - 1.0;
    match x.accuracy() {
        Accuracy::Half | Accuracy::Native => f.mad(f.scaled_polynomial(LOG_ROUGH, of_e), exponent * of_two),
        _ if of_two == 1.0 => log1p_excess(f, f).mad(of_e, exponent),
        // The common logarithm takes more care, so that powers of ten give whole numbers.
        Accuracy::Full if of_two == LOG10_2 => {
            let parts = x.numbers(LOG10_2_PARTS);
            exponent.mad(parts[0], log1p_excess(f, f).mad(of_e, exponent * parts[1]))
        }
        _ => exponent.mad(of_two, log1p_excess(f, f) * of_e),
    }
}

pub fn log(x: Val) -> Val {
    logarithm(x, LN_2, 1.0)
}

pub fn log2(x: Val) -> Val {
    logarithm(x, 1.0, LOG2_E)
}

pub fn log10(x: Val) -> Val {
    logarithm(x, LOG10_2, LOG10_E)
}

/// `log(1 + x)`, plus `log(2)` in the lanes of `doubled`.
fn log_above_one<'e>(x: Val<'e>, doubled: Option<Val<'e>>) -> Val<'e> {
    let sum = x + 1.0;
    let Parts { mantissa, exponent } = sum.parts(FRAC_1_SQRT_2);
    // What the sum lost, on the mantissa's scale. The cap drops the NaN that an infinite exponent makes of it.
    let lost = ((x - (sum - 1.0)) * inverse_power(exponent)).capped(1.0);
    let exponent = doubled.map_or(exponent, |mask| exponent.unless(mask, exponent + 1.0));
    let (f, log_two) = ((mantissa - 1.0) + lost, x.numbers(LN_2_PARTS));
    exponent.mad(log_two[0], f) + log1p_excess(f, exponent * log_two[1])
}

pub fn log1p(x: Val) -> Val {
    log_above_one(x, None).copysign(x)
}

/// Whether 1 is lost beside `x`.
fn is_huge(x: Val) -> Val {
    x.gt(2f64.powi(x.fraction_bits() + 2))
}

pub fn asinh(x: Val) -> Val {
    let size = x.abs();
    let (huge, square) = (is_huge(size), size * size);
    let excess = size + square / ((square + 1.0).sqrt() + 1.0);
    log_above_one(excess.unless(huge, size), Some(huge)).copysign(x)
}

pub fn acosh(x: Val) -> Val {
    let (huge, above) = (is_huge(x), x - 1.0);
    let excess = above + above.mad(above, above + above).sqrt();
    log_above_one(excess.unless(huge, x), Some(huge)).unless(x.lt(1.0), f64::NAN)
}

pub fn atanh(x: Val) -> Val {
    let size = x.abs();
    let twice = log_above_one((size + size) / (1.0 - size), None);
    (twice * 0.5).copysign(x)
}
