//! The C boundary that ICD loaders open.
//!
//! `boundary` checks and converts what C passes, `api` holds one Rust function for each call, and `dispatch` joins
//! the two. The objects and the specification's other checks are the runtime's.

mod api;
mod boundary;
mod dispatch;
mod exit;
mod extension_functions;
mod features;
mod processor;

use std::ffi::{c_char, c_void};

use opencl_sys::{cl_int, cl_platform_id, cl_platform_info, cl_uint};

/// Exports a slot of the table under the name that loaders look for.
macro_rules! export {
    ($($name:ident = $slot:ident($($parameter:ident: $type:ty),*) -> $output:ty;)*) => { $(
        /// # Safety
        /// The parameters are as the OpenCL specification asks.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($parameter: $type),*) -> $output {
            // SAFETY: the caller's promise.
            dispatch::TABLE.$slot.map_or(Default::default(), |function| unsafe { function($($parameter),*) })
        }
    )* };
}

export! {
    clIcdGetPlatformIDsKHR = clGetPlatformIDs(room: cl_uint, platforms: *mut cl_platform_id, count: *mut cl_uint) -> cl_int;
    clGetExtensionFunctionAddress = clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void;
    clGetPlatformInfo = clGetPlatformInfo(
        platform: cl_platform_id, query: cl_platform_info, room: usize, value: *mut c_void, size: *mut usize
    ) -> cl_int;
}
