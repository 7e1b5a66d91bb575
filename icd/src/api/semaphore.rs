//! `cl_khr_semaphore`.

use std::sync::Arc;

use ferrocl_runtime::{Context, Device, Queue, Result, Semaphore};
use opencl_sys::*;

use super::submit::Order;
use crate::boundary::FromC;
use crate::boundary::handle::{Handle, Handles};
use crate::boundary::info::Info;
use crate::boundary::input::Unread;
use crate::boundary::report::{refuse, require};

/// Unlike other property lists, this one has a value that is itself a list.
pub struct SemaphoreProperties {
    list: Vec<u64>,
    device: Option<Handle<Device>>,
}

impl FromC<*const u64> for SemaphoreProperties {
    unsafe fn from_c(start: *const u64) -> Result<Self> {
        const TYPE: u64 = CL_SEMAPHORE_TYPE_KHR as u64;
        const DEVICES: u64 = CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR as u64;
        require!(!start.is_null(), CL_INVALID_VALUE, "the properties are null");
        let (mut list, mut has_type, mut device) = (Vec::new(), false, None);
        let mut next = || {
            // SAFETY: the caller's promise; the loop below reads no further than the terminator.
            let word = unsafe { *start.add(list.len()) };
            list.push(word);
            word
        };
        loop {
            match next() {
                0 => break,
                TYPE if !has_type => {
                    has_type = next() == u64::from(CL_SEMAPHORE_TYPE_BINARY_KHR);
                    require!(has_type, CL_INVALID_PROPERTY, "the only type of semaphore is binary");
                }
                DEVICES if device.is_none() => {
                    // SAFETY: the caller's promise: the list holds handles.
                    device = Some(unsafe { Handle::from_c(next() as cl_device_id)? });
                    require!(next() == 0, CL_INVALID_DEVICE, "a semaphore has only one device");
                }
                name => refuse!(CL_INVALID_PROPERTY, "the property {name:#06x} is unknown or given twice"),
            }
        }
        require!(has_type, CL_INVALID_VALUE, "the properties lack CL_SEMAPHORE_TYPE_KHR");
        Ok(SemaphoreProperties { list, device })
    }
}

pub fn create(context: Handle<Context>, properties: SemaphoreProperties) -> Result<Arc<Semaphore>> {
    Semaphore::new(&context, properties.device.as_deref(), properties.list)
}

pub fn wait(
    queue: Handle<Queue>,
    semaphores: Handles<Semaphore>,
    _payloads: Unread,
    order: Order,
) -> Result<()> {
    order.apply(false, |waits, submit| Ok(((), queue.wait_semaphores(&semaphores.all(), waits, submit)?)))
}

pub fn signal(
    queue: Handle<Queue>,
    semaphores: Handles<Semaphore>,
    _payloads: Unread,
    order: Order,
) -> Result<()> {
    order.apply(false, |waits, submit| Ok(((), queue.signal_semaphores(&semaphores.all(), waits, submit)?)))
}

pub fn info(semaphore: Handle<Semaphore>, query: cl_semaphore_info_khr, info: Info) -> Result<()> {
    match query {
        CL_SEMAPHORE_CONTEXT_KHR => info.object(semaphore.context()),
        CL_SEMAPHORE_REFERENCE_COUNT_KHR => info.value::<cl_uint>(semaphore.references()),
        CL_SEMAPHORE_PROPERTIES_KHR => info.array::<u64>(semaphore.properties()),
        CL_SEMAPHORE_TYPE_KHR => info.value::<cl_uint>(CL_SEMAPHORE_TYPE_BINARY_KHR),
        CL_SEMAPHORE_PAYLOAD_KHR => info.value::<cl_ulong>(semaphore.is_signalled().into()),
        CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR => info.object(semaphore.device()),
        _ => info.unknown(query),
    }
}

/// Programs look this function up along with the others, though none of our semaphores can be exported.
pub fn export(_: Handle<Semaphore>, _: Unread) -> Result<()> {
    refuse!(CL_INVALID_VALUE, "the semaphore was not created with a handle type to export")
}
