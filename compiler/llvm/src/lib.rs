//! Everything that touches LLVM: its optimiser, code generator and loader.

use std::path::Path;

use ferrocl_abi::isa::Isa;
use ferrocl_ir::{FuncId, Module, Query};

#[derive(Debug)]
pub struct Error(pub String);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effort {
    /// For a first launch: compile time matters most.
    Quick,
    /// For a kernel that proved hot.
    Thorough,
}

#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    pub isa: Isa,
    pub effort: Effort,
    /// Whether source locations go through LLVM and into the object.
    pub locations: bool,
    /// A path to which `.<stage>.ll` and `.s` are appended for dumps.
    pub dump: Option<&'a Path>,
}

/// What a launch lets the optimiser assume.
#[derive(Debug, Default)]
pub struct Assumptions {
    /// The kernel's pointer parameters whose memory no other parameter reaches.
    pub disjoint_params: Vec<u32>,
    /// Each query's answer is at least 0 and below this.
    pub query_bounds: Vec<(Query, u64)>,
}

/// Inlines into `kernel` and optimises the code of one work-item.
///
/// The result holds the kernel, first and with the same parameters, and the large functions that stay calls.
/// Those never reach a barrier or a cross-lane built-in. Globals keep their ids. Control flow is reducible,
/// has no `Switch`, and each loop has one preheader, one latch and one exit block at most, which only the loop
/// reaches. Values leave a loop only through phis of its exit block. There are no variables, and phis name
/// each predecessor once.
pub fn simplify(
    module: &Module,
    kernel: FuncId,
    assume: &Assumptions,
    options: &Options,
) -> Result<Module, Error> {
    todo!("{} {kernel} {assume:?} {options:?}", module.files.len())
}

/// Compiles vector code to a relocatable object that exports its functions of `Linkage::Export`.
///
/// No query, barrier or built-in is left in `module`, and the globals that it uses are constants without
/// relocations, which go into the object.
pub fn compile(module: &Module, options: &Options) -> Result<Vec<u8>, Error> {
    todo!("{} {options:?}", module.files.len())
}

/// Machine code in memory; dropping it unloads the code.
pub struct LoadedObject {}

impl LoadedObject {
    /// `resolve` gives the address of a host function's symbol.
    pub fn load(object: &[u8], resolve: &dyn Fn(&str) -> Option<usize>) -> Result<LoadedObject, Error> {
        todo!("{} {:?}", object.len(), resolve(""))
    }

    pub fn address(&self, symbol: &str) -> Result<usize, Error> {
        todo!("{symbol}")
    }
}
