//! Commands on buffers, and mapping.

use std::sync::Arc;
use std::time::Duration;

use opencl_sys::*;

use super::Command;
use super::step::Action;
use super::transfer::{Extent, MAX_PATTERN, Place, Transfer};
use crate::memory::flags;
use crate::{Context, Event, Memory, Queue, Result, Submit, scheduler};

/// One side of a rectangular transfer. A pitch of zero means no padding.
#[derive(Clone, Copy, Debug)]
pub struct Rectangle {
    pub origin: [usize; 3],
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl Rectangle {
    /// The box's place relative to the start of the memory, and the bytes from there to its end.
    fn resolve(&self, region @ [bytes, rows, slices]: Extent) -> Result<(Place, usize)> {
        require!(!region.contains(&0), CL_INVALID_VALUE, "the region {region:?} is empty");
        let overflow = || error!(CL_INVALID_VALUE, "the rectangle reaches past the end of memory");
        let row_pitch = if self.row_pitch == 0 { bytes } else { self.row_pitch };
        require!(
            row_pitch >= bytes,
            CL_INVALID_VALUE,
            "the row pitch {row_pitch} is below the width {bytes}"
        );
        let least = rows.checked_mul(row_pitch).ok_or_else(overflow)?;
        let slice_pitch = if self.slice_pitch == 0 { least } else { self.slice_pitch };
        require!(
            slice_pitch >= least && slice_pitch.is_multiple_of(row_pitch),
            CL_INVALID_VALUE,
            "the slice pitch {slice_pitch} must be at least {least} and a multiple of the row pitch"
        );
        let offset = |[x, y, z]: [usize; 3]| {
            y.checked_mul(row_pitch)?.checked_add(z.checked_mul(slice_pitch)?)?.checked_add(x)
        };
        let address = offset(self.origin).ok_or_else(overflow)?;
        Ok((
            Place { address, row_pitch, slice_pitch },
            offset([bytes, rows - 1, slices - 1]).ok_or_else(overflow)?,
        ))
    }

    fn in_buffer(&self, buffer: &Memory, region: Extent) -> Result<Place> {
        let (place, span) = self.resolve(region)?;
        Ok(Place { address: buffer.range(place.address, span)?, ..place })
    }

    fn in_host(&self, pointer: *const u8, region: Extent) -> Result<Place> {
        let (place, _) = self.resolve(region)?;
        Ok(Place { address: host_address(pointer)?.wrapping_add(place.address), ..place })
    }
}

pub(super) fn host_address(pointer: *const u8) -> Result<usize> {
    require!(!pointer.is_null(), CL_INVALID_VALUE, "the pointer is null");
    Ok(pointer as usize)
}

/// `start` is an offset or an address.
pub(super) fn check_pattern(pattern: &[u8], start: usize, size: usize) -> Result<()> {
    let bytes = pattern.len();
    require!(
        bytes.is_power_of_two() && bytes <= MAX_PATTERN,
        CL_INVALID_VALUE,
        "a pattern's size must be a power of two up to {MAX_PATTERN}, not {bytes}"
    );
    require!(
        (start | size).is_multiple_of(bytes),
        CL_INVALID_VALUE,
        "the start and size of a fill must be multiples of the pattern's {bytes} bytes"
    );
    Ok(())
}

pub(super) fn check_apart(to: &Place, from: &Place, extent: Extent) -> Result<()> {
    require!(!to.overlaps(from, extent), CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
    Ok(())
}

impl Transfer {
    /// Gives a new object its first contents, with the help of the pool if they are large.
    ///
    /// # Safety
    /// Both boxes are valid memory.
    pub(crate) unsafe fn run_now(self, context: &Arc<Context>) -> Result<()> {
        const WORTH_A_QUEUE: Duration = Duration::from_micros(100);
        if self.expected_time() < WORTH_A_QUEUE {
            // SAFETY: the caller's promise.
            unsafe { self.run(0..self.units()) };
            return Ok(());
        }
        let queue = Queue::new(context, &context.devices()[0], 0, None, Vec::new())?;
        scheduler::run_now(&queue, Command::transfer(CL_COMMAND_WRITE_BUFFER, self, &[]))
    }
}

impl Command {
    pub(super) fn transfer(command_type: u32, transfer: Transfer, objects: &[&Arc<Memory>]) -> Command {
        let held = objects.iter().map(|&object| object.clone() as _).collect();
        Command::new(command_type, Action::Transfer(transfer), held)
    }

    /// # Safety
    /// `to` spans `size` bytes until the command has finished.
    pub unsafe fn read_buffer(
        queue: &Queue,
        buffer: &Arc<Memory>,
        offset: usize,
        size: usize,
        to: *mut u8,
    ) -> Result<Command> {
        queue.check_buffer(buffer)?;
        let (to, from) = (Place::linear(host_address(to)?), Place::linear(buffer.range(offset, size)?));
        flags::check_host_read(buffer.flags())?;
        Ok(Command::transfer(CL_COMMAND_READ_BUFFER, Transfer::copy(to, from, [size, 1, 1]), &[buffer]))
    }

    /// # Safety
    /// `from` spans `size` bytes until the command has finished.
    pub unsafe fn write_buffer(
        queue: &Queue,
        buffer: &Arc<Memory>,
        offset: usize,
        size: usize,
        from: *const u8,
    ) -> Result<Command> {
        queue.check_buffer(buffer)?;
        let (to, from) = (Place::linear(buffer.range(offset, size)?), Place::linear(host_address(from)?));
        flags::check_host_write(buffer.flags())?;
        Ok(Command::transfer(CL_COMMAND_WRITE_BUFFER, Transfer::copy(to, from, [size, 1, 1]), &[buffer]))
    }

    pub fn copy_buffer(
        queue: &Queue,
        source: &Arc<Memory>,
        destination: &Arc<Memory>,
        source_offset: usize,
        destination_offset: usize,
        size: usize,
    ) -> Result<Command> {
        queue.check_buffer(source)?;
        queue.check_buffer(destination)?;
        let from = Place::linear(source.range(source_offset, size)?);
        let to = Place::linear(destination.range(destination_offset, size)?);
        check_objects_apart((destination, &to), (source, &from), [size, 1, 1])?;
        Ok(Command::transfer(
            CL_COMMAND_COPY_BUFFER,
            Transfer::copy(to, from, [size, 1, 1]),
            &[source, destination],
        ))
    }

    pub fn fill_buffer(
        queue: &Queue,
        buffer: &Arc<Memory>,
        pattern: &[u8],
        offset: usize,
        size: usize,
    ) -> Result<Command> {
        queue.check_buffer(buffer)?;
        check_pattern(pattern, offset, size)?;
        let to = Place::linear(buffer.range(offset, size)?);
        Ok(Command::transfer(CL_COMMAND_FILL_BUFFER, Transfer::fill(to, pattern, [size, 1, 1]), &[buffer]))
    }

    /// # Safety
    /// `to` spans the host's rectangle until the command has finished.
    pub unsafe fn read_buffer_rect(
        queue: &Queue,
        buffer: &Arc<Memory>,
        in_buffer: Rectangle,
        in_host: Rectangle,
        region: [usize; 3],
        to: *mut u8,
    ) -> Result<Command> {
        queue.check_buffer(buffer)?;
        let (to, from) = (in_host.in_host(to, region)?, in_buffer.in_buffer(buffer, region)?);
        flags::check_host_read(buffer.flags())?;
        Ok(Command::transfer(CL_COMMAND_READ_BUFFER_RECT, Transfer::copy(to, from, region), &[buffer]))
    }

    /// # Safety
    /// `from` spans the host's rectangle until the command has finished.
    pub unsafe fn write_buffer_rect(
        queue: &Queue,
        buffer: &Arc<Memory>,
        in_buffer: Rectangle,
        in_host: Rectangle,
        region: [usize; 3],
        from: *const u8,
    ) -> Result<Command> {
        queue.check_buffer(buffer)?;
        let (to, from) = (in_buffer.in_buffer(buffer, region)?, in_host.in_host(from, region)?);
        flags::check_host_write(buffer.flags())?;
        Ok(Command::transfer(CL_COMMAND_WRITE_BUFFER_RECT, Transfer::copy(to, from, region), &[buffer]))
    }

    pub fn copy_buffer_rect(
        queue: &Queue,
        source: &Arc<Memory>,
        destination: &Arc<Memory>,
        in_source: Rectangle,
        in_destination: Rectangle,
        region: [usize; 3],
    ) -> Result<Command> {
        queue.check_buffer(source)?;
        queue.check_buffer(destination)?;
        let (to, from) =
            (in_destination.in_buffer(destination, region)?, in_source.in_buffer(source, region)?);
        require!(
            !Arc::ptr_eq(source, destination)
                || to.row_pitch == from.row_pitch
                || to.slice_pitch == from.slice_pitch,
            CL_INVALID_VALUE,
            "a copy within one buffer cannot change both pitches"
        );
        check_objects_apart((destination, &to), (source, &from), region)?;
        Ok(Command::transfer(
            CL_COMMAND_COPY_BUFFER_RECT,
            Transfer::copy(to, from, region),
            &[source, destination],
        ))
    }

    /// There is only one memory, so nothing moves.
    pub fn migrate(queue: &Queue, objects: &[&Arc<Memory>], migration_flags: u64) -> Result<Command> {
        require!(!objects.is_empty(), CL_INVALID_VALUE, "there are no memory objects to migrate");
        objects.iter().try_for_each(|object| queue.check_memory(object))?;
        flags::check_migration(migration_flags)?;
        Ok(Command::empty(CL_COMMAND_MIGRATE_MEM_OBJECTS))
    }
}

/// Two objects over the same memory of the application's are not known to the spec to overlap.
pub(super) fn check_objects_apart(
    to: (&Memory, &Place),
    from: (&Memory, &Place),
    extent: Extent,
) -> Result<()> {
    fn root(memory: &Memory) -> &Memory {
        memory.parent().map_or(memory, |parent| root(parent))
    }
    if std::ptr::eq(root(to.0), root(from.0)) { check_apart(to.1, from.1, extent) } else { Ok(()) }
}

impl Queue {
    pub fn map_buffer(
        self: &Arc<Self>,
        buffer: &Memory,
        map_flags: u64,
        offset: usize,
        size: usize,
        waits: &[&Arc<Event>],
        submit: Submit,
    ) -> Result<(*mut u8, Option<Arc<Event>>)> {
        self.check_buffer(buffer)?;
        require!(size > 0, CL_INVALID_VALUE, "a mapping cannot be empty");
        let address = buffer.range(offset, size)?;
        flags::check_map(map_flags, buffer.flags())?;
        let event = self.enqueue(Command::empty(CL_COMMAND_MAP_BUFFER), waits, submit)?;
        buffer.add_map(address);
        Ok((address as *mut u8, event))
    }

    pub fn unmap(
        self: &Arc<Self>,
        memory: &Memory,
        pointer: *mut u8,
        waits: &[&Arc<Event>],
        submit: Submit,
    ) -> Result<Option<Arc<Event>>> {
        self.check_memory(memory)?;
        memory.remove_map(pointer as usize)?;
        self.enqueue(Command::empty(CL_COMMAND_UNMAP_MEM_OBJECT), waits, submit)
            .inspect_err(|_| memory.add_map(pointer as usize))
    }
}
