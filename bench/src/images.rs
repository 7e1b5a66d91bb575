//! Kernels on images.

use ferrocl_tests::sys::{CL_R, CL_RGBA};

use crate::catalogue::{Case, Section, from_files};
use crate::prelude::*;

const ALL: &[Entry] = entries![
    copy_rgba8,
    blur_rgba8,
    laplace_float,
    resize_linear,
    rotate_repeating,
    grade_colours,
    project_volume
];

pub fn cases() -> Vec<Case> {
    from_files(Section::Images, "images", ALL).collect()
}

fn rgba8(size: [usize; 2]) -> Argument {
    bytes(4 * size[0] * size[1]).image(CL_RGBA, size)
}

fn rgba8_output(size: [usize; 2]) -> Argument {
    output::<u8>(4 * size[0] * size[1]).image(CL_RGBA, size)
}

fn copy_rgba8() -> Launch {
    let size = [1280, 720];
    launch(Range::new(size), [rgba8(size), rgba8_output(size)]).within_steps(1)
}

fn blur_rgba8() -> Launch {
    let size = [501, 333];
    launch(Range::new(size).covered_by([16, 16]), [rgba8(size), rgba8_output(size), int(2)]).within_steps(1)
}

fn laplace_float() -> Launch {
    let size @ [w, h] = [1024, 512];
    launch(
        Range::new(size).local([8, 8]),
        [floats(w * h).image(CL_R, size), output::<f32>(w * h).image(CL_R, size)],
    )
}

fn resize_linear() -> Launch {
    let size = [1000, 563];
    launch(Range::new(size), [rgba8([640, 360]), rgba8_output(size)]).within_steps(1)
}

fn rotate_repeating() -> Launch {
    let size = [768, 512];
    let arguments = [rgba8([256, 256]), rgba8_output(size), value(0.6f32), value(0.8f32)];
    launch(Range::new(size).local([16, 16]), arguments).within_steps(1)
}

fn grade_colours() -> Launch {
    let size @ [w, h] = [1201, 801];
    let [from, to] = [floats(4 * w * h), output::<f32>(4 * w * h)].map(|pixels| pixels.image(CL_RGBA, size));
    launch(Range::new(size).covered_by([16, 16]), [from, to, value(1.2f32), int(w), int(h)])
}

fn project_volume() -> Launch {
    let (side, n) = (64, 128);
    let volume = floats(side * side * side).image(CL_R, [side; 3]);
    launch(Range::new([n, n]).local([8, 8]), [volume, output::<f32>(n * n), value(0.375f32), int(40)])
}
