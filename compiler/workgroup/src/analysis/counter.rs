//! Loops that count.

use cranelift_entity::EntitySet;
use ferrocl_ir::{BinaryOp, Block, CastOp, Function, IntPredicate, Op, Terminator, Value};

use super::address::Sum;

/// What an iteration adds to a phi.
pub fn step_of(f: &Function, phi: Value) -> Option<Value> {
    let adds = |&&next: &&Value| {
        matches!(f[next].op, Op::Binary(BinaryOp::Add) | Op::PtrAdd) && f[next].args[0] == phi
    };
    f[phi].args.iter().find(adds).map(|&next| f[next].args[1])
}

/// A loop whose latch goes on while `counter + step` stands in the relation `goes_on` to `limit`.
pub struct Counted {
    pub counter: Value,
    pub step: i64,
    pub limit: Value,
    pub goes_on: IntPredicate,
}

impl Counted {
    /// For a test of the counter itself against a constant, the limit is moved on by one step.
    pub fn of(f: &mut Function, header: Block, latch: Block) -> Option<Counted> {
        let (counted, is_after_step) = Counted::roughly(f, header, latch)?;
        if is_after_step {
            return Some(counted);
        }
        let (ty, limit) = (f[counted.limit].ty, f.signed_constant(counted.limit)?);
        let moved = limit
            .checked_add(counted.step)
            .filter(|&moved| limit >= 0 && (0..i32::MAX.into()).contains(&moved))?;
        // The counter must not wrap on its way there.
        let start = f[counted.counter].args.iter().find_map(|&arg| f.signed_constant(arg))?;
        (0..=limit)
            .contains(&start)
            .then(|| Counted { limit: f.create(Op::Const(moved as u64), ty, &[]), ..counted })
    }

    /// Also tells whether it is the stepped counter that is tested.
    fn roughly(f: &Function, header: Block, latch: Block) -> Option<(Counted, bool)> {
        let Terminator::Branch(condition, [yes, _]) = f[latch].terminator else { return None };
        let (&Op::ICmp(predicate), &[x, y]) = (&f[condition].op, &f[condition].args[..]) else { return None };
        let predicate = if yes == header { predicate } else { predicate.negated() };
        [(x, y, predicate), (y, x, predicate.swapped())].into_iter().find_map(|(tested, limit, goes_on)| {
            let counter =
                f.phis(header).find(|&phi| phi == tested || f.incoming(phi, latch) == Some(tested))?;
            let step = f.signed_constant(step_of(f, counter)?).filter(|_| f[counter].ty.is_int())?;
            Some((Counted { counter, step, limit, goes_on }, tested != counter))
        })
    }
}

/// About how many iterations a loop between constants has.
pub fn trip_count(f: &Function, header: Block, latch: Block) -> Option<f32> {
    let (Counted { counter, step, limit, .. }, _) = Counted::roughly(f, header, latch)?;
    let start = f[counter].args.iter().find_map(|&arg| f.signed_constant(arg))?;
    let trips = (f.signed_constant(limit)? as f32 - start as f32) / step as f32;
    (trips >= 0.0 && trips.is_finite()).then_some(trips + 1.0)
}

/// The bytes by which an address moves in each iteration of the loop that holds `inside`.
pub fn advance(
    f: &Function,
    header: Block,
    inside: &EntitySet<Value>,
    pointer: Value,
    is_small: bool,
) -> Option<i64> {
    let step = |value: Value| {
        f.phis(header).find(|&phi| phi == value).and_then(|phi| f.signed_constant(step_of(f, phi)?))
    };
    Sum::of(f, pointer, is_small).terms.iter().try_fold(0i64, |sum, &(value, factor)| match step(value) {
        Some(step) => Some(sum.wrapping_add(step.wrapping_mul(factor))),
        None => (!inside.contains(value)).then_some(sum),
    })
}

/// Whether `value` is a small multiple of a local id, and so never wraps.
pub fn rises_with(f: &Function, value: Value, is_id: &dyn Fn(Value) -> bool) -> bool {
    let uncast = |mut value: Value| {
        while matches!(f[value].op, Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt))
            && f[value].ty.bits() >= 32
        {
            value = f[value].args[0];
        }
        value
    };
    let inst = &f[uncast(value)];
    match (&inst.op, inst.args.get(1).and_then(|&by| f.constant(by))) {
        (Op::Binary(BinaryOp::Shl), Some(0..=12)) | (Op::Binary(BinaryOp::Mul), Some(1..=4096)) => {
            is_id(uncast(inst.args[0]))
        }
        _ => is_id(uncast(value)),
    }
}
