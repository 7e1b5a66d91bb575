//! `clGetDeviceInfo`.

use std::ffi::CStr;

use ferrocl_abi::limits::*;
use ferrocl_runtime::*;
use opencl_sys::*;

use crate::boundary::handle::{Handle, Platform};
use crate::boundary::info::Info;
use crate::features::{self, dotted};
use crate::processor;

pub fn info(device: Handle<Device>, query: cl_device_info, info: Info) -> Result<()> {
    let units = device.compute_units() as cl_uint;
    match query {
        CL_DEVICE_TYPE => info.value::<cl_device_type>(CL_DEVICE_TYPE_CPU),
        CL_DEVICE_PLATFORM => info.value::<cl_platform_id>(Platform::raw()),
        CL_DEVICE_NAME => info.text(processor::name()),
        CL_DEVICE_VENDOR => info.text(features::VENDOR),
        CL_DEVICE_VENDOR_ID => info.value::<cl_uint>(processor::vendor_id()),
        CL_DEVICE_PROFILE => info.text(features::PROFILE),
        CL_DEVICE_VERSION => info.text(features::version_text()),
        CL_DEVICE_NUMERIC_VERSION => info.value::<cl_version>(features::VERSION),
        CL_DRIVER_VERSION => info.text(features::DRIVER_VERSION),
        // A real date would claim official conformance.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => info.text("v0000-01-01-00"),
        CL_DEVICE_EXTENSIONS => info.text(features::extension_text()),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => info.versioned_names(features::extensions()),
        CL_DEVICE_UUID => info.array(&uuid(&format!("{} {units}", processor::name()))),
        CL_DRIVER_UUID => info.array(&uuid(features::DRIVER_VERSION)),
        CL_DEVICE_LUID_VALID => info.flag(false),
        CL_DEVICE_LUID => info.array(&[0u8; CL_LUID_SIZE as usize]),
        CL_DEVICE_NODE_MASK => info.value::<cl_uint>(0),
        CL_DEVICE_MAX_COMPUTE_UNITS => info.value::<cl_uint>(units),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => info.value::<cl_uint>(processor::megahertz()),
        CL_DEVICE_AVAILABLE | CL_DEVICE_ENDIAN_LITTLE => info.flag(true),

        CL_DEVICE_PARENT_DEVICE => info.object_or_null(device.parent()),
        CL_DEVICE_REFERENCE_COUNT => {
            info.value::<cl_uint>(device.parent().map_or(1, |_| device.references()))
        }
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES => {
            info.value::<cl_uint>(if device.can_partition() { units } else { 0 })
        }
        CL_DEVICE_PARTITION_PROPERTIES if device.can_partition() => {
            info.array(&[CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS])
        }
        CL_DEVICE_PARTITION_PROPERTIES => info.value::<cl_device_partition_property>(0),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN => info.value::<cl_device_affinity_domain>(0),
        CL_DEVICE_PARTITION_TYPE if device.parent().is_some() => info.array(device.partition_properties()),
        CL_DEVICE_PARTITION_TYPE => info.value::<cl_device_partition_property>(0),
        _ => execution(query, info),
    }
}

fn uuid(subject: &str) -> [u8; CL_UUID_SIZE as usize] {
    let mut bytes = [0; CL_UUID_SIZE as usize];
    blake3::Hasher::new_derive_key(features::NAME).update(subject.as_bytes()).finalize_xof().fill(&mut bytes);
    bytes
}

