//! One compiled translation unit.

use std::sync::{Arc, OnceLock};

use ferrocl_ir::{MathMode, Module};
use ferrocl_preprocess::{Config, Diagnostics, Header, Unit, Warnings};

use crate::options::{CompileOptions, Dialect};
use crate::{Error, Il, Input};

/// What the front ends need at their nesting limits. Only the pages that they touch cost anything.
const FRONT_END_STACK: usize = 64 << 20;

#[derive(Clone, Debug)]
pub(crate) enum Code {
    /// Preprocessed OpenCL C.
    Text(Arc<str>),
    Il(Il),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// What no kernel reaches may be left out.
    WholeProgram,
    Linking,
}

/// The code and dialect are all that a binary keeps, and they alone decide the module.
#[derive(Debug)]
pub(crate) struct Object {
    pub code: Code,
    pub dialect: Dialect,
    module: OnceLock<Result<Module, Error>>,
}

/// The host's thread may have little stack to spare.
fn on_large_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::grow(FRONT_END_STACK, work)
}

impl Object {
    pub fn new(code: Code, dialect: Dialect) -> Object {
        Object { code, dialect, module: OnceLock::new() }
    }

    /// Also gives the module and the log.
    pub fn compile(
        input: Input,
        options: &CompileOptions,
        purpose: Purpose,
    ) -> Result<(Object, Module, String), Error> {
        let (code, module, log) = on_large_stack(|| match input {
            Input::Source { text, headers } => compile_source(text, headers, options, purpose),
            Input::Il(il) => Ok((Code::Il(il.clone()), il.translate(options.dialect)?, String::new())),
            Input::Binary(_) => {
                Err(Error::failed("a program binary can be built or linked, but not compiled"))
            }
        })?;
        Ok((Object::new(code, options.dialect), module, log))
    }

    pub fn keeping(self, module: Module) -> Object {
        Object { module: Ok(module).into(), ..self }
    }

    /// The object as if it had also been compiled with these maths options.
    pub fn allowing(self: &Arc<Object>, math: MathMode) -> Arc<Object> {
        let mut dialect = self.dialect;
        dialect.language.math.relaxed |= math.relaxed;
        dialect.language.math.finite |= math.finite;
        if dialect == self.dialect { self.clone() } else { Arc::new(Object::new(self.code.clone(), dialect)) }
    }

    pub fn module(&self, purpose: Purpose) -> Result<Module, Error> {
        self.module.get().cloned().unwrap_or_else(|| self.translate(purpose))
    }

    /// Keeps the module for the links to come.
    pub fn kept_module(&self) -> Result<&Module, Error> {
        self.module.get_or_init(|| self.translate(Purpose::Linking)).as_ref().map_err(Error::clone)
    }

    fn translate(&self, purpose: Purpose) -> Result<Module, Error> {
        on_large_stack(|| match &self.code {
            Code::Il(il) => il.translate(self.dialect),
            Code::Text(text) => {
                let mut diagnostics = Diagnostics::new(Warnings::Ignore);
                let unit = ferrocl_preprocess::reread(text, &mut diagnostics);
                Ok(check_and_lower(&unit, self.dialect, purpose, diagnostics)?.0)
            }
        })
    }

    pub fn digest(&self) -> [u8; 32] {
        let mut hasher = blake3::Hasher::new();
        let mut add = |bytes: &[u8]| _ = hasher.update(&bytes.len().to_le_bytes()).update(bytes);
        add(self.dialect.to_options().as_bytes());
        match &self.code {
            Code::Text(text) => add(text.as_bytes()),
            Code::Il(il) => {
                add(il.bytes());
                for (id, value) in &il.constants {
                    add(&id.to_le_bytes());
                    add(value);
                }
            }
        }
        hasher.finalize().into()
    }
}

fn compile_source(
    source: &[u8],
    headers: &[Header],
    options: &CompileOptions,
    purpose: Purpose,
) -> Result<(Code, Module, String), Error> {
    let config = Config {
        predefined: &ferrocl_clc::predefined_macros(&options.dialect.language),
        macros: &options.macros,
        include_folders: &options.include_folders,
        headers,
        has: &ferrocl_clc::has,
        ..Config::default()
    };
    let mut diagnostics = Diagnostics::new(options.warnings);
    let unit = ferrocl_preprocess::preprocess(source, &config, &mut diagnostics);
    let (mut module, log) = check_and_lower(&unit, options.dialect, purpose, diagnostics)?;
    // A debugger shows only text that is in a file.
    if options.dialect.language.describes_variables
        && let Some(name) = module.files.iter_mut().find(|name| *name == config.name)
        && let Some(path) = ferrocl_cache::keep_source(source)
    {
        *name = path.to_string_lossy().into_owned();
    }
    Ok((Code::Text(unit.to_text().into()), module, log))
}

fn check_and_lower(
    unit: &Unit,
    dialect: Dialect,
    purpose: Purpose,
    mut diagnostics: Diagnostics,
) -> Result<(Module, String), Error> {
    let language =
        ferrocl_clc::Options { is_whole_program: purpose == Purpose::WholeProgram, ..dialect.language };
    // The tokens of a unit that failed to preprocess would mostly bring errors that are not real.
    let module =
        if diagnostics.has_errors() { None } else { ferrocl_clc::compile(unit, &language, &mut diagnostics) };
    let log = diagnostics.render(&unit.sources);
    match module {
        Some(module) if !diagnostics.has_errors() => Ok((module, log)),
        _ => Err(Error::Failed(log)),
    }
}
