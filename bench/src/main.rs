//! Times Ferrocl beside Intel's CPU runtime and PoCL, and checks every result.

mod argument;
mod catalogue;
mod chart;
mod command_buffer;
mod contest;
mod fresh;
mod functions;
mod images;
mod kernels;
mod launch;
mod maths;
mod measurement;
mod output;
mod overhead;
mod pipes;
mod primitives;
mod report;
mod spirv;
mod startup;
mod transfers;

/// What a file of cases needs.
mod prelude {
    pub use ferrocl_tests::Range;

    pub use crate::argument::*;
    pub(crate) use crate::launch::{Entry, Launch, entries, launch};
}

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use ferrocl_tests::driver::Driver;

use crate::catalogue::{Case, Section};
use crate::contest::Contest;

/// Times Ferrocl beside Intel's CPU runtime and PoCL. A ratio is the faster peer's figure over Ferrocl's.
#[derive(Parser)]
struct Options {
    /// Run only the cases whose `section/group/name` contains one of these.
    filters: Vec<String>,
    /// Run only these sections.
    #[arg(short, long, value_delimiter = ',')]
    sections: Vec<Section>,
    /// Compare with the peers' saved outputs and best saved times, and run them only where there are none.
    #[arg(long)]
    saved: bool,
    /// Run and save the peers alone.
    #[arg(long, conflicts_with = "saved")]
    peers: bool,
    /// The Ferrocl library to measure, instead of the one built here.
    #[arg(long)]
    library: Option<PathBuf>,
    /// Milliseconds spent timing each case on each driver, after a warm-up of half as long.
    #[arg(long, default_value_t = 150)]
    time: u64,
    /// Draw the ratio of each kind in the `kernels` section into this SVG file, if all its results are right.
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// List the cases.
    #[arg(long)]
    list: bool,
    /// Measure the one named case on the driver that FERROCL_TEST_DRIVER selects, and write the result here.
    #[arg(long, value_name = "FILE")]
    worker: Option<PathBuf>,
    #[arg(long, hide = true)]
    first_result: bool,
}

fn main() -> ExitCode {
    let options = Options::parse();
    if options.first_result {
        startup::compute_first_result();
        return ExitCode::SUCCESS;
    }
    let time = Duration::from_millis(options.time);
    let mut cases = catalogue::all();
    if let Some(file) = &options.worker {
        let case =
            cases.iter().find(|case| options.filters == [case.path()]).expect("one case is named in full");
        contest::work(case, time, file);
        return ExitCode::SUCCESS;
    }
    cases.retain(|case| options.selects(case));
    if cases.is_empty() {
        eprintln!("No case matches. --list shows them all.");
        return ExitCode::FAILURE;
    }
    if options.list {
        cases.iter().for_each(|case| println!("{}", case.path()));
        return ExitCode::SUCCESS;
    }

    let named = |path| Driver::Ferrocl(std::path::absolute(path).expect("the path is not empty"));
    let ferrocl = (!options.peers).then(|| options.library.as_ref().map_or_else(Driver::built, named));
    let contest = Contest { ferrocl, reuse_saved: options.saved, time };
    let mut all_right = true;
    for cases in cases.chunk_by(|a, b| a.section == b.section) {
        let mut table = report::Table::new(cases[0].section);
        cases.iter().for_each(|case| table.add(case, contest.run(case)));
        if let Some(file) = options.chart.as_ref().filter(|_| cases[0].section == Section::Kernels)
            && let Some(picture) = table.chart()
        {
            std::fs::write(file, picture)
                .unwrap_or_else(|error| panic!("cannot write {}: {error}", file.display()));
        }
        all_right &= table.summarise();
    }
    if all_right { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

impl Options {
    fn selects(&self, case: &Case) -> bool {
        (self.sections.is_empty() || self.sections.contains(&case.section))
            && (self.filters.is_empty() || self.filters.iter().any(|filter| case.path().contains(filter)))
    }
}
