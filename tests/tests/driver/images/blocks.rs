//! The block reads and writes of `cl_intel_subgroups`.

use ferrocl_tests::sys::*;
use ferrocl_tests::{Cl, Range};

use super::{description, read, try_image};

const SOURCE: &str = "__attribute__((intel_reqd_sub_group_size(4)))
kernel void move(read_only image2d_t from, write_only image2d_t to, int2 source, int2 destination) {
    intel_sub_group_block_write2(to, destination, intel_sub_group_block_read2(from, source));
}";

/// Moves one block between two images of two rows, and gives the second.
fn moved<T: bytemuck::Pod>(channel: u32, pixels: &[T], source: [i32; 2], destination: [i32; 2]) -> Vec<T> {
    let (cl, size) = (Cl::new(), [pixels.len() / 2, 2, 1]);
    let [from, to] = [pixels, &vec![T::zeroed(); pixels.len()]].map(|pixels| {
        try_image(&cl, [CL_R, channel], description(CL_MEM_OBJECT_IMAGE2D, size), pixels).unwrap()
    });
    cl.run(cl.kernel(SOURCE, "move").args(&[&from, &to, &source, &destination]), Range::new([4]).local([4]));
    read(&cl, &to, [0; 4], size)
}

#[test]
fn reads_clamp_to_the_edge_and_writes_outside_are_dropped() {
    let words = Vec::from_iter(1..=8u32);
    assert_eq!(moved(CL_UNSIGNED_INT32, &words, [-4, 1], [0, 0]), [5, 5, 6, 7, 5, 5, 6, 7]);
    assert_eq!(moved(CL_UNSIGNED_INT32, &words, [0, 0], [8, 1]), [0, 0, 0, 0, 0, 0, 1, 2]);
}

#[test]
fn a_row_of_bytes_need_not_be_whole_words() {
    let bytes = Vec::from_iter(1..=12u8);
    assert_eq!(moved(CL_UNSIGNED_INT8, &bytes, [0, 0], [0, 0]), bytes);
}
