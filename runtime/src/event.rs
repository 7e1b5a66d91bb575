//! Events. Each enqueued command that did not run at once is one, and they form the graph of dependencies.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::{Arc, PoisonError, Weak};

use opencl_sys::*;
use smallvec::SmallVec;

use crate::scheduler::{self, Job};
use crate::threading::atomic::{AtomicBool, AtomicI32, AtomicU64, AtomicUsize};
use crate::threading::{Condvar, Mutex, lock, pool, resume};
use crate::{Command, Context, Header, Queue, Result, now};

/// Receives the status that it was registered for, or the error with which the command ended.
pub type EventCallback = Box<dyn FnOnce(i32) + Send>;

pub(crate) type Events = SmallVec<[Arc<Event>; 2]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stamp {
    Queued,
    Submitted,
    Started,
    Ended,
    /// When the kernels that the command enqueued had ended too.
    Completed,
}

enum Origin {
    Queue(Arc<Queue>),
    User(Arc<Context>),
}

#[repr(C)]
pub struct Event {
    pub header: Header,
    origin: Origin,
    command_type: u32,
    status: AtomicI32,
    /// The prerequisites that have not finished, and one more until the enqueue is done.
    blockers: AtomicUsize,
    prerequisite_failed: AtomicBool,
    is_profiled: bool,
    stamps: [AtomicU64; 5],
    state: Mutex<State>,
    finished: Condvar,
}

#[derive(Default)]
struct State {
    /// Whoever takes the command runs it.
    command: Option<Command>,
    /// The process that took the command. In a child forked since, nobody is running it.
    taken_in: Option<u64>,
    job: Weak<Job>,
    dependants: Events,
    callbacks: Vec<(i32, EventCallback)>,
    /// Where kernels have asked for the command's times.
    captures: Vec<usize>,
    has_sleepers: bool,
    is_set: bool,
}

/// What a thread can do for a command.
pub(crate) enum Opening {
    Start(Command),
    Join(Arc<Job>),
    /// The thread that ran it was lost in a fork.
    Orphaned,
}

impl Event {
    pub fn user(context: &Arc<Context>) -> Arc<Event> {
        Event::new(Origin::User(context.clone()), CL_COMMAND_USER, CL_SUBMITTED, State::default())
    }

    /// The event of a command that waits its turn.
    pub(crate) fn queued(queue: &Arc<Queue>, command: Command) -> Arc<Event> {
        let command_type = command.command_type();
        let state = State { command: Some(command), ..State::default() };
        let event = Event::new(Origin::Queue(queue.clone()), command_type, CL_QUEUED, state);
        event.stamp(Stamp::Queued);
        event
    }

    /// The event of a command that has already run.
    pub(crate) fn done(
        queue: &Arc<Queue>,
        command_type: u32,
        status: i32,
        start: u64,
        end: u64,
    ) -> Arc<Event> {
        let event = Event::new(Origin::Queue(queue.clone()), command_type, status, State::default());
        for (stamp, time) in event.stamps.iter().zip([start, start, start, end, end]) {
            stamp.store(time, Relaxed);
        }
        event
    }

    fn new(origin: Origin, command_type: u32, status: i32, state: State) -> Arc<Event> {
        Arc::new(Event {
            header: Header::default(),
            is_profiled: matches!(&origin, Origin::Queue(queue) if queue.is_profiled()),
            origin,
            command_type,
            status: AtomicI32::new(status),
            blockers: AtomicUsize::new(1),
            prerequisite_failed: AtomicBool::new(false),
            stamps: Default::default(),
            state: Mutex::new(state),
            finished: Condvar::new(),
        })
    }

    pub fn context(&self) -> &Arc<Context> {
        match &self.origin {
            Origin::Queue(queue) => queue.context(),
            Origin::User(context) => context,
        }
    }

    pub fn queue(&self) -> Option<&Arc<Queue>> {
        match &self.origin {
            Origin::Queue(queue) => Some(queue),
            Origin::User(_) => None,
        }
    }

    pub fn command_type(&self) -> u32 {
        self.command_type
    }

    /// The status, for an application that asks. It may be polling, so the command has to progress.
    pub fn status(&self) -> i32 {
        resume();
        self.current_status()
    }

    pub(crate) fn current_status(&self) -> i32 {
        self.status.load(Acquire)
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.current_status() <= CL_COMPLETE
    }

