//! Random control flow keeps its meaning and comes back in the promised shape.

use std::collections::BTreeSet;

use ferrocl_abi::isa::Isa;
use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{BinaryOp, Block, Function, IntPredicate, Module, Op, Terminator, Type};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Code, entry, module, options, simplified};

const STEPS: u32 = 40;

/// Each node mixes a hash and goes to one of its targets. A target past the last node is the end.
fn build(graph: &[Vec<usize>]) -> Module {
    module(|b, [out, seed, _]| {
        let (seed, zero) = (b.load(Type::I32, seed, 4), b.int(Type::I32, 0));
        let (hash, steps) = (b.variable(seed), b.variable(zero));
        let blocks: Vec<Block> = (0..=graph.len()).map(|_| b.new_block()).collect();
        let block = |node: usize| blocks[node.min(graph.len())];
        b.jump(blocks[0]);
        for (node, targets) in graph.iter().enumerate() {
            b.block = blocks[node];
            let old = b.get(hash);
            let scaled = b.binary_imm(BinaryOp::Mul, old, 0x0101_9E37);
            let mixed = b.binary_imm(BinaryOp::Add, scaled, node as i64);
            b.set(hash, mixed);
            if targets.iter().any(|&target| target <= node) {
                let taken = b.get(steps);
                let next = b.binary_imm(BinaryOp::Add, taken, 1);
                b.set(steps, next);
                let (is_over, go_on) = (b.icmp_imm(IntPredicate::Uge, taken, STEPS.into()), b.new_block());
                b.branch(is_over, block(usize::MAX), go_on);
                b.block = go_on;
            }
            let value = b.binary_imm(BinaryOp::LShr, mixed, 30);
            let cases = (0..).zip(&targets[1..]).map(|(case, &target)| (case, block(target))).collect();
            b.terminate(Terminator::Switch { value, cases, default: block(targets[0]) });
        }
        b.block = block(usize::MAX);
        let result = b.get(hash);
        b.store(out, result, 4);
    })
}

fn evaluate(graph: &[Vec<usize>], mut hash: u32) -> u32 {
    let (mut node, mut steps) = (0, 0);
    while let Some(targets) = graph.get(node) {
        hash = hash.wrapping_mul(0x0101_9E37).wrapping_add(node as u32);
        steps += u32::from(targets.iter().any(|&target| target <= node));
        if steps > STEPS {
            break;
        }
        node = *targets.get((hash >> 30) as usize + 1).unwrap_or(&targets[0]);
    }
    hash
}

fn assert_canonical(f: &Function) {
    let cfg = Cfg::new(f);
    assert!(f.variables.is_empty());
    let rank = |block| cfg.order.iter().position(|&other| other == block);
    for &header in &cfg.order {
        assert!(!matches!(f[header].terminator, Terminator::Switch { .. }));
        let (latches, entries): (Vec<Block>, Vec<Block>) =
            cfg.predecessors[header].iter().partition(|&&from| rank(from) >= rank(header));
        if latches.is_empty() {
            continue;
        }
        assert!(latches.len() == 1 && cfg.dominates(header, latches[0]), "{header} in {f}");
        assert!(entries.len() == 1 && f[entries[0]].terminator.successors().len() == 1, "{header} in {f}");
        let (mut body, mut work) = (BTreeSet::from([header]), latches);
        while let Some(block) = work.pop() {
            if body.insert(block) {
                work.extend(&cfg.predecessors[block]);
            }
        }
        let targets = body.iter().flat_map(|&block| f[block].terminator.successors());
        let exits: BTreeSet<Block> = targets.filter(|target| !body.contains(target)).collect();
        assert!(exits.len() <= 1, "{header} in {f}");
        assert!(exits.iter().flat_map(|&exit| &cfg.predecessors[exit]).all(|from| body.contains(from)));
        let inside: BTreeSet<_> = body.iter().flat_map(|&block| &f[block].insts).collect();
        for block in cfg.order.iter().filter(|block| !body.contains(block)) {
            let users = f[*block].insts.iter().map(|&value| &f[value]);
            let others = users.filter(|user| !(exits.contains(block) && matches!(user.op, Op::Phi(_))));
            let mut used = others.flat_map(|user| user.args.clone()).chain(f[*block].terminator.operand());
            assert!(!used.any(|value| inside.contains(&value)), "{block} in {f}");
        }
    }
}

fn check(graph: &[Vec<usize>]) {
    let module = simplified(&build(graph));
    assert_canonical(&module.functions[entry()]);
    let code = Code::new(&module, &options(Isa::host()));
    for seed in (0..8u32).map(|i| i.wrapping_mul(0x3779_B97F)) {
        let mut result = 0u32;
        code.run(&mut result, &seed, &());
        assert_eq!(result, evaluate(graph, seed));
    }
}

#[test]
fn a_branch_to_two_entries_of_one_loop_keeps_its_values() {
    check(&[&[6, 6, 7][..], &[2], &[2, 4], &[9, 4, 6], &[2, 3], &[2, 3, 5], &[3, 5]].map(<[_]>::to_vec));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_graph_is_made_canonical(graph in prop::collection::vec(prop::collection::vec(0..10usize, 1..4), 1..10)) {
        check(&graph);
    }
}
