//! The functions of a few instructions, and the overloads that only wrap a late call.

use std::sync::Arc;

use ferrocl_ir::builtin::{Builtin, Signature, Stage};
use ferrocl_ir::source::{Number, NumberKind, SourceType};
use ferrocl_ir::{CastOp, Function, MathMode, Op, Type, UnaryOp, Value};

use crate::value::{Accuracy, Val};

pub fn expand<'e>(call: &Builtin, args: &[Val<'e>]) -> Val<'e> {
    let returns = call.signature.returns.machine();
    let (pointers, operands): (Vec<Val>, Vec<Val>) = args.iter().partition(|arg| arg.ty().is_ptr());
    let operands: Vec<Val> = operands.iter().map(|x| x.build(|b| b.splat(x.id, returns.lanes))).collect();
    if let Some(result) = on_bits(&call.name, &operands) {
        return result;
    }
    let is_half = operands[0].ty().bits() == 16;
    let convert = |x: Val<'e>, to: Type| if is_half && x.ty().is_float() { x.to_float(to) } else { x };
    let operands: Vec<Val> = operands.iter().map(|&x| convert(x, Type::F32)).collect();
    let Some(pointer) = pointers.first() else {
        return convert(with_one_result(call, &operands, is_half), Type::F16);
    };
    let [result, stored] = with_two_results(call, &operands, is_half).map(|x| convert(x, Type::F16));
    let align = stored.ty().element().bytes();
    pointer.emitter.with(|b| b.store(pointer.id, stored.id, align));
    result
}

/// The functions that need no arithmetic, so that `half` takes no detour through `float`.
fn on_bits<'e>(name: &str, args: &[Val<'e>]) -> Option<Val<'e>> {
    let (x, y) = (args[0], args[args.len() - 1]);
    Some(match name {
        "copysign" => x.copysign(y),
        "fabs" => x.abs(),
        "nan" => (x | x.reinterpreted().constant(f64::NAN).to_bits()).reinterpreted(),
        "nextafter" => {
            let bits = x.to_bits();
            let next = (bits - 1).unless(x.lt(y) ^ bits.lt(0), bits + 1).reinterpreted();
            let least = bits.constant(1).reinterpreted().copysign(y);
            next.unless(x.eq(0.0), least).unless(x.eq(y), y).unless(x.is_nan() | y.is_nan(), f64::NAN)
        }
        _ => return None,
    })
}

fn with_one_result<'e>(call: &Builtin, args: &[Val<'e>], is_half: bool) -> Val<'e> {
    let (x, y) = (args[0], args[args.len().min(2) - 1]);
    let late = || late_call(&call.name, call.mode, args, call.signature.returns.machine().is_int());
    match &*call.name {
        "ceil" => x.ceil(),
        "fdim" => (x - y).unless(x.le(y), 0.0),
        "floor" => x.floor(),
        "fma" if is_half => sum_rounded_to_odd(x * y, args[2]),
        "fma" => x.build(|b| b.fma(x.id, y.id, args[2].id)),
        "fmax" => extreme(x, y, Val::gt, call.mode),
        "fmin" => extreme(x, y, Val::lt, call.mode),
        "mad" => x.mad(y, args[2]),
        "maxmag" => by_magnitude(x, y, Val::gt, call.mode),
        "minmag" => by_magnitude(x, y, Val::lt, call.mode),
        "pow" | "pown" => literal(y).and_then(|exponent| constant_power(x, exponent)).unwrap_or_else(late),
        "rint" => x.rint(),
        "round" => {
            let below_half = x.by_precision(0.5f32.next_down().into(), 0.5f64.next_down());
            (x + x.constant(below_half).copysign(x)).trunc()
        }
        "sqrt" => x.sqrt(),
        "trunc" => x.trunc(),
        _ => late(),
    }
}

/// What the function returns, and what it stores.
fn with_two_results<'e>(call: &Builtin, args: &[Val<'e>], is_half: bool) -> [Val<'e>; 2] {
    let x = args[0];
    let late = |name: &str, gives_int: bool| late_call(name, call.mode, args, gives_int);
    let is_infinite = || x.abs().eq(f64::INFINITY);
    match &*call.name {
        "fract" => {
            let below_one = 1.0 - 0.5f64.powi(if is_half { 11 } else { x.fraction_bits() + 1 });
            let fraction = (x - x.floor()).at_most(below_one);
            [fraction.unless(x.eq(0.0) | is_infinite(), x.constant(0.0).copysign(x)), x.floor()]
        }
        "frexp" => [late("frexp", false), late("frexp", true)],
        "lgamma_r" => {
            let sign = x.constant(1.0).unless(x.lt(0.0) & x.floor().is_odd(), -1.0);
            [late("lgamma", false), sign.unless(x.le(0.0) & x.floor().eq(x), 0.0).to_int()]
        }
        "modf" => [(x - x.trunc()).unless(is_infinite(), 0.0).copysign(x), x.trunc()],
        "remquo" => [late("remainder", false), late("remquo", true)],
        "sincos" => [late("sin", false), late("cos", false)],
        name => unreachable!("{name} stores no result"),
    }
}

