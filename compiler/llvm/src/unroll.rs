//! Finds the loops whose unrolling would turn a private array into plain values.

use rustc_hash::FxHashSet;

use crate::loops::Loops;
use crate::raw::{Label, Opcode, Unit, Val};
use crate::vocabulary::intrinsic_base;

/// Under the pass that only unrolls fully, this raises the size limit from the default to the hinted one.
pub const WITHIN_BUDGET: &str = "llvm.loop.unroll.enable";

/// Larger arrays would only become spills.
const LARGEST_ARRAY: u64 = 768;

pub fn hint_array_loops<'c>(unit: &Unit<'c>, function: Val<'c>, loops: &Loops<'c>) {
    let arrays = function.blocks().take(1).flat_map(Label::instructions).filter(|instruction| {
        instruction.opcode() == Some(Opcode::LLVMAlloca)
            && unit.size_of(instruction.allocated_type()) <= LARGEST_ARRAY
    });
    // An index that a branch chooses stays variable however far its loops are unrolled.
    let are_counters = |phis: &Vec<Val<'c>>| phis.iter().all(|phi| loops.is_header(phi.block()));
    for phi in arrays.filter_map(counters).filter(are_counters).flatten() {
        for (from, _) in phi.incoming().filter(|&(from, _)| loops.goes_back(from, phi.block())) {
            if !unit.has_metadata(from.terminator(), "llvm.loop") {
                unit.set_loop_property(from.terminator(), WITHIN_BUDGET);
            }
        }
    }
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
