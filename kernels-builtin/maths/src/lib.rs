//! OpenCL C's maths functions, as code that emits IR.

mod catalogue;

use ferrocl_ir::builtin::{Builtin, Environment, HostFunction};
use ferrocl_ir::{Builder, Value};

pub use catalogue::{contains, overloads, stage};

/// Emits the code that `call` stands for. It may emit late calls of maths functions in turn.
pub fn expand(b: &mut Builder, call: &Builtin, args: &[Value], environment: &mut Environment) -> Value {
    todo!("{call:?} {args:?} {} {:?}", b.block, environment.isa)
}

/// The host function that generated code knows as `symbol`.
pub fn host_function(symbol: &str) -> Option<&'static HostFunction> {
    todo!("{symbol}")
}
