//! The instructions of a block, and arithmetic.

use ferrocl_ir::builtin::Stage;
use ferrocl_ir::{BinaryOp, Block, CastOp, Flags, Inst, IntPredicate, Op, Query, Scope, Type, Value};
use smallvec::SmallVec;

use super::{Emitter, Form};
use crate::Error;
use crate::analysis::groups;
use crate::analysis::shape::{Lanes, Shape};

/// The processor overlaps the vectors by itself while each has at most this many operations in a row.
const RUN: usize = 12;
/// An operation on one of the source's own vectors may be several instructions.
const VECTOR_RUN: usize = 4;

type Operands = SmallVec<[Value; 4]>;

impl Emitter<'_, '_> {
    pub(super) fn instructions(&mut self, block: Block) -> Result<(), Error> {
        let source = self.source;
        let groups = groups::find(self.analysis, &self.version.provenance, self.id, block);
        self.may_restart = self.analysis.restartable.contains(block);
        let is_arithmetic = |value: Value| {
            use Op::*;
            matches!(
                source[value].op,
                Unary(_) | Binary(_) | Ternary(_) | ICmp(_) | FCmp(_) | Select | Cast(_) | PtrAdd
            )
        };
        for run in source[block].insts.chunk_by(|&x, &y| is_arithmetic(x) && is_arithmetic(y)) {
            let (value, inst) = (run[0], &source[run[0]]);
            if is_arithmetic(value) {
                run.chunks(if inst.ty.is_vector() { VECTOR_RUN } else { RUN })
                    .for_each(|run| self.arithmetic(run));
                continue;
            }
            self.b.loc = inst.loc;
            match &inst.op {
                Op::Phi(_) => {}
                Op::Load(_) | Op::Store(_) if self.is_uniform(inst.args[0]) => self.uniform_access(value),
                Op::Load(_) | Op::Store(_) => {
                    groups.get(&value).into_iter().for_each(|group| self.access(group))
                }
                &Op::Atomic { op, .. } => self.atomic(value, op),
                // A group stays on one thread.
                &Op::Fence { scope, .. } if scope < Scope::System => {}
                Op::Fence { .. } => _ = self.b.emit(inst.op.clone(), inst.ty, &[]),
                &Op::Barrier(scope) => self.barrier(scope),
                &Op::Call(callee) => self.call(value, callee)?,
                Op::Copy { .. } | Op::Fill { .. } | Op::Host(_) | Op::Describe(_) => self.lane_by_lane(value),
                Op::Builtin(call) if call.stage == Stage::CrossLane => self.cross_lane(value, call),
                &Op::Query(query) => self
                    .define(value, |e, vector| Form { first: Some(e.query(query, vector)), ..Form::EMPTY }),
                Op::Alloca { .. } | Op::Get(_) | Op::Set(_) => {
                    return Err(Error::shape("private memory is not laid out"));
                }
                _ => self.define(value, |e, vector| e.compute(value, vector)),
            }
            // A store that waits for the rest of its group has not happened yet.
            let is_pending = matches!(inst.op, Op::Store(_))
                && !self.is_uniform(inst.args[0])
                && !groups.contains_key(&value);
            self.may_restart &= !inst.op.has_effect() || is_pending;
        }
        Ok(())
    }

    /// One vector at a time, so that few temporaries are alive at once.
    fn arithmetic(&mut self, run: &[Value]) {
        for (vector, &value) in
            (0..self.tile.vectors()).flat_map(|vector| run.iter().map(move |value| (vector, value)))
        {
            if self.shape(value).spread.copy_of(self.tile, vector) == self.forms[value].len() {
                self.b.loc = self.source[value].loc;
                let form = self.compute(value, vector);
                self.forms[value].push(form);
            }
        }
    }

