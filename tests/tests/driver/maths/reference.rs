//! Each function's bounds in the specification, and its value from `libm` in `double`.

use std::f64::consts::PI;

use libm::*;

pub struct Function {
    /// Of `x` and `y`, or of `x` and the integers `n`. It may store to `t` and `j`, and ends in the result.
    pub code: &'static str,
    /// In ulp, for `float` and `double`.
    pub bound: f64,
    pub half_bound: f64,
    /// Takes `n` as `y`.
    pub value: fn(f64, f64) -> f64,
}

macro_rules! functions {
    ($x:ident, $y:ident; $($code:literal $bound:literal $half_bound:literal $value:expr;)*) => {
        &[$(Function {
            code: $code,
            bound: $bound as f64,
            half_bound: $half_bound as f64,
            value: |$x, #[allow(unused_variables)] $y| $value,
        }),*]
    };
}

pub const FULL: &[Function] = functions! { x, y;
    "acos(x)" 4 2 acos(x);
    "acosh(x)" 4 2 if x < 1.0 { f64::NAN } else { acosh(x) };
    "acospi(x)" 5 2 acos(x) / PI;
    "asin(x)" 4 2 asin(x);
    "asinh(x)" 4 2 asinh(x);
    "asinpi(x)" 5 2 asin(x) / PI;
    "atan(x)" 5 2 atan(x);
    "atan2(x, y)" 6 2 atan2(x, y);
    "atan2pi(x, y)" 6 2 atan2(x, y) / PI;
    "atanh(x)" 5 2 atanh(x);
    "atanpi(x)" 5 2 atan(x) / PI;
    "cbrt(x)" 2 2 cbrt(x);
    "ceil(x)" 0 0 ceil(x);
    "copysign(x, y)" 0 0 copysign(x, y);
    "cos(x)" 4 2 cos(x);
    "cosh(x)" 4 2 cosh(x);
    "cospi(x)" 4 2 cospi(x);
    "erf(x)" 16 4 erf(x);
    "erfc(x)" 16 4 erfc(x);
    "exp(x)" 3 2 exp(x);
    "exp10(x)" 3 2 pow(10.0, x);
    "exp2(x)" 3 2 exp2(x);
    "expm1(x)" 3 2 expm1(x);
    "fabs(x)" 0 0 fabs(x);
    "fdim(x, y)" 0 0 fdim(x, y);
    "floor(x)" 0 0 floor(x);
    "fma(x, y, -x)" 0 0 fma(x, y, -x);
    "fmax(x, y) + (T)0" 0 0 x.max(y) + 0.0;
    "fmin(x, y) + (T)0" 0 0 x.min(y) + 0.0;
    "fmod(x, y)" 0 0 fmod(x, y);
    "fract(x, &t), t" 0 0 floor(x);
    "frexp(x, &j)" 0 0 frexp(x).0;
    "frexp(x, &j), TO_T(j)" 0 0 if x.is_finite() { frexp(x).1.into() } else { 0.0 };
    "hypot(x, y)" 4 2 hypot(x, y);
    "TO_T(clamp(ilogb(x), -2000, 2000))" 0 0 if x.is_nan() { 2000.0 } else { logb(x).clamp(-2000.0, 2000.0) };
    "ldexp(x, n)" 0 0 ldexp(x, y as i32);
    // The specification sets no bound. Between the negative poles only the absolute error is small.
    "lgamma(fabs(x))" 16 4 lgamma(fabs(x));
    "lgamma_r(x, &j), TO_T(j)" 0 0 if x <= 0.0 && x == floor(x) { 0.0 } else { lgamma_r(x).1.into() };
    "log(x)" 3 2 log(x);
    "log10(x)" 3 2 log10(x);
    "log1p(x)" 2 2 log1p(x);
    "log2(x)" 3 2 log2(x);
    "logb(x)" 0 0 logb(x);
    "maxmag(x, y) + (T)0" 0 0 0.0 + if fabs(x) > fabs(y) { x } else if fabs(y) > fabs(x) { y } else { x.max(y) };
    "minmag(x, y) + (T)0" 0 0 0.0 + if fabs(x) < fabs(y) { x } else if fabs(y) < fabs(x) { y } else { x.min(y) };
    "modf(x, &t)" 0 0 modf(x).0;
    "modf(x, &t), t" 0 0 trunc(x);
    "pow(x, y)" 16 4 pow(x, y);
    "pow(x, (T)0.5f)" 16 4 pow(x, 0.5);
    "pow(x, (T)12)" 16 4 pow(x, 12.0);
    "pown(x, (I)-6)" 16 4 pow(x, -6.0);
    "pown(x, n)" 16 4 pow(x, y);
    "powr(x, y)" 16 4 powr(x, y);
    "remainder(x, y)" 0 0 remainder(x, y);
    "remquo(x, y, &j), TO_T(j % 128)" 0 0 (remquo(x, y).1 % 128).into();
    "rint(x)" 0 0 rint(x);
    "rootn(x, n)" 16 4 rootn(x, y);
    "round(x)" 0 0 round(x);
    "rsqrt(x)" 2 1 1.0 / sqrt(x);
    "sin(x)" 4 2 sin(x);
    "sincos(x, &t)" 4 2 sin(x);
    "sincos(x, &t), t" 4 2 cos(x);
    "sinh(x)" 4 2 sinh(x);
    "sinpi(x)" 4 2 sinpi(x);
    "sqrt(x)" 0 0 sqrt(x);
    "tan(x)" 5 2 tan(x);
    "tanh(x)" 5 2 tanh(x);
    "tanpi(x)" 6 2 sinpi(x) / cospi(x);
    "tgamma(x)" 16 4 tgamma(x);
    "trunc(x)" 0 0 trunc(x);
};

