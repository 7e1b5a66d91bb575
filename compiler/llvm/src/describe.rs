//! Keeps the descriptions of variables true across barriers.

use cranelift_entity::SecondaryMap;
use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Block, Function, Op, Value};

/// Other work-items run during a barrier and describe their own variables, so each says again where its are.
pub fn repeat_after_barriers(function: &mut Function) {
    let cfg = Cfg::new(function);
    let mut own: SecondaryMap<Block, Vec<Value>> = SecondaryMap::new();
    for &block in &cfg.order {
        for value in std::mem::take(&mut function[block].insts) {
            function[block].insts.push(value);
            match function[value].op {
                Op::Describe(_) => own[block].push(value),
                Op::Barrier(_) => {
                    let above: Vec<Block> =
                        std::iter::successors(Some(block), |&block| cfg.immediate_dominator[block]).collect();
                    for &earlier in above.into_iter().rev().flat_map(|block| &own[block]) {
                        let again = function.values.push(function[earlier].clone());
                        function[block].insts.push(again);
                    }
                }
                _ => {}
            }
        }
    }
}
