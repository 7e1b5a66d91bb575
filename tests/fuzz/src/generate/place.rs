//! Places to read, write and point at.

use super::{Generator, Order, Role, Share, Source};
use crate::ast::{Binary::*, Spread::*, *};
use crate::types::{Scalar, Space, Type};

impl Source {
    fn is_writable(&self) -> bool {
        matches!(self.role, Role::Mutable | Role::Window(_) | Role::Owned(_))
    }

    fn is_readable(&self) -> bool {
        !matches!(self.role, Role::Small | Role::Counters(..))
    }
}

impl Generator {
    /// A number from a variable or from memory.
    pub(super) fn read(&mut self, spread: Spread, depth: usize) -> Option<Expr> {
        let source = self.source(|source| source.is_readable() && source.spread <= spread)?;
        Some(self.number_in(&source, spread, depth))
    }

    /// A number that those who are together may change, and the spread that its new value may have.
    pub(super) fn target(&mut self, together: Spread) -> Option<(Expr, Spread)> {
        let source = self.source(|source| source.is_writable() && source.spread >= together)?;
        Some((self.target_in(&source), source.spread))
    }

    pub(super) fn target_in(&mut self, source: &Source) -> Expr {
        let place = self.number_in(source, source.spread, 2);
        let (scalar, lanes) = place.ty.shape();
        if lanes == 1 || matches!(place.op, Op::VectorAt(_)) || self.chance(60) {
            return place;
        }
        let mut picked: Vec<_> = (0..lanes).collect();
        self.rng.shuffle(&mut picked);
        picked.truncate(self.rng.usize(1..=lanes.min(4)));
        Expr::new(Op::Swizzle(picked.clone()), Type::Number(scalar, picked.len()), [place])
    }

    /// A new variable, whose place cannot depend on the order of evaluation, and a statement that observes it.
    pub(super) fn result_variable(&mut self, ty: Type) -> (Expr, Stmt) {
        let variable = self.local("r#", ty);
        let leaf = self.leaf(variable.clone(), Item, 0);
        (variable, self.observe(leaf))
    }

    fn number_in(&mut self, source: &Source, spread: Spread, depth: usize) -> Expr {
        if self.features.vectors && self.chance(30) {
            let lanes = self.pick(&[2, 3, 4, 4, 8]);
            if let Some(vector) = self.vector_in(source, lanes, spread, depth) {
                return vector;
            }
        }
        let element = self.element(source, 1, spread, depth).unwrap_or_else(|| source.variable.clone());
        self.leaf(element, spread, depth)
    }

    fn vector_in(&mut self, source: &Source, lanes: usize, spread: Spread, depth: usize) -> Option<Expr> {
        let first = self.element(source, lanes, spread, depth).filter(|first| first.ty.is_scalar())?;
        let (ty, whole) = (Type::Number(first.ty.scalar(), lanes), source.variable.clone());
        Some(match source.role {
            Role::Table(len) if self.chance(50) => {
                Expr::new(Op::VectorAt(Some(self.bound(len / lanes))), ty, [whole, first.args[1].clone()])
            }
            _ => Expr::new(Op::VectorAt(None), ty, [self.address(first), Expr::int(0)]),
        })
    }

    /// The first of `extent` elements of a source that has so many in a row.
    pub(super) fn element(
        &mut self,
        source: &Source,
        extent: usize,
        spread: Spread,
        depth: usize,
    ) -> Option<Expr> {
        let base = source.variable.clone();
        let len = match (&source.role, &base.ty) {
            (Role::Owned(share), _) => return self.owned(base, *share, extent, depth),
            (Role::Table(len) | Role::Window(len) | Role::Counters(len, _), _) | (_, Type::Array(_, len)) => {
                *len
            }
            _ => return None,
        };
        Some(self.indexed(base, (len + 1).checked_sub(extent).filter(|starts| *starts > 0)?, spread, depth))
    }

    fn bound(&mut self, len: usize) -> Bound {
        Bound { len, clamps: self.chance(50) }
    }

    fn indexed(&mut self, base: Expr, len: usize, spread: Spread, depth: usize) -> Expr {
        let index = match self.rng.u32(..10) {
            _ if len == 1 => Expr::int(0),
            0..3 if len < 20 => Expr::int(self.rng.usize(..len)),
            3 => self.index(WorkGroup, depth.min(1)),
            _ => self.index(spread, depth.min(2)),
        };
        base.at(index, Some(self.bound(len)))
    }

