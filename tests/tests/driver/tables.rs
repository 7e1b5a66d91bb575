//! Look-ups that the vectoriser serves from registers.

use ferrocl_tests::{Cl, Range, driver};

const ITEMS: usize = 203;
const SOURCE: &str = "
    kernel void look_up(global const T *table, global const int *places, global T *out) {
        int id = get_global_id(0), place = places[id];
        if (id % 7 == 3) return;
        out[2 * id] = table[place];
        out[2 * id + 1] = table[place + 1];
    }";

fn looks_up_every_size(cl: &Cl) {
    for (ty, size) in [("uchar", 1), ("short", 2), ("float", 4)] {
        let new_kernel = || cl.program(SOURCE, &format!("-DT={ty}")).kernel("look_up");
        // Each kernel meets tables of two sizes, and must not take one for the other.
        let kernels = [(); 7].map(|()| new_kernel());
        let sizes = [9, 32, 68, 128, 200, 511, 512].into_iter().chain([516, 9, 32, 200, 68, 512, 128]);
        for (kernel, bytes) in kernels.iter().cycle().zip(sizes) {
            let (entries, table) = (bytes / size, Vec::from_iter((0..bytes).map(|at| (at * 7 % 113) as u8)));
            let places = Vec::from_iter((0..ITEMS).map(|id| ((entries - 2) + id * 37) % (entries - 1)));
            let indices = cl.buffer(&Vec::from_iter(places.iter().map(|&place| place as i32)));
            let (buffer, out) = (cl.buffer(&table), cl.zeroed::<u8>(2 * size * ITEMS));
            cl.run(kernel.args(&[&buffer, &indices, &out]), Range::new([ITEMS]));
            for (id, pair) in cl.read(&out).chunks(2 * size).enumerate() {
                let expected = if id % 7 == 3 { &[0; 8] } else { &table[places[id] * size..] };
                assert_eq!(pair, &expected[..2 * size], "item {id}, {bytes} bytes of {ty}");
            }
        }
    }
}

#[test]
fn buffers_in_wide_tiles() {
    let settings = [("FERROCL_EFFORT", "thorough"), ("FERROCL_WIDTH", "32")];
    driver::in_child(&settings, || looks_up_every_size(&Cl::new()));
}

#[test]
fn buffers_in_narrow_tiles_with_avx2() {
    let settings = [("FERROCL_EFFORT", "thorough"), ("FERROCL_WIDTH", "4x2"), ("FERROCL_ISA", "avx2")];
    driver::in_child(&settings, || looks_up_every_size(&Cl::new()));
}

#[test]
fn a_string_and_a_local_array_that_changes() {
    let source = "kernel void k(global uchar *text) {
        local int turned[32];
        int id = get_local_id(0);
        turned[id] = text[id];
        for (int round = 0; round < 3; round++) {
            barrier(CLK_LOCAL_MEM_FENCE);
            int next = turned[turned[id]];
            barrier(CLK_LOCAL_MEM_FENCE);
            turned[id] = next;
        }
        text[id] = \"0123456789abcdefghijklmnopqrstuv\"[turned[id]];
    }";
    driver::in_child(&[("FERROCL_EFFORT", "thorough")], || {
        let cl = Cl::new();
        let text = cl.buffer(&Vec::from_iter((0..32u8).map(|id| (id + 3) % 32)));
        cl.run(cl.kernel(source, "k").args(&[&text]), Range::new([32]).local([32]));
        assert_eq!(cl.read(&text), b"opqrstuv0123456789abcdefghijklmn");
    });
}

/// The buffer is too large for a table.
fn resamples(cl: &Cl) {
    const BYTES: usize = 4096;
    let source = "kernel void k(global const T *from, global T *out, float start, float step, int last) {
        int id = get_global_id(0), place = clamp((int)fabs(start + id * step), 0, last);
        if (id % 100 == 40) return;
        out[2 * id] = from[place];
        out[2 * id + 1] = from[place + 1];
    }";
    let bytes = Vec::from_iter((0..BYTES).map(|at| (at * 7 % 113) as u8));
    let from = cl.buffer(&bytes);
    for (ty, size) in [("uchar", 1), ("short", 2), ("float", 4)] {
        let (kernel, last) = (cl.program(source, &format!("-DT={ty}")).kernel("k"), BYTES / size - 2);
        let end = last as f32;
        for (start, step) in
            [(0.0, 0.5), (end - 99.0, 1.25), (end, -1.75), (-20.0, 1.0), (3.0, 2.0), (0.0, 8.375)]
        {
            let out = cl.zeroed::<u8>(2 * size * ITEMS);
            cl.run(kernel.args(&[&from, &out, &start, &step, &(last as i32)]), Range::new([ITEMS]));
            for (id, pair) in cl.read(&out).chunks(2 * size).enumerate() {
                let place = last.min(f32::abs(start + id as f32 * step) as usize);
                let expected = if id % 100 == 40 { &[0; 8] } else { &bytes[place * size..] };
                assert_eq!(pair, &expected[..2 * size], "item {id} of {ty} from {start} by {step}");
            }
        }
    }
}

#[test]
fn neighbours_in_a_large_buffer() {
    driver::in_child(&[("FERROCL_EFFORT", "thorough"), ("FERROCL_WIDTH", "16")], || resamples(&Cl::new()));
}

#[test]
fn neighbours_in_wide_vectors() {
    driver::in_child(&[("FERROCL_EFFORT", "thorough"), ("FERROCL_WIDTH", "32")], || resamples(&Cl::new()));
}
