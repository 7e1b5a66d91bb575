//! The functions that applications look up by name.

use std::ffi::c_void;

use ferrocl_runtime::{CommandBuffer, Semaphore};
use opencl_sys::*;

use crate::api::command_buffer::Recording;
use crate::api::*;
use crate::boundary::function::entry;
use crate::boundary::handle::{release, retain};
use crate::dispatch::TABLE;

/// Each line is a function's name and C type, the function behind it, and the C parameters that make up each of its own.
macro_rules! lookup {
    ($wanted:ident: $($name:ident: $type:ty = $($path:ident)::+ $(<$generic:ty>)? ($($group:tt),*) $(-> $returns:ident)?;)*) => {
        match $wanted {
            $(stringify!($name) => {
                let function: $type = entry!($name = $($path)::+ $(<$generic>)? ($($group),*) $(-> $returns)?);
                function.map(|function| function as *mut c_void)
            })*
            _ => None,
        }
    };
}

/// The function of an extension, by name.
pub fn find(name: &str) -> Option<*mut c_void> {
    match name {
        "clIcdGetPlatformIDsKHR" => Some(TABLE.clGetPlatformIDs? as _),
        "clCreateCommandQueueWithPropertiesKHR" => Some(TABLE.clCreateCommandQueueWithProperties? as _),
        "clCreateProgramWithILKHR" => Some(TABLE.clCreateProgramWithIL? as _),
        "clGetKernelSubGroupInfoKHR" => Some(TABLE.clGetKernelSubGroupInfoKHR? as _),
        "clGetKernelSuggestedLocalWorkSizeKHR" => Some(TABLE.clGetKernelSuggestedLocalWorkSize? as _),
        _ => own_function(name)
            .or_else(|| pointer_function(name))
            .or_else(|| semaphore_function(name))
            .or_else(|| command_buffer_function(name)),
    }
}

fn own_function(name: &str) -> Option<*mut c_void> {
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
    lookup! { name:
        clExplainKernelFERROCL: Option<Explain> =
            kernel::explain(kernel, [dimensions, offset, global, local], detail, [room, value, size]);
    }
}

fn pointer_function(name: &str) -> Option<*mut c_void> {
    lookup! { name:
        clSetKernelArgDevicePointerEXT: clSetKernelArgDevicePointerEXT_t = argument::set_address(kernel, index, address);
        clSetKernelArgMemPointerINTEL: clSetKernelArgMemPointerINTEL_t = argument::set_pointer(kernel, index, pointer);
        clHostMemAllocINTEL: clHostMemAllocINTEL_t = usm::allocate_host(context, properties, size, alignment) -> errcode;
        clDeviceMemAllocINTEL: clDeviceMemAllocINTEL_t =
            usm::allocate_device(context, device, properties, size, alignment) -> errcode;
        clSharedMemAllocINTEL: clSharedMemAllocINTEL_t =
            usm::allocate_shared(context, device, properties, size, alignment) -> errcode;
        clMemFreeINTEL: clMemFreeINTEL_t = svm::free(context, pointer);
        clMemBlockingFreeINTEL: clMemBlockingFreeINTEL_t = usm::free_blocking(context, pointer);
        clGetMemAllocInfoINTEL: clGetMemAllocInfoINTEL_t = usm::info(context, pointer, query, [room, value, size]);
        clEnqueueMemcpyINTEL: clEnqueueMemcpyINTEL_t = usm::copy(queue, blocking, to, from, size, [n, waits, event]);
        clEnqueueMemFillINTEL: clEnqueueMemFillINTEL_t = usm::fill(queue, to, [pattern, length], size, [n, waits, event]);
        clEnqueueMemsetINTEL: clEnqueueMemsetINTEL_t = usm::set(queue, to, value, size, [n, waits, event]);
        clEnqueueMigrateMemINTEL: clEnqueueMigrateMemINTEL_t = usm::migrate(queue, pointer, size, flags, [n, waits, event]);
        clEnqueueMemAdviseINTEL: clEnqueueMemAdviseINTEL_t = usm::advise(queue, pointer, size, advice, [n, waits, event]);
    }
}

