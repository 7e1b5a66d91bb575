//! The built-in functions and checked mode, through the loader.

mod checked;
mod collectives;
mod conversions;
mod copies;
mod device_enqueue;
mod pipes;
mod printf;
mod sub_groups;
