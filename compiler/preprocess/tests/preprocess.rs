//! The preprocessor, from source text to tokens and diagnostics.

use std::fs;

use ferrocl_preprocess::{
    Config, Diagnostics, Header, MacroOption, TokenKind, Unit, Warnings, literal, preprocess, reread,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn words(unit: &Unit) -> String {
    let word = |token: &ferrocl_preprocess::Token| match token.kind {
        TokenKind::Pragma => "<pragma",
        TokenKind::PragmaEnd => "pragma>",
        _ => unit.symbols.text(token.text),
    };
    unit.tokens.iter().map(word).collect::<Vec<_>>().join(" ").trim_end().to_owned()
}

/// The tokens, which must also survive being written and read again, or the log.
fn run_with(source: impl AsRef<[u8]>, config: &Config) -> Result<String, String> {
    let mut diagnostics = Diagnostics::new(Warnings::Show);
    let unit = preprocess(source.as_ref(), config, &mut diagnostics);
    let log = diagnostics.render(&unit.sources);
    if diagnostics.has_errors() {
        return Err(log);
    }
    if !unit.tokens.iter().any(|token| unit.symbols.text(token.text) == "#") {
        assert_eq!(words(&reread(&unit.to_text(), &mut diagnostics)), words(&unit));
    }
    Ok(words(&unit))
}

fn run(source: impl AsRef<[u8]>) -> Result<String, String> {
    run_with(source, &Config::default())
}

#[track_caller]
fn gives(source: impl AsRef<[u8]>, expected: &str) {
    assert_eq!(run(source).as_deref(), Ok(expected));
}

#[track_caller]
fn fails(source: impl AsRef<[u8]>, reason: &str) {
    let log = run(source).unwrap_err();
    assert!(log.contains(reason), "{log}");
}

#[test]
fn splits_tokens() {
    gives(
        "a+++b<<=1.e+5f...x->y<:0:>'\\''\"//\"/**/$é",
        "a ++ + b <<= 1.e+5f...x -> y [ 0 ] '\\'' \"//\" $é",
    );
    gives("??=define A ??( ??)\nA", "[ ]");
}

#[test]
fn reads_files_as_people_save_them() {
    gives(b"\xef\xbb\xbf#define A 1 \\\r\n + 2\r\n// caf\xe9\r\nA __LINE__", "1 + 2 4");
    gives("#define A 1\rA\r__LINE__", "1 3");
    gives("ke\\\nrnel /* a \\ \n b */ // c \\\n d\n__LINE__\0", "kernel 5");
    gives("a\n\u{feff}#define B 2\nB\u{a0}c", "a 2 c");
}

#[test]
fn a_macro_does_not_expand_within_itself() {
    gives("#define a a + b\n#define b a\na b", "a + a a + b");
    gives("#define f(x) x * g\n#define g(x) f(x)\nf(2)(9)", "2 * 9 * g");
    gives("#define id(x) x\n#define r id(r\nr)", "r");
    gives("#define f(x) [x]\nf(f(1)) f + f\n(2)", "[ [ 1 ] ] f + [ 2 ]");
    gives("#define E\n#define D(m) m E\n#define A() 1\n#define X(x) x\nD(A)() X(D(A)())", "A ( ) 1");
}

#[test]
fn quotes_and_pastes() {
    gives(
        "#define S(x) #x\n#define X(x) S(x)\n#define N 4\nS(N) X(N) S( a  \"b\\n\"+ c ) S()",
        r#""N" "4" "a \"b\\n\"+ c" """#,
    );
    gives(
        "#define C(a,b,c) a##b##c\nC(1,2,3) C(,4,5) C(6,,7) C(,,8) C(,,) C(x y,,z w)",
        "123 45 67 8 x yz w",
    );
    gives("#define C(a,b) a##b\n#define ab 1\nC(a,b) C(<,<=) C(float,4)", "1 <<= float4");
    fails("#define C(a,b) a##b\nC(+,-)", "pasting forms '+-'");
    fails("#define S(x) #y", "'#' must precede");
}

#[test]
fn takes_variable_arguments() {
    gives("#define P(f, rest...) p(f, ##rest)\nP(a) P(a, b, c)", "p ( a ) p ( a , b , c )");
    gives("#define V(...) #__VA_ARGS__ __VA_OPT__(+ __VA_ARGS__)\nV() V(1, 2)", "\"\" \"1, 2\" + 1 , 2");
    fails("#define F(a,b)\nF(1)", "takes 2 argument(s), not 1");
    fails("#define F(a)\nF(1", "no closing ')'");
}

#[test]
fn evaluates_conditions() {
    for truth in [
        "-1 < 0 && -1 > 0u",
        "1 + 2 * 3 == 7 && 7 / -2 == -3 && -8 >> 1u == -4",
        "0 ? 1 / 0 : 2",
        "1 || 1 % 0",
        "'a' == 97 && '\\377' < 0",
        "defined A && defined(A) && !defined B && !B && HAS_A",
        "0xffffffffffffffff == ~0 && true",
        "(1 ? -1 : 0u) > 0",
    ] {
        gives(format!("#define A\n#define HAS_A defined(A)\n#if {truth}\nyes\n#else\nno\n#endif"), "yes");
    }
    fails("#if 1 / 0\n#endif", "division by zero");
    fails("#if 1.0\n#endif", "floating");
    fails("#if 1", "no #endif");
    fails("#else", "#else without #if");
}

#[test]
fn skips_foreign_text() {
    gives(
        "#if 0\nit's <<<@ \"/*\"\n#if (\n#bad\n#else\n#endif\n/*\n#endif */\n#elif 1\na\n#elif 1/0\nb\n#endif",
        "a",
    );
    gives("#define F(x) x\nF(a\n#ifdef F\nb\n#else\nc\n#endif\n)", "a b");
}

#[test]
fn passes_pragmas_on() {
    gives("#define N 4\n#pragma unroll N\nx", "<pragma unroll 4 pragma> x");
    gives("#define e 1\n#pragma OPENCL EXTENSION e : enable", "<pragma OPENCL EXTENSION e : enable pragma>");
    gives("#define P(x) _Pragma(#x)\n#define I(x) x\na I(P(unroll 2)) b", "a <pragma unroll 2 pragma> b");
    gives("#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA\n#pragma pop_macro(\"A\")\nA", "A 1");
}

#[test]
fn options_define_macros_in_order() {
    let define = |text: &str| MacroOption::Define(text.into());
    let macros = [define("A"), define("F(x)=x==2\nlost"), define("E="), MacroOption::Undefine("P".into())];
    let has = |operator: &str, name: &str| (operator, name) == ("__has_builtin", "known");
    let config =
        Config { predefined: "#define P 1\n#define Q 2", macros: &macros, has: &has, ..Config::default() };
    let source = "A F(3) E P Q __has_builtin(known) __has_builtin(A) __COUNTER__ __COUNTER__";
    assert_eq!(run_with(source, &config).unwrap(), "1 3 == 2 P 2 1 0 0 1");
}

#[test]
fn includes_files_and_embedded_headers() {
    let root = tempfile::tempdir().unwrap();
    let folders = [root.path().join("my kérnels")];
    fs::create_dir_all(folders[0].join("sub")).unwrap();
    for (name, text) in [
        ("sub/a.h", "#pragma once\n#include \"b.h\"\na"),
        ("sub/b.h", "#ifndef B\n#define B\nb\n#endif"),
        ("half.h", "#ifndef H\n#define H\n#endif\nh"),
        ("both.h", "file"),
        ("self.h", "#include \"self.h\""),
    ] {
        fs::write(folders[0].join(name), text).unwrap();
    }
    let headers = [
        Header { name: "both.h", source: b"embedded" },
        Header { name: "x/y.h", source: b"#include \"../both.h\"\n__FILE__" },
    ];
    let config = Config { include_folders: &folders, headers: &headers, ..Config::default() };
    let source = "#define S(x) #x\n#include S(sub/a.h)\n#include <sub/../sub/a.h>\n#include \"sub/b.h\"\n#undef B\n\
                  #include \"sub/b.h\"\n#include \"half.h\"\n#include \"half.h\"\n#include <x/y.h>\n\
                  __has_include(<sub/a.h>) __has_include(\"sub\")";
    assert_eq!(run_with(source, &config).unwrap(), "b a b h h embedded \"x/y.h\" 1 0");
    assert!(run_with("#include <self.h>", &config).unwrap_err().contains("nested more than 200"));
    fails("#include \"absent.h\"", "header \"absent.h\" is not found");
}

#[test]
fn the_first_embedded_header_of_a_name_is_the_one() {
    let headers =
        [Header { name: "./d//a.h", source: b"first" }, Header { name: "d/a.h", source: b"second" }];
    let config = Config { headers: &headers, ..Config::default() };
    assert_eq!(run_with("#include <d/a.h>", &config).unwrap(), "first");
}

#[test]
fn the_log_shows_place_and_line() {
    let expected = "error: unexpected character '@' in the program\n  --> k.cl:40:7\n   |\n40 | int é @ 1;\n   |       ^\n";
    assert_eq!(run("\n#line 40 \"k.cl\"\nint é @ 1;\n").unwrap_err(), expected);
    fails("/* open", "never closed");
    fails("#error don't", "#error don't");
}

#[test]
fn text_keeps_files_and_lines() {
    let mut diagnostics = Diagnostics::default();
    let source = b"a\n\n  b\n#line 90 \"x\\\\y\"\nc _Pragma(\"p\") d\n#line 5\ne";
    let unit = preprocess(source, &Config::default(), &mut diagnostics);
    let places = |unit: &Unit| -> Vec<(String, u32)> {
        let places = unit.tokens.iter().map(|token| unit.sources.location(token.span));
        places.map(|place| (unit.sources.names()[place.file as usize].clone(), place.line)).collect()
    };
    assert_eq!(places(&reread(&unit.to_text(), &mut diagnostics)), places(&unit));
    assert_eq!(words(&reread("__LINE__", &mut diagnostics)), "__LINE__");
}

#[test]
fn refuses_runaway_input() {
    let doubling = |first: &str| {
        (0..40).fold(first.to_owned(), |text, n| text + &format!("\n#define M{} M{n} M{n}", n + 1))
    };
    fails(doubling("#define M0") + "\nM40", "macro expansion takes more than");
    fails(
        format!("#define C(a) a##a\n#define D(a) C(a)\n{}x{}", "D(".repeat(40), ")".repeat(40)),
        "macro expansion",
    );
    fails(format!("#define F(x) x\n{}1{}", "F(".repeat(2000), ")".repeat(2000)), "nested more than");
    fails(format!("#if {}1\n#endif", "(".repeat(2000)), "nested more than");
}

#[test]
fn reads_literals() {
    assert_eq!(literal::integer("0x1FuL").map(|i| (i.value, i.is_unsigned, i.is_long)), Ok((31, true, true)));
    assert_eq!(literal::integer("017").map(|i| (i.value, i.is_decimal)), Ok((15, false)));
    assert!(["08", "1lul", "0x", "18446744073709551616"].iter().all(|text| literal::integer(text).is_err()));
    assert_eq!(literal::string(r#""a\n\x41\1011\u00e9""#).unwrap(), "a\nAA1é".as_bytes());
    assert_eq!(literal::character("'ab'"), Ok(0x6162));
}

const FRAGMENTS: &[&str] = &[
    "\n#define A",
    "\n#define F(x,...)",
    "\n#if ",
    "\n#else",
    "\n#endif",
    "\n#pragma unroll ",
    "\n#line 3",
    "\n",
    " ",
    "A",
    "F",
    "F(",
    "x",
    "__VA_ARGS__",
    "__VA_OPT__(",
    "(",
    ")",
    ",",
    "#",
    "##",
    "\"",
    "'",
    "\\",
    "/",
    "*",
    "1",
    ".",
    "é",
    "_Pragma(",
    "defined",
    "\r",
    "??/",
    "-",
    "L",
    "\t",
    "漢",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_text_gives_tokens_or_an_error(parts in prop::collection::vec(prop::sample::select(FRAGMENTS), 0..24)) {
        prop_assert!(run(parts.concat()).err().is_none_or(|log| log.contains("error: ")));
    }
}
