//! Kernels at the edges of what the vectoriser may assume.

use ferrocl_tests::{Cl, Local, Range, driver};

fn in_tiles(shape: &str, body: impl FnOnce(&Cl)) {
    driver::in_child(&[("FERROCL_EFFORT", "thorough"), ("FERROCL_WIDTH", shape)], || body(&Cl::new()));
}

#[test]
fn a_grouped_load_follows_a_store_that_waits_for_its_own_group() {
    let source = "kernel void k(global uchar *bytes, global uint *out) {
        size_t i = get_global_id(0);
        global uint *words = (global uint *)bytes;
        bytes[16 * i] = 1;
        uint third = words[4 * i + 2];
        bytes[16 * i + 4] = 2;
        out[i] = third + words[4 * i];
    }";
    in_tiles("8", |cl| {
        let (bytes, out) = (cl.zeroed::<u8>(16 * 64), cl.zeroed::<u32>(64));
        cl.run(cl.kernel(source, "k").args(&[&bytes, &out]), Range::new([64]));
        assert_eq!(cl.read(&out), [1; 64]);
    });
}

#[test]
fn an_idle_row_whose_index_has_wrapped_reads_nothing_outside_the_arena() {
    let source = "kernel void k(global int *v, global uint *bounds, local int *a, local int *b) {
        uint x = get_local_id(0), y = get_local_id(1), up = y - bounds[0];
        int *tile = bounds[1] ? a : b;
        tile[y * 16 + x] = v[y * 16 + x];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (up < bounds[2]) v[y * 16 + x] = tile[up * 16 + 3];
    }";
    in_tiles("8x2x4", |cl| {
        let (values, bounds) = (cl.buffer(&Vec::from_iter(0..256)), cl.buffer(&[1, 1, 15]));
        let kernel = cl.program(source, "-cl-std=CL2.0").kernel("k");
        cl.run(
            kernel.args(&[&values, &bounds, &Local(1024), &Local(1024)]),
            Range::new([16, 16]).local([16, 16]),
        );
        assert_eq!(
            cl.read(&values),
            Vec::from_iter((0..256).map(|i| if i < 16 { i } else { i / 16 * 16 - 13 }))
        );
    });
}

#[test]
fn an_index_that_is_hoisted_above_its_guard_may_wrap_in_the_first_lane() {
    let source = "kernel void k(global uchar *in, global int *m, global uint *out) {
        uint x = get_global_id(0), left = x - m[0], sum = 0;
        for (int j = 0; j < m[1]; j++) {
            if (left < 14) sum += in[left * 2];
            out[16 + j * 16 + x] = sum;
        }
        out[x] = sum;
    }";
    in_tiles("16", |cl| {
        let (bytes, bounds, out) =
            (cl.buffer(&Vec::from_iter(0..32u8)), cl.buffer(&[1, 3]), cl.zeroed::<u32>(64));
        cl.run(cl.kernel(source, "k").args(&[&bytes, &bounds, &out]), Range::new([16]));
        assert_eq!(
            cl.read(&out)[..16],
            Vec::from_iter((0..16).map(|x| if (1..15).contains(&x) { 6 * (x - 1) } else { 0 }))
        );
    });
}

#[test]
fn a_scan_keeps_its_order_after_a_loop_in_which_batches_take_turns() {
    let source = "kernel void k(global int *v, global int *out, int n) {
        int sum = 0;
        for (int i = get_global_id(0); i < n; i += get_global_size(0)) sum += v[i];
        out[get_global_id(0)] = work_group_scan_inclusive_add(sum);
    }";
    in_tiles("8", |cl| {
        let (values, out) = (cl.buffer(&[1; 3 * 256 + 20]), cl.zeroed::<i32>(256));
        let kernel = cl.program(source, "-cl-std=CL3.0").kernel("k");
        cl.run(kernel.args(&[&values, &out, &(values.len as i32)]), Range::new([256]).local([256]));
        assert_eq!(cl.read(&out), Vec::from_iter((1..=256).map(|items| 3 * items + items.min(20))));
    });
}

#[test]
fn a_reduction_counts_the_batches_that_leave_a_loop_first() {
    let source = "kernel void k(global int *v, global int *out, int n) {
        int sum = 0;
        for (int i = get_global_id(0); i < n; i += get_global_size(0)) sum += v[i];
        out[get_global_id(0)] = work_group_reduce_add(sum);
    }";
    in_tiles("8", |cl| {
        let (values, out) = (cl.buffer(&[1; 3 * 256 + 20]), cl.zeroed::<i32>(256));
        let kernel = cl.program(source, "-cl-std=CL3.0").kernel("k");
        cl.run(kernel.args(&[&values, &out, &(values.len as i32)]), Range::new([256]).local([256]));
        assert_eq!(cl.read(&out), [3 * 256 + 20; 256]);
    });
}

