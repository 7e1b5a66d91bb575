//! The index space of a launch, and the block through which generated code sees it.

use crate::services::Services;

/// Unused dimensions have size 1 and offset 0.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    pub dimensions: u64,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    /// The enqueued size: the last group of a dimension may be smaller.
    pub local: [u64; 3],
}

impl NdRange {
    #[inline]
    pub fn groups(&self) -> [u64; 3] {
        std::array::from_fn(|d| self.global[d].div_ceil(self.local[d]))
    }

    #[inline]
    pub fn items(&self) -> u64 {
        self.global.iter().fold(1, |all, &size| all.saturating_mul(size))
    }

    #[inline]
    pub fn is_uniform(&self) -> bool {
        (0..3).all(|d| self.global[d].is_multiple_of(self.local[d]))
    }
}

/// What stays the same during a launch.
#[repr(C)]
pub struct LaunchBlock {
    pub range: NdRange,
    pub groups: [u64; 3],
    pub arguments: *const u8,
    /// The program's block of program-scope variables.
    pub variables: *mut u8,
    pub services: *const Services,
    /// The arena holds local memory below this offset and private memory from it on.
    pub private_offset: u64,
    pub arena_bytes: u64,
}

/// A box of work-groups, or of work-items where the code ignores groups. It excludes the global offset.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chunk {
    pub start: [u64; 3],
    pub end: [u64; 3],
}

/// Generated code: runs one chunk, with its local and private memory in `arena`.
pub type Entry = unsafe extern "C" fn(launch: *const LaunchBlock, chunk: *const Chunk, arena: *mut u8);
