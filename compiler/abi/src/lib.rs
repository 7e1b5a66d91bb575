//! What the runtime and generated code agree on.

pub mod check;
pub mod float_mode;
pub mod image;
pub mod isa;
pub mod launch;
pub mod limits;
pub mod pipe;
pub mod pixel;
pub mod services;
pub mod settings;
pub mod signals;
pub mod timeline;
