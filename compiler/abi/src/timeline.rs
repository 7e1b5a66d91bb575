//! The timeline that `FERROCL_TRACE` asks for, in the JSON trace format that Perfetto opens.
//!
//! The format lets the list stay open, so each span is one append. The file is thus whole after a crash, and
//! several processes can share it.

use std::cell::Cell;
use std::fs::File;
use std::io::Write;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::settings;

static FILE: LazyLock<Option<File>> = LazyLock::new(|| {
    let mut file = File::options().create(true).append(true).open(settings::TRACE.path()?).ok()?;
    file.lock().ok()?;
    if file.metadata().ok()?.len() == 0 {
        file.write_all(b"[\n").ok()?;
    }
    file.unlock().ok()?;
    Some(file)
});

/// Nanoseconds on the clock of the timeline and of profiling stamps.
pub fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a valid place for the answer.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

#[inline]
pub fn is_on() -> bool {
    FILE.is_some()
}

/// What this thread does until the span is dropped.
pub struct Span {
    category: &'static str,
    name: String,
    start: u64,
}

/// Begins a span if the timeline is on.
#[inline]
pub fn span(category: &'static str, name: impl FnOnce() -> String) -> Option<Span> {
    is_on().then(|| Span { category, name: name(), start: now() })
}

impl Drop for Span {
    #[cold]
    fn drop(&mut self) {
        thread_local!(static NAMED: Cell<i32> = const { Cell::new(0) });
        let (start, length) = (self.start as f64 / 1e3, (now() - self.start) as f64 / 1e3);
        // SAFETY: `gettid` only answers a question.
        let (pid, tid) = (std::process::id(), unsafe { libc::gettid() });
        if NAMED.replace(tid) != tid {
            let thread = std::thread::current();
            let name = thread.name().unwrap_or("application");
            append(json!({"ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": {"name": name}}));
        }
        let Span { category, name, .. } = self;
        append(
            json!({"ph": "X", "cat": category, "name": name, "pid": pid, "tid": tid, "ts": start, "dur": length}),
        );
    }
}

fn append(record: Value) {
    if let Some(mut file) = FILE.as_ref() {
        _ = file.write_all(format!("{record},\n").as_bytes());
    }
}
