//! The OpenCL C preprocessor, with the tokens, places and diagnostics that the front end shares.

mod condition;
mod definition;
mod diagnostic;
mod directive;
mod dynamic;
mod expand;
mod include;
mod lexer;
pub mod limits;
pub mod literal;
mod pragma;
mod preprocessor;
mod print;
mod source;
mod token;

use std::path::PathBuf;

pub use diagnostic::{Diagnostic, Diagnostics, Severity, Warnings};
use preprocessor::{Fault, Preprocessor};
pub use source::{Location, SourceMap, Span};
pub use token::{Punct, Symbol, Symbols, Token, TokenKind};

/// A preprocessed translation unit.
#[derive(Debug, Default)]
pub struct Unit {
    /// The last one is `TokenKind::End`.
    pub tokens: Vec<Token>,
    pub symbols: Symbols,
    pub sources: SourceMap,
}

/// A header that the host supplies in place of a file.
#[derive(Clone, Copy, Debug)]
pub struct Header<'a> {
    pub name: &'a str,
    pub source: &'a [u8],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MacroOption {
    /// What follows `-D`: `NAME`, `NAME=body` or `NAME(a,b)=body`.
    Define(String),
    Undefine(String),
}

#[derive(Clone, Copy)]
pub struct Config<'a> {
    /// The name of the source in diagnostics and `__FILE__`.
    pub name: &'a str,
    /// Lines of `#define` that come before everything else.
    pub predefined: &'a str,
    pub macros: &'a [MacroOption],
    pub include_folders: &'a [PathBuf],
    pub headers: &'a [Header<'a>],
    /// Answers `__has_builtin(name)`, `__has_attribute(name)` and their kin, given the operator and the name.
    pub has: &'a dyn Fn(&str, &str) -> bool,
}

impl Default for Config<'_> {
    fn default() -> Self {
        Config {
            name: "<source>",
            predefined: "",
            macros: &[],
            include_folders: &[],
            headers: &[],
            has: &|_, _| false,
        }
    }
}

/// After an error the unit may be incomplete.
pub fn preprocess(source: &[u8], config: &Config, diagnostics: &mut Diagnostics) -> Unit {
    let mut preprocessor = Preprocessor::new(config, diagnostics);
    preprocessor.define_dynamic_macros();
    preprocessor.open_source(source);
    preprocessor.run()
}

/// Reads what `Unit::to_text` wrote. No macro is defined, so the tokens are the same in every release.
pub fn reread(text: &str, diagnostics: &mut Diagnostics) -> Unit {
    let config = Config::default();
    let mut preprocessor = Preprocessor::new(&config, diagnostics);
    preprocessor.open_verbatim(config.name, text.to_owned());
    preprocessor.run()
}
