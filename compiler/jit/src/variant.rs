//! One compiled form of a kernel, and how it has run.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::code::Code;
use crate::contest::Contest;
use crate::facts::Facts;

/// Briefer launches are not always timed, so they would seem never to finish.
pub const LEAST_TIMED: Duration = Duration::from_micros(100);

pub struct Variant {
    pub facts: Facts,
    /// `facts.quick()`
    pub family: Facts,
    pub code: Code,
    /// The nanoseconds that it has run since better code was last begun.
    pub heat: AtomicU64,
    /// The nanoseconds that it was expected to run for all the launches that it has been chosen for.
    pub booked: AtomicU64,
    /// The bits of the nanoseconds that a work-item last took, or 0.
    pub pace: AtomicU32,
    pub contest: Mutex<Contest>,
}

impl Variant {
    pub fn new(facts: Facts, code: Code) -> Arc<Variant> {
        let (heat, booked, pace, contest) = Default::default();
        Arc::new(Variant { family: facts.quick(), facts, code, heat, booked, pace, contest })
    }

    /// Books a launch, and gives the time of those that have yet to run. Code that is compiled in the background
    /// comes too late for them, while a compile that the enqueue waits for hides behind them.
    pub fn backlog(&self, time: Duration) -> Duration {
        if time < LEAST_TIMED {
            return Duration::ZERO;
        }
        let booked = self.booked.fetch_add(time.as_nanos() as u64, Relaxed);
        Duration::from_nanos(booked.saturating_sub(self.heat.load(Relaxed)))
    }

    pub fn expected_time(&self, items: f32) -> Option<Duration> {
        let pace = f32::from_bits(self.pace.load(Relaxed));
        (pace > 0.0).then(|| Duration::from_nanos((pace * items) as u64))
    }
}
