//! What operators and built-in functions do to one lane, written from the specification.

use super::Problem;
use crate::ast::{Binary, Library};
use crate::types::Scalar;

/// The bits of a scalar, with zeros above them.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Lane(pub u64);

pub type Value = [Lane; 16];

/// A result, and whether only the guarded form of the operation gives it.
pub type Outcome = (Lane, bool);

impl Lane {
    pub fn of_integer(scalar: Scalar, value: i128) -> Lane {
        Lane(scalar.unsigned().wrap(value) as u64)
    }

    /// Rounding an exact sum, product, quotient or root of floats to double first changes nothing.
    pub fn of_real(scalar: Scalar, value: f64) -> Lane {
        Lane(if scalar == Scalar::Float { (value as f32).to_bits().into() } else { value.to_bits() })
    }

    pub fn integer(self, scalar: Scalar) -> i128 {
        scalar.wrap(self.0.into())
    }

    pub fn real(self, scalar: Scalar) -> f64 {
        if scalar == Scalar::Float { f32::from_bits(self.0 as u32).into() } else { f64::from_bits(self.0) }
    }

    pub fn is_true(self, scalar: Scalar) -> bool {
        if scalar.is_real() { self.real(scalar) != 0.0 } else { self.0 != 0 }
    }

    pub fn top_bit(self, scalar: Scalar) -> bool {
        self.0 >> (scalar.bits() - 1) != 0
    }
}

/// Signed overflow is undefined, and its guard wraps.
fn wrapped(scalar: Scalar, value: i128) -> Outcome {
    (Lane::of_integer(scalar, value), scalar.is_signed() && scalar.wrap(value) != value)
}

/// The bits of a NaN are unspecified, and its guard gives minus infinity.
fn rounded(scalar: Scalar, value: f64) -> Outcome {
    (Lane::of_real(scalar, value.max(f64::NEG_INFINITY)), value.is_nan())
}

pub fn saturate(lane: Lane, from: Scalar, to: Scalar) -> Outcome {
    let exact = if from.is_real() { lane.real(from) as i128 } else { lane.integer(from) };
    let clamped = exact.clamp(to.lowest(), to.highest());
    (Lane::of_integer(to, clamped), clamped != exact)
}

pub fn convert(lane: Lane, from: Scalar, to: Scalar) -> Outcome {
    let converted = match (from.is_real(), to) {
        (true, Scalar::Float | Scalar::Double) => Lane::of_real(to, lane.real(from)),
        (true, _) => return saturate(lane, from, to),
        (false, Scalar::Float) => Lane::of_real(to, (lane.integer(from) as f32).into()),
        (false, Scalar::Double) => Lane::of_real(to, lane.integer(from) as f64),
        (false, _) => Lane::of_integer(to, lane.integer(from)),
    };
    (converted, false)
}

pub fn negate(scalar: Scalar, a: Lane) -> Outcome {
    if scalar.is_real() { rounded(scalar, -a.real(scalar)) } else { wrapped(scalar, -a.integer(scalar)) }
}

pub fn compare(op: Binary, scalar: Scalar, a: Lane, b: Lane) -> bool {
    let order = match scalar.is_real() {
        true => a.real(scalar).partial_cmp(&b.real(scalar)).expect("no NaN is ever made"),
        false => a.integer(scalar).cmp(&b.integer(scalar)),
    };
    match op {
        Binary::Lt => order.is_lt(),
        Binary::Le => order.is_le(),
        Binary::Gt => order.is_gt(),
        Binary::Ge => order.is_ge(),
        Binary::Eq => order.is_eq(),
        Binary::Ne => order.is_ne(),
        _ => unreachable!("{op:?} does not compare"),
    }
}

pub fn binary(op: Binary, scalar: Scalar, a: Lane, b: Lane) -> Outcome {
    if scalar.is_real() {
        let (a, b) = (a.real(scalar), b.real(scalar));
        let exact = match op {
            Binary::Add => a + b,
            Binary::Sub => a - b,
            Binary::Mul => a * b,
            Binary::Div => a / b,
            _ => unreachable!("{op:?} takes integers"),
        };
        return rounded(scalar, exact);
    }
    let (a, b) = (a.integer(scalar), b.integer(scalar));
    let (count, undivisible) = (b as u32 % scalar.bits(), b == 0 || (a == scalar.lowest() && b == -1));
    let exact = match op {
        Binary::Div if undivisible => return (Lane::of_integer(scalar, a), true),
        Binary::Rem if undivisible => return (Lane(0), true),
        Binary::Add => a + b,
        Binary::Sub => a - b,
        Binary::Mul => a.wrapping_mul(b),
        Binary::Div => a / b,
        Binary::Rem => a % b,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => scalar.wrap(a << count),
        Binary::Shr => a >> count,
        _ => unreachable!("{op:?} gives a truth value"),
    };
    wrapped(scalar, exact)
}

pub fn real_function(function: Library, scalar: Scalar, args: [Lane; 3]) -> Result<Outcome, Problem> {
    let [a, b, c] = args.map(|lane| lane.real(scalar));
    let exact = match function {
        Library::Fmin | Library::Fmax if a == b && args[0] != args[1] => return Err(Problem::Unspecified),
        Library::Fabs => a.abs(),
        Library::Floor => a.floor(),
        Library::Ceil => a.ceil(),
        Library::Trunc => a.trunc(),
        Library::Rint => a.round_ties_even(),
        Library::Round => a.round(),
        Library::Sqrt => a.sqrt(),
        Library::Fmin => a.min(b),
        Library::Fmax => a.max(b),
        Library::Copysign => a.copysign(b),
        Library::Fma if scalar == Scalar::Float => (a as f32).mul_add(b as f32, c as f32).into(),
        Library::Fma => a.mul_add(b, c),
        _ => unreachable!("{function:?} takes integers"),
    };
    Ok(rounded(scalar, exact))
}

pub fn integer_function(function: Library, scalar: Scalar, args: [Lane; 3]) -> Result<Outcome, Problem> {
    let [a, b, c] = args.map(|lane| lane.integer(scalar));
    let (bits, pattern) = (scalar.bits(), i128::from(args[0].0));
    let exact = match function {
        Library::Clamp if b > c => return Err(Problem::Unspecified),
        Library::Mad24 => {
            let narrow = (scalar.lowest() >> 8)..=(scalar.highest() >> 8);
            let (lane, overflows) = wrapped(scalar, a * b + c);
            return Ok((
                lane,
                overflows || wrapped(scalar, a * b).1 || !narrow.contains(&a) || !narrow.contains(&b),
            ));
        }
        Library::Abs => a.abs(),
        Library::AbsDiff => (a - b).abs(),
        Library::AddSat => (a + b).clamp(scalar.lowest(), scalar.highest()),
        Library::SubSat => (a - b).clamp(scalar.lowest(), scalar.highest()),
        Library::Hadd => (a + b) >> 1,
        Library::Rhadd => (a + b + 1) >> 1,
        Library::Min => a.min(b),
        Library::Max => a.max(b),
        Library::Clamp => a.clamp(b, c),
        Library::Clz => (pattern.leading_zeros() + bits - 128).into(),
        Library::Popcount => pattern.count_ones().into(),
        Library::MulHi => a.wrapping_mul(b) >> bits,
        Library::Rotate => pattern << (b as u32 % bits) | pattern >> (bits - b as u32 % bits),
        Library::Bitselect => a & !c | b & c,
        _ => unreachable!("{function:?} does not take integers lane by lane"),
    };
    Ok((Lane::of_integer(scalar, exact), false))
}
