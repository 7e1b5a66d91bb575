//! Setting a kernel's arguments, and what else it may reach.

use std::ffi::c_void;

use ferrocl_runtime::{ArgumentKind, ArgumentValue, Kernel, Memory, Queue, Result, Sampler};
use opencl_sys::*;

use crate::boundary::handle::{Handle, Object};
use crate::boundary::input::Untyped;
use crate::boundary::report::{refuse, require};

/// An argument's value, read as the kernel's parameter wants it.
pub enum Argument<'a> {
    Plain(ArgumentValue<'a>),
    Memory(Handle<Memory>),
    Sampler(Handle<Sampler>),
    Queue(Handle<Queue>),
}

impl<'a> Argument<'a> {
    /// # Safety
    /// For a parameter that takes an object, `given` holds null or a handle.
    #[inline]
    pub unsafe fn read(kernel: &Kernel, index: cl_uint, given: Untyped<'a>) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe {
            Ok(match kernel.argument_kind(index)? {
                ArgumentKind::Bytes(_) => match given.bytes() {
                    Some(bytes) => Argument::Plain(ArgumentValue::Bytes(bytes)),
                    None => refuse!(CL_INVALID_ARG_VALUE, "the value of argument {index} is null"),
                },
                ArgumentKind::Local => {
                    require!(
                        given.is_null(),
                        CL_INVALID_ARG_VALUE,
                        "argument {index} is local, and takes only a size"
                    );
                    Argument::Plain(ArgumentValue::Local(given.size))
                }
                ArgumentKind::Buffer
                    if given.size == size_of::<cl_mem>() && given.read().unwrap_or(0usize) == 0 =>
                {
                    Argument::Plain(ArgumentValue::Pointer(0))
                }
                ArgumentKind::Buffer | ArgumentKind::Image | ArgumentKind::Pipe => {
                    Argument::Memory(object(index, given, CL_INVALID_MEM_OBJECT)?)
                }
                ArgumentKind::Sampler => Argument::Sampler(object(index, given, CL_INVALID_SAMPLER)?),
                ArgumentKind::Queue => Argument::Queue(object(index, given, CL_INVALID_DEVICE_QUEUE)?),
            })
        }
    }

    #[inline]
    pub fn value(&self) -> ArgumentValue<'_> {
        match self {
            Argument::Plain(value) => *value,
            Argument::Memory(memory) => ArgumentValue::Memory(memory),
            Argument::Sampler(sampler) => ArgumentValue::Sampler(sampler),
            Argument::Queue(queue) => ArgumentValue::Queue(queue),
        }
    }
}

/// # Safety
/// `given` holds null or a handle.
unsafe fn object<T: Object>(index: cl_uint, given: Untyped, invalid: cl_int) -> Result<Handle<T>> {
    let (size, name) = (given.size, T::NAME);
    require!(
        size == size_of::<cl_mem>(),
        CL_INVALID_ARG_SIZE,
        "argument {index} takes a {name}, not {size} bytes"
    );
    let raw = given.read().unwrap_or_default();
    // SAFETY: the caller's promise.
    unsafe { Handle::open_or(raw, invalid) }
}

pub unsafe fn set(kernel: Handle<Kernel>, index: cl_uint, given: Untyped) -> Result<()> {
    // SAFETY: the caller's promise.
    kernel.set_argument(index, unsafe { Argument::read(&kernel, index, given)? }.value())
}

pub fn set_pointer(kernel: Handle<Kernel>, index: cl_uint, pointer: *const c_void) -> Result<()> {
    kernel.set_argument(index, ArgumentValue::Pointer(pointer as usize))
}

pub fn set_address(kernel: Handle<Kernel>, index: cl_uint, address: cl_ulong) -> Result<()> {
    let is_pointer = kernel.argument_kind(index)? == ArgumentKind::Buffer;
    require!(is_pointer, CL_INVALID_ARG_INDEX, "argument {index} is not a pointer to global memory");
    set_pointer(kernel, index, address as *const c_void)
}

/// Whether this setting lets a kernel follow pointers that are not among its arguments.
pub fn allows_indirect_access(name: cl_kernel_exec_info, value: Untyped) -> Result<bool> {
    let size = value.size;
    let allows = match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS
        | CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL
        | CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT => {
            (size.is_multiple_of(size_of::<usize>()) && (size == 0 || !value.is_null())).then_some(size > 0)
        }
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM
        | CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL
        | CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL
        | CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => {
            value.read::<cl_bool>().map(|flag| flag != CL_FALSE)
        }
        _ => refuse!(CL_INVALID_VALUE, "{name:#06x} is not a setting of a kernel"),
    };
    let Some(allows) = allows else {
        refuse!(CL_INVALID_VALUE, "the value is null or has the wrong size, {size}")
    };
    Ok(allows)
}

pub fn set_execution_info(kernel: Handle<Kernel>, name: cl_kernel_exec_info, value: Untyped) -> Result<()> {
    if allows_indirect_access(name, value)? {
        kernel.allow_indirect_access();
    }
    Ok(())
}
