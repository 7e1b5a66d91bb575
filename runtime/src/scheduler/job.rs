//! Runs a command step by step, sharing the units of a large step among threads.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crossbeam::utils::CachePadded;
use opencl_sys::{CL_COMPLETE, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST};

use super::arena::with_arena;
use super::pool::Ticket;
use crate::command::step::Step;
use crate::event::{Events, Opening};
use crate::threading::atomic::{AtomicU64, AtomicUsize};
use crate::threading::{make_way_on, must_halt, pool, this_cpu};
use crate::{Command, Error, Event, Result, Stamp};

/// Each thread should get at least this much work, or calling it costs more than it gives.
const LEAST_SHARE: Duration = Duration::from_micros(4);
/// A chunk should last this long for each thread that competes for the next one.
const LEAST_CHUNK_PER_THREAD: Duration = Duration::from_nanos(250);
/// A chunk is at most this fraction of one thread's share of what remains, so that all end together.
const CHUNKS_PER_SHARE: u64 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Worker,
    Caller,
}

/// A command that has started.
struct Execution {
    event: Arc<Event>,
    command: Command,
}

/// A step that several threads work on. The last one to let go of it goes on with the command.
pub struct Job {
    next_unit: CachePadded<AtomicU64>,
    /// How many more threads may join.
    seats: CachePadded<AtomicUsize>,
    /// How many more tickets to offer.
    invitations: AtomicUsize,
    execution: Execution,
    units: u64,
    threads: u64,
    least_chunk: u64,
    /// Where the thread that began it runs.
    first_cpu: usize,
    /// The nanoseconds that all threads together have worked on it.
    busy: AtomicU64,
    failure: OnceLock<Error>,
}

/// Starts or joins the command of `event`. The result is `None` if there was nothing to do, and otherwise holds
/// the commands that became ready, which the caller must run or submit.
pub fn work_on(event: &Arc<Event>, role: Role) -> Option<Events> {
    match event.opening()? {
        Opening::Start(command) if event.has_failed_prerequisite() => {
            drop(command);
            Some(event.finish(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST))
        }
        Opening::Start(command) => {
            event.stamp(Stamp::Started);
            Some(Execution { event: event.clone(), command }.proceed(role))
        }
        Opening::Join(job) => join(job, role),
        Opening::Orphaned => {
            Some(fail(event, &error!(CL_OUT_OF_RESOURCES, "the command was running when the process forked")))
        }
    }
}

/// As [`work_on`].
pub fn join(job: Arc<Job>, role: Role) -> Option<Events> {
    let is_welcome = job.next_unit.load(Relaxed) < job.units && take_one(&job.seats);
    if is_welcome {
        if role == Role::Worker {
            make_way_on(job.first_cpu);
        }
        job.work(role);
    }
    match Arc::into_inner(job).map(Job::conclude) {
        Some((execution, Ok(()))) => Some(execution.proceed(role)),
        Some((execution, Err(error))) => Some(execution.end(Err(error))),
        None => is_welcome.then(Events::new),
    }
}

/// Runs a command on this thread alone, without a slot.
pub fn run_here(command: &Command) -> Result<()> {
    command.steps().try_for_each(run_alone)
}

fn run_alone(step: &Step) -> Result<()> {
    let _span = step.span();
    let start = step.wants_timing().then(Instant::now);
    guarded(|| {
        // SAFETY: the arena is this thread's, and has the size that the step asked for.
        with_arena(step.arena_bytes(), |arena| unsafe { step.run(std::iter::once(0..step.units()), arena) })?;
        step.conclude(start.map(|start| start.elapsed()))
    })
}

impl Execution {
    fn proceed(mut self, role: Role) -> Events {
        loop {
            let device_threads = self.event.queue().map_or(1, |queue| queue.device().compute_units());
            match guarded(|| Ok(self.command.take_followers())) {
                Ok(followers) if followers.is_empty() => {}
                Ok(followers) => return self.suspend(&followers),
                Err(error) => return self.end(Err(error)),
            }
            let Some(step) = self.command.advance() else { return self.end(Ok(())) };
            let (units, expected) = (step.units(), step.expected_time());
            let worthwhile =
                expected.map_or(u64::MAX, |time| (time.as_nanos() / LEAST_SHARE.as_nanos()) as u64);
            let threads = units.min(worthwhile).min(device_threads as u64);
            let outcome;
            if threads <= 1 {
                outcome = pool().in_step(role, || run_alone(step));
            } else {
                let job = Job::new(self, units, threads, expected);
                job.work(role);
                match Arc::into_inner(job) {
                    Some(job) => (self, outcome) = job.conclude(),
                    None => return Events::new(),
                }
            }
            if outcome.is_err() {
                return self.end(outcome);
            }
        }
    }

