//! Checks the strides that the analysis only guessed. Scalar checks let the vector form die where it is not used.

use ferrocl_ir::{BinaryOp, CastOp, IntPredicate, Op, Type, UnaryOp, Value};

use super::{Emitter, Form};

impl Emitter<'_, '_> {
    pub(super) fn guess(&mut self, value: Value, vector: usize) -> Form {
        let (inst, stride) = (&self.source[value], self.stride(value));
        let is_plain = |&arg: &Value| {
            let reach = |stride: i64| stride.unsigned_abs().saturating_mul(self.tile.width.into());
            let ty = self.source[arg].ty;
            let affine = self.shape(arg).lanes.affine();
            ty.is_int()
                && ty.bits() >= 16
                && affine.is_some_and(|a| a.loose_bits == 0 && reach(a.stride) < 1 << 15)
        };
        if !inst.args.iter().all(is_plain) || matches!(inst.op, Op::Unary(_)) {
            let lanes = self.on_lanes(value, vector);
            let lanes = self.b.unary(UnaryOp::Freeze, lanes);
            let first = self.b.extract(lanes, 0);
            let holds = self.follows(lanes, first, stride);
            return Form { first: Some(first), lanes: Some(lanes), holds: Some(holds) };
        }
        let first = self.on_first(value, vector);
        let mut holds = self.check(value, vector, first);
        for &arg in &inst.args {
            let operand_holds = self.holds(arg, vector);
            holds = self.b.and(holds, operand_holds);
        }
        let holds = self.b.unary(UnaryOp::Freeze, holds);
        let lanes = if super::divide::is_division(&inst.op) {
            self.choose(holds, |e| vec![e.ramp(first, stride)], |e| vec![e.on_lanes(value, vector)])[0]
        } else {
            self.on_lanes(value, vector)
        };
        Form { first: Some(first), lanes: Some(lanes), holds: Some(holds) }
    }

    /// Whether `lanes` go from `first` by `stride`.
    pub(super) fn follows(&mut self, lanes: Value, first: Value, stride: i64) -> Value {
        let expected = self.ramp(first, stride);
        let same = self.b.icmp(IntPredicate::Eq, lanes, expected);
        let all = self.b.all(same);
        self.b.unary(UnaryOp::Freeze, all)
    }

    fn check(&mut self, value: Value, vector: usize, first: Value) -> Value {
        use BinaryOp::*;
        use IntPredicate::*;
        let inst = &self.source[value];
        let is_swapped = matches!(inst.op, Op::Binary(SMin | SMax | UMin | UMax | And | Or | Xor))
            && self.stride(inst.args[0]) == 0;
        let moving = inst.args[usize::from(is_swapped)];
        let ends = [self.first(moving, vector), self.last(moving, vector)];
        let [low, high] = if self.stride(moving) < 0 { [ends[1], ends[0]] } else { ends };
        let signed = matches!(inst.op, Op::Cast(CastOp::SExt) | Op::Binary(SMin | SMax | SDiv | SRem));
        let at_most = if signed { Sle } else { Ule };
        let in_order = self.b.icmp(at_most, low, high);
        let Op::Binary(op) = inst.op else { return in_order };
        let other = self.first(inst.args[usize::from(!is_swapped)], vector);
        let keeps_stride = self.stride(value) == self.stride(moving);
        let b = &mut self.b;
        let also = match op {
            SMin | UMin => b.icmp(at_most, high, other),
            SMax | UMax => b.icmp(at_most, other, low),
            UDiv | SDiv | URem | SRem => {
                let is_remainder = matches!(op, URem | SRem) && low == ends[0];
                let into_period = if is_remainder {
                    first
                } else {
                    self.divide(if signed { SRem } else { URem }, low, other)
                };
                let b = &mut self.b;
                let (room, reach) = (b.sub(other, into_period), b.sub(high, low));
                let fits = b.icmp(Ult, reach, room);
                let signs = b.or(low, other);
                let is_positive = if signed { b.icmp_imm(Sge, signs, 0) } else { b.int(Type::BOOL, 1) };
                b.and(fits, is_positive)
            }
            _ => {
                // Every bit up to the highest in which the ends differ may vary.
                let (differing, ones) = (b.xor(low, high), b.int(b.ty(low), -1));
                let differing = b.binary_imm(Or, differing, 1);
                let same = b.unary(UnaryOp::Clz, differing);
                let varying = b.lshr(ones, same);
                let disturbed = match op {
                    LShr | AShr => b.lshr(varying, other),
                    And if keeps_stride => {
                        let cleared = b.not(other);
                        b.and(varying, cleared)
                    }
                    _ => b.and(varying, other),
                };
                return b.icmp_imm(Eq, disturbed, 0);
            }
        };
        self.b.and(in_order, also)
    }
}
