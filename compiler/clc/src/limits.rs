//! What one translation unit may use. Each is far above what real programs bring.

/// Statements, parentheses, declarators and initialisers within one another.
pub const NESTING: usize = 1024;
/// Operators whose operand is the result of another, as in one long sum.
pub const EXPRESSION_DEPTH: u16 = 16_384;
/// Pointers to, arrays of and functions of one another.
pub const TYPE_DEPTH: u8 = 200;
pub const OBJECT_BYTES: u64 = 1 << 40;
pub const ALIGNMENT: u32 = 1 << 16;
/// The first values of all variables that have static storage, up to the last byte that is given.
pub const INITIAL_BYTES: u64 = 256 << 20;
/// What is gone over again: the elements of range designators, the members of anonymous structs, earlier
/// overloads, and the initialisers of `__auto_type`.
pub const REPEATED_ITEMS: u64 = 1 << 22;
