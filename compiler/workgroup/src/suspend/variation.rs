//! Which values of the emitted code are the same for all the batches of a group.

use cranelift_entity::{EntitySet, SecondaryMap};
use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Block, Function, Op, Value, Variable};

use super::Body;
use super::regions::Regions;
use super::uses::Uses;
use crate::analysis::address::split_root;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Variation {
    #[default]
    None,
    /// It comes from memory that all read. A valid kernel may steer to a barrier by it.
    ByMemory,
    ByBatch,
}

pub(super) struct Variations {
    pub values: SecondaryMap<Value, Variation>,
    pub variables: SecondaryMap<Variable, Variation>,
    /// The most that a branch within each region varies.
    control: SecondaryMap<Block, Variation>,
}

impl Variations {
    pub fn new(f: &Function, cfg: &Cfg, body: &Body, regions: &Regions) -> Variations {
        let (values, variables, control) = Default::default();
        let mut found = Variations { values, variables, control };
        body.position
            .into_iter()
            .chain([body.frame])
            .for_each(|variable| found.variables[variable] = Variation::ByBatch);
        // One batch would see what the one before it set.
        overwritten(f, cfg, regions)
            .iter()
            .for_each(|variable| found.variables[variable] = Variation::ByBatch);
        let runs_once = run_once(f, cfg, regions);
        while found.sweep(f, regions, &runs_once) {}
        found
    }

    /// Tells whether a variable or a region rose.
    fn sweep(&mut self, f: &Function, regions: &Regions, runs_once: &EntitySet<Block>) -> bool {
        let mut has_risen = false;
        let mut raise = |old: &mut Variation, new: Variation| {
            has_risen |= new > *old;
            *old = new.max(*old);
        };
        for &block in &regions.blocks {
            let region = regions.of[block].unwrap_or(block);
            for &value in &f[block].insts {
                let operands = f[value].args.iter().map(|&arg| self.values[arg]).max().unwrap_or_default();
                self.values[value] = match f[value].op {
                    Op::Get(variable) => self.variables[variable],
                    Op::Set(_) if f[f[value].args[0]].op == Op::Undef => continue,
                    Op::Set(variable) => {
                        let control =
                            if runs_once.contains(block) { Variation::None } else { self.control[region] };
                        raise(&mut self.variables[variable], operands.max(control));
                        continue;
                    }
                    Op::Phi(_) => operands.max(self.control[region]),
                    ref op if op.has_effect() => Variation::ByBatch,
                    // Each batch fills the stack's tables of lanes anew.
                    Op::Load(_) if matches!(f[split_root(f, f[value].args[0]).0].op, Op::Alloca { .. }) => {
                        Variation::ByBatch
                    }
                    Op::Load(_) | Op::MaskedLoad(_) | Op::Gather { .. } => operands.max(Variation::ByMemory),
                    _ => operands,
                };
            }
            if let Some(condition) = f[block].terminator.operand() {
                raise(&mut self.control[region], self.values[condition]);
            }
        }
        has_risen
    }
}

/// The variables that a region both sets and reads as it found them.
fn overwritten(f: &Function, cfg: &Cfg, regions: &Regions) -> EntitySet<Variable> {
    let (Uses { setters, readers }, mut found) = (Uses::of(f, &regions.blocks), EntitySet::new());
    for (variable, &block) in
        readers.iter().flat_map(|(variable, blocks)| blocks.iter().map(move |block| (variable, block)))
    {
        let near = || setters[variable].iter().filter(|&&setter| regions.of[setter] == regions.of[block]);
        if near().next().is_some() && !near().any(|&setter| setter != block && cfg.dominates(setter, block)) {
            found.insert(variable);
        }
    }
    found
}

/// The blocks that run exactly once in each batch's turn.
fn run_once(f: &Function, cfg: &Cfg, regions: &Regions) -> EntitySet<Block> {
    let (mut found, mut open_loops) = (EntitySet::new(), Vec::new());
    // Backwards, a loop is open from its latch to its header.
    for &block in regions.blocks.iter().rev() {
        let loops_back = |&next: &Block| !regions.entries.contains(next) && cfg.dominates(next, block);
        open_loops.extend(f[block].terminator.successors().into_iter().filter(loops_back));
        let last = regions.of[block].and_then(|region| regions.last[region]);
        if open_loops.is_empty() && last.is_some_and(|last| cfg.dominates(block, last)) {
            found.insert(block);
        }
        open_loops.retain(|&header| header != block);
    }
    found
}
