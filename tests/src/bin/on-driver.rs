//! `on-driver PROGRAM [ARGUMENT]...` runs a program with only the driver under test visible and empty caches.

use std::process::ExitCode;

fn main() -> ExitCode {
    let mut words = std::env::args_os().skip(1);
    let Some(program) = words.next() else {
        eprintln!("usage: on-driver PROGRAM [ARGUMENT]...");
        return ExitCode::FAILURE;
    };
    match ferrocl_tests::driver::command(&program).args(words).status() {
        Ok(status) if status.success() => return ExitCode::SUCCESS,
        Ok(status) => eprintln!("{program:?} ended with {status}"),
        Err(error) => eprintln!("cannot run {program:?}: {error}"),
    }
    ExitCode::FAILURE
}
