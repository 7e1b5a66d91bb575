//! Which driver the loader opens, in this process or in a child.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::OnceLock;
use std::{env, fs};

/// Names the driver under test: `intel`, `pocl` or the path of a Ferrocl library. The default is the one built here.
const SELECTOR: &str = "FERROCL_TEST_DRIVER";
/// Set in a process whose parent has prepared its environment.
const PREPARED: &str = "FERROCL_TEST_PREPARED";

#[derive(Clone, Debug, PartialEq)]
pub enum Driver {
    Ferrocl(PathBuf),
    Intel,
    Pocl,
}

impl Driver {
    /// The library that `cargo build --release` left beside the running program.
    pub fn built() -> Driver {
        let exe = env::current_exe().expect("the program has a path");
        let profile = exe.ancestors().skip(1).find(|dir| dir.join("deps").is_dir());
        let target = profile.and_then(Path::parent).expect("the program is in Cargo's target folder");
        Driver::Ferrocl(target.join("release").join(library_name()))
    }

    pub fn selected() -> Driver {
        match env::var_os(SELECTOR) {
            None => Driver::built(),
            Some(name) if name == "intel" => Driver::Intel,
            Some(name) if name == "pocl" => Driver::Pocl,
            Some(path) => Driver::Ferrocl(std::path::absolute(path).expect("the path is not empty")),
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Driver::Ferrocl(_) => "ferrocl",
            Driver::Intel => "intel",
            Driver::Pocl => "pocl",
        }
    }

    pub fn platform_name(&self) -> &'static str {
        match self {
            Driver::Ferrocl(_) => "Ferrocl",
            Driver::Intel => "Intel(R) OpenCL",
            Driver::Pocl => "Portable Computing Language",
        }
    }

    /// The variables under which the loader sees this driver alone, with every cache inside `scratch`.
    pub fn environment(&self, scratch: &Path) -> Vec<(&'static str, OsString)> {
        let mut variables = vec![(PREPARED, "1".into()), ("XDG_CACHE_HOME", scratch.join("cache").into())];
        variables.push(("FERROCL_TEST_PLATFORM", self.platform_name().into()));
        if let Driver::Ferrocl(library) = self {
            assert!(library.is_file(), "{} is missing: run `cargo build --release`", library.display());
            let vendors = scratch.join("vendors");
            let icd = vendors.join(self.name()).with_extension("icd");
            if !icd.exists() {
                fs::create_dir_all(&vendors).expect("the scratch folder is writable");
                fs::write(icd, [library.as_os_str().as_encoded_bytes(), b"\n"].concat()).expect("as above");
            }
            variables.push((SELECTOR, library.into()));
            variables.push(("OCL_ICD_VENDORS", vendors.into()));
            variables.push(("FERROCL_CACHE_DIR", scratch.join("cache/ferrocl").into()));
        } else {
            let prefix = dev_folder().join(self.name());
            assert!(prefix.is_dir(), "{} is missing: run `make peers`", prefix.display());
            variables.push((SELECTOR, self.name().into()));
            variables.push(("OCL_ICD_VENDORS", prefix.join("etc/OpenCL/vendors").into()));
            // The peers need a newer C++ library than the system's, and vanish if that one loads first.
            variables.push(("LD_PRELOAD", prefix.join("lib/libstdc++.so.6").into()));
        }
        variables
    }

    /// A command that runs on this driver, with its caches inside `scratch`.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>, scratch: &Path) -> Command {
        let mut command = Command::new(program);
        command.envs(self.environment(scratch));
        command
    }
}

fn library_name() -> String {
    let text = fs::read(repository().join("vendor-icd.json")).expect("vendor-icd.json is readable");
    let identity: serde_json::Value = serde_json::from_slice(&text).expect("vendor-icd.json is JSON");
    identity["library"].as_str().expect("vendor-icd.json names the library").to_owned()
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the crate is inside the workspace")
}

/// Where the Makefile installs the peers and the Python packages.
pub fn dev_folder() -> PathBuf {
    let default = || env::home_dir().expect("there is a home folder").join(".cache/ferrocl-dev");
    env::var_os("FERROCL_DEV_DIR").map_or_else(default, PathBuf::from)
}

/// A private folder that lasts as long as this process.
pub fn scratch() -> &'static Path {
    static FOLDER: OnceLock<(PathBuf, u32)> = OnceLock::new();
    extern "C" fn remove() {
        // A forked child inherits this handler, but not the folder.
        if let Some((folder, _)) = FOLDER.get().filter(|(_, owner)| *owner == std::process::id()) {
            let _ = fs::remove_dir_all(folder);
        }
    }
    let (folder, _) = FOLDER.get_or_init(|| {
        // SAFETY: `remove` is a plain function that does not unwind.
        unsafe { libc::atexit(remove) };
        let folder =
            tempfile::TempDir::with_prefix("ferrocl-tests-").expect("a temporary folder can be made");
        (folder.keep(), std::process::id())
    });
    folder
}

/// Points this process's loader at the selected driver. It must precede the first OpenCL call.
pub fn prepare() -> &'static Driver {
    static DRIVER: OnceLock<Driver> = OnceLock::new();
    DRIVER.get_or_init(|| {
        let driver = Driver::selected();
        if env::var_os(PREPARED).is_none() {
            for (name, value) in driver.environment(scratch()) {
                // SAFETY: the only C code here that reads the environment is the loader and its drivers,
                // and every thread waits for this initialiser before it calls them.
                unsafe { env::set_var(name, value) };
            }
        }
        driver
    })
}

/// A command that runs on the selected driver.
pub fn command(program: impl AsRef<std::ffi::OsStr>) -> Command {
    prepare().command(program, scratch())
}

/// Runs a command to its end, and panics with all that it printed unless it succeeds.
#[track_caller]
pub fn succeed(command: &mut Command) -> Output {
    let program = command.get_program().to_owned();
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {program:?}: {error}"));
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{program:?} ended with {}\n{stdout}\n{stderr}", output.status);
    output
}

/// Runs `body` in a new process with `variables` set, since the driver reads its settings once.
///
/// The child runs the calling test again, so call this at most once in a test, from the test's own thread.
/// Returns the child's output in the parent, and `None` in the child.
#[track_caller]
pub fn in_child(variables: &[(&str, &str)], body: impl FnOnce()) -> Option<Output> {
    const CHILD: &str = "FERROCL_TEST_CHILD";
    if env::var_os(CHILD).is_some() {
        body();
        return None;
    }
    let test = std::thread::current().name().expect("test threads are named").to_owned();
    let mut child = command(env::current_exe().expect("the program has a path"));
    child.args([&test, "--exact", "--nocapture"]).env(CHILD, "1").envs(variables.iter().copied());
    let output = succeed(&mut child);
    assert!(String::from_utf8_lossy(&output.stdout).contains("running 1 test"), "no test is named {test}");
    Some(output)
}

/// Ends the command's process with `SIGXCPU` after so much processor time, or with `SIGALRM` after so long a wait.
/// Unlike the clock, processor time does not depend on what else the machine is doing.
pub fn limit_time(command: &mut Command, busy_seconds: u64, total_seconds: u32) -> &mut Command {
    let limit = libc::rlimit { rlim_cur: busy_seconds, rlim_max: busy_seconds + 5 };
    // SAFETY: both are plain system calls, which a forked child may make.
    unsafe {
        command.pre_exec(move || {
            libc::setrlimit(libc::RLIMIT_CPU, &limit);
            libc::alarm(total_seconds);
            Ok(())
        })
    }
}
