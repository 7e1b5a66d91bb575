//! Samplers.

use std::sync::Arc;

use ferrocl_abi::image::sampler::*;
use opencl_sys::*;

use crate::{Context, Header, Result};

#[repr(C)]
pub struct Sampler {
    pub header: Header,
    context: Arc<Context>,
    pub normalized_coords: bool,
    pub addressing_mode: u32,
    pub filter_mode: u32,
    pub mip_filter_mode: u32,
    /// The least and the greatest level of detail.
    pub lod: [f32; 2],
    properties: Vec<u64>,
    bits: u32,
}

impl Sampler {
    /// The modes are `CL_ADDRESS_*` and `CL_FILTER_*` values. `properties` is kept for queries.
    pub fn new(
        context: &Arc<Context>,
        normalized_coords: bool,
        addressing_mode: u32,
        filter_mode: u32,
        mip_filter_mode: u32,
        lod: [f32; 2],
        properties: Vec<u64>,
    ) -> Result<Arc<Sampler>> {
        let addressing = match addressing_mode {
            CL_ADDRESS_NONE => ADDRESS_NONE,
            CL_ADDRESS_CLAMP_TO_EDGE => ADDRESS_CLAMP_TO_EDGE,
            CL_ADDRESS_CLAMP => ADDRESS_CLAMP,
            CL_ADDRESS_REPEAT => ADDRESS_REPEAT,
            CL_ADDRESS_MIRRORED_REPEAT => ADDRESS_MIRRORED_REPEAT,
            _ => return Err(error!(CL_INVALID_VALUE, "{addressing_mode:#x} is not an addressing mode")),
        };
        let filter = |mode, nearest, linear| match mode {
            CL_FILTER_NEAREST => Ok(nearest),
            CL_FILTER_LINEAR => Ok(linear),
            _ => Err(error!(CL_INVALID_VALUE, "{mode:#x} is not a filter mode")),
        };
        let bits = addressing
            | lod_bounds(lod[0], lod[1])
            | filter(filter_mode, FILTER_NEAREST, FILTER_LINEAR)?
            | filter(mip_filter_mode, 0, MIP_FILTER_LINEAR)?
            | if normalized_coords { NORMALIZED_COORDS } else { 0 };
        Ok(Arc::new(Sampler {
            header: Header::default(),
            context: context.clone(),
            normalized_coords,
            addressing_mode,
            filter_mode,
            mip_filter_mode,
            lod,
            properties,
            bits,
        }))
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn properties(&self) -> &[u64] {
        &self.properties
    }

    /// The value that kernels see.
    pub(crate) fn bits(&self) -> u32 {
        self.bits
    }
}
