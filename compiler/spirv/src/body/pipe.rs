//! Pipes. The instructions take the operands of the built-in functions, in the same order.

use ferrocl_ir::Value;
use spirv::Op;

use super::{Body, Target};
use crate::Result;
use crate::binary::Operands;

impl Body<'_, '_> {
    pub(super) fn pipe_statement(&mut self, op: Op, operands: &mut Operands) -> Result<Option<()>> {
        let (group, name) = match op {
            Op::CommitReadPipe => ("", "commit_read_pipe"),
            Op::CommitWritePipe => ("", "commit_write_pipe"),
            Op::GroupCommitReadPipe => (self.group_prefix(operands)?, "commit_read_pipe"),
            Op::GroupCommitWritePipe => (self.group_prefix(operands)?, "commit_write_pipe"),
            _ => return Ok(None),
        };
        let args = self.remaining_operands(operands)?;
        self.call(&format!("{group}{name}"), &args, false).map(|_| Some(()))
    }

    pub(super) fn pipe(&mut self, op: Op, target: Target, operands: &mut Operands) -> Result<Option<Value>> {
        let (group, name) = match op {
            Op::ReadPipe | Op::ReservedReadPipe => ("", "read_pipe"),
            Op::WritePipe | Op::ReservedWritePipe => ("", "write_pipe"),
            Op::ReserveReadPipePackets => ("", "reserve_read_pipe"),
            Op::ReserveWritePipePackets => ("", "reserve_write_pipe"),
            Op::GroupReserveReadPipePackets => (self.group_prefix(operands)?, "reserve_read_pipe"),
            Op::GroupReserveWritePipePackets => (self.group_prefix(operands)?, "reserve_write_pipe"),
            Op::IsValidReserveId => ("", "is_valid_reserve_id"),
            Op::GetNumPipePackets => ("", "get_pipe_num_packets"),
            Op::GetMaxPipePackets => ("", "get_pipe_max_packets"),
            _ => return Ok(None),
        };
        self.call_for(&format!("{group}{name}"), target, operands, false).map(Some)
    }
}