    /// Makes each copy of a value, from the first vector that uses it.
    pub(super) fn define(&mut self, value: Value, mut make: impl FnMut(&mut Self, usize) -> Form) {
        self.forms[value] =
            self.shape(value).spread.vectors(self.tile).map(|vector| make(self, vector)).collect();
    }

    /// The form of a scalar or vector that no rule describes.
    pub(super) fn plain(&self, made: Value) -> Form {
        if self.tile.width > 1 && self.b.ty(made).is_vector() {
            Form { lanes: Some(made), ..Form::EMPTY }
        } else {
            Form { first: Some(made), ..Form::EMPTY }
        }
    }

    fn query(&mut self, query: Query, vector: usize) -> Value {
        let tile = self.tile;
        let (width, columns) = (usize::from(tile.width), usize::from(tile.columns));
        let offset = match query {
            Query::BatchLane => return self.b.int(Type::I64, (vector * width) as i64),
            Query::SubGroupLane => return self.b.int(Type::I64, 0),
            Query::Position(d) if d == tile.along => vector % columns * width,
            Query::Position(d) if d == tile.across => vector / columns,
            _ => return self.context.answer(&mut self.b, query),
        };
        let start = self.context.answer(&mut self.b, query);
        self.b.binary_imm(BinaryOp::Add, start, offset as i64)
    }

    fn compute(&mut self, value: Value, vector: usize) -> Form {
        let (inst, shape) = (&self.source[value], self.shape(value));
        if self.analysis.speculated.contains(value) {
            return self.guess(value, vector);
        }
        let both = |e: &mut Self, all: Value, &arg: &Value| {
            let holds = e.holds(arg, vector);
            e.b.and(all, holds)
        };
        Form {
            first: (shape.lanes != Lanes::Varying).then(|| self.on_first(value, vector)),
            lanes: (!shape.lanes.is_exact()).then(|| self.on_lanes(value, vector)),
            holds: shape.lanes.is_guarded().then(|| {
                let yes = self.b.int(Type::BOOL, 1);
                inst.args.iter().fold(yes, |all, arg| both(self, all, arg))
            }),
        }
    }

    pub(super) fn on_first(&mut self, value: Value, vector: usize) -> Value {
        let inst = &self.source[value];
        let args: Operands = inst.args.iter().map(|&arg| self.first(arg, vector)).collect();
        // Promises about overflow bind only the work-items that use the result.
        let is_active = self.shape(value) == Shape::UNIFORM
            || (self.is_full(self.mask[vector]) && self.analysis.keeps_promises.contains(value));
        self.apply(inst, inst.ty, &args, if is_active { inst.flags } else { inst.flags & Flags::RELAXED })
    }

    pub(super) fn on_lanes(&mut self, value: Value, vector: usize) -> Value {
        let inst = &self.source[value];
        let ty = self.wide(inst.ty);
        let is_long = |arg: Value| self.source[arg].ty == Type::I64;
        let fits = |&arg: &Value| is_long(arg) && self.fits_i32(arg);
        let is_positive = |arg: Value| self.analysis.ranges.interval(arg).0 >= 0;
        let mut op = inst.op.clone();
        let narrowed = match op {
            Op::ICmp(_) | Op::Cast(CastOp::SiToFp) => inst.args.iter().all(fits),
            Op::Cast(CastOp::UiToFp) if fits(&inst.args[0]) && is_positive(inst.args[0]) => {
                op = Op::Cast(CastOp::SiToFp);
                true
            }
            Op::Cast(CastOp::Trunc) if is_long(inst.args[0]) && (2..=32).contains(&inst.ty.bits()) => {
                let low = self.low_half(inst.args[0], vector);
                return self.b.resize(low, inst.ty, false);
            }
            Op::Binary(op) if super::divide::is_division(&inst.op) => {
                let (x, y) = (self.lanes(inst.args[0], vector), self.operand(inst.args[1], vector));
                // Signed conversions are quicker, and a divisor of 2^31 gives the same results as all above it.
                let is_short =
                    inst.ty == Type::I32 && is_positive(inst.args[0]) && self.b.constant(y).is_none();
                let signed = match op {
                    BinaryOp::UDiv if is_short => BinaryOp::SDiv,
                    BinaryOp::URem if is_short => BinaryOp::SRem,
                    _ => return self.divide(op, x, y),
                };
                let y = self.b.binary_imm(BinaryOp::UMin, y, i32::MIN.into());
                return self.divide(signed, x, y);
            }
            _ => false,
        };
        let operand = |(index, &arg): (usize, &Value)| match op {
            Op::Select if index == 0 => self.operand(arg, vector),
            _ if narrowed => self.low_half(arg, vector),
            _ => self.lanes(arg, vector),
        };
        let args: Operands = inst.args.iter().enumerate().map(operand).collect();
        if narrowed {
            self.b.emit(op, ty, &args)
        } else {
            self.apply(inst, ty, &args, inst.flags & Flags::RELAXED)
        }
    }

