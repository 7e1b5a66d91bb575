//! Commands: checked work that is ready to be enqueued or recorded. Each is made for one queue.

pub mod buffer;
mod built_in;
pub mod device_side;
pub mod image;
pub mod launch;
mod shared;
pub mod step;
pub mod transfer;

use std::sync::{Arc, Mutex};

use opencl_sys::*;

use self::step::{Action, Held, Step};
use crate::{Callback, Event, Memory, Queue, Result};

pub struct Command {
    command_type: u32,
    steps: Steps,
    /// How many steps have begun.
    begun: usize,
    order: Order,
}

enum Steps {
    None,
    /// A step is large, and moving it about would cost more than allocating it.
    One(Arc<Step>),
    Many(Sequence),
}

/// Steps that run one after another.
pub(crate) type Sequence = Arc<[Arc<Step>]>;

/// What a command means to its neighbours in an out-of-order queue.
#[derive(Clone, Copy, Default)]
pub(crate) struct Order {
    /// Without a wait list, it waits for every earlier command.
    pub follows_all: bool,
    pub precedes_all: bool,
}

impl Command {
    /// A command that only takes its turn.
    pub(crate) fn empty(command_type: u32) -> Command {
        Command { command_type, steps: Steps::None, begun: 0, order: Order::default() }
    }

    #[inline(always)]
    pub(crate) fn new(command_type: u32, action: Action, held: Held) -> Command {
        let step = Step::new(command_type, action, held);
        Command { steps: Steps::One(step), ..Command::empty(command_type) }
    }

    pub(crate) fn sequence(command_type: u32, steps: Sequence) -> Command {
        Command { steps: Steps::Many(steps), ..Command::empty(command_type) }
    }

    pub(crate) fn into_sequence(self) -> Sequence {
        match self.steps {
            Steps::None => Arc::new([]),
            Steps::One(step) => Arc::new([step]),
            Steps::Many(steps) => steps,
        }
    }

    pub fn marker() -> Command {
        Command {
            order: Order { follows_all: true, precedes_all: false },
            ..Command::empty(CL_COMMAND_MARKER)
        }
    }

    pub fn barrier() -> Command {
        Command {
            order: Order { follows_all: true, precedes_all: true },
            ..Command::empty(CL_COMMAND_BARRIER)
        }
    }

    /// Calls `function`, during which `buffers` stay alive.
    pub fn native_kernel(queue: &Queue, buffers: &[&Arc<Memory>], function: Callback) -> Result<Command> {
        let mut held = Held::new();
        for &buffer in buffers {
            queue.check_buffer(buffer)?;
            held.push(buffer.clone());
        }
        Ok(Command::new(CL_COMMAND_NATIVE_KERNEL, Action::Call(Mutex::new(Some(function))), held))
    }

    /// The same work under another `CL_COMMAND_*` name, such as `CL_COMMAND_TASK` for a launch.
    pub fn with_type(self, command_type: u32) -> Command {
        Command { command_type, ..self }
    }

    pub fn command_type(&self) -> u32 {
        self.command_type
    }

    pub(crate) fn order(&self) -> Order {
        self.order
    }

    fn step(&self, index: usize) -> Option<&Step> {
        match &self.steps {
            Steps::None => None,
            Steps::One(step) => (index == 0).then_some(&**step),
            Steps::Many(steps) => steps.get(index).map(Arc::as_ref),
        }
    }

    pub(crate) fn steps(&self) -> impl Iterator<Item = &Step> {
        (0..).map_while(|index| self.step(index))
    }

    /// Whether it provably ends sooner than handing it to another thread would.
    pub(crate) fn is_brief(&self) -> bool {
        let mut total = std::time::Duration::ZERO;
        self.steps().all(|step| {
            total = step.inline_time().map_or(std::time::Duration::MAX, |time| total.saturating_add(time));
            total <= step::BRIEF
        })
    }

    /// Begins the next step.
    pub(crate) fn advance(&mut self) -> Option<&Step> {
        self.begun += 1;
        self.current_step()
    }

    pub(crate) fn current_step(&self) -> Option<&Step> {
        self.step(self.begun.checked_sub(1)?)
    }

    pub(crate) fn is_at_last_step(&self) -> bool {
        self.step(self.begun).is_none()
    }

    /// What the step that has just run left behind, for which the command has to wait.
    pub(crate) fn take_followers(&self) -> Vec<Arc<Event>> {
        self.current_step().map_or_else(Vec::new, Step::take_followers)
    }
}

impl Queue {
    fn check_memory(&self, memory: &Memory) -> Result<()> {
        self.check_host_queue()?;
        self.context().check_same(memory.context(), "the memory object")
    }

    fn check_buffer(&self, buffer: &Memory) -> Result<()> {
        buffer.check_buffer()?;
        self.check_memory(buffer)
    }
}
