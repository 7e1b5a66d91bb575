//! Arithmetic, bit operations, comparisons and logic.

use ferrocl_ir::{BinaryOp, Flags, FloatPredicate, IntPredicate, Type, UnaryOp, Value};
use spirv::Op;

use super::{Body, Target, Typed};
use crate::Result;
use crate::binary::Operands;

macro_rules! table {
    ($name:ident -> $to:ident: $($($from:ident)|+ $ours:ident),*) => {
        fn $name(op: Op) -> Option<$to> {
            match op {
                $($(Op::$from)|+ => Some($to::$ours),)*
                _ => None,
            }
        }
    };
}

table!(binary -> BinaryOp: IAdd Add, ISub Sub, IMul Mul, UDiv UDiv, SDiv SDiv, UMod URem, SRem SRem,
    FAdd FAdd, FSub FSub, FMul FMul, FDiv FDiv, BitwiseOr | LogicalOr Or, BitwiseAnd | LogicalAnd And,
    BitwiseXor Xor, ShiftLeftLogical Shl, ShiftRightLogical LShr, ShiftRightArithmetic AShr);
table!(int_comparison -> IntPredicate: IEqual | LogicalEqual Eq, INotEqual | LogicalNotEqual Ne,
    ULessThan Ult, ULessThanEqual Ule, UGreaterThan Ugt, UGreaterThanEqual Uge,
    SLessThan Slt, SLessThanEqual Sle, SGreaterThan Sgt, SGreaterThanEqual Sge);
table!(float_comparison -> FloatPredicate: FOrdEqual Oeq, FOrdNotEqual | LessOrGreater One, FOrdLessThan Olt,
    FOrdLessThanEqual Ole, FOrdGreaterThan Ogt, FOrdGreaterThanEqual Oge, FUnordEqual Ueq, FUnordNotEqual Une,
    FUnordLessThan Ult, FUnordLessThanEqual Ule, FUnordGreaterThan Ugt, FUnordGreaterThanEqual Uge,
    Ordered Ord, Unordered Uno);

