//! The geometry of an image: its sizes, levels and pitches.

use ferrocl_abi::image::*;
use opencl_sys::*;

use crate::command::transfer::Place;
use crate::{Result, host};

/// One of `CL_MEM_OBJECT_IMAGE*`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageType(u32);

/// Pixels in a row, rows and slices. The layers of both kinds of array are slices.
pub type Size = [usize; 3];

/// The bytes between rows and between slices. Zero means no padding.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pitches {
    pub row: usize,
    pub slice: usize,
}

pub fn max_image_buffer_size() -> usize {
    (host().max_allocation / ferrocl_abi::pixel::MAX_PIXEL_BYTES).min(i32::MAX as usize)
}

impl ImageType {
    pub fn new(code: u32) -> Option<ImageType> {
        (CL_MEM_OBJECT_IMAGE2D..=CL_MEM_OBJECT_IMAGE1D_BUFFER).contains(&code).then_some(ImageType(code))
    }

    pub fn code(self) -> u32 {
        self.0
    }

    /// The axis of each coordinate that the application gives.
    pub fn axes(self) -> &'static [usize] {
        match self.0 {
            CL_MEM_OBJECT_IMAGE1D | CL_MEM_OBJECT_IMAGE1D_BUFFER => &[0],
            CL_MEM_OBJECT_IMAGE1D_ARRAY => &[0, 2],
            CL_MEM_OBJECT_IMAGE2D => &[0, 1],
            _ => &[0, 1, 2],
        }
    }

    pub fn has_rows(self) -> bool {
        self.axes().contains(&1)
    }

    pub fn has_slices(self) -> bool {
        self.axes().contains(&2)
    }

    pub fn has_layers(self) -> bool {
        matches!(self.0, CL_MEM_OBJECT_IMAGE1D_ARRAY | CL_MEM_OBJECT_IMAGE2D_ARRAY)
    }

    /// Puts the application's coordinates on their axes. The other axes get `unused`.
    pub fn arrange(self, coordinates: &[usize], unused: usize) -> Size {
        let mut arranged = [unused; 3];
        self.axes().iter().zip(coordinates).for_each(|(&axis, &coordinate)| arranged[axis] = coordinate);
        arranged
    }

    pub fn check_size(self, size: Size) -> Result<()> {
        let limits = match self.0 {
            CL_MEM_OBJECT_IMAGE1D_BUFFER => [max_image_buffer_size(), 1, 1],
            CL_MEM_OBJECT_IMAGE3D => [MAX_IMAGE_3D_SIZE; 3],
            _ => [MAX_IMAGE_SIZE, MAX_IMAGE_SIZE, MAX_IMAGE_ARRAY_SIZE],
        };
        let names = ["width", "height", if self.has_layers() { "array size" } else { "depth" }];
        for ((size, limit), name) in size.into_iter().zip(limits).zip(names) {
            require!(
                (1..=limit).contains(&size),
                CL_INVALID_IMAGE_SIZE,
                "the {name} must be 1 to {limit}, not {size}"
            );
        }
        Ok(())
    }

    /// Each level has half the size of the one before, and the last is a single pixel in each layer.
    pub fn level_sizes(self, size: Size) -> impl Iterator<Item = Size> {
        std::iter::successors(Some(size), move |&size @ [width, height, slices]| {
            let halve = |length: usize| (length / 2).max(1);
            let next = [halve(width), halve(height), if self.has_layers() { slices } else { halve(slices) }];
            (next != size).then_some(next)
        })
    }
}

impl Pitches {
    /// The place of a box of bytes with these pitches, if they have room for it and it fits in memory.
    pub fn place(self, address: usize, [bytes, rows, slices]: Size) -> Option<Place> {
        let or_least = |pitch: usize, least: usize| {
            if pitch == 0 { Some(least) } else { (pitch >= least).then_some(pitch) }
        };
        let row_pitch = or_least(self.row, bytes)?;
        let slice_pitch = or_least(self.slice, row_pitch.checked_mul(rows)?)?;
        slice_pitch.checked_mul(slices)?.checked_add(address)?;
        Some(Place { address, row_pitch, slice_pitch })
    }
}
