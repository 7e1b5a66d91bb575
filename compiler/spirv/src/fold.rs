//! `OpSpecConstantOp`: the operation is translated as any other, and the few instructions are then evaluated.

use std::cmp::Ordering;

use ferrocl_ir::{
    BinaryOp, Builder, CastOp, FloatPredicate, Function, IntPredicate, Op, Type, UnaryOp, Value,
};
use half::f16;

use crate::binary::Operands;
use crate::body::Body;
use crate::constant::{Constant, Lane};
use crate::types::Ty;
use crate::unit::Unit;
use crate::{Id, Result};

pub fn operation<'a>(
    unit: &mut Unit<'a>,
    op: spirv::Op,
    ty: Ty,
    id: Id,
    operands: Operands,
) -> Result<Constant> {
    let mut function = Function::new("", &[], Type::VOID);
    let mut body = Body::new(unit, Builder::new(&mut function));
    let result = body.compute(op, ty, id, operands)?;
    let mut known: Vec<Option<Vec<Lane>>> = Vec::new();
    for value in function.values.keys() {
        known.push(evaluate(&function, value, &known));
    }
    match &known[result.as_u32() as usize] {
        Some(lanes) if !ty.is_aggregate() => Ok(Constant::from_lanes(ty, lanes)),
        _ => refuse!("the value of Op{op:?} on these operands is not known before the program runs"),
    }
}

fn evaluate(function: &Function, value: Value, known: &[Option<Vec<Lane>>]) -> Option<Vec<Lane>> {
    let inst = &function[value];
    let args: Vec<&[Lane]> =
        inst.args.iter().map(|arg| known.get(arg.as_u32() as usize)?.as_deref()).collect::<Option<_>>()?;
    let from = inst.args.first().map_or(inst.ty, |&arg| function[arg].ty);
    let lane = |lane: usize| {
        let scalars: Vec<Lane> = args.iter().map(|arg| arg[lane % arg.len()]).collect();
        let result = match &inst.op {
            Op::ConstVector(lanes) => (*lanes.get(lane)?).into(),
            Op::Shuffle(picks) => args.concat().get(*picks.get(lane)? as usize).copied().unwrap_or_default(),
            Op::Cast(CastOp::Bitcast) if from.lanes != inst.ty.lanes => {
                let bytes =
                    |lane: &Lane| lane.bits.to_le_bytes().into_iter().take(usize::from(from.bits() / 8));
                let size = usize::from(inst.ty.bits() / 8);
                let own: Vec<u8> = args[0].iter().flat_map(bytes).skip(lane * size).take(size).collect();
                let is_plain = args[0].iter().all(|lane| lane.base.is_none());
                is_plain.then(|| own.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))?.into()
            }
            op => with_addresses(op, from, inst.ty, &scalars)?,
        };
        Some(Lane { bits: inst.ty.truncate(result.bits), ..result })
    };
    (0..inst.ty.lanes.into()).map(lane).collect()
}

/// An address may be chosen, converted, moved and compared with its neighbours, and no more.
fn with_addresses(op: &Op, from: Type, to: Type, args: &[Lane]) -> Option<Lane> {
    Some(match (op, args) {
        (&Op::Global(id), _) => Lane { bits: 0, base: Some(id) },
        (Op::Select, &[condition, then, otherwise]) => {
            if condition.bits != 0 {
                then
            } else {
                otherwise
            }
        }
        (Op::Splat | Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr | CastOp::Bitcast), &[x]) => x,
        (Op::PtrAdd | Op::Binary(BinaryOp::Add), &[x, y]) if x.base.and(y.base).is_none() => {
            Lane { bits: x.bits.wrapping_add(y.bits), base: x.base.or(y.base) }
        }
        (Op::Binary(BinaryOp::Sub), &[x, y]) if y.base.is_none_or(|_| x.base == y.base) => {
            Lane { bits: x.bits.wrapping_sub(y.bits), base: x.base.xor(y.base) }
        }
        (Op::ICmp(IntPredicate::Eq), &[x, y]) => u64::from(x == y).into(),
        (Op::ICmp(IntPredicate::Ne), &[x, y]) => u64::from(x != y).into(),
        _ if args.iter().any(|arg| arg.base.is_some()) => return None,
        _ => {
            let [x, y] = [0, 1].map(|index| args.get(index).map_or(0, |arg| arg.bits));
            if from.is_float() { on_floats(op, from, to, x, y) } else { on_integers(op, from, to, x, y) }
                .or(if let Op::Const(bits) = op { Some(*bits) } else { None })?
                .into()
        }
    })
}