    fn owned(&mut self, base: Expr, share: Share, extent: usize, depth: usize) -> Option<Expr> {
        let Share { owners, each, order, skip } = share;
        let starts = (each + 1).checked_sub(extent).filter(|starts| *starts > 0)?;
        let mut owner =
            if space_of(&base, &self.program) == Space::Local { self.scope.lid.clone()? } else { self.me() };
        if order == Order::Reversed {
            owner = Expr::int(owners - 1).with(Sub, owner);
        }
        let part = match self.rng.u32(..3) {
            0 if starts > 1 => self.index(Item, depth.min(1)).cast(Scalar::Uint).with(Rem, Expr::int(starts)),
            _ => Expr::int(self.rng.usize(..starts)),
        };
        let index = match order {
            _ if each == 1 => owner,
            Order::Interleaved if extent > 1 => return None,
            Order::Interleaved => part.with(Mul, Expr::int(owners)).with(Add, owner),
            _ => owner.with(Mul, Expr::int(each)).with(Add, part),
        };
        Some(base.at(if skip == 0 { index } else { index.with(Add, Expr::int(skip)) }, None))
    }

    /// A number somewhere inside a place.
    pub(super) fn leaf(&mut self, mut place: Expr, spread: Spread, depth: usize) -> Expr {
        while !place.ty.is_number() {
            place = self.part(place, spread, depth);
        }
        place
    }

    fn part(&mut self, place: Expr, spread: Spread, depth: usize) -> Expr {
        match place.ty.clone() {
            Type::Array(_, len) => self.indexed(place, len, spread, depth.min(1)),
            Type::Record(record) => {
                let field = self.rng.usize(..record.fields.len());
                Expr::new(Op::Field(field), record.fields[field].clone(), [place])
            }
            ty => unreachable!("{ty} has no parts"),
        }
    }

    /// A whole struct or union to read or write, of the type given if there is one.
    pub(super) fn record(&mut self, ty: Option<&Type>, writes: bool) -> Option<Expr> {
        (0..6).find_map(|_| {
            let source = self.source(|source| {
                if writes { source.is_writable() && source.spread == Item } else { source.is_readable() }
            })?;
            let place = self.element(&source, 1, Item, 1).unwrap_or(source.variable);
            Some(place)
                .filter(|place| matches!(place.ty, Type::Record(_)) && ty.is_none_or(|ty| *ty == place.ty))
        })
    }

    pub(super) fn address(&self, place: Expr) -> Expr {
        Expr::new(Op::Address, place.ty.pointer(space_of(&place, &self.program)), [place])
    }

    /// A pointer, and what may be done through it.
    pub(super) fn pointer(&mut self) -> Option<(Expr, Role)> {
        let source = self.source(Source::is_readable)?;
        let mut extent = self.pick(&[1, 1, 2, 4]);
        let mut place = self.element(&source, extent, Item, 1).or_else(|| {
            extent = 1;
            self.element(&source, 1, Item, 1).or(Some(source.variable.clone()))
        })?;
        // A member of a union may be reached only through the union.
        while matches!(&place.ty, Type::Array(..))
            || matches!(&place.ty, Type::Record(record) if !record.is_union) && self.chance(40)
        {
            (place, extent) = (self.part(place, Item, 1), 1);
        }
        let (ty, mut space) = (place.ty.clone(), space_of(&place, &self.program));
        let mut pointer = self.address(place);
        if self.features.modern && space != Space::Constant && self.chance(50) {
            space = Space::Generic;
        }
        if ty.is_scalar() && !ty.scalar().is_real() && self.chance(20) {
            (pointer, extent) = (pointer.cast(Type::from(Scalar::Uchar).pointer(space)), extent * ty.size());
        } else {
            pointer = pointer.cast(ty.pointer(space));
        }
        let writable = source.is_writable() && source.spread == Item;
        Some((pointer, if writable { Role::Window(extent) } else { Role::Table(extent) }))
    }

    /// Another pointer that serves where this one does.
    pub(super) fn pointer_like(&mut self, ty: &Type, role: &Role) -> Option<Expr> {
        (0..12).find_map(|_| {
            let (pointer, offered) = self.pointer()?;
            let serves = match (role, offered) {
                (Role::Window(needed), Role::Window(extent)) => extent >= *needed,
                (Role::Table(needed), Role::Window(extent) | Role::Table(extent)) => extent >= *needed,
                _ => false,
            };
            (serves && pointer.ty == *ty).then_some(pointer)
        })
    }
}

/// The address space of a place, or of what a pointer points at.
pub(super) fn space_of(place: &Expr, program: &Program) -> Space {
    match (&place.ty, &place.op) {
        (Type::Pointer(space, _), _) => *space,
        (_, Op::Variable(id)) => program.variables[*id].space,
        _ => space_of(&place.args[0], program),
    }
}
