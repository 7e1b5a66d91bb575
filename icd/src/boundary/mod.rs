//! The kinds of parameter that many calls share, and the C function around each call.

pub mod function;
pub mod handle;
pub mod info;
pub mod input;
pub mod output;
pub mod report;

use ferrocl_runtime::Result;

/// A checked parameter of an entry point, made from one C parameter or from a tuple of them.
pub trait FromC<Raw>: Sized {
    /// # Safety
    /// Each pointer in `raw` is null or is what the specification asks for, and stays so while the result lives.
    unsafe fn from_c(raw: Raw) -> Result<Self>;
}
