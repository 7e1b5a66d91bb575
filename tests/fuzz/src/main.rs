//! The command behind `make fuzz`.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use ferrocl_fuzz::{Case, Settings, Tester, generate};
use ferrocl_tests::{Cl, driver};
use serde::{Deserialize, Serialize};

/// Compares generated kernels with a host evaluator, on the driver that FERROCL_TEST_DRIVER selects.
///
/// Each run goes on from where the last one stopped.
#[derive(Parser)]
struct Options {
    /// How many kernels to test.
    #[arg(short = 'n', long, default_value_t = 1000)]
    count: u64,
    /// Start at this seed, and leave the record of progress alone.
    #[arg(short, long)]
    seed: Option<u64>,
    /// Runs of each kernel: under random settings, at width 1, then thorough and quick.
    #[arg(short, long, default_value_t = Settings::RUNS)]
    runs: usize,
    /// Where progress and failures are kept. The default is `fuzz` in the development folder.
    #[arg(long)]
    folder: Option<PathBuf>,
    /// Keep failing kernels as they were generated.
    #[arg(long)]
    no_shrink: bool,
    /// Print the kernel of this seed, and do nothing else.
    #[arg(long, value_name = "SEED")]
    print: Option<u64>,
    /// Run one kept kernel in this process, under the FERROCL_ settings of the environment.
    #[arg(long, value_name = "FILE")]
    run: Option<PathBuf>,
}

#[derive(Default, Serialize, Deserialize)]
struct Progress {
    next_seed: u64,
    failed: Vec<u64>,
}

type Outcome = Result<bool, Box<dyn Error>>;

fn main() -> ExitCode {
    let options = Options::parse();
    let outcome = match (&options.run, options.print) {
        (Some(file), _) => run(file),
        (_, Some(seed)) => {
            print!("{}", case_of(seed));
            Ok(true)
        }
        _ => campaign(&options),
    };
    let passed = outcome.inspect_err(|error| eprintln!("{error}")).unwrap_or(false);
    if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn case_of(seed: u64) -> Case {
    Case::new(&generate(seed)).expect("generated programs are well defined")
}

fn run(file: &Path) -> Outcome {
    let case: Case = fs::read_to_string(file)?.parse()?;
    case.run(&Cl::new())?;
    Ok(true)
}

fn campaign(options: &Options) -> Outcome {
    let folder = options
        .folder
        .clone()
        .unwrap_or_else(|| driver::dev_folder().join("fuzz").join(driver::prepare().name()));
    fs::create_dir_all(&folder)?;
    let record = folder.join("progress.json");
    let mut progress = match options.seed {
        None if record.exists() => serde_json::from_slice(&fs::read(&record)?)?,
        seed => Progress { next_seed: seed.unwrap_or(0), failed: Vec::new() },
    };
    let (tester, first, failed_before) =
        (Tester { program: std::env::current_exe()? }, progress.next_seed, progress.failed.len());
    for seed in first..first + options.count {
        if let Err(failure) = tester.test(seed, options.runs) {
            let (case, failure) =
                if options.no_shrink { (case_of(seed), failure) } else { tester.shrink(seed, failure) };
            let file = folder.join(format!("seed_{seed}.cl"));
            fs::write(&file, format!("// {}\n{case}", failure.settings))?;
            println!("{}: {failure}\n", file.display());
            progress.failed.push(seed);
        }
        progress.next_seed = seed + 1;
        if options.seed.is_none() {
            let draft = tempfile::NamedTempFile::new_in(&folder)?;
            serde_json::to_writer(&draft, &progress)?;
            draft.persist(&record)?;
        }
    }
    let failures = progress.failed.len() - failed_before;
    println!("{} kernels from seed {first} on: {failures} failed", options.count);
    Ok(failures == 0)
}
