//! The table of built-in functions and the code that each stands for.
//!
//! Each family has a `define` that turns a name into its overloads and one emitter for them all. Nothing is
//! built until a program asks for the name.

mod address_space;
mod arithmetic;
mod async_copy;
mod atomic;
mod bit_field;
mod clock;
mod common;
mod convert;
mod copy;
mod definition;
mod dot_product;
mod enqueue;
mod geometric;
mod group_operation;
mod hint;
mod integer;
mod pipe;
mod printf;
mod relational;
mod sub_group;
mod synchronise;
mod table;
#[cfg(test)]
mod tests;
mod vector_data;
mod work_group;
mod work_item;

use std::sync::Arc;

use ferrocl_ir::builtin::{Builtin, Environment, HostFunction, Signature};
use ferrocl_ir::{Builder, MathMode, Op, Value};

pub use copy::{Place, STREAM as STREAMING_COPY, copy};
use definition::Site;
pub use ferrocl_maths::join_late_calls;
use table::Entry;
pub use work_item::{own_sub_group_size, volume};

/// Every overload of the OpenCL C function `name`, or `None` if there is no such built-in.
pub fn overloads(name: &str) -> Option<Arc<[Signature]>> {
    table::find(name).map(|entry| match &*entry {
        Entry::Own(definition) => definition.signatures.clone(),
        Entry::Delegated(signatures, _) => signatures.clone(),
    })
}

/// Emits a call of one overload, which need not come from `overloads` but must equal one that does.
/// For `printf` the signature lists the format and then the promoted arguments.
pub fn call(b: &mut Builder, name: &str, signature: &Signature, mode: MathMode, args: &[Value]) -> Value {
    let stage = match &*table::get(name) {
        Entry::Own(definition) => (definition.stage)(signature),
        Entry::Delegated(_, library) => (library.stage)(name, signature),
    };
    let call = Builtin { name: name.into(), signature: signature.clone(), mode, stage };
    b.emit(Op::Builtin(Arc::new(call)), signature.returns.machine(), args)
}

/// Emits the code that `call` stands for, and gives its result (any value if it has none).
pub fn expand(b: &mut Builder, call: &Builtin, args: &[Value], environment: &mut Environment) -> Value {
    match &*table::get(&call.name) {
        Entry::Own(definition) => {
            let Builtin { name, signature, mode, .. } = call;
            (definition.emit)(b, &mut Site { name, args, signature, mode: *mode, environment })
        }
        Entry::Delegated(_, library) => (library.expand)(b, call, args, environment),
    }
}

/// The host function that generated code knows as `symbol`.
pub fn host_function(symbol: &str) -> Option<&'static HostFunction> {
    let own =
        table::HOST_FUNCTIONS.iter().copied().flatten().copied().find(|function| function.symbol == symbol);
    own.or_else(|| table::LIBRARIES.iter().find_map(|library| (library.host_function)(symbol)))
}
