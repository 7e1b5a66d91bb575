//! Each thread's room for local and private memory.

use std::cell::Cell;

use crate::Result;
use crate::memory::mapping::Mapping;

const SMALLEST: usize = 256 << 10;
/// A thread gives back a larger arena as soon as it has done with it.
const LARGEST_KEPT: usize = 32 << 20;

thread_local! {
    static ARENA: Cell<Option<Mapping>> = const { Cell::new(None) };
}

/// Lends page-aligned memory of at least `bytes` to `work`.
pub fn with_arena<T>(bytes: usize, work: impl FnOnce(*mut u8) -> T) -> Result<T> {
    // A thread that is ending has no arena of its own any more, and gets one for this call.
    let kept = ARENA.try_with(Cell::take).ok().flatten().filter(|arena| arena.len() >= bytes);
    let arena = kept.or_else(|| Mapping::new(bytes.max(SMALLEST))).ok_or_else(|| {
        error!(
            CL_OUT_OF_RESOURCES,
            "cannot allocate {bytes} bytes for a work-group's local and private memory"
        )
    })?;
    let result = work(arena.start());
    if arena.len() <= LARGEST_KEPT {
        _ = ARENA.try_with(|slot| slot.set(Some(arena)));
    }
    Ok(result)
}
