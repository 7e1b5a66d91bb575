//! The suites of the CTS's own full list, and how one sub-test is run.

use std::fs::{self, File};
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::verdict::Verdict;

const LIST: &str = "opencl_conformance_tests_full.csv";
/// Graphics sharing, SPIR 1.2 and C++ for OpenCL.
const OUT_OF_SCOPE: [&str; 3] = ["gl", "spir", "extensions/cl_ext_cxx_for_opencl"];
const UNLISTED: &str = "extensions/cl_ext_buffer_device_address/test_cl_ext_buffer_device_address";
const REDUCIBLE: [&str; 3] = ["conversions", "half", "math_brute_force"];
/// This suite tests nothing when it is given the one name that it lists.
const NAMELESS: &str = "conversions";
/// A sub-test that prints one of these reports a pass all the same.
const SKIP_NOTICES: [&str; 6] = [
    "Wimpy mode enabled, skipping",
    "in wimpy mode, skipping",
    "(implicitly passing)",
    "Skipping due to resource requirements",
    "(got 1 devices). Skipping",
    "\" is not supported on device ",
];

#[derive(Debug, PartialEq)]
pub struct Suite {
    /// The folder, and the arguments in brackets.
    pub name: String,
    program: PathBuf,
    arguments: Vec<String>,
    /// Only the sub-tests whose names start so are on the list.
    prefix: String,
}

pub fn suites(root: &Path) -> io::Result<Vec<Suite>> {
    let list = fs::read_to_string(root.join(LIST)).map_err(|error| {
        io::Error::other(format!(
            "{} is not the test_conformance folder of a built CTS: {LIST}: {error}",
            root.display()
        ))
    })?;
    Ok(list.lines().chain([UNLISTED]).filter_map(|line| Suite::parse(root, line)).collect())
}

impl Suite {
    fn parse(root: &Path, line: &str) -> Option<Suite> {
        let mut words = line.rsplit(',').next().filter(|_| !line.starts_with('#'))?.split_whitespace();
        let program = words.next()?;
        let (folder, _) = program.rsplit_once('/').filter(|(folder, _)| !OUT_OF_SCOPE.contains(folder))?;
        let (patterns, arguments): (Vec<_>, Vec<_>) =
            words.map(str::to_owned).partition(|word| word.ends_with('*'));
        // `all` selects every sub-test, and we run them one by one.
        let arguments: Vec<_> = arguments.into_iter().filter(|word| word != "all").collect();
        let name = if arguments.is_empty() {
            folder.to_owned()
        } else {
            format!("{folder}[{}]", arguments.join(","))
        };
        Some(Suite {
            name,
            program: root.join(program),
            arguments,
            prefix: patterns.concat().replace('*', ""),
        })
    }

    pub fn program(&self) -> &Path {
        &self.program
    }

    /// The argument that makes wimpy mode test one input in so many, if this suite takes it.
    pub fn reduction(&self, factor: u32) -> Option<String> {
        REDUCIBLE.contains(&self.name.as_str()).then(|| format!("-[{factor}]"))
    }

    pub fn sub_tests(&self) -> io::Result<Vec<String>> {
        let listed = Command::new(&self.program).arg("--list").output();
        let listed =
            listed.map_err(|error| io::Error::other(format!("{}: {error}", self.program.display())))?;
        let text = String::from_utf8_lossy(&listed.stdout);
        let names = text.lines().filter_map(|line| line.strip_prefix('\t'));
        Ok(names.filter(|name| name.starts_with(&self.prefix)).map(str::to_owned).collect())
    }

    /// Runs a sub-test with `command`, which names this suite's program.
    pub fn run(&self, mut command: Command, sub_test: &str, log: &Path) -> io::Result<Verdict> {
        let (results, output) = (tempfile::NamedTempFile::new()?, File::create(log)?);
        command.args(&self.arguments).args((self.name != NAMELESS).then_some(sub_test));
        // The suites find their SPIR-V modules and headers from their own folder.
        command.current_dir(self.program.parent().expect("the program is in a folder"));
        command.env("CL_CONFORMANCE_RESULTS_FILENAME", results.path());
        let status = command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output).status()?;
        let results: serde_json::Value = serde_json::from_slice(&fs::read(&results)?).unwrap_or_default();
        let printed = String::from_utf8_lossy(&fs::read(log)?).into_owned();
        let skipped = SKIP_NOTICES.iter().any(|notice| printed.contains(notice));
        Ok(match (status.signal(), results["results"][sub_test].as_str()) {
            (Some(libc::SIGXCPU | libc::SIGALRM), _) => Verdict::Timeout,
            (Some(_), _) => Verdict::Crash,
            (_, Some("pass")) if status.success() && !skipped => Verdict::Pass,
            (_, Some("pass" | "skip")) if status.success() => Verdict::Skip,
            _ => Verdict::Fail,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_of_the_list_give_names_and_arguments() {
        let parse = |line| Suite::parse(Path::new("/cts"), line);
        let linear =
            parse("CL_DEVICE_TYPE_CPU, Pictures (linear),images/read/test_read use_pitches LINEAR").unwrap();
        assert_eq!(linear.name, "images/read[use_pitches,LINEAR]");
        assert_eq!(linear.program, Path::new("/cts/images/read/test_read"));
        let full = parse("Sizes,sizes/test_sizes full*").unwrap();
        assert_eq!((full.name.as_str(), full.prefix.as_str()), ("sizes", "full"));
        assert_eq!([parse("# a,b/c"), parse(""), parse("Sharing,gl/test_gl")], [None, None, None]);
    }

    #[test]
    fn only_a_reported_pass_with_a_clean_exit_is_a_pass() {
        let (suite, log) =
            (Suite::parse(Path::new("/"), "tmp/test").unwrap(), tempfile::NamedTempFile::new().unwrap());
        let verdict = |reported: &str, ending: &str| {
            let script = format!(
                r#"echo '{{"results": {{{reported}}}}}' > "$CL_CONFORMANCE_RESULTS_FILENAME"; {ending}"#
            );
            let mut shell = Command::new("sh");
            shell.args(["-c", &script]);
            suite.run(shell, "one", log.path()).unwrap()
        };
        assert_eq!(verdict(r#""one": "pass""#, "exit 0"), Verdict::Pass);
        assert_eq!(verdict(r#""one": "skip""#, "exit 0"), Verdict::Skip);
        assert_eq!(verdict(r#""one": "pass""#, "exit 1"), Verdict::Fail);
        assert_eq!(verdict(r#""one": "pass""#, "echo Wimpy mode enabled, skipping"), Verdict::Skip);
        assert_eq!(verdict("", "exit 0"), Verdict::Fail);
        assert_eq!(verdict(r#""one": "pass""#, "kill -TERM $$"), Verdict::Crash);
        assert_eq!(verdict("", "kill -ALRM $$"), Verdict::Timeout);
    }
}
