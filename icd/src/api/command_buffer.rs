//! `cl_khr_command_buffer`. Transfers are recorded by the functions that also enqueue them, through [`Recording`].

use std::ffi::c_void;
use std::sync::Arc;

use ferrocl_runtime::{Command, CommandBuffer, Kernel, LaunchProperties, Queue, Result, WorkRange};
use opencl_sys::*;

use super::submit::{Order, Target};
use crate::boundary::FromC;
use crate::boundary::handle::{Handle, Handles, handle_of};
use crate::boundary::info::Info;
use crate::boundary::input::{Properties, counted};
use crate::boundary::output::Out;
use crate::boundary::report::{refuse, require};

/// `opencl-sys` has another number than the specification's.
const CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR: u64 = 0x12B7;

/// A command buffer spans one queue. The list of them may be empty.
pub struct OneQueue(Option<Handle<Queue>>);

impl FromC<(cl_uint, *const cl_command_queue)> for OneQueue {
    unsafe fn from_c((count, queues): (cl_uint, *const cl_command_queue)) -> Result<OneQueue> {
        require!(count <= 1, CL_INVALID_VALUE, "a command buffer has one queue, not {count}");
        // SAFETY: the caller's promise.
        unsafe { Ok(OneQueue(Handles::from_c((count, queues))?.into_first())) }
    }
}

pub fn create(queue: OneQueue, properties: Properties) -> Result<Arc<CommandBuffer>> {
    let Some(queue) = queue.0 else { refuse!(CL_INVALID_VALUE, "a command buffer needs a queue") };
    let names = [CL_COMMAND_BUFFER_FLAGS_KHR, CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR];
    let [flags, asserts] = properties.pick(names, CL_INVALID_VALUE)?;
    CommandBuffer::new(&queue, flags.unwrap_or(0), asserts.unwrap_or(0), properties.0)
}

pub fn finalize(buffer: Handle<CommandBuffer>) -> Result<()> {
    buffer.finalize()
}

pub struct Replay {
    buffer: Handle<CommandBuffer>,
    queue: OneQueue,
}

impl FromC<(cl_uint, *mut cl_command_queue, cl_command_buffer_khr)> for Replay {
    unsafe fn from_c(
        (count, queues, buffer): (cl_uint, *mut cl_command_queue, cl_command_buffer_khr),
    ) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe {
            Ok(Replay {
                buffer: Handle::from_c(buffer)?,
                queue: OneQueue::from_c((count, queues.cast_const()))?,
            })
        }
    }
}

pub fn enqueue(Replay { buffer, queue }: Replay, order: Order) -> Result<()> {
    let queue = queue.0.as_deref().unwrap_or(buffer.queue());
    order.enqueue(queue, Command::replay(queue, &buffer)?, false)
}

pub fn info(buffer: Handle<CommandBuffer>, query: cl_command_buffer_info_khr, info: Info) -> Result<()> {
    match query {
        CL_COMMAND_BUFFER_QUEUES_KHR => info.object(buffer.queue()),
        CL_COMMAND_BUFFER_NUM_QUEUES_KHR => info.value::<cl_uint>(1),
        CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => info.value::<cl_uint>(buffer.references()),
        CL_COMMAND_BUFFER_STATE_KHR => info.value::<cl_uint>(buffer.state()),
        CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => info.array::<u64>(buffer.properties()),
        CL_COMMAND_BUFFER_CONTEXT_KHR => info.object(buffer.context()),
        _ => info.unknown(query),
    }
}

/// The first three parameters of a call that records.
pub struct Recording {
    buffer: Handle<CommandBuffer>,
    properties: Properties,
}

impl FromC<(cl_command_buffer_khr, cl_command_queue, *const u64)> for Recording {
    unsafe fn from_c(
        (buffer, queue, properties): (cl_command_buffer_khr, cl_command_queue, *const u64),
    ) -> Result<Self> {
        // SAFETY: the caller's promise.
        let (buffer, properties) = unsafe { (Handle::from_c(buffer)?, Properties::from_c(properties)?) };
        require!(queue.is_null(), CL_INVALID_COMMAND_QUEUE, "a recorded command takes no queue of its own");
        Ok(Recording { buffer, properties })
    }
}

/// The last four parameters of a call that records.
pub struct SyncPoints {
    waits: Vec<cl_sync_point_khr>,
    point: Out<cl_sync_point_khr>,
    command: Out<cl_mutable_command_khr>,
}

type RawSyncPoints = (cl_uint, *const cl_sync_point_khr, *mut cl_sync_point_khr, *mut cl_mutable_command_khr);

impl FromC<RawSyncPoints> for SyncPoints {
    unsafe fn from_c((count, waits, point, command): RawSyncPoints) -> Result<SyncPoints> {
        // SAFETY: the caller's promise.
        unsafe {
            let waits = counted(count, waits, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, "sync point")?.to_vec();
            Ok(SyncPoints { waits, point: Out::from_c(point)?, command: Out::from_c(command)? })
        }
    }
}

impl Target for Recording {
    type Order = SyncPoints;

    fn queue(&self) -> &Arc<Queue> {
        self.buffer.queue()
    }

    fn submit(&self, command: Command, order: SyncPoints) -> Result<()> {
        self.properties.pick([], CL_INVALID_VALUE)?;
        require!(
            !order.command.is_wanted(),
            CL_INVALID_VALUE,
            "only a launch can change after it is recorded"
        );
        order.point.set(self.buffer.record(command, &order.waits)?);
        Ok(())
    }
}

pub fn launch(target: Recording, kernel: Handle<Kernel>, range: WorkRange, order: SyncPoints) -> Result<()> {
    let names = [CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, CL_MUTABLE_DISPATCH_ASSERTS_KHR];
    let [updatable_fields, asserts] = target.properties.pick(names, CL_INVALID_VALUE)?;
    let properties =
        LaunchProperties { updatable_fields, asserts: asserts.unwrap_or(0), list: target.properties.0 };
    let (point, command) = target.buffer.record_launch(&kernel, &range, properties, &order.waits)?;
    order.point.set(point);
    order.command.set(handle_of(&command));
    Ok(())
}

pub unsafe fn copy_svm(
    target: Recording,
    to: *mut c_void,
    from: *const c_void,
    size: usize,
    order: SyncPoints,
) -> Result<()> {
    // SAFETY: the caller's promise.
    target.submit(unsafe { Command::svm_copy(target.queue(), to.cast(), from.cast(), size)? }, order)
}
