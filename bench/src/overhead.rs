//! The cost of launches: alone, in batches and in command buffers.

use crate::catalogue::{Case, Section};
use crate::launch::{Feature, Submit};
use crate::prelude::*;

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
