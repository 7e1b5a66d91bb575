//! What a new process pays for its first result.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use ferrocl_tests::driver::Driver;
use ferrocl_tests::{Cl, Range};

use crate::catalogue::{Case, Section};
use crate::measurement::Measurement;

const ROUNDS: usize = 5;

pub fn cases() -> Vec<Case> {
    let case = |group, name, measure: fn(&Path) -> f64| {
        Case::new(Section::Startup, group, name, move |_, _| {
            let round = |_| measure(tempfile::tempdir().expect("a temporary folder can be made").path());
            (0..ROUNDS).map(round).reduce(f64::min).map(Measurement::checked_by_host)
        })
    };
    vec![
        case("process", "cold_cache", |scratch| start_process(scratch).seconds),
        case("process", "warm_cache", |scratch| {
            start_process(scratch);
            start_process(scratch).seconds
        }),
        case("memory", "peak_resident", |scratch| start_process(scratch).peak_bytes),
    ]
}

struct Cost {
    seconds: f64,
    peak_bytes: f64,
}

fn start_process(scratch: &Path) -> Cost {
    let mut command =
        Driver::selected().command(std::env::current_exe().expect("the program has a path"), scratch);
    let start = Instant::now();
    let mut child =
        command.arg("--first-result").stdout(Stdio::piped()).spawn().expect("the program can run itself");
    let mut lines = BufReader::new(child.stdout.take().expect("it is piped")).lines().map_while(Result::ok);
    lines.next();
    let seconds = start.elapsed().as_secs_f64();
    let peak =
        lines.filter_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok()).last();
    assert!(child.wait().expect("the child was started").success());
    let kibibytes: f64 = peak.expect("the child printed its status");
    Cost { seconds, peak_bytes: kibibytes * 1024.0 }
}

/// The measured process: one line when its result is checked, then its memory figures.
pub fn compute_first_result() {
    let cl = Cl::new();
    let kernel = cl.kernel(include_str!("../kernels/streaming/saxpy.cl"), "saxpy");
    let (x, y) = (cl.buffer(&[3f32; 1000]), cl.buffer(&[1f32; 1000]));
    cl.enqueue(kernel.args(&[&x, &y, &2f32, &1000]), Range::new([1000]).covered_by([64]));
    assert_eq!(cl.read(&y), [7.0; 1000]);
    println!("right");
    print!("{}", std::fs::read_to_string("/proc/self/status").expect("Linux has this file"));
}
