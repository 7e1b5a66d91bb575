//! Roots and reciprocals.

use crate::coefficients::INVERSE_CBRT;
use crate::machine::Parts;
use crate::value::{Accuracy, Val};

pub fn rsqrt<'e>(x: Val<'e>) -> Val<'e> {
    if x.accuracy() >= Accuracy::Half {
        return x.rsqrt_estimate();
    }
    if !x.has_avx512() && (x.is_double() || !x.emitter.isa.has_fma()) {
        return 1.0 / x.sqrt();
    }
    let estimate = x.rsqrt_estimate();
    let residual = (x * estimate).mad(-estimate, 1.0);
    let refined = |residual: Val<'e>, terms: usize| {
        (estimate * residual).mad(residual.polynomial(&[0.5, 0.375, 0.3125][..terms]), estimate)
    };
    if x.has_avx512() {
        // At zero and infinity the estimate is right, and any positive residual keeps it.
        return refined(residual.capped(1.0), x.by_precision(1, 3));
    }
    refined(residual, 2).unless_rarely(!residual.abs().lt(1.0), || 1.0 / x.sqrt())
}

pub fn rough_sqrt(x: Val) -> Val {
    let estimate = x.rsqrt_estimate();
    // Two estimates are within 8192 ulp only with AVX-512, but they need no case for zero or infinity.
    if x.has_avx512() {
        return estimate.reciprocal_estimate();
    }
    x * estimate.at_least(x.least_normal()).unless(x.abs().lt(x.least_normal()), 0.0)
}

pub fn rough_divide<'e>(x: Val<'e>, y: Val<'e>) -> Val<'e> {
    let quotient = x * y.reciprocal_estimate();
    if x.accuracy() == Accuracy::Native {
        return quotient;
    }
    // Beyond these the reciprocal is not a normal number, though the quotient may be.
    let limit = 2f64.powi(125);
    quotient.unless_rarely(y.abs().gt(limit) | y.abs().lt(1.0 / limit), || x / y)
}

pub fn cbrt(x: Val) -> Val {
    let Parts { mantissa, exponent } = x.abs().parts(1.0);
    let thirds = exponent.mad(1.0 / 3.0, 1.0 / 6.0).floor();
    let spare = thirds.mad(-3.0, exponent);
    // The parabolas through 2^k and 2^(-k/3) at k = 0, 1 and 2.
    let fall = 0.5f64.cbrt() - 1.0;
    let reduced = mantissa * spare.polynomial(&[1.0, 0.5, 0.5]);
    let factor = spare.polynomial(&[1.0, fall - fall * fall / 2.0, fall * fall / 2.0]);
    let inverse = mantissa.polynomial(x.numbers(INVERSE_CBRT)) * factor;
    let root = reduced * inverse * inverse;
    let residual = root.mad(-inverse, 1.0);
    let series = &[2.0 / 3.0, 5.0 / 9.0, 40.0 / 81.0][..x.by_precision(2, 3)];
    let root = (root * residual).mad(residual.polynomial(series), root);
    (root * thirds.power_of_two()).copysign(x).unless(spare.is_nan(), x + x)
}

pub fn hypot<'e>(x: Val<'e>, y: Val<'e>) -> Val<'e> {
    let length = |x: Val<'e>, y: Val<'e>| x.mad(x, y * y).sqrt();
    let plain = length(x, y);
    let is_small = plain.lt(2f64.powi(x.by_precision(-50, -480)));
    plain.unless_rarely(is_small | !plain.lt(f64::INFINITY), || {
        let shift = 2f64.powi(x.by_precision(90, 600));
        let [there, back] = [shift, 1.0 / shift].map(|up| x.constant(up).only_if(is_small, 1.0 / up));
        let is_infinite = x.abs().eq(f64::INFINITY) | y.abs().eq(f64::INFINITY);
        (length(x * there, y * there) * back).unless(is_infinite, f64::INFINITY)
    })
}
