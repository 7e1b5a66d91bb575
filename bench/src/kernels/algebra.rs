//! Dense linear algebra.

use crate::prelude::*;

pub const ALL: &[Entry] = entries![
    gemm_naive,
    gemm_rows_first,
    gemm_blocked,
    gemv_rows,
    gemv_columns,
    rank_k_update,
    nearest_centre,
    convolution_layer,
    solve_tridiagonal
];

fn gemm_naive() -> Launch {
    let (m, n, k) = (381, 403, 350);
    launch(
        Range::new([n, m]).covered_by([16, 16]),
        [floats(m * k), floats(k * n), output::<f32>(m * n), int(m), int(n), int(k)],
    )
}

fn gemm_rows_first() -> Launch {
    let n = 320;
    launch(Range::new([n, n]), [floats(n * n), floats(n * n), output::<f32>(n * n), int(n)])
}

fn gemm_blocked() -> Launch {
    let n = 512;
    launch(
        Range::new([n / 4, n / 4]).local([8, 8]),
        [floats(n * n), floats(n * n), output::<f32>(n * n), int(n)],
    )
}

fn gemv_rows() -> Launch {
    let (rows, cols) = (4001, 1100);
    launch(
        Range::new([rows]).covered_by([64]),
        [floats(rows * cols), floats(cols), output::<f32>(rows), int(cols), int(rows)],
    )
}

fn gemv_columns() -> Launch {
    let n = 2048;
    launch(Range::new([n]).local([256]), [floats(n * n), floats(n), output::<f32>(n), int(n), int(n)])
}

fn rank_k_update() -> Launch {
    let (n, m) = (400, 250);
    let [alpha, beta] = [1.5f64, 0.5].map(value);
    launch(
        Range::new([n, n]).covered_by([32, 8]),
        [doubles(n * m), doubles(n * n).updated(), alpha, beta, int(n), int(m)],
    )
}

fn nearest_centre() -> Launch {
    let (n, centres, features) = (100_003, 12, 34);
    let arguments = [
        floats(n * features),
        floats(centres * features),
        output::<i32>(n),
        int(n),
        int(centres),
        int(features),
    ];
    launch(Range::new([n]).covered_by([256]), arguments).outliers(1e-4)
}

fn convolution_layer() -> Launch {
    let (channels, filters, size, window) = (16, 32, 58, 3);
    let side = size - window + 1;
    let (picture, weights) = (floats(channels * size * size), floats(filters * channels * window * window));
    let out = output::<f32>(filters * side * side);
    launch(Range::new([side, side, filters]), [picture, weights, out, int(channels), int(size), int(window)])
}

fn solve_tridiagonal() -> Launch {
    let (rows, systems) = (50, 20_001);
    let n = rows * systems;
    launch(
        Range::new([systems]).covered_by([128]),
        [floats(n), floats_in(n, 3.0..4.0), floats(n), floats(n), output::<f32>(n), int(rows), int(systems)],
    )
}
