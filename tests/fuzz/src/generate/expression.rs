//! Values, indices and conditions. Each function takes the narrowest spread that its result may have.

use super::{Generator, Role};
use crate::ast::{Binary::*, Library::*, Query::*, Spread::*, *};
use crate::types::{Scalar, Type};

const COMPARISONS: [Binary; 8] = [Lt, Lt, Le, Gt, Ge, Ge, Eq, Ne];

impl Generator {
    /// A constant of any type but a pointer.
    pub(super) fn literal(&mut self, ty: &Type) -> Expr {
        let parts = match ty {
            Type::Number(scalar, 1) => {
                let value = match self.rng.u32(..10) {
                    _ if scalar.is_real() => self.rng.i128(-40..80),
                    0 => self.pick(&[scalar.lowest(), scalar.highest(), scalar.highest() - 3, -1]),
                    1 => self.rng.i128(..),
                    2 => (1 << self.rng.u32(..scalar.bits())) - self.rng.i128(0..2),
                    _ => self.rng.i128(-2..12),
                };
                return Expr::constant(*scalar, value);
            }
            Type::Number(scalar, lanes) => {
                vec![Type::from(*scalar); if self.chance(50) { 1 } else { *lanes }]
            }
            Type::Array(element, len) => vec![Type::clone(element); *len],
            Type::Record(record) if record.is_union => record.fields[..1].to_vec(),
            Type::Record(record) => record.fields.clone(),
            Type::Pointer(..) => unreachable!("pointers have no constants"),
        };
        Expr::new(Op::List, ty.clone(), parts.iter().map(|part| self.literal(part)).collect::<Vec<_>>())
    }

    pub(super) fn small_constant(&mut self) -> Expr {
        Expr::int(self.pick(&[1, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5, 7, 8, 15, 16, 32]))
    }

    /// An id, a size or a counter.
    pub(super) fn small(&mut self, spread: Spread) -> Expr {
        if self.chance(15) {
            let mut queries = vec![(GlobalId, Item), (GlobalSize, WorkGroup), (GlobalOffset, WorkGroup)];
            if self.features.groups {
                queries.extend([
                    (LocalId, Item),
                    (LocalId, Item),
                    (LocalSize, WorkGroup),
                    (GroupId, WorkGroup),
                    (NumGroups, WorkGroup),
                ]);
            }
            if self.program.sub_group_size.is_some() {
                queries.extend([
                    (SubGroupLocalId, Item),
                    (SubGroupId, SubGroup),
                    (SubGroupSize, SubGroup),
                    (NumSubGroups, WorkGroup),
                ]);
            }
            queries.retain(|(_, shared)| *shared <= spread);
            let axis = if self.chance(95) { self.rng.usize(..self.program.grid.dimensions) } else { 2 };
            return Expr::query(self.pick(&queries).0, axis);
        }
        if spread == SubGroup && self.chance(40) {
            return Expr::query(SubGroupId, 0);
        }
        let widest = if self.chance(50) { spread } else { WorkGroup };
        let source =
            self.source(|source| source.role == Role::Small && (widest..=spread).contains(&source.spread));
        source.map_or_else(|| self.small_constant(), |source| source.variable)
    }

    /// An integer made as people make indices: mostly affine in the ids, at times wrapped, clamped or loaded.
    pub(super) fn index(&mut self, spread: Spread, depth: usize) -> Expr {
        if depth == 0 {
            return if self.chance(85) { self.small(spread) } else { self.small_constant() };
        }
        let (base, constant) = (self.index(spread, depth - 1), self.small_constant());
        let shared = if self.chance(50) { self.small(WorkGroup) } else { self.small_constant() };
        let scalar = base.ty.scalar().promoted();
        match self.rng.u32(..24) {
            0..5 => base,
            5..8 => base.with(Add, shared),
            8..10 => base.with(Sub, shared),
            10..12 => base.with(Mul, shared),
            12..14 => base.with(Mul, shared).with(Add, self.index(spread, 0)),
            14 => shared.with(Sub, base),
            15 => base.with(self.pick(&[Add, Sub, Xor, And]), self.index(spread, 0)),
            16..18 => base.with(self.pick(&[Div, Rem]), shared),
            18 => base.with(self.pick(&[And, Xor, Or]), constant),
            19 => base.with(self.pick(&[Shl, Shr]), Expr::int(self.rng.usize(1..4))),
            20 => Expr::new(
                Op::Library(self.pick(&[Min, Max])),
                scalar,
                [base.cast(scalar), shared.cast(scalar)],
            ),
            21 => {
                // The sum wraps somewhere among the first work-items.
                let narrow = self.pick(&[
                    Scalar::Uchar,
                    Scalar::Char,
                    Scalar::Ushort,
                    Scalar::Uint,
                    Scalar::Uint,
                    Scalar::Int,
                ]);
                let edge = Expr::constant(Scalar::Uint, narrow.highest() - self.rng.i128(0..40));
                base.with(Add, edge).cast(narrow)
            }
            22 => base.cast(self.integer_type()),
            _ => self.integer(spread, depth - 1).with(And, constant),
        }
    }

