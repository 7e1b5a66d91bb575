//! The built-in kernels: parallel primitives on arrays of numbers.
//!
//! This crate starts no thread and allocates no working memory. A launch is a [`Plan`]: phases that follow
//! each other, each made of units that any threads may run in any order. The division into units depends on
//! the element count alone, so the number of threads never changes a result.

mod array;
mod catalogue;
mod element;
mod fold;
mod launch;
mod partition;
mod plan;
mod radix;
mod select;
mod vector;

pub use catalogue::Primitive;
pub use launch::{Error, Operand};
pub use plan::{Phase, Plan};

/// Major, minor and patch, of every built-in kernel.
pub const VERSION: [u32; 3] = [1, 0, 0];
