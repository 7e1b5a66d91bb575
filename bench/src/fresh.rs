//! A dozen kernels of the same kinds, written apart from the compiler. It is not to be tuned to them.

use crate::catalogue::{Case, Section};
use crate::prelude::*;

const KINDS: [(&str, &[Entry]); 10] = [
    ("streaming", entries![mix_audio]),
    ("structs", entries![bounce_bodies]),
    ("stencils", entries![erode_mask, shallow_water]),
    ("algebra", entries![rotate_columns]),
    ("compute", entries![stream_cipher, find_roots]),
    ("maths", entries![gaussian_mixture]),
    ("divergent", entries![trace_photons]),
    ("barriers", entries![rank_in_group]),
    ("irregular", entries![smooth_mesh]),
    ("atomics", entries![nearest_depth]),
];

pub fn cases() -> Vec<Case> {
    let case =
        |kind, entry: &'static Entry| Case::timing(Section::Fresh, kind, entry.name, || entry.load("fresh"));
    KINDS.iter().flat_map(|&(kind, entries)| entries.iter().map(move |entry| case(kind, entry))).collect()
}

fn mix_audio() -> Launch {
    let n = 3_000_001;
    let arguments = [bytes(2 * n), bytes(2 * n), output::<u8>(2 * n), value(0.75f32), value(0.5f32), int(n)];
    launch(Range::new([n]).covered_by([128]), arguments)
}

fn bounce_bodies() -> Launch {
    let n = 250_007;
    let arguments = [floats_in(7 * n, -1.0..1.0).updated(), value(0.125f32), value(0.5f32), int(n)];
    launch(Range::new([n]).covered_by([64]), arguments).outliers(1e-4)
}

fn erode_mask() -> Launch {
    let (w, h) = (1366, 768);
    launch(
        Range::new([w, h]).covered_by([32, 4]),
        [bytes(w * h), output::<u8>(w * h), int(w), int(h), int(2)],
    )
}

fn shallow_water() -> Launch {
    let (nx, ny) = (900, 700);
    let cells = 3 * nx * ny;
    launch(
        Range::new([nx, ny]),
        [floats_in(cells, 1.0..2.0), output::<f32>(cells), value(0.05f32), int(nx), int(ny)],
    )
}

fn rotate_columns() -> Launch {
    let (rows, columns) = (1500, 300);
    let arguments = [doubles(rows * columns).updated(), doubles(2 * columns), int(rows), int(columns)];
    launch(Range::new([rows]).covered_by([64]), arguments)
}

fn stream_cipher() -> Launch {
    let blocks = 60_000;
    launch(Range::new([blocks]), [bytes(64), bytes(64 * blocks), output::<u32>(16 * blocks), int(20)])
}

fn find_roots() -> Launch {
    let n = 200_003;
    launch(Range::new([n]).covered_by([256]), [floats_in(n, 1.0..9.0), output::<f32>(n), int(24), int(n)])
}

fn gaussian_mixture() -> Launch {
    let (n, components) = (150_000, 12);
    let arguments =
        [floats(2 * n), floats_in(4 * components, 0.2..1.0), output::<f32>(n), int(components), int(n)];
    launch(Range::new([n]).covered_by([128]), arguments).within(1e-3)
}

fn trace_photons() -> Launch {
    let n = 50_000;
    launch(Range::new([n]), [output::<i32>(n), int(6000), int(12), int(200)])
}

fn rank_in_group() -> Launch {
    let (n, group) = (1 << 17, 128);
    launch(Range::new([n]).local([group]), [ints(n, 0..1000), output::<i32>(n), local(4 * group)])
}

fn smooth_mesh() -> Launch {
    let n = 120_001;
    let neighbours =
        input((0..6 * n).map(|at| (at / 6 + n - 500 + fastrand::usize(..1000)) as i32 % n as i32));
    launch(
        Range::new([n]).covered_by([64]),
        [floats(3 * n), neighbours, ints(n, 3..7), output::<f32>(3 * n), int(n)],
    )
}

fn nearest_depth() -> Launch {
    let (n, w, h) = (800_000, 320, 240);
    let depths = input(vec![i32::MAX; w * h]).updated();
    launch(Range::new([n]).covered_by([256]), [ints(3 * n, 1..4096), depths, int(w), int(h), int(n)])
}
