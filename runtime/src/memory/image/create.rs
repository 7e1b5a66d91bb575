//! Makes images.

use std::sync::Arc;

use ferrocl_abi::image::{ImageDescriptor, ImageFormat, ImageLevel};
use ferrocl_abi::pixel::PixelLayout;
use opencl_sys::*;

use super::{Image, ImageType, Pitches, Size};
use crate::command::transfer::{Place, Transfer};
use crate::memory::block::Block;
use crate::memory::{Kind, Storage, flags};
use crate::{Context, Memory, Result, host};

/// What `cl_image_desc` says.
pub struct ImageRequest {
    pub image_type: ImageType,
    /// Axes that the type lacks are ignored.
    pub size: Size,
    pub pitches: Pitches,
    pub mip_levels: u32,
    /// The buffer or image whose storage the new image shares.
    pub parent: Option<Arc<Memory>>,
}

impl Memory {
    /// `properties` is kept for queries.
    ///
    /// # Safety
    /// `host_pointer` is null or spans the image, for the image's life with `CL_MEM_USE_HOST_PTR`.
    pub unsafe fn new_image(
        context: &Arc<Context>,
        flags: u64,
        format: ImageFormat,
        request: ImageRequest,
        host_pointer: *mut u8,
        properties: Vec<u64>,
    ) -> Result<Arc<Memory>> {
        flags::check(flags)?;
        let (image_type, layout) = (request.image_type, layout_of(format, request.image_type)?);
        let size =
            std::array::from_fn(
                |axis| if image_type.axes().contains(&axis) { request.size[axis] } else { 1 },
            );
        image_type.check_size(size)?;
        let inherited =
            request.parent.as_ref().map(|parent| flags::inherit(flags, parent.flags)).transpose()?;
        flags::check_host_pointer(flags, host_pointer)?;

        let extent = |[width, height, slices]: Size| [width * layout.bytes as usize, height, slices];
        let sizes: Vec<Size> =
            image_type.level_sizes(size).take(request.mip_levels.max(1) as usize).collect();
        request.check_levels(sizes.len(), host_pointer)?;
        let given = request.given_place(context, format, extent(size), host_pointer)?;
        let is_own = request.parent.is_none() && flags & CL_MEM_USE_HOST_PTR == 0;
        let place_of = |size| if is_own { Place::packed(0, extent(size)) } else { given };
        let bytes_of = |size: Size| place_of(size).slice_pitch * size[2];
        let bytes = sizes.iter().map(|&size| bytes_of(size)).sum();

        let storage = match request.parent {
            Some(parent) => {
                let room = parent.size;
                require!(
                    bytes <= room,
                    CL_INVALID_IMAGE_SIZE,
                    "the image needs {bytes} bytes, and its buffer has {room}"
                );
                Storage::Parent(parent, 0)
            }
            None if is_own => {
                let limit = host().max_allocation;
                require!(
                    bytes <= limit,
                    CL_MEM_OBJECT_ALLOCATION_FAILURE,
                    "an image has at most {limit} bytes, not {bytes}"
                );
                Storage::Own(Block::new(bytes)?)
            }
            None => Storage::host(context, host_pointer),
        };
        if flags & CL_MEM_COPY_HOST_PTR != 0 {
            let copy =
                Transfer::copy(Place { address: storage.address(), ..place_of(size) }, given, extent(size));
            // SAFETY: the caller vouches for the source, and the block was made for this box.
            unsafe { copy.run(0..copy.units()) };
        }

        let level_count = sizes.len() as u32;
        let mut descriptor =
            ImageDescriptor { format, level_count, bytes: bytes as u64, levels: Default::default() };
        let mut pixels = storage.address();
        for (level, &size) in descriptor.levels.iter_mut().zip(&sizes) {
            let Place { row_pitch, slice_pitch, .. } = place_of(size);
            let (row_pitch, slice_pitch) = (row_pitch as u64, slice_pitch as u64);
            *level = ImageLevel { pixels, row_pitch, slice_pitch, size: size.map(|length| length as u32) };
            pixels += bytes_of(size);
        }
        let image = Box::new(Image { image_type, layout, mip_levels: request.mip_levels, descriptor });
        let flags = inherited.unwrap_or(if flags == 0 { CL_MEM_READ_WRITE } else { flags });
        Ok(Memory::new(context, Kind::Image(image), flags, properties, storage, bytes))
    }
}

impl ImageRequest {
    fn check_levels(&self, possible: usize, host_pointer: *mut u8) -> Result<()> {
        let asked = self.mip_levels as usize;
        require!(
            asked <= possible,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "an image of this size has at most {possible} levels"
        );
        let has_own_storage = host_pointer.is_null() && self.parent.is_none();
        require!(
            asked <= 1 || has_own_storage,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "a mipmapped image takes no given pixels"
        );
        Ok(())
    }

