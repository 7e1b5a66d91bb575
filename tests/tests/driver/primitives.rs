//! The built-in kernels, against plain loops on the host.

use std::cmp::Ordering;
use std::fmt::Debug;

use bytemuck::Pod;
use fastrand::Rng;
use ferrocl_tests::driver::in_child;
use ferrocl_tests::sys::*;
use ferrocl_tests::{Arg, Cl, Kernel, Range};

/// On both sides of the sizes at which the work is cut differently.
const COUNTS: [usize; 10] = [1, 2, 25, 63, 64, 65, 1000, 16_384, 32_769, 150_001];

trait Element: Pod + Debug + PartialOrd {
    const NAME: &str;
    const LEAST: Self;
    const GREATEST: Self;
    fn whole(value: i64) -> Self;
    fn plus(self, other: Self) -> Self;
    fn order(&self, other: &Self) -> Ordering;

    fn with_bits(bits: u64) -> Self {
        bytemuck::pod_read_unaligned(&bits.to_le_bytes()[..size_of::<Self>()])
    }
}

macro_rules! elements {
    ($($type:ty: $name:literal, $least:ident..$greatest:ident, $plus:path, $order:ident;)*) => {
        $(impl Element for $type {
            const NAME: &str = $name;
            const LEAST: Self = <$type>::$least;
            const GREATEST: Self = <$type>::$greatest;
            fn whole(value: i64) -> Self {
                value as $type
            }
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }
            fn order(&self, other: &Self) -> Ordering {
                self.$order(other)
            }
        })*

        macro_rules! for_each_type {
            ($check:ident) => {{
                let (cl, mut rng) = (Cl::new(), Rng::with_seed(1));
                $(COUNTS.into_iter().for_each(|count| $check::<$type>(&cl, &mut rng, count));)*
            }};
        }
    };
}

elements! {
    i32: "int", MIN..MAX, i32::wrapping_add, cmp;
    u32: "uint", MIN..MAX, u32::wrapping_add, cmp;
    i64: "long", MIN..MAX, i64::wrapping_add, cmp;
    u64: "ulong", MIN..MAX, u64::wrapping_add, cmp;
    f32: "float", NEG_INFINITY..INFINITY, std::ops::Add::add, total_cmp;
    f64: "double", NEG_INFINITY..INFINITY, std::ops::Add::add, total_cmp;
}

fn built_in(cl: &Cl, name: &str) -> Kernel {
    cl.try_built_in_program(name).unwrap().kernel(name)
}

fn run(cl: &Cl, name: &str, count: usize, args: &[&dyn Arg]) {
    cl.run(built_in(cl, name).args(args), Range::new([count]));
}

#[track_caller]
fn assert_same_bits<T: Element>(got: &[T], wanted: &[T], name: &str) {
    assert_eq!(got.len(), wanted.len(), "{name}");
    if let Some(i) = (0..got.len()).find(|&i| got[i].order(&wanted[i]).is_ne()) {
        panic!("{name} of {}: [{i}] is {:?}, not {:?}", got.len(), got[i], wanted[i]);
    }
}

fn check_folds<T: Element>(cl: &Cl, rng: &mut Rng, count: usize) {
    // Sums of small whole numbers are exact in any order. Random bits bring NaNs to the minima and maxima.
    let small: Vec<T> = (0..count).map(|_| T::whole(rng.i64(-9..10))).collect();
    let any: Vec<T> = (0..count).map(|_| T::with_bits(rng.u64(..))).collect();
    let add: fn(T, T) -> T = T::plus;
    for (operator, input, identity, apply) in [
        ("add", &small, T::whole(0), add),
        ("min", &any, T::GREATEST, |a, b| if b < a { b } else { a }),
        ("max", &any, T::LEAST, |a, b| if b > a { b } else { a }),
    ] {
        let mut totals = vec![identity];
        input.iter().enumerate().for_each(|(i, &next)| totals.push(apply(totals[i], next)));
        let (data, output) = (cl.buffer(input), cl.zeroed::<T>(count + 1));
        let name = |kind: &str| format!("ferrocl_{kind}_{operator}_{}", T::NAME);
        run(cl, &name("reduce"), count, &[&data, &output]);
        assert_same_bits(&cl.read(&output)[..1], &totals[count..], &name("reduce"));
        run(cl, &name("scan_inclusive"), count, &[&data, &output]);
        assert_same_bits(
            &cl.read(&output),
            &[&totals[1..], &[T::whole(0)]].concat(),
            &name("scan_inclusive"),
        );
        run(cl, &name("scan_exclusive"), count, &[&data, &data]);
        assert_same_bits(&cl.read(&data), &totals[..count], &name("scan_exclusive"));
    }
}

