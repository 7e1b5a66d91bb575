//! The CUDA way of working, on `cl_intel_unified_shared_memory` and two queues.
//!
//! Run it with `cargo run --release -p ferrocl-tests --example cuda_style`.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use cl_sys::*;
use ferrocl_tests::{Cl, check, create};

type Pointer = *mut c_void;
type Allocate =
    unsafe extern "C" fn(cl_context, cl_device_id, *const u64, usize, u32, *mut cl_int) -> Pointer;
type AllocateHost = unsafe extern "C" fn(cl_context, *const u64, usize, u32, *mut cl_int) -> Pointer;
type Free = unsafe extern "C" fn(cl_context, Pointer) -> cl_int;
type SetPointer = unsafe extern "C" fn(cl_kernel, u32, Pointer) -> cl_int;
type Memcpy = unsafe extern "C" fn(
    cl_command_queue,
    cl_bool,
    Pointer,
    Pointer,
    usize,
    u32,
    *const cl_event,
    *mut cl_event,
) -> cl_int;

fn main() {
    const COUNT: usize = 1 << 20;
    const BYTES: usize = COUNT * size_of::<f32>();
    const HALF: usize = BYTES / 2;

    let cl = Cl::new();
    let kernel =
        cl.kernel("kernel void scale(global float *v, float a) { v[get_global_id(0)] *= a; }", "scale");
    // SAFETY: each function has its type from the extension, each copy and launch stays inside its allocation, and
    // the host touches the pinned memory only while no stream is using it.
    unsafe {
        let malloc: Allocate = cl.extension_function(c"clDeviceMemAllocINTEL");
        let malloc_host: AllocateHost = cl.extension_function(c"clHostMemAllocINTEL");
        let memcpy: Memcpy = cl.extension_function(c"clEnqueueMemcpyINTEL");
        let set_pointer: SetPointer = cl.extension_function(c"clSetKernelArgMemPointerINTEL");
        let free: Free = cl.extension_function(c"clMemBlockingFreeINTEL");
        let memcpy_async =
            |to, from, size, stream| check(memcpy(stream, CL_FALSE, to, from, size, 0, null(), null_mut()));

        // cudaMallocHost, cudaMalloc and cudaStreamCreate
        let pinned = create(|code| malloc_host(cl.context, null(), BYTES, 0, code)).unwrap();
        let [work, result] =
            [(); 2].map(|()| create(|code| malloc(cl.context, cl.device, null(), BYTES, 0, code)).unwrap());
        let streams = [(); 2].map(|()| {
            create(|code| clCreateCommandQueueWithProperties(cl.context, cl.device, null(), code)).unwrap()
        });
        (0..COUNT).for_each(|index| pinned.cast::<f32>().add(index).write(index as f32));

        // Each stream takes one half: host to device, a launch, and device to device.
        for (stream, offset) in streams.into_iter().zip([0, HALF]) {
            memcpy_async(work.byte_add(offset), pinned.byte_add(offset), HALF, stream);
            check(set_pointer(kernel.raw, 0, work.byte_add(offset)));
            kernel.try_arg(1, &2f32).unwrap();
            check(clEnqueueNDRangeKernel(
                stream,
                kernel.raw,
                1,
                null(),
                &(COUNT / 2),
                &256,
                0,
                null(),
                null_mut(),
            ));
            memcpy_async(result.byte_add(offset), work.byte_add(offset), HALF, stream);
        }

        // cudaEventRecord and cudaStreamWaitEvent, then device to host and cudaStreamSynchronize
        let mut event = null_mut();
        check(clEnqueueMarkerWithWaitList(streams[1], 0, null(), &mut event));
        check(clFlush(streams[1]));
        check(clEnqueueBarrierWithWaitList(streams[0], 1, &event, null_mut()));
        memcpy_async(pinned, result, BYTES, streams[0]);
        check(clFinish(streams[0]));
        assert!((0..COUNT).all(|index| pinned.cast::<f32>().add(index).read() == 2.0 * index as f32));

        // cudaEventDestroy, cudaStreamDestroy, cudaFree and cudaFreeHost
        check(clReleaseEvent(event));
        streams.into_iter().for_each(|stream| check(clReleaseCommandQueue(stream)));
        [work, result, pinned].into_iter().for_each(|memory| check(free(cl.context, memory)));
    }
    println!("{COUNT} values came back right through two streams");
}

#[test]
fn gives_the_right_values() {
    main();
}
