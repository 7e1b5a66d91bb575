//! Values with operators, so that an emitter reads like the formula that it emits.

use std::cell::{Cell, RefCell};
use std::{mem, ops};

use cranelift_entity::PrimaryMap;
use ferrocl_abi::isa::Isa;
use ferrocl_ir::builtin::Environment;
use ferrocl_ir::{
    BinaryOp, Block, Builder, CastOp, Flags, FloatPredicate, Function, Global, GlobalId, IntPredicate, Loc,
    Op, Type, UnaryOp, Value,
};

use crate::coefficients::Numbers;

/// How much error a function may trade for speed. Only `float` has any but `Full`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Accuracy {
    Full,
    /// The bounds of `-cl-unsafe-math-optimizations`.
    Relaxed,
    /// 8192 ulp, and denormals may count as zero.
    Half,
    Native,
}

/// Holds the function under construction, so that any number of values can append to it.
pub struct Emitter {
    function: RefCell<Function>,
    block: Cell<Block>,
    loc: Loc,
    pub globals: RefCell<PrimaryMap<GlobalId, Global>>,
    pub isa: Isa,
    accuracy: Cell<Accuracy>,
}

impl Emitter {
    /// Emits `body` of `args` where `b` stands.
    pub fn run(
        b: &mut Builder,
        environment: &mut Environment,
        accuracy: Accuracy,
        args: &[Value],
        body: impl for<'e> FnOnce(&[Val<'e>]) -> Val<'e>,
    ) -> Value {
        let emitter = Emitter {
            function: RefCell::new(mem::replace(b.function, Function::new("", &[], Type::VOID))),
            block: Cell::new(b.block),
            loc: b.loc,
            globals: RefCell::new(mem::take(environment.globals)),
            isa: environment.isa,
            accuracy: Cell::new(accuracy),
        };
        let args: Vec<Val> = args.iter().map(|&id| Val { emitter: &emitter, id }).collect();
        let result = body(&args).id;
        b.block = emitter.block.get();
        *b.function = emitter.function.into_inner();
        *environment.globals = emitter.globals.into_inner();
        result
    }

    /// Emits one step at another accuracy.
    pub fn at<T>(&self, accuracy: Accuracy, step: impl FnOnce() -> T) -> T {
        let outer = self.accuracy.replace(accuracy);
        let result = step();
        self.accuracy.set(outer);
        result
    }

    /// Lends out a builder. `build` must not use a `Val`'s methods.
    pub fn with<T>(&self, build: impl FnOnce(&mut Builder) -> T) -> T {
        let mut function = self.function.borrow_mut();
        let mut b = Builder { function: &mut function, block: self.block.get(), loc: self.loc };
        let result = build(&mut b);
        self.block.set(b.block);
        result
    }
}

/// Floats, integers or a mask, in any number of lanes.
#[derive(Clone, Copy)]
pub struct Val<'e> {
    pub emitter: &'e Emitter,
    pub id: Value,
}

/// A value, or a literal that takes the type of the value beside it.
pub trait Operand<'e>: Copy {
    fn beside(self, other: Val<'e>) -> Val<'e>;
}

impl<'e> Operand<'e> for Val<'e> {
    fn beside(self, _: Val<'e>) -> Val<'e> {
        self
    }
}

impl<'e> Operand<'e> for f64 {
    fn beside(self, other: Val<'e>) -> Val<'e> {
        other.build(|b| b.float(b.ty(other.id), self))
    }
}

impl<'e> Operand<'e> for i32 {
    fn beside(self, other: Val<'e>) -> Val<'e> {
        other.build(|b| b.int(b.ty(other.id), self.into()))
    }
}

macro_rules! operators {
    ($($trait:ident $name:ident: $float:ident $int:ident,)*) => {$(
        impl<'e, T: Operand<'e>> ops::$trait<T> for Val<'e> {
            type Output = Val<'e>;
            fn $name(self, other: T) -> Val<'e> {
                self.binary(if self.ty().is_float() { BinaryOp::$float } else { BinaryOp::$int }, other)
            }
        }
        impl<'e> ops::$trait<Val<'e>> for f64 {
            type Output = Val<'e>;
            fn $name(self, other: Val<'e>) -> Val<'e> {
                ops::$trait::$name(self.beside(other), other)
            }
        }
    )*};
}

operators! {
    Add add: FAdd Add,
    Sub sub: FSub Sub,
    Mul mul: FMul Mul,
    Div div: FDiv SDiv,
    BitAnd bitand: And And,
    BitOr bitor: Or Or,
    BitXor bitxor: Xor Xor,
    Shl shl: Shl Shl,
    Shr shr: LShr LShr,
}

impl<'e> ops::Neg for Val<'e> {
    type Output = Val<'e>;
    fn neg(self) -> Val<'e> {
        if self.ty().is_float() { self.unary(UnaryOp::FNeg) } else { self.constant(0) - self }
    }
}

