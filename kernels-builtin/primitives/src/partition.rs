//! The parallel sort: all threads deal the records into buckets of about equal size, and each bucket is then
//! sorted by one.

use std::ops::Range;

use crate::array::Array;
use crate::element::{Bits, Order};
use crate::plan::{Phase, Work, block};
use crate::radix::{CACHED, Columns, Records, Rows, Sorter, accumulate, scatter, tally};
use crate::vector::vectorised;

/// The range of the sampled keys is cut into this many equal cells, and each cell belongs to one bucket.
const CELLS: usize = 1 << 13;
const SAMPLES_PER_BUCKET: usize = 4;
const BUCKET_SIZE: usize = CACHED / 16;
/// More places to write to than this would overwhelm the first-level cache.
const MAX_BUCKETS: usize = 512;
const MAX_BLOCKS: usize = 1024;
const LEAST_BLOCK: usize = 1 << 15;

/// Maps keys to buckets, keeping their order.
struct Dealer {
    least: u64,
    shift: u32,
    buckets: [u16; CELLS],
}

impl Dealer {
    fn new(samples: &mut [u64]) -> Dealer {
        samples.sort_unstable();
        // The outermost samples are left out, so that a stray key does not squeeze the rest into one cell.
        let margin = samples.len() / 128;
        let (least, greatest) = (samples[margin], samples[samples.len() - 1 - margin]);
        let shift = (u64::BITS - (greatest - least).leading_zeros()).saturating_sub(CELLS.ilog2());
        let mut dealer = Dealer { least, shift, buckets: [0; CELLS] };
        let mut first = 0;
        for (bucket, group) in (0..).zip(samples.chunks(SAMPLES_PER_BUCKET)) {
            dealer.buckets[first..].fill(bucket);
            first = dealer.cell(group[group.len() - 1]) + 1;
        }
        dealer
    }

    #[inline(always)]
    fn cell(&self, rank: u64) -> usize {
        ((rank.saturating_sub(self.least) >> self.shift) as usize).min(CELLS - 1)
    }

    #[inline(always)]
    fn bucket(&self, rank: u64) -> usize {
        usize::from(self.buckets[self.cell(rank)])
    }
}

type Places = [usize; MAX_BUCKETS];

/// The parts of the scratch memory.
struct Shared<K, V> {
    dealer: Array<Dealer>,
    /// For each block, first how many records it has for each bucket, then where they go.
    places: Array<Places>,
    records: Rows<K, V>,
}

pub struct Sort<K, V> {
    order: Order<K>,
    input: Columns<K, V>,
    output: Columns<K, V>,
    count: usize,
    block_size: usize,
    /// None are needed for what one thread sorts in its cache.
    blocks: usize,
    buckets: usize,
}

impl<K: Bits, V: Copy> Sort<K, V> {
    pub fn new(order: Order<K>, input: Columns<K, V>, output: Columns<K, V>, count: usize) -> Self {
        let block_size = count.div_ceil(MAX_BLOCKS).max(LEAST_BLOCK);
        let (blocks, buckets) = match count > CACHED {
            true => (count.div_ceil(block_size), (count / BUCKET_SIZE).clamp(32, MAX_BUCKETS)),
            false => (0, 1),
        };
        Sort { order, input, output, count, block_size, blocks, buckets }
    }

    fn shared(&self, scratch: Array<u8>) -> Shared<K, V> {
        let places: Array<Places> = scratch.cast();
        let dealer: Array<Dealer> = places.skip(self.blocks).cast();
        Shared { places, dealer, records: dealer.skip(1).cast() }
    }

    /// # Safety
    /// The input is alive.
    unsafe fn sample(&self) -> Dealer {
        let mut samples = [0; MAX_BUCKETS * SAMPLES_PER_BUCKET];
        let samples = &mut samples[..self.buckets * SAMPLES_PER_BUCKET];
        for (number, sample) in (1u64..).zip(samples.iter_mut()) {
            // Steps of the golden ratio spread evenly, and fall in with no period of the input.
            let index = (u128::from(number.wrapping_mul(0x9e37_79b9_7f4a_7c15)) * self.count as u128) >> 64;
            // SAFETY: the index is a fraction of the count.
            *sample = self.order.rank(unsafe { self.input.key(index as usize) }).into();
        }
        Dealer::new(samples)
    }

