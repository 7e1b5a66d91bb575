//! Appends instructions to a function.

use std::ops::{Deref, DerefMut};

use crate::{
    Access, BinaryOp, Block, BlockData, CastOp, Flags, FloatPredicate, Function, IntPredicate, Loc, Op,
    Query, Terminator, TernaryOp, Type, UnaryOp, Value, Variable,
};

/// Operations work on scalars and vectors alike; their operands have one type unless LLVM's rules differ.
pub struct Builder<'f> {
    pub function: &'f mut Function,
    /// Where instructions go.
    pub block: Block,
    /// The place that they are said to come from.
    pub loc: Loc,
}

impl Deref for Builder<'_> {
    type Target = Function;
    fn deref(&self) -> &Function {
        self.function
    }
}

impl DerefMut for Builder<'_> {
    fn deref_mut(&mut self) -> &mut Function {
        self.function
    }
}

macro_rules! operations {
    ($through:ident, $kind:ident, $operands:tt: $($name:ident $op:ident),*) => {
        $(operations!(@one $through, $kind, $name, $op, $operands);)*
    };
    (@one $through:ident, $kind:ident, $name:ident, $op:ident, ($($operand:ident),*)) => {
        pub fn $name(&mut self, $($operand: Value),*) -> Value {
            self.$through($kind::$op, $($operand),*)
        }
    };
}

impl<'f> Builder<'f> {
    /// Starts at the end of the entry block, which it creates in a declaration.
    pub fn new(function: &'f mut Function) -> Builder<'f> {
        if function.is_declaration() {
            function.blocks.push(BlockData::default());
        }
        Builder { function, block: Function::ENTRY, loc: Loc::default() }
    }

    pub fn ty(&self, value: Value) -> Type {
        self[value].ty
    }

    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let placed = !op.is_floating();
        let value = self.function.create(op, ty, args);
        if placed {
            self.function[value].loc = self.loc;
            self.function[self.block].insts.push(value);
        }
        value
    }

    /// A binary operation with promises. Unlike `binary` it is never folded, so they land on no other value.
    pub fn flagged(&mut self, op: BinaryOp, x: Value, y: Value, flags: Flags) -> Value {
        let value = self.emit(Op::Binary(op), self.ty(x), &[x, y]);
        self[value].flags = flags;
        value
    }

