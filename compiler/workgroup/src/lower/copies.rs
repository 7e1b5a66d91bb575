//! Turns copies and fills into loads and stores, which have a vector form.

use ferrocl_ir::{Access, BinaryOp, Builder, Function, IntPredicate, Module, Op, Type, Value};

use super::pieces::align_at;
use crate::analysis::provenance::Provenance;
use crate::setup::{Param, ParamKind};

/// Up to this many pieces are straight-line code.
const UNROLLED_PIECES: u64 = 32;

/// Gives each work-item its own copy of the struct arguments that the kernel may change.
pub fn own_struct_params(module: &mut Module, params: &[Param]) {
    if !params.iter().any(|param| matches!(param.kind, ParamKind::Struct { .. })) {
        return;
    }
    let provenance = Provenance::new(module, params);
    let f = &mut module.functions[crate::KERNEL];
    for (param, facts) in f.params.clone().into_iter().zip(params) {
        let class = provenance.class(crate::KERNEL, param);
        if let (ParamKind::Struct { size, align }, true) = (facts.kind, class.is_written || class.escapes) {
            let own = f.create(Op::Alloca { size, align }, Type::PTR, &[]);
            f.for_each_operand(|operand| *operand = if *operand == param { own } else { *operand });
            super::prepend(f, |b| {
                b[Function::ENTRY].insts.push(own);
                let size = b.bits(Type::I64, size);
                b.emit(Op::Copy { align, overlap: false }, Type::VOID, &[own, param, size]);
            });
        }
    }
}

/// Long copies between shared memories stay as they are: each lane does best with the library's own.
pub fn expand(module: &mut Module, params: &[Param]) {
    let is_copy = |op: &Op| matches!(op, Op::Copy { .. } | Op::Fill { .. });
    if !module.functions.values().any(|f| f.insts().any(|value| is_copy(&f[value].op))) {
        return;
    }
    let provenance = Provenance::new(module, params);
    for (id, f) in module.functions.iter_mut() {
        f.rewrite(|b, value| {
            let (align, overlap) = match b[value].op {
                Op::Copy { align, overlap } => (align, overlap),
                Op::Fill { align } => (align, false),
                _ => return None,
            };
            let [to, from, bytes] = b[value].args[..] else { return None };
            let is_private =
                |pointer: Value| b.ty(pointer).is_ptr() && provenance.class(id, pointer).is_private();
            let touches_private = is_private(to) || is_private(from);
            let known = b.constant(bytes);
            let piece = align_at(
                if touches_private { align.min(4) } else { 4 },
                known.map_or(1, |bytes| bytes as u32),
            );
            let mover = Mover {
                to,
                from,
                piece: Type::int(8 * piece as u16),
                access: Access::aligned(align.min(piece)),
            };
            match known.map(|bytes| bytes / u64::from(piece)) {
                Some(count @ ..=UNROLLED_PIECES) => mover.unrolled(b, count),
                _ if touches_private && !overlap => mover.in_loop(b, bytes),
                _ => return None,
            }
            Some(b.undef(Type::VOID))
        });
    }
}

struct Mover {
    to: Value,
    /// A pointer, or the byte to fill with.
    from: Value,
    piece: Type,
    access: Access,
}

impl Mover {
    fn read(&self, b: &mut Builder, offset: Value) -> Value {
        if b.ty(self.from).is_ptr() {
            let pointer = b.ptr_add(self.from, offset);
            return b.emit(Op::Load(self.access), self.piece, &[pointer]);
        }
        let byte = b.resize(self.from, self.piece, false);
        b.binary_imm(BinaryOp::Mul, byte, 0x0101_0101)
    }

    fn write(&self, b: &mut Builder, offset: Value, value: Value) {
        let pointer = b.ptr_add(self.to, offset);
        b.emit(Op::Store(self.access), Type::VOID, &[pointer, value]);
    }

    fn unrolled(&self, b: &mut Builder, count: u64) {
        let offsets: Vec<Value> =
            (0..count).map(|index| b.bits(Type::I64, index * u64::from(self.piece.bytes()))).collect();
        let values: Vec<Value> = offsets.iter().map(|&offset| self.read(b, offset)).collect();
        offsets.into_iter().zip(values).for_each(|(offset, value)| self.write(b, offset, value));
    }

    fn in_loop(&self, b: &mut Builder, bytes: Value) {
        let zero = b.int(Type::I64, 0);
        let any = b.icmp(IntPredicate::Ne, bytes, zero);
        b.if_then(any, |b| {
            let preheader = b.block;
            b.repeat(|b| {
                let offset = b.emit(Op::Phi(vec![preheader]), Type::I64, &[zero]);
                let value = self.read(b, offset);
                self.write(b, offset, value);
                let (next, latch) = (b.binary_imm(BinaryOp::Add, offset, self.piece.bytes().into()), b.block);
                b.add_incoming(offset, latch, next);
                b.icmp(IntPredicate::Ult, next, bytes)
            });
        });
    }
}
