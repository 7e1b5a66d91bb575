//! Conversions between numbers, and between pointers.

use ferrocl_ir::source::{AddressSpace, NumberKind};
use ferrocl_ir::{CastOp, Type, Value};
use spirv::{FPRoundingMode, Op};

use super::{Body, Target};
use crate::Result;
use crate::binary::Operands;

pub fn rounding_suffix(mode: FPRoundingMode) -> &'static str {
    match mode {
        FPRoundingMode::RTE => "_rte",
        FPRoundingMode::RTZ => "_rtz",
        FPRoundingMode::RTP => "_rtp",
        FPRoundingMode::RTN => "_rtn",
    }
}

impl Body<'_, '_> {
    pub(super) fn conversion(
        &mut self,
        op: Op,
        target: Target,
        operands: &mut Operands,
    ) -> Result<Option<Value>> {
        use NumberKind::*;
        let mut numbers = |body: &mut Self, from, to| body.convert(op, [from, to], target, operands);
        Ok(Some(match op {
            Op::ConvertFToU => numbers(self, Float, Unsigned)?,
            Op::ConvertFToS => numbers(self, Float, Signed)?,
            Op::ConvertSToF => numbers(self, Signed, Float)?,
            Op::ConvertUToF => numbers(self, Unsigned, Float)?,
            Op::UConvert => numbers(self, Unsigned, Unsigned)?,
            Op::SConvert => numbers(self, Signed, Signed)?,
            Op::FConvert => numbers(self, Float, Float)?,
            Op::SatConvertSToU => numbers(self, Signed, Unsigned)?,
            Op::SatConvertUToS => numbers(self, Unsigned, Signed)?,
            Op::PtrCastToGeneric | Op::GenericCastToPtr => self.operand(operands)?.value,
            Op::GenericCastToPtrExplicit => {
                let name = match self.unit.pointee(target.ty)?.0 {
                    AddressSpace::Global => "to_global",
                    AddressSpace::Local => "to_local",
                    _ => "to_private",
                };
                let pointer = self.operand(operands)?;
                self.call(name, &[pointer], false)?
            }
            Op::Bitcast | Op::ConvertPtrToU | Op::ConvertUToPtr => {
                let (mut x, to) = (self.operand(operands)?.value, target.ty.machine());
                if self.b.ty(x) == to {
                    return Ok(Some(x));
                }
                if self.b.ty(x).is_ptr() {
                    x = self.b.cast(CastOp::PtrToInt, x, Type::I64);
                }
                let number = if to.is_ptr() { Type::I64 } else { to };
                x = if op == Op::Bitcast {
                    self.b.bitcast(x, number)
                } else {
                    self.b.resize(x, number, false)
                };
                self.b.cast(CastOp::IntToPtr, x, to)
            }
            _ => return Ok(None),
        }))
    }

    fn convert(
        &mut self,
        op: Op,
        kinds: [NumberKind; 2],
        target: Target,
        operands: &mut Operands,
    ) -> Result<Value> {
        use NumberKind::*;
        let operand = self.operand(operands)?;
        let (from, to) = (operand.ty.number()?, target.ty.number()?);
        if from.lanes != to.lanes
            || [from, to].map(|number| number.kind == Float) != kinds.map(|kind| kind == Float)
        {
            refuse!("this instruction does not convert {from} to {to}");
        }
        let saturates = target.decorations.saturates || matches!(op, Op::SatConvertSToU | Op::SatConvertUToS);
        if saturates || target.decorations.rounding.is_some() {
            let saturation = if saturates && to.kind != Float { "_sat" } else { "" };
            let rounding = target.decorations.rounding.map_or("", rounding_suffix);
            let name = format!("convert_{}{saturation}{rounding}", to.with_kind(kinds[1]));
            return self.call(&name, &[operand], kinds[0] == Signed);
        }
        let cast = match kinds {
            [Float, Float] if to.bits < from.bits => CastOp::FpTrunc,
            [Float, Float] => CastOp::FpExt,
            [Float, kind] => return Ok(self.b.whole_part(operand.value, to.machine(), kind == Signed)),
            [Signed, Float] => CastOp::SiToFp,
            [Unsigned, Float] => CastOp::UiToFp,
            _ => return Ok(self.b.resize(operand.value, to.machine(), kinds[0] == Signed)),
        };
        Ok(self.b.cast(cast, operand.value, to.machine()))
    }
}