    /// # Safety
    /// The block exists.
    unsafe fn count_block(&self, index: usize, dealer: &Dealer) -> Places {
        let (range, order) = (block(index, self.block_size, self.count), self.order);
        let (input, mut counts) = (self.input.skip(range.start), [0; MAX_BUCKETS]);
        let bucket = move |key| dealer.bucket(order.rank(key).into());
        vectorised(
            #[inline(always)]
            // SAFETY: the caller's promise.
            || unsafe { tally(input, range.len(), bucket, &mut counts) },
        );
        counts
    }

    /// Turns the blocks' counts into places: bucket after bucket, and within each block after block.
    ///
    /// # Safety
    /// Every block has been counted.
    unsafe fn assign_places(&self, places: Array<Places>) {
        // SAFETY: this phase has one unit, so nobody else uses the counts.
        let blocks = unsafe { std::slice::from_raw_parts_mut(places.pointer(0), self.blocks) };
        let mut next: Places = [0; _];
        for counts in blocks.iter() {
            next.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
        }
        accumulate(&mut next);
        for counts in blocks {
            next.iter_mut().zip(counts).for_each(|(place, count)| *place += std::mem::replace(count, *place));
        }
    }

    /// # Safety
    /// `cursors` are the block's places in `records`.
    unsafe fn deal_block(&self, index: usize, dealer: &Dealer, mut cursors: Places, records: Rows<K, V>) {
        let (range, order) = (block(index, self.block_size, self.count), self.order);
        let input = self.input.skip(range.start);
        vectorised(
            #[inline(always)]
            // SAFETY: the places were counted from the same keys.
            move || unsafe {
                scatter(
                    input,
                    records,
                    range.len(),
                    |key| dealer.bucket(order.rank(key).into()),
                    &mut cursors,
                );
            },
        );
    }
}

impl<K: Bits, V: Copy + 'static> Work for Sort<K, V> {
    fn phases(&self) -> Vec<Phase> {
        let once = self.blocks.min(1);
        vec![
            Phase::new(once, self.buckets, 100_000),
            Phase::new(self.blocks, self.count, 600),
            Phase::new(once, self.blocks * MAX_BUCKETS, 500),
            Phase::new(self.blocks, self.count, 1200),
            Phase::new(self.buckets, self.count, 3000),
        ]
    }

    fn scratch_bytes(&self) -> usize {
        match self.blocks {
            0 => size_of::<(K, V)>(),
            blocks => blocks * size_of::<Places>() + size_of::<Dealer>() + self.count * size_of::<(K, V)>(),
        }
    }

    fn arena_bytes(&self) -> usize {
        self.count.min(CACHED) * size_of::<(K, V)>()
    }

    unsafe fn run(&self, phase: usize, units: Range<usize>, scratch: Array<u8>, arena: Array<u8>) {
        let Shared { dealer, places, records } = self.shared(scratch);
        let sorter = Sorter { order: self.order, arena: arena.cast(), output: self.output, spare: records };
        for unit in units {
            // SAFETY: the launch was checked, and each phase reads only what earlier ones wrote. Blocks and
            // buckets are disjoint, and the input has been read to its end before the output is written.
            unsafe {
                match phase {
                    0 => dealer.set(0, self.sample()),
                    1 => places.set(unit, self.count_block(unit, &*dealer.pointer(0))),
                    2 => self.assign_places(places),
                    3 => self.deal_block(unit, &*dealer.pointer(0), places.get(unit), records),
                    _ if self.blocks == 0 => sorter.sort_columns(self.input, self.count),
                    _ => {
                        let starts = &*places.pointer(0);
                        let end = starts.get(unit + 1).copied().unwrap_or(self.count);
                        sorter.skip(starts[unit]).sort_spare(end - starts[unit]);
                    }
                }
            }
        }
    }
}
