//! What the objects that an application holds have in common.

use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The first field of every object. It belongs to the layer that hands objects out; the runtime never reads it.
#[repr(C)]
#[derive(Debug, Default)]
pub struct Header {
    pub table: AtomicUsize,
    pub kind: AtomicU32,
    pub references: AtomicU32,
}

/// A handle that is used after its last release is then refused, as long as its memory has not been reused.
impl Drop for Header {
    fn drop(&mut self) {
        self.kind.store(0, Ordering::Relaxed);
    }
}

pub type Callback = Box<dyn FnOnce() + Send>;

/// Callbacks that run when their owner is dropped, the last one added first.
#[derive(Default)]
pub(crate) struct Destructors(Mutex<Vec<Callback>>);

impl Destructors {
    pub fn add(&self, callback: Callback) {
        lock(&self.0).push(callback);
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        let callbacks = std::mem::take(&mut *lock(&self.0));
        callbacks.into_iter().rev().for_each(|callback| callback());
    }
}

/// Locks in spite of poison: one failed call must not make every later one fail.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
