//! Calls of OpenCL C's built-in functions.

use ferrocl_ir::builtin::Signature;
use ferrocl_ir::source::{Number, SourceType};
use ferrocl_ir::{IntPredicate, Type, Value};

use super::{Body, Target, Typed};
use crate::Result;
use crate::binary::Operands;
use crate::types::{Kind, Ty};

/// SPIR-V's integers have no sign, so either will do.
fn accepts(param: &SourceType, given: &SourceType) -> bool {
    match (param, given) {
        (SourceType::Number(x), SourceType::Number(y)) => x.machine() == y.machine(),
        (SourceType::Pointer(space, pointee), SourceType::Pointer(given_space, given)) => {
            space == given_space && (**pointee == SourceType::Void || accepts(pointee, given))
        }
        _ => param == given,
    }
}

impl Typed {
    pub(super) fn number(value: Value, number: Number) -> Typed {
        Typed { value, ty: Ty::new(Kind::Number(number)) }
    }
}

impl Body<'_, '_> {
    /// Calls the overload that takes `args`, and among several the one whose integers are most often `signed`.
    pub(super) fn call(&mut self, name: &str, args: &[Typed], signed: bool) -> Result<Value> {
        let args: Vec<Typed> = args.iter().map(|&arg| self.without_bool(arg)).collect();
        let types: Vec<SourceType> = args.iter().map(|arg| self.unit.source_type(arg.ty, signed)).collect();
        let overloads = ferrocl_builtins::overloads(name).unwrap_or_default();
        let fits = |signature: &&Signature| {
            signature.params.len() == types.len()
                && signature.params.iter().zip(&types).all(|(x, y)| accepts(x, y))
        };
        let likeness =
            |signature: &&Signature| signature.params.iter().zip(&types).filter(|(x, y)| x == y).count();
        let Some(signature) = overloads.iter().filter(fits).max_by_key(likeness) else {
            refuse!("the device has no '{name}' for operands of these types");
        };
        let values: Vec<Value> = args.iter().map(|arg| arg.value).collect();
        Ok(self.call_exactly(name, signature, &values))
    }

    /// For functions whose pointers SPIR-V and OpenCL C give different types, and which have only one overload.
    pub(super) fn call_sole(&mut self, name: &str, args: &[Value]) -> Result<Value> {
        let overloads = ferrocl_builtins::overloads(name).unwrap_or_default();
        let types = args.iter().map(|&arg| self.b.ty(arg));
        match &overloads[..] {
            [signature] if signature.params.iter().map(SourceType::machine).eq(types) => {
                Ok(self.call_exactly(name, signature, args))
            }
            _ => refuse!("the device has no '{name}' for operands of these types"),
        }
    }

    pub(super) fn call_exactly(&mut self, name: &str, signature: &Signature, args: &[Value]) -> Value {
        ferrocl_builtins::call(&mut self.b, name, signature, self.unit.options.math, args)
    }

    /// Calls with all the remaining operands.
    pub(super) fn call_for(
        &mut self,
        name: &str,
        target: Target,
        operands: &mut Operands,
        signed: bool,
    ) -> Result<Value> {
        let args = self.remaining_operands(operands)?;
        let result = self.call(name, &args, signed)?;
        Ok(self.as_result(result, target.ty))
    }

    /// OpenCL C has integers where SPIR-V has truth values.
    pub(super) fn without_bool(&mut self, operand: Typed) -> Typed {
        let Kind::Bool { lanes } = operand.ty.kind else { return operand };
        Typed::number(self.b.resize(operand.value, Type::I32, false), Number::UINT.with_lanes(lanes))
    }

    pub(super) fn as_result(&mut self, value: Value, ty: Ty) -> Value {
        match ty.kind {
            Kind::Bool { .. } if self.b.ty(value).bits() > 1 => self.b.icmp_imm(IntPredicate::Ne, value, 0),
            _ => value,
        }
    }

    pub(super) fn uint(&mut self, operand: Typed) -> Result<Typed> {
        Ok(Typed::number(self.integer(operand, Type::I32, false)?, Number::UINT))
    }

    pub(super) fn size(&mut self, operand: Typed) -> Result<Typed> {
        Ok(Typed::number(self.integer(operand, Type::I64, false)?, Number::ULONG))
    }

    pub(super) fn uint_constant(&mut self, value: u64) -> Typed {
        Typed::number(self.b.bits(Type::I32, value), Number::UINT)
    }
}
