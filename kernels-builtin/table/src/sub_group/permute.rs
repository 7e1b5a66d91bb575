//! Moves the lanes of a vector by indices that need not be constant, in registers.

use ferrocl_abi::isa::Isa;
use ferrocl_ir::{BinaryOp, Builder, IntPredicate, Op, Type, Value};

use crate::arithmetic::{as_bits, shift_right};
use crate::integer::join_halves;

/// Lane `i` of the result is lane `indices[i]` of `x`, modulo the lane count. The indices are `i32`.
pub fn permute(b: &mut Builder, x: Value, indices: Value, isa: Isa) -> Value {
    let (ty, bits) = (b.ty(x), as_bits(b, x));
    let indices = b.binary_imm(BinaryOp::And, indices, i64::from(ty.lanes) - 1);
    let moved = if ty.bits() < 64 {
        let words = b.resize(bits, Type::I32, false);
        let moved = by_registers(b, words, indices, isa);
        b.resize(moved, ty.as_int(), false)
    } else if isa == Isa::Avx512 && ty.lanes >= 8 {
        let indices = b.resize(indices, Type::I64, false);
        by_registers(b, bits, indices, isa)
    } else {
        let [high, low] = [shift_right(b, bits, 32, false), bits].map(|half| {
            let words = b.resize(half, Type::I32, false);
            by_registers(b, words, indices, isa)
        });
        join_halves(b, high, low)
    };
    b.bitcast(moved, ty)
}

/// Each register of the result picks from every register of `x`.
fn by_registers(b: &mut Builder, x: Value, indices: Value, isa: Isa) -> Value {
    let lanes = u32::from(b.ty(x).lanes);
    let width = lanes.min(isa.vector_bytes() / b.ty(x).element().bytes());
    let starts = || (0..lanes).step_by(width as usize);
    let register = |b: &mut Builder, x, start| b.shuffle(x, x, start..start + width);
    let mut parts: Vec<Value> = starts()
        .map(|start| {
            let wanted = register(b, indices, start);
            let mut result = None;
            for from in starts() {
                let source = register(b, x, from);
                let picked = within_register(b, source, wanted);
                result = Some(result.map_or(picked, |earlier| {
                    let is_here = b.icmp_imm(IntPredicate::Sge, wanted, from.into());
                    b.select(is_here, picked, earlier)
                }));
            }
            result.unwrap_or(x)
        })
        .collect();
    while parts.len() > 1 {
        let joined = 2 * u32::from(b.ty(parts[0]).lanes);
        parts = parts.chunks(2).map(|pair| b.shuffle(pair[0], pair[1], 0..joined)).collect();
    }
    parts[0]
}

/// Only the low bits of each index count.
fn within_register(b: &mut Builder, x: Value, indices: Value) -> Value {
    let ty = b.ty(x);
    let name = match (ty.bits(), ty.lanes) {
        (64, _) => "llvm.x86.avx512.permvar.di.512",
        (_, 16) => "llvm.x86.avx512.permvar.si.512",
        (_, 8) => "llvm.x86.avx2.permd",
        _ => return by_bytes(b, x, indices),
    };
    b.emit(Op::Intrinsic(name.into()), ty, &[x, indices])
}

/// Four words, with the only variable shuffle that SSE has.
fn by_bytes(b: &mut Builder, x: Value, indices: Value) -> Value {
    let (words, bytes) = (b.ty(x), Type::I8.with_lanes(16));
    let word = b.binary_imm(BinaryOp::And, indices, 3);
    let first_byte = b.binary_imm(BinaryOp::Mul, word, 0x0404_0404);
    let picks = b.binary_imm(BinaryOp::Add, first_byte, 0x0302_0100);
    let operands = [x, picks].map(|operand| b.bitcast(operand, bytes));
    let moved = b.emit(Op::Intrinsic("llvm.x86.ssse3.pshuf.b.128".into()), bytes, &operands);
    b.bitcast(moved, words)
}
