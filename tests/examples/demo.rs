//! Runs one kernel through the system's loader and checks its result.

use ferrocl_tests::{Cl, Local, Range, sys};

const SOURCE: &str = "
kernel void dot_product(global const int *a, global const int *b, global int *total, local int *partial, int n) {
    int i = get_global_id(0), lid = get_local_id(0);
    partial[lid] = i < n ? a[i] * b[i] : 0;
    for (int s = get_local_size(0) / 2; s > 0; s /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < s) partial[lid] += partial[lid + s];
    }
    if (lid == 0) atomic_add(total, partial[0]);
}";

fn main() {
    const N: i32 = 1_000_003;
    const GROUP: usize = 256;
    let a: Vec<i32> = (0..N).map(|i| i % 17 - 5).collect();
    let b: Vec<i32> = (0..N).map(|i| i % 29).collect();
    let expected: i32 = a.iter().zip(&b).map(|(a, b)| a * b).sum();

    let cl = Cl::new();
    let (a, b, total) = (cl.buffer(&a), cl.buffer(&b), cl.zeroed::<i32>(1));
    let kernel = cl.kernel(SOURCE, "dot_product");
    kernel.args(&[&a, &b, &total, &Local(GROUP * size_of::<i32>()), &N]);
    cl.run(&kernel, Range::new([a.len]).covered_by([GROUP]));

    assert_eq!(cl.read(&total), [expected]);
    println!(
        "A dot product of {N} elements on {}: {expected}, as on the host.",
        cl.device_text(sys::CL_DEVICE_NAME)
    );
}
