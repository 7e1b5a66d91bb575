//! Kernels on pipes.

use crate::catalogue::{Case, Section, from_files};
use crate::launch::Feature;
use crate::prelude::*;

const ALL: &[Entry] = entries![single_packets, group_reservations];

pub fn cases() -> Vec<Case> {
    from_files(Section::Pipes, "pipes", ALL).collect()
}

fn through_pipe(range: Range) -> Launch {
    let n = range.global[0];
    launch(range, [bytes(4 * n), pipe(n), output::<u32>(n).in_any_order()])
        .kernels(&["produce", "consume"])
        .options("-cl-std=CL3.0")
        .needs(Feature::Pipes)
}

fn single_packets() -> Launch {
    through_pipe(Range::new([100_000]))
}

fn group_reservations() -> Launch {
    through_pipe(Range::new([1 << 18]).local([128]))
}
