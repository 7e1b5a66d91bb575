//! The SPIR-V front end: turns a module for OpenCL's environment into the form that OpenCL C also becomes.
//!
//! A module is not assumed to be valid. Whatever this accepts has passed `Module::verify`.

/// Leaves the function with an error.
macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::Error::new(format!($($message)*))) };
}

mod annotations;
mod binary;
mod body;
mod constant;
mod fold;
mod kernel;
mod support;
mod types;
mod unit;

use std::collections::BTreeMap;

use ferrocl_ir::{MathMode, Module};
use rustc_hash::FxHashMap;
use spirv::Op;

use annotations::Annotations;
use binary::Binary;
pub use support::{CAPABILITIES, EXTENSIONS, INSTRUCTION_SETS, LATEST_MINOR_VERSION};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}{}", place.as_ref().map_or_else(String::new, |place| format!("\n --> {place}")))]
pub struct Error {
    reason: String,
    /// The instruction at fault.
    place: Option<String>,
}

impl Error {
    fn new(reason: impl Into<String>) -> Error {
        Error { reason: reason.into(), place: None }
    }
}

type Result<T> = std::result::Result<T, Error>;
type Id = u32;

#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    pub math: MathMode,
    /// Whether each launch's group size must divide its global size.
    pub uniform_groups: bool,
    /// The values of specialisation constants, by their ids.
    pub constants: &'a BTreeMap<u32, Vec<u8>>,
}

/// Checks that `bytes` are a sequence of SPIR-V instructions, and gives the size of each specialisation constant.
pub fn constant_sizes(bytes: &[u8]) -> Result<BTreeMap<u32, usize>> {
    let binary = Binary::new(bytes)?;
    let instructions = binary.instructions()?;
    let annotations = Annotations::read(&instructions)?;
    let (mut type_sizes, mut sizes) = (FxHashMap::default(), BTreeMap::new());
    for instruction in &instructions {
        match (instruction.op, instruction.operands) {
            (Op::TypeBool, &[id, ..]) => _ = type_sizes.insert(id, 1),
            (Op::TypeInt | Op::TypeFloat, &[id, bits, ..]) => _ = type_sizes.insert(id, bits as usize / 8),
            (Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse, &[ty, id, ..]) => {
                sizes.extend(annotations.of(id).spec_id.zip(type_sizes.get(&ty).copied()));
            }
            _ => {}
        }
    }
    Ok(sizes)
}

pub fn translate(bytes: &[u8], options: Options) -> Result<Module> {
    let binary = Binary::new(bytes)?;
    let instructions = binary.instructions()?;
    let module =
        unit::translate(&instructions, &Annotations::read(&instructions)?, options, binary.digest())?;
    module.verify().map_err(|fault| Error::new(format!("the SPIR-V module is not valid {fault}")))?;
    Ok(module)
}
