//! Tells gdb and perf about loaded code.

use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

/// Appends to the file in which perf looks up generated code.
pub fn name_for_perf<'a>(functions: impl Iterator<Item = (usize, u64, &'a str)>) {
    let lines: String = functions
        .map(|(start, size, name)| format!("{start:x} {size:x} {}\n", name.escape_debug()))
        .collect();
    let path = format!("/tmp/perf-{}.map", std::process::id());
    let file =
        OpenOptions::new().append(true).create(true).mode(0o600).custom_flags(libc::O_NOFOLLOW).open(path);
    // A profile without names is no reason to fail a launch.
    file.and_then(|mut file| file.write_all(lines.as_bytes())).ok();
}

/// These two structs and the two symbols below are gdb's JIT interface.
#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    object: *const u8,
    size: u64,
}

#[repr(C)]
struct Descriptor {
    version: u32,
    action: u32,
    relevant: *mut Entry,
    first: *mut Entry,
}

const REGISTER: u32 = 1;
const UNREGISTER: u32 = 2;

// Both are exported, so that a debugger finds them in a stripped library.
// SAFETY: a debugger looks these up in each library apart, and the driver binds to its own.
#[unsafe(export_name = "__jit_debug_descriptor")]
static mut DESCRIPTOR: Descriptor =
    Descriptor { version: 1, action: 0, relevant: null_mut(), first: null_mut() };

/// The debugger keeps a breakpoint here, and then reads the descriptor.
// SAFETY: as for the descriptor.
#[unsafe(export_name = "__jit_debug_register_code")]
#[inline(never)]
extern "C" fn notify() {
    std::hint::black_box(&raw const DESCRIPTOR);
}

static LIST: Mutex<()> = Mutex::new(());

/// An object file that a debugger knows of until this is dropped.
pub struct Registration {
    entry: *mut Entry,
    _object: Vec<u8>,
}

// SAFETY: the entry is touched only under `LIST`.
unsafe impl Send for Registration {}
// SAFETY: a shared reference gives access to nothing.
unsafe impl Sync for Registration {}

impl Registration {
    /// The sections of `object` state the addresses at which they are loaded.
    pub fn new(object: Vec<u8>) -> Registration {
        let _turn = LIST.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: we hold `LIST`, and every listed entry lives until its registration takes it out.
        let entry = unsafe {
            let entry = Entry {
                next: DESCRIPTOR.first,
                previous: null_mut(),
                object: object.as_ptr(),
                size: object.len() as u64,
            };
            let entry = Box::into_raw(Box::new(entry));
            if let Some(next) = (*entry).next.as_mut() {
                next.previous = entry;
            }
            (DESCRIPTOR.first, DESCRIPTOR.relevant, DESCRIPTOR.action) = (entry, entry, REGISTER);
            entry
        };
        notify();
        Registration { entry, _object: object }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let _turn = LIST.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: as in `new`; the entry came from a box, and is freed once the debugger has seen it go.
        unsafe {
            let Entry { next, previous, .. } = *self.entry;
            if let Some(next) = next.as_mut() {
                next.previous = previous;
            }
            match previous.as_mut() {
                Some(previous) => previous.next = next,
                None => DESCRIPTOR.first = next,
            }
            (DESCRIPTOR.relevant, DESCRIPTOR.action) = (self.entry, UNREGISTER);
            notify();
            drop(Box::from_raw(self.entry));
        }
    }
}
