//! Allocations that kernels reach by pointer: shared virtual memory and Intel's unified shared memory.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use opencl_sys::*;

use super::block::Block;
use super::flags::KERNEL_ACCESS;
use super::mapping::HUGE_PAGE;
use crate::object::lock;
use crate::{Context, Device, Error, Result, host};

/// All kinds are the same memory; queries tell them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SharedKind {
    Svm,
    Host,
    Device,
    Shared,
}

pub struct SharedAllocation {
    block: Block,
    size: usize,
    pub kind: SharedKind,
    pub flags: u64,
    pub device: Option<Arc<Device>>,
}

impl SharedAllocation {
    pub fn address(&self) -> usize {
        self.block.address()
    }

    pub fn size(&self) -> usize {
        self.size
    }
}

/// By address.
#[derive(Default)]
pub(crate) struct SharedAllocations(Mutex<BTreeMap<usize, Arc<SharedAllocation>>>);

impl Context {
    /// `flags` are `cl_svm_mem_flags` for SVM, and `cl_mem_alloc_flags_intel` for the other kinds.
    pub fn allocate_shared(
        &self,
        kind: SharedKind,
        device: Option<&Arc<Device>>,
        flags: u64,
        size: usize,
        alignment: usize,
    ) -> Result<*mut u8> {
        device.map_or(Ok(()), |device| self.check_device(device))?;
        check_flags(kind, flags)?;
        let limit = host().max_allocation;
        require!(
            (1..=limit).contains(&size),
            CL_INVALID_BUFFER_SIZE,
            "the size must be 1 to {limit}, not {size}"
        );
        require!(
            alignment == 0 || alignment.is_power_of_two() && alignment <= HUGE_PAGE,
            CL_INVALID_VALUE,
            "the alignment must be a power of two up to {HUGE_PAGE}, not {alignment}"
        );
        let block =
            Block::aligned(size, alignment).map_err(|error| Error { code: CL_OUT_OF_RESOURCES, ..error })?;
        let address = block.address();
        let allocation = SharedAllocation { block, size, kind, flags, device: device.cloned() };
        lock(&self.shared.0).insert(address, Arc::new(allocation));
        Ok(address as *mut u8)
    }

    /// The memory lasts until the commands that name it have finished. Freeing null does nothing.
    pub fn free_shared(&self, address: usize) -> Result<()> {
        let freed = lock(&self.shared.0).remove(&address);
        require!(
            freed.is_some() || address == 0,
            CL_INVALID_VALUE,
            "{address:#x} is not the start of an allocation"
        );
        Ok(())
    }

    /// Frees after the commands that have been enqueued so far, since any of them may reach the memory.
    pub fn free_shared_blocking(&self, address: usize) -> Result<()> {
        if self.shared_allocation(address).is_some() {
            self.queues().iter().for_each(|queue| queue.drain());
        }
        self.free_shared(address)
    }

    /// The allocation that `address` points into.
    pub fn shared_allocation(&self, address: usize) -> Option<Arc<SharedAllocation>> {
        let allocations = lock(&self.shared.0);
        let (start, allocation) = allocations.range(..=address).next_back()?;
        (address - start < allocation.size).then(|| allocation.clone())
    }
}

fn check_flags(kind: SharedKind, flags: u64) -> Result<()> {
    if kind == SharedKind::Svm {
        let is_valid = flags & !(KERNEL_ACCESS | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS) == 0
            && (flags & KERNEL_ACCESS).count_ones() <= 1
            && (flags & CL_MEM_SVM_ATOMICS == 0 || flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0);
        require!(is_valid, CL_INVALID_VALUE, "{flags:#x} is not a valid set of SVM flags");
    } else {
        let placement =
            CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
        let is_valid = flags & !(CL_MEM_ALLOC_WRITE_COMBINED_INTEL | placement) == 0
            && (flags & placement).count_ones() <= u32::from(kind == SharedKind::Shared);
        require!(is_valid, CL_INVALID_PROPERTY, "{flags:#x} is not a valid set of allocation flags");
    }
    Ok(())
}
