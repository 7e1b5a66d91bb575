//! Kernels that enqueue blocks.

use ferrocl_tests::{Cl, Range, create, sys};

const SOURCE: &str = "kernel void parent(global int *out, int step) {
    queue_t queue = get_default_queue();
    clk_event_t filled;
    size_t size[2] = {8, 4}, group[2] = {8, 2};
    int status = enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_2D(size, group), 0, NULL, &filled,
        ^{ out[get_global_linear_id()] = step * get_global_linear_id(); });
    status |= enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(16, 16, 16), 1, &filled, NULL,
        ^(local void *memory) {
            local int *staged = memory;
            staged[get_local_id(0)] = out[get_global_id(0)];
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(0)] = staged[15 - get_local_id(0)];
        }, 64u);
    release_event(filled);
    out[32] = status;
}";

#[test]
fn children_run_in_the_order_of_their_events_before_the_parent_completes() {
    let cl = Cl::new();
    let flags = sys::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
        | sys::CL_QUEUE_ON_DEVICE
        | sys::CL_QUEUE_ON_DEVICE_DEFAULT;
    let properties = [sys::CL_QUEUE_PROPERTIES.into(), flags, 0];
    // SAFETY: the handles are live, and the properties end with a zero.
    let queue = create(|code| unsafe {
        sys::clCreateCommandQueueWithProperties(cl.context, cl.device, properties.as_ptr(), code)
    });
    let out = cl.buffer(&[-1; 33]);
    cl.run(cl.program(SOURCE, "-cl-std=CL2.0").kernel("parent").args(&[&out, &3]), Range::new([1]));
    let expected = (0..16).chain((16..32).rev()).chain([0]).map(|i| 3 * i);
    assert_eq!(cl.read(&out), Vec::from_iter(expected));
    // SAFETY: this test owns the queue's one reference.
    unsafe { sys::clReleaseCommandQueue(queue.unwrap()) };
}
