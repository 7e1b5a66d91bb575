//! The few OpenCL calls that the commands make. The process is short, so nothing is released.

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::path::Path;
use std::ptr::{null, null_mut};

use anyhow::{Context, Result, ensure};
use libloading::Library;
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

thread_local! {
    /// What the context's callback heard last.
    static REASON: Cell<Option<String>> = const { Cell::new(None) };
}

unsafe extern "C" fn keep_reason(reason: *const c_char, _: *const c_void, _: usize, _: *mut c_void) {
    // SAFETY: a context's callback receives a C string.
    REASON.set(Some(unsafe { CStr::from_ptr(reason) }.to_string_lossy().into_owned()));
}

fn succeed(call: &str, status: cl_int) -> Result<()> {
    let reason = REASON.take();
    ensure!(status == CL_SUCCESS, reason.unwrap_or_else(|| format!("{call} failed with error {status}")));
    Ok(())
}

/// Calls a slot of a platform's table.
macro_rules! call {
    ($platform:expr, $slot:ident($($argument:expr),*)) => {
        $platform.table().$slot.expect(concat!("every driver has ", stringify!($slot)))($($argument),*)
    };
}

/// Calls a slot that returns its status.
macro_rules! check {
    ($platform:expr, $slot:ident($($argument:expr),*)) => {{
        let status = call!($platform, $slot($($argument),*));
        succeed(stringify!($slot), status)?;
    }};
}

/// Calls a slot that returns an object, and its status through a last parameter.
macro_rules! create {
    ($platform:expr, $slot:ident($($argument:expr),*)) => {{
        let mut status = CL_SUCCESS;
        let object = call!($platform, $slot($($argument,)* &mut status));
        succeed(stringify!($slot), status)?;
        object
    }};
}

/// Asks a query, given as a closure over its last three parameters.
fn bytes(query: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> Result<Vec<u8>> {
    let mut size = 0;
    let status = query(0, null_mut(), &mut size);
    let mut answer = vec![0; size];
    let status =
        if status == CL_SUCCESS { query(size, answer.as_mut_ptr().cast(), null_mut()) } else { status };
    succeed("a query", status)?;
    Ok(answer)
}

fn text(query: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> Result<String> {
    Ok(String::from_utf8_lossy(&bytes(query)?).trim_end_matches('\0').to_owned())
}

#[derive(Clone, Copy)]
pub struct Platform(cl_platform_id);

impl Platform {
    /// The platforms that the system's loader finds.
    pub fn all() -> Result<Vec<Platform>> {
        Platform::list(Path::new("libOpenCL.so.1"), "clGetPlatformIDs")
    }

    /// Opens a driver with no loader.
    pub fn of_driver(library: &Path) -> Result<Platform> {
        let platforms = Platform::list(library, "clIcdGetPlatformIDsKHR")?;
        platforms.first().copied().context("the driver needs an x86-64 processor with SSE4.2")
    }

    fn list(library: &Path, function: &str) -> Result<Vec<Platform>> {
        type List = unsafe extern "C" fn(cl_uint, *mut cl_platform_id, *mut cl_uint) -> cl_int;
        // SAFETY: the library is a loader or a driver, where this name has this type, and it is never closed.
        unsafe {
            let list = *Box::leak(Box::new(Library::new(library)?)).get::<List>(function.as_bytes())?;
            let mut count = 0;
            list(0, null_mut(), &mut count);
            let mut platforms = vec![null_mut(); count as usize];
            ensure!(
                count == 0 || list(count, platforms.as_mut_ptr(), null_mut()) == CL_SUCCESS,
                "{function} failed"
            );
            Ok(platforms.into_iter().map(Platform).collect())
        }
    }

    fn table(self) -> &'static cl_icd_dispatch {
        // SAFETY: a platform starts with the address of its driver's table.
        unsafe { *self.0.cast() }
    }

    pub fn text(self, query: cl_platform_info) -> Result<String> {
        // SAFETY: `text` passes a place of the size that it states.
        text(|room, value, size| unsafe { call!(self, clGetPlatformInfo(self.0, query, room, value, size)) })
    }
}

/// A device with a context.
pub struct Session {
    platform: Platform,
    device: cl_device_id,
    context: cl_context,
}

pub struct Program<'a> {
    session: &'a Session,
    raw: cl_program,
}

impl Session {
    pub fn open(platform: Platform) -> Result<Session> {
        let mut device = null_mut();
        // SAFETY: there is room for one device, and the context is made of that one.
        unsafe {
            check!(platform, clGetDeviceIDs(platform.0, CL_DEVICE_TYPE_CPU, 1, &mut device, null_mut()));
            let context =
                create!(platform, clCreateContext(null(), 1, &device, Some(keep_reason), null_mut()));
            Ok(Session { platform, device, context })
        }
    }

    pub fn device_text(&self, query: cl_device_info) -> Result<String> {
        // SAFETY: `text` passes a place of the size that it states.
        text(|room, value, size| unsafe {
            call!(self.platform, clGetDeviceInfo(self.device, query, room, value, size))
        })
    }

