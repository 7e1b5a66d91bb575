//! One variant's machine code, from the disk cache or the compiler.

use std::time::{Duration, Instant};

use ferrocl_abi::isa::Isa;
use ferrocl_abi::launch::Entry;
use ferrocl_abi::{settings, timeline};
use ferrocl_ir::AtomicOp;
use ferrocl_llvm::LoadedObject;
use ferrocl_program::Executable;
use ferrocl_workgroup::{Accumulator, KERNEL, Layout, Tile};

use crate::Error;
use crate::facts::Facts;
use crate::pipeline::{FORCED_WIDTH, Pipeline};
use crate::source::{IS_CHECKED, Source};

const ACCUMULATED: [AtomicOp; 8] = {
    use AtomicOp::*;
    [Add, And, Or, Xor, SMin, SMax, UMin, UMax]
};

pub struct Code {
    pub entry: Entry,
    pub layout: Layout,
    pub compile_time: Duration,
    pub bytes: usize,
    _object: LoadedObject,
}

impl Code {
    pub fn obtain(
        program: &Executable,
        kernel: usize,
        source: &Source,
        facts: &Facts,
    ) -> Result<Code, Error> {
        let name = &source.module.functions[KERNEL].name;
        let _span = timeline::span("compile", || name.clone());
        let processor = (Isa::host(), Isa::host().extras(), ferrocl_llvm::host_cpu());
        let described = (kernel, facts, program.debug, processor, *FORCED_WIDTH, *IS_CHECKED);
        let digest = blake3::Hasher::new()
            .update(&program.digest)
            .update(format!("{described:?}").as_bytes())
            .finalize();
        let stem = |folder: std::path::PathBuf| {
            std::fs::create_dir_all(&folder).ok();
            let name: String = name.chars().filter(|c| c.is_alphanumeric() || *c == '_').take(100).collect();
            folder.join(format!(
                "{name}-{}-{}",
                if facts.thorough { "thorough" } else { "quick" },
                &digest.to_hex()[..8]
            ))
        };
        let dump = settings::DUMP.path().map(stem);
        let cached = if dump.is_some() { None } else { ferrocl_cache::load(digest.as_bytes()) };
        if let Some(code) = cached.and_then(|stored| Code::load(&stored, name).ok()) {
            return Ok(code);
        }
        let start = Instant::now();
        let pipeline =
            Pipeline { program, kernel, source, facts, locations: program.debug, dump: dump.as_deref() };
        let (generated, object) = pipeline.run()?;
        let stored = [header(&generated.layout, start.elapsed()), object].concat();
        dump.inspect(|stem| {
            _ = std::fs::write(
                stem.with_added_extension("layout"),
                format!("{:?}\n{facts:?}\n", generated.layout),
            )
        });
        let code = Code::load(&stored, name)?;
        ferrocl_cache::store(digest.as_bytes(), &stored);
        Ok(code)
    }

    fn load(mut stored: &[u8], name: &str) -> Result<Code, Error> {
        let (layout, compile_time) =
            read_header(&mut stored).ok_or_else(|| Error("the stored code is cut short".into()))?;
        let resolve = |symbol: &str| {
            let function =
                ferrocl_builtins::host_function(symbol).or_else(|| ferrocl_check::host_function(symbol));
            function.map(|function| (function.address)())
        };
        let object = LoadedObject::load(stored, &resolve)?;
        // SAFETY: the code generator gave the entry point this type, and `Code` keeps the object loaded.
        let entry = unsafe { std::mem::transmute::<usize, Entry>(object.address(name)?) };
        Ok(Code { entry, layout, compile_time, bytes: stored.len(), _object: object })
    }
}

/// What precedes the object in the cache, as 64-bit words.
fn header(layout: &Layout, compile_time: Duration) -> Vec<u8> {
    let Tile { width, along, columns, across, rows } = layout.tile;
    let mut words =
        vec![width.into(), along.into(), columns.into(), across.into(), rows.into(), layout.linear.into()];
    words.extend([
        layout.local_end,
        layout.frame_bytes,
        layout.suspends.into(),
        layout.cycles.to_bits().into(),
    ]);
    words.extend([layout.bounded.into(), compile_time.as_micros() as u64, layout.accumulators.len() as u64]);
    words.extend([layout.diverges.into(), layout.estimates.len() as u64]);
    words.extend(
        layout.estimates.iter().flat_map(|&(batch, cycles)| [u64::from(batch), cycles.to_bits().into()]),
    );
    for accumulator in &layout.accumulators {
        let op = ACCUMULATED.iter().position(|&op| op == accumulator.op).unwrap_or(ACCUMULATED.len());
        words.extend([accumulator.param.into(), op as u64, accumulator.bits.into()]);
    }
    words.into_iter().flat_map(u64::to_ne_bytes).collect()
}

fn read_words<const N: usize>(bytes: &mut &[u8]) -> Option<[u64; N]> {
    let words = bytes.split_off(..8 * N)?.as_chunks().0;
    Some(std::array::from_fn(|index| u64::from_ne_bytes(words[index])))
}

fn read_header(bytes: &mut &[u8]) -> Option<(Layout, Duration)> {
    let [width, along, columns, across, rows, linear] = read_words(bytes)?;
    let [local_end, frame_bytes, suspends, cycles, bounded, micros, count] = read_words(bytes)?;
    let [diverges, estimates] = read_words(bytes)?;
    let estimate = |_| read_words(bytes).map(|[batch, cycles]| (batch as u16, f32::from_bits(cycles as u32)));
    let estimates = (0..estimates).map(estimate).collect::<Option<_>>()?;
    let accumulator = |_| {
        let [param, op, bits] = read_words(bytes)?;
        Some(Accumulator { param: param as u32, op: *ACCUMULATED.get(op as usize)?, bits: bits as u16 })
    };
    let layout = Layout {
        tile: Tile {
            width: width as u16,
            along: along as u8,
            columns: columns as u16,
            across: across as u8,
            rows: rows as u16,
        },
        linear: linear != 0,
        local_end,
        frame_bytes,
        suspends: suspends != 0,
        accumulators: (0..count).map(accumulator).collect::<Option<_>>()?,
        cycles: f32::from_bits(cycles as u32),
        bounded: bounded != 0,
        diverges: diverges != 0,
        estimates,
    };
    Some((layout, Duration::from_micros(micros)))
}
