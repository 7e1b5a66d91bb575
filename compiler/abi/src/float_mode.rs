//! Keeps the host's rounding, flushing and trapping modes from our arithmetic.

use std::arch::asm;

/// Rounding to nearest, with denormals and no traps.
const DEFAULT: u32 = 0x1F80;
/// The bits that only record which exceptions have occurred.
const STATUS: u32 = 0x3F;

/// Holds this thread in the default floating-point mode. Dropping it restores the earlier mode and status.
pub struct DefaultFloatMode(u32);

impl DefaultFloatMode {
    #[inline]
    pub fn enter() -> DefaultFloatMode {
        let earlier = read();
        // Writing the register is slow, and seldom needed.
        if earlier & !STATUS != DEFAULT {
            write(DEFAULT);
        }
        DefaultFloatMode(earlier)
    }
}

impl Drop for DefaultFloatMode {
    #[inline]
    fn drop(&mut self) {
        if read() != self.0 {
            write(self.0);
        }
    }
}

#[inline]
fn read() -> u32 {
    let mut mode = 0u32;
    // SAFETY: the operand points to a live word.
    unsafe { asm!("stmxcsr [{}]", in(reg) &mut mode, options(nostack)) };
    mode
}

#[inline]
fn write(mode: u32) {
    // SAFETY: the operand points to a live word, which holds the default mode or the thread's earlier one.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &mode, options(nostack)) };
}
