//! Making images, and moving their pixels.

use ferrocl_tests::Range;

use super::*;

const WORDS: Format = [CL_R, CL_UNSIGNED_INT32];

#[test]
fn bad_descriptions_get_their_own_errors() {
    let cl = Cl::new();
    let flat = || description(CL_MEM_OBJECT_IMAGE2D, [4, 4, 1]);
    let small = cl.zeroed::<u32>(15);
    for (format, shape, code) in [
        ([CL_RGBA, CL_UNORM_SHORT_565], flat(), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR),
        ([CL_Rx, CL_FLOAT], flat(), CL_IMAGE_FORMAT_NOT_SUPPORTED),
        (WORDS, cl_image_desc { image_width: 0, ..flat() }, CL_INVALID_IMAGE_SIZE),
        (WORDS, cl_image_desc { image_height: usize::MAX, ..flat() }, CL_INVALID_IMAGE_SIZE),
        (WORDS, cl_image_desc { image_type: CL_MEM_OBJECT_BUFFER, ..flat() }, CL_INVALID_IMAGE_DESCRIPTOR),
        (WORDS, cl_image_desc { image_row_pitch: 16, ..flat() }, CL_INVALID_IMAGE_DESCRIPTOR),
        (WORDS, cl_image_desc { num_mip_levels: 4, ..flat() }, CL_INVALID_IMAGE_DESCRIPTOR),
        (WORDS, cl_image_desc { buffer: small.raw, ..flat() }, CL_INVALID_IMAGE_SIZE),
        (
            WORDS,
            cl_image_desc { buffer: small.raw, image_row_pitch: 1 << 63, ..flat() },
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
        ),
    ] {
        assert_eq!(try_image::<u8>(&cl, format, shape, &[]).err(), Some(code));
    }
    let image = blank(&cl, WORDS, flat());
    for (origin, region) in [
        ([3, 0, 0, 0], [2, 1, 1]),
        ([usize::MAX, 0, 0, 0], [2, 1, 1]),
        ([0; 4], [1, 0, 1]),
        ([0; 4], [1, 1, 2]),
    ] {
        assert_eq!(fill(&cl, &image, [0; 4], origin, region), CL_INVALID_VALUE);
    }
}

#[test]
fn an_image_shares_a_buffer_at_a_pitch() {
    let cl = Cl::new();
    let buffer = cl.zeroed::<u32>(6);
    let shape = cl_image_desc {
        buffer: buffer.raw,
        image_row_pitch: 12,
        ..description(CL_MEM_OBJECT_IMAGE2D, [2, 2, 1])
    };
    let image = blank(&cl, WORDS, shape);
    check(fill(&cl, &image, [7; 4], [0; 4], [2, 2, 1]));
    let source = "kernel void add(read_write image2d_t image) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imageui(image, at, read_imageui(image, at) + at.x + 10 * at.y);
    }";
    cl.run(cl.program(source, "-cl-std=CL3.0").kernel("add").args(&[&image]), Range::new([3, 3]));
    assert_eq!(cl.read(&buffer), [7, 8, 0, 17, 18, 0]);
}

#[test]
fn the_layers_of_a_line_array_copy_to_the_rows_of_a_picture() {
    let cl = Cl::new();
    let shape = cl_image_desc {
        image_row_pitch: 8,
        image_slice_pitch: 16,
        ..description(CL_MEM_OBJECT_IMAGE1D_ARRAY, [2, 1, 3])
    };
    let lines = try_image(&cl, WORDS, shape, &[1, 2, 0, 0, 3, 4, 0, 0, 5, 6, 0, 0]).unwrap();
    let picture = try_image(&cl, WORDS, description(CL_MEM_OBJECT_IMAGE2D, [3, 2, 1]), &[0; 6]).unwrap();
    let [from, to, region] = [&[0usize, 1, 0], &[1, 0, 0], &[2, 2, 1]].map(|numbers| numbers.as_ptr());
    // SAFETY: the handles are live, and each array has three numbers.
    check(unsafe {
        clEnqueueCopyImage(cl.queue, lines.raw, picture.raw, from, to, region, 0, null(), null_mut())
    });
    assert_eq!(read::<u32>(&cl, &picture, [0; 4], [3, 2, 1]), [0, 3, 4, 0, 5, 6]);
}

#[test]
fn pixels_index_a_private_array() {
    let cl = Cl::new();
    let source = "kernel void tally(read_only image1d_t image, global int *out) {
        int counts[40] = { 0 };
        for (int x = 0; x < get_image_width(image); x++) counts[read_imageui(image, x).x]++;
        out[get_global_id(0)] = counts[get_global_id(0)];
    }";
    let image =
        try_image(&cl, WORDS, description(CL_MEM_OBJECT_IMAGE1D, [5, 1, 1]), &[2, 0, 2, 39, 2]).unwrap();
    let out = cl.zeroed::<i32>(3);
    cl.run(cl.kernel(source, "tally").args(&[&image, &out]), Range::new([3]));
    assert_eq!(cl.read(&out), [1, 0, 3]);
}