    /// These bits in every lane of any type.
    pub fn bits(&mut self, ty: Type, bits: u64) -> Value {
        self.emit(Op::Const(ty.truncate(bits)), ty, &[])
    }

    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.bits(ty, value as u64)
    }

    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        let bits = match ty.bits() {
            16 => half::f16::from_f64(value).to_bits().into(),
            32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        };
        self.bits(ty, bits)
    }

    /// A constant with one lane for each number.
    pub fn int_vector(&mut self, element: Type, lanes: impl IntoIterator<Item = i64>) -> Value {
        let lanes: Box<[u64]> = lanes.into_iter().map(|lane| element.truncate(lane as u64)).collect();
        let ty = element.with_lanes(lanes.len() as u16);
        if lanes.iter().all(|&lane| lane == lanes[0]) {
            return self.bits(ty, lanes[0]);
        }
        self.emit(Op::ConstVector(lanes), ty, &[])
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.emit(Op::Undef, ty, &[])
    }

    pub fn unary(&mut self, op: UnaryOp, x: Value) -> Value {
        self.emit(Op::Unary(op), self.ty(x), &[x])
    }

    pub fn binary(&mut self, op: BinaryOp, x: Value, y: Value) -> Value {
        self.fold(op, x, y).unwrap_or_else(|| self.emit(Op::Binary(op), self.ty(x), &[x, y]))
    }

    /// The identities that generated index and mask arithmetic is full of.
    fn fold(&mut self, op: BinaryOp, x: Value, y: Value) -> Option<Value> {
        use BinaryOp::*;
        let ty = self.ty(x);
        if !ty.is_int() || ty.bits() > 64 {
            return None;
        }
        match (op, self.signed_constant(x), self.signed_constant(y)) {
            (Add, Some(a), Some(b)) => Some(self.int(ty, a.wrapping_add(b))),
            (Sub, Some(a), Some(b)) => Some(self.int(ty, a.wrapping_sub(b))),
            (Mul, Some(a), Some(b)) => Some(self.int(ty, a.wrapping_mul(b))),
            (And, Some(a), Some(b)) => Some(self.int(ty, a & b)),
            (Xor, Some(a), Some(b)) => Some(self.int(ty, a ^ b)),
            (Add | Sub | Or | Xor | Shl | LShr | AShr, _, Some(0))
            | (Mul | UDiv, _, Some(1))
            | (And, _, Some(-1))
            | (And | Mul, Some(0), _) => Some(x),
            (Add | Or | Xor, Some(0), _)
            | (Mul, Some(1), _)
            | (And, Some(-1), _)
            | (And | Mul, _, Some(0)) => Some(y),
            _ => None,
        }
    }

    /// A binary operation whose second operand is an integer constant.
    pub fn binary_imm(&mut self, op: BinaryOp, x: Value, y: i64) -> Value {
        let y = self.int(self.ty(x), y);
        self.binary(op, x, y)
    }

    pub fn ternary(&mut self, op: TernaryOp, x: Value, y: Value, z: Value) -> Value {
        self.emit(Op::Ternary(op), self.ty(x), &[x, y, z])
    }

    operations!(unary, UnaryOp, (x): fneg FNeg, fabs FAbs, sqrt Sqrt, floor Floor, rint Rint);
    operations!(binary, BinaryOp, (x, y): add Add, sub Sub, mul Mul, and And, or Or, xor Xor, shl Shl,
        lshr LShr, ashr AShr, fadd FAdd, fsub FSub, fmul FMul, fdiv FDiv);
    operations!(ternary, TernaryOp, (x, y, z): fma Fma, mul_add MulAdd);

    pub fn not(&mut self, x: Value) -> Value {
        self.binary_imm(BinaryOp::Xor, x, -1)
    }

    pub fn icmp(&mut self, predicate: IntPredicate, x: Value, y: Value) -> Value {
        self.emit(Op::ICmp(predicate), self.ty(x).as_mask(), &[x, y])
    }

    pub fn icmp_imm(&mut self, predicate: IntPredicate, x: Value, y: i64) -> Value {
        let y = self.int(self.ty(x), y);
        self.icmp(predicate, x, y)
    }

    pub fn fcmp(&mut self, predicate: FloatPredicate, x: Value, y: Value) -> Value {
        self.emit(Op::FCmp(predicate), self.ty(x).as_mask(), &[x, y])
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        match self.constant(condition) {
            Some(0) => otherwise,
            Some(_) => then,
            None if then == otherwise => then,
            None => self.emit(Op::Select, self.ty(then), &[condition, then, otherwise]),
        }
    }

    pub fn cast(&mut self, op: CastOp, x: Value, to: Type) -> Value {
        let from = self.ty(x);
        match (op, self.constant(x)) {
            _ if from == to => x,
            (CastOp::Trunc | CastOp::ZExt, Some(bits)) => self.bits(to, bits),
            (CastOp::SExt, Some(bits)) if to.bits() <= 64 => self.int(to, from.sign_extend(bits)),
            (CastOp::FpToSi | CastOp::FpToUi, Some(bits))
                if let Some(whole) = small_whole_part(from, bits) =>
            {
                self.int(to, whole)
            }
            _ => self.emit(Op::Cast(op), to, &[x]),
        }
    }

    pub fn bitcast(&mut self, x: Value, to: Type) -> Value {
        self.cast(CastOp::Bitcast, x, to)
    }

    /// Widens or narrows integers to the width of `element`, keeping the lane count.
    pub fn resize(&mut self, x: Value, element: Type, signed: bool) -> Value {
        let from = self.ty(x);
        let widen = if signed { CastOp::SExt } else { CastOp::ZExt };
        let op = if element.bits() < from.bits() { CastOp::Trunc } else { widen };
        self.cast(op, x, from.with_element(element))
    }

    /// Makes integers of floats. Narrow types go through `int`, which has an instruction and wraps as users expect.
    pub fn whole_part(&mut self, x: Value, to: Type, signed: bool) -> Value {
        let from = self.ty(x);
        let x = if from.bits() < 32 { self.cast(CastOp::FpExt, x, from.with_element(Type::F32)) } else { x };
        let (through, signed) =
            if to.bits() < 32 { (to.with_element(Type::I32), true) } else { (to, signed) };
        let integer = self.cast(if signed { CastOp::FpToSi } else { CastOp::FpToUi }, x, through);
        self.resize(integer, to, false)
    }

    pub fn splat(&mut self, x: Value, lanes: u16) -> Value {
        let ty = self.ty(x).with_lanes(lanes);
        match self[x].op {
            _ if ty == self.ty(x) => x,
            Op::Const(bits) => self.bits(ty, bits),
            Op::Undef => self.undef(ty),
            _ => self.emit(Op::Splat, ty, &[x]),
        }
    }

    /// One lane; a scalar is its own lane 0.
    pub fn extract(&mut self, x: Value, lane: u16) -> Value {
        let ty = self.ty(x).element();
        match &self[x].op {
            _ if ty == self.ty(x) => x,
            &Op::Const(bits) => self.bits(ty, bits),
            Op::ConstVector(lanes) => self.bits(ty, lanes[usize::from(lane)]),
            Op::Splat => self[x].args[0],
            _ => {
                let index = self.int(Type::I32, lane.into());
                self.emit(Op::Extract, ty, &[x, index])
            }
        }
    }

    pub fn insert(&mut self, x: Value, scalar: Value, lane: u16) -> Value {
        if !self.ty(x).is_vector() {
            return scalar;
        }
        let index = self.int(Type::I32, lane.into());
        self.emit(Op::Insert, self.ty(x), &[x, scalar, index])
    }

    pub fn components(&mut self, x: Value) -> Vec<Value> {
        (0..self.ty(x).lanes).map(|lane| self.extract(x, lane)).collect()
    }

    /// The vector of these scalars.
    pub fn vector(&mut self, scalars: &[Value]) -> Value {
        let empty = self.undef(self.ty(scalars[0]).with_lanes(scalars.len() as u16));
        (0..).zip(scalars).fold(empty, |vector, (lane, &scalar)| self.insert(vector, scalar, lane))
    }

    /// Picks from the lanes of `x` and then `y`, which may be scalars; one pick gives a scalar.
    pub fn shuffle(&mut self, x: Value, y: Value, picks: impl IntoIterator<Item = u32>) -> Value {
        let picks: Box<[u32]> = picks.into_iter().collect();
        let ty = self.ty(x);
        let lanes = u32::from(ty.lanes);
        if picks.iter().copied().eq(0..lanes) {
            return x;
        }
        if lanes > 1 && picks.len() > 1 {
            let ty = ty.with_lanes(picks.len() as u16);
            return self.emit(Op::Shuffle(picks), ty, &[x, y]);
        }
        let pick = |&lane: &u32| self.extract(if lane < lanes { x } else { y }, (lane % lanes) as u16);
        let scalars: Vec<Value> = picks.iter().map(pick).collect();
        self.vector(&scalars)
    }

    /// Folds the lanes with an integer operation.
    pub fn reduce(&mut self, op: BinaryOp, x: Value) -> Value {
        let ty = self.ty(x);
        if ty.is_vector() { self.emit(Op::Reduce(op), ty.element(), &[x]) } else { x }
    }

    pub fn any(&mut self, mask: Value) -> Value {
        self.reduce(BinaryOp::Or, mask)
    }

    pub fn all(&mut self, mask: Value) -> Value {
        self.reduce(BinaryOp::And, mask)
    }

    pub fn ptr_add(&mut self, pointer: Value, bytes: Value) -> Value {
        if self.constant(bytes) == Some(0) {
            return pointer;
        }
        self.emit(Op::PtrAdd, self.ty(pointer), &[pointer, bytes])
    }

    pub fn ptr_offset(&mut self, pointer: Value, bytes: i64) -> Value {
        let bytes = self.int(self.ty(pointer).as_int(), bytes);
        self.ptr_add(pointer, bytes)
    }

    pub fn alloca(&mut self, size: u64, align: u32) -> Value {
        self.emit(Op::Alloca { size, align }, Type::PTR, &[])
    }

    pub fn load(&mut self, ty: Type, pointer: Value, align: u32) -> Value {
        self.emit(Op::Load(Access::aligned(align)), ty, &[pointer])
    }

    pub fn store(&mut self, pointer: Value, value: Value, align: u32) {
        self.emit(Op::Store(Access::aligned(align)), Type::VOID, &[pointer, value]);
    }

    pub fn query(&mut self, query: Query) -> Value {
        self.emit(Op::Query(query), query.ty(), &[])
    }

    /// A new variable that holds `initial` from here on.
    pub fn variable(&mut self, initial: Value) -> Variable {
        let ty = self.ty(initial);
        let variable = self.variables.push(ty);
        self.set(variable, initial);
        variable
    }

    pub fn get(&mut self, variable: Variable) -> Value {
        self.emit(Op::Get(variable), self.variables[variable], &[])
    }

    pub fn set(&mut self, variable: Variable, value: Value) {
        self.emit(Op::Set(variable), Type::VOID, &[value]);
    }

    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// Ends the current block. Set `block` before emitting more.
    pub fn terminate(&mut self, terminator: Terminator) {
        self.function[self.block].terminator = terminator;
    }

    pub fn jump(&mut self, target: Block) {
        self.terminate(Terminator::Jump(target));
    }

    pub fn branch(&mut self, condition: Value, then: Block, otherwise: Block) {
        self.terminate(Terminator::Branch(condition, [then, otherwise]));
    }

    /// Jumps to `target` and goes on there.
    pub fn enter(&mut self, target: Block) {
        self.jump(target);
        self.block = target;
    }

    /// Runs `body` where the scalar `condition` holds. Results leave through variables.
    pub fn if_then(&mut self, condition: Value, body: impl FnOnce(&mut Self)) {
        match self.constant(condition) {
            Some(0) => {}
            Some(_) => body(self),
            None => {
                let (then, after) = (self.new_block(), self.new_block());
                self.branch(condition, then, after);
                self.block = then;
                body(self);
                self.enter(after);
            }
        }
    }

    pub fn if_else(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Value,
        otherwise: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let (yes, no, after) = (self.new_block(), self.new_block(), self.new_block());
        self.branch(condition, yes, no);
        self.block = yes;
        let (first, first_end) = (then(self), self.block);
        self.jump(after);
        self.block = no;
        let (second, second_end) = (otherwise(self), self.block);
        self.enter(after);
        self.emit(Op::Phi(vec![first_end, second_end]), self.ty(first), &[first, second])
    }

    /// Runs `body` once, and again while it gives true.
    pub fn repeat(&mut self, body: impl FnOnce(&mut Self) -> Value) {
        let (header, after) = (self.new_block(), self.new_block());
        self.enter(header);
        let again = body(self);
        self.branch(again, header, after);
        self.block = after;
    }

    /// Runs `body` for `start`, `start + step` and so on below `end`, compared without sign.
    pub fn for_range(&mut self, start: Value, end: Value, step: Value, body: impl FnOnce(&mut Self, Value)) {
        let counter = self.variable(start);
        let entered = self.icmp(IntPredicate::Ult, start, end);
        self.if_then(entered, |b| {
            b.repeat(|b| {
                let index = b.get(counter);
                body(b, index);
                let next = b.add(index, step);
                b.set(counter, next);
                b.icmp(IntPredicate::Ult, next, end)
            });
        });
    }
}

/// The whole part of a `float` or `double`, if `int` and `uint` both hold it.
fn small_whole_part(ty: Type, bits: u64) -> Option<i64> {
    let value = if ty.bits() == 32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) };
    (0.0..=i32::MAX.into()).contains(&value).then_some(value as i64)
}
