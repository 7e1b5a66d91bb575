//! The host's side of the enqueue functions: it reads a kernel's operands and calls the runtime.

use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use ferrocl_abi::launch::NdRange;
use ferrocl_abi::services::enqueue_error::ENQUEUE_FAILURE;
use ferrocl_abi::services::{BlockLaunch, DeviceSide, Services};
use ferrocl_ir::builtin::HostFunction;

use crate::definition::host;

host!(pub KERNEL = enqueue_kernel);
host!(pub MARKER = enqueue_marker);
host!(pub DEFAULT_QUEUE = default_queue);
host!(pub CREATE = create_user_event);
host!(pub IS_VALID = is_valid_event);
host!(pub RETAIN = retain_event);
host!(pub RELEASE = release_event);
host!(pub SET_STATUS = set_user_event_status);
host!(pub PROFILE = capture_profile);

pub static HOST_FUNCTIONS: &[&HostFunction] =
    &[&KERNEL, &MARKER, &DEFAULT_QUEUE, &CREATE, &IS_VALID, &RETAIN, &RELEASE, &SET_STATUS, &PROFILE];

/// `None` without an on-device queue. A panic must not reach generated code, which cannot unwind.
fn ask<T>(services: &Services, question: impl FnOnce(&dyn DeviceSide) -> T) -> Option<T> {
    let device = services.device_side.get()?;
    catch_unwind(AssertUnwindSafe(|| question(&**device))).ok()
}

/// # Safety
/// `start` is null or points to `length` values.
unsafe fn list<'a, T>(start: *const T, length: usize) -> &'a [T] {
    // SAFETY: as the caller promises.
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start, length) } }
}

/// # Safety
/// `waits` is null or holds `wait_count` events, and `event` is null or has room for one.
unsafe fn enqueue(
    services: &Services,
    queue: usize,
    launch: Option<BlockLaunch>,
    (waits, wait_count): (*const usize, u32),
    event: *mut usize,
) -> i32 {
    // A count without a list goes on as a null event, which the runtime refuses.
    let lacks_list = waits.is_null() && wait_count > 0;
    // SAFETY: as the caller promises.
    let waits = if lacks_list { &[0] } else { unsafe { list(waits, wait_count as usize) } };
    match ask(services, |device| device.enqueue(queue, launch, waits, !event.is_null())) {
        Some(Ok(made)) => {
            if !event.is_null() {
                // SAFETY: as the caller promises; the wait list, which may hold it, is no longer used.
                unsafe { event.write(made) };
            }
            0
        }
        Some(Err(code)) => code,
        None => ENQUEUE_FAILURE,
    }
}

/// A child starts after its parent has ended, which satisfies every flag.
///
/// # Safety
/// As for `enqueue`; `kernel` is a C string, and the other lists have their stated lengths.
unsafe extern "C" fn enqueue_kernel(
    services: &Services,
    queue: usize,
    _flags: i32,
    range: &NdRange,
    wait_count: u32,
    waits: *const usize,
    event: *mut usize,
    kernel: *const c_char,
    captures: *const u8,
    capture_bytes: usize,
    local_count: u32,
    local_sizes: *const u64,
) -> i32 {
    // SAFETY: as the caller promises.
    unsafe {
        let launch = BlockLaunch {
            kernel: CStr::from_ptr(kernel).to_bytes(),
            range: NdRange { dimensions: (range.dimensions as u32).into(), ..*range },
            captures: list(captures, capture_bytes),
            local_sizes: list(local_sizes, local_count as usize),
        };
        enqueue(services, queue, Some(launch), (waits, wait_count), event)
    }
}

/// # Safety
/// As for `enqueue`.
unsafe extern "C" fn enqueue_marker(
    services: &Services,
    queue: usize,
    wait_count: u32,
    waits: *const usize,
    event: *mut usize,
) -> i32 {
    // SAFETY: as the caller promises.
    unsafe { enqueue(services, queue, None, (waits, wait_count), event) }
}

extern "C" fn default_queue(services: &Services) -> usize {
    ask(services, |device| device.default_queue()).unwrap_or(0)
}

extern "C" fn create_user_event(services: &Services) -> usize {
    ask(services, |device| device.create_user_event()).unwrap_or(0)
}

extern "C" fn is_valid_event(services: &Services, event: usize) -> i32 {
    ask(services, |device| device.is_valid_event(event)).map_or(0, i32::from)
}

extern "C" fn retain_event(services: &Services, event: usize) {
    ask(services, |device| device.retain_event(event));
}

extern "C" fn release_event(services: &Services, event: usize) {
    ask(services, |device| device.release_event(event));
}

extern "C" fn set_user_event_status(services: &Services, event: usize, status: i32) {
    ask(services, |device| device.set_user_event_status(event, status));
}

/// The execution time is the only thing that can be asked for.
///
/// # Safety
/// `times` is null or global memory that stays valid until the event's command has completed.
unsafe extern "C" fn capture_profile(services: &Services, event: usize, _name: i32, times: *mut [u64; 2]) {
    if !times.is_null() {
        // SAFETY: as the caller promises.
        ask(services, |device| unsafe { device.capture_profile(event, times) });
    }
}
