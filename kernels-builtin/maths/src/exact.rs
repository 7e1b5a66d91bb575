//! The late functions that have one right answer: exponents and remainders.

use crate::host;
use crate::machine::Parts;
use crate::value::Val;

pub fn logb(x: Val) -> Val {
    x.abs().parts(1.0).exponent
}

pub fn ilogb(x: Val) -> Val {
    let exponent = logb(x);
    exponent.to_int().only_if(x.is_finite(), i32::MAX).unless(x.eq(0.0), i32::MIN)
}

pub fn frexp_mantissa(x: Val) -> Val {
    let Parts { mantissa, exponent } = x.abs().parts(1.0);
    (mantissa * 0.5).copysign(x).only_if(exponent.is_finite(), x)
}

pub fn frexp_exponent(x: Val) -> Val {
    let exponent = logb(x);
    (exponent + 1.0).only_if(exponent.is_finite(), 0.0).to_int()
}

pub fn ldexp<'e>(x: Val<'e>, n: Val<'e>) -> Val<'e> {
    let shift = n.to_float(x.ty());
    if x.has_avx512() {
        return x.scaled(shift);
    }
    (x * shift.power_of_two()).unless_rarely(shift.abs().ge(x.exponent_bias()), || {
        let Parts { mantissa, exponent } = x.abs().parts(1.0);
        let size = mantissa.scaled((exponent + shift).within(1.5 * (x.exponent_bias() + 1.0)));
        size.copysign(x).only_if(exponent.is_finite(), x)
    })
}

/// `|x| = quotient * |y| + rest` exactly, but for multiples of 128 in the quotient.
struct Division<'e> {
    quotient: Val<'e>,
    rest: Val<'e>,
}

fn divide_down<'e>(x: Val<'e>, y: Val<'e>) -> Division<'e> {
    let (size, divisor) = (x.abs(), y.abs());
    let ratio = size / divisor;
    let is_large = ratio.ge(2f64.powi(x.by_precision(23, if x.emitter.isa.has_fma() { 52 } else { 24 })));
    let [size, ratio] = Val::all_unless_rarely([size, ratio], is_large, || {
        let size = host::call_for_lanes(&host::FMOD, is_large, &[size, divisor * 128.0]);
        [size, size / divisor]
    });
    let quotient = ratio.floor();
    let rest = (-quotient).fused(divisor, size).unless(quotient.eq(0.0), size);
    // The ratio may have been rounded up to a whole number.
    let overshot = rest.lt(0.0);
    Division {
        quotient: quotient.unless(overshot, quotient - 1.0),
        rest: rest.unless(overshot, rest + divisor),
    }
}

fn divide_to_nearest<'e>(x: Val<'e>, y: Val<'e>) -> Division<'e> {
    let careful = || {
        let Division { quotient, rest } = divide_down(x, y);
        let to_next = y.abs() - rest;
        let goes_up = rest.gt(to_next) | (rest.eq(to_next) & quotient.is_odd());
        [quotient.unless(goes_up, quotient + 1.0), rest.unless(goes_up, -to_next)]
    };
    let [quotient, rest] = if x.emitter.isa.has_fma() {
        // A fused rest is exact if it is small enough to be the right one.
        let quotient = (x.abs() / y.abs()).rint();
        let rest = (-quotient).mad(y.abs(), x.abs());
        Val::all_unless_rarely([quotient, rest], !(rest.abs() * 2.0).lt(y.abs()), careful)
    } else {
        careful()
    };
    Division { quotient, rest }
}

pub fn fmod<'e>(x: Val<'e>, y: Val<'e>) -> Val<'e> {
    divide_down(x, y).rest.copysign(x)
}

pub fn remainder<'e>(x: Val<'e>, y: Val<'e>) -> Val<'e> {
    divide_to_nearest(x, y).rest.times_sign(x)
}

pub fn remquo_quotient<'e>(x: Val<'e>, y: Val<'e>) -> Val<'e> {
    let quotient = divide_to_nearest(x, y).quotient;
    let low_bits = (quotient * (1.0 / 128.0)).floor().mad(-128.0, quotient);
    low_bits.unless(quotient.is_nan(), 0.0).times_sign(x).times_sign(y).to_int()
}
