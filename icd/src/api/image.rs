//! Images and their commands.

use std::ffi::c_void;
use std::sync::Arc;

use ferrocl_abi::image::ImageFormat;
use ferrocl_runtime::{
    Command, Context, Error, ImageRegion, ImageRequest, ImageType, Memory, Pitches, Queue, Result,
    image_formats,
};
use opencl_sys::*;

use super::submit::{Order, Target};
use crate::boundary::FromC;
use crate::boundary::handle::Handle;
use crate::boundary::info::Info;
use crate::boundary::input::Properties;
use crate::boundary::output::{Out, OutList};
use crate::boundary::report::{refuse, require};

impl FromC<*const cl_image_format> for ImageFormat {
    unsafe fn from_c(format: *const cl_image_format) -> Result<ImageFormat> {
        require!(!format.is_null(), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the image format is null");
        // SAFETY: the caller's promise.
        let format = unsafe { format.read_unaligned() };
        Ok(ImageFormat { order: format.image_channel_order, channel_type: format.image_channel_data_type })
    }
}

fn image_type(code: cl_mem_object_type, refusal: cl_int) -> Result<ImageType> {
    ImageType::new(code).ok_or_else(|| Error::new(refusal, format!("{code:#x} is not a type of image")))
}

impl FromC<*const cl_image_desc> for ImageRequest {
    unsafe fn from_c(description: *const cl_image_desc) -> Result<ImageRequest> {
        const BAD: cl_int = CL_INVALID_IMAGE_DESCRIPTOR;
        require!(!description.is_null(), BAD, "the image description is null");
        // SAFETY: the caller's promise.
        let given = unsafe { description.read_unaligned() };
        let image_type = image_type(given.image_type, BAD)?;
        require!(given.num_samples == 0, BAD, "an image cannot have several samples");
        // SAFETY: the caller's promise.
        let parent = (!given.buffer.is_null()).then(|| unsafe { Handle::<Memory>::from_c(given.buffer) });
        let slices = if image_type.has_layers() { given.image_array_size } else { given.image_depth };
        Ok(ImageRequest {
            image_type,
            size: [given.image_width, given.image_height, slices],
            pitches: Pitches { row: given.image_row_pitch, slice: given.image_slice_pitch },
            mip_levels: given.num_mip_levels,
            parent: parent
                .transpose()
                .map_err(|error| Error { code: BAD, ..error })?
                .map(|parent| Arc::clone(&parent)),
        })
    }
}

impl FromC<(usize, usize, usize)> for ImageRequest {
    unsafe fn from_c((width, height, row): (usize, usize, usize)) -> Result<ImageRequest> {
        flat_request(CL_MEM_OBJECT_IMAGE2D, [width, height, 1], Pitches { row, slice: 0 })
    }
}

impl FromC<(usize, usize, usize, usize, usize)> for ImageRequest {
    unsafe fn from_c(
        (width, height, depth, row, slice): (usize, usize, usize, usize, usize),
    ) -> Result<ImageRequest> {
        require!(depth > 1, CL_INVALID_IMAGE_SIZE, "this call needs a depth above 1");
        flat_request(CL_MEM_OBJECT_IMAGE3D, [width, height, depth], Pitches { row, slice })
    }
}

fn flat_request(code: cl_mem_object_type, size: [usize; 3], pitches: Pitches) -> Result<ImageRequest> {
    Ok(ImageRequest {
        image_type: image_type(code, CL_INVALID_VALUE)?,
        size,
        pitches,
        mip_levels: 0,
        parent: None,
    })
}

impl FromC<(usize, usize)> for Pitches {
    unsafe fn from_c((row, slice): (usize, usize)) -> Result<Pitches> {
        Ok(Pitches { row, slice })
    }
}

pub unsafe fn create(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: ImageFormat,
    request: ImageRequest,
    host: *mut c_void,
) -> Result<Arc<Memory>> {
    // SAFETY: the caller's promise.
    unsafe { create_with_properties(context, Properties::default(), flags, format, request, host) }
}

pub unsafe fn create_with_properties(
    context: Handle<Context>,
    properties: Properties,
    flags: cl_mem_flags,
    format: ImageFormat,
    request: ImageRequest,
    host: *mut c_void,
) -> Result<Arc<Memory>> {
    properties.pick([], CL_INVALID_PROPERTY)?;
    // SAFETY: the caller's promise.
    unsafe { Memory::new_image(&context, flags, format, request, host.cast(), properties.0) }
}

/// The calls of OpenCL 1.0, which have no descriptor to blame for a bad pitch.
pub unsafe fn create_flat(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: ImageFormat,
    request: ImageRequest,
    host: *mut c_void,
) -> Result<Arc<Memory>> {
    // SAFETY: the caller's promise.
    unsafe { create(context, flags, format, request, host) }.map_err(|error| match error.code {
        CL_INVALID_IMAGE_DESCRIPTOR => Error { code: CL_INVALID_IMAGE_SIZE, ..error },
        _ => error,
    })
}

pub fn formats(
    _: Handle<Context>,
    flags: cl_mem_flags,
    code: cl_mem_object_type,
    out: OutList<cl_image_format>,
) -> Result<()> {
    let to_c = |format: ImageFormat| cl_image_format {
        image_channel_order: format.order,
        image_channel_data_type: format.channel_type,
    };
    let formats = image_formats(flags, image_type(code, CL_INVALID_VALUE)?)?;
    out.set_some(formats.into_iter().map(to_c));
    Ok(())
}

pub fn info(memory: Handle<Memory>, query: cl_image_info, info: Info) -> Result<()> {
    let image = memory.image()?;
    let (image_type, format, [width, height, slices]) = (image.image_type, image.format(), image.size());
    let when = |applies: bool, length: usize| if applies { length } else { 0 };
    match query {
        CL_IMAGE_FORMAT => info.array::<cl_uint>(&[format.order, format.channel_type]),
        CL_IMAGE_ELEMENT_SIZE => info.value::<usize>(image.layout.bytes as usize),
        CL_IMAGE_ROW_PITCH => info.value::<usize>(image.pitches().row),
        CL_IMAGE_SLICE_PITCH => info.value::<usize>(image.pitches().slice),
        CL_IMAGE_WIDTH => info.value::<usize>(width),
        CL_IMAGE_HEIGHT => info.value::<usize>(when(image_type.has_rows(), height)),
        CL_IMAGE_DEPTH => info.value::<usize>(when(image_type.code() == CL_MEM_OBJECT_IMAGE3D, slices)),
        CL_IMAGE_ARRAY_SIZE => info.value::<usize>(when(image_type.has_layers(), slices)),
        CL_IMAGE_BUFFER => info.object_or_null(memory.parent()),
        CL_IMAGE_NUM_MIP_LEVELS => info.value::<cl_uint>(image.mip_levels),
        CL_IMAGE_NUM_SAMPLES => info.value::<cl_uint>(0),
        _ => info.unknown(query),
    }
}

/// An origin that is not yet read, since its length depends on the image.
pub struct Origin(*const usize);

impl FromC<*const usize> for Origin {
    unsafe fn from_c(origin: *const usize) -> Result<Origin> {
        require!(!origin.is_null(), CL_INVALID_VALUE, "the origin is null");
        Ok(Origin(origin))
    }
}

/// An origin and a region.
pub struct Area(Origin, [usize; 3]);

impl FromC<(*const usize, *const usize)> for Area {
    unsafe fn from_c((origin, region): (*const usize, *const usize)) -> Result<Area> {
        // SAFETY: the caller's promise.
        unsafe { Ok(Area(Origin::from_c(origin)?, FromC::from_c(region)?)) }
    }
}

impl Area {
    fn of<'a>(&self, image: &'a Arc<Memory>) -> Result<ImageRegion<'a>> {
        let (Area(Origin(given), region), length) = (self, image.image()?.origin_length());
        // SAFETY: `from_c`'s caller promised an origin that suits the image.
        let read = |axis: usize| if axis < length { unsafe { given.add(axis).read_unaligned() } } else { 0 };
        Ok(ImageRegion { image, origin: std::array::from_fn(read), region: *region })
    }
}

