//! Threads and locks as `shuttle` models them, so that the tests choose every interleaving.

use std::sync::PoisonError;

use shuttle::rand::Rng;
pub use shuttle::sync::{Condvar, Mutex, MutexGuard, atomic};
pub use shuttle::thread::sleep;

use crate::Result;
use crate::scheduler::Pool;

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn spin(mut is_done: impl FnMut() -> bool) -> bool {
    is_done() || is_done()
}

/// Each run has its own, of one to three slots.
pub fn pool() -> &'static Pool {
    shuttle::lazy_static! {
        static ref POOL: Pool = Pool::new(shuttle::rand::thread_rng().gen_range(1..=3), 0);
    }
    &POOL
}

pub struct Threads;

impl Threads {
    pub fn new(_name: &str, _count: usize) -> Threads {
        Threads
    }

    pub fn start(&self) -> Result<()> {
        Ok(())
    }

    pub fn spawn(&self, task: impl FnOnce() + Send + 'static) {
        shuttle::thread::spawn(task);
    }
}

/// The model's process neither forks nor exits.
pub fn must_halt() -> bool {
    false
}

pub fn watch() {}

pub fn resume() {}

pub fn this_cpu() -> usize {
    0
}

pub fn make_way_on(_cpu: usize) {}
