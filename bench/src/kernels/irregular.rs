//! Addresses that come from data.

use crate::prelude::*;

pub const ALL: &[Entry] = entries![
    spmv_csr,
    spmv_ellpack,
    permute,
    binary_search,
    search_frontier,
    neighbour_forces,
    rotate_picture,
    decision_forest,
    hash_join
];

/// The running totals of `count` random lengths, from zero, and the last of them.
fn starts(count: usize, lengths: std::ops::Range<i32>) -> (Argument, usize) {
    let mut starts = vec![0];
    for row in 0..count {
        starts.push(starts[row] + fastrand::i32(lengths.clone()));
    }
    let total = starts[count] as usize;
    (input(starts), total)
}

fn permutation(n: usize) -> Argument {
    let mut order: Vec<u32> = (0..n as u32).collect();
    fastrand::shuffle(&mut order);
    input(order)
}

fn spmv_csr() -> Launch {
    let rows = 150_001;
    let (row_start, entries) = starts(rows, 1..32);
    let arguments =
        [row_start, indices(entries, rows), floats(entries), floats(rows), output::<f32>(rows), int(rows)];
    launch(Range::new([rows]).covered_by([128]), arguments)
}

fn spmv_ellpack() -> Launch {
    let (rows, per_row) = (200_000, 15);
    // A band around the diagonal, cut off at the matrix's edges.
    let column =
        |i| Some((i % rows) as i32 + fastrand::i32(-2000..2000)).filter(|c| (0..rows as i32).contains(c));
    let columns = input((0..rows * per_row).map(|i| column(i).unwrap_or(-1)));
    launch(
        Range::new([rows]),
        [columns, floats(rows * per_row), floats(rows), output::<f32>(rows), int(per_row), int(rows)],
    )
}

fn permute() -> Launch {
    let n = 1 << 20;
    launch(Range::new([n]), [floats(n), permutation(n), permutation(n), output::<f32>(n)])
}

fn binary_search() -> Launch {
    let (length, count) = (100_000, 200_003);
    let (sorted, largest) = starts(length, 0..100);
    launch(
        Range::new([count]).covered_by([256]),
        [sorted, indices(count, largest), output::<i32>(count), int(length), int(count)],
    )
}

fn search_frontier() -> Launch {
    let nodes = 500_000;
    let (first_edge, edges) = starts(nodes, 1..12);
    let arguments =
        [first_edge, indices(edges, nodes), ints(nodes, 0..5), output::<u8>(nodes), int(2), int(nodes)];
    launch(Range::new([nodes]).covered_by([256]), arguments)
}

fn neighbour_forces() -> Launch {
    let (atoms, per_atom) = (24_571, 64);
    let arguments = [
        floats(4 * atoms),
        indices(atoms * per_atom, atoms),
        output::<f32>(4 * atoms),
        int(per_atom),
        value(4.0f32),
        int(atoms),
    ];
    launch(Range::new([atoms]).covered_by([128]), arguments).outliers(1e-4)
}

fn rotate_picture() -> Launch {
    let (w, h) = (1600, 1200);
    let arguments = [floats(w * h), output::<f32>(w * h), int(w), int(h), value(0.28f32), value(0.96f32)];
    launch(Range::new([w, h]).covered_by([16, 16]), arguments).within(2e-3).outliers(1e-3)
}

fn decision_forest() -> Launch {
    let (count, features, trees, depth) = (20_000, 20, 20, 8);
    let (samples, feature, split) =
        (floats(count * features), indices(trees << depth, features), floats(trees << depth));
    let arguments =
        [samples, feature, split, output::<i32>(count), int(trees), int(depth), int(features), int(count)];
    launch(Range::new([count]).covered_by([64]), arguments)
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
