//! Tests that reach the driver through the loader.

mod api;
mod builtins;
mod command;
mod images;
mod language;
mod maths;
mod primitives;
mod runtime;
mod stored;
