//! Buffers and their commands.

use std::ffi::c_void;
use std::sync::Arc;

use ferrocl_runtime::{Command, Context, Memory, Queue, Rectangle, Result};
use opencl_sys::*;

use super::submit::{Order, Target};
use crate::boundary::FromC;
use crate::boundary::handle::Handle;
use crate::boundary::input::Properties;
use crate::boundary::report::require;

pub unsafe fn create(
    context: Handle<Context>,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
) -> Result<Arc<Memory>> {
    // SAFETY: the caller's promise.
    unsafe { create_with_properties(context, Properties::default(), flags, size, host) }
}

pub unsafe fn create_with_properties(
    context: Handle<Context>,
    properties: Properties,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
) -> Result<Arc<Memory>> {
    let [has_address] = properties.pick([CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT], CL_INVALID_PROPERTY)?;
    require!(
        has_address <= Some(1),
        CL_INVALID_PROPERTY,
        "CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT is neither true nor false"
    );
    // SAFETY: the caller's promise.
    unsafe { Memory::buffer(&context, flags, size, host.cast(), properties.0) }
}

impl FromC<(cl_buffer_create_type, *const c_void)> for cl_buffer_region {
    unsafe fn from_c((kind, region): (cl_buffer_create_type, *const c_void)) -> Result<Self> {
        require!(
            kind == CL_BUFFER_CREATE_TYPE_REGION,
            CL_INVALID_VALUE,
            "{kind:#x} is not a kind of sub-buffer"
        );
        require!(!region.is_null(), CL_INVALID_VALUE, "the region is null");
        // SAFETY: the caller's promise.
        Ok(unsafe { region.cast::<cl_buffer_region>().read_unaligned() })
    }
}

pub fn create_sub_buffer(
    buffer: Handle<Memory>,
    flags: cl_mem_flags,
    region: cl_buffer_region,
) -> Result<Arc<Memory>> {
    buffer.sub_buffer(flags, region.origin, region.size)
}

pub unsafe fn read(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: bool,
    offset: usize,
    size: usize,
    to: *mut c_void,
    order: Order,
) -> Result<()> {
    // SAFETY: the caller's promise.
    let command = unsafe { Command::read_buffer(&queue, &buffer, offset, size, to.cast())? };
    order.enqueue(&queue, command, blocking)
}

pub unsafe fn write(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: bool,
    offset: usize,
    size: usize,
    from: *const c_void,
    order: Order,
) -> Result<()> {
    // SAFETY: the caller's promise.
    let command = unsafe { Command::write_buffer(&queue, &buffer, offset, size, from.cast())? };
    order.enqueue(&queue, command, blocking)
}

pub fn copy<T: Target>(
    target: T,
    from: Handle<Memory>,
    to: Handle<Memory>,
    from_offset: usize,
    to_offset: usize,
    size: usize,
    order: T::Order,
) -> Result<()> {
    target.submit(Command::copy_buffer(target.queue(), &from, &to, from_offset, to_offset, size)?, order)
}

pub fn fill<T: Target>(
    target: T,
    buffer: Handle<Memory>,
    pattern: &[u8],
    offset: usize,
    size: usize,
    order: T::Order,
) -> Result<()> {
    target.submit(Command::fill_buffer(target.queue(), &buffer, pattern, offset, size)?, order)
}

pub fn map(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    order: Order,
) -> Result<*mut u8> {
    order.apply(blocking, |waits, submit| queue.map_buffer(&buffer, flags, offset, size, waits, submit))
}

/// Where a region lies in each of a command's two operands.
pub struct Rectangles {
    first: Rectangle,
    second: Rectangle,
    region: [usize; 3],
}

type RawRectangles = (*const usize, *const usize, *const usize, usize, usize, usize, usize);

impl FromC<RawRectangles> for Rectangles {
    unsafe fn from_c(raw: RawRectangles) -> Result<Rectangles> {
        let (first, second, region, first_row, first_slice, second_row, second_slice) = raw;
        // SAFETY: the caller's promise.
        let [first, second, region] = [first, second, region].map(|triple| unsafe { FromC::from_c(triple) });
        Ok(Rectangles {
            first: Rectangle { origin: first?, row_pitch: first_row, slice_pitch: first_slice },
            second: Rectangle { origin: second?, row_pitch: second_row, slice_pitch: second_slice },
            region: region?,
        })
    }
}

pub unsafe fn read_rect(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: bool,
    Rectangles { first, second, region }: Rectangles,
    to: *mut c_void,
    order: Order,
) -> Result<()> {
    // SAFETY: the caller's promise.
    let command = unsafe { Command::read_buffer_rect(&queue, &buffer, first, second, region, to.cast())? };
    order.enqueue(&queue, command, blocking)
}

pub unsafe fn write_rect(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: bool,
    Rectangles { first, second, region }: Rectangles,
    from: *const c_void,
    order: Order,
) -> Result<()> {
    // SAFETY: the caller's promise.
    let command = unsafe { Command::write_buffer_rect(&queue, &buffer, first, second, region, from.cast())? };
    order.enqueue(&queue, command, blocking)
}

pub fn copy_rect<T: Target>(
    target: T,
    from: Handle<Memory>,
    to: Handle<Memory>,
    Rectangles { first, second, region }: Rectangles,
    order: T::Order,
) -> Result<()> {
    target.submit(Command::copy_buffer_rect(target.queue(), &from, &to, first, second, region)?, order)
}
