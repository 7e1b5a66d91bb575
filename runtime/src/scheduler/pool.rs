//! The worker threads, and who may run.
//!
//! There is one slot for each core. A worker holds one from before it is woken until it has looked for work in
//! vain for a while, and a waiting caller holds one while it helps. Because a caller usually waits soon after it
//! enqueues, and waking it again would cost more than the work, the last slot is left free for a short time.

use std::sync::Weak;
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::time::Duration;

use crossbeam::queue::SegQueue;
use crossbeam::utils::CachePadded;

use super::job::{self, Job, Role};
use crate::Event;
use crate::threading::atomic::{AtomicBool, AtomicU64, AtomicUsize, fence};
use crate::threading::{Threads, must_halt, pool, sleep, spin};

/// How long the last slot is left to a caller.
const GRACE: Duration = Duration::from_micros(100);

/// A hint that there is work. Someone else may have done it by the time that the ticket is read.
pub enum Ticket {
    Start(Weak<Event>),
    Join(Weak<Job>),
}

pub struct Pool {
    /// How many forks lie between the first process and this one.
    pub generation: u64,
    pub workers: Threads,
    /// Runs event callbacks, so that they hold up no worker and meet no lock of a waiting caller.
    pub notifier: Threads,
    slots: usize,
    tickets: SegQueue<Ticket>,
    /// Counts the tickets offered, so that waiting callers see when to look again.
    offers: CachePadded<AtomicU64>,
    /// The slots that are held.
    running: CachePadded<AtomicUsize>,
    /// The workers that hold a slot and are about to read a ticket.
    seeking: CachePadded<AtomicUsize>,
    helping_callers: CachePadded<AtomicUsize>,
    sleeping_callers: AtomicUsize,
    /// The holders of slots that are inside a step, and those that have halted outside one.
    in_steps: CachePadded<AtomicUsize>,
    halted: AtomicUsize,
    /// Whether a worker is waiting out the grace period.
    standing_by: AtomicBool,
}

impl Pool {
    /// This starts no thread.
    pub fn new(slots: usize, generation: u64) -> Pool {
        Pool {
            generation,
            workers: Threads::new("ferrocl", slots),
            notifier: Threads::new("ferrocl-call", 1),
            slots,
            tickets: SegQueue::new(),
            offers: Default::default(),
            running: Default::default(),
            seeking: Default::default(),
            helping_callers: Default::default(),
            sleeping_callers: Default::default(),
            in_steps: Default::default(),
            halted: Default::default(),
            standing_by: Default::default(),
        }
    }

    fn running(&self) -> usize {
        self.running.load(SeqCst)
    }

    pub fn offers(&self) -> u64 {
        self.offers.load(Acquire)
    }

    pub fn has_sleeping_callers(&self) -> bool {
        self.sleeping_callers.load(SeqCst) > 0
    }

    pub fn offer(&'static self, ticket: Ticket) {
        self.tickets.push(ticket);
        self.offers.fetch_add(1, SeqCst);
        self.recruit();
    }

    /// Sees to it that the tickets will be read.
    fn recruit(&'static self) {
        fence(SeqCst);
        if self.seeking.load(SeqCst) >= self.tickets.len() || self.workers.start().is_err() {
            return;
        }
        if self.take_slot(self.open_slots()) {
            self.seeking.fetch_add(1, SeqCst);
            self.workers.spawn(|| self.serve());
        } else if self.running() < self.slots && !self.standing_by.swap(true, SeqCst) {
            self.workers.spawn(|| self.stand_by());
        }
    }

    /// The slots that workers may take at once.
    fn open_slots(&self) -> usize {
        let caller_came = self.helping_callers.load(SeqCst) > 0 || self.has_sleeping_callers();
        if caller_came { self.slots } else { self.slots - 1 }
    }

    fn take_slot(&self, limit: usize) -> bool {
        self.running.fetch_update(SeqCst, SeqCst, |running| (running < limit).then_some(running + 1)).is_ok()
    }

    fn stand_by(&'static self) {
        sleep(GRACE);
        self.standing_by.store(false, SeqCst);
        if self.return_for_tickets() {
            self.serve();
        }
    }

