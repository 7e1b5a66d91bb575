//! Powers: `2^(y log2(x))`, with the logarithm carried in two parts.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use ferrocl_ir::{BinaryOp, CastOp};

use crate::coefficients::*;
use crate::exp::{Doublings, exp2, small_exp};
use crate::log::log2;
use crate::machine::Parts;
use crate::value::{Accuracy, Val};

/// A binary logarithm as `head + tail`. The tail may be a hundredth of the head.
#[derive(Clone, Copy)]
pub struct Logarithm<'e> {
    pub head: Val<'e>,
    pub tail: Val<'e>,
}

impl<'e> Logarithm<'e> {
    pub fn of(x: Val<'e>) -> Logarithm<'e> {
        let Parts { mantissa, exponent } = x.parts(FRAC_1_SQRT_2);
        let f = mantissa - 1.0;
        let s = f / (mantissa + 1.0);
        let (square, cube) = (s * s, s * s * s);
        // log(mantissa) / 2 = atanh(s) = large + small, with the quotient's remainder times the slope.
        let (remainder, inverse) = ((-s).fused(f, s.mad(-2.0, f)), s.mad(-0.5, 0.5));
        let lost = remainder * inverse.mad(square, inverse);
        let (large, small) = if x.is_double() {
            // A wider range of exponents needs one more term in the large part.
            let large = cube.mad(1.0 / 3.0, s);
            (large, cube.mad(square.polynomial(LOG_FINE), cube.fused(1.0 / 3.0, s - large) + lost))
        } else {
            (s, cube.mad(square.polynomial(&LOG.single[1..]), lost))
        };
        let [factor, factor_tail] = [0, 1].map(|part| 2.0 * x.numbers(LOG2_E_PARTS)[part]);
        let head = large.mad(factor, exponent);
        let lost = large.mad(factor_tail, large.fused(factor, exponent - head));
        Logarithm { head, tail: small.mad(2.0 * LOG2_E, lost) }
    }

    /// `2^(self * (y + y_tail))` as a power of two and a mantissa.
    pub fn raise(self, y: Val<'e>, y_tail: Option<Val<'e>>) -> (Doublings<'e>, Val<'e>) {
        let sum = self.head + self.tail;
        let doublings = Doublings::near(sum, y);
        let rest = y.mad(self.tail, y.fused(self.head, -doublings.count()));
        (doublings, small_exp(y_tail.map_or(rest, |y_tail| y_tail.mad(sum, rest)), LN_2))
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
    let (doublings, mantissa) = logarithm.raise(y, y_tail());
    let is_plain = doublings.is_normal() & x.gt(0.0);
    let careful = || finish(doublings.apply_extreme(mantissa, y * logarithm.head));
    doublings.apply_normal(mantissa).unless_rarely(!is_plain, careful)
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
        Accuracy::Native => exp2(y * log2(x)),
    }
}

/// Powers below 16 are products. They have at most as many roundings as factors, which keeps them in bounds.
pub fn pown<'e>(x: Val<'e>, n: Val<'e>) -> Val<'e> {
    let count = n.binary(BinaryOp::SMax, -n);
    let (mut product, mut square) = (x.constant(1.0).unless((count & 1).ne(0), x), x);
    for bit in [2, 4, 8] {
        square = square * square;
        product = product.unless((count & bit).ne(0), product * square);
    }
    // The factors lie between 1 and the product, so none of them left the normal numbers if that did not.
    let (size, limit) = (product.abs(), 2f64.powi(x.by_precision(120, 1000)));
    let is_plain = (count & !15).eq(0) & size.gt(1.0 / limit) & size.lt(limit);
    product.unless(n.lt(0), 1.0 / product).unless_rarely(!is_plain, || any_pown(x, n))
}

fn any_pown<'e>(x: Val<'e>, n: Val<'e>) -> Val<'e> {
    let y = n.to_float(x.ty());
    // A float cannot hold every int.
    let lost = || ((n & !255).to_float(x.ty()) - y) + (n & 255).to_float(x.ty());
    let size = power(x.abs(), y, || (!x.is_double()).then(lost), |size| size.unless(n.eq(0), 1.0));
    // Negative bases are common here, so their sign takes no branch.
    let n = n.cast(CastOp::SExt, x.ty().as_int());
    size.alternated(n & (x.to_bits() >> i32::from(x.ty().bits() - 1)))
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
