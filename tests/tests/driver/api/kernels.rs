//! Kernel objects, their arguments and launches.

use std::ffi::c_void;
use std::ptr::null;

use cl_sys::*;
use ferrocl_tests::{Cl, Kernel, Local, Range, check};

use super::ADD;

const MIXED: &str = "kernel void k(global const float4 *restrict in, local int *scratch, uint3 size) {}";

#[test]
fn arguments_are_checked() {
    let cl = Cl::new();
    let kernel = cl.kernel(MIXED, "k");
    assert_eq!(kernel.try_arg(3, &0), Err(CL_INVALID_ARG_INDEX));
    assert_eq!(kernel.try_arg(0, &0u32), Err(CL_INVALID_ARG_SIZE));
    assert_eq!(kernel.try_arg(0, &(cl.queue as usize)), Err(CL_INVALID_MEM_OBJECT));
    assert_eq!(kernel.try_arg(0, &Cl::new().zeroed::<u8>(16)), Err(CL_INVALID_CONTEXT));
    assert_eq!(
        cl.kernel("kernel void k(sampler_t s) {}", "k").try_arg(0, &Local(8)),
        Err(CL_INVALID_SAMPLER)
    );
    assert_eq!(kernel.try_arg(1, &0u32), Err(CL_INVALID_ARG_VALUE));
    assert_eq!(kernel.try_arg(2, &[0u32; 3]), Err(CL_INVALID_ARG_SIZE));
    assert_eq!(kernel.try_arg(2, &Local(16)), Err(CL_INVALID_ARG_VALUE));
    assert_eq!(cl.try_enqueue(&kernel, Range::new([1])), Err(CL_INVALID_KERNEL_ARGS));
    let too_much = Local(cl.device_info::<usize>(CL_DEVICE_LOCAL_MEM_SIZE) + 1);
    assert_eq!(
        cl.try_enqueue(kernel.args(&[&0usize, &too_much, &[0u32; 4]]), Range::new([1])),
        Err(CL_OUT_OF_RESOURCES)
    );
    cl.run(kernel.args(&[&0usize, &Local(4)]), Range::new([1]));
}

#[test]
fn parameters_describe_themselves() {
    let kernel = Cl::new().program(MIXED, "-cl-kernel-arg-info").kernel("k");
    // SAFETY: the kernel is live.
    let describe = |index| unsafe {
        let [name, type_name] = [CL_KERNEL_ARG_NAME, CL_KERNEL_ARG_TYPE_NAME]
            .map(|query| ask!(str, clGetKernelArgInfo(kernel.raw, index, query)));
        let space = ask!(u32, clGetKernelArgInfo(kernel.raw, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER));
        (
            format!("{type_name} {name}"),
            space,
            ask!(u64, clGetKernelArgInfo(kernel.raw, index, CL_KERNEL_ARG_TYPE_QUALIFIER)),
        )
    };
    let qualifiers = CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT;
    assert_eq!(describe(0), ("float4* in".into(), CL_KERNEL_ARG_ADDRESS_GLOBAL, qualifiers));
    assert_eq!(describe(1), ("int* scratch".into(), CL_KERNEL_ARG_ADDRESS_LOCAL, 0));
    assert_eq!(describe(2), ("uint3 size".into(), CL_KERNEL_ARG_ADDRESS_PRIVATE, 0));
}

#[test]
fn group_sizes_are_checked() {
    let cl = Cl::new();
    let source = "kernel void any() {} __attribute__((reqd_work_group_size(4, 2, 1))) kernel void fixed() {}";
    let [old, new] = ["", "-cl-std=CL3.0"].map(|options| cl.program(source, options));
    let launch = |kernel: Kernel, global: [usize; 2], local: [usize; 2]| {
        cl.try_enqueue(&kernel, Range::new(global).local(local))
    };
    let limit = cl.device_info::<usize>(CL_DEVICE_MAX_WORK_GROUP_SIZE);
    assert_eq!(launch(old.kernel("any"), [7, 2], [4, 2]), Err(CL_INVALID_WORK_GROUP_SIZE));
    assert_eq!(launch(new.kernel("any"), [7, 2], [4, 2]), Ok(()));
    assert_eq!(launch(new.kernel("any"), [8, 2], [0, 2]), Err(CL_INVALID_WORK_GROUP_SIZE));
    assert_eq!(launch(new.kernel("any"), [limit, 2], [limit, 2]), Err(CL_INVALID_WORK_GROUP_SIZE));
    assert_eq!(launch(new.kernel("fixed"), [8, 2], [2, 2]), Err(CL_INVALID_WORK_GROUP_SIZE));
    assert_eq!(launch(new.kernel("fixed"), [8, 2], [4, 2]), Ok(()));
    cl.finish();
}

#[test]
fn the_suggested_group_size_is_the_one_that_a_launch_gets() {
    type Sizes = *const usize;
    let cl = Cl::new();
    let source = "kernel void k(global ulong *size) {
        if (get_global_id(0) + get_global_id(1) == 0) { size[0] = get_local_size(0); size[1] = get_local_size(1); }
    }";
    let (kernel, used, global, mut suggested) =
        (cl.kernel(source, "k"), cl.zeroed::<usize>(2), [360, 77], [0; 2]);
    cl.run(kernel.args(&[&used]), Range::new(global));
    // SAFETY: the function has this type, and both lists have two sizes.
    unsafe {
        let suggest = extension!(cl, c"clGetKernelSuggestedLocalWorkSizeKHR":
            fn(cl_command_queue, cl_kernel, u32, Sizes, Sizes, *mut usize) -> cl_int);
        let unset = cl.kernel(source, "k");
        assert_eq!(
            suggest(cl.queue, unset.raw, 2, null(), global.as_ptr(), suggested.as_mut_ptr()),
            CL_INVALID_KERNEL_ARGS
        );
        check(suggest(cl.queue, kernel.raw, 2, null(), global.as_ptr(), suggested.as_mut_ptr()));
    }
    assert_eq!(cl.read(&used), suggested);
}

#[test]
fn a_clone_takes_the_arguments_and_then_goes_its_own_way() {
    let cl = Cl::new();
    let (kernel, values) = (cl.kernel(ADD, "add"), cl.buffer(&[0]));
    kernel.args(&[&values, &1]);
    // SAFETY: the kernel is live.
    let clone = Kernel { raw: unsafe { make!(clCloneKernel(kernel.raw)).unwrap() } };
    cl.run(kernel.args(&[&values, &10]), Range::new([1]));
    cl.run(&clone, Range::new([1]));
    assert_eq!(cl.read(&values), [11]);
}

#[test]
fn a_native_kernel_gets_its_buffers_as_pointers() {
    extern "C" fn store(block: *mut c_void) {
        // SAFETY: the block is a copy of the test's, with the buffer's address in it.
        unsafe {
            let [value, address] = *block.cast::<[usize; 2]>();
            *(address as *mut usize) = value;
        }
    }
    let cl = Cl::new();
    let buffer = cl.zeroed::<usize>(1);
    let block = [42, buffer.raw as usize];
    let (start, place) = (block.as_ptr().cast_mut().cast(), (&raw const block[1]).cast::<c_void>());
    // SAFETY: the block has 16 bytes, with the one buffer at `place`.
    check(unsafe {
        enqueue!(clEnqueueNativeKernel(cl.queue, Some(store), start, 16, 1, &buffer.raw, &place))
    });
    assert_eq!(cl.read(&buffer), [42]);
}
