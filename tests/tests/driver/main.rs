//! Tests that reach the driver through the loader.

mod api;
mod builtins;
mod code_generator;
mod command;
mod debugger;
mod float_sums;
mod images;
mod language;
mod maths;
mod narrow_records;
mod primitives;
mod runtime;
mod spirv;
mod stored;
mod tables;
mod vectoriser;
mod vectoriser_edges;
