//! Copies and fills of boxes of bytes, in units that threads share.

use std::arch::x86_64::*;
use std::ops::Range;
use std::time::Duration;

use ferrocl_abi::isa::Isa;
use smallvec::SmallVec;

use crate::host;

/// A long row is cut into pieces of this size, which every pattern's size divides.
const PIECE: usize = 64 << 10;
pub const MAX_PATTERN: usize = 128;
const LINE: usize = 64;
/// A rough speed of one thread, in bytes a nanosecond.
const SPEED: usize = 24;
const NANOSECONDS_PER_ROW: usize = 4;

/// Where a box of bytes starts, and how far apart its rows and slices are.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub address: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

/// Bytes in a row, rows and slices. None is zero, except for an empty row.
pub type Extent = [usize; 3];

impl Place {
    pub fn linear(address: usize) -> Place {
        Place { address, row_pitch: 0, slice_pitch: 0 }
    }

    pub fn packed(address: usize, [bytes, rows, _]: Extent) -> Place {
        Place { address, row_pitch: bytes, slice_pitch: bytes * rows }
    }

    fn row(&self, row: usize, slice: usize) -> usize {
        self.address + row * self.row_pitch + slice * self.slice_pitch
    }

    fn is_packed(&self, [bytes, rows, slices]: Extent) -> bool {
        (rows == 1 || self.row_pitch == bytes) && (slices == 1 || self.slice_pitch == bytes * rows)
    }

    /// Whether a box here and one at `other` share a byte.
    pub fn overlaps(&self, other: &Place, extent @ [bytes, rows, slices]: Extent) -> bool {
        let end = |place: &Place| place.row(rows - 1, slices - 1) + bytes;
        if end(self) <= other.address || end(other) <= self.address {
            return false;
        }
        // Rows come in rising order, so walk both boxes at once.
        let (mut ours, mut theirs) = (self.rows(extent).peekable(), other.rows(extent).peekable());
        while let (Some(&a), Some(&b)) = (ours.peek(), theirs.peek()) {
            if a.abs_diff(b) < bytes {
                return true;
            }
            if a < b {
                ours.next()
            } else {
                theirs.next()
            };
        }
        false
    }

    fn rows(self, [_, rows, slices]: Extent) -> impl Iterator<Item = usize> {
        (0..slices).flat_map(move |slice| (0..rows).map(move |row| self.row(row, slice)))
    }
}

enum Source {
    Memory(Place),
    Pattern(SmallVec<[u8; 16]>),
}

pub struct Transfer {
    to: Place,
    from: Source,
    extent: Extent,
    /// Whether the destination is too large to stay in the cache, so that stores should go around it.
    streams: bool,
}

impl Transfer {
    pub fn copy(to: Place, from: Place, extent: Extent) -> Transfer {
        Transfer::new(to, Source::Memory(from), extent, from.is_packed(extent))
    }

    /// The pattern's size is a power of two up to `MAX_PATTERN`, and divides a row's.
    pub fn fill(to: Place, pattern: &[u8], extent: Extent) -> Transfer {
        Transfer::new(to, Source::Pattern(pattern.into()), extent, true)
    }

    fn new(to: Place, from: Source, extent: Extent, is_source_packed: bool) -> Transfer {
        let bytes = extent.iter().product();
        let extent = if is_source_packed && to.is_packed(extent) { [bytes, 1, 1] } else { extent };
        let touched = if matches!(from, Source::Memory(_)) { bytes.saturating_mul(2) } else { bytes };
        Transfer { to, from, extent, streams: touched >= host().cache_bytes && extent[0] >= 16 * LINE }
    }

    fn pieces_per_row(&self) -> usize {
        self.extent[0].div_ceil(PIECE)
    }

    pub fn units(&self) -> u64 {
        (self.pieces_per_row() * self.extent[1] * self.extent[2]) as u64
    }

    pub fn expected_time(&self) -> Duration {
        let [bytes, rows, slices] = self.extent;
        Duration::from_nanos(((bytes / SPEED + NANOSECONDS_PER_ROW) * rows * slices) as u64)
    }

