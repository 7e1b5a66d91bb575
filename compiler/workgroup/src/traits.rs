//! What in a kernel limits the choice of tile.

use std::cell::LazyCell;

use ferrocl_ir::builtin::Stage;
use ferrocl_ir::{AtomicOp, Module, Op, Query, Scope};

use crate::analysis::groups::accessed_type;
use crate::analysis::provenance::Provenance;
use crate::analysis::turns::{self, Turn};
use crate::analysis::{count_uses, polling};
use crate::lower::ids::Mapping;
use crate::setup::{Setup, Space, Tile};
use crate::{Error, KERNEL};

/// Batches that take turns each need their own private memory.
const MOST_PRIVATE_IN_TURN: u64 = 256;

pub struct Traits {
    pub uses_sub_groups: bool,
    pub has_barriers: bool,
    pub has_calls: bool,
    pub has_narrow_accesses: bool,
    pub polls: bool,
    /// Work-items must reach its local atomics in the order of their ids.
    pub is_ordered: bool,
    /// Streaming stores would need a fence before each of its own.
    pub synchronises: bool,
    /// Whether a batch that polls must let the others run.
    yields: bool,
    /// Where batches take turns for the sake of the caches.
    pub turns: Vec<Turn>,
    pub size: usize,
    pub private_bytes: u64,
}

impl Traits {
    pub fn of(module: &Module, setup: &Setup) -> Result<Traits, Error> {
        let any = |test: &dyn Fn(&Op) -> bool| {
            module.functions.values().any(|f| f.insts().any(|value| test(&f[value].op)))
        };
        let (mut polls, provenance) = (false, LazyCell::new(|| Provenance::new(module, &setup.params)));
        for id in module.functions.keys() {
            let is_read_only = |pointer| {
                let class = provenance.class(id, pointer);
                class.buffer().is_some_and(|(_, facts)| facts.disjoint) && !class.is_written && !class.escapes
            };
            polls |= !polling::polling_latches(module, id, &is_read_only)?.is_empty();
        }
        let is_ordered = any(&|op| matches!(op, Op::Atomic { .. })) && {
            module.functions.iter().any(|(id, f)| {
                let uses = count_uses(f);
                f.insts().any(|value| match f[value].op {
                    Op::Atomic { op, .. } => {
                        (uses[value] > 0 || op == AtomicOp::FAdd)
                            && provenance.class(id, f[value].args[0]).is_unshared()
                    }
                    _ => false,
                })
            })
        };
        let uses_sub_groups = any(&|op| match op {
            Op::Builtin(call) => call.stage == Stage::CrossLane,
            op => *op == Op::Barrier(Scope::SubGroup),
        });
        let names_sub_groups = any(&|op| matches!(op, Op::Query(Query::SubGroupLane | Query::LocalLinearId)));
        let array_bytes =
            |op: &Op| if let &Op::Alloca { size, align } = op { size + u64::from(align) } else { 0 };
        let private_bytes =
            module.functions.values().flat_map(|f| f.insts().map(|value| array_bytes(&f[value].op))).sum();
        Ok(Traits {
            uses_sub_groups,
            has_barriers: any(&|op| matches!(op, Op::Barrier(scope) if *scope > Scope::SubGroup)),
            has_calls: module.functions.len() > 1,
            has_narrow_accesses: module.functions.values().any(|f| {
                f.insts().any(|value| {
                    matches!(f[value].op, Op::Load(_) | Op::Store(_)) && accessed_type(f, value).bytes() < 4
                })
            }),
            turns: if setup.thorough && !polls && private_bytes <= MOST_PRIVATE_IN_TURN {
                turns::find(&module.functions[KERNEL], setup.space == Space::Items)?
            } else {
                Vec::new()
            },
            polls,
            is_ordered,
            synchronises: any(&|op| matches!(op, Op::Atomic { .. } | Op::Fence { .. } | Op::Host(_))),
            yields: polls && setup.space == Space::Groups && (uses_sub_groups || names_sub_groups),
            size: crate::cost::size(module)[KERNEL],
            private_bytes,
        })
    }

    /// Whether batches take turns. A version that only mops up for another does so only where it must.
    pub fn suspends(&self, mapping: Mapping, tile: Tile, mops_up: bool) -> bool {
        let is_one_batch = mapping.ends().is_some_and(|ends| (0..3).all(|d| ends[d] <= tile.span()[d]));
        (self.has_barriers || self.yields || !(self.turns.is_empty() || mops_up)) && !is_one_batch
    }

    pub fn all_turns(&self, module: &Module) -> Result<Vec<Turn>, Error> {
        if !self.yields {
            return Ok(self.turns.clone());
        }
        Ok(polling::polling_latches(module, KERNEL, &|_| false)?
            .into_iter()
            .map(|latch| Turn { latch, period: 1 })
            .collect())
    }
}
