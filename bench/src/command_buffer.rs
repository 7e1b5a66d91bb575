//! As much of `cl_khr_command_buffer` as replaying launches needs.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use ferrocl_tests::sys::*;
use ferrocl_tests::{Cl, Kernel, Range, check, create};

type Handle = *mut c_void;
type Sizes = *const usize;
type Create = unsafe extern "C" fn(cl_uint, *const cl_command_queue, *const u64, *mut cl_int) -> Handle;
type Record = unsafe extern "C" fn(
    Handle,
    cl_command_queue,
    *const u64,
    cl_kernel,
    cl_uint,
    Sizes,
    Sizes,
    Sizes,
    cl_uint,
    *const cl_uint,
    *mut cl_uint,
    *mut Handle,
) -> cl_int;
type Enqueue = unsafe extern "C" fn(
    cl_uint,
    *mut cl_command_queue,
    Handle,
    cl_uint,
    *const cl_event,
    *mut cl_event,
) -> cl_int;
type OnHandle = unsafe extern "C" fn(Handle) -> cl_int;

pub struct CommandBuffer<'a> {
    cl: &'a Cl,
    raw: Handle,
    enqueue: Enqueue,
}

impl<'a> CommandBuffer<'a> {
    /// Records a launch of each kernel, each waiting for the one before.
    pub fn record<'k>(cl: &'a Cl, kernels: impl Iterator<Item = &'k Kernel>, range: Range) -> Self {
        let (global, local) =
            (range.global.as_ptr(), range.local.as_ref().map_or(null(), |sizes| sizes.as_ptr()));
        // SAFETY: the types are those of the extension's header, and every pointer outlives its call.
        unsafe {
            let new: Create = cl.extension_function(c"clCreateCommandBufferKHR");
            let record: Record = cl.extension_function(c"clCommandNDRangeKernelKHR");
            let raw = create(|code| new(1, &cl.queue, null(), code)).expect("clCreateCommandBufferKHR");
            let mut previous = None;
            for kernel in kernels {
                let (waits, wait_list) = previous.as_ref().map_or((0, null()), |point| (1, point));
                let mut point = 0;
                check(record(
                    raw,
                    null_mut(),
                    null(),
                    kernel.raw,
                    range.dimensions,
                    null(),
                    global,
                    local,
                    waits,
                    wait_list,
                    &mut point,
                    null_mut(),
                ));
                previous = Some(point);
            }
            check(cl.extension_function::<OnHandle>(c"clFinalizeCommandBufferKHR")(raw));
            CommandBuffer { cl, raw, enqueue: cl.extension_function(c"clEnqueueCommandBufferKHR") }
        }
    }

    pub fn run(&self) {
        // SAFETY: the command buffer is live and finalised.
        check(unsafe { (self.enqueue)(0, null_mut(), self.raw, 0, null(), null_mut()) });
        self.cl.finish();
    }
}

impl Drop for CommandBuffer<'_> {
    fn drop(&mut self) {
        // SAFETY: this object owns one reference.
        unsafe { self.cl.extension_function::<OnHandle>(c"clReleaseCommandBufferKHR")(self.raw) };
    }
}
