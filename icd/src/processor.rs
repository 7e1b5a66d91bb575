//! How the processor describes itself.

use std::sync::LazyLock;

use sysinfo::{CpuRefreshKind, System};

pub struct Processor {
    pub name: String,
    pub vendor: String,
    pub megahertz: u32,
}

pub static PROCESSOR: LazyLock<Processor> = LazyLock::new(|| {
    let mut system = System::new();
    system.refresh_cpu_list(CpuRefreshKind::nothing().with_frequency());
    let first = system.cpus().first();
    Processor {
        name: first.map_or("x86-64 processor", |cpu| cpu.brand().trim()).to_owned(),
        vendor: first.map_or("Unknown", |cpu| cpu.vendor_id()).to_owned(),
        megahertz: system.cpus().iter().map(|cpu| cpu.frequency() as u32).max().unwrap_or(0),
    }
});

impl Processor {
    /// The PCI vendor id of its maker.
    pub fn vendor_id(&self) -> u32 {
        match self.vendor.as_str() {
            "GenuineIntel" => 0x8086,
            "AuthenticAMD" => 0x1022,
            "HygonGenuine" => 0x1D94,
            _ => 0,
        }
    }
}
