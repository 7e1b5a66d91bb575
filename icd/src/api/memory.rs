//! What all memory objects share, and pipes.

use std::ffi::c_void;
use std::sync::Arc;

use ferrocl_runtime::{Command, Context, Memory, Pipe, Queue, Result};
use opencl_sys::*;

use super::submit::{Order, Target};
use crate::boundary::handle::{Handle, Handles};
use crate::boundary::info::Info;
use crate::boundary::input::{ObjectCallback, Properties};
use crate::boundary::report::require;

pub fn info(memory: Handle<Memory>, query: cl_mem_info, info: Info) -> Result<()> {
    match query {
        CL_MEM_TYPE => info.value::<cl_mem_object_type>(memory.object_type()),
        CL_MEM_FLAGS => info.value::<cl_mem_flags>(memory.flags()),
        CL_MEM_SIZE => info.value::<usize>(memory.size()),
        CL_MEM_HOST_PTR => info.value::<*mut c_void>(memory.host_pointer().cast()),
        CL_MEM_MAP_COUNT => info.value::<cl_uint>(memory.map_count() as cl_uint),
        CL_MEM_REFERENCE_COUNT => info.value::<cl_uint>(memory.references()),
        CL_MEM_CONTEXT => info.object(memory.context()),
        CL_MEM_ASSOCIATED_MEMOBJECT => info.object_or_null(memory.parent()),
        CL_MEM_OFFSET => info.value::<usize>(memory.offset()),
        CL_MEM_USES_SVM_POINTER => info.flag(memory.uses_svm_pointer()),
        CL_MEM_PROPERTIES => info.array::<cl_mem_properties>(memory.properties()),
        CL_MEM_DEVICE_ADDRESS_EXT => {
            let asked = [CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_TRUE.into()];
            let has_address = memory.parent().unwrap_or(&memory).properties().as_chunks().0.contains(&asked);
            require!(
                has_address,
                CL_INVALID_OPERATION,
                "the buffer was created without asking for its address"
            );
            info.array::<cl_ulong>(&vec![memory.address() as cl_ulong; memory.context().devices().len()])
        }
        _ => info.unknown(query),
    }
}

pub fn on_destroy(memory: Handle<Memory>, callback: ObjectCallback) -> Result<()> {
    memory.on_destroy(callback.about(memory.raw()));
    Ok(())
}

pub fn unmap(queue: Handle<Queue>, memory: Handle<Memory>, mapped: *mut c_void, order: Order) -> Result<()> {
    order.apply(false, |waits, submit| Ok(((), queue.unmap(&memory, mapped.cast(), waits, submit)?)))
}

pub fn migrate(
    queue: Handle<Queue>,
    objects: Handles<Memory>,
    flags: cl_mem_migration_flags,
    order: Order,
) -> Result<()> {
    queue.submit(Command::migrate(&queue, &objects.at_least_one()?, flags)?, order)
}

pub fn create_pipe(
    context: Handle<Context>,
    flags: cl_mem_flags,
    packet_size: cl_uint,
    packets: cl_uint,
    properties: Properties,
) -> Result<Arc<Memory>> {
    require!(properties.0.is_empty(), CL_INVALID_VALUE, "a pipe takes no properties");
    Memory::new_pipe(&context, flags, Pipe { packet_size, packets }, properties.0)
}

pub fn pipe_info(memory: Handle<Memory>, query: cl_pipe_info, info: Info) -> Result<()> {
    let pipe = memory.pipe()?;
    match query {
        CL_PIPE_PACKET_SIZE => info.value::<cl_uint>(pipe.packet_size),
        CL_PIPE_MAX_PACKETS => info.value::<cl_uint>(pipe.packets),
        CL_PIPE_PROPERTIES => info.array::<u64>(memory.properties()),
        _ => info.unknown(query),
    }
}
