//! Each batch notes where it stands, and the batches take turns in rounds until all have ended.

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{BinaryOp, Block, Builder, IntPredicate, Terminator, Type, Value, Variable};

use super::Body;
use super::saver::Saver;

/// A batch's state is 0 at the start, then the number of the pause: even for a barrier and odd for a yield.
const ENDED: i64 = -2;
/// The bits of what a round saw.
const SAW_BARRIER: i64 = 1;
const SAW_YIELD: i64 = 2;

/// Gives the size of a frame.
pub(super) fn run(b: &mut Builder, body: &Body) -> u64 {
    let (nothing, last) = (b.int(Type::I32, 0), b.blocks.next_key());
    let (seen, mut frame_bytes) = (b.variable(nothing), 0);
    b.repeat(|b| {
        let before = b.get(seen);
        b.set(seen, nothing);
        frame_bytes = body.each_batch(b, None, |b| {
            let next = dispatch(b, body, before, seen);
            let (cfg, resumes) =
                (Cfg::new(b), body.pauses.iter().map(|pause| pause.resume).collect::<Vec<_>>());
            let blocks =
                cfg.order.iter().copied().filter(|block| (body.start..last).contains(block)).collect();
            // A use that its definition no longer dominates can follow a pause.
            let survives = |_, home, block| cfg.dominates(home, block);
            let used = body.batches.private_bytes + u64::from(Type::I32.bytes());
            let frame_bytes =
                Saver::new(body, &cfg, blocks, used, &survives)
                    .save(b, &resumes, &|variable| variable != seen);
            b.block = next;
            frame_bytes
        });
        let seen = b.get(seen);
        b.icmp_imm(IntPredicate::Ne, seen, 0)
    });
    frame_bytes
}

/// Goes to where the batch stands, and from each pause to the block that it gives. `before` is what the last
/// round saw, which is nothing in the first.
fn dispatch(b: &mut Builder, body: &Body, before: Value, seen: Variable) -> Block {
    let frame = b.get(body.frame);
    let state_at = b.ptr_offset(frame, body.batches.private_bytes as i64);
    let (stored, start) = (b.load(Type::I32, state_at, 4), b.int(Type::I32, 0));
    let is_first = b.icmp_imm(IntPredicate::Eq, before, 0);
    let (state, next) = (b.select(is_first, start, stored), b.new_block());
    let note = |b: &mut Builder, sight: Value| {
        let so_far = b.get(seen);
        let all = b.or(so_far, sight);
        b.set(seen, all);
    };
    if body.pauses.iter().any(|pause| pause.is_yield) {
        let (others_poll, polls) =
            (b.binary_imm(BinaryOp::LShr, before, 1), b.binary_imm(BinaryOp::And, state, 1));
        let (waits, goes_on) = (b.icmp(IntPredicate::Ugt, others_poll, polls), b.new_block());
        let sight = b.resize(waits, Type::I32, false);
        note(b, sight);
        b.branch(waits, next, goes_on);
        b.block = goes_on;
    }
    let (switch, mut cases) = (b.block, vec![(0, body.start)]);
    let mut leave = |block: Block, state: i64, sight: i64| {
        b.block = block;
        let [state, sight] = [state, sight].map(|number| b.int(Type::I32, number));
        b.store(state_at, state, 4);
        note(b, sight);
        b.jump(next);
    };
    leave(body.end, ENDED, 0);
    for pause in &body.pauses {
        let state = 2 * cases.len() as u64 + u64::from(pause.is_yield);
        cases.push((state, pause.resume));
        leave(pause.block, state as i64, if pause.is_yield { SAW_YIELD } else { SAW_BARRIER });
    }
    b[switch].terminator = Terminator::Switch { value: state, cases, default: next };
    next
}