    fn apply(&mut self, inst: &Inst, ty: Type, args: &[Value], mut flags: Flags) -> Value {
        let mut op = inst.op.clone();
        // The shapes took it for a sum, which must then hold in inactive lanes too.
        if op == Op::Binary(BinaryOp::Or) && inst.flags.contains(Flags::DISJOINT) {
            op = Op::Binary(BinaryOp::Add);
            flags = if flags.is_empty() { flags } else { Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP };
        }
        match op {
            Op::Binary(op) if super::divide::is_division(&inst.op) => self.divide(op, args[0], args[1]),
            Op::Binary(op) if flags.is_empty() => self.b.binary(op, args[0], args[1]),
            _ => {
                let made = self.b.emit(op, ty, args);
                self.b[made].flags = flags;
                made
            }
        }
    }

    pub(super) fn fits_i32(&self, value: Value) -> bool {
        let (low, high) = self.analysis.ranges.interval(value);
        i32::try_from(low).is_ok() && i32::try_from(high).is_ok()
    }

    /// The low 32 bits of each lane of an integer, computed in 32 bits where that is possible.
    pub(super) fn low_half(&mut self, value: Value, vector: usize) -> Value {
        self.low_half_within(value, vector, 5)
    }

    fn low_half_within(&mut self, value: Value, vector: usize, depth: u32) -> Value {
        use BinaryOp::*;
        let (source, inst) = (self.source, &self.source[value]);
        let firm = self.shape(value).lanes.affine().filter(|affine| !affine.guarded);
        if let Some(affine) = firm.filter(|affine| inst.ty.bits() >= u16::from(affine.loose_bits) + 32) {
            let distance = self.analysis.distance(value, vector);
            let first = self.first(value, if distance.is_some() { 0 } else { vector });
            let first = self.b.resize(first, Type::I32, false);
            let lanes = self.ramp(first, affine.stride);
            return self.b.binary_imm(BinaryOp::Add, lanes, distance.unwrap_or(0));
        }
        let is_small_shift = || source.constant(inst.args[1]).is_some_and(|by| by < 32);
        let is_small = |arg: Value| self.fits_i32(arg) && self.analysis.ranges.interval(arg).0 >= 0;
        let op = match inst.op {
            _ if depth == 0 || inst.ty != Type::I64 => None,
            Op::Binary(Or) if inst.flags.contains(Flags::DISJOINT) => Some(Add),
            Op::Binary(op @ (Add | Sub | Mul | And | Or | Xor)) => Some(op),
            Op::Binary(Shl) if is_small_shift() => Some(Shl),
            Op::Binary(op @ (LShr | AShr)) if is_small_shift() && is_small(inst.args[0]) => Some(op),
            Op::Cast(cast @ (CastOp::ZExt | CastOp::SExt)) => {
                let lanes = self.lanes(inst.args[0], vector);
                return self.b.resize(lanes, Type::I32, cast == CastOp::SExt);
            }
            _ => None,
        };
        let Some(op) = op else {
            let lanes = self.lanes(value, vector);
            return self.b.resize(lanes, Type::I32, false);
        };
        let [x, y] = [0, 1].map(|index| self.low_half_within(inst.args[index], vector, depth - 1));
        self.b.binary(op, x, y)
    }

