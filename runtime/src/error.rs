//! Refusals: the spec's error code, with a reason in words.

use std::borrow::Cow;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{reason}")]
pub struct Error {
    pub code: i32,
    pub reason: Cow<'static, str>,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    #[cold]
    pub fn new(code: i32, reason: impl Into<Cow<'static, str>>) -> Error {
        Error { code, reason: reason.into() }
    }
}

/// An [`Error`] from the name of an OpenCL error code and a formatted reason.
macro_rules! error {
    ($code:ident, $($reason:tt)+) => { $crate::Error::new(opencl_sys::$code, format!($($reason)+)) };
}

/// Returns an error unless the condition holds.
macro_rules! require {
    ($condition:expr, $($error:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err(error!($($error)+));
        }
    }};
}
