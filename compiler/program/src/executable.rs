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
    /// Where each global that is not local starts in that block, in the order of their ids.
    pub variable_offsets: Vec<(GlobalId, u64)>,
    /// The alignment that the block needs: `BASE_ALIGNMENT`, unless a variable asks for more.
    pub variable_align: u32,
    /// The part of the block that is in the global address space.
    pub global_variable_bytes: u64,
}

impl Executable {
    /// Gives the variables their first values. `block` has `variable_bytes` zeros and must not move afterwards.
    pub fn initialise_variables(&self, block: &mut [u8]) {
        let base = block.as_mut_ptr().expose_provenance() as u64;
        for &(id, offset) in &self.variable_offsets {
            let global = &self.module.globals[id];
            let variable = &mut block[offset as usize..];
            variable[..global.initial.len()].copy_from_slice(&global.initial);
            for relocation in &global.relocations {
                let target = base + self.variable_offset(relocation.target).unwrap_or_default();
                let address = target.wrapping_add_signed(relocation.addend);
                variable[relocation.offset as usize..][..8].copy_from_slice(&address.to_ne_bytes());
            }
        }
    }

    pub fn variable_offset(&self, global: GlobalId) -> Option<u64> {
        let index = self.variable_offsets.binary_search_by_key(&global, |entry| entry.0).ok()?;
        Some(self.variable_offsets[index].1)
    }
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
