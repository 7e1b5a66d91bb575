//! Compiles and links programs, and reads and writes their binaries.

mod executable;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use executable::{Executable, KernelUsage};
pub use ferrocl_preprocess::Header;

/// Each holds the text for the build log.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// `CL_INVALID_BUILD_OPTIONS`, or its kin for compiling and linking.
    #[error("{0}")]
    Options(String),
    /// `CL_BUILD_PROGRAM_FAILURE`, or its kin for compiling and linking.
    #[error("{0}")]
    Failed(String),
    /// The bytes are no program binary, or no SPIR-V module.
    #[error("{0}")]
    Binary(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryType {
    Object,
    Library,
    Executable,
}

/// A SPIR-V module, and the values that the host has given its specialisation constants.
#[derive(Clone, Debug)]
pub struct Il {
    bytes: Arc<[u8]>,
    pub constants: BTreeMap<u32, Vec<u8>>,
}

impl Il {
    pub fn new(bytes: &[u8]) -> Result<Il, Error> {
        todo!("{bytes:?}")
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The size of the specialisation constant `id`, if the module has it.
    pub fn constant_size(&self, id: u32) -> Option<usize> {
        todo!("{id}")
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Input<'a> {
    Source {
        text: &'a [u8],
        headers: &'a [Header<'a>],
    },
    Il(&'a Il),
    /// An imported or linked program. It keeps the options that it was compiled with.
    Binary(&'a Program),
}

/// A compiled object, a library or an executable. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Program {}

/// What a successful step gives.
#[derive(Clone, Debug)]
pub struct Built {
    pub program: Program,
    /// Warnings, or nothing.
    pub log: String,
}

/// Compiles and links into an executable.
pub fn build(input: Input, options: &str) -> Result<Built, Error> {
    todo!("{input:?} {options}")
}

/// Compiles into an object.
pub fn compile(input: Input, options: &str) -> Result<Built, Error> {
    todo!("{input:?} {options}")
}

/// Links objects and libraries into an executable, or with `-create-library` a library.
pub fn link(inputs: &[&Program], options: &str) -> Result<Built, Error> {
    todo!("{inputs:?} {options}")
}

impl Program {
    pub fn binary_type(&self) -> BinaryType {
        todo!()
    }

    /// The linked program. An imported executable has none until it is built.
    pub fn executable(&self) -> Option<&Arc<Executable>> {
        todo!()
    }

    /// The program binary.
    pub fn export(&self) -> Vec<u8> {
        todo!()
    }

    /// Checks and opens a program binary. This compiles nothing.
    pub fn import(binary: &[u8]) -> Result<Program, Error> {
        todo!("{binary:?}")
    }
}
