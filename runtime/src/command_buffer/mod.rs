//! Command buffers. An enqueue is one command that runs the recorded steps in turn, which meets every sync point.

mod mutable;

use std::sync::{Arc, Mutex, MutexGuard};

use opencl_sys::*;

pub use self::mutable::{LaunchProperties, MUTABLE_FIELDS, MutableCommand, Update};
use crate::command::Sequence;
use crate::object::lock;
use crate::{Command, Context, Header, Queue, Result};

/// Launches look for their kernel's best code this often, and more often at first.
const REFRESH_PERIOD: u64 = 256;

#[repr(C)]
pub struct CommandBuffer {
    pub header: Header,
    queue: Arc<Queue>,
    flags: u64,
    asserts: u64,
    properties: Vec<u64>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// A sync point is a position here, counted from 1.
    entries: Vec<Entry>,
    is_finalized: bool,
    /// The steps of all the entries, until one changes.
    sequence: Option<Sequence>,
    /// Whether a launch has state that two enqueues cannot share.
    has_single_use_steps: bool,
    enqueues: u64,
}

struct Entry {
    /// `None` for a launch that still lacks an argument.
    steps: Option<Sequence>,
    launch: Option<Arc<MutableCommand>>,
}

impl CommandBuffer {
    /// `flags` and `asserts` are the values of those properties, or 0. `properties` is kept for queries.
    pub fn new(
        queue: &Arc<Queue>,
        flags: u64,
        asserts: u64,
        properties: Vec<u64>,
    ) -> Result<Arc<CommandBuffer>> {
        queue.check_host_queue()?;
        let unknown = flags & !(CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR);
        require!(unknown == 0, CL_INVALID_VALUE, "{unknown:#x} are not flags of a command buffer");
        mutable::check_asserts(asserts)?;
        let (header, queue) = (Header::default(), queue.clone());
        Ok(Arc::new(CommandBuffer { header, queue, flags, asserts, properties, state: Mutex::default() }))
    }

    /// The queue that commands are made for.
    pub fn queue(&self) -> &Arc<Queue> {
        &self.queue
    }

    pub fn context(&self) -> &Arc<Context> {
        self.queue.context()
    }

    pub fn properties(&self) -> &[u64] {
        &self.properties
    }

    /// One of `CL_COMMAND_BUFFER_STATE_*`.
    pub fn state(&self) -> u32 {
        let state = lock(&self.state);
        match state.is_finalized {
            false => CL_COMMAND_BUFFER_STATE_RECORDING_KHR,
            true if state.entries.iter().any(|entry| entry.steps.is_none()) => {
                CL_COMMAND_BUFFER_STATE_FINALIZED_KHR
            }
            true => CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
        }
    }

    /// Records a transfer or a barrier, and returns its sync point.
    pub fn record(&self, command: Command, waits: &[u32]) -> Result<u32> {
        Ok(self.recording(waits)?.push(Entry { steps: Some(command.into_sequence()), launch: None }))
    }

    pub fn finalize(&self) -> Result<()> {
        self.recording(&[])?.is_finalized = true;
        Ok(())
    }

    fn recording(&self, waits: &[u32]) -> Result<MutexGuard<'_, State>> {
        let state = lock(&self.state);
        require!(!state.is_finalized, CL_INVALID_OPERATION, "the command buffer has been finalized");
        for &point in waits {
            let is_known = (1..=state.entries.len()).contains(&(point as usize));
            require!(
                is_known,
                CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
                "{point} is no sync point of this command buffer"
            );
        }
        Ok(state)
    }
}

impl State {
    fn push(&mut self, entry: Entry) -> u32 {
        self.entries.push(entry);
        self.entries.len() as u32
    }

    fn refresh_launches(&mut self, queue: &Queue) -> Result<()> {
        self.sequence = None;
        for entry in &mut self.entries {
            if let Some(launch) = &entry.launch {
                entry.steps = launch.current_steps(queue)?;
            }
        }
        Ok(())
    }

    fn sequence(&mut self) -> Result<Sequence> {
        if let Some(sequence) = &self.sequence {
            return Ok(sequence.clone());
        }
        let lists = self.entries.iter().map(|entry| entry.steps.as_deref()).collect::<Option<Vec<_>>>();
        let lists =
            lists.ok_or_else(|| error!(CL_INVALID_OPERATION, "a recorded kernel still lacks an argument"))?;
        Ok(self.sequence.insert(lists.concat().into()).clone())
    }
}

impl Command {
    /// Runs `buffer` as it is now: later updates do not reach this command.
    pub fn replay(queue: &Queue, buffer: &CommandBuffer) -> Result<Command> {
        queue.check_host_queue()?;
        queue.context().check_same(buffer.context(), "the command buffer")?;
        let is_same_device = Arc::ptr_eq(queue.device(), buffer.queue.device());
        require!(is_same_device, CL_INVALID_DEVICE, "the command buffer was recorded for another device");
        let mut state = lock(&buffer.state);
        require!(state.is_finalized, CL_INVALID_OPERATION, "the command buffer has not been finalized");
        state.enqueues += 1;
        let turn = state.enqueues % REFRESH_PERIOD;
        let is_due = turn == 0 || state.enqueues > 1 && state.enqueues.is_power_of_two();
        if is_due || state.has_single_use_steps || queue.context().had_device_queue() {
            state.refresh_launches(queue)?;
        }
        Ok(Command::sequence(CL_COMMAND_COMMAND_BUFFER_KHR, state.sequence()?))
    }
}
