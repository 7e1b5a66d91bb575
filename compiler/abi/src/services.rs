//! What a running kernel asks of the runtime.

use std::sync::Mutex;

/// One for each launch. Host functions receive its address from `Query::Services`.
#[derive(Default)]
pub struct Services {
    /// What `printf` produced; the runtime writes it out before the command completes.
    pub printed: Mutex<Vec<u8>>,
}
