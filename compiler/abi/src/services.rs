//! What a running kernel asks of the runtime.

use std::sync::{Arc, Mutex, OnceLock};

use crate::check::Checks;
use crate::launch::NdRange;

/// One for each launch. Host functions receive its address from `Query::Services`.
#[derive(Default)]
pub struct Services {
    /// What `printf` produced; the runtime writes it out before the command completes.
    pub printed: Mutex<Vec<u8>>,
    /// Unused outside checked mode.
    pub checks: Checks,
    /// Unset if the context has no on-device queue. Then every queue and event is null.
    pub device_side: OnceLock<Arc<dyn DeviceSide>>,
}

/// A call of `enqueue_kernel`.
pub struct BlockLaunch<'a> {
    /// The name of the kernel that was made from the block.
    pub kernel: &'a [u8],
    /// A local size of zero leaves the choice to the driver.
    pub range: NdRange,
    pub captures: &'a [u8],
    pub local_sizes: &'a [u64],
}

/// OpenCL C's functions for enqueuing. Queues and events are the kernel's `queue_t` and `clk_event_t` values,
/// where 0 is null; any value is safe to pass. An error is one of [`enqueue_error`].
pub trait DeviceSide: Send + Sync {
    fn default_queue(&self) -> usize;
    /// Enqueues a kernel, or else a marker. It starts after the calling kernel has ended, which satisfies every
    /// enqueue flag. The result is its event, or null unless `wants_event`.
    fn enqueue(
        &self,
        queue: usize,
        launch: Option<BlockLaunch>,
        waits: &[usize],
        wants_event: bool,
    ) -> Result<usize, i32>;
    fn create_user_event(&self) -> usize;
    fn is_valid_event(&self, event: usize) -> bool;
    fn retain_event(&self, event: usize);
    fn release_event(&self, event: usize);
    fn set_user_event_status(&self, event: usize, status: i32);
    /// Has the nanoseconds from the command's start to its end, and to its completion, stored at `times`.
    ///
    /// # Safety
    /// `times` is global memory that stays valid until the command has completed.
    unsafe fn capture_profile(&self, event: usize, times: *mut [u64; 2]);
}

/// OpenCL C's `CLK_*` results of `enqueue_kernel`.
pub mod enqueue_error {
    pub const ENQUEUE_FAILURE: i32 = -101;
    pub const INVALID_QUEUE: i32 = -102;
    pub const INVALID_NDRANGE: i32 = -160;
    pub const INVALID_EVENT_WAIT_LIST: i32 = -57;
    pub const DEVICE_QUEUE_FULL: i32 = -161;
    pub const INVALID_ARG_SIZE: i32 = -51;
    pub const OUT_OF_RESOURCES: i32 = -5;
}
