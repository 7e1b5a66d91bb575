//! Samplers.

use std::sync::Arc;

use ferrocl_runtime::{Context, Result, Sampler};
use opencl_sys::*;

use crate::boundary::handle::Handle;
use crate::boundary::info::Info;
use crate::boundary::input::Properties;
use crate::boundary::report::require;

const ALL_LEVELS: [f32; 2] = [0.0, f32::MAX];

pub fn create(
    context: Handle<Context>,
    normalized: bool,
    addressing: cl_uint,
    filter: cl_uint,
) -> Result<Arc<Sampler>> {
    Sampler::new(&context, normalized, addressing, filter, CL_FILTER_NEAREST, ALL_LEVELS, Vec::new())
}

pub fn create_with_properties(context: Handle<Context>, properties: Properties) -> Result<Arc<Sampler>> {
    let names = [
        CL_SAMPLER_NORMALIZED_COORDS,
        CL_SAMPLER_ADDRESSING_MODE,
        CL_SAMPLER_FILTER_MODE,
        CL_SAMPLER_MIP_FILTER_MODE,
        CL_SAMPLER_LOD_MIN,
        CL_SAMPLER_LOD_MAX,
    ];
    let values = properties.pick(names.map(u64::from), CL_INVALID_VALUE)?;
    let [normalized, addressing, filter, mip_filter, lod_min, lod_max] =
        values.map(|value| Some(value?.try_into().unwrap_or(u32::MAX)));
    require!(
        normalized <= Some(CL_TRUE),
        CL_INVALID_VALUE,
        "CL_SAMPLER_NORMALIZED_COORDS is neither true nor false"
    );
    Sampler::new(
        &context,
        normalized != Some(CL_FALSE),
        addressing.unwrap_or(CL_ADDRESS_CLAMP),
        filter.unwrap_or(CL_FILTER_NEAREST),
        mip_filter.unwrap_or(CL_FILTER_NEAREST),
        [lod_min.map_or(ALL_LEVELS[0], f32::from_bits), lod_max.map_or(ALL_LEVELS[1], f32::from_bits)],
        properties.0,
    )
}

pub fn info(sampler: Handle<Sampler>, query: cl_sampler_info, info: Info) -> Result<()> {
    match query {
        CL_SAMPLER_REFERENCE_COUNT => info.value::<cl_uint>(sampler.references()),
        CL_SAMPLER_CONTEXT => info.object(sampler.context()),
        CL_SAMPLER_NORMALIZED_COORDS => info.flag(sampler.normalized_coords),
        CL_SAMPLER_ADDRESSING_MODE => info.value::<cl_addressing_mode>(sampler.addressing_mode),
        CL_SAMPLER_FILTER_MODE => info.value::<cl_filter_mode>(sampler.filter_mode),
        CL_SAMPLER_MIP_FILTER_MODE => info.value::<cl_filter_mode>(sampler.mip_filter_mode),
        CL_SAMPLER_LOD_MIN => info.value::<f32>(sampler.lod[0]),
        CL_SAMPLER_LOD_MAX => info.value::<f32>(sampler.lod[1]),
        CL_SAMPLER_PROPERTIES => info.array::<cl_sampler_properties>(sampler.properties()),
        _ => info.unknown(query),
    }
}
