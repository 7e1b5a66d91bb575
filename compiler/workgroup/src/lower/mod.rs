//! Rewrites of one work-item's code that leave the vectoriser fewer cases.

pub mod accumulators;
pub mod copies;
pub mod ids;
pub mod pieces;
pub mod pointers;
pub mod private;
pub mod retries;
pub mod scalarise;
pub mod unroll;

use ferrocl_ir::{Builder, Function, Value};

/// Puts what `emit` makes before the rest of the entry block.
pub fn prepend<T>(f: &mut Function, emit: impl FnOnce(&mut Builder) -> T) -> T {
    let rest = std::mem::take(&mut f[Function::ENTRY].insts);
    let result = emit(&mut Builder::new(f));
    f[Function::ENTRY].insts.extend(rest);
    result
}

/// Reinterprets a value as the integer of its size, and back.
pub fn reinterpret(b: &mut Builder, value: Value, to: ferrocl_ir::Type) -> Value {
    use ferrocl_ir::CastOp::{IntToPtr, PtrToInt};
    let from = b.ty(value);
    match (from.is_ptr(), to.is_ptr()) {
        _ if from == to => value,
        (true, _) => {
            let address = b.cast(PtrToInt, value, from.as_int());
            b.bitcast(address, to)
        }
        (_, true) => {
            let address = b.bitcast(value, to.as_int());
            b.cast(IntToPtr, address, to)
        }
        _ => b.bitcast(value, to),
    }
}
