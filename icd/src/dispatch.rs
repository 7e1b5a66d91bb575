//! The table through which loaders reach the driver.

use ferrocl_runtime::{Context, Event, Kernel, Memory, Program, Queue, Sampler};
use opencl_sys::cl_icd::cl_icd_dispatch;

use crate::api::*;
use crate::boundary::function::entry;
use crate::boundary::handle::{Handle, release, retain};

type Enqueued = Handle<Queue>;

/// Each line is a slot, the function behind it, and the C parameters that make up each of its own.
macro_rules! table {
    ($($name:ident = $($path:ident)::+ $(<$generic:ty>)? ($($group:tt),*) $(-> $returns:ident)?;)*) => {
        cl_icd_dispatch { $($name: entry!($name = $($path)::+ $(<$generic>)? ($($group),*) $(-> $returns)?)),* }
    };
}

pub static TABLE: cl_icd_dispatch = table! {
    clGetPlatformIDs = platform::list([room, platforms, count]);
    clGetPlatformInfo = platform::info(platform, query, [room, value, size]);
    clUnloadCompiler = platform::unload_compiler();
    clUnloadPlatformCompiler = platform::unload_platform_compiler(platform);
    clGetExtensionFunctionAddress = extension::function(name) -> pointer;
    clGetExtensionFunctionAddressForPlatform = extension::function_of_platform(platform, name) -> pointer;

    clGetDeviceIDs = device::list(platform, types, [room, devices, count]);
    clGetDeviceInfo = device_info::info(device, query, [room, value, size]);
    clCreateSubDevices = device::partition(device, properties, [room, parts, count]);
    clRetainDevice = device::retain(device);
    clReleaseDevice = device::release(device);
    clGetHostTimer = device::host_timer(device, host_time);
    clGetDeviceAndHostTimer = device::both_timers(device, device_time, host_time);

    clCreateContext = context::create(properties, [count, devices], [callback, data]) -> errcode;
    clCreateContextFromType = context::create_from_type(properties, types, [callback, data]) -> errcode;
    clRetainContext = retain<Context>(context);
    clReleaseContext = release<Context>(context);
    clGetContextInfo = context::info(context, query, [room, value, size]);
    clSetContextDestructorCallback = context::on_destroy(context, [callback, data]);

    clCreateCommandQueue = queue::create(context, device, flags) -> errcode;
    clCreateCommandQueueWithProperties = queue::create_with_properties(context, device, properties) -> errcode;
    clRetainCommandQueue = retain<Queue>(queue);
    clReleaseCommandQueue = release<Queue>(queue);
    clGetCommandQueueInfo = queue::info(queue, query, [room, value, size]);
    clSetCommandQueueProperty = queue::set_property(queue, flags, enable, old);
    clSetDefaultDeviceCommandQueue = queue::set_default(context, device, queue);
    clFlush = queue::flush(queue);
    clFinish = queue::finish(queue);
    clEnqueueMarker = queue::marker_after_all(queue, event);
    clEnqueueBarrier = queue::barrier_after_all(queue);
    clEnqueueWaitForEvents = queue::wait_for_events(queue, [n, waits]);
    clEnqueueMarkerWithWaitList = queue::marker(queue, [n, waits, event]);
    clEnqueueBarrierWithWaitList = queue::barrier<Enqueued>(queue, [n, waits, event]);

    clCreateUserEvent = event::create_user(context) -> errcode;
    clRetainEvent = retain<Event>(event);
    clReleaseEvent = release<Event>(event);
    clSetUserEventStatus = event::set_user_status(event, status);
    clWaitForEvents = event::wait([count, events]);
    clGetEventInfo = event::info(event, query, [room, value, size]);
    clGetEventProfilingInfo = event::profile(event, query, [room, value, size]);
    clSetEventCallback = event::on_status(event, status, [callback, data]);

    clRetainMemObject = retain<Memory>(memory);
    clReleaseMemObject = release<Memory>(memory);
    clGetMemObjectInfo = memory::info(memory, query, [room, value, size]);
    clSetMemObjectDestructorCallback = memory::on_destroy(memory, [callback, data]);
    clEnqueueUnmapMemObject = memory::unmap(queue, memory, mapped, [n, waits, event]);
    clEnqueueMigrateMemObjects = memory::migrate(queue, [count, objects], flags, [n, waits, event]);
    clCreatePipe = memory::create_pipe(context, flags, packet_size, packets, properties) -> errcode;
    clGetPipeInfo = memory::pipe_info(pipe, query, [room, value, size]);

    clCreateBuffer = buffer::create(context, flags, size, host) -> errcode;
    clCreateBufferWithProperties = buffer::create_with_properties(context, properties, flags, size, host) -> errcode;
    clCreateSubBuffer = buffer::create_sub_buffer(buffer, flags, [kind, region]) -> errcode;
    clEnqueueReadBuffer = buffer::read(queue, buffer, blocking, offset, size, host, [n, waits, event]);
    clEnqueueWriteBuffer = buffer::write(queue, buffer, blocking, offset, size, host, [n, waits, event]);
    clEnqueueCopyBuffer = buffer::copy<Enqueued>(queue, from, to, from_offset, to_offset, size, [n, waits, event]);
    clEnqueueFillBuffer = buffer::fill<Enqueued>(queue, buffer, [pattern, length], offset, size, [n, waits, event]);
    clEnqueueMapBuffer = buffer::map(queue, buffer, blocking, flags, offset, size, [n, waits, event]) -> errcode;
    clEnqueueReadBufferRect = buffer::read_rect(
        queue, buffer, blocking, [origin, host_origin, region, row, slice, host_row, host_slice], host,
        [n, waits, event]
    );
    clEnqueueWriteBufferRect = buffer::write_rect(
        queue, buffer, blocking, [origin, host_origin, region, row, slice, host_row, host_slice], host,
        [n, waits, event]
    );
    clEnqueueCopyBufferRect = buffer::copy_rect<Enqueued>(
        queue, from, to, [from_origin, to_origin, region, from_row, from_slice, to_row, to_slice], [n, waits, event]
    );

    clCreateImage = image::create(context, flags, format, description, host) -> errcode;
    clCreateImageWithProperties =
        image::create_with_properties(context, properties, flags, format, description, host) -> errcode;
    clCreateImage2D = image::create_flat(context, flags, format, [width, height, row], host) -> errcode;
    clCreateImage3D = image::create_flat(context, flags, format, [width, height, depth, row, slice], host) -> errcode;
    clGetSupportedImageFormats = image::formats(context, flags, kind, [room, formats, count]);
    clGetImageInfo = image::info(image, query, [room, value, size]);
    clEnqueueReadImage = image::read(queue, image, blocking, [origin, region], [row, slice], host, [n, waits, event]);
    clEnqueueWriteImage = image::write(queue, image, blocking, [origin, region], [row, slice], host, [n, waits, event]);
    clEnqueueFillImage = image::fill<Enqueued>(queue, image, colour, [origin, region], [n, waits, event]);
    clEnqueueCopyImage = image::copy<Enqueued>(queue, from, to, from_origin, [to_origin, region], [n, waits, event]);
    clEnqueueCopyImageToBuffer =
        image::copy_to_buffer<Enqueued>(queue, image, buffer, [origin, region], offset, [n, waits, event]);
    clEnqueueCopyBufferToImage =
        image::copy_from_buffer<Enqueued>(queue, buffer, image, offset, [origin, region], [n, waits, event]);
    clEnqueueMapImage =
        image::map(queue, image, blocking, flags, [origin, region], [row, slice], [n, waits, event]) -> errcode;

    clCreateSampler = sampler::create(context, normalized, addressing, filter) -> errcode;
    clCreateSamplerWithProperties = sampler::create_with_properties(context, properties) -> errcode;
    clRetainSampler = retain<Sampler>(sampler);
    clReleaseSampler = release<Sampler>(sampler);
    clGetSamplerInfo = sampler::info(sampler, query, [room, value, size]);

    clSVMAlloc = svm::allocate(context, flags, size, alignment) -> pointer;
    clSVMFree = svm::free(context, pointer) -> void;
    clEnqueueSVMFree = svm::enqueue_free(queue, [count, pointers], [callback, data], [n, waits, event]);
    clEnqueueSVMMemcpy = svm::copy(queue, blocking, to, from, size, [n, waits, event]);
    clEnqueueSVMMemFill = svm::fill<Enqueued>(queue, to, [pattern, length], size, [n, waits, event]);
    clEnqueueSVMMap = svm::map(queue, blocking, flags, pointer, size, [n, waits, event]);
    clEnqueueSVMUnmap = svm::unmap(queue, pointer, [n, waits, event]);
    clEnqueueSVMMigrateMem = svm::migrate(queue, [count, pointers, sizes], flags, [n, waits, event]);

    clCreateProgramWithSource = program::from_source(context, [count, strings, lengths]) -> errcode;
    clCreateProgramWithIL = program::from_il(context, [module, size]) -> errcode;
    clCreateProgramWithBinary = program::from_binaries(context, [count, devices, sizes, binaries, statuses]) -> errcode;
    clCreateProgramWithBuiltInKernels = program::from_built_in_kernels(context, [count, devices], names) -> errcode;
    clRetainProgram = retain<Program>(program);
    clReleaseProgram = release<Program>(program);
    clBuildProgram = program::build(program, [count, devices], options, [callback, data]) -> calls_back;
    clCompileProgram =
        program::compile(program, [count, devices], options, [n, headers, names], [callback, data]) -> calls_back;
    clLinkProgram = program::link(context, [count, devices], options, [n, inputs], [callback, data]) -> errcode;
    clSetProgramSpecializationConstant = program::set_constant(program, id, [size, value]);
    clSetProgramReleaseCallback = program::on_release(program, [callback, data]);
    clGetProgramInfo = program::info(program, query, [room, value, size]);
    clGetProgramBuildInfo = program::build_info(program, device, query, [room, value, size]);

    clCreateKernel = kernel::create(program, name) -> errcode;
    clCreateKernelsInProgram = kernel::create_all(program, [room, kernels, count]);
    clCloneKernel = kernel::duplicate(kernel) -> errcode;
    clRetainKernel = retain<Kernel>(kernel);
    clReleaseKernel = release<Kernel>(kernel);
    clSetKernelArg = argument::set(kernel, index, [size, value]);
    clSetKernelArgSVMPointer = argument::set_pointer(kernel, index, pointer);
    clSetKernelExecInfo = argument::set_execution_info(kernel, name, [size, value]);
    clGetKernelInfo = kernel::info(kernel, query, [room, value, size]);
    clGetKernelArgInfo = kernel::argument_info(kernel, index, query, [room, value, size]);
    clGetKernelWorkGroupInfo = kernel::work_group_info(kernel, device, query, [room, value, size]);
    clGetKernelSubGroupInfo = kernel::sub_group_info(kernel, device, query, [length, input], [room, value, size]);
    clGetKernelSubGroupInfoKHR =
        kernel::sub_group_info(kernel, device, query, [length, input], [room, value, size]);

    clEnqueueNDRangeKernel = launch::range(queue, kernel, [dimensions, offset, global, local], [n, waits, event]);
    clEnqueueTask = launch::task(queue, kernel, [n, waits, event]);
    clEnqueueNativeKernel = launch::native(queue, [function, block, size, count, buffers, places], [n, waits, event]);
    clGetKernelSuggestedLocalWorkSize = launch::suggest_group_size(queue, kernel, [dimensions, offset, global], local);

    clCreateSubDevicesEXT = foreign::fission(device, [a, b, c, d]);
    clRetainDeviceEXT = device::retain(device);
    clReleaseDeviceEXT = device::release(device);
    clGetGLContextInfoKHR = foreign::context_info(properties, [a, b, c, d]);
    clGetGLObjectInfo = foreign::object_info(memory, [a, b]);
    clGetGLTextureInfo = foreign::object_info(memory, [a, b, c, d]);
    clCreateFromGLBuffer = foreign::create(context, [a, b]) -> errcode;
    clCreateFromGLRenderbuffer = foreign::create(context, [a, b]) -> errcode;
    clCreateFromGLTexture = foreign::create(context, [a, b, c, d]) -> errcode;
    clCreateFromGLTexture2D = foreign::create(context, [a, b, c, d]) -> errcode;
    clCreateFromGLTexture3D = foreign::create(context, [a, b, c, d]) -> errcode;
    clCreateEventFromGLsyncKHR = foreign::create(context, a) -> errcode;
    clCreateFromEGLImageKHR = foreign::create(context, [a, b, c, d]) -> errcode;
    clCreateEventFromEGLSyncKHR = foreign::create(context, [a, b]) -> errcode;
    clCreateFromD3D10BufferKHR = foreign::create(context, [a, b]) -> errcode;
    clCreateFromD3D10Texture2DKHR = foreign::create(context, [a, b, c]) -> errcode;
    clCreateFromD3D10Texture3DKHR = foreign::create(context, [a, b, c]) -> errcode;
    clCreateFromD3D11BufferKHR = foreign::create(context, [a, b]) -> errcode;
    clCreateFromD3D11Texture2DKHR = foreign::create(context, [a, b, c]) -> errcode;
    clCreateFromD3D11Texture3DKHR = foreign::create(context, [a, b, c]) -> errcode;
    clCreateFromDX9MediaSurfaceKHR = foreign::create(context, [a, b, c, d]) -> errcode;
    clGetDeviceIDsFromD3D10KHR = foreign::devices(platform, [a, b, c, d, e, f]);
    clGetDeviceIDsFromD3D11KHR = foreign::devices(platform, [a, b, c, d, e, f]);
    clGetDeviceIDsFromDX9MediaAdapterKHR = foreign::devices(platform, [a, b, c, d, e, f, g]);
    clEnqueueAcquireGLObjects = foreign::hand_over(queue, [a, b, c, d, e]);
    clEnqueueReleaseGLObjects = foreign::hand_over(queue, [a, b, c, d, e]);
    clEnqueueAcquireEGLObjectsKHR = foreign::hand_over(queue, [a, b, c, d, e]);
    clEnqueueReleaseEGLObjectsKHR = foreign::hand_over(queue, [a, b, c, d, e]);
    clEnqueueAcquireD3D10ObjectsKHR = foreign::hand_over(queue, [a, b, c, d, e]);
    clEnqueueReleaseD3D10ObjectsKHR = foreign::hand_over(queue, [a, b, c, d, e]);
    clEnqueueAcquireD3D11ObjectsKHR = foreign::hand_over(queue, [a, b, c, d, e]);
    clEnqueueReleaseD3D11ObjectsKHR = foreign::hand_over(queue, [a, b, c, d, e]);
    clEnqueueAcquireDX9MediaSurfacesKHR = foreign::hand_over(queue, [a, b, c, d, e]);
    clEnqueueReleaseDX9MediaSurfacesKHR = foreign::hand_over(queue, [a, b, c, d, e]);
};