fn execution(query: cl_device_info, info: Info) -> Result<()> {
    match query {
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => info.value::<cl_uint>(3),
        CL_DEVICE_MAX_WORK_GROUP_SIZES => info.array::<usize>(&[MAX_WORK_GROUP_SIZE; 3]),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => info.value::<usize>(MAX_WORK_GROUP_SIZE),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => info.value::<usize>(DEFAULT_SUB_GROUP_SIZE as usize),
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => info.flag(true),
        CL_DEVICE_MAX_NUM_SUB_GROUPS => {
            info.value::<cl_uint>(MAX_WORK_GROUP_SIZE as cl_uint / SUB_GROUP_SIZES[0])
        }
        CL_DEVICE_SUB_GROUP_SIZES_INTEL => info.array::<usize>(&SUB_GROUP_SIZES.map(|size| size as usize)),
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => info.flag(true),
        CL_DEVICE_EXECUTION_CAPABILITIES => info.value::<cl_bitfield>(CL_EXEC_KERNEL | CL_EXEC_NATIVE_KERNEL),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => info.value::<usize>(1),
        CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => info.flag(true),
        CL_DEVICE_MAX_PARAMETER_SIZE => info.value::<usize>(4096),
        CL_DEVICE_PRINTF_BUFFER_SIZE => info.value::<usize>(PRINTF_BUFFER_SIZE),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => info.value::<cl_bitfield>(HOST_QUEUE_FLAGS),
        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => {
            info.value::<cl_bitfield>(CL_DEVICE_QUEUE_SUPPORTED | CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT)
        }
        CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => info.value::<cl_bitfield>(HOST_QUEUE_FLAGS),
        CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE => info.value::<cl_uint>(DEVICE_QUEUE_PREFERRED_SIZE),
        CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE => info.value::<cl_uint>(DEVICE_QUEUE_MAX_SIZE),
        CL_DEVICE_MAX_ON_DEVICE_QUEUES => info.value::<cl_uint>(16),
        CL_DEVICE_MAX_ON_DEVICE_EVENTS => info.value::<cl_uint>(1 << 16),
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR => info.value::<cl_bitfield>(
            CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR
                | CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR
                | CL_COMMAND_BUFFER_CAPABILITY_DEVICE_SIDE_ENQUEUE_KHR,
        ),
        CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR => {
            info.value::<cl_bitfield>(HOST_QUEUE_FLAGS)
        }
        CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR => info.value::<cl_bitfield>(0),
        CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR => info.value::<cl_bitfield>(MUTABLE_FIELDS),
        CL_DEVICE_SEMAPHORE_TYPES_KHR => info.array::<cl_uint>(&[CL_SEMAPHORE_TYPE_BINARY_KHR]),
        _ => memory(query, info),
    }
}

fn memory(query: cl_device_info, info: Info) -> Result<()> {
    match query {
        CL_DEVICE_ADDRESS_BITS => info.value::<cl_uint>(usize::BITS),
        CL_DEVICE_HOST_UNIFIED_MEMORY => info.flag(true),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT => info.flag(false),
        CL_DEVICE_GLOBAL_MEM_SIZE => info.value::<cl_ulong>(host().memory_bytes as cl_ulong),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => info.value::<cl_ulong>(host().max_allocation as cl_ulong),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => info.value::<cl_uint>(CL_READ_WRITE_CACHE),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => info.value::<cl_uint>(64),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => info.value::<cl_ulong>(host().cache_bytes as cl_ulong),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => info.value::<cl_uint>(BASE_ALIGNMENT as cl_uint * 8),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => info.value::<cl_uint>(BASE_ALIGNMENT as cl_uint),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => info.value::<cl_ulong>(64 << 20),
        CL_DEVICE_MAX_CONSTANT_ARGS => info.value::<cl_uint>(256),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            info.value::<usize>(16 << 20)
        }
        CL_DEVICE_LOCAL_MEM_TYPE => info.value::<cl_uint>(CL_GLOBAL),
        CL_DEVICE_LOCAL_MEM_SIZE => info.value::<cl_ulong>(MAX_LOCAL_MEMORY),
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => info.value::<cl_uint>(0),
        CL_DEVICE_SVM_CAPABILITIES => info.value::<cl_bitfield>(
            CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
                | CL_DEVICE_SVM_FINE_GRAIN_BUFFER
                | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM
                | CL_DEVICE_SVM_ATOMICS,
        ),
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => info.value::<cl_bitfield>(
            CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL
                | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL
                | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL
                | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL,
        ),
        CL_DEVICE_PIPE_SUPPORT => info.flag(true),
        CL_DEVICE_MAX_PIPE_ARGS => info.value::<cl_uint>(16),
        CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS => info.value::<cl_uint>(16),
        CL_DEVICE_PIPE_MAX_PACKET_SIZE => info.value::<cl_uint>(MAX_PIPE_PACKET_SIZE),
        _ => images(query, info),
    }
}

