//! Inserting and extracting bit fields.

use ferrocl_ir::source::{Number, NumberKind};
use ferrocl_ir::{BinaryOp, Builder, Value};

use crate::arithmetic::is_nonzero;
use crate::definition::{Definition, INTEGERS, NumberExt, signature, widened};
use crate::relational::blend_bits;

pub fn define(name: &str) -> Option<Definition> {
    Some(match name {
        "bitfield_insert" => {
            let signatures = widened(INTEGERS).map(|t| signature!(t, t, Number::UINT, Number::UINT => t));
            Definition::lanewise(signatures, |b, [base, field, offset, count], ty| {
                let ones = b.int(ty.machine(), -1);
                let (zero, offset) = (b.int(b.ty(offset), 0), shift_amount(b, offset, ty));
                let mask = extract(b, [ones, zero, count], ty.unsigned());
                let (mask, field) = (b.shl(mask, offset), b.shl(field, offset));
                blend_bits(b, base, field, mask)
            })
        }
        "bitfield_extract_signed" => extraction(NumberKind::Signed),
        "bitfield_extract_unsigned" => extraction(NumberKind::Unsigned),
        _ => return None,
    })
}

fn extraction(kind: NumberKind) -> Definition {
    let signatures =
        widened(INTEGERS).map(|t| signature!(t, Number::UINT, Number::UINT => t.with_kind(kind)));
    Definition::lanewise(signatures, move |b, operands, ty| extract(b, operands, ty.with_kind(kind)))
}

/// Moves the field to the top, then to the bottom.
fn extract(b: &mut Builder, [base, offset, count]: [Value; 3], ty: Number) -> Value {
    let width = b.int(b.ty(count), ty.bits.into());
    let spare = b.sub(width, count);
    let above = b.sub(spare, offset);
    let (up, down) = (shift_amount(b, above, ty), shift_amount(b, spare, ty));
    let top = b.shl(base, up);
    let field = if ty.is_signed() { b.ashr(top, down) } else { b.lshr(top, down) };
    let (has_bits, zero) = (is_nonzero(b, count), b.int(ty.machine(), 0));
    b.select(has_bits, field, zero)
}

fn shift_amount(b: &mut Builder, amount: Value, ty: Number) -> Value {
    let amount = b.resize(amount, ty.machine(), false);
    b.binary_imm(BinaryOp::And, amount, i64::from(ty.bits) - 1)
}
