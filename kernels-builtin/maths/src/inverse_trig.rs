//! Arc sine, arc cosine and arc tangent, in radians or in half turns.

use std::f64::consts::{FRAC_1_PI, PI, SQRT_2};

use crate::coefficients::*;
use crate::value::{Accuracy, Val};

/// The unit of a result, by the size in it of half a turn and of a radian.
#[derive(Clone, Copy)]
pub struct Unit {
    half_turn: f64,
    radian: f64,
}

pub const RADIANS: Unit = Unit { half_turn: PI, radian: 1.0 };
pub const HALF_TURNS: Unit = Unit { half_turn: 1.0, radian: FRAC_1_PI };

/// Where `|x| > 1/2`, and there half of `acos(|x|)`, elsewhere `asin(|x|)`.
fn small_asin(x: Val) -> (Val, Val) {
    let size = x.abs();
    let is_steep = size.gt(0.5);
    let square = (size * size).at_most(size.mad(-0.5, 0.5));
    let series = if x.accuracy() == Accuracy::Full { x.numbers(ASIN) } else { ASIN_RELAXED };
    (is_steep, size.unless(is_steep, square.sqrt()).odd_series(square, series))
}

pub fn asin(x: Val, unit: Unit) -> Val {
    let (is_steep, angle) = small_asin(x);
    (angle * unit.radian).unless(is_steep, angle.mad(-2.0 * unit.radian, unit.half_turn / 2.0)).copysign(x)
}

pub fn acos(x: Val, unit: Unit) -> Val {
    let (is_steep, angle) = small_asin(x);
    let angle = angle.copysign(x);
    let steep = angle.mad(2.0 * unit.radian, x.constant(0.0).unless(x.lt(0.0), unit.half_turn));
    angle.mad(-unit.radian, unit.half_turn / 2.0).unless(is_steep, steep)
}

/// `atan(low / high)` for `0 <= low <= high`, or a quarter turn less that in the lanes of `mirrored`.
fn first_quadrant<'e>(low: Val<'e>, high: Val<'e>, mirrored: Val<'e>, unit: Unit) -> Val<'e> {
    let is_diagonal = low.gt(high * (SQRT_2 - 1.0));
    let slope = low.unless(is_diagonal, low - high) / high.unless(is_diagonal, low + high);
    let series = if low.accuracy() == Accuracy::Full { low.numbers(ATAN) } else { ATAN_RELAXED };
    let angle = slope.odd_series(slope * slope, series) * unit.radian;
    let angle = angle.unless(is_diagonal, angle + unit.half_turn / 4.0);
    angle.unless(mirrored, unit.half_turn / 2.0 - angle)
}

pub fn atan(x: Val, unit: Unit) -> Val {
    let size = x.abs();
    first_quadrant(size.at_most(1.0), size.at_least(1.0), size.gt(1.0), unit).copysign(x)
}

pub fn atan2<'e>(y: Val<'e>, x: Val<'e>, unit: Unit) -> Val<'e> {
    let (rise, run) = (y.abs(), x.abs());
    let mirrored = rise.gt(run);
    let (low, high) = (rise.unless(mirrored, run), run.unless(mirrored, rise));
    // Near either end of the range the sum would overflow, or the test for the diagonal be too coarse.
    let (tiny, huge) = (2f64.powi(x.by_precision(-100, -1000)), 2f64.powi(x.by_precision(126, 1022)));
    let [low, high] = Val::all_unless_rarely([low, high], high.lt(tiny) | high.gt(huge), || {
        let factor = high.constant(0.25).unless(high.lt(tiny), 2f64.powi(60));
        let both_infinite = low.eq(f64::INFINITY);
        [(low * factor).unless(both_infinite, 1.0), (high * factor).unless(both_infinite | high.eq(0.0), 1.0)]
    });
    let angle = first_quadrant(low, high, mirrored, unit);
    angle.unless(x.to_bits().lt(0), unit.half_turn - angle).copysign(y)
}
