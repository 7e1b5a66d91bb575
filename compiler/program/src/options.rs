//! Build, compile and link options.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use ferrocl_ir::MathMode;
use ferrocl_preprocess::{MacroOption, Warnings};

use crate::Error;

/// The options that decide what a preprocessed unit means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Dialect {
    pub language: ferrocl_clc::Options,
    pub debug: bool,
}

impl Dialect {
    /// The options that give this dialect, whatever the defaults of the release that reads them.
    pub fn to_options(self) -> String {
        let language = self.language;
        let flags = [
            (language.fast_relaxed_math, " -cl-fast-relaxed-math"),
            (language.math.relaxed, " -cl-unsafe-math-optimizations"),
            (language.math.finite, " -cl-finite-math-only"),
            (language.single_precision_constants, " -cl-single-precision-constant"),
            (language.uniform_groups, " -cl-uniform-work-group-size"),
            (language.describes_variables, " -g"),
            (self.debug && !language.describes_variables, " -gline-tables-only"),
        ];
        let version = format!("-cl-std={}", version_name(language.version));
        flags.into_iter().filter(|flag| flag.0).fold(version, |options, flag| options + flag.1)
    }
}

fn version_name(version: u32) -> String {
    format!("CL{}.{}", version / 100, version / 10 % 10)
}

#[derive(Debug, Default)]
pub(crate) struct CompileOptions {
    pub dialect: Dialect,
    pub macros: Vec<MacroOption>,
    pub include_folders: Vec<PathBuf>,
    pub warnings: Warnings,
}

impl CompileOptions {
    pub fn parse(text: impl AsRef<[u8]>) -> Result<CompileOptions, Error> {
        CompileOptions::from_words(split(text.as_ref())?)
    }

    fn from_words(words: Vec<Vec<u8>>) -> Result<CompileOptions, Error> {
        let (mut options, mut words) = (CompileOptions::default(), words.into_iter());
        while let Some(word) = words.next() {
            match word.split_at_checked(2) {
                Some((&[b'-', letter @ (b'D' | b'U' | b'I')], attached)) => {
                    let operand = if attached.is_empty() { words.next() } else { Some(attached.to_owned()) };
                    let operand = operand
                        .ok_or_else(|| invalid(format!("option '-{}' needs a value", char::from(letter))))?;
                    let text = String::from_utf8_lossy(&operand).into_owned();
                    match letter {
                        b'D' => options.macros.push(MacroOption::Define(text)),
                        b'U' => options.macros.push(MacroOption::Undefine(text)),
                        _ => options.include_folders.push(OsString::from_vec(operand).into()),
                    }
                }
                _ => options.set_flag(&String::from_utf8_lossy(&word))?,
            }
        }
        Ok(options)
    }

    fn set_flag(&mut self, word: &str) -> Result<(), Error> {
        let language = &mut self.dialect.language;
        match word {
            "-cl-fast-relaxed-math" => {
                (language.fast_relaxed_math, language.math) =
                    (true, MathMode { relaxed: true, finite: true });
            }
            "-cl-unsafe-math-optimizations" => language.math.relaxed = true,
            "-cl-finite-math-only" => language.math.finite = true,
            "-cl-single-precision-constant" => language.single_precision_constants = true,
            "-cl-uniform-work-group-size" => language.uniform_groups = true,
            "-g" => (language.describes_variables, self.dialect.debug) = (true, true),
            "-gline-tables-only" => self.dialect.debug = true,
            "-w" => self.warnings = Warnings::Ignore,
            "-Werror" if self.warnings == Warnings::Show => self.warnings = Warnings::Fail,
            // What these ask for always holds, or they only allow what we have no use for.
            "-cl-fp32-correctly-rounded-divide-sqrt" | "-cl-kernel-arg-info" | "-cl-mad-enable" => {}
            "-cl-denorms-are-zero" | "-cl-no-signed-zeros" | "-cl-no-subgroup-ifp" => {}
            "-cl-opt-disable" | "-cl-strict-aliasing" | "-O0" | "-O1" | "-O2" | "-O3" => {}
            _ if word.starts_with("-W") => {}
            _ => {
                let name = word
                    .strip_prefix("-cl-std=")
                    .ok_or_else(|| invalid(format!("unknown option '{word}'")))?;
                let versions = ferrocl_clc::VERSIONS.iter().copied();
                language.version =
                    versions.clone().find(|&each| version_name(each) == name).ok_or_else(|| {
                        let known: Vec<String> = versions.map(version_name).collect();
                        invalid(format!(
                            "'{word}' names no supported language: use one of {}",
                            known.join(", ")
                        ))
                    })?;
            }
        }
        Ok(())
    }
}

