//! Hints, which never change what a kernel computes.
//!
//! They emit nothing: the processor's own prefetchers follow the streams that kernels make, and lanes take
//! both sides of a branch however likely one is.

use ferrocl_ir::source::{AddressSpace, Number, SourceType};

use crate::address_space::untyped;
use crate::definition::{Definition, signature};

pub fn define(name: &str) -> Option<Definition> {
    Some(match name {
        "prefetch" => Definition::procedure(
            [signature!(untyped(AddressSpace::Global), Number::ULONG => SourceType::Void)],
            |_, _| {},
        ),
        "__builtin_assume" => {
            Definition::procedure([signature!(SourceType::Bool => SourceType::Void)], |_, _| {})
        }
        "__builtin_expect" => {
            Definition::new([signature!(Number::LONG, Number::LONG => Number::LONG)], |_, site| site.args[0])
        }
        _ => return None,
    })
}
