//! Building, compiling and linking. All three end before their call returns.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use ferrocl_primitives::Primitive;
use ferrocl_program::{BinaryType, Built, Input};
use opencl_sys::*;

use super::loaded::Loaded;
use super::{Build, Origin, Program};
use crate::object::lock;
use crate::{Context, Device, Error, Result};

/// The name and error codes of one of the three calls.
#[derive(Clone, Copy)]
struct Codes {
    name: &'static str,
    options: i32,
    failure: i32,
}

const BUILD: Codes =
    Codes { name: "build", options: CL_INVALID_BUILD_OPTIONS, failure: CL_BUILD_PROGRAM_FAILURE };
const COMPILE: Codes =
    Codes { name: "compile", options: CL_INVALID_COMPILER_OPTIONS, failure: CL_COMPILE_PROGRAM_FAILURE };
const LINK: Codes =
    Codes { name: "link", options: CL_INVALID_LINKER_OPTIONS, failure: CL_LINK_PROGRAM_FAILURE };

type Outcome = std::result::Result<Built, ferrocl_program::Error>;

impl Program {
    /// `names` are separated by semicolons.
    pub fn from_built_in_kernels(
        context: &Arc<Context>,
        devices: &[&Arc<Device>],
        names: &str,
    ) -> Result<Arc<Program>> {
        devices.iter().try_for_each(|device| context.check_device(device))?;
        let mut primitives = Vec::new();
        for name in names.split_terminator(';').map(str::trim) {
            let primitive = Primitive::find(name)
                .ok_or_else(|| error!(CL_INVALID_VALUE, "{name:?} is no built-in kernel"))?;
            if !primitives.contains(&primitive) {
                primitives.push(primitive);
            }
        }
        require!(!primitives.is_empty(), CL_INVALID_VALUE, "no built-in kernel is named");
        // The declarations give the kernels their parameters. Their code is never asked for.
        let source: String = primitives.into_iter().map(Primitive::declaration).collect();
        let program =
            Program::new(context, devices.iter().map(|&device| device.clone()).collect(), Origin::BuiltIn);
        let input = Input::Source { text: source.as_bytes(), headers: &[] };
        program.run(&program.begin(&[])?, b"", BUILD, || ferrocl_program::build(input, ""))?;
        lock(&program.state).builds.iter_mut().for_each(|build| build.binary = None);
        Ok(program)
    }

    /// An empty list of devices stands for all of the program's.
    pub fn build(&self, devices: &[&Arc<Device>], options: &[u8]) -> Result<()> {
        let is_final = matches!(self.origin, Origin::Link | Origin::BuiltIn);
        require!(!is_final, CL_INVALID_OPERATION, "a linked or built-in program cannot be built");
        let targets = self.begin(devices)?;
        if !matches!(self.origin, Origin::Binary) {
            return self.run(&targets, options, BUILD, || {
                self.with_input(&[], |input| ferrocl_program::build(input, options))
            });
        }
        let build_one = |&target: &usize| {
            let binary = lock(&self.state).builds[target].binary.clone();
            self.run(&[target], options, BUILD, || match &binary {
                Some(binary) => ferrocl_program::build(Input::Binary(binary), options),
                None => Err(ferrocl_program::Error::Binary("the device has no binary".into())),
            })
        };
        targets.iter().map(build_one).fold(Ok(()), Result::and)
    }

    /// Each header is the name to include it by, and a program made from source.
    pub fn compile(
        &self,
        devices: &[&Arc<Device>],
        options: &[u8],
        headers: &[(&str, &Program)],
    ) -> Result<()> {
        let has_source = matches!(self.origin, Origin::Source(_) | Origin::Il(_));
        require!(has_source, CL_INVALID_OPERATION, "the program has no source or SPIR-V to compile");
        let mut texts = Vec::new();
        for &(name, header) in headers {
            self.context.check_same(&header.context, "a header")?;
            let Origin::Source(text) = &header.origin else {
                return Err(error!(CL_INVALID_OPERATION, "the header {name} was not made from source"));
            };
            texts.push(ferrocl_program::Header { name, source: text });
        }
        let targets = self.begin(devices)?;
        self.run(&targets, options, COMPILE, || {
            self.with_input(&texts, |input| ferrocl_program::compile(input, options))
        })
    }

