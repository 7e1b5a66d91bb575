//! libFuzzer's program for the parser that `PARSER` names.

#![no_main]

use std::sync::LazyLock;

use ferrocl_parser_fuzz::{Check, PARSERS};

static CHECK: LazyLock<Check> = LazyLock::new(|| {
    let name = std::env::var("PARSER").unwrap_or_default();
    let parser = PARSERS.iter().find(|parser| parser.0 == name);
    parser.unwrap_or_else(|| panic!("set PARSER to one of {:?}", PARSERS.map(|parser| parser.0))).1
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| CHECK(input));
