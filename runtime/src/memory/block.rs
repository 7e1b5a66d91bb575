//! The storage of buffers, images and shared allocations.

use std::alloc::Layout;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard};

use ferrocl_abi::limits::BASE_ALIGNMENT;

use super::mapping::Mapping;
use crate::host::PAGE;
use crate::object::lock;
use crate::{Result, host};

/// Smaller blocks come from the heap.
const LEAST_MAPPED: usize = 128 << 10;
/// Equal indices of large blocks should fall in different cache sets, so their starts differ by multiples of this.
const STAGGER: usize = PAGE + 9 * BASE_ALIGNMENT;
const STAGGERS: usize = 13;
const MAX_SPARES: usize = 64;

/// Freed mappings, oldest first. Taking one spares the page faults, which cost more than most kernels.
pub type Spares = Vec<Mapping>;

static SPARES: Mutex<Spares> = Mutex::new(Vec::new());
static BYTES_IN_USE: AtomicUsize = AtomicUsize::new(0);

pub fn lock_spares() -> MutexGuard<'static, Spares> {
    lock(&SPARES)
}

/// Memory with any contents, aligned to at least `BASE_ALIGNMENT`.
pub struct Block {
    address: usize,
    layout: Layout,
    mapping: Option<Mapping>,
}

impl Block {
    pub fn new(bytes: usize) -> Result<Block> {
        Block::aligned(bytes, BASE_ALIGNMENT)
    }

    /// `alignment` is a power of two.
    pub fn aligned(bytes: usize, alignment: usize) -> Result<Block> {
        let failure = || error!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "cannot allocate {bytes} bytes");
        let layout =
            Layout::from_size_align(bytes.max(1), alignment.max(BASE_ALIGNMENT)).map_err(|_| failure())?;
        let layout = layout.pad_to_align();
        // The system would promise more than it has, and kill the process when the pages are touched.
        let limit = host().memory_bytes;
        let reserve = |used: usize| used.checked_add(layout.size()).filter(|&total| total <= limit);
        require!(
            BYTES_IN_USE.fetch_update(Relaxed, Relaxed, reserve).is_ok(),
            CL_MEM_OBJECT_ALLOCATION_FAILURE,
            "{bytes} more bytes would exceed the device's {limit} bytes of memory"
        );
        let block = if layout.size() < LEAST_MAPPED { Block::on_heap(layout) } else { Block::mapped(layout) };
        block.ok_or_else(|| {
            BYTES_IN_USE.fetch_sub(layout.size(), Relaxed);
            failure()
        })
    }

    /// Programs that read what they never wrote are common, and should not meet scraps of the application's heap.
    fn on_heap(layout: Layout) -> Option<Block> {
        // SAFETY: the layout's size is not zero.
        let address = unsafe { std::alloc::alloc_zeroed(layout) } as usize;
        (address != 0).then(|| Block { address, layout, mapping: None })
    }

    fn mapped(layout: Layout) -> Option<Block> {
        static TURN: AtomicUsize = AtomicUsize::new(0);
        let bytes = layout.size() + STAGGER * (STAGGERS - 1) + layout.align();
        let mapping = take_spare(bytes).or_else(|| Mapping::new(bytes)).or_else(|| {
            lock_spares().clear();
            Mapping::new(bytes)
        })?;
        let staggered = mapping.start() as usize + TURN.fetch_add(1, Relaxed) % STAGGERS * STAGGER;
        Some(Block { address: staggered.next_multiple_of(layout.align()), layout, mapping: Some(mapping) })
    }

    pub fn address(&self) -> usize {
        self.address
    }
}

fn take_spare(bytes: usize) -> Option<Mapping> {
    let mut spares = lock_spares();
    let index = spares.iter().rposition(|spare| (bytes..=bytes + bytes / 4).contains(&spare.len()))?;
    Some(spares.remove(index))
}

fn keep_spare(mapping: Mapping) {
    let limit = (host().memory_bytes / 16).min(1 << 30);
    if mapping.len() > limit {
        return;
    }
    let mut spares = lock_spares();
    spares.push(mapping);
    while spares.len() > MAX_SPARES || spares.iter().map(Mapping::len).sum::<usize>() > limit {
        spares.remove(0);
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        match self.mapping.take() {
            Some(mapping) => keep_spare(mapping),
            // SAFETY: `on_heap` allocated it with this layout.
            None => unsafe { std::alloc::dealloc(self.address as *mut u8, self.layout) },
        }
        BYTES_IN_USE.fetch_sub(self.layout.size(), Relaxed);
    }
}
