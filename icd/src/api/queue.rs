//! Command queues, and the commands that only order others.

use std::sync::Arc;

use ferrocl_runtime::{Command, Context, Device, Event, HOST_QUEUE_FLAGS, Queue, Result};
use opencl_sys::*;

use super::submit::{Order, Target};
use crate::boundary::handle::{Handle, Handles};
use crate::boundary::info::Info;
use crate::boundary::input::Properties;
use crate::boundary::output::Out;
use crate::boundary::report::{refuse, require};

pub fn create(context: Handle<Context>, device: Handle<Device>, flags: cl_bitfield) -> Result<Arc<Queue>> {
    let others = flags & !HOST_QUEUE_FLAGS;
    require!(others == 0, CL_INVALID_VALUE, "{others:#x} are not properties of a host queue");
    Queue::new(&context, &device, flags, None, Vec::new())
}

pub fn create_with_properties(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: Properties,
) -> Result<Arc<Queue>> {
    let [flags, size] =
        properties.pick([CL_QUEUE_PROPERTIES.into(), CL_QUEUE_SIZE.into()], CL_INVALID_VALUE)?;
    let size = size.map(|size| u32::try_from(size).unwrap_or(u32::MAX));
    Queue::new(&context, &device, flags.unwrap_or(0), size, properties.0)
}

pub fn info(queue: Handle<Queue>, query: cl_command_queue_info, info: Info) -> Result<()> {
    match query {
        CL_QUEUE_CONTEXT => info.object(queue.context()),
        CL_QUEUE_DEVICE => info.object(queue.device()),
        CL_QUEUE_REFERENCE_COUNT => info.value::<cl_uint>(queue.references()),
        CL_QUEUE_PROPERTIES => info.value::<cl_bitfield>(queue.flags()),
        CL_QUEUE_PROPERTIES_ARRAY => info.array::<cl_queue_properties>(queue.properties()),
        CL_QUEUE_SIZE => match queue.size() {
            Some(size) => info.value::<cl_uint>(size),
            None => refuse!(CL_INVALID_COMMAND_QUEUE, "only an on-device queue has a size"),
        },
        CL_QUEUE_DEVICE_DEFAULT => {
            info.object_or_null(queue.context().default_device_queue(queue.device()).as_ref())
        }
        _ => info.unknown(query),
    }
}

pub fn set_property(
    queue: Handle<Queue>,
    flags: cl_bitfield,
    enable: bool,
    old: Out<cl_bitfield>,
) -> Result<()> {
    old.set(queue.set_flags(flags, enable)?);
    Ok(())
}

pub fn set_default(context: Handle<Context>, device: Handle<Device>, queue: Handle<Queue>) -> Result<()> {
    context.set_default_device_queue(&device, &queue)
}

pub fn flush(queue: Handle<Queue>) -> Result<()> {
    queue.flush()
}

pub fn finish(queue: Handle<Queue>) -> Result<()> {
    queue.finish()
}

pub fn marker(queue: Handle<Queue>, order: Order) -> Result<()> {
    queue.submit(Command::marker(), order)
}

pub fn barrier<T: Target>(target: T, order: T::Order) -> Result<()> {
    target.submit(Command::barrier(), order)
}

pub fn marker_after_all(queue: Handle<Queue>, event: Out<cl_event>) -> Result<()> {
    marker(queue, Order { waits: Handles::default(), event: event.required("the place for the event")? })
}

pub fn barrier_after_all(queue: Handle<Queue>) -> Result<()> {
    barrier(queue, Order { waits: Handles::default(), event: Out::UNWANTED })
}

pub fn wait_for_events(queue: Handle<Queue>, waits: Handles<Event>) -> Result<()> {
    waits.at_least_one()?;
    barrier(queue, Order { waits, event: Out::UNWANTED })
}
