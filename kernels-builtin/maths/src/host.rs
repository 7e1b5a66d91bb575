//! The `libm` functions that rare operands are passed to, lane by lane.

use ferrocl_ir::builtin::HostFunction;
use ferrocl_ir::{BinaryOp, IntPredicate, Op, Type, UnaryOp, Value};

use crate::value::Val;

macro_rules! host_functions {
    ($($id:ident: $name:ident($($arg:ident),*),)*) => {
        $(pub static $id: HostFunction = {
            extern "C" fn call($($arg: f64),*) -> f64 {
                libm::$name($($arg),*)
            }
            let symbol = concat!("ferrocl_maths_", stringify!($name));
            HostFunction { symbol, address: || call as *const () as usize, pure: true }
        };)*

        /// The host function that generated code knows as `symbol`.
        pub fn host_function(symbol: &str) -> Option<&'static HostFunction> {
            [$(&$id),*].into_iter().find(|function| function.symbol == symbol)
        }
    };
}

host_functions! {
    SIN: sin(x),
    COS: cos(x),
    TAN: tan(x),
    FMOD: fmod(x, y),
}

/// Calls `function` in `double` for the lanes of `mask`, of which there must be one. The rest hold anything.
pub fn call_for_lanes<'e>(function: &'static HostFunction, mask: Val<'e>, args: &[Val<'e>]) -> Val<'e> {
    let wide: Vec<Value> = args.iter().map(|arg| arg.to_float(Type::F64).id).collect();
    let results = mask.build(|b| {
        let ty = b.ty(wide[0]);
        if !ty.is_vector() {
            return b.emit(Op::Host(function), ty, &wide);
        }
        let lanes = b.bitcast(mask.id, Type::int(ty.lanes));
        let (waiting, results) = (b.variable(lanes), b.variable(wide[0]));
        b.repeat(|b| {
            let lanes = b.get(waiting);
            let lane = b.unary(UnaryOp::Ctz, lanes);
            let lane = b.resize(lane, Type::I32, false);
            let scalars: Vec<Value> =
                wide.iter().map(|&arg| b.emit(Op::Extract, Type::F64, &[arg, lane])).collect();
            let (result, so_far) = (b.emit(Op::Host(function), Type::F64, &scalars), b.get(results));
            let updated = b.emit(Op::Insert, ty, &[so_far, result, lane]);
            b.set(results, updated);
            let below = b.binary_imm(BinaryOp::Sub, lanes, 1);
            let rest = b.and(lanes, below);
            b.set(waiting, rest);
            b.icmp_imm(IntPredicate::Ne, rest, 0)
        });
        b.get(results)
    });
    results.to_float(args[0].ty())
}
