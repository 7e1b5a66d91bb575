//! Copies between address spaces.

use ferrocl_tests::{Cl, Local, Range};

const SLOT: usize = 192;
const GROUP: usize = 24;
const UNTOUCHED: u8 = 0xEE;
const STRUCT_SIZES: [usize; 9] = [1, 2, 3, 7, 8, 17, 33, 64, 101];
const ALIGNED_SIZES: [usize; 3] = [16, 48, 144];

/// Each work-item has a slot in every space, and copies from one to another as its case says.
const SOURCE: &str = "
#define BYTES(n, align) case n: { typedef struct { uchar b[n]; } __attribute__((aligned(align))) S; \\
    *(TO S *)to = *(FROM const S *)from; break; }
#define SLOTS(space, name, count) space uchar name[count * SLOT] __attribute__((aligned(16)))
#define PASTE(space, end) space##end
#define SLOT_OF(space, end) PASTE(space, end)
kernel void copy(global const uchar *g, constant uchar *c, global uchar *out, global const int4 *cases) {
    SLOTS(local, l_from, GROUP); SLOTS(local, l_to, GROUP); SLOTS(private, private_from, 1); SLOTS(private, private_to, 1);
    size_t own = get_global_id(0) * SLOT, shared = get_local_id(0) * SLOT;
    global const uchar *global_from = g + own; constant uchar *constant_from = c + own;
    global uchar *global_to = out + own;
    local uchar *local_from = l_from + shared, *local_to = l_to + shared;
    for (int i = 0; i < SLOT; i++) {
        local_from[i] = private_from[i] = global_from[i];
        local_to[i] = private_to[i] = global_to[i];
    }
    int4 job = cases[get_global_id(0)];
    TO uchar *to = SLOT_OF(TO_NAME, _to) + job.y;
    FROM const uchar *from = SLOT_OF(FROM_NAME, _from) + job.z;
    if (job.w) __builtin_memcpy(to, from, job.x);
    else switch (job.x) { STRUCTS }
    for (int i = 0; i < SLOT; i++) global_to[i] = SLOT_OF(TO_NAME, _to)[i];
}";

fn pattern(length: usize) -> Vec<u8> {
    (0..length).map(|i| (i * 7 % 233) as u8).collect()
}

/// The size, the two offsets, and whether it is a `memcpy` instead of an assignment.
fn cases() -> Vec<[usize; 4]> {
    let offsets = [[0, 0], [1, 3], [16, 5]];
    let calls =
        (0..=67).chain([127, 128, 161]).flat_map(|size| offsets.map(|[to, from]| [size, to, from, 1]));
    let packed = STRUCT_SIZES.into_iter().flat_map(|size| offsets.map(|[to, from]| [size, to, from, 0]));
    let aligned = ALIGNED_SIZES.into_iter().flat_map(|size| [[size, 0, 0, 0], [size, 32, 16, 0]]);
    let mut cases: Vec<_> = calls.chain(packed).chain(aligned).collect();
    cases.resize(cases.len().next_multiple_of(GROUP), [0, 0, 0, 1]);
    cases
}

#[test]
fn every_pair_of_spaces_copies_exactly_the_bytes_asked_for() {
    let (cl, cases) = (Cl::new(), cases());
    let input = pattern(cases.len() * SLOT);
    let mut expected = vec![UNTOUCHED; input.len()];
    for (item, &[size, to, from, _]) in cases.iter().enumerate() {
        expected[item * SLOT + to..][..size].copy_from_slice(&input[item * SLOT + from..][..size]);
    }
    let structs: String =
        (STRUCT_SIZES.map(|size| (size, 1)).into_iter().chain(ALIGNED_SIZES.map(|size| (size, 16))))
            .map(|(size, align)| format!("BYTES({size}, {align}) "))
            .collect();
    let jobs: Vec<[i32; 4]> = cases.iter().map(|case| case.map(|n| n as i32)).collect();
    let (input, jobs) = (cl.buffer(&input), cl.buffer(&jobs));
    for to in ["global", "local", "private"] {
        for from in ["global", "local", "private", "constant"] {
            let options = format!(
                "-DSLOT={SLOT} -DGROUP={GROUP} -DTO=__{to} -DFROM=__{from} -DTO_NAME={to} -DFROM_NAME={from}"
            );
            let kernel = cl.program(SOURCE.replace("STRUCTS", &structs), &options).kernel("copy");
            let out = cl.buffer(&vec![UNTOUCHED; expected.len()]);
            cl.run(kernel.args(&[&input, &input, &out, &jobs]), Range::new([cases.len()]).local([GROUP]));
            for ((found, expected), case) in cl.read(&out).chunks(SLOT).zip(expected.chunks(SLOT)).zip(&cases)
            {
                assert_eq!(found, expected, "{from} to {to}, {case:?}");
            }
        }
    }
}

