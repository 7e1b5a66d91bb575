//! Long loops of arithmetic that every work-item runs alike.

use crate::prelude::*;

pub const ALL: &[Entry] = entries![
    nbody,
    hash_rounds,
    block_cipher,
    horner,
    monte_carlo_pi,
    coulomb_grid,
    oscillators,
    message_digest,
    modular_power,
    align_reads
];

fn nbody() -> Launch {
    let n = 4096;
    launch(Range::new([n]).local([128]), [floats(4 * n), output::<f32>(4 * n), value(0.01f32), int(n)])
}

fn hash_rounds() -> Launch {
    let n = 300_007;
    launch(Range::new([n]).covered_by([256]), [bytes(4 * n), output::<u32>(n), int(200), int(n)])
}

fn block_cipher() -> Launch {
    let n = 1 << 19;
    launch(Range::new([n]), [bytes(8 * n), bytes(16), output::<u32>(2 * n), int(32)])
}

fn horner() -> Launch {
    let (n, degree) = (1_000_000, 100);
    let x = floats_in(n, 0.5..1.0);
    launch(Range::new([n]).covered_by([64]), [x, floats(degree + 1), output::<f32>(n), int(degree), int(n)])
}

fn monte_carlo_pi() -> Launch {
    let n = 16_384;
    launch(Range::new([n]).local([64]), [output::<u32>(n), value(12_345u64), int(1000)])
}

fn coulomb_grid() -> Launch {
    let (w, h, atoms) = (200, 120, 400);
    let all = floats_in(4 * atoms, 0.5..20.0);
    launch(Range::new([w, h]).local([8, 8]), [all, output::<f32>(w * h), int(atoms), value(0.1f32), int(w)])
}

fn oscillators() -> Launch {
    let n = 10_007;
    let [mu, h] = [1.5f64, 0.01].map(value);
    launch(Range::new([n]).covered_by([32]), [doubles(2 * n), output::<f64>(2 * n), mu, h, int(200), int(n)])
}

fn message_digest() -> Launch {
    let n = 250_000;
    launch(Range::new([n]), [bytes(64), output::<u32>(n), int(n)])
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
