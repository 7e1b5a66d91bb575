//! Work-items that cooperate through local memory.

use crate::prelude::*;

pub const ALL: &[Entry] = entries![
    tree_reduction,
    row_norms,
    scan_doubling,
    gemm_tiled,
    transpose_tiled,
    bitonic_sort,
    cheapest_path,
    fft_local,
    cosine_blocks
];

fn tree_reduction() -> Launch {
    let (n, group) = (3_000_017usize, 256);
    launch(
        Range::new([n]).covered_by([group]),
        [floats(n), output::<f32>(n.div_ceil(group)), local(4 * group), int(n)],
    )
}

fn row_norms() -> Launch {
    let (rows, cols, group) = (3000, 1000, 128);
    launch(
        Range::new([rows * group]).local([group]),
        [floats(rows * cols), output::<f32>(rows * cols), local(4 * group), int(cols)],
    )
}

fn scan_doubling() -> Launch {
    let (n, group) = (1 << 21, 256);
    launch(Range::new([n]).local([group]), [ints(n, 0..100), output::<i32>(n), local(4 * group)])
}

fn gemm_tiled() -> Launch {
    let n = 500;
    launch(
        Range::new([n, n]).covered_by([16, 16]),
        [floats(n * n), floats(n * n), output::<f32>(n * n), int(n)],
    )
}

fn transpose_tiled() -> Launch {
    let (w, h) = (2000, 1501);
    launch(Range::new([w, h]).covered_by([16, 16]), [floats(w * h), output::<f32>(w * h), int(w), int(h)])
}

fn bitonic_sort() -> Launch {
    let (n, group) = (1 << 18, 256);
    launch(Range::new([n]).local([group]), [bytes(4 * n), output::<u32>(n), local(4 * group)])
}

fn cheapest_path() -> Launch {
    let (cols, rows, group) = (200_000usize, 20, 256);
    let range = Range::new([cols.div_ceil(group - 2 * rows) * group]).local([group]);
    launch(range, [ints(rows * cols, 0..10), output::<i32>(cols), local(4 * group), int(cols), int(rows)])
}

fn fft_local() -> Launch {
    let (n, group) = (1 << 20, 128);
    let twiddles = input((0..group).flat_map(|k| {
        let (sine, cosine) = (-std::f32::consts::PI * k as f32 / group as f32).sin_cos();
        [cosine, sine]
    }));
    launch(
        Range::new([n / 2]).local([group]),
        [floats(2 * n), twiddles, output::<f32>(2 * n), local(16 * group)],
    )
}

fn cosine_blocks() -> Launch {
    let (w, h) = (1920, 1080);
    let basis = input((0..64).map(|at| {
        let (frequency, place) = ((at / 8) as f32, (at % 8) as f32);
        (if at < 8 { 0.125f32.sqrt() } else { 0.5 })
            * (std::f32::consts::PI * frequency * (place + 0.5) / 8.0).cos()
    }));
    launch(Range::new([w, h]).local([8, 8]), [floats(w * h), basis, output::<f32>(w * h), int(w)])
}
