//! `doctor`: follows the loader's way to the driver, and says where it ends.

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Result, anyhow, bail, ensure};
use ferrocl_abi::settings;
use ferrocl_cache::Cache;
use opencl_sys::*;

use crate::client::{Platform, Session};
use crate::driver::IDENTITY;
use crate::register::{SYSTEM_VENDORS, icd_files};

struct Findings<'a> {
    out: &'a mut dyn Write,
    problems: usize,
}

impl Findings<'_> {
    fn tell(&mut self, finding: Result<String>) -> Result<()> {
        self.problems += usize::from(finding.is_err());
        match finding {
            Ok(text) => writeln!(self.out, "ok       {text}")?,
            Err(error) => writeln!(self.out, "PROBLEM  {error:#}")?,
        }
        Ok(())
    }

    fn note(&mut self, text: impl std::fmt::Display) -> Result<()> {
        Ok(writeln!(self.out, "note     {text:#}")?)
    }
}

pub fn run(library: Result<PathBuf>, out: &mut dyn Write) -> Result<()> {
    let mut findings = Findings { out, problems: 0 };
    let serves_pyopencl = library.as_deref().is_ok_and(serves_pyopencl);
    if serves_pyopencl {
        findings.tell(Ok(format!("pyopencl finds {} in this Python environment", IDENTITY.name)))?;
    }
    let platform = match through_loader(&mut findings) {
        Ok(platform) => Ok(platform),
        Err(error) => {
            if serves_pyopencl {
                findings.note(error.context("other programs do not"))?;
            } else {
                findings.tell(Err(error))?;
            }
            library.and_then(|library| Platform::of_driver(&library))
        }
    };
    let outcome = platform.and_then(run_kernel);
    let has_run = outcome.is_ok();
    findings.tell(outcome)?;
    if let Some(cache) = Cache::of_user().filter(|cache| has_run && cache.usage().entries == 0) {
        let (folder, rule) = (cache.folder.display(), "it must be yours, and writable by you alone");
        findings
            .note(format!("nothing reaches the cache in {folder}, so each program compiles again: {rule}"))?;
    }
    for (name, value) in env::vars_os() {
        let name = name.to_string_lossy();
        if settings::ALL.iter().any(|setting| setting.name == name) {
            findings.note(format!("{name} is set to {}", value.display()))?;
        } else if name.starts_with("FERROCL_") {
            findings.note(format!("{name} is set, but the driver has no such setting"))?;
        }
    }
    ensure!(findings.problems == 0, "{} of the checks failed", findings.problems);
    Ok(())
}

/// The wheel registers the library with the loader that pyopencl brings along.
fn serves_pyopencl(library: &Path) -> bool {
    let folder = library.with_file_name("../pyopencl/.libs");
    let mut files = fs::read_dir(&folder).into_iter().flatten().flatten();
    folder.join(&IDENTITY.icd_file).is_file()
        && files.any(|file| file.file_name().as_bytes().starts_with(b"libOpenCL"))
}

fn through_loader(findings: &mut Findings) -> Result<Platform> {
    let platforms = Platform::all().map_err(|error| {
        anyhow!("there is no OpenCL loader ({error}). On Debian and Ubuntu, install ocl-icd-libopencl1")
    })?;
    let names =
        platforms.iter().map(|platform| platform.text(CL_PLATFORM_NAME)).collect::<Result<Vec<_>>>()?;
    let Some(index) = names.iter().position(|name| *name == IDENTITY.name) else { bail!(why_unseen()) };
    findings.tell(Ok(format!("the loader lists {}", names.join(", "))))?;
    if index > 0 {
        findings.note(format!("a program that takes the first platform gets {}", names[0]))?;
    }
    Ok(platforms[index])
}

fn why_unseen() -> String {
    let variable = ["OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"]
        .into_iter()
        .find_map(|name| Some((name, PathBuf::from(env::var_os(name).filter(|value| !value.is_empty())?))));
    let place = variable.as_ref().map_or(Path::new(SYSTEM_VENDORS), |(_, place)| place);
    let is_ours = |path: &Path| {
        path.file_name().is_some_and(|name| *name == *IDENTITY.library || *name == *IDENTITY.icd_file)
    };
    let candidates = if place.is_dir() { icd_files(place) } else { vec![place.to_owned()] };
    for file in candidates {
        let library =
            if file.extension() == Some("icd".as_ref()) { named_library(&file) } else { Ok(file.clone()) };
        if is_ours(&file) || library.as_deref().is_ok_and(is_ours) {
            let file = file.display();
            return match library.and_then(|library| Platform::of_driver(&library)) {
                Err(error) => format!("{file} leads to no driver ({error:#}). Run `ferrocl install` again"),
                Ok(_) => {
                    format!("the loader passes over {file}. Some loaders take only a folder of .icd files")
                }
            };
        }
    }
    let (name, place) = (&IDENTITY.name, place.display());
    match &variable {
        Some((variable, _)) => {
            format!("{variable} confines the loader to {place}, and {name} is not there. Unset it")
        }
        None => format!(
            "{name} is not registered in {place}. Run `sudo ferrocl install` or `ferrocl install --user`"
        ),
    }
}

fn named_library(icd_file: &Path) -> Result<PathBuf> {
    let text = fs::read(icd_file)?;
    Ok(OsStr::from_bytes(text.strip_suffix(b"\n").unwrap_or(&text)).into())
}

fn run_kernel(platform: Platform) -> Result<String> {
    const GROUP: usize = 64;
    let source = format!(
        "kernel void mirror(global uint *values) {{
            local uint squares[{GROUP}];
            size_t i = get_global_id(0), j = get_local_id(0);
            squares[j] = values[i] * values[i];
            barrier(CLK_LOCAL_MEM_FENCE);
            values[i] = squares[{GROUP} - 1 - j];
        }}"
    );
    let session = Session::open(platform)?;
    let program = session.source_program(source.as_bytes())?;
    let (is_built, log) = program.build("")?;
    ensure!(is_built, "the test kernel does not build:\n{log}");
    let mut values: Vec<u32> = (0..1 << 16).collect();
    let expected: Vec<_> =
        values.chunks(GROUP).flat_map(|group| group.iter().rev().map(|value| value * value)).collect();
    program.run("mirror", &mut values, GROUP)?;
    ensure!(values == expected, "the test kernel gave wrong results");
    let [device, version, release] =
        [CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION].map(|query| session.device_text(query));
    Ok(format!("{} {} ran a kernel with the right results on {}", version?, release?, device?))
}
