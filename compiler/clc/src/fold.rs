//! Arithmetic on the bits of constants. Floats are done in software, so the host's mode plays no part.

use std::cmp::Ordering;

use ferrocl_ir::source::{Number, NumberKind};
use rustc_apfloat::ieee::{Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Status};

use crate::tree::{Comparison, Operator, integer_value};

/// Evaluates `$body` with `$name` as the float type of `$number`.
macro_rules! with_float {
    ($number:expr, $name:ident => $body:expr) => {
        match $number.bits {
            16 => {
                type $name = Half;
                $body
            }
            32 => {
                type $name = Single;
                $body
            }
            _ => {
                type $name = Double;
                $body
            }
        }
    };
}

fn is_float(ty: Number) -> bool {
    ty.kind == NumberKind::Float
}

fn widen(bits: u64, ty: Number) -> Double {
    with_float!(ty, F => F::from_bits(bits.into()).convert(&mut false).value)
}

/// The bits of a decimal or hexadecimal constant, and whether it is too large for the type.
pub fn parse_float(text: &str, ty: Number) -> Option<(u64, bool)> {
    with_float!(ty, F => {
        let parsed = F::from_str_r(text, rustc_apfloat::Round::NearestTiesToEven).ok()?;
        Some((parsed.value.to_bits() as u64, parsed.status.contains(Status::OVERFLOW)))
    })
}

pub fn convert(bits: u64, from: Number, to: Number) -> u64 {
    let integer = match (is_float(from), is_float(to)) {
        (false, false) => integer_value(bits, from),
        (true, false) => widen(bits, from).to_i128(128).value,
        (false, true) => {
            return with_float!(to, F => F::from_i128(integer_value(bits, from)).value.to_bits()) as u64;
        }
        (true, true) if from.bits == to.bits => return bits,
        (true, true) => {
            let wide = widen(bits, from);
            return with_float!(to, F => FloatConvert::<F>::convert(wide, &mut false).value.to_bits()) as u64;
        }
    };
    to.machine().truncate(integer as u64)
}

pub fn is_true(bits: u64, ty: Number) -> bool {
    compare(Comparison::Ne, ty, bits, 0)
}

pub fn negate_float(bits: u64, ty: Number) -> u64 {
    bits ^ (1 << (ty.bits - 1))
}

/// `None` for an integer division by zero.
pub fn binary(operator: Operator, ty: Number, x: u64, y: u64) -> Option<u64> {
    if is_float(ty) {
        return with_float!(ty, F => {
            let (x, y) = (F::from_bits(x.into()), F::from_bits(y.into()));
            let result = match operator {
                Operator::Add => x + y,
                Operator::Sub => x - y,
                Operator::Mul => x * y,
                _ => x / y,
            };
            Some(result.value.to_bits() as u64)
        });
    }
    let (x, y) = (integer_value(x, ty), integer_value(y, ty));
    let amount = y as u32 & (u32::from(ty.bits) - 1);
    let result = match operator {
        Operator::Add => x + y,
        Operator::Sub => x - y,
        Operator::Mul => x.wrapping_mul(y),
        Operator::Div => x.checked_div(y)?,
        Operator::Rem => x.checked_rem(y)?,
        Operator::And => x & y,
        Operator::Or => x | y,
        Operator::Xor => x ^ y,
        Operator::Shl => x << amount,
        Operator::Shr => x >> amount,
    };
    Some(ty.machine().truncate(result as u64))
}

pub fn compare(comparison: Comparison, ty: Number, x: u64, y: u64) -> bool {
    let order = match is_float(ty) {
        true => widen(x, ty).partial_cmp(&widen(y, ty)),
        false => Some(integer_value(x, ty).cmp(&integer_value(y, ty))),
    };
    match comparison {
        Comparison::Eq => order.is_some_and(Ordering::is_eq),
        Comparison::Ne => order.is_none_or(Ordering::is_ne),
        Comparison::Lt => order.is_some_and(Ordering::is_lt),
        Comparison::Le => order.is_some_and(Ordering::is_le),
        Comparison::Gt => order.is_some_and(Ordering::is_gt),
        Comparison::Ge => order.is_some_and(Ordering::is_ge),
    }
}