    /// Where the pixels that the application supplies are. Without any, the place is packed and at zero.
    fn given_place(
        &self,
        context: &Context,
        format: ImageFormat,
        extent: Size,
        host_pointer: *mut u8,
    ) -> Result<Place> {
        let code = self.image_type.code();
        let mut pitches = Pitches {
            slice: if self.image_type.has_slices() { self.pitches.slice } else { 0 },
            ..self.pitches
        };
        if let Some(parent) = &self.parent {
            let is_ours = std::ptr::eq(&*parent.context, context);
            require!(
                is_ours,
                CL_INVALID_IMAGE_DESCRIPTOR,
                "the image's memory object belongs to another context"
            );
            match (&parent.kind, code) {
                (Kind::Buffer, CL_MEM_OBJECT_IMAGE2D) => {}
                (Kind::Buffer, CL_MEM_OBJECT_IMAGE1D_BUFFER) => pitches = Pitches::default(),
                (Kind::Image(image), CL_MEM_OBJECT_IMAGE2D) => return self.view_of(image, format),
                _ => {
                    return Err(error!(
                        CL_INVALID_IMAGE_DESCRIPTOR,
                        "this type of image cannot share that object"
                    ));
                }
            }
        } else {
            require!(
                code != CL_MEM_OBJECT_IMAGE1D_BUFFER,
                CL_INVALID_IMAGE_DESCRIPTOR,
                "an image buffer needs a buffer"
            );
            let is_packed = self.pitches.row == 0 && self.pitches.slice == 0;
            require!(
                is_packed || !host_pointer.is_null(),
                CL_INVALID_IMAGE_DESCRIPTOR,
                "pitches need a host pointer"
            );
        }
        let pixel_bytes = extent[0] / self.size[0];
        let is_regular = |place: &Place| {
            place.row_pitch.is_multiple_of(pixel_bytes) && place.slice_pitch.is_multiple_of(place.row_pitch)
        };
        pitches.place(host_pointer as usize, extent).filter(is_regular).ok_or_else(|| {
            let reason = "a row pitch must be whole pixels and hold a row, and a slice pitch whole rows and hold a slice";
            if self.parent.is_some() {
                error!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "{reason}")
            } else {
                error!(CL_INVALID_IMAGE_DESCRIPTOR, "{reason}")
            }
        })
    }

    /// An image may read another's pixels with another meaning: as sRGB or not, as depth or not.
    fn view_of(&self, image: &Image, format: ImageFormat) -> Result<Place> {
        let (theirs, level) = (image.format(), &image.descriptor.levels[0]);
        let pairs = [[CL_BGRA, CL_sBGRA], [CL_RGBA, CL_sRGBA], [CL_DEPTH, CL_R]];
        let is_kin = theirs.order == format.order
            || pairs.iter().any(|pair| pair.contains(&theirs.order) && pair.contains(&format.order));
        require!(
            is_kin && theirs.channel_type == format.channel_type,
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "the format is not compatible with that of the image whose pixels it shares"
        );
        require!(
            image.image_type == self.image_type
                && image.size()[..2] == self.size[..2]
                && [0, level.row_pitch as usize].contains(&self.pitches.row),
            CL_INVALID_IMAGE_DESCRIPTOR,
            "the description differs from that of the image whose pixels it shares"
        );
        let row_pitch = level.row_pitch as usize;
        Ok(Place { address: 0, row_pitch, slice_pitch: level.slice_pitch as usize })
    }
}

fn suits(format: ImageFormat, image_type: ImageType) -> bool {
    format.order != CL_DEPTH
        || matches!(image_type.code(), CL_MEM_OBJECT_IMAGE2D | CL_MEM_OBJECT_IMAGE2D_ARRAY)
}

/// Kernels can read and write each of them.
pub fn image_formats(flags: u64, image_type: ImageType) -> Result<Vec<ImageFormat>> {
    flags::check(flags)?;
    Ok(ImageFormat::supported().filter(|&format| suits(format, image_type)).collect())
}

fn layout_of(format: ImageFormat, image_type: ImageType) -> Result<PixelLayout> {
    let ImageFormat { order, channel_type } = format;
    let is_packed = (CL_UNORM_SHORT_565..=CL_UNORM_INT_101010).contains(&channel_type);
    require!(
        (CL_R..=CL_ABGR).contains(&order)
            && (CL_SNORM_INT8..=CL_UNORM_INT_101010_2).contains(&channel_type)
            && (!is_packed || [CL_RGB, CL_RGBx].contains(&order))
            && (channel_type != CL_UNORM_INT_101010_2 || order == CL_RGBA),
        CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
        "order {order:#x} with channel type {channel_type:#x} is not an image format"
    );
    format.layout().filter(|_| suits(format, image_type)).ok_or_else(|| {
        error!(
            CL_IMAGE_FORMAT_NOT_SUPPORTED,
            "no such image has order {order:#x} with channel type {channel_type:#x}"
        )
    })
}
