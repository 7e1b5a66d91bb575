//! The scheduler, large transfers, work that kernels enqueue, and living in the application's process.

mod device_side;
mod guest;
mod leaks;
mod limits;
mod pool;
mod transfers;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{null, null_mut};

use ferrocl_tests::sys::*;
use ferrocl_tests::{Buffer, Cl, Kernel, Range, check, create};

/// Its loop has no known bound, so it never runs inside the call that enqueues it.
const COUNT: &str = "kernel void count(global uint *v, uint rounds) {
    uint x = v[get_global_id(0)];
    for (uint i = 0; i < rounds; i++) x = x * 1664525u + 1013904223u;
    v[get_global_id(0)] = x;
}";

/// What `COUNT` makes of zero.
fn counted(rounds: u32) -> u32 {
    (0..rounds).fold(0, |x: u32, _| x.wrapping_mul(1664525).wrapping_add(1013904223))
}

struct Counter {
    kernel: Kernel,
    values: Buffer<u32>,
}

impl Counter {
    fn new(cl: &Cl, items: usize, rounds: u32) -> Counter {
        let (kernel, values) = (cl.kernel(COUNT, "count"), cl.zeroed(items));
        kernel.args(&[&values, &rounds]);
        Counter { kernel, values }
    }

    fn enqueue(&self, cl: &Cl) {
        cl.enqueue(&self.kernel, Range::new([self.values.len]));
    }

    fn has_counted(&self, cl: &Cl, rounds: u32) -> bool {
        cl.read(&self.values) == vec![counted(rounds); self.values.len]
    }
}

/// Holds back the queue's later commands until it is dropped.
struct Gate(cl_event);

impl Gate {
    fn new(cl: &Cl) -> Gate {
        // SAFETY: the context, the queue and the new event are live.
        unsafe {
            let event = create(|code| clCreateUserEvent(cl.context, code)).unwrap();
            check(clEnqueueMarkerWithWaitList(cl.queue, 1, &event, null_mut()));
            Gate(event)
        }
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        // SAFETY: this object owns one reference.
        unsafe {
            check(clSetUserEventStatus(self.0, CL_COMPLETE));
            check(clReleaseEvent(self.0));
        }
    }
}

/// Returns when the queue's commands have completed, without helping with them.
fn poll(cl: &Cl) {
    let mut event = null_mut();
    // SAFETY: the queue and the new event are live, and `info` passes a buffer of the size that it states.
    unsafe {
        check(clEnqueueMarkerWithWaitList(cl.queue, 0, null(), &mut event));
        let query = |size, out, len| clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, size, out, len);
        while ferrocl_tests::info::<cl_int>(query) > CL_COMPLETE {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        check(clReleaseEvent(event));
    }
}

/// The value of a line of a process's or a thread's `status` file.
fn status_field(folder: impl AsRef<std::path::Path>, name: &str) -> String {
    let status = std::fs::read_to_string(folder.as_ref().join("status")).unwrap();
    status.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':')).unwrap().trim().into()
}

/// A figure of this process's memory, in KiB.
fn memory(field: &str) -> i64 {
    status_field("/proc/self", field).trim_end_matches(" kB").parse().unwrap()
}

/// Whether `body` is true in a forked child. One that hangs is ended by its alarm.
pub fn holds_in_fork(body: impl FnOnce() -> bool) -> bool {
    let mut status = 0;
    // SAFETY: the child runs only `body`, and leaves without the parent's exit handlers.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(60);
            // A panic would end the child's only thread, and so the child, with status 0.
            libc::_exit(i32::from(!catch_unwind(AssertUnwindSafe(body)).unwrap_or(false)));
        }
        libc::waitpid(child, &mut status, 0) == child && status == 0
    }
}

/// Ends a process that hangs.
pub fn set_alarm() {
    // SAFETY: it has no preconditions.
    unsafe { libc::alarm(300) };
}

/// The `/proc` folders of the threads with such a name. Others may end while the list is read.
fn threads_named(is_wanted: impl Fn(&str) -> bool) -> Vec<std::path::PathBuf> {
    let threads = std::fs::read_dir("/proc/self/task").unwrap().map(|entry| entry.unwrap().path());
    threads
        .filter(|thread| {
            std::fs::read_to_string(thread.join("comm")).is_ok_and(|name| is_wanted(name.trim()))
        })
        .collect()
}

/// The driver's workers.
fn driver_threads() -> Vec<std::path::PathBuf> {
    threads_named(|name| name.strip_prefix("ferrocl-").is_some_and(|index| index.parse::<u32>().is_ok()))
}
