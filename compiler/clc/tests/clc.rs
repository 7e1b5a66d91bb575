//! Sources and what the front end makes of them. What kernels compute is tested through the loader.

use std::collections::BTreeSet;

use ferrocl_clc::{Options, limits};
use ferrocl_ir::{Linkage, Module, Op, Storage, TernaryOp, Unroll};
use ferrocl_preprocess::{Config, Diagnostics, Severity, SourceMap};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

struct Outcome {
    module: Option<Module>,
    diagnostics: Diagnostics,
    sources: SourceMap,
}

impl Outcome {
    fn log(&self) -> String {
        self.diagnostics.render(&self.sources)
    }
}

fn build_with(source: &str, options: Options) -> Outcome {
    let work = || {
        let (predefined, mut diagnostics) =
            (ferrocl_clc::predefined_macros(&options), Diagnostics::default());
        let config = Config { predefined: &predefined, has: &ferrocl_clc::has, ..Config::default() };
        let unit = ferrocl_preprocess::preprocess(source.as_bytes(), &config, &mut diagnostics);
        let module = ferrocl_clc::compile(&unit, &options, &mut diagnostics);
        if let Some(Err(fault)) = module.as_ref().map(Module::verify) {
            panic!("{fault}\n{source}");
        }
        Outcome { module, diagnostics, sources: unit.sources }
    };
    let thread = std::thread::Builder::new().stack_size(64 << 20);
    std::thread::scope(|scope| thread.spawn_scoped(scope, work).unwrap().join().unwrap())
}

fn build(source: &str, version: u32) -> Outcome {
    build_with(source, Options { version, ..Options::default() })
}

fn module(source: &str) -> Module {
    let outcome = build(source, 300);
    let log = outcome.log();
    outcome.module.unwrap_or_else(|| panic!("{log}"))
}

/// Each paragraph is a program whose diagnostics are exactly those that its comments name.
fn check_paragraphs(text: &str, version: u32) {
    let mut faults = String::new();
    for source in text.split("\n\n") {
        let outcome = build(source, version);
        let mut expected: Vec<(usize, Severity, &str)> = Vec::new();
        for (line, text) in (1..).zip(source.lines()) {
            for (marker, severity) in [("// error: ", Severity::Error), ("// warning: ", Severity::Warning)] {
                expected.extend(text.split_once(marker).map(|(_, words)| (line, severity, words)));
            }
        }
        let mut found: Vec<_> =
            outcome.diagnostics.shown().iter().filter(|each| each.severity != Severity::Note).collect();
        found.sort_by_key(|each| each.span.start);
        let agrees = found.len() == expected.len()
            && found.iter().zip(&expected).all(|(found, &(line, severity, words))| {
                let found_line = outcome.sources.location(found.span).line as usize;
                (found_line, found.severity) == (line, severity) && found.message.contains(words)
            });
        if !agrees {
            faults += &format!("{source}\ngave\n{}\n", outcome.log());
        }
    }
    assert!(faults.is_empty(), "{faults}");
}

const ACCEPTED: &str = include_str!("sources/accepted.cl");
const SINCE_2_0: &str = include_str!("sources/since_2_0.cl");

#[test]
fn accepts_the_language_in_every_version() {
    for &version in ferrocl_clc::VERSIONS {
        check_paragraphs(ACCEPTED, version);
    }
}

#[test]
fn refuses_with_a_place_and_a_reason() {
    check_paragraphs(include_str!("sources/refused.cl"), 120);
}

#[test]
fn checks_what_2_0_added() {
    check_paragraphs(SINCE_2_0, 200);
}

#[test]
fn the_log_shows_file_line_column_and_source() {
    let log = build("kernel void k(global int *p) {\n    p[0] = missing;\n}\n", 120).log();
    let expected = "error: use of the undeclared name 'missing'\n --> <source>:2:12\n  |\n2 |     p[0] = missing;\n  |            ^^^^^^^\n";
    assert_eq!(log, expected);
}

