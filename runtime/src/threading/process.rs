//! Living in someone else's process: fork and exit.

use std::cell::RefCell;
use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64};
use std::sync::{Mutex, MutexGuard, Once};
use std::time::{Duration, Instant};

use ferrocl_jit::{CompilePause, pause_compiles};

use crate::host;
use crate::memory::block::{Spares, lock_spares};
use crate::object::lock;
use crate::scheduler::Pool;

/// How long fork and exit wait for the workers.
const PATIENCE: Duration = Duration::from_millis(250);

/// Why workers must halt: `EXIT`, `FORK` or both.
static HALTS: AtomicU32 = AtomicU32::new(0);
const EXIT: u32 = 1;
const FORK: u32 = 2;

static POOL: AtomicPtr<Pool> = AtomicPtr::new(std::ptr::null_mut());
static FORKS: AtomicU64 = AtomicU64::new(0);

/// Threads fork in turn, or a child would inherit another thread's pause of compiles, which nobody ends.
static FORKING: Mutex<()> = Mutex::new(());

/// What the forking thread holds, so that no other thread does when the child is made. It lets go in this order.
struct Fork {
    _spares: MutexGuard<'static, Spares>,
    _pause: CompilePause,
    _turn: MutexGuard<'static, ()>,
}

impl Drop for Fork {
    fn drop(&mut self) {
        HALTS.fetch_and(!FORK, SeqCst);
    }
}

thread_local! {
    static HELD: RefCell<Option<Fork>> = const { RefCell::new(None) };
}

/// This process's pool. Making it starts no thread.
pub fn pool() -> &'static Pool {
    let mut pool = POOL.load(Acquire);
    if pool.is_null() {
        let fresh = Box::into_raw(Box::new(Pool::new(host().threads, FORKS.load(Relaxed))));
        pool = POOL.compare_exchange(pool, fresh, SeqCst, Acquire).err().unwrap_or(fresh);
    }
    // SAFETY: it came from a box that is never freed.
    unsafe { &*pool }
}

/// Registers the handlers for fork and exit.
pub fn watch() {
    unsafe extern "C" {
        /// `atexit` goes through `__cxa_atexit`, which does nothing in our library.
        fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
    }
    static WATCHING: Once = Once::new();
    super::affinity::remember();
    // SAFETY: the handlers are plain functions, and our library is never unloaded.
    WATCHING.call_once(|| unsafe {
        libc::pthread_atfork(Some(before_fork), Some(after_fork), Some(after_fork_in_child));
        on_exit(at_exit, std::ptr::null_mut());
    });
}

/// The child inherits every lock as it is, so no worker may hold that of a queue or an event.
extern "C" fn before_fork() {
    let _turn = lock(&FORKING);
    let _pause = pause_compiles();
    HALTS.fetch_or(FORK, SeqCst);
    wait_briefly(|| pool().holds_no_locks());
    let fork = Fork { _spares: lock_spares(), _pause, _turn };
    _ = HELD.try_with(|held| held.replace(Some(fork)));
}

extern "C" fn after_fork() {
    _ = HELD.try_with(RefCell::take);
}

/// The pool's threads do not exist in the child, so it is left behind.
extern "C" fn after_fork_in_child() {
    FORKS.fetch_add(1, Relaxed);
    POOL.store(std::ptr::null_mut(), Release);
    after_fork();
}

/// The process is about to free memory that kernels may be using.
extern "C" fn at_exit(_status: c_int, _: *mut c_void) {
    // What is being compiled reaches the cache, so that the next run need not start again.
    drop(pause_compiles());
    // A later exit handler may join a thread that is waiting for us.
    if !pool().has_sleeping_callers() {
        HALTS.fetch_or(EXIT, SeqCst);
        wait_briefly(|| pool().has_halted());
    }
}

fn wait_briefly(is_done: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_done() && start.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_micros(50));
    }
}

/// Whether workers have to stop between two pieces of work.
pub fn must_halt() -> bool {
    HALTS.load(SeqCst) != 0
}

/// Lets work go on during exit, for a later exit handler that needs it.
#[inline]
pub fn resume() {
    if HALTS.load(Relaxed) & EXIT != 0 {
        HALTS.fetch_and(!EXIT, SeqCst);
    }
}
