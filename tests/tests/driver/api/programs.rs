//! Programs: sources, builds, links and binaries.

use std::ffi::CStr;
use std::ptr::{null, null_mut};

use cl_sys::*;
use ferrocl_tests::{Cl, Kernel, Range, check};

use super::ADD;

fn from_source(cl: &Cl, source: &CStr) -> cl_program {
    // SAFETY: there is one C string.
    unsafe { make!(clCreateProgramWithSource(cl.context, 1, &source.as_ptr(), null())).unwrap() }
}

#[test]
fn source_strings_are_joined_by_their_lengths() {
    let cl = Cl::new();
    let (strings, lengths) = ([c"kernel junk".as_ptr(), c"void ".as_ptr(), c"k() {}".as_ptr()], [7, 0, 7]);
    // SAFETY: each string has its length, or ends with a zero.
    unsafe {
        let program =
            make!(clCreateProgramWithSource(cl.context, 3, strings.as_ptr(), lengths.as_ptr())).unwrap();
        assert_eq!(ask!(str, clGetProgramInfo(program, CL_PROGRAM_SOURCE)), "kernel void k() {}");
        assert_eq!(make!(clCreateKernel(program, c"k".as_ptr())), Err(CL_INVALID_PROGRAM_EXECUTABLE));
        check(clBuildProgram(program, 0, null(), null(), None, null_mut()));
        assert_eq!(ask!(str, clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES)), "k");
        assert_eq!(make!(clCreateKernel(program, c"j".as_ptr())), Err(CL_INVALID_KERNEL_NAME));
    }
}

#[test]
fn a_program_builds_again_after_a_failure_but_not_under_a_kernel() {
    let cl = Cl::new();
    let program = from_source(&cl, c"kernel void k(global int *v) { *v = VALUE; }");
    // SAFETY: the handles are live.
    unsafe {
        let build = |options: &CStr| clBuildProgram(program, 0, null(), options.as_ptr(), None, null_mut());
        assert_eq!([build(c"-bad"), build(c"")], [CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE]);
        assert!(ask!(str, clGetProgramBuildInfo(program, cl.device, CL_PROGRAM_BUILD_LOG)).contains("VALUE"));
        check(build(c"-D VALUE=1"));
        let kernel = Kernel { raw: make!(clCreateKernel(program, c"k".as_ptr())).unwrap() };
        assert_eq!(build(c"-D VALUE=2"), CL_INVALID_OPERATION);
        drop(kernel);
        check(build(c"-D VALUE=2"));
    }
}

#[test]
fn objects_link_with_embedded_headers() {
    let cl = Cl::new();
    let header = from_source(&cl, c"int twice(int x);");
    let objects = [
        c"#include \"twice.h\"\nkernel void k(global int *v) { *v = twice(*v); }",
        c"int twice(int x) { return 2 * x; }",
    ]
    .map(|source| from_source(&cl, source));
    let values = cl.buffer(&[21]);
    // SAFETY: the handles are live, and each list has the stated length.
    unsafe {
        for object in objects {
            check(clCompileProgram(
                object,
                0,
                null(),
                null(),
                1,
                &header,
                &c"twice.h".as_ptr(),
                None,
                null_mut(),
            ));
        }
        let link = |count| {
            make!(clLinkProgram(cl.context, 0, null(), null(), count, objects.as_ptr(), None, null_mut()))
        };
        assert_eq!(link(1), Err(CL_LINK_PROGRAM_FAILURE));
        let other = Cl::new();
        let foreign =
            make!(clLinkProgram(other.context, 0, null(), null(), 2, objects.as_ptr(), None, null_mut()));
        assert_eq!(foreign, Err(CL_INVALID_CONTEXT));
        let (program, name) = (from_source(&other, c"int x;"), c"twice.h".as_ptr());
        assert_eq!(
            clCompileProgram(program, 0, null(), null(), 1, &header, &name, None, null_mut()),
            CL_INVALID_CONTEXT
        );
        let kernel = Kernel { raw: make!(clCreateKernel(link(2).unwrap(), c"k".as_ptr())).unwrap() };
        cl.run(kernel.args(&[&values]), Range::new([1]));
    }
    assert_eq!(cl.read(&values), [42]);
}

#[test]
fn a_binary_runs_in_another_context_unless_damaged() {
    let (binary, cl) = (Cl::new().program(ADD, "").binary(), Cl::new());
    let values = cl.buffer(&[1, 2]);
    cl.run(
        cl.try_program_from_binary(&binary, "").unwrap().kernel("add").args(&[&values, &5]),
        Range::new([2]),
    );
    assert_eq!(cl.read(&values), [6, 7]);
    let truncated = cl.try_program_from_binary(&binary[..binary.len() - 1], "");
    assert_eq!(truncated.err().map(|failure| failure.code), Some(CL_INVALID_BINARY));
}
