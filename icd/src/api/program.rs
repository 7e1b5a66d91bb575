//! Programs.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::sync::Arc;

use ferrocl_runtime::{Context, Device, Origin, Program, Result};
use opencl_sys::*;

use crate::boundary::FromC;
use crate::boundary::handle::{Handle, Handles, hand_out};
use crate::boundary::info::Info;
use crate::boundary::input::{ObjectCallback, Untyped, array, counted};
use crate::boundary::output::Out;
use crate::boundary::report::{refuse, require};

/// The application's strings, joined.
pub struct Source(Vec<u8>);

impl FromC<(cl_uint, *mut *const c_char, *const usize)> for Source {
    unsafe fn from_c(
        (count, strings, lengths): (cl_uint, *mut *const c_char, *const usize),
    ) -> Result<Source> {
        require!(count > 0, CL_INVALID_VALUE, "there are no source strings");
        let mut source = Vec::new();
        // SAFETY: the caller's promise: a string without a length ends with a zero.
        unsafe {
            let lengths = array(lengths, count as usize);
            for (index, &string) in counted(count, strings, CL_INVALID_VALUE, "string")?.iter().enumerate() {
                require!(!string.is_null(), CL_INVALID_VALUE, "source string {index} is null");
                let text = match lengths.map_or(0, |lengths| lengths[index]) {
                    0 => CStr::from_ptr(string).to_bytes(),
                    length => <&[u8]>::from_c((string.cast(), length))?,
                };
                require!(
                    source.try_reserve(text.len()).is_ok(),
                    CL_OUT_OF_HOST_MEMORY,
                    "the source does not fit in memory"
                );
                // Many programs count the final zero in the length.
                source.extend_from_slice(text.strip_suffix(b"\0").unwrap_or(text));
            }
        }
        Ok(Source(source))
    }
}

pub fn from_source(context: Handle<Context>, source: Source) -> Result<Arc<Program>> {
    Ok(Program::from_source(&context, source.0))
}

pub fn from_il(context: Handle<Context>, module: &[u8]) -> Result<Arc<Program>> {
    Program::from_il(&context, module)
}

pub struct Binaries<'a> {
    devices: Handles<Device>,
    /// Empty where the application gave null.
    binaries: Vec<&'a [u8]>,
    statuses: Out<cl_int>,
}

type RawBinaries = (cl_uint, *const cl_device_id, *const usize, *mut *const u8, *mut cl_int);

impl FromC<RawBinaries> for Binaries<'_> {
    unsafe fn from_c((count, devices, sizes, binaries, statuses): RawBinaries) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe {
            let devices = Handles::from_c((count, devices))?;
            let sizes = counted(count, sizes, CL_INVALID_VALUE, "size")?;
            let binaries = counted(count, binaries, CL_INVALID_VALUE, "binary")?.iter().zip(sizes);
            let binaries = binaries.map(|(&bytes, &size)| array(bytes, size).unwrap_or_default()).collect();
            Ok(Binaries { devices, binaries, statuses: Out::from_c(statuses)? })
        }
    }
}

pub fn from_binaries(context: Handle<Context>, given: Binaries) -> Result<Arc<Program>> {
    let binaries: Vec<_> = given.devices.all().into_iter().zip(given.binaries).collect();
    let mut statuses = Vec::new();
    let program = Program::from_binaries(&context, &binaries, &mut statuses);
    // SAFETY: the application has room for a status for each binary.
    unsafe { given.statuses.set_each(statuses.into_iter().take(binaries.len())) };
    program
}

pub fn from_built_in_kernels(
    context: Handle<Context>,
    devices: Handles<Device>,
    names: &CStr,
) -> Result<Arc<Program>> {
    Program::from_built_in_kernels(&context, &devices.at_least_one()?, &names.to_string_lossy())
}

fn text(options: Option<&CStr>) -> &[u8] {
    options.unwrap_or_default().to_bytes()
}

/// A build ends before its call returns, so its callback comes now, unless the build never began.
fn conclude(program: cl_program, outcome: Result<()>, callback: Option<ObjectCallback>) -> Result<()> {
    let failures = [CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE, CL_LINK_PROGRAM_FAILURE];
    let began = outcome.as_ref().err().is_none_or(|error| failures.contains(&error.code));
    if let Some(callback) = callback.filter(|_| began) {
        callback.about(program)();
    }
    outcome
}

