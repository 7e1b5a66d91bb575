//! A dozen kernels of the same kinds, written apart from the compiler. It is not to be tuned to them.

use std::f32::consts::PI;

use crate::catalogue::{Case, Section};
use crate::prelude::*;

const KINDS: [(&str, &[Entry]); 10] = [
    ("streaming", entries![quantise]),
    ("structs", entries![skin_vertices]),
    ("stencils", entries![demosaic, lattice_boltzmann]),
    ("algebra", entries![solve_tridiagonal]),
    ("compute", entries![modular_power, align_reads]),
    ("maths", entries![colour_to_polar]),
    ("divergent", entries![parse_numbers]),
    ("barriers", entries![cosine_blocks]),
    ("irregular", entries![hash_join]),
    ("atomics", entries![hough_lines]),
];

pub fn cases() -> Vec<Case> {
    let case =
        |kind, entry: &'static Entry| Case::timing(Section::Fresh, kind, entry.name, || entry.load("fresh"));
    KINDS.iter().flat_map(|&(kind, entries)| entries.iter().map(move |entry| case(kind, entry))).collect()
}

fn quantise() -> Launch {
    let (channels, plane) = (250, 112 * 112);
    let n = channels * plane;
    launch(
        Range::new([n]).covered_by([256]),
        [floats(n), floats_in(channels, 50.0..150.0), output::<u8>(n), int(128), int(plane), int(n)],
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

fn solve_tridiagonal() -> Launch {
    let (rows, systems) = (50, 20_001);
    let n = rows * systems;
    launch(
        Range::new([systems]).covered_by([128]),
        [floats(n), floats_in(n, 3.0..4.0), floats(n), floats(n), output::<f32>(n), int(rows), int(systems)],
    )
}

fn modular_power() -> Launch {
    let (n, modulus) = (1 << 17, 2_013_265_921u32);
    let r_squared = ((1u128 << 64) % u128::from(modulus)) as u32;
    launch(Range::new([n]), [bytes(4 * n), bytes(4 * n), output::<u32>(n), value(modulus), value(r_squared)])
}

fn align_reads() -> Launch {
    let (count, length) = (3001, 200);
    let bases = |n| input((0..n).map(|_| b"ACGT"[fastrand::usize(..4)]));
    launch(
        Range::new([count]).covered_by([64]),
        [bases(24 * count), bases(length), output::<i32>(count), int(length), int(2), int(count)],
    )
}

fn colour_to_polar() -> Launch {
    let n = 640 * 480;
    // Rounding decides the hue of a grey, and the sign of one near 180 degrees.
    launch(Range::new([n]).covered_by([256]), [floats_in(3 * n, 0.0..1.0), output::<f32>(3 * n), int(n)])
        .within(1e-3)
        .outliers(1e-4)
}

fn parse_numbers() -> Launch {
    let n = 400_000;
    let (mut text, mut starts) = (String::new(), Vec::new());
    for _ in 0..n {
        let number = (fastrand::f64() - 0.3) * 10f64.powi(fastrand::i32(0..7));
        starts.push(text.len() as i32);
        text += &format!("{}{number:.*},", " ".repeat(fastrand::usize(..3)), fastrand::usize(..4));
    }
    launch(
        Range::new([n]).covered_by([128]),
        [input(text.into_bytes()), input(starts), output::<i32>(n), int(n)],
    )
}

fn cosine_blocks() -> Launch {
    let (w, h) = (1920, 1080);
    let basis = input((0..64).map(|at| {
        let (frequency, place) = ((at / 8) as f32, (at % 8) as f32);
        (if at < 8 { 0.125f32.sqrt() } else { 0.5 }) * (PI * frequency * (place + 0.5) / 8.0).cos()
    }));
    launch(Range::new([w, h]).local([8, 8]), [floats(w * h), basis, output::<f32>(w * h), int(w)])
}

fn hash_join() -> Launch {
    let (bits, stored, n) = (18, 130_000, 1_000_003);
    let pool: Vec<u32> = (0..2 * stored).map(|_| fastrand::u32(1..)).collect();
    let mut table = vec![[0u32; 2]; 1 << bits];
    for (row, &key) in (0..).zip(&pool[..stored]) {
        let mut slot = (key.wrapping_mul(2_654_435_761) >> (32 - bits)) as usize;
        while table[slot][0] != 0 {
            slot = (slot + 1) % table.len();
        }
        table[slot] = [key, row];
    }
    let keys = input((0..n).map(|_| pool[fastrand::usize(..pool.len())]));
    launch(
        Range::new([n]).covered_by([256]),
        [input(table.into_flattened()), keys, output::<i32>(n), int(bits), int(n)],
    )
}

fn hough_lines() -> Launch {
    let (w, h, angles) = (801, 600, 90);
    let directions = input((0..angles).flat_map(|step| {
        let (sine, cosine) = (PI * step as f32 / angles as f32).sin_cos();
        [cosine, sine].map(|part| (part * 1024.0) as i32)
    }));
    launch(
        Range::new([w, h]).covered_by([32, 8]),
        [
            bytes(w * h),
            directions,
            output::<i32>(angles * 2 * (w + h)).updated(),
            int(angles),
            int(w),
            int(h),
        ],
    )
}
