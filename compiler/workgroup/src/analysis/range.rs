//! Bounds and alignment of integers. They hold in every lane, the inactive ones too.

use cranelift_entity::SecondaryMap;
use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{BinaryOp, CastOp, Flags, Function, Op, Query, Type, Value};

use crate::setup::Tile;

/// What no id or size of a launch exceeds.
pub struct Limits {
    pub position: [i64; 3],
    pub group: [i64; 3],
    pub global: i64,
}

#[derive(Clone, Copy)]
struct Known {
    /// Inclusive, read as signed numbers.
    interval: (i64, i64),
    /// The trailing zeros of lane 0.
    zero_bits: u32,
}

pub struct Ranges(SecondaryMap<Value, Known>);

fn whole(ty: Type) -> (i64, i64) {
    let high = i64::MAX >> (64 - ty.bits().clamp(1, 64));
    (!high, high)
}

impl Ranges {
    pub fn new(f: &Function, cfg: &Cfg, tile: Tile, limits: &Limits) -> Ranges {
        let mut ranges =
            Ranges(SecondaryMap::with_default(Known { interval: whole(Type::I64), zero_bits: 0 }));
        let floating = f.values.keys().filter(|&value| f[value].op.is_floating());
        for value in floating.chain(cfg.order.iter().flat_map(|&block| f[block].insts.iter().copied())) {
            let ty = f[value].ty;
            if ty.is_int() && ty.bits() <= 64 && !ty.is_vector() {
                let (least, most) = whole(ty);
                let interval = ranges.bounds(f, value, tile, limits).filter(|b| b.0 >= least && b.1 <= most);
                let zero_bits = ranges.alignment(f, value, tile).min(ty.bits().into());
                ranges.0[value] = Known { interval: interval.unwrap_or((least, most)), zero_bits };
            }
        }
        ranges
    }

    pub fn interval(&self, value: Value) -> (i64, i64) {
        self.0[value].interval
    }

    pub fn zero_bits(&self, value: Value) -> u32 {
        self.0[value].zero_bits
    }

    fn bounds(&self, f: &Function, value: Value, tile: Tile, limits: &Limits) -> Option<(i64, i64)> {
        let inst = &f[value];
        let arg = |index: usize| self.interval(inst.args[index]);
        match inst.op {
            Op::Const(_) => f.signed_constant(value).map(|constant| (constant, constant)),
            Op::Query(Query::Position(d)) => {
                let d = usize::from(d);
                let span = tile.span()[d] as i64;
                Some((0, (limits.position[d].checked_add(span - 1)? / span) * span - 1))
            }
            Op::Query(Query::PositionEnd(d)) => Some((0, limits.position[usize::from(d)])),
            Op::Query(Query::GroupId(d) | Query::NumGroups(d)) => Some((0, limits.group[usize::from(d)])),
            Op::Query(Query::GlobalSize(_) | Query::GlobalOffset(_)) if limits.global < i64::MAX => {
                Some((0, limits.global))
            }
            Op::Query(Query::BatchLane | Query::SubGroupLane) => Some((0, tile.items() as i64 - 1)),
            Op::Cast(CastOp::SExt) => Some(arg(0)),
            Op::Cast(CastOp::Trunc) if f[inst.args[0]].ty.bits() <= 64 => Some(arg(0)),
            Op::Cast(CastOp::ZExt) if arg(0).0 >= 0 => Some(arg(0)),
            Op::Cast(CastOp::ZExt) => Some((0, f[inst.args[0]].ty.truncate(u64::MAX) as i64)),
            Op::Select => Some((arg(1).0.min(arg(2).0), arg(1).1.max(arg(2).1))),
            Op::Binary(BinaryOp::Or) if inst.flags.contains(Flags::DISJOINT) => {
                binary_bounds(BinaryOp::Add, arg(0), arg(1))
            }
            Op::Binary(op) => binary_bounds(op, arg(0), arg(1)),
            _ => None,
        }
    }

    fn alignment(&self, f: &Function, value: Value, tile: Tile) -> u32 {
        use BinaryOp::*;
        let inst = &f[value];
        let arg = |index: usize| self.zero_bits(inst.args[index]);
        match inst.op {
            Op::Const(bits) => bits.trailing_zeros(),
            Op::Query(Query::Position(d)) if d == tile.along => tile.width.trailing_zeros(),
            Op::Query(Query::BatchLane | Query::SubGroupLane) => tile.width.trailing_zeros(),
            Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt) => arg(0),
            Op::Binary(Add | Sub | Or | Xor) => arg(0).min(arg(1)),
            Op::Binary(And) => arg(0).max(arg(1)),
            Op::Binary(Mul) => arg(0) + arg(1),
            Op::Binary(Shl) => arg(0) + f.constant(inst.args[1]).map_or(0, |by| by.min(64) as u32),
            Op::Binary(LShr | AShr) => {
                f.constant(inst.args[1]).map_or(0, |by| arg(0).saturating_sub(by.min(64) as u32))
            }
            _ => 0,
        }
    }
}

fn binary_bounds(op: BinaryOp, x: (i64, i64), y: (i64, i64)) -> Option<(i64, i64)> {
    use BinaryOp::*;
    let shift = (y.0 == y.1 && (0..63).contains(&y.0)).then_some(y.0);
    match op {
        Add => Some((x.0.checked_add(y.0)?, x.1.checked_add(y.1)?)),
        Sub => Some((x.0.checked_sub(y.1)?, x.1.checked_sub(y.0)?)),
        Mul => {
            let corners =
                [x.0.checked_mul(y.0)?, x.0.checked_mul(y.1)?, x.1.checked_mul(y.0)?, x.1.checked_mul(y.1)?];
            Some((*corners.iter().min()?, *corners.iter().max()?))
        }
        Shl => binary_bounds(Mul, x, (1 << shift?, 1 << shift?)),
        AShr => Some((x.0 >> shift?, x.1 >> shift?)),
        LShr if x.0 >= 0 => Some((x.0 >> shift?, x.1 >> shift?)),
        And | UMin => [x, y].into_iter().filter(|side| side.0 >= 0).map(|side| (0, side.1)).min(),
        URem if y.0 > 0 => Some((0, y.1 - 1)),
        UDiv if x.0 >= 0 && y.0 > 0 => Some((0, x.1 / y.0)),
        SMin => Some((x.0.min(y.0), x.1.min(y.1))),
        SMax => Some((x.0.max(y.0), x.1.max(y.1))),
        _ => None,
    }
}