/// What `half_` and `native_` may stand before.
pub const ROUGH: &[Function] = functions! { x, y;
    "cos(x)" 8192 0 cos(x);
    "divide(x, y)" 8192 0 x / y;
    "exp(x)" 8192 0 exp(x);
    "exp10(x)" 8192 0 pow(10.0, x);
    "exp2(x)" 8192 0 exp2(x);
    "log(x)" 8192 0 log(x);
    "log10(x)" 8192 0 log10(x);
    "log2(x)" 8192 0 log2(x);
    "powr(x, y)" 8192 0 powr(x, y);
    "recip(x)" 8192 0 1.0 / x;
    "rsqrt(x)" 8192 0 1.0 / sqrt(x);
    "sin(x)" 8192 0 sin(x);
    "sqrt(x)" 8192 0 sqrt(x);
    "tan(x)" 8192 0 tan(x);
};

fn logb(x: f64) -> f64 {
    if x == 0.0 || !x.is_finite() { log(fabs(x)) } else { ilogb(x).into() }
}

/// `sinpi` of at most a half, with what the product by pi loses.
fn small_sinpi(x: f64) -> f64 {
    let angle = PI * x;
    sin(angle) + (fma(PI, x, -angle) + sin(PI) * x) * cos(angle)
}

fn sinpi(x: f64) -> f64 {
    let turn = fabs(x) % 2.0;
    let size = small_sinpi((turn % 1.0).min(1.0 - turn % 1.0));
    x.signum() * if turn > 1.0 { -size } else { size }
}

fn cospi(x: f64) -> f64 {
    small_sinpi(0.5 - fabs(remainder(x, 2.0)))
}

fn powr(x: f64, y: f64) -> f64 {
    if (y * log(x)).is_nan() { f64::NAN } else { pow(fabs(x), y) }
}

fn rootn(x: f64, n: f64) -> f64 {
    let is_odd = n % 2.0 != 0.0;
    if n == 0.0 || (x < 0.0 && !is_odd) {
        return f64::NAN;
    }
    let root = pow(fabs(x), 1.0 / n);
    let lost = root * (fma(-1.0 / n, n, 1.0) / n * log(fabs(x)));
    let root = if lost.is_finite() { root + lost } else { root };
    if is_odd { copysign(root, x) } else { root }
}
