//! The names and signatures of the maths functions, and when each is expanded.

use ferrocl_ir::builtin::{Signature, Stage};
use ferrocl_ir::source::{AddressSpace, Number, NumberKind, SourceType};

/// A family of signatures, `T` being a floating-point type and `I` the `int` type of its width.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// `T f(T, ...)` with this many operands.
    Plain(usize),
    /// The same for `float` alone.
    FloatOnly(usize),
    /// `T f(T, T)`, where the second operand may be a scalar.
    WithScalar,
    /// `T f(T, I)`
    WithInt,
    /// `T f(T, I)`, where the second operand may be a scalar.
    WithScalarInt,
    /// `I f(T)`
    GivesInt,
    /// `T f(unsigned)`
    FromBits,
    /// `T f(T, T *)`
    StoresFloat,
    /// `T f(T, ..., I *)` with this many operands before the pointer.
    StoresInt(usize),
}

/// The function that a `native_` or `half_` name is a rougher form of.
pub fn rough_base(name: &str) -> Option<&str> {
    name.strip_prefix("native_").or_else(|| name.strip_prefix("half_"))
}

/// The form of a function, and the stage of its `float` and `double` overloads whose operands are all alike.
fn entry(name: &str) -> Option<(Form, Stage)> {
    use Form::*;
    use Stage::{Early, Late};
    if let Some(base) = rough_base(name) {
        return Some(match base {
            "cos" | "exp" | "exp2" | "exp10" | "log" | "log2" | "log10" | "recip" | "rsqrt" | "sin"
            | "sqrt" | "tan" => (FloatOnly(1), Late),
            "divide" | "powr" => (FloatOnly(2), Late),
            _ => return None,
        });
    }
    Some(match name {
        "ceil" | "fabs" | "floor" | "rint" | "round" | "sqrt" | "trunc" => (Plain(1), Early),
        "copysign" | "fdim" | "maxmag" | "minmag" | "nextafter" => (Plain(2), Early),
        "fma" | "mad" => (Plain(3), Early),
        "fmax" | "fmin" => (WithScalar, Early),
        "nan" => (FromBits, Early),
        "fract" | "modf" | "sincos" => (StoresFloat, Early),
        "frexp" | "lgamma_r" => (StoresInt(1), Early),
        "remquo" => (StoresInt(2), Early),
        "acos" | "acosh" | "acospi" | "asin" | "asinh" | "asinpi" | "atan" | "atanh" | "atanpi" | "cbrt"
        | "cos" | "cosh" | "cospi" | "erf" | "erfc" | "exp" | "exp2" | "exp10" | "expm1" | "lgamma"
        | "log" | "log2" | "log10" | "log1p" | "logb" | "rsqrt" | "sin" | "sinh" | "sinpi" | "tan"
        | "tanh" | "tanpi" | "tgamma" => (Plain(1), Late),
        "atan2" | "atan2pi" | "fmod" | "hypot" | "powr" | "remainder" => (Plain(2), Late),
        // Early, to see a literal exponent.
        "pow" => (Plain(2), Early),
        "pown" => (WithInt, Early),
        "rootn" => (WithInt, Late),
        "ldexp" => (WithScalarInt, Late),
        "ilogb" => (GivesInt, Late),
        _ => return None,
    })
}

/// Whether `name` is a maths function.
pub fn contains(name: &str) -> bool {
    entry(name).is_some()
}

/// Every overload of `name`, or `None` if it is not a maths function.
pub fn overloads(name: &str) -> Option<Vec<Signature>> {
    let (form, _) = entry(name)?;
    let elements: &[Number] = match form {
        Form::FloatOnly(_) => &[Number::FLOAT],
        _ => &[Number::FLOAT, Number::DOUBLE, Number::HALF],
    };
    let mut all = Vec::new();
    for element in elements {
        for lanes in [1, 2, 3, 4, 8, 16] {
            let (t, int) = (element.with_lanes(lanes), Number::INT.with_lanes(lanes));
            let mut add = |numbers: &[Number], pointer: Option<SourceType>, returns: Number| {
                let params = numbers.iter().map(|&number| number.into()).chain(pointer).collect();
                all.push(Signature { params, returns: returns.into() });
            };
            use AddressSpace::*;
            let pointers = |to| [Private, Global, Local, Generic].map(|space| SourceType::pointer(space, to));
            match form {
                Form::Plain(count) | Form::FloatOnly(count) => add(&[t; 3][..count], None, t),
                Form::WithScalar => add(&[t, t], None, t),
                Form::WithInt | Form::WithScalarInt => add(&[t, int], None, t),
                Form::GivesInt => add(&[t], None, int),
                Form::FromBits => add(&[t.with_kind(NumberKind::Unsigned)], None, t),
                Form::StoresFloat => pointers(t).into_iter().for_each(|p| add(&[t], Some(p), t)),
                Form::StoresInt(count) => {
                    pointers(int).into_iter().for_each(|p| add(&[t; 2][..count], Some(p), t));
                }
            }
            match form {
                Form::WithScalar if lanes > 1 => add(&[t, *element], None, t),
                Form::WithScalarInt if lanes > 1 => add(&[t, Number::INT], None, t),
                _ => {}
            }
        }
    }
    Some(all)
}

/// When a call of this overload becomes code.
pub fn stage(name: &str, signature: &Signature) -> Stage {
    let lanes = signature.returns.machine().lanes;
    let is_direct = |param: &SourceType| {
        param.number().is_some_and(|number| number.bits > 16 && u16::from(number.lanes) == lanes)
    };
    match entry(name) {
        Some((_, stage)) if signature.params.iter().all(is_direct) => stage,
        _ => Stage::Early,
    }
}