fn images(query: cl_device_info, info: Info) -> Result<()> {
    use ferrocl_abi::image::{MAX_IMAGE_3D_SIZE, MAX_IMAGE_ARRAY_SIZE, MAX_IMAGE_SIZE};
    match query {
        CL_DEVICE_IMAGE_SUPPORT => info.flag(true),
        CL_DEVICE_MAX_READ_IMAGE_ARGS
        | CL_DEVICE_MAX_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_SAMPLERS => info.value::<cl_uint>(128),
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => info.value::<usize>(MAX_IMAGE_SIZE),
        CL_DEVICE_IMAGE3D_MAX_WIDTH | CL_DEVICE_IMAGE3D_MAX_HEIGHT | CL_DEVICE_IMAGE3D_MAX_DEPTH => {
            info.value::<usize>(MAX_IMAGE_3D_SIZE)
        }
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => info.value::<usize>(ferrocl_runtime::max_image_buffer_size()),
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => info.value::<usize>(MAX_IMAGE_ARRAY_SIZE),
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => info.value::<cl_uint>(1),
        _ => arithmetic(query, info),
    }
}

fn arithmetic(query: cl_device_info, info: Info) -> Result<()> {
    const IEEE: cl_device_fp_config = CL_FP_DENORM
        | CL_FP_INF_NAN
        | CL_FP_ROUND_TO_NEAREST
        | CL_FP_ROUND_TO_ZERO
        | CL_FP_ROUND_TO_INF
        | CL_FP_FMA;
    const ATOMICS: cl_bitfield = CL_DEVICE_ATOMIC_ORDER_RELAXED
        | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
        | CL_DEVICE_ATOMIC_ORDER_SEQ_CST
        | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
        | CL_DEVICE_ATOMIC_SCOPE_DEVICE
        | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
    match query {
        // Work-items fill the lanes of a register, so a kernel gains nothing by wider types of its own.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => info.value::<cl_uint>(1),
        CL_DEVICE_HALF_FP_CONFIG => {
            info.value::<cl_bitfield>(CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST)
        }
        CL_DEVICE_SINGLE_FP_CONFIG => info.value::<cl_bitfield>(IEEE | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
        CL_DEVICE_DOUBLE_FP_CONFIG => info.value::<cl_bitfield>(IEEE),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => info.value::<cl_bitfield>(ATOMICS),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => {
            info.value::<cl_bitfield>(ATOMICS | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM)
        }
        // Load and store, add, and min and max: from bit 0 for global memory, and from bit 16 for local.
        CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT
        | CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT
        | CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT => info.value::<cl_bitfield>(0b111 | 0b111 << 16),
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => info.value::<cl_bitfield>(
            CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED,
        ),
        // None of the six kinds is faster than the same arithmetic written out.
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT
        | opencl_sys::CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED => {
            info.array(&[CL_FALSE; 6])
        }
        _ => compiler(query, info),
    }
}

const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4231;
const CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4232;
const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4233;

fn compiler(query: cl_device_info, info: Info) -> Result<()> {
    let spirv = features::spirv_versions;
    let pointers = |names: &[&CStr]| names.iter().map(|name| name.as_ptr()).collect::<Vec<_>>();
    match query {
        CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => info.flag(true),
        // A later version here would promise all that was mandatory in 2.0, to programs that pass no `-cl-std`.
        CL_DEVICE_OPENCL_C_VERSION => info.text(format!("OpenCL C 1.2 {}", features::NAME)),
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => info.value::<cl_version>(make_version(1, 2, 0)),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => {
            info.versioned_names(features::language_versions().map(|version| ("OpenCL C", version)))
        }
        CL_DEVICE_OPENCL_C_FEATURES => info.versioned_names(features::language_features()),
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => info.flag(true),
        CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => info.flag(true),
        CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR => info.value::<cl_bitfield>(
            CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR
                | CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR
                | CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR,
        ),
        CL_DEVICE_IL_VERSION => info
            .text(spirv().map(|version| format!("SPIR-V_{}", dotted(version))).collect::<Vec<_>>().join(" ")),
        CL_DEVICE_ILS_WITH_VERSION => info.versioned_names(spirv().map(|version| ("SPIR-V", version))),
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => info.array(&pointers(ferrocl_spirv::INSTRUCTION_SETS)),
        CL_DEVICE_SPIRV_EXTENSIONS => info.array(&pointers(ferrocl_spirv::EXTENSIONS)),
        CL_DEVICE_SPIRV_CAPABILITIES => info.array::<cl_uint>(ferrocl_spirv::CAPABILITIES),
        CL_DEVICE_BUILT_IN_KERNELS => info.text(features::built_in_kernels().join(";")),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => info.versioned_names(
            features::built_in_kernels().iter().map(|name| (&**name, features::BUILT_IN_KERNEL_VERSION)),
        ),
        _ => info.unknown(query),
    }
}
