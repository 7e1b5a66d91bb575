//! Signals belong to the application.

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
