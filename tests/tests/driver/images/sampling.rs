//! Samplers against the spec's formulas, and coordinates that no program should use.

use ferrocl_tests::Range;

use super::*;

const MODES: [u32; 4] =
    [CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_CLAMP, CL_ADDRESS_REPEAT, CL_ADDRESS_MIRRORED_REPEAT];
const MIP_FILTER_MODE: u64 = 0x1155;
const LOD_MAX: u64 = 0x1157;

struct Sampler(cl_sampler);

impl Sampler {
    fn new(cl: &Cl, mode: u32, filter: u32, more: &[u64]) -> Sampler {
        let basics = [CL_SAMPLER_ADDRESSING_MODE, mode, CL_SAMPLER_FILTER_MODE, filter].map(u64::from);
        let properties = [&basics, more, &[0]].concat();
        // SAFETY: the properties end with a zero.
        let raw = create(|code| unsafe {
            clCreateSamplerWithProperties(cl.context, properties.as_ptr().cast(), code)
        });
        Sampler(raw.unwrap())
    }

    fn handle(&self) -> usize {
        self.0 as usize
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        // SAFETY: this object owns one reference.
        unsafe { clReleaseSampler(self.0) };
    }
}

/// The pixels that a normalised coordinate touches, with their weights. The border is left out.
fn taps(coordinate: f64, size: usize, mode: u32, filter: u32) -> Vec<(usize, f64)> {
    let size = size as i64;
    let position = coordinate * size as f64 - if filter == CL_FILTER_LINEAR { 0.5 } else { 0.0 };
    let fraction = if filter == CL_FILTER_LINEAR { position - position.floor() } else { 0.0 };
    let confine = |index: i64| match mode {
        CL_ADDRESS_CLAMP => (0..size).contains(&index).then_some(index),
        CL_ADDRESS_REPEAT => Some(index.rem_euclid(size)),
        CL_ADDRESS_MIRRORED_REPEAT => Some(index.rem_euclid(2 * size).min((-1 - index).rem_euclid(2 * size))),
        _ => Some(index.clamp(0, size - 1)),
    };
    let first = position.floor() as i64;
    let both = [(first, 1.0 - fraction), (first + 1, fraction)];
    both.into_iter().filter_map(|(index, weight)| Some((confine(index)? as usize, weight))).collect()
}

/// Scattered places, then runs that step slowly and by whole pixels as a resize does. None is on a pixel's edge.
fn places() -> Vec<[f32; 4]> {
    let scattered = (0..96).map(|i| [37, 53, 71, 0].map(|step| (i * step % 257 - 100) as f32 / 64.0));
    let runs = [128.0, 16.0]
        .into_iter()
        .flat_map(|steps| (-20..140).map(move |i| [i as f32 / steps, 0.3, 0.6, 0.0]));
    scattered.chain(runs).map(|place| place.map(|coordinate| coordinate + 1.0 / 4096.0)).collect()
}

fn samples_as_the_spec_says(image_type: u32, ty: &str, swizzle: &str, sizes: &[[usize; 3]], format: Format) {
    let cl = Cl::new();
    let source = format!(
        "kernel void look(read_only {ty} image, sampler_t sampler, global float4 *places) {{
            places[get_global_id(0)] = read_imagef(image, sampler, places[get_global_id(0)].{swizzle});
        }}"
    );
    let (look, places) = (cl.kernel(source, "look"), places());
    for &size @ [width, height, depth] in sizes {
        let channels = if format[0] == CL_R { 1 } else { 4 };
        let codes: Vec<u8> = (0..width * height * depth * channels).map(|i| (i * i % 251) as u8).collect();
        let values: Vec<f32> = codes.iter().map(|&code| f32::from(code) / 255.0).collect();
        let bytes = if format[1] == CL_FLOAT { bytemuck::cast_slice(&values) } else { &codes[..] };
        let image = try_image(&cl, format, description(image_type, size), bytes).unwrap();
        for (mode, filter) in
            MODES.into_iter().flat_map(|mode| [(mode, CL_FILTER_NEAREST), (mode, CL_FILTER_LINEAR)])
        {
            let (sampler, buffer) = (Sampler::new(&cl, mode, filter, &[]), cl.buffer(&places));
            cl.run(look.args(&[&image, &sampler.handle(), &buffer]), Range::new([places.len()]));
            for (place, colour) in places.iter().zip(cl.read(&buffer)) {
                let mut corners = vec![(0, 1.0)];
                for axis in (0..swizzle.len().min(3)).rev() {
                    let taps = if axis == 2 && image_type == CL_MEM_OBJECT_IMAGE2D_ARRAY {
                        vec![((place[2].round() as usize).min(depth - 1), 1.0)]
                    } else {
                        taps(place[axis].into(), size[axis], mode, filter)
                    };
                    let extend = |&(at, weight): &(usize, f64)| {
                        taps.iter().map(move |tap| (at * size[axis] + tap.0, weight * tap.1))
                    };
                    corners = corners.iter().flat_map(extend).collect();
                }
                for part in 0..channels {
                    let exact: f64 =
                        corners.iter().map(|c| c.1 * f64::from(values[c.0 * channels + part])).sum();
                    let error = (f64::from(colour[part]) - exact).abs();
                    assert!(
                        error < 1e-4,
                        "{size:?} {mode:#x} {filter:#x} at {place:?}: {colour:?}, not {exact}"
                    );
                }
            }
        }
    }
}

