//! Guards loads, stores, atomics and copies.

use ferrocl_builtins::STREAMING_COPY;
use ferrocl_ir::{AtomicOp, Builder, CastOp, IntPredicate, Op, Query, Type, Value};

use crate::Checker;
use crate::report::{OUT_OF_BOUNDS, REACHES};
use crate::shadow::{Shadow, Shadows};

/// One range of bytes that an instruction touches.
struct Touch {
    verb: &'static str,
    pointer: Value,
    bytes: Value,
}

fn touches(b: &mut Builder, value: Value) -> Vec<Touch> {
    let inst = b[value].clone();
    let touch = |verb, operand: usize, bytes| Touch { verb, pointer: inst.args[operand], bytes };
    let (verb, ty) = match inst.op {
        Op::Load(_) | Op::Atomic { op: AtomicOp::Load, .. } => ("reads", inst.ty),
        Op::Store(_) | Op::Atomic { .. } => ("writes", b.ty(inst.args[1])),
        Op::Fill { .. } => return vec![touch("writes", 0, inst.args[2])],
        _ if matches!(inst.op, Op::Copy { .. }) || inst.op == Op::Host(&STREAMING_COPY) => {
            return vec![touch("reads", 1, inst.args[2]), touch("writes", 0, inst.args[2])];
        }
        _ => return Vec::new(),
    };
    vec![touch(verb, 0, b.bits(Type::I64, ty.bytes().into()))]
}

/// Whether `bytes` from `offset` on lie within `size`.
fn fits(b: &mut Builder, offset: Value, bytes: Value, size: Value) -> Value {
    if let [Some(offset), Some(bytes), Some(size)] = [offset, bytes, size].map(|value| b.constant(value)) {
        return b.bits(Type::BOOL, offset.checked_add(bytes).is_some_and(|end| end <= size).into());
    }
    let last = b.sub(size, bytes);
    let (is_small, is_near) =
        (b.icmp(IntPredicate::Ule, bytes, size), b.icmp(IntPredicate::Ule, offset, last));
    b.and(is_small, is_near)
}

fn lies_in(b: &mut Builder, touch: &Touch, start: Value, size: Value) -> Value {
    let [address, start] = [touch.pointer, start].map(|pointer| b.cast(CastOp::PtrToInt, pointer, Type::I64));
    let offset = b.sub(address, start);
    fits(b, offset, touch.bytes, size)
}

/// `holds`, or else what `otherwise` finds.
fn or_else(b: &mut Builder, holds: Value, otherwise: impl FnOnce(&mut Builder) -> Value) -> Value {
    match b.constant(holds) {
        Some(0) => otherwise(b),
        Some(_) => holds,
        None => b.if_else(holds, |b| b.int(Type::BOOL, 1), |b| otherwise(b)),
    }
}

impl Checker<'_> {
    /// Gives what is to take the place of `value`, if it is an access that may be out of bounds.
    pub(crate) fn guard_access(
        &mut self,
        b: &mut Builder,
        shadows: &mut Shadows,
        value: Value,
    ) -> Option<Value> {
        let mut is_allowed = b.int(Type::BOOL, 1);
        for touch in touches(b, value) {
            let shadow @ [offset, size, _] = shadows.of(b, self, touch.pointer);
            let is_inside = fits(b, offset, touch.bytes, size);
            let is_sound = or_else(b, is_inside, |b| self.examine(b, &touch, shadow));
            is_allowed = b.and(is_allowed, is_sound);
        }
        if b.constant(is_allowed) == Some(1) {
            return None;
        }
        let inst = b[value].clone();
        let access = |b: &mut Builder| b.emit(inst.op.clone(), inst.ty, &inst.args);
        if inst.ty != Type::VOID {
            return Some(b.if_else(is_allowed, access, |b| b.bits(inst.ty, 0)));
        }
        b.if_then(is_allowed, |b| _ = access(b));
        Some(b.undef(Type::I32))
    }

    /// Looks again at an access that its shadow does not cover, and reports it unless it is sound after all.
    fn examine(&mut self, b: &mut Builder, touch: &Touch, [offset, size, name]: Shadow) -> Value {
        let mut is_sound = b.icmp_imm(IntPredicate::Eq, touch.bytes, 0);
        if self.stray_targets.is_some() && b.constant(name).is_none_or(|name| name == 0) {
            let is_stray = b.icmp_imm(IntPredicate::Eq, name, 0);
            is_sound = b.if_else(is_stray, |b| self.find_stray(b, touch), |_| is_sound);
        }
        or_else(b, is_sound, |b| {
            let mut operands = self.text.witness(b);
            let (verb, address) =
                (self.text.phrase(b, touch.verb.into()), b.cast(CastOp::PtrToInt, touch.pointer, Type::I64));
            operands.extend([verb, address, touch.bytes, offset, size, name]);
            b.emit(Op::Host(&OUT_OF_BOUNDS), Type::VOID, &operands);
            b.int(Type::BOOL, 0)
        })
    }

    /// Whether the bytes lie in the thread's arena, a constant, or any memory of the launch.
    fn find_stray(&self, b: &mut Builder, touch: &Touch) -> Value {
        let [start, end] = [Query::LocalStart, Query::PrivateEnd].map(|query| b.query(query));
        let [low, high] = [start, end].map(|pointer| b.cast(CastOp::PtrToInt, pointer, Type::I64));
        let arena_bytes = b.sub(high, low);
        let mut is_found = lies_in(b, touch, start, arena_bytes);
        for &id in self.stray_targets.iter().flatten() {
            let (start, size) =
                (b.emit(Op::Global(id), Type::PTR, &[]), b.bits(Type::I64, self.globals[id].size));
            let is_there = lies_in(b, touch, start, size);
            is_found = b.or(is_found, is_there);
        }
        or_else(b, is_found, |b| {
            let operands =
                [b.query(Query::Services), b.cast(CastOp::PtrToInt, touch.pointer, Type::I64), touch.bytes];
            let answer = b.emit(Op::Host(&REACHES), Type::I32, &operands);
            b.icmp_imm(IntPredicate::Ne, answer, 0)
        })
    }
}