pub unsafe fn read(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: bool,
    area: Area,
    pitches: Pitches,
    to: *mut c_void,
    order: Order,
) -> Result<()> {
    // SAFETY: the caller's promise.
    let command = unsafe { Command::read_image(&queue, area.of(&image)?, pitches, to.cast())? };
    order.enqueue(&queue, command, blocking)
}

pub unsafe fn write(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: bool,
    area: Area,
    pitches: Pitches,
    from: *const c_void,
    order: Order,
) -> Result<()> {
    // SAFETY: the caller's promise.
    let command = unsafe { Command::write_image(&queue, area.of(&image)?, pitches, from.cast())? };
    order.enqueue(&queue, command, blocking)
}

pub unsafe fn fill<T: Target>(
    target: T,
    image: Handle<Memory>,
    colour: *const c_void,
    area: Area,
    order: T::Order,
) -> Result<()> {
    let is_depth = image.image()?.format().order == CL_DEPTH;
    require!(!colour.is_null(), CL_INVALID_VALUE, "the fill colour is null");
    // SAFETY: the caller promises one number for a depth image, and otherwise four.
    let read =
        |part: usize| unsafe { colour.cast::<u32>().add(if is_depth { 0 } else { part }).read_unaligned() };
    target.submit(Command::fill_image(target.queue(), area.of(&image)?, std::array::from_fn(read))?, order)
}

