//! What outlives a process: program binaries, cached machine code, and sources as people save them.

mod cache;

use std::fs;
use std::path::Path;

use ferrocl_tests::sys::CL_INVALID_BINARY;
use ferrocl_tests::{Cl, Program, Range, sys};

/// One for each format that was ever released. None may change. Their kernel `k` stores 3 * id + 7.
const RELEASED: [&[u8]; 1] = [include_bytes!("format-1.bin")];

fn result(cl: &Cl, program: &Program) -> Vec<i32> {
    let out = cl.zeroed(3);
    cl.run(program.kernel("k").args(&[&out]), Range::new([3]));
    cl.read(&out)
}

#[test]
fn every_released_format_still_runs() {
    let cl = Cl::new();
    for binary in RELEASED {
        assert_eq!(result(&cl, &cl.try_program_from_binary(binary, "").unwrap()), [7, 10, 13]);
    }
}

#[test]
fn a_binary_keeps_its_macros_and_dialect() {
    let cl = Cl::new();
    let source = "global int step = STEP; kernel void k(global int *o) { o[get_global_linear_id()] = step * sizeof(1.0); }";
    let binary = cl.program(source, "-DSTEP=5 -cl-std=CL2.0 -cl-single-precision-constant").binary();
    let program = cl.try_program_from_binary(&binary, "-DSTEP=6").unwrap();
    assert_eq!(result(&cl, &program), [20; 3]);
    assert_eq!(program.binary(), binary);
}

#[test]
fn a_truncated_or_altered_binary_is_refused() {
    let (cl, whole) = (Cl::new(), RELEASED[0]);
    for place in 1..whole.len() {
        let mut altered = whole.to_vec();
        altered[place] ^= 1;
        for binary in [&whole[..place], &altered] {
            assert_eq!(
                cl.try_program_from_binary(binary, "").err().map(|failure| failure.code),
                Some(CL_INVALID_BINARY)
            );
        }
    }
}

const SOURCE: &str = "#include \"côté.h\" // déjà vu\nkernel void k(global int *o) {\n  o[get_global_id(0)] = \\\n VALUE; } // fin";

fn build_with_header(cl: &Cl, folder: &Path, source: &[u8], header: &[u8]) -> Vec<i32> {
    fs::write(folder.join("côté.h"), header).unwrap();
    result(cl, &cl.program(source, &format!("-Werror -I \"{}\"", folder.display())))
}

#[test]
fn sources_and_headers_build_however_they_were_saved() {
    let (cl, folder) = (Cl::new(), tempfile::TempDir::with_prefix("mes en-têtes ").unwrap());
    let latin_1_comments = |text: &str| {
        let line = |line: &str| {
            let (code, comment) = line.split_at(line.find("//").unwrap_or(line.len()));
            code.bytes().chain(comment.chars().map(|letter| letter as u8)).collect::<Vec<u8>>()
        };
        text.split_inclusive('\n').flat_map(line).collect()
    };
    type Form<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let forms: [Form; 6] = [
        &|text| text.into(),
        &|text| text.replace('\n', "\r\n").into(),
        &|text| text.replace('\n', "\r").into(),
        &|text| format!("\u{feff}{text}\n").into(),
        &|text| format!("\u{feff}{text}").replace('\n', " \t\r\n").replace("\\ \t", "\\").into(),
        &latin_1_comments,
    ];
    // Each header has another value, so this also shows that a changed include misses the cache.
    for (value, save) in (0..).zip(forms) {
        let header = format!("#pragma once // é\n#define VALUE \\\n  {value}");
        assert_eq!(build_with_header(&cl, folder.path(), &save(SOURCE), &save(&header)), [value; 3]);
    }
}

#[test]
fn an_include_folder_need_not_be_named_in_utf_8() {
    use std::os::unix::ffi::OsStrExt;
    use std::ptr::{null, null_mut};

    let (cl, home) = (Cl::new(), tempfile::TempDir::new().unwrap());
    let folder = home.path().join(std::ffi::OsStr::from_bytes(b"caf\xe9"));
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("three.h"), "+ 3").unwrap();
    let source =
        "kernel void k(global int *o) { o[get_global_id(0)] = 1\n#if MORE\n#include <three.h>\n#endif\n; }";
    let (program, options) =
        (cl.program(source, ""), [b"-DMORE -I", folder.as_os_str().as_bytes(), b"\0"].concat());
    // SAFETY: the program is live, and the options end with a null.
    let code =
        unsafe { sys::clBuildProgram(program.raw, 0, null(), options.as_ptr().cast(), None, null_mut()) };
    assert_eq!((code, result(&cl, &program)), (0, vec![4; 3]));
}
