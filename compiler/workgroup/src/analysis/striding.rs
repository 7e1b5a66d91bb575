//! Loops in which the whole launch strides over an array. One batch alone would touch a little of every page,
//! so the batches take turns in them.

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{BinaryOp, Block, Function, Op, Query, Value};

use super::counter::step_of;
use super::nest::Nest;
use crate::Error;

pub fn striding_latches(f: &Function) -> Result<Vec<Block>, Error> {
    let strides = |header: Block| f.phis(header).filter_map(|phi| step_of(f, phi)).any(|step| grows_with_launch(f, step, 4));
    if !f.blocks.keys().any(strides) {
        return Ok(Vec::new());
    }
    let cfg = Cfg::new(f);
    let nest = Nest::new(f, &cfg)?;
    let is_plain = |index: usize| {
        let mut insts = nest.levels[index].nodes.iter().flat_map(|&block| &f[block].insts);
        // An inner loop or a barrier makes each iteration long enough by itself.
        !nest.levels.iter().any(|inner| inner.parent == Some(index))
            && insts.clone().any(|&value| matches!(f[value].op, Op::Load(_) | Op::Store(_)))
            && !insts.any(|&value| matches!(f[value].op, Op::Barrier(_)))
    };
    let loops = nest.levels.iter().enumerate().filter(|&(index, level)| level.depth == 1 && strides(level.nodes[0]) && is_plain(index));
    Ok(loops.filter_map(|(_, level)| level.nodes.last().copied()).collect())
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
