//! Queues, events and their callbacks.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::mpsc::{Sender, channel};

use cl_sys::*;
use ferrocl_tests::{Buffer, Cl, check};

/// Enqueues a fill that waits for `waits`.
fn fill(queue: cl_command_queue, buffer: &Buffer<i32>, value: i32, waits: &[cl_event]) -> cl_event {
    let (list, mut event) = (if waits.is_empty() { null() } else { waits.as_ptr() }, null_mut());
    // SAFETY: the handles are live, and the pattern is copied during the call.
    check(unsafe {
        clEnqueueFillBuffer(
            queue,
            buffer.raw,
            (&raw const value).cast(),
            4,
            0,
            4,
            waits.len() as u32,
            list,
            &mut event,
        )
    });
    event
}

#[test]
fn out_of_order_commands_pass_a_blocked_one() {
    let cl = Cl::new();
    let buffer = cl.buffer(&[0]);
    // SAFETY: the handles are live.
    unsafe {
        let queue =
            make!(clCreateCommandQueue(cl.context, cl.device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE))
                .unwrap();
        let gate = make!(clCreateUserEvent(cl.context)).unwrap();
        let blocked = fill(queue, &buffer, 1, &[gate]);
        check(clWaitForEvents(1, &fill(queue, &buffer, 2, &[])));
        assert_eq!(cl.read(&buffer), [2]);
        assert!(ask!(i32, clGetEventInfo(blocked, CL_EVENT_COMMAND_EXECUTION_STATUS)) > CL_RUNNING);
        check(clSetUserEventStatus(gate, CL_COMPLETE));
        assert_eq!(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
        check(clFinish(queue));
    }
    assert_eq!(cl.read(&buffer), [1]);
}

#[test]
fn a_failed_event_fails_its_dependants() {
    let cl = Cl::new();
    let buffer = cl.buffer(&[0]);
    // SAFETY: the handles are live.
    unsafe {
        let gate = make!(clCreateUserEvent(cl.context)).unwrap();
        let dependant = fill(cl.queue, &buffer, 1, &[gate]);
        check(clSetUserEventStatus(gate, -99));
        assert_eq!(clWaitForEvents(1, &dependant), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        assert!(ask!(i32, clGetEventInfo(dependant, CL_EVENT_COMMAND_EXECUTION_STATUS)) < 0);
    }
    assert_eq!(cl.read(&buffer), [0]);
}

#[test]
fn a_callback_may_ask_about_its_released_event() {
    extern "C" fn done(event: cl_event, status: cl_int, sender: *mut c_void) {
        // SAFETY: the test boxed the sender for this one call, and the driver keeps the event alive during it.
        unsafe {
            let kind = ask!(u32, clGetEventInfo(event, CL_EVENT_COMMAND_TYPE));
            Box::from_raw(sender.cast::<Sender<(u32, i32)>>()).send((kind, status)).unwrap();
        }
    }
    let (cl, (sender, receiver)) = (Cl::new(), channel::<(u32, i32)>());
    // SAFETY: the handles are live.
    unsafe {
        let gate = make!(clCreateUserEvent(cl.context)).unwrap();
        let event = fill(cl.queue, &cl.buffer(&[0]), 1, &[gate]);
        check(clSetEventCallback(event, CL_COMPLETE, Some(done), Box::into_raw(Box::new(sender)).cast()));
        check(clReleaseEvent(event));
        check(clSetUserEventStatus(gate, CL_COMPLETE));
    }
    assert_eq!(receiver.recv(), Ok((CL_COMMAND_FILL_BUFFER, CL_COMPLETE)));
}

#[test]
fn profiling_stamps_rise_and_need_asking_for() {
    let (cl, mut before) = (Cl::new(), 0);
    let buffer = cl.buffer(&[0]);
    // SAFETY: the handles are live, and the list ends with a zero.
    unsafe {
        let properties = [CL_QUEUE_PROPERTIES.into(), CL_QUEUE_PROFILING_ENABLE, 0];
        let queue =
            make!(clCreateCommandQueueWithProperties(cl.context, cl.device, properties.as_ptr())).unwrap();
        check(clGetHostTimer(cl.device, &mut before));
        let events = [queue, cl.queue].map(|queue| fill(queue, &buffer, 1, &[]));
        check(clWaitForEvents(2, events.as_ptr()));
        let names = CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_COMPLETE;
        let stamps = names.map(|name| ask!(u64, clGetEventProfilingInfo(events[0], name)));
        assert!([before].into_iter().chain(stamps).is_sorted());
        let unprofiled =
            clGetEventProfilingInfo(events[1], CL_PROFILING_COMMAND_END, 0, null_mut(), null_mut());
        assert_eq!(unprofiled, CL_PROFILING_INFO_NOT_AVAILABLE);
    }
}

#[test]
fn wait_lists_are_checked() {
    let (cl, other) = (Cl::new(), Cl::new());
    // SAFETY: the handles are live.
    unsafe {
        let foreign = make!(clCreateUserEvent(other.context)).unwrap();
        let marker = |count, list| clEnqueueMarkerWithWaitList(cl.queue, count, list, null_mut());
        assert_eq!([marker(1, null()), marker(0, &foreign)], [CL_INVALID_EVENT_WAIT_LIST; 2]);
        assert_eq!(marker(1, &foreign), CL_INVALID_CONTEXT);
        assert_eq!(ask!(usize, clGetEventInfo(foreign, CL_EVENT_COMMAND_QUEUE)), 0);
    }
}
