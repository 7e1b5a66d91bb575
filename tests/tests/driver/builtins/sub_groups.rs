//! Sub-group functions at every size, in short sub-groups and under divergence.

use ferrocl_tests::driver::in_child;
use ferrocl_tests::{Cl, Range};

const GROUP: usize = 83;
const ITEMS: usize = 2 * GROUP;

/// What one work-item sees: its lane, the sub-group size, and the values of the work-items that take part.
struct View<'a> {
    lane: usize,
    size: usize,
    values: &'a [Option<i64>],
}

impl View<'_> {
    fn among(&self, lanes: impl Iterator<Item = usize>) -> impl Iterator<Item = i64> {
        lanes.filter_map(|lane| self.at(lane))
    }

    fn at(&self, lane: usize) -> Option<i64> {
        *self.values.get(lane)?
    }

    fn all(&self) -> impl Iterator<Item = i64> {
        self.among(0..self.size)
    }

    fn odd_lanes(&self) -> impl Iterator<Item = i64> {
        (0..self.size).filter(|&lane| self.at(lane).is_some_and(|x| x & 1 == 1)).map(|lane| lane as i64)
    }
}

/// An expression of `long x` and `uint lane`, and its value where that is defined.
type Case = (&'static str, fn(&View) -> Option<i64>);

const CASES: &[Case] = &[
    ("sub_group_non_uniform_reduce_add(x)", |v| Some(v.all().sum())),
    ("sub_group_non_uniform_reduce_min((char)x)", |v| v.all().map(|x| x as i8 as i64).min()),
    ("sub_group_non_uniform_reduce_max((double)x)", |v| v.all().max()),
    ("sub_group_non_uniform_scan_inclusive_xor(x)", |v| v.among(0..=v.lane).reduce(|x, y| x ^ y)),
    ("sub_group_non_uniform_scan_exclusive_add((float)(x & 63))", |v| {
        Some(v.among(0..v.lane).map(|x| x & 63).sum())
    }),
    ("sub_group_clustered_reduce_add((int)x, 4)", |v| {
        Some(v.among(v.lane & !3..=v.lane | 3).sum::<i64>() as i32 as i64)
    }),
    ("!!sub_group_non_uniform_any((x & 15) == 0)", |v| Some(v.all().any(|x| x & 15 == 0).into())),
    ("!!sub_group_non_uniform_all((x & 15) != 0)", |v| Some(v.all().all(|x| x & 15 != 0).into())),
    ("!!sub_group_elect()", |v| Some((v.among(0..v.lane).count() == 0).into())),
    ("sub_group_broadcast_first(x)", |v| v.all().next()),
    ("as_long(sub_group_ballot(x & 1).xy)", |v| Some(v.odd_lanes().fold(0, |bits, lane| bits | 1 << lane))),
    ("sub_group_ballot_exclusive_scan(sub_group_ballot(x & 1))", |v| {
        Some(v.odd_lanes().filter(|&l| l < v.lane as i64).count() as i64)
    }),
    ("sub_group_ballot_find_msb(sub_group_ballot(x & 1))", |v| v.odd_lanes().last()),
    ("sub_group_shuffle(x, (lane * 5 + 1) % SIZE)", |v| v.at((v.lane * 5 + 1) % v.size)),
    ("sub_group_shuffle_xor((short)x, 3)", |v| Some(v.at(v.lane ^ 3)? as i16 as i64)),
    ("sub_group_shuffle_up(x, 2)", |v| v.at(v.lane.checked_sub(2)?)),
    ("sub_group_rotate(x, 3)", |v| v.at((v.lane + 3) % v.size)),
    ("sub_group_non_uniform_broadcast((long2)(0, x), 1).y", |v| v.at(1)),
    ("intel_sub_group_shuffle_down(x, -x, 3)", |v| {
        Some(v.at((v.lane + 3) % v.size)? * if v.lane + 3 < v.size { 1 } else { -1 })
    }),
];

fn check_size(cl: &Cl, size: usize) {
    let body: String = CASES
        .iter()
        .enumerate()
        .map(|(i, case)| format!("out[{i} * {ITEMS} + id] = {};\n", case.0))
        .collect();
    let source = format!(
        "__attribute__((intel_reqd_sub_group_size(SIZE)))
        kernel void run(global const long *in, global long *out, int absent) {{
            size_t id = get_global_id(0);
            long x = in[id];
            uint lane = get_sub_group_local_id();
            if (x % 5 != absent) {{ {body} }}
        }}"
    );
    let kernel = cl.program(source, &format!("-cl-std=CL3.0 -DSIZE={size}")).kernel("run");
    let input: Vec<i64> = (1..=ITEMS as i64).map(|i| i.wrapping_mul(0x5851_F42D_4C95_7F2D) >> 23).collect();
    for absent in [9, 0] {
        let out = cl.zeroed::<i64>(CASES.len() * ITEMS);
        cl.run(kernel.args(&[&cl.buffer(&input), &out, &absent]), Range::new([ITEMS]).local([GROUP]));
        let present: Vec<Option<i64>> =
            input.iter().map(|&x| (x % 5 != i64::from(absent)).then_some(x)).collect();
        let views = (present.chunks(GROUP).flat_map(|group| group.chunks(size)))
            .flat_map(|values| (0..values.len()).map(move |lane| View { lane, size, values }));
        let out = cl.read(&out);
        for (id, view) in views.enumerate().filter(|(_, view)| view.at(view.lane).is_some()) {
            for (results, (expression, model)) in out.chunks(ITEMS).zip(CASES) {
                let found = results[id];
                assert_eq!(found, model(&view).unwrap_or(found), "{expression} in item {id}, size {size}");
            }
        }
    }
}

fn check_sizes() {
    let cl = Cl::new();
    [4, 8, 16, 32, 64].into_iter().for_each(|size| check_size(&cl, size));
}

#[test]
fn functions_agree_with_a_model() {
    check_sizes();
}

#[test]
fn functions_agree_with_a_model_on_avx2() {
    in_child(&[("FERROCL_ISA", "avx2")], check_sizes);
}

#[test]
fn functions_agree_with_a_model_on_sse() {
    in_child(&[("FERROCL_ISA", "sse")], check_sizes);
}

#[test]
fn blocks_are_rows_of_one_word_for_each_work_item() {
    let source = "__attribute__((intel_reqd_sub_group_size(8)))
    kernel void swap_rows(global uint *words) {
        global uint *block = words + 16 * get_sub_group_id();
        intel_sub_group_block_write2(block, intel_sub_group_block_read2(block).yx);
    }";
    let cl = Cl::new();
    let words = cl.buffer(&Vec::from_iter(0..64u32));
    cl.run(cl.kernel(source, "swap_rows").args(&[&words]), Range::new([32]).local([32]));
    assert_eq!(cl.read(&words), Vec::from_iter((0..64).map(|i| i ^ 8)));
}

#[test]
fn the_greatest_float_is_a_nan_only_if_all_are() {
    let source = "__attribute__((intel_reqd_sub_group_size(4)))
        kernel void k(global float *v) { v[get_global_id(0)] = sub_group_reduce_max(v[get_global_id(0)]); }";
    let (cl, nan) = (Cl::new(), f32::NAN);
    let values = cl.buffer(&[nan, -3.0, nan, -5.0, nan, nan, nan, nan]);
    cl.run(cl.program(source, "-cl-std=CL3.0").kernel("k").args(&[&values]), Range::new([8]).local([8]));
    let greatest = cl.read(&values);
    assert_eq!(greatest[..4], [-3.0; 4]);
    assert!(greatest[4..].iter().all(|value| value.is_nan()));
}
