//! Cuts a batch's code into regions that have one entry and one way on, and loops over the batches in each.
//! The branches between regions are taken once for the whole group.

use cranelift_entity::{EntitySet, SecondaryMap};
use ferrocl_ir::IntPredicate::{Sle, Slt, Ule, Ult};
use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Block, Builder, Function, Op, Terminator};

use super::Body;
use super::saver::Saver;
use super::variation::{Variation, Variations};
use crate::analysis::counter::rises_with;

pub(super) struct Regions {
    /// The body's blocks but its end, each after its predecessors but those that loop back.
    pub blocks: Vec<Block>,
    pub entries: EntitySet<Block>,
    /// A region goes by its entry.
    pub of: SecondaryMap<Block, Option<Block>>,
    /// For each region, the last block that every way out passes.
    pub last: SecondaryMap<Block, Option<Block>>,
    /// The blocks whose branch chooses the next region.
    choosers: EntitySet<Block>,
}

impl Regions {
    fn new(f: &Function, cfg: &Cfg, body: &Body) -> Option<Regions> {
        let blocks =
            cfg.order.iter().copied().filter(|&block| block >= body.start && block != body.end).collect();
        let (entries, of, last, choosers) = Default::default();
        let mut regions = Regions { blocks, entries, of, last, choosers };
        regions.entries.extend(body.pauses.iter().map(|pause| pause.resume).chain([body.start, body.end]));
        loop {
            while regions.label(cfg) {}
            let forks = regions.find_forks(f, cfg);
            if forks.is_empty() {
                return Some(regions);
            }
            for block in forks {
                let Terminator::Branch(_, targets) = f[block].terminator else { return None };
                regions.choosers.insert(block);
                regions.entries.extend(targets);
            }
        }
    }

    /// Tells whether a block that two regions reach had to become an entry.
    fn label(&mut self, cfg: &Cfg) -> bool {
        self.of.clear();
        let mut has_grown = false;
        for round in 0..2 {
            for &block in &self.blocks {
                let mut from = cfg.predecessors[block].iter().filter_map(|&from| self.of[from]);
                let first = from.next();
                if from.any(|other| Some(other) != first) && !(round > 0 && has_grown) {
                    has_grown |= self.entries.insert(block);
                }
                self.of[block] = if self.entries.contains(block) { Some(block) } else { first };
            }
        }
        has_grown
    }

    /// The branches at which a region's ways to different regions part.
    fn find_forks(&mut self, f: &Function, cfg: &Cfg) -> Vec<Block> {
        self.last.clear();
        let (mut target, mut forked) = (SecondaryMap::<Block, Option<Block>>::new(), EntitySet::new());
        for &block in &self.blocks {
            let Some(region) = self.of[block] else { continue };
            for next in
                f[block].terminator.successors().into_iter().filter(|&next| self.entries.contains(next))
            {
                let mut above = std::iter::successors(self.last[region].or(Some(block)), |&above| {
                    cfg.immediate_dominator[above]
                });
                self.last[region] = above.find(|&above| cfg.dominates(above, block));
                if *target[region].get_or_insert(next) != next {
                    forked.insert(region);
                }
            }
        }
        forked
            .iter()
            .filter_map(|region| self.last[region])
            .filter(|&block| !self.choosers.contains(block))
            .collect()
    }
}

/// Gives the size of a frame, or changes nothing if the batches may part ways.
pub(super) fn run(b: &mut Builder, body: &Body) -> Option<u64> {
    if body.pauses.iter().any(|pause| pause.is_yield) {
        return None;
    }
    let cfg = Cfg::new(b);
    let regions = Regions::new(b, &cfg, body)?;
    let variations = Variations::new(b, &cfg, body, &regions);
    let may_part = |block: Block| {
        b[block].terminator.operand().is_some_and(|value| variations.values[value] == Variation::ByBatch)
    };
    let entries: Vec<Block> =
        regions.blocks.iter().copied().filter(|&block| regions.entries.contains(block)).collect();
    if regions.choosers.iter().any(may_part) || entries.iter().any(|&entry| b.phis(entry).next().is_some()) {
        return None;
    }

    let fades = |&block: &Block| {
        let Some(condition) = b[block].terminator.operand().map(|condition| &b[condition]) else {
            return false;
        };
        matches!(condition.op, Op::ICmp(Slt | Sle | Ult | Ule))
            && variations.values[condition.args[1]] == Variation::None
            && rises_with(b, condition.args[0], &|value| b[value].op == Op::Get(body.position[0]))
    };
    let fading: Vec<Block> = regions.blocks.iter().copied().filter(fades).collect();

    let before = b.block;
    let survives = |value, home, block| {
        regions.of[home] == regions.of[block] || variations.values[value] == Variation::None
    };
    let saver = Saver::new(body, &cfg, regions.blocks.clone(), body.batches.private_bytes, &survives);
    let frame_bytes = saver.save(b, &entries, &|variable| variations.variables[variable] != Variation::None);

    let mut members: SecondaryMap<Block, Vec<Block>> = SecondaryMap::new();
    regions.blocks.iter().for_each(|&block| members[regions.of[block].unwrap_or(block)].push(block));
    let mut openings = SecondaryMap::with_default(body.end);
    entries.iter().for_each(|&entry| openings[entry] = b.new_block());
    b[before].terminator = Terminator::Jump(openings[body.start]);
    for entry in entries {
        let is_gate = |&&gate: &&Block| {
            let (Terminator::Branch(_, [open, _]), Some(last)) = (&b[gate].terminator, regions.last[entry])
            else {
                return false;
            };
            let is_idle = |&block: &Block| {
                b[block]
                    .insts
                    .iter()
                    .all(|&value| !b[value].op.has_effect() || matches!(b[value].op, Op::Set(_)))
            };
            regions.of[gate] == Some(entry)
                && cfg.dominates(gate, last)
                && cfg.predecessors[*open] == [gate]
                && members[entry].iter().all(|block| cfg.dominates(*open, *block) || is_idle(block))
        };
        // If the region does nothing for one batch, it does nothing for any later one.
        let is_open = fading.iter().find(is_gate).and_then(|&gate| b[gate].terminator.operand());
        let (turn_end, mut way_on) = (b.new_block(), Terminator::Unreachable);
        for &block in &members[entry] {
            if regions.choosers.contains(block) {
                way_on = std::mem::replace(&mut b[block].terminator, Terminator::Jump(turn_end));
                continue;
            }
            for next in b[block]
                .terminator
                .successors_mut()
                .into_iter()
                .filter(|next| regions.entries.contains(**next))
            {
                way_on = Terminator::Jump(std::mem::replace(next, turn_end));
            }
        }
        way_on.successors_mut().into_iter().for_each(|next| *next = openings[*next]);
        let turn = |b: &mut Builder| {
            b.jump(entry);
            b.block = turn_end;
            frame_bytes
        };
        let is_per_batch = |op: &Op| match *op {
            Op::Get(variable) => body.is_batch_variable(variable),
            Op::Set(_) => false,
            _ => op.has_effect(),
        };
        b.block = openings[entry];
        if members[entry].iter().flat_map(|&block| &b[block].insts).any(|&value| is_per_batch(&b[value].op)) {
            body.each_batch(b, is_open, turn);
        } else {
            turn(b);
        }
        b.terminate(way_on);
    }
    b.block = body.end;
    Some(frame_bytes)
}
