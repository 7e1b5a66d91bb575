//! Compiles a loop once for each instruction set.

use ferrocl_abi::isa::Isa;

/// Runs `work`, which must be `#[inline(always)]`, with the widest vectors that the device uses.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,bmi1,bmi2,lzcnt,popcnt")]
    fn avx512<R>(work: impl FnOnce() -> R) -> R {
        work()
    }
    #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
    fn avx2<R>(work: impl FnOnce() -> R) -> R {
        work()
    }
    match Isa::host() {
        // SAFETY: the processor has this set.
        Isa::Avx512 => unsafe { avx512(work) },
        // SAFETY: as above.
        Isa::Avx2 => unsafe { avx2(work) },
        Isa::Sse => work(),
    }
}
