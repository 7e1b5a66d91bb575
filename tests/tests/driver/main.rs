//! Tests that reach the driver through the loader.

mod api;
mod builtins;
mod command;
mod debugger;
mod images;
mod language;
mod maths;
mod narrow_records;
mod primitives;
mod runtime;
mod spirv;
mod stored;
mod vectoriser;
mod vectoriser_edges;
