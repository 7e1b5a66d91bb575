//! Operations that only compute.

use ferrocl_abi::isa::Isa;
use ferrocl_ir::{BinaryOp, CastOp, Flags, Inst, Op, TernaryOp, Type, UnaryOp};

use super::Exporter;
use crate::raw::{IntCompare, Opcode, Val};
use crate::vocabulary::*;

impl<'c> Exporter<'_, 'c> {
    pub(super) fn intrinsic(&self, base: &str, ty: Type, args: &[Val<'c>]) -> Val<'c> {
        self.unit.call_named(&intrinsic_name(base, &[ty]), ty, args)
    }

    pub(super) fn arithmetic(&self, inst: &Inst, args: &[Val<'c>], types: &[Type]) -> Option<Val<'c>> {
        let (unit, ty) = (self.unit, inst.ty);
        let made = match (&inst.op, args) {
            (Op::Unary(UnaryOp::FNeg), &[x]) => unit.fneg(x),
            (Op::Unary(UnaryOp::Freeze), &[x]) => unit.freeze(x),
            (Op::Unary(UnaryOp::ByteSwap), &[x]) if ty.bits() == 8 => return Some(x),
            (Op::Unary(op @ (UnaryOp::Abs | UnaryOp::Clz | UnaryOp::Ctz)), &[x]) => {
                let gives_poison = unit.constant(Type::BOOL, 0);
                self.intrinsic(UNARY_INTRINSIC.theirs(*op)?, ty, &[x, gives_poison])
            }
            (Op::Unary(op), _) => self.intrinsic(UNARY_INTRINSIC.theirs(*op)?, ty, args),
            (Op::Binary(op), &[x, y]) => self.binary(*op, ty, x, y)?,
            (Op::Ternary(TernaryOp::MulAdd), &[x, y, z]) => self.mul_add(ty, inst.flags, [x, y, z]),
            (Op::Ternary(op), _) => self.intrinsic(TERNARY_INTRINSIC.theirs(*op)?, ty, args),
            (Op::ICmp(predicate), &[x, y]) => unit.icmp(INT_COMPARE.theirs(*predicate)?, x, y),
            (Op::FCmp(predicate), &[x, y]) => unit.fcmp(FLOAT_COMPARE.theirs(*predicate)?, x, y),
            (Op::Select, &[condition, then, otherwise]) => unit.select(condition, then, otherwise),
            (Op::Cast(_), &[x]) if types[0] == ty => return Some(x),
            (Op::Cast(op @ (CastOp::FpToSi | CastOp::FpToUi)), &[x]) => self.to_integer(*op, x, types[0], ty),
            (Op::Cast(op), &[x]) => unit.cast(CAST.theirs(*op)?, x, ty),
            (Op::PtrAdd, &[pointer, bytes]) => unit.offset(pointer, bytes, 1),
            (Op::Splat, &[x]) => self.splat(x, ty),
            (Op::Extract, &[x, index]) => unit.extract(x, index),
            (Op::Insert, &[x, lane, index]) => unit.insert(x, lane, index),
            (Op::Shuffle(picks), &[x, y]) => {
                // LLVM's "any lane" is poison, which would spread through a later bitcast or reduction.
                let mut last = picks.iter().copied().find(|&pick| pick != u32::MAX).unwrap_or(0);
                let defined = picks.iter().map(|&pick| {
                    last = if pick == u32::MAX { (last + 1) % (2 * u32::from(types[0].lanes)) } else { pick };
                    last
                });
                unit.shuffle(x, y, defined)
            }
            (Op::Reduce(op), &[x]) => self.reduce(*op, x, types[0])?,
            _ => return None,
        };
        made.set_flags(inst.flags);
        Some(made)
    }

    fn binary(&self, op: BinaryOp, ty: Type, x: Val<'c>, mut y: Val<'c>) -> Option<Val<'c>> {
        use BinaryOp::*;
        let unit = self.unit;
        let Some(opcode) = BINARY.theirs(op) else {
            return Some(self.intrinsic(BINARY_INTRINSIC.theirs(op)?, ty, &[x, y]));
        };
        if self.is_scalar_stage() && matches!(op, UDiv | SDiv | URem | SRem) {
            // To LLVM a zero divisor cannot happen, so it would delete the paths that bring one.
            let is_zero = unit.icmp(IntCompare::LLVMIntEQ, y, unit.constant(ty, 0));
            y = unit.select(is_zero, unit.constant(ty, 1), y);
        }
        Some(unit.binary(opcode, x, y))
    }

    /// Out of range, LLVM's casts depend on the width and on what it can fold. These give what the instruction does.
    fn to_integer(&self, op: CastOp, x: Val<'c>, from: Type, to: Type) -> Val<'c> {
        use Opcode::*;
        let unit = self.unit;
        let convert =
            |opcode, x| unit.freeze(unit.cast(opcode, self.intrinsic("arithmetic.fence", from, &[x]), to));
        if op == CastOp::FpToSi {
            return convert(LLVMFPToSI, x);
        } else if self.options.isa == Isa::Avx512 {
            return convert(LLVMFPToUI, x);
        }
        // The signed instruction gives the top bit alone where it overflows.
        let last = u64::from(to.bits() - 1);
        let top = unit.cast(LLVMUIToFP, unit.constant(to, 1 << last), from);
        let [low, high] = [x, unit.binary(LLVMFSub, x, top)].map(|x| convert(LLVMFPToSI, x));
        let overflows = unit.binary(LLVMAShr, low, unit.constant(to, last));
        unit.binary(LLVMOr, low, unit.binary(LLVMAnd, high, overflows))
    }

    /// Contraction is decided here, so that neither constant folding nor the back end can decide otherwise.
    fn mul_add(&self, ty: Type, flags: Flags, [x, y, z]: [Val<'c>; 3]) -> Val<'c> {
        let unit = self.unit;
        if !self.options.isa.has_fma() {
            let product = unit.binary(Opcode::LLVMFMul, x, y);
            product.set_flags(flags);
            return unit.binary(Opcode::LLVMFAdd, product, z);
        }
        if ty.bits() > 16 {
            return self.intrinsic("fma", ty, &[x, y, z]);
        }
        let wide = ty.with_element(Type::F32);
        let sum =
            self.intrinsic("fma", wide, &[x, y, z].map(|half| unit.cast(Opcode::LLVMFPExt, half, wide)));
        unit.cast(Opcode::LLVMFPTrunc, sum, ty)
    }

    pub(super) fn splat(&self, x: Val<'c>, ty: Type) -> Val<'c> {
        let unit = self.unit;
        let first = unit.insert(unit.poison(ty), x, unit.constant(Type::I64, 0));
        unit.shuffle(first, unit.poison(ty), (0..ty.lanes).map(|_| 0))
    }

    pub(super) fn reduce(&self, op: BinaryOp, x: Val<'c>, ty: Type) -> Option<Val<'c>> {
        let unit = self.unit;
        let x = if ty.bits() == 1 { unit.freeze(x) } else { x };
        if ty.bits() > 1 || !matches!(op, BinaryOp::Or | BinaryOp::And) {
            return Some(unit.call_named(&intrinsic_name(REDUCTION.theirs(op)?, &[ty]), ty.element(), &[x]));
        }
        // As one integer the mask is tested by `kortest` or `movmsk`.
        let word = Type::int(ty.lanes);
        let bits = unit.cast(Opcode::LLVMBitCast, x, word);
        let none = unit.constant(word, 0);
        Some(match op {
            BinaryOp::Or => unit.icmp(IntCompare::LLVMIntNE, bits, none),
            _ => unit.icmp(
                IntCompare::LLVMIntEQ,
                bits,
                unit.binary(Opcode::LLVMSub, none, unit.constant(word, 1)),
            ),
        })
    }
}
