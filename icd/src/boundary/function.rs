//! Turns a Rust function into a C entry point.
//!
//! The C signature comes from `opencl-sys` and the Rust one from the function. [`FromC`] bridges each pair of
//! parameters, so a mismatch between the two does not compile.
//!
//! [`FromC`]: super::FromC

use std::ffi::c_void;

use ferrocl_runtime::Result;
use opencl_sys::cl_int;

use super::handle::Created;
use super::report::{self, Subject};

/// A C function pointer type.
pub trait Signature: Sized {
    type Arguments;
    type Output;
}

/// The C function that calls the closure of type `F`.
pub trait Calls<F>: Signature {
    const FUNCTION: Self;
}

macro_rules! signatures {
    (@one $($argument:ident)*) => {
        impl<R, $($argument),*> Signature for unsafe extern "C" fn($($argument),*) -> R {
            type Arguments = ($($argument,)*);
            type Output = R;
        }

        impl<F, R, $($argument),*> Calls<F> for unsafe extern "C" fn($($argument),*) -> R
        where
            F: Fn(($($argument,)*)) -> R + Copy,
        {
            const FUNCTION: Self = {
                #[allow(non_snake_case)]
                unsafe extern "C" fn call<F, R, $($argument),*>($($argument: $argument),*) -> R
                where
                    F: Fn(($($argument,)*)) -> R + Copy,
                {
                    const { assert!(size_of::<F>() == 0) };
                    // SAFETY: `F` is `Copy` and has no bytes, and `c_function` was given a value of it.
                    let closure: F = unsafe { std::mem::zeroed() };
                    closure(($($argument,)*))
                }
                call::<F, R, $($argument),*>
            };
        }
    };
    () => { signatures!(@one); };
    ($first:ident $($rest:ident)*) => {
        signatures!(@one $first $($rest)*);
        signatures!($($rest)*);
    };
}

signatures!(A0 A1 A2 A3 A4 A5 A6 A7 A8 A9 A10 A11 A12 A13 A14 A15);

pub const fn c_function<P, F>(_closure: F) -> Option<P>
where
    P: Calls<F>,
    F: Fn(P::Arguments) -> P::Output + Copy,
{
    Some(P::FUNCTION)
}

/// Ends a call that returns a pointer, and its status through `status` unless that is null.
///
/// # Safety
/// `status` is null or writable.
pub unsafe fn pointer<T: Created>(
    name: &str,
    subject: impl Subject,
    status: *mut cl_int,
    body: impl FnOnce() -> Result<T>,
) -> *mut c_void {
    let mut pointer = std::ptr::null_mut();
    let code = report::status(name, subject, || body()?.into_c(&mut pointer));
    if !status.is_null() {
        // SAFETY: the caller's promise.
        unsafe { status.write_unaligned(code) };
    }
    pointer
}

/// `entry!(clName = function(a, [b, c]))` is the C function of `a`, `b` and `c` that calls `function` with two
/// parameters: brackets gather C parameters into one.
///
/// It returns the status. After `-> errcode` it returns a pointer, and has a last parameter for the status.
/// After `-> pointer` or `-> void` the status is lost. `-> calls_back` returns the status of a call whose callback
/// may release its first parameter.
macro_rules! entry {
    ($name:ident = $($path:ident)::+ $(<$generic:ty>)? ($($group:tt),*) $(-> $returns:ident)?) => {
        entry!(@flatten ($name, $($path)::+ $(::<$generic>)?, [$($group)*], $($returns)?) [] $($group)*)
    };
    (@flatten $call:tt [$($flat:ident)*] [$($part:ident),*] $($rest:tt)*) => {
        entry!(@flatten $call [$($flat)* $($part)*] $($rest)*)
    };
    (@flatten $call:tt [$($flat:ident)*] $one:ident $($rest:tt)*) => {
        entry!(@flatten $call [$($flat)* $one] $($rest)*)
    };
    (@flatten ($name:ident, $function:path, $groups:tt,) [$($flat:ident)*]) => {
        $crate::boundary::function::c_function(|($($flat,)*)| {
            let body = entry!(@body $function, $groups);
            $crate::boundary::report::status(stringify!($name), entry!(@first $groups), body)
        })
    };
    (@flatten ($name:ident, $function:path, $groups:tt, calls_back) [$($flat:ident)*]) => {
        $crate::boundary::function::c_function(|($($flat,)*)| {
            let context = $crate::boundary::report::Subject::context(entry!(@first $groups));
            $crate::boundary::report::status(stringify!($name), context, entry!(@body $function, $groups))
        })
    };
    (@flatten ($name:ident, $function:path, $groups:tt, void) [$($flat:ident)*]) => {
        $crate::boundary::function::c_function(|($($flat,)*)| {
            let body = entry!(@body $function, $groups);
            $crate::boundary::report::status(stringify!($name), entry!(@first $groups), body);
        })
    };
    (@flatten ($name:ident, $function:path, $groups:tt, errcode) [$($flat:ident)*]) => {
        $crate::boundary::function::c_function(|($($flat,)* status,)| {
            let body = entry!(@body $function, $groups);
            // SAFETY: the specification has `errcode_ret` null or writable.
            unsafe { $crate::boundary::function::pointer(stringify!($name), entry!(@first $groups), status, body) }
        })
    };
    (@flatten ($name:ident, $function:path, $groups:tt, pointer) [$($flat:ident)*]) => {
        $crate::boundary::function::c_function(|($($flat,)*)| {
            let (body, status) = (entry!(@body $function, $groups), std::ptr::null_mut());
            // SAFETY: `status` is null.
            unsafe { $crate::boundary::function::pointer(stringify!($name), entry!(@first $groups), status, body) }
        })
    };
    (@body $function:path, [$($group:tt)*]) => {
        || {
            // SAFETY: the application keeps the specification's promises about each parameter during the call,
            // and no converted parameter outlives it. The functions that are `unsafe` ask for the same promises.
            #[allow(unused_unsafe)]
            unsafe { $function($($crate::boundary::FromC::from_c(entry!(@gather $group))?),*) }
        }
    };
    (@gather [$($part:ident),*]) => { ($($part),*) };
    (@gather $one:ident) => { $one };
    (@first []) => { () };
    (@first [$first:tt $($rest:tt)*]) => { entry!(@gather $first) };
}

pub(crate) use entry;
