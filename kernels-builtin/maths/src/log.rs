//! Logarithms, and the inverse hyperbolic functions made of them.

use std::f64::consts::{LN_2, LOG2_E, LOG10_2, LOG10_E};

use crate::coefficients::*;
use crate::machine::Parts;
use crate::value::{Accuracy, Val};

/// The entry of the logarithms' tables whose inverse brings `mantissa` near 1.
pub fn table_index(mantissa: Val) -> Val {
    mantissa.mad(15.0, mantissa.rounder() - 15.0)
}

/// A logarithm in the base in which 2 and e have these logarithms.
fn logarithm(x: Val, of_two: f64, of_e: f64, inverses: Numbers, values: Numbers) -> Val {
    let Parts { mantissa, exponent } = x.parts();
    let index = table_index(mantissa);
    let inverse = index.look_up(x.numbers(inverses));
    let (rest, series) = match x.accuracy() {
        Accuracy::Full => (mantissa.fused(inverse, -1.0), x.numbers(LOG)),
        Accuracy::Relaxed => (mantissa.fused(inverse, -1.0), LOG_RELAXED),
        Accuracy::Half | Accuracy::Native => (mantissa.mad(inverse, -1.0), LOG_ROUGH),
    };
    let series: Vec<f64> = series.iter().map(|term| term * of_e).collect();
    rest.mad(rest.polynomial(&series), exponent.mad(of_two, index.look_up(x.numbers(values))))
}

pub fn log(x: Val) -> Val {
    logarithm(x, LN_2, 1.0, LN_INVERSES, LN_VALUES)
}

pub fn log2(x: Val) -> Val {
    logarithm(x, 1.0, LOG2_E, LOG2_INVERSES, LOG2_VALUES)
}

pub fn log10(x: Val) -> Val {
    logarithm(x, LOG10_2, LOG10_E, LOG10_INVERSES, LOG10_VALUES)
}

/// `log(1 + x)` for `x >= -1`, plus `log(2)` in the lanes of `doubled`.
fn log_above_one<'e>(x: Val<'e>, doubled: Option<Val<'e>>) -> Val<'e> {
    let Parts { mantissa, exponent } = (x + 1.0).parts();
    let index = table_index(mantissa);
    // The rounded sum only picks the entry: the reduction starts again from x.
    let inverse = index.look_up(x.numbers(LN_INVERSES)).scaled(-exponent);
    let rest = x.fused(inverse, inverse - 1.0).capped(1.0);
    let exponent = doubled.map_or(exponent, |mask| exponent.unless(mask, exponent + 1.0));
    let small = (rest * rest).mad(rest.polynomial(&x.numbers(LOG)[1..]), rest);
    exponent.mad(LN_2, index.look_up(x.numbers(LN_VALUES))) + small
}

pub fn log1p(x: Val) -> Val {
    log_above_one(x, None).copysign(x).unless(x.lt(-1.0), f64::NAN)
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
    (twice * 0.5).copysign(x).unless(size.gt(1.0), f64::NAN)
}
