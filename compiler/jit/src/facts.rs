//! What a variant of a kernel assumes of its launches.

use ferrocl_abi::launch::NdRange;
use ferrocl_ir::ArgInfo;
use ferrocl_ir::builtin::ImageFacts;
use ferrocl_ir::source::{NumberKind, SourceType};
use ferrocl_workgroup::{BufferFacts, SMALL_ID, SMALL_OBJECT, Space, TABLE_BYTES};
use smallvec::SmallVec;

use crate::source::{IS_CHECKED, Source};
use crate::{Argument, Request};

/// A launch whose buffers together are this large leaves little of them in the caches.
const STREAMED_BYTES: usize = 32 << 20;
/// The largest buffer that each thread may copy, and the bytes of all the copies that one work-item repays.
const TINY_BYTES: usize = 4 << 20;
const COPIED_BYTES_PER_ITEM: u64 = 8;
/// No tile spans more.
const WIDEST_TILE: u64 = 256;
pub const VECTOR: u64 = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Facts {
    pub thorough: bool,
    /// The work-items of the tile, if the estimate is not to choose.
    pub batch: Option<u16>,
    pub space: Space,
    pub local_size: Option<[u32; 3]>,
    pub extent: [u32; 3],
    pub small_ids: bool,
    pub zero_offset: bool,
    pub args: SmallVec<[ArgFacts; 12]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgFacts {
    Unknown,
    Buffer(BufferFacts),
    Integer(u64),
    Sampler(u32),
    Image(ImageFacts, BufferFacts),
}

impl Facts {
    /// All that holds for a launch.
    pub fn of(source: &Source, infos: &[ArgInfo], request: &Request) -> Facts {
        let items = request.range.items();
        let extents = request.arguments.iter().filter_map(extent_of);
        let total = extents.clone().fold(0usize, |total, (start, end)| total.saturating_add(end - start));
        let knows_all_pointers = !(request.reaches_unknown_memory() || source.makes_pointers || *IS_CHECKED);
        let memory = |(start, end): (usize, usize)| {
            let overlapping = extents.clone().filter(|other| other.0 < end && start < other.1).count();
            let bytes = end - start;
            BufferFacts {
                small: (bytes as u64) < SMALL_OBJECT && !*IS_CHECKED,
                disjoint: knows_all_pointers && overlapping <= 1,
                tiny: (1..=TINY_BYTES).contains(&bytes)
                    && (bytes * request.threads) as u64 / COPIED_BYTES_PER_ITEM <= items,
                streamed: total >= STREAMED_BYTES && bytes >= STREAMED_BYTES / 8,
                table_bytes: 0,
            }
        };
        let describe = |(argument, info): (&Argument, &ArgInfo)| match (*argument, &info.ty) {
            (Argument::Pointer { address, extent: Some(extent) }, SourceType::Pointer(..)) => {
                let bytes = extent.1 - extent.0;
                let is_table = bytes <= TABLE_BYTES && address == extent.0 && address.is_multiple_of(4);
                ArgFacts::Buffer(BufferFacts {
                    table_bytes: if is_table { bytes as u16 } else { 0 },
                    ..memory(extent)
                })
            }
            (Argument::Bytes(bytes), SourceType::Number(number))
                if number.lanes == 1 && number.kind != NumberKind::Float =>
            {
                ArgFacts::Integer(bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
            }
            (Argument::Sampler(bits), _) => ArgFacts::Sampler(bits),
            (Argument::Image(image), _) => {
                let pixels = extent_of(argument).map(memory).unwrap_or_default();
                ArgFacts::Image(
                    ImageFacts { format: image.format, is_small: image.bytes < SMALL_OBJECT },
                    BufferFacts { tiny: false, ..pixels },
                )
            }
            _ => ArgFacts::Unknown,
        };
        Facts {
            args: request.arguments.iter().zip(infos).map(describe).collect(),
            ..Facts::of_range(source, &request.range, request.threads)
        }
    }

    pub fn of_range(source: &Source, range: &NdRange, threads: usize) -> Facts {
        let local = range.local.map(|size| size as u32);
        let is_known = source.sees_groups && range.is_uniform();
        // Groups that would leave lanes empty are merged, and their ids computed from the global ones.
        let merges = is_known
            && (!source.cooperates || (source.dissolves && local == [1; 3] && range.items() >= VECTOR))
            && !range.local[0].is_multiple_of(VECTOR)
            && range.local[0] < 4 * VECTOR;
        let space = if source.sees_groups && !merges { Space::Groups } else { Space::Items };
        let longest = range.global.iter().max().copied().unwrap_or(1);
        let tiled = |size: u64| {
            // A tile should divide the size or be a small part of it, and leave work for every thread.
            let most = if size == longest { size / (4 * threads as u64) } else { size };
            let fitting = (1 << size.trailing_zeros().min(63)).max(size / 16).min(most).clamp(1, WIDEST_TILE);
            (1 << fitting.ilog2()).max(size.min(VECTOR).next_power_of_two())
        };
        Facts {
            thorough: true,
            batch: None,
            space,
            local_size: is_known.then_some(local),
            extent: if space == Space::Groups { local } else { range.global.map(|size| tiled(size) as u32) },
            small_ids: (0..3).all(|d| range.offset[d].saturating_add(range.global[d]) < SMALL_ID),
            zero_offset: range.offset == [0; 3],
            args: SmallVec::new(),
        }
    }

    /// The part that a first compile uses, which few launches differ in.
    pub fn quick(&self) -> Facts {
        let coarse = |arg: &ArgFacts| match *arg {
            ArgFacts::Buffer(facts) => {
                ArgFacts::Buffer(BufferFacts { tiny: false, streamed: false, table_bytes: 0, ..facts })
            }
            ArgFacts::Image(image, pixels) => {
                ArgFacts::Image(image, BufferFacts { streamed: false, ..pixels })
            }
            ArgFacts::Integer(_) => ArgFacts::Unknown,
            other => other,
        };
        let is_exact = self.space == Space::Groups && self.local_size.is_some();
        let extent = self.extent.map(|size| {
            if is_exact {
                size
            } else if size < 4 {
                1
            } else {
                VECTOR as u32
            }
        });
        Facts { thorough: false, extent, args: self.args.iter().map(coarse).collect(), ..*self }
    }

    /// What holds for every launch.
    pub fn general(source: &Source) -> Facts {
        Facts {
            thorough: false,
            batch: None,
            space: if source.sees_groups { Space::Groups } else { Space::Items },
            local_size: None,
            extent: [VECTOR as u32, 1, 1],
            small_ids: false,
            zero_offset: false,
            args: SmallVec::from_elem(ArgFacts::Unknown, source.offsets.len()),
        }
    }

    /// Whether code made for `self` is right for a launch of which `actual` holds.
    pub fn admits(&self, actual: &Facts) -> bool {
        let is_weaker = |a: &BufferFacts, b: &BufferFacts| {
            a.small <= b.small
                && a.disjoint <= b.disjoint
                && a.tiny <= b.tiny
                && [0, b.table_bytes].contains(&a.table_bytes)
        };
        let admits = |(assumed, actual): (&ArgFacts, &ArgFacts)| match (assumed, actual) {
            (ArgFacts::Unknown, _) => true,
            (ArgFacts::Buffer(a), ArgFacts::Buffer(b)) => is_weaker(a, b),
            (ArgFacts::Image(ours, a), ArgFacts::Image(theirs, b)) => ours == theirs && is_weaker(a, b),
            _ => assumed == actual,
        };
        (self.local_size.is_none() || self.local_size == actual.local_size)
            && self.small_ids <= actual.small_ids
            && self.zero_offset <= actual.zero_offset
            && self.args.iter().zip(&actual.args).all(admits)
    }
}

pub fn extent_of(argument: &Argument) -> Option<(usize, usize)> {
    match *argument {
        Argument::Pointer { extent, .. } => extent,
        Argument::Image(image) => {
            Some((image.levels[0].pixels, image.levels[0].pixels + image.bytes as usize))
        }
        _ => None,
    }
}
