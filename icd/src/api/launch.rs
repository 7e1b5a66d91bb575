//! Launching kernels and native functions.

use std::ffi::c_void;

use ferrocl_runtime::{Command, Kernel, Memory, Queue, Result, WorkRange};
use opencl_sys::*;

use super::submit::{Order, Target};
use crate::boundary::FromC;
use crate::boundary::handle::{Handle, Handles};
use crate::boundary::input::{array, counted};
use crate::boundary::output::Out;
use crate::boundary::report::{refuse, require};

type Sizes = *const usize;

impl FromC<(cl_uint, Sizes, Sizes, Sizes)> for WorkRange {
    #[inline]
    unsafe fn from_c(
        (dimensions, offset, global, local): (cl_uint, Sizes, Sizes, Sizes),
    ) -> Result<WorkRange> {
        let count = WorkRange::check_dimensions(dimensions)?;
        // SAFETY: the caller's promise.
        unsafe { WorkRange::new(dimensions, array(offset, count), array(global, count), array(local, count)) }
    }
}

impl FromC<(cl_uint, Sizes, Sizes)> for WorkRange {
    unsafe fn from_c((dimensions, offset, global): (cl_uint, Sizes, Sizes)) -> Result<WorkRange> {
        // SAFETY: the caller's promise.
        unsafe { WorkRange::from_c((dimensions, offset, global, std::ptr::null())) }
    }
}

pub fn range(queue: Handle<Queue>, kernel: Handle<Kernel>, range: WorkRange, order: Order) -> Result<()> {
    queue.submit(Command::launch(&queue, &kernel, &range)?, order)
}

pub fn task(queue: Handle<Queue>, kernel: Handle<Kernel>, order: Order) -> Result<()> {
    let range = WorkRange::new(1, None, Some(&[1]), Some(&[1]))?;
    queue.submit(Command::launch(&queue, &kernel, &range)?.with_type(CL_COMMAND_TASK), order)
}

pub unsafe fn suggest_group_size(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    range: WorkRange,
    local: Out<usize>,
) -> Result<()> {
    let local = local.required("the place for the group size")?;
    let size = kernel.suggested_group_size(&queue, &range)?;
    // SAFETY: the caller's promise: there is room for each dimension.
    unsafe { local.set_each(size.into_iter().take(range.dimensions)) };
    Ok(())
}

type NativeFunction = unsafe extern "C" fn(*mut c_void);

/// A native kernel with a copy of its arguments, in which each buffer's address stands for its handle.
pub struct NativeCall {
    function: NativeFunction,
    /// Aligned as `malloc` would have it.
    block: Vec<u128>,
    buffers: Handles<Memory>,
}

type RawNativeCall = (Option<NativeFunction>, *mut c_void, usize, cl_uint, *const cl_mem, *mut *const c_void);

impl FromC<RawNativeCall> for NativeCall {
    unsafe fn from_c((function, given, size, count, buffers, places): RawNativeCall) -> Result<NativeCall> {
        let Some(function) = function else { refuse!(CL_INVALID_VALUE, "the function is null") };
        require!(
            given.is_null() == (size == 0),
            CL_INVALID_VALUE,
            "the arguments are {given:p}, and their size is {size}"
        );
        let (mut block, words) = (Vec::<u128>::new(), size.div_ceil(size_of::<u128>()));
        require!(
            block.try_reserve_exact(words).is_ok(),
            CL_OUT_OF_HOST_MEMORY,
            "a copy of {size} bytes of arguments does not fit in memory"
        );
        block.resize(words, 0);
        // SAFETY: the block has at least `size` bytes, and any bytes make a number.
        let bytes = unsafe { std::slice::from_raw_parts_mut(block.as_mut_ptr().cast::<u8>(), size) };
        // SAFETY: the caller's promise.
        let (places, buffers) = unsafe {
            bytes.copy_from_slice(array(given.cast(), size).unwrap_or_default());
            (counted(count, places, CL_INVALID_VALUE, "place")?, Handles::<Memory>::from_c((count, buffers))?)
        };
        for (&place, buffer) in places.iter().zip(buffers.all()) {
            let rest = bytes.get_mut((place as usize).wrapping_sub(given as usize)..);
            let Some(slot) = rest.and_then(|rest| rest.first_chunk_mut()) else {
                refuse!(CL_INVALID_VALUE, "the place of a buffer, {place:p}, is outside the arguments")
            };
            *slot = (buffer.address() as usize).to_ne_bytes();
        }
        Ok(NativeCall { function, block, buffers })
    }
}

pub fn native(
    queue: Handle<Queue>,
    NativeCall { function, mut block, buffers }: NativeCall,
    order: Order,
) -> Result<()> {
    let call = move || {
        let arguments = if block.is_empty() { std::ptr::null_mut() } else { block.as_mut_ptr().cast() };
        // SAFETY: the application asked for this call, and the command keeps the buffers alive.
        unsafe { function(arguments) }
    };
    queue.submit(Command::native_kernel(&queue, &buffers.all(), Box::new(call))?, order)
}
