//! The slots of extensions that we do not report: sharing with graphics APIs, and the old device fission.
//!
//! Each gives the specification's answer for an object that does not come from such an API.

use std::ffi::c_void;

use ferrocl_runtime::{Context, Device, Memory, Queue, Result};
use opencl_sys::*;

use crate::boundary::handle::{Handle, Platform};
use crate::boundary::input::Unread;
use crate::boundary::report::refuse;

const NOT_SHARED: &str = "the context was not created from a graphics API";

pub fn create(_: Handle<Context>, _: Unread) -> Result<*mut c_void> {
    refuse!(CL_INVALID_CONTEXT, "{NOT_SHARED}")
}

pub fn hand_over(_: Handle<Queue>, _: Unread) -> Result<()> {
    refuse!(CL_INVALID_CONTEXT, "{NOT_SHARED}")
}

pub fn object_info(_: Handle<Memory>, _: Unread) -> Result<()> {
    refuse!(CL_INVALID_GL_OBJECT, "the memory object was not created from an OpenGL object")
}

pub fn context_info(_: Unread, _: Unread) -> Result<()> {
    refuse!(CL_INVALID_OPERATION, "the platform does not share with OpenGL")
}

pub fn devices(_: Platform, _: Unread) -> Result<()> {
    refuse!(CL_DEVICE_NOT_FOUND, "no device shares with Direct3D")
}

pub fn fission(_: Handle<Device>, _: Unread) -> Result<()> {
    refuse!(CL_INVALID_OPERATION, "the device has no cl_ext_device_fission: use clCreateSubDevices")
}
