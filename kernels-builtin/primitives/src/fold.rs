//! Reduce and scan. Both total each block first; the order of operations is the same on every processor.

use std::array;
use std::marker::PhantomData;
use std::ops::Range;

use crate::array::Array;
use crate::element::{Element, Operator};
use crate::plan::{BLOCK, Phase, Work, block};
use crate::vector::vectorised;

/// Enough running totals to hide the latency of an addition in the widest vectors.
const LANES: usize = 64;
/// The elements that a scan combines among themselves, so that only one step waits for the running total.
const GROUP: usize = 4;

#[inline(never)]
fn total<T: Element, O: Operator>(elements: &[T]) -> T {
    vectorised(
        #[inline(always)]
        || {
            let mut lanes = [O::identity(); LANES];
            let (rows, rest) = elements.as_chunks::<LANES>();
            for row in rows {
                (0..LANES).for_each(|lane| lanes[lane] = O::apply(lanes[lane], row[lane]));
            }
            lanes.iter().chain(rest).fold(O::identity(), |total, &next| O::apply(total, next))
        },
    )
}

/// # Safety
/// `input` has `count` elements, and `totals` one for each block.
unsafe fn total_blocks<T: Element, O: Operator>(
    input: Array<T>,
    count: usize,
    blocks: Range<usize>,
    totals: Array<T>,
) {
    // SAFETY: the caller's promise.
    blocks.for_each(|index| unsafe {
        totals.set(index, total::<T, O>(input.slice(block(index, BLOCK, count))))
    });
}

pub struct Reduce<T, O> {
    input: Array<T>,
    result: Array<T>,
    count: usize,
    operator: PhantomData<O>,
}

impl<T, O> Reduce<T, O> {
    pub fn new(input: Array<T>, result: Array<T>, count: usize) -> Self {
        Reduce { input, result, count, operator: PhantomData }
    }
}

impl<T: Element, O: Operator> Work for Reduce<T, O> {
    fn phases(&self) -> Vec<Phase> {
        let blocks = self.count.div_ceil(BLOCK);
        vec![Phase::new(blocks, self.count, 15 * size_of::<T>() as u64), Phase::new(1, blocks, 100)]
    }

    fn scratch_bytes(&self) -> usize {
        self.count.div_ceil(BLOCK) * size_of::<T>()
    }

    unsafe fn run(&self, phase: usize, units: Range<usize>, scratch: Array<u8>, _: Array<u8>) {
        let totals = scratch.cast();
        // SAFETY: the launch was checked, and the first phase fills the scratch memory for the second.
        unsafe {
            match phase {
                0 => total_blocks::<T, O>(self.input, self.count, units, totals),
                _ => self.result.set(0, total::<T, O>(totals.slice(0..self.count.div_ceil(BLOCK)))),
            }
        }
    }
}

pub struct Scan<T, O> {
    input: Array<T>,
    output: Array<T>,
    count: usize,
    is_inclusive: bool,
    operator: PhantomData<O>,
}

impl<T: Element, O: Operator> Scan<T, O> {
    pub fn new(input: Array<T>, output: Array<T>, count: usize, is_inclusive: bool) -> Self {
        Scan { input, output, count, is_inclusive, operator: PhantomData }
    }

    /// # Safety
    /// The elements are this thread's, in both arrays.
    unsafe fn scan_block<const INCLUSIVE: bool>(&self, elements: Range<usize>, before: T) {
        let (input, output) = (self.input.skip(elements.start), self.output.skip(elements.start));
        // A running total that starts afresh in each block rounds less.
        let mut running = O::identity();
        let mut scan_group = |mut group: [T; GROUP]| -> [T; GROUP] {
            group[0] = O::admit(group[0]);
            (1..GROUP).for_each(|i| group[i] = O::apply(group[i - 1], group[i]));
            let start = O::apply(before, running);
            running = O::apply(running, group[GROUP - 1]);
            array::from_fn(|i| {
                i.checked_sub(usize::from(!INCLUSIVE)).map_or(start, |i| O::apply(start, group[i]))
            })
        };
        let (groups, whole) = (elements.len() / GROUP, elements.len() / GROUP * GROUP);
        // SAFETY: the indices are the block's. A group is read before it is written, so the arrays may be one.
        unsafe {
            (0..groups).for_each(|index| output.cast().set(index, scan_group(input.cast().get(index))));
            let padded = array::from_fn(|i| input.get((whole + i).min(elements.len() - 1)));
            (whole..elements.len())
                .zip(scan_group(padded))
                .for_each(|(index, value)| output.set(index, value));
        }
    }
}

impl<T: Element, O: Operator> Work for Scan<T, O> {
    fn phases(&self) -> Vec<Phase> {
        let blocks = self.count.div_ceil(BLOCK);
        // Nothing comes after the last block, so its total is of no use.
        vec![
            Phase::new(blocks - 1, self.count, 15 * size_of::<T>() as u64),
            Phase::new(blocks, self.count, 300),
        ]
    }

    fn scratch_bytes(&self) -> usize {
        self.count.div_ceil(BLOCK) * size_of::<T>()
    }

    unsafe fn run(&self, phase: usize, units: Range<usize>, scratch: Array<u8>, _: Array<u8>) {
        let totals = scratch.cast();
        // SAFETY: the launch was checked, each block is one thread's, and the first phase wrote the totals.
        unsafe {
            if phase == 0 {
                return total_blocks::<T, O>(self.input, self.count, units, totals);
            }
            let (mut before, mut counted) = (O::identity(), 0);
            for index in units {
                before =
                    totals.slice(counted..index).iter().fold(before, |total, &next| O::apply(total, next));
                counted = index;
                match self.is_inclusive {
                    true => self.scan_block::<true>(block(index, BLOCK, self.count), before),
                    false => self.scan_block::<false>(block(index, BLOCK, self.count), before),
                }
            }
        }
    }
}
