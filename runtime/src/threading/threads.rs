//! Threads of our own, started when they are first needed.

use std::sync::{Mutex, OnceLock};

use ferrocl_abi::signals::without_signals;

use crate::Result;
use crate::object::lock;

const STACK_BYTES: usize = 16 << 20;

pub struct Threads {
    name: &'static str,
    count: usize,
    pool: OnceLock<rayon::ThreadPool>,
    starting: Mutex<()>,
}

impl Threads {
    pub fn new(name: &'static str, count: usize) -> Threads {
        Threads { name, count, pool: OnceLock::new(), starting: Mutex::new(()) }
    }

    /// Starts the threads, unless they run already.
    pub fn start(&self) -> Result<()> {
        if self.pool.get().is_some() {
            return Ok(());
        }
        let _starting = lock(&self.starting);
        if self.pool.get().is_none() {
            let name = self.name;
            let builder = rayon::ThreadPoolBuilder::new()
                .num_threads(self.count)
                .stack_size(STACK_BYTES)
                .thread_name(move |index| format!("{name}-{index}"))
                .start_handler(|_| super::affinity::restore())
                // Without a handler a panic would abort the process.
                .panic_handler(drop);
            let pool = without_signals(|| builder.build())
                .map_err(|error| error!(CL_OUT_OF_RESOURCES, "cannot start a thread: {error}"))?;
            _ = self.pool.set(pool);
        }
        Ok(())
    }

    /// Tasks begin in the order that they come. The threads must have been started.
    pub fn spawn(&self, task: impl FnOnce() + Send + 'static) {
        if let Some(pool) = self.pool.get() {
            pool.spawn_fifo(task);
        }
    }
}
