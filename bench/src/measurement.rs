//! What a worker reports, and how it times.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::output::{Output, Tolerance};

#[derive(Default, Serialize, Deserialize)]
pub struct Measurement {
    /// Seconds, or bytes in the `memory` group.
    pub figure: f64,
    /// Seconds that building and the first run took beyond a later run.
    pub compile: Option<f64>,
    /// A hash of the source and the inputs, under which the peers' results are saved.
    pub key: u64,
    /// The outputs of the first run, then those of the last if they differ. Empty if the host checked them.
    pub runs: Vec<Vec<Output>>,
    pub tolerance: Tolerance,
}

impl Measurement {
    pub fn checked_by_host(figure: f64) -> Measurement {
        Measurement { figure, ..Measurement::default() }
    }

    pub fn agrees_with(&self, reference: &[Output]) -> Result<(), String> {
        for (run, outputs) in ["first", "last"].iter().zip(&self.runs) {
            assert_eq!(outputs.len(), reference.len());
            for (index, (output, wanted)) in outputs.iter().zip(reference).enumerate() {
                output
                    .compare(wanted, self.tolerance)
                    .map_err(|why| format!("{run} run, output {index}: {why}"))?;
            }
        }
        Ok(())
    }
}

/// The shortest of many runs: on a shared machine, noise only ever adds time.
pub fn best_time(time: Duration, mut prepare: impl FnMut(), mut run: impl FnMut()) -> f64 {
    let mut best_of = |at_least, time| {
        let (start, mut best, mut runs) = (Instant::now(), f64::INFINITY, 0);
        while runs < at_least || start.elapsed() < time {
            prepare();
            best = best.min(seconds(&mut run));
            runs += 1;
        }
        best
    };
    best_of(1, time / 2);
    best_of(3, time)
}

pub fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}
