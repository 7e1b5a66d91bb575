//! A linked program.

use ferrocl_ir::{GlobalId, Module};

/// Every name is resolved and nothing recurses.
#[derive(Debug)]
pub struct Executable {
    pub module: Module,
    /// Changes with everything that changes `module`.
    pub digest: [u8; 32],
    /// Whether it was built with `-g`.
    pub debug: bool,
    /// One for each of `module.kernels`.
    pub usage: Vec<KernelUsage>,
    /// The size of the block of program-scope variables: every global that is not local.
    pub variable_bytes: u64,
    /// Where each global that is not local starts in that block.
    pub variable_offsets: Vec<(GlobalId, u64)>,
}

/// What a kernel and the functions that it reaches need.
#[derive(Clone, Debug)]
pub struct KernelUsage {
    /// Its `local` variables, without arguments.
    pub local_bytes: u64,
    /// An upper bound for one work-item.
    pub private_bytes: u64,
    pub sub_group_size: u32,
}
