//! Memory that is named by pointer: SVM, unified shared memory and device addresses.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use cl_sys::*;
use ferrocl_tests::{Cl, Mem, Range, check};

use super::ADD;

type Pointer = *mut c_void;

unsafe extern "C" {
    fn clCreateBufferWithProperties(
        context: cl_context,
        properties: *const u64,
        flags: cl_mem_flags,
        size: usize,
        host: Pointer,
        status: *mut cl_int,
    ) -> cl_mem;
}

#[test]
fn a_kernel_follows_pointers_from_svm_into_system_memory() {
    let (cl, mut system) = (Cl::new(), [1, 2, 3]);
    let kernel = cl.program(
        "kernel void k(global ulong *p) { ((global int *)*p)[get_global_id(0)] *= 2; }",
        "-cl-std=CL2.0",
    );
    let kernel = kernel.kernel("k");
    // SAFETY: the allocation holds one pointer, and `system` outlives the launch.
    unsafe {
        assert!(clSVMAlloc(cl.context, CL_MEM_SVM_ATOMICS, 8, 0).is_null());
        let shared = clSVMAlloc(cl.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 8, 0);
        shared.cast::<*mut i32>().write(system.as_mut_ptr());
        check(clSetKernelArgSVMPointer(kernel.raw, 0, shared));
        cl.run(&kernel, Range::new([3]));
        clSVMFree(cl.context, shared);
    }
    assert_eq!(system, [2, 4, 6]);
}

#[test]
fn device_memory_is_filled_used_described_and_freed() {
    const ALLOC_TYPE: u32 = 0x419A;
    const BASE_POINTER: u32 = 0x419B;
    const TYPE_UNKNOWN: u32 = 0x4196;
    const TYPE_DEVICE: u32 = 0x4198;
    let (cl, mut host) = (Cl::new(), [0; 4]);
    let kernel = cl.kernel(ADD, "add");
    // SAFETY: the functions have these types, and both memories have 16 bytes.
    unsafe {
        let allocate = extension!(cl, c"clDeviceMemAllocINTEL": fn(cl_context, cl_device_id, *const u64, usize, u32, *mut cl_int) -> Pointer);
        let free = extension!(cl, c"clMemBlockingFreeINTEL": fn(cl_context, Pointer) -> cl_int);
        let describe = extension!(cl, c"clGetMemAllocInfoINTEL": fn(cl_context, Pointer, u32, usize, Pointer, *mut usize) -> cl_int);
        let set = extension!(cl, c"clSetKernelArgMemPointerINTEL": fn(cl_kernel, u32, Pointer) -> cl_int);
        let fill = extension!(cl, c"clEnqueueMemFillINTEL":
            fn(cl_command_queue, Pointer, *const i32, usize, usize, u32, *const cl_event, *mut cl_event) -> cl_int);
        let copy = extension!(cl, c"clEnqueueMemcpyINTEL":
            fn(cl_command_queue, cl_bool, Pointer, Pointer, usize, u32, *const cl_event, *mut cl_event) -> cl_int);

        assert_eq!(make!(allocate(cl.context, cl.device, null(), 16, 3)), Err(CL_INVALID_VALUE));
        let memory = make!(allocate(cl.context, cl.device, null(), 16, 0)).unwrap();
        let inside = memory.byte_add(8);
        check(enqueue!(fill(cl.queue, memory, &5, 4, 16)));
        check(set(kernel.raw, 0, inside));
        kernel.try_arg(1, &2).unwrap();
        cl.enqueue(&kernel, Range::new([2]));
        check(enqueue!(copy(cl.queue, CL_TRUE, host.as_mut_ptr().cast(), memory, 16)));
        assert_eq!(ask!(u32, describe(cl.context, inside, ALLOC_TYPE)), TYPE_DEVICE);
        assert_eq!(ask!(usize, describe(cl.context, inside, BASE_POINTER)), memory as usize);
        assert_eq!([inside, memory].map(|pointer| free(cl.context, pointer)), [CL_INVALID_VALUE, CL_SUCCESS]);
        assert_eq!(ask!(u32, describe(cl.context, inside, ALLOC_TYPE)), TYPE_UNKNOWN);
    }
    assert_eq!(host, [5, 5, 7, 7]);
}

#[test]
fn a_buffer_s_address_serves_as_an_argument() {
    const PRIVATE_ADDRESS: u64 = 0x5000;
    const ADDRESS: u32 = 0x5001;
    let (cl, mut host) = (Cl::new(), [1, 2]);
    let kernel = cl.kernel(ADD, "add");
    // SAFETY: the function has this type, and the buffer and `host` have 8 bytes.
    unsafe {
        let set = extension!(cl, c"clSetKernelArgDevicePointerEXT": fn(cl_kernel, u32, u64) -> cl_int);
        let (properties, place) = ([PRIVATE_ADDRESS, 1, 0], host.as_mut_ptr().cast());
        let raw = make!(clCreateBufferWithProperties(
            cl.context,
            properties.as_ptr(),
            CL_MEM_COPY_HOST_PTR,
            8,
            place
        ));
        let buffer = Mem { raw: raw.unwrap() };
        check(set(kernel.raw, 0, ask!(u64, clGetMemObjectInfo(buffer.raw, ADDRESS)) + 4));
        kernel.try_arg(1, &10).unwrap();
        cl.enqueue(&kernel, Range::new([1]));
        check(enqueue!(clEnqueueReadBuffer(cl.queue, buffer.raw, CL_TRUE, 0, 8, place)));
        let plain = cl.zeroed::<u8>(1);
        assert_eq!(clGetMemObjectInfo(plain.raw, ADDRESS, 0, null_mut(), null_mut()), CL_INVALID_OPERATION);
    }
    assert_eq!(host, [1, 12]);
}
