//! Input past a limit and memory that runs out are refused, and the process goes on.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use ferrocl_tests::driver::in_child;
use ferrocl_tests::sys::*;
use ferrocl_tests::{Cl, Mem, Range, Status, check, create, status};

use super::{Counter, Gate, memory, poll};

const MIB: usize = 1 << 20;

/// Runs `body` with only so many bytes of address space beyond what the process has.
fn with_room<T>(bytes: usize, body: impl FnOnce() -> T) -> T {
    let mut usual = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the limit is a valid struct.
    assert_eq!(unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut usual) }, 0);
    // SAFETY: as above.
    let set = |limit| assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
    set(libc::rlimit { rlim_cur: (memory("VmSize") as u64 * 1024) + bytes as u64, ..usual });
    let result = body();
    set(usual);
    result
}

fn on_small_stack(body: impl FnOnce() + Send) {
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(64 << 10).spawn_scoped(scope, body).unwrap();
    });
}

fn still_computes(cl: &Cl) {
    let counter = Counter::new(cl, 1 << 12, 10);
    counter.enqueue(cl);
    poll(cl);
    assert!(counter.has_counted(cl, 10));
}

fn try_buffer(cl: &Cl, bytes: usize) -> Status<Mem> {
    // SAFETY: there is no host pointer.
    create(|code| unsafe { clCreateBuffer(cl.context, 0, bytes, null_mut(), code) }).map(|raw| Mem { raw })
}

fn nest(open: &str, core: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), core, &close.repeat(depth)].concat()
}

fn kernel_of(body: &str) -> String {
    format!("kernel void k(global int *v) {{ int x = *v; {body}; *v = x; }}")
}

#[test]
fn sources_past_a_limit_are_refused_in_little_memory_and_on_a_small_stack() {
    in_child(&[], || {
        let doubling: String = (0..40).map(|n| format!("#define M{} M{n} M{n}\n", n + 1)).collect();
        let cases = [
            (kernel_of(&format!("x = {}", nest("(", "x", ")", 100_000))), "1024"),
            (kernel_of(&nest("{", "", "}", 100_000)), "1024"),
            (kernel_of(&format!("x = x{}", " + x".repeat(100_000))), "16384"),
            (kernel_of(&format!("int {}p", "*".repeat(100_000))), "200"),
            (format!("#define F(x) x\n{}", nest("F(", "1", ")", 2000)), "512"),
            (format!("#if {}\n#endif", nest("(", "1", ")", 100_000)), "512"),
            (doubling + "#define M0\nM40", "67108864"),
            ("constant char c[1 << 29] = {[(1 << 29) - 1] = 1};".into(), "268435456"),
            (kernel_of("int big[1 << 28]; big[x] = x; x = big[v[1]]"), "16777216"),
        ];
        let cl = Cl::new();
        with_room(1024 * MIB, || {
            on_small_stack(|| {
                for (source, limit) in cases {
                    let failure = cl.try_program(source, "").err().expect(limit);
                    let reason = failure.log.lines().next().unwrap();
                    assert!(failure.code == CL_BUILD_PROGRAM_FAILURE && reason.contains(limit), "{failure}");
                }
            });
        });
        still_computes(&cl);
    });
}

#[test]
fn sources_near_a_limit_build_and_run_on_a_small_stack() {
    in_child(&[], || {
        on_small_stack(|| {
            let cl = Cl::new();
            let calls: String =
                (0..1000).map(|n| format!("int f{}(int x) {{ return f{n}(x) + 1; }}\n", n + 1)).collect();
            let chain = format!("int f0(int x) {{ return x; }}\n{calls}{}", kernel_of("x = f1000(x)"));
            let values = cl.buffer(&[1]);
            cl.run(cl.program(&chain, "-g").kernel("k").args(&[&values]), Range::new([1]));
            assert_eq!(cl.read(&values), [1001]);
            for (source, expected) in [
                (chain, 1001),
                (kernel_of(&nest("do {", "x++;", "} while (x == v[1]++ - 999);", 120)), 2),
                (kernel_of(&format!("x = {}", nest("(1 + ", "x", ")", 1000))), 1001),
                (kernel_of(&format!("x = x{}", " + x".repeat(16_000))), 16_001),
                (kernel_of(&nest("if (v[1] != x++) {", "", "}", 300)), 301),
            ] {
                let values = cl.buffer(&[1, 0]);
                cl.run(cl.kernel(source, "k").args(&[&values]), Range::new([1]));
                assert_eq!(cl.read(&values)[0], expected);
            }
        });
    });
}

