//! The worker threads, and who may run.
//!
//! There is one slot for each core. A worker holds one from before it is woken until it has looked for work in
//! vain for a while, and a waiting caller holds one while it helps. Because a caller usually waits soon after it
//! enqueues, and waking it again would cost more than the work, the last slot is left free for a short time.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize, fence};
use std::sync::{Mutex, OnceLock, Weak};
use std::time::Duration;

use crossbeam::queue::SegQueue;
use crossbeam::utils::CachePadded;

use super::job::{self, Job, Role};
use super::notifier::Notifier;
use super::process::{halt_if_exiting, without_signals};
use crate::object::lock;
use crate::{Event, Result, host, now};

/// How long a thread looks for work before it sleeps, in nanoseconds: about the cost of sleeping and waking.
const SPIN: u64 = 50_000;
/// How long the last slot is left to a caller.
const GRACE: Duration = Duration::from_micros(100);
const STACK_BYTES: usize = 16 << 20;

static CURRENT: AtomicPtr<Pool> = AtomicPtr::new(std::ptr::null_mut());
static FORKS: AtomicU64 = AtomicU64::new(0);

/// A hint that there is work. Someone else may have done it by the time that the ticket is read.
pub enum Ticket {
    Start(Weak<Event>),
    Join(Weak<Job>),
}

pub struct Pool {
    /// How many forks lie between the first process and this one.
    pub generation: u64,
    pub notifier: Notifier,
    slots: usize,
    threads: OnceLock<rayon::ThreadPool>,
    starting: Mutex<()>,
    tickets: SegQueue<Ticket>,
    /// Counts the tickets offered, so that waiting callers see when to look again.
    offers: CachePadded<AtomicU64>,
    /// The slots that are held.
    running: CachePadded<AtomicUsize>,
    /// The workers that hold a slot and are about to read a ticket.
    seeking: CachePadded<AtomicUsize>,
    helping_callers: CachePadded<AtomicUsize>,
    sleeping_callers: AtomicUsize,
    /// Whether a worker is waiting out the grace period.
    standing_by: AtomicBool,
}

impl Pool {
    /// This starts no thread.
    pub fn get() -> &'static Pool {
        let mut pool = CURRENT.load(Acquire);
        if pool.is_null() {
            let fresh = Box::into_raw(Box::new(Pool::new()));
            pool = CURRENT.compare_exchange(pool, fresh, SeqCst, Acquire).err().unwrap_or(fresh);
        }
        // SAFETY: it came from a box that is never freed.
        unsafe { &*pool }
    }

    /// Leaves the pool behind in a forked child, where its threads do not exist.
    pub fn abandon() {
        FORKS.fetch_add(1, Relaxed);
        CURRENT.store(std::ptr::null_mut(), Release);
    }

    fn new() -> Pool {
        Pool {
            generation: FORKS.load(Relaxed),
            notifier: Notifier::new(),
            slots: host().threads,
            threads: OnceLock::new(),
            starting: Mutex::new(()),
            tickets: SegQueue::new(),
            offers: Default::default(),
            running: Default::default(),
            seeking: Default::default(),
            helping_callers: Default::default(),
            sleeping_callers: Default::default(),
            standing_by: Default::default(),
        }
    }

    /// Starts the threads, unless they run already.
    pub fn start(&self) -> Result<&rayon::ThreadPool> {
        if let Some(threads) = self.threads.get() {
            return Ok(threads);
        }
        let _starting = lock(&self.starting);
        if let Some(threads) = self.threads.get() {
            return Ok(threads);
        }
        let builder = rayon::ThreadPoolBuilder::new()
            .num_threads(self.slots)
            .stack_size(STACK_BYTES)
            .thread_name(|index| format!("ferrocl-{index}"))
            .start_handler(|_| widen_affinity())
            // Without a handler a panic would abort the process.
            .panic_handler(drop);
        let threads = without_signals(|| builder.build())
            .map_err(|error| error!(CL_OUT_OF_RESOURCES, "cannot start the worker threads: {error}"))?;
        Ok(self.threads.get_or_init(|| threads))
    }

    pub fn running(&self) -> usize {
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
        if self.seeking.load(SeqCst) >= self.tickets.len() {
            return;
        }
        let Ok(threads) = self.start() else { return };
        if self.take_slot(self.open_slots()) {
            self.seeking.fetch_add(1, SeqCst);
            threads.spawn(|| self.serve());
        } else if self.running() < self.slots && !self.standing_by.swap(true, SeqCst) {
            threads.spawn(|| self.stand_by());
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
        std::thread::sleep(GRACE);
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
                halt_if_exiting();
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
        halt_if_exiting();
        ready = job::work_on(&next, Role::Worker);
    }
}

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

/// Workers inherit the affinity of the thread that started them, which the application may have pinned since.
fn widen_affinity() {
    if let Some(set) = &host().affinity {
        // SAFETY: `set` has the size given, and only this thread is affected.
        unsafe { libc::sched_setaffinity(0, size_of_val(set), set) };
    }
}
