//! What work-groups and sub-groups do together.

use ferrocl_ir::Value;
use ferrocl_ir::source::Number;
use spirv::{GroupOperation, Op, Scope};

use super::{Body, Target, Typed};
use crate::Result;
use crate::binary::Operands;

/// The name of a reduction or scan, and whether its integers are signed.
fn combination(op: Op) -> Option<(&'static str, bool)> {
    use Op::*;
    Some(match op {
        GroupIAdd | GroupFAdd | GroupNonUniformIAdd | GroupNonUniformFAdd => ("add", false),
        GroupIMulKHR | GroupFMulKHR | GroupNonUniformIMul | GroupNonUniformFMul => ("mul", false),
        GroupUMin | GroupFMin | GroupNonUniformUMin | GroupNonUniformFMin => ("min", false),
        GroupUMax | GroupFMax | GroupNonUniformUMax | GroupNonUniformFMax => ("max", false),
        GroupSMin | GroupNonUniformSMin => ("min", true),
        GroupSMax | GroupNonUniformSMax => ("max", true),
        GroupBitwiseAndKHR | GroupNonUniformBitwiseAnd => ("and", false),
        GroupBitwiseOrKHR | GroupNonUniformBitwiseOr => ("or", false),
        GroupBitwiseXorKHR | GroupNonUniformBitwiseXor => ("xor", false),
        GroupLogicalAndKHR | GroupNonUniformLogicalAnd => ("logical_and", true),
        GroupLogicalOrKHR | GroupNonUniformLogicalOr => ("logical_or", true),
        GroupLogicalXorKHR | GroupNonUniformLogicalXor => ("logical_xor", true),
        _ => return None,
    })
}

/// The name, after the group's, of an instruction that takes a scope, a value and perhaps lane numbers.
fn simple(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::GroupAll | Op::GroupNonUniformAll => "all",
        Op::GroupAny | Op::GroupNonUniformAny => "any",
        Op::GroupNonUniformElect => "elect",
        Op::GroupNonUniformBroadcast => "non_uniform_broadcast",
        Op::GroupNonUniformBroadcastFirst => "broadcast_first",
        Op::GroupNonUniformBallot => "ballot",
        Op::GroupNonUniformInverseBallot => "inverse_ballot",
        Op::GroupNonUniformBallotBitExtract => "ballot_bit_extract",
        Op::GroupNonUniformBallotFindLSB => "ballot_find_lsb",
        Op::GroupNonUniformBallotFindMSB => "ballot_find_msb",
        Op::GroupNonUniformShuffle => "shuffle",
        Op::GroupNonUniformShuffleXor => "shuffle_xor",
        Op::GroupNonUniformShuffleUp => "shuffle_up",
        Op::GroupNonUniformShuffleDown => "shuffle_down",
        Op::GroupNonUniformRotateKHR => "rotate",
        _ => return None,
    })
}

fn block_function(verb: &str, lanes: u16) -> String {
    format!("intel_sub_group_block_{verb}{}", if lanes > 1 { lanes.to_string() } else { String::new() })
}

impl Body<'_, '_> {
    fn scope(&mut self, operands: &mut Operands) -> Result<Option<Scope>> {
        Ok(Scope::from_u32(self.unit.constant_integer(operands.word()?)? as u32))
    }

