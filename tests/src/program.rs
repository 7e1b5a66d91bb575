//! Programs, kernels and their arguments.

use std::ffi::{CString, c_void};
use std::ptr::{null, null_mut};

use bytemuck::Pod;
use cl_sys::*;

use crate::{Buffer, Cl, Mem, Status, check, create, info, info_text, status};

pub struct Program {
    pub raw: cl_program,
    device: cl_device_id,
}

// SAFETY: OpenCL calls on programs are thread-safe.
unsafe impl Send for Program {}
// SAFETY: as above.
unsafe impl Sync for Program {}

#[derive(Debug)]
pub struct BuildFailure {
    pub code: cl_int,
    pub log: String,
}

impl std::fmt::Display for BuildFailure {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "the build failed with OpenCL error {}:\n{}", self.code, self.log)
    }
}

impl Cl {
    /// Builds OpenCL C, and panics with the log if that fails.
    #[track_caller]
    pub fn program(&self, source: impl AsRef<[u8]>, options: &str) -> Program {
        match self.try_program(source, options) {
            Ok(program) => program,
            Err(failure) => panic!("{failure}"),
        }
    }

    /// Builds a source with no options, and takes one kernel from it.
    #[track_caller]
    pub fn kernel(&self, source: impl AsRef<[u8]>, name: &str) -> Kernel {
        self.program(source, "").kernel(name)
    }

    pub fn try_program(&self, source: impl AsRef<[u8]>, options: &str) -> Result<Program, BuildFailure> {
        let (text, len) = (source.as_ref().as_ptr().cast(), source.as_ref().len());
        // SAFETY: there is one string, of the stated length.
        self.build(
            create(|code| unsafe { clCreateProgramWithSource(self.context, 1, &text, &len, code) }),
            options,
        )
    }

    pub fn try_program_from_binary(&self, binary: &[u8], options: &str) -> Result<Program, BuildFailure> {
        // SAFETY: there is one device and one binary, of the stated length.
        let raw = create(|code| unsafe {
            clCreateProgramWithBinary(
                self.context,
                1,
                &self.device,
                &binary.len(),
                &binary.as_ptr(),
                null_mut(),
                code,
            )
        });
        self.build(raw, options)
    }

    pub fn try_program_from_il(&self, il: &[u8], options: &str) -> Result<Program, BuildFailure> {
        // SAFETY: the module has the stated length.
        let raw =
            create(|code| unsafe { clCreateProgramWithIL(self.context, il.as_ptr().cast(), il.len(), code) });
        self.build(raw, options)
    }

    /// The program of the built-in kernels in `names`, which semicolons separate.
    pub fn try_built_in_program(&self, names: &str) -> Status<Program> {
        let names = CString::new(names).expect("names hold no null");
        // SAFETY: there is one device, and the names end with a null.
        let raw = create(|code| unsafe {
            clCreateProgramWithBuiltInKernels(self.context, 1, &self.device, names.as_ptr() as _, code)
        })?;
        Ok(Program { raw, device: self.device })
    }

    fn build(&self, raw: Status<cl_program>, options: &str) -> Result<Program, BuildFailure> {
        let raw = raw.map_err(|code| BuildFailure { code, log: String::new() })?;
        let program = Program { raw, device: self.device };
        let options = CString::new(options).expect("options hold no null");
        // SAFETY: the program is live, and the options end with a null.
        match unsafe { clBuildProgram(raw, 0, null(), options.as_ptr(), None, null_mut()) } {
            CL_SUCCESS => Ok(program),
            code => Err(BuildFailure { code, log: program.log() }),
        }
    }
}

impl Program {
    pub fn log(&self) -> String {
        // SAFETY: the handles are live, and `info_text` passes a buffer of the size that it states.
        info_text(|size, out, len| unsafe {
            clGetProgramBuildInfo(self.raw, self.device, CL_PROGRAM_BUILD_LOG, size, out, len)
        })
    }

    pub fn binary(&self) -> Vec<u8> {
        // SAFETY: the one pointer in `places` has room for the size that the driver stated.
        unsafe {
            let size =
                info(|size, out, len| clGetProgramInfo(self.raw, CL_PROGRAM_BINARY_SIZES, size, out, len));
            let mut binary = vec![0u8; size];
            let mut places = [binary.as_mut_ptr()];
            let (size, out) = (size_of_val(&places), places.as_mut_ptr().cast());
            check(clGetProgramInfo(self.raw, CL_PROGRAM_BINARIES, size, out, null_mut()));
            binary
        }
    }

    #[track_caller]
    pub fn kernel(&self, name: &str) -> Kernel {
        let c_name = CString::new(name).expect("names hold no null");
        // SAFETY: the program is live, and the name ends with a null.
        match create(|code| unsafe { clCreateKernel(self.raw, c_name.as_ptr(), code) }) {
            Ok(raw) => Kernel { raw },
            Err(code) => panic!("clCreateKernel({name}) failed with OpenCL error {code}"),
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: this object owns one reference.
        unsafe { clReleaseProgram(self.raw) };
    }
}

pub struct Kernel {
    pub raw: cl_kernel,
}

// SAFETY: a kernel may move between threads; only setting its arguments from two at once is unsafe.
unsafe impl Send for Kernel {}

impl Kernel {
    pub fn try_arg(&self, index: u32, arg: &dyn Arg) -> Status {
        let (size, value) = arg.size_and_value();
        // SAFETY: `value` is null or points at `size` bytes inside `arg`.
        status(unsafe { clSetKernelArg(self.raw, index, size, value) })
    }

    /// Sets the arguments from the first on.
    #[track_caller]
    pub fn args(&self, args: &[&dyn Arg]) -> &Kernel {
        for (index, arg) in (0..).zip(args) {
            if let Err(code) = self.try_arg(index, *arg) {
                panic!("clSetKernelArg({index}) failed with OpenCL error {code}");
            }
        }
        self
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        // SAFETY: this object owns one reference.
        unsafe { clReleaseKernel(self.raw) };
    }
}

/// A kernel argument: a number, an array for a vector or struct, a memory object, or [`Local`].
pub trait Arg {
    fn size_and_value(&self) -> (usize, *const c_void);
}

/// So many bytes of local memory.
pub struct Local(pub usize);

/// A value whose size is known only at run time.
pub struct Bytes<'a>(pub &'a [u8]);

impl<T: Pod> Arg for T {
    fn size_and_value(&self) -> (usize, *const c_void) {
        (size_of::<T>(), std::ptr::from_ref(self).cast())
    }
}

impl Arg for Mem {
    fn size_and_value(&self) -> (usize, *const c_void) {
        (size_of::<cl_mem>(), (&raw const self.raw).cast())
    }
}

impl<T> Arg for Buffer<T> {
    fn size_and_value(&self) -> (usize, *const c_void) {
        Mem::size_and_value(self)
    }
}

impl Arg for Local {
    fn size_and_value(&self) -> (usize, *const c_void) {
        (self.0, null())
    }
}

impl Arg for Bytes<'_> {
    fn size_and_value(&self) -> (usize, *const c_void) {
        (self.0.len(), self.0.as_ptr().cast())
    }
}
