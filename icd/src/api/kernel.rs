//! Kernel objects and their queries.

use std::ffi::CStr;
use std::sync::Arc;

use ferrocl_ir::ArgInfo;
use ferrocl_ir::source::{AccessMode, AddressSpace, SourceType};
use ferrocl_runtime::{Detail, Device, Kernel, KernelLimits, Program, Result, WorkRange};
use opencl_sys::*;

use crate::boundary::handle::{Handle, hand_out};
use crate::boundary::info::Info;
use crate::boundary::input::Untyped;
use crate::boundary::output::OutList;
use crate::boundary::report::{refuse, require};

pub fn create(program: Handle<Program>, name: &CStr) -> Result<Arc<Kernel>> {
    Kernel::new(&program, &name.to_string_lossy())
}

pub fn create_all(program: Handle<Program>, kernels: OutList<cl_kernel>) -> Result<()> {
    kernels.set_all(Kernel::all(&program)?.into_iter().map(hand_out))
}

pub fn duplicate(kernel: Handle<Kernel>) -> Result<Arc<Kernel>> {
    Ok(kernel.duplicate())
}

pub fn info(kernel: Handle<Kernel>, query: cl_kernel_info, info: Info) -> Result<()> {
    match query {
        CL_KERNEL_FUNCTION_NAME => info.text(&kernel.info().name),
        CL_KERNEL_NUM_ARGS => info.value::<cl_uint>(kernel.info().args.len() as cl_uint),
        CL_KERNEL_REFERENCE_COUNT => info.value::<cl_uint>(kernel.references()),
        CL_KERNEL_CONTEXT => info.object(kernel.context()),
        CL_KERNEL_PROGRAM => info.object(kernel.program()),
        CL_KERNEL_ATTRIBUTES => info.text(&kernel.info().attributes),
        _ => info.unknown(query),
    }
}

pub fn argument_info(
    kernel: Handle<Kernel>,
    index: cl_uint,
    query: cl_kernel_arg_info,
    info: Info,
) -> Result<()> {
    let argument = kernel.argument_info(index)?;
    match query {
        CL_KERNEL_ARG_NAME => info.text(&argument.name),
        CL_KERNEL_ARG_TYPE_NAME => info.text(&argument.type_name),
        CL_KERNEL_ARG_TYPE_QUALIFIER => info.value::<cl_bitfield>(type_qualifiers(argument)),
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => info.value::<cl_uint>(match argument.ty {
            SourceType::Pointer(AddressSpace::Local, _) => CL_KERNEL_ARG_ADDRESS_LOCAL,
            SourceType::Pointer(AddressSpace::Constant, _) => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            SourceType::Pointer(..) | SourceType::Image(..) | SourceType::Pipe(_) => {
                CL_KERNEL_ARG_ADDRESS_GLOBAL
            }
            _ => CL_KERNEL_ARG_ADDRESS_PRIVATE,
        }),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => info.value::<cl_uint>(match argument.ty {
            SourceType::Image(_, access) | SourceType::Pipe(access) => match access {
                AccessMode::ReadOnly => CL_KERNEL_ARG_ACCESS_READ_ONLY,
                AccessMode::WriteOnly => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
                AccessMode::ReadWrite => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            },
            _ => CL_KERNEL_ARG_ACCESS_NONE,
        }),
        _ => info.unknown(query),
    }
}