fn late_call<'e>(name: &str, mut mode: MathMode, args: &[Val<'e>], gives_int: bool) -> Val<'e> {
    let source_type = |ty: Type| {
        let kind = if ty.is_float() { NumberKind::Float } else { NumberKind::Signed };
        SourceType::Number(Number { kind, bits: ty.bits() as u8, lanes: ty.lanes as u8 })
    };
    let ty = if gives_int { args[0].ty().with_element(Type::I32) } else { args[0].ty() };
    let params = args.iter().map(|arg| source_type(arg.ty())).collect();
    // The relaxed bounds are for `float`, not for a `half` on its way through.
    mode.relaxed &= args[0].accuracy() > Accuracy::Full;
    let signature = Signature { params, returns: source_type(ty) };
    let call = Arc::new(Builtin { name: name.into(), signature, mode, stage: Stage::Late });
    let ids: Vec<Value> = args.iter().map(|arg| arg.id).collect();
    args[0].build(|b| b.emit(Op::Builtin(call), ty, &ids))
}

type Comparison<'e> = fn(Val<'e>, Val<'e>) -> Val<'e>;

/// `y` where it beats `x` or `x` is a NaN.
fn extreme<'e>(x: Val<'e>, y: Val<'e>, beats: Comparison<'e>, mode: MathMode) -> Val<'e> {
    // A tie with a literal other than zero cannot show, so the one comparison may take the NaN too.
    if literal(y).is_some_and(|value| value.abs() > 0.0) {
        return y.unless(beats(x, y), x);
    }
    let winner = x.unless(beats(y, x), y);
    if mode.finite { winner } else { winner.unless(x.is_nan(), y) }
}

fn by_magnitude<'e>(x: Val<'e>, y: Val<'e>, beats: Comparison<'e>, mode: MathMode) -> Val<'e> {
    extreme(x, y, beats, mode).unless(beats(x.abs(), y.abs()), x).unless(beats(y.abs(), x.abs()), y)
}

/// A `float` sum whose last bit is set if it is inexact, so that rounding it again to `half` does no harm.
fn sum_rounded_to_odd<'e>(x: Val<'e>, y: Val<'e>) -> Val<'e> {
    let sum = x + y;
    let from_y = sum - x;
    let lost = ((x - (sum - from_y)) + (y - from_y)).times_sign(sum);
    let bits = sum.to_bits();
    bits.unless(lost.gt(0.0), bits | 1).unless(lost.lt(0.0), (bits - 1) | 1).reinterpreted()
}

/// The number that the source spells out for every lane. Constants that only the optimiser finds do not count:
/// they differ between variants of a kernel, and results must not.
fn literal(x: Val) -> Option<f64> {
    fn of(function: &Function, value: Value) -> Option<f64> {
        let inst = &function[value];
        let exact = |number: f64| (f64::from(half::f16::from_f64(number)) == number).then_some(number);
        match inst.op {
            Op::Const(bits) if inst.ty.is_int() => Some(inst.ty.sign_extend(bits) as f64),
            Op::Const(bits) => Some(match inst.ty.bits() {
                16 => half::f16::from_bits(bits as u16).into(),
                32 => f32::from_bits(bits as u32).into(),
                _ => f64::from_bits(bits),
            }),
            Op::Splat | Op::Cast(CastOp::FpExt) => of(function, inst.args[0]),
            Op::Cast(CastOp::SiToFp | CastOp::FpTrunc) => of(function, inst.args[0]).and_then(exact),
            Op::Unary(UnaryOp::FNeg) => of(function, inst.args[0]).map(|number| -number),
            _ => None,
        }
    }
    x.emitter.with(|b| of(b, x.id))
}

/// `x^exponent`, where a few products or a root stay within the bound of `pow`.
fn constant_power(x: Val, exponent: f64) -> Option<Val> {
    fn repeated(x: Val, count: u32) -> Val {
        match count {
            0 => x.constant(1.0),
            1 => x,
            _ if count.is_multiple_of(2) => repeated(x * x, count / 2),
            _ => repeated(x * x, count / 2) * x,
        }
    }
    if exponent == 0.5 {
        return Some(x.sqrt().abs().unless(x.eq(f64::NEG_INFINITY), f64::INFINITY));
    }
    let is_small_whole = exponent.fract() == 0.0 && (-6.0..=12.0).contains(&exponent);
    is_small_whole.then(|| repeated(if exponent < 0.0 { 1.0 / x } else { x }, exponent.abs() as u32))
}
