//! Estimates the cycles that one batch takes. The figures only have to rank tiles, so they are round.

use cranelift_entity::SecondaryMap;
use ferrocl_abi::isa::Isa;
use ferrocl_ir::builtin::Stage;
use ferrocl_ir::{BinaryOp, Block, FuncId, Module, Op, Terminator, Type, UnaryOp, Value};

use rustc_hash::FxHashMap;

use crate::KERNEL;
use crate::analysis::Analysis;
use crate::analysis::counter::{step_of, trip_count};
use crate::analysis::groups::{self, Group, Pattern};
use crate::analysis::provenance::Provenance;
use crate::analysis::shape::Lanes;
use crate::analysis::table::Table;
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

    /// The cycles that one copy keeps the processor busy, and its latency.
    fn operation(
        &self,
        value: Value,
        group: Option<&Group>,
        sizes: &SecondaryMap<FuncId, usize>,
    ) -> (f32, f32) {
        use BinaryOp::*;
        let (analysis, f) = (self.analysis, self.analysis.function);
        let (inst, width) = (&f[value], f32::from(analysis.tile.width));
        let has_vectors = inst.ty.is_vector() || inst.args.iter().any(|&arg| f[arg].ty.is_vector());
        let is_scalar = analysis.shape(value).lanes != Lanes::Varying && !has_vectors;
        let is_shared = |index: usize| analysis.shape(inst.args[index]).lanes == Lanes::Uniform;
        let widest = inst
            .args
            .iter()
            .map(|&arg| f[arg].ty)
            .chain([inst.ty])
            .max_by_key(|ty| ty.bytes())
            .unwrap_or(inst.ty);
        let registers = if is_scalar { 1.0 } else { self.registers(widest) };
        let unit = if is_scalar && !inst.ty.is_float() {
            0.2
        } else {
            registers * if inst.ty.is_float() { 0.4 } else { 0.3 }
        };
        let lanes = if is_scalar { 1.0 } else { width };
        match &inst.op {
            Op::Phi(_) | Op::Query(_) | Op::Alloca { .. } | Op::Unary(UnaryOp::Freeze) | Op::Fence { .. } => {
                (0.0, 0.0)
            }
            Op::PtrAdd => (0.1, 0.0),
            Op::Cast(_) if widest == Type::I64 && inst.ty.is_int() => (0.1, 0.0),
            Op::Load(_) | Op::Store(_) if is_shared(0) => (0.4 * registers, 5.0),
            Op::Load(_) | Op::Store(_) => group.map_or((0.0, 8.0), |group| {
                let (cycles, latency) = self.access(group);
                (cycles * self.crowding(group), latency)
            }),
            Op::Atomic { .. } => {
                let each = if self.provenance.class(KERNEL, inst.args[0]).is_unshared() { 2.0 } else { 15.0 };
                let (merged, spread) = (each + 2.0 * width.log2(), analysis.shape(inst.args[0]).spread);
                let share = spread.copies(analysis.tile) as f32 / analysis.tile.vectors() as f32;
                if width == 1.0 {
                    (each - 1.0, each)
                } else if is_shared(0) {
                    (1.0 + merged * share, each)
                } else {
                    (each * width, each)
                }
            }
            Op::Barrier(_) => (if self.suspends { 4.0 } else { 0.0 }, 0.0),
            &Op::Call(callee) => (sizes[callee] as f32 * if width > 1.0 { 0.6 } else { 0.3 }, 0.0),
            Op::Host(_) | Op::Copy { .. } | Op::Fill { .. } => (30.0 * lanes, 0.0),
            Op::Builtin(call) if call.stage == Stage::CrossLane => (4.0, 12.0),
            Op::Builtin(_) => (BUILTIN_SIZE as f32 * unit, 2.0 * BUILTIN_SIZE as f32),
            Op::Binary(FDiv) | Op::Unary(UnaryOp::Sqrt) => {
                (if is_scalar { 3.0 } else { 6.0 * registers }, 14.0)
            }
            Op::Binary(UDiv | SDiv | URem | SRem) if f.constant(inst.args[1]).is_some() => (6.0 * unit, 8.0),
            Op::Binary(UDiv | SDiv | URem | SRem) => (if is_scalar { 7.0 } else { 12.0 * registers }, 20.0),
            Op::Ternary(_) if inst.ty.is_int() && !is_scalar && self.setup.isa < Isa::Avx512 => {
                (3.0 * unit, 3.0)
            }
            // A mask that covers several registers is joined from parts, or split into them.
            Op::ICmp(_) | Op::FCmp(_) | Op::Select if self.setup.isa == Isa::Avx512 && registers > 1.0 => {
                (unit + 0.5 * (registers - 1.0), 5.0)
            }
            Op::Extract | Op::Insert => (1.0, 3.0),
            Op::Cast(_) if registers > 2.0 => (2.0 * unit, 4.0),
            Op::Binary(Mul) => (1.5 * unit, 4.0),
            _ if inst.ty.is_float() && inst.op != Op::Select => (unit, 4.0),
            _ => (unit, if is_scalar { 1.0 } else { 2.0 }),
        }
    }

    /// How much an access suffers from the number of places in memory that the tile follows at once.
    fn crowding(&self, group: &Group) -> f32 {
        let (analysis, tile) = (self.analysis, self.analysis.tile);
        let pointer = analysis.function[group.leader.0].args[0];
        let (shape, class) = (analysis.shape(pointer), self.provenance.class(KERNEL, pointer));
        let places = match group.pattern(shape.lanes.affine().map(|affine| affine.stride)) {
            _ if class.is_unshared() || group.is_crosswise(analysis) => 1.0,
            Pattern::Scattered if shape.lanes != Lanes::Varying => {
                (shape.spread.copies(tile) * usize::from(tile.width)) as f32 / 16.0
            }
            _ if shape.spread.rows => 2.0 * f32::from(tile.rows),
            _ => 1.0,
        };
        // Lanes that are whole pages apart compete for one set of the cache.
        let collides =
            shape.lanes.affine().is_some_and(|affine| affine.stride != 0 && affine.stride % 2048 == 0);
        (1.0 + 0.2 * places.max(1.0).log2())
            * if collides && !group.is_crosswise(analysis) { 1.5 } else { 1.0 }
    }

    fn table(&self, group: &Group) -> Option<Table> {
        let load = &self.analysis.function[group.leader.0];
        let Op::Load(access) = load.op else { return None };
        let class = self.provenance.class(KERNEL, load.args[0]);
        Table::of(class, self.module, self.setup, load.ty, access, group.members.len())
    }

    fn access(&self, group: &Group) -> (f32, f32) {
        let (analysis, f) = (self.analysis, self.analysis.function);
        let (leader, width) = (group.leader.0, f32::from(analysis.tile.width));
        let affine = analysis.shape(f[leader].args[0]).lanes.affine();
        let (registers, used) =
            (self.registers(Type::int(8 * group.field_bytes as u16)), group.members.len() as f32);
        let (whole, single) = if group.is_store { (1.3, 2.2) } else { (1.0, 1.4) };
        let pieces = (group.fields as f32 * group.field_bytes as f32 / 16.0).ceil().min(used);
        let by_record = pieces * width * whole + used * registers;
        match group.pattern(affine.map(|affine| affine.stride)) {
            _ if group.is_crosswise(analysis) => {
                let rows = f32::from(analysis.tile.rows);
                // A lane that takes a whole cache line at once has it fetched only once.
                let lines = 2.0 * width / (rows * group.field_bytes as f32 / 64.0).min(1.0) / 16.0;
                (
                    (rows * group.field_bytes as f32 / 16.0).ceil() * width * whole / rows
                        + registers
                        + lines,
                    20.0,
                )
            }
            Pattern::Uniform => (used, 8.0),
            Pattern::Strided(pitch) => {
                let pitch = pitch.abs() as f32;
                let shuffled = registers * pitch * (whole + 0.5 * pitch.log2());
                (
                    if self.setup.isa < Isa::Avx512 && pitch >= 4.0 && group.field_bytes >= 4 {
                        by_record
                    } else {
                        shuffled
                    },
                    8.0,
                )
            }
            Pattern::Scattered if let Some(table) = self.table(group) => {
                (used * self.registers(table.unit) * (1.0 + table.permutations() as f32), 12.0)
            }
            Pattern::Scattered if used == 1.0 => {
                (single * width * if group.field_bytes < 4 { 1.3 } else { 1.0 }, 20.0 + width)
            }
            Pattern::Scattered => (by_record + if affine.is_some() { 0.0 } else { width }, 20.0 + width),
        }
    }
}
