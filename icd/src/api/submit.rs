//! The end that all commands share: the wait list, the queue and the event.

use std::sync::Arc;

use ferrocl_runtime::{Command, Event, Queue, Result, Submit};
use opencl_sys::*;

use crate::boundary::FromC;
use crate::boundary::handle::{Handle, Handles, hand_out};
use crate::boundary::output::Out;

/// Where a command goes: a queue or a command buffer.
pub trait Target {
    /// What the command waits for, and where its own name goes.
    type Order;

    /// The queue that the command is checked against.
    fn queue(&self) -> &Arc<Queue>;

    fn submit(&self, command: Command, order: Self::Order) -> Result<()>;
}

/// The last three parameters of an enqueue.
pub struct Order {
    pub waits: Handles<Event>,
    pub event: Out<cl_event>,
}

impl FromC<(cl_uint, *const cl_event, *mut cl_event)> for Order {
    #[inline]
    unsafe fn from_c((count, waits, event): (cl_uint, *const cl_event, *mut cl_event)) -> Result<Order> {
        const BAD: cl_int = CL_INVALID_EVENT_WAIT_LIST;
        // SAFETY: the caller's promise.
        unsafe { Ok(Order { waits: Handles::open(count, waits, BAD, BAD)?, event: Out::from_c(event)? }) }
    }
}

impl Order {
    #[inline]
    pub fn enqueue(self, queue: &Arc<Queue>, command: Command, blocking: bool) -> Result<()> {
        self.apply(blocking, |waits, submit| Ok(((), queue.enqueue(command, waits, submit)?)))
    }

    /// For an enqueue that has a result besides its event.
    #[inline]
    pub fn apply<T>(
        self,
        blocking: bool,
        enqueue: impl FnOnce(&[&Arc<Event>], Submit) -> Result<(T, Option<Arc<Event>>)>,
    ) -> Result<T> {
        let (result, event) =
            enqueue(&self.waits.all(), Submit { blocking, wants_event: self.event.is_wanted() })?;
        if let Some(event) = event {
            self.event.set(hand_out(event));
        }
        Ok(result)
    }
}

impl Target for Handle<Queue> {
    type Order = Order;

    fn queue(&self) -> &Arc<Queue> {
        self
    }

    #[inline]
    fn submit(&self, command: Command, order: Order) -> Result<()> {
        order.enqueue(self, command, false)
    }
}