impl Body<'_, '_> {
    pub(super) fn arithmetic(
        &mut self,
        op: Op,
        target: Target,
        operands: &mut Operands,
    ) -> Result<Option<Value>> {
        if let Some(operation) = binary(op) {
            let [x, y] = self.operands(operands)?;
            return Ok(Some(self.binary(operation, target, x.value, y.value)));
        }
        if let Some(predicate) = int_comparison(op) {
            let [x, y] = self.operands(operands)?;
            return Ok(Some(self.b.icmp(predicate, x.value, y.value)));
        }
        if let Some(predicate) = float_comparison(op) {
            let [x, y] = self.operands(operands)?;
            return Ok(Some(self.b.fcmp(predicate, x.value, y.value)));
        }
        let mut single = |body: &mut Self| body.operand(operands).map(|operand| operand.value);
        Ok(Some(match op {
            Op::SNegate => {
                let x = single(self)?;
                let zero = self.b.bits(self.b.ty(x), 0);
                self.binary(BinaryOp::Sub, target, zero, x)
            }
            Op::FNegate => single(self).map(|x| self.b.fneg(x))?,
            Op::Not | Op::LogicalNot => single(self).map(|x| self.b.not(x))?,
            Op::BitReverse => single(self).map(|x| self.b.unary(UnaryOp::BitReverse, x))?,
            Op::BitCount => {
                let count = single(self).map(|x| self.b.unary(UnaryOp::Popcount, x))?;
                self.b.resize(count, target.ty.machine(), false)
            }
            Op::Any => single(self).map(|x| self.b.any(x))?,
            Op::All => single(self).map(|x| self.b.all(x))?,
            Op::VectorTimesScalar => {
                let [vector, scalar] = [single(self)?, single(self)?];
                let factor = self.b.splat(scalar, self.b.ty(vector).lanes);
                self.binary(BinaryOp::FMul, target, vector, factor)
            }
            Op::SMod | Op::FMod | Op::FRem => self.remainder(op, operands)?,
            Op::IsNan => self.call_for("isnan", target, operands, true)?,
            Op::IsInf => self.call_for("isinf", target, operands, true)?,
            Op::IsFinite => self.call_for("isfinite", target, operands, true)?,
            Op::IsNormal => self.call_for("isnormal", target, operands, true)?,
            Op::SignBitSet => self.call_for("signbit", target, operands, true)?,
            Op::BitFieldInsert => self.bit_field("bitfield_insert", operands)?,
            Op::BitFieldSExtract => self.bit_field("bitfield_extract_signed", operands)?,
            Op::BitFieldUExtract => self.bit_field("bitfield_extract_unsigned", operands)?,
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                self.extended_result(op, target, operands)?
            }
            Op::Dot => self.dot(operands)?,
            Op::SDot | Op::SDotAccSat => {
                self.integer_dot([true, true], op == Op::SDotAccSat, target, operands)?
            }
            Op::UDot | Op::UDotAccSat => {
                self.integer_dot([false, false], op == Op::UDotAccSat, target, operands)?
            }
            Op::SUDot | Op::SUDotAccSat => {
                self.integer_dot([true, false], op == Op::SUDotAccSat, target, operands)?
            }
            _ => return Ok(None),
        }))
    }

    fn binary(&mut self, op: BinaryOp, target: Target, x: Value, mut y: Value) -> Value {
        let (ty, mut flags) = (self.b.ty(x), target.decorations.flags);
        if matches!(op, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr) {
            let amount = self.b.resize(y, ty, false);
            y = self.b.binary_imm(BinaryOp::And, amount, i64::from(ty.bits()) - 1);
        }
        flags.set(
            Flags::RELAXED,
            ty.is_float() && (flags.contains(Flags::RELAXED) || self.unit.options.math.relaxed),
        );
        self.b.flagged(op, x, y, flags)
    }

    /// `OpSMod` and `OpFMod` give the sign of the divisor.
    fn remainder(&mut self, op: Op, operands: &mut Operands) -> Result<Value> {
        let [dividend, divisor] = self.operands(operands)?;
        let rest = match op {
            Op::SMod => self.b.binary(BinaryOp::SRem, dividend.value, divisor.value),
            _ => self.call("fmod", &[dividend, divisor], true)?,
        };
        if op == Op::FRem {
            return Ok(rest);
        }
        let b = &mut self.b;
        let (ty, divisor) = (b.ty(rest), divisor.value);
        let [rest_bits, divisor_bits] = [rest, divisor].map(|value| b.bitcast(value, ty.as_int()));
        let (signs, zero) = (b.xor(rest_bits, divisor_bits), b.bits(ty, 0));
        let signs_differ = b.icmp_imm(IntPredicate::Slt, signs, 0);
        let (is_nonzero, moved) = match op {
            Op::SMod => (b.icmp(IntPredicate::Ne, rest, zero), b.add(rest, divisor)),
            _ => (b.fcmp(FloatPredicate::One, rest, zero), b.fadd(rest, divisor)),
        };
        let moves = b.and(signs_differ, is_nonzero);
        let result = b.select(moves, moved, rest);
        Ok(if op == Op::SMod { result } else { b.binary(BinaryOp::CopySign, result, divisor) })
    }

    /// The last two operands are the offset and the count.
    fn bit_field(&mut self, name: &str, operands: &mut Operands) -> Result<Value> {
        let mut args = self.remaining_operands(operands)?;
        for arg in args.iter_mut().rev().take(2) {
            *arg = self.uint(*arg)?;
        }
        self.call(name, &args, false)
    }

    fn extended_result(&mut self, op: Op, target: Target, operands: &mut Operands) -> Result<Value> {
        let [x, y] = self.operands(operands)?;
        let (low, high) = match op {
            Op::IAddCarry => {
                let sum = self.b.add(x.value, y.value);
                (sum, self.b.icmp(IntPredicate::Ult, sum, x.value))
            }
            Op::ISubBorrow => {
                (self.b.sub(x.value, y.value), self.b.icmp(IntPredicate::Ult, x.value, y.value))
            }
            _ => (self.b.mul(x.value, y.value), self.call("mul_hi", &[x, y], op == Op::SMulExtended)?),
        };
        let high = self.b.resize(high, x.ty.machine(), false);
        self.construct(target.ty, &[low, high].map(|value| Typed { value, ty: x.ty }))
    }

    fn dot(&mut self, operands: &mut Operands) -> Result<Value> {
        let vectors: [Typed; 2] = self.operands(operands)?;
        let [x, y] = vectors.map(|vector| self.b.components(vector.value));
        let first = self.b.fmul(x[0], y[0]);
        Ok(x.iter().zip(&y).skip(1).fold(first, |sum, (&x, &y)| self.b.mul_add(x, y, sum)))
    }

    fn integer_dot(
        &mut self,
        signed: [bool; 2],
        accumulates: bool,
        target: Target,
        operands: &mut Operands,
    ) -> Result<Value> {
        let (factors, ty): ([Typed; 2], _) = (self.operands(operands)?, target.ty.machine());
        let [x, y] = [0, 1].map(|i| {
            let is_packed = factors[i].ty.machine() == Type::I32;
            let lanes = if is_packed {
                self.b.bitcast(factors[i].value, Type::I8.with_lanes(4))
            } else {
                factors[i].value
            };
            self.b.resize(lanes, ty, signed[i])
        });
        let products = self.b.mul(x, y);
        let sum = self.b.reduce(BinaryOp::Add, products);
        if !accumulates {
            return Ok(sum);
        }
        let start = self.operand(operands)?.value;
        Ok(self.b.binary(if signed[0] { BinaryOp::SAddSat } else { BinaryOp::UAddSat }, sum, start))
    }
}
