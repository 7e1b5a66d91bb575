//! Hides from LLVM 22's code generator the patterns that it is known to get wrong. The numbers are its issues.

use ferrocl_abi::isa::Isa;
use ferrocl_ir::Type;

use crate::raw::Opcode::*;
use crate::raw::{Shape, Unit, Val};
use crate::vocabulary::{intrinsic_base, intrinsic_name};

/// It must follow the last pass.
pub fn apply<'c>(unit: &Unit<'c>, function: Val<'c>, isa: Isa) {
    for block in function.blocks() {
        let instructions: Vec<Val> = block.instructions().collect();
        let makes_shorts =
            instructions.iter().any(|&cut| cut.opcode() == Some(LLVMTrunc) && has_lanes_of(cut, 8..=16));
        for instruction in instructions {
            if isa == Isa::Avx512 && is_masked_store(instruction) {
                unit.go_before(instruction);
                instruction.set_operand(0, fenced(unit, instruction.operand(0)));
            } else if isa == Isa::Avx512 && may_test_signs(instruction) {
                unit.go_before(instruction);
                instruction.set_operand(1, fenced(unit, instruction.operand(1)));
            } else if (isa == Isa::Avx512 && is_bit_blend(instruction))
                || (makes_shorts && is_shifted_product(instruction))
            {
                let users: Vec<Val> = instruction.users().collect();
                unit.go_before(instruction.next());
                let hidden = fenced(unit, instruction);
                for user in users {
                    let uses = (0..).zip(user.operands()).filter(|&(_, operand)| operand == instruction);
                    uses.for_each(|(index, _)| user.set_operand(index, hidden));
                }
            }
        }
    }
}

/// 179489: a truncation is folded into the store, which then writes the untruncated value if only one lane is on.
fn is_masked_store(call: Val) -> bool {
    call.opcode() == Some(LLVMCall)
        && intrinsic_base(call.callee().name()) == Some("masked.store")
        && has_lanes_of(call.operand(0), 8..=32)
}

/// 198197: the signs of a short vector go straight to a general register, though their mask is still wanted.
fn may_test_signs(comparison: Val) -> bool {
    comparison.opcode() == Some(LLVMICmp) && {
        let bound = comparison.operand(1);
        let is_short = matches!(bound.ty().shape(), Shape::Machine(ty) if ty.bytes() <= 32);
        is_short && bound.is_constant() && has_lanes_of(bound, 8..=64)
    }
}

/// 157929: a blend of bits by a constant gets the wrong truth table when a choice of lanes is folded into it.
fn is_bit_blend(blend: Val) -> bool {
    let picks_bits = |part: Val| part.opcode() == Some(LLVMAnd) && part.operands().any(Val::is_constant);
    let is_chosen = || blend.users().any(|user| user.opcode() == Some(LLVMSelect));
    match blend.opcode() {
        Some(LLVMCall) => {
            intrinsic_base(blend.callee().name()) == Some("copysign") && is_vector(blend) && is_chosen()
        }
        _ if !has_lanes_of(blend, 8..=64) => false,
        Some(LLVMOr | LLVMAdd) => blend.operands().all(picks_bits),
        Some(LLVMXor) => blend.operands().any(picks_bits),
        // Half a blend, which a choice between it and zero parts from the rest.
        Some(LLVMAnd) => picks_bits(blend) && is_chosen(),
        _ => false,
    }
}

/// 218844: the high bits of a product of short factors lose their sign on the way to 16 bits.
fn is_shifted_product(product: Val) -> bool {
    product.opcode() == Some(LLVMMul)
        && has_lanes_of(product, 64..=64)
        && product.users().any(|user| matches!(user.opcode(), Some(LLVMLShr | LLVMAShr | LLVMFreeze)))
}

fn is_vector(value: Val) -> bool {
    matches!(value.ty().shape(), Shape::Machine(ty) if ty.is_vector())
}

fn has_lanes_of(value: Val, bits: std::ops::RangeInclusive<u16>) -> bool {
    matches!(value.ty().shape(), Shape::Machine(ty) if ty.is_vector() && ty.is_int() && bits.contains(&ty.bits()) && ty.bits().is_power_of_two())
}

/// The same value, from behind a fence. That emits no instruction, but exists only for floats.
fn fenced<'c>(unit: &Unit<'c>, value: Val<'c>) -> Val<'c> {
    let Shape::Machine(ty) = value.ty().shape() else { return value };
    let words = (u32::from(ty.lanes) * u32::from(ty.bits())).div_ceil(32);
    let (padded, floats) =
        (ty.with_lanes((words * 32 / u32::from(ty.bits())) as u16), Type::F32.with_lanes(words as u16));
    let resized = |value, from: Type, to: Type| {
        let picks = (0..to.lanes).map(|lane| u32::from(lane.min(from.lanes - 1)));
        if from == to { value } else { unit.shuffle(value, value, picks) }
    };
    // A poison lane would spoil the float that it shares with others.
    let value = if ty.bits() < 32 { unit.freeze(value) } else { value };
    let value = unit.cast(LLVMBitCast, resized(value, ty, padded), floats);
    let value = unit.call_named(&intrinsic_name("arithmetic.fence", &[floats]), floats, &[value]);
    resized(unit.cast(LLVMBitCast, value, padded), padded, ty)
}
