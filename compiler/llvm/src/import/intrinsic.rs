//! LLVM's intrinsics: ours where we have one, and otherwise spelt out.

use ferrocl_ir::{BinaryOp, CastOp, FloatPredicate, IntPredicate, Op, Type, Value};

use super::{Importer, unsupported};
use crate::Error;
use crate::raw::Val;
use crate::vocabulary::*;

impl<'c> Importer<'_, '_, 'c> {
    pub(super) fn intrinsic(&mut self, source: Val<'c>, base: &str, ty: Type) -> Result<Value, Error> {
        if matches!(
            base,
            "lifetime.start" | "lifetime.end" | "assume" | "sideeffect" | "experimental.noalias.scope.decl"
        ) {
            return Ok(self.b.undef(ty));
        }
        let args = self.values(source.arguments())?;
        if let Some(op) = UNARY_INTRINSIC.ours(base) {
            return Ok(self.emit(source, Op::Unary(op), ty, &args[..1]));
        }
        let same =
            BINARY_INTRINSIC.ours(base).map(Op::Binary).or(TERNARY_INTRINSIC.ours(base).map(Op::Ternary));
        if let Some(op) = same {
            return Ok(self.emit(source, op, ty, &args));
        }
        if let Some(op) = REDUCTION.ours(base) {
            return Ok(self.b.reduce(op, args[0]));
        }
        if let Some(operation) = base.strip_suffix(".with.overflow") {
            let (result, overflow) = self.with_overflow(operation, args[0], args[1]);
            return Ok(self.pair(result, overflow));
        }
        let b = &mut self.b;
        Ok(match (base, &args[..]) {
            ("memcpy" | "memmove", &[to, from, bytes, _]) => {
                let align = source.argument_align(0).min(source.argument_align(1));
                let bytes = b.resize(bytes, Type::I64, false);
                b.emit(Op::Copy { align, overlap: base == "memmove" }, ty, &[to, from, bytes])
            }
            ("memset", &[to, byte, bytes, _]) => {
                let bytes = b.resize(bytes, Type::I64, false);
                b.emit(Op::Fill { align: source.argument_align(0) }, ty, &[to, byte, bytes])
            }
            ("scmp" | "ucmp", &[x, y]) => {
                let less = if base == "scmp" { IntPredicate::Slt } else { IntPredicate::Ult };
                let [below, above] =
                    [b.icmp(less, x, y), b.icmp(less, y, x)].map(|holds| b.resize(holds, ty, false));
                b.sub(above, below)
            }
            ("minnum" | "maxnum", &[x, y]) => {
                let wins =
                    b.fcmp(if base == "minnum" { FloatPredicate::Olt } else { FloatPredicate::Ogt }, y, x);
                let is_nan = b.fcmp(FloatPredicate::Uno, x, x);
                let takes_second = b.or(wins, is_nan);
                b.select(takes_second, y, x)
            }
            ("ptrmask", &[pointer, mask]) => {
                let address = b.cast(CastOp::PtrToInt, pointer, ty.as_int());
                let masked = b.and(address, mask);
                let step = b.sub(masked, address);
                b.ptr_add(pointer, step)
            }
            ("is.fpclass", &[x, classes]) => {
                let classes = b.constant(classes).unwrap_or(0);
                self.is_in_classes(x, classes)
            }
            _ => return Err(unsupported(format!("`llvm.{base}`"))),
        })
    }

    /// `operation` is `sadd`, `umul` or the like.
    fn with_overflow(&mut self, operation: &str, x: Value, y: Value) -> (Value, Value) {
        let b = &mut self.b;
        let (ty, signed) = (b.ty(x), operation.starts_with('s'));
        let op = match &operation[1..] {
            "add" => BinaryOp::Add,
            "sub" => BinaryOp::Sub,
            _ => BinaryOp::Mul,
        };
        let result = b.binary(op, x, y);
        let overflow = match (op, signed) {
            (BinaryOp::Add, false) => b.icmp(IntPredicate::Ult, result, x),
            (BinaryOp::Sub, false) => b.icmp(IntPredicate::Ult, x, y),
            (BinaryOp::Add | BinaryOp::Sub, true) => {
                let fell = b.icmp(IntPredicate::Slt, result, x);
                let lowers =
                    b.icmp_imm(if op == BinaryOp::Add { IntPredicate::Slt } else { IntPredicate::Sgt }, y, 0);
                b.xor(fell, lowers)
            }
            _ => {
                let [x, y, kept] =
                    [x, y, result].map(|value| b.resize(value, Type::int(2 * ty.bits()), signed));
                let exact = b.mul(x, y);
                b.icmp(IntPredicate::Ne, exact, kept)
            }
        };
        (result, overflow)
    }

    /// From its lowest bit, `classes` names signalling NaNs, quiet NaNs, and then infinities, normal numbers,
    /// subnormal numbers and zeros in rising order of value.
    fn is_in_classes(&mut self, x: Value, classes: u64) -> Value {
        let b = &mut self.b;
        let int = b.ty(x).as_int();
        let fraction = match int.bits() {
            16 => 10,
            32 => 23,
            _ => 52,
        };
        let (sign, normal) = (1u64 << (int.bits() - 1), 1u64 << fraction);
        let (infinity, quiet) = (sign - normal, sign - normal / 2);
        let positive = [(0, 1), (1, normal), (normal, infinity), (infinity, infinity + 1)];
        let mut ranges: Vec<_> =
            (6..).zip(positive).map(|(class, (start, end))| (class, start, end)).collect();
        ranges.extend([(0, infinity + 1, quiet), (1, quiet, sign)]);
        let negate = |&(class, start, end): &(u32, u64, u64)| {
            (if class < 2 { class } else { 11 - class }, start + sign, end.wrapping_add(sign))
        };
        ranges.extend(ranges.iter().map(negate).collect::<Vec<_>>());
        ranges.retain(|range| classes >> range.0 & 1 != 0);
        let bits = b.bitcast(x, int);
        let none = b.bits(int.as_mask(), 0);
        // Each class is a range of bit patterns, and neighbours are tested as one.
        ranges.chunk_by(|low, high| low.2 == high.1).fold(none, |found, run| {
            let (start, end) = (run[0].1, run[run.len() - 1].2);
            let past_start = b.binary_imm(BinaryOp::Sub, bits, start as i64);
            let inside =
                b.icmp_imm(IntPredicate::Ule, past_start, end.wrapping_sub(start).wrapping_sub(1) as i64);
            b.or(found, inside)
        })
    }
}