#[test]
fn contracts_only_within_an_expression_and_where_pragmas_allow() {
    let fused = |body: &str| {
        let module = module(&format!("float f(float a, float b, float c) {{ {body} }}"));
        let function = module.functions.values().next().unwrap();
        function.insts().filter(|&value| function[value].op == Op::Ternary(TernaryOp::MulAdd)).count()
    };
    assert_eq!(fused("c -= a * b; return a * b - c;"), 2);
    assert_eq!(fused("float t = a * b; return t + c;"), 0);
    assert_eq!(fused("\n#pragma OPENCL FP_CONTRACT OFF\nreturn a * b + c;"), 0);
    assert_eq!(fused("{\n#pragma clang fp contract(off)\nc += a * b; } return a * b + c;"), 1);
}

#[test]
fn loops_keep_their_unroll_hints() {
    let hint = |before: &str| {
        let module =
            module(&format!("void f(int n) {{ const int two = 2;\n{before}\nwhile (n--); while (n++); }}"));
        let blocks = module.functions.values().flat_map(|function| function.blocks.values());
        blocks.filter_map(|block| block.unroll).collect::<Vec<_>>()
    };
    assert_eq!(hint("#pragma unroll"), [Unroll::Fully]);
    assert_eq!(hint("#pragma unroll (two * 4)"), [Unroll::Fully]);
    assert_eq!(hint("#pragma unroll (two - 1)"), [Unroll::Never]);
    assert_eq!(hint("__attribute__((opencl_unroll_hint(4)))"), [Unroll::Fully]);
    assert_eq!(hint("#pragma unroll\nn++;"), []);
}

#[test]
fn describes_kernels_and_their_arguments() {
    let module = module(
        "typedef struct { int x; } Point; enum colour { RED }; struct pair { int a, b; };
        __attribute__((reqd_work_group_size(8, 2, 1), vec_type_hint(float4)))
        kernel void k(global const Point *restrict a, unsigned short b, enum colour c, struct pair d,
                      constant float4 *e, write_only image2d_t f, local volatile uint g[], read_only pipe int h) {}",
    );
    let kernel = &module.kernels[0];
    let names: Vec<&str> = kernel.args.iter().map(|arg| arg.type_name.as_str()).collect();
    assert_eq!(
        names,
        ["Point*", "ushort", "enum colour", "struct pair", "float4*", "image2d_t", "uint*", "int"]
    );
    let qualifiers =
        |i: usize| [kernel.args[i].is_const, kernel.args[i].is_restrict, kernel.args[i].is_volatile];
    assert_eq!([0, 4, 6].map(qualifiers), [[true, true, false], [true, false, false], [false, false, true]]);
    assert_eq!(kernel.required_group_size, Some([8, 2, 1]));
    assert_eq!(kernel.attributes, "reqd_work_group_size(8,2,1) vec_type_hint(float4)");
}

#[test]
fn lays_out_initial_bytes_and_pointers() {
    let module = module(
        "constant struct { char tag; short pair[2]; union { char low; int all; }; } a[] = {
            1, 2, 3, { .all = -1, .low = 4 }, [1].pair[1] = 5, 6 };
        constant short *constant b = &a[1].pair[0] + 1;",
    );
    let [a, b] = ["a", "b"].map(|name| module.globals.iter().find(|global| global.1.name == name).unwrap());
    assert_eq!((a.1.size, a.1.storage), (24, Storage::Constant));
    assert_eq!(a.1.initial, [1, 0, 2, 0, 3, 0, 0, 0, 4, 0, 0, 0, 0, 0, 0, 0, 5, 0, 0, 0, 6]);
    assert_eq!((b.1.relocations[0].target, b.1.relocations[0].addend), (a.0, 16));
}

#[test]
fn a_union_keeps_only_the_member_that_was_named_last() {
    let bytes = |initialiser: &str| {
        let module = module(&format!(
            "constant union {{ short all; struct {{ char a, b; }} s; struct {{ char c, d; }}; }} u[2] = {{ {initialiser} }};"
        ));
        let mut bytes = module.globals.values().next().unwrap().initial.clone();
        bytes.resize(4, 0);
        bytes
    };
    assert_eq!(bytes("{ .all = -1, .s.a = 1 }, { -1, .d = 2 }"), [1, 0, 0, 2]);
    assert_eq!(bytes("[0].s.a = 1, [1].all = -1, [0].s.b = 2"), [1, 2, 255, 255]);
    assert_eq!(bytes("[0 ... 1].all = -1, [1].s.a = 1"), [255, 255, 1, 0]);
    assert_eq!(bytes("[0].all = -1, [1].s.b = 2, [0 ... 1].s.a = 1"), [1, 0, 1, 2]);
}

