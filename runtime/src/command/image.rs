//! Commands on images.

use std::sync::Arc;

use ferrocl_abi::pixel::Colour;
use opencl_sys::*;

use super::Command;
use super::buffer::{check_objects_apart, host_address};
use super::transfer::{Extent, Place, Transfer};
use crate::memory::flags;
use crate::memory::image::{Origin, Pitches};
use crate::{Event, Memory, Queue, Result, Submit};

/// A box of an image's pixels.
#[derive(Clone, Copy)]
pub struct ImageRegion<'a> {
    pub image: &'a Arc<Memory>,
    pub origin: Origin,
    pub region: [usize; 3],
}

/// Where a mapped box of pixels is.
pub struct MappedImage {
    pub pointer: *mut u8,
    pub pitches: Pitches,
}

impl ImageRegion<'_> {
    fn locate(&self, queue: &Queue) -> Result<(Place, Extent)> {
        let image = self.image.image()?;
        queue.check_memory(self.image)?;
        image.locate(self.origin, self.region)
    }

    /// The same box in the application's memory.
    fn in_host(&self, pointer: *const u8, pitches: Pitches, extent: Extent) -> Result<Place> {
        let has_slices = self.image.image()?.image_type.has_slices();
        require!(
            has_slices || pitches.slice == 0,
            CL_INVALID_VALUE,
            "an image without slices takes no slice pitch"
        );
        let place = pitches.place(host_address(pointer)?, extent);
        place.ok_or_else(|| {
            error!(
                CL_INVALID_VALUE,
                "the pitches {} and {} do not suit the region", pitches.row, pitches.slice
            )
        })
    }

    /// The box, and the same box packed into a buffer.
    fn with_buffer(
        &self,
        queue: &Queue,
        buffer: &Arc<Memory>,
        offset: usize,
    ) -> Result<(Place, Place, Extent)> {
        queue.check_buffer(buffer)?;
        let (in_image, extent) = self.locate(queue)?;
        require!(
            self.image.object_type() != CL_MEM_OBJECT_IMAGE1D_BUFFER
                || !self.image.parent().is_some_and(|parent| Arc::ptr_eq(parent, buffer)),
            CL_INVALID_MEM_OBJECT,
            "the image was made from this very buffer"
        );
        Ok((in_image, Place::packed(buffer.range(offset, extent.iter().product())?, extent), extent))
    }
}

impl Command {
    /// # Safety
    /// `to` spans the box at these pitches until the command has finished.
    pub unsafe fn read_image(
        queue: &Queue,
        pixels: ImageRegion,
        pitches: Pitches,
        to: *mut u8,
    ) -> Result<Command> {
        let (from, extent) = pixels.locate(queue)?;
        let to = pixels.in_host(to, pitches, extent)?;
        flags::check_host_read(pixels.image.flags())?;
        Ok(Command::transfer(CL_COMMAND_READ_IMAGE, Transfer::copy(to, from, extent), &[pixels.image]))
    }

    /// # Safety
    /// `from` spans the box at these pitches until the command has finished.
    pub unsafe fn write_image(
        queue: &Queue,
        pixels: ImageRegion,
        pitches: Pitches,
        from: *const u8,
    ) -> Result<Command> {
        let (to, extent) = pixels.locate(queue)?;
        let from = pixels.in_host(from, pitches, extent)?;
        flags::check_host_write(pixels.image.flags())?;
        Ok(Command::transfer(CL_COMMAND_WRITE_IMAGE, Transfer::copy(to, from, extent), &[pixels.image]))
    }

    pub fn fill_image(queue: &Queue, pixels: ImageRegion, colour: Colour) -> Result<Command> {
        let (to, extent) = pixels.locate(queue)?;
        let layout = pixels.image.image()?.layout;
        let fill = Transfer::fill(to, &layout.encode(colour)[..layout.bytes as usize], extent);
        Ok(Command::transfer(CL_COMMAND_FILL_IMAGE, fill, &[pixels.image]))
    }

    /// Both have the same `region`.
    pub fn copy_image(queue: &Queue, source: ImageRegion, destination: ImageRegion) -> Result<Command> {
        let is_alike = source.image.image()?.format() == destination.image.image()?.format();
        let ((from, from_extent), (to, to_extent)) = (source.locate(queue)?, destination.locate(queue)?);
        require!(is_alike, CL_IMAGE_FORMAT_MISMATCH, "the two images have different formats");
        // Where a 1D array meets another type, its layers are the other's rows.
        let as_rows = |place: Place, extent: Extent| {
            if extent[1] == 1 { Place { row_pitch: place.slice_pitch, ..place } } else { place }
        };
        let (to, from, extent) = if from_extent == to_extent {
            (to, from, to_extent)
        } else {
            (as_rows(to, to_extent), as_rows(from, from_extent), [to_extent[0], source.region[1], 1])
        };
        check_objects_apart((destination.image, &to), (source.image, &from), extent)?;
        Ok(Command::transfer(
            CL_COMMAND_COPY_IMAGE,
            Transfer::copy(to, from, extent),
            &[source.image, destination.image],
        ))
    }

    pub fn copy_image_to_buffer(
        queue: &Queue,
        pixels: ImageRegion,
        buffer: &Arc<Memory>,
        offset: usize,
    ) -> Result<Command> {
        let (from, to, extent) = pixels.with_buffer(queue, buffer, offset)?;
        Ok(Command::transfer(
            CL_COMMAND_COPY_IMAGE_TO_BUFFER,
            Transfer::copy(to, from, extent),
            &[pixels.image, buffer],
        ))
    }

    pub fn copy_buffer_to_image(
        queue: &Queue,
        buffer: &Arc<Memory>,
        offset: usize,
        pixels: ImageRegion,
    ) -> Result<Command> {
        let (to, from, extent) = pixels.with_buffer(queue, buffer, offset)?;
        Ok(Command::transfer(
            CL_COMMAND_COPY_BUFFER_TO_IMAGE,
            Transfer::copy(to, from, extent),
            &[pixels.image, buffer],
        ))
    }
}

impl Queue {
    pub fn map_image(
        self: &Arc<Self>,
        pixels: ImageRegion,
        map_flags: u64,
        waits: &[&Arc<Event>],
        submit: Submit,
    ) -> Result<(MappedImage, Option<Arc<Event>>)> {
        let (place, _) = pixels.locate(self)?;
        let pitches = pixels.image.image()?.reported(place.row_pitch, place.slice_pitch);
        flags::check_map(map_flags, pixels.image.flags())?;
        let event = self.enqueue(Command::empty(CL_COMMAND_MAP_IMAGE), waits, submit)?;
        pixels.image.add_map(place.address);
        Ok((MappedImage { pointer: place.address as *mut u8, pitches }, event))
    }
}
