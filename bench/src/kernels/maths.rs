//! Kernels that spend their time in the maths library.

use crate::prelude::*;

pub const ALL: &[Entry] = entries![
    black_scholes,
    haversine,
    gelu,
    box_muller,
    tone_map,
    fourier_sum,
    reaction_rates,
    softmax_rows,
    colour_to_polar
];

fn black_scholes() -> Launch {
    let n = 1_500_007;
    let [price, strike, years] = [5.0..30.0, 1.0..100.0, 0.25..10.0].map(|range| floats_in(n, range));
    let [rate, volatility] = [0.02f32, 0.3].map(value);
    launch(
        Range::new([n]).covered_by([128]),
        [price, strike, years, output::<f32>(n), output::<f32>(n), rate, volatility, int(n)],
    )
}

fn haversine() -> Launch {
    let n = 1 << 20;
    let (latitudes, longitudes) = (floats_in(n, -30.0..80.0), floats_in(n, -120.0..120.0));
    launch(Range::new([n]), [latitudes, longitudes, output::<f32>(n), value(48.1f32), value(11.6f32)])
}

fn gelu() -> Launch {
    let n = 3_145_728;
    launch(Range::new([n]).local([256]), [floats_in(n, -4.0..4.0), output::<f32>(n), int(n)])
}

fn box_muller() -> Launch {
    let n = 1_500_001;
    launch(
        Range::new([n]).covered_by([64]),
        [floats_in(n, 1e-6..1.0), floats_in(n, 0.0..1.0), output::<f32>(2 * n), int(n)],
    )
}

fn tone_map() -> Launch {
    let (w, h) = (1000, 750);
    let [exposure, gamma] = [0.8f32, 2.2].map(value);
    let radiance = floats_in(4 * w * h, 0.05..6.0);
    launch(
        Range::new([w, h]).covered_by([16, 16]),
        [radiance, output::<f32>(4 * w * h), exposure, gamma, int(w), int(h)],
    )
}

fn fourier_sum() -> Launch {
    let (n, samples) = (8192, 512);
    let all = floats_in(4 * samples, -8.0..8.0);
    launch(
        Range::new([n]).local([256]),
        [floats(n), floats(n), all, output::<f32>(n), output::<f32>(n), int(samples)],
    )
}

fn reaction_rates() -> Launch {
    let (cells, reactions) = (100_003, 20);
    let (temperature, energy) = (doubles_in(cells, 800.0..2500.0), doubles_in(reactions, 100.0..9000.0));
    let rates = output::<f64>(cells * reactions);
    launch(
        Range::new([cells]).covered_by([128]),
        [temperature, doubles(reactions), energy, rates, int(reactions), int(cells)],
    )
}

fn softmax_rows() -> Launch {
    let (rows, cols) = (10_000, 100);
    launch(
        Range::new([rows]),
        [floats_in(rows * cols, -5.0..5.0), output::<f32>(rows * cols), int(rows), int(cols)],
    )
}

fn colour_to_polar() -> Launch {
    let n = 640 * 480;
    // Rounding decides the hue of a grey, and the sign of one near 180 degrees.
    launch(Range::new([n]).covered_by([256]), [floats_in(3 * n, 0.0..1.0), output::<f32>(3 * n), int(n)])
        .within(1e-3)
        .outliers(1e-4)
}