#[test]
fn a_whole_program_holds_only_what_kernels_reach() {
    let source = "int elsewhere(void); int unused(void) { return elsewhere(); } static void hidden(void) {}
        inline void used(void) {} kernel void k(void) { used(); }";
    let names = |is_whole_program| {
        let module = build_with(source, Options { is_whole_program, ..Options::default() }).module.unwrap();
        let describe =
            |function: &ferrocl_ir::Function| (function.name.clone(), function.linkage == Linkage::Import);
        module.functions.values().map(describe).collect::<BTreeSet<_>>()
    };
    assert_eq!(names(true), [("k".into(), false), ("used".into(), false)].into());
    assert_eq!(&names(false) - &names(true), [("elsewhere".into(), true), ("unused".into(), false)].into());
    let options = Options { is_whole_program: true, ..Options::default() };
    let log = build_with("void f(void);\nkernel void k(void) { f(); }", options).log();
    assert!(log.contains("'f' is declared but never defined\n --> <source>:2:23"), "{log}");
}

#[test]
fn input_within_the_limits_builds_and_beyond_them_is_refused() {
    let (nesting, depth) = (limits::NESTING, usize::from(limits::EXPRESSION_DEPTH));
    let shapes = [
        ("x = ", "(", "x", ")", nesting),
        ("x = ", "f(", "x", ")", nesting),
        ("x = ", "x || x && x | x ^ x & x == x < x << x + x * (", "x", ")", nesting),
        ("x = ", "- ", "x", "", nesting),
        ("x = ", "(int)", "x", "", nesting),
        ("x = ", "({", "x", ";})", nesting),
        ("", "x += ", "x", "", nesting),
        ("", "{", "", "}", nesting),
        ("", "if (x) ", "x++", "", nesting),
        ("", "for (;;) ", "x++", "", nesting),
        ("", "^{", "x", ";}()", nesting),
        ("int y = ", "{", "x", "}", nesting),
        ("int ", "(", "y", ")", nesting),
        ("", "struct {", "int y", ";} y", nesting),
        ("int ", "*", "y", "", limits::TYPE_DEPTH.into()),
        ("x = ", "", "x", " + x", depth),
        ("x = ", "", "x", " && x", depth),
        ("x = ", "x ? x : ", "x", "", depth),
        ("", "", "x", ", x", depth),
    ];
    for (start, open, middle, close, limit) in shapes {
        let outcome = |count: usize| {
            let (open, close) = (open.repeat(count), close.repeat(count));
            build(&format!("int f(int x) {{ {start}{open}{middle}{close}; }}"), 200)
        };
        let within = outcome(limit - 4);
        assert!(within.module.is_some(), "{open}{close}: {:.300}", within.log());
        let beyond = outcome(2 * limit);
        assert!(beyond.diagnostics.shown()[0].message.contains("limit"), "{open}{close}");
    }
}

#[test]
fn long_chains_of_arms_and_labels_are_not_nesting() {
    let arms: String = (0..5000).map(|i| format!("if (x == {i}) return {i}; else ")).collect();
    let labels: String = (0..5000).map(|i| format!("case {i}: ")).collect();
    let module = module(&format!("int f(int x) {{ {arms} switch (x) {{ {labels} return 1; }} return 0; }}"));
    assert!(module.functions.values().any(|function| function.blocks.len() > 15_000));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_program_is_refused_or_well_formed(paragraph: prop::sample::Index, edits: [(prop::sample::Index, prop::sample::Index); 2]) {
        let paragraphs: Vec<&str> = ACCEPTED.split("\n\n").chain(SINCE_2_0.split("\n\n")).collect();
        let source = paragraph.get(&paragraphs);
        let mut words: Vec<&str> = source.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_').collect();
        for (to, from) in edits {
            let word = *from.get(&words);
            *to.get_mut(&mut words) = word;
        }
        let outcome = build(&words.concat(), 200);
        prop_assert_eq!(outcome.module.is_none(), outcome.diagnostics.has_errors());
    }
}
