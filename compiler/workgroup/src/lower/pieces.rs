//! Values that are loaded and stored in pieces of another size.

use ferrocl_ir::{Access, BinaryOp, Builder, Op, Type, Value};

use super::reinterpret;

/// The alignment of what stands `offset` bytes past an address aligned to `align`.
pub fn align_at(align: u32, offset: u32) -> u32 {
    1 << (align | offset).trailing_zeros().min(31)
}

/// Cuts the bits of `values`, lowest first, into values of the type `element`.
pub fn recut(b: &mut Builder, values: &[Value], element: Type) -> Vec<Value> {
    let from = b.ty(values[0]);
    if from.bits() == element.bits() {
        return values.iter().map(|&value| reinterpret(b, value, element)).collect();
    }
    let (old, new) = (usize::from(from.bits()), usize::from(element.bits()));
    let values: Vec<Value> = values.iter().map(|&value| reinterpret(b, value, from.as_int())).collect();
    let piece = |start: usize| {
        let mut whole = b.int(element.as_int(), 0);
        for (index, &value) in values.iter().enumerate().take((start + new).div_ceil(old)).skip(start / old) {
            let high = b.binary_imm(BinaryOp::LShr, value, start.saturating_sub(index * old) as i64);
            let sized = b.resize(high, element.as_int(), false);
            let placed = b.binary_imm(BinaryOp::Shl, sized, (index * old).saturating_sub(start) as i64);
            whole = b.or(whole, placed);
        }
        reinterpret(b, whole, element)
    };
    (0..values.len() * old).step_by(new).map(piece).collect()
}

/// Loads the lanes of a `ty` in pieces of the type `piece`, each from `address(offset)`.
pub fn load_pieces(
    b: &mut Builder,
    ty: Type,
    piece: Type,
    access: Access,
    mut address: impl FnMut(&mut Builder, u32) -> Value,
) -> Vec<Value> {
    let load = |offset: u32| {
        let pointer = address(b, offset);
        b.emit(Op::Load(Access { align: align_at(access.align, offset), ..access }), piece, &[pointer])
    };
    let pieces: Vec<Value> = (0..ty.bytes()).step_by(piece.bytes() as usize).map(load).collect();
    let mut values = recut(b, &pieces, ty.element());
    values.truncate(ty.lanes.into());
    values
}

pub fn store_pieces(
    b: &mut Builder,
    values: &[Value],
    piece: Type,
    access: Access,
    mut address: impl FnMut(&mut Builder, u32) -> Value,
) {
    for (offset, value) in (0..).step_by(piece.bytes() as usize).zip(recut(b, values, piece)) {
        let pointer = address(b, offset);
        b.emit(
            Op::Store(Access { align: align_at(access.align, offset), ..access }),
            Type::VOID,
            &[pointer, value],
        );
    }
}
