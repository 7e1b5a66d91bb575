//! The error and gamma functions.

use std::f64::consts::{FRAC_1_PI, PI};

use crate::coefficients::*;
use crate::exp::{reduce, small_exp};
use crate::log::log;
use crate::machine::Parts;
use crate::pow::Logarithm;
use crate::trig::sinpi;
use crate::value::{Accuracy, Val};

pub fn erf(x: Val) -> Val {
    let (size, square) = (x.abs(), x * x);
    let ratio = size * (square.polynomial(x.numbers(ERF)) / square.polynomial(x.numbers(ERF_OVER)));
    ratio.at_most(1.0).unless(size.gt(x.by_precision(3.92, 5.93)), 1.0).copysign(x)
}

pub fn erfc(x: Val) -> Val {
    let size = x.abs().at_most(x.by_precision(10.1, 27.3));
    let square = size * size;
    let (doublings, rest) = reduce(-square);
    // What the square lost is many ulp of the exponential.
    let mantissa = small_exp(rest + size.fused(-size, square), 1.0);
    let tail = doublings
        .apply(mantissa * (size.polynomial(x.numbers(ERFC)) / size.polynomial(x.numbers(ERFC_OVER))));
    tail.unless(x.lt(0.0), 2.0 - tail)
}

/// From here on Stirling's series serves.
const LARGE: u8 = 8;

/// `gamma(size + 1)` for `size >= 0`.
fn factorial(size: Val) -> Parts {
    let whole = size.rint();
    let factors = (0..LARGE).map(f64::from).map(|k| (size - k).only_if(whole.gt(k), 1.0));
    let product = factors.reduce(|product, factor| product * factor).unwrap_or(size);
    let small = product / (size - whole).polynomial(size.numbers(INVERSE_GAMMA));
    let is_large = size.gt(f64::from(LARGE));
    let [mantissa, exponent] = Val::all_unless_rarely([small, size.constant(0.0)], is_large, || {
        let Logarithm { head, tail } = Logarithm::of(size);
        let log2_e = size.numbers(LOG2_E_PARTS);
        let (doublings, mantissa) =
            Logarithm { head: head - log2_e[0], tail: tail - log2_e[1] }.raise(size, None);
        [mantissa * size.sqrt() * (1.0 / size).polynomial(size.numbers(STIRLING)), doublings.count()]
    });
    Parts { mantissa, exponent }
}

pub fn tgamma(x: Val) -> Val {
    x.emitter.at(Accuracy::Full, || {
        let size = x.abs().at_most(x.by_precision(50.0, 200.0));
        let Parts { mantissa, exponent } = factorial(size);
        (mantissa / size.copysign(x)).scaled(exponent).unless_rarely(x.lt(0.0), || {
            let sine = sinpi(x);
            // So near zero the sine could be a denormal, and gamma(x) is 1 / x.
            let reflected = (PI / (sine * mantissa)).unless(size.lt(2f64.powi(-60)), 1.0 / x);
            reflected.scaled(-exponent).unless(sine.eq(0.0), f64::NAN)
        })
    })
}

pub fn lgamma(x: Val) -> Val {
    x.emitter.at(Accuracy::Full, || {
        let size = x.abs();
        let (log_size, is_small) = (log(size), size.lt(1.0));
        // Below 1 it is lgamma(size + 1) - log(size). Both zeros are factors, so they cost no accuracy.
        let (first, second) =
            ((size - 1.0).unless(is_small, size), (size - 2.0).unless(is_small, size - 1.0));
        let ratio = first.polynomial(x.numbers(LGAMMA)) / first.polynomial(x.numbers(LGAMMA_OVER));
        let moderate = (first * second).mad(ratio, (-log_size).only_if(is_small, 0.0));
        let inverse = 1.0 / size;
        let series = (inverse * inverse).polynomial(x.numbers(LOG_STIRLING));
        let large = (size - 0.5).mad(log_size - 1.0, inverse.mad(series, ((2.0 * PI).ln() - 1.0) / 2.0));
        let positive = moderate.unless(size.gt(f64::from(LARGE)), large);
        positive.unless_rarely(x.lt(-(2f64.powi(-60))), || {
            let sine = sinpi(size).abs();
            (-log(sine * size * FRAC_1_PI) - positive).only_if(sine.gt(0.0), f64::INFINITY)
        })
    })
}
