//! `cl_khr_command_buffer_mutable_dispatch`.

use std::ffi::c_void;

use ferrocl_runtime::{ArgumentValue, CommandBuffer, MutableCommand, Result, Update};
use opencl_sys::*;

use super::argument::{Argument, allows_indirect_access};
use crate::boundary::FromC;
use crate::boundary::handle::Handle;
use crate::boundary::info::Info;
use crate::boundary::input::{Untyped, array, counted};
use crate::boundary::report::{refuse, require};

/// One `cl_mutable_dispatch_config_khr`.
struct Change<'a> {
    command: Handle<MutableCommand>,
    arguments: Vec<(cl_uint, Argument<'a>)>,
    indirect_access: Option<bool>,
    dimensions: cl_uint,
    /// The offset, the global size and the group size.
    range: [Option<&'a [usize]>; 3],
}

impl FromC<&cl_mutable_dispatch_config_khr> for Change<'_> {
    unsafe fn from_c(raw: &cl_mutable_dispatch_config_khr) -> Result<Self> {
        // SAFETY: the caller's promise, which covers the lists that the struct points to.
        unsafe {
            let command = Handle::<MutableCommand>::from_c(raw.command)?;
            let (mut arguments, mut indirect_access) = (Vec::new(), None);
            for given in counted(raw.num_args, raw.arg_list, CL_INVALID_VALUE, "argument")? {
                let value = Untyped::from_c((given.arg_size, given.arg_value))?;
                arguments.push((given.arg_index, Argument::read(command.kernel(), given.arg_index, value)?));
            }
            for given in counted(raw.num_svm_args, raw.arg_svm_list, CL_INVALID_VALUE, "SVM argument")? {
                arguments.push((
                    given.arg_index,
                    Argument::Plain(ArgumentValue::Pointer(given.arg_value as usize)),
                ));
            }
            for given in counted(raw.num_exec_infos, raw.exec_info_list, CL_INVALID_VALUE, "execution info")?
            {
                let value = Untyped::from_c((given.param_value_size, given.param_value))?;
                indirect_access = indirect_access.max(Some(allows_indirect_access(given.param_name, value)?));
            }
            // Lists of another length than the launch's are refused later, and must not be read.
            let dimensions = command.range().dimensions;
            let length = if [0, dimensions].contains(&(raw.work_dim as usize)) { dimensions } else { 0 };
            let range = [raw.global_work_offset, raw.global_work_size, raw.local_work_size]
                .map(|list| array(list, length));
            Ok(Change { command, arguments, indirect_access, dimensions: raw.work_dim, range })
        }
    }
}

pub struct Changes<'a>(Vec<Change<'a>>);

impl FromC<(cl_uint, *const cl_uint, *mut *const c_void)> for Changes<'_> {
    unsafe fn from_c((count, types, configs): (cl_uint, *const cl_uint, *mut *const c_void)) -> Result<Self> {
        let mut changes = Vec::new();
        // SAFETY: the caller's promise: each config has the type beside it.
        unsafe {
            let types = counted(count, types, CL_INVALID_VALUE, "type")?;
            for (&kind, config) in types.iter().zip(counted(count, configs, CL_INVALID_VALUE, "config")?) {
                let is_known = kind == CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR;
                require!(is_known, CL_INVALID_VALUE, "{kind:#x} is not a type of update");
                let Some(config) = config.cast::<cl_mutable_dispatch_config_khr>().as_ref() else {
                    refuse!(CL_INVALID_VALUE, "a config is null")
                };
                changes.push(Change::from_c(config)?);
            }
        }
        Ok(Changes(changes))
    }
}

pub fn update(buffer: Handle<CommandBuffer>, Changes(changes): Changes) -> Result<()> {
    let arguments: Vec<Vec<_>> = changes
        .iter()
        .map(|change| change.arguments.iter().map(|(index, given)| (*index, given.value())).collect())
        .collect();
    let updates = changes.iter().zip(&arguments).map(|(change, arguments)| {
        let Change { ref command, indirect_access, dimensions, range: [offset, global, local], .. } = *change;
        Update { command, arguments, indirect_access, dimensions, offset, global, local }
    });
    buffer.update(&updates.collect::<Vec<_>>())
}

pub fn info(command: Handle<MutableCommand>, query: cl_mutable_command_info_khr, info: Info) -> Result<()> {
    let range = command.range();
    let sizes = |info: Info, sizes: [usize; 3]| info.array::<usize>(&sizes[..range.dimensions]);
    match query {
        CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR => info.object(command.buffer()?.queue()),
        CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR => info.object(&command.buffer()?),
        CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR => info.value::<cl_command_type>(CL_COMMAND_NDRANGE_KERNEL),
        CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR => info.array::<u64>(command.properties()),
        CL_MUTABLE_DISPATCH_KERNEL_KHR => info.object(command.kernel()),
        CL_MUTABLE_DISPATCH_DIMENSIONS_KHR => info.value::<cl_uint>(range.dimensions as cl_uint),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR => sizes(info, range.offset),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR => sizes(info, range.global),
        CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR => sizes(info, range.local.unwrap_or_default()),
        _ => info.unknown(query),
    }
}
