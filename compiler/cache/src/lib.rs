//! The disk cache of machine code.
