//! A group of one work-item waits at no barrier, and its local memory is as good as private. Without either, such
//! groups can share a vector.

use cranelift_entity::SecondaryMap;
use ferrocl_ir::builtin::Stage;
use ferrocl_ir::{Function, GlobalId, Module, Op, Ordering, Query, Scope, Storage, Type, Value};
use ferrocl_workgroup::KERNEL;

/// A copy for each lane of more than this would leave the caches.
const MOST_LOCAL_BYTES: u64 = 16 << 10;

/// Whether `dissolve` keeps the meaning of a kernel that has no `local` argument.
pub fn can_dissolve(module: &Module) -> bool {
    let mut sizes = SecondaryMap::<GlobalId, u64>::new();
    let is_simple = module.functions.iter().all(|(id, f)| {
        f.values.values().all(|inst| match &inst.op {
            Op::Barrier(Scope::SubGroup)
            | Op::Query(Query::SubGroupLane | Query::LocalStart | Query::PrivateStart) => false,
            Op::Builtin(call) => call.stage != Stage::CrossLane,
            &Op::Global(global) if module.globals[global].storage == Storage::Local => {
                sizes[global] = module.globals[global].size;
                id == KERNEL
            }
            _ => true,
        })
    });
    is_simple && sizes.values().sum::<u64>() <= MOST_LOCAL_BYTES
}

/// Leaves of each barrier only its fence, and makes the local variables private.
pub fn dissolve(module: &mut Module) {
    for f in module.functions.values_mut() {
        f.rewrite(|b, value| {
            let fence = Op::Fence { order: Ordering::AcqRel, scope: Scope::WorkGroup };
            matches!(b[value].op, Op::Barrier(_)).then(|| b.emit(fence, Type::VOID, &[]))
        });
    }
    let kernel = &mut module.functions[KERNEL];
    let mut arrays = SecondaryMap::<GlobalId, Option<Value>>::new();
    let mut replaced = SecondaryMap::<Value, Option<Value>>::new();
    for value in kernel.values.keys() {
        if let Op::Global(id) = kernel[value].op
            && let global = &module.globals[id]
            && global.storage == Storage::Local
        {
            let array = Op::Alloca { size: global.size, align: global.align };
            replaced[value] = Some(*arrays[id].get_or_insert_with(|| kernel.create(array, Type::PTR, &[])));
        }
    }
    kernel.for_each_operand(|operand| *operand = replaced[*operand].unwrap_or(*operand));
    kernel[Function::ENTRY].insts.splice(..0, arrays.values().flatten().copied());
}
