//! The `ferrocl` command.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use ferrocl_tests::driver::{self, Driver, succeed};
use ferrocl_tests::{Cl, Range};
use tempfile::{TempDir, tempdir};

fn ferrocl(arguments: &[&str]) -> Command {
    let Driver::Ferrocl(library) = Driver::built() else { unreachable!("what is built here is Ferrocl") };
    let mut command = driver::command(library.with_file_name("ferrocl"));
    command.args(arguments);
    command
}

fn printed(command: &mut Command) -> String {
    String::from_utf8(succeed(command).stdout).unwrap()
}

/// All that a command prints, which must fail.
fn complaint(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn names_in(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn a_system_installation_is_readable_by_all_and_goes_without_trace() {
    let root = folder_with(&[("etc/OpenCL/vendors/other.icd", "other.so")]);
    let (vendors, library) = (root.path().join("etc/OpenCL/vendors"), "usr/local/lib/ferrocl/libferrocl.so");
    succeed(ferrocl(&["install", "--root"]).arg(root.path()));
    assert_eq!(fs::read_to_string(vendors.join("ferrocl.icd")).unwrap(), format!("/{library}\n"));
    assert_eq!(root.path().join(library).metadata().unwrap().permissions().mode() & 0o777, 0o644);
    succeed(ferrocl(&["uninstall", "--root"]).arg(root.path()));
    assert_eq!(names_in(&vendors), ["other.icd"]);
    assert!(!root.path().join("usr/local/lib/ferrocl").exists());
}

#[test]
fn a_user_s_installation_serves_the_loader() {
    let home = TempDir::with_prefix("it's $a home é").unwrap();
    let run = |action| {
        printed(
            ferrocl(&[action, "--user"])
                .env("XDG_DATA_HOME", home.path())
                .env("XDG_CONFIG_HOME", home.path()),
        )
    };
    let script = format!("{}\nclinfo --list", run("install").lines().last().unwrap());
    assert!(
        printed(driver::command("sh").args(["-c", &script]).env_remove("OCL_ICD_VENDORS"))
            .contains("Ferrocl")
    );
    run("uninstall");
    assert_eq!(names_in(home.path()), ["environment.d"]);
    assert_eq!(names_in(&home.path().join("environment.d")), [""; 0]);
}

#[test]
fn the_debian_package_installs_runs_and_goes_without_trace() {
    let (packages, scripts) = (tempdir().unwrap(), driver::repository().join("packaging"));
    let built = Path::new(ferrocl(&[]).get_program()).with_file_name("");
    succeed(Command::new(scripts.join("deb.sh")).arg(built).arg(packages.path()));
    let package = packages.path().join(&names_in(packages.path())[0]);
    assert!(printed(Command::new(scripts.join("check.sh")).arg(package)).contains("ran a kernel"));
}

#[test]
fn doctor_says_why_the_loader_sees_nothing() {
    let healthy = printed(ferrocl(&["doctor"]).env("FERROCL_THRADS", "1"));
    assert!(
        healthy.contains("ran a kernel with the right results")
            && healthy.contains("FERROCL_THRADS is set, but"),
        "{healthy}"
    );
    let (empty, stale) = (folder_with(&[]), folder_with(&[("ferrocl.icd", "/moved/libferrocl.so\n")]));
    for (vendors, reason) in
        [(empty, "OCL_ICD_VENDORS confines the loader"), (stale, "/moved/libferrocl.so: cannot open")]
    {
        let text = complaint(ferrocl(&["doctor"]).env("OCL_ICD_VENDORS", vendors.path()));
        assert!(text.contains(reason) && text.contains("ran a kernel"), "{text}");
    }
}

#[test]
fn build_names_the_file_and_writes_a_binary() {
    let source = "\u{FEFF}#include \"type.h\"\r\nkernel void k(global T *v) { *v = VALUE; }";
    let folder = folder_with(&[("my \"é\"/k.cl", source), ("my \"é\"/type.h", "typedef int T;")]);
    let build = |options: &[&str]| {
        let mut command = ferrocl(&["build", "my \"é\"/k.cl", "-o", "k.bin", "--"]);
        command.args(options).current_dir(folder.path());
        command
    };
    let log = complaint(&mut build(&[]));
    assert!(log.contains("my \"é\"/k.cl:2:35") && log.contains("*v = VALUE;"), "{log}");
    succeed(&mut build(&["-D", "VALUE=sizeof \"a b\""]));
    let cl = Cl::new();
    let (program, value) =
        (cl.try_program_from_binary(&fs::read(folder.path().join("k.bin")).unwrap(), ""), cl.buffer(&[0]));
    cl.run(program.unwrap().kernel("k").args(&[&value]), Range::new([1]));
    assert_eq!(cl.read(&value), [4]);
}

#[test]
fn explain_finds_the_gather_s_line() {
    let source = "kernel void pick(global int *out, global int *index, global int *table) {
        int at = index[get_global_id(0)];
        out[get_global_id(0)] = table[at];
    }";
    let folder = folder_with(&[("k.cl", source)]);
    let explain = |arguments: &[&str]| {
        let mut command = ferrocl(&["explain", "k.cl"]);
        command.args(arguments).current_dir(folder.path());
        command
    };
    let report = printed(&mut explain(&[]));
    assert!(
        report.contains("pick") && report.contains("k.cl:3: gather") && !report.contains("k.cl:2"),
        "{report}"
    );
    assert!(printed(&mut explain(&["--show", "ir"])).contains("define "));
    assert!(printed(&mut explain(&["--show", "assembly", "--local", "64"])).contains("ret"));
    assert!(complaint(&mut explain(&["--kernel", "pock"])).contains("only pick"));
}

#[test]
fn explain_gives_reasons_at_width_one_and_specialises_images() {
    let source = "__attribute__((reqd_work_group_size(16, 4, 1)))
    kernel void walk(global int *next, image2d_t image, sampler_t sampler) {
        int at = get_global_id(0) + read_imagef(image, sampler, (int2)(get_global_id(0), 0)).x;
        while (next[at] > at) at = next[at];
        next[get_global_id(0)] = at;
    }";
    let folder = folder_with(&[("k.cl", source)]);
    let report = printed(ferrocl(&["explain", "k.cl"]).env("FERROCL_WIDTH", "1").current_dir(folder.path()));
    assert!(report.starts_with("walk: width 1") && report.contains("k.cl:4: divergent loop"), "{report}");
    assert!(!report.contains("lane-by-lane"), "{report}");
}

#[test]
fn the_cache_fills_and_clears() {
    let folder = tempdir().unwrap();
    let run = |arguments: &[&str]| {
        printed(ferrocl(arguments).env("FERROCL_CACHE_DIR", folder.path().join("cache")))
    };
    assert!(!run(&["doctor"]).contains("nothing reaches the cache"));
    assert!(run(&["cache"]).contains(": 1 entries"));
    assert!(run(&["cache", "clear"]).contains(": 0 entries"));
    let file = folder.path().join("file");
    fs::write(&file, "").unwrap();
    assert!(
        printed(ferrocl(&["doctor"]).env("FERROCL_CACHE_DIR", file)).contains("nothing reaches the cache")
    );
}

#[test]
fn the_manual_lists_every_setting() {
    let (help, manual) = (
        printed(&mut ferrocl(&["--help"])),
        fs::read_to_string(driver::repository().join("docs/settings.md")).unwrap(),
    );
    let names: Vec<_> = help.split_whitespace().filter(|word| word.starts_with("FERROCL_")).collect();
    assert!(names.contains(&"FERROCL_LOG"));
    assert_eq!(names.iter().find(|name| !manual.contains(&format!("| `{name}` |"))), None);
}
