//! Looking up the functions of extensions.

use std::ffi::{CStr, c_void};

use ferrocl_runtime::Result;

use crate::boundary::handle::Platform;
use crate::extension_functions;

/// An unknown name is no error: that is how applications probe.
pub fn function(name: &CStr) -> Result<*mut c_void> {
    Ok(name.to_str().ok().and_then(extension_functions::find).unwrap_or_default())
}

pub fn function_of_platform(_: Platform, name: &CStr) -> Result<*mut c_void> {
    function(name)
}
