//! Runs a case on the driver, in a process of its own, since the driver reads its settings once and may crash.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use ferrocl_tests::driver;

use crate::{Case, generate, shrink};

const BUSY_SECONDS: u64 = 20;
const TOTAL_SECONDS: u32 = 300;

/// The driver's environment variables for one run.
#[derive(Clone, Debug, Default)]
pub struct Settings(Vec<(String, String)>);

impl Settings {
    pub const RUNS: usize = 4;

    fn new<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Settings {
        Settings(pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }

    /// These settings, width 1, and each effort with the compiler's own choices.
    fn and_usual(self) -> Vec<Settings> {
        let usual = [("FERROCL_WIDTH", "1"), ("FERROCL_EFFORT", "thorough"), ("FERROCL_EFFORT", "quick")];
        [self].into_iter().chain(usual.map(|pair| Settings::new([pair]))).collect()
    }

    fn for_seed(seed: u64) -> Vec<Settings> {
        let mut rng = fastrand::Rng::with_seed(seed);
        let choices: [(_, &[_]); 4] = [
            ("FERROCL_EFFORT", &["quick", "thorough", "thorough"]),
            ("FERROCL_WIDTH", &["", "", "", "", "", "", "2", "4", "8", "16", "4x2", "8x2", "16x2", "16x4"]),
            ("FERROCL_ISA", &["sse", "avx2", "avx2", "avx512", "avx512"]),
            ("FERROCL_THREADS", &["1", "2", "3"]),
        ];
        Settings::new(choices.map(|(name, values)| (name, values[rng.usize(..values.len())]))).and_usual()
    }

    /// The first line of a kept kernel is a comment with the settings under which it failed.
    pub fn for_kept_kernel(text: &str) -> Vec<Settings> {
        let words = text.lines().take(1).flat_map(str::split_whitespace);
        Settings::new(words.filter_map(|word| word.split_once('='))).and_usual()
    }
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let pairs: Vec<_> = self.0.iter().map(|(name, value)| format!("{name}={value}")).collect();
        f.write_str(&pairs.join(" "))
    }
}

#[derive(Debug)]
pub struct Failure {
    pub settings: Settings,
    /// Tells wrong results from a refusal, a crash and a hang.
    pub status: std::process::ExitStatus,
    pub output: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let lines: Vec<_> = self.output.lines().filter(|line| !line.is_empty()).take(12).collect();
        write!(f, "{} ({})\n{}", self.settings, self.status, lines.join("\n"))
    }
}

pub struct Tester {
    /// The `ferrocl-fuzz` program.
    pub program: PathBuf,
}

impl Tester {
    pub fn run_file(&self, file: &Path, settings: &Settings) -> Result<(), Failure> {
        let mut command = driver::command(&self.program);
        command.arg("--run").arg(file).envs([("FERROCL_LOG", "1"), ("FERROCL_CACHE_SIZE", "0")]);
        driver::limit_time(&mut command, BUSY_SECONDS, TOTAL_SECONDS);
        let ended = command.envs(settings.0.iter().cloned()).output().expect("the program can be run");
        let output = String::from_utf8_lossy(&ended.stderr).into_owned();
        if ended.status.success() {
            // The driver logs a compile that it had to repeat.
            output.lines().take(1).for_each(|line| eprintln!("{settings}: {line}"));
            Ok(())
        } else {
            Err(Failure { settings: settings.clone(), status: ended.status, output })
        }
    }

    pub fn run(&self, case: &Case, settings: &Settings) -> Result<(), Failure> {
        let file = tempfile::NamedTempFile::new().expect("a temporary file can be made");
        fs::write(&file, case.to_string()).expect("the temporary file is writable");
        self.run_file(file.path(), settings)
    }

    /// Tests the kernel of one seed under the first `runs` of its settings.
    pub fn test(&self, seed: u64, runs: usize) -> Result<(), Failure> {
        let program = generate(seed);
        let case = Case::new(&program).expect("generated programs are well defined");
        let all = match driver::prepare() {
            driver::Driver::Ferrocl(_) => Settings::for_seed(seed),
            _ if program.is_portable() => vec![Settings::default()],
            _ => Vec::new(),
        };
        all.iter().take(runs).try_for_each(|settings| self.run(&case, settings))
    }

    /// The smallest form of a seed's kernel that fails in the same way.
    pub fn shrink(&self, seed: u64, mut failure: Failure) -> (Case, Failure) {
        let case = shrink(generate(seed), |case| {
            let again =
                self.run(case, &failure.settings).err().filter(|again| again.status == failure.status);
            again.map(|again| failure = again).is_some()
        });
        (case, failure)
    }
}
