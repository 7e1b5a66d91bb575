//! The built-in image functions.