    /// Puts the command back, to go on when `followers` have finished. No thread is held up meanwhile.
    fn suspend(self, followers: &[Arc<Event>]) -> Events {
        let Execution { event, command } = self;
        if command.is_at_last_step() {
            event.stamp(Stamp::Ended);
        }
        event.block();
        event.set_command(command);
        followers.iter().for_each(|follower| event.depend_on(follower));
        event.unblock(CL_COMPLETE).then_some(event).into_iter().collect()
    }

    fn end(self, outcome: Result<()>) -> Events {
        let Execution { event, command } = self;
        event.stamp(Stamp::Ended);
        event.stamp(Stamp::Completed);
        event.store_captured_profiles();
        // Whoever sees the event finish may count on the command's objects having been let go.
        drop(command);
        match outcome {
            Ok(()) => event.finish(CL_COMPLETE),
            Err(error) => fail(&event, &error),
        }
    }
}

fn fail(event: &Arc<Event>, error: &Error) -> Events {
    event.queue().inspect(|queue| queue.record_fault(error));
    event.finish(error.code)
}

impl Job {
    fn new(execution: Execution, units: u64, threads: u64, expected: Option<Duration>) -> Arc<Job> {
        let least_time = LEAST_CHUNK_PER_THREAD.as_nanos() * threads as u128;
        let least_chunk = expected.map_or(1, |time| (units as u128 * least_time / time.as_nanos()) as u64);
        let job = Arc::new(Job {
            next_unit: Default::default(),
            seats: AtomicUsize::new(threads as usize - 1).into(),
            invitations: AtomicUsize::new(threads as usize - 1),
            execution,
            units,
            threads,
            least_chunk: least_chunk.clamp(1, units / threads),
            first_cpu: this_cpu(),
            busy: AtomicU64::new(0),
            failure: OnceLock::new(),
        });
        job.execution.event.set_job(Arc::downgrade(&job));
        job
    }

    fn work(self: &Arc<Self>, role: Role) {
        // Each thread calls two more, so that no single one has to wake them all.
        for _ in 0..2 {
            if take_one(&self.invitations) {
                pool().offer(Ticket::Join(Arc::downgrade(self)));
            }
        }
        let Some(step) = self.execution.command.current_step() else { return };
        while self.next_unit.load(Relaxed) < self.units {
            if let Err(error) = pool().in_step(role, || guarded(|| self.run_chunks(step, role))) {
                _ = self.failure.set(error);
                self.next_unit.store(self.units, Relaxed);
            }
        }
    }

    /// Goes on until none is left, or a worker has to halt.
    fn run_chunks(&self, step: &Step, role: Role) -> Result<()> {
        let _span = step.span();
        with_arena(step.arena_bytes(), |arena| {
            let start = Instant::now();
            let claim = || if role == Role::Worker && must_halt() { None } else { self.claim() };
            // SAFETY: the arena is this thread's and large enough, and nobody else has these units.
            unsafe { step.run(std::iter::from_fn(claim), arena) };
            self.busy.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        })
    }

    /// Units go out in rising order, so a work-group that waits for an earlier one is never stuck.
    fn claim(&self) -> Option<std::ops::Range<u64>> {
        let remaining = self.units.checked_sub(self.next_unit.load(Relaxed))?;
        let size = (remaining / (self.threads * CHUNKS_PER_SHARE)).max(self.least_chunk);
        let start = self.next_unit.fetch_add(size, Relaxed);
        (start < self.units).then(|| start..(start + size).min(self.units))
    }

    fn conclude(self) -> (Execution, Result<()>) {
        let step = self.execution.command.current_step();
        let busy = Duration::from_nanos(self.busy.load(Relaxed));
        let concluded = guarded(|| step.map_or(Ok(()), |step| step.conclude(Some(busy))));
        (self.execution, self.failure.into_inner().map_or(concluded, Err))
    }
}

fn take_one(counter: &AtomicUsize) -> bool {
    counter.fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1)).is_ok()
}

/// Turns a panic into the failure of one command.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(error!(CL_OUT_OF_RESOURCES, "an internal error stopped the command")))
}
