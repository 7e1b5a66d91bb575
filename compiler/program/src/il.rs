//! Programs in SPIR-V.

use std::collections::BTreeMap;
use std::sync::Arc;

use ferrocl_ir::Module;

use crate::Error;
use crate::options::Dialect;

/// A SPIR-V module, and the values that the host has given its specialisation constants.
#[derive(Clone, Debug)]
pub struct Il {
    bytes: Arc<[u8]>,
    constant_sizes: Arc<BTreeMap<u32, usize>>,
    pub constants: BTreeMap<u32, Vec<u8>>,
}

impl Il {
    pub fn new(bytes: &[u8]) -> Result<Il, Error> {
        let sizes = ferrocl_spirv::constant_sizes(bytes).map_err(|error| Error::Binary(error.to_string()))?;
        Ok(Il { bytes: bytes.into(), constant_sizes: Arc::new(sizes), constants: BTreeMap::new() })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The size of the specialisation constant `id`, if the module has it.
    pub fn constant_size(&self, id: u32) -> Option<usize> {
        self.constant_sizes.get(&id).copied()
    }

    pub(crate) fn translate(&self, dialect: Dialect) -> Result<Module, Error> {
        let ferrocl_clc::Options { math, uniform_groups, .. } = dialect.language;
        let options = ferrocl_spirv::Options { math, uniform_groups, constants: &self.constants };
        ferrocl_spirv::translate(&self.bytes, options).map_err(Error::failed)
    }
}
