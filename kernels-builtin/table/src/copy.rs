//! Copies between address spaces.

use std::arch::x86_64::{__m128i, _mm_loadu_si128, _mm_sfence, _mm_stream_si128};

use ferrocl_ir::source::AddressSpace;
use ferrocl_ir::{Builder, IntPredicate, Op, Type, Value};

use crate::definition::{call_host, host};

/// One end of a copy.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub pointer: Value,
    pub space: AddressSpace,
    pub align: u32,
}

/// A copy of this size would push everything else out of a core's own cache.
const STREAMING_BYTES: u64 = 512 << 10;

/// Copies `bytes` (an `i64`) for one work-item: struct assignment, `__builtin_memcpy` and `OpCopyMemory*`.
pub fn copy(b: &mut Builder, destination: Place, source: Place, bytes: Value) {
    let operands = [destination.pointer, source.pointer, bytes];
    // LLVM splits a private struct that is copied so into registers, and the vectoriser expands what is left.
    let cached = |b: &mut Builder| {
        b.emit(
            Op::Copy { align: destination.align.min(source.align), overlap: false },
            Type::VOID,
            &operands,
        );
    };
    let streamed = |b: &mut Builder| {
        call_host(b, &STREAM, Type::VOID, &operands);
    };
    // Handing the host a pointer that may be private would keep its array from being interleaved.
    let may_stream = destination.space == AddressSpace::Global
        && !matches!(source.space, AddressSpace::Private | AddressSpace::Generic);
    match b.constant(bytes) {
        Some(0) => {}
        Some(STREAMING_BYTES..) if may_stream => streamed(b),
        None if may_stream => {
            let is_large = b.icmp_imm(IntPredicate::Uge, bytes, STREAMING_BYTES as i64);
            let is_small = b.not(is_large);
            b.if_then(is_large, streamed);
            b.if_then(is_small, cached);
        }
        _ => cached(b),
    }
}

host!(pub STREAM = stream_copy);

/// # Safety
/// Both ranges are valid for `bytes`, and are the same or disjoint.
unsafe extern "C" fn stream_copy(destination: *mut u8, source: *const u8, bytes: usize) {
    const STEP: usize = size_of::<__m128i>();
    let head = destination.align_offset(STEP).min(bytes);
    let end = head + (bytes - head) / STEP * STEP;
    // SAFETY: every offset is below `bytes`, and the streaming stores start at an aligned address.
    unsafe {
        destination.copy_from(source, head);
        for offset in (head..end).step_by(STEP) {
            _mm_stream_si128(destination.add(offset).cast(), _mm_loadu_si128(source.add(offset).cast()));
        }
        _mm_sfence();
        destination.add(end).copy_from(source.add(end), bytes - end);
    }
}
