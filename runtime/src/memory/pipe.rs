//! Pipes. Only kernels read and write them.

use std::sync::Arc;

use ferrocl_abi::pipe;
use opencl_sys::*;

use super::block::Block;
use super::{Kind, Memory, Storage};
use crate::{Context, Result};

pub const MAX_PIPE_PACKET_SIZE: u32 = 1 << 16;

#[derive(Clone, Copy, Debug)]
pub struct Pipe {
    pub packet_size: u32,
    pub packets: u32,
}

impl Memory {
    /// `properties` is kept for queries.
    pub fn new_pipe(
        context: &Arc<Context>,
        flags: u64,
        shape: Pipe,
        properties: Vec<u64>,
    ) -> Result<Arc<Memory>> {
        const ALLOWED: u64 = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;
        let Pipe { packet_size, packets } = shape;
        require!(flags & !ALLOWED == 0, CL_INVALID_VALUE, "{:#x} are not flags of a pipe", flags & !ALLOWED);
        require!(
            (1..=MAX_PIPE_PACKET_SIZE).contains(&packet_size) && packets > 0,
            CL_INVALID_PIPE_SIZE,
            "a pipe has at least one packet of 1 to {MAX_PIPE_PACKET_SIZE} bytes, not {packets} of {packet_size}"
        );
        let size = pipe::bytes(packet_size, packets) as usize;
        let block = Block::new(size)?;
        // SAFETY: the block is new, aligned, and starts with room for the header.
        unsafe { (block.address() as *mut pipe::Header).write(pipe::Header::new(packet_size, packets)) };
        let flags = if flags == 0 { ALLOWED } else { flags };
        Ok(Memory::new(context, Kind::Pipe(shape), flags, properties, Storage::Own(block), size))
    }

    /// Refuses any other kind of object.
    pub fn pipe(&self) -> Result<Pipe> {
        match self.kind {
            Kind::Pipe(pipe) => Ok(pipe),
            _ => Err(error!(CL_INVALID_MEM_OBJECT, "the memory object is not a pipe")),
        }
    }
}
