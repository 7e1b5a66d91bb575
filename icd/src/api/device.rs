//! Finding and dividing the device, and its timer.

use ferrocl_runtime::{Device, Partition, Result, now};
use opencl_sys::*;

use crate::boundary::FromC;
use crate::boundary::handle::{self, Handle, Platform, hand_out, handle_of};
use crate::boundary::output::{Out, OutList};
use crate::boundary::report::{refuse, require};

/// Succeeds if the device is of one of these types.
pub fn check_type(types: cl_device_type) -> Result<()> {
    const OURS: cl_device_type = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU;
    const KNOWN: cl_device_type =
        OURS | CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    let is_valid = types == CL_DEVICE_TYPE_ALL || (types != 0 && types & !KNOWN == 0);
    require!(is_valid, CL_INVALID_DEVICE_TYPE, "{types:#x} is not a device type");
    require!(types & OURS != 0, CL_DEVICE_NOT_FOUND, "the only device is a CPU");
    Ok(())
}

pub fn list(_: Platform, types: cl_device_type, devices: OutList<cl_device_id>) -> Result<()> {
    let (devices, found) = (devices.required()?, check_type(types));
    devices.set_some(found.iter().map(|()| handle_of(Device::root())));
    found
}

pub fn retain(device: Handle<Device>) -> Result<()> {
    if device.parent().is_some() { handle::retain(device) } else { Ok(()) }
}

pub fn release(device: Handle<Device>) -> Result<()> {
    if device.parent().is_some() { handle::release(device) } else { Ok(()) }
}

impl FromC<*const cl_device_partition_property> for Partition {
    unsafe fn from_c(list: *const cl_device_partition_property) -> Result<Partition> {
        require!(!list.is_null(), CL_INVALID_VALUE, "the partition's properties are null");
        // SAFETY: the caller's promise; each scheme below reads no further than its terminator.
        let mut words = (0..).map(|index| unsafe { *list.add(index) });
        match words.next() {
            Some(CL_DEVICE_PARTITION_EQUALLY) => {
                let units = words.next().and_then(|units| usize::try_from(units).ok());
                Ok(Partition::Equally(units.unwrap_or(0)))
            }
            Some(CL_DEVICE_PARTITION_BY_COUNTS) => {
                let counts = words.take_while(|&count| count != CL_DEVICE_PARTITION_BY_COUNTS_LIST_END);
                Ok(Partition::ByCounts(counts.map(|count| count as usize).collect()))
            }
            _ => refuse!(CL_INVALID_VALUE, "the device can be divided only equally or by counts"),
        }
    }
}

pub fn partition(device: Handle<Device>, partition: Partition, parts: OutList<cl_device_id>) -> Result<()> {
    parts.set_all(device.partition(&partition)?.into_iter().map(hand_out))
}

pub fn host_timer(_: Handle<Device>, host: Out<cl_ulong>) -> Result<()> {
    host.required("the place for the host's time")?.set(now());
    Ok(())
}

/// The device's timer is the host's.
pub fn both_timers(_: Handle<Device>, device: Out<cl_ulong>, host: Out<cl_ulong>) -> Result<()> {
    let places = [
        device.required("the place for the device's time")?,
        host.required("the place for the host's time")?,
    ];
    let time = now();
    places.into_iter().for_each(|place| place.set(time));
    Ok(())
}
