//! Every case, by section and group.

use std::time::Duration;

use clap::ValueEnum;
use ferrocl_tests::Cl;

use crate::launch::{Entry, Launch};
use crate::measurement::Measurement;
use crate::{fresh, functions, images, kernels, maths, overhead, pipes, primitives, startup, transfers};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Section {
    /// GPU-style kernels of ten kinds.
    Kernels,
    /// Twelve more, to which the compiler was never tuned.
    Fresh,
    /// Source to first result, with cold caches.
    Compile,
    /// Process start to first result, and peak memory.
    Startup,
    /// The cost of launches, alone, in batches and in command buffers.
    Launch,
    /// Reads, writes, copies and fills.
    Transfers,
    /// Every maths function.
    Maths,
    /// Conversions, work-group collectives and sub-group operations.
    Functions,
    /// Kernels on images.
    Images,
    /// Kernels on pipes.
    Pipes,
    /// The built-in kernels, beside pyopencl's own algorithms on the peers.
    Primitives,
    /// The kernels as SPIR-V, beside their source form on Ferrocl.
    Spirv,
}

impl std::fmt::Display for Section {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(self.to_possible_value().expect("no section is hidden").get_name())
    }
}

/// Takes a case's figure, spending about the given time. `None` means that the device lacks a feature.
type Measure = dyn Fn(&Cl, Duration) -> Option<Measurement>;

pub struct Case {
    pub section: Section,
    pub group: &'static str,
    pub name: String,
    pub measure: Box<Measure>,
}

impl Case {
    pub fn new(
        section: Section,
        group: &'static str,
        name: impl Into<String>,
        measure: impl Fn(&Cl, Duration) -> Option<Measurement> + 'static,
    ) -> Case {
        Case { section, group, name: name.into(), measure: Box::new(measure) }
    }

    pub fn timing(
        section: Section,
        group: &'static str,
        name: impl Into<String>,
        set_up: impl Fn() -> Launch + 'static,
    ) -> Case {
        Case::new(section, group, name, move |cl, time| set_up().time_runs(cl, time))
    }

    pub fn path(&self) -> String {
        format!("{}/{}/{}", self.section, self.group, self.name)
    }
}

/// The cases of kernels that have a file of their own in `folder`.
pub fn from_files(
    section: Section,
    folder: &'static str,
    entries: &'static [Entry],
) -> impl Iterator<Item = Case> {
    entries.iter().map(move |entry| Case::timing(section, folder, entry.name, move || entry.load(folder)))
}

pub fn all() -> Vec<Case> {
    let mut cases = Vec::new();
    for (kind, entries) in kernels::KINDS {
        cases.extend(from_files(Section::Kernels, kind, entries));
        for entry in entries.iter().step_by(4) {
            cases.push(Case::new(Section::Compile, kind, entry.name, |cl, _| {
                Some(entry.load(kind).time_builds(cl))
            }));
        }
        for entry in entries {
            cases.push(Case::timing(Section::Spirv, kind, entry.name, || entry.load(kind).through_spirv()));
        }
    }
    for more in [
        fresh::cases,
        startup::cases,
        transfers::cases,
        maths::cases,
        functions::cases,
        overhead::cases,
        images::cases,
        pipes::cases,
        primitives::cases,
    ] {
        cases.extend(more());
    }
    cases.sort_by_key(|case| case.section as u8);
    cases
}