fn check_sorts<T: Element>(cl: &Cl, rng: &mut Rng, count: usize) {
    let distributions: [fn(&mut Rng, usize) -> T; 7] = [
        |rng, _| T::with_bits(rng.u64(..)),
        |rng, _| T::whole(rng.i64(-3..4)),
        |_, _| T::whole(7),
        |_, index| T::whole(-(index as i64)),
        // Every order of magnitude, two tight clusters far apart, and one value with a few strays.
        |rng, _| T::with_bits(rng.u64(..) >> rng.u32(..64)),
        |rng, _| T::with_bits((rng.u64(..2) * 0x7000_0000_7000_0000) | rng.u64(..1 << 12)),
        |rng, _| T::with_bits(if rng.u32(..500) == 0 { rng.u64(..) } else { 99 }),
    ];
    for draw in distributions {
        let keys: Vec<T> = (0..count).map(|index| draw(rng, index)).collect();
        let indices: Vec<u32> = (0..count as u32).collect();
        let mut order = indices.clone();
        order.sort_by(|&a, &b| keys[a as usize].order(&keys[b as usize]));
        let sorted: Vec<T> = order.iter().map(|&index| keys[index as usize]).collect();
        let widen = |values: &[u32]| -> Vec<u64> { values.iter().map(|&value| !u64::from(value)).collect() };

        let (data, output, moved) = (cl.buffer(&keys), cl.zeroed::<T>(count), cl.zeroed::<u32>(count));
        let name = format!("ferrocl_sort_pairs_{}_uint", T::NAME);
        run(cl, &name, count, &[&data, &cl.buffer(&indices), &output, &moved]);
        assert_same_bits(&cl.read(&output), &sorted, &name);
        assert_same_bits(&cl.read(&moved), &order, &name);

        let (name, values) = (format!("ferrocl_sort_pairs_{}_ulong", T::NAME), cl.buffer(&widen(&indices)));
        run(cl, &name, count, &[&data, &values, &output, &values]);
        assert_same_bits(&cl.read(&values), &widen(&order), &name);

        let name = format!("ferrocl_sort_{}", T::NAME);
        run(cl, &name, count, &[&data, &data]);
        assert_same_bits(&cl.read(&data), &sorted, &name);
    }
}

fn check_selections<T: Element>(cl: &Cl, rng: &mut Rng, count: usize) {
    for chance in [0.0, 0.00003, 0.4, 1.0] {
        let flags: Vec<u8> = (0..count).map(|_| if rng.f64() < chance { rng.u8(1..) } else { 0 }).collect();
        let mut input: Vec<T> = (0..count).map(|_| T::with_bits(rng.u64(..))).collect();
        let (output, lengths, total) =
            (cl.zeroed::<T>(count), cl.zeroed::<u32>(count), cl.buffer(&[u64::MAX]));
        let check = |name: &str, mut wanted: Vec<T>| {
            assert_eq!(cl.read(&total), [wanted.len() as u64], "{name}");
            wanted.resize(count, T::whole(0));
            assert_same_bits(&cl.read(&output), &wanted, name);
            cl.fill(&output, T::whole(0));
        };

        let name = format!("ferrocl_compact_{}", T::NAME);
        run(cl, &name, count, &[&cl.buffer(&input), &cl.buffer(&flags), &output, &total]);
        check(&name, (0..count).filter(|&i| flags[i] != 0).map(|i| input[i]).collect());

        (1..count).filter(|&i| flags[i] == 0).for_each(|i| input[i] = input[i - 1]);
        let runs: Vec<&[T]> = input.chunk_by(|a, b| a.order(b).is_eq()).collect();
        let name = format!("ferrocl_run_length_encode_{}", T::NAME);
        run(cl, &name, count, &[&cl.buffer(&input), &output, &lengths, &total]);
        check(&name, runs.iter().map(|run| run[0]).collect());
        let wanted: Vec<u32> = runs.iter().map(|run| run.len() as u32).collect();
        assert_same_bits(&cl.read(&lengths)[..runs.len()], &wanted, &name);
    }
}

