//! Short formulae from memory to memory, in the shapes that a code generator fuses into single instructions.

use super::{Generator, Role};
use crate::ast::{Binary::*, Library::*, Spread::*, *};
use crate::types::{Scalar, Space, Type};

const PATTERNS: [u64; 5] = [
    0x00FF_00FF_00FF_00FF,
    0x5555_5555_5555_5555,
    0x0F0F_0F0F_0F0F_0F0F,
    0xF0F0_F0F0_F0F0_F0F0,
    0xFFFF_0000_FFFF_0000,
];

impl Generator {
    /// Each result has a buffer of its own type, since the store is often fused too.
    pub(super) fn formulae(&mut self, items: usize) -> Vec<Stmt> {
        let outer = std::mem::take(&mut self.scope.sources);
        let mut kind = || if self.chance(20) { self.scalar_type() } else { self.pick(&Scalar::INTEGERS) };
        let (main, other) = (kind(), kind());
        let mut statements = Vec::new();
        for scalar in [main, main, main, other] {
            let input = self.buffer(scalar.into(), items, Space::Global).0.at(self.me(), None);
            statements.push(self.name(input).1);
        }
        for _ in 0..12 {
            let (ty, depth) = (self.pick(&[main, main, main, other]).into(), self.rng.usize(1..4));
            let value = self.value(&ty, Item, depth);
            let (result, definition) = self.name(value);
            let store = Stmt::assign(self.buffer(ty, items, Space::Global).0.at(self.me(), None), result);
            let store =
                if self.chance(25) { Stmt::when(self.condition(Item, 1), vec![store]) } else { store };
            statements.extend([definition, store]);
            // Results soon lose their variety, so few feed later formulae.
            if self.chance(75) {
                self.scope.sources.pop();
            }
        }
        self.scope.sources = outer;
        statements
    }

    fn name(&mut self, value: Expr) -> (Expr, Stmt) {
        let variable = self.local("t#", value.ty.clone());
        self.offer(&variable, Role::Fixed, Item);
        (variable.clone(), Stmt::assign(variable, value))
    }

    pub(super) fn mask(&mut self, scalar: Scalar) -> Expr {
        let bit = 1 << self.rng.u32(..scalar.bits());
        let (pattern, any) = (self.pick(&PATTERNS).into(), self.rng.i128(..));
        Expr::constant(scalar, self.pick(&[pattern, pattern, any, bit, bit - 1, -bit]))
    }

    /// What people write by hand for a blend, a high product, an average, a saturation and the like.
    pub(super) fn idiom(&mut self, scalar: Scalar, spread: Spread, depth: usize) -> Expr {
        let (ty, bits) = (Type::from(scalar), scalar.bits() as usize);
        let (x, y) = (self.value(&ty, spread, depth), self.value(&ty, spread, depth));
        let (mask, wide) =
            (self.mask(scalar), self.pick(&[Scalar::Int, Scalar::Uint, Scalar::Long, Scalar::Ulong]));
        let any = self.rng.usize(1..bits);
        let count = self.pick(&[any, bits / 2, bits - 1, bits]);
        let choose = |test, then: Expr, otherwise: Expr| {
            let promoted = then.ty.scalar().promoted();
            Expr::new(Op::Conditional, promoted, [test, then.cast(promoted), otherwise.cast(promoted)])
        };
        match self.rng.u32(..9) {
            0 => {
                let rest = y.with(And, Expr::new(Op::Complement, scalar.promoted(), [mask.clone()]));
                x.with(And, mask).with(self.pick(&[Or, Or, Add, Xor]), rest)
            }
            1 => x.clone().with(Xor, x.with(Xor, y).with(And, mask)),
            2 => x.cast(wide).with(Mul, y.cast(wide)).with(Shr, Expr::int(count)),
            3 => x.cast(wide).with(Add, y).with(Add, Expr::int(self.rng.usize(..2))).with(Shr, Expr::int(1)),
            4 => {
                let narrow = self.pick(&[Scalar::Char, Scalar::Uchar, Scalar::Short, Scalar::Ushort]);
                let wide = wide.signed();
                let [low, high] =
                    [narrow.lowest(), narrow.highest()].map(|bound| Expr::constant(wide, bound));
                let sum = x.cast(wide).with(self.pick(&[Add, Sub, Mul]), y.cast(wide));
                Expr::new(Op::Library(Clamp), wide, [sum, low, high]).cast(narrow)
            }
            5 => x.with(Shl, Expr::int(any)).with(Or, y.with(Shr, Expr::int(bits - any))),
            6 => choose(x.clone().with(Gt, y.clone()), x.clone().with(Sub, y), Expr::int(0)),
            7 => choose(x.with(And, mask).with(self.pick(&[Eq, Ne, Lt]), Expr::int(0)), y, self.mask(scalar)),
            _ => x.with(Shr, Expr::int(any)).with(And, mask),
        }
    }
}
