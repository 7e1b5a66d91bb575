//! Compiles and links programs, and reads and writes their binaries.

mod binary;
mod executable;
mod il;
mod link;
mod object;
mod options;
mod usage;

use std::sync::Arc;

pub use executable::{Executable, KernelUsage};
use ferrocl_ir::Module;
pub use ferrocl_preprocess::Header;
pub use il::Il;
use object::{Object, Purpose};
use options::{CompileOptions, LinkOptions};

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

impl Error {
    fn failed(message: impl std::fmt::Display) -> Error {
        Error::Failed(format!("error: {message}\n"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryType {
    Object,
    Library,
    Executable,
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
pub struct Program {
    binary_type: BinaryType,
    members: Vec<Member>,
    executable: Option<Arc<Executable>>,
}

#[derive(Clone, Debug)]
struct Member {
    object: Arc<Object>,
    /// False once it is in a library made without `-enable-link-options`.
    takes_link_options: bool,
}

/// What a successful step gives.
#[derive(Clone, Debug)]
pub struct Built {
    pub program: Program,
    /// Warnings, or nothing.
    pub log: String,
}

/// Compiles and links into an executable.
pub fn build(input: Input, options: impl AsRef<[u8]>) -> Result<Built, Error> {
    let options = CompileOptions::parse(options)?;
    let (members, modules, log) = match input {
        Input::Binary(program @ Program { executable: Some(_), .. }) => {
            return Ok(Built { program: program.clone(), log: String::new() });
        }
        Input::Binary(program) => (program.members.clone(), modules_of(&program.members)?, String::new()),
        _ => {
            let (object, module, log) = Object::compile(input, &options, Purpose::WholeProgram)?;
            (vec![Member { object: Arc::new(object), takes_link_options: true }], vec![module], log)
        }
    };
    match Program::linked(members, modules) {
        Ok(program) => Ok(Built { program, log }),
        Err(error) => Err(Error::Failed(log + &error.to_string())),
    }
}

/// Compiles into an object.
pub fn compile(input: Input, options: impl AsRef<[u8]>) -> Result<Built, Error> {
    let (object, module, log) = Object::compile(input, &CompileOptions::parse(options)?, Purpose::Linking)?;
    let members = vec![Member { object: Arc::new(object.keeping(module)), takes_link_options: true }];
    Ok(Built { program: Program { binary_type: BinaryType::Object, members, executable: None }, log })
}

/// Links objects and libraries into an executable, or with `-create-library` a library.
pub fn link(inputs: &[&Program], options: impl AsRef<[u8]>) -> Result<Built, Error> {
    let options = LinkOptions::parse(options)?;
    let mut members: Vec<Member> = inputs.iter().flat_map(|input| input.members.iter().cloned()).collect();
    for member in members.iter_mut().filter(|member| member.takes_link_options) {
        member.object = member.object.allowing(options.math);
        member.takes_link_options = !options.creates_library || options.enables_link_options;
    }
    let program = if options.creates_library {
        let modules = members.iter().map(|member| member.object.kept_module());
        link::check_library(&modules.collect::<Result<Vec<_>, _>>()?)?;
        Program { binary_type: BinaryType::Library, members, executable: None }
    } else {
        let modules = modules_of(&members)?;
        Program::linked(members, modules)?
    };
    Ok(Built { program, log: String::new() })
}

fn modules_of(members: &[Member]) -> Result<Vec<Module>, Error> {
    let purpose = if members.len() == 1 { Purpose::WholeProgram } else { Purpose::Linking };
    members.iter().map(|member| member.object.module(purpose)).collect()
}

impl Program {
    fn linked(members: Vec<Member>, modules: Vec<Module>) -> Result<Program, Error> {
        let mut hasher = blake3::Hasher::new();
        for member in &members {
            hasher.update(&member.object.digest());
        }
        let debug = members.iter().any(|member| member.object.dialect.debug);
        let executable = Executable::new(link::link(modules)?, hasher.finalize().into(), debug)?;
        Ok(Program { binary_type: BinaryType::Executable, members, executable: Some(Arc::new(executable)) })
    }

    pub fn binary_type(&self) -> BinaryType {
        self.binary_type
    }

    /// The linked program. An imported executable has none until it is built.
    pub fn executable(&self) -> Option<&Arc<Executable>> {
        self.executable.as_ref()
    }
}
