//! Tests that reach the driver through the loader.

mod api;
mod builtins;
mod command;
mod maths;
mod primitives;
mod images;
mod runtime;
