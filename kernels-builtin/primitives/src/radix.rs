//! One thread's stable sort.
//!
//! What fits the cache takes two counting passes over the leading bits in which its keys differ. That leaves few
//! ties, which are then sorted in the same way. Anything larger is first split by its leading byte.

use crate::element::{Bits, Order};
use crate::plan::Array;
use crate::vector::vectorised;

/// The most records that are sorted through the arena.
pub const CACHED: usize = 1 << 15;
/// The most that are sorted by insertion.
const FEW: usize = 24;
const WIDEST_DIGIT: u32 = 11;
/// How many more bits than would tell the records apart the two passes take, to make ties rare.
const SPARE_BITS: u32 = 7;

/// Somewhere to keep keys and their values. The methods have the requirements of `Array`'s.
pub trait Records<K, V>: Copy {
    fn skip(self, count: usize) -> Self;
    unsafe fn key(self, index: usize) -> K;
    unsafe fn get(self, index: usize) -> (K, V);
    unsafe fn set(self, index: usize, record: (K, V));
}

/// Keys and values apart, as the application has them.
pub type Columns<K, V> = (Array<K>, Array<V>);
/// Each value beside its key, so that moving a record touches one cache line.
pub type Rows<K, V> = Array<(K, V)>;

impl<K, V> Records<K, V> for Columns<K, V> {
    #[inline(always)]
    fn skip(self, count: usize) -> Self {
        (self.0.skip(count), self.1.skip(count))
    }

    #[inline(always)]
    unsafe fn key(self, index: usize) -> K {
        // SAFETY: the caller's promise.
        unsafe { self.0.get(index) }
    }

    #[inline(always)]
    unsafe fn get(self, index: usize) -> (K, V) {
        // SAFETY: the caller's promise.
        unsafe { (self.0.get(index), self.1.get(index)) }
    }

    #[inline(always)]
    unsafe fn set(self, index: usize, (key, value): (K, V)) {
        // SAFETY: the caller's promise.
        unsafe {
            self.0.set(index, key);
            self.1.set(index, value);
        }
    }
}

impl<K, V> Records<K, V> for Rows<K, V> {
    #[inline(always)]
    fn skip(self, count: usize) -> Self {
        Array::skip(self, count)
    }

    #[inline(always)]
    unsafe fn key(self, index: usize) -> K {
        // SAFETY: the caller's promise.
        unsafe { Array::get(self, index).0 }
    }

    #[inline(always)]
    unsafe fn get(self, index: usize) -> (K, V) {
        // SAFETY: the caller's promise.
        unsafe { Array::get(self, index) }
    }

    #[inline(always)]
    unsafe fn set(self, index: usize, record: (K, V)) {
        // SAFETY: the caller's promise.
        unsafe { Array::set(self, index, record) }
    }
}

/// Turns counts into the places where each bucket starts.
pub fn accumulate<N: Copy + std::ops::Add<Output = N>>(counts: &mut [N], mut place: N) {
    for count in counts {
        place = place + std::mem::replace(count, place);
    }
}

/// Moves records to the places that `place_of` hands out for their keys.
///
/// # Safety
/// `from` has `count` records, `to` has those places, and the two are apart.
#[inline(always)]
pub unsafe fn scatter<K: Bits, V>(
    from: impl Records<K, V>,
    to: impl Records<K, V>,
    count: usize,
    mut place_of: impl FnMut(K) -> usize,
) {
    for index in 0..count {
        // SAFETY: the caller's promise.
        unsafe {
            let record = from.get(index);
            to.set(place_of(record.0), record);
        }
    }
}

#[inline(always)]
pub fn post_increment<N: Copy + From<u8> + std::ops::Add<Output = N>>(cursor: &mut N) -> N {
    std::mem::replace(cursor, *cursor + N::from(1))
}

/// The least rank of some keys, and how many bits their distances from it take.
#[derive(Clone, Copy)]
struct Spread<K> {
    order: Order<K>,
    least: u64,
    bits: u32,
}

impl<K: Bits> Spread<K> {
    #[inline(always)]
    fn digits(self, key: K, shift: u32) -> usize {
        (self.order.rank(key).into().wrapping_sub(self.least) >> shift) as usize
    }
}

/// Each method requires that `count` records of every place named are this thread's. A source is either the
/// output itself, the spare place itself, or apart from both.
#[derive(Clone, Copy)]
pub struct Sorter<K, V> {
    pub order: Order<K>,
    /// Room for `CACHED` records, or for all if they are fewer.
    pub arena: Rows<K, V>,
    pub output: Columns<K, V>,
    /// Used only for more than `CACHED` records.
    pub spare: Rows<K, V>,
}

impl<K: Bits, V: Copy> Sorter<K, V> {
    pub fn skip(self, count: usize) -> Self {
        Sorter { output: self.output.skip(count), spare: self.spare.skip(count), ..self }
    }

    pub unsafe fn sort_columns(self, source: Columns<K, V>, count: usize) {
        // SAFETY: the caller's promise, and the split leaves each bucket in the spare place.
        unsafe {
            if let Some(spread) = self.sort_if_cached(source, count) {
                split(source, self.spare, count, spread, |start, count| self.skip(start).sort_spare(count));
            }
        }
    }

