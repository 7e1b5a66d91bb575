//! Finds the buffers that a kernel only counts or combines into, such as histograms.

use ferrocl_ir::{AtomicOp, Module, Op, Ordering};
use rustc_hash::FxHashMap;

use crate::analysis::count_uses;
use crate::analysis::provenance::Provenance;
use crate::setup::{Accumulator, Param};

/// Nothing in the kernel may be able to tell when the updates land, so it must not synchronise through memory.
pub fn find(module: &Module, params: &[Param]) -> Vec<Accumulator> {
    use AtomicOp::*;
    let provenance = Provenance::new(module, params);
    let mut found: FxHashMap<u32, Option<Accumulator>> = FxHashMap::default();
    for (id, f) in &module.functions {
        let uses = count_uses(f);
        for value in f.insts() {
            let inst = &f[value];
            let update = match inst.op {
                Op::Fence { .. } | Op::Host(_) => return Vec::new(),
                Op::Atomic { .. } if provenance.class(id, inst.args[0]).is_unshared() => continue,
                Op::Atomic { order, .. } if order != Ordering::Relaxed || uses[value] > 0 => {
                    return Vec::new();
                }
                Op::Atomic { op: Add | Sub, .. } => Some(Add),
                Op::Atomic { op: op @ (And | Or | Xor | SMin | SMax | UMin | UMax), .. } => Some(op),
                Op::Load(access) if access.volatile => return Vec::new(),
                Op::Atomic { .. } | Op::Load(_) | Op::Store(_) | Op::Copy { .. } | Op::Fill { .. } => None,
                _ => continue,
            };
            for &pointer in inst.args.iter().filter(|&&arg| f[arg].ty.is_ptr()) {
                let class = provenance.class(id, pointer);
                if let Some((param, facts)) = class.buffer() {
                    let fits =
                        facts.tiny && facts.disjoint && !class.escapes && matches!(inst.ty.bits(), 32 | 64);
                    let wanted =
                        update.filter(|_| fits).map(|op| Accumulator { param, op, bits: inst.ty.bits() });
                    let entry = found.entry(param).or_insert(wanted);
                    *entry = entry.filter(|&old| Some(old) == wanted);
                }
            }
        }
    }
    let mut accumulators: Vec<Accumulator> = found.into_values().flatten().collect();
    accumulators.sort_by_key(|accumulator| accumulator.param);
    accumulators
}
