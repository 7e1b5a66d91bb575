//! The thread that runs event callbacks, so that they hold up no worker and meet no lock of a waiting caller.

use std::sync::Mutex;

use crossbeam::channel::{Receiver, Sender, unbounded};

use super::process::without_signals;
use crate::object::lock;
use crate::{Callback, Result};

pub struct Notifier {
    sender: Sender<Callback>,
    /// Until the thread has started.
    receiver: Mutex<Option<Receiver<Callback>>>,
}

impl Notifier {
    pub fn new() -> Notifier {
        let (sender, receiver) = unbounded();
        Notifier { sender, receiver: Mutex::new(Some(receiver)) }
    }

    pub fn start(&self) -> Result<()> {
        let mut unstarted = lock(&self.receiver);
        if let Some(receiver) = unstarted.clone() {
            let builder = std::thread::Builder::new().name("ferrocl-notify".into()).stack_size(8 << 20);
            without_signals(|| builder.spawn(move || receiver.iter().for_each(|callback| callback())))
                .map_err(|error| {
                    error!(CL_OUT_OF_RESOURCES, "cannot start a thread for callbacks: {error}")
                })?;
            *unstarted = None;
        }
        Ok(())
    }

    pub fn post(&self, callback: Callback) {
        _ = self.sender.send(callback);
        // Registering the callback started the thread, unless that was before a fork.
        _ = self.start();
    }
}
