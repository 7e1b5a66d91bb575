//! Kernels of the shapes that the vectoriser has special code for, at sizes that fill no tile.

use ferrocl_tests::driver::in_child;
use ferrocl_tests::{Cl, Range};

const WIDTH: usize = 531;
const HEIGHT: usize = 419;
const LEN: usize = WIDTH * HEIGHT;

/// Runs `body` and `host` on the same input and zeroed output, and compares the outputs.
fn check(cl: &Cl, name: &str, range: Range, body: &str, host: impl FnOnce(&[u32], &mut [u32])) {
    let source = format!(
        "kernel void {name}(global const uint *in, global uint *out, int w, int h) {{
            int x = get_global_id(0), y = get_global_id(1);
            #define lx (int)get_local_id(0)
            #define ly (int)get_local_id(1)
            {body}
        }}"
    );
    let input: Vec<u32> = (0..LEN as u32).map(|i| i.wrapping_mul(2_654_435_761) >> 22).collect();
    let (from, to) = (cl.buffer(&input), cl.zeroed::<u32>(LEN));
    cl.enqueue(cl.kernel(source, name).args(&[&from, &to, &(WIDTH as i32), &(HEIGHT as i32)]), range);
    let mut expected = vec![0; LEN];
    host(&input, &mut expected);
    let wrong = cl.read(&to).iter().zip(&expected).position(|(got, expected)| got != expected);
    assert_eq!(wrong, None, "{name}");
}

fn each_point(mut visit: impl FnMut(usize, usize)) {
    (0..LEN).for_each(|i| visit(i % WIDTH, i / WIDTH));
}

fn loops(cl: &Cl) {
    let stride = "for (int i = x; i < w * h; i += get_global_size(0)) out[i] = in[i] + x;";
    check(cl, "strides", Range::new([5003]), stride, |from, to| {
        (0..LEN).for_each(|i| to[i] = from[i] + i as u32 % 5003)
    });
    let sum = "local uint t[96];
        uint sum = 0;
        for (int i = x; i < w * h; i += get_global_size(0)) sum += in[i];
        t[lx] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[x] = sum + t[95 - lx];";
    check(cl, "strides_to_a_barrier", Range::new([960]).local([96]), sum, |from, to| {
        let sum = |x: usize| from[x..].iter().step_by(960).sum::<u32>();
        (0..960).for_each(|x| to[x] = sum(x) + sum(x - x % 96 + 95 - x % 96));
    });
    let row = "if (x >= h) return;
        uint hash = 0;
        for (int i = x % 3; i < w; i++) hash = hash * 3 + in[x * w + i];
        for (int i = 0; i < w; i++) out[x * w + i] = hash += in[x * w + i];";
    check(cl, "walks_rows", Range::new([HEIGHT]).covered_by([64]), row, |from, to| {
        for (x, (from, to)) in from.chunks(WIDTH).zip(to.chunks_mut(WIDTH)).enumerate() {
            let mut hash =
                from[x % 3..].iter().fold(0u32, |hash, &next| hash.wrapping_mul(3).wrapping_add(next));
            for (to, &next) in to.iter_mut().zip(from) {
                hash = hash.wrapping_add(next);
                *to = hash;
            }
        }
    });
    let product = "if (x >= w || y >= 75) return;
        uint sum = 0;
        for (int k = 0; k < h; k++) sum += in[y * w + k] * in[k * w + x];
        out[y * w + x] = sum;";
    check(cl, "walks_columns", Range::new([WIDTH, 75]).covered_by([16, 16]), product, |from, to| {
        for (i, to) in to[..75 * WIDTH].iter_mut().enumerate() {
            *to = (0..HEIGHT).map(|k| from[i - i % WIDTH + k] * from[k * WIDTH + i % WIDTH]).sum();
        }
    });
}

fn indices(cl: &Cl) {
    let plane = || Range::new([WIDTH, HEIGHT]).covered_by([16, 16]);
    let transposed =
        |from: &[u32], to: &mut [u32]| each_point(|x, y| to[x * HEIGHT + y] = from[y * WIDTH + x]);
    check(cl, "transposes", plane(), "if (x < w && y < h) out[x * h + y] = in[y * w + x];", transposed);
    let tiled = "local uint tile[16][17];
        if (x < w && y < h) tile[ly][lx] = in[y * w + x];
        barrier(CLK_LOCAL_MEM_FENCE);
        int tx = y - ly + lx, ty = x - lx + ly;
        if (tx < h && ty < w) out[ty * h + tx] = tile[lx][ly];";
    check(cl, "transposes_in_tiles", plane(), tiled, transposed);
    let edges = "if (x < w && y < h)
        out[y * w + x] = in[y * w + clamp(x - 2, 0, w - 1)] + 2 * in[(y + 1) % h * w + (x + 5) % w];";
    check(cl, "clamps_and_wraps", plane(), edges, |from, to| {
        each_point(|x, y| {
            to[y * WIDTH + x] =
                from[y * WIDTH + x.saturating_sub(2)] + 2 * from[(y + 1) % HEIGHT * WIDTH + (x + 5) % WIDTH]
        });
    });
    check(
        cl,
        "divides",
        Range::new([LEN]),
        "out[x] = in[x / w] + in[w - 1 - x % w] + in[x] / (x % 7 + 1);",
        |from, to| {
            (0..LEN).for_each(|i| {
                to[i] = from[i / WIDTH] + from[WIDTH - 1 - i % WIDTH] + from[i] / (i as u32 % 7 + 1)
            });
        },
    );
    let fields =
        "if (in[x] & 1) { out[7 * x + 1] = in[5 * x + 4]; out[7 * x + 2] = in[5 * x]; out[7 * x + 5] = x; }";
    check(cl, "skips_fields", Range::new([LEN / 7]), fields, |from, to| {
        for x in (0..LEN / 7).filter(|&x| from[x] & 1 == 1) {
            (to[7 * x + 1], to[7 * x + 2], to[7 * x + 5]) = (from[5 * x + 4], from[5 * x], x as u32);
        }
    });
    let butterfly = "local uint t[128];
        t[lx] = in[x];
        for (int gap = 64; gap > 0; gap >>= 1) {
            barrier(CLK_LOCAL_MEM_FENCE);
            int other = lx ^ gap;
            if (other > lx && t[lx] > t[other]) { uint high = t[lx]; t[lx] = t[other]; t[other] = high; }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        out[x] = t[lx];";
    check(cl, "exchanges", Range::new([1280]).local([128]), butterfly, |from, to| {
        to[..1280].copy_from_slice(&from[..1280]);
        for (gap, x) in (0..7).rev().flat_map(|bit| (0..1280).map(move |x| (1 << bit, x))) {
            if x ^ gap > x && to[x] > to[x ^ gap] {
                to.swap(x, x ^ gap);
            }
        }
    });
}

macro_rules! under {
    ($($name:ident: $settings:expr,)*) => {$(
        #[test]
        fn $name() {
            in_child(&$settings, || {
                let cl = Cl::new();
                loops(&cl);
                indices(&cl);
            });
        }
    )*};
}

const THOROUGH: (&str, &str) = ("FERROCL_EFFORT", "thorough");

under! {
    quick: [("FERROCL_EFFORT", "quick")],
    thorough: [THOROUGH],
    without_avx: [THOROUGH, ("FERROCL_ISA", "sse")],
    in_wide_tiles: [THOROUGH, ("FERROCL_WIDTH", "16x2x2")],
    in_tall_tiles: [THOROUGH, ("FERROCL_WIDTH", "4x1x8")],
}