    /// Whether a condition is `wanted` in every active lane. It may say no when the answer is yes.
    pub(super) fn is_surely(&mut self, condition: Value, wanted: bool) -> Value {
        if let Some(sure) = self.is_surely_by_ends(condition, wanted, 4) {
            return self.b.unary(ferrocl_ir::UnaryOp::Freeze, sure);
        }
        let dissent = self.mask_where(condition, !wanted);
        let any = self.any_lane(&dissent);
        self.b.not(any)
    }

    /// Asks only the first and last lane of each vector, where an order holds between them.
    fn is_surely_by_ends(&mut self, condition: Value, wanted: bool, depth: u32) -> Option<Value> {
        use IntPredicate::*;
        let (source, inst) = (self.source, &self.source[condition]);
        let spread = self.shape(condition).spread;
        let mut answers = Vec::new();
        match (&inst.op, &inst.args[..]) {
            _ if self.is_uniform(condition) => {
                answers.extend(spread.vectors(self.tile).map(|v| self.first(condition, v)))
            }
            _ if depth == 0 => return None,
            (&Op::ICmp(predicate), &[x, y]) if !matches!(predicate, Eq | Ne) => {
                let signed = matches!(predicate, Slt | Sle | Sgt | Sge);
                let is_line = |arg: Value| {
                    let affine = self.shape(arg).lanes.affine().filter(|affine| affine.is_exact());
                    source[arg].ty.is_int()
                        && affine.is_some_and(|affine| self.analysis.never_wraps(arg, affine, signed))
                };
                if !is_line(x) || !is_line(y) {
                    return None;
                }
                // One side that stands still is passed at one end only.
                let rises = (self.stride(x) > self.stride(y)) == matches!(predicate, Slt | Sle | Ult | Ule);
                for vector in spread.vectors(self.tile) {
                    let [x, y] = [x, y].map(|arg| {
                        if rises == wanted { self.last(arg, vector) } else { self.first(arg, vector) }
                    });
                    answers.push(self.b.icmp(predicate, x, y));
                }
            }
            (Op::Binary(_) | Op::Select, args) => {
                let (is_and, x, y) = match (&inst.op, args) {
                    (Op::Binary(op @ (BinaryOp::And | BinaryOp::Or)), &[x, y]) => {
                        (*op == BinaryOp::And, x, y)
                    }
                    (Op::Select, &[x, y, no]) if source.constant(no) == Some(0) => (true, x, y),
                    (Op::Select, &[x, yes, y]) if source.constant(yes) == Some(1) => (false, x, y),
                    _ => return None,
                };
                let [x, y] = [x, y].map(|arg| self.is_surely_by_ends(arg, wanted, depth - 1));
                let y = self.b.unary(ferrocl_ir::UnaryOp::Freeze, y?);
                return Some(self.b.binary(
                    if is_and == wanted { BinaryOp::And } else { BinaryOp::Or },
                    x?,
                    y,
                ));
            }
            _ => return None,
        }
        let yes = self.b.int(Type::BOOL, 1);
        Some(answers.into_iter().fold(yes, |all, answer| {
            let agrees = if wanted { answer } else { self.b.not(answer) };
            self.b.and(all, agrees)
        }))
    }

    /// The last lane of an integer, where its stride holds.
    pub(super) fn last(&mut self, value: Value, vector: usize) -> Value {
        let (first, reach) =
            (self.first(value, vector), self.stride(value).wrapping_mul(i64::from(self.tile.width) - 1));
        self.b.binary_imm(BinaryOp::Add, first, reach)
    }
}
