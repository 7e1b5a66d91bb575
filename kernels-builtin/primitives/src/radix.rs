//! One thread's stable sort.
//!
//! What fits the cache takes two counting passes over the leading bits in which its keys differ. That leaves few
//! ties, which are then sorted in the same way. Anything larger is first split by its leading byte.

use std::array;

use crate::array::Array;
use crate::element::{Bits, Order};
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
pub fn accumulate<C: Counter>(counts: &mut [C]) {
    let mut place = C::from(0);
    for count in counts {
        place = place + std::mem::replace(count, place);
    }
}

/// A count of records, or a place among them.
pub trait Counter: Copy + From<u8> + Into<usize> + std::ops::Add<Output = Self> {}

impl Counter for u16 {}
impl Counter for usize {}

/// Records are handled this many at a time, one step after the other. Their buckets are then found by vector
/// code, and no load has to wait for a store whose address is still unknown.
const BATCH: usize = 8;

/// Adds up how many records fall in each of `N` buckets.
///
/// # Safety
/// `from` has `count` records.
#[inline(always)]
pub unsafe fn tally<K: Bits, V, C: Counter, const N: usize>(
    from: impl Records<K, V>,
    count: usize,
    bucket_of: impl Fn(K) -> usize,
    counts: &mut [C; N],
) {
    let mut add = |bucket: usize| counts[bucket % N] = counts[bucket % N] + C::from(1);
    // SAFETY: every index is below `count`.
    let bucket = |index| bucket_of(unsafe { from.key(index) });
    for batch in 0..count / BATCH {
        array::from_fn::<_, BATCH, _>(|i| bucket(batch * BATCH + i)).into_iter().for_each(&mut add);
    }
    (count / BATCH * BATCH..count).map(bucket).for_each(add);
}

/// Moves each record to its bucket's cursor, and advances that.
///
/// # Safety
/// `from` has `count` records, `to` has every place that the cursors pass, and the two are apart.
#[inline(always)]
pub unsafe fn scatter<K: Bits, V: Copy, C: Counter, const N: usize>(
    from: impl Records<K, V>,
    to: impl Records<K, V>,
    count: usize,
    bucket_of: impl Fn(K) -> usize,
    cursors: &mut [C; N],
) {
    let mut take_place = |bucket: usize| {
        let cursor = &mut cursors[bucket % N];
        std::mem::replace(cursor, *cursor + C::from(1)).into()
    };
    // SAFETY: the caller's promise.
    unsafe {
        for batch in 0..count / BATCH {
            let records: [_; BATCH] = array::from_fn(|i| from.get(batch * BATCH + i));
            let places = records.map(|record| bucket_of(record.0)).map(&mut take_place);
            (0..BATCH).for_each(|i| to.set(places[i], records[i]));
        }
        for index in count / BATCH * BATCH..count {
            to.set(take_place(bucket_of(from.key(index))), from.get(index));
        }
    }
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
        let width = (spread.bits - shift).div_ceil(2);
        let low = move |key| spread.digits(key, shift) & ((1 << width) - 1);
        let high = move |key| spread.digits(key, shift + width);
        vectorised(
            #[inline(always)]
            // SAFETY: the places are those counted from the same keys, and all are below `count`.
            move || unsafe {
                let [mut lows, mut highs] = [[0u16; 1 << WIDEST_DIGIT]; 2];
                tally(source, count, low, &mut lows);
                self.output.0.prefetch(count);
                self.output.1.prefetch(count);
                tally(source, count, high, &mut highs);
                accumulate(&mut lows[..1 << width]);
                accumulate(&mut highs[..1 << width]);
                scatter(source, self.arena, count, low, &mut lows);
                scatter(self.arena, self.output, count, high, &mut highs);
            },
        );
    }

    /// Sorts each run of the output whose keys agree above `shift`, if it is out of order.
    unsafe fn break_ties(self, count: usize, spread: Spread<K>, shift: u32) {
        // SAFETY: every index is below `count`.
        unsafe {
            let leading = |index| spread.digits(self.output.key(index), shift);
            let mut end = 1;
            while let Some(misplaced) = first_descent(self.output.0.slice(0..count), end, self.order) {
                let differs = |&index: &usize| leading(index) != leading(misplaced);
                let start = (0..misplaced).rfind(differs).map_or(0, |index| index + 1);
                end = (misplaced..count).find(differs).unwrap_or(count);
                self.skip(start).sort_output(end - start);
            }
        }
    }
}

/// The first index from `start` on whose key is less than the one before it.
fn first_descent<K: Bits>(keys: &[K], mut start: usize, order: Order<K>) -> Option<usize> {
    const STRIDE: usize = 16;
    let descends = move |keys: &[K], index: usize| order.rank(keys[index]) < order.rank(keys[index - 1]);
    vectorised(
        #[inline(always)]
        move || {
            while let Some(window) = keys[start - 1..].first_chunk::<{ STRIDE + 1 }>() {
                let descents =
                    (0..STRIDE).fold(0, |found, i| found | u32::from(descends(window, i + 1)) << i);
                if descents != 0 {
                    return Some(start + descents.trailing_zeros() as usize);
                }
                start += STRIDE;
            }
            (start..keys.len()).find(|&index| descends(keys, index))
        },
    )
}

/// Moves records into buckets by their leading byte, and hands on the start and size of each.
///
/// # Safety
/// Both places have `count` records, and are apart.
unsafe fn split<K: Bits, V: Copy>(
    from: impl Records<K, V>,
    to: impl Records<K, V>,
    count: usize,
    spread: Spread<K>,
    mut sort_bucket: impl FnMut(usize, usize),
) {
    let bucket = |key| spread.digits(key, spread.bits.saturating_sub(u8::BITS));
    let mut cursors = [0usize; 1 << u8::BITS];
    // SAFETY: the places are those counted from the same keys.
    unsafe {
        tally(from, count, bucket, &mut cursors);
        accumulate(&mut cursors);
        scatter(from, to, count, bucket, &mut cursors);
    }
    cursors.into_iter().fold(0, |start, end| {
        sort_bucket(start, end - start);
        end
    });
}
