//! Numbers a launch's work, so that threads can claim runs of it.

use std::ops::Range;

use ferrocl_abi::launch::Chunk;

/// A space cut into boxes, which are numbered with the dimension `order[0]` fastest.
#[derive(Clone, Copy)]
pub struct Units {
    size: [u64; 3],
    step: [u64; 3],
    order: [usize; 3],
    /// In that order.
    counts: [u64; 3],
}

impl Units {
    /// `None` if there are too many to number.
    pub fn new(size: [u64; 3], step: [u64; 3], order: [usize; 3]) -> Option<Units> {
        let counts = order.map(|d| size[d].div_ceil(step[d]));
        counts[0].checked_mul(counts[1])?.checked_mul(counts[2]).filter(|&all| all < 1 << 62)?;
        Some(Units { size, step, order, counts })
    }

    pub fn count(&self) -> u64 {
        self.counts.iter().product()
    }

    /// The fewest boxes that cover a run, in rising order.
    pub fn chunks(&self, mut run: Range<u64>) -> impl Iterator<Item = Chunk> {
        let [row, rows, _] = self.counts;
        std::iter::from_fn(move || {
            let left = run.end.checked_sub(run.start).filter(|&left| left > 0)?;
            let first = [run.start % row, run.start / row % rows, run.start / (row * rows)];
            let taken = if first[0] > 0 || left < row {
                [left.min(row - first[0]), 1, 1]
            } else if first[1] > 0 || left < row * rows {
                [row, (left / row).min(rows - first[1]), 1]
            } else {
                [row, rows, left / (row * rows)]
            };
            run.start += taken.iter().product::<u64>();
            let mut chunk = Chunk { start: [0; 3], end: [0; 3] };
            for (place, d) in self.order.into_iter().enumerate() {
                chunk.start[d] = first[place] * self.step[d];
                chunk.end[d] = (first[place] + taken[place]).saturating_mul(self.step[d]).min(self.size[d]);
            }
            Some(chunk)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Units;

    #[test]
    fn every_cut_covers_each_point_once() {
        let units = Units::new([7, 10, 3], [2, 4, 1], [1, 0, 2]).unwrap();
        for cut in 0..=units.count() {
            let mut visits = [[[0; 7]; 10]; 3];
            for chunk in units.chunks(0..cut).chain(units.chunks(cut..units.count())) {
                let [xs, ys, zs] = [0, 1, 2].map(|d| chunk.start[d] as usize..chunk.end[d] as usize);
                let rows = visits[zs].iter_mut().flat_map(|plane| &mut plane[ys.clone()]);
                rows.flat_map(|row| &mut row[xs.clone()]).for_each(|count| *count += 1);
            }
            assert_eq!(visits, [[[1; 7]; 10]; 3]);
        }
    }
}