    fn return_for_tickets(&self) -> bool {
        fence(SeqCst);
        let returns = !self.tickets.is_empty() && self.take_slot(self.slots);
        if returns {
            self.seeking.fetch_add(1, SeqCst);
        }
        returns
    }

    /// A worker's life between two sleeps. It begins with a slot, and counted as seeking.
    fn serve(&'static self) {
        loop {
            while let Some(ticket) = self.seek() {
                self.seeking.fetch_sub(1, SeqCst);
                // An offer may have counted on this worker for another ticket.
                if !self.tickets.is_empty() {
                    self.recruit();
                }
                self.halt_if_asked();
                redeem(ticket);
                self.seeking.fetch_add(1, SeqCst);
            }
            self.seeking.fetch_sub(1, SeqCst);
            self.running.fetch_sub(1, SeqCst);
            if !self.return_for_tickets() {
                return;
            }
        }
    }

    fn seek(&self) -> Option<Ticket> {
        let mut ticket = None;
        spin(|| {
            if !self.tickets.is_empty() {
                ticket = self.tickets.pop();
            }
            // An idle worker must not sit on the slot that a caller would use.
            ticket.is_some() || self.running() >= self.slots && self.helping_callers.load(Relaxed) == 0
        });
        ticket
    }

    /// Holds a worker, which has no lock, while the process forks or exits.
    pub fn halt_if_asked(&self) {
        while must_halt() {
            self.halted.fetch_add(1, SeqCst);
            while must_halt() {
                sleep(GRACE);
            }
            self.halted.fetch_sub(1, SeqCst);
        }
    }

    /// Runs some of a step, which may take any time and so cannot be waited for by a fork.
    pub fn in_step<T>(&self, role: Role, work: impl FnOnce() -> T) -> T {
        self.in_steps.fetch_add(1, SeqCst);
        let result = work();
        self.in_steps.fetch_sub(1, SeqCst);
        if role == Role::Worker {
            self.halt_if_asked();
        }
        result
    }

    /// Takes a slot for a caller that waits.
    pub fn enter(&self) -> bool {
        self.helping_callers.fetch_add(1, SeqCst);
        let entered = self.take_slot(self.slots);
        if !entered {
            self.helping_callers.fetch_sub(1, SeqCst);
        }
        entered
    }

    /// Gives a caller's slot back, and to a worker if there is work.
    pub fn leave(&'static self) {
        self.running.fetch_sub(1, SeqCst);
        self.helping_callers.fetch_sub(1, SeqCst);
        self.recruit_for_live_tickets();
    }

    /// Runs `sleep` on a caller that will not help.
    pub fn while_sleeping(&'static self, sleep: impl FnOnce()) {
        self.sleeping_callers.fetch_add(1, SeqCst);
        self.recruit_for_live_tickets();
        sleep();
        self.sleeping_callers.fetch_sub(1, SeqCst);
    }

    /// Wakes nobody for the tickets whose work a caller has done.
    fn recruit_for_live_tickets(&'static self) {
        fence(SeqCst);
        while let Some(ticket) = self.tickets.pop() {
            let is_live = match &ticket {
                Ticket::Start(event) => event.upgrade().is_some_and(|event| !event.is_finished()),
                Ticket::Join(job) => job.strong_count() > 0,
            };
            if is_live {
                return self.offer(ticket);
            }
        }
    }
}

fn redeem(ticket: Ticket) {
    let mut ready = match ticket {
        Ticket::Start(event) => event.upgrade().and_then(|event| job::work_on(&event, Role::Worker)),
        Ticket::Join(job) => job.upgrade().and_then(|job| job::join(job, Role::Worker)),
    };
    // Going straight on to a dependant spares a ticket, and finds its input in this core's cache.
    while let Some(mut events) = ready {
        let Some(next) = events.pop() else { break };
        super::submit(events);
        pool().halt_if_asked();
        ready = job::work_on(&next, Role::Worker);
    }
}

/// What fork and exit wait for.
#[cfg(not(test))]
impl Pool {
    pub fn has_halted(&self) -> bool {
        self.running() <= self.halted.load(SeqCst)
    }

    pub fn holds_no_locks(&self) -> bool {
        // In this order, since a thread goes from a step to a halt.
        let halted = self.halted.load(SeqCst);
        halted + self.in_steps.load(SeqCst) >= self.running()
    }
}
