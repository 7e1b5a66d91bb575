//! Contexts.

use std::ffi::{CString, c_char, c_void};
use std::sync::Arc;

use ferrocl_runtime::{Context, Device, Notify, Result};
use opencl_sys::*;

use super::device;
use crate::boundary::handle::{Handle, Handles, Platform};
use crate::boundary::info::Info;
use crate::boundary::input::{Callback, ObjectCallback, Properties};
use crate::boundary::report::require;

type NotifyCallback = Callback<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>;

pub fn create(
    properties: Properties,
    devices: Handles<Device>,
    callback: Option<NotifyCallback>,
) -> Result<Arc<Context>> {
    check_properties(&properties)?;
    Context::new(&devices.all(), properties.0, callback.map(notify))
}

pub fn create_from_type(
    properties: Properties,
    types: cl_device_type,
    callback: Option<NotifyCallback>,
) -> Result<Arc<Context>> {
    check_properties(&properties)?;
    device::check_type(types)?;
    Context::new(&[Device::root()], properties.0, callback.map(notify))
}

fn check_properties(properties: &Properties) -> Result<()> {
    let names = [CL_CONTEXT_PLATFORM as u64, CL_CONTEXT_INTEROP_USER_SYNC as u64];
    let [platform, user_sync] = properties.pick(names, CL_INVALID_PROPERTY)?;
    let is_ours = platform.is_none_or(|platform| platform == Platform::raw() as u64);
    require!(is_ours, CL_INVALID_PLATFORM, "CL_CONTEXT_PLATFORM is not this platform");
    require!(
        user_sync <= Some(1),
        CL_INVALID_PROPERTY,
        "CL_CONTEXT_INTEROP_USER_SYNC is neither true nor false"
    );
    Ok(())
}

fn notify(callback: NotifyCallback) -> Notify {
    Box::new(move |reason| {
        let text = CString::new(reason.replace('\0', " ")).unwrap_or_default();
        // SAFETY: the application asked for this call, from any thread, and the text outlives it.
        unsafe { (callback.function)(text.as_ptr(), std::ptr::null(), 0, callback.user_data()) }
    })
}

pub fn info(context: Handle<Context>, query: cl_context_info, info: Info) -> Result<()> {
    match query {
        CL_CONTEXT_REFERENCE_COUNT => info.value::<cl_uint>(context.references()),
        CL_CONTEXT_NUM_DEVICES => info.value::<cl_uint>(context.devices().len() as cl_uint),
        CL_CONTEXT_DEVICES => info.objects(context.devices()),
        CL_CONTEXT_PROPERTIES => info.array::<u64>(context.properties()),
        _ => info.unknown(query),
    }
}

pub fn on_destroy(context: Handle<Context>, callback: ObjectCallback) -> Result<()> {
    context.on_destroy(callback.about(context.raw()));
    Ok(())
}
