//! The OpenCL C front end: parses and checks preprocessed tokens, and lowers them to a module.
//!
//! `parse` follows the grammar and calls `check` for each construct, which builds the typed `tree` and folds
//! constants as it goes. Every error is found there, so `lower` visits only what the module needs.

mod check;
mod fold;
pub mod limits;
mod lower;
mod macros;
mod options;
mod parse;
mod tree;
mod types;

use bumpalo::Bump;
use ferrocl_ir::Module;
use ferrocl_preprocess::{Diagnostics, Unit};

pub use macros::predefined_macros;
pub use options::{EXTENSIONS, FEATURES, Options, VERSIONS};

/// Answers `__has_builtin(name)` and its kin.
pub fn has(operator: &str, name: &str) -> bool {
    match operator {
        "__has_builtin" => parse::is_builtin(name),
        "__has_attribute" => parse::is_attribute(name),
        "__has_feature" | "__has_extension" => matches!(
            name,
            "c_alignas" | "c_alignof" | "c_generic_selections" | "c_static_assert" | "attribute_overloadable"
        ),
        _ => false,
    }
}

/// `None` after an error. Input at the nesting limits needs a stack of 64 MiB.
pub fn compile(unit: &Unit, options: &Options, diagnostics: &mut Diagnostics) -> Option<Module> {
    let arena = Bump::new();
    let program = parse::parse(unit, options, &arena, diagnostics);
    if diagnostics.has_errors() {
        return None;
    }
    let module = lower::lower(&program, unit, options, diagnostics);
    (!diagnostics.has_errors()).then_some(module)
}
