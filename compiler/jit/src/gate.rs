//! Keeps compiles from overlapping a fork or an exit. It holds no lock, so a forked child inherits none.

use std::cell::Cell;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::Duration;

/// Running compiles are counted in the low half and pauses in the high half.
static STATE: AtomicU64 = AtomicU64::new(0);
const ONE_PAUSE: u64 = 1 << 32;
/// The thread that paused last. It may still compile, as an exit handler that launches a kernel needs to.
static PAUSER: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// This thread's share of the count. A signal handler may exit or fork in the middle of a compile.
    static OWN_COMPILES: Cell<u64> = const { Cell::new(0) };
}

fn this_thread() -> usize {
    // SAFETY: it has no preconditions.
    unsafe { libc::pthread_self() as usize }
}

fn wait_until(mut is_done: impl FnMut() -> bool) {
    while !is_done() {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Keeps new compiles from starting until it is dropped.
pub struct CompilePause(());

/// Waits for the compiles of other threads.
pub fn pause_compiles() -> CompilePause {
    STATE.fetch_add(ONE_PAUSE, AcqRel);
    PAUSER.store(this_thread(), Relaxed);
    wait_until(|| STATE.load(Acquire) % ONE_PAUSE <= OWN_COMPILES.get());
    CompilePause(())
}

impl Drop for CompilePause {
    fn drop(&mut self) {
        PAUSER.store(0, Relaxed);
        STATE.fetch_sub(ONE_PAUSE, Release);
    }
}

/// Leave to compile.
pub struct Permit(());

pub fn enter() -> Permit {
    let admit =
        |state: u64| (state < ONE_PAUSE || PAUSER.load(Relaxed) == this_thread()).then_some(state + 1);
    OWN_COMPILES.set(OWN_COMPILES.get() + 1);
    wait_until(|| STATE.fetch_update(AcqRel, Acquire, admit).is_ok());
    Permit(())
}

impl Drop for Permit {
    fn drop(&mut self) {
        STATE.fetch_sub(1, Release);
        OWN_COMPILES.set(OWN_COMPILES.get() - 1);
    }
}
