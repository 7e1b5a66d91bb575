//! Fills and copies on each side of the sizes at which they are shared among threads and go around the cache.

use std::ptr::{null, null_mut};

use ferrocl_tests::sys::*;
use ferrocl_tests::{Cl, Mem, Range, check, create};

fn sizes(cl: &Cl) -> [usize; 4] {
    let cache = cl.device_info::<cl_ulong>(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE) as usize;
    [128, 65536 + 128, (1 << 20) + 384, cache.min(256 << 20) + 384]
}

#[test]
fn a_fill_keeps_its_phase_and_its_bounds() {
    let cl = Cl::new();
    for size in sizes(&cl) {
        let buffer = cl.zeroed::<u8>(size + 512);
        for length in [1, 4, 128] {
            let (pattern, offset) = (Vec::from_iter(1..=length as u8), 3 * length);
            cl.fill(&buffer, 0);
            let (queue, bytes) = (cl.queue, pattern.as_ptr().cast());
            // SAFETY: the pattern has the length given.
            check(unsafe {
                clEnqueueFillBuffer(queue, buffer.raw, bytes, length, offset, size, 0, null(), null_mut())
            });
            let expected = [vec![0; offset], pattern.repeat(size / length), vec![0; 512 - offset]].concat();
            assert!(cl.read(&buffer) == expected, "{size} bytes of a pattern of {length}");
        }
    }
}

#[test]
fn a_small_new_buffer_holds_nothing_of_an_earlier_one() {
    let cl = Cl::new();
    for _ in 0..20 {
        drop(cl.buffer(&[1u32; 32]));
        let mut contents = [7u32; 32];
        // SAFETY: there is no host pointer, and the read blocks and has room for the whole buffer.
        unsafe {
            let new =
                Mem { raw: create(|code| clCreateBuffer(cl.context, 0, 128, null_mut(), code)).unwrap() };
            let to = contents.as_mut_ptr().cast();
            check(clEnqueueReadBuffer(cl.queue, new.raw, CL_TRUE, 0, 128, to, 0, null(), null_mut()));
        }
        assert_eq!(contents, [0; 32]);
    }
}

#[test]
fn a_host_pointer_needs_no_more_alignment_than_its_elements() {
    let cl = Cl::new();
    let kernel = cl.kernel("kernel void k(global int16 *v) { v[get_global_id(0)] += 3; }", "k");
    for items in [1, 1 << 20] {
        let mut values = vec![1i32; 16 * items + 1];
        let (size, start) = (64 * items, values[1..].as_mut_ptr().cast());
        // SAFETY: `values` spans the buffer, and outlives it.
        let raw =
            create(|code| unsafe { clCreateBuffer(cl.context, CL_MEM_USE_HOST_PTR, size, start, code) });
        let buffer = Mem { raw: raw.unwrap() };
        (0..3).for_each(|_| cl.run(kernel.args(&[&buffer]), Range::new([items])));
        assert!(values[0] == 1 && values[1..] == vec![10; 16 * items]);
    }
}

#[test]
fn a_copy_moves_exactly_its_bytes_at_any_alignment() {
    let cl = Cl::new();
    for size in sizes(&cl) {
        let data = Vec::from_iter(1..=251u8).repeat(size / 251 + 2);
        let (source, target) = (cl.buffer(&data), cl.zeroed::<u8>(size + 100));
        for (from, to) in [(0, 0), (5, 33), (64, 1)] {
            cl.fill(&target, 0);
            // SAFETY: the objects are live.
            check(unsafe {
                clEnqueueCopyBuffer(cl.queue, source.raw, target.raw, from, to, size, 0, null(), null_mut())
            });
            let expected = [&vec![0; to], &data[from..from + size], &vec![0; 100 - to]].concat();
            assert!(cl.read(&target) == expected, "{size} bytes from {from} to {to}");
        }
    }
}
