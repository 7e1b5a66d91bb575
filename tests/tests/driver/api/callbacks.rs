//! Callbacks and other threads that call in while the driver is inside a call.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};
use std::sync::Mutex;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::SeqCst;

use cl_sys::*;
use ferrocl_tests::driver::in_child;
use ferrocl_tests::{Cl, check};

use crate::runtime::set_alarm;

extern "C" fn release_program(program: cl_program, status: *mut c_void) {
    // SAFETY: the callback owns the program's one reference, and its data is a place for a status.
    unsafe { status.cast::<cl_int>().write(clReleaseProgram(program)) };
}

#[test]
fn a_build_s_callback_may_release_its_program() {
    static HEARD: Mutex<Vec<String>> = Mutex::new(Vec::new());
    extern "C" fn hear(reason: *const c_char, _: *const c_void, _: usize, _: *mut c_void) {
        // SAFETY: the reason is a C string.
        let reason = unsafe { CStr::from_ptr(reason) }.to_string_lossy();
        HEARD.lock().unwrap().extend(reason.split(':').next().map(String::from));
    }
    let (cl, mut released) = (Cl::new(), [1; 3]);
    let [built, compiled, linked] = released.each_mut().map(|status| std::ptr::from_mut(status).cast());
    // SAFETY: the handles are live until a callback releases them, which is before its call returns.
    unsafe {
        let context = make!(clCreateContext(null(), 1, &cl.device, Some(hear), null_mut())).unwrap();
        let from =
            |source: &CStr| make!(clCreateProgramWithSource(context, 1, &source.as_ptr(), null())).unwrap();
        let compile = |program, callback, data| {
            clCompileProgram(program, 0, null(), null(), 0, null(), null(), callback, data)
        };
        let release = Some(release_program as _);
        assert_eq!(clBuildProgram(from(c"?"), 0, null(), null(), release, built), CL_BUILD_PROGRAM_FAILURE);
        assert_eq!(compile(from(c"?"), release, compiled), CL_COMPILE_PROGRAM_FAILURE);
        let object = from(c"kernel void k() {}");
        check(compile(object, None, null_mut()));
        make!(clLinkProgram(context, 0, null(), null(), 1, &object, release, linked)).unwrap();
    }
    assert_eq!(released, [CL_SUCCESS; 3]);
    assert_eq!(*HEARD.lock().unwrap(), ["clBuildProgram", "clCompileProgram"]);
}

#[test]
fn a_destructor_s_callback_may_create_a_large_buffer() {
    static COPY: Mutex<Option<ferrocl_tests::Buffer<u8>>> = Mutex::new(None);
    extern "C" fn replace(_: cl_mem, cl: *mut c_void) {
        // SAFETY: the test keeps the client alive until its queue has finished.
        let cl = unsafe { &*cl.cast::<Cl>() };
        *COPY.lock().unwrap() = Some(cl.buffer(&vec![7; 16 << 20]));
    }
    // The callback comes on the thread that ran the command, which is the only one that may run any.
    in_child(&[("FERROCL_THREADS", "1")], || {
        set_alarm();
        let cl = Cl::new();
        let buffer = cl.buffer(&[0]);
        // SAFETY: the handles are live, and `cl` outlives the callback.
        unsafe {
            let gate = make!(clCreateUserEvent(cl.context)).unwrap();
            check(clEnqueueMarkerWithWaitList(cl.queue, 1, &gate, null_mut()));
            cl.fill(&buffer, 1);
            check(clSetMemObjectDestructorCallback(
                buffer.raw,
                Some(replace),
                (&raw const cl).cast_mut().cast(),
            ));
            drop(buffer);
            check(clSetUserEventStatus(gate, CL_COMPLETE));
        }
        cl.finish();
        assert!(cl.read(COPY.lock().unwrap().as_ref().unwrap()) == vec![7; 16 << 20]);
    });
}

#[test]
fn a_user_event_may_be_released_as_soon_as_it_is_seen_to_complete() {
    const ROUNDS: usize = 20_000;
    in_child(&[], || {
        set_alarm();
        let (cl, passed) = (Cl::new(), AtomicPtr::<c_void>::default());
        let set_each = || {
            for _ in 0..ROUNDS {
                while passed.load(SeqCst).is_null() {
                    std::thread::yield_now();
                }
                // SAFETY: the other thread keeps the event until it is complete.
                check(unsafe { clSetUserEventStatus(passed.swap(null_mut(), SeqCst), CL_COMPLETE) });
            }
        };
        // SAFETY: each event is live until its release.
        let succeeds = |_: &usize| unsafe {
            let (gate, mut marker) = (make!(clCreateUserEvent(cl.context)).unwrap(), null_mut());
            check(clEnqueueMarkerWithWaitList(cl.queue, 1, &gate, &mut marker));
            passed.store(gate, SeqCst);
            let (query, mut status) = (CL_EVENT_COMMAND_EXECUTION_STATUS, CL_SUBMITTED);
            for poll in 1.. {
                check(clGetEventInfo(gate, query, 4, (&raw mut status).cast(), null_mut()));
                if status == CL_COMPLETE {
                    break;
                } else if poll % 256 == 0 {
                    std::thread::yield_now();
                }
            }
            check(clReleaseEvent(gate));
            [clWaitForEvents(1, &marker), clReleaseEvent(marker)] == [CL_SUCCESS; 2]
        };
        std::thread::scope(|scope| {
            scope.spawn(set_each);
            assert_eq!((0..ROUNDS).filter(succeeds).count(), ROUNDS);
        });
    });
}
