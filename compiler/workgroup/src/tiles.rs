//! Loops over a box of work-items or of groups.

use ferrocl_ir::{BinaryOp, Block, Builder, Flags, IntPredicate, Op, Type, Value};

use crate::setup::Tile;

/// A loop that runs at least once.
struct Counter {
    value: Value,
    /// Its header, end and step, unless it is known to run just once.
    repeats: Option<(Block, Value, u64)>,
}

impl Counter {
    fn open(b: &mut Builder, start: Value, end: Value, step: u64) -> Counter {
        if start == end
            || b.constant(start).zip(b.constant(end)).is_some_and(|(start, end)| end - start <= step)
        {
            return Counter { value: start, repeats: None };
        }
        let (before, header) = (b.block, b.new_block());
        b.enter(header);
        Counter {
            value: b.emit(Op::Phi(vec![before]), Type::I64, &[start]),
            repeats: Some((header, end, step)),
        }
    }

    fn close(self, b: &mut Builder) {
        let Some((header, end, step)) = self.repeats else { return };
        let (step, latch, after) = (b.bits(Type::I64, step), b.block, b.new_block());
        let next =
            b.flagged(BinaryOp::Add, self.value, step, Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP);
        b.add_incoming(self.value, latch, next);
        let again = b.icmp(IntPredicate::Ult, next, end);
        b.branch(again, header, after);
        b.block = after;
    }
}

/// Loops over a box in steps of a tile, with the tile's own direction innermost.
pub fn over_tiles<T>(
    b: &mut Builder,
    tile: Tile,
    [start, end]: [[Value; 3]; 2],
    body: impl FnOnce(&mut Builder, [Value; 3]) -> T,
) -> T {
    let mut order = tile.order();
    order.reverse();
    let mut position = start;
    let counters = order.map(|d| Counter::open(b, start[d], end[d], tile.span()[d]));
    order.iter().zip(&counters).for_each(|(&d, counter)| position[d] = counter.value);
    let result = body(b, position);
    counters.into_iter().rev().for_each(|counter| counter.close(b));
    result
}
