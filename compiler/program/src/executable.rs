//! A linked program.

use ferrocl_abi::limits::{BASE_ALIGNMENT, MAX_VARIABLE_BYTES};
use ferrocl_ir::{GlobalId, Module, Storage};

use crate::{Error, usage};

/// Every name is resolved, nothing recurses, and every function is reached from a kernel.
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
    pub(crate) fn new(module: Module, digest: [u8; 32], debug: bool) -> Result<Executable, Error> {
        let (mut variable_bytes, mut global_variable_bytes, mut variable_align) =
            (0u64, 0, BASE_ALIGNMENT as u32);
        let mut variable_offsets = Vec::new();
        for (id, global) in module.globals.iter().filter(|(_, global)| global.storage != Storage::Local) {
            let (name, offset) = (&global.name, variable_bytes.next_multiple_of(global.align.max(1).into()));
            variable_bytes = offset.saturating_add(global.size);
            if variable_bytes > MAX_VARIABLE_BYTES {
                let limit = MAX_VARIABLE_BYTES >> 20;
                return Err(Error::failed(format!(
                    "with '{name}', program-scope variables exceed {limit} MiB"
                )));
            }
            let is_sound = global.initial.len() as u64 <= global.size
                && global.relocations.iter().all(|relocation| {
                    relocation.offset.saturating_add(8) <= global.size
                        && module.globals[relocation.target].storage != Storage::Local
                });
            if !is_sound {
                return Err(Error::failed(format!("the initialiser of '{name}' is not valid")));
            }
            global_variable_bytes += if global.storage == Storage::Global { global.size } else { 0 };
            variable_align = variable_align.max(global.align);
            variable_offsets.push((id, offset));
        }
        let usage = usage::of_kernels(&module)?;
        Ok(Executable {
            module,
            digest,
            debug,
            usage,
            variable_bytes,
            variable_offsets,
            variable_align,
            global_variable_bytes,
        })
    }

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

    fn variable_offset(&self, global: GlobalId) -> Option<u64> {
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
