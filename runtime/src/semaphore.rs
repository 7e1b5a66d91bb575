//! Binary semaphores. Signals and waits pair up in the order that they are enqueued, and each pair is a dependency.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use opencl_sys::*;

use crate::object::lock;
use crate::{Command, Context, Device, Event, Header, Queue, Result, Submit};

#[repr(C)]
pub struct Semaphore {
    pub header: Header,
    context: Arc<Context>,
    device: Arc<Device>,
    properties: Vec<u64>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The signals that no wait has claimed.
    signals: VecDeque<Arc<Event>>,
    /// User events that hold back the waits whose signals are still to be enqueued.
    gates: VecDeque<Arc<Event>>,
    /// The latest wait, after what it waits for.
    latest: Option<(Arc<Event>, Arc<Event>)>,
}

impl Semaphore {
    /// `device` may be left out if the context has only one. `properties` is kept for queries.
    pub fn new(
        context: &Arc<Context>,
        device: Option<&Arc<Device>>,
        properties: Vec<u64>,
    ) -> Result<Arc<Semaphore>> {
        let device = match (device, context.devices()) {
            (Some(device), _) | (None, [device]) => device.clone(),
            _ => {
                return Err(error!(
                    CL_INVALID_PROPERTY,
                    "the context has several devices, so one must be named"
                ));
            }
        };
        let is_listed = context.devices().iter().any(|listed| Arc::ptr_eq(listed, &device));
        require!(is_listed, CL_INVALID_DEVICE, "the device is not one of the context's");
        let (header, context) = (Header::default(), context.clone());
        Ok(Arc::new(Semaphore { header, context, device, properties, state: Mutex::default() }))
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn device(&self) -> &Arc<Device> {
        &self.device
    }

    pub fn properties(&self) -> &[u64] {
        &self.properties
    }

    pub fn is_signalled(&self) -> bool {
        let state = lock(&self.state);
        let unconsumed =
            state.latest.iter().filter(|(_, wait)| !wait.is_finished()).map(|(signal, _)| signal);
        unconsumed.chain(state.signals.front()).any(|signal| signal.status() == CL_COMPLETE)
    }

    fn add_signal(&self, signal: &Arc<Event>) -> Result<()> {
        let mut state = lock(&self.state);
        let Some(gate) = state.gates.pop_front() else {
            state.signals.push_back(signal.clone());
            return Ok(());
        };
        drop(state);
        signal.on_status(CL_COMPLETE, Box::new(move |status| _ = gate.set_user_status(status)))
    }

    /// What the next wait has to wait for.
    fn claim(&self) -> Arc<Event> {
        let mut state = lock(&self.state);
        let signal = state.signals.pop_front();
        signal.unwrap_or_else(|| state.gates.push_back_mut(Event::user(&self.context)).clone())
    }
}

impl Queue {
    pub fn signal_semaphores(
        self: &Arc<Self>,
        semaphores: &[&Arc<Semaphore>],
        waits: &[&Arc<Event>],
        submit: Submit,
    ) -> Result<Option<Arc<Event>>> {
        self.check_semaphores(semaphores, waits)?;
        let command = Command::empty(CL_COMMAND_SEMAPHORE_SIGNAL_KHR);
        let event = self.enqueue(command, waits, Submit { wants_event: true, ..submit })?;
        for semaphore in semaphores {
            event.iter().try_for_each(|signal| semaphore.add_signal(signal))?;
        }
        Ok(event.filter(|_| submit.wants_event))
    }

    pub fn wait_semaphores(
        self: &Arc<Self>,
        semaphores: &[&Arc<Semaphore>],
        waits: &[&Arc<Event>],
        submit: Submit,
    ) -> Result<Option<Arc<Event>>> {
        self.check_semaphores(semaphores, waits)?;
        let signals: Vec<_> = semaphores.iter().map(|semaphore| semaphore.claim()).collect();
        let waits: Vec<_> = waits.iter().copied().chain(&signals).collect();
        let command = Command::empty(CL_COMMAND_SEMAPHORE_WAIT_KHR);
        let event = self.enqueue(command, &waits, Submit { wants_event: true, ..submit })?;
        for (semaphore, signal) in semaphores.iter().zip(signals) {
            let _earlier =
                std::mem::replace(&mut lock(&semaphore.state).latest, Some(signal).zip(event.clone()));
        }
        Ok(event.filter(|_| submit.wants_event))
    }

    fn check_semaphores(&self, semaphores: &[&Arc<Semaphore>], waits: &[&Arc<Event>]) -> Result<()> {
        self.check_host_queue()?;
        require!(!semaphores.is_empty(), CL_INVALID_VALUE, "there are no semaphores");
        for semaphore in semaphores {
            self.context().check_same(&semaphore.context, "a semaphore")?;
            let is_ours = self.device().is_within(&semaphore.device);
            require!(is_ours, CL_INVALID_COMMAND_QUEUE, "a semaphore is for another device than the queue's");
        }
        for event in waits {
            self.context().check_same(event.context(), "an event in the wait list")?;
        }
        waits.iter().try_for_each(|event| event.check_success())
    }
}
