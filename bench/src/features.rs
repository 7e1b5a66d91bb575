//! Launch costs, command buffers, images and pipes.

use ferrocl_tests::sys::{CL_R, CL_RGBA};

use crate::catalogue::{Case, Section, from_files};
use crate::launch::{Feature, Submit};
use crate::prelude::*;

const IMAGES: &[Entry] = entries![
    copy_rgba8,
    blur_rgba8,
    laplace_float,
    resize_linear,
    rotate_repeating,
    grade_colours,
    project_volume
];
const PIPES: &[Entry] = entries![single_packets, group_reservations];

pub fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for (group, submit) in [
        ("and_finish", Submit::EachFinished(200)),
        ("in_a_batch", Submit::Batch(1000)),
        ("command_buffer", Submit::CommandBuffer(200)),
    ] {
        for items in [64, 16_384] {
            cases.push(Case::timing(Section::Launch, group, format!("{items}_items"), move || {
                increment(items, submit)
            }));
        }
    }
    cases.extend(from_files(Section::Images, "images", IMAGES));
    cases.extend(from_files(Section::Pipes, "pipes", PIPES));
    cases
}

fn increment(items: usize, submit: Submit) -> Launch {
    let source = "kernel void increment(global int *counts) { counts[get_global_id(0)] += 1; }";
    let launch =
        launch(Range::new([items]), [output::<i32>(items).updated()]).of("increment", source).submit(submit);
    match submit {
        Submit::CommandBuffer(_) => launch.needs(Feature::Extension("cl_khr_command_buffer")),
        _ => launch,
    }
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

fn through_pipe(range: Range) -> Launch {
    let n = range.global[0];
    launch(range, [bytes(4 * n), pipe(n), output::<u32>(n).in_any_order()])
        .kernels(&["produce", "consume"])
        .options("-cl-std=CL3.0")
        .needs(Feature::Pipes)
}

fn single_packets() -> Launch {
    through_pipe(Range::new([100_000]))
}

fn group_reservations() -> Launch {
    through_pipe(Range::new([1 << 18]).local([128]))
}
