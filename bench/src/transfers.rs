//! Reads, writes, copies and fills.

use std::time::Duration;

use ferrocl_tests::Cl;

use crate::catalogue::{Case, Section};
use crate::measurement::{Measurement, best_time};

#[derive(Clone, Copy, Debug)]
enum Transfer {
    Read,
    Write,
    Copy,
    Fill,
}

pub fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for (group, bytes, repeats) in [("4_KB", 4 << 10, 500), ("64_MB", 64 << 20, 1)] {
        for transfer in [Transfer::Read, Transfer::Write, Transfer::Copy, Transfer::Fill] {
            cases.push(Case::new(
                Section::Transfers,
                group,
                format!("{transfer:?}").to_lowercase(),
                move |cl, time| {
                    Some(Measurement::checked_by_host(measure(cl, transfer, bytes / 4, repeats, time)))
                },
            ));
        }
    }
    cases
}

fn measure(cl: &Cl, transfer: Transfer, words: usize, repeats: usize, time: Duration) -> f64 {
    const PATTERN: u32 = 0x0102_0304;
    let data: Vec<u32> = (0..words as u32).collect();
    let (source, target, mut host) = (cl.buffer(&data), cl.zeroed(words), vec![0; words]);
    let mut once = || match transfer {
        Transfer::Read => cl.read_into(&source, &mut host),
        Transfer::Write => cl.write(&target, &data),
        Transfer::Copy => {
            cl.copy(&source, &target);
            cl.finish();
        }
        Transfer::Fill => {
            cl.fill(&target, PATTERN);
            cl.finish();
        }
    };
    let best = best_time(time, || {}, || (0..repeats).for_each(|_| once()));
    let right = match transfer {
        Transfer::Read => host == data,
        Transfer::Write | Transfer::Copy => cl.read(&target) == data,
        Transfer::Fill => cl.read(&target) == vec![PATTERN; words],
    };
    assert!(right, "the data arrived altered");
    best / repeats as f64
}
