//! Chooses, compiles and runs the machine code for a launch.

mod accumulate;
mod checks;
mod code;
mod contest;
mod explain;
mod facts;
mod gate;
mod images;
mod kernel;
mod launch;
mod lone;
mod pipeline;
mod source;
mod specialise;
mod stack;
mod units;
mod variant;
mod work;

use ferrocl_abi::image::ImageDescriptor;
use ferrocl_abi::launch::NdRange;

pub use explain::Detail;
pub use gate::{CompilePause, pause_compiles};
pub use kernel::KernelCode;
pub use launch::Launch;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

impl From<ferrocl_llvm::Error> for Error {
    fn from(error: ferrocl_llvm::Error) -> Error {
        Error(error.0)
    }
}

impl From<ferrocl_workgroup::Error> for Error {
    fn from(error: ferrocl_workgroup::Error) -> Error {
        Error(error.0)
    }
}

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
    /// Whether it is kept to be run many times.
    pub is_recorded: bool,
}

impl Request<'_> {
    fn reaches_unknown_memory(&self) -> bool {
        let is_unknown = |argument: &Argument| matches!(argument, Argument::Pointer { extent: None, .. });
        self.indirect_access || self.arguments.iter().any(is_unknown)
    }
}
