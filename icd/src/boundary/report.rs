//! Stops panics, and tells the application why a call was refused.

use std::ffi::c_void;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Once};

use ferrocl_abi::float_mode::DefaultFloatMode;
use ferrocl_abi::settings::log;
use ferrocl_runtime::{Context, Error, Result};
use opencl_sys::{CL_OUT_OF_HOST_MEMORY, CL_SUCCESS, cl_int, cl_uint};

use super::handle::context_of;
use super::input::array;

/// A call's first parameter, which decides whose callback hears of a refusal.
pub trait Subject: Sized {
    fn context(self) -> Option<Arc<Context>> {
        None
    }
}

impl Subject for *mut c_void {
    fn context(self) -> Option<Arc<Context>> {
        // SAFETY: a first parameter of this type is always a handle.
        unsafe { context_of(self) }
    }
}

/// A list of handles.
impl Subject for (cl_uint, *const *mut c_void) {
    fn context(self) -> Option<Arc<Context>> {
        // SAFETY: a first parameter of this type is always such a list.
        unsafe { array(self.1, self.0 as usize) }?.iter().find_map(|handle| handle.context())
    }
}

/// A command buffer, a queue and properties.
impl Subject for (*mut c_void, *mut c_void, *const u64) {
    fn context(self) -> Option<Arc<Context>> {
        self.0.context()
    }
}

/// A list of queues, and a command buffer.
impl Subject for (cl_uint, *mut *mut c_void, *mut c_void) {
    fn context(self) -> Option<Arc<Context>> {
        self.2.context()
    }
}

/// A context that was looked up before the call.
impl Subject for Option<Arc<Context>> {
    fn context(self) -> Option<Arc<Context>> {
        self
    }
}

impl Subject for () {}
impl Subject for (cl_uint, *mut *mut c_void, *mut cl_uint) {}
impl<T> Subject for *const T {}

/// Runs a call, and gives its status.
#[inline]
pub fn status(name: &str, subject: impl Subject, body: impl FnOnce() -> Result<()>) -> cl_int {
    let outcome = {
        // Constants, colours and estimates must neither follow the host's rounding nor set off its traps.
        let _mode = DefaultFloatMode::enter();
        panic::catch_unwind(AssertUnwindSafe(body))
    };
    let error = match outcome {
        Ok(Ok(())) => return CL_SUCCESS,
        Ok(Err(error)) => error,
        Err(payload) => internal_error(payload),
    };
    report(name, subject.context(), &error);
    error.code
}

#[cold]
fn internal_error(payload: Box<dyn std::any::Any + Send>) -> Error {
    let message =
        payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    Error::new(CL_OUT_OF_HOST_MEMORY, format!("a fault in the driver: {}", message.unwrap_or("no message")))
}

#[cold]
fn report(name: &str, context: Option<Arc<Context>>, error: &Error) {
    let message = format!("{name}: {} (error {})", error.reason, error.code);
    log(&message);
    if let Some(context) = context {
        context.notify(&message);
    }
}

/// This library has its own copy of `std`, so a Rust host keeps its own hook.
pub fn silence_panics() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| panic::set_hook(Box::new(|panic| log(panic))));
}

/// Returns an error with a formatted reason.
macro_rules! refuse {
    ($code:expr, $($reason:tt)*) => {
        return Err(ferrocl_runtime::Error::new($code, format!($($reason)*)))
    };
}

/// Refuses the call unless the condition holds.
macro_rules! require {
    ($condition:expr, $($refusal:tt)*) => {
        if !$condition {
            $crate::boundary::report::refuse!($($refusal)*);
        }
    };
}

pub(crate) use {refuse, require};