    pub fn source_program(&self, source: &[u8]) -> Result<Program<'_>> {
        // A length of 0 would ask for a terminator.
        let source = if source.is_empty() { b"\n" } else { source };
        let mut start = source.as_ptr().cast();
        // SAFETY: there is one string, of the stated length.
        let raw = unsafe {
            create!(self.platform, clCreateProgramWithSource(self.context, 1, &mut start, &source.len()))
        };
        Ok(Program { session: self, raw })
    }

    pub fn spirv_program(&self, module: &[u8]) -> Result<Program<'_>> {
        // SAFETY: the module has the stated length.
        let raw = unsafe {
            create!(self.platform, clCreateProgramWithIL(self.context, module.as_ptr().cast(), module.len()))
        };
        Ok(Program { session: self, raw })
    }
}

impl Program<'_> {
    /// Whether it built, and the log.
    pub fn build(&self, options: &str) -> Result<(bool, String)> {
        let (&Session { platform, device, .. }, options) = (self.session, CString::new(options)?);
        // SAFETY: the handles are live, the options are a C string, and `text` passes a place of the size that it states.
        unsafe {
            let status =
                call!(platform, clBuildProgram(self.raw, 0, null(), options.as_ptr(), None, null_mut()));
            let log = text(|room, value, size| {
                call!(
                    platform,
                    clGetProgramBuildInfo(self.raw, device, CL_PROGRAM_BUILD_LOG, room, value, size)
                )
            })?;
            Ok((status == CL_SUCCESS, log))
        }
    }

    pub fn kernel_names(&self) -> Result<Vec<String>> {
        // SAFETY: `text` passes a place of the size that it states.
        let names = text(|room, value, size| unsafe {
            call!(
                self.session.platform,
                clGetProgramInfo(self.raw, CL_PROGRAM_KERNEL_NAMES, room, value, size)
            )
        })?;
        Ok(names.split_terminator(';').map(String::from).collect())
    }

    pub fn binary(&self) -> Result<Vec<u8>> {
        let (platform, mut size) = (self.session.platform, 0usize);
        // SAFETY: there is one device, so each answer is one word, and the binary has room for the stated size.
        unsafe {
            let place = (&raw mut size).cast();
            check!(
                platform,
                clGetProgramInfo(self.raw, CL_PROGRAM_BINARY_SIZES, size_of::<usize>(), place, null_mut())
            );
            let mut binary = vec![0u8; size];
            let mut start = binary.as_mut_ptr();
            let place = (&raw mut start).cast();
            check!(
                platform,
                clGetProgramInfo(self.raw, CL_PROGRAM_BINARIES, size_of::<usize>(), place, null_mut())
            );
            Ok(binary)
        }
    }

    fn kernel(&self, name: &str) -> Result<cl_kernel> {
        let name = CString::new(name)?;
        // SAFETY: the program is live, and the name is a C string.
        Ok(unsafe { create!(self.session.platform, clCreateKernel(self.raw, name.as_ptr())) })
    }

    pub fn required_group_size(&self, name: &str) -> Result<Option<[usize; 3]>> {
        let (&Session { platform, device, .. }, kernel, mut size) =
            (self.session, self.kernel(name)?, [0usize; 3]);
        let (query, room, place) =
            (CL_KERNEL_COMPILE_WORK_GROUP_SIZE, size_of_val(&size), size.as_mut_ptr().cast());
        // SAFETY: the handles are live, and `place` has that much room.
        unsafe { check!(platform, clGetKernelWorkGroupInfo(kernel, device, query, room, place, null_mut())) };
        Ok(Some(size).filter(|size| size[0] > 0))
    }

    /// Runs a kernel whose only parameter is a buffer, with one work-item for each of `values`.
    pub fn run(&self, name: &str, values: &mut [u32], group_size: usize) -> Result<()> {
        let (&Session { platform, device, context }, kernel) = (self.session, self.kernel(name)?);
        let (count, size, host) = (values.len(), size_of_val(values), values.as_mut_ptr().cast());
        // SAFETY: the handles are live, `host` has `size` bytes, and the read blocks.
        unsafe {
            let queue = create!(platform, clCreateCommandQueue(context, device, 0));
            let buffer = create!(platform, clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, host));
            check!(platform, clSetKernelArg(kernel, 0, size_of::<cl_mem>(), (&raw const buffer).cast()));
            check!(
                platform,
                clEnqueueNDRangeKernel(queue, kernel, 1, null(), &count, &group_size, 0, null(), null_mut())
            );
            check!(
                platform,
                clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, host, 0, null(), null_mut())
            );
        }
        Ok(())
    }

    /// `local` is empty or as long as `global`.
    pub fn explain(&self, name: &str, global: &[usize], local: &[usize], detail: cl_uint) -> Result<String> {
        type Sizes = *const usize;
        type Explain = unsafe extern "C" fn(
            cl_kernel,
            cl_uint,
            Sizes,
            Sizes,
            Sizes,
            cl_uint,
            usize,
            *mut c_void,
            *mut usize,
        ) -> cl_int;
        ensure!(
            local.is_empty() || local.len() == global.len(),
            "the group and the range differ in dimensions"
        );
        let (platform, kernel) = (self.session.platform, self.kernel(name)?);
        let local = if local.is_empty() { null() } else { local.as_ptr() };
        // SAFETY: this name has this type, and each list has a size for each dimension.
        unsafe {
            let address = call!(platform, clGetExtensionFunctionAddress(c"clExplainKernelFERROCL".as_ptr()));
            let explain = std::mem::transmute::<*mut c_void, Option<Explain>>(address)
                .context("the library is not Ferrocl")?;
            let dimensions = global.len() as cl_uint;
            text(|room, value, size| {
                explain(kernel, dimensions, null(), global.as_ptr(), local, detail, room, value, size)
            })
        }
    }
}
