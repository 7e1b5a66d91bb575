//! The OpenCL C front end: parses and checks preprocessed tokens, and lowers them to a module.

mod macros;
mod options;

use ferrocl_ir::Module;
use ferrocl_preprocess::{Diagnostics, Unit};

pub use macros::predefined_macros;
pub use options::{EXTENSIONS, FEATURES, Options, VERSIONS};

/// Answers `__has_builtin(name)` and its kin.
pub fn has(operator: &str, name: &str) -> bool {
    todo!("{operator} {name}")
}

/// `None` after an error. Input at the nesting limits needs a stack of 64 MiB.
pub fn compile(unit: &Unit, options: &Options, diagnostics: &mut Diagnostics) -> Option<Module> {
    todo!("{unit:?} {options:?} {diagnostics:?}")
}
