//! The application's process comes to no harm.

use std::arch::asm;
use std::sync::{Barrier, Mutex};

use ferrocl_tests::driver::in_child;
use ferrocl_tests::{Cl, Range};

use super::{Counter, Gate, driver_threads, holds_in_fork, poll, status_field};

#[test]
fn a_forked_child_computes_with_old_and_new_objects() {
    in_child(&[], || {
        let cl = Cl::new();
        let counter = Counter::new(&cl, 1 << 14, 100);
        for round in 1..=20 {
            counter.enqueue(&cl);
            poll(&cl);
            assert!(holds_in_fork(|| {
                counter.enqueue(&cl);
                poll(&cl);
                counter.has_counted(&cl, (round + 1) * 100)
            }));
        }
        assert!(holds_in_fork(|| {
            let (kernel, result) =
                (cl.kernel("kernel void k(global int *v) { *v = 7; }", "k"), cl.zeroed::<i32>(1));
            cl.run(kernel.args(&[&result]), Range::new([1]));
            cl.read(&result) == [7]
        }));
        assert!(counter.has_counted(&cl, 2000));
    });
}

#[test]
fn a_fork_with_work_in_flight_hangs_neither_side() {
    in_child(&[], || {
        let cl = Cl::new();
        let counter = Counter::new(&cl, 1 << 12, 50);
        for _ in 0..20 {
            (0..100).for_each(|_| counter.enqueue(&cl));
            // A command that was running is lost to the child, which must say so or else be right.
            // SAFETY: the queue is live.
            assert!(holds_in_fork(|| unsafe { ferrocl_tests::sys::clFinish(cl.queue) } <= 0));
        }
        assert!(counter.has_counted(&cl, 20 * 100 * 50));
    });
}

#[test]
fn children_that_two_threads_fork_at_once_can_compile() {
    in_child(&[], || {
        let (cl, start) = (Cl::new(), Barrier::new(2));
        // Work in flight makes each fork wait, so that the two overlap.
        let fork = || {
            start.wait();
            holds_in_fork(|| {
                let cl = Cl::new();
                let counter = Counter::new(&cl, 1, 3);
                counter.enqueue(&cl);
                counter.has_counted(&cl, 3)
            })
        };
        let counter = Counter::new(&cl, 1 << 12, 50);
        for _ in 0..20 {
            (0..100).for_each(|_| counter.enqueue(&cl));
            std::thread::scope(|scope| {
                let other = scope.spawn(fork);
                assert_eq!([fork(), other.join().unwrap()], [true; 2]);
            });
        }
    });
}

#[test]
fn exit_does_not_wait_for_work_in_flight() {
    let output = in_child(&[], || {
        let cl = Cl::new();
        let counter = Counter::new(&cl, 1 << 20, u32::MAX);
        counter.enqueue(&cl);
        println!("leaving");
        std::process::exit(0);
    });
    output.inspect(|output| assert!(output.stdout.ends_with(b"leaving\n") && output.stderr.is_empty()));
}

#[test]
fn a_signal_handler_may_exit_in_the_middle_of_a_compile() {
    extern "C" fn leave(_: i32) {
        // SAFETY: it has no preconditions.
        unsafe { libc::exit(0) }
    }
    let folder = tempfile::tempdir().unwrap();
    in_child(&[("FERROCL_DUMP", folder.path().to_str().unwrap())], || {
        // The first dump is written during the compile, and passes the limit on a file's size.
        let (cl, none) = (Cl::new(), libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        let counter = Counter::new(&cl, 1, 1);
        // SAFETY: the handler and the limit are valid.
        unsafe {
            libc::signal(libc::SIGXFSZ, leave as extern "C" fn(i32) as usize);
            libc::setrlimit(libc::RLIMIT_FSIZE, &none);
        }
        counter.enqueue(&cl);
        panic!("no signal came");
    });
}

#[test]
fn an_exit_handler_may_still_compute() {
    static LEFT: Mutex<Option<(Cl, Counter)>> = Mutex::new(None);
    extern "C" fn finish() {
        let (cl, counter) = LEFT.lock().unwrap().take().unwrap();
        counter.enqueue(&cl);
        poll(&cl);
        println!("right: {}", counter.has_counted(&cl, 2000));
    }
    let output = in_child(&[], || {
        // SAFETY: `finish` is a plain function. Being older than the driver's handler, it runs after that.
        unsafe { libc::atexit(finish) };
        let cl = Cl::new();
        let counter = Counter::new(&cl, 1 << 16, 1000);
        counter.enqueue(&cl);
        *LEFT.lock().unwrap() = Some((cl, counter));
    });
    output.inspect(|output| assert!(output.stdout.ends_with(b"right: true\n")));
}

/// Sets this thread's SSE control register, and returns the earlier value without its exception flags.
fn swap_float_mode(mode: u32) -> u32 {
    let mut before = 0u32;
    // SAFETY: the test does no floating-point arithmetic of its own while the mode is changed.
    unsafe { asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &mut before, in(reg) &mode) };
    before & !0x3F
}

