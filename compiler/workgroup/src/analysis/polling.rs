//! Loops that wait for another work-item. In lock-step they could wait for ever.

use cranelift_entity::EntitySet;
use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Block, FuncId, Function, Module, Op, Value};
use rustc_hash::FxHashMap;

use super::nest::Nest;
use crate::Error;

/// `seen` keeps the answer for each callee, which may be reached along very many paths.
fn observes(module: &Module, op: &Op, seen: &mut FxHashMap<FuncId, bool>) -> bool {
    match *op {
        Op::Atomic { .. } => true,
        Op::Load(access) => access.volatile,
        Op::Host(function) => !function.pure,
        Op::Call(id) => seen.get(&id).copied().unwrap_or_else(|| {
            let callee = &module.functions[id];
            let answer = callee.insts().any(|value| observes(module, &callee[value].op, seen));
            seen.insert(id, answer);
            answer
        }),
        _ => false,
    }
}

/// The latches of the loops whose course depends on what they see other work-items do. `is_read_only`
/// tells of a pointer whether nothing changes its memory during the launch.
pub fn polling_latches(
    module: &Module,
    id: FuncId,
    is_read_only: &dyn Fn(Value) -> bool,
) -> Result<Vec<Block>, Error> {
    let f: &Function = &module.functions[id];
    let mut seen = FxHashMap::default();
    let observers: Vec<(Block, Value)> = f
        .blocks
        .iter()
        .flat_map(|(block, data)| data.insts.iter().map(move |&value| (block, value)))
        .filter(|&(_, value)| observes(module, &f[value].op, &mut seen))
        .collect();
    if observers.is_empty() {
        return Ok(Vec::new());
    }
    let cfg = Cfg::new(f);
    let nest = Nest::new(f, &cfg)?;
    let mut latches = Vec::new();
    for (index, level) in nest.levels.iter().enumerate().skip(1) {
        let inside = observers.iter().filter(|observer| nest.contains(index, observer.0));
        let inside: Vec<Value> = inside.map(|observer| observer.1).collect();
        if inside.is_empty() {
            continue;
        }
        let body: Vec<Block> =
            cfg.order.iter().copied().filter(|&block| nest.contains(index, block)).collect();
        if exit_depends_on(f, &body, level.exit, &inside, is_read_only) {
            latches.extend(level.nodes.last());
        }
    }
    Ok(latches)
}

fn exit_depends_on(
    f: &Function,
    body: &[Block],
    exit: Option<Block>,
    observers: &[Value],
    is_read_only: &dyn Fn(Value) -> bool,
) -> bool {
    let exits = |block: &&Block| exit.is_some_and(|exit| f[**block].terminator.successors().contains(&exit));
    let condition = |block: &Block| f[*block].terminator.operand();
    let mut work: Vec<Value> = body.iter().filter(exits).filter_map(condition).collect();
    let mut inside = EntitySet::new();
    inside.extend(body.iter().flat_map(|&block| f[block].insts.iter().copied()));
    // An exit that is not the latch's, a join and a plain load may all depend on any branch of the loop.
    let mut follows_control = body.iter().filter(exits).count() > 1;
    let mut branches: Vec<Value> = body.iter().filter_map(condition).collect();
    // A plain load may also read whatever the loop writes.
    let mut writers: Vec<Value> = inside.iter().filter(|&value| f[value].op.has_effect()).collect();
    writers.retain(|&value| !matches!(f[value].op, Op::Atomic { .. } | Op::Load(_)));
    loop {
        if follows_control {
            work.append(&mut branches);
        }
        let Some(value) = work.pop() else { return false };
        if !inside.remove(value) {
            continue;
        }
        if observers.contains(&value) {
            return true;
        }
        follows_control |= match f[value].op {
            Op::Phi(_) => !f[body[0]].insts.contains(&value),
            Op::Load(_) if !is_read_only(f[value].args[0]) => {
                work.append(&mut writers);
                true
            }
            _ => false,
        };
        work.extend(&f[value].args);
    }
}