    pub(super) fn condition(&mut self, spread: Spread, depth: usize) -> Expr {
        let comparison = self.pick(&COMPARISONS);
        let inner = depth.saturating_sub(1);
        match self.rng.u32(..if self.features.formulae { 9 } else { 14 }) {
            0..3 if depth > 0 => {
                let other = if self.chance(30) { WorkGroup } else { spread };
                let mut sides = [self.condition(spread, inner), self.condition(other, inner)];
                self.rng.shuffle(&mut sides);
                let [left, right] = sides;
                left.with(self.pick(&[Both, Both, Either, And, Or]), right)
            }
            3 if depth > 0 => Expr::new(Op::Not, Scalar::Int, [self.condition(spread, inner)]),
            0..5 if self.features.formulae => {
                self.scalar(spread, inner).with(comparison, self.scalar(spread, 0))
            }
            4 if self.features.vectors => {
                let ty = Type::Number(self.scalar_type(), self.pick(&[2, 3, 4]));
                let lanes = self.value(&ty, spread, inner).with(comparison, self.value(&ty, spread, 0));
                Expr::new(Op::Library(self.pick(&[Any, All])), Scalar::Int, [lanes])
            }
            5..7 => self.integer(spread, inner).with(And, self.small_constant()),
            7..9 => self.scalar(spread, inner).with(comparison, self.scalar(spread, 0)),
            9 => self.index(spread, 0).with(Rem, self.small_constant()).with(Eq, Expr::int(0)),
            10 => self.small(spread).with(Eq, Expr::int(0)),
            _ => self.index(spread, depth.min(1)).with(comparison, self.index(WorkGroup, depth.min(1))),
        }
    }

    pub(super) fn integer(&mut self, spread: Spread, depth: usize) -> Expr {
        let ty = self.integer_type().into();
        self.value(&ty, spread, depth)
    }

    pub(super) fn scalar(&mut self, spread: Spread, depth: usize) -> Expr {
        let ty = self.scalar_type().into();
        self.value(&ty, spread, depth)
    }

    /// A number of exactly this type.
    pub(super) fn value(&mut self, ty: &Type, spread: Spread, depth: usize) -> Expr {
        let value = self.value_near(ty, spread, depth);
        self.coerce(value, ty)
    }

    /// A number that is of this type, or would be but for promotion, or that was read as it lay.
    fn value_near(&mut self, ty: &Type, spread: Spread, depth: usize) -> Expr {
        let (scalar, lanes) = ty.shape();
        if depth == 0 || self.chance(15) {
            return match self.rng.u32(..10) {
                0 => self.literal(ty),
                1..3 if !self.features.formulae => self.small(spread),
                _ => self.read(spread, depth).unwrap_or_else(|| self.small(spread)),
            };
        }
        let operand = |this: &mut Self, ty: &Type| this.value(ty, spread, depth - 1);
        match self.rng.u32(..20) {
            0..4 if self.features.formulae && lanes == 1 && !scalar.is_real() => {
                self.idiom(scalar, spread, depth - 1)
            }
            0..9 => {
                let (left, op) = (operand(self, ty), self.operator(scalar));
                left.with(op, self.right_operand(ty, spread, depth - 1))
            }
            9..11 => self.read(spread, depth).unwrap_or_else(|| self.index(spread, 1)),
            11..13 => {
                let promoted = if lanes == 1 { scalar.promoted().into() } else { ty.clone() };
                let args =
                    [self.condition(spread, depth - 1), operand(self, &promoted), operand(self, &promoted)];
                Expr::new(Op::Conditional, promoted, args)
            }
            13 => {
                let op = if scalar.is_real() || self.chance(50) { Op::Negate } else { Op::Complement };
                Expr::new(
                    op,
                    if lanes == 1 { scalar.promoted().into() } else { ty.clone() },
                    [operand(self, ty)],
                )
            }
            14 => {
                let other = ty.with_scalar(self.scalar_type());
                let other = operand(self, &other);
                if !scalar.is_real() && self.chance(40) {
                    Expr::new(Op::Saturate, ty.clone(), [other])
                } else {
                    other
                }
            }
            15 if lanes == 1 => self.condition(spread, depth - 1),
            15 => operand(self, ty).with(self.pick(&COMPARISONS), operand(self, ty)),
            16 if lanes > 1 => {
                let parts = match lanes {
                    3 => self.pick(&[&[1, 1, 1][..], &[2, 1], &[1, 2]]).to_vec(),
                    4 => self.pick(&[&[1, 1, 1, 1][..], &[3, 1], &[1, 2, 1], &[2, 2]]).to_vec(),
                    _ => vec![lanes / 2; 2],
                };
                let parts: Vec<_> =
                    parts.into_iter().map(|lanes| operand(self, &Type::Number(scalar, lanes))).collect();
                Expr::new(Op::List, ty.clone(), parts)
            }
            16 if self.features.vectors && !scalar.is_real() && scalar.size() > 1 => Expr::new(
                Op::Reinterpret,
                ty.clone(),
                [operand(self, &Type::Number(Scalar::Uchar, scalar.size()))],
            ),
            _ => self.library_call(ty, spread, depth - 1),
        }
    }

