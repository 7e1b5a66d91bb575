//! Arrays of structs, vectors and packed pixels.

use crate::prelude::*;

pub const ALL: &[Entry] = entries![
    particles,
    rgb_to_grey,
    complex_multiply,
    project_points,
    alpha_blend,
    station_distance,
    triangle_normals,
    nv12_to_rgb,
    skin_vertices
];

fn particles() -> Launch {
    let n = 700_001;
    let all = floats_in(7 * n, 0.5..2.0).updated();
    launch(Range::new([n]).covered_by([128]), [all, value(0.01f32), value(0.3f32), int(n)])
}

fn rgb_to_grey() -> Launch {
    let (w, h) = (3840, 2160);
    launch(Range::new([w, h]).covered_by([32, 8]), [bytes(3 * w * h), output::<u8>(w * h), int(w), int(h)])
}

fn complex_multiply() -> Launch {
    let n = 1 << 21;
    launch(Range::new([n]), [floats(2 * n), floats(2 * n), output::<f32>(2 * n)])
}

fn project_points() -> Launch {
    let n = 1_000_003;
    let (points, matrix) = (floats_in(4 * n, 0.5..2.0), floats_in(16, 0.1..1.0));
    launch(Range::new([n]).covered_by([256]), [points, matrix, output::<f32>(4 * n), int(n)])
}

fn alpha_blend() -> Launch {
    let (w, h) = (1920, 1080);
    launch(Range::new([w, h]), [bytes(4 * w * h), bytes(4 * w * h), output::<u8>(4 * w * h), int(w)])
}

fn station_distance() -> Launch {
    let n = 3_000_017;
    launch(
        Range::new([n]).covered_by([64]),
        [floats(2 * n), output::<f32>(n), int(n), value(0.3f32), value(0.9f32)],
    )
}

fn triangle_normals() -> Launch {
    let n = 500_000;
    launch(Range::new([n]), [floats(9 * n), output::<f32>(3 * n), int(n)]).within(1e-3)
}

fn nv12_to_rgb() -> Launch {
    let (w, h) = (1918, 1078);
    launch(
        Range::new([w, h]).covered_by([16, 16]),
        [bytes(w * h * 3 / 2), output::<u8>(3 * w * h), int(w), int(h)],
    )
}

fn skin_vertices() -> Launch {
    let (n, bones) = (300_007, 60);
    let float = || fastrand::f32().to_bits();
    let vertices = input((0..n).flat_map(|_| {
        let own = u32::from_ne_bytes([(); 4].map(|()| fastrand::u8(..bones as u8)));
        [float(), float(), float(), own, float(), float(), float(), float()]
    }));
    launch(Range::new([n]).covered_by([64]), [vertices, floats(12 * bones), output::<f32>(3 * n), int(n)])
}