    pub unsafe fn sort_spare(self, count: usize) {
        // SAFETY: the caller's promise, and the split leaves each bucket in the output.
        unsafe {
            if let Some(spread) = self.sort_if_cached(self.spare, count) {
                split(self.spare, self.output, count, spread, |start, count| {
                    self.skip(start).sort_output(count)
                });
            }
        }
    }

    unsafe fn sort_output(self, count: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.sort_columns(self.output, count) }
    }

    /// Sorts `source` into the output, or gives its spread if it has to be split.
    #[inline(never)]
    unsafe fn sort_if_cached(self, source: impl Records<K, V>, count: usize) -> Option<Spread<K>> {
        // SAFETY: the caller's promise.
        unsafe {
            if count <= FEW {
                self.insert_each(source, count);
                return None;
            }
            let spread = self.spread(source, count);
            if spread.bits == 0 {
                (0..count).for_each(|index| self.output.set(index, source.get(index)));
            } else if count > CACHED {
                return Some(spread);
            } else {
                let shift = spread.bits.saturating_sub((count.ilog2() + SPARE_BITS).min(2 * WIDEST_DIGIT));
                self.sort_leading_bits(source, count, spread, shift);
                if shift > 0 {
                    self.break_ties(count, spread, shift);
                }
            }
        }
        None
    }

    #[inline(always)]
    unsafe fn insert_each(self, source: impl Records<K, V>, count: usize) {
        for index in 0..count {
            // SAFETY: no index is beyond the record in hand.
            unsafe {
                let (record, mut place) = (source.get(index), index);
                while place > 0 && self.order.rank(self.output.key(place - 1)) > self.order.rank(record.0) {
                    self.output.set(place, self.output.get(place - 1));
                    place -= 1;
                }
                self.output.set(place, record);
            }
        }
    }

    unsafe fn spread(self, source: impl Records<K, V>, count: usize) -> Spread<K> {
        let order = self.order;
        let (least, greatest) = vectorised(
            #[inline(always)]
            // SAFETY: the caller's promise.
            move || unsafe {
                let first = order.rank(source.key(0));
                let ranks = (0..count).map(|index| order.rank(source.key(index)));
                ranks.fold((first, first), |(least, greatest), rank| (least.min(rank), greatest.max(rank)))
            },
        );
        let least = least.into();
        Spread { order, least, bits: u64::BITS - (greatest.into() - least).leading_zeros() }
    }

    #[inline(never)]
    unsafe fn sort_leading_bits(
        self,
        source: impl Records<K, V>,
        count: usize,
        spread: Spread<K>,
        shift: u32,
    ) {
        const MASK: usize = (1 << WIDEST_DIGIT) - 1;
        let width = (spread.bits - shift).div_ceil(2);
        let low = move |key| spread.digits(key, shift) & ((1 << width) - 1) & MASK;
        let high = move |key| spread.digits(key, shift + width) & MASK;
        let (mut lows, mut highs) = ([0u16; MASK + 1], [0u16; MASK + 1]);
        vectorised(
            #[inline(always)]
            // SAFETY: the places are those counted from the same keys, and all are below `count`.
            move || unsafe {
                for index in 0..count {
                    let key = source.key(index);
                    lows[low(key)] += 1;
                    highs[high(key)] += 1;
                }
                accumulate(&mut lows[..1 << width], 0);
                accumulate(&mut highs[..1 << width], 0);
                scatter(source, self.arena, count, |key| post_increment(&mut lows[low(key)]).into());
                scatter(self.arena, self.output, count, |key| post_increment(&mut highs[high(key)]).into());
            },
        );
    }

    /// Sorts each run of the output whose keys agree above `shift`, if it is out of order.
    unsafe fn break_ties(self, count: usize, spread: Spread<K>, shift: u32) {
        // SAFETY: every index is below `count`.
        unsafe {
            let rank = |index| self.order.rank(self.output.key(index));
            let leading = |index| spread.digits(self.output.key(index), shift);
            let mut end = 1;
            while let Some(misplaced) = (end..count).find(|&index| rank(index) < rank(index - 1)) {
                let differs = |&index: &usize| leading(index) != leading(misplaced);
                let start = (0..misplaced).rfind(differs).map_or(0, |index| index + 1);
                end = (misplaced..count).find(differs).unwrap_or(count);
                self.skip(start).sort_output(end - start);
            }
        }
    }
}

/// Moves records into buckets by their leading byte, and hands on the start and size of each.
///
/// # Safety
/// Both places have `count` records, and are apart.
unsafe fn split<K: Bits, V>(
    from: impl Records<K, V>,
    to: impl Records<K, V>,
    count: usize,
    spread: Spread<K>,
    mut sort_bucket: impl FnMut(usize, usize),
) {
    let bucket = |key| usize::from(spread.digits(key, spread.bits.saturating_sub(u8::BITS)) as u8);
    let mut cursors = [0; 1 << u8::BITS];
    // SAFETY: the places are those counted from the same keys.
    unsafe {
        (0..count).for_each(|index| cursors[bucket(from.key(index))] += 1);
        accumulate(&mut cursors, 0);
        scatter(from, to, count, |key| post_increment(&mut cursors[bucket(key)]));
    }
    cursors.into_iter().fold(0, |start, end| {
        sort_bucket(start, end - start);
        end
    });
}