#[test]
fn reductions_and_scans_match_a_loop() {
    for_each_type!(check_folds);
}

#[test]
fn sorts_are_stable_on_any_distribution() {
    for_each_type!(check_sorts);
}

#[test]
fn compaction_and_run_lengths_write_only_what_they_keep() {
    for_each_type!(check_selections);
}

#[test]
fn the_oldest_instruction_set_gives_the_same_results() {
    in_child(&[("FERROCL_ISA", "sse")], || {
        for_each_type!(check_folds);
        for_each_type!(check_selections);
    });
}

#[test]
fn a_long_float_sum_keeps_its_accuracy() {
    let (cl, count) = (Cl::new(), 5_000_000);
    let (terms, sums) = (cl.buffer(&vec![0.1f32; count]), cl.zeroed::<f32>(count));
    for (name, index) in [("ferrocl_reduce_add_float", 0), ("ferrocl_scan_inclusive_add_float", count - 1)] {
        run(&cl, name, count, &[&terms, &sums]);
        // One running total would be 3% off.
        assert!((cl.read(&sums)[index] / 500_000.0 - 1.0).abs() < 1e-4, "{name}");
    }
}

#[test]
fn every_listed_kernel_can_be_created() {
    let cl = Cl::new();
    let names = cl.device_text(CL_DEVICE_BUILT_IN_KERNELS);
    let program = cl.try_built_in_program(&names).unwrap();
    let kernels: Vec<Kernel> = names.split(';').map(|name| program.kernel(name)).collect();
    assert_eq!(kernels.len(), 84);
    assert_eq!(cl.try_built_in_program("ferrocl_sort_int;ferrocl_sort_char").err(), Some(CL_INVALID_VALUE));
}

#[test]
fn a_bad_launch_is_refused_and_changes_nothing() {
    let cl = Cl::new();
    let input: Vec<u32> = (0..256).rev().collect();
    let (data, short, total) = (cl.buffer(&input), cl.zeroed::<u32>(63), cl.zeroed::<u64>(1));
    let (sort, compact) = (built_in(&cl, "ferrocl_sort_uint"), built_in(&cl, "ferrocl_compact_uint"));
    let (flags, shifted) = (cl.buffer(&[1u8; 256]), data.slice(32..256));
    let launch = |kernel: &Kernel, args: &[&dyn Arg]| cl.try_enqueue(kernel.args(args), Range::new([64]));
    assert_eq!(launch(&sort, &[&data, &short]), Err(CL_INVALID_KERNEL_ARGS));
    assert_eq!(launch(&sort, &[&data, &0usize]), Err(CL_INVALID_KERNEL_ARGS));
    assert_eq!(launch(&sort, &[&data, &shifted]), Err(CL_INVALID_KERNEL_ARGS));
    assert_eq!(launch(&compact, &[&data, &flags, &data, &total]), Err(CL_INVALID_KERNEL_ARGS));
    sort.args(&[&data, &data]);
    assert_eq!(cl.try_enqueue(&sort, Range::new([8, 8])), Err(CL_INVALID_WORK_DIMENSION));
    assert_eq!(cl.try_enqueue(&sort, Range::new([8]).offset([1])), Err(CL_INVALID_GLOBAL_OFFSET));
    assert_eq!(cl.read(&data), input);
}
