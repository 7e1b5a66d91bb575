//! The size of the pool, progress at every size, and the timeline.

use ferrocl_tests::driver::{in_child, scratch};
use ferrocl_tests::sys::*;
use ferrocl_tests::{Cl, Range};

use super::{Counter, Gate, driver_threads, poll, status_field};

fn computes_with(threads: cl_uint) {
    let cl = Cl::new();
    assert_eq!(cl.device_info::<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS), threads);
    assert!(driver_threads().is_empty());
    std::thread::scope(|scope| {
        for waits_by_polling in [false, true, false] {
            scope.spawn(move || {
                let cl = Cl::new();
                let counter = Counter::new(&cl, 1 << 14, 30);
                for _ in 0..20 {
                    (0..5).for_each(|_| counter.enqueue(&cl));
                    if waits_by_polling { poll(&cl) } else { cl.finish() }
                }
                assert!(counter.has_counted(&cl, 3000));
            });
        }
    });
}

#[test]
fn the_affinity_mask_sizes_the_pool() {
    in_child(&[], || {
        // SAFETY: all zeroes is an empty set, and the set has the size given.
        unsafe {
            let mut set = std::mem::zeroed();
            libc::CPU_SET(libc::sched_getcpu() as usize, &mut set);
            assert_eq!(libc::sched_setaffinity(0, size_of_val(&set), &set), 0);
        }
        computes_with(1);
    });
}

#[test]
fn more_threads_than_cores_still_compute() {
    in_child(&[("FERROCL_THREADS", "128")], || computes_with(128));
}

#[test]
fn idle_threads_sleep() {
    in_child(&[], || {
        let cl = Cl::new();
        let counter = Counter::new(&cl, 1 << 16, 100);
        counter.enqueue(&cl);
        poll(&cl);
        let _gate = Gate::new(&cl);
        counter.enqueue(&cl);
        let states = || {
            std::thread::sleep(std::time::Duration::from_millis(50));
            let state = |thread| ["State", "voluntary_ctxt_switches"].map(|name| status_field(&thread, name));
            driver_threads().into_iter().map(state).collect::<Vec<_>>()
        };
        let are_asleep = |_| {
            let first = states();
            !first.is_empty() && first.iter().all(|[state, _]| state.starts_with('S')) && first == states()
        };
        assert!((0..200).any(are_asleep));
    });
}

#[test]
fn a_group_may_wait_for_an_earlier_one() {
    let cl = Cl::new();
    let source = "kernel void chain(volatile global int *v) {
        size_t group = get_group_id(0);
        if (get_local_id(0) == 0) {
            int before = 0;
            while (group > 0 && (before = atomic_add(&v[group - 1], 0)) == 0) {}
            atomic_xchg(&v[group], before + 1);
        }
    }";
    let values = cl.zeroed::<i32>(500);
    cl.run(cl.kernel(source, "chain").args(&[&values]), Range::new([500 * 8]).local([8]));
    assert_eq!(cl.read(&values), Vec::from_iter(1..=500));
}

#[test]
fn a_repeated_launch_sees_each_change() {
    let cl = Cl::new();
    let kernel = cl.kernel("kernel void add(global int *v, int n) { v[get_global_id(0)] += n; }", "add");
    let (first, second) = (cl.zeroed::<i32>(2), cl.zeroed::<i32>(2));
    for (buffer, step, items) in [(&first, 1, 2), (&first, 10, 2), (&first, 10, 1), (&second, 10, 1)] {
        (0..3).for_each(|_| cl.enqueue(kernel.args(&[buffer, &step]), Range::new([items])));
    }
    assert_eq!((cl.read(&first), cl.read(&second)), (vec![63, 33], vec![30, 0]));
    drop(second);
    assert_eq!(cl.try_enqueue(&kernel, Range::new([1])), Err(CL_INVALID_KERNEL_ARGS));
}

#[test]
fn the_timeline_names_builds_kernels_and_transfers() {
    let path = scratch().join("time line.json");
    let output = in_child(&[("FERROCL_TRACE", path.to_str().unwrap())], || {
        let cl = Cl::new();
        let counter = Counter::new(&cl, 64, 1);
        counter.enqueue(&cl);
        assert!(counter.has_counted(&cl, 1));
    });
    if output.is_some() {
        let closed = std::fs::read_to_string(path).unwrap() + "{}]";
        let spans: Vec<serde_json::Value> = serde_json::from_str(&closed).unwrap();
        for (category, name) in
            [("build", "build"), ("compile", "count"), ("kernel", "count"), ("transfer", "read")]
        {
            assert!(
                spans.iter().any(|span| span["cat"] == category && span["name"] == name),
                "no {category}"
            );
        }
    }
}

/// Timing decides only how many launches it takes.
#[test]
fn results_stay_the_same_while_tiles_race() {
    let source = "kernel void k(global uint *out) {
        uint n = get_global_id(0) + 1, steps = 0;
        for (volatile uint seen[4]; n != 1; steps++) seen[n % 4] = n = n % 2 ? 3 * n + 1 : n / 2;
        out[get_global_id(0)] += steps;
    }";
    let folder = tempfile::tempdir().unwrap();
    in_child(&[("FERROCL_DUMP", folder.path().to_str().unwrap()), ("FERROCL_EFFORT", "")], || {
        super::set_alarm();
        let dumps = || std::fs::read_dir(std::env::var_os("FERROCL_DUMP").unwrap()).unwrap().flatten();
        let is_thorough = |name: &str| name.contains("thorough") && name.ends_with(".layout");
        let cl = Cl::new();
        let (kernel, out, mut launches) = (cl.kernel(source, "k"), cl.zeroed::<u32>(4096), 0);
        loop {
            let has_rival = launches > 0
                && dumps().filter(|file| is_thorough(&file.file_name().to_string_lossy())).count() > 1;
            (0..10).for_each(|_| cl.run(kernel.args(&[&out]), Range::new([4096])));
            launches += 10;
            if has_rival {
                break;
            }
        }
        let next = |&n: &u32| (n != 1).then_some(if n % 2 == 1 { 3 * n + 1 } else { n / 2 });
        let steps = |n| std::iter::successors(Some(n), next).count() as u32 - 1;
        assert_eq!(cl.read(&out), Vec::from_iter((1..=4096).map(|n| launches * steps(n))));
    });
}
