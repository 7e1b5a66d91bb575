//! Work-group collectives.

use ferrocl_tests::{Cl, Range};

/// The loop makes each collective reuse its local memory.
const SOURCE: &str = "kernel void run(global const int *in, global int8 *out) {
    size_t id = get_group_id(0) * get_local_size(0) * get_local_size(1) + get_local_linear_id();
    int8 total = 0;
    for (int round = 0; round < 3; round++) {
        int x = in[id] + round;
        total += (int8)(work_group_reduce_add(x), work_group_scan_inclusive_max(x), work_group_scan_exclusive_add(x),
            (int)work_group_reduce_min((float)x), (int)work_group_scan_inclusive_add((double)x),
            work_group_broadcast(x, get_local_size(0) - 1, 0), !!work_group_any(x == 0), !!work_group_all(x > -90));
    }
    out[id] = total;
}";

fn model(group: &[i32], item: usize, row: usize) -> [i32; 8] {
    let rounds = [0, 1, 2].map(|round| {
        let x: Vec<i32> = group.iter().map(|x| x + round).collect();
        [
            x.iter().sum(),
            *x[..=item].iter().max().unwrap(),
            x[..item].iter().sum(),
            *x.iter().min().unwrap(),
            x[..=item].iter().sum(),
            x[row - 1],
            x.contains(&0).into(),
            x.iter().all(|&x| x > -90).into(),
        ]
    });
    std::array::from_fn(|i| rounds.iter().map(|round| round[i]).sum())
}

#[test]
fn collectives_follow_the_linear_local_id_in_groups_of_any_shape() {
    let cl = Cl::new();
    let kernel = cl.program(SOURCE, "-cl-std=CL2.0").kernel("run");
    for [width, height] in [[1, 1], [7, 1], [64, 1], [250, 1], [5, 9], [16, 16], [1, 40]] {
        let items = width * height;
        let input: Vec<i32> = (0..3 * items as i32).map(|i| i * i * 31 % 199 - 99).collect();
        let out = cl.zeroed::<[i32; 8]>(input.len());
        cl.run(
            kernel.args(&[&cl.buffer(&input), &out]),
            Range::new([3 * width, height]).local([width, height]),
        );
        let expected =
            input.chunks(items).flat_map(|group| (0..items).map(move |item| model(group, item, width)));
        assert_eq!(cl.read(&out), Vec::from_iter(expected), "groups of {width} by {height}");
    }
}

#[test]
fn float_extremes_order_negatives_and_skip_nans() {
    let source = "kernel void run(global const float *in, global float2 *out) {
        float x = in[get_local_id(0)];
        out[get_local_id(0)] = (float2)(work_group_scan_exclusive_min(x), work_group_scan_inclusive_max((double)x));
    }";
    let (cl, infinity) = (Cl::new(), f32::INFINITY);
    let (input, out) = (cl.buffer(&[-2.0, f32::NAN, -3.5, -1.0, -f32::NAN, 4.0]), cl.zeroed::<[f32; 2]>(6));
    cl.run(
        cl.program(source, "-cl-std=CL2.0").kernel("run").args(&[&input, &out]),
        Range::new([6]).local([6]),
    );
    let expected = [[infinity, -2.0], [-2.0, -2.0], [-2.0, -2.0], [-3.5, -1.0], [-3.5, -1.0], [-3.5, 4.0]];
    assert_eq!(cl.read(&out), expected);
}
