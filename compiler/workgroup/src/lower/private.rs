//! Lays private memory out in the batch's frame.
//!
//! An array whose address never escapes is interleaved: each granule of it is followed by the same granule of
//! the other lanes, so a uniform index is one contiguous access. Pointers into it are then offsets, the same in
//! every lane, that become addresses at each access. Any other array has one whole piece for each lane.

use ferrocl_ir::{Access, BinaryOp, Builder, CastOp, Module, Op, Query, Type, Value};
use rustc_hash::FxHashMap;

use super::pieces::{align_at, load_pieces, store_pieces};
use crate::analysis::groups::accessed_type;
use crate::analysis::provenance::Provenance;
use crate::setup::{Param, Tile};

/// Keeps the offsets that stand for pointers from being null.
const BIAS: u64 = 4096;
pub const FRAME_ALIGN: u64 = 128;

/// Gives the bytes that the frame needs.
pub fn lay_out(module: &mut Module, params: &[Param], tile: Tile) -> u64 {
    let has_arrays =
        module.functions.values().any(|f| f.insts().any(|value| matches!(f[value].op, Op::Alloca { .. })));
    if !has_arrays {
        return 0;
    }
    let provenance = Provenance::new(module, params);
    let granules = if tile.width > 1 { granules(module, &provenance) } else { FxHashMap::default() };
    let lanes = tile.items() as i64;
    let mut used = 0u64;
    for (id, f) in module.functions.iter_mut() {
        // Operands are renamed as the rewrite goes, so classes are looked up first.
        let granule_of: FxHashMap<Value, u32> = f
            .insts()
            .filter_map(|value| {
                let pointer = match f[value].op {
                    Op::Alloca { .. } => value,
                    Op::Load(_) | Op::Store(_) => f[value].args[0],
                    _ => return None,
                };
                Some((value, *granules.get(&provenance.label(id, pointer))?))
            })
            .collect();
        f.rewrite(|b, value| match (b[value].op.clone(), granule_of.get(&value)) {
            (Op::Alloca { size, align }, granule) => {
                let start = used.next_multiple_of(u64::from(align).max(8));
                let size = size.max(1).next_multiple_of(u64::from(align.max(granule.copied().unwrap_or(1))));
                used = start + size + if u64::from(align) > FRAME_ALIGN { align.into() } else { 0 };
                Some(match granule {
                    Some(_) => b.bits(Type::PTR, BIAS + start),
                    None => own_piece(b, start as i64 * lanes, size as i64, align),
                })
            }
            (Op::Load(access) | Op::Store(access), Some(&granule)) => {
                Some(interleave(b, value, access, granule, lanes))
            }
            _ => None,
        });
    }
    (used * lanes as u64).next_multiple_of(FRAME_ALIGN)
}

/// The granule of each class of pointers that can be interleaved.
fn granules(module: &Module, provenance: &Provenance) -> FxHashMap<usize, u32> {
    // The smallest and largest access, or nothing once the class is ruled out.
    let mut sizes: FxHashMap<usize, Option<(u32, u32)>> = FxHashMap::default();
    for (id, f) in &module.functions {
        for value in f.insts() {
            let inst = &f[value];
            let is_candidate = |&&arg: &&Value| {
                let class = provenance.class(id, arg);
                f[arg].ty.is_ptr() && class.is_private() && !class.escapes
            };
            for &pointer in inst.args.iter().filter(is_candidate) {
                let entry = sizes.entry(provenance.label(id, pointer)).or_insert(Some((8, 1)));
                match inst.op {
                    Op::Load(access) | Op::Store(access) => {
                        let size = accessed_type(f, value).bytes().min(access.align);
                        *entry = entry.map(|(least, most)| (least.min(size), most.max(size)));
                    }
                    Op::Copy { .. } | Op::Fill { .. } | Op::Atomic { .. } => *entry = None,
                    _ => {}
                }
            }
        }
    }
    let granule = |(least, most): (u32, u32)| if least == 8 { 8 } else { most.min(4) };
    sizes.into_iter().filter_map(|(label, sizes)| Some((label, granule(sizes?)))).collect()
}

fn own_piece(b: &mut Builder, start: i64, size: i64, align: u32) -> Value {
    let (frame, lane) = (b.query(Query::PrivateFrame), b.query(Query::BatchLane));
    let mut pieces = b.ptr_offset(frame, start);
    if u64::from(align) > FRAME_ALIGN {
        let address = b.cast(CastOp::PtrToInt, pieces, Type::I64);
        let zero = b.int(Type::I64, 0);
        let below = b.sub(zero, address);
        let padding = b.binary_imm(BinaryOp::And, below, i64::from(align) - 1);
        pieces = b.ptr_add(pieces, padding);
    }
    let offset = b.binary_imm(BinaryOp::Mul, lane, size);
    b.ptr_add(pieces, offset)
}

fn interleave(b: &mut Builder, value: Value, access: Access, granule: u32, lanes: i64) -> Value {
    let (ty, args) = (accessed_type(b, value), b[value].args.clone());
    let piece_bytes = ty.bytes().min(granule).min(access.align);
    let piece = if piece_bytes == ty.bytes() { ty } else { Type::int(8 * piece_bytes as u16) };
    let (moving, fixed) = offset_of(b, args[0]);
    let address = |b: &mut Builder, offset: u32| {
        let (frame, lane) = (b.query(Query::PrivateFrame), b.query(Query::BatchLane));
        let (fixed, is_whole) =
            (fixed.wrapping_add(i64::from(offset) - BIAS as i64), align_at(access.align, offset) >= granule);
        // The constant part goes last where it can, so that the accesses to one array share the rest.
        let (first, last) = if is_whole && b.constant(moving).is_none() {
            (0, fixed.wrapping_mul(lanes))
        } else {
            (fixed, 0)
        };
        let at = b.binary_imm(BinaryOp::Add, moving, first);
        let within = b.binary_imm(BinaryOp::And, at, if is_whole { 0 } else { i64::from(granule) - 1 });
        let whole = b.sub(at, within);
        let [row, column] =
            [(whole, lanes), (lane, granule.into())].map(|(x, by)| b.binary_imm(BinaryOp::Mul, x, by));
        let pointer =
            [row, within, column].into_iter().fold(frame, |pointer, offset| b.ptr_add(pointer, offset));
        b.ptr_offset(pointer, last)
    };
    let access = Access { align: piece_bytes, ..access };
    match args.get(1) {
        None => load_pieces(b, ty, piece, access, address)[0],
        Some(&stored) => {
            store_pieces(b, &[stored], piece, access, address);
            b.undef(Type::VOID)
        }
    }
}

/// The number that a pointer into interleaved memory really is, as a value and a constant to add to it.
fn offset_of(b: &mut Builder, pointer: Value) -> (Value, i64) {
    let (root, offsets) = crate::analysis::address::split_root(b, pointer);
    let root = match b.constant(root) {
        Some(bits) => b.bits(Type::I64, bits),
        None => b.cast(CastOp::PtrToInt, root, Type::I64),
    };
    offsets.into_iter().fold((root, 0i64), |(moving, fixed), offset| match b.signed_constant(offset) {
        Some(bytes) => (moving, fixed.wrapping_add(bytes)),
        None => (b.add(offset, moving), fixed),
    })
}