    /// The outer error is a refusal to begin. After the inner one the new program holds the log.
    pub fn link(
        context: &Arc<Context>,
        devices: &[&Arc<Device>],
        options: &[u8],
        inputs: &[&Arc<Program>],
    ) -> Result<(Arc<Program>, Result<()>)> {
        require!(!inputs.is_empty(), CL_INVALID_VALUE, "there are no programs to link");
        inputs.iter().try_for_each(|input| context.check_same(&input.context, "a program to link"))?;
        devices.iter().try_for_each(|device| context.check_device(device))?;
        let listed = devices.iter().map(|&device| device.clone());
        let devices = if devices.is_empty() { context.devices().to_vec() } else { listed.collect() };
        let mut parts = Vec::new();
        for device in &devices {
            let found: Vec<_> = inputs.iter().filter_map(|input| input.linkable(device)).collect();
            require!(
                found.is_empty() || found.len() == inputs.len(),
                CL_INVALID_OPERATION,
                "only some of the programs are compiled objects or libraries"
            );
            parts.push(found);
        }
        let has_parts = parts.iter().any(|found| !found.is_empty());
        require!(has_parts, CL_INVALID_OPERATION, "none of the programs is a compiled object or a library");
        let program = Program::new(context, devices, Origin::Link);
        let link_one = |(target, found): (usize, &Vec<_>)| {
            program.run(&[target], options, LINK, || ferrocl_program::link(&Vec::from_iter(found), options))
        };
        match parts
            .iter()
            .enumerate()
            .filter(|(_, found)| !found.is_empty())
            .map(link_one)
            .fold(Ok(()), Result::and)
        {
            Err(error) if error.code == LINK.options => Err(error),
            outcome => Ok((program, outcome)),
        }
    }

    fn linkable(&self, device: &Device) -> Option<ferrocl_program::Program> {
        let binary = lock(&self.state).builds[self.index_of(device).ok()?].binary.clone();
        binary.filter(|binary| binary.binary_type() != BinaryType::Executable)
    }

    fn with_input(
        &self,
        headers: &[ferrocl_program::Header],
        step: impl FnOnce(Input) -> Outcome,
    ) -> Outcome {
        let specialised = lock(&self.state).specialised.clone();
        match (&self.origin, &specialised) {
            (Origin::Source(text), _) => step(Input::Source { text, headers }),
            (_, Some(il)) => step(Input::Il(il)),
            _ => Err(ferrocl_program::Error::Failed("the program has no source".into())),
        }
    }

    /// Marks the builds for `devices` and their sub-devices as under way, and returns their indices.
    fn begin(&self, devices: &[&Arc<Device>]) -> Result<Vec<usize>> {
        let listed = devices.iter().map(|device| self.index_of(device)).collect::<Result<Vec<_>>>()?;
        let is_meant = |index: &usize| {
            let is_within = |&whole: &usize| self.devices[*index].is_within(&self.devices[whole]);
            listed.is_empty() || listed.iter().any(is_within)
        };
        let targets: Vec<_> = (0..self.devices.len()).filter(is_meant).collect();
        let mut state = lock(&self.state);
        require!(state.kernel_objects == 0, CL_INVALID_OPERATION, "the program still has kernel objects");
        let is_busy = targets.iter().any(|&target| state.builds[target].status == Some(CL_BUILD_IN_PROGRESS));
        require!(!is_busy, CL_INVALID_OPERATION, "the program is being built already");
        for &target in &targets {
            state.builds[target].status = Some(CL_BUILD_IN_PROGRESS);
            state.builds[target].loaded = None;
        }
        Ok(targets)
    }

    /// Runs one step of the compiler, and records what came of it for each of `targets`.
    fn run(
        &self,
        targets: &[usize],
        options: &[u8],
        codes: Codes,
        step: impl FnOnce() -> Outcome,
    ) -> Result<()> {
        let internal =
            || ferrocl_program::Error::Failed("error: an internal error stopped the compiler\n".into());
        let _span = ferrocl_abi::timeline::span("build", || codes.name.into());
        let outcome = catch_unwind(AssertUnwindSafe(step)).unwrap_or_else(|_| Err(internal()));
        let outcome = outcome.map_err(|error| match error {
            ferrocl_program::Error::Options(log) => Error::new(codes.options, log),
            ferrocl_program::Error::Failed(log) => Error::new(codes.failure, log),
            ferrocl_program::Error::Binary(log) => Error::new(CL_INVALID_BINARY, log),
        });
        let outcome = outcome.and_then(|built| {
            let loaded = built.program.executable().map(|executable| Loaded::new(executable, targets.len()));
            let loaded = loaded.transpose().map_err(|error| Error { code: codes.failure, ..error })?;
            Ok((built, loaded.unwrap_or_default()))
        });
        let mut state = lock(&self.state);
        for (position, &target) in targets.iter().enumerate() {
            let build = &mut state.builds[target];
            let (status, log, binary, loaded) = match &outcome {
                Ok((built, loaded)) => (
                    CL_BUILD_SUCCESS,
                    built.log.clone(),
                    Some(built.program.clone()),
                    loaded.get(position).cloned(),
                ),
                Err(error) => {
                    let given = build.binary.take().filter(|_| matches!(self.origin, Origin::Binary));
                    (CL_BUILD_ERROR, error.reason.to_string(), given, None)
                }
            };
            *build = Build { status: Some(status), options: options.into(), log, binary, loaded };
        }
        outcome.map(drop)
    }
}
