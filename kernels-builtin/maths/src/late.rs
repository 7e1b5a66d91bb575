//! Picks the emitter for a call that is expanded after vectorisation.

use ferrocl_ir::builtin::Builtin;

use crate::catalogue::rough_base;
use crate::inverse_trig::{HALF_TURNS, RADIANS, acos, asin, atan, atan2};
use crate::value::Val;
use crate::{exact, exp, log, pow, roots, special, trig};

pub fn expand<'e>(call: &Builtin, args: &[Val<'e>]) -> Val<'e> {
    let (x, y) = (args[0], args[args.len() - 1]);
    match rough_base(&call.name).unwrap_or(&call.name) {
        "acos" => acos(x, RADIANS),
        "acosh" => log::acosh(x),
        "acospi" => acos(x, HALF_TURNS),
        "asin" => asin(x, RADIANS),
        "asinh" => log::asinh(x),
        "asinpi" => asin(x, HALF_TURNS),
        "atan" => atan(x, RADIANS),
        "atan2" => atan2(x, y, RADIANS),
        "atan2pi" => atan2(x, y, HALF_TURNS),
        "atanh" => log::atanh(x),
        "atanpi" => atan(x, HALF_TURNS),
        "cbrt" => roots::cbrt(x),
        "cos" => trig::cos(x),
        "cosh" => exp::cosh(x),
        "cospi" => trig::cospi(x),
        "divide" => roots::rough_divide(x, y),
        "erf" => special::erf(x),
        "erfc" => special::erfc(x),
        "exp" => exp::exp(x),
        "exp10" => exp::exp10(x),
        "exp2" => exp::exp2(x),
        "expm1" => exp::expm1(x),
        "fmod" => exact::fmod(x, y),
        // A function with two results is two late calls, told apart by what they return.
        "frexp" if call.signature.returns.machine().is_int() => exact::frexp_exponent(x),
        "frexp" => exact::frexp_mantissa(x),
        "hypot" => roots::hypot(x, y),
        "ilogb" => exact::ilogb(x),
        "ldexp" => exact::ldexp(x, y),
        "lgamma" => special::lgamma(x),
        "log" => log::log(x),
        "log10" => log::log10(x),
        "log1p" => log::log1p(x),
        "log2" => log::log2(x),
        "logb" => exact::logb(x),
        "pow" => pow::pow(x, y),
        "pown" => pow::pown(x, y),
        "powr" => pow::powr(x, y),
        "recip" => roots::rough_divide(x.constant(1.0), x),
        "remainder" => exact::remainder(x, y),
        "remquo" => exact::remquo_quotient(x, y),
        "rootn" => pow::rootn(x, y),
        "rsqrt" => roots::rsqrt(x),
        "sin" => trig::sin(x),
        "sinh" => exp::sinh(x),
        "sinpi" => trig::sinpi(x),
        "sqrt" => roots::rough_sqrt(x),
        "tan" => trig::tan(x),
        "tanh" => exp::tanh(x),
        "tanpi" => trig::tanpi(x),
        "tgamma" => special::tgamma(x),
        name => unreachable!("{name} is not a late maths function"),
    }
}
