//! Each element from its neighbours.

use crate::prelude::*;

pub const ALL: &[Entry] = entries![
    jacobi,
    convolve_clamped,
    sobel,
    heat_3d,
    chip_temperature,
    fir_filter,
    median_3x3,
    game_of_life,
    demosaic,
    lattice_boltzmann
];

fn jacobi() -> Launch {
    let n = 2048;
    launch(Range::new([n, n]).local([32, 8]), [floats(n * n), output::<f32>(n * n), int(n)])
}

fn convolve_clamped() -> Launch {
    let (w, h) = (1023, 767);
    launch(
        Range::new([w, h]).covered_by([16, 16]),
        [floats(w * h), floats(25), output::<f32>(w * h), int(w), int(h), int(2)],
    )
}

fn sobel() -> Launch {
    let (w, h) = (1920, 1080);
    launch(Range::new([w, h]), [bytes(w * h), output::<u8>(w * h), int(w), int(h)])
}

fn heat_3d() -> Launch {
    let (x, y, z) = (150, 131, 100);
    let n = x * y * z;
    let range = Range::new([x - 2, y - 2, z - 2]).covered_by([8, 8, 4]);
    launch(range, [doubles(n), output::<f64>(n), value(0.1f64), int(x), int(y), int(z)])
}

fn chip_temperature() -> Launch {
    let n = 1536;
    let [step, ambient] = [0.5f32, 80.0].map(value);
    launch(
        Range::new([n, n]).local([16, 16]),
        [floats(n * n), floats(n * n), output::<f32>(n * n), int(n), int(n), step, ambient],
    )
}

fn fir_filter() -> Launch {
    let (n, taps) = (500_009, 63);
    launch(Range::new([n]).covered_by([128]), [floats(n), floats(taps), output::<f32>(n), int(taps), int(n)])
}

fn median_3x3() -> Launch {
    let (w, h) = (1001, 751);
    launch(Range::new([w, h]).covered_by([8, 8]), [bytes(w * h), output::<u8>(w * h), int(w), int(h)])
}

fn game_of_life() -> Launch {
    let (w, h) = (1500, 1000);
    launch(Range::new([w, h]), [ints(w * h, 0..2), output::<i32>(w * h), int(w), int(h)])
}

fn demosaic() -> Launch {
    let (w, h) = (1920, 1080);
    launch(Range::new([w, h]).covered_by([16, 16]), [bytes(w * h), output::<u8>(4 * w * h), int(w), int(h)])
}

fn lattice_boltzmann() -> Launch {
    let (nx, ny) = (640, 400);
    let walls = input(
        (0..nx * ny).map(|cell: usize| u8::from((cell % nx).abs_diff(200) + (cell / nx).abs_diff(200) < 60)),
    );
    let cells = 9 * nx * ny;
    launch(
        Range::new([nx, ny]),
        [floats_in(cells, 0.05..0.15), output::<f32>(cells), walls, value(1.7f32), int(nx), int(ny)],
    )
}
