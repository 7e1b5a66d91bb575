//! Differential testing of the compiler.
//!
//! [`generate`] writes a random kernel, and [`evaluate`] runs it on the host, sharing no code with the driver.
//! The evaluator also detects races and undefined behaviour, so neither the generator nor [`shrink`] has to
//! prove that what it makes is well defined. The outcome is a [`Case`]: a source with its launch and results.

pub mod ast;
mod case;
mod evaluate;
mod generate;
mod print;
mod shrink;
mod trial;
pub mod types;

pub use case::Case;
pub use evaluate::{Fault, Problem, evaluate};
pub use generate::generate;
pub use shrink::shrink;
pub use trial::{Failure, Settings, Tester};
