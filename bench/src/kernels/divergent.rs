//! Loops and branches that differ between work-items.

use crate::prelude::*;

pub const ALL: &[Entry] = entries![
    mandelbrot,
    collatz,
    euclid,
    ray_spheres,
    ray_march,
    kepler,
    insertion_sort,
    bytecode,
    parse_numbers
];

fn mandelbrot() -> Launch {
    let (w, h) = (801, 601);
    // Near the set's edge, a fused multiply-add changes the count.
    launch(Range::new([w, h]).covered_by([16, 16]), [output::<i32>(w * h), int(w), int(h), int(256)])
        .outliers(0.01)
}

fn collatz() -> Launch {
    let n = 200_000;
    launch(Range::new([n]).covered_by([256]), [output::<u32>(n), int(n)])
}

fn euclid() -> Launch {
    let n = 1 << 18;
    launch(Range::new([n]), [ints(n, 1..1 << 30), ints(n, 1..1 << 30), output::<i32>(n)])
}

fn ray_spheres() -> Launch {
    let (w, h, count) = (480, 320, 32);
    let spheres = input((0..4 * count).map(|i| if i % 4 == 3 { 0.2 } else { 2.0 * fastrand::f32() - 1.0 }));
    launch(Range::new([w, h]).local([8, 8]), [spheres, output::<f32>(w * h), int(count), int(w), int(h)])
        .within(1e-2)
        .outliers(1e-3)
}

fn ray_march() -> Launch {
    let (w, h) = (301, 225);
    launch(Range::new([w, h]).covered_by([32, 4]), [output::<f32>(w * h), int(w), int(h), int(100)])
        .within(1e-3)
        .outliers(1e-3)
}

fn kepler() -> Launch {
    let n = 200_003;
    launch(
        Range::new([n]).covered_by([64]),
        [doubles_in(n, 0.0..6.0), doubles_in(n, 0.0..0.95), output::<f64>(n), int(n)],
    )
}

fn insertion_sort() -> Launch {
    let (count, length) = (30_000, 24);
    launch(
        Range::new([count]),
        [ints(count * length, 0..1000), output::<i32>(count * length), int(length), int(count)],
    )
}

fn bytecode() -> Launch {
    let (count, length) = (40_009, 64);
    launch(
        Range::new([count]).covered_by([128]),
        [bytes(count * length), output::<u32>(count), int(length), int(count)],
    )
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
