//! Kernels that enqueue kernels, and kernels joined by a pipe.

use std::ptr::null;

use ferrocl_tests::sys::*;
use ferrocl_tests::{Cl, Mem, Range, check, create};

/// Runs the kernel `k` with one work-item and a default on-device queue, and returns its buffer.
fn run_parent(source: &str, len: usize) -> Vec<i32> {
    let cl = Cl::new();
    let flags = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
    let properties = [CL_QUEUE_PROPERTIES.into(), flags, 0];
    // SAFETY: the list ends with zero.
    let queue = create(|code| unsafe {
        clCreateCommandQueueWithProperties(cl.context, cl.device, properties.as_ptr(), code)
    });
    let values = cl.zeroed(len);
    cl.enqueue(cl.program(source, "-cl-std=CL3.0").kernel("k").args(&[&values]), Range::new([1]));
    // SAFETY: this is the reference that creating it gave.
    check(unsafe { clReleaseCommandQueue(queue.unwrap()) });
    cl.read(&values)
}

#[test]
fn a_launch_completes_after_all_its_descendants() {
    let source = "void spawn(global int *v, int depth) {
        atomic_inc(&v[depth]);
        if (depth < 5)
            enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(2), ^{ spawn(v, depth + 1); });
    }
    kernel void k(global int *v) { spawn(v, 0); }";
    assert_eq!(run_parent(source, 6), [1, 2, 4, 8, 16, 32]);
}

#[test]
fn children_wait_for_their_events() {
    let source = "kernel void k(global int *v) {
        queue_t queue = get_default_queue();
        clk_event_t gate = create_user_event(), first, second;
        enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), 1, &gate, &first, ^{ *v = *v * 10 + 2; });
        enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), 1, &first, &second, ^{ *v = *v * 10 + 3; });
        enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^{
            *v = 1;
            set_user_event_status(gate, CL_COMPLETE);
            release_event(gate);
        });
        release_event(first);
        release_event(second);
    }";
    assert_eq!(run_parent(source, 1), [123]);
}

#[test]
fn a_pipe_takes_its_capacity_and_no_more() {
    let source = "kernel void give(write_only pipe int p, global int *refused) {
        int value = get_global_id(0);
        if (write_pipe(p, &value) != 0) atomic_inc(refused);
    }
    kernel void take(read_only pipe int p, global int *seen) {
        int value;
        if (read_pipe(p, &value) == 0) atomic_inc(&seen[value]);
    }";
    let cl = Cl::new();
    // SAFETY: the context is live.
    let raw = create(|code| unsafe { clCreatePipe(cl.context, 0, 4, 1000, null(), code) });
    let pipe = Mem { raw: raw.unwrap() };
    let (program, refused, seen) =
        (cl.program(source, "-cl-std=CL3.0"), cl.zeroed::<i32>(1), cl.zeroed::<i32>(1000));
    for round in 1..=3 {
        cl.enqueue(program.kernel("give").args(&[&pipe, &refused]), Range::new([1000]));
        cl.enqueue(program.kernel("give").args(&[&pipe, &refused]), Range::new([7]));
        cl.enqueue(program.kernel("take").args(&[&pipe, &seen]), Range::new([1024]));
        assert_eq!((cl.read(&refused), cl.read(&seen)), (vec![7 * round], vec![round; 1000]));
    }
}