#[test]
fn a_copy_too_large_for_the_cache_keeps_its_ends() {
    let source = "kernel void copy(global uchar *to, global const uchar *from, int size) {
        __builtin_memcpy(to + 5, from + 2, size);
    }";
    let (cl, size) = (Cl::new(), (1 << 20) + 13);
    let input = pattern(size + 2);
    let out = cl.buffer(&vec![UNTOUCHED; size + 32]);
    cl.run(cl.kernel(source, "copy").args(&[&out, &cl.buffer(&input), &(size as i32)]), Range::new([1]));
    assert!(cl.read(&out) == [&[UNTOUCHED; 5], &input[2..], &[UNTOUCHED; 27]].concat());
}

#[test]
fn a_group_copies_any_count_with_any_stride() {
    let source = "kernel void copy(global const short *in, global short *out, local short *staged, int count, int stride) {
        event_t event = async_work_group_strided_copy(staged + 1, in + 3, count, stride, 0);
        wait_group_events(1, &event);
        event = async_work_group_copy(out + 1, staged + 1, count, 0);
        wait_group_events(1, &event);
    }";
    let cl = Cl::new();
    let (kernel, input) = (cl.kernel(source, "copy"), cl.buffer(&Vec::from_iter(0..1000i16)));
    for (count, stride) in [(0, 1), (1, 1), (7, 3), (37, 1), (199, 5)] {
        let out = cl.buffer(&[-1i16; 202]);
        cl.run(kernel.args(&[&input, &out, &Local(400), &count, &stride]), Range::new([19]).local([19]));
        let expected = (-1..201).map(|i| if (0..count).contains(&i) { (3 + i * stride) as i16 } else { -1 });
        assert_eq!(cl.read(&out), Vec::from_iter(expected), "{count} with stride {stride}");
    }
}

#[test]
fn boxes_of_odd_elements_go_into_local_memory_and_out_again() {
    // The box is 5 by 4 by 3. Offsets, lines and planes are counted in elements.
    let source = "kernel void k(global const uchar *in, global uchar *boxes, global uchar *planes) {
        local uchar tile[SIZE * 100];
        size_t group = get_group_id(0);
        event_t done = async_work_group_copy_3D3D(tile, 2, in, 1 + 200 * group, SIZE, 5, 4, 3, 9, 50, 6, 30, 0);
        wait_group_events(1, &done);
        done = async_work_group_copy_3D3D(boxes, 3 + 200 * group, tile, 2, SIZE, 5, 4, 3, 6, 30, 7, 40, 0);
        async_work_group_copy_2D2D(planes, 4 + 200 * group, tile, 32, SIZE, 5, 4, 6, 11, done);
        wait_group_events(1, &done);
    }";
    let cl = Cl::new();
    for size in [1, 3, 4, 13, 64] {
        let input = Vec::from_iter((0..400 * size).map(|at| (at % 233) as u8));
        let (mut boxes, mut planes) = (vec![UNTOUCHED; input.len()], vec![UNTOUCHED; input.len()]);
        let [from, box_out, plane_out] = [&input, &boxes, &planes].map(|bytes| cl.buffer(bytes));
        let kernel = cl.program(source, &format!("-DSIZE={size}")).kernel("k");
        cl.run(kernel.args(&[&from, &box_out, &plane_out]), Range::new([2 * GROUP]).local([GROUP]));
        for (start, z, y) in (0..24).map(|line| (line / 12 * 200, line / 4 % 3, line % 4)) {
            let line = &input[(start + 1 + 50 * z + 9 * y) * size..][..5 * size];
            boxes[(start + 3 + 40 * z + 7 * y) * size..][..5 * size].copy_from_slice(line);
            if z == 1 {
                planes[(start + 4 + 11 * y) * size..][..5 * size].copy_from_slice(line);
            }
        }
        assert_eq!((cl.read(&box_out), cl.read(&plane_out)), (boxes, planes), "elements of {size} bytes");
    }
}
