//! The platform, devices, contexts, and what all handles share.

use std::collections::BTreeSet;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};
use std::sync::Mutex;

use cl_sys::*;
use ferrocl_tests::{Cl, check, driver};

const CL_DEVICE_EXTENSIONS_WITH_VERSION: cl_device_info = 0x1060;
const CL_DEVICE_NUMERIC_VERSION: cl_device_info = 0x105E;

unsafe extern "C" {
    fn clSetContextDestructorCallback(
        context: cl_context,
        callback: extern "C" fn(cl_context, *mut c_void),
        data: *mut c_void,
    ) -> cl_int;
}

#[test]
fn text_and_numeric_answers_agree() {
    let cl = Cl::new();
    let version = cl.device_info::<u32>(CL_DEVICE_NUMERIC_VERSION);
    let expected = format!("OpenCL {}.{} Ferrocl", version >> 22, version >> 12 & 1023);
    assert_eq!(cl.device_text(CL_DEVICE_VERSION), expected);
    // SAFETY: the device is live.
    let entries = unsafe { ask!([[u8; 68]], clGetDeviceInfo(cl.device, CL_DEVICE_EXTENSIONS_WITH_VERSION)) };
    let names =
        entries.iter().map(|entry| CStr::from_bytes_until_nul(&entry[4..]).unwrap().to_str().unwrap());
    assert_eq!(names.collect::<Vec<_>>().join(" "), cl.device_text(CL_DEVICE_EXTENSIONS));
}

#[test]
fn the_manual_lists_the_extensions_that_are_reported() {
    let manual = std::fs::read_to_string(driver::repository().join("docs/features.md")).unwrap();
    let section = manual.split("\n## ").find(|section| section.starts_with("Extensions")).unwrap();
    let listed: BTreeSet<_> = section.split('`').filter(|word| word.starts_with("cl_")).collect();
    assert_eq!(listed, Cl::new().device_text(CL_DEVICE_EXTENSIONS).split(' ').collect());
}

#[test]
fn a_query_with_too_little_room_writes_nothing() {
    let (cl, mut place) = (Cl::new(), [0xAAu8; 8]);
    // SAFETY: `place` has more room than the calls state.
    unsafe {
        let mut ask = |query| clGetDeviceInfo(cl.device, query, 3, place.as_mut_ptr().cast(), null_mut());
        assert_eq!([CL_DEVICE_TYPE, CL_DEVICE_VERSION, 0x7777].map(&mut ask), [CL_INVALID_VALUE; 3]);
    }
    assert_eq!(place, [0xAA; 8]);
}

#[test]
fn device_types_are_checked() {
    let (cl, mut count) = (Cl::new(), 0);
    // SAFETY: `count` is writable.
    let mut list = |types| unsafe { (clGetDeviceIDs(cl.platform, types, 0, null_mut(), &mut count), count) };
    assert_eq!(list(CL_DEVICE_TYPE_ALL), (CL_SUCCESS, 1));
    assert_eq!(list(CL_DEVICE_TYPE_GPU), (CL_DEVICE_NOT_FOUND, 0));
    assert_eq!(list(CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_GPU), (CL_SUCCESS, 1));
    assert_eq!(list(1 << 20).0, CL_INVALID_DEVICE_TYPE);
}

#[test]
fn a_handle_of_another_type_is_refused() {
    let cl = Cl::new();
    let buffer = cl.zeroed::<u8>(4);
    // SAFETY: each is a live handle of this driver, which checks its type.
    unsafe {
        assert_eq!(clRetainContext(cl.queue), CL_INVALID_CONTEXT);
        assert_eq!(clFinish(cl.context), CL_INVALID_COMMAND_QUEUE);
        assert_eq!(clReleaseMemObject(cl.platform), CL_INVALID_MEM_OBJECT);
        assert_eq!(clRetainKernel(buffer.raw), CL_INVALID_KERNEL);
        assert_eq!(clRetainProgram(cl.device), CL_INVALID_PROGRAM);
        assert_eq!(clReleaseEvent(buffer.raw), CL_INVALID_EVENT);
        assert_eq!(clRetainSampler(buffer.raw), CL_INVALID_SAMPLER);
        assert_eq!(clRetainDevice(cl.context), CL_INVALID_DEVICE);
        assert_eq!(
            enqueue!(clEnqueueCopyBuffer(cl.queue, buffer.raw, null_mut(), 0, 0, 1)),
            CL_INVALID_MEM_OBJECT
        );
        assert_eq!(
            clEnqueueMarkerWithWaitList(cl.queue, 1, &buffer.raw, null_mut()),
            CL_INVALID_EVENT_WAIT_LIST
        );
    }
}

