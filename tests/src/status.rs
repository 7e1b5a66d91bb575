//! The calling conventions that OpenCL functions share: error codes, constructors and info queries.

use std::ffi::c_void;
use std::ptr::null_mut;

use bytemuck::Pod;
use cl_sys::{CL_SUCCESS, cl_int};

/// A value, or the error code that the driver gave instead.
pub type Status<T = ()> = Result<T, cl_int>;

pub fn status(code: cl_int) -> Status {
    if code == CL_SUCCESS { Ok(()) } else { Err(code) }
}

#[track_caller]
pub fn check(code: cl_int) {
    assert!(code == CL_SUCCESS, "the call failed with OpenCL error {code}");
}

/// Calls a constructor that reports through `errcode_ret`.
pub fn create<T>(call: impl FnOnce(*mut cl_int) -> T) -> Status<T> {
    // No error code is positive, so a constructor that forgets to write one fails.
    let mut code = 1;
    let object = call(&mut code);
    status(code).map(|()| object)
}

/// Asks a `clGet*Info` function, given as a closure over its last three parameters, for an array.
#[track_caller]
pub fn info_vec<T: Pod>(query: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> Vec<T> {
    let mut bytes = 0;
    check(query(0, null_mut(), &mut bytes));
    assert_eq!(bytes % size_of::<T>(), 0, "the answer has {bytes} bytes");
    let mut values = vec![T::zeroed(); bytes / size_of::<T>()];
    if bytes > 0 {
        check(query(bytes, values.as_mut_ptr().cast(), null_mut()));
    }
    values
}

/// As [`info_vec`], for one value. Handles are read as `usize`.
#[track_caller]
pub fn info<T: Pod>(query: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> T {
    let values = info_vec(query);
    assert_eq!(values.len(), 1, "the answer is not a single value");
    values[0]
}

/// As [`info_vec`], for a string.
#[track_caller]
pub fn info_text(query: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> String {
    let mut bytes = info_vec::<u8>(query);
    assert_eq!(bytes.pop(), Some(0), "the string has no terminator");
    String::from_utf8_lossy(&bytes).into_owned()
}