pub fn build(
    program: Handle<Program>,
    devices: Handles<Device>,
    options: Option<&CStr>,
    callback: Option<ObjectCallback>,
) -> Result<()> {
    conclude(program.raw(), program.build(&devices.all(), text(options)), callback)
}

pub struct Headers<'a> {
    names: Vec<Cow<'a, str>>,
    programs: Handles<Program>,
}

impl FromC<(cl_uint, *const cl_program, *mut *const c_char)> for Headers<'_> {
    unsafe fn from_c(
        (count, programs, names): (cl_uint, *const cl_program, *mut *const c_char),
    ) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe {
            let names = counted(count, names, CL_INVALID_VALUE, "header name")?.iter();
            let names =
                names.map(|&name| <&CStr>::from_c(name).map(CStr::to_string_lossy)).collect::<Result<_>>()?;
            Ok(Headers { names, programs: Handles::from_c((count, programs))? })
        }
    }
}

pub fn compile(
    program: Handle<Program>,
    devices: Handles<Device>,
    options: Option<&CStr>,
    headers: Headers,
    callback: Option<ObjectCallback>,
) -> Result<()> {
    let headers: Vec<_> =
        headers.names.iter().zip(headers.programs.all()).map(|(name, text)| (&**name, &**text)).collect();
    conclude(program.raw(), program.compile(&devices.all(), text(options), &headers), callback)
}

pub fn link(
    context: Handle<Context>,
    devices: Handles<Device>,
    options: Option<&CStr>,
    inputs: Handles<Program>,
    callback: Option<ObjectCallback>,
) -> Result<(cl_program, Result<()>)> {
    let (program, outcome) = Program::link(&context, &devices.all(), text(options), &inputs.all())?;
    // The application owns its reference by the time of the callback.
    let program = hand_out(program);
    Ok((program, conclude(program, outcome, callback)))
}

pub fn set_constant(program: Handle<Program>, id: cl_uint, value: Untyped) -> Result<()> {
    program.set_specialisation_constant(id, value.bytes().unwrap_or_default())
}

pub fn on_release(_: Handle<Program>, _: ObjectCallback) -> Result<()> {
    refuse!(CL_INVALID_OPERATION, "the device has no destructors for program-scope variables")
}

pub fn info(program: Handle<Program>, query: cl_program_info, info: Info) -> Result<()> {
    match query {
        CL_PROGRAM_REFERENCE_COUNT => info.value::<cl_uint>(program.references()),
        CL_PROGRAM_CONTEXT => info.object(program.context()),
        CL_PROGRAM_NUM_DEVICES => info.value::<cl_uint>(program.devices().len() as cl_uint),
        CL_PROGRAM_DEVICES => info.objects(program.devices()),
        CL_PROGRAM_SOURCE => {
            info.text(if let Origin::Source(text) = program.origin() { &text[..] } else { &[] })
        }
        CL_PROGRAM_IL => {
            info.array(if let Origin::Il(module) = program.origin() { module.bytes() } else { &[] })
        }
        CL_PROGRAM_BINARY_SIZES => {
            info.array::<usize>(&program.binaries().iter().map(Vec::len).collect::<Vec<_>>())
        }
        CL_PROGRAM_BINARIES => info.binaries(&program.binaries()),
        CL_PROGRAM_NUM_KERNELS => info.value::<usize>(program.kernel_names()?.len()),
        CL_PROGRAM_KERNEL_NAMES => info.text(program.kernel_names()?.join(";")),
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => {
            program.kernel_names().and_then(|_| info.flag(false))
        }
        _ => info.unknown(query),
    }
}

pub fn build_info(
    program: Handle<Program>,
    device: Handle<Device>,
    query: cl_program_build_info,
    info: Info,
) -> Result<()> {
    let build = program.build_info(&device)?;
    match query {
        CL_PROGRAM_BUILD_STATUS => info.value::<cl_build_status>(build.status),
        CL_PROGRAM_BUILD_OPTIONS => info.text(build.options),
        CL_PROGRAM_BUILD_LOG => info.text(build.log),
        CL_PROGRAM_BINARY_TYPE => info.value::<cl_program_binary_type>(build.binary_type),
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => info.value::<usize>(build.global_variable_bytes),
        _ => info.unknown(query),
    }
}