#[test]
fn context_properties_are_checked_and_kept() {
    let cl = Cl::new();
    let (name, platform) = (CL_CONTEXT_PLATFORM as isize, cl.platform as isize);
    // SAFETY: each list ends with a zero.
    unsafe {
        let create = |list: &[isize]| make!(clCreateContext(list.as_ptr(), 1, &cl.device, None, null_mut()));
        assert_eq!(create(&[name, platform, name, platform, 0]), Err(CL_INVALID_PROPERTY));
        assert_eq!(create(&[0x7777, 1, 0]), Err(CL_INVALID_PROPERTY));
        let context = create(&[name, platform, 0]).unwrap();
        assert_eq!(ask!([isize], clGetContextInfo(context, CL_CONTEXT_PROPERTIES)), [name, platform, 0]);
        check(clReleaseContext(context));
    }
}

#[test]
fn a_context_lasts_as_long_as_its_objects() {
    static CALLS: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    extern "C" fn destroyed(_: cl_context, data: *mut c_void) {
        CALLS.lock().unwrap().push(data as usize);
    }
    let cl = Cl::new();
    let buffer = cl.zeroed::<u8>(4);
    for data in [1, 2] {
        // SAFETY: the context is live, and the callback does not follow its pointer.
        check(unsafe { clSetContextDestructorCallback(cl.context, destroyed, data as *mut c_void) });
    }
    drop(cl);
    assert_eq!(*CALLS.lock().unwrap(), [0; 0]);
    drop(buffer);
    assert_eq!(*CALLS.lock().unwrap(), [2, 1]);
}

#[test]
fn a_refusal_gives_its_reason_to_the_callback() {
    static HEARD: Mutex<String> = Mutex::new(String::new());
    extern "C" fn hear(reason: *const c_char, _: *const c_void, _: usize, _: *mut c_void) {
        // SAFETY: the reason is a C string.
        *HEARD.lock().unwrap() = unsafe { CStr::from_ptr(reason) }.to_string_lossy().into_owned();
    }
    let cl = Cl::new();
    // SAFETY: the handles are live.
    unsafe {
        let context = make!(clCreateContext(null(), 1, &cl.device, Some(hear), null_mut())).unwrap();
        assert_eq!(
            make!(clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, null_mut())),
            Err(CL_INVALID_VALUE)
        );
        assert_eq!(*HEARD.lock().unwrap(), "clCreateBuffer: the kernel access flags conflict (error -30)");
        let events = [make!(clCreateUserEvent(context)).unwrap(), null_mut()];
        assert_eq!(clWaitForEvents(2, events.as_ptr()), CL_INVALID_EVENT);
        assert_eq!(*HEARD.lock().unwrap(), "clWaitForEvents: the event is null (error -58)");
    }
}

fn printed_by_a_refusal(log: &str) -> Option<String> {
    let child = driver::in_child(&[("FERROCL_LOG", log)], || {
        let cl = Cl::new();
        // SAFETY: the context is a live handle.
        assert_eq!(unsafe { clFlush(cl.context) }, CL_INVALID_COMMAND_QUEUE);
    });
    child.map(|output| String::from_utf8_lossy(&output.stderr).into_owned())
}

#[test]
fn a_refusal_is_printed_when_asked() {
    let Some(text) = printed_by_a_refusal("1") else { return };
    assert!(
        text.starts_with("ferrocl: clFlush: ") && text.ends_with("is no command queue (error -36)\n"),
        "{text}"
    );
}

#[test]
fn a_refusal_is_not_printed_unasked() {
    assert_eq!(printed_by_a_refusal("").unwrap_or_default(), "");
}

#[test]
fn sub_devices_divide_the_compute_units() {
    driver::in_child(&[("FERROCL_THREADS", "4")], || {
        let (cl, mut parts, mut count) = (Cl::new(), [null_mut(); 2], 0);
        let by_counts = |first| [CL_DEVICE_PARTITION_BY_COUNTS as isize, first, 1, 0, 0];
        // SAFETY: the lists end as their scheme asks, and there is room for two devices.
        unsafe {
            let mut divide = |list: [isize; 5]| {
                clCreateSubDevices(cl.device, list.as_ptr(), 2, parts.as_mut_ptr(), &mut count)
            };
            assert_eq!(divide(by_counts(4)), CL_INVALID_DEVICE_PARTITION_COUNT);
            let equally = |units| [CL_DEVICE_PARTITION_EQUALLY as isize, units, 0, 0, 0];
            assert_eq!(divide(equally(4)), CL_DEVICE_PARTITION_FAILED);
            assert_eq!(divide(equally(5)), CL_INVALID_DEVICE_PARTITION_COUNT);
            check(divide(by_counts(3)));
            assert_eq!(count, 2);
            assert_eq!(
                parts.map(|part| ask!(u32, clGetDeviceInfo(part, CL_DEVICE_MAX_COMPUTE_UNITS))),
                [3, 1]
            );
            assert_eq!(ask!(usize, clGetDeviceInfo(parts[1], CL_DEVICE_PARENT_DEVICE)), cl.device as usize);
            assert_eq!(parts.map(|part| clReleaseDevice(part)), [CL_SUCCESS; 2]);
        }
    });
}

#[test]
fn clinfo_meets_no_error() {
    let output = driver::succeed(&mut driver::command("clinfo"));
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(
        text.contains("Ferrocl") && !text.contains(": error ") && !text.contains("size mismatch"),
        "{text}"
    );
}
