//! Compiles and links programs, and reads and writes their binaries.

mod executable;

pub use executable::{Executable, KernelUsage};
