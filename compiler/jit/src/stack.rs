//! Stack for the compiler's recursion and for a kernel's spills, which the host's thread may not have.

use ferrocl_ir::Module;

const LEAST: usize = 4 << 20;
const PER_FUNCTION: usize = 8 << 10;
const PER_BLOCK: usize = 1 << 10;

/// Runs `work` on a stack that would do if all of `module`'s calls and loops were nested. Only the pages that it
/// touches cost memory.
pub fn with_room_for<T>(module: &Module, work: impl FnOnce() -> T) -> T {
    let nested: usize = module.functions.values().map(|f| PER_FUNCTION + PER_BLOCK * f.blocks.len()).sum();
    stacker::grow(LEAST + nested, work)
}

/// For `printf`, the maths library and a signal handler of the host.
const FOR_CALLEES: usize = 48 << 10;
/// Arrays are in the arena, and each 64-byte spill takes an instruction of at least 4 bytes.
const PER_CODE_BYTE: usize = 16;

/// Runs `work`, which calls an object of `code_bytes`, on another stack if this one might not do.
#[inline]
pub fn with_room_to_run(code_bytes: usize, work: impl FnOnce()) {
    let needed = FOR_CALLEES + PER_CODE_BYTE * code_bytes;
    stacker::maybe_grow(needed, needed, work);
}
