//! The instructions for operators and conversions.

use ferrocl_ir::builtin::Signature;
use ferrocl_ir::source::{Number, NumberKind};
use ferrocl_ir::{BinaryOp, CastOp, Flags, FloatPredicate, IntPredicate, Type, Value};

use super::Lowering;
use crate::tree::{Comparison, ExprKind, Node, Operator};

impl<'a> Lowering<'_, '_, 'a> {
    pub(super) fn conversion(&mut self, operand: Node<'a>, node: Node<'a>) -> Value {
        if node.ty.is_bool() {
            return self.truth(operand);
        }
        let mut value = self.value(operand);
        if node.ty.is_void() || node.ty.is_aggregate() {
            return value;
        }
        let (from, to) = (operand.ty.representation(), node.ty.representation());
        if self.b.ty(value) == Type::BOOL {
            value = self.b.resize(value, Type::I8, false);
        }
        match (self.b.ty(value).is_ptr(), node.ty.machine().is_ptr()) {
            (true, true) => value,
            _ if from == to => self.reinterpret(value, node.ty.machine()),
            _ if from.kind == NumberKind::Float || to.kind == NumberKind::Float => {
                let signature = Signature { params: vec![from.into()], returns: to.into() };
                ferrocl_builtins::call(
                    &mut self.b,
                    &format!("convert_{to}"),
                    &signature,
                    self.unit.options.math,
                    &[value],
                )
            }
            _ => {
                let value = self.reinterpret(value, from.machine());
                let value = self.b.resize(value, to.machine(), from.kind == NumberKind::Signed);
                self.reinterpret(value, node.ty.machine())
            }
        }
    }

    /// The types have one size, with three lanes counted as four.
    fn reinterpret(&mut self, mut value: Value, to: Type) -> Value {
        let from = self.b.ty(value);
        if from == to {
            return value;
        }
        if from.is_ptr() {
            value = self.b.cast(CastOp::PtrToInt, value, Type::I64);
        }
        if to.is_ptr() {
            let address = self.reinterpret(value, Type::I64);
            return self.b.cast(CastOp::IntToPtr, address, to);
        }
        match (from.lanes == 3, to.lanes == 3) {
            (true, false) => value = self.b.shuffle(value, value, 0..4),
            (false, true) => {
                let four = self.b.bitcast(value, to.with_lanes(4));
                return self.b.shuffle(four, four, 0..3);
            }
            _ => {}
        }
        self.b.bitcast(value, to)
    }

    pub(super) fn unary(&mut self, node: Node<'a>, operand: Value) -> Value {
        match node.kind {
            ExprKind::Splat(_) => self.b.splat(operand, node.ty.lanes().into()),
            ExprKind::Negate(_) => self.b.fneg(operand),
            _ => self.reinterpret(operand, node.ty.machine()),
        }
    }

    fn float_flags(&self) -> Flags {
        if self.unit.options.math.relaxed { Flags::RELAXED } else { Flags::empty() }
    }

    pub(super) fn mul_add(&mut self, node: Node<'a>, [a, b, c]: [Value; 3]) -> Value {
        self.at(node.span);
        let value = self.b.mul_add(a, b, c);
        self.b[value].flags = self.float_flags();
        value
    }

    pub(super) fn binary(&mut self, node: Node<'a>, x: Value, y: Value) -> Value {
        use BinaryOp::*;
        self.at(node.span);
        let ExprKind::Binary(operator, ..) = node.kind else { return self.offset(node, x, y) };
        let ty = node.ty.representation();
        let [signed, unsigned, float] = match operator {
            Operator::Add => [Add, Add, FAdd],
            Operator::Sub => [Sub, Sub, FSub],
            Operator::Mul => [Mul, Mul, FMul],
            Operator::Div => [SDiv, UDiv, FDiv],
            Operator::Rem => [SRem, URem, URem],
            Operator::And => [And; 3],
            Operator::Or => [Or; 3],
            Operator::Xor => [Xor; 3],
            Operator::Shl => [Shl; 3],
            Operator::Shr => [AShr, LShr, LShr],
        };
        let is_shift = matches!(operator, Operator::Shl | Operator::Shr);
        let y = if is_shift { self.b.binary_imm(And, y, i64::from(ty.bits) - 1) } else { y };
        match ty.kind {
            NumberKind::Float => {
                let flags = self.float_flags();
                self.b.flagged(float, x, y, flags)
            }
            // Vectors wrap, and programs rely on it.
            NumberKind::Signed if ty.lanes == 1 && matches!(signed, Add | Sub | Mul) => {
                self.b.flagged(signed, x, y, Flags::NO_SIGNED_WRAP)
            }
            NumberKind::Signed => self.b.binary(signed, x, y),
            NumberKind::Unsigned => self.b.binary(unsigned, x, y),
        }
    }

    fn offset(&mut self, node: Node<'a>, pointer: Value, count: Value) -> Value {
        let stride = node.ty.pointee().map_or(1, |pointee| pointee.size());
        let factor = self.b.bits(Type::I64, stride);
        let bytes = match stride <= 1 || self.b.constant(count).is_some() {
            true => self.b.mul(count, factor),
            false => self.b.flagged(BinaryOp::Mul, count, factor, Flags::NO_SIGNED_WRAP),
        };
        self.b.ptr_add(pointer, bytes)
    }

    pub(super) fn compare(&mut self, comparison: Comparison, ty: Number, x: Value, y: Value) -> Value {
        use {FloatPredicate as F, IntPredicate as I};
        let (signed, unsigned, float) = match comparison {
            Comparison::Eq => (I::Eq, I::Eq, F::Oeq),
            Comparison::Ne => (I::Ne, I::Ne, F::Une),
            Comparison::Lt => (I::Slt, I::Ult, F::Olt),
            Comparison::Le => (I::Sle, I::Ule, F::Ole),
            Comparison::Gt => (I::Sgt, I::Ugt, F::Ogt),
            Comparison::Ge => (I::Sge, I::Uge, F::Oge),
        };
        match ty.kind {
            NumberKind::Signed => self.b.icmp(signed, x, y),
            NumberKind::Unsigned => self.b.icmp(unsigned, x, y),
            NumberKind::Float => self.b.fcmp(float, x, y),
        }
    }

    pub(super) fn is_nonzero(&mut self, value: Value) -> Value {
        let ty = self.b.ty(value);
        if ty == Type::BOOL {
            return value;
        }
        let zero = self.b.bits(ty, 0);
        self.compare(Comparison::Ne, if ty.is_float() { Number::FLOAT } else { Number::UINT }, value, zero)
    }
}
