//! How the processor describes itself.

use std::arch::x86_64::__cpuid;
use std::sync::LazyLock;

use sysinfo::{CpuRefreshKind, System};

fn text(words: impl IntoIterator<Item = u32>) -> String {
    let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).trim().to_owned()
}

/// Nearly every program asks for this, and `/proc/cpuinfo` takes milliseconds to read on a large machine.
pub fn name() -> &'static str {
    static NAME: LazyLock<String> = LazyLock::new(|| {
        text(
            (0x8000_0002..=0x8000_0004)
                .map(__cpuid)
                .flat_map(|leaf| [leaf.eax, leaf.ebx, leaf.ecx, leaf.edx]),
        )
    });
    &NAME
}

/// The PCI vendor id of its maker.
pub fn vendor_id() -> u32 {
    let leaf = __cpuid(0);
    match text([leaf.ebx, leaf.edx, leaf.ecx]).as_str() {
        "GenuineIntel" => 0x8086,
        "AuthenticAMD" => 0x1022,
        "HygonGenuine" => 0x1D94,
        _ => 0,
    }
}

pub fn megahertz() -> u32 {
    static FASTEST: LazyLock<u32> = LazyLock::new(|| {
        let mut system = System::new();
        system.refresh_cpu_list(CpuRefreshKind::nothing().with_frequency());
        system.cpus().iter().map(|cpu| cpu.frequency() as u32).max().unwrap_or(0)
    });
    *FASTEST
}
