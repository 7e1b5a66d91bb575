//! What the front end reads, for the device to report.

use std::ffi::CStr;

/// Every version from 1.0 to this one.
pub const LATEST_MINOR_VERSION: u32 = 6;

pub const INSTRUCTION_SETS: &[&CStr] = &[c"OpenCL.std", c"OpenCL.DebugInfo.100"];

pub const EXTENSIONS: &[&CStr] = &[
    c"SPV_EXT_shader_atomic_float16_add",
    c"SPV_EXT_shader_atomic_float_add",
    c"SPV_EXT_shader_atomic_float_min_max",
    c"SPV_INTEL_subgroups",
    c"SPV_KHR_bit_instructions",
    c"SPV_KHR_expect_assume",
    c"SPV_KHR_integer_dot_product",
    c"SPV_KHR_linkonce_odr",
    c"SPV_KHR_no_integer_wrap_decoration",
    c"SPV_KHR_non_semantic_info",
    c"SPV_KHR_shader_clock",
    c"SPV_KHR_subgroup_rotate",
    c"SPV_KHR_uniform_group_instructions",
];

macro_rules! capabilities {
    ($($name:ident)*) => { pub const CAPABILITIES: &[u32] = &[$(spirv::Capability::$name as u32),*]; };
}

capabilities! {
    Addresses Kernel Linkage GenericPointer Vector16 Int8 Int16 Int64 Float16 Float16Buffer Float64
    ImageBasic ImageReadWrite ImageMipmap Image1D ImageBuffer Sampled1D SampledBuffer LiteralSampler
    Pipes DeviceEnqueue SubgroupDispatch UniformDecoration ExpectAssumeKHR BitInstructions ShaderClockKHR
    DotProduct DotProductInputAll DotProductInput4x8Bit DotProductInput4x8BitPacked
    Int64Atomics AtomicFloat16AddEXT AtomicFloat32AddEXT AtomicFloat64AddEXT
    AtomicFloat16MinMaxEXT AtomicFloat32MinMaxEXT AtomicFloat64MinMaxEXT
    Groups GroupUniformArithmeticKHR GroupNonUniform GroupNonUniformVote GroupNonUniformArithmetic
    GroupNonUniformBallot GroupNonUniformShuffle GroupNonUniformShuffleRelative GroupNonUniformClustered
    GroupNonUniformRotateKHR SubgroupShuffleINTEL SubgroupBufferBlockIOINTEL SubgroupImageBlockIOINTEL
}
