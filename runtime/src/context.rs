//! Contexts.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};

use ferrocl_abi::settings;

use crate::command::device_side::DeviceEvents;
use crate::memory::shared::SharedAllocations;
use crate::object::{Destructors, lock};
use crate::{Callback, Device, Header, Queue, Result};

pub type Notify = Box<dyn Fn(&str) + Send + Sync>;

#[repr(C)]
pub struct Context {
    pub header: Header,
    devices: Vec<Arc<Device>>,
    properties: Vec<u64>,
    notify: Option<Notify>,
    pub(crate) shared: SharedAllocations,
    pub(crate) device_events: DeviceEvents,
    queues: Mutex<Vec<Weak<Queue>>>,
    default_queues: Mutex<Vec<Weak<Queue>>>,
    had_device_queue: AtomicBool,
    destructors: Destructors,
}

impl Context {
    /// `properties` is kept for queries. A device that is listed twice counts once.
    pub fn new(
        listed: &[&Arc<Device>],
        properties: Vec<u64>,
        notify: Option<Notify>,
    ) -> Result<Arc<Context>> {
        require!(!listed.is_empty(), CL_INVALID_VALUE, "a context needs at least one device");
        crate::threading::watch();
        let mut devices: Vec<Arc<Device>> = Vec::new();
        for &device in listed {
            if !devices.iter().any(|known| Arc::ptr_eq(known, device)) {
                devices.push(device.clone());
            }
        }
        Ok(Arc::new(Context {
            header: Header::default(),
            devices,
            properties,
            notify,
            shared: SharedAllocations::default(),
            device_events: DeviceEvents::default(),
            queues: Mutex::default(),
            default_queues: Mutex::default(),
            had_device_queue: AtomicBool::new(false),
            destructors: Destructors::default(),
        }))
    }

    pub fn devices(&self) -> &[Arc<Device>] {
        &self.devices
    }

    pub fn properties(&self) -> &[u64] {
        &self.properties
    }

    /// Passes the reason for a refusal or a failure to the application's callback.
    pub fn notify(&self, reason: &str) {
        if let Some(notify) = &self.notify {
            notify(reason);
        }
    }

    pub fn on_destroy(&self, callback: Callback) {
        self.destructors.add(callback);
    }

    /// Accepts the context's devices and their sub-devices.
    pub fn check_device(&self, device: &Device) -> Result<()> {
        let is_ours = self.devices.iter().any(|ours| device.is_within(ours));
        require!(is_ours, CL_INVALID_DEVICE, "the device is not one of the context's");
        Ok(())
    }

    /// The queue that `get_default_queue()` gives to kernels on `device`.
    pub fn default_device_queue(&self, device: &Arc<Device>) -> Option<Arc<Queue>> {
        let queues = lock(&self.default_queues);
        queues.iter().rev().filter_map(Weak::upgrade).find(|queue| Arc::ptr_eq(queue.device(), device))
    }

    pub fn set_default_device_queue(
        self: &Arc<Self>,
        device: &Arc<Device>,
        queue: &Arc<Queue>,
    ) -> Result<()> {
        self.check_device(device)?;
        require!(
            queue.is_on_device() && Arc::ptr_eq(queue.context(), self) && Arc::ptr_eq(queue.device(), device),
            CL_INVALID_COMMAND_QUEUE,
            "the queue is not an on-device queue of this context and device"
        );
        let mut queues = lock(&self.default_queues);
        queues.retain(|known| known.upgrade().is_some_and(|known| !Arc::ptr_eq(known.device(), device)));
        queues.push(Arc::downgrade(queue));
        Ok(())
    }

    pub(crate) fn add_queue(&self, queue: &Arc<Queue>) {
        self.had_device_queue.fetch_or(queue.is_on_device(), Relaxed);
        let mut queues = lock(&self.queues);
        if queues.len() == queues.capacity() {
            queues.retain(|queue| queue.strong_count() > 0);
        }
        queues.push(Arc::downgrade(queue));
    }

    pub(crate) fn queues(&self) -> Vec<Arc<Queue>> {
        lock(&self.queues).iter().filter_map(Weak::upgrade).collect()
    }

    pub(crate) fn had_device_queue(&self) -> bool {
        self.had_device_queue.load(Relaxed)
    }

    /// Refuses an object of another context. `what` names the object.
    pub(crate) fn check_same(&self, other: &Context, what: &str) -> Result<()> {
        require!(std::ptr::eq(self, other), CL_INVALID_CONTEXT, "{what} belongs to another context");
        Ok(())
    }

    /// Reports the failure of a command, for which no call is there to return it.
    pub(crate) fn report_failure(&self, reason: &str) {
        use std::io::Write;
        if settings::LOG.is_on() || settings::CHECK.is_on() {
            _ = writeln!(std::io::stderr(), "ferrocl: a command failed: {reason}");
        }
        self.notify(reason);
    }
}
