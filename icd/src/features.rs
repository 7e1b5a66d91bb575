//! What the platform and the device report. The language's share comes from the front ends.

use opencl_sys::{cl_version, make_version, version_major, version_minor};

pub const NAME: &str = env!("IDENTITY_NAME");
pub const VENDOR: &str = env!("IDENTITY_VENDOR");
pub const ICD_SUFFIX: &str = env!("IDENTITY_ICD_SUFFIX");
pub const DRIVER_VERSION: &str = env!("CARGO_PKG_VERSION");
pub const PROFILE: &str = "FULL_PROFILE";

pub const VERSION: cl_version = make_version(3, 1, 0);

pub const BUILT_IN_KERNEL_VERSION: cl_version = {
    let [major, minor, patch] = ferrocl_primitives::VERSION;
    make_version(major, minor, patch)
};

const FIRST: cl_version = make_version(1, 0, 0);

const API_EXTENSIONS: &[&str] = &[
    "cl_ext_buffer_device_address",
    "cl_intel_spirv_subgroups",
    "cl_intel_unified_shared_memory",
    "cl_khr_command_buffer",
    "cl_khr_command_buffer_mutable_dispatch",
    "cl_khr_create_command_queue",
    "cl_khr_device_uuid",
    "cl_khr_extended_versioning",
    "cl_khr_icd",
    "cl_khr_il_program",
    "cl_khr_image2d_from_buffer",
    "cl_khr_semaphore",
    "cl_khr_spirv_linkonce_odr",
    "cl_khr_spirv_no_integer_wrap_decoration",
    "cl_khr_spirv_queries",
    "cl_khr_suggested_local_work_size",
];

fn extension_version(name: &str) -> cl_version {
    match name {
        "cl_ext_buffer_device_address" => make_version(1, 0, 2),
        "cl_intel_unified_shared_memory" => make_version(1, 1, 0),
        "cl_khr_command_buffer" => make_version(0, 9, 8),
        "cl_khr_command_buffer_mutable_dispatch" => make_version(0, 9, 5),
        "cl_khr_integer_dot_product" => make_version(2, 0, 0),
        _ => FIRST,
    }
}

pub fn extensions() -> impl Iterator<Item = (&'static str, cl_version)> {
    API_EXTENSIONS.iter().chain(ferrocl_clc::EXTENSIONS).map(|&name| (name, extension_version(name)))
}

pub fn extension_text() -> String {
    extensions().map(|(name, _)| name).collect::<Vec<_>>().join(" ")
}

pub fn language_features() -> impl Iterator<Item = (&'static str, cl_version)> {
    ferrocl_clc::FEATURES.iter().map(|&name| (name, make_version(3, 0, 0)))
}

pub fn language_versions() -> impl Iterator<Item = cl_version> {
    ferrocl_clc::VERSIONS.iter().map(|number| make_version(number / 100, number / 10 % 10, 0))
}

pub fn spirv_versions() -> impl Iterator<Item = cl_version> {
    (0..=ferrocl_spirv::LATEST_MINOR_VERSION).map(|minor| make_version(1, minor, 0))
}

pub fn built_in_kernels() -> Vec<String> {
    ferrocl_primitives::Primitive::all().map(|primitive| primitive.name()).collect()
}

pub fn dotted(version: cl_version) -> String {
    format!("{}.{}", version_major(version), version_minor(version))
}

pub fn version_text() -> String {
    format!("OpenCL {} {NAME}", dotted(VERSION))
}