    pub fn profile(&self, stamp: Stamp) -> Result<u64> {
        require!(
            self.is_profiled,
            CL_PROFILING_INFO_NOT_AVAILABLE,
            "the event is not of a queue with profiling"
        );
        require!(
            self.status() == CL_COMPLETE,
            CL_PROFILING_INFO_NOT_AVAILABLE,
            "the command has not completed"
        );
        Ok(self.stamps[stamp as usize].load(Relaxed))
    }

    /// Calls `callback` now if the event has reached `status`, and otherwise when it does.
    pub fn on_status(&self, status: i32, callback: EventCallback) -> Result<()> {
        let is_known = [CL_SUBMITTED, CL_RUNNING, CL_COMPLETE].contains(&status);
        require!(is_known, CL_INVALID_VALUE, "{status} is not CL_SUBMITTED, CL_RUNNING or CL_COMPLETE");
        if !self.is_finished() && self.queue().is_some() {
            pool().notifier.start()?;
        }
        let mut state = lock(&self.state);
        let current = self.status.load(SeqCst);
        if current > status {
            state.callbacks.push((status, callback));
        } else {
            drop(state);
            callback(if current < 0 { current } else { status });
        }
        Ok(())
    }

    pub fn set_user_status(self: &Arc<Self>, status: i32) -> Result<()> {
        require!(self.queue().is_none(), CL_INVALID_EVENT, "the event is not a user event");
        require!(status <= CL_COMPLETE, CL_INVALID_VALUE, "the status must be CL_COMPLETE or negative");
        let was_set = std::mem::replace(&mut lock(&self.state).is_set, true);
        require!(!was_set, CL_INVALID_OPERATION, "the user event's status has already been set");
        scheduler::submit(self.finish(status));
        let callbacks = std::mem::take(&mut lock(&self.state).callbacks);
        call(callbacks, status);
        Ok(())
    }

    /// Blocks until all of `events` have finished, working on them meanwhile.
    pub fn wait_all(events: &[&Arc<Event>]) -> Result<()> {
        require!(!events.is_empty(), CL_INVALID_VALUE, "there are no events to wait for");
        for event in events {
            events[0].context().check_same(event.context(), "an event")?;
        }
        events.iter().for_each(|event| scheduler::wait(event));
        events.iter().try_for_each(|event| event.check_success())
    }

    pub(crate) fn check_success(&self) -> Result<()> {
        let status = self.current_status();
        require!(
            status >= 0,
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
            "an event failed with status {status}"
        );
        Ok(())
    }

    /// Records the time, unless that has been done.
    pub(crate) fn stamp(&self, stamp: Stamp) {
        if self.is_profiled && self.stamps[stamp as usize].load(Relaxed) == 0 {
            self.stamps[stamp as usize].store(now(), Relaxed);
        }
    }

    /// # Safety
    /// `times` stays valid until the command has completed.
    pub(crate) unsafe fn capture_profile(&self, times: *mut [u64; 2]) {
        lock(&self.state).captures.push(times as usize);
        if self.stamps[Stamp::Completed as usize].load(Relaxed) != 0 {
            self.store_captured_profiles();
        }
    }

    pub(crate) fn store_captured_profiles(&self) {
        if self.is_profiled {
            for place in std::mem::take(&mut lock(&self.state).captures) {
                let [.., start, end, complete] = self.stamps.each_ref().map(|stamp| stamp.load(Relaxed));
                // SAFETY: `capture_profile` was promised that the place is valid until now.
                unsafe { (place as *mut [u64; 2]).write_unaligned([end - start, complete - start]) };
            }
        }
    }

    /// Makes this command, which must be blocked, wait for `prerequisite`.
    pub(crate) fn depend_on(self: &Arc<Self>, prerequisite: &Event) {
        let mut state = lock(&prerequisite.state);
        match prerequisite.current_status() {
            CL_COMPLETE => {}
            ..CL_COMPLETE => self.prerequisite_failed.store(true, Relaxed),
            _ => {
                self.block();
                state.dependants.push(self.clone());
            }
        }
    }

    pub(crate) fn block(&self) {
        self.blockers.fetch_add(1, Relaxed);
    }

