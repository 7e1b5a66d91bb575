//! Runs a case on each driver, in a process of its own, and checks the drivers against each other.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ferrocl_tests::Cl;
use ferrocl_tests::driver::{self, Driver};
use serde::{Deserialize, Serialize};

use crate::catalogue::{Case, Section};
use crate::measurement::Measurement;
use crate::output::Output;

const PEERS: [Driver; 2] = [Driver::Intel, Driver::Pocl];
const WORKER_SECONDS: u32 = 60;

pub struct Contest {
    pub ferrocl: Option<Driver>,
    pub reuse_saved: bool,
    pub time: Duration,
}

#[derive(Default)]
pub struct Row {
    /// Only a figure whose results were right.
    pub ferrocl: Option<f64>,
    pub compile: Option<f64>,
    pub rivals: [Option<f64>; 2],
    /// Why Ferrocl has no figure.
    pub fault: Option<String>,
    pub notes: Vec<String>,
}

/// The rivals' figures, and the outputs of the first of them that ran.
#[derive(Default, Serialize, Deserialize)]
struct Rivals {
    figures: [Option<f64>; 2],
    reference: Option<Vec<Output>>,
    key: u64,
    notes: Vec<String>,
}

/// The worker process's whole job.
pub fn work(case: &Case, time: Duration, file: &Path) {
    // SAFETY: this only starts a timer, whose signal ends a worker that hangs.
    unsafe { libc::alarm(WORKER_SECONDS + 2 * time.as_secs() as u32) };
    fastrand::seed(1);
    store(file, &(case.measure)(&Cl::new(), time));
}

impl Contest {
    pub fn run(&self, case: &Case) -> Row {
        let ours = self.ferrocl.as_ref().map(|ferrocl| {
            self.measure(ferrocl, &case.path())?.ok_or_else(|| "the device lacks a feature".to_owned())
        });
        let rivals = match (&self.ferrocl, &ours) {
            (_, Some(Err(_))) => Rivals::default(),
            (Some(ferrocl), _) if case.section == Section::Spirv => self.measure_rivals(
                std::slice::from_ref(ferrocl),
                &format!("kernels/{}/{}", case.group, case.name),
            ),
            (None, _) if case.section == Section::Spirv => Rivals::default(),
            (_, Some(Ok(ours))) if self.reuse_saved => {
                load(&saved_path(case, ours.key)).unwrap_or_else(|| self.measure_peers(case))
            }
            _ => self.measure_peers(case),
        };
        let checked = ours.map(|ours| {
            let ours = ours?;
            ours.agrees_with(rivals.reference.as_ref().ok_or("nothing to check it against")?)?;
            Ok(ours)
        });
        let row = Row { rivals: rivals.figures, notes: rivals.notes, ..Row::default() };
        match checked {
            None => row,
            Some(Ok(ours)) => Row { ferrocl: Some(ours.figure), compile: ours.compile, ..row },
            Some(Err(fault)) => Row { fault: Some(fault), ..row },
        }
    }

    /// Measures the peers, and saves the better of each one's figure and its earlier one.
    fn measure_peers(&self, case: &Case) -> Rivals {
        let mut peers = self.measure_rivals(&PEERS, &case.path());
        let (now, path) = (peers.figures, saved_path(case, peers.key));
        if let Some(earlier) = load::<Rivals>(&path) {
            for (figure, earlier) in peers.figures.iter_mut().zip(earlier.figures) {
                *figure = [*figure, earlier].into_iter().flatten().reduce(f64::min);
            }
        }
        if peers.reference.is_some() {
            store(&path, &peers);
        }
        Rivals { figures: now, ..peers }
    }

    fn measure_rivals(&self, drivers: &[Driver], path: &str) -> Rivals {
        let mut rivals = Rivals::default();
        for (driver, figure) in drivers.iter().zip(&mut rivals.figures) {
            let outcome = self.measure(driver, path).and_then(|measurement| {
                let Some(measurement) = measurement else { return Ok(None) };
                rivals.key = measurement.key;
                let first_run = || measurement.runs.first().cloned().unwrap_or_default();
                measurement.agrees_with(rivals.reference.get_or_insert_with(first_run))?;
                Ok(Some(measurement.figure))
            });
            match outcome {
                Ok(measured) => *figure = measured,
                Err(why) => rivals.notes.push(format!("{}: {why}", driver.name())),
            }
        }
        rivals
    }

    fn measure(&self, driver: &Driver, path: &str) -> Result<Option<Measurement>, String> {
        let folder = tempfile::tempdir().expect("a temporary folder can be made");
        let result = folder.path().join("result");
        // The peers keep their caches, which shortens the run. Cases that need cold ones see to that themselves.
        let scratch = if PEERS.contains(driver) { saved_folder() } else { folder.path().to_owned() };
        let mut worker = driver.command(std::env::current_exe().expect("the program has a path"), &scratch);
        worker.args([path, "--time", &self.time.as_millis().to_string(), "--worker"]).arg(&result);
        let output = worker.output().expect("the program can run itself");
        load(&result).filter(|_| output.status.success()).ok_or_else(|| {
            let printed = String::from_utf8_lossy(&output.stderr);
            let lines: Vec<_> = printed.lines().filter(|line| !line.is_empty()).take(8).collect();
            format!("{}: {}", output.status, lines.join("\n        "))
        })
    }
}

fn saved_folder() -> PathBuf {
    let folder = driver::dev_folder().join("bench");
    fs::create_dir_all(&folder).expect("the development folder is writable");
    folder
}

fn saved_path(case: &Case, key: u64) -> PathBuf {
    saved_folder().join(format!("{}-{key:016x}", case.path().replace('/', "-")))
}

fn load<T: serde::de::DeserializeOwned>(path: &Path) -> Option<T> {
    postcard::from_bytes(&fs::read(path).ok()?).ok()
}

fn store(path: &Path, value: &impl Serialize) {
    fs::write(path, postcard::to_stdvec(value).expect("plain data serialises"))
        .expect("the folder is writable");
}
