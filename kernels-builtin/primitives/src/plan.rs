//! A launch as phases of independent units, and the memory that they share.

use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
use std::marker::PhantomData;
use std::ops::Range;
use std::time::Duration;

use ferrocl_abi::float_mode::DefaultFloatMode;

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

/// The start of an array that several threads use, each in places of its own.
///
/// Each unsafe method requires that the elements it names exist, and that no other thread writes to them.
pub struct Array<T> {
    address: usize,
    element: PhantomData<fn() -> T>,
}

impl<T> Clone for Array<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Array<T> {}

impl<T> PartialEq for Array<T> {
    fn eq(&self, other: &Self) -> bool {
        self.address == other.address
    }
}

impl<T> Array<T> {
    #[inline(always)]
    pub fn at(address: usize) -> Array<T> {
        Array { address, element: PhantomData }
    }

    #[inline(always)]
    pub fn cast<U>(self) -> Array<U> {
        Array::at(self.address)
    }

    #[inline(always)]
    pub fn skip(self, count: usize) -> Array<T> {
        Array::at(self.address + count * size_of::<T>())
    }

    #[inline(always)]
    pub fn pointer(self, index: usize) -> *mut T {
        std::ptr::with_exposed_provenance_mut::<T>(self.address).wrapping_add(index)
    }

    /// Asks for the first elements in order, which is quicker than missing them at random.
    #[inline(always)]
    pub fn prefetch(self, count: usize) {
        for offset in (0..count * size_of::<T>()).step_by(64) {
            // SAFETY: a prefetch never faults.
            unsafe { _mm_prefetch(self.cast().pointer(offset), _MM_HINT_T1) };
        }
    }

    #[inline(always)]
    pub unsafe fn get(self, index: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.pointer(index).read() }
    }

    #[inline(always)]
    pub unsafe fn set(self, index: usize, value: T) {
        // SAFETY: the caller's promise.
        unsafe { self.pointer(index).write(value) }
    }

    #[inline(always)]
    pub unsafe fn slice<'a>(self, range: Range<usize>) -> &'a [T] {
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts(self.pointer(range.start), range.len()) }
    }
}
