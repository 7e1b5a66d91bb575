//! Integer division, which must never trap and has no vector instruction.

use ferrocl_ir::{BinaryOp, CastOp, IntPredicate, Op, Type, UnaryOp, Value};

use super::Emitter;

pub fn is_division(op: &Op) -> bool {
    matches!(op, Op::Binary(BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem))
}

fn is_signed(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::SDiv | BinaryOp::SRem)
}

impl Emitter<'_, '_> {
    /// `y` may be a scalar while `x` is a vector.
    pub(super) fn divide(&mut self, op: BinaryOp, x: Value, y: Value) -> Value {
        let ty = self.b.ty(x);
        let divisors = if self.b.ty(y) == ty { y } else { self.b.splat(y, ty.lanes) };
        let is_safe_constant = self.b.signed_constant(y).is_some_and(|y| y != 0 && y != -1);
        match ty.bits() {
            ..=32 if is_safe_constant => self.b.binary(op, x, divisors),
            _ if !ty.is_vector() => self.divide_guarded(op, x, y, is_safe_constant),
            2..=32 => self.divide_as_floats(op, x, y),
            64 if !self.b.constant(y).is_some_and(u64::is_power_of_two) => {
                let both = self.b.or(x, divisors);
                let both = self.b.unary(UnaryOp::Freeze, both);
                let is_short = self.b.icmp_imm(IntPredicate::Ule, both, i32::MAX.into());
                let are_short = self.b.all(is_short);
                let short = |e: &mut Self| {
                    let [x, y] = [x, y].map(|operand| e.b.resize(operand, Type::I32, false));
                    let op = if matches!(op, BinaryOp::UDiv | BinaryOp::SDiv) {
                        BinaryOp::SDiv
                    } else {
                        BinaryOp::SRem
                    };
                    let result = e.divide(op, x, y);
                    vec![e.b.resize(result, Type::I64, false)]
                };
                self.choose(are_short, short, |e| vec![e.divide_guarded(op, x, divisors, is_safe_constant)])
                    [0]
            }
            _ => self.divide_guarded(op, x, divisors, is_safe_constant),
        }
    }

    fn divide_guarded(&mut self, op: BinaryOp, x: Value, y: Value, is_safe: bool) -> Value {
        let b = &mut self.b;
        if is_safe {
            return b.binary(op, x, y);
        }
        let ty = b.ty(x);
        let [x, y] = [x, y].map(|operand| b.unary(UnaryOp::Freeze, operand));
        let mut traps = b.icmp_imm(IntPredicate::Eq, y, 0);
        let one = b.int(ty, 1);
        if is_signed(op) {
            let top = b.int(ty, i64::from(ty.bits()) - 1);
            let (least, minus_one) = (b.shl(one, top), b.int(ty, 0));
            let minus_one = b.sub(minus_one, one);
            let (is_least, negates) =
                (b.icmp(IntPredicate::Eq, x, least), b.icmp(IntPredicate::Eq, y, minus_one));
            let overflows = b.and(is_least, negates);
            traps = b.or(traps, overflows);
        }
        let y = b.select(traps, one, y);
        b.binary(op, x, y)
    }

    /// Exact, since the floats have more than eight bits to spare.
    fn divide_as_floats(&mut self, op: BinaryOp, x: Value, y: Value) -> Value {
        let b = &mut self.b;
        let (ty, signed) = (b.ty(x), is_signed(op));
        let is_short = ty.bits() <= 16;
        let float = if is_short { Type::F32 } else { Type::F64 };
        let (to_float, to_int) = if signed || is_short {
            (CastOp::SiToFp, CastOp::FpToSi)
        } else {
            (CastOp::UiToFp, CastOp::FpToUi)
        };
        let [dividend, divisor] = [x, y].map(|operand| {
            let whole = b.resize(operand, Type::I32, signed);
            b.cast(to_float, whole, b.ty(whole).with_element(float))
        });
        let quotient = if b.ty(y) == ty {
            b.fdiv(dividend, divisor)
        } else {
            // A reciprocal that is a little too large lands just past every whole quotient and short of the next.
            let above_one = b.float(float, 1.0 + if is_short { 2f64.powi(-20) } else { 2f64.powi(-48) });
            let reciprocal = b.fdiv(above_one, divisor);
            let reciprocal = b.splat(reciprocal, ty.lanes);
            b.fmul(dividend, reciprocal)
        };
        let quotient = b.cast(to_int, quotient, ty.with_element(Type::I32));
        let quotient = b.resize(quotient, ty, signed);
        if matches!(op, BinaryOp::UDiv | BinaryOp::SDiv) {
            return quotient;
        }
        let y = if b.ty(y) == ty { y } else { b.splat(y, ty.lanes) };
        let product = b.mul(quotient, y);
        b.sub(x, product)
    }
}
