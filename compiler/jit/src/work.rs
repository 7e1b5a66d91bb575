//! Guesses at a launch's work before anything is compiled.

use cranelift_entity::{EntitySet, SecondaryMap};
use ferrocl_ir::{FuncId, Function, Module, Op, Value, Variable, cfg};
use ferrocl_workgroup::KERNEL;

use crate::Request;
use crate::facts::{ArgFacts, Facts, extent_of};
use crate::source::Source;

const BUILTIN_WEIGHT: u64 = 20;
/// Loops are taken to run as often as the largest integer argument in their tests says, within these bounds.
const TRIPS: std::ops::RangeInclusive<u64> = 32..=1024;
const OPERATIONS_PER_BYTE: u64 = 4;

#[derive(Clone, Copy, Default)]
pub struct Weight {
    /// Of one work-item, each counted once.
    operations: u64,
    has_loops: bool,
    /// A bit for each parameter, modulo 64, that the test of a loop depends on.
    bounds: u64,
}

impl Weight {
    pub fn of(module: &Module) -> Weight {
        weigh(module, KERNEL, &mut SecondaryMap::new())
    }

    fn is_bound(&self, param: usize) -> bool {
        self.bounds >> (param % 64) & 1 == 1
    }
}

fn sets_of(f: &Function) -> SecondaryMap<Variable, Vec<Value>> {
    let mut sets = SecondaryMap::<_, Vec<_>>::new();
    for value in f.insts() {
        if let Op::Set(variable) = f[value].op {
            sets[variable].push(value);
        }
    }
    sets
}

fn weigh(module: &Module, id: FuncId, known: &mut SecondaryMap<FuncId, Weight>) -> Weight {
    if known[id].operations == 0 {
        let (f, mut seen) = (&module.functions[id], EntitySet::new());
        let mut tests = Vec::new();
        let mut has_loops = false;
        for block in cfg::reverse_post_order(f) {
            seen.insert(block);
            for header in f[block].terminator.successors().into_iter().filter(|&next| seen.contains(next)) {
                has_loops = true;
                tests.extend([header, block].into_iter().filter_map(|end| f[end].terminator.operand()));
            }
        }
        let (mut bounds, mut sets) = (0, sets_of(f));
        let operations = |value: Value| match f[value].op {
            Op::Call(callee) => {
                let callee = weigh(module, callee, known);
                has_loops |= callee.has_loops;
                let arguments = (0..).zip(&f[value].args).filter(|(index, _)| callee.is_bound(*index));
                tests.extend(arguments.map(|(_, &argument)| argument));
                callee.operations
            }
            Op::Builtin(_) | Op::Atomic { .. } => BUILTIN_WEIGHT,
            Op::Get(_) | Op::Set(_) => 0,
            _ => 1,
        };
        let operations = f.insts().map(operations).fold(1, u64::saturating_add);
        let mut visited = EntitySet::new();
        while let Some(value) = tests.pop() {
            match f[value].op {
                _ if !visited.insert(value) => {}
                Op::Param(index) => bounds |= 1 << (index % 64),
                Op::Get(variable) => tests.append(&mut sets[variable]),
                Op::Load(_) => {}
                _ => tests.extend(&f[value].args),
            }
        }
        known[id] = Weight { operations, has_loops, bounds };
    }
    known[id]
}

/// In operations.
pub fn guess(source: &Source, items: u64, facts: &Facts, request: &Request) -> u64 {
    let integers = facts.args.iter().enumerate().filter_map(|(index, arg)| match *arg {
        ArgFacts::Integer(value) if source.weight.is_bound(index) => Some(value),
        _ => None,
    });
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
