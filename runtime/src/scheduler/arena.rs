//! Each thread's room for local and private memory.

use std::cell::Cell;

use crate::Result;
use crate::host::PAGE;
use crate::memory::mapping::Mapping;

const SMALLEST: usize = 256 << 10;
/// A thread gives back a larger arena as soon as it has done with it.
const LARGEST_KEPT: usize = 32 << 20;
/// A masked access that reaches into a page nobody has written takes hundreds of cycles, every time.
const MOST_TOUCHED: usize = 2 << 20;

thread_local! {
    /// The memory, and how much of it has been written.
    static ARENA: Cell<Option<(Mapping, usize)>> = const { Cell::new(None) };
}

/// Lends page-aligned memory of at least `bytes` to `work`.
pub fn with_arena<T>(bytes: usize, work: impl FnOnce(*mut u8) -> T) -> Result<T> {
    // A thread that is ending has no arena of its own any more, and gets one for this call.
    let kept = ARENA.try_with(Cell::take).ok().flatten().filter(|(arena, _)| arena.len() >= bytes);
    let (arena, touched) =
        kept.or_else(|| Some((Mapping::new(bytes.max(SMALLEST))?, 0))).ok_or_else(|| {
            error!(
                CL_OUT_OF_RESOURCES,
                "cannot allocate {bytes} bytes for a work-group's local and private memory"
            )
        })?;
    let wanted = bytes.min(MOST_TOUCHED).next_multiple_of(PAGE).max(touched);
    for page in (touched..wanted).step_by(PAGE) {
        // SAFETY: the mapping is whole pages that cover `bytes`, and this thread's alone.
        unsafe { arena.start().add(page).write_volatile(0) };
    }
    let result = work(arena.start());
    if arena.len() <= LARGEST_KEPT {
        _ = ARENA.try_with(|slot| slot.set(Some((arena, wanted))));
    }
    Ok(result)
}
