//! Atomics: unlocked where one thread owns the memory, and merged where the lanes share an address.
//! Lanes take effect in rising order, which the work-group collectives rely on.

use ferrocl_ir::{
    Access, AtomicOp, BinaryOp, Builder, FloatPredicate, IntPredicate, Op, Ordering, Type, UnaryOp, Value,
};

use super::Emitter;
use super::memory::Transfer;
use crate::analysis::shape::{Shape, Spread};
use crate::setup::RemarkKind;

/// The operation by which several operands become one.
fn merging(op: AtomicOp) -> Option<BinaryOp> {
    Some(match op {
        AtomicOp::Add | AtomicOp::Sub => BinaryOp::Add,
        AtomicOp::And => BinaryOp::And,
        AtomicOp::Or => BinaryOp::Or,
        AtomicOp::Xor => BinaryOp::Xor,
        AtomicOp::SMin => BinaryOp::SMin,
        AtomicOp::SMax => BinaryOp::SMax,
        AtomicOp::UMin => BinaryOp::UMin,
        AtomicOp::UMax => BinaryOp::UMax,
        _ => return None,
    })
}

/// The operand with which an integer atomic of this many bits changes nothing.
pub fn identity(op: AtomicOp, bits: u16) -> u64 {
    let ones = Type::int(bits).truncate(u64::MAX);
    match op {
        AtomicOp::And | AtomicOp::UMin => ones,
        AtomicOp::SMin => ones >> 1,
        AtomicOp::SMax => ones ^ (ones >> 1),
        _ => 0,
    }
}

/// What memory that held `old` holds afterwards.
fn updated(b: &mut Builder, op: AtomicOp, old: Value, operands: &[Value]) -> Value {
    match (op, merging(op)) {
        (AtomicOp::Sub, _) => b.sub(old, operands[0]),
        (_, Some(op)) => b.binary(op, old, operands[0]),
        (AtomicOp::FAdd, _) => b.fadd(old, operands[0]),
        (AtomicOp::FMin | AtomicOp::FMax, _) => {
            let wins = if op == AtomicOp::FMin { FloatPredicate::Olt } else { FloatPredicate::Ogt };
            let (wins, is_nan) = (b.fcmp(wins, operands[0], old), b.fcmp(FloatPredicate::Uno, old, old));
            let replaces = b.or(wins, is_nan);
            b.select(replaces, operands[0], old)
        }
        (AtomicOp::CompareExchange, _) => {
            let matches = b.icmp(IntPredicate::Eq, old, operands[0]);
            b.select(matches, operands[1], old)
        }
        _ => operands[0],
    }
}

#[derive(Clone)]
struct Update {
    atomic: Op,
    op: AtomicOp,
    ty: Type,
    is_unshared: bool,
}

impl Update {
    /// Such updates soon stop changing anything, and then need not take the cache line from other threads.
    fn soon_settles(&self) -> bool {
        matches!(self.atomic, Op::Atomic { order: Ordering::Relaxed, .. })
            && !matches!(merging(self.op), None | Some(BinaryOp::Add | BinaryOp::Xor))
    }

    fn emit(&self, b: &mut Builder, pointer: Value, operands: &[Value]) -> Value {
        let Update { op, ty, .. } = *self;
        let locked = |b: &mut Builder| b.emit(self.atomic.clone(), ty, &[&[pointer], operands].concat());
        if self.is_unshared {
            let old = if op == AtomicOp::Store { b.undef(ty) } else { b.load(ty, pointer, ty.bytes()) };
            if op != AtomicOp::Load {
                let new = updated(b, op, old, operands);
                b.store(pointer, new, b.ty(new).bytes());
            }
            return old;
        }
        let Op::Atomic { order, scope, .. } = self.atomic else { return locked(b) };
        if !self.soon_settles() {
            return locked(b);
        }
        let seen = b.emit(Op::Atomic { op: AtomicOp::Load, order, scope }, ty, &[pointer]);
        let new = updated(b, op, seen, operands);
        let changes = b.icmp(IntPredicate::Ne, new, seen);
        b.if_else(changes, locked, |_| seen)
    }
}

