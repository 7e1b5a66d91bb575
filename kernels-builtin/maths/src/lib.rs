//! OpenCL C's maths functions, as code that emits IR.
//!
//! Each function is written once for `float` and `double` and for any number of lanes. A lane's result depends
//! only on its own operands and the instruction set. `half` is computed in `float`.

mod catalogue;
mod coefficients;
mod early;
mod exact;
mod exp;
mod host;
mod inverse_trig;
mod join;
mod late;
mod log;
mod machine;
mod pow;
mod roots;
mod special;
mod trig;
mod value;

use ferrocl_ir::builtin::{Builtin, Environment, Stage};
use ferrocl_ir::{Builder, Type, Value};

pub use catalogue::{overloads, stage};
pub use host::host_function;
pub use join::join_late_calls;
use value::{Accuracy, Emitter};

/// Emits the code that `call` stands for. It may emit late calls of maths functions in turn.
pub fn expand(b: &mut Builder, call: &Builtin, args: &[Value], environment: &mut Environment) -> Value {
    let accuracy = match &*call.name {
        name if name.starts_with("native_") => Accuracy::Native,
        name if name.starts_with("half_") => Accuracy::Half,
        _ if call.mode.relaxed && b.ty(args[0]).element() == Type::F32 => Accuracy::Relaxed,
        _ => Accuracy::Full,
    };
    Emitter::run(b, environment, accuracy, args, |args| match call.stage {
        Stage::Late => late::expand(call, args),
        _ => early::expand(call, args),
    })
}
