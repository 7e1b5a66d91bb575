//! Images. Their pixels lie row by row, so mapping one or sharing a buffer's storage copies nothing.

mod create;
mod shape;

use ferrocl_abi::image::{ImageDescriptor, ImageFormat};
use ferrocl_abi::pixel::PixelLayout;
use ferrocl_ir::source::{AccessMode, ImageKind};
use opencl_sys::*;

pub use self::create::{ImageRequest, image_formats};
pub use self::shape::{ImageType, Pitches, Size, max_image_buffer_size};
use super::Kind;
use crate::command::transfer::{Extent, Place};
use crate::{Memory, Result};

pub struct Image {
    pub image_type: ImageType,
    pub layout: PixelLayout,
    /// As the application gave it: zero and one both mean one level.
    pub mip_levels: u32,
    pub(super) descriptor: ImageDescriptor,
}

/// Coordinates, then the mip level, then zeros.
pub type Origin = [usize; 4];

impl Memory {
    pub fn image(&self) -> Result<&Image> {
        match &self.kind {
            Kind::Image(image) => Ok(image),
            _ => Err(error!(CL_INVALID_MEM_OBJECT, "the memory object is not an image")),
        }
    }
}

impl Image {
    pub fn format(&self) -> ImageFormat {
        self.descriptor.format
    }

    pub fn size(&self) -> Size {
        self.descriptor.levels[0].size.map(|length| length as usize)
    }

    pub fn pitches(&self) -> Pitches {
        let level = &self.descriptor.levels[0];
        self.reported(level.row_pitch as usize, level.slice_pitch as usize)
    }

    /// An image without slices reports no pitch for them.
    pub(crate) fn reported(&self, row: usize, slice: usize) -> Pitches {
        Pitches { row, slice: if self.image_type.has_slices() { slice } else { 0 } }
    }

    /// How many numbers the application's origins have: a fourth only where the level needs it.
    pub fn origin_length(&self) -> usize {
        (self.image_type.axes().len() + usize::from(self.mip_levels > 1)).max(3)
    }

    /// Where a box of pixels is, and its extent in bytes.
    pub(crate) fn locate(&self, origin: Origin, region: [usize; 3]) -> Result<(Place, Extent)> {
        let count = self.image_type.axes().len();
        let (number, spare) = if self.mip_levels > 1 { (origin[count], count + 1) } else { (0, count) };
        let levels = &self.descriptor.levels[..self.descriptor.level_count as usize];
        let level = levels
            .get(number)
            .ok_or_else(|| error!(CL_INVALID_MIP_LEVEL, "the image has no level {number}"))?;
        require!(
            origin[spare..].iter().all(|&start| start == 0)
                && region[count..].iter().all(|&length| length == 1),
            CL_INVALID_VALUE,
            "along an axis that the image lacks, the origin must be 0 and the region 1"
        );
        let (start, size) = (self.image_type.arrange(&origin, 0), self.image_type.arrange(&region, 1));
        let fits =
            |axis: usize| (1..=(level.size[axis] as usize).saturating_sub(start[axis])).contains(&size[axis]);
        require!(
            (0..3).all(fits),
            CL_INVALID_VALUE,
            "the region {size:?} at {start:?} is empty or reaches outside the image's {:?}",
            level.size
        );
        let (pixel, row_pitch, slice_pitch) =
            (self.layout.bytes as usize, level.row_pitch as usize, level.slice_pitch as usize);
        let address = level.pixels + start[0] * pixel + start[1] * row_pitch + start[2] * slice_pitch;
        Ok((Place { address, row_pitch, slice_pitch }, [size[0] * pixel, size[1], size[2]]))
    }

    /// Checks that an image with the memory flags `flags` suits a kernel parameter.
    pub(super) fn check_argument(&self, flags: u64, kind: ImageKind, access: AccessMode) -> Result<()> {
        let code = match kind {
            ImageKind::D1 => CL_MEM_OBJECT_IMAGE1D,
            ImageKind::D1Array => CL_MEM_OBJECT_IMAGE1D_ARRAY,
            ImageKind::D1Buffer => CL_MEM_OBJECT_IMAGE1D_BUFFER,
            ImageKind::D2 | ImageKind::D2Depth => CL_MEM_OBJECT_IMAGE2D,
            ImageKind::D2Array | ImageKind::D2ArrayDepth => CL_MEM_OBJECT_IMAGE2D_ARRAY,
            ImageKind::D3 => CL_MEM_OBJECT_IMAGE3D,
        };
        require!(
            code == self.image_type.code(),
            CL_INVALID_MEM_OBJECT,
            "the image is not of the argument's type"
        );
        let forbidding = match access {
            AccessMode::ReadOnly => CL_MEM_WRITE_ONLY,
            AccessMode::WriteOnly => CL_MEM_READ_ONLY,
            AccessMode::ReadWrite => 0,
        };
        require!(
            flags & forbidding == 0,
            CL_INVALID_ARG_VALUE,
            "the image's flags forbid the argument's access"
        );
        Ok(())
    }
}
