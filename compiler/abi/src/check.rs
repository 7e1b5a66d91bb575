//! What code that was compiled in checked mode shares with its launch.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

/// What one kernel argument may reach.
#[derive(Clone, Debug)]
pub enum Reach {
    /// It is no pointer, or its memory is of unknown extent.
    Unknown,
    Global {
        address: usize,
        extent: Range<usize>,
    },
    /// This many bytes of local memory.
    Local(u64),
}

/// The memory that a launch may use.
#[derive(Debug)]
pub struct Bounds {
    /// One for each argument.
    pub arguments: Vec<Reach>,
    /// The program's block of program-scope variables.
    pub variables: Range<usize>,
    /// Whether a pointer that the kernel finds in memory may lead anywhere, as with SVM.
    pub indirect_access: bool,
}

#[derive(Default)]
pub struct Checks {
    /// Set before checked code runs.
    pub bounds: OnceLock<Bounds>,
    /// Generated code reads this in every loop, so that a launch that has failed ends soon.
    pub failed: AtomicBool,
    fault: Mutex<Option<String>>,
}

impl Checks {
    /// Only the first fault is kept: later ones may be its consequences.
    pub fn fail(&self, describe: impl FnOnce() -> String) {
        if !self.failed.swap(true, Ordering::Relaxed) {
            *self.fault.lock().unwrap_or_else(PoisonError::into_inner) = Some(describe());
        }
    }

    /// The report of a run that has ended, if it failed. The launch may then run again.
    pub fn take_fault(&self) -> Option<String> {
        if !self.failed.load(Ordering::Relaxed) {
            return None;
        }
        self.failed.store(false, Ordering::Relaxed);
        self.fault.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}
