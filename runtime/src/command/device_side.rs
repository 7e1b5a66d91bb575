//! Commands that kernels enqueue. They start when their parent has ended, and it completes when they have.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use ferrocl_abi::services::enqueue_error::*;
use ferrocl_abi::services::{BlockLaunch, DeviceSide};
use ferrocl_jit::{Argument, Launch};
use opencl_sys::{CL_COMMAND_NDRANGE_KERNEL, CL_COMPLETE};

use super::Command;
use super::step::Held;
use crate::object::lock;
use crate::program::loaded::{Loaded, LoadedKernel};
use crate::{Context, Device, Event, Queue, WorkRange, scheduler};

/// How many commands one launch may enqueue, and how many events the kernels of a context may hold.
const MAX_CHILDREN: usize = 1 << 20;

/// The events that kernels hold, by their `clk_event_t` values, with the number of references to each.
#[derive(Default)]
pub struct DeviceEvents(Mutex<HashMap<usize, (Arc<Event>, u32)>>);

impl DeviceEvents {
    fn add(&self, event: &Arc<Event>) -> Option<usize> {
        let (mut events, id) = (lock(&self.0), Arc::as_ptr(event) as usize);
        (events.len() < MAX_CHILDREN).then(|| events.insert(id, (event.clone(), 1))).map(|_| id)
    }

    fn get(&self, id: usize) -> Option<Arc<Event>> {
        lock(&self.0).get(&id).map(|(event, _)| event.clone())
    }
}

/// What one launch has enqueued.
pub struct Children {
    context: Arc<Context>,
    device: Arc<Device>,
    program: Arc<Loaded>,
    default_queue: Option<Arc<Queue>>,
    queues: Vec<Arc<Queue>>,
    enqueued: Mutex<Vec<(Arc<Event>, Option<Block>)>>,
}

struct Block {
    kernel: LoadedKernel,
    range: WorkRange,
    captures: Vec<u8>,
    local_sizes: Vec<u64>,
}

impl Block {
    fn new(program: &Arc<Loaded>, launch: &BlockLaunch) -> Result<Block, i32> {
        let kernel = program.block(launch.kernel).ok_or(ENQUEUE_FAILURE)?;
        let range = WorkRange::from_kernel(&launch.range).map_err(|_| INVALID_NDRANGE)?;
        range.resolve(&kernel, 1).map_err(|_| INVALID_NDRANGE)?;
        if launch.local_sizes.contains(&0) {
            return Err(INVALID_ARG_SIZE);
        }
        let block =
            Block { kernel, range, captures: launch.captures.into(), local_sizes: launch.local_sizes.into() };
        block.kernel.check_local_memory(&block.arguments()).map_err(|_| OUT_OF_RESOURCES)?;
        Ok(block)
    }

    fn arguments(&self) -> Vec<Argument<'_>> {
        let locals = self.local_sizes.iter().map(|&bytes| Argument::Local(bytes));
        [Argument::Bytes(&self.captures)].into_iter().chain(locals).collect()
    }
}

impl Children {
    pub fn attach(launch: &Launch, queue: &Queue, program: &Arc<Loaded>) -> Arc<Children> {
        let context = queue.context();
        let children = Arc::new(Children {
            context: context.clone(),
            device: queue.device().clone(),
            program: program.clone(),
            default_queue: context.default_device_queue(queue.device()),
            queues: context.queues().into_iter().filter(|queue| queue.is_on_device()).collect(),
            enqueued: Mutex::default(),
        });
        _ = launch.services().device_side.set(children.clone());
        children
    }

    fn add(
        &self,
        queue: usize,
        launch: Option<BlockLaunch>,
        waits: &[usize],
        wants_event: bool,
    ) -> Result<usize, i32> {
        let is_it = |known: &&Arc<Queue>| {
            Arc::as_ptr(known) as usize == queue && self.device.is_within(known.device())
        };
        let queue = self.queues.iter().find(is_it).ok_or(INVALID_QUEUE)?;
        let events = &self.context.device_events;
        let waits = waits.iter().map(|&id| events.get(id)).collect::<Option<Vec<_>>>();
        let waits = waits.ok_or(INVALID_EVENT_WAIT_LIST)?;
        let block = launch.map(|launch| Block::new(&self.program, &launch)).transpose()?;
        let mut enqueued = lock(&self.enqueued);
        if enqueued.len() >= MAX_CHILDREN {
            return Err(DEVICE_QUEUE_FULL);
        }
        let event = Event::queued(queue, Command::empty(CL_COMMAND_NDRANGE_KERNEL));
        let id = if wants_event { events.add(&event).ok_or(OUT_OF_RESOURCES)? } else { 0 };
        waits.iter().for_each(|prerequisite| event.depend_on(prerequisite));
        enqueued.push((event, block));
        Ok(id)
    }

    /// Lets the commands go, and returns their events.
    pub fn start(&self) -> Vec<Arc<Event>> {
        let enqueued = std::mem::take(&mut *lock(&self.enqueued));
        enqueued.into_iter().map(|(event, block)| self.start_one(event, block)).collect()
    }

    fn start_one(&self, event: Arc<Event>, block: Option<Block>) -> Arc<Event> {
        let Some(queue) = event.queue() else { return event };
        let mut status = CL_COMPLETE;
        if let Some(block) = block {
            // The parent's command keeps alive the memory that the captures point into.
            match Command::launch_code(
                queue,
                &block.kernel,
                &block.arguments(),
                true,
                &block.range,
                false,
                Held::new(),
            ) {
                Ok(command) => event.set_command(command),
                Err(error) => {
                    self.context.report_failure(&error.reason);
                    status = error.code;
                }
            }
        }
        queue.append(&event, false, false);
        scheduler::submit(event.unblock(status).then(|| event.clone()));
        event
    }
}

impl DeviceSide for Children {
    fn default_queue(&self) -> usize {
        self.default_queue.as_ref().map_or(0, |queue| Arc::as_ptr(queue) as usize)
    }

    fn enqueue(
        &self,
        queue: usize,
        launch: Option<BlockLaunch>,
        waits: &[usize],
        wants_event: bool,
    ) -> Result<usize, i32> {
        // The spec gives the reason only to programs that were built for debugging.
        let is_debugged = self.program.executable.debug;
        self.add(queue, launch, waits, wants_event)
            .map_err(|reason| if is_debugged { reason } else { ENQUEUE_FAILURE })
    }

    fn create_user_event(&self) -> usize {
        self.context.device_events.add(&Event::user(&self.context)).unwrap_or(0)
    }

    fn is_valid_event(&self, event: usize) -> bool {
        self.context.device_events.get(event).is_some()
    }

    fn retain_event(&self, event: usize) {
        lock(&self.context.device_events.0).entry(event).and_modify(|(_, references)| *references += 1);
    }

    fn release_event(&self, event: usize) {
        let mut events = lock(&self.context.device_events.0);
        match events.get_mut(&event) {
            Some((_, references @ 2..)) => *references -= 1,
            _ => drop(events.remove(&event)),
        }
    }

    fn set_user_event_status(&self, event: usize, status: i32) {
        if let Some(event) = self.context.device_events.get(event) {
            _ = event.set_user_status(status);
        }
    }

    unsafe fn capture_profile(&self, event: usize, times: *mut [u64; 2]) {
        if let Some(event) = self.context.device_events.get(event) {
            // SAFETY: the caller makes the same promise.
            unsafe { event.capture_profile(times) };
        }
    }
}