    pub(super) fn operator(&mut self, scalar: Scalar) -> Binary {
        if scalar.is_real() {
            self.pick(&[Add, Add, Sub, Mul, Mul, Div])
        } else {
            self.pick(&[Add, Add, Add, Sub, Sub, Mul, Mul, Div, Rem, And, Or, Xor, Xor, Shl, Shr, Shr])
        }
    }

    /// What may stand to the right of a number of this type.
    pub(super) fn right_operand(&mut self, ty: &Type, spread: Spread, depth: usize) -> Expr {
        match self.rng.u32(..10) {
            0 if !ty.scalar().is_real() => self.mask(ty.scalar()),
            0..2 => self.literal(&ty.scalar().into()),
            2..4 if ty.is_scalar() => self.integer(spread, depth),
            2..4 => self.value(&ty.scalar().into(), spread, depth),
            _ => self.value(ty, spread, depth),
        }
    }

    fn library_call(&mut self, ty: &Type, spread: Spread, depth: usize) -> Expr {
        let scalar = ty.scalar();
        let function = if scalar.is_real() {
            self.pick(&[Fabs, Floor, Ceil, Trunc, Rint, Round, Sqrt, Fmin, Fmax, Copysign, Fma, Select])
        } else if scalar.size() == 4 && self.chance(10) {
            Mad24
        } else {
            self.pick(&[
                Abs, AbsDiff, AddSat, SubSat, Hadd, Rhadd, Min, Max, Clamp, Clz, Popcount, MulHi, Rotate,
                Bitselect, Select,
            ])
        };
        let count = match function {
            Abs | Clamp | Clz | Popcount | Fabs | Floor | Ceil | Trunc | Rint | Round | Sqrt => 1,
            Mad24 | Bitselect | Fma => 3,
            _ => 2,
        };
        let argument = |place| {
            if place > 0 && self.chance(25) { self.literal(ty) } else { self.value(ty, spread, depth) }
        };
        let mut args: Vec<_> = (0..count).map(argument).collect();
        match function {
            Clamp => {
                args.extend([0..9, 9..120].map(|range| Expr::constant(ty.clone(), self.rng.i128(range))))
            }
            Select => args.push(self.value(&ty.with_scalar(scalar.signed()), spread, depth)),
            _ => {}
        }
        let result = if matches!(function, Abs | AbsDiff) { scalar.unsigned() } else { scalar };
        Expr::new(Op::Library(function), ty.with_scalar(result), args)
    }

    /// Makes any number into one of the type given.
    fn coerce(&mut self, value: Expr, ty: &Type) -> Expr {
        let ((scalar, lanes), wanted) = (value.ty.shape(), ty.lanes());
        if lanes == wanted {
            value.cast(ty.clone())
        } else if lanes == 1 {
            Expr::new(Op::List, ty.clone(), [value.cast(ty.scalar())])
        } else {
            let picked = (0..wanted).map(|_| self.rng.usize(..lanes)).collect();
            Expr::new(Op::Swizzle(picked), Type::Number(scalar, wanted), [value]).cast(ty.clone())
        }
    }
}
