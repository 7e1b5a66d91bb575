//! The machine that we run on.

use std::sync::LazyLock;

use ferrocl_abi::settings;

pub struct Host {
    /// How many threads may run commands at once.
    pub threads: usize,
    /// The bound on all allocations together.
    pub memory_bytes: usize,
    /// The bound on one allocation.
    pub max_allocation: usize,
    /// The size of the largest data cache.
    pub cache_bytes: usize,
}

pub(crate) const PAGE: usize = 4096;
const MAX_THREADS: usize = 1024;

pub fn host() -> &'static Host {
    static HOST: LazyLock<Host> = LazyLock::new(|| {
        let available = || std::thread::available_parallelism().map_or(1, usize::from);
        let threads = settings::THREADS.number().map_or_else(available, |threads| threads as usize);
        let memory_bytes = match settings::MEMORY.number() {
            Some(mebibytes) => mebibytes.clamp(128, 1 << 30) << 20,
            None => (physical_memory() / 4 * 3) >> 20 << 20,
        } as usize;
        let caches = [libc::_SC_LEVEL2_CACHE_SIZE, libc::_SC_LEVEL3_CACHE_SIZE];
        // SAFETY: `sysconf` only answers a question.
        let cache_bytes = caches.iter().map(|&name| unsafe { libc::sysconf(name) }).fold(1 << 20, i64::max);
        Host {
            threads: threads.clamp(1, MAX_THREADS),
            memory_bytes,
            max_allocation: memory_bytes / 2,
            cache_bytes: cache_bytes as usize,
        }
    });
    &HOST
}

fn physical_memory() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory)
}
