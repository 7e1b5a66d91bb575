//! The dialects that the front end compiles, and the options that choose one.

use ferrocl_ir::MathMode;
use ferrocl_ir::source::AddressSpace;

/// The values of `-cl-std`, as `__OPENCL_C_VERSION__` has them.
pub const VERSIONS: &[u32] = &[100, 110, 120, 200, 300, 310];

/// The extensions of the language. Each is a macro in every version, and the device reports it.
pub const EXTENSIONS: &[&str] = &[
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_depth_images",
    "cl_khr_device_enqueue_local_arg_types",
    "cl_khr_expect_assume",
    "cl_khr_extended_async_copies",
    "cl_khr_extended_bit_ops",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_integer_dot_product",
    "cl_khr_kernel_clock",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_mipmap_image",
    "cl_khr_mipmap_image_writes",
    "cl_khr_srgb_image_writes",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_clustered_reduce",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_non_uniform_arithmetic",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_rotate",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
    "cl_khr_subgroups",
    "cl_ext_float_atomics",
    "cl_intel_required_subgroup_size",
    "cl_intel_subgroups",
];

/// The optional features of OpenCL C 3.0 and later. Each is a macro there, and the device reports it.
pub const FEATURES: &[&str] = &[
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_device_enqueue",
    "__opencl_c_ext_fp16_global_atomic_add",
    "__opencl_c_ext_fp16_global_atomic_load_store",
    "__opencl_c_ext_fp16_global_atomic_min_max",
    "__opencl_c_ext_fp16_local_atomic_add",
    "__opencl_c_ext_fp16_local_atomic_load_store",
    "__opencl_c_ext_fp16_local_atomic_min_max",
    "__opencl_c_ext_fp32_global_atomic_add",
    "__opencl_c_ext_fp32_global_atomic_min_max",
    "__opencl_c_ext_fp32_local_atomic_add",
    "__opencl_c_ext_fp32_local_atomic_min_max",
    "__opencl_c_ext_fp64_global_atomic_add",
    "__opencl_c_ext_fp64_global_atomic_min_max",
    "__opencl_c_ext_fp64_local_atomic_add",
    "__opencl_c_ext_fp64_local_atomic_min_max",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
    "__opencl_c_kernel_clock_scope_device",
    "__opencl_c_kernel_clock_scope_sub_group",
    "__opencl_c_kernel_clock_scope_work_group",
    "__opencl_c_pipes",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// One of `VERSIONS`.
    pub version: u32,
    pub math: MathMode,
    /// `-cl-fast-relaxed-math`. It only defines a macro: set `math` too.
    pub fast_relaxed_math: bool,
    /// `-cl-single-precision-constant`
    pub single_precision_constants: bool,
    /// `-cl-uniform-work-group-size`
    pub uniform_groups: bool,
    /// Nothing will be linked with this unit, so what no kernel reaches is checked but not lowered.
    pub is_whole_program: bool,
    /// `-g`: variables stay in memory, where a debugger is told to find them.
    pub describes_variables: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            version: 120,
            math: MathMode::default(),
            fast_relaxed_math: false,
            single_precision_constants: false,
            uniform_groups: false,
            is_whole_program: false,
            describes_variables: false,
        }
    }
}

impl Options {
    /// Whether the generic address space, program-scope variables, pipes, blocks and the rest of 2.0 exist.
    pub(crate) fn has_version_2(&self) -> bool {
        self.version >= 200
    }

    /// Where a pointer with no address space qualifier points.
    pub(crate) fn default_pointee_space(&self) -> AddressSpace {
        if self.has_version_2() { AddressSpace::Generic } else { AddressSpace::Private }
    }
}
