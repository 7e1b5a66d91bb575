//! Ferrocl's built-in kernels, beside pyopencl's own algorithms on the peers.

use std::iter::repeat_with;
use std::process::Command;
use std::time::Duration;

use bytemuck::Pod;
use ferrocl_tests::driver::{self, Driver};
use ferrocl_tests::{Arg, Cl, Range};

use crate::catalogue::{Case, Section};
use crate::measurement::{Measurement, best_time};

/// With their element counts.
const OPERATIONS: [(&str, usize); 6] = [
    ("reduce", 1 << 22),
    ("scan", 1 << 22),
    ("sort", 1 << 20),
    ("sort_pairs", 1 << 20),
    ("compact", 1 << 22),
    ("run_length_encode", 1 << 22),
];

trait Number: Pod + PartialOrd {
    const NAME: &str;
    fn whole(value: u32) -> Self;
    /// Any integer, or a float between 0 and 1.
    fn random() -> Self;
}

macro_rules! numbers {
    ($($type:ty: $name:literal, $random:expr;)*) => {$(
        impl Number for $type {
            const NAME: &str = $name;
            fn whole(value: u32) -> Self {
                value as $type
            }
            fn random() -> Self {
                $random
            }
        }
    )*};
}

numbers! {
    u32: "uint", fastrand::u32(..);
    u64: "ulong", fastrand::u64(..);
    f32: "float", fastrand::f32();
    f64: "double", fastrand::f64();
}

pub fn cases() -> Vec<Case> {
    let typed = [case::<u32>, case::<u64>, case::<f32>, case::<f64>];
    OPERATIONS.into_iter().flat_map(|(operation, count)| typed.map(|case| case(operation, count))).collect()
}

fn case<T: Number>(operation: &'static str, count: usize) -> Case {
    Case::new(Section::Primitives, operation, T::NAME, move |cl, time| {
        Some(Measurement::checked_by_host(match driver::prepare() {
            Driver::Ferrocl(_) => built_in::<T>(cl, operation, count, time),
            _ => pyopencl(operation, T::NAME, count, time),
        }))
    })
}

fn pyopencl(operation: &str, element: &str, count: usize, time: Duration) -> f64 {
    let mut python = Command::new(driver::dev_folder().join("venv/bin/python"));
    python.arg(driver::repository().join("bench/primitives.py"));
    python.args([operation, element, &count.to_string(), &time.as_secs_f64().to_string()]);
    let printed = driver::succeed(&mut python).stdout;
    String::from_utf8_lossy(&printed).trim().parse().expect("the script prints a time")
}

fn built_in<T: Number>(cl: &Cl, operation: &str, count: usize, time: Duration) -> f64 {
    let measure = |pattern: &str, args: &[&dyn Arg]| {
        let name = format!("ferrocl_{}", pattern.replace('T', T::NAME));
        let kernel = cl.try_built_in_program(&name).expect("the kernel is built in").kernel(&name);
        kernel.args(args);
        best_time(time, || {}, || cl.run(&kernel, Range::new([count])))
    };
    let draw = |random: fn() -> u32| -> Vec<u32> { repeat_with(random).take(count).collect() };
    let typed = |values: &[u32]| -> Vec<T> { values.iter().map(|&value| T::whole(value)).collect() };
    let sums = |terms: &[u32]| -> Vec<u32> {
        let add = |sum: &mut u32, term| {
            *sum += term;
            Some(*sum)
        };
        terms.iter().scan(0, add).collect()
    };
    let keys: Vec<T> = repeat_with(T::random).take(count).collect();
    let (output, indices, total) = (cl.zeroed::<T>(count), cl.zeroed::<u32>(count), cl.zeroed::<u64>(1));
    let kept = || ..cl.read(&total)[0] as usize;
    let (seconds, is_right) = match operation {
        "reduce" => {
            let terms = draw(|| fastrand::u32(..4));
            let seconds = measure("reduce_add_T", &[&cl.buffer(&typed(&terms)), &output]);
            (seconds, cl.read(&output)[0] == T::whole(terms.iter().sum()))
        }
        "scan" => {
            let terms = draw(|| fastrand::u32(..4));
            let seconds = measure("scan_inclusive_add_T", &[&cl.buffer(&typed(&terms)), &output]);
            (seconds, cl.read(&output) == typed(&sums(&terms)))
        }
        "sort" | "sort_pairs" => {
            let mut order: Vec<u32> = (0..count as u32).collect();
            let seconds = match operation {
                "sort" => measure("sort_T", &[&cl.buffer(&keys), &output]),
                _ => {
                    measure("sort_pairs_T_uint", &[&cl.buffer(&keys), &cl.buffer(&order), &output, &indices])
                }
            };
            order.sort_by(|&a, &b| keys[a as usize].partial_cmp(&keys[b as usize]).expect("no key is a NaN"));
            let keys_agree = cl.read(&output).into_iter().eq(order.iter().map(|&index| keys[index as usize]));
            (seconds, keys_agree && (operation == "sort" || cl.read(&indices) == order))
        }
        "compact" => {
            let flags: Vec<u8> = repeat_with(|| fastrand::u8(..2)).take(count).collect();
            let seconds = measure("compact_T", &[&cl.buffer(&keys), &cl.buffer(&flags), &output, &total]);
            let wanted = keys.iter().zip(flags).filter_map(|(key, flag)| (flag != 0).then_some(key));
            (seconds, cl.read(&output)[kept()].iter().eq(wanted))
        }
        _ => {
            let input = typed(&sums(&draw(|| (fastrand::u8(..8) == 0).into())));
            let seconds = measure("run_length_encode_T", &[&cl.buffer(&input), &output, &indices, &total]);
            let wanted = input.chunk_by(T::eq).map(|run| (run[0], run.len() as u32));
            (seconds, cl.read(&output)[kept()].iter().copied().zip(cl.read(&indices)).eq(wanted))
        }
    };
    assert!(is_right, "the result is wrong");
    seconds
}
