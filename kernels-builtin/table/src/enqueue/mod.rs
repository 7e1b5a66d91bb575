//! Enqueuing from a kernel. A front end turns each block into a kernel and passes its name; the runtime does the rest.

mod host;

use std::mem::offset_of;

use ferrocl_abi::launch::NdRange;
use ferrocl_abi::limits::{DEFAULT_SUB_GROUP_SIZE, MAX_WORK_GROUP_SIZE};
use ferrocl_ir::builtin::{HostFunction, Signature};
use ferrocl_ir::source::AddressSpace::{Constant, Generic, Global, Private};
use ferrocl_ir::source::SourceType::{Bool, ClkEvent, Queue, Void};
use ferrocl_ir::source::{Number, SourceType};
use ferrocl_ir::{BinaryOp, Builder, Query, Type, Value};

use crate::address_space::untyped;
use crate::arithmetic::{is_nonzero, load_field, product, store_field};
use crate::definition::{Definition, Site, call_host, signature};
use crate::work_item::sub_groups_for;
pub use host::HOST_FUNCTIONS;

const INT: Number = Number::INT;
const UINT: Number = Number::UINT;
const SIZE: Number = Number::ULONG;
/// `ndrange_t` is an `NdRange` whose `dimensions` is a `uint` and padding.
const RANGE: SourceType = SourceType::Aggregate { size: size_of::<NdRange>() as u64, align: 8 };

pub fn define(name: &str) -> Option<Definition> {
    let events = || SourceType::pointer(Generic, ClkEvent);
    let kernel = || SourceType::pointer(Constant, Number::CHAR);
    Some(match name {
        "enqueue_kernel" => {
            let (captures, sizes) = (untyped(Private), SourceType::pointer(Private, SIZE));
            service(
                signature!(Queue, INT, RANGE, UINT, events(), events(), kernel(), captures, SIZE, UINT, sizes => INT),
                &host::KERNEL,
            )
        }
        "enqueue_marker" => service(signature!(Queue, UINT, events(), events() => INT), &host::MARKER),
        "get_default_queue" => service(signature!(=> Queue), &host::DEFAULT_QUEUE),
        "create_user_event" => service(signature!(=> ClkEvent), &host::CREATE),
        "is_valid_event" => service(signature!(ClkEvent => Bool), &host::IS_VALID),
        "retain_event" => service(signature!(ClkEvent => Void), &host::RETAIN),
        "release_event" => service(signature!(ClkEvent => Void), &host::RELEASE),
        "set_user_event_status" => service(signature!(ClkEvent, INT => Void), &host::SET_STATUS),
        "capture_event_profiling_info" => {
            service(signature!(ClkEvent, INT, untyped(Global) => Void), &host::PROFILE)
        }
        "ndrange_1D" => range(1),
        "ndrange_2D" => range(2),
        "ndrange_3D" => range(3),
        "get_kernel_work_group_size" => limit(signature!(kernel() => UINT), MAX_WORK_GROUP_SIZE as u32),
        "get_kernel_preferred_work_group_size_multiple" => {
            limit(signature!(kernel() => UINT), DEFAULT_SUB_GROUP_SIZE)
        }
        "get_kernel_max_sub_group_size_for_ndrange" => {
            limit(signature!(RANGE, kernel() => UINT), DEFAULT_SUB_GROUP_SIZE)
        }
        "get_kernel_sub_group_count_for_ndrange" => {
            Definition::new([signature!(RANGE, kernel() => UINT)], sub_group_count)
        }
        _ => return None,
    })
}

/// A call of `function` with the launch's services and then the operands.
fn service(signature: Signature, function: &'static HostFunction) -> Definition {
    Definition::new([signature], move |b, site| {
        let args = [&[b.query(Query::Services)], site.args].concat();
        if site.returns() != Type::BOOL {
            return call_host(b, function, site.returns(), &args);
        }
        let answer = call_host(b, function, Type::I32, &args);
        is_nonzero(b, answer)
    })
}

/// Blocks have no attributes, so the device's limits are theirs.
fn limit(signature: Signature, limit: u32) -> Definition {
    Definition::new([signature], move |b, _| b.int(Type::I32, limit.into()))
}

/// Takes the global size; that and the local size; or an offset and both.
fn range(dimensions: usize) -> Definition {
    let operands = match dimensions {
        1 => vec![SIZE.into()],
        _ => vec![SourceType::pointer(Private, SIZE), SourceType::pointer(Generic, SIZE)],
    };
    let forms =
        |ty: SourceType| [1, 2, 3].map(|count| Signature { params: vec![ty.clone(); count], returns: RANGE });
    Definition::new(operands.into_iter().flat_map(forms), move |b, site| {
        let (offset, sizes) = site.args.split_at(site.args.len().saturating_sub(2));
        let fields = [
            (offset_of!(NdRange, offset), offset.first(), 0),
            (offset_of!(NdRange, global), sizes.first(), 1),
            (offset_of!(NdRange, local), sizes.get(1), (sizes.len() > 1).into()),
        ];
        let (range, count) = (b.alloca(size_of::<NdRange>() as u64, 8), b.bits(Type::I64, dimensions as u64));
        store_field(b, range, offset_of!(NdRange, dimensions), count);
        for (field, operand, otherwise) in fields {
            for dimension in 0..3 {
                let value = match operand.filter(|_| dimension < dimensions) {
                    Some(&size) if dimensions == 1 => size,
                    Some(&sizes) => load_field(b, Type::I64, sizes, 8 * dimension),
                    None => b.int(Type::I64, otherwise),
                };
                store_field(b, range, field + 8 * dimension, value);
            }
        }
        range
    })
}

/// For a range that leaves the group size to the driver, the count for the largest that it could choose.
fn sub_group_count(b: &mut Builder, site: &mut Site) -> Value {
    let [local, global] = [offset_of!(NdRange, local), offset_of!(NdRange, global)].map(|field| {
        let sizes = [0, 1, 2].map(|dimension| load_field(b, Type::I64, site.args[0], field + 8 * dimension));
        product(b, sizes)
    });
    let (is_given, largest) =
        (is_nonzero(b, local), b.binary_imm(BinaryOp::UMin, global, MAX_WORK_GROUP_SIZE as i64));
    let items = b.select(is_given, local, largest);
    let count = sub_groups_for(b, items, DEFAULT_SUB_GROUP_SIZE);
    b.resize(count, Type::I32, false)
}
