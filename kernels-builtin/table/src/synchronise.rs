//! Barriers and fences, and the memory orders and scopes that they share with atomics.

use ferrocl_ir::source::Number;
use ferrocl_ir::source::SourceType::Void;
use ferrocl_ir::{Builder, Op, Ordering, Scope, Type, Value};

use crate::definition::{Definition, signature};

pub const LOCAL_FENCE: u64 = 1;
pub const GLOBAL_FENCE: u64 = 2;

pub fn define(name: &str) -> Option<Definition> {
    Some(match name {
        "barrier" | "work_group_barrier" => barrier_of(Scope::WorkGroup),
        "sub_group_barrier" => barrier_of(Scope::SubGroup),
        "mem_fence" => legacy_fence(Ordering::AcqRel),
        "read_mem_fence" => legacy_fence(Ordering::Acquire),
        "write_mem_fence" => legacy_fence(Ordering::Release),
        "atomic_work_item_fence" => {
            Definition::procedure([signature!(Number::UINT, Number::INT, Number::INT => Void)], |b, site| {
                let [flags, order, scope] = site.operands();
                fence(b, ordering(b, order), reach(b, flags).min(memory_scope(b, scope)));
            })
        }
        _ => return None,
    })
}

fn barrier_of(group: Scope) -> Definition {
    let signatures = [signature!(Number::UINT => Void), signature!(Number::UINT, Number::INT => Void)];
    Definition::procedure(signatures, move |b, site| {
        let scope =
            site.args.get(1).map_or(group, |&scope| memory_scope(b, scope).min(reach(b, site.args[0])));
        if scope > group {
            fence(b, Ordering::Release, scope);
        }
        b.emit(Op::Barrier(group), Type::VOID, &[]);
        if scope > group {
            fence(b, Ordering::Acquire, scope);
        }
    })
}

/// The spec promises only the work-group, but kernels ported from GPUs pass data between groups with these.
fn legacy_fence(order: Ordering) -> Definition {
    Definition::procedure([signature!(Number::UINT => Void)], move |b, site| {
        fence(b, order, reach(b, site.args[0]))
    })
}

pub fn group_barrier(b: &mut Builder) {
    b.emit(Op::Barrier(Scope::WorkGroup), Type::VOID, &[]);
}

pub fn fence(b: &mut Builder, order: Ordering, scope: Scope) {
    if order != Ordering::Relaxed {
        b.emit(Op::Fence { order, scope }, Type::VOID, &[]);
    }
}

/// Who can see the memory that these fence flags name.
fn reach(b: &Builder, flags: Value) -> Scope {
    if b.constant(flags) == Some(LOCAL_FENCE) { Scope::WorkGroup } else { Scope::System }
}

/// Reads a `memory_order`; the strongest stands in for one that is not constant.
pub fn ordering(b: &Builder, order: Value) -> Ordering {
    match b.constant(order) {
        Some(0) => Ordering::Relaxed,
        Some(2) => Ordering::Acquire,
        Some(3) => Ordering::Release,
        Some(4) => Ordering::AcqRel,
        _ => Ordering::SeqCst,
    }
}

/// Reads a `memory_scope`; the widest stands in for one that is not constant.
fn memory_scope(b: &Builder, scope: Value) -> Scope {
    match b.constant(scope) {
        Some(0 | 4) => Scope::SubGroup,
        Some(1) => Scope::WorkGroup,
        _ => Scope::System,
    }
}
