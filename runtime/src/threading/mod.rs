//! All that events, queues and the scheduler ask of the system. The unit tests put a model in its place.

mod affinity;
mod process;
mod threads;

pub use std::sync::{Condvar, Mutex, atomic};
pub use std::thread::sleep;

pub use self::affinity::{make_way_on, this_cpu};
pub use self::process::{must_halt, pool, resume, watch};
pub use self::threads::Threads;
use crate::now;
pub(crate) use crate::object::lock;

/// How long a thread looks for work before it sleeps, in nanoseconds: about the cost of sleeping and waking.
const SPIN: u64 = 50_000;

/// Polls `is_done` for a short time, and says whether it came true.
pub fn spin(mut is_done: impl FnMut() -> bool) -> bool {
    let mut deadline = None;
    loop {
        for _ in 0..32 {
            if is_done() {
                return true;
            }
            std::hint::spin_loop();
        }
        let time = now();
        if time > *deadline.get_or_insert(time + SPIN) {
            return false;
        }
    }
}
