//! A launch as phases of independent units.

use std::ops::Range;
use std::time::Duration;

use ferrocl_abi::float_mode::DefaultFloatMode;

use crate::array::Array;

/// The elements in one unit of the primitives that stream through their input.
pub const BLOCK: usize = 1 << 14;

#[derive(Clone, Copy, Debug)]
pub struct Phase {
    pub units: u64,
    /// Roughly what one thread needs for all of them.
    pub time: Duration,
}

impl Phase {
    pub(crate) fn new(units: usize, elements: usize, picoseconds_each: u64) -> Phase {
        let nanoseconds = (elements as u64).saturating_mul(picoseconds_each).div_ceil(1000);
        Phase { units: units as u64, time: Duration::from_nanos(nanoseconds.max(1)) }
    }
}

pub trait Work: Send + Sync + 'static {
    /// A phase may have no units.
    fn phases(&self) -> Vec<Phase>;

    fn scratch_bytes(&self) -> usize;

    fn arena_bytes(&self) -> usize {
        0
    }

    /// # Safety
    /// As for [`Plan::run`].
    unsafe fn run(&self, phase: usize, units: Range<usize>, scratch: Array<u8>, arena: Array<u8>);
}

/// A checked launch, which can run any number of times.
pub struct Plan {
    work: Box<dyn Work>,
    phases: Vec<Phase>,
    /// The number that `work` knows each phase by.
    numbers: Vec<usize>,
}

impl Plan {
    pub(crate) fn new(work: impl Work) -> Plan {
        let (numbers, phases) =
            work.phases().into_iter().enumerate().filter(|(_, phase)| phase.units > 0).unzip();
        Plan { work: Box::new(work), phases, numbers }
    }

    pub fn phases(&self) -> &[Phase] {
        &self.phases
    }

    /// The memory that all threads and phases share. It need not be initialised.
    pub fn scratch_bytes(&self) -> usize {
        self.work.scratch_bytes()
    }

    /// The memory that each thread needs for itself during a call of `run`.
    pub fn arena_bytes(&self) -> usize {
        self.work.arena_bytes()
    }

    /// # Safety
    /// The operands are alive and nothing else writes to them. `scratch` and `arena` are large enough and aligned
    /// to 64 bytes. Every earlier phase has run to its end with the same `scratch`, and these units are
    /// among this phase's and run once.
    pub unsafe fn run(&self, phase: usize, units: Range<u64>, scratch: *mut u8, arena: *mut u8) {
        let _mode = DefaultFloatMode::enter();
        let [scratch, arena] = [scratch, arena].map(|memory| Array::at(memory.expose_provenance()));
        // SAFETY: the caller promises the same.
        unsafe {
            self.work.run(self.numbers[phase], units.start as usize..units.end as usize, scratch, arena)
        }
    }
}

/// The elements of one block, when `count` are cut into blocks of `size`.
pub fn block(index: usize, size: usize, count: usize) -> Range<usize> {
    index * size..count.min((index + 1) * size)
}
