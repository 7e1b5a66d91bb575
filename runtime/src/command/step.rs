//! A step: work that comes in units, which several threads may run at once.

use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ferrocl_abi::timeline::{self, Span};
use opencl_sys::*;
use smallvec::SmallVec;

use super::launch::KernelRun;
use super::transfer::Transfer;
use crate::object::lock;
use crate::{Callback, Event};

/// Work up to this long runs inside the call that enqueues it.
pub const BRIEF: Duration = Duration::from_micros(12);

/// The objects whose memory a step uses.
pub type Held = SmallVec<[Arc<dyn Send + Sync>; 6]>;

pub enum Action {
    Kernel(KernelRun),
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
    pub fn new(command_type: u32, action: Action, held: Held) -> Step {
        Step { command_type, action, _held: held }
    }

    /// Marks this thread's share of the step on the timeline.
    pub fn span(&self) -> Option<Span> {
        match &self.action {
            Action::Kernel(kernel) => timeline::span("kernel", || kernel.name.clone()),
            Action::Transfer(_) => timeline::span("transfer", || transfer_name(self.command_type).into()),
            Action::Call(_) => timeline::span("host", || "host function".into()),
        }
    }

    pub fn units(&self) -> u64 {
        match &self.action {
            Action::Kernel(kernel) => kernel.launch.units(),
            Action::Transfer(transfer) => transfer.units(),
            _ => 1,
        }
    }

    pub fn arena_bytes(&self) -> usize {
        if let Action::Kernel(kernel) = &self.action { kernel.launch.arena_bytes() } else { 0 }
    }

    /// What one thread should need for all of it.
    pub fn expected_time(&self) -> Option<Duration> {
        match &self.action {
            Action::Kernel(kernel) => kernel.launch.expected_time(),
            Action::Transfer(transfer) => Some(transfer.expected_time()),
            _ => None,
        }
    }

    /// The time that it takes, if it is sure to end soon and to need nothing of other threads.
    pub fn inline_time(&self) -> Option<Duration> {
        match &self.action {
            Action::Kernel(kernel) => kernel.inline_time(),
            Action::Transfer(transfer) => Some(transfer.expected_time()),
            _ => None,
        }
    }

    pub fn wants_timing(&self) -> bool {
        matches!(self.action, Action::Kernel(_))
    }

    /// # Safety
    /// `arena` is this thread's own, page-aligned and of `arena_bytes`, and no other thread has these units.
    pub unsafe fn run(&self, units: Range<u64>, arena: *mut u8) {
        match &self.action {
            // SAFETY: `_held` keeps the arguments' memory alive, and the caller vouches for the arena.
            Action::Kernel(kernel) => unsafe { kernel.launch.run(units, arena) },
            // SAFETY: the command checked the ranges, and `_held` or the application keeps them alive.
            Action::Transfer(transfer) => unsafe { transfer.run(units) },
            Action::Call(function) => {
                let function = lock(function).take();
                function.into_iter().for_each(|function| function());
            }
        }
    }

    /// Follows the last unit.
    pub fn conclude(&self, elapsed: Duration) {
        if let Action::Kernel(kernel) = &self.action {
            kernel.conclude(elapsed);
        }
    }

    pub fn take_followers(&self) -> Vec<Arc<Event>> {
        match &self.action {
            Action::Kernel(kernel) => kernel.start_children(),
            _ => Vec::new(),
        }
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