#[test]
fn the_host_s_rounding_and_traps_do_not_reach_the_compiler() {
    // Round up, and trap on everything.
    const HOSTILE: u32 = 0x4000;
    in_child(&[("FERROCL_CACHE_SIZE", "0")], || {
        let (cl, angles) = (Cl::new(), Vec::from_iter((0..999).map(|i| (i as f32 / 99.0).to_bits())));
        let source = "kernel void k(global float *v) { float x = v[get_global_id(0)]; v[get_global_id(0)] = sin(x) + degrees(x); }";
        let [usual, hostile] = [0x1F80, HOSTILE].map(|mode| {
            let (before, values) = (swap_float_mode(mode), cl.buffer(&angles));
            cl.run(cl.kernel(source, "k").args(&[&values]), Range::new([angles.len()]));
            swap_float_mode(before);
            cl.read(&values)
        });
        assert_eq!(usual, hostile);
    });
}

#[test]
fn kernels_ignore_and_keep_the_host_s_float_mode() {
    // Flush to zero, round up, and trap on division by zero.
    const HOSTILE: u32 = 0xDDC0;
    in_child(&[], || {
        let cl = Cl::new();
        let source = "kernel void k(global float4 *v) {
            float4 x = v[get_global_id(0)];
            v[get_global_id(0)] = (float4)(x.x + x.x, x.y + 0x1p-30f, x.z / x.w, 0x1p-149f * 3.0f + 1.0f / 0.0f * 0.0f != 0.0f);
        }";
        let (one, infinity) = (0x3F80_0000u32, 0x7F80_0000);
        let usual = swap_float_mode(HOSTILE);
        let kernel = cl.kernel(source, "k");
        let results = [1, 1 << 18].map(|items| {
            let values = cl.buffer(&vec![[1, one, one, 0]; items]);
            cl.run(kernel.args(&[&values]), Range::new([items]));
            cl.read(&values)
        });
        assert_eq!(swap_float_mode(usual), HOSTILE);
        assert!(results.concat().iter().all(|result| *result == [2, one, infinity, one]));
    });
}

#[test]
fn signals_stay_the_application_s() {
    in_child(&[], || {
        let handled = || ["SigCgt", "SigIgn"].map(|name| status_field("/proc/self", name));
        let own = || status_field("/proc/thread-self", "SigBlk");
        let before = (handled(), own());
        let cl = Cl::new();
        Counter::new(&cl, 1 << 16, 100).enqueue(&cl);
        poll(&cl);
        assert_eq!((handled(), own()), before);
        let threads = driver_threads();
        assert!(!threads.is_empty());
        for thread in threads {
            let blocked = u64::from_str_radix(&status_field(thread, "SigBlk"), 16).unwrap();
            for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGCHLD, libc::SIGALRM] {
                assert_eq!(blocked >> (signal - 1) & 1, 1, "signal {signal}");
            }
        }
    });
}

#[test]
fn objects_may_be_released_while_commands_need_them() {
    let cl = Cl::new();
    let (gate, counter, result) = (Gate::new(&cl), Counter::new(&cl, 1 << 16, 10), cl.zeroed::<u32>(1 << 16));
    counter.enqueue(&cl);
    cl.copy(&counter.values, &result);
    drop(counter);
    // It would take the released buffer's memory, if that were free.
    let _other = cl.buffer(&vec![9u32; 1 << 16]);
    drop(gate);
    assert!(cl.read(&result) == vec![super::counted(10); 1 << 16]);
}