#[test]
fn a_loop_that_rereads_its_bound_beside_an_atomic_is_not_taken_to_wait() {
    const SOURCE: &str = "
        kernel void search(global uint *found, global const uint *limits) {
            uint id = get_global_id(0);
            for (uint i = 0; i < limits[0]; i++) {
                uint x = id * 1000 + i;
                for (int round = 0; round < 12; round++) x = rotate(x * 0x9E3779B1u, 13u) ^ x;
                volatile uint one = 1;
                if (x == limits[1] && atomic_add(found, one) == 0) found[1] = id * 1000 + i;
            }
        }";
    let dumps = tempfile::tempdir().unwrap();
    let search = || {
        let hash = (0..12).fold(77_005u32, |x, _| x.wrapping_mul(0x9E37_79B1).rotate_left(13) ^ x);
        let cl = Cl::new();
        let (found, limits) = (cl.zeroed::<u32>(2), cl.buffer(&[10, hash]));
        cl.run(cl.kernel(SOURCE, "search").args(&[&found, &limits]), Range::new([256]));
        assert_eq!(cl.read(&found), [1, 77_005]);
    };
    if driver::in_child(&[("FERROCL_DUMP", dumps.path().to_str().unwrap())], search).is_some() {
        let mut files = std::fs::read_dir(&dumps).unwrap().map(|file| file.unwrap().path());
        let layout =
            files.find(|path| path.extension().is_some_and(|extension| extension == "layout")).unwrap();
        assert!(!std::fs::read_to_string(layout).unwrap().contains("width: 1,"));
    }
}

#[test]
fn a_single_work_item_cycles_through_a_private_key() {
    let source = "kernel void k(global uchar *bytes, global uint *size) {
        const uint key = 0x04030201;
        for (uint i = 0, end = *size; i < end; i++) bytes[i] ^= ((const uchar *)&key)[i % 4];
    }";
    in_tiles("1", |cl| {
        let (bytes, size) = (cl.zeroed::<u8>(300), cl.buffer(&[300]));
        cl.run(cl.kernel(source, "k").args(&[&bytes, &size]), Range::new([1]));
        assert_eq!(cl.read(&bytes), [1, 2, 3, 4].repeat(75));
    });
}

#[test]
fn a_lock_whose_answer_passes_through_memory_is_still_a_lock() {
    let source = "kernel void k(global int *lock, global volatile int *count, int i, int j) {
        int got[8];
        for (int slot = 0; slot < 8; slot++) got[slot] = 1;
        do got[i] = atomic_cmpxchg(lock, 0, 1); while (got[j]);
        ++*count;
        atomic_xchg(lock, 0);
    }";
    driver::in_child(&[], || {
        let cl = Cl::new();
        let (lock, count) = (cl.zeroed::<i32>(1), cl.zeroed::<i32>(1));
        cl.run(cl.kernel(source, "k").args(&[&lock, &count, &2, &2]), Range::new([64]).local([64]));
        assert_eq!(cl.read(&count), [64]);
    });
}

#[test]
fn a_long_chain_of_pointers_reaches_each_link() {
    let steps = "p += step; sum += *p;".repeat(50);
    let source = format!(
        "kernel void k(global const int *p, global int *out) {{
            int step = out[get_global_id(0)], sum = 0;
            {steps}
            out[get_global_id(0)] = sum;
        }}"
    );
    in_tiles("8", |cl| {
        let (values, out) = (cl.buffer(&Vec::from_iter(0..1000)), cl.buffer(&Vec::from_iter(0..19)));
        cl.run(cl.kernel(source, "k").args(&[&values, &out]), Range::new([19]));
        assert_eq!(cl.read(&out), Vec::from_iter((0..19).map(|step| step * 1275)));
    });
}

#[test]
fn groups_of_one_keep_their_local_memory_apart() {
    let source = "kernel void k(global int *out) {
        local int steps[8], count;
        count = 0;
        for (int i = get_local_id(0); i < 8; i += get_local_size(0)) steps[i] = get_group_id(0) * i;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_add(&count, steps[get_group_id(0) % 8]);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = work_group_reduce_add(count);
    }";
    in_tiles("8x2", |cl| {
        let (kernel, out) = (cl.program(source, "-cl-std=CL2.0").kernel("k"), cl.zeroed::<i32>(37));
        cl.run(kernel.args(&[&out]), Range::new([37]).local([1]));
        assert_eq!(cl.read(&out), Vec::from_iter((0..37).map(|group| group * (group % 8))));
    });
}

#[test]
fn a_barrier_in_a_group_of_one_still_orders_memory() {
    let source = "kernel void k(global atomic_int *lock, global int *sum) {
        for (int round = 0; round < 20000; round++) {
            while (atomic_exchange_explicit(lock, 1, memory_order_relaxed));
            barrier(CLK_GLOBAL_MEM_FENCE);
            ++*sum;
            barrier(CLK_GLOBAL_MEM_FENCE);
            atomic_store_explicit(lock, 0, memory_order_relaxed);
        }
    }";
    let cl = Cl::new();
    let (lock, sum) = (cl.zeroed::<i32>(1), cl.zeroed::<i32>(1));
    cl.run(cl.program(source, "-cl-std=CL2.0").kernel("k").args(&[&lock, &sum]), Range::new([16]).local([1]));
    assert_eq!(cl.read(&sum), [16 * 20000]);
}
