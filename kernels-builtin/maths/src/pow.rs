//! Powers: `2^(y log2(x))`, with the logarithm carried in two parts.

use std::f64::consts::{LN_2, LOG2_E};

use crate::coefficients::*;
use crate::exp::{Power, Steps, exp2, exponent_limit};
use crate::log::{log2, table_index};
use crate::machine::Parts;
use crate::value::{Accuracy, Val};

/// A binary logarithm as `head + tail`. The tail may be a fortieth of the head.
#[derive(Clone, Copy)]
pub struct Logarithm<'e> {
    pub head: Val<'e>,
    pub tail: Val<'e>,
}

impl<'e> Logarithm<'e> {
    pub fn of(x: Val<'e>) -> Logarithm<'e> {
        let Parts { mantissa, exponent } = x.parts();
        let index = table_index(mantissa);
        let rest = mantissa.fused(index.look_up(POW_INVERSES), -1.0);
        let (series, square) = (x.numbers(POW_LOG), rest * rest);
        // log1p(rest) = large + small. A double's wider exponent range needs one more exact term.
        let (large, small) = if x.is_double() {
            let half = rest * -0.5;
            let large = half.mad(rest, rest);
            (large, (square * rest).mad(rest.polynomial(&series[2..]), half.fused(rest, rest - large)))
        } else {
            (rest, square * rest.polynomial(&series[1..]))
        };
        let whole = exponent + index.look_up(x.numbers(POW_HEADS));
        let [log2_e, log2_e_tail] = [0, 1].map(|part| x.numbers(LOG2_E_PARTS)[part]);
        let head = large.mad(log2_e, whole);
        let lost =
            large.fused(log2_e, whole - head) + large.mad(log2_e_tail, index.look_up(x.numbers(POW_TAILS)));
        Logarithm { head, tail: small.mad(LOG2_E, lost) }
    }

    /// `2^(self * (y + y_tail))`, if that exponent is within the limit.
    pub fn raise(self, y: Val<'e>, y_tail: Option<Val<'e>>) -> Power<'e> {
        let sum = self.head + self.tail;
        let steps = Steps::near(sum, y);
        let rest = y.mad(self.tail, y.fused(self.head, -steps.exponent));
        steps.power(y_tail.map_or(rest, |y_tail| y_tail.mad(sum, rest)), LN_2)
    }
}

/// `|x|^(y + y_tail)`. Where `x` is not positive or anything is not finite, `finish` has the last word. It is
/// given `exp2(y * log2(|x|))`, NaNs and all.
fn power<'e>(
    x: Val<'e>,
    y: Val<'e>,
    y_tail: impl FnOnce() -> Option<Val<'e>>,
    finish: impl FnOnce(Val<'e>) -> Val<'e>,
) -> Val<'e> {
    if x.accuracy() > Accuracy::Full {
        // The relaxed logarithm is too rough to be multiplied by a large exponent.
        let exponent = y * x.emitter.at(Accuracy::Full, || log2(x.abs()));
        let size = exp2(exponent);
        return size.unless_rarely(!x.gt(0.0) | exponent.is_nan(), || finish(size));
    }
    let logarithm = Logarithm::of(x.abs());
    let size = logarithm.raise(y, y_tail()).value();
    let exponent = y * logarithm.head;
    let in_range = exponent.abs().lt(exponent_limit(x) * 1.05);
    size.unless_rarely(!(in_range & x.gt(0.0)), || {
        finish(size.only_if(in_range, (exponent * f64::INFINITY).at_least(0.0)))
    })
}

pub fn pow<'e>(x: Val<'e>, y: Val<'e>) -> Val<'e> {
    let finish = |size: Val<'e>| {
        let is_whole = y.floor().eq(y);
        let size = size.unless(y.eq(0.0) | x.eq(1.0) | (x.eq(-1.0) & is_whole), 1.0);
        let has_no_root = x.lt(0.0) & x.gt(f64::NEG_INFINITY) & !is_whole;
        size.unless(is_whole & y.is_odd(), size.times_sign(x)).unless(has_no_root, f64::NAN)
    };
    power(x, y, || None, finish)
}

pub fn powr<'e>(x: Val<'e>, y: Val<'e>) -> Val<'e> {
    match x.accuracy() {
        Accuracy::Full => power(x, y, || None, |size| size.unless(x.lt(0.0), f64::NAN)),
        Accuracy::Relaxed | Accuracy::Half => exp2(y * x.emitter.at(Accuracy::Full, || log2(x))),
        Accuracy::Native => exp2(y * x.emitter.at(Accuracy::Relaxed, || log2(x))),
    }
}

pub fn pown<'e>(x: Val<'e>, n: Val<'e>) -> Val<'e> {
    let y = n.to_float(x.ty());
    // A float cannot hold every int.
    let lost = || ((n & !255).to_float(x.ty()) - y) + (n & 255).to_float(x.ty());
    let finish = |size: Val<'e>| size.unless((n & 1).ne(0), size.times_sign(x)).unless(n.eq(0), 1.0);
    power(x, y, || (!x.is_double()).then(lost), finish)
}

pub fn rootn<'e>(x: Val<'e>, n: Val<'e>) -> Val<'e> {
    let degree = n.to_float(x.ty());
    let y = 1.0 / degree;
    let finish = |size: Val<'e>| {
        let is_odd = (n & 1).ne(0);
        size.unless(is_odd, size.times_sign(x)).unless(n.eq(0) | (x.lt(0.0) & !is_odd), f64::NAN)
    };
    power(x, y, || Some(degree.fused(-y, 1.0) * y), finish)
}