#[test]
fn lines_are_sampled_as_the_spec_says() {
    samples_as_the_spec_says(
        CL_MEM_OBJECT_IMAGE1D,
        "image1d_t",
        "x",
        &[[1, 1, 1], [16, 1, 1]],
        [CL_R, CL_UNORM_INT8],
    );
}

#[test]
fn pictures_are_sampled_as_the_spec_says() {
    let sizes = [[1, 1, 1], [2, 1, 1], [1, 3, 1], [16, 5, 1], [77, 3, 1]];
    samples_as_the_spec_says(CL_MEM_OBJECT_IMAGE2D, "image2d_t", "xy", &sizes, [CL_RGBA, CL_UNORM_INT8]);
}

#[test]
fn arrays_are_sampled_as_the_spec_says() {
    samples_as_the_spec_says(CL_MEM_OBJECT_IMAGE2D_ARRAY, "image2d_array_t", "xyzw", &[[5, 3, 2]], FLOATS);
}

#[test]
fn volumes_are_sampled_as_the_spec_says() {
    samples_as_the_spec_says(CL_MEM_OBJECT_IMAGE3D, "image3d_t", "xyzw", &[[7, 3, 4]], [CL_R, CL_FLOAT]);
}

#[test]
fn wild_coordinates_stay_inside_the_image() {
    let cl = Cl::new();
    let source = "kernel void roam(read_only image2d_t in, write_only image2d_t out, sampler_t sampler, global float *v) {
        float place = v[get_global_id(0)];
        int2 far = (int2)(as_int(place), 1);
        v[get_global_id(0)] = read_imagef(in, sampler, (float2)(place, -place)).x + read_imagef(in, far).x;
        write_imagef(out, far, 9.0f);
        write_imagef(out, far.yx, 9.0f);
    }";
    let (roam, size) = (cl.kernel(source, "roam"), [3, 3, 1]);
    let wild =
        [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e30, -1e30, 3e9, -3e9, -1e-30, f32::from_bits(3)];
    let [input, output] = [(); 2]
        .map(|()| try_image(&cl, FLOATS, description(CL_MEM_OBJECT_IMAGE2D, size), &[1f32; 36]).unwrap());
    for mode in MODES.into_iter().chain([CL_ADDRESS_NONE]) {
        let (sampler, values) = (Sampler::new(&cl, mode, CL_FILTER_LINEAR, &[]), cl.buffer(&wild));
        cl.run(roam.args(&[&input, &output, &sampler.handle(), &values]), Range::new([wild.len()]));
        assert!(cl.read(&values).iter().all(|sum| (1.0..=2.001).contains(sum)), "{mode:#x}");
    }
    assert_eq!(read::<[f32; 4]>(&cl, &output, [0; 4], size), [[1.0; 4]; 9]);
}

#[test]
fn levels_are_chosen_by_number_by_gradient_and_within_the_samplers_bounds() {
    let cl = Cl::new();
    let source = "kernel void look(read_only image2d_t image, sampler_t sampler, global float4 *out) {
        float2 middle = 0.5f;
        *out = (float4)(read_imagef(image, sampler, middle, 1.25f).x, read_imagef(image, sampler, middle, 99.0f).x,
                        read_imagef(image, sampler, middle, (float2)(0.5f, 0.0f), (float2)(0.0f, 0.125f)).x,
                        get_image_num_mip_levels(image));
    }";
    let shape = cl_image_desc { num_mip_levels: 4, ..description(CL_MEM_OBJECT_IMAGE2D, [8, 8, 1]) };
    let (look, image, out) =
        (cl.program(source, "-cl-std=CL3.0").kernel("look"), blank(&cl, FLOATS, shape), cl.zeroed::<f32>(4));
    for level in 0..4 {
        check(fill(&cl, &image, [level as f32 * 4.0; 4], [0, 0, level, 0], [8 >> level, 8 >> level, 1]));
    }
    let blending = [MIP_FILTER_MODE, CL_FILTER_LINEAR.into()];
    for (properties, expected) in [
        (&[][..], [4.0, 12.0, 8.0, 4.0]),
        (&blending, [5.0, 12.0, 8.0, 4.0]),
        (&[blending, [LOD_MAX, 1.5f32.to_bits().into()]].concat(), [5.0, 6.0, 6.0, 4.0]),
    ] {
        let sampler = Sampler::new(&cl, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST, properties);
        cl.run(look.args(&[&image, &sampler.handle(), &out]), Range::new([1]));
        assert_eq!(cl.read(&out), expected);
    }
}
