//! Guards barriers. A work-group counts all its arrivals, so each barrier is one round of as many as it has items.

use ferrocl_builtins::{own_sub_group_size, volume};
use ferrocl_ir::builtin::Signature;
use ferrocl_ir::source::Number;
use ferrocl_ir::{
    AtomicOp, BinaryOp, Builder, GlobalId, IntPredicate, MathMode, Op, Ordering, Query, Scope, Type, Value,
};

use crate::Checker;
use crate::report::{MISSED_BARRIER, WRONG_BARRIER};

/// The count of arrivals, and then the phrase for the place of the latest.
pub const TALLY_BYTES: u64 = 16;
const LATEST_PLACE: i64 = 8;

pub fn clear_tally(b: &mut Builder, tally: GlobalId) {
    let (tally, id) = (b.emit(Op::Global(tally), Type::PTR, &[]), b.query(Query::LocalLinearId));
    let (is_first, zero) = (b.icmp_imm(IntPredicate::Eq, id, 0), b.int(Type::I64, 0));
    b.if_then(is_first, |b| b.store(tally, zero, 8));
    b.emit(Op::Barrier(Scope::WorkGroup), Type::VOID, &[]);
}

fn update(b: &mut Builder, op: AtomicOp, address: Value, operand: Value) -> Value {
    let atomic = Op::Atomic { op, order: Ordering::Relaxed, scope: Scope::WorkGroup };
    b.emit(atomic, b.ty(operand), &[address, operand])
}

impl Checker<'_> {
    /// Emits a barrier with its guard.
    pub(crate) fn guard_barrier(&mut self, b: &mut Builder, scope: Scope) -> Value {
        let (arrived, expected) = match self.tally.filter(|_| scope == Scope::WorkGroup) {
            Some(tally) => self.meet_group(b, tally),
            None => self.meet_sub_group(b, scope),
        };
        let is_short = b.icmp(IntPredicate::Ult, arrived, expected);
        b.if_then(is_short, |b| {
            let group = if scope == Scope::WorkGroup { "work-group" } else { "sub-group" };
            let mut operands = self.text.witness(b);
            operands.extend([self.text.phrase(b, group.into()), arrived, expected]);
            b.emit(Op::Host(&MISSED_BARRIER), Type::VOID, &operands);
        });
        b.undef(Type::I32)
    }

    /// Gives how many have arrived since this round began, and how many should have.
    fn meet_group(&mut self, b: &mut Builder, tally: GlobalId) -> (Value, Value) {
        let (tally, items) = (b.emit(Op::Global(tally), Type::PTR, &[]), volume(b, Query::LocalSize));
        let (one, here, latest) = (b.int(Type::I64, 1), self.text.here(b), b.ptr_offset(tally, LATEST_PLACE));
        let (ticket, there) =
            (update(b, AtomicOp::Add, tally, one), update(b, AtomicOp::Exchange, latest, here));
        let ahead = b.binary(BinaryOp::URem, ticket, items);
        let (follows, differs) =
            (b.icmp_imm(IntPredicate::Ne, ahead, 0), b.icmp(IntPredicate::Ne, there, here));
        let is_elsewhere = b.and(follows, differs);
        b.if_then(is_elsewhere, |b| {
            let operands = [self.text.witness(b), vec![there]].concat();
            b.emit(Op::Host(&WRONG_BARRIER), Type::VOID, &operands);
        });
        let round_start = b.sub(ticket, ahead);
        b.emit(Op::Barrier(Scope::WorkGroup), Type::VOID, &[]);
        let total = b.load(Type::I64, tally, 8);
        (b.sub(total, round_start), items)
    }

    fn meet_sub_group(&mut self, b: &mut Builder, scope: Scope) -> (Value, Value) {
        let signature = Signature { params: vec![Number::UINT.into()], returns: Number::UINT.into() };
        let one = b.int(Type::I32, 1);
        let arrived =
            ferrocl_builtins::call(b, "sub_group_reduce_add", &signature, MathMode::default(), &[one]);
        b.emit(Op::Barrier(scope), Type::VOID, &[]);
        (b.resize(arrived, Type::I64, false), own_sub_group_size(b, self.sub_group_size))
    }
}
