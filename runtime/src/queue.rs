//! Command queues. Every command counts as flushed from the moment that it is enqueued.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::Duration;

use opencl_sys::*;

use crate::scheduler;
use crate::threading::atomic::{AtomicI32, AtomicU64};
use crate::threading::{Mutex, lock, pool, resume, sleep};
use crate::{Command, Context, Device, Error, Event, Header, Result, now};

pub const HOST_QUEUE_FLAGS: u64 = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
pub const DEVICE_QUEUE_PREFERRED_SIZE: u32 = 1 << 20;
pub const DEVICE_QUEUE_MAX_SIZE: u32 = 64 << 20;

/// An enqueue past this many unfinished commands waits for half of them, so that memory stays bounded.
const MAX_BACKLOG: usize = 8192;
const FIRST_PAUSE: Duration = Duration::from_micros(100);
const LAST_PAUSE: Duration = Duration::from_millis(50);

#[repr(C)]
pub struct Queue {
    pub header: Header,
    context: Arc<Context>,
    device: Arc<Device>,
    flags: AtomicU64,
    size: Option<u32>,
    properties: Vec<u64>,
    /// The error of a command that failed while running, until a blocking call has returned it.
    fault: AtomicI32,
    pending: Mutex<Pending>,
}

#[derive(Default)]
struct Pending {
    /// From the oldest unfinished command on. In an in-order queue each but the first is blocked by its place.
    events: VecDeque<Arc<Event>>,
    /// Out of order: the last barrier, for which every later command waits.
    barrier: Weak<Event>,
    /// Out of order: the last command that waits for all before it, and so stands for them.
    fence: Weak<Event>,
    unfinished: usize,
    /// What a backlog that would not shrink has added to `MAX_BACKLOG`.
    allowance: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Submit {
    pub blocking: bool,
    pub wants_event: bool,
}

impl Queue {
    /// `properties` is kept for queries. Asking for a default on-device queue that exists gives that one.
    pub fn new(
        context: &Arc<Context>,
        device: &Arc<Device>,
        flags: u64,
        size: Option<u32>,
        properties: Vec<u64>,
    ) -> Result<Arc<Queue>> {
        context.check_device(device)?;
        let known = HOST_QUEUE_FLAGS | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
        require!(flags & !known == 0, CL_INVALID_VALUE, "{:#x} are not queue properties", flags & !known);
        let is_default = flags & CL_QUEUE_ON_DEVICE_DEFAULT != 0;
        let on_device = flags & CL_QUEUE_ON_DEVICE != 0;
        require!(on_device || !is_default, CL_INVALID_VALUE, "only an on-device queue can be the default");
        require!(on_device || size.is_none(), CL_INVALID_VALUE, "only an on-device queue has a size");
        let is_out_of_order = flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0;
        require!(!on_device || is_out_of_order, CL_INVALID_VALUE, "an on-device queue must be out of order");
        let size = on_device.then(|| size.unwrap_or(DEVICE_QUEUE_PREFERRED_SIZE));
        require!(
            size <= Some(DEVICE_QUEUE_MAX_SIZE),
            CL_INVALID_VALUE,
            "the size is above the device's limit"
        );
        if is_default && let Some(queue) = context.default_device_queue(device) {
            return Ok(queue);
        }
        let queue = Arc::new(Queue {
            header: Header::default(),
            context: context.clone(),
            device: device.clone(),
            flags: AtomicU64::new(flags),
            size,
            properties,
            fault: AtomicI32::new(CL_SUCCESS),
            pending: Mutex::default(),
        });
        context.add_queue(&queue);
        if is_default {
            context.set_default_device_queue(device, &queue)?;
        }
        Ok(queue)
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn device(&self) -> &Arc<Device> {
        &self.device
    }

    pub fn flags(&self) -> u64 {
        self.flags.load(Relaxed)
    }

    pub fn properties(&self) -> &[u64] {
        &self.properties
    }

    /// Only an on-device queue has one.
    pub fn size(&self) -> Option<u32> {
        self.size
    }

    pub fn is_on_device(&self) -> bool {
        self.size.is_some()
    }

    pub(crate) fn is_profiled(&self) -> bool {
        self.flags() & CL_QUEUE_PROFILING_ENABLE != 0
    }

    pub(crate) fn is_in_order(&self) -> bool {
        self.flags() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0
    }

    /// Turns properties on or off, as OpenCL 1.0 allows, and returns the earlier ones.
    pub fn set_flags(&self, flags: u64, enable: bool) -> Result<u64> {
        self.check_host_queue()?;
        require!(
            flags & !HOST_QUEUE_FLAGS == 0,
            CL_INVALID_VALUE,
            "{flags:#x} are not properties that can change"
        );
        loop {
            let pending = lock(&self.pending);
            let old = self.flags();
            let new = if enable { old | flags } else { old & !flags };
            if pending.events.is_empty() || (old ^ new) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0 {
                self.flags.store(new, Relaxed);
                return Ok(old);
            }
            drop(pending);
            self.finish()?;
        }
    }

    pub(crate) fn check_host_queue(&self) -> Result<()> {
        require!(!self.is_on_device(), CL_INVALID_COMMAND_QUEUE, "only kernels can use an on-device queue");
        Ok(())
    }

    pub fn flush(&self) -> Result<()> {
        self.check_host_queue()
    }

    pub fn finish(&self) -> Result<()> {
        self.check_host_queue()?;
        self.drain();
        self.take_fault()
    }

    /// Waits for the commands that have been enqueued so far.
    pub(crate) fn drain(&self) {
        let pending = lock(&self.pending);
        if self.is_in_order() {
            let last = pending.events.back().cloned();
            drop(pending);
            last.iter().for_each(scheduler::wait);
        } else {
            let all = pending.events.clone();
            drop(pending);
            all.iter().for_each(scheduler::wait);
        }
    }

    /// Gives the command's event if `submit` asks for it.
    pub fn enqueue(
        self: &Arc<Self>,
        command: Command,
        waits: &[&Arc<Event>],
        submit: Submit,
    ) -> Result<Option<Arc<Event>>> {
        self.check_host_queue()?;
        let mut is_free = true;
        for event in waits {
            self.context.check_same(event.context(), "an event in the wait list")?;
            is_free &= event.current_status() == CL_COMPLETE;
        }
        let order = command.order();
        let after_all = order.follows_all && waits.is_empty();

        if is_free && command.is_brief() {
            let pending = lock(&self.pending);
            let is_independent = !self.is_in_order() && !after_all;
            if pending.events.is_empty() || is_independent && pending.barrier.strong_count() == 0 {
                let is_timed = submit.wants_event && self.is_profiled();
                let start = if is_timed { now() } else { 0 };
                // The lock keeps other threads' commands behind this one.
                let outcome = scheduler::run_here(&command);
                drop(pending);
                let end = if is_timed { now() } else { 0 };
                let status = outcome
                    .inspect_err(|error| self.record_fault(error))
                    .map_or_else(|error| error.code, |()| CL_COMPLETE);
                if submit.blocking {
                    self.take_fault()?;
                }
                return Ok(submit
                    .wants_event
                    .then(|| Event::done(self, command.command_type(), status, start, end)));
            }
        }

        resume();
        pool().workers.start()?;
        let event = Event::queued(self, command);
        waits.iter().for_each(|prerequisite| event.depend_on(prerequisite));
        let is_crowded = self.append(&event, after_all, order.precedes_all);
        let is_ready = event.unblock(CL_COMPLETE);
        if submit.blocking {
            scheduler::wait_unsubmitted(&event, is_ready);
            self.take_fault()?;
            event.check_success()?;
        } else {
            scheduler::submit(is_ready.then(|| event.clone()));
            if is_crowded {
                pool().while_sleeping(|| self.let_backlog_shrink());
            }
        }
        Ok(submit.wants_event.then_some(event))
    }

    /// Gives up if nothing finishes for a while, since the commands may be waiting for this thread.
    #[cold]
    fn let_backlog_shrink(&self) {
        let (mut pause, mut before) = (FIRST_PAUSE, usize::MAX);
        loop {
            sleep(pause);
            let mut pending = lock(&self.pending);
            if pending.unfinished <= MAX_BACKLOG / 2 + pending.allowance {
                return;
            } else if pending.unfinished >= before && pause >= LAST_PAUSE {
                pending.allowance = 2 * pending.unfinished;
                return;
            } else if pending.unfinished >= before {
                pause *= 2;
            }
            before = pending.unfinished;
        }
    }

    /// The result says whether the backlog is too long.
    pub(crate) fn append(&self, event: &Arc<Event>, after_all: bool, before_all: bool) -> bool {
        let mut pending = lock(&self.pending);
        if self.is_in_order() {
            if !pending.events.is_empty() {
                event.block();
            }
        } else {
            let mut since = pending.events.len();
            if after_all {
                let fence = std::mem::replace(&mut pending.fence, Arc::downgrade(event));
                since = pending
                    .events
                    .iter()
                    .rposition(|known| Arc::as_ptr(known) == fence.as_ptr())
                    .unwrap_or(0);
            }
            let barrier = pending.barrier.upgrade();
            let earlier = pending.events.range(since..).chain(&barrier);
            earlier.filter(|earlier| !earlier.is_finished()).for_each(|earlier| event.depend_on(earlier));
            if before_all {
                pending.barrier = Arc::downgrade(event);
            }
        }
        pending.events.push_back(event.clone());
        pending.unfinished += 1;
        pending.unfinished > MAX_BACKLOG + pending.allowance
    }

    /// Forgets a command while `publish` marks it finished, and returns the next one if that is now ready.
    pub(crate) fn retire(&self, status: i32, publish: impl FnOnce()) -> Option<Arc<Event>> {
        let mut pending = lock(&self.pending);
        publish();
        while pending.events.pop_front_if(|event| event.is_finished()).is_some() {}
        pending.unfinished -= 1;
        if pending.unfinished == 0 {
            pending.allowance = 0;
        } else if pending.events.len() > 2 * pending.unfinished + 16 {
            // Out of order, commands have finished behind one that is held up.
            pending.events.retain(|event| !event.is_finished());
        }
        if self.is_in_order() {
            return pending.events.front().filter(|next| next.unblock(status)).cloned();
        }
        if pending.barrier.upgrade().is_some_and(|barrier| barrier.is_finished()) {
            pending.barrier = Weak::new();
        }
        None
    }

    /// The only command of an in-order queue that can be running.
    pub(crate) fn front(&self) -> Option<Arc<Event>> {
        lock(&self.pending).events.front().cloned()
    }

    pub(crate) fn record_fault(&self, error: &Error) {
        self.fault.store(error.code, Relaxed);
        self.context.report_failure(&error.reason);
    }

    fn take_fault(&self) -> Result<()> {
        let is_faulty = self.fault.load(Relaxed) != CL_SUCCESS;
        if is_faulty && let code @ ..CL_SUCCESS = self.fault.swap(CL_SUCCESS, Relaxed) {
            return Err(Error::new(code, "a command of this queue failed while it ran"));
        }
        Ok(())
    }
}