impl<'e> ops::Not for Val<'e> {
    type Output = Val<'e>;
    fn not(self) -> Val<'e> {
        self.build(|b| b.not(self.id))
    }
}

macro_rules! comparisons {
    ($($name:ident: $float:ident $int:ident,)*) => {$(
        pub fn $name(self, other: impl Operand<'e>) -> Val<'e> {
            let other = other.beside(self).id;
            self.build(|b| match b.ty(other).is_float() {
                true => b.fcmp(FloatPredicate::$float, self.id, other),
                false => b.icmp(IntPredicate::$int, self.id, other),
            })
        }
    )*};
}

macro_rules! unary {
    ($($name:ident: $op:ident,)*) => {$(
        pub fn $name(self) -> Val<'e> {
            self.unary(UnaryOp::$op)
        }
    )*};
}

impl<'e> Val<'e> {
    comparisons! { lt: Olt Slt, le: Ole Sle, gt: Ogt Sgt, ge: Oge Sge, eq: Oeq Eq, ne: Une Ne, }
    unary! { abs: FAbs, sqrt: Sqrt, floor: Floor, ceil: Ceil, trunc: Trunc, rint: Rint, }

    pub fn build(self, build: impl FnOnce(&mut Builder) -> Value) -> Val<'e> {
        Val { id: self.emitter.with(build), ..self }
    }

    pub fn ty(self) -> Type {
        self.emitter.with(|b| b.ty(self.id))
    }

    pub fn accuracy(self) -> Accuracy {
        self.emitter.accuracy.get()
    }

    pub fn is_double(self) -> bool {
        self.ty().bits() == 64
    }

    /// Whichever of the two goes with this value's precision.
    pub fn by_precision<T>(self, single: T, double: T) -> T {
        if self.is_double() { double } else { single }
    }

    pub fn numbers(self, numbers: Numbers) -> &'static [f64] {
        self.by_precision(numbers.single, numbers.double)
    }

    /// How many bits follow the binary point.
    pub fn fraction_bits(self) -> i32 {
        self.by_precision(23, 52)
    }

    pub fn constant(self, value: impl Operand<'e>) -> Val<'e> {
        value.beside(self)
    }

    fn unary(self, op: UnaryOp) -> Val<'e> {
        self.build(|b| b.unary(op, self.id))
    }

    pub fn binary(self, op: BinaryOp, other: impl Operand<'e>) -> Val<'e> {
        let other = other.beside(self).id;
        self.build(|b| b.binary(op, self.id, other))
    }

    /// `self * factor + addend`, with one rounding or two.
    pub fn mad(self, factor: impl Operand<'e>, addend: impl Operand<'e>) -> Val<'e> {
        let (factor, addend) = (factor.beside(self).id, addend.beside(self).id);
        self.build(|b| b.mul_add(self.id, factor, addend))
    }

    /// `other` in the lanes of `mask`, and this value in the rest.
    pub fn unless(self, mask: Val<'e>, other: impl Operand<'e>) -> Val<'e> {
        let other = other.beside(self).id;
        self.build(|b| b.select(mask.id, other, self.id))
    }

    /// This value in the lanes of `mask`, and `other` in the rest.
    pub fn only_if(self, mask: Val<'e>, other: impl Operand<'e>) -> Val<'e> {
        other.beside(self).unless(mask, self)
    }

    /// A NaN stays a NaN, here and in `at_least` and `within`.
    pub fn at_most(self, limit: impl Operand<'e>) -> Val<'e> {
        self.unless(self.gt(limit), limit)
    }

    pub fn at_least(self, limit: impl Operand<'e>) -> Val<'e> {
        self.unless(self.lt(limit), limit)
    }

    pub fn within(self, limit: f64) -> Val<'e> {
        self.at_most(limit).at_least(-limit)
    }

    /// Like `at_most`, but a NaN becomes the limit.
    pub fn capped(self, limit: f64) -> Val<'e> {
        self.only_if(self.lt(limit), limit)
    }

    pub fn unsigned_ge(self, other: Val<'e>) -> Val<'e> {
        self.build(|b| b.icmp(IntPredicate::Uge, self.id, other.id))
    }

    pub fn is_nan(self) -> Val<'e> {
        self.ne(self)
    }

    pub fn is_finite(self) -> Val<'e> {
        self.abs().lt(f64::INFINITY)
    }

    /// Whether a whole number is odd.
    pub fn is_odd(self) -> Val<'e> {
        let half = self * 0.5;
        half.floor().lt(half)
    }

    pub fn cast(self, op: CastOp, element: Type) -> Val<'e> {
        self.build(|b| b.cast(op, self.id, b.ty(self.id).with_element(element)))
    }

    /// Floats or signed integers as floats of this element type.
    pub fn to_float(self, element: Type) -> Val<'e> {
        let op = match self.ty() {
            ty if ty.is_int() => CastOp::SiToFp,
            ty if ty.bits() < element.bits() => CastOp::FpExt,
            _ => CastOp::FpTrunc,
        };
        self.cast(op, element)
    }

    pub fn to_int(self) -> Val<'e> {
        self.cast(CastOp::FpToSi, Type::I32)
    }

    pub fn to_bits(self) -> Val<'e> {
        self.cast(CastOp::Bitcast, self.ty().as_int())
    }

    /// The floats that have these bits.
    pub fn reinterpreted(self) -> Val<'e> {
        self.cast(CastOp::Bitcast, Type::float(self.ty().bits()))
    }

    /// A float with only the bits of `mask` kept.
    pub fn masked(self, mask: u64) -> Val<'e> {
        let bits = self.to_bits();
        (bits & bits.build(|b| b.bits(b.ty(bits.id), mask))).reinterpreted()
    }

    pub fn copysign(self, sign: Val<'e>) -> Val<'e> {
        self.binary(BinaryOp::CopySign, sign)
    }

    /// Negated where `sign` has its sign bit set.
    pub fn times_sign(self, sign: Val<'e>) -> Val<'e> {
        (self.to_bits() ^ sign.masked(1 << (sign.ty().bits() - 1)).to_bits()).reinterpreted()
    }

    /// Negated where the integers `count`, of the same width, are odd.
    pub fn alternated(self, count: Val<'e>) -> Val<'e> {
        (self.to_bits() ^ (count << i32::from(self.ty().bits() - 1))).reinterpreted()
    }

    pub fn polynomial(self, coefficients: &[f64]) -> Val<'e> {
        let horner = |x: Val<'e>, terms: &mut dyn DoubleEndedIterator<Item = &f64>| {
            let terms = terms.rev().map(|&term| x.constant(term));
            terms.reduce(|sum, term| sum.mad(x, term)).unwrap_or_else(|| x.constant(0.0))
        };
        if coefficients.len() < 8 {
            return horner(self, &mut coefficients.iter());
        }
        // Two chains halve the latency. The largest term comes last, so that it is rounded once.
        let square = self * self;
        let [low, high] = [1, 2].map(|first| horner(square, &mut coefficients[first..].iter().step_by(2)));
        high.mad(self, low).mad(self, coefficients[0])
    }

    pub fn scaled_polynomial(self, coefficients: &[f64], factor: f64) -> Val<'e> {
        self.polynomial(&coefficients.iter().map(|term| term * factor).collect::<Vec<f64>>())
    }

    /// `self * P(self^2)` for a polynomial that starts with 1.
    pub fn odd_series(self, square: Val<'e>, coefficients: &[f64]) -> Val<'e> {
        (self * square).mad(square.polynomial(&coefficients[1..]), self)
    }

    /// Like `unless`, but `other` runs only when some lane needs it.
    pub fn unless_rarely(self, mask: Val<'e>, other: impl FnOnce() -> Val<'e>) -> Val<'e> {
        let [result] = Val::all_unless_rarely([self], mask, || [other()]);
        result
    }

    pub fn all_unless_rarely<const N: usize>(
        usual: [Val<'e>; N],
        mask: Val<'e>,
        others: impl FnOnce() -> [Val<'e>; N],
    ) -> [Val<'e>; N] {
        let (before, after) = mask.emitter.with(|b| {
            let (before, rare, after) = (b.block, b.new_block(), b.new_block());
            let any = b.any(mask.id);
            b[any].flags |= Flags::RARELY_TRUE;
            b.branch(any, rare, after);
            b.block = rare;
            (before, after)
        });
        let others = others();
        let merged: [Val; N] = std::array::from_fn(|i| usual[i].unless(mask, others[i]));
        let rare_end = mask.emitter.block.get();
        mask.emitter.with(|b| b.enter(after));
        std::array::from_fn(|i| {
            let ids = [usual[i].id, merged[i].id];
            mask.build(|b| b.emit(Op::Phi(vec![before, rare_end]), b.ty(ids[0]), &ids))
        })
    }
}
