//! Program objects, and what they say of themselves.

mod build;
pub mod loaded;

use std::sync::{Arc, Mutex};

use ferrocl_program::{BinaryType, Il};
use opencl_sys::*;

use self::loaded::Loaded;
use crate::object::lock;
use crate::{Context, Device, Header, Result};

#[repr(C)]
pub struct Program {
    pub header: Header,
    devices: Vec<Arc<Device>>,
    origin: Origin,
    state: Mutex<State>,
    context: Arc<Context>,
}

/// What a program was made from.
pub enum Origin {
    Source(Vec<u8>),
    Il(Il),
    Binary,
    Link,
    BuiltIn,
}

struct State {
    /// One for each device.
    builds: Vec<Build>,
    /// The module with the specialisation constants that have been set.
    specialised: Option<Il>,
    kernel_objects: usize,
}

#[derive(Default)]
struct Build {
    status: Option<i32>,
    options: Vec<u8>,
    log: String,
    binary: Option<ferrocl_program::Program>,
    loaded: Option<Arc<Loaded>>,
}

/// The answers to the build queries.
pub struct BuildInfo {
    pub status: i32,
    pub options: Vec<u8>,
    pub log: String,
    /// One of `CL_PROGRAM_BINARY_TYPE_*`.
    pub binary_type: u32,
    pub global_variable_bytes: usize,
}

/// A kernel object's hold on its program, which cannot be built again meanwhile.
pub(crate) struct Attachment(Arc<Program>);

/// The devices that a program is built for, each with its executable.
type Executables = Vec<(Arc<Device>, Arc<Loaded>)>;

impl Program {
    fn new(context: &Arc<Context>, devices: Vec<Arc<Device>>, origin: Origin) -> Arc<Program> {
        let builds = devices.iter().map(|_| Build::default()).collect();
        let specialised = if let Origin::Il(il) = &origin { Some(il.clone()) } else { None };
        Arc::new(Program {
            header: Header::default(),
            devices,
            origin,
            state: Mutex::new(State { builds, specialised, kernel_objects: 0 }),
            context: context.clone(),
        })
    }

    pub fn from_source(context: &Arc<Context>, source: Vec<u8>) -> Arc<Program> {
        Program::new(context, context.devices().to_vec(), Origin::Source(source))
    }

    pub fn from_il(context: &Arc<Context>, il: &[u8]) -> Result<Arc<Program>> {
        let il = Il::new(il).map_err(|error| error!(CL_INVALID_VALUE, "{error}"))?;
        Ok(Program::new(context, context.devices().to_vec(), Origin::Il(il)))
    }

    /// Adds to `statuses` one code for each binary, once the devices have been found valid.
    pub fn from_binaries(
        context: &Arc<Context>,
        binaries: &[(&Arc<Device>, &[u8])],
        statuses: &mut Vec<i32>,
    ) -> Result<Arc<Program>> {
        require!(!binaries.is_empty(), CL_INVALID_VALUE, "there are no binaries");
        binaries.iter().try_for_each(|(device, _)| context.check_device(device))?;
        let import = |bytes: &[u8]| {
            require!(!bytes.is_empty(), CL_INVALID_VALUE, "a binary is empty");
            ferrocl_program::Program::import(bytes).map_err(|error| error!(CL_INVALID_BINARY, "{error}"))
        };
        let imported: Vec<_> = binaries.iter().map(|(_, bytes)| import(bytes)).collect();
        statuses.extend(
            imported.iter().map(|binary| binary.as_ref().map_or_else(|error| error.code, |_| CL_SUCCESS)),
        );
        let program = Program::new(
            context,
            binaries.iter().map(|&(device, _)| device.clone()).collect(),
            Origin::Binary,
        );
        for (build, binary) in lock(&program.state).builds.iter_mut().zip(imported) {
            build.binary = Some(binary?);
        }
        Ok(program)
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn devices(&self) -> &[Arc<Device>] {
        &self.devices
    }

    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    pub fn set_specialisation_constant(&self, id: u32, value: &[u8]) -> Result<()> {
        let mut state = lock(&self.state);
        let il = state
            .specialised
            .as_mut()
            .ok_or_else(|| error!(CL_INVALID_PROGRAM, "the program is not SPIR-V"))?;
        let size = il
            .constant_size(id)
            .ok_or_else(|| error!(CL_INVALID_SPEC_ID, "the module has no constant {id}"))?;
        require!(
            value.len() == size,
            CL_INVALID_VALUE,
            "the constant {id} has {size} bytes, not {}",
            value.len()
        );
        il.constants.insert(id, value.to_vec());
        Ok(())
    }

    pub fn build_info(&self, device: &Device) -> Result<BuildInfo> {
        let index = self.index_of(device)?;
        let build = &lock(&self.state).builds[index];
        Ok(BuildInfo {
            status: build.status.unwrap_or(CL_BUILD_NONE),
            options: build.options.clone(),
            log: build.log.clone(),
            binary_type: match build.binary.as_ref().map(|binary| binary.binary_type()) {
                None => CL_PROGRAM_BINARY_TYPE_NONE,
                Some(BinaryType::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
                Some(BinaryType::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
                Some(BinaryType::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
            },
            global_variable_bytes: build
                .loaded
                .as_ref()
                .map_or(0, |loaded| loaded.executable.global_variable_bytes as usize),
        })
    }

    /// One for each device, empty where there is none.
    pub fn binaries(&self) -> Vec<Vec<u8>> {
        let export = |build: &Build| build.binary.as_ref().map_or_else(Vec::new, |binary| binary.export());
        lock(&self.state).builds.iter().map(export).collect()
    }

    pub fn kernel_names(&self) -> Result<Vec<String>> {
        Ok(self.executables(&lock(&self.state))?[0].1.kernel_names().map(String::from).collect())
    }

    pub(crate) fn attach(self: &Arc<Self>) -> Result<(Attachment, Executables)> {
        let mut state = lock(&self.state);
        let executables = self.executables(&state)?;
        state.kernel_objects += 1;
        Ok((Attachment(self.clone()), executables))
    }

    fn executables(&self, state: &State) -> Result<Executables> {
        let builds = self.devices.iter().zip(&state.builds);
        let found: Executables =
            builds.filter_map(|(device, build)| Some((device.clone(), build.loaded.clone()?))).collect();
        require!(
            !found.is_empty(),
            CL_INVALID_PROGRAM_EXECUTABLE,
            "the program has not been built into an executable"
        );
        Ok(found)
    }

    /// A sub-device that the program does not list stands for the device that it is a part of.
    fn index_of(&self, device: &Device) -> Result<usize> {
        let own = self.devices.iter().position(|ours| std::ptr::eq(&**ours, device));
        own.or_else(|| self.devices.iter().position(|ours| device.is_within(ours)))
            .ok_or_else(|| error!(CL_INVALID_DEVICE, "the device is not one of the program's"))
    }
}

impl Attachment {
    pub fn program(&self) -> &Arc<Program> {
        &self.0
    }
}

impl Clone for Attachment {
    fn clone(&self) -> Attachment {
        lock(&self.0.state).kernel_objects += 1;
        Attachment(self.0.clone())
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        lock(&self.0.state).kernel_objects -= 1;
    }
}
