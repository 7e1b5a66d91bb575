//! Shared virtual memory.

use std::ffi::c_void;

use ferrocl_runtime::{Command, Context, Queue, Result, SharedKind};
use opencl_sys::*;

use super::submit::{Order, Target};
use crate::boundary::FromC;
use crate::boundary::handle::Handle;
use crate::boundary::input::{Callback, array, counted};

pub fn allocate(
    context: Handle<Context>,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut u8> {
    context.allocate_shared(SharedKind::Svm, None, flags, size, alignment as usize)
}

pub fn free(context: Handle<Context>, pointer: *mut c_void) -> Result<()> {
    context.free_shared(pointer as usize)
}

pub struct Addresses(Vec<usize>);

impl FromC<(cl_uint, *mut *mut c_void)> for Addresses {
    unsafe fn from_c((count, pointers): (cl_uint, *mut *mut c_void)) -> Result<Addresses> {
        // SAFETY: the caller's promise.
        Ok(Addresses(unsafe { counted(count, pointers.cast(), CL_INVALID_VALUE, "pointer")? }.to_vec()))
    }
}

type FreeFunction = unsafe extern "C" fn(cl_command_queue, cl_uint, *mut *mut c_void, *mut c_void);

/// Unlike other calls, this one takes user data without a callback.
pub struct FreeCallback(Option<Callback<FreeFunction>>);

impl FromC<(Option<FreeFunction>, *mut c_void)> for FreeCallback {
    unsafe fn from_c(raw: (Option<FreeFunction>, *mut c_void)) -> Result<FreeCallback> {
        // SAFETY: the caller's promise.
        raw.0.map(|_| unsafe { Callback::from_c(raw) }).transpose().map(FreeCallback)
    }
}

pub fn enqueue_free(
    queue: Handle<Queue>,
    addresses: Addresses,
    callback: FreeCallback,
    order: Order,
) -> Result<()> {
    let function = callback.0.map(|callback| {
        let (handle, mut addresses) = (queue.raw() as usize, addresses.0.clone());
        Box::new(move || {
            let (count, pointers) = (addresses.len() as cl_uint, addresses.as_mut_ptr().cast());
            // SAFETY: the application asked for this call, and a command keeps its queue alive.
            unsafe { (callback.function)(handle as cl_command_queue, count, pointers, callback.user_data()) }
        }) as _
    });
    queue.submit(Command::svm_free(&queue, addresses.0, function), order)
}

pub unsafe fn copy(
    queue: Handle<Queue>,
    blocking: bool,
    to: *mut c_void,
    from: *const c_void,
    size: usize,
    order: Order,
) -> Result<()> {
    // SAFETY: the caller's promise.
    order.enqueue(&queue, unsafe { Command::svm_copy(&queue, to.cast(), from.cast(), size)? }, blocking)
}

pub unsafe fn fill<T: Target>(
    target: T,
    to: *mut c_void,
    pattern: &[u8],
    size: usize,
    order: T::Order,
) -> Result<()> {
    // SAFETY: the caller's promise.
    target.submit(unsafe { Command::svm_fill(target.queue(), to.cast(), pattern, size)? }, order)
}

pub fn map(
    queue: Handle<Queue>,
    blocking: bool,
    flags: cl_map_flags,
    pointer: *mut c_void,
    size: usize,
    order: Order,
) -> Result<()> {
    order.enqueue(&queue, Command::svm_map(&queue, pointer.cast(), size, flags)?, blocking)
}

pub fn unmap(queue: Handle<Queue>, pointer: *mut c_void, order: Order) -> Result<()> {
    queue.submit(Command::svm_unmap(pointer.cast())?, order)
}

/// Pointers with their sizes, which are 0 where none are given.
pub struct Ranges(Vec<(*const u8, usize)>);

impl FromC<(cl_uint, *mut *const c_void, *const usize)> for Ranges {
    unsafe fn from_c(
        (count, pointers, sizes): (cl_uint, *mut *const c_void, *const usize),
    ) -> Result<Ranges> {
        // SAFETY: the caller's promise.
        let (pointers, sizes) =
            unsafe { (counted(count, pointers, CL_INVALID_VALUE, "pointer")?, array(sizes, count as usize)) };
        let size = |index: usize| sizes.map_or(0, |sizes| sizes[index]);
        Ok(Ranges(
            pointers.iter().enumerate().map(|(index, pointer)| (pointer.cast(), size(index))).collect(),
        ))
    }
}

pub fn migrate(
    queue: Handle<Queue>,
    ranges: Ranges,
    flags: cl_mem_migration_flags,
    order: Order,
) -> Result<()> {
    queue.submit(Command::svm_migrate(&queue, &ranges.0, flags)?, order)
}