#[derive(Debug, Default)]
pub(crate) struct LinkOptions {
    pub creates_library: bool,
    /// The maths options of a later link apply to this library.
    pub enables_link_options: bool,
    pub math: MathMode,
}

impl LinkOptions {
    /// Programs often pass their compile options to the linker too, so those are checked and ignored.
    pub fn parse(text: impl AsRef<[u8]>) -> Result<LinkOptions, Error> {
        let mut options = LinkOptions::default();
        let mut others = split(text.as_ref())?;
        let mut take = |flag: &str| others.extract_if(.., |word| word == flag.as_bytes()).count() > 0;
        (options.creates_library, options.enables_link_options) =
            (take("-create-library"), take("-enable-link-options"));
        if options.enables_link_options && !options.creates_library {
            return Err(invalid("option '-enable-link-options' needs '-create-library'".into()));
        }
        options.math = CompileOptions::from_words(others)?.dialect.language.math;
        Ok(options)
    }
}

fn invalid(message: String) -> Error {
    Error::Options(format!("error: {message}\n"))
}

/// Double quotes group, and a backslash escapes a double quote or a space. Unlike in a shell, single quotes
/// and other backslashes are text, as programs expect of `-DC='\n'`. The words are bytes, since paths are.
fn split(text: &[u8]) -> Result<Vec<Vec<u8>>, Error> {
    let (mut words, mut word, mut is_quoted) = (Vec::new(), None::<Vec<u8>>, false);
    let mut characters = text.iter().copied().peekable();
    while let Some(character) = characters.next() {
        match character {
            b'"' => {
                is_quoted = !is_quoted;
                word.get_or_insert_default();
            }
            b'\\' => {
                let escaped = characters.next_if(|&next| next == b'"' || (next == b' ' && !is_quoted));
                word.get_or_insert_default().push(escaped.unwrap_or(b'\\'));
            }
            _ if character.is_ascii_whitespace() && !is_quoted => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    if is_quoted { Err(invalid("the options have an unclosed double quote".into())) } else { Ok(words) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_as_programs_expect() {
        let words = split(br#" -DA="a b" -DS=\"s\" -DC='\n'  -I"o'x -D (y)" a\ b """#).unwrap();
        assert_eq!(
            words,
            ["-DA=a b", "-DS=\"s\"", r"-DC='\n'", "-Io'x -D (y)", "a b", ""].map(str::as_bytes)
        );
    }

    #[test]
    fn a_dialect_survives_as_options() {
        let all = "-cl-std=CL3.1 -cl-fast-relaxed-math -cl-single-precision-constant -cl-uniform-work-group-size -g";
        for text in ["", "-cl-finite-math-only -cl-std=CL1.0", "-cl-unsafe-math-optimizations", all] {
            let dialect = CompileOptions::parse(text).unwrap().dialect;
            assert_eq!(CompileOptions::parse(dialect.to_options()).unwrap().dialect, dialect);
        }
    }

    #[test]
    fn refuses_what_it_does_not_know() {
        for text in ["-invalid-", "-D", "-cl-std=CL9.9", "-cl-std=", "-I \"open", "-create-library", "é"] {
            assert!(matches!(CompileOptions::parse(text), Err(Error::Options(_))), "{text}");
        }
        assert!(LinkOptions::parse("-enable-link-options").is_err());
        assert!(LinkOptions::parse("-create-library --bad").is_err());
    }
}