pub fn copy<T: Target>(
    target: T,
    from: Handle<Memory>,
    to: Handle<Memory>,
    from_origin: Origin,
    area: Area,
    order: T::Order,
) -> Result<()> {
    target.submit(
        Command::copy_image(target.queue(), Area(from_origin, area.1).of(&from)?, area.of(&to)?)?,
        order,
    )
}

pub fn copy_to_buffer<T: Target>(
    target: T,
    image: Handle<Memory>,
    buffer: Handle<Memory>,
    area: Area,
    offset: usize,
    order: T::Order,
) -> Result<()> {
    target.submit(Command::copy_image_to_buffer(target.queue(), area.of(&image)?, &buffer, offset)?, order)
}

pub fn copy_from_buffer<T: Target>(
    target: T,
    buffer: Handle<Memory>,
    image: Handle<Memory>,
    offset: usize,
    area: Area,
    order: T::Order,
) -> Result<()> {
    target.submit(Command::copy_buffer_to_image(target.queue(), &buffer, offset, area.of(&image)?)?, order)
}

/// Where a mapping's row and slice pitches go.
pub struct OutPitches(Out<usize>, Out<usize>);

impl FromC<(*mut usize, *mut usize)> for OutPitches {
    unsafe fn from_c((row, slice): (*mut usize, *mut usize)) -> Result<OutPitches> {
        // SAFETY: the caller's promise.
        unsafe { Ok(OutPitches(Out::from_c(row)?, Out::from_c(slice)?)) }
    }
}

pub fn map(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: bool,
    flags: cl_map_flags,
    area: Area,
    OutPitches(row, slice): OutPitches,
    order: Order,
) -> Result<*mut u8> {
    let pixels = area.of(&image)?;
    if !row.is_wanted() || (image.image()?.image_type.has_slices() && !slice.is_wanted()) {
        refuse!(CL_INVALID_VALUE, "the mapping's pitches have nowhere to go");
    }
    let mapped = order.apply(blocking, |waits, submit| queue.map_image(pixels, flags, waits, submit))?;
    row.set(mapped.pitches.row);
    slice.set(mapped.pitches.slice);
    Ok(mapped.pointer)
}