fn semaphore_function(name: &str) -> Option<*mut c_void> {
    lookup! { name:
        clCreateSemaphoreWithPropertiesKHR: clCreateSemaphoreWithPropertiesKHR_t =
            semaphore::create(context, properties) -> errcode;
        clRetainSemaphoreKHR: clRetainSemaphoreKHR_t = retain<Semaphore>(semaphore);
        clReleaseSemaphoreKHR: clReleaseSemaphoreKHR_t = release<Semaphore>(semaphore);
        clGetSemaphoreInfoKHR: clGetSemaphoreInfoKHR_t =
            semaphore::info(semaphore, query, [room, value, size]);
        clGetSemaphoreHandleForTypeKHR: clGetSemaphoreHandleForTypeKHR_t =
            semaphore::export(semaphore, [device, kind, room, handle, size]);
        clEnqueueWaitSemaphoresKHR: clEnqueueWaitSemaphoresKHR_t =
            semaphore::wait(queue, [count, semaphores], payloads, [n, waits, event]);
        clEnqueueSignalSemaphoresKHR: clEnqueueSignalSemaphoresKHR_t =
            semaphore::signal(queue, [count, semaphores], payloads, [n, waits, event]);
    }
}

fn command_buffer_function(name: &str) -> Option<*mut c_void> {
    lookup! { name:
        clCreateCommandBufferKHR: clCreateCommandBufferKHR_t =
            command_buffer::create([count, queues], properties) -> errcode;
        clRetainCommandBufferKHR: clRetainCommandBufferKHR_t = retain<CommandBuffer>(buffer);
        clReleaseCommandBufferKHR: clReleaseCommandBufferKHR_t = release<CommandBuffer>(buffer);
        clFinalizeCommandBufferKHR: clFinalizeCommandBufferKHR_t = command_buffer::finalize(buffer);
        clEnqueueCommandBufferKHR: clEnqueueCommandBufferKHR_t =
            command_buffer::enqueue([count, queues, buffer], [n, waits, event]);
        clGetCommandBufferInfoKHR: clGetCommandBufferInfoKHR_t =
            command_buffer::info(buffer, query, [room, value, size]);
        clUpdateMutableCommandsKHR: clUpdateMutableCommandsKHR_t =
            mutable_command::update(buffer, [count, types, configs]);
        clGetMutableCommandInfoKHR: clGetMutableCommandInfoKHR_t =
            mutable_command::info(command, query, [room, value, size]);
        clCommandBarrierWithWaitListKHR: clCommandBarrierWithWaitListKHR_t = queue::barrier<Recording>(
            [buffer, queue, properties], [n, waits, point, command]
        );
        clCommandNDRangeKernelKHR: clCommandNDRangeKernelKHR_t = command_buffer::launch(
            [buffer, queue, properties], kernel, [dimensions, offset, global, local], [n, waits, point, command]
        );
        clCommandCopyBufferKHR: clCommandCopyBufferKHR_t = buffer::copy<Recording>(
            [buffer, queue, properties], from, to, from_offset, to_offset, size, [n, waits, point, command]
        );
        clCommandCopyBufferRectKHR: clCommandCopyBufferRectKHR_t = buffer::copy_rect<Recording>(
            [buffer, queue, properties], from, to,
            [from_origin, to_origin, region, from_row, from_slice, to_row, to_slice], [n, waits, point, command]
        );
        clCommandFillBufferKHR: clCommandFillBufferKHR_t = buffer::fill<Recording>(
            [buffer, queue, properties], to, [pattern, length], offset, size, [n, waits, point, command]
        );
        clCommandCopyImageKHR: clCommandCopyImageKHR_t = image::copy<Recording>(
            [buffer, queue, properties], from, to, from_origin, [to_origin, region], [n, waits, point, command]
        );
        clCommandCopyImageToBufferKHR: clCommandCopyImageToBufferKHR_t = image::copy_to_buffer<Recording>(
            [buffer, queue, properties], from, to, [origin, region], offset, [n, waits, point, command]
        );
        clCommandCopyBufferToImageKHR: clCommandCopyBufferToImageKHR_t = image::copy_from_buffer<Recording>(
            [buffer, queue, properties], from, to, offset, [origin, region], [n, waits, point, command]
        );
        clCommandFillImageKHR: clCommandFillImageKHR_t = image::fill<Recording>(
            [buffer, queue, properties], image, colour, [origin, region], [n, waits, point, command]
        );
        clCommandSVMMemcpyKHR: clCommandSVMMemcpyKHR_t = command_buffer::copy_svm(
            [buffer, queue, properties], to, from, size, [n, waits, point, command]
        );
        clCommandSVMMemFillKHR: clCommandSVMMemFillKHR_t = svm::fill<Recording>(
            [buffer, queue, properties], to, [pattern, length], size, [n, waits, point, command]
        );
    }
}
