//! OpenCL C to SPIR-V, by an outside compiler.

use std::fs;
use std::process::Command;

use ferrocl_tests::driver::succeed;

pub fn compile(source: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    let [text, bitcode, module] =
        ["kernel.cl", "kernel.bc", "kernel.spv"].map(|name| folder.path().join(name));
    fs::write(&text, source).expect("the folder is writable");
    // The translator cannot express all that the optimiser emits, so the driver gets plain code.
    let flags =
        ["-c", "-target", "spir64", "-emit-llvm", "-cl-std=CL1.2", "-O2", "-Xclang", "-disable-llvm-passes"];
    // Without the optimiser, a C99 `inline` function would be left with no body.
    succeed(Command::new("clang-15").args(flags).arg("-fgnu89-inline").arg(&text).arg("-o").arg(&bitcode));
    succeed(Command::new("llvm-spirv-15").arg(&bitcode).arg("-o").arg(&module));
    fs::read(module).expect("the translator wrote a module")
}
