//! Finding the address space of a generic pointer.

use ferrocl_ir::source::{AddressSpace, Number, SourceType};
use ferrocl_ir::{Builder, CastOp, IntPredicate, Query, Type, Value};

use crate::definition::{Definition, signature};
use crate::synchronise::{GLOBAL_FENCE, LOCAL_FENCE};

pub fn define(name: &str) -> Option<Definition> {
    Some(match name {
        "to_global" => narrowing(AddressSpace::Global),
        "to_local" => narrowing(AddressSpace::Local),
        "to_private" => narrowing(AddressSpace::Private),
        "get_fence" => {
            Definition::new([signature!(untyped(AddressSpace::Generic) => Number::UINT)], |b, site| {
                let is_local = lies_in(b, site.args[0], AddressSpace::Local);
                let [local, global] = [LOCAL_FENCE, GLOBAL_FENCE].map(|flag| b.bits(Type::I32, flag));
                b.select(is_local, local, global)
            })
        }
        _ => return None,
    })
}

pub fn untyped(space: AddressSpace) -> SourceType {
    SourceType::pointer(space, SourceType::Void)
}

fn narrowing(space: AddressSpace) -> Definition {
    Definition::new([signature!(untyped(AddressSpace::Generic) => untyped(space))], move |b, site| {
        let (is_there, null) = (lies_in(b, site.args[0], space), b.bits(Type::PTR, 0));
        b.select(is_there, site.args[0], null)
    })
}

/// Global memory is whatever lies outside the thread's arena.
fn lies_in(b: &mut Builder, pointer: Value, space: AddressSpace) -> Value {
    let (start, end, predicate) = match space {
        AddressSpace::Local => (Query::LocalStart, Query::PrivateStart, IntPredicate::Ult),
        AddressSpace::Private => (Query::PrivateStart, Query::PrivateEnd, IntPredicate::Ult),
        _ => (Query::LocalStart, Query::PrivateEnd, IntPredicate::Uge),
    };
    let [address, start, end] =
        [pointer, b.query(start), b.query(end)].map(|pointer| b.cast(CastOp::PtrToInt, pointer, Type::I64));
    let (offset, size) = (b.sub(address, start), b.sub(end, start));
    b.icmp(predicate, offset, size)
}
