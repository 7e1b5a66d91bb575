//! Limits that the device reports and the compiler relies on.

pub const MAX_WORK_GROUP_SIZE: usize = 4096;
pub const MAX_LOCAL_MEMORY: u64 = 1 << 20;
/// Private memory of one work-item.
pub const MAX_PRIVATE_MEMORY: u64 = 16 << 20;
/// All the program-scope variables and constants of one program.
pub const MAX_VARIABLE_BYTES: u64 = 1 << 30;
/// The alignment of buffers, of local memory and of the program-scope block.
pub const BASE_ALIGNMENT: usize = 128;
pub const SUB_GROUP_SIZES: [u32; 5] = [4, 8, 16, 32, 64];
pub const DEFAULT_SUB_GROUP_SIZE: u32 = 16;
/// The bytes that `printf` may produce in one launch.
pub const PRINTF_BUFFER_SIZE: usize = 16 << 20;