fn on_integers(op: &Op, ty: Type, to: Type, x: u64, y: u64) -> Option<u64> {
    use {BinaryOp::*, IntPredicate::*};
    let (signed_x, signed_y) = (ty.sign_extend(x), ty.sign_extend(y));
    let float = |number: i128| {
        if to.bits() == 32 { (number as f32).to_bits().into() } else { float_bits(to, number as f64) }
    };
    Some(match op {
        Op::Binary(Mul) => x.wrapping_mul(y),
        Op::Binary(UDiv) => x / y.max(1),
        Op::Binary(URem) => x % y.max(1),
        Op::Binary(SDiv) => signed_x.checked_div(signed_y).unwrap_or(signed_x) as u64,
        Op::Binary(SRem) => signed_x.checked_rem(signed_y).unwrap_or(0) as u64,
        Op::Binary(And) => x & y,
        Op::Binary(Or) => x | y,
        Op::Binary(Xor) => x ^ y,
        Op::Binary(Shl) => x.wrapping_shl(y as u32),
        Op::Binary(LShr) => x.wrapping_shr(y as u32),
        Op::Binary(AShr) => signed_x.wrapping_shr(y as u32) as u64,
        Op::ICmp(predicate) => {
            let is_signed = matches!(predicate, Slt | Sle | Sgt | Sge);
            u64::from(match if is_signed { signed_x.cmp(&signed_y) } else { x.cmp(&y) } {
                Ordering::Less => matches!(predicate, Slt | Sle | Ult | Ule),
                Ordering::Equal => matches!(predicate, Sle | Sge | Ule | Uge),
                Ordering::Greater => matches!(predicate, Sgt | Sge | Ugt | Uge),
            })
        }
        Op::Cast(CastOp::Trunc | CastOp::ZExt) => x,
        Op::Cast(CastOp::SExt) => signed_x as u64,
        Op::Cast(CastOp::UiToFp) => float(x.into()),
        Op::Cast(CastOp::SiToFp) => float(signed_x.into()),
        _ => return None,
    })
}

/// A double has more than twice the digits of the narrower types, so rounding twice does their arithmetic no harm.
fn on_floats(op: &Op, ty: Type, to: Type, x: u64, y: u64) -> Option<u64> {
    let [x, y] = [x, y].map(|bits| match ty.bits() {
        16 => f16::from_bits(bits as u16).to_f64(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    });
    let result = match op {
        Op::Unary(UnaryOp::FNeg) => -x,
        Op::Binary(BinaryOp::FAdd) => x + y,
        Op::Binary(BinaryOp::FSub) => x - y,
        Op::Binary(BinaryOp::FMul) => x * y,
        Op::Binary(BinaryOp::FDiv) => x / y,
        Op::Binary(BinaryOp::CopySign) => x.copysign(y),
        Op::Builtin(call) if &*call.name == "fmod" => x % y,
        Op::Cast(CastOp::FpExt | CastOp::FpTrunc) => x,
        Op::Cast(CastOp::FpToSi) => return Some(x as i64 as u64),
        Op::Cast(CastOp::FpToUi) => return Some(x as u64),
        Op::FCmp(FloatPredicate::One) => return Some(x.partial_cmp(&y).is_some_and(Ordering::is_ne).into()),
        _ => return None,
    };
    Some(float_bits(to, result))
}

fn float_bits(ty: Type, value: f64) -> u64 {
    match ty.bits() {
        16 => {
            // The conversion reads only the upper word, so that must show whether the lower one breaks a tie.
            let sticky = u64::from(value.to_bits() as u32 != 0) << 32;
            f16::from_f64_const(f64::from_bits(value.to_bits() | sticky)).to_bits().into()
        }
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}
