//! Estimates the cycles that one batch takes. The figures only have to rank tiles, so they are round.

mod operation;

use cranelift_entity::SecondaryMap;
use ferrocl_abi::isa::Isa;
use ferrocl_ir::{Block, FuncId, Module, Op, Terminator, Type, Value};
use rustc_hash::FxHashMap;

use crate::KERNEL;
use crate::analysis::Analysis;
use crate::analysis::counter::{step_of, trip_count};
use crate::analysis::groups;
use crate::analysis::provenance::Provenance;
use crate::analysis::shape::Lanes;
use crate::analysis::turns::Turn;
use crate::setup::Setup;

/// The guess for a loop of unknown length.
pub const UNKNOWN_TRIPS: f32 = 32.0;
/// How many operations the processor looks ahead, and so how far one batch overlaps the next.
const WINDOW: f32 = 120.0;
/// The operations that a late built-in becomes.
pub const BUILTIN_SIZE: usize = 20;
/// A loop of more operations than this no longer fits the cache of decoded ones.
const DECODED: f32 = 2000.0;
/// Putting one batch aside and taking up the next.
const TURN: f32 = 20.0;
/// The mask registers that a loop can carry beside its temporaries.
const MASKS: f32 = 4.0;
const MISPREDICTION: f32 = 12.0;

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub cycles: f32,
    /// Whether no loop's length was guessed.
    pub bounded: bool,
    /// Whether data decides when lanes leave a loop.
    pub diverges: bool,
}

pub struct Estimator<'a> {
    pub module: &'a Module,
    pub analysis: &'a Analysis<'a>,
    pub provenance: &'a Provenance,
    pub setup: &'a Setup<'a>,
    pub suspends: bool,
    pub turns: &'a [Turn],
    pub trips: &'a FxHashMap<Block, f32>,
}

/// The operations of a function and of all that it calls, each call counted.
pub fn size(module: &Module) -> SecondaryMap<FuncId, usize> {
    fn visit(module: &Module, id: FuncId, sizes: &mut SecondaryMap<FuncId, usize>) -> usize {
        if sizes[id] == 0 {
            let f = &module.functions[id];
            let weigh = |value: Value| match f[value].op {
                Op::Call(callee) => visit(module, callee, sizes),
                Op::Builtin(_) => BUILTIN_SIZE,
                _ => 1,
            };
            sizes[id] = f.insts().map(weigh).fold(1, usize::saturating_add);
        }
        sizes[id]
    }
    let mut sizes = SecondaryMap::new();
    visit(module, KERNEL, &mut sizes);
    sizes
}

