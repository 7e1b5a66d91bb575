//! Chooses, compiles and runs the machine code for a launch.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use ferrocl_abi::image::ImageDescriptor;
use ferrocl_abi::launch::NdRange;
use ferrocl_abi::services::Services;
use ferrocl_program::Executable;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

/// A kernel argument at launch.
#[derive(Clone, Copy, Debug)]
pub enum Argument<'a> {
    /// A scalar, vector or struct, with the size of its OpenCL C type.
    Bytes(&'a [u8]),
    /// A pointer into memory that spans `extent`, where that is known. Null, pipes and queues have an empty one.
    Pointer {
        address: usize,
        extent: Option<(usize, usize)>,
    },
    /// This many bytes of local memory.
    Local(u64),
    /// It stays where it is until the launch is dropped.
    Image(&'a ImageDescriptor),
    Sampler(u32),
}

pub struct Request<'a> {
    pub range: NdRange,
    pub arguments: &'a [Argument<'a>],
    /// The program's block of program-scope variables.
    pub variables: *mut u8,
    /// Whether the kernel may reach memory through pointers that are not arguments, as with SVM.
    pub indirect_access: bool,
    /// How many threads may work on it.
    pub threads: usize,
}

/// The compiled variants of one kernel. Share it among all the kernel objects of that kernel.
pub struct KernelCode {}

impl KernelCode {
    /// `kernel` indexes the module's kernels. This compiles nothing.
    pub fn new(program: Arc<Executable>, kernel: usize) -> KernelCode {
        todo!("{} {kernel}", program.debug)
    }

    /// The group size for a launch that names none. It divides `global`.
    pub fn default_group_size(&self, global: [u64; 3], threads: usize) -> [u64; 3] {
        todo!("{global:?} {threads}")
    }

    /// Finds or compiles the code for a launch and copies the arguments. Any thread may call it.
    pub fn prepare(self: &Arc<Self>, request: &Request) -> Result<Launch, Error> {
        todo!("{:?}", request.range)
    }
}

/// A launch that is ready to run, any number of times. It is `Send` and `Sync`.
pub struct Launch {}

impl Launch {
    /// The work comes in this many units, to be started in rising order.
    pub fn units(&self) -> u64 {
        todo!()
    }

    /// The size of the arena that each thread needs.
    pub fn arena_bytes(&self) -> usize {
        todo!()
    }

    /// A rough upper bound on one thread's time for all of it, if the kernel has no loop of unknown length.
    pub fn bounded_time(&self) -> Option<Duration> {
        todo!()
    }

    /// What one thread should need for all of it, going by earlier launches.
    pub fn expected_time(&self) -> Option<Duration> {
        todo!()
    }

    pub fn services(&self) -> &Services {
        todo!()
    }

    /// Runs some units on this thread, in the default floating-point mode, and restores the thread's mode.
    ///
    /// # Safety
    /// The arguments' memory is alive, and `arena` is this thread's own, page-aligned and large enough.
    pub unsafe fn run(&self, units: Range<u64>, arena: *mut u8) {
        todo!("{units:?} {arena:?}")
    }

    /// Reports how long the launch took from start to end, so that hot kernels get better code.
    pub fn finished(&self, elapsed: Duration) {
        todo!("{elapsed:?}")
    }
}

/// Waits for running compiles and keeps new ones from starting until it is dropped: for fork and exit.
pub struct CompilePause {}

pub fn pause_compiles() -> CompilePause {
    todo!()
}
