//! Runs ready commands, on the pool's threads and on the threads that wait for them.

mod arena;
mod job;
mod pool;
mod wait;

pub(crate) use job::{Job, run_here};
pub(crate) use pool::Pool;
pub(crate) use wait::{run_now, wait, wait_unsubmitted};

use std::sync::Arc;

use crate::Event;
use crate::threading::pool;

/// Hands commands that have become ready to the pool.
pub(crate) fn submit(ready: impl IntoIterator<Item = Arc<Event>>) {
    for event in ready {
        event.mark_submitted();
        pool().offer(pool::Ticket::Start(Arc::downgrade(&event)));
    }
}
