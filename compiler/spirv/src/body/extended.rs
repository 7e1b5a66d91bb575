//! The extended instructions of `OpenCL.std`, most of which have the names of OpenCL C's functions.

use ferrocl_ir::Value;
use ferrocl_ir::builtin::Signature;
use ferrocl_ir::source::{AddressSpace, Number, SourceType};
use spirv::{FPRoundingMode, Op, OpenclStd100Op as Std};

use super::convert::rounding_suffix;
use super::{Body, Target};
use crate::Result;
use crate::binary::Operands;

impl Body<'_, '_> {
    pub(super) fn extended(
        &mut self,
        op: Op,
        target: Target,
        operands: &mut Operands,
    ) -> Result<Option<Value>> {
        if op != Op::ExtInst {
            return Ok(None);
        }
        let set = self.unit.annotations.instruction_sets.get(&operands.word()?).map_or("", String::as_str);
        if set != "OpenCL.std" {
            refuse!("the device has no instruction set '{set}'");
        }
        let function = operands.choice(Std::from_u32)?;
        let full_name = format!("{function:?}");
        let name = match function {
            Std::printf => return self.printf(operands).map(Some),
            Std::prefetch => return Ok(Some(self.uint_constant(0).value)),
            _ if full_name.starts_with("vload") || full_name.starts_with("vstore") => {
                return self.vector_data(&full_name, target, operands).map(Some);
            }
            Std::fclamp => "clamp",
            Std::fmax_common => "max",
            Std::fmin_common => "min",
            _ => full_name.strip_prefix("s_").or(full_name.strip_prefix("u_")).unwrap_or(&full_name),
        };
        self.call_for(name, target, operands, !full_name.starts_with("u_")).map(Some)
    }

    /// The name has an `n` where OpenCL C's has the width, and `_r` where it has the rounding mode.
    fn vector_data(&mut self, name: &str, target: Target, operands: &mut Operands) -> Result<Value> {
        let data = if name.starts_with("vstore") { Some(self.operand(operands)?) } else { None };
        let [offset, pointer] = self.operands(operands)?;
        let (name, rounding) = match name.strip_suffix("_r") {
            Some(name) => (name, rounding_suffix(operands.choice(FPRoundingMode::from_u32)?)),
            None => (name, ""),
        };
        let lanes = data.map_or(target.ty, |data| data.ty).machine().lanes;
        let width = if lanes > 1 { lanes.to_string() } else { String::new() };
        let args: Vec<_> = data.into_iter().chain([self.size(offset)?, pointer]).collect();
        self.call(&format!("{}{width}{rounding}", name.trim_end_matches('n')), &args, false)
    }

    fn printf(&mut self, operands: &mut Operands) -> Result<Value> {
        let format = self.operand(operands)?;
        self.unit.pointee(format.ty)?;
        let (mut params, mut args) =
            (vec![SourceType::pointer(AddressSpace::Constant, Number::CHAR)], vec![format.value]);
        for argument in self.remaining_operands(operands)? {
            if argument.ty.is_aggregate() {
                refuse!("printf cannot print an aggregate");
            }
            let argument = self.without_bool(argument);
            params.push(self.unit.source_type(argument.ty, true));
            args.push(argument.value);
        }
        Ok(self.call_exactly("printf", &Signature { params, returns: Number::INT.into() }, &args))
    }
}
