//! Unrolls a loop in which each work-item walks its own row, so that neighbouring elements are fetched together.

use cranelift_entity::EntitySet;
use ferrocl_ir::{BinaryOp, Block, Builder, Function, IntPredicate, Op, Terminator, Type, Value};
use rustc_hash::FxHashMap;

use crate::analysis::counter::{Counted, advance, step_of};
use crate::analysis::groups::accessed_type;

pub const FACTOR: i64 = 4;

/// Whether an access moves on by its own size in each iteration of a loop that is one block.
pub fn walks(f: &Function, body: Block, access: Value, is_small: bool) -> bool {
    let mut inside = EntitySet::new();
    inside.extend(f[body].insts.iter().copied());
    let size = u64::from(accessed_type(f, access).bytes());
    advance(f, body, &inside, f[access].args[0], is_small).is_some_and(|bytes| bytes.unsigned_abs() == size)
}

/// Puts an unrolled copy in front of a loop that is one block, and gives the copy. The loop does what is left.
pub fn unroll(f: &mut Function, preheader: Block, body: Block) -> Option<Block> {
    let Counted { counter, step, limit, goes_on } = Counted::of(f, body, body)?;
    let Terminator::Branch(condition, targets) = f[body].terminator else { return None };
    let exit = targets[usize::from(targets[0] == body)];
    let is_plain = matches!(goes_on, IntPredicate::Slt | IntPredicate::Ult | IntPredicate::Ne)
        && f[counter].ty.bits() >= 32;
    if !is_plain
        || !(1..1 << 16).contains(&step)
        || f[body].insts.contains(&limit)
        || !matches!(f[preheader].terminator, Terminator::Jump(_))
    {
        return None;
    }
    let (phis, results): (Vec<Value>, Vec<Value>) = (f.phis(body).collect(), f.phis(exit).collect());
    let from = |f: &Function, phis: &[Value], block| {
        phis.iter().map(|&phi| f.incoming(phi, block)).collect::<Option<Vec<_>>>()
    };
    let (starts, nexts, outcomes) =
        (from(f, &phis, preheader)?, from(f, &phis, body)?, from(f, &results, body)?);
    let (rest, place) = (f[body].insts[phis.len()..].to_vec(), phis.iter().position(|&phi| phi == counter)?);
    let b = &mut Builder { block: preheader, loc: f[condition].loc, function: f };
    let [before, unrolled, after, resume, finished] = [(); 5].map(|()| b.new_block());
    let has_room = |b: &mut Builder, at: Value| {
        let (is_below, left) = (b.icmp(goes_on, at, limit), b.sub(limit, at));
        let is_far = b.icmp_imm(IntPredicate::Ugt, left, (FACTOR - 1) * step);
        b.and(is_below, is_far)
    };
    let enters = has_room(b, starts[place]);
    b.branch(enters, before, resume);
    b.block = before;
    b.enter(unrolled);
    let copies: Vec<Value> =
        starts.iter().map(|&start| b.emit(Op::Phi(vec![before]), b.ty(start), &[start])).collect();
    let (mut current, mut renamed) = (copies.clone(), FxHashMap::default());
    for round in 1..=FACTOR {
        renamed.extend(phis.iter().copied().zip(current));
        for &value in &rest {
            let mut inst = b[value].clone();
            inst.args.iter_mut().for_each(|arg| *arg = renamed.get(arg).copied().unwrap_or(*arg));
            let copy = b.values.push(inst);
            b[unrolled].insts.push(copy);
            renamed.insert(value, copy);
        }
        // Counters go by constants from the phi, so that the addresses can be told to be neighbours.
        let next = |index: usize| match step_of(b, phis[index]).and_then(|step| b.signed_constant(step)) {
            Some(step) if b.ty(copies[index]) == Type::PTR => {
                b.ptr_offset(copies[index], step.wrapping_mul(round))
            }
            Some(step) => b.binary_imm(BinaryOp::Add, copies[index], step.wrapping_mul(round)),
            None => renamed.get(&nexts[index]).copied().unwrap_or(nexts[index]),
        };
        current = (0..phis.len()).map(next).collect();
    }
    copies.iter().zip(&current).for_each(|(&phi, &next)| b.add_incoming(phi, unrolled, next));
    let again = has_room(b, current[place]);
    b.branch(again, unrolled, after);

    let leaving =
        |b: &mut Builder, from: Block, value: Value| b.emit(Op::Phi(vec![from]), b.ty(value), &[value]);
    b.block = after;
    let carried: Vec<Value> = current.iter().map(|&value| leaving(b, unrolled, value)).collect();
    let early: Vec<Value> = outcomes
        .iter()
        .map(|value| leaving(b, unrolled, renamed.get(value).copied().unwrap_or(*value)))
        .collect();
    let has_more = b.icmp(goes_on, carried[place], limit);
    b.branch(has_more, resume, exit);
    b.block = resume;
    for (index, &phi) in phis.iter().enumerate() {
        let start = b.emit(Op::Phi(vec![preheader, after]), b.ty(phi), &[starts[index], carried[index]]);
        (b[phi].op, b[phi].args) = (Op::Phi(vec![resume, body]), [start, nexts[index]].into_iter().collect());
    }
    b.jump(body);
    b[body].terminator =
        Terminator::Branch(condition, targets.map(|to| if to == body { body } else { finished }));
    b.block = finished;
    for (index, &result) in results.iter().enumerate() {
        let late = leaving(b, body, outcomes[index]);
        (b[result].op, b[result].args) =
            (Op::Phi(vec![after, finished]), [early[index], late].into_iter().collect());
    }
    b.jump(exit);
    Some(unrolled)
}
