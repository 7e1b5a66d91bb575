//! Turns branches around a few cheap instructions into selects.
//!
//! LLVM does this itself, but not for a chain of tests of one value: that becomes a `switch`, and in the end a tree
//! of tiny blocks, each of which would need a mask of its own.

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{BinaryOp, Block, Function, Op, Terminator, TernaryOp, Value, cfg};

/// The most instructions that may run on a path that did not have them, selects included.
const MOST_INSTRUCTIONS: usize = 8;

fn is_cheap(function: &Function, value: Value) -> bool {
    use BinaryOp::*;
    match function[value].op {
        Op::Binary(op) => !matches!(op, UDiv | SDiv | URem | SRem | FDiv) && !function[value].ty.is_vector(),
        Op::Ternary(op) => matches!(op, TernaryOp::FunnelLeft | TernaryOp::FunnelRight),
        Op::ICmp(_) | Op::FCmp(_) | Op::Select | Op::Cast(_) => !function[value].ty.is_vector(),
        _ => false,
    }
}

/// Loops keep their shape: both ways lead to one block, which is therefore neither a header nor an exit.
pub fn flatten(function: &mut Function) {
    let order = cfg::reverse_post_order(function);
    let mut entries: SecondaryMap<Block, u32> = SecondaryMap::new();
    order
        .iter()
        .flat_map(|&block| function[block].terminator.successors())
        .for_each(|next| entries[next] += 1);
    for &block in order.iter().rev() {
        let Terminator::Branch(condition, targets) = function[block].terminator else { continue };
        // Where each way leads, and the block from which it gets there.
        let ways = targets.map(|target| match function[target].terminator {
            Terminator::Jump(next)
                if entries[target] == 1
                    && function[target].insts.iter().all(|&value| is_cheap(function, value)) =>
            {
                (next, target)
            }
            _ => (target, block),
        });
        let (join, sides) = (ways[0].0, ways.into_iter().map(|way| way.1).filter(|&side| side != block));
        if join != ways[1].0 {
            continue;
        }
        let phis: Vec<Value> = function.phis(join).collect();
        let choices: Vec<_> =
            phis.iter().map(|&phi| ways.map(|way| function.incoming(phi, way.1).unwrap_or(phi))).collect();
        let selects = choices.iter().filter(|[then, otherwise]| then != otherwise).count();
        if sides.clone().map(|side| function[side].insts.len()).sum::<usize>() + selects > MOST_INSTRUCTIONS {
            continue;
        }
        for side in sides {
            let moved = std::mem::take(&mut function[side]).insts;
            function[block].insts.extend(moved);
        }
        for (phi, [then, otherwise]) in phis.into_iter().zip(choices) {
            let mut chosen = then;
            if then != otherwise {
                chosen = function.create(Op::Select, function[phi].ty, &[condition, then, otherwise]);
                function[chosen].loc = function[phi].loc;
                function[block].insts.push(chosen);
            }
            let inst = &mut function[phi];
            if let Op::Phi(from) = &mut inst.op {
                let kept = from.iter().copied().zip(inst.args.iter().copied());
                let kept = kept.filter(|edge| ways.iter().all(|way| way.1 != edge.0));
                (*from, inst.args) = kept.chain([(block, chosen)]).unzip();
            }
        }
        function[block].terminator = Terminator::Jump(join);
        entries[join] -= 1;
    }
    merge_straight_blocks(function, &entries);
}

/// Joins each block that only a jump enters to the block before it.
fn merge_straight_blocks(function: &mut Function, entries: &SecondaryMap<Block, u32>) {
    let mut merged_into: SecondaryMap<Block, Option<Block>> = SecondaryMap::new();
    let mut replaced: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    for block in cfg::reverse_post_order(function) {
        while let Terminator::Jump(next) = function[block].terminator
            && entries[next] == 1
        {
            let phis = function.phis(next).count();
            let data = std::mem::take(&mut function[next]);
            data.insts[..phis].iter().for_each(|&phi| replaced[phi] = function[phi].args.first().copied());
            function[block].insts.extend(&data.insts[phis..]);
            (function[block].terminator, merged_into[next]) = (data.terminator, Some(block));
        }
    }
    for inst in function.values.values_mut() {
        if let Op::Phi(from) = &mut inst.op {
            from.iter_mut().for_each(|block| *block = merged_into[*block].unwrap_or(*block));
        }
    }
    function.for_each_operand(|operand| {
        while let Some(next) = replaced[*operand] {
            *operand = next;
        }
    });
}
