//! The rules for `cl_mem_flags`.

use opencl_sys::*;

use crate::Result;

pub const KERNEL_ACCESS: u64 = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
pub const HOST_ACCESS: u64 = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
pub const HOST_POINTER: u64 = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// Checks the flags of a new object.
pub fn check(flags: u64) -> Result<()> {
    let unknown = flags & !(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER | CL_MEM_KERNEL_READ_AND_WRITE);
    require!(unknown == 0, CL_INVALID_VALUE, "{unknown:#x} are not memory flags");
    require!((flags & KERNEL_ACCESS).count_ones() <= 1, CL_INVALID_VALUE, "the kernel access flags conflict");
    require!((flags & HOST_ACCESS).count_ones() <= 1, CL_INVALID_VALUE, "the host access flags conflict");
    require!(
        flags & CL_MEM_USE_HOST_PTR == 0 || flags & HOST_POINTER == CL_MEM_USE_HOST_PTR,
        CL_INVALID_VALUE,
        "CL_MEM_USE_HOST_PTR excludes CL_MEM_ALLOC_HOST_PTR and CL_MEM_COPY_HOST_PTR"
    );
    Ok(())
}

pub fn check_host_pointer(flags: u64, pointer: *mut u8) -> Result<()> {
    let needs_pointer = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0;
    require!(
        needs_pointer != pointer.is_null(),
        CL_INVALID_HOST_PTR,
        "a host pointer goes with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR, and only with those"
    );
    Ok(())
}

/// The flags of an object that shares the storage of one with the flags `parent`.
pub fn inherit(flags: u64, parent: u64) -> Result<u64> {
    check(flags)?;
    require!(
        flags & HOST_POINTER == 0,
        CL_INVALID_VALUE,
        "host pointer flags are inherited, and cannot be given"
    );
    let narrow = |group: u64, widest: u64, narrowest: u64| {
        let (own, inherited) = (flags & group, parent & group);
        let is_allowed = [0, inherited, narrowest].contains(&own) || [0, widest].contains(&inherited);
        require!(is_allowed, CL_INVALID_VALUE, "the flags allow an access that the parent object forbids");
        Ok(if own == 0 { inherited } else { own })
    };
    Ok(narrow(KERNEL_ACCESS, CL_MEM_READ_WRITE, 0)?
        | narrow(HOST_ACCESS, 0, CL_MEM_HOST_NO_ACCESS)?
        | parent & HOST_POINTER
        | flags & CL_MEM_KERNEL_READ_AND_WRITE)
}

pub fn check_host_read(flags: u64) -> Result<()> {
    let forbidding = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
    require!(flags & forbidding == 0, CL_INVALID_OPERATION, "the object's flags forbid the host to read it");
    Ok(())
}

pub fn check_host_write(flags: u64) -> Result<()> {
    let forbidding = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
    require!(flags & forbidding == 0, CL_INVALID_OPERATION, "the object's flags forbid the host to write it");
    Ok(())
}

/// Checks `cl_map_flags` against an object with the memory flags `flags`.
pub fn check_map(map_flags: u64, flags: u64) -> Result<()> {
    let is_valid =
        map_flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0 || map_flags == CL_MAP_WRITE_INVALIDATE_REGION;
    require!(is_valid, CL_INVALID_VALUE, "{map_flags:#x} is not a valid set of map flags");
    if map_flags & CL_MAP_READ != 0 {
        check_host_read(flags)?;
    }
    if map_flags & !CL_MAP_READ != 0 {
        check_host_write(flags)?;
    }
    Ok(())
}

pub fn check_migration(flags: u64) -> Result<()> {
    let unknown = flags & !(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED);
    require!(unknown == 0, CL_INVALID_VALUE, "{unknown:#x} are not migration flags");
    Ok(())
}