fn type_qualifiers(argument: &ArgInfo) -> cl_bitfield {
    let is_constant = matches!(argument.ty, SourceType::Pointer(AddressSpace::Constant, _));
    let qualifiers = [
        (argument.is_const || is_constant, CL_KERNEL_ARG_TYPE_CONST),
        (argument.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT),
        (argument.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
        (matches!(argument.ty, SourceType::Pipe(_)), CL_KERNEL_ARG_TYPE_PIPE),
    ];
    qualifiers.iter().filter(|(present, _)| *present).map(|&(_, bit)| cl_bitfield::from(bit)).sum()
}

fn limits(kernel: &Kernel, device: Option<Handle<Device>>) -> Result<KernelLimits> {
    kernel.limits(device.as_deref().map(Arc::as_ref))
}

pub fn work_group_info(
    kernel: Handle<Kernel>,
    device: Option<Handle<Device>>,
    query: cl_uint,
    info: Info,
) -> Result<()> {
    let limits = limits(&kernel, device)?;
    match query {
        CL_KERNEL_WORK_GROUP_SIZE => info.value::<usize>(limits.max_group_size),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
            info.array::<usize>(&limits.required_group_size.unwrap_or_default())
        }
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => info.value::<usize>(limits.sub_group_size),
        CL_KERNEL_LOCAL_MEM_SIZE => info.value::<cl_ulong>(limits.local_bytes),
        CL_KERNEL_PRIVATE_MEM_SIZE => info.value::<cl_ulong>(limits.private_bytes),
        CL_KERNEL_GLOBAL_WORK_SIZE => match kernel.built_in() {
            Some(primitive) => info.array::<usize>(&[primitive.max_count(), 1, 1]),
            None => refuse!(CL_INVALID_VALUE, "only a built-in kernel has a largest global size"),
        },
        // Private memory is all of one kind, and counted above.
        CL_KERNEL_SPILL_MEM_SIZE_INTEL => info.value::<cl_ulong>(0),
        _ => info.unknown(query),
    }
}

pub fn sub_group_info(
    kernel: Handle<Kernel>,
    device: Option<Handle<Device>>,
    query: cl_kernel_sub_group_info,
    input: Untyped,
    info: Info,
) -> Result<()> {
    let KernelLimits { sub_group_size, max_group_size, required_group_size, .. } = limits(&kernel, device)?;
    match query {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => {
            group_items(input).and_then(|_| info.value::<usize>(sub_group_size))
        }
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => {
            info.value::<usize>(group_items(input)?.div_ceil(sub_group_size))
        }
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let Some(count) = input.read::<usize>() else {
                refuse!(CL_INVALID_VALUE, "the input is not one size_t")
            };
            let size = required_group_size.unwrap_or([count.saturating_mul(sub_group_size), 1, 1]);
            // The room for the answer says how many dimensions it has.
            let size = &size[..info.capacity::<usize>().filter(|&room| room < 3).unwrap_or(3)];
            let items: usize = size.iter().product();
            let fits = (1..=max_group_size).contains(&items) && items.div_ceil(sub_group_size) == count;
            info.array::<usize>(if fits { size } else { &[0; 3][..size.len()] })
        }
        CL_KERNEL_MAX_NUM_SUB_GROUPS => info.value::<usize>(max_group_size.div_ceil(sub_group_size)),
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => {
            info.value::<usize>(kernel.info().required_sub_group_count.unwrap_or(0) as usize)
        }
        CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => {
            info.value::<usize>(kernel.info().required_sub_group_size.unwrap_or(0) as usize)
        }
        _ => info.unknown(query),
    }
}

/// `clExplainKernelFERROCL`, which serves the `ferrocl explain` of the same release.
pub fn explain(kernel: Handle<Kernel>, range: WorkRange, detail: cl_uint, info: Info) -> Result<()> {
    match [Detail::Report, Detail::Ir, Detail::Assembly].get(detail as usize) {
        Some(&detail) => info.text(kernel.explain(&range, detail)?),
        None => info.unknown(detail),
    }
}

fn group_items(input: Untyped) -> Result<usize> {
    let (sizes, rest) = input.bytes().unwrap_or_default().as_chunks();
    require!(
        (1..=3).contains(&sizes.len()) && rest.is_empty(),
        CL_INVALID_VALUE,
        "the input is not a group size of 1 to 3 dimensions"
    );
    Ok(sizes.iter().copied().map(usize::from_ne_bytes).fold(1, usize::saturating_mul))
}