#[test]
fn the_device_s_memory_runs_out_and_comes_back() {
    in_child(&[("FERROCL_MEMORY", "128")], || {
        let cl = Cl::new();
        let halves = [(); 2].map(|()| try_buffer(&cl, 64 * MIB).unwrap());
        let format = cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_FLOAT };
        // SAFETY: the context is live, and there is no host pointer.
        let others = unsafe {
            assert!(clSVMAlloc(cl.context, 0, 1, 0).is_null());
            [
                create(|code| clCreateImage2D(cl.context, 0, &mut { format }, 8, 8, 0, null_mut(), code)),
                create(|code| clCreatePipe(cl.context, 0, 4, 4, null(), code)),
                try_buffer(&cl, 1).map(|buffer| buffer.raw),
            ]
        };
        assert_eq!(others, [Err(CL_MEM_OBJECT_ALLOCATION_FAILURE); 3]);
        drop(halves);
        still_computes(&cl);
    });
}

#[test]
fn what_the_system_cannot_give_is_refused() {
    in_child(&[("FERROCL_MEMORY", "1024"), ("FERROCL_CACHE_SIZE", "0")], || {
        let cl = Cl::new();
        still_computes(&cl);
        let source = "kernel void k(global int *v) {
            volatile int own[1 << 18];
            own[v[0]] = 1;
            barrier(CLK_GLOBAL_MEM_FENCE);
            v[1] = own[v[0]];
        }";
        let (greedy, values, gate) = (cl.kernel(source, "k"), cl.zeroed::<i32>(2), Gate::new(&cl));
        let uncompiled = cl.kernel(kernel_of("x++"), "k");
        cl.enqueue(greedy.args(&[&values]), Range::new([1024]).local([1024]));
        with_room(32 * MIB, || {
            // Were the refused bytes still counted, they would fill the device.
            for _ in 0..2 {
                assert_eq!(try_buffer(&cl, 512 * MIB).err(), Some(CL_MEM_OBJECT_ALLOCATION_FAILURE));
            }
            assert_eq!(
                cl.try_program(source, "").err().map(|failure| failure.code),
                Some(CL_BUILD_PROGRAM_FAILURE)
            );
            assert_eq!(
                cl.try_enqueue(uncompiled.args(&[&values]), Range::new([1])),
                Err(CL_OUT_OF_RESOURCES)
            );
            drop(gate);
            // SAFETY: the queue is live.
            assert_eq!(unsafe { clFinish(cl.queue) }, CL_OUT_OF_RESOURCES);
        });
        assert!(try_buffer(&cl, 512 * MIB).is_ok());
        cl.run(&uncompiled, Range::new([1]));
        assert_eq!(cl.read(&values), [1, 0]);
    });
}

#[test]
fn large_input_is_refused_if_its_copy_does_not_fit() {
    extern "C" fn ignore(_: *mut c_void) {}
    in_child(&[], || {
        let (cl, mut input) = (Cl::new(), vec![b' '; 128 * MIB]);
        let (kernel, size) = (cl.kernel("kernel void k() {}", "k"), input.len());
        let start = input.as_mut_ptr().cast::<c_void>();
        // SAFETY: the handles are live, `start` spans `size` bytes, and each answer has the room stated.
        unsafe {
            let from_source = |size| {
                create(|code| {
                    clCreateProgramWithSource(cl.context, 1, &start.cast_const().cast(), &size, code)
                })
            };
            let program = from_source(size - 1).unwrap();
            with_room(32 * MIB, || {
                assert_eq!(from_source(size), Err(CL_OUT_OF_HOST_MEMORY));
                let (queue, call) = (cl.queue, Some(ignore as _));
                let native =
                    clEnqueueNativeKernel(queue, call, start, size, 0, null(), null(), 0, null(), null_mut());
                assert_eq!(status(native), Err(CL_OUT_OF_HOST_MEMORY));
                let (query, none) = (CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, null_mut());
                let count =
                    clGetKernelSubGroupInfo(kernel.raw, cl.device, query, size, start, 0, none, none.cast());
                assert_eq!(status(count), Err(CL_INVALID_VALUE));
                check(clGetProgramInfo(program, CL_PROGRAM_SOURCE, size, start, null_mut()));
            });
        }
        assert_eq!(input[size - 2..], *b" \0");
    });
}
