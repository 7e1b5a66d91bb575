//! Keeps LLVM's time in proportion on functions with very many loops or branches.

use cranelift_entity::SecondaryMap;
use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Block, Function, Terminator, Type};

use crate::loops::Loops;
use crate::raw::Unit;

const LOOPS_BETWEEN_STOPS: usize = 16;
const MOST_BRANCHES_ABOVE: u32 = 200;

/// For each load that it hoists, `licm` searches back to the last write, in time that is quadratic in the loops on the
/// way. A call that only seems to write ends the search.
pub fn add_stops<'c>(unit: &Unit<'c>, loops: &Loops<'c>) {
    for block in loops.entries.iter().skip(LOOPS_BETWEEN_STOPS).step_by(LOOPS_BETWEEN_STOPS) {
        unit.go_before(block.terminator());
        unit.call_named("llvm.sideeffect", Type::VOID, &[]);
    }
}

/// For each `freeze`, `instcombine` reads all the branches that dominate it many times over.
pub fn is_too_deep_to_combine(function: &Function) -> bool {
    if function.blocks.len() <= MOST_BRANCHES_ABOVE as usize {
        return false;
    }
    let (cfg, mut above) = (Cfg::new(function), SecondaryMap::<Block, u32>::new());
    cfg.order.iter().any(|&block| {
        if let Some(parent) = cfg.immediate_dominator[block] {
            above[block] =
                above[parent] + u32::from(matches!(function[parent].terminator, Terminator::Branch(..)));
        }
        above[block] > MOST_BRANCHES_ABOVE
    })
}
