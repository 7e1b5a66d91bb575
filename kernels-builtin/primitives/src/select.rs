//! Compaction and run-length encoding. Both count the elements that each block keeps, then write them.

use std::arch::x86_64::*;
use std::ops::Range;

use ferrocl_abi::isa::Isa;

use crate::array::Array;
use crate::element::Bits;
use crate::plan::{BLOCK, Phase, Plan, Work, block};
use crate::vector::vectorised;

/// The elements that one mask describes.
const ROW: usize = 64;

/// What some elements from the start of the input on have kept.
#[derive(Clone, Copy, Default)]
pub struct Kept {
    count: usize,
    /// One past the index of the last.
    end: usize,
}

impl Kept {
    #[inline(always)]
    fn then(self, later: Kept) -> Kept {
        Kept { count: self.count + later.count, end: self.end.max(later.end) }
    }

    #[inline(always)]
    fn in_row(start: usize, mask: u64) -> Kept {
        let end = if mask == 0 { 0 } else { start + ROW - mask.leading_zeros() as usize };
        Kept { count: mask.count_ones() as usize, end }
    }
}

pub trait Selection: Copy + Send + Sync + 'static {
    /// One bit for each element of the row that is kept.
    ///
    /// # Safety
    /// The row lies in the input.
    unsafe fn mask(self, row: Range<usize>) -> u64;

    /// # Safety
    /// `mask` is the row's, and `before` is what all earlier rows keep.
    unsafe fn write(self, start: usize, mask: u64, before: Kept, isa: Isa);
}

/// One bit for each byte that is not zero.
#[inline(always)]
fn bits_of(bytes: &[u8; ROW]) -> u64 {
    let mut zeros = 0;
    for (index, part) in bytes.as_chunks::<16>().0.iter().enumerate() {
        // SAFETY: every x86-64 processor has these instructions, and `part` has 16 bytes.
        let mask = unsafe {
            _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128(part.as_ptr().cast()), _mm_setzero_si128()))
        };
        zeros |= (mask as u64) << (16 * index);
    }
    !zeros
}

#[inline(always)]
fn for_each_bit(mut mask: u64, mut visit: impl FnMut(usize, usize)) {
    for number in 0..mask.count_ones() as usize {
        visit(number, mask.trailing_zeros() as usize);
        mask &= mask - 1;
    }
}

/// Copies the elements of `mask` to consecutive places.
///
/// # Safety
/// Those elements and places exist, and the processor has `isa`.
#[inline(always)]
unsafe fn compress<K: Bits>(from: Array<K>, mask: u64, mut to: Array<K>, isa: Isa) {
    // SAFETY: the caller's promise. Masked loads and stores touch no other element.
    unsafe {
        if isa < Isa::Avx512 {
            return for_each_bit(mask, |number, index| to.set(number, from.get(index)));
        }
        let lanes = size_of::<__m512i>() / size_of::<K>();
        for first in (0..ROW).step_by(lanes) {
            let picked = (mask >> first) & ((1 << lanes) - 1);
            let (source, target, filled) =
                (from.pointer(first), to.pointer(0), (1u32 << picked.count_ones()) - 1);
            if size_of::<K>() == 4 {
                let packed = _mm512_maskz_compress_epi32(
                    picked as _,
                    _mm512_maskz_loadu_epi32(picked as _, source.cast()),
                );
                _mm512_mask_storeu_epi32(target.cast(), filled as _, packed);
            } else {
                let packed = _mm512_maskz_compress_epi64(
                    picked as _,
                    _mm512_maskz_loadu_epi64(picked as _, source.cast()),
                );
                _mm512_mask_storeu_epi64(target.cast(), filled as _, packed);
            }
            to = to.skip(picked.count_ones() as usize);
        }
    }
}

#[derive(Clone, Copy)]
pub struct Compact<K> {
    pub input: Array<K>,
    pub flags: Array<u8>,
    pub output: Array<K>,
}

impl<K: Bits> Selection for Compact<K> {
    #[inline(always)]
    unsafe fn mask(self, row: Range<usize>) -> u64 {
        // SAFETY: there is a flag for each element.
        let flags = unsafe { self.flags.slice(row) };
        match flags.try_into() {
            Ok(whole) => bits_of(whole),
            Err(_) => flags.iter().rfold(0, |mask, &flag| mask << 1 | u64::from(flag != 0)),
        }
    }

