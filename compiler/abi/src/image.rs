//! Images and samplers as generated code sees them.

/// `CL_*` channel order and channel type codes. Code is specialised on them.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageFormat {
    pub order: u32,
    pub channel_type: u32,
}

/// An image value in a kernel is the address of one of these. Pixels are stored row by row.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ImageDescriptor {
    pub format: ImageFormat,
    pub level_count: u32,
    /// Bytes from the start of level 0 to the end of the last level.
    pub bytes: u64,
    pub levels: [ImageLevel; MAX_MIP_LEVELS],
}

/// The greatest width and height of all but 3D images and image buffers.
pub const MAX_IMAGE_SIZE: usize = 1 << 15;
pub const MAX_IMAGE_3D_SIZE: usize = 2048;
pub const MAX_IMAGE_ARRAY_SIZE: usize = 2048;
pub const MAX_MIP_LEVELS: usize = MAX_IMAGE_SIZE.ilog2() as usize + 1;

/// Unused dimensions have size 1. The layers of 1D and 2D arrays are slices.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct ImageLevel {
    pub pixels: usize,
    pub row_pitch: u64,
    pub slice_pitch: u64,
    pub size: [u32; 3],
}

/// The bits of a sampler value, which are also OpenCL C's `CLK_*` constants.
pub mod sampler {
    pub const NORMALIZED_COORDS: u32 = 0x1;
    pub const ADDRESS_MASK: u32 = 0xE;
    pub const ADDRESS_NONE: u32 = 0x0;
    pub const ADDRESS_CLAMP_TO_EDGE: u32 = 0x2;
    pub const ADDRESS_CLAMP: u32 = 0x4;
    pub const ADDRESS_REPEAT: u32 = 0x6;
    pub const ADDRESS_MIRRORED_REPEAT: u32 = 0x8;
    pub const FILTER_NEAREST: u32 = 0x10;
    pub const FILTER_LINEAR: u32 = 0x20;
    pub const MIP_FILTER_LINEAR: u32 = 0x40;

    /// Two fixed-point fields bound the level of detail. The upper bound is inverted, so zeros bound nothing.
    pub const LOD_MIN_SHIFT: u32 = 8;
    pub const LOD_MAX_SHIFT: u32 = 20;
    pub const LOD_MASK: u32 = 0xFFF;
    pub const LOD_STEPS: f32 = 256.0;

    pub fn lod_bounds(min: f32, max: f32) -> u32 {
        let fixed = |lod: f32| ((lod * LOD_STEPS).round() as u32).min(LOD_MASK);
        fixed(min) << LOD_MIN_SHIFT | (fixed(max) ^ LOD_MASK) << LOD_MAX_SHIFT
    }
}
