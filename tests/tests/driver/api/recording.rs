//! Command buffers and semaphores.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use cl_sys::*;
use ferrocl_tests::{Cl, check};

use super::ADD;

type Object = *mut c_void;
type Sizes = *const usize;

const FLAGS: u64 = 0x1293;
const MUTABLE: u64 = 1 << 1;
const INVALID_SYNC_POINT_WAIT_LIST: cl_int = -1139;
const INVALID_MUTABLE_COMMAND: cl_int = -1141;

#[repr(C)]
struct ArgumentChange(u32, usize, *const i32);

#[repr(C)]
struct Change {
    command: Object,
    /// Of arguments, SVM arguments, execution infos and dimensions.
    counts: [u32; 4],
    lists: [*const ArgumentChange; 3],
    range: [Sizes; 3],
}

#[test]
fn a_command_buffer_replays_and_takes_updates() {
    let cl = Cl::new();
    let (kernel, values) = (cl.kernel(ADD, "add"), cl.zeroed::<i32>(4));
    // SAFETY: the functions have these types, and every list has the stated length.
    unsafe {
        let create = extension!(cl, c"clCreateCommandBufferKHR": fn(u32, *const Object, *const u64, *mut cl_int) -> Object);
        let fill = extension!(cl, c"clCommandFillBufferKHR":
            fn(Object, Object, *const u64, cl_mem, *const i32, usize, usize, usize, u32, *const u32, *mut u32, *mut Object) -> cl_int);
        let launch = extension!(cl, c"clCommandNDRangeKernelKHR":
            fn(Object, Object, *const u64, cl_kernel, u32, Sizes, Sizes, Sizes, u32, *const u32, *mut u32, *mut Object) -> cl_int);
        let finalize = extension!(cl, c"clFinalizeCommandBufferKHR": fn(Object) -> cl_int);
        let replay = extension!(cl, c"clEnqueueCommandBufferKHR": fn(u32, *mut Object, Object, u32, *const cl_event, *mut cl_event) -> cl_int);
        let update = extension!(cl, c"clUpdateMutableCommandsKHR": fn(Object, u32, *const u32, *const *const Change) -> cl_int);
        let release = extension!(cl, c"clReleaseCommandBufferKHR": fn(Object) -> cl_int);

        let buffer = make!(create(1, &cl.queue, [FLAGS, MUTABLE, 0].as_ptr())).unwrap();
        let (mut filled, mut command) = (0, null_mut());
        check(fill(
            buffer,
            null_mut(),
            null(),
            values.raw,
            &10,
            4,
            0,
            16,
            0,
            null(),
            &mut filled,
            null_mut(),
        ));
        kernel.args(&[&values, &1]);
        let mut record = |after| {
            launch(
                buffer,
                null_mut(),
                null(),
                kernel.raw,
                1,
                null(),
                &4,
                null(),
                1,
                &after,
                null_mut(),
                &mut command,
            )
        };
        assert_eq!([record(filled + 1), record(filled)], [INVALID_SYNC_POINT_WAIT_LIST, CL_SUCCESS]);
        kernel.args(&[&values, &100]);
        assert_eq!(enqueue!(replay(0, null_mut(), buffer)), CL_INVALID_OPERATION);
        check(finalize(buffer));
        check(enqueue!(replay(0, null_mut(), buffer)));
        assert_eq!(cl.read(&values), [11; 4]);

        let argument = ArgumentChange(1, 4, &5);
        let change = Change {
            command,
            counts: [1, 0, 0, 0],
            lists: [&argument, null(), null()],
            range: [&1, &2, null()],
        };
        assert_eq!(
            update(buffer, 1, &0, &(&Change { command: buffer, ..change } as _)),
            INVALID_MUTABLE_COMMAND
        );
        check(update(buffer, 1, &0, &(&raw const change)));
        check(enqueue!(replay(0, null_mut(), buffer)));
        check(release(buffer));
    }
    assert_eq!(cl.read(&values), [10, 15, 15, 10]);
}

#[test]
fn a_semaphore_orders_two_queues() {
    const TYPE: u64 = 0x203D;
    const DEVICES: u64 = 0x2053;
    let cl = Cl::new();
    let [from, to] = [0, 0].map(|value| cl.buffer(&[value]));
    // SAFETY: the functions have these types, and the lists end with their zeros.
    unsafe {
        let create = extension!(cl, c"clCreateSemaphoreWithPropertiesKHR": fn(cl_context, *const u64, *mut cl_int) -> Object);
        let signal = extension!(cl, c"clEnqueueSignalSemaphoresKHR":
            fn(Object, u32, *const Object, *const u64, u32, *const cl_event, *mut cl_event) -> cl_int);
        let wait = extension!(cl, c"clEnqueueWaitSemaphoresKHR":
            fn(Object, u32, *const Object, *const u64, u32, *const cl_event, *mut cl_event) -> cl_int);
        assert_eq!(make!(create(cl.context, [0].as_ptr())), Err(CL_INVALID_VALUE));
        assert_eq!(make!(create(cl.context, [TYPE, 1, TYPE, 1, 0].as_ptr())), Err(CL_INVALID_PROPERTY));
        let semaphore =
            make!(create(cl.context, [DEVICES, cl.device as u64, 0, TYPE, 1, 0].as_ptr())).unwrap();

        let other = make!(clCreateCommandQueue(cl.context, cl.device, 0)).unwrap();
        check(enqueue!(wait(other, 1, &semaphore, null())));
        check(enqueue!(clEnqueueCopyBuffer(other, from.raw, to.raw, 0, 0, 4)));
        cl.write(&from, &[7]);
        check(enqueue!(signal(cl.queue, 1, &semaphore, null())));
        check(clFinish(other));
    }
    assert_eq!(cl.read(&to), [7]);
}