impl Emitter<'_, '_> {
    pub(super) fn atomic(&mut self, value: Value, op: AtomicOp) {
        let inst = &self.source[value];
        let pointer = inst.args[0];
        let is_unshared = self.version.provenance.class(self.id, pointer).is_unshared();
        let update = Update { atomic: inst.op.clone(), op, ty: inst.ty, is_unshared };
        let spread = self.shape(value).spread;
        let merges = merging(op).filter(|_| self.tile.width > 1);
        if let Some(merge) = merges.filter(|_| self.is_uniform(pointer)) {
            return self.merged_atomic(value, &update, merge);
        }
        let is_unused = self.analysis.uses[value] == 0;
        if matches!(op, AtomicOp::FMin | AtomicOp::FMax)
            && is_unused
            && self.tile.width > 1
            && self.is_uniform(pointer)
        {
            return self.merged_extreme(value, &update);
        }
        if op == AtomicOp::FAdd && is_unused && self.tile.width > 1 && self.shape(pointer) == Shape::UNIFORM {
            return self.merged_sum(value, &update);
        }
        let lanes = self.shape(pointer).lanes;
        let is_row = lanes.affine().is_some_and(|affine| affine.stride == i64::from(inst.ty.bytes()));
        self.define(value, |e, vector| {
            let mask = e.mask_of(spread, vector);
            let operands: Vec<Value> = inst.args[1..].iter().map(|&arg| e.operand(arg, vector)).collect();
            let one_by_one = |e: &mut Self| {
                e.remark(RemarkKind::LaneByLane);
                let places = e.places(pointer, vector);
                let ty = if is_unused { Type::VOID } else { inst.ty };
                // Locked instructions wait for their cache lines one after the other, and these all at once.
                if !is_unshared
                    && !matches!(op, AtomicOp::Load)
                    && !update.soon_settles()
                    && e.version.setup.thorough
                {
                    e.by_lane(mask, Type::VOID, &[places.offsets], |b, offset| {
                        let address = places.at(b, offset[0]);
                        b.emit(Op::Claim, Type::VOID, &[address])
                    });
                }
                let inputs = [&[places.offsets], &operands[..]].concat();
                let results = e.by_lane(mask, ty, &inputs, |b, shares| {
                    let address = places.at(b, shares[0]);
                    update.emit(b, address, &shares[1..])
                });
                if ty == inst.ty { results } else { e.b.undef(e.wide(inst.ty)) }
            };
            let result = if e.is_uniform(value) {
                let address = e.first(pointer, vector);
                let address = e.safe_address(address, spread, vector);
                update.emit(&mut e.b, address, &operands)
            } else if is_row && is_unshared && merges.is_some() {
                let (start, holds) = e.start_of(pointer, spread, vector);
                let operand = e.lanes(inst.args[1], vector);
                e.choose(
                    holds,
                    |e| vec![e.update_row(&update, start, operand, mask)],
                    |e| vec![one_by_one(e)],
                )[0]
            } else {
                one_by_one(e)
            };
            e.plain(result)
        });
    }

    fn update_row(&mut self, update: &Update, start: Value, operand: Value, mask: Value) -> Value {
        let access = Access::aligned(update.ty.bytes());
        let load = Transfer {
            element: update.ty,
            access,
            mask,
            is_unshared: true,
            stays_in_arena: false,
            used: vec![true],
            stored: None,
        };
        let old = self.in_a_row(&load, start, 1)[0];
        let new = updated(&mut self.b, update.op, old, &[operand]);
        self.in_a_row(&Transfer { stored: Some(vec![Some(new)]), ..load }, start, 1);
        old
    }

