//! Checked mode.

use std::ptr::{null, null_mut};

use ferrocl_tests::driver::in_child;
use ferrocl_tests::{Cl, Local, check, info, sys};

const ITEMS: usize = 64;
/// A kernel's body stands on this line of its source.
const LINE: usize = 7;
const HELPERS: &str = "typedef struct { int four[4]; } Quad;
typedef struct { global int *data; constant int *table; } View;
constant int primes[4] = {2, 3, 5, 7};
global int *skip(global int *start, int n) { return start + n; }
int sum(const int *values, int n) { int total = 0; while (n--) total += *values++; return total; }
kernel void k(global int *a, global int *b, local int *shared, global int *none) { int i = get_global_id(0);
";

/// Runs two groups on buffers of `ITEMS` ints, and gives the command's status.
fn run(cl: &Cl, body: &str) -> i32 {
    let kernel = cl.kernel(format!("{HELPERS}{body} }}"), "k");
    // Both buffers lie in one, so that a write past the end of `a` would show.
    let whole = cl.zeroed::<i32>(3 * ITEMS);
    let (a, b) = (whole.slice(0..ITEMS), whole.slice(2 * ITEMS..3 * ITEMS));
    kernel.args(&[&a, &b, &Local(4 * ITEMS / 2), &0usize]);
    let mut event = null_mut();
    // SAFETY: the handles are live, the sizes have one dimension, and the event is released once.
    let status = unsafe {
        check(sys::clEnqueueNDRangeKernel(
            cl.queue,
            kernel.raw,
            1,
            null(),
            &ITEMS,
            &(ITEMS / 2),
            0,
            null(),
            &mut event,
        ));
        sys::clFinish(cl.queue);
        let status = info(|size, out, len| {
            sys::clGetEventInfo(event, sys::CL_EVENT_COMMAND_EXECUTION_STATUS, size, out, len)
        });
        sys::clReleaseEvent(event);
        status
    };
    assert_eq!(cl.read(&whole)[ITEMS..2 * ITEMS], [0; ITEMS], "{body}");
    status
}

/// A body, and pieces of its report.
const FAULTS: &[(&str, &[&str])] = &[
    (
        "a[i + 1] = 1;",
        &["work-item (63, 0, 0) writes 4 bytes at 0x", "offset 256 in argument 0 (a), which has 256 bytes"],
    ),
    ("a[i] = b[i - 1];", &["(0, 0, 0) reads 4 bytes", "offset -4 in argument 1 (b)"]),
    ("if (i == 9) a[128] = 1;", &["(9, 0, 0)", "offset 512 in argument 0 (a)"]),
    ("if (i == 5) *none = 1;", &["at 0x0,", "argument 3 (none), which has 0 bytes"]),
    ("atomic_inc(i == 40 ? skip(a, 64) : b);", &["(40, 0, 0) writes", "argument 0 (a)"]),
    ("if (i < 33) shared[i] = i;", &["(32, 0, 0)", "offset 128 in argument 2 (shared)"]),
    (
        "local int tile[31]; tile[i % 32] = i;",
        &["offset 124 in the local variable", "tile, which has 124 bytes"],
    ),
    (
        "int own[3] = {1, 2, 3}; a[i] = sum(own, 3); a[i] += own[3];",
        &["offset 12 in the private variable", "12 bytes"],
    ),
    ("a[i] = primes[i == 7 ? 4 : 0];", &["(7, 0, 0)", "the constant variable primes"]),
    ("if (i == 1) *(global Quad *)(a + 61) = *(global Quad *)b;", &["writes 16 bytes", "offset 244"]),
    ("a[i] = vload4(0, b + (i == 2 ? 61 : 0)).x;", &["(2, 0, 0) reads 16 bytes"]),
    ("async_work_group_copy(shared, a, 33, 0);", &["writes 132 bytes", "argument 2 (shared)"]),
    (
        "View views[2] = {{a}, {b}}; views[i & 1].data[i == 2 ? 64 : 0] = 1;",
        &["(2, 0, 0)", "outside the memory of the launch"],
    ),
    ("while (b[i] != 1) i++; a[0] = i;", &["reads 4 bytes", "argument 1 (b)"]),
    ("if (i % 32 < 20) barrier(CLK_LOCAL_MEM_FENCE);", &["only 20 of the 32 work-items of its work-group"]),
    ("if (i == 37) return; barrier(CLK_LOCAL_MEM_FENCE);", &["only 31 of the 32"]),
    ("for (int n = 0; n <= i % 32 / 16; n++) barrier(CLK_LOCAL_MEM_FENCE);", &["only 16 of the 32"]),
    ("if (i & 16) barrier(CLK_LOCAL_MEM_FENCE); else barrier(CLK_GLOBAL_MEM_FENCE);", &["barrier"]),
    ("if (i & 1) sub_group_barrier(CLK_LOCAL_MEM_FENCE);", &["only 8 of the 16 work-items of its sub-group"]),
];

#[test]
fn a_fault_fails_its_command_and_says_where_it_is() {
    let output = in_child(&[("FERROCL_CHECK", "1")], || {
        for (body, _) in FAULTS {
            assert!(run(&Cl::new(), body) < 0, "{body}");
        }
    });
    let Some(output) = output else { return };
    let reports = String::from_utf8_lossy(&output.stderr);
    assert_eq!(reports.lines().count(), FAULTS.len(), "{reports}");
    for (report, (body, pieces)) in reports.lines().zip(FAULTS) {
        let is_placed = report.contains("kernel k at ") && report.contains(&format!(":{LINE}:"));
        assert!(is_placed && pieces.iter().all(|piece| report.contains(piece)), "{body}\n{report}");
    }
}

const SOUND: &[&str] = &[
    "global int *before = a - 1; before[i + 1] = *(skip(b, 64) - 1);",
    "if (i + 1 < 64) a[i + 1] = 1; if (none) *none = 1;",
    "int own[5] = {i, 2, 3, 4, 5}; a[i] = sum(own, i % 6);",
    "View views[2] = {{a - 1, primes}, {b - 1, primes}}; views[i & 1].data[i + 1] = views[i & 1].table[i & 3];",
    "int own[2] = {0}; int *ends[2] = {own + 1, own + 2}; a[i] = ends[i & 1][-1];",
    "*(global int *)((ulong)a + 4 * i) = 1;",
    "global int *from = a, *to = b; for (int n = 0; n < i; n++) { global int *t = from; from = to; to = t; } to[i] = from[i];",
    "int l = i % 32; shared[l] = i; for (int s = 16; s; s /= 2) { barrier(CLK_LOCAL_MEM_FENCE); if (l < s) shared[l] += shared[l + s]; }",
    "if (get_group_id(0) == 0) return; barrier(CLK_LOCAL_MEM_FENCE); sub_group_barrier(CLK_LOCAL_MEM_FENCE);",
    "event_t e = async_work_group_copy(shared + 32, a + 64, 0, 0); wait_group_events(1, &e);",
];

#[test]
fn sound_kernels_raise_no_alarm() {
    in_child(&[("FERROCL_CHECK", "1")], || {
        let cl = Cl::new();
        SOUND.iter().for_each(|body| assert_eq!(run(&cl, body), sys::CL_COMPLETE, "{body}"));
    });
}
