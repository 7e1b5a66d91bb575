//! Verdicts, and the files that list them, one `name verdict` a line.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    Pass,
    Skip,
    Fail,
    Crash,
    Timeout,
    NotRun,
}

pub type Verdicts = BTreeMap<String, Verdict>;

impl Verdict {
    pub fn is_fault(self) -> bool {
        matches!(self, Verdict::Fail | Verdict::Crash | Verdict::Timeout)
    }
}

/// A missing file is an empty one, and a line that a stop cut short is no verdict.
pub fn read(path: &Path) -> io::Result<Verdicts> {
    let text = if path.exists() { fs::read_to_string(path)? } else { String::new() };
    let entries = text.lines().filter_map(|line| line.split_once(' '));
    Ok(entries.filter_map(|(name, verdict)| Some((name.to_owned(), verdict.parse().ok()?))).collect())
}

pub fn write(path: &Path, verdicts: &Verdicts) -> io::Result<()> {
    fs::write(path, verdicts.iter().map(|(name, verdict)| format!("{name} {verdict}\n")).collect::<String>())
}

/// The sub-tests that passed before and now do anything else, skipping included.
pub fn regressions<'a>(before: &Verdicts, now: &'a Verdicts) -> Vec<(&'a String, &'a Verdict)> {
    now.iter()
        .filter(|(name, now)| **now != Verdict::Pass && before.get(*name) == Some(&Verdict::Pass))
        .collect()
}

pub fn summary<'a>(verdicts: impl Iterator<Item = &'a Verdict>) -> String {
    let mut counts = BTreeMap::new();
    verdicts.for_each(|verdict| *counts.entry(verdict).or_insert(0) += 1);
    counts.iter().map(|(verdict, count)| format!("{count} {verdict}")).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_that_becomes_a_skip_is_a_regression() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "api/a pass\napi/b fail\napi/c pass\napi/d pa").unwrap();
        let before = read(file.path()).unwrap();
        assert_eq!(summary(before.values()), "2 pass, 1 fail");
        let now = [("api/a", Verdict::Skip), ("api/b", Verdict::Crash), ("api/c", Verdict::Pass)];
        let now = now.map(|(name, verdict)| (name.to_owned(), verdict)).into();
        assert_eq!(regressions(&before, &now), [(&"api/a".to_owned(), &Verdict::Skip)]);
    }
}
