//! Small pieces of `float` arithmetic.

use std::sync::Arc;

use ferrocl_ir::builtin::{Builtin, Signature};
use ferrocl_ir::source::Number;
use ferrocl_ir::{BinaryOp, Builder, CastOp, FloatPredicate, MathMode, Op, Type, Value};

pub trait Arithmetic {
    fn real(&mut self, value: f64) -> Value;
    fn with_real(&mut self, op: BinaryOp, x: Value, y: f64) -> Value;
    fn as_real(&mut self, int: Value) -> Value;
    /// Of a whole number that fits.
    fn as_int(&mut self, real: Value) -> Value;
    /// A NaN in `x` gives `low`.
    fn at_least(&mut self, x: Value, low: Value) -> Value;
    /// A NaN in `x` gives `low`.
    fn clamp(&mut self, x: Value, low: Value, high: Value) -> Value;
    fn maths(&mut self, name: &str, args: &[Value]) -> Value;
}

impl Arithmetic for Builder<'_> {
    fn real(&mut self, value: f64) -> Value {
        self.float(Type::F32, value)
    }

    fn with_real(&mut self, op: BinaryOp, x: Value, y: f64) -> Value {
        let y = self.real(y);
        self.binary(op, x, y)
    }

    fn as_real(&mut self, int: Value) -> Value {
        self.cast(CastOp::SiToFp, int, Type::F32)
    }

    fn as_int(&mut self, real: Value) -> Value {
        self.cast(CastOp::FpToSi, real, Type::I32)
    }

    fn at_least(&mut self, x: Value, low: Value) -> Value {
        let is_above = self.fcmp(FloatPredicate::Ogt, x, low);
        self.select(is_above, x, low)
    }

    fn clamp(&mut self, x: Value, low: Value, high: Value) -> Value {
        let x = self.at_least(x, low);
        let is_below = self.fcmp(FloatPredicate::Olt, x, high);
        self.select(is_below, x, high)
    }

    fn maths(&mut self, name: &str, args: &[Value]) -> Value {
        let signature =
            Signature { params: vec![Number::FLOAT.into(); args.len()], returns: Number::FLOAT.into() };
        let stage = ferrocl_maths::stage(name, &signature);
        let call = Builtin { name: name.into(), signature, mode: MathMode::default(), stage };
        self.emit(Op::Builtin(Arc::new(call)), Type::F32, args)
    }
}
