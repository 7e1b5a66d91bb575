//! The C boundary that ICD loaders open.
