//! Events.

use std::ffi::c_void;
use std::sync::Arc;

use ferrocl_runtime::{Context, Event, Result, Stamp};
use opencl_sys::*;

use crate::boundary::handle::{Handle, Handles};
use crate::boundary::info::Info;
use crate::boundary::input::Callback;

pub fn create_user(context: Handle<Context>) -> Result<Arc<Event>> {
    Ok(Event::user(&context))
}

pub fn set_user_status(event: Handle<Event>, status: cl_int) -> Result<()> {
    // A thread that sees the new status may release the event before this call is done with it.
    Arc::clone(&event).set_user_status(status)
}

pub fn wait(events: Handles<Event>) -> Result<()> {
    Event::wait_all(&events.at_least_one()?)
}

pub fn info(event: Handle<Event>, query: cl_event_info, info: Info) -> Result<()> {
    match query {
        CL_EVENT_COMMAND_QUEUE => info.object_or_null(event.queue()),
        CL_EVENT_CONTEXT => info.object(event.context()),
        CL_EVENT_COMMAND_TYPE => info.value::<cl_command_type>(event.command_type()),
        CL_EVENT_COMMAND_EXECUTION_STATUS => info.value::<cl_int>(event.status()),
        CL_EVENT_REFERENCE_COUNT => info.value::<cl_uint>(event.references()),
        _ => info.unknown(query),
    }
}

pub fn profile(event: Handle<Event>, query: cl_profiling_info, info: Info) -> Result<()> {
    let stamp = match query {
        CL_PROFILING_COMMAND_QUEUED => Stamp::Queued,
        CL_PROFILING_COMMAND_SUBMIT => Stamp::Submitted,
        CL_PROFILING_COMMAND_START => Stamp::Started,
        CL_PROFILING_COMMAND_END => Stamp::Ended,
        CL_PROFILING_COMMAND_COMPLETE => Stamp::Completed,
        _ => return info.unknown(query),
    };
    info.value::<cl_ulong>(event.profile(stamp)?)
}

pub fn on_status(
    event: Handle<Event>,
    status: cl_int,
    callback: Callback<unsafe extern "C" fn(cl_event, cl_int, *mut c_void)>,
) -> Result<()> {
    let alive = Arc::clone(&event);
    let call = move |status| {
        // SAFETY: the application asked for this call, from any thread, and the event outlives it.
        unsafe { (callback.function)(Arc::as_ptr(&alive).cast_mut().cast(), status, callback.user_data()) }
    };
    event.on_status(status, Box::new(call))
}
