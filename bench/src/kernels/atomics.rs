//! Work-items that meet at atomic variables.

use crate::prelude::*;

pub const ALL: &[Entry] = entries![
    count_matches,
    histogram_global,
    histogram_local,
    bounding_box,
    deposit_charge,
    append_matches,
    relax_edges,
    group_sum,
    hough_lines
];

fn count_matches() -> Launch {
    let n = 1_000_003;
    launch(Range::new([n]).covered_by([256]), [ints(n, 0..100), output::<i32>(1).updated(), int(49), int(n)])
}

fn histogram_global() -> Launch {
    let n = 1 << 19;
    launch(Range::new([n]), [bytes(n), output::<u32>(256).updated()])
}

fn histogram_local() -> Launch {
    let n = 1920 * 1080;
    launch(Range::new([64 * 256]).local([256]), [bytes(n), output::<u32>(256).updated(), int(n)])
}

fn bounding_box() -> Launch {
    let n = 150_001;
    let empty = input([i32::MAX, i32::MAX, i32::MIN, i32::MIN]).updated();
    launch(Range::new([n]).covered_by([128]), [ints(2 * n, -1 << 30..1 << 30), empty, int(n)])
}

fn deposit_charge() -> Launch {
    let (n, cells) = (250_000, 20_000);
    launch(
        Range::new([n]).covered_by([64]),
        [floats_in(n, 0.0..cells as f32), output::<f32>(cells + 2).updated(), int(n)],
    )
}

fn append_matches() -> Launch {
    let n = 1_000_000;
    launch(
        Range::new([n]),
        [
            ints(n, 0..1 << 20),
            output::<u32>(n).in_any_order(),
            output::<u32>(1).updated(),
            int(1 << 18),
            int(n),
        ],
    )
}

fn relax_edges() -> Launch {
    let (nodes, edges) = (100_000, 600_011);
    let improved = input(vec![i32::MAX; nodes]).updated();
    let arguments = [
        indices(edges, nodes),
        indices(edges, nodes),
        ints(edges, 1..50),
        ints(nodes, 0..1000),
        improved,
        int(edges),
    ];
    launch(Range::new([edges]).covered_by([256]), arguments)
}

fn group_sum() -> Launch {
    let n = 2_000_003;
    launch(Range::new([n]).covered_by([128]), [ints(n, -100..100), output::<i32>(1).updated(), int(n)])
}

fn hough_lines() -> Launch {
    let (w, h, angles) = (801, 600, 90);
    let directions = input((0..angles).flat_map(|step| {
        let (sine, cosine) = (std::f32::consts::PI * step as f32 / angles as f32).sin_cos();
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
