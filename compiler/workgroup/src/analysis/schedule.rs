//! The order in which a batch visits blocks when its lanes disagree.
//!
//! This is partial linearisation (Moll and Hack, 2018). A divergent branch goes to its earliest target and
//! defers the other; a uniform branch stays a branch, but never jumps past a deferred block.

use cranelift_entity::EntitySet;
use ferrocl_ir::{Block, Function};
use smallvec::SmallVec;

use super::nest::{Nest, Target};

/// One node of a level. Places index the level's nodes, and one past the last is its end.
#[derive(Clone, Default)]
pub struct Step {
    /// The later places at which other lanes may be waiting, in rising order.
    pub waiting: SmallVec<[usize; 4]>,
    pub is_divergent: bool,
    /// The first place that runs with the same lanes as this one.
    pub mask_owner: usize,
    pub predecessors: SmallVec<[usize; 2]>,
}

#[derive(Default)]
pub struct LevelSchedule {
    pub steps: Vec<Step>,
    /// Whether lanes may leave the loop in different iterations.
    pub is_divergent: bool,
}

pub struct Schedule {
    pub levels: Vec<LevelSchedule>,
    merging: EntitySet<Block>,
}

impl LevelSchedule {
    /// Where the batch goes from `place` when its lanes head for `targets`.
    pub fn next(&self, place: usize, targets: impl IntoIterator<Item = usize>) -> usize {
        targets
            .into_iter()
            .chain(self.steps[place].waiting.first().copied())
            .min()
            .unwrap_or(self.steps.len())
    }
}

impl Schedule {
    pub fn new(f: &Function, nest: &Nest, is_divergent: impl Fn(Block) -> bool) -> Schedule {
        let mut schedule = Schedule { levels: Vec::new(), merging: EntitySet::new() };
        for index in 0..nest.levels.len() {
            let level = schedule.linearise(f, nest, index, &is_divergent);
            schedule.levels.push(level);
        }
        schedule
    }

    /// Whether lanes may reach `block` by different edges or at different times.
    pub fn merges(&self, block: Block) -> bool {
        self.merging.contains(block)
    }

    fn linearise(
        &mut self,
        f: &Function,
        nest: &Nest,
        index: usize,
        diverges: impl Fn(Block) -> bool,
    ) -> LevelSchedule {
        let level = &nest.levels[index];
        let end = level.nodes.len();
        let mut result = LevelSchedule { steps: vec![Step::default(); end], is_divergent: false };
        let mut deferred = vec![false; end];
        // For each place, the furthest that a lane goes from it, and whether it may leave the loop.
        let mut reach = Vec::with_capacity(end);
        for (place, &node) in level.nodes.iter().enumerate() {
            let is_divergent = nest.inner_loop(index, node).is_none() && diverges(node);
            let waiting = result.steps[place].waiting.clone();
            let successors = nest.successors(f, index, place);
            let mut targets: SmallVec<[usize; 2]> = SmallVec::new();
            let mut exits = false;
            for &successor in &successors {
                match nest.target(index, successor) {
                    Target::Node(to) if targets.contains(&to) => {}
                    Target::Node(to) => {
                        targets.push(to);
                        result.steps[to].predecessors.push(place);
                        if waiting.contains(&to) {
                            self.merging.insert(successor);
                        }
                    }
                    Target::End => targets.push(end),
                    Target::Exit => exits = true,
                }
            }
            if successors.is_empty() {
                targets.push(end);
            }
            result.is_divergent |= exits && (is_divergent || !waiting.is_empty());
            result.steps[place].is_divergent = is_divergent;
            reach.push((targets.iter().copied().max().unwrap_or(place), exits));

            let mut defer = |targets: &[usize]| {
                let next = result.next(place, targets.iter().copied());
                for &later in targets.iter().chain(&waiting).filter(|&&later| later != next) {
                    let list = &mut result.steps[next].waiting;
                    if let Err(at) = list.binary_search(&later) {
                        list.insert(at, later);
                    }
                    if let Some(flag) = deferred.get_mut(later) {
                        *flag = true;
                    }
                }
            };
            if is_divergent {
                defer(&targets)
            } else {
                targets.chunks(1).for_each(&mut defer)
            }
            // A node with no lanes is skipped, as is the rest of the body when they have all left the loop.
            defer(&[]);
        }
        if let (true, Some(exit)) = (result.is_divergent, level.exit) {
            self.merging.insert(exit);
        }
        share_masks(&mut result, &level.dominators, &reach, &deferred);
        result
    }
}

fn share_masks(level: &mut LevelSchedule, dominators: &[usize], reach: &[(usize, bool)], deferred: &[bool]) {
    let mut lost_lanes = false;
    for place in 1..level.steps.len() {
        let loses = |exits: bool| exits && level.is_divergent;
        lost_lanes |= loses(reach[place - 1].1);
        let steps = &level.steps;
        let dominator = dominators[place];
        let owner = steps[dominator].mask_owner;
        let rejoins = || reach[dominator..place].iter().all(|&(to, exits)| to <= place && !loses(exits));
        let arrives_whole = |&from: &usize| !steps[from].is_divergent && steps[from].mask_owner == owner;
        level.steps[place].mask_owner = if steps[place].waiting.is_empty() && !lost_lanes {
            0
        } else if (!deferred[place] && steps[place].predecessors.iter().all(arrives_whole)) || rejoins() {
            owner
        } else {
            place
        };
    }
}
