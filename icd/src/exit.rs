//! Keeps LLVM whole while the process exits.
//!
//! C++ code registers the destructor of each static object when it first uses it, so no exit handler of ours can be
//! sure to run before them all, while a compile may still be running or an exit handler may still launch a kernel.
//! They only free memory. This definition, which is hidden and so serves our library alone, forgets them.

std::arch::global_asm!(
    ".globl __cxa_atexit",
    ".hidden __cxa_atexit",
    ".type __cxa_atexit, @function",
    "__cxa_atexit:",
    "xor eax, eax",
    "ret",
);
