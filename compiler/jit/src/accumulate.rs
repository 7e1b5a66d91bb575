//! A thread's own copy of a buffer that the kernel only combines values into.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64};

use ferrocl_ir::AtomicOp;
use ferrocl_workgroup::{Accumulator, identity};

#[derive(Clone, Copy)]
pub struct OwnCopy {
    pub accumulator: Accumulator,
    /// The buffer's addresses.
    pub extent: (usize, usize),
    /// Where the copy starts in the arena.
    pub offset: usize,
}

macro_rules! merge {
    ($op:expr, $own:expr, $shared:expr, $neutral:expr, $unsigned:ty, $signed:ty) => {{
        let value = <$unsigned>::from_ptr($own.cast()).load(Relaxed);
        let (unsigned, signed) = (<$unsigned>::from_ptr($shared.cast()), <$signed>::from_ptr($shared.cast()));
        match $op {
            _ if value as u64 == $neutral => {}
            AtomicOp::And => _ = unsigned.fetch_and(value, Relaxed),
            AtomicOp::Or => _ = unsigned.fetch_or(value, Relaxed),
            AtomicOp::Xor => _ = unsigned.fetch_xor(value, Relaxed),
            AtomicOp::UMin => _ = unsigned.fetch_min(value, Relaxed),
            AtomicOp::UMax => _ = unsigned.fetch_max(value, Relaxed),
            AtomicOp::SMin => _ = signed.fetch_min(value as _, Relaxed),
            AtomicOp::SMax => _ = signed.fetch_max(value as _, Relaxed),
            _ => _ = unsigned.fetch_add(value, Relaxed),
        }
    }};
}

impl OwnCopy {
    /// Where the aligned elements start, counted from the start of the buffer and of the copy.
    fn elements(&self) -> impl Iterator<Item = usize> + use<> {
        let (size, (start, end)) = (usize::from(self.accumulator.bits / 8), self.extent);
        (start.next_multiple_of(size)..(end + 1).saturating_sub(size))
            .step_by(size)
            .map(move |address| address - start)
    }

    /// # Safety
    /// `arena` is this thread's own and holds the copy.
    pub unsafe fn clear(&self, arena: *mut u8) {
        let Accumulator { op, bits, .. } = self.accumulator;
        let neutral = identity(op, bits);
        for at in self.elements() {
            // SAFETY: the element lies in the copy, which is aligned as the buffer is.
            unsafe {
                let element = arena.add(self.offset + at);
                if bits == 32 {
                    element.cast::<u32>().write(neutral as u32)
                } else {
                    element.cast::<u64>().write(neutral)
                }
            }
        }
    }

    /// # Safety
    /// As for `clear`, and the buffer is alive.
    pub unsafe fn merge(&self, arena: *mut u8) {
        let Accumulator { op, bits, .. } = self.accumulator;
        let neutral = identity(op, bits);
        for at in self.elements() {
            let shared = std::ptr::with_exposed_provenance_mut::<u8>(self.extent.0 + at);
            // SAFETY: both elements are aligned and alive, and other threads reach the buffer only by atomics.
            unsafe {
                let own = arena.add(self.offset + at);
                match bits {
                    32 => merge!(op, own, shared, neutral, AtomicU32, AtomicI32),
                    _ => merge!(op, own, shared, neutral, AtomicU64, AtomicI64),
                }
            }
        }
    }
}
