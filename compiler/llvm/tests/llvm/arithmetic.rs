//! Operations that LLVM rewrites, or that need a library call, keep their values.

use ferrocl_ir::{BinaryOp, Builder, CastOp, FloatPredicate, IntPredicate, Type, UnaryOp, Value};
use half::f16;

use crate::{Code, isas, module, options, simplified};

const INTEGERS: [u64; 8] = [0, 1, 7, 0x7FFF_FFFF, 0x8000_0000, 0xFFFF_FFFF, 1 << 63, u64::MAX];

/// `emit` takes and gives `i64`s.
fn check(inputs: &[u64], emit: fn(&mut Builder, Value, Value) -> Value, expected: fn(u64, u64) -> u64) {
    let module = simplified(&module(|b, [out, x, y]| {
        let [x, y] = [x, y].map(|pointer| b.load(Type::I64, pointer, 8));
        let result = emit(b, x, y);
        let result = b.resize(result, Type::I64, false);
        b.store(out, result, 8);
    }));
    for isa in isas() {
        let code = Code::new(&module, &options(isa));
        for (x, y) in inputs.iter().flat_map(|x| inputs.iter().map(move |y| (x, y))) {
            let mut result = 0u64;
            code.run(&mut result, x, y);
            assert_eq!(result, expected(*x, *y), "{x:#x}, {y:#x} on {isa:?} in {module}");
        }
    }
}

#[test]
fn overflow_idioms() {
    let product_overflows = |b: &mut Builder, x, y| {
        let [x, y] = [x, y].map(|value| b.resize(value, Type::I32, false));
        let [x, y] = [x, y].map(|value| b.resize(value, Type::I64, false));
        let product = b.mul(x, y);
        b.icmp_imm(IntPredicate::Ugt, product, u32::MAX.into())
    };
    check(&INTEGERS, product_overflows, |x, y| (x as u32).checked_mul(y as u32).is_none().into());
    let high_half = |b: &mut Builder, x, y| {
        let [x, y] = [x, y].map(|value| b.resize(value, Type::int(128), true));
        let product = b.mul(x, y);
        b.binary_imm(BinaryOp::LShr, product, 64)
    };
    check(&INTEGERS, high_half, |x, y| ((i128::from(x as i64) * i128::from(y as i64)) >> 64) as u64);
}

#[test]
fn three_way_comparison() {
    let compare = |b: &mut Builder, x, y| {
        let [above, below] = [IntPredicate::Sgt, IntPredicate::Slt].map(|order| b.icmp(order, x, y));
        let [above, below] = [above, below].map(|holds| b.resize(holds, Type::I64, false));
        b.sub(above, below)
    };
    check(&INTEGERS, compare, |x, y| (x as i64).cmp(&(y as i64)) as i64 as u64);
}

#[test]
fn classes_of_floats() {
    let inputs =
        [0.0, -0.0, 1e-310, -1e-310, 1.5, f64::INFINITY, f64::NEG_INFINITY, f64::NAN].map(f64::to_bits);
    let is_special = |b: &mut Builder, x, _| {
        let x = b.bitcast(x, Type::F64);
        let (size, zero) = (b.unary(UnaryOp::FAbs, x), b.float(Type::F64, 0.0));
        let infinity = b.float(Type::F64, f64::INFINITY);
        let (is_zero, is_huge) =
            (b.fcmp(FloatPredicate::Oeq, x, zero), b.fcmp(FloatPredicate::Ueq, size, infinity));
        b.or(is_zero, is_huge)
    };
    check(&inputs, is_special, |x, _| (f64::from_bits(x) == 0.0 || !f64::from_bits(x).is_finite()).into());
}

#[test]
fn fused_multiply_add_rounds_once_everywhere() {
    let inputs = [1.0 + f64::EPSILON, 1.0 - f64::EPSILON, 3.0].map(f64::to_bits);
    let fused = |b: &mut Builder, x, y| {
        let ([x, y], minus_one) = ([x, y].map(|bits| b.bitcast(bits, Type::F64)), b.float(Type::F64, -1.0));
        let result = b.fma(x, y, minus_one);
        b.bitcast(result, Type::I64)
    };
    check(&inputs, fused, |x, y| f64::from_bits(x).mul_add(f64::from_bits(y), -1.0).to_bits());
}

#[test]
fn halves() {
    let inputs = [0.1, -2.5, 1e-6, 65504.0].map(|x| u64::from(f16::from_f32(x).to_bits()));
    let sum = |b: &mut Builder, x, y| {
        let [x, y] = [x, y].map(|bits| b.resize(bits, Type::I16, false));
        let [x, y] = [x, y].map(|bits| b.bitcast(bits, Type::F16));
        let sum = b.fadd(x, y);
        b.bitcast(sum, Type::I16)
    };
    check(&inputs, sum, |x, y| (f16::from_bits(x as u16) + f16::from_bits(y as u16)).to_bits().into());
    // Just above a tie, where rounding by way of a float would go down.
    let narrow = |b: &mut Builder, x, _| {
        let x = b.bitcast(x, Type::F64);
        let half = b.cast(CastOp::FpTrunc, x, Type::F16);
        b.bitcast(half, Type::I16)
    };
    check(&[(1.0 + 2f64.powi(-11) + 2f64.powi(-40)).to_bits()], narrow, |_, _| 0x3C01);
}
