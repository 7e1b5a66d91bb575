//! Guesses at a launch's work before anything is compiled.

use cranelift_entity::{EntitySet, SecondaryMap};
use ferrocl_ir::{Block, FuncId, Module, Op, Value, cfg};
use ferrocl_workgroup::KERNEL;

use crate::Request;
use crate::facts::{ArgFacts, Facts, extent_of};
use crate::source::Source;

const BUILTIN_WEIGHT: u64 = 20;
/// Loops are taken to run as often as the largest integer argument says, within these bounds.
const TRIPS: std::ops::RangeInclusive<u64> = 32..=1024;
const OPERATIONS_PER_BYTE: u64 = 4;

#[derive(Clone, Copy, Default)]
pub struct Weight {
    /// Of one work-item, each counted once.
    operations: u64,
    has_loops: bool,
}

impl Weight {
    pub fn of(module: &Module) -> Weight {
        weigh(module, KERNEL, &mut SecondaryMap::new())
    }
}

fn weigh(module: &Module, id: FuncId, known: &mut SecondaryMap<FuncId, Weight>) -> Weight {
    if known[id].operations == 0 {
        let (f, mut seen) = (&module.functions[id], EntitySet::new());
        let closes_loop = |block: Block| {
            seen.insert(block) && f[block].terminator.successors().iter().any(|&next| seen.contains(next))
        };
        let mut has_loops = cfg::reverse_post_order(f).into_iter().any(closes_loop);
        let operations = |value: Value| match f[value].op {
            Op::Call(callee) => {
                let callee = weigh(module, callee, known);
                has_loops |= callee.has_loops;
                callee.operations
            }
            Op::Builtin(_) | Op::Atomic { .. } => BUILTIN_WEIGHT,
            Op::Get(_) | Op::Set(_) => 0,
            _ => 1,
        };
        let operations = f.insts().map(operations).fold(1, u64::saturating_add);
        known[id] = Weight { operations, has_loops };
    }
    known[id]
}

/// In operations.
pub fn guess(source: &Source, items: u64, facts: &Facts, request: &Request) -> u64 {
    let integers = facts
        .args
        .iter()
        .filter_map(|arg| if let &ArgFacts::Integer(value) = arg { Some(value) } else { None });
    let trips = if source.weight.has_loops {
        integers.max().unwrap_or(0).clamp(*TRIPS.start(), *TRIPS.end())
    } else {
        1
    };
    let computed = items.saturating_mul(source.weight.operations).saturating_mul(trips);
    let bytes: u64 =
        request.arguments.iter().filter_map(extent_of).map(|(start, end)| (end - start) as u64).sum();
    // A launch may touch only a little of large buffers.
    computed.saturating_add(bytes.saturating_mul(OPERATIONS_PER_BYTE).min(computed.saturating_mul(8)))
}
