//! Keeps LLVM 22 from folding a truncation into a masked store. When only one lane of such a store is on, it
//! writes the untruncated value, and so overwrites the neighbours (llvm-project issue 179489).

use ferrocl_ir::Type;

use crate::raw::{Opcode, Shape, Unit, Val};
use crate::vocabulary::{intrinsic_base, intrinsic_name};

/// It must follow the last pass. The fence emits no instruction, but exists only for floats.
pub fn fence_values<'c>(unit: &Unit<'c>, function: Val<'c>) {
    let is_masked_store = |call: &Val| {
        call.opcode() == Some(Opcode::LLVMCall)
            && intrinsic_base(call.callee().name()) == Some("masked.store")
    };
    let stores: Vec<Val> =
        function.blocks().flat_map(|block| block.instructions()).filter(is_masked_store).collect();
    for store in stores {
        let Shape::Machine(ty) = store.operand(0).ty().shape() else { continue };
        if !ty.is_int() || ty.bits() == 64 {
            continue;
        }
        unit.go_before(store);
        let words = ty.bytes().div_ceil(4);
        let (padded, floats) =
            (ty.with_lanes((words * 32 / u32::from(ty.bits())) as u16), Type::F32.with_lanes(words as u16));
        let resized = |value, from: Type, to: Type| {
            let picks = (0..to.lanes).map(|lane| u32::from(lane.min(from.lanes - 1)));
            if from == to { value } else { unit.shuffle(value, value, picks) }
        };
        let value = unit.cast(Opcode::LLVMBitCast, resized(store.operand(0), ty, padded), floats);
        let value = unit.call_named(&intrinsic_name("arithmetic.fence", &[floats]), floats, &[value]);
        store.set_operand(0, resized(unit.cast(Opcode::LLVMBitCast, value, padded), padded, ty));
    }
}
