//! The device and its sub-devices.

use std::sync::{Arc, LazyLock};

use opencl_sys::*;

use crate::{Header, Result, host};

/// All devices share one pool of threads. A sub-device's commands use at most its number of them.
#[repr(C)]
pub struct Device {
    pub header: Header,
    compute_units: usize,
    parent: Option<Arc<Device>>,
    partition: Vec<isize>,
}

/// How to divide a device.
pub enum Partition {
    Equally(usize),
    ByCounts(Vec<usize>),
}

impl Device {
    pub fn root() -> &'static Arc<Device> {
        static ROOT: LazyLock<Arc<Device>> = LazyLock::new(|| {
            let compute_units = host().threads;
            Arc::new(Device { header: Header::default(), compute_units, parent: None, partition: Vec::new() })
        });
        &ROOT
    }

    pub fn compute_units(&self) -> usize {
        self.compute_units
    }

    pub fn parent(&self) -> Option<&Arc<Device>> {
        self.parent.as_ref()
    }

    /// The property list that made this sub-device. It is empty for the root.
    pub fn partition_properties(&self) -> &[isize] {
        &self.partition
    }

    pub fn can_partition(&self) -> bool {
        self.compute_units > 1
    }

    /// Whether this is `other` or a part of it.
    pub fn is_within(&self, other: &Device) -> bool {
        std::ptr::eq(self, other) || self.parent.as_ref().is_some_and(|parent| parent.is_within(other))
    }

    pub fn partition(self: &Arc<Self>, partition: &Partition) -> Result<Vec<Arc<Device>>> {
        let units = self.compute_units;
        require!(self.can_partition(), CL_INVALID_VALUE, "a device with one compute unit cannot be divided");
        let (counts, properties) = match partition {
            &Partition::Equally(each) => {
                require!(each > 0, CL_INVALID_VALUE, "a sub-device needs at least one compute unit");
                require!(
                    each <= units,
                    CL_INVALID_DEVICE_PARTITION_COUNT,
                    "the device has only {units} compute units"
                );
                require!(each < units, CL_DEVICE_PARTITION_FAILED, "the only part would be the whole device");
                (vec![each; units / each], vec![CL_DEVICE_PARTITION_EQUALLY, each as isize, 0])
            }
            Partition::ByCounts(counts) => {
                let total = counts.iter().fold(0usize, |total, &count| total.saturating_add(count));
                require!(
                    (1..=units).contains(&total) && !counts.contains(&0),
                    CL_INVALID_DEVICE_PARTITION_COUNT,
                    "the counts must be positive and add up to at most {units} compute units"
                );
                let mut properties = vec![CL_DEVICE_PARTITION_BY_COUNTS];
                properties.extend(counts.iter().map(|&count| count as isize));
                properties.extend([CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0]);
                (counts.clone(), properties)
            }
        };
        let part = |compute_units| Device {
            header: Header::default(),
            compute_units,
            parent: Some(self.clone()),
            partition: properties.clone(),
        };
        Ok(counts.into_iter().map(part).map(Arc::new).collect())
    }
}