    /// Takes away one blocker, which ended with `status`. The result says whether the command is now ready.
    pub(crate) fn unblock(&self, status: i32) -> bool {
        if status < 0 {
            self.prerequisite_failed.store(true, Relaxed);
        }
        self.blockers.fetch_sub(1, AcqRel) == 1
    }

    pub(crate) fn is_blocked(&self) -> bool {
        self.blockers.load(Acquire) != 0
    }

    pub(crate) fn has_failed_prerequisite(&self) -> bool {
        self.prerequisite_failed.load(Relaxed)
    }

    /// Marks a command that has become ready and has to wait for a thread.
    pub(crate) fn mark_submitted(self: &Arc<Self>) {
        let mut state = lock(&self.state);
        if self.current_status() == CL_QUEUED && state.command.is_some() {
            self.advance(&mut state, CL_SUBMITTED);
        }
    }

    /// Takes the command if it is ready and nobody has, or else finds the job that is running it.
    pub(crate) fn opening(self: &Arc<Self>) -> Option<Opening> {
        let mut state = lock(&self.state);
        if self.is_blocked() {
            return None;
        }
        let process = pool().generation;
        if let Some(command) = state.command.take() {
            state.taken_in = Some(process);
            if !self.has_failed_prerequisite() {
                self.advance(&mut state, CL_RUNNING);
            }
            return Some(Opening::Start(command));
        }
        if !self.is_finished() && state.taken_in.take_if(|taken_in| *taken_in != process).is_some() {
            return Some(Opening::Orphaned);
        }
        state.job.upgrade().map(Opening::Join)
    }

    /// Gives the event, which must be blocked, the command to run when it no longer is.
    pub(crate) fn set_command(&self, command: Command) {
        let mut state = lock(&self.state);
        state.taken_in = None;
        let _replaced = state.command.replace(command);
    }

    pub(crate) fn set_job(&self, job: Weak<Job>) {
        lock(&self.state).job = job;
    }

    fn advance(self: &Arc<Self>, state: &mut State, status: i32) {
        if self.status.swap(status, Release) == CL_QUEUED {
            self.stamp(Stamp::Submitted);
        }
        if !state.callbacks.is_empty() {
            let due = state.callbacks.extract_if(.., |(awaited, _)| *awaited >= status).collect();
            self.call_later(due, status);
        }
    }

    fn call_later(self: &Arc<Self>, callbacks: Vec<(i32, EventCallback)>, status: i32) {
        if !callbacks.is_empty() {
            let event = self.clone();
            // Registering the callback started the thread, unless that was before a fork.
            _ = pool().notifier.start();
            pool().notifier.spawn(move || {
                call(callbacks, status);
                drop(event);
            });
        }
    }

    /// Ends the event, and returns the commands that this made ready.
    pub(crate) fn finish(self: &Arc<Self>, status: i32) -> Events {
        let mut ready = Events::new();
        let publish = || self.status.store(status, SeqCst);
        match self.queue() {
            Some(queue) => ready.extend(queue.retire(status, publish)),
            None => publish(),
        }
        let mut state = lock(&self.state);
        let dependants = std::mem::take(&mut state.dependants);
        if self.queue().is_some() {
            self.call_later(std::mem::take(&mut state.callbacks), status);
        }
        let has_sleepers = state.has_sleepers;
        drop(state);
        if has_sleepers {
            self.finished.notify_all();
        }
        ready.extend(dependants.into_iter().filter(|dependant| dependant.unblock(status)));
        ready
    }

    pub(crate) fn sleep_until_finished(&self) {
        let mut state = lock(&self.state);
        state.has_sleepers = true;
        drop(
            self.finished.wait_while(state, |_| !self.is_finished()).unwrap_or_else(PoisonError::into_inner),
        );
    }
}

fn call(mut callbacks: Vec<(i32, EventCallback)>, status: i32) {
    callbacks.sort_by_key(|(awaited, _)| std::cmp::Reverse(*awaited));
    for (awaited, callback) in callbacks {
        callback(if status < 0 { status } else { awaited });
    }
}

impl Drop for Event {
    /// Nobody can set a user event that has been released, so what waits for it fails instead of hanging.
    fn drop(&mut self) {
        let state = self.state.get_mut().unwrap_or_else(PoisonError::into_inner);
        if !state.dependants.is_empty() {
            scheduler::submit(state.dependants.drain(..).filter(|event| event.unblock(CL_INVALID_EVENT)));
        }
    }
}
