//! A caller that waits works on the commands that it waits for.

use std::sync::Arc;

use opencl_sys::CL_COMPLETE;

use super::job::{self, Role};
use super::{Pool, submit};
use crate::event::Events;
use crate::threading::{pool, resume, spin};
use crate::{Command, Event, Queue, Result};

pub fn wait(event: &Arc<Event>) {
    wait_unsubmitted(event, false);
}

/// If `is_ours`, the command is ready and no worker has been told of it, since this thread will likely run it.
pub fn wait_unsubmitted(event: &Arc<Event>, is_ours: bool) {
    if event.is_finished() {
        return;
    }
    resume();
    let pool = pool();
    if pool.enter() {
        help(pool, event);
        pool.leave();
    } else if is_ours {
        submit([event.clone()]);
    }
    sleep_until_finished(pool, event);
}

/// Runs the only command of `queue`, for a call that is not meant to block. It never waits for a slot, since their
/// holders may be waiting for this call.
pub fn run_now(queue: &Arc<Queue>, command: Command) -> Result<()> {
    resume();
    let pool = pool();
    if !pool.enter() {
        return job::run_here(&command);
    }
    let event = Event::queued(queue, command);
    queue.append(&event, false, false);
    event.unblock(CL_COMPLETE);
    help(pool, &event);
    pool.leave();
    sleep_until_finished(pool, &event);
    event.check_success()
}

fn sleep_until_finished(pool: &'static Pool, event: &Event) {
    if !event.is_finished() {
        pool.while_sleeping(|| event.sleep_until_finished());
    }
}

/// Returns when `event` has finished, or there has been nothing to do for a while.
fn help(pool: &Pool, event: &Arc<Event>) {
    let in_order = event.queue().filter(|queue| queue.is_in_order());
    let mut next = None;
    loop {
        let offers = pool.offers();
        let target = next.take().or_else(|| in_order.and_then(|queue| queue.front()));
        // The front of the queue is awaited only if `event` was still unfinished after it was read.
        if event.is_finished() {
            return;
        }
        match job::work_on(target.as_ref().unwrap_or(event), Role::Caller) {
            Some(ready) if event.is_finished() => return submit(ready),
            Some(ready) => {
                let is_awaited = |ready: &Arc<Event>| {
                    ready.queue().zip(in_order).is_some_and(|(queue, awaited)| Arc::ptr_eq(queue, awaited))
                };
                let (mut awaited, others): (Events, Events) = ready.into_iter().partition(is_awaited);
                submit(others);
                next = awaited.pop();
            }
            None if spin(|| event.is_finished() || pool.offers() != offers) && !is_hopeless(event) => {}
            None => return,
        }
    }
}

/// Whether only others can make `event` progress, so that watching their offers would waste a slot.
fn is_hopeless(event: &Arc<Event>) -> bool {
    let front = event.queue().filter(|queue| queue.is_in_order()).and_then(|queue| queue.front());
    !event.is_finished() && front.as_ref().unwrap_or(event).is_blocked()
}
