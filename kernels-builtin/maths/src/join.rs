//! Joins the late calls on neighbouring vectors into one wider call.
//!
//! The vectors' long chains of dependent steps then interleave, one branch serves them all, and there is less
//! code to optimise.

use ferrocl_abi::isa::Isa;
use ferrocl_ir::builtin::Stage;
use ferrocl_ir::{Builder, Function, Inst, Op, Value};

use crate::catalogue;

/// More than this spill more than they gain.
const REGISTERS: u32 = 4;

pub fn join_late_calls(function: &mut Function, isa: Isa) {
    for block in function.blocks.keys() {
        let insts = std::mem::take(&mut function[block].insts);
        let mut b = Builder { function, block, loc: Default::default() };
        // The calls are pure, so they can wait for their like until a result is needed.
        let mut waiting: Vec<Value> = Vec::new();
        for value in insts {
            let inst = &b[value];
            let is_joinable = inst.ty.is_vector()
                && matches!(&inst.op, Op::Builtin(call) if call.stage == Stage::Late && catalogue::contains(&call.name));
            let ends_wait = waiting.first().is_some_and(|&first| {
                let bytes = b.ty(b[first].args[0]).bytes() * (waiting.len() as u32 + 1);
                let fits = is_alike(&b[first], inst) && bytes <= REGISTERS * isa.vector_bytes();
                (is_joinable && !fits) || inst.args.iter().any(|arg| waiting.contains(arg))
            });
            if ends_wait {
                emit(&mut b, &std::mem::take(&mut waiting));
            }
            if is_joinable { waiting.push(value) } else { b[block].insts.push(value) }
        }
        emit(&mut b, &waiting);
    }
}

fn is_alike(first: &Inst, other: &Inst) -> bool {
    (&first.op, first.ty, first.loc) == (&other.op, other.ty, other.loc)
}

/// Emits the calls in groups of a power of two. Each then picks its lanes from its group's result.
fn emit(b: &mut Builder, calls: &[Value]) {
    let Some(power) = calls.len().checked_ilog2() else { return };
    let (group, rest) = calls.split_at(1 << power);
    if power > 0 {
        let Inst { op, ty, args, loc, .. } = b[group[0]].clone();
        b.loc = loc;
        let joined = |index| {
            let pieces = group.iter().map(|&call| b[call].args[index]).collect();
            concatenate(b, pieces)
        };
        let args: Vec<Value> = (0..args.len()).map(joined).collect();
        let (wide, lanes) = (b.emit(op, ty.with_lanes(ty.lanes << power), &args), u32::from(ty.lanes));
        for (index, &call) in (0..).zip(group) {
            b[call].op = Op::Shuffle((index * lanes..(index + 1) * lanes).collect());
            b[call].args = [wide, wide].into_iter().collect();
        }
    }
    b.function[b.block].insts.extend(group);
    emit(b, rest);
}

/// Vectors of one type end to end, and perhaps more lanes after them.
pub fn concatenate(b: &mut Builder, mut pieces: Vec<Value>) -> Value {
    while pieces.len() > 1 {
        let both = 2 * u32::from(b.ty(pieces[0]).lanes);
        pieces = pieces.chunks(2).map(|pair| b.shuffle(pair[0], pair[pair.len() - 1], 0..both)).collect();
    }
    pieces[0]
}
