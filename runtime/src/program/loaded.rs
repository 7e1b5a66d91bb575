//! An executable on one device: its program-scope variables and its kernels' code.

use std::sync::{Arc, OnceLock};

use ferrocl_abi::limits::MAX_LOCAL_MEMORY;
use ferrocl_ir::KernelInfo;
use ferrocl_jit::{Argument, KernelCode};
use ferrocl_program::{Executable, KernelUsage};

use crate::Result;
use crate::memory::block::Block;

/// One for each kernel, made on first use. The devices that were built together share them.
type Codes = Arc<[OnceLock<Arc<KernelCode>>]>;

pub struct Loaded {
    pub executable: Arc<Executable>,
    codes: Codes,
    variables: Option<Block>,
}

#[derive(Clone)]
pub struct LoadedKernel {
    pub program: Arc<Loaded>,
    pub code: Arc<KernelCode>,
    index: usize,
}

impl Loaded {
    /// One for each of `devices` devices, since each has variables of its own.
    pub fn new(executable: &Arc<Executable>, devices: usize) -> Result<Vec<Arc<Loaded>>> {
        let codes: Codes = executable.module.kernels.iter().map(|_| OnceLock::new()).collect();
        let load = |_| {
            let variables = (executable.variable_bytes > 0).then(|| variables(executable)).transpose()?;
            Ok(Arc::new(Loaded { executable: executable.clone(), codes: codes.clone(), variables }))
        };
        (0..devices).map(load).collect()
    }

    /// Null if there are none.
    pub fn variables(&self) -> *mut u8 {
        self.variables.as_ref().map_or(0, Block::address) as *mut u8
    }

    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        self.executable
            .module
            .kernels
            .iter()
            .filter(|kernel| !kernel.is_block)
            .map(|kernel| kernel.name.as_str())
    }

    pub fn kernel(self: &Arc<Self>, name: &str) -> Option<LoadedKernel> {
        self.find(|kernel| !kernel.is_block && kernel.name == name)
    }

    pub fn block(self: &Arc<Self>, name: &[u8]) -> Option<LoadedKernel> {
        self.find(|kernel| kernel.name.as_bytes() == name)
    }

    fn find(self: &Arc<Self>, is_it: impl Fn(&KernelInfo) -> bool) -> Option<LoadedKernel> {
        let index = self.executable.module.kernels.iter().position(is_it)?;
        let code =
            self.codes[index].get_or_init(|| Arc::new(KernelCode::new(self.executable.clone(), index)));
        Some(LoadedKernel { program: self.clone(), code: code.clone(), index })
    }
}

fn variables(executable: &Executable) -> Result<Block> {
    let size = executable.variable_bytes as usize;
    let block = Block::aligned(size, executable.variable_align as usize)?;
    let start = block.address() as *mut u8;
    // SAFETY: the block is new and has this size, and the slice is made after it has been initialised.
    executable.initialise_variables(unsafe {
        start.write_bytes(0, size);
        std::slice::from_raw_parts_mut(start, size)
    });
    Ok(block)
}

impl LoadedKernel {
    pub fn info(&self) -> &KernelInfo {
        &self.program.executable.module.kernels[self.index]
    }

    pub fn usage(&self) -> &KernelUsage {
        &self.program.executable.usage[self.index]
    }

    pub fn check_local_memory(&self, arguments: &[Argument]) -> Result<()> {
        let bytes = |argument: &Argument| if let Argument::Local(bytes) = argument { *bytes } else { 0 };
        let total = arguments.iter().map(bytes).fold(self.usage().local_bytes, u64::saturating_add);
        require!(
            total <= MAX_LOCAL_MEMORY,
            CL_OUT_OF_RESOURCES,
            "the kernel needs {total} bytes of local memory, and the device has {MAX_LOCAL_MEMORY}"
        );
        Ok(())
    }
}
