//! The OpenCL C preprocessor.