    /// # Safety
    /// Both boxes are valid memory.
    pub unsafe fn run(&self, units: Range<u64>) {
        let [row_bytes, rows, _] = self.extent;
        let pieces = self.pieces_per_row();
        let (mut unit, end) = (units.start as usize, units.end as usize);
        while unit < end {
            let (line, piece) = (unit / pieces, unit % pieces);
            let count = (pieces - piece).min(end - unit);
            let offset = piece * PIECE;
            let bytes = (count * PIECE).min(row_bytes - offset);
            let at = |place: &Place| (place.row(line % rows, line / rows) + offset) as *mut u8;
            // SAFETY: the run of bytes lies within one row of each box.
            unsafe {
                match &self.from {
                    Source::Memory(from) => copy(at(&self.to), at(from), bytes, self.streams),
                    Source::Pattern(pattern) => fill(at(&self.to), pattern, bytes, self.streams),
                }
            }
            unit += count;
        }
        if self.streams {
            // SAFETY: every x86-64 processor has SSE.
            unsafe { _mm_sfence() };
        }
    }
}

/// The part of a run of bytes that is made of whole cache lines.
fn whole_lines(start: *mut u8, bytes: usize) -> Range<usize> {
    let head = start.align_offset(LINE).min(bytes);
    head..head + (bytes - head) / LINE * LINE
}

/// Stores the cache lines at the offsets `lines` around the cache. `from` gives each one's source.
///
/// # Safety
/// The lines are aligned, and they and their sources are valid memory.
unsafe fn stream(to: *mut u8, lines: Range<usize>, from: impl Fn(usize) -> *const u8) {
    #[target_feature(enable = "avx")]
    unsafe fn wide(to: *mut u8, lines: Range<usize>, from: impl Fn(usize) -> *const u8) {
        for offset in lines.step_by(size_of::<__m256i>()) {
            // SAFETY: the vector lies within one of the lines.
            unsafe { _mm256_stream_si256(to.add(offset).cast(), _mm256_loadu_si256(from(offset).cast())) };
        }
    }
    if Isa::host() >= Isa::Avx2 {
        // SAFETY: the processor has AVX, and the caller vouches for the rest.
        return unsafe { wide(to, lines, from) };
    }
    for offset in lines.step_by(size_of::<__m128i>()) {
        // SAFETY: the vector lies within one of the lines.
        unsafe { _mm_stream_si128(to.add(offset).cast(), _mm_loadu_si128(from(offset).cast())) };
    }
}

/// # Safety
/// Both span `bytes`.
unsafe fn copy(to: *mut u8, from: *const u8, bytes: usize, streams: bool) {
    // An application may read a buffer into the very memory that the buffer uses.
    if std::ptr::eq(to, from) {
        return;
    }
    // SAFETY: every offset is below `bytes`, and streamed lines are aligned.
    unsafe {
        if !streams {
            return from.copy_to(to, bytes);
        }
        let lines = whole_lines(to, bytes);
        from.copy_to(to, lines.start);
        stream(to, lines.clone(), |offset| from.add(offset));
        from.add(lines.end).copy_to(to.add(lines.end), bytes - lines.end);
    }
}

/// # Safety
/// `to` spans `bytes`.
unsafe fn fill(to: *mut u8, pattern: &[u8], bytes: usize, streams: bool) {
    if !streams && pattern.iter().all(|&byte| byte == pattern[0]) {
        // SAFETY: the caller vouches for the range.
        return unsafe { to.write_bytes(pattern[0], bytes) };
    }
    let repeated: [u8; MAX_PATTERN + LINE] =
        std::array::from_fn(|index| pattern[index & (pattern.len() - 1)]);
    let from = |offset: usize| repeated[offset % MAX_PATTERN..].as_ptr();
    let lines = whole_lines(to, bytes);
    // SAFETY: every offset is below `bytes`, lines are aligned, and `repeated` holds a line at any phase.
    unsafe {
        from(0).copy_to_nonoverlapping(to, lines.start);
        if streams {
            stream(to, lines.clone(), from);
        } else {
            lines
                .clone()
                .step_by(LINE)
                .for_each(|offset| from(offset).copy_to_nonoverlapping(to.add(offset), LINE));
        }
        from(lines.end).copy_to_nonoverlapping(to.add(lines.end), bytes - lines.end);
    }
}