impl Estimator<'_> {
    pub fn batch(&self) -> Cost {
        let (analysis, f) = (self.analysis, self.analysis.function);
        let sizes = size(self.module);
        let mut costs = vec![0.0; analysis.nest.levels.len()];
        let mut bounded = !f.insts().any(|value| {
            matches!(f[value].op, Op::Call(_) | Op::Host(_) | Op::Copy { .. } | Op::Fill { .. })
        });
        for (index, level) in analysis.nest.levels.iter().enumerate().rev() {
            let schedule = &analysis.schedule.levels[index];
            let (mut own, mut inner) = (Vec::new(), 0.0);
            let mut shares: Vec<f32> = Vec::new();
            for (place, &node) in level.nodes.iter().enumerate() {
                let from =
                    |&from: &usize| shares[from] * if self.is_two_way(index, from) { 0.7 } else { 1.0 };
                let share = if place == 0 {
                    1.0
                } else {
                    schedule.steps[place].predecessors.iter().map(from).sum::<f32>().min(1.0)
                };
                shares.push(share);
                match analysis.nest.inner_loop(index, node) {
                    Some(inner_loop) if self.trips.contains_key(&node) => inner += costs[inner_loop],
                    Some(inner_loop) => inner += share * costs[inner_loop],
                    None => own.push((node, share)),
                }
            }
            let turn =
                self.turns.iter().find(|turn| self.suspends && level.nodes.last() == Some(&turn.latch));
            let once = self.iteration(&own, index, &sizes)
                + inner
                + turn.map_or(0.0, |turn| TURN / f32::from(turn.period));
            let trips = if index == 0 {
                Some(1.0)
            } else {
                trip_count(f, level.nodes[0], level.nodes[level.nodes.len() - 1])
            };
            bounded &= trips.is_some();
            let trips = self.trips.get(&level.nodes[0]).copied().or(trips);
            let waits =
                if schedule.is_divergent { 1.0 + 0.12 * (analysis.tile.items() as f32).log2() } else { 1.0 };
            costs[index] = once * waits * trips.unwrap_or(UNKNOWN_TRIPS)
                + if trips.is_some() { 1.0 } else { MISPREDICTION };
        }
        // Masks in general registers are slow, and there are too few of those.
        let has_masks =
            analysis.schedule.levels.iter().flat_map(|level| &level.steps).any(|step| step.is_divergent);
        Cost {
            cycles: costs[0] * if has_masks && analysis.tile.width == 1 { 2.0 } else { 1.0 },
            bounded,
            diverges: analysis.has_uneven_loop(),
        }
    }

    /// Whether the batch takes just one of two ways on from a place, neither of which leaves.
    fn is_two_way(&self, index: usize, place: usize) -> bool {
        let (analysis, nest) = (self.analysis, &self.analysis.nest);
        let successors = nest.successors(analysis.function, index, place);
        let stays = |&next: &Block| {
            nest.levels[index].exit != Some(next)
                && !analysis.function[next].terminator.successors().is_empty()
        };
        !analysis.schedule.levels[index].steps[place].is_divergent
            && successors.len() == 2
            && successors.iter().all(stays)
    }

    /// One pass through a level's own blocks: bound by throughput or by a chain of latencies.
    fn iteration(&self, blocks: &[(Block, f32)], index: usize, sizes: &SecondaryMap<FuncId, usize>) -> f32 {
        let (analysis, f) = (self.analysis, self.analysis.function);
        let tile = analysis.tile;
        let carried: Vec<Value> =
            blocks.iter().take(index.min(1)).flat_map(|&(header, _)| f.phis(header)).collect();
        // How long after the start each value is ready, and how long after the last iteration's results.
        let mut ready: SecondaryMap<Value, (f32, Option<f32>)> = SecondaryMap::new();
        carried.iter().filter(|&&phi| step_of(f, phi).is_none()).for_each(|&phi| ready[phi].1 = Some(0.0));
        let (mut throughput, mut operations, mut longest) = (0.0, 0.0, 0f32);
        for &(block, share) in blocks {
            let groups = groups::find(analysis, self.provenance, KERNEL, block);
            for &value in &f[block].insts[if block == blocks[0].0 { carried.len() } else { 0 }..] {
                let (cycles, latency) = self.operation(value, groups.get(&value), sizes);
                let copies = analysis.shape(value).spread.copies(tile) as f32;
                throughput += share * cycles * copies;
                operations += copies * (cycles * 2.5).max(1.0);
                let operands = || f[value].args.iter().map(|&arg| ready[arg]);
                let after_start = operands().map(|ready| ready.0).fold(0.0, f32::max) + latency;
                ready[value] = (
                    after_start,
                    operands().filter_map(|ready| ready.1).reduce(f32::max).map(|at| at + latency),
                );
                longest = longest.max(after_start);
            }
            if let Terminator::Branch(condition, _) = f[block].terminator {
                let on_data = ready[condition].0 > 5.0;
                throughput += share
                    * match analysis.shape(condition).lanes {
                        Lanes::Uniform if on_data && tile.width == 1 => 0.25 * MISPREDICTION,
                        _ if analysis.shape(condition).spread.copies(tile) > 1 => 1.0 + tile.vectors() as f32,
                        Lanes::Uniform => 0.5,
                        _ => 2.0,
                    };
            }
        }
        let recurrence =
            carried.iter().flat_map(|&phi| &f[phi].args).filter_map(|&arg| ready[arg].1).fold(0.0, f32::max);
        let recurrence = recurrence + if analysis.schedule.levels[index].is_divergent { 8.0 } else { 0.0 };
        let registers = if self.setup.isa == Isa::Avx512 { 28.0 } else { 13.0 };
        // Lanes that leave a divergent loop keep their results in registers, and each vector has a mask to keep up.
        let is_divergent = analysis.schedule.levels[index].is_divergent;
        let results = analysis.nest.levels[index]
            .exit
            .filter(|_| is_divergent)
            .into_iter()
            .flat_map(|exit| f.phis(exit));
        let kept: f32 = results.map(|phi| self.registers_of(phi)).sum();
        if is_divergent && tile.width > 1 {
            throughput += 0.3 * (kept + tile.vectors() as f32);
        }
        if self.setup.isa == Isa::Avx512
            && tile.width > 1
            && analysis.schedule.levels[index].steps.iter().any(|step| step.is_divergent)
        {
            throughput += (tile.vectors() as f32 - MASKS).max(0.0) * if is_divergent { 1.5 } else { 0.5 };
        }
        let pressure = (self.pressure(blocks) + kept).max(registers);
        let throughput =
            throughput * (1.0 + 0.4 * (1.0 - registers / pressure)) + 0.7 * (pressure - registers);
        // What a loop carries is used all through it, so spilling that costs most.
        let held: f32 = carried.iter().map(|&phi| self.registers_of(phi)).sum::<f32>() + kept;
        let throughput = throughput
            * (5.0 - 4.0 * registers / held.max(registers)).min(2.5)
            * if operations > DECODED { 1.1 + 0.8 * (1.0 - registers / pressure) } else { 1.0 };
        let latency = recurrence.max(longest * (operations / WINDOW).min(1.0));
        // A loop that is close to both bounds reaches neither.
        throughput.max(latency) + 0.3 * throughput.min(latency)
    }

    fn registers(&self, ty: Type) -> f32 {
        (ty.with_lanes(ty.lanes * self.analysis.tile.width).bytes() as f32
            / self.setup.isa.vector_bytes() as f32)
            .max(1.0)
    }

    /// The vector registers that all the copies of a value fill.
    fn registers_of(&self, value: Value) -> f32 {
        let (shape, ty) = (self.analysis.shape(value), self.analysis.function[value].ty);
        let is_vector = (shape.lanes == Lanes::Varying || ty.is_vector()) && ty.bits() > 1 && !ty.is_ptr();
        if is_vector { self.registers(ty) * shape.spread.copies(self.analysis.tile) as f32 } else { 0.0 }
    }

    /// The most vector registers that these blocks' own values fill at once.
    fn pressure(&self, blocks: &[(Block, f32)]) -> f32 {
        let f = self.analysis.function;
        let order: Vec<Value> = blocks.iter().flat_map(|block| f[block.0].insts.iter().copied()).collect();
        let mut last_use: SecondaryMap<Value, usize> = SecondaryMap::new();
        for (at, &value) in order.iter().enumerate() {
            let at = if matches!(f[value].op, Op::Phi(_)) && at < f[blocks[0].0].insts.len() {
                order.len()
            } else {
                at
            };
            f[value].args.iter().for_each(|&arg| last_use[arg] = last_use[arg].max(at));
        }
        let mut freed = vec![0.0; order.len() + 2];
        let (mut live, mut most) = (0.0, 0f32);
        for (at, &value) in order.iter().enumerate() {
            live -= freed[at];
            let registers = self.registers_of(value);
            freed[last_use[value].max(at + 1)] += registers;
            live += registers;
            most = most.max(live);
        }
        most
    }
}
