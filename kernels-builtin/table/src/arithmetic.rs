//! Small pieces of code that several families share.

use ferrocl_ir::source::Number;
use ferrocl_ir::{BinaryOp, Builder, CastOp, FloatPredicate, IntPredicate, Type, Value};

use crate::definition::NumberExt;

/// For floats, `x` when either is a NaN: the order of operands that is one instruction.
pub fn min(b: &mut Builder, x: Value, y: Value, ty: Number) -> Value {
    if ty.is_float() {
        let is_less = b.fcmp(FloatPredicate::Olt, y, x);
        return b.select(is_less, y, x);
    }
    b.binary(if ty.is_signed() { BinaryOp::SMin } else { BinaryOp::UMin }, x, y)
}

/// For floats, `x` when either is a NaN.
pub fn max(b: &mut Builder, x: Value, y: Value, ty: Number) -> Value {
    if ty.is_float() {
        let is_greater = b.fcmp(FloatPredicate::Ogt, y, x);
        return b.select(is_greater, y, x);
    }
    b.binary(if ty.is_signed() { BinaryOp::SMax } else { BinaryOp::UMax }, x, y)
}

pub fn shift_right(b: &mut Builder, x: Value, amount: i64, signed: bool) -> Value {
    b.binary_imm(if signed { BinaryOp::AShr } else { BinaryOp::LShr }, x, amount)
}

pub fn is_nan(b: &mut Builder, x: Value) -> Value {
    b.fcmp(FloatPredicate::Uno, x, x)
}

pub fn fcmp_imm(b: &mut Builder, predicate: FloatPredicate, x: Value, y: f64) -> Value {
    let y = b.float(b.ty(x), y);
    b.fcmp(predicate, x, y)
}

pub fn fmul_imm(b: &mut Builder, x: Value, y: f64) -> Value {
    let y = b.float(b.ty(x), y);
    b.fmul(x, y)
}

pub fn as_bits(b: &mut Builder, x: Value) -> Value {
    b.bitcast(x, b.ty(x).as_int())
}

pub fn has_top_bit(b: &mut Builder, x: Value) -> Value {
    let bits = as_bits(b, x);
    b.icmp_imm(IntPredicate::Slt, bits, 0)
}

pub fn is_nonzero(b: &mut Builder, x: Value) -> Value {
    b.icmp_imm(IntPredicate::Ne, x, 0)
}

/// One or zero.
pub fn truth(b: &mut Builder, condition: Value) -> Value {
    b.resize(condition, Type::I32, false)
}

/// Widens halves, in which the hardware does not compute; other types stay.
pub fn promote(b: &mut Builder, x: Value) -> Value {
    let ty = b.ty(x);
    if ty.element() == Type::F16 { b.cast(CastOp::FpExt, x, ty.with_element(Type::F32)) } else { x }
}

/// Undoes `promote`.
pub fn demote(b: &mut Builder, x: Value, ty: Type) -> Value {
    b.cast(CastOp::FpTrunc, x, ty)
}

/// The least normal number of a floating-point type.
pub fn least_normal(ty: Type) -> f64 {
    match ty.bits() {
        16 => 2f64.powi(-14),
        32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    }
}

/// The address of element `index`, an `i64`.
pub fn element_address(b: &mut Builder, base: Value, index: Value, element_bytes: u32) -> Value {
    let offset = b.binary_imm(BinaryOp::Mul, index, element_bytes.into());
    b.ptr_add(base, offset)
}

pub fn product(b: &mut Builder, factors: [Value; 3]) -> Value {
    let area = b.mul(factors[0], factors[1]);
    b.mul(area, factors[2])
}

/// Reads a naturally aligned field of one of the driver's structures.
pub fn load_field(b: &mut Builder, ty: Type, structure: Value, offset: usize) -> Value {
    let address = b.ptr_offset(structure, offset as i64);
    b.load(ty, address, ty.bytes())
}

pub fn store_field(b: &mut Builder, structure: Value, offset: usize, value: Value) {
    let address = b.ptr_offset(structure, offset as i64);
    b.store(address, value, b.ty(value).bytes());
}
