//! In every format, kernels and the host agree on what a colour is.

use ferrocl_tests::Range;

use super::*;

const SOURCE: &str = "
    kernel void paint(write_only image2d_t image, global const T *colours) {
        WRITE(image, (int2)(get_global_id(0), 0), colours[get_global_id(0)]);
    }
    kernel void look(read_only image2d_t image, global T *colours) {
        colours[get_global_id(0)] = READ(image, (int2)(get_global_id(0), 0));
    }";

fn supported(cl: &Cl) -> Vec<Format> {
    let (mut formats, mut count) = (vec![[0; 2]; 256], 0);
    let out = formats.as_mut_ptr().cast();
    // SAFETY: there is room for 256 formats of two `cl_uint`s.
    check(unsafe { clGetSupportedImageFormats(cl.context, 0, CL_MEM_OBJECT_IMAGE2D, 256, out, &mut count) });
    formats.truncate(count as usize);
    formats
}

#[test]
fn a_kernel_writes_what_a_fill_does_and_reads_what_writes_the_same() {
    let cl = Cl::new();
    let reals = [0.0, 1.0, -1.0, 0.25, 0.002, 0.7, -0.3, 2.0, -9.0, 1e9, 0.999].map(f32::to_bits);
    let whole = [0, 1, -1, 127, 128, 255, 256, -129, 40_000, 70_000, i32::MIN].map(|value| value as u32);
    let classes =
        [("f", "float4", reals), ("i", "int4", whole), ("ui", "uint4", whole)].map(|(suffix, ty, values)| {
            let program = cl
                .program(SOURCE, &format!("-DT={ty} -DREAD=read_image{suffix} -DWRITE=write_image{suffix}"));
            let colours: Vec<[u32; 4]> =
                (0..19).map(|i| [0, 3, 5, 7].map(|step| values[(i + step) % 11])).collect();
            (program.kernel("paint"), program.kernel("look"), colours)
        });
    let formats = supported(&cl);
    assert!(formats.len() > 80);
    for format in formats {
        let (paint, look, colours) = &classes[match format[1] {
            CL_SIGNED_INT8..=CL_SIGNED_INT32 => 1,
            CL_UNSIGNED_INT8..=CL_UNSIGNED_INT32 => 2,
            _ => 0,
        }];
        let (size, range) = ([colours.len(), 1, 1], Range::new([colours.len()]));
        let [filled, painted, repainted] =
            [(); 3].map(|()| blank(&cl, format, description(CL_MEM_OBJECT_IMAGE2D, size)));
        for (x, &colour) in colours.iter().enumerate() {
            check(fill(&cl, &filled, colour, [x, 0, 0, 0], [1; 3]));
        }
        let buffer = cl.buffer(colours);
        cl.enqueue(paint.args(&[&painted, &buffer]), range);
        cl.enqueue(look.args(&[&filled, &buffer]), range);
        cl.enqueue(paint.args(&[&repainted, &buffer]), range);
        let [filled, painted, repainted] =
            [filled, painted, repainted].map(|image| read::<u128>(&cl, &image, [0; 4], size));
        assert_eq!(painted, filled, "{format:x?}");
        assert_eq!(repainted, filled, "{format:x?}");
    }
}

#[test]
fn missing_channels_and_the_border_read_as_the_spec_says() {
    let cl = Cl::new();
    let source = "kernel void look(read_only image2d_t image, global float4 *colours) {
        const sampler_t bordered = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
        colours[get_global_id(0)] = read_imagef(image, bordered, (int2)(get_global_id(0), 0));
    }";
    let (look, colours) = (cl.kernel(source, "look"), cl.zeroed::<[f32; 4]>(2));
    for (order, inside, border) in [
        (CL_R, [1.0, 0.0, 0.0, 1.0], [0.0, 0.0, 0.0, 1.0]),
        (CL_A, [0.0, 0.0, 0.0, 1.0], [0.0; 4]),
        (CL_RA, [1.0, 0.0, 0.0, 0.0], [0.0; 4]),
        (CL_BGRA, [0.0, 0.0, 1.0, 1.0], [0.0; 4]),
        (CL_INTENSITY, [1.0; 4], [0.0; 4]),
        (CL_LUMINANCE, [1.0; 4], [0.0, 0.0, 0.0, 1.0]),
    ] {
        let shape = description(CL_MEM_OBJECT_IMAGE2D, [1; 3]);
        let image = try_image(&cl, [order, CL_UNORM_INT8], shape, &[255u8, 0, 0, 255]).unwrap();
        cl.run(look.args(&[&image, &colours]), Range::new([2]));
        assert_eq!(cl.read(&colours), [inside, border], "{order:#x}");
    }
}
