//! Sine, cosine and tangent, of radians and of half turns.

use std::f64::consts::{FRAC_1_PI, PI};

use ferrocl_ir::builtin::HostFunction;
use ferrocl_ir::{CastOp, Type};

use crate::coefficients::*;
use crate::host;
use crate::value::{Accuracy, Val};

/// The angles `(count + shift) * step * pi` that a reduction measures from.
#[derive(Clone, Copy)]
struct Grid {
    step: f64,
    shift: f64,
}

impl Grid {
    /// The count nearest to `size * inverse_pi` in the lowest bits of an integer, and `count + shift`.
    fn nearest<'e>(self, size: Val<'e>, inverse_pi: Val<'e>) -> (Val<'e>, Val<'e>) {
        let rounder = size.rounder();
        if self.shift == 0.0 {
            let sum = size.mad(inverse_pi, rounder);
            return (sum.to_bits(), sum - rounder);
        }
        let sum = size.mad(inverse_pi, -self.shift) + rounder;
        (sum.to_bits(), sum - rounder + self.shift)
    }

    /// The count, and the angle that is left, for a `size` below `reduction_limit`.
    fn reduce(self, size: Val) -> [Val; 2] {
        let (count, steps) = self.nearest(size, size.constant(FRAC_1_PI / self.step));
        let [first, second, third] = [0, 1, 2].map(|i| -size.numbers(PI_PARTS)[i] * self.step);
        [count, steps.mad(third, steps.fused(second, steps.fused(first, size)))]
    }

    /// The same for a float of any size, in `double` and with only the bits of 1 / pi that matter to it.
    fn reduce_large(self, size: Val) -> [Val; 2] {
        let (wide, index) = (size.to_float(Type::F64), (size.to_bits() >> 27).cast(CastOp::ZExt, Type::I64));
        let [head, tail] = [INVERSE_PI_HEADS, INVERSE_PI_TAILS]
            .map(|table| index.look_up(table.iter().map(|entry| entry / self.step)));
        let (count, steps) = self.nearest(wide, head);
        let rest = wide.mad(tail, wide.fused(head, -steps)) * (PI * self.step);
        [count.cast(CastOp::Trunc, Type::I32), rest.to_float(Type::F32)]
    }

    /// A function of `x`, which `finish` gives from the count and the angle left of `|x|`.
    fn evaluate<'e>(
        self,
        x: Val<'e>,
        fallback: &'static HostFunction,
        finish: impl FnOnce([Val<'e>; 2]) -> Val<'e>,
    ) -> Val<'e> {
        let size = x.abs();
        let is_large = size.gt(reduction_limit(x));
        if x.accuracy() >= Accuracy::Half {
            // Past the promised range any bounded value will do, but infinity gives a NaN.
            finish(self.reduce(size.unless(is_large, size * 0.0)))
        } else if x.is_double() {
            finish(self.reduce(size))
                .unless_rarely(is_large, || host::call_for_lanes(fallback, is_large, &[x]))
        } else {
            finish(Val::all_unless_rarely(self.reduce(size), is_large, || self.reduce_large(size)))
        }
    }
}

fn reduction_limit(x: Val) -> f64 {
    2f64.powi(x.by_precision(17, if x.emitter.isa.has_fma() { 40 } else { 24 }))
}

/// The sine of at most a quarter turn.
fn small_sin(r: Val) -> Val {
    r.odd_series(r * r, if r.accuracy() == Accuracy::Half { SIN_ROUGH } else { r.numbers(SIN) })
}

fn small_sinpi(r: Val) -> Val {
    if r.accuracy() == Accuracy::Full {
        // Rounding could carry it just past 1.
        return (r * (r * r).polynomial(r.numbers(SINPI))).within(1.0);
    }
    r * (r * r).polynomial(SINPI_RELAXED)
}

/// Whether a small absolute error is enough.
fn is_loose(x: Val) -> bool {
    matches!(x.accuracy(), Accuracy::Relaxed | Accuracy::Native)
}

fn loose_sinpi(x: Val) -> Val {
    let count = x.rint();
    small_sinpi(x - count).alternated(count.to_int())
}

pub fn sin(x: Val) -> Val {
    if is_loose(x) {
        return loose_sinpi(x * FRAC_1_PI);
    }
    let grid = Grid { step: 1.0, shift: 0.0 };
    grid.evaluate(x, &host::SIN, |[count, rest]| small_sin(rest).alternated(count).times_sign(x))
}

pub fn cos(x: Val) -> Val {
    if is_loose(x) {
        return loose_sinpi(x.mad(FRAC_1_PI, 0.5));
    }
    let grid = Grid { step: 1.0, shift: -0.5 };
    let cosine = grid.evaluate(x, &host::COS, |[count, rest]| small_sin(rest).alternated(count));
    // Only with fused steps does the series give exactly 1 at a quarter turn.
    let is_exact = x.emitter.isa.has_fma() && x.accuracy() == Accuracy::Full;
    if is_exact { cosine } else { cosine.unless(x.eq(0.0), 1.0) }
}

/// The tangent of at most an eighth of a turn, or its reciprocal in the lanes of `inverted`.
fn small_tan<'e>(r: Val<'e>, inverted: Val<'e>) -> Val<'e> {
    let square = r * r;
    let (rise, run) = (r.odd_series(square, r.numbers(TAN)), square.polynomial(r.numbers(TAN_OVER)));
    let (above, below) = (rise.unless(inverted, run), run.unless(inverted, rise));
    if r.accuracy() >= Accuracy::Half { above * below.reciprocal_estimate() } else { above / below }
}

pub fn tan(x: Val) -> Val {
    Grid { step: 0.5, shift: 0.0 }.evaluate(x, &host::TAN, |[count, rest]| {
        small_tan(rest, (count & 1).ne(0)).alternated(count).times_sign(x)
    })
}

/// An integer that is odd where `whole` is, unless that is too large to have had a fraction.
fn parity(whole: Val) -> Val {
    (whole + 2f64.powi(whole.fraction_bits())).to_bits()
}

pub fn sinpi(x: Val) -> Val {
    if is_loose(x) {
        return loose_sinpi(x);
    }
    let whole = x.abs().rint();
    // Adding zero makes every whole number give +0.
    small_sinpi((x.abs() - whole).alternated(parity(whole)) + 0.0).times_sign(x)
}

pub fn cospi(x: Val) -> Val {
    let within_turn = (x * 0.5).rint().mad(-2.0, x);
    small_sinpi(0.5 - within_turn.abs())
}

pub fn tanpi(x: Val) -> Val {
    let whole = x.abs().rint();
    let fraction = x.abs() - whole;
    let (size, from_pole) = (fraction.abs(), 0.5 - fraction.abs());
    let tangent = small_tan(size.at_most(from_pole) * PI, size.gt(from_pole)).times_sign(fraction);
    // Ties round to even, which gives each pole its sign. A zero takes its sign from the whole part.
    tangent.unless(fraction.eq(0.0) & whole.is_odd(), -0.0).times_sign(x)
}
