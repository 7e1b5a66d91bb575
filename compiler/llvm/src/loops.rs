//! The order of an LLVM function's blocks, and the loops that it shows.

use ferrocl_ir::cfg;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::raw::{Label, Val};

/// The reachable blocks, each after all its predecessors but those that loop back.
pub fn reverse_post_order(function: Val<'_>) -> Vec<Label<'_>> {
    let mut seen = FxHashSet::default();
    let order = |entry| cfg::order_from(entry, Label::successors, |block| seen.insert(block));
    function.blocks().next().map(order).unwrap_or_default()
}

pub struct Loops<'c> {
    rank: FxHashMap<Label<'c>, usize>,
    headers: FxHashSet<Label<'c>>,
    /// For each loop in order, a block from which control enters it.
    pub entries: Vec<Label<'c>>,
}

impl<'c> Loops<'c> {
    pub fn of(function: Val<'c>) -> Loops<'c> {
        let order = reverse_post_order(function);
        let mut loops = Loops {
            rank: order.iter().copied().zip(0..).collect(),
            headers: FxHashSet::default(),
            entries: Vec::new(),
        };
        let edges = || order.iter().flat_map(|&from| from.successors().map(move |to| (from, to)));
        let mut headers: FxHashSet<Label> =
            edges().filter(|&(from, to)| loops.goes_back(from, to)).map(|edge| edge.1).collect();
        loops.headers = headers.clone();
        loops.entries = edges().filter(|edge| headers.remove(&edge.1)).map(|edge| edge.0).collect();
        loops
    }

    pub fn is_header(&self, block: Label<'c>) -> bool {
        self.headers.contains(&block)
    }

    pub fn goes_back(&self, from: Label<'c>, to: Label<'c>) -> bool {
        self.rank.get(&from) >= self.rank.get(&to)
    }
}
