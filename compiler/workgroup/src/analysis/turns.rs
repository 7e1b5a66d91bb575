//! Loops in which one batch alone would touch a little of every page, so that neighbouring batches take turns.

use cranelift_entity::EntitySet;
use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{BinaryOp, Block, Function, Op, Query, Value};

use super::counter::{advance, step_of, trip_count};
use super::nest::{Level, Nest};
use crate::Error;

/// A loop that covers this many bytes, in steps of at least `FAR_STEP`, is out of a core's own caches.
const FAR_BYTES: f32 = (768 << 10) as f32;
const FAR_STEP: u64 = 1024;
const BLOCK_ITERATIONS: u16 = 32;

/// A batch lets the others run after every `period` iterations of the loop that ends in `latch`.
#[derive(Clone, Copy)]
pub struct Turn {
    pub latch: Block,
    pub period: u16,
}

/// The loops in which the whole launch strides over an array and, with `in_blocks`, those that walk down a column.
pub fn find(f: &Function, in_blocks: bool) -> Result<Vec<Turn>, Error> {
    let nest = Nest::new(f, &Cfg::new(f))?;
    let mut outer = EntitySet::<Block>::new();
    outer.extend(nest.levels.iter().filter_map(|level| Some(nest.levels[level.parent?].nodes[0])));
    let turn = |level: &Level| {
        let (header, latch) = (level.nodes[0], *level.nodes.last()?);
        let insts = || level.nodes.iter().flat_map(|&block| f[block].insts.iter().copied());
        let mut accesses =
            insts().filter(|&value| matches!(f[value].op, Op::Load(_) | Op::Store(_))).peekable();
        accesses.peek().filter(|_| !insts().any(|value| matches!(f[value].op, Op::Barrier(_))))?;
        if level.depth == 1
            && f.phis(header).filter_map(|phi| step_of(f, phi)).any(|step| grows_with_launch(f, step, 4))
        {
            return Some(Turn { latch, period: 1 });
        }
        let trips = trip_count(f, header, latch)
            .filter(|&trips| in_blocks && trips >= 4.0 * f32::from(BLOCK_ITERATIONS))?;
        let mut inside = EntitySet::new();
        inside.extend(insts());
        let is_far =
            |step: i64| step.unsigned_abs() >= FAR_STEP && trips * step.unsigned_abs() as f32 >= FAR_BYTES;
        let walks_far =
            accesses.any(|access| advance(f, header, &inside, f[access].args[0], true).is_some_and(is_far));
        walks_far.then_some(Turn { latch, period: BLOCK_ITERATIONS })
    };
    Ok(nest.levels[1..].iter().filter(|level| !outer.contains(level.nodes[0])).filter_map(turn).collect())
}

fn grows_with_launch(f: &Function, value: Value, depth: u32) -> bool {
    match f[value].op {
        Op::Query(Query::GlobalSize(0) | Query::NumGroups(0)) => true,
        Op::Cast(_) | Op::Binary(BinaryOp::Mul | BinaryOp::Shl | BinaryOp::And | BinaryOp::AShr) => {
            depth > 0 && f[value].args.iter().any(|&arg| grows_with_launch(f, arg, depth - 1))
        }
        _ => false,
    }
}