    /// One update for all the lanes that share an address. Each lane sees the operands of those before it.
    fn merged_atomic(&mut self, value: Value, update: &Update, merge: BinaryOp) {
        let (inst, tile) = (&self.source[value], self.tile);
        let (pointer, operand) = (inst.args[0], inst.args[1]);
        let spread = self.shape(pointer).spread;
        let neutral = self.b.bits(self.wide(inst.ty), identity(update.op, inst.ty.bits()));
        let mut results = vec![self.plain(neutral); tile.vectors()];
        for leader in spread.vectors(tile) {
            let shares = |&vector: &usize| spread.copy_of(tile, vector) == spread.copy_of(tile, leader);
            let sharing: Vec<usize> = (0..tile.vectors()).filter(shares).collect();
            let active = |&vector: &usize| {
                let lanes = self.lanes(operand, vector);
                self.b.select(self.mask[vector], lanes, neutral)
            };
            let operands: Vec<Value> = sharing.iter().map(active).collect();
            let total = if merge == BinaryOp::Add
                && self.shape(operand).spread == Spread::NONE
                && self.is_uniform(operand)
            {
                let (each, count) = (self.first(operand, 0), self.count_active(&sharing));
                let count = self.b.resize(count, inst.ty, false);
                self.b.mul(each, count)
            } else {
                let all =
                    operands[1..].iter().fold(operands[0], |all, &lanes| self.b.binary(merge, all, lanes));
                self.b.reduce(merge, all)
            };
            let address = self.first(pointer, leader);
            let address = self.safe_address(address, spread, leader);
            let old = update.emit(&mut self.b, address, &[total]);
            let b = &mut self.b;
            let (mut before, width) = (b.splat(old, tile.width), u32::from(tile.width));
            for (vector, lanes) in sharing.into_iter().zip(operands) {
                let shifted =
                    |b: &mut Builder, lanes, by: u32| b.shuffle(neutral, lanes, width - by..2 * width - by);
                let inclusive = (0..width.ilog2()).fold(lanes, |sums, step| {
                    let earlier = shifted(b, sums, 1 << step);
                    b.binary(merge, sums, earlier)
                });
                let exclusive = shifted(b, inclusive, 1);
                results[vector].lanes = Some(updated(b, update.op, before, &[exclusive]));
                let whole = b.shuffle(inclusive, inclusive, (0..width).map(|_| width - 1));
                before = updated(b, update.op, before, &[whole]);
            }
        }
        self.forms[value] = results.into();
    }

    /// One swap for the whole batch. Floats do not associate, so each lane is still added to the running total.
    fn merged_sum(&mut self, value: Value, update: &Update) {
        let inst = &self.source[value];
        let Op::Atomic { order, scope, .. } = inst.op else { return };
        let (address, neutral) = (self.first(inst.args[0], 0), self.b.float(self.wide(inst.ty), -0.0));
        let mut amounts = Vec::new();
        for vector in 0..self.tile.vectors() {
            let lanes = self.lanes(inst.args[1], vector);
            let active = self.b.select(self.mask[vector], lanes, neutral);
            amounts.extend(self.b.components(active));
        }
        let (b, bits) = (&mut self.b, inst.ty.as_int());
        let atomic = |op, order| Update { atomic: Op::Atomic { op, order, scope }, op, ty: bits, ..*update };
        b.repeat(|b| {
            let old = atomic(AtomicOp::Load, Ordering::Relaxed).emit(b, address, &[]);
            let start = b.bitcast(old, inst.ty);
            let sum = amounts.iter().fold(start, |sum, &amount| b.fadd(sum, amount));
            let new = b.bitcast(sum, bits);
            let seen = atomic(AtomicOp::CompareExchange, order).emit(b, address, &[old, new]);
            b.icmp(IntPredicate::Ne, seen, old)
        });
    }

    /// The least or greatest float of each vector, found in the order of the lanes so that the first zero wins.
    fn merged_extreme(&mut self, value: Value, update: &Update) {
        let (inst, width) = (&self.source[value], u32::from(self.tile.width));
        let spread = self.shape(value).spread;
        for vector in spread.vectors(self.tile) {
            let (lanes, loser) =
                (self.lanes(inst.args[1], vector), self.b.float(self.wide(inst.ty), f64::NAN));
            let b = &mut self.b;
            let active = b.select(self.mask[vector], lanes, loser);
            let best = (0..width.ilog2()).fold(active, |best, step| {
                let later = b.shuffle(best, best, (0..width).map(|lane| lane ^ (1 << step)));
                updated(b, update.op, best, &[later])
            });
            let (best, address) = (b.extract(best, 0), self.first(inst.args[0], vector));
            let address = self.safe_address(address, spread, vector);
            update.emit(&mut self.b, address, &[best]);
        }
    }

    fn count_active(&mut self, vectors: &[usize]) -> Value {
        let zero = self.b.int(Type::I64, 0);
        vectors.iter().fold(zero, |count, &vector| {
            let bits = self.mask_bits(self.mask[vector]);
            let more = self.b.unary(UnaryOp::Popcount, bits);
            self.b.add(count, more)
        })
    }
}
