//! Every environment variable that the driver reads, declared and explained once.

use std::io::Write;

pub struct Setting {
    pub name: &'static str,
    pub meaning: &'static str,
}

impl Setting {
    /// The variable's value, unless it is unset or empty.
    pub fn get(&self) -> Option<String> {
        std::env::var(self.name).ok().filter(|value| !value.is_empty())
    }

    pub fn number(&self) -> Option<u64> {
        self.get()?.parse().ok()
    }

    pub fn path(&self) -> Option<std::path::PathBuf> {
        std::env::var_os(self.name).filter(|value| !value.is_empty()).map(Into::into)
    }

    pub fn is_on(&self) -> bool {
        self.get().is_some_and(|value| value != "0")
    }
}

/// Prints a line if `LOG` asks for it.
pub fn log(message: impl std::fmt::Display) {
    if LOG.is_on() {
        // `eprintln!` would panic on a closed stream.
        let _ = writeln!(std::io::stderr(), "ferrocl: {message}");
    }
}

macro_rules! settings {
    ($($id:ident: $meaning:literal,)*) => {
        $(#[doc = $meaning]
        pub const $id: Setting = Setting { name: concat!("FERROCL_", stringify!($id)), meaning: $meaning };)*
        pub const ALL: &[Setting] = &[$($id),*];
    };
}

settings! {
    ISA: "The highest instruction set to use: `sse`, `avx2` or `avx512`.",
    WIDTH: "Work-items per vector and vectors in flight, as `1`, `8`, `16x4` or `8x2x4` (two columns, four rows), instead of the compiler's choice.",
    EFFORT: "`quick` or `thorough` compiles every kernel in that tier, instead of by how much work it does.",
    THREADS: "How many threads run kernels. The default is the CPUs that the process may use.",
    MEMORY: "The bound on buffers, images and shared memory together, in MiB. The default is three quarters of the memory.",
    LOG: "`1` prints the reason for each refused call, failed command and failed compile on standard error.",
    PERF: "`1` writes the names of kernels to `/tmp/perf-PID.map`, where `perf` finds them.",
    TRACE: "A file to which a timeline of commands, builds and compiles is appended. Perfetto opens it.",
    CHECK: "`1` checks kernels' memory accesses and barriers. A fault fails the command and is printed on standard error.",
    CACHE_DIR: "The folder of the machine-code cache. The default is `ferrocl` in the user's cache folder.",
    CACHE_SIZE: "The cache's bound in MiB. `0` turns the cache off.",
    DUMP: "A folder that receives each kernel's code after every compiler stage.",
}
