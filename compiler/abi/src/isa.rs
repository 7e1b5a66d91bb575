//! The instruction sets that we generate code for.

use std::sync::OnceLock;

use crate::settings;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Isa {
    /// x86-64-v2: SSE4.2.
    Sse,
    /// x86-64-v3: AVX2, FMA and F16C.
    Avx2,
    /// x86-64-v4: AVX-512 F, BW, CD, DQ and VL.
    Avx512,
}

impl Isa {
    /// The best set that the processor has, lowered by `FERROCL_ISA`.
    pub fn host() -> Isa {
        static HOST: OnceLock<Isa> = OnceLock::new();
        *HOST.get_or_init(|| {
            let forced = match settings::ISA.get().as_deref() {
                Some("sse") => Isa::Sse,
                Some("avx2") => Isa::Avx2,
                _ => Isa::Avx512,
            };
            forced.min(Isa::detect())
        })
    }

    fn detect() -> Isa {
        macro_rules! has {
            ($($feature:tt)*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
        }
        if !has!("avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt" "movbe") {
            Isa::Sse
        } else if !has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl") {
            Isa::Avx2
        } else {
            Isa::Avx512
        }
    }

    /// The later integer instructions that this processor adds to the set, by LLVM's names. They change no result.
    pub fn extras(self) -> Vec<&'static str> {
        macro_rules! found {
            ($($feature:tt)*) => { [$((std::arch::is_x86_feature_detected!($feature), $feature)),*] };
        }
        let extras = found!("avx512vbmi" "avx512vbmi2" "avx512vpopcntdq" "avx512bitalg" "avx512vnni" "gfni");
        extras.into_iter().filter(|extra| extra.0 && self == Isa::Avx512).map(|extra| extra.1).collect()
    }

    pub fn vector_bytes(self) -> u32 {
        match self {
            Isa::Sse => 16,
            Isa::Avx2 => 32,
            Isa::Avx512 => 64,
        }
    }

    pub fn has_fma(self) -> bool {
        self >= Isa::Avx2
    }
}
