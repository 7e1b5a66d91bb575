//! A step: work that comes in units, which several threads may run at once.

use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ferrocl_abi::timeline::{self, Span};
use opencl_sys::*;
use smallvec::SmallVec;

use super::built_in::PhaseRun;
use super::launch::KernelRun;
use super::transfer::Transfer;
use crate::object::lock;
use crate::{Callback, Event, Result};

/// Work up to this long runs inside the call that enqueues it.
pub const BRIEF: Duration = Duration::from_micros(12);

/// The objects whose memory a step uses.
pub type Held = SmallVec<[Arc<dyn Send + Sync>; 6]>;

pub enum Action {
    Kernel(Arc<KernelRun>),
    Phase(PhaseRun),
    Transfer(Transfer),
    /// A function that may take any time.
    Call(Mutex<Option<Callback>>),
}

pub struct Step {
    command_type: u32,
    action: Action,
    _held: Held,
}

impl Step {
    #[inline(always)]
    pub fn new(command_type: u32, action: Action, held: Held) -> Arc<Step> {
        Arc::new(Step { command_type, action, _held: held })
    }

    /// Marks this thread's share of the step on the timeline.
    pub fn span(&self) -> Option<Span> {
        match &self.action {
            Action::Kernel(kernel) => timeline::span("kernel", || kernel.name.clone()),
            Action::Phase(phase) => timeline::span("kernel", || phase.name()),
            Action::Transfer(_) => timeline::span("transfer", || transfer_name(self.command_type).into()),
            Action::Call(_) => timeline::span("host", || "host function".into()),
        }
    }

    pub fn kernel(&self) -> Option<&Arc<KernelRun>> {
        if let Action::Kernel(kernel) = &self.action { Some(kernel) } else { None }
    }

    pub fn units(&self) -> u64 {
        match &self.action {
            Action::Kernel(kernel) => kernel.launch.units(),
            Action::Phase(phase) => phase.phase().units,
            Action::Transfer(transfer) => transfer.units(),
            _ => 1,
        }
    }

    pub fn arena_bytes(&self) -> usize {
        match &self.action {
            Action::Kernel(kernel) => kernel.launch.arena_bytes(),
            Action::Phase(phase) => phase.arena_bytes(),
            _ => 0,
        }
    }

    /// What one thread should need for all of it.
    pub fn expected_time(&self) -> Option<Duration> {
        match &self.action {
            Action::Kernel(kernel) => kernel.launch.expected_time(),
            Action::Phase(phase) => Some(phase.phase().time),
            Action::Transfer(transfer) => Some(transfer.expected_time()),
            _ => None,
        }
    }

    /// The time that it takes, if it is sure to end soon and to need nothing of other threads.
    pub fn inline_time(&self) -> Option<Duration> {
        match &self.action {
            Action::Kernel(kernel) => kernel.inline_time(),
            _ => self.expected_time(),
        }
    }

    pub fn wants_timing(&self) -> bool {
        self.kernel().is_some_and(|kernel| kernel.wants_timing())
    }

    /// Runs all that this thread claims in one call, since a kernel has work to do before and after.
    ///
    /// # Safety
    /// `arena` is this thread's own, page-aligned and of `arena_bytes`, and no other thread has these units.
    pub unsafe fn run(&self, claims: impl Iterator<Item = Range<u64>>, arena: *mut u8) {
        match &self.action {
            // SAFETY: `_held` keeps the arguments' memory alive, and the caller vouches for the arena.
            Action::Kernel(kernel) => unsafe { kernel.launch.run(claims, arena) },
            // SAFETY: a command runs its steps in order, and the caller vouches for the rest.
            Action::Phase(phase) => claims.for_each(|units| unsafe { phase.run(units, arena) }),
            // SAFETY: the command checked the ranges, and `_held` or the application keeps them alive.
            Action::Transfer(transfer) => claims.for_each(|units| unsafe { transfer.run(units) }),
            Action::Call(function) => {
                let function = lock(function).take();
                function.into_iter().for_each(|function| function());
            }
        }
    }

    /// Follows the last unit. `elapsed` is the time of all threads together, if it was taken.
    pub fn conclude(&self, elapsed: Option<Duration>) -> Result<()> {
        self.kernel().map_or(Ok(()), |kernel| kernel.conclude(elapsed))
    }

    pub fn take_followers(&self) -> Vec<Arc<Event>> {
        self.kernel().map_or_else(Vec::new, |kernel| kernel.start_children())
    }
}

fn transfer_name(command_type: u32) -> &'static str {
    match command_type {
        CL_COMMAND_READ_BUFFER | CL_COMMAND_READ_BUFFER_RECT | CL_COMMAND_READ_IMAGE => "read",
        CL_COMMAND_WRITE_BUFFER | CL_COMMAND_WRITE_BUFFER_RECT | CL_COMMAND_WRITE_IMAGE => "write",
        CL_COMMAND_FILL_BUFFER | CL_COMMAND_FILL_IMAGE | CL_COMMAND_SVM_MEMFILL => "fill",
        _ => "copy",
    }
}
