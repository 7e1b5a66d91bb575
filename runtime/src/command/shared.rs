//! Commands on memory that is named by pointer. Any memory of the process will do.

use std::sync::Mutex;

use opencl_sys::*;

use super::Command;
use super::buffer::{check_apart, check_pattern, host_address};
use super::step::{Action, Held};
use super::transfer::{Place, Transfer};
use crate::memory::flags;
use crate::{Callback, Queue, Result};

/// Checks a range against the allocation that it starts in, if we made one there, and keeps that alive.
fn hold(queue: &Queue, pointer: *const u8, size: usize, held: &mut Held) -> Result<Place> {
    let address = host_address(pointer)?;
    let allocation = queue.context().shared_allocation(address);
    let end = allocation.as_ref().map_or(isize::MAX as usize, |known| known.address() + known.size());
    require!(
        size <= end.saturating_sub(address),
        CL_INVALID_VALUE,
        "{size} bytes at {address:#x} reach past the end of their allocation"
    );
    held.extend(allocation.map(|allocation| allocation as _));
    Ok(Place::linear(address))
}

impl Command {
    /// # Safety
    /// Both pointers span `size` bytes until the command has finished.
    pub unsafe fn svm_copy(queue: &Queue, to: *mut u8, from: *const u8, size: usize) -> Result<Command> {
        if size == 0 {
            return Ok(Command::empty(CL_COMMAND_SVM_MEMCPY));
        }
        let mut held = Held::new();
        let (to, from) = (hold(queue, to, size, &mut held)?, hold(queue, from, size, &mut held)?);
        check_apart(&to, &from, [size, 1, 1])?;
        Ok(Command::new(
            CL_COMMAND_SVM_MEMCPY,
            Action::Transfer(Transfer::copy(to, from, [size, 1, 1])),
            held,
        ))
    }

    /// # Safety
    /// `to` spans `size` bytes until the command has finished.
    pub unsafe fn svm_fill(queue: &Queue, to: *mut u8, pattern: &[u8], size: usize) -> Result<Command> {
        check_pattern(pattern, to as usize, size)?;
        if size == 0 {
            return Ok(Command::empty(CL_COMMAND_SVM_MEMFILL));
        }
        let mut held = Held::new();
        let fill = Transfer::fill(hold(queue, to, size, &mut held)?, pattern, [size, 1, 1]);
        Ok(Command::new(CL_COMMAND_SVM_MEMFILL, Action::Transfer(fill), held))
    }

    pub fn svm_map(queue: &Queue, pointer: *const u8, size: usize, map_flags: u64) -> Result<Command> {
        require!(size > 0, CL_INVALID_VALUE, "a mapping cannot be empty");
        hold(queue, pointer, size, &mut Held::new())?;
        flags::check_map(map_flags, 0)?;
        Ok(Command::empty(CL_COMMAND_SVM_MAP))
    }

    pub fn svm_unmap(pointer: *const u8) -> Result<Command> {
        host_address(pointer)?;
        Ok(Command::empty(CL_COMMAND_SVM_UNMAP))
    }

    /// Each range is a pointer and a size, where 0 stands for the whole allocation. Nothing moves.
    pub fn svm_migrate(
        queue: &Queue,
        ranges: &[(*const u8, usize)],
        migration_flags: u64,
    ) -> Result<Command> {
        require!(!ranges.is_empty(), CL_INVALID_VALUE, "there are no pointers to migrate");
        for &(pointer, size) in ranges {
            hold(queue, pointer, size, &mut Held::new())?;
        }
        flags::check_migration(migration_flags)?;
        Ok(Command::empty(CL_COMMAND_SVM_MIGRATE_MEM))
    }

    /// Frees the allocations at `addresses`, or calls the application's `function` instead.
    pub fn svm_free(queue: &Queue, addresses: Vec<usize>, function: Option<Callback>) -> Command {
        let context = queue.context().clone();
        let free = move || addresses.into_iter().for_each(|address| _ = context.free_shared(address));
        let function = function.unwrap_or_else(|| Box::new(free));
        Command::new(CL_COMMAND_SVM_FREE, Action::Call(Mutex::new(Some(function))), Held::new())
    }
}
