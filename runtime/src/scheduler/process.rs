//! Living in someone else's process: signals, fork and exit.

use std::cell::RefCell;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{MutexGuard, Once};
use std::time::{Duration, Instant};

use ferrocl_jit::{CompilePause, pause_compiles};

use super::Pool;
use crate::memory::block::{Spares, lock_spares};

/// How long exit waits for the chunks that are running.
const EXIT_PATIENCE: Duration = Duration::from_millis(250);

static EXITING: AtomicBool = AtomicBool::new(false);
static HALTED_WORKERS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// What the forking thread holds, so that no other thread does when the child is made.
    static HELD: RefCell<Option<(CompilePause, MutexGuard<'static, Spares>)>> = const { RefCell::new(None) };
}

/// Registers the handlers for fork and exit.
pub fn watch() {
    static WATCHING: Once = Once::new();
    // SAFETY: the handlers are plain functions, and the C library forgets them if ours is unloaded.
    WATCHING.call_once(|| unsafe {
        libc::pthread_atfork(Some(before_fork), Some(after_fork), Some(after_fork_in_child));
        libc::atexit(at_exit);
    });
}

extern "C" fn before_fork() {
    _ = HELD.try_with(|held| held.replace(Some((pause_compiles(), lock_spares()))));
}

extern "C" fn after_fork() {
    _ = HELD.try_with(RefCell::take);
}

extern "C" fn after_fork_in_child() {
    Pool::abandon();
    after_fork();
}

/// The process is about to free memory that kernels may be using, and to take the compiler apart.
extern "C" fn at_exit() {
    std::mem::forget(pause_compiles());
    let pool = Pool::get();
    if pool.has_sleeping_callers() {
        return;
    }
    EXITING.store(true, SeqCst);
    let start = Instant::now();
    while pool.running() > HALTED_WORKERS.load(SeqCst) && start.elapsed() < EXIT_PATIENCE {
        std::thread::sleep(Duration::from_micros(100));
    }
}

/// Holds a worker between two pieces of work while the process exits.
pub fn halt_if_exiting() {
    if EXITING.load(Relaxed) {
        HALTED_WORKERS.fetch_add(1, SeqCst);
        while EXITING.load(Relaxed) {
            std::thread::sleep(Duration::from_millis(1));
        }
        HALTED_WORKERS.fetch_sub(1, SeqCst);
    }
}

/// Lets work go on during exit, for a later exit handler that waits for it.
pub fn resume() {
    if EXITING.load(Relaxed) {
        EXITING.store(false, Relaxed);
    }
}

/// Threads that `spawn` starts never receive the signals that are meant for the application's own.
pub fn without_signals<T>(spawn: impl FnOnce() -> T) -> T {
    use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGPROF, SIGSEGV, SIGSYS, SIGTRAP};
    // SAFETY: all zeroes is a valid signal set.
    let (mut blocked, mut before) = unsafe { std::mem::zeroed() };
    // SAFETY: both sets are valid, and only this thread's mask changes.
    unsafe {
        libc::sigfillset(&mut blocked);
        for own in [SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGPROF, SIGSEGV, SIGSYS, SIGTRAP] {
            libc::sigdelset(&mut blocked, own);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut before);
    }
    let result = spawn();
    // SAFETY: as above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut()) };
    result
}
