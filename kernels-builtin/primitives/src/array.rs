//! Memory that the units of a launch share.

use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
use std::marker::PhantomData;
use std::ops::Range;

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
