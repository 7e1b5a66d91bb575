//! `cl_intel_unified_shared_memory`.

use std::ffi::c_void;

use ferrocl_runtime::{Command, Context, Device, Queue, Result, SharedKind};
use opencl_sys::*;

use super::submit::{Order, Target};
use crate::boundary::handle::Handle;
use crate::boundary::info::Info;
use crate::boundary::input::Properties;
use crate::boundary::report::require;

fn allocate(
    kind: SharedKind,
    context: Handle<Context>,
    device: Option<Handle<Device>>,
    properties: Properties,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut u8> {
    let [flags] = properties.pick([CL_MEM_ALLOC_FLAGS_INTEL], CL_INVALID_PROPERTY)?;
    context.allocate_shared(kind, device.as_deref(), flags.unwrap_or(0), size, alignment as usize)
}

pub fn allocate_host(
    context: Handle<Context>,
    properties: Properties,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut u8> {
    allocate(SharedKind::Host, context, None, properties, size, alignment)
}

pub fn allocate_device(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: Properties,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut u8> {
    allocate(SharedKind::Device, context, Some(device), properties, size, alignment)
}

pub fn allocate_shared(
    context: Handle<Context>,
    device: Option<Handle<Device>>,
    properties: Properties,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut u8> {
    allocate(SharedKind::Shared, context, device, properties, size, alignment)
}

pub fn free_blocking(context: Handle<Context>, pointer: *mut c_void) -> Result<()> {
    context.free_shared_blocking(pointer as usize)
}

pub fn info(
    context: Handle<Context>,
    pointer: *const c_void,
    query: cl_mem_info_intel,
    info: Info,
) -> Result<()> {
    let found = context.shared_allocation(pointer as usize).filter(|found| found.kind != SharedKind::Svm);
    let found = found.as_deref();
    match query {
        CL_MEM_ALLOC_TYPE_INTEL => info.value::<cl_uint>(match found.map(|found| found.kind) {
            Some(SharedKind::Host) => CL_MEM_TYPE_HOST_INTEL,
            Some(SharedKind::Device) => CL_MEM_TYPE_DEVICE_INTEL,
            Some(SharedKind::Shared) => CL_MEM_TYPE_SHARED_INTEL,
            Some(SharedKind::Svm) | None => CL_MEM_TYPE_UNKNOWN_INTEL,
        }),
        CL_MEM_ALLOC_BASE_PTR_INTEL => info.value::<usize>(found.map_or(0, |found| found.address())),
        CL_MEM_ALLOC_SIZE_INTEL => info.value::<usize>(found.map_or(0, |found| found.size())),
        CL_MEM_ALLOC_DEVICE_INTEL => info.object_or_null(found.and_then(|found| found.device.as_ref())),
        FLAGS => info.value::<cl_bitfield>(found.map_or(0, |found| found.flags)),
        _ => info.unknown(query),
    }
}

/// The same number names a property and a query.
const FLAGS: cl_mem_info_intel = CL_MEM_ALLOC_FLAGS_INTEL as cl_mem_info_intel;

pub unsafe fn copy(
    queue: Handle<Queue>,
    blocking: bool,
    to: *mut c_void,
    from: *const c_void,
    size: usize,
    order: Order,
) -> Result<()> {
    // SAFETY: the caller's promise.
    let command = unsafe { Command::svm_copy(&queue, to.cast(), from.cast(), size)? };
    order.enqueue(&queue, command.with_type(CL_COMMAND_MEMCPY_INTEL), blocking)
}

pub unsafe fn fill(
    queue: Handle<Queue>,
    to: *mut c_void,
    pattern: &[u8],
    size: usize,
    order: Order,
) -> Result<()> {
    // SAFETY: the caller's promise.
    let command = unsafe { Command::svm_fill(&queue, to.cast(), pattern, size)? };
    queue.submit(command.with_type(CL_COMMAND_MEMFILL_INTEL), order)
}

pub unsafe fn set(
    queue: Handle<Queue>,
    to: *mut c_void,
    value: cl_int,
    size: usize,
    order: Order,
) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { fill(queue, to, &[value as u8], size, order) }
}

pub fn migrate(
    queue: Handle<Queue>,
    pointer: *const c_void,
    size: usize,
    flags: cl_bitfield,
    order: Order,
) -> Result<()> {
    let command = Command::svm_migrate(&queue, &[(pointer.cast(), size)], flags)?;
    queue.submit(command.with_type(CL_COMMAND_MIGRATEMEM_INTEL), order)
}

pub fn advise(
    queue: Handle<Queue>,
    pointer: *const c_void,
    size: usize,
    advice: cl_uint,
    order: Order,
) -> Result<()> {
    require!(advice == 0, CL_INVALID_VALUE, "the device takes no advice {advice:#x}");
    let command = Command::svm_migrate(&queue, &[(pointer.cast(), size)], 0)?;
    queue.submit(command.with_type(CL_COMMAND_MEMADVISE_INTEL), order)
}
