//! The command behind `make cts`.

mod suite;
mod verdict;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use ferrocl_tests::driver::{self, Driver};
use rayon::iter::{ParallelBridge, ParallelIterator};

use crate::verdict::{Verdict, Verdicts};

/// Runs the Khronos CTS, one process per sub-test, on the driver that FERROCL_TEST_DRIVER selects.
///
/// Fails if a sub-test that is recorded as a pass now has any other verdict.
#[derive(Parser)]
struct Options {
    /// The test_conformance folder of a built CTS.
    cts: PathBuf,
    /// Run only the sub-tests whose `suite/name` contains one of these.
    filters: Vec<String>,
    /// Leave out the sub-tests whose `suite/name` contains one of these.
    #[arg(short = 'x', long, value_name = "FILTER")]
    exclude: Vec<String>,
    /// Run only the sub-tests that have one of these recorded verdicts.
    #[arg(long, value_delimiter = ',', value_name = "VERDICT")]
    recorded: Vec<Verdict>,
    /// Keep the verdicts of the last run, and run what it did not reach.
    #[arg(long)]
    resume: bool,
    /// Record the new verdicts.
    #[arg(long)]
    update: bool,
    /// Test every input, which takes days, instead of using wimpy mode.
    #[arg(long)]
    full: bool,
    /// Wimpy mode tests one input in so many, a power of two, in conversions, half and math_brute_force.
    #[arg(long, conflicts_with = "full", value_name = "FACTOR")]
    reduction: Option<u32>,
    /// Seconds of processor time that a sub-test may take. It may wait four times as long.
    #[arg(long, default_value_t = 1800)]
    limit: u32,
    /// How many sub-tests run at once.
    #[arg(short, long, default_value_t = 1)]
    jobs: usize,
    /// Where the logs and the journal go. The default is `cts` in the development folder.
    #[arg(long)]
    folder: Option<PathBuf>,
    /// The file of recorded verdicts.
    #[arg(long, default_value_os_t = driver::repository().join("tests/cts/verdicts.txt"))]
    verdicts: PathBuf,
}

fn main() -> ExitCode {
    let passed = run(&Options::parse()).inspect_err(|error| eprintln!("{error}")).unwrap_or(false);
    if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

impl Options {
    fn selects(&self, name: &str, recorded: Verdict) -> bool {
        let matches = |filters: &[String]| filters.iter().any(|filter| name.contains(filter));
        (self.filters.is_empty() || matches(&self.filters))
            && !matches(&self.exclude)
            && (self.recorded.is_empty() || self.recorded.contains(&recorded))
    }
}

/// The driver under test. Ferrocl's library is copied, so that a build during the run changes nothing.
fn frozen_driver() -> io::Result<Driver> {
    let Driver::Ferrocl(library) = Driver::selected() else { return Ok(Driver::selected()) };
    let copy = driver::scratch().join("library.so");
    fs::copy(&library, &copy).map_err(|error| io::Error::other(format!("{}: {error}", library.display())))?;
    Ok(Driver::Ferrocl(copy))
}

fn run(options: &Options) -> io::Result<bool> {
    let suites = suite::suites(&std::path::absolute(&options.cts)?)?;
    let mut recorded = verdict::read(&options.verdicts)?;
    let mut selected = Vec::new();
    for suite in &suites {
        for sub_test in suite.sub_tests()? {
            let name = format!("{}/{sub_test}", suite.name);
            if options.selects(&name, *recorded.entry(name.clone()).or_insert(Verdict::NotRun)) {
                selected.push((name, suite, sub_test));
            }
        }
    }
    if selected.is_empty() {
        return Err(io::Error::other("No sub-test is selected."));
    }

    let driver = frozen_driver()?;
    let folder =
        options.folder.clone().unwrap_or_else(|| driver::dev_folder().join("cts").join(driver.name()));
    fs::create_dir_all(&folder)?;
    let journal_path = folder.join("journal.txt");
    let done = if options.resume { verdict::read(&journal_path)? } else { Verdicts::new() };
    verdict::write(&journal_path, &done)?;
    let journal = File::options().append(true).open(&journal_path)?;
    // Written before any thread needs it.
    let environment = driver.environment(driver::scratch());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(options.jobs).build().map_err(io::Error::other)?;
    let pending = selected.iter().filter(|(name, ..)| !done.contains_key(name)).par_bridge();
    pool.install(|| {
        pending.try_for_each(|(name, suite, sub_test)| {
            let mut command = std::process::Command::new(suite.program());
            command.envs(environment.iter().cloned()).args((!options.full).then_some("--wimpy"));
            command.args(options.reduction.and_then(|factor| suite.reduction(factor)));
            driver::limit_time(&mut command, options.limit.into(), options.limit.saturating_mul(4));
            let (log, start) = (folder.join(name.replace('/', ".") + ".log"), Instant::now());
            let verdict = suite.run(command, sub_test, &log)?;
            let hint = if verdict.is_fault() { format!("  {}", log.display()) } else { String::new() };
            println!("{name} {verdict} {:.1} s{hint}", start.elapsed().as_secs_f64());
            (&journal).write_all(format!("{name} {verdict}\n").as_bytes())
        })
    })?;

    let now = verdict::read(&journal_path)?;
    println!("\n{}", verdict::summary(now.values()));
    let regressions = verdict::regressions(&recorded, &now);
    regressions.iter().for_each(|(name, verdict)| println!("{name} passed before, and is now: {verdict}"));
    if options.update {
        recorded.extend(now.clone());
        verdict::write(&options.verdicts, &recorded)?;
    }
    Ok(regressions.is_empty())
}
