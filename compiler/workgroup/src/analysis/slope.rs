//! How the low 32 bits of an index change with the position, so that one copy of it tells the tile's others.

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{BinaryOp, CastOp, Flags, Op, Query, UnaryOp, Value};

use super::Analysis;
use super::shape::Spread;

/// What one column and one row add.
pub type Slope = [i32; 2];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Known {
    #[default]
    NotYet,
    Is(Slope),
    Uneven,
}

impl Analysis<'_> {
    /// How far the low 32 bits of the tile's vector number `vector` are from those of its first.
    pub fn distance(&self, value: Value, vector: usize) -> Option<i64> {
        let Known::Is([per_column, per_row]) = self.slopes[value] else { return None };
        let columns = usize::from(self.tile.columns);
        let (column, row) = ((vector % columns) as i32, (vector / columns) as i32);
        Some(per_column.wrapping_mul(column).wrapping_add(per_row.wrapping_mul(row)).into())
    }

    pub(super) fn find_slopes(&mut self) {
        let f = self.function;
        let mut slopes = SecondaryMap::new();
        let mut has_changed = self.tile.vectors() > 1;
        while std::mem::take(&mut has_changed) {
            for &block in &self.cfg.order {
                for &value in f[block].insts.iter().filter(|&&value| self.shape(value).spread != Spread::NONE)
                {
                    let is_phi = matches!(f[value].op, Op::Phi(_));
                    let slope =
                        self.slope(&slopes, value).filter(|_| !(is_phi && self.schedule.merges(block)));
                    let known = match (slopes[value], slope) {
                        (Known::NotYet, Some(slope)) => Known::Is(slope),
                        (Known::Is(old), Some(slope)) if old == slope => continue,
                        _ => Known::Uneven,
                    };
                    has_changed |= std::mem::replace(&mut slopes[value], known) != known;
                }
            }
        }
        self.slopes = slopes;
    }

    fn slope(&self, slopes: &SecondaryMap<Value, Known>, value: Value) -> Option<Slope> {
        use BinaryOp::*;
        let (f, tile) = (self.function, self.tile);
        let inst = &f[value];
        let is_index =
            |value: Value| !f[value].ty.is_float() && !f[value].ty.is_vector() && f[value].ty.bits() >= 32;
        let is_level = |arg: Value| self.shape(arg).spread == Spread::NONE;
        let of = |arg: Value| match slopes[arg] {
            _ if !is_index(arg) => None,
            _ if is_level(arg) => Some([0, 0]),
            Known::Is(slope) => Some(slope),
            _ => None,
        };
        let sum = |factor: i32| {
            let (x, y) = (of(inst.args[0])?, of(inst.args[1])?);
            Some([0, 1].map(|d| x[d].wrapping_add(y[d].wrapping_mul(factor))))
        };
        let scaled = |factor: i64| Some(of(inst.args[0])?.map(|step| step.wrapping_mul(factor as i32)));
        let (width, constant) =
            (i32::from(tile.width), inst.args.get(1).and_then(|&arg| f.signed_constant(arg)));
        match (&inst.op, constant) {
            _ if !is_index(value) => None,
            (&Op::Query(Query::Position(d)), _) => Some(if d == tile.along { [width, 0] } else { [0, 1] }),
            (Op::Query(Query::BatchLane), _) => Some([width, width * i32::from(tile.columns)]),
            (Op::Phi(_), _) => {
                let mut known = inst
                    .args
                    .iter()
                    .filter(|&&arg| is_level(arg) || slopes[arg] != Known::NotYet)
                    .map(|&arg| of(arg));
                let first = known.next()??;
                known.all(|slope| slope == Some(first)).then_some(first)
            }
            (Op::PtrAdd | Op::Binary(Add), _) => sum(1),
            (Op::Binary(Or), _) if inst.flags.contains(Flags::DISJOINT) => sum(1),
            (Op::Binary(Sub), _) => sum(-1),
            (Op::Binary(Mul), Some(by)) => scaled(by),
            (Op::Binary(Shl), Some(by @ 0..32)) => scaled(1 << by),
            (Op::Binary(And), Some(mask)) if mask as i32 == -1 => scaled(1),
            (Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt) | Op::Unary(UnaryOp::Freeze), _) => {
                scaled(1)
            }
            _ => None,
        }
    }
}
