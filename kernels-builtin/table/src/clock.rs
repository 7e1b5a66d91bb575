//! The kernel clock: the processor's time-stamp counter serves every scope.

use ferrocl_ir::Type;
use ferrocl_ir::source::Number;

use crate::definition::{Definition, call_host, host, signature};

pub fn define(name: &str) -> Option<Definition> {
    let rest = name.strip_prefix("clock_read_")?;
    let (returns, scope) =
        rest.strip_prefix("hilo_").map_or((Number::ULONG, rest), |scope| (Number::UINT.with_lanes(2), scope));
    matches!(scope, "device" | "work_group" | "sub_group").then(|| {
        Definition::new([signature!(=> returns)], |b, site| {
            let ticks = call_host(b, &READ, Type::I64, &[]);
            b.bitcast(ticks, site.returns())
        })
    })
}

host!(pub READ = read_clock);

/// The fence keeps the reading from overtaking earlier work, an earlier reading included.
extern "C" fn read_clock() -> u64 {
    // SAFETY: every x86-64 processor has both instructions, and they touch no memory.
    unsafe {
        std::arch::x86_64::_mm_lfence();
        std::arch::x86_64::_rdtsc()
    }
}
