//! The three floating-point types: their operands, and the error of a result.

use std::f64::consts::{FRAC_PI_2, PI};

use bytemuck::Pod;
use fastrand::Rng;
use half::f16;

pub trait Float: Pod + Into<f64> {
    const NAME: &str;
    const FRACTION_BITS: i32;
    const MAX_EXPONENT: i32;
    fn round(value: f64) -> Self;

    fn least_normal() -> f64 {
        libm::ldexp(1.0, 1 - Self::MAX_EXPONENT)
    }

    /// In ulp of `wanted`. A wrong NaN or a zero of the wrong sign is infinitely far off.
    fn error(self, wanted: f64) -> f64 {
        let (got, rounded): (f64, f64) = (self.into(), Self::round(wanted).into());
        if got.to_bits() == rounded.to_bits() || (got.is_nan() && wanted.is_nan()) {
            return 0.0;
        }
        if got.is_nan() || !wanted.is_finite() || (got == 0.0 && wanted == 0.0) {
            return f64::INFINITY;
        }
        let (exponent, beyond) = (libm::ilogb(wanted), libm::ldexp(1.0, Self::MAX_EXPONENT + 1));
        let unit = exponent.max(1 - Self::MAX_EXPONENT) - Self::FRACTION_BITS;
        libm::ldexp((got.clamp(-beyond, beyond) - wanted).abs(), -unit)
    }
}

macro_rules! floats {
    ($($type:ty: $name:literal, $round:expr;)*) => {$(
        impl Float for $type {
            const NAME: &str = $name;
            const FRACTION_BITS: i32 = <$type>::MANTISSA_DIGITS as i32 - 1;
            const MAX_EXPONENT: i32 = <$type>::MAX_EXP - 1;
            fn round(value: f64) -> Self {
                $round(value)
            }
        }
    )*};
}

floats! {
    f16: "half", to_half;
    f32: "float", |value| value as f32;
    f64: "double", |value| value;
}

/// Rounds once, where `f16::from_f64` may go through `f32`.
fn to_half(value: f64) -> f16 {
    let unit = libm::ilogb(value).clamp(-14, 16) - 10;
    f16::from_f64(libm::ldexp(libm::rint(libm::ldexp(value, -unit)), unit))
}

/// Every pair of special values, then random ones of the kinds that go wrong.
pub fn operands<T: Float>(count: usize) -> (Vec<T>, Vec<T>) {
    let (epsilon, least) = (libm::ldexp(1.0, -T::FRACTION_BITS), T::least_normal());
    let greatest = libm::ldexp(2.0 - epsilon, T::MAX_EXPONENT);
    let ordinary = [0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 2.5, 3.0, 8.0, 100.0, FRAC_PI_2, PI];
    let near_one = [epsilon, 1.0 - epsilon / 2.0, 1.0 + epsilon, 1.0 / epsilon + 1.0, 0.5 / epsilon + 0.5];
    let extreme =
        [least * epsilon, least / 2.0, least, 1.0 / least, greatest.ln(), greatest, f64::INFINITY, f64::NAN];
    let special: Vec<T> = [&ordinary[..], &near_one, &extreme]
        .concat()
        .into_iter()
        .flat_map(|x| [x, -x].map(T::round))
        .collect();
    let mut rng = Rng::with_seed(1);
    let mut random = || {
        let [sign, side] = [rng.bool(), rng.bool()].map(|negative| if negative { -1.0 } else { 1.0 });
        let size = match rng.u32(..6) {
            0 => return bytemuck::pod_read_unaligned(&rng.u64(..).to_le_bytes()[..size_of::<T>()]),
            1 => 2.0 * rng.f64(),
            2 => 1.0 + side * epsilon.powf(rng.f64()),
            3 => f64::from(rng.u32(..2000)) * if side < 0.0 { 0.5 } else { FRAC_PI_2 },
            _ => (23.0 * rng.f64() - 12.0).exp2(),
        };
        T::round(sign * size)
    };
    let pairs = special.iter().flat_map(|&x| special.iter().map(move |&y| (x, y)));
    pairs.chain(std::iter::repeat_with(|| (random(), random()))).take(count).unzip()
}
