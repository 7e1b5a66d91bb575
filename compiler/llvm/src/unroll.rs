//! Finds the loops whose unrolling would turn a private array into plain values.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::raw::{Label, Opcode, Unit, Val};
use crate::vocabulary::intrinsic_base;

/// Under the pass that only unrolls fully, this raises the size limit from the default to the hinted one.
pub const WITHIN_BUDGET: &str = "llvm.loop.unroll.enable";

/// Larger arrays would only become spills.
const LARGEST_ARRAY: u64 = 1024;

/// The reachable blocks, each after all its predecessors but those that loop back.
pub fn reverse_post_order(function: Val<'_>) -> Vec<Label<'_>> {
    let mut order = Vec::new();
    let mut stack: Vec<_> = function.blocks().take(1).map(|entry| (entry, entry.successors())).collect();
    let mut seen = FxHashSet::default();
    while let Some((block, successors)) = stack.last_mut() {
        match successors.next_back() {
            Some(next) if seen.insert(next) => stack.push((next, next.successors())),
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

/// Hints those loops, and tells whether the function has any loop.
pub fn hint_array_loops<'c>(unit: &Unit<'c>, function: Val<'c>) -> bool {
    let order = reverse_post_order(function);
    let rank: FxHashMap<Label, usize> = order.iter().copied().zip(0..).collect();
    let goes_back = |from: Label<'c>, to: Label<'c>| rank.get(&from) >= rank.get(&to);
    if !order.iter().any(|&block| block.successors().any(|next| goes_back(block, next))) {
        return false;
    }
    let arrays = order[0].instructions().filter(|instruction| {
        instruction.opcode() == Some(Opcode::LLVMAlloca)
            && unit.size_of(instruction.allocated_type()) <= LARGEST_ARRAY
    });
    for phi in arrays.filter_map(counters).flatten() {
        for (from, _) in phi.incoming().filter(|&(from, _)| goes_back(from, phi.block())) {
            if !unit.has_metadata(from.terminator(), "llvm.loop") {
                unit.set_loop_property(from.terminator(), WITHIN_BUDGET);
            }
        }
    }
    true
}

/// The phis that addresses into `array` depend on, unless it escapes or they depend on anything else.
fn counters(array: Val<'_>) -> Option<Vec<Val<'_>>> {
    use Opcode::*;
    let mut seen = FxHashSet::from_iter([array]);
    let (mut pointers, mut indices, mut phis) = (vec![array], Vec::new(), Vec::new());
    while let Some(pointer) = pointers.pop() {
        for user in pointer.users() {
            match user.opcode()? {
                LLVMLoad | LLVMICmp => continue,
                LLVMStore if user.operand(0) != pointer => continue,
                LLVMCall if intrinsic_base(user.callee().name()).is_some() => continue,
                LLVMGetElementPtr | LLVMPHI | LLVMSelect if !seen.insert(user) => continue,
                LLVMGetElementPtr => indices.extend(user.operands().skip(1)),
                LLVMPHI => phis.push(user),
                LLVMSelect => {}
                _ => return None,
            }
            pointers.push(user);
        }
    }
    while let Some(index) = indices.pop() {
        if index.is_constant() || !seen.insert(index) {
            continue;
        }
        match index.opcode()? {
            LLVMLoad if is_constant_table(index.operand(0)) => indices.push(index.operand(0)),
            LLVMLoad => return None,
            LLVMCall if intrinsic_base(index.callee().name()).is_none() => return None,
            opcode => {
                phis.extend((opcode == LLVMPHI).then_some(index));
                indices.extend(index.operands());
            }
        }
    }
    Some(phis)
}

fn is_constant_table(mut pointer: Val) -> bool {
    while pointer.opcode() == Some(Opcode::LLVMGetElementPtr) {
        pointer = pointer.operand(0);
    }
    pointer.is_constant()
}
