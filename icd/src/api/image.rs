//! Images, as a device without them answers.

use std::sync::Arc;

use ferrocl_runtime::{Context, Memory, Queue, Result};
use opencl_sys::*;

use super::foreign::Unread;
use super::submit::{Order, Target};
use crate::boundary::handle::Handle;
use crate::boundary::info::Info;
use crate::boundary::output::OutList;
use crate::boundary::report::refuse;

type U = Unread;

fn absent<T>() -> Result<T> {
    refuse!(CL_INVALID_OPERATION, "the device has no images")
}

pub fn create(_: Handle<Context>, _: U, _: U, _: U, _: U) -> Result<Arc<Memory>> {
    absent()
}
pub fn create_with_properties(_: Handle<Context>, _: U, _: U, _: U, _: U, _: U) -> Result<Arc<Memory>> {
    absent()
}
pub use create as create_flat;
pub fn formats(_: Handle<Context>, _: U, _: U, formats: OutList<cl_image_format>) -> Result<()> {
    formats.set_all([].into_iter())
}
pub fn info(_: Handle<Memory>, _: U, _: Info) -> Result<()> {
    refuse!(CL_INVALID_MEM_OBJECT, "the memory object is not an image")
}
pub fn read(_: Handle<Queue>, _: U, _: U, _: U, _: U, _: U, _: Order) -> Result<()> {
    absent()
}
pub use read as write;
pub fn fill<T: Target>(_: T, _: U, _: U, _: U, _: T::Order) -> Result<()> {
    absent()
}
pub fn copy<T: Target>(_: T, _: U, _: U, _: U, _: U, _: T::Order) -> Result<()> {
    absent()
}
pub use {copy as copy_to_buffer, copy as copy_from_buffer};
pub fn map(_: Handle<Queue>, _: U, _: U, _: U, _: U, _: U, _: Order) -> Result<*mut u8> {
    absent()
}
