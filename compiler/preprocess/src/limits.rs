//! What one translation unit may use. Each is far above what real programs bring.

/// All files together, each counted every time that it is included.
pub const SOURCE_BYTES: usize = 128 << 20;
pub const INCLUDE_DEPTH: usize = 200;
pub const INCLUSIONS: usize = 65_536;
/// Macro calls within the arguments of macro calls, and parentheses in `#if`.
pub const NESTING: usize = 512;
/// Tokens that macros read and produce, and bytes that `#` and `##` produce.
pub const EXPANSION_WORK: usize = 1 << 26;
pub const OUTPUT_TOKENS: usize = 1 << 24;
pub const OUTPUT_BYTES: usize = 128 << 20;
