//! The driver's memory stays bounded, however long the application runs.

use std::fs::File;
use std::io::read_to_string;
use std::time::Duration;

use ferrocl_tests::Cl;
use ferrocl_tests::driver::{in_child, scratch};

use super::{Counter, Gate, memory, set_alarm, threads_named};

#[test]
fn a_flood_of_launches_takes_bounded_memory_and_may_wait_for_its_sender() {
    in_child(&[("FERROCL_EFFORT", "quick")], || {
        let cl = Cl::new();
        let counter = Counter::new(&cl, 1, 1000);
        let gate = Gate::new(&cl);
        (0..10_000).for_each(|_| counter.enqueue(&cl));
        drop(gate);
        cl.finish();
        let before = memory("VmHWM");
        (0..190_000).for_each(|_| counter.enqueue(&cl));
        assert!(memory("VmHWM") - before < 32 << 10);
        assert!(counter.has_counted(&cl, 200_000 * 1000));
    });
}

#[test]
fn memory_stays_flat_with_quick_code() {
    memory_stays_flat("quick");
}

#[test]
fn memory_stays_flat_with_thorough_code() {
    memory_stays_flat("thorough");
}

/// The effort is fixed, since the pages that a background compile touches at a time of its own would seem a leak.
fn memory_stays_flat(effort: &str) {
    in_child(&[("FERROCL_CACHE_SIZE", "0"), ("FERROCL_EFFORT", effort)], || {
        let work = |round: u32| {
            for cycle in 0..50 {
                let cl = Cl::new();
                let counter = Counter::new(&cl, 64, round + cycle);
                for _ in 0..100 {
                    (0..10).for_each(|_| counter.enqueue(&cl));
                    cl.finish();
                }
            }
            memory("RssAnon")
        };
        let (_, warm, last) = (work(1), work(2), work(3).max(work(4)));
        assert!(last - warm < 1024, "it grew from {warm} to {last} kB");
    });
}

/// The KiB that `malloc` has given out and not had back, whichever threads asked and whatever it keeps for later.
fn heap_in_use() -> i64 {
    // SAFETY: it has no preconditions.
    let heap = unsafe { libc::mallinfo2() };
    (heap.uordblks + heap.hblkhd) as i64 >> 10
}

/// Launches a new kernel until the timeline shows its second compile, and says whether that was in the background.
fn heat_a_kernel(timeline: &File) -> bool {
    const COMPILER: &str = "ferrocl-compile";
    let (cl, mut spans) = (Cl::new(), String::new());
    let counter = Counter::new(&cl, 64, 1000);
    while spans.matches(r#""cat":"compile""#).count() < 2 {
        // An enqueue after a launch that was held up would wait for the compile, so few enqueues follow a launch.
        let gate = Gate::new(&cl);
        (0..200).for_each(|_| counter.enqueue(&cl));
        drop(gate);
        cl.finish();
        spans += &read_to_string(timeline).unwrap();
    }
    while !threads_named(|name| name == COMPILER).is_empty() {
        std::thread::sleep(Duration::from_millis(1));
    }
    (spans + &read_to_string(timeline).unwrap()).contains(COMPILER)
}

/// Timing decides only how many kernels it takes: memory is read after a set number of compiles, with none running.
#[test]
fn memory_stays_flat_with_background_compiles() {
    let path = scratch().join("background compiles.json");
    let settings = [
        ("FERROCL_CACHE_SIZE", "0"),
        ("FERROCL_EFFORT", ""),
        ("FERROCL_THREADS", "1"),
        ("FERROCL_TRACE", path.to_str().unwrap()),
    ];
    in_child(&settings, || {
        set_alarm();
        let path = std::env::var_os("FERROCL_TRACE").unwrap();
        let timeline = File::options().create(true).append(true).read(true).open(path).unwrap();
        let after = |compiles| {
            (0..compiles).for_each(|_| while !heat_a_kernel(&timeline) {});
            heap_in_use()
        };
        let (warm, last) = (after(10), after(40));
        assert!(last - warm < 256, "it grew from {warm} to {last} KiB");
    });
}
