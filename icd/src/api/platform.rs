//! The platform. Nothing here starts a thread or touches the compiler.

use ferrocl_runtime::Result;
use opencl_sys::*;

use crate::boundary::handle::Platform;
use crate::boundary::info::Info;
use crate::boundary::output::OutList;
use crate::boundary::report::{require, silence_panics};
use crate::features;

pub fn list(platforms: OutList<cl_platform_id>) -> Result<()> {
    silence_panics();
    let count = usize::from(is_processor_supported());
    platforms.required()?.set_some(std::iter::repeat_n(Platform::raw(), count));
    require!(count > 0, CL_PLATFORM_NOT_FOUND_KHR, "the processor lacks SSE4.2");
    Ok(())
}

fn is_processor_supported() -> bool {
    is_x86_feature_detected!("sse4.2") && is_x86_feature_detected!("popcnt")
}

pub fn info(_: Platform, query: cl_platform_info, info: Info) -> Result<()> {
    match query {
        CL_PLATFORM_PROFILE => info.text(features::PROFILE),
        CL_PLATFORM_VERSION => info.text(features::version_text()),
        CL_PLATFORM_NUMERIC_VERSION => info.value::<cl_version>(features::VERSION),
        CL_PLATFORM_NAME => info.text(features::NAME),
        CL_PLATFORM_VENDOR => info.text(features::VENDOR),
        CL_PLATFORM_EXTENSIONS => info.text(features::extension_text()),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => info.versioned_names(features::extensions()),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => info.value::<cl_ulong>(1),
        CL_PLATFORM_ICD_SUFFIX_KHR => info.text(features::ICD_SUFFIX),
        CL_PLATFORM_SEMAPHORE_TYPES_KHR => info.array::<cl_uint>(&[CL_SEMAPHORE_TYPE_BINARY_KHR]),
        _ => info.unknown(query),
    }
}

/// The compiler is part of this library, so the hint has nothing to unload.
pub fn unload_compiler() -> Result<()> {
    Ok(())
}

pub fn unload_platform_compiler(_: Platform) -> Result<()> {
    unload_compiler()
}