    #[inline(always)]
    unsafe fn write(self, start: usize, mask: u64, before: Kept, isa: Isa) {
        // SAFETY: the output has room for every element, and the places after `before` are this row's.
        unsafe { compress(self.input.skip(start), mask, self.output.skip(before.count), isa) }
    }
}

/// Keeps the last element of each run.
#[derive(Clone, Copy)]
pub struct RunLengths<K> {
    pub input: Array<K>,
    pub values: Array<K>,
    pub lengths: Array<u32>,
    pub count: usize,
}

impl<K: Bits> Selection for RunLengths<K> {
    #[inline(always)]
    unsafe fn mask(self, row: Range<usize>) -> u64 {
        // SAFETY: the range ends within the input.
        let elements = unsafe { self.input.slice(row.start..self.count.min(row.end + 1)) };
        let Ok(whole) = <&[K; ROW + 1]>::try_from(elements) else {
            return elements.windows(2).rfold(1, |mask, pair| mask << 1 | u64::from(pair[0] != pair[1]));
        };
        let mut differs = [0; ROW];
        for (index, byte) in differs.iter_mut().enumerate() {
            *byte = u8::from(whole[index] != whole[index + 1]);
        }
        bits_of(&differs)
    }

    #[inline(always)]
    unsafe fn write(self, start: usize, mask: u64, before: Kept, isa: Isa) {
        let mut end = before.end;
        // SAFETY: both outputs have room for every element, and the places after `before` are this row's.
        unsafe {
            compress(self.input.skip(start), mask, self.values.skip(before.count), isa);
            for_each_bit(mask, |number, index| {
                let begin = std::mem::replace(&mut end, start + index + 1);
                self.lengths.set(before.count + number, (end - begin) as u32);
            });
        }
    }
}

struct Select<S> {
    selection: S,
    count: usize,
    result: Array<u64>,
}

/// What the first phase leaves of a block.
struct Survey {
    masks: [u64; BLOCK / ROW],
    kept: Kept,
}

impl Plan {
    pub(crate) fn selecting(selection: impl Selection, count: usize, result: Array<u64>) -> Plan {
        Plan::new(Select { selection, count, result })
    }
}

impl<S: Selection> Select<S> {
    /// # Safety
    /// The block exists.
    unsafe fn survey(&self, index: usize) -> Survey {
        let (selection, elements) = (self.selection, block(index, BLOCK, self.count));
        let mut survey = Survey { masks: [0; _], kept: Kept::default() };
        vectorised(
            #[inline(always)]
            || {
                for (mask, start) in survey.masks.iter_mut().zip(elements.clone().step_by(ROW)) {
                    // SAFETY: the row is within the block.
                    *mask = unsafe { selection.mask(start..elements.end.min(start + ROW)) };
                    survey.kept = survey.kept.then(Kept::in_row(start, *mask));
                }
            },
        );
        survey
    }

    /// # Safety
    /// `survey` is the block's, and `before` is what all earlier blocks keep.
    unsafe fn write(&self, index: usize, survey: &Survey, mut before: Kept) {
        let (selection, isa) = (self.selection, Isa::host());
        vectorised(
            #[inline(always)]
            move || {
                for (&mask, start) in survey.masks.iter().zip((index * BLOCK..).step_by(ROW)) {
                    if mask != 0 {
                        // SAFETY: `before` has grown by each earlier row.
                        unsafe { selection.write(start, mask, before, isa) };
                        before = before.then(Kept::in_row(start, mask));
                    }
                }
            },
        );
    }
}

impl<S: Selection> Work for Select<S> {
    fn phases(&self) -> Vec<Phase> {
        [50, 200].map(|time| Phase::new(self.count.div_ceil(BLOCK), self.count, time)).into()
    }

    fn scratch_bytes(&self) -> usize {
        self.count.div_ceil(BLOCK) * size_of::<Survey>()
    }

    unsafe fn run(&self, phase: usize, units: Range<usize>, scratch: Array<u8>, _: Array<u8>) {
        let surveys: Array<Survey> = scratch.cast();
        // SAFETY: the launch was checked, each block is one thread's, and the first phase wrote the surveys.
        unsafe {
            if phase == 0 {
                return units.for_each(|index| surveys.set(index, self.survey(index)));
            }
            let mut before = Kept::default();
            for (index, survey) in surveys.slice(0..units.end).iter().enumerate() {
                if index >= units.start {
                    self.write(index, survey, before);
                }
                before = before.then(survey.kept);
            }
            if units.end == self.count.div_ceil(BLOCK) {
                self.result.set(0, before.count as u64);
            }
        }
    }
}
