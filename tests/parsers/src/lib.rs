//! What must hold for any input to each parser: it is refused in words, or gives something sound.

use ferrocl_preprocess::{Config, Diagnostics, Header, TokenKind, Unit, Warnings};
use ferrocl_program::{Built, Error, Il, Input, Program};

/// Panics if the input shows a fault.
pub type Check = fn(&[u8]);

pub const PARSERS: [(&str, Check); 6] = [
    ("preprocessor", preprocessor),
    ("source", source),
    ("options", options),
    ("spirv", spirv),
    ("binary", binary),
    ("cache", cache_entry),
];

/// Inputs may include the headers that we give them, but no file of the machine.
fn names_a_path(input: &[u8]) -> bool {
    let has = |text: &[u8]| input.windows(text.len()).any(|window| window == text);
    has(b"../") || has(b"\"/") || has(b"</") || has(b"-I")
}

/// What follows the first form feed is the header `h`.
fn split_header(input: &[u8]) -> (&[u8], [Header<'_>; 1]) {
    let (text, source) = input.split_at(input.iter().position(|&byte| byte == 0x0C).unwrap_or(input.len()));
    (text, [Header { name: "h", source }])
}

fn spellings(unit: &Unit) -> Vec<&str> {
    let is_word = |kind| !matches!(kind, TokenKind::Pragma | TokenKind::PragmaEnd | TokenKind::End);
    unit.tokens
        .iter()
        .filter(|token| is_word(token.kind))
        .map(|token| unit.symbols.text(token.text))
        .collect()
}

fn preprocessor(input: &[u8]) {
    if names_a_path(input) {
        return;
    }
    let ((text, headers), mut diagnostics) = (split_header(input), Diagnostics::new(Warnings::Show));
    let unit = ferrocl_preprocess::preprocess(
        text,
        &Config { headers: &headers, ..Config::default() },
        &mut diagnostics,
    );
    let log = diagnostics.render(&unit.sources);
    if diagnostics.has_errors() {
        return assert!(log.contains("error"));
    }
    // No program with one of these compiles, so none is ever exported.
    let is_stray = |word: &&str| ["#", "%:", "\\", "'", "\""].contains(word);
    if !spellings(&unit).iter().any(is_stray) {
        assert_eq!(
            spellings(&ferrocl_preprocess::reread(&unit.to_text(), &mut diagnostics)),
            spellings(&unit)
        );
    }
}

/// A program that builds is well formed, and its binary builds the same one.
fn check_build(outcome: Result<Built, Error>) {
    let program = match outcome {
        Ok(built) => built.program,
        Err(error) => return assert!(!error.to_string().is_empty()),
    };
    let executable = program.executable().expect("a build gives an executable");
    executable.module.verify().unwrap();
    let imported = Program::import(&program.export()).unwrap();
    let rebuilt = ferrocl_program::build(Input::Binary(&imported), "").unwrap().program;
    assert_eq!(rebuilt.executable().map(|again| again.digest), Some(executable.digest));
}

fn source(input: &[u8]) {
    if !names_a_path(input) {
        let (text, headers) = split_header(input);
        let options = ["-cl-std=CL3.0", "-cl-std=CL1.2"][input.len() % 2];
        check_build(ferrocl_program::build(Input::Source { text, headers: &headers }, options));
    }
}

fn options(input: &[u8]) {
    let source = Input::Source { text: b"kernel void k(global int *p) { *p = A + F(1, 2); }", headers: &[] };
    check_build(ferrocl_program::build(source, input));
    ferrocl_program::link(&[], input).ok();
}

fn spirv(input: &[u8]) {
    check_build(Il::new(input).and_then(|il| ferrocl_program::build(Input::Il(&il), "")));
}

/// The checksum is mended, or no input would get past it.
fn binary(input: &[u8]) {
    Program::import(input).ok();
    let contents = &input[..input.len().saturating_sub(blake3::OUT_LEN)];
    if !names_a_path(input) {
        let program = Program::import(&[contents, blake3::hash(contents).as_bytes()].concat());
        check_build(program.and_then(|program| ferrocl_program::build(Input::Binary(&program), "")));
    }
}

fn cache_entry(input: &[u8]) {
    use ferrocl_cache::entry::{open, seal};
    let name = [7; 32];
    assert!(open(&name, input.to_vec()).is_none_or(|code| seal(&name, &code) == input));
    assert_eq!(open(&name, seal(&name, input)).as_deref(), Some(input));
    assert_eq!(open(&[8; 32], seal(&name, input)), None);
}
