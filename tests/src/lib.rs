//! A small OpenCL client over `cl-sys`. It reaches a driver as any program does, through the system's loader.
//!
//! ```no_run
//! use ferrocl_tests::{Cl, Range};
//!
//! let cl = Cl::new();
//! let source = "kernel void add(global int *v, int n) { v[get_global_id(0)] += n; }";
//! let values = cl.buffer(&[1, 2, 3, 4]);
//! cl.run(cl.kernel(source, "add").args(&[&values, &10]), Range::new([4]).local([2]));
//! assert_eq!(cl.read(&values), [11, 12, 13, 14]);
//! ```
//!
//! A refused call panics, except in the `try_` methods. Every object shows its `raw` handle for calls to [`sys`].

mod client;
pub mod driver;
mod memory;
mod program;
mod status;

pub use cl_sys as sys;
pub use client::{Cl, Range};
pub use memory::{Buffer, Mem};
pub use program::{Arg, BuildFailure, Bytes, Kernel, Local, Program};
pub use status::{Status, check, create, info, info_text, info_vec, status};
