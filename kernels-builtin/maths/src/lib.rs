//! The built-in maths functions.
