//! Which CPUs our own threads run on.

use std::cell::Cell;
use std::sync::OnceLock;

use libc::cpu_set_t;

/// The nanoseconds between two moves of a thread, so that a machine with no idle CPU loses little by them.
const BETWEEN_MOVES: u64 = 2_000_000;

/// The CPUs that the process could use when it made its first context.
static AT_FIRST: OnceLock<Option<cpu_set_t>> = OnceLock::new();

thread_local! {
    static NEXT_MOVE: Cell<u64> = const { Cell::new(0) };
}

fn allowed() -> Option<cpu_set_t> {
    // SAFETY: all zeroes is an empty set, and the call writes at most the size that it is given.
    unsafe {
        let mut set = std::mem::zeroed();
        (libc::sched_getaffinity(0, size_of::<cpu_set_t>(), &mut set) == 0).then_some(set)
    }
}

/// An empty set is refused, and changes nothing.
fn allow(set: &cpu_set_t) {
    // SAFETY: `set` has the size given, and only this thread is affected.
    unsafe { libc::sched_setaffinity(0, size_of_val(set), set) };
}

pub fn remember() {
    AT_FIRST.get_or_init(allowed);
}

/// Threads inherit the affinity of the one that started them, which the application may have pinned since.
pub fn restore() {
    AT_FIRST.get().into_iter().flatten().for_each(allow);
}

pub fn this_cpu() -> usize {
    // SAFETY: it has no preconditions.
    unsafe { libc::sched_getcpu() as usize }
}

/// Moves this thread off `cpu`. In a virtual machine Linux often wakes a thread on its waker's CPU, and leaves both
/// there for milliseconds while another is idle.
pub fn make_way_on(cpu: usize) {
    if this_cpu() != cpu || cpu >= libc::CPU_SETSIZE as usize || crate::now() < NEXT_MOVE.get() {
        return;
    }
    if let Some(usual) = allowed() {
        let mut others = usual;
        // SAFETY: `cpu` is within the set.
        unsafe { libc::CPU_CLR(cpu, &mut others) };
        allow(&others);
        allow(&usual);
    }
    NEXT_MOVE.set(crate::now() + BETWEEN_MOVES);
}
