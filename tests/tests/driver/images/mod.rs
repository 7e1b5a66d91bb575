//! Images and samplers.

mod blocks;
mod commands;
mod formats;
mod sampling;

use std::ptr::{null, null_mut};

use bytemuck::Pod;
use ferrocl_tests::sys::*;
use ferrocl_tests::{Cl, Mem, Status, check, create};

type Format = [u32; 2];

const FLOATS: Format = [CL_RGBA, CL_FLOAT];

/// The third size is the depth or the number of layers.
fn description(image_type: u32, [width, height, slices]: [usize; 3]) -> cl_image_desc {
    cl_image_desc {
        image_type,
        image_width: width,
        image_height: height,
        image_depth: slices,
        image_array_size: slices,
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: null_mut(),
    }
}

/// Empty `pixels` leave the image undefined.
fn try_image<T: Pod>(cl: &Cl, format: Format, description: cl_image_desc, pixels: &[T]) -> Status<Mem> {
    let (flags, host) = if pixels.is_empty() { (0, null()) } else { (CL_MEM_COPY_HOST_PTR, pixels.as_ptr()) };
    // SAFETY: a format is two `cl_uint`s, and each test passes all the pixels that it describes.
    let raw = create(|code| unsafe {
        clCreateImage(cl.context, flags, format.as_ptr().cast(), &description, host.cast_mut().cast(), code)
    })?;
    Ok(Mem { raw })
}

fn blank(cl: &Cl, format: Format, description: cl_image_desc) -> Mem {
    try_image::<u8>(cl, format, description, &[]).unwrap()
}

/// `T` is at least as large as a pixel.
fn read<T: Pod>(cl: &Cl, image: &Mem, origin: [usize; 4], region: [usize; 3]) -> Vec<T> {
    let mut pixels = bytemuck::zeroed_vec::<T>(region.iter().product());
    let (origin, region, out) = (origin.as_ptr(), region.as_ptr(), pixels.as_mut_ptr().cast());
    // SAFETY: the read blocks, and there is room for the region.
    check(unsafe {
        clEnqueueReadImage(cl.queue, image.raw, CL_TRUE, origin, region, 0, 0, out, 0, null(), null_mut())
    });
    pixels
}

fn fill<T: Pod>(cl: &Cl, image: &Mem, colour: [T; 4], origin: [usize; 4], region: [usize; 3]) -> cl_int {
    let (colour, origin, region) = (colour.as_ptr().cast(), origin.as_ptr(), region.as_ptr());
    // SAFETY: the driver copies the three arrays during the call.
    unsafe { clEnqueueFillImage(cl.queue, image.raw, colour, origin, region, 0, null(), null_mut()) }
}
