//! One pass over large arrays.

use crate::prelude::*;

pub const ALL: &[Entry] = entries![
    saxpy,
    vector_add,
    triad_double,
    scale_float4,
    leaky_relu,
    brighten,
    momentum_step,
    add_bias_small,
    quantise
];

fn saxpy() -> Launch {
    let n = 8_000_009;
    launch(Range::new([n]).covered_by([256]), [floats(n), floats(n).updated(), value(2.5f32), int(n)])
}

fn vector_add() -> Launch {
    let n = 1 << 23;
    launch(Range::new([n]), [floats(n), floats(n), output::<f32>(n)])
}

fn triad_double() -> Launch {
    let n = 3_000_001;
    launch(
        Range::new([n]).covered_by([128]),
        [output::<f64>(n), doubles(n), doubles(n), value(3.0f64), int(n)],
    )
}

fn scale_float4() -> Launch {
    let n = 1 << 21;
    launch(Range::new([n]).local([64]), [floats(4 * n), output::<f32>(4 * n), value(1.5f32), value(0.25f32)])
}

fn leaky_relu() -> Launch {
    let n = 6_000_011;
    launch(Range::new([128 * 256]).local([256]), [floats(n), output::<f32>(n), value(0.01f32), int(n)])
}

fn brighten() -> Launch {
    let (w, h) = (4001, 3001);
    launch(
        Range::new([w, h]).covered_by([16, 16]),
        [bytes(w * h), output::<u8>(w * h), int(40), int(w), int(h)],
    )
}

fn momentum_step() -> Launch {
    let n = 3_000_000;
    let [rate, momentum, decay] = [0.01f32, 0.9, 1e-4].map(value);
    launch(
        Range::new([n]),
        [floats(n).updated(), floats(n).updated(), floats(n), rate, momentum, decay, int(n)],
    )
}

fn add_bias_small() -> Launch {
    let (channels, plane) = (96, 27 * 27);
    let n = channels * plane;
    launch(
        Range::new([n]).covered_by([64]),
        [floats(n), floats(channels), output::<f32>(n), int(plane), int(n)],
    )
}

fn quantise() -> Launch {
    let (channels, plane) = (250, 112 * 112);
    let n = channels * plane;
    launch(
        Range::new([n]).covered_by([256]),
        [floats(n), floats_in(channels, 50.0..150.0), output::<u8>(n), int(128), int(plane), int(n)],
    )
}
