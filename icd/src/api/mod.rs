//! One function for each call, grouped as the specification groups them.
//!
//! A function is `unsafe` if it passes on a pointer to the application's memory. It then asks what the specification
//! asks of that pointer.

#![allow(clippy::too_many_arguments, reason = "the specification fixes the parameters")]

pub mod argument;
pub mod buffer;
pub mod command_buffer;
pub mod context;
pub mod device;
pub mod device_info;
pub mod event;
pub mod extension;
pub mod foreign;
pub mod image;
pub mod kernel;
pub mod launch;
pub mod memory;
pub mod mutable_command;
pub mod platform;
pub mod program;
pub mod queue;
pub mod sampler;
pub mod semaphore;
pub mod submit;
pub mod svm;
pub mod usm;
