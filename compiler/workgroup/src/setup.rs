//! What the code generator is told about a launch, and what it tells the launcher.

use ferrocl_abi::isa::Isa;
use ferrocl_ir::{AtomicOp, GlobalId, Loc};

/// Memory objects below this size are addressed with 32-bit offsets.
pub const SMALL_OBJECT: u64 = 1 << 30;
/// With `Setup::small_ids`, every global id and size is below this.
pub const SMALL_ID: u64 = 1 << 30;
/// The largest object that is looked up in registers.
pub const TABLE_BYTES: usize = 512;
/// The arena starts and ends with this many bytes that inactive lanes may read and write.
pub const SCRAP_BYTES: u64 = 4096;

#[derive(Clone, Debug)]
pub struct Setup<'a> {
    pub isa: Isa,
    pub space: Space,
    /// The size of every group, if it is known. `Space::Items` ignores it.
    pub local_size: Option<[u32; 3]>,
    /// Roughly how far each dimension of the space reaches. It guides choices and promises nothing.
    pub extent: [u32; 3],
    pub small_ids: bool,
    pub zero_offset: bool,
    pub sub_group_size: u32,
    pub params: Vec<Param>,
    /// Whether to spend compile time on several vectors in flight and an unmasked interior.
    pub thorough: bool,
    /// The width, columns and rows that the user asked for.
    pub forced: Option<[u16; 3]>,
    /// Limits the choice to tiles of this `Tile::batch`.
    pub batch: Option<u16>,
    pub variable_offsets: &'a [(GlobalId, u64)],
}

/// What a chunk is a box of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// For kernels that cannot tell their groups apart.
    Items,
    Groups,
}

#[derive(Clone, Copy, Debug)]
pub struct Param {
    /// Its place in the argument block.
    pub offset: u32,
    pub kind: ParamKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParamKind {
    Value,
    /// Its bytes stand in the argument block.
    Struct {
        size: u64,
        align: u32,
    },
    Buffer(BufferFacts),
    /// The argument block holds its offset in the arena.
    Local,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct BufferFacts {
    /// Smaller than `SMALL_OBJECT`.
    pub small: bool,
    /// The kernel reaches its memory through this parameter alone.
    pub disjoint: bool,
    /// So small beside the launch that each thread can afford a copy.
    pub tiny: bool,
    /// Too large to stay in the caches.
    pub streamed: bool,
    /// Its size, if that is at most `TABLE_BYTES` and the argument points to its aligned start. Otherwise 0.
    pub table_bytes: u16,
}

/// The work-items that run together, as one batch: vectors of `width` lanes along dimension `along`,
/// `columns` of them side by side, in `rows` rows along dimension `across`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tile {
    pub width: u16,
    pub along: u8,
    pub columns: u16,
    pub across: u8,
    pub rows: u16,
}

impl Tile {
    pub fn single(width: u16, along: u8) -> Tile {
        Tile { width, along, columns: 1, across: u8::from(along == 0), rows: 1 }
    }

    pub fn vectors(self) -> usize {
        usize::from(self.columns * self.rows)
    }

    pub fn items(self) -> u64 {
        u64::from(self.width) * self.vectors() as u64
    }

    /// Its work-items, or 1 if it has no vectors.
    pub fn batch(self) -> u16 {
        if self.width == 1 { 1 } else { self.items() as u16 }
    }

    /// In `Space::Items`, the batches that take turns if the code suspends, as one large tile.
    pub fn block(self) -> Tile {
        let (columns, rows) = if self.rows > 1 { (8, 8) } else { (32, 1) };
        Tile { columns: self.columns * columns, rows: self.rows * rows, ..self }
    }

    /// The dimensions from the one that batches follow first.
    pub fn order(self) -> [usize; 3] {
        [self.along, self.across, 3 - self.along - self.across].map(usize::from)
    }

    /// How many work-items it spans in each dimension.
    pub fn span(self) -> [u64; 3] {
        let mut span = [1; 3];
        span[usize::from(self.across)] = self.rows.into();
        span[usize::from(self.along)] = u64::from(self.width) * u64::from(self.columns);
        span
    }
}

/// A buffer that the kernel only combines values into. The code takes it as `ParamKind::Local`: the launcher
/// gives each thread a copy filled with the operation's identity, and merges the copies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Accumulator {
    pub param: u32,
    pub op: AtomicOp,
    pub bits: u16,
}

/// What the launcher must know to run the code.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    /// In `Space::Items`, a chunk starts at a multiple of its span.
    pub tile: Tile,
    /// Whether it tiles the linear local id instead of the group's three dimensions.
    pub linear: bool,
    /// Where the arena's scrap and `local` variables end.
    pub local_end: u64,
    /// The private memory and saved values of one batch.
    pub frame_bytes: u64,
    /// Whether batches take turns, so that each needs its own frame.
    pub suspends: bool,
    pub accumulators: Vec<Accumulator>,
    /// Roughly the processor cycles of one work-item, guessing at the length of loops.
    pub cycles: f32,
    /// Whether `cycles` rests on no guess.
    pub bounded: bool,
    /// Whether data decides when lanes leave a loop, so that the estimate is a guess.
    pub diverges: bool,
    /// Each `Tile::batch` that could be asked for, and its `cycles`.
    pub estimates: Vec<(u16, f32)>,
}

/// Something slow in the generated code, for the kernel's author.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remark {
    pub loc: Loc,
    pub kind: RemarkKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RemarkKind {
    Gather,
    Scatter,
    DivergentLoop,
    LaneByLane,
}
