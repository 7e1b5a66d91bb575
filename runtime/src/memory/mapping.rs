//! Pages straight from the operating system.

use crate::host::PAGE;

pub const HUGE_PAGE: usize = 2 << 20;

pub struct Mapping {
    /// What to unmap, which includes the slack that alignment needed.
    reserved: (usize, usize),
    start: usize,
    len: usize,
}

impl Mapping {
    /// At least `bytes`, on huge pages where they fit.
    pub fn new(bytes: usize) -> Option<Mapping> {
        let len = bytes.checked_next_multiple_of(PAGE)?;
        let alignment = if len >= HUGE_PAGE { HUGE_PAGE } else { PAGE };
        let reserved = len.checked_add(alignment - PAGE)?;
        let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new anonymous mapping disturbs no other memory.
        let base = unsafe { libc::mmap(std::ptr::null_mut(), reserved, access, kind, -1, 0) };
        if base == libc::MAP_FAILED {
            return None;
        }
        let start = (base as usize).next_multiple_of(alignment);
        if len >= HUGE_PAGE {
            // SAFETY: the range is part of the new mapping, and the advice changes no contents.
            unsafe { libc::madvise(start as *mut _, len, libc::MADV_HUGEPAGE) };
        }
        Some(Mapping { reserved: (base as usize, reserved), start, len })
    }

    pub fn start(&self) -> *mut u8 {
        self.start as *mut u8
    }

    pub fn len(&self) -> usize {
        self.len
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the whole of a mapping that nothing else owns.
        unsafe { libc::munmap(self.reserved.0 as *mut _, self.reserved.1) };
    }
}
