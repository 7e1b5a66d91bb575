//! What the front end makes of constants and variables. What kernels compute is tested through the loader.

use std::collections::BTreeMap;

use ferrocl_ir::{Global, MathMode};
use ferrocl_spirv::{Options, translate};
use spirv::{AddressingModel, Decoration, MemoryModel, Op, StorageClass};

const HALF: u32 = 1;
const DOUBLE: u32 = 2;
const UINT: u32 = 3;
const POINTER: u32 = 4;
const VARIABLE: u32 = 5;
const CONSTANT: u32 = 6;
const CONVERTED: u32 = 7;
const GLOBAL: u32 = StorageClass::CrossWorkgroup as u32;

type Instruction<'a> = (Op, &'a [u32]);

/// The one variable of a module that has these instructions around its types.
fn variable(decorations: &[Instruction], declarations: &[Instruction]) -> Global {
    let model: &[Instruction] =
        &[(Op::MemoryModel, &[AddressingModel::Physical64 as u32, MemoryModel::OpenCL as u32])];
    let types: &[Instruction] = &[
        (Op::TypeFloat, &[HALF, 16]),
        (Op::TypeFloat, &[DOUBLE, 64]),
        (Op::TypeInt, &[UINT, 32, 0]),
        (Op::TypePointer, &[POINTER, GLOBAL, HALF]),
    ];
    let mut words = vec![spirv::MAGIC_NUMBER, 0x0001_0200, 0, CONVERTED + 1, 0];
    for (op, operands) in [model, decorations, types, declarations].concat() {
        words.push((operands.len() as u32 + 1) << 16 | op as u32);
        words.extend(operands);
    }
    let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
    let options = Options { math: MathMode::default(), uniform_groups: false, constants: &BTreeMap::new() };
    translate(&bytes, options).unwrap().globals.values().next().unwrap().clone()
}

#[test]
fn a_constant_can_give_the_alignment() {
    let global = variable(
        &[(Op::DecorateId, &[VARIABLE, Decoration::AlignmentId as u32, CONSTANT])],
        &[(Op::Constant, &[UINT, CONSTANT, 4096]), (Op::Variable, &[POINTER, VARIABLE, GLOBAL])],
    );
    assert_eq!(global.align, 4096);
}

#[test]
fn every_bit_of_a_constant_counts_in_rounding_it_to_half() {
    let (tie, least_tie) = (1.0 + 1.0 / 2048.0_f64, 1.0 / f64::from(1 << 25));
    let cases: [(f64, u16); 6] = [
        (tie.next_down(), 0x3c00),
        (tie, 0x3c00),
        (tie.next_up(), 0x3c01),
        (least_tie, 0),
        (least_tie.next_up(), 1),
        (f64::INFINITY, 0x7c00),
    ];
    for (value, half) in cases {
        let bits = value.to_bits();
        let global = variable(
            &[],
            &[
                (Op::SpecConstant, &[DOUBLE, CONSTANT, bits as u32, (bits >> 32) as u32]),
                (Op::SpecConstantOp, &[HALF, CONVERTED, Op::FConvert as u32, CONSTANT]),
                (Op::Variable, &[POINTER, VARIABLE, GLOBAL, CONVERTED]),
            ],
        );
        assert_eq!(global.initial, half.to_le_bytes(), "{value}");
    }
}
