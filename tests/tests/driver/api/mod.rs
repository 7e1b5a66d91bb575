//! The host API, through the system's loader. Each test is one `unsafe` block of C calls on objects of its own.

/// Asks a `clGet*Info` function for one value, for `[]` an array, or for `str` a text.
macro_rules! ask {
    (str, $function:ident($($argument:expr),*)) => {
        ferrocl_tests::info_text(|room, value, size| $function($($argument,)* room, value, size))
    };
    ([$type:ty], $function:ident($($argument:expr),*)) => {
        ferrocl_tests::info_vec::<$type>(|room, value, size| $function($($argument,)* room, value, size))
    };
    ($type:ty, $function:ident($($argument:expr),*)) => {
        ferrocl_tests::info::<$type>(|room, value, size| $function($($argument,)* room, value, size))
    };
}

/// Calls a constructor, adding its last parameter.
macro_rules! make {
    ($function:ident($($argument:expr),*)) => {
        ferrocl_tests::create(|code| $function($($argument,)* code))
    };
}

/// Calls an enqueue that waits for nothing and gives no event.
macro_rules! enqueue {
    ($function:ident($($argument:expr),*)) => {
        $function($($argument,)* 0, std::ptr::null(), std::ptr::null_mut())
    };
}

/// Looks up a function of an extension, given its C type.
macro_rules! extension {
    ($cl:expr, $name:literal: fn($($parameter:ty),*) -> $output:ty) => {{
        let address = cl_sys::clGetExtensionFunctionAddressForPlatform($cl.platform, $name.as_ptr());
        type Function = unsafe extern "C" fn($($parameter),*) -> $output;
        std::mem::transmute::<*mut std::ffi::c_void, Option<Function>>(address).expect("the driver has the function")
    }};
}

mod buffers;
mod callbacks;
mod careless;
mod events;
mod kernels;
mod platform;
mod pointers;
mod programs;
mod recording;

const ADD: &str = "kernel void add(global int *v, int n) { v[get_global_id(0)] += n; }";
