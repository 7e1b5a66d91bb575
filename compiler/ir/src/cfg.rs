//! The control-flow graph of a function.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use petgraph::algo::dominators::simple_fast;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::{Block, Function};

/// The reachable blocks, each after all its predecessors but those that loop back.
pub fn reverse_post_order(function: &Function) -> Vec<Block> {
    if function.is_declaration() {
        return Vec::new();
    }
    let mut seen = EntitySet::new();
    seen.insert(Function::ENTRY);
    order_from(
        Function::ENTRY,
        |block| function[block].terminator.successors().into_iter(),
        |block| seen.insert(block),
    )
}

/// The reverse post-order of any graph. `is_new` is asked of each edge's target, and says yes once for each node.
pub fn order_from<Node: Copy, Edges: DoubleEndedIterator<Item = Node>>(
    entry: Node,
    successors_of: impl Fn(Node) -> Edges,
    mut is_new: impl FnMut(Node) -> bool,
) -> Vec<Node> {
    let (mut order, mut stack) = (Vec::new(), vec![(entry, successors_of(entry))]);
    while let Some((block, successors)) = stack.last_mut() {
        match successors.next_back() {
            Some(next) if is_new(next) => stack.push((next, successors_of(next))),
            Some(_) => {}
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

/// Edges and dominators among the reachable blocks.
pub struct Cfg {
    pub order: Vec<Block>,
    /// Each is named once, however many edges it has.
    pub predecessors: SecondaryMap<Block, Vec<Block>>,
    pub immediate_dominator: SecondaryMap<Block, Option<Block>>,
    /// Where a block's subtree starts in a pre-order of the dominator tree, and its size.
    subtree: SecondaryMap<Block, (u32, u32)>,
}

impl Cfg {
    pub fn new(function: &Function) -> Cfg {
        let order = reverse_post_order(function);
        let mut predecessors: SecondaryMap<Block, Vec<Block>> = SecondaryMap::new();
        let mut graph = DiGraph::<(), ()>::new();
        let node = |block: Block| NodeIndex::new(block.index());
        for _ in function.blocks.keys() {
            graph.add_node(());
        }
        for &block in &order {
            for next in function[block].terminator.successors() {
                if predecessors[next].last() != Some(&block) {
                    predecessors[next].push(block);
                    graph.add_edge(node(block), node(next), ());
                }
            }
        }
        let dominators = simple_fast(&graph, node(Function::ENTRY));
        let mut immediate_dominator = SecondaryMap::new();
        let mut subtree: SecondaryMap<Block, (u32, u32)> = SecondaryMap::new();
        for &block in order.iter().rev() {
            subtree[block].1 += 1;
            immediate_dominator[block] =
                dominators.immediate_dominator(node(block)).map(|n| Block::new(n.index()));
            if let Some(parent) = immediate_dominator[block] {
                subtree[parent].1 += subtree[block].1;
            }
        }
        let mut taken: SecondaryMap<Block, u32> = SecondaryMap::new();
        for &block in &order {
            if let Some(parent) = immediate_dominator[block] {
                subtree[block].0 = subtree[parent].0 + 1 + taken[parent];
                taken[parent] += subtree[block].1;
            }
        }
        Cfg { order, predecessors, immediate_dominator, subtree }
    }

    /// A reachable block dominates itself.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (start, size) = self.subtree[above];
        (start..start + size).contains(&self.subtree[below].0)
    }
}
