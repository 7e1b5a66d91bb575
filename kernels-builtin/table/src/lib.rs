//! The table of built-in functions and the code that each stands for.

use std::sync::Arc;

use ferrocl_ir::builtin::{Builtin, Environment, HostFunction, Signature};
use ferrocl_ir::source::AddressSpace;
use ferrocl_ir::{Builder, MathMode, Value};

/// Every overload of the OpenCL C function `name`, or `None` if there is no such built-in.
pub fn overloads(name: &str) -> Option<Arc<[Signature]>> {
    todo!("{name}")
}

/// Emits a call of one overload, which need not come from `overloads` but must equal one that does.
/// For `printf` the signature lists the format and then the promoted arguments.
pub fn call(b: &mut Builder, name: &str, signature: &Signature, mode: MathMode, args: &[Value]) -> Value {
    todo!("{name} {signature:?} {mode:?} {args:?} {}", b.block)
}

/// Emits the code that `call` stands for, and gives its result (any value if it has none).
pub fn expand(b: &mut Builder, call: &Builtin, args: &[Value], environment: &mut Environment) -> Value {
    todo!("{call:?} {args:?} {} {:?}", b.block, environment.isa)
}

/// The host function that generated code knows as `symbol`.
pub fn host_function(symbol: &str) -> Option<&'static HostFunction> {
    todo!("{symbol}")
}

/// One end of a copy.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub pointer: Value,
    pub space: AddressSpace,
    pub align: u32,
}

/// Copies `bytes` (an `i64`) for one work-item: struct assignment, `__builtin_memcpy` and `OpCopyMemory*`.
pub fn copy(b: &mut Builder, destination: Place, source: Place, bytes: Value) {
    todo!("{destination:?} {source:?} {bytes} {}", b.block)
}