    /// Reads an execution scope, as the start of a function's name.
    pub(super) fn group_prefix(&mut self, operands: &mut Operands) -> Result<&'static str> {
        match self.scope(operands)? {
            Some(Scope::Workgroup) => Ok("work_group_"),
            Some(Scope::Subgroup) => Ok("sub_group_"),
            _ => refuse!("the execution scope must be Workgroup or Subgroup"),
        }
    }

    pub(super) fn group_statement(&mut self, op: Op, operands: &mut Operands) -> Result<Option<()>> {
        match op {
            Op::GroupWaitEvents => {
                let [_scope, count, events] = self.operands(operands)?;
                self.call("wait_group_events", &[count, events], true)?;
            }
            Op::SubgroupBlockWriteINTEL | Op::SubgroupImageBlockWriteINTEL => {
                let args = self.remaining_operands(operands)?;
                let lanes = args.last().map_or(1, |data| data.ty.machine().lanes);
                self.call(&block_function("write", lanes), &args, false)?;
            }
            _ => return Ok(None),
        }
        Ok(Some(()))
    }

    pub(super) fn group(&mut self, op: Op, target: Target, operands: &mut Operands) -> Result<Option<Value>> {
        let result = match op {
            _ if let Some((name, signed)) = combination(op) => self.combine(name, signed, operands)?,
            _ if let Some(name) = simple(op) => {
                let (prefix, mut args) = (self.group_prefix(operands)?, self.remaining_operands(operands)?);
                for number in args.iter_mut().skip(1) {
                    *number = self.uint(*number)?;
                }
                let clustered = if args.len() > 2 { "clustered_" } else { "" };
                self.call(&format!("{prefix}{clustered}{name}"), &args, false)?
            }
            Op::GroupBroadcast => self.broadcast(operands)?,
            Op::GroupNonUniformAllEqual => {
                let (name, value) = (
                    format!("{}non_uniform_all_equal", self.group_prefix(operands)?),
                    self.operand(operands)?,
                );
                let answers = self.by_component(&name, value, &[], false)?;
                self.b.all(answers)
            }
            Op::GroupNonUniformBallotBitCount => {
                let prefix = self.group_prefix(operands)?;
                let name = match operands.choice(GroupOperation::from_u32)? {
                    GroupOperation::InclusiveScan => "inclusive_scan",
                    GroupOperation::ExclusiveScan => "exclusive_scan",
                    _ => "bit_count",
                };
                self.call_for(&format!("{prefix}ballot_{name}"), target, operands, false)?
            }
            Op::GroupAsyncCopy => {
                let [_scope, to, from, count, stride, event] = self.operands(operands)?;
                let (count, stride) = (self.size(count)?, self.size(stride)?);
                match self.b.constant(stride.value) {
                    Some(1) => self.call("async_work_group_copy", &[to, from, count, event], false)?,
                    _ => {
                        self.call("async_work_group_strided_copy", &[to, from, count, stride, event], false)?
                    }
                }
            }
            Op::SubgroupShuffleINTEL => self.call_for("intel_sub_group_shuffle", target, operands, false)?,
            Op::SubgroupShuffleXorINTEL => {
                self.call_for("intel_sub_group_shuffle_xor", target, operands, false)?
            }
            Op::SubgroupShuffleUpINTEL => {
                self.call_for("intel_sub_group_shuffle_up", target, operands, false)?
            }
            Op::SubgroupShuffleDownINTEL => {
                self.call_for("intel_sub_group_shuffle_down", target, operands, false)?
            }
            Op::SubgroupBlockReadINTEL | Op::SubgroupImageBlockReadINTEL => {
                self.call_for(&block_function("read", target.ty.machine().lanes), target, operands, false)?
            }
            Op::ReadClockKHR => {
                let ticks = self.call("clock_read_device", &[], false)?;
                self.b.bitcast(ticks, target.ty.machine())
            }
            _ => return Ok(None),
        };
        Ok(Some(self.as_result(result, target.ty)))
    }

    fn combine(&mut self, name: &str, signed: bool, operands: &mut Operands) -> Result<Value> {
        let prefix = self.group_prefix(operands)?;
        let span = match operands.choice(GroupOperation::from_u32)? {
            GroupOperation::Reduce => "reduce",
            GroupOperation::InclusiveScan => "scan_inclusive",
            GroupOperation::ExclusiveScan => "scan_exclusive",
            GroupOperation::ClusteredReduce => "clustered_reduce",
            other => refuse!("the device has no group operation {other:?}"),
        };
        let (value, cluster) = (self.operand(operands)?, self.remaining_operands(operands)?);
        self.by_component(&format!("{prefix}{span}_{name}"), value, &cluster, signed)
    }

    fn broadcast(&mut self, operands: &mut Operands) -> Result<Value> {
        let (prefix, [value, id]) = (self.group_prefix(operands)?, self.operands(operands)?);
        let (number, mut ids) = (id.ty.number()?.with_lanes(1), Vec::new());
        for id in self.b.components(id.value).into_iter().map(|id| Typed::number(id, number)) {
            ids.push(if prefix == "work_group_" { self.size(id)? } else { self.uint(id)? });
        }
        self.by_component(&format!("{prefix}broadcast"), value, &ids, false)
    }

    /// OpenCL C has these functions for scalars alone.
    fn by_component(&mut self, name: &str, value: Typed, rest: &[Typed], signed: bool) -> Result<Value> {
        let value = self.without_bool(value);
        let (number, mut results): (Number, _) = (value.ty.number()?.with_lanes(1), Vec::new());
        for component in self.b.components(value.value) {
            results.push(self.call(name, &[&[Typed::number(component, number)], rest].concat(), signed)?);
        }
        Ok(self.b.vector(&results))
    }
}
