//! Operators that compute values.

use ferrocl_ir::source::{Number, NumberKind};
use ferrocl_preprocess::{Punct, Span};

use super::convert::{encloses, overlap, promote};
use crate::fold;
use crate::parse::{Parsed, Parser};
use crate::tree::{Comparison, ExprKind, Node, Operator};
use crate::types::{Kind, Ty};

#[derive(Clone, Copy)]
pub enum Infix {
    Arithmetic(Operator),
    Compare(Comparison),
    And,
    Or,
}

/// The usual arithmetic conversions of two scalars, promotion left out.
fn wider(a: Number, b: Number) -> Number {
    let rank = |n: Number| (n.kind == NumberKind::Float, n.bits, n.kind == NumberKind::Unsigned);
    if rank(a) >= rank(b) { a } else { b }
}

/// Whether a scalar operand may take the element type of a vector. A constant may be wider than that.
fn fits(scalar: Node, vector: Number) -> bool {
    match (scalar.ty.is_floating(), vector.kind == NumberKind::Float) {
        (true, false) => false,
        (false, true) => true,
        _ => scalar.ty.representation().bits <= vector.bits || scalar.is_constant(),
    }
}

fn common_type(left: Node, right: Node) -> Option<Number> {
    let (a, b) = (left.ty.number()?, right.ty.number()?);
    match (a.lanes, b.lanes) {
        (1, 1) => Some(promote(wider(a, b))),
        (_, 1) => fits(right, a).then_some(a),
        (1, _) => fits(left, b).then_some(b),
        _ => (a == b).then_some(a),
    }
}

/// The type that comparing two such values gives.
fn truth_type<'a>(operand: Ty) -> Ty<'a> {
    operand.vector().map_or(Number::INT, |vector| vector.with_kind(NumberKind::Signed)).into()
}

impl<'a> Parser<'a, '_> {
    pub fn infix(
        &mut self,
        operator: Infix,
        left: Node<'a>,
        right: Node<'a>,
        span: Span,
    ) -> Parsed<Node<'a>> {
        let (left, right) = (self.value(left)?, self.value(right)?);
        match operator {
            Infix::Arithmetic(operator) => self.arithmetic(operator, left, right, span),
            Infix::Compare(comparison) => self.comparison(comparison, left, right, span),
            Infix::And => self.logical(true, left, right, span),
            Infix::Or => self.logical(false, left, right, span),
        }
    }

    fn invalid_operands<T>(&mut self, left: Node<'a>, right: Node<'a>, span: Span) -> Parsed<T> {
        self.fail(span, format!("the operator cannot take '{}' and '{}'", left.ty, right.ty))
    }

    fn balanced(&mut self, left: Node<'a>, right: Node<'a>, span: Span) -> Parsed<(Node<'a>, Node<'a>)> {
        let Some(ty) = common_type(left, right) else { return self.invalid_operands(left, right, span) };
        Ok((self.convert(left, ty.into())?, self.convert(right, ty.into())?))
    }

    fn arithmetic(
        &mut self,
        operator: Operator,
        left: Node<'a>,
        right: Node<'a>,
        span: Span,
    ) -> Parsed<Node<'a>> {
        use Operator::*;
        let has_float = left.ty.is_floating() || right.ty.is_floating();
        let (left, right) = match (operator, left.ty.is_pointer(), right.ty.is_pointer()) {
            (Add | Sub, true, false) if right.ty.is_integer() => {
                return self.offset(left, right, operator == Sub, span);
            }
            (Add, false, true) if left.ty.is_integer() => return self.offset(right, left, false, span),
            (Sub, true, true) => return self.distance(left, right, span),
            (Rem | And | Or | Xor | Shl | Shr, ..) if has_float => {
                return self.invalid_operands(left, right, span);
            }
            (Shl | Shr, ..) => match (left.ty.number(), right.ty.number()) {
                (Some(value), Some(amount)) if amount.lanes == 1 || amount.lanes == value.lanes => {
                    let ty = promote(value).into();
                    (self.convert(left, ty)?, self.convert(right, ty)?)
                }
                _ => return self.invalid_operands(left, right, span),
            },
            _ => self.balanced(left, right, span)?,
        };
        if has_float
            && self.pragmas.contracts
            && matches!(operator, Add | Sub)
            && let Some(fused) = self.contracted(operator == Sub, left, right, span)?
        {
            return Ok(fused);
        }
        self.binary(operator, left, right, span)
    }

    /// The operands have one type.
    fn binary(
        &mut self,
        operator: Operator,
        left: Node<'a>,
        right: Node<'a>,
        span: Span,
    ) -> Parsed<Node<'a>> {
        let ty = left.ty.representation();
        self.folded(ExprKind::Binary(operator, left, right), ty.into(), span, |i| {
            fold::binary(operator, ty, left.lane(i)?, right.lane(i)?)
        })
    }

    /// The only place where contraction is decided, so that every variant of a kernel rounds alike.
    fn contracted(
        &mut self,
        subtracts: bool,
        left: Node<'a>,
        right: Node<'a>,
        span: Span,
    ) -> Parsed<Option<Node<'a>>> {
        let operands = match (left.kind, right.kind) {
            (ExprKind::Binary(Operator::Mul, a, b), _) => {
                [a, b, if subtracts { self.negated(right, span)? } else { right }]
            }
            (_, ExprKind::Binary(Operator::Mul, a, b)) => {
                [if subtracts { self.negated(a, span)? } else { a }, b, left]
            }
            _ => return Ok(None),
        };
        self.node(ExprKind::MulAdd(self.arena.alloc(operands)), left.ty.unqualified(), span).map(Some)
    }

    fn negated(&mut self, operand: Node<'a>, span: Span) -> Parsed<Node<'a>> {
        let ty = operand.ty.representation();
        if !operand.ty.is_floating() {
            return self.binary(Operator::Sub, self.constant(0, ty, span), operand, span);
        }
        self.folded(ExprKind::Negate(operand), ty.into(), span, |i| {
            Some(fold::negate_float(operand.lane(i)?, ty))
        })
    }

    fn stride(&mut self, pointer: Node<'a>, span: Span) -> Parsed<u64> {
        let pointee = pointer.ty.pointee().unwrap_or(pointer.ty);
        if !pointee.is_void() {
            self.require_complete(pointee, span)?;
        }
        Ok(pointee.size())
    }

    pub(super) fn offset(
        &mut self,
        pointer: Node<'a>,
        count: Node<'a>,
        backwards: bool,
        span: Span,
    ) -> Parsed<Node<'a>> {
        let stride = self.stride(pointer, span)?;
        let count = self.convert(count, Number::LONG.into())?;
        let count = if backwards { self.negated(count, span)? } else { count };
        self.folded(ExprKind::Offset(pointer, count), pointer.ty.unqualified(), span, |_| {
            Some(pointer.lane(0)?.wrapping_add(count.lane(0)?.wrapping_mul(stride)))
        })
    }

    fn distance(&mut self, left: Node<'a>, right: Node<'a>, span: Span) -> Parsed<Node<'a>> {
        if !left.ty.pointee().zip(right.ty.pointee()).is_some_and(|(a, b)| a.matches(b) && overlap(a, b)) {
            return self.invalid_operands(left, right, span);
        }
        let stride = self.stride(left, span)?.max(1);
        let (left, right) =
            (self.convert(left, Number::LONG.into())?, self.convert(right, Number::LONG.into())?);
        let bytes = match left.static_pointer().zip(right.static_pointer()) {
            Some(((a, to), (b, from))) if a == b => {
                self.constant(to.wrapping_sub(from) as u64, Number::LONG, span)
            }
            _ => self.binary(Operator::Sub, left, right, span)?,
        };
        let (operator, by) = match stride.is_power_of_two() {
            true => (Operator::Shr, stride.ilog2().into()),
            false => (Operator::Div, stride),
        };
        self.binary(operator, bytes, self.constant(by, Number::LONG, span), span)
    }

    fn comparison(
        &mut self,
        comparison: Comparison,
        left: Node<'a>,
        right: Node<'a>,
        span: Span,
    ) -> Parsed<Node<'a>> {
        let is_handle =
            |ty: Ty| matches!(ty.kind, Kind::Pointer(_) | Kind::Queue | Kind::ClkEvent | Kind::ReserveId);
        let is_comparable =
            |handle: Node<'a>, other: Node<'a>| match (handle.ty.pointee(), other.ty.pointee()) {
                _ if !is_handle(handle.ty) => false,
                _ if other.is_null_pointer() => true,
                (Some(a), Some(b)) => overlap(a, b),
                (Some(_), None) => other.ty.is_integer(),
                _ => handle.ty.matches(other.ty),
            };
        let (left, right) = if is_comparable(left, right) {
            (left, self.convert(right, left.ty)?)
        } else if is_comparable(right, left) {
            (self.convert(left, right.ty)?, right)
        } else {
            self.balanced(left, right, span)?
        };
        let (operand, truth) = (left.ty.representation(), if left.ty.lanes() > 1 { u64::MAX } else { 1 });
        self.folded(ExprKind::Compare(comparison, left, right), truth_type(left.ty), span, |i| {
            Some(if fold::compare(comparison, operand, left.lane(i)?, right.lane(i)?) { truth } else { 0 })
        })
    }

    fn compared_with_zero(
        &mut self,
        comparison: Comparison,
        operand: Node<'a>,
        span: Span,
    ) -> Parsed<Node<'a>> {
        self.comparison(comparison, operand, self.constant(0, Number::INT, span), span)
    }

    fn logical(&mut self, is_and: bool, left: Node<'a>, right: Node<'a>, span: Span) -> Parsed<Node<'a>> {
        if left.ty.vector().or(right.ty.vector()).is_some() {
            let (left, right) = self.balanced(left, right, span)?;
            let left = self.compared_with_zero(Comparison::Ne, left, span)?;
            let right = self.compared_with_zero(Comparison::Ne, right, span)?;
            return self.binary(if is_and { Operator::And } else { Operator::Or }, left, right, span);
        }
        let (left, right) = (self.truth(left)?, self.truth(right)?);
        let kind = if is_and { ExprKind::And(left, right) } else { ExprKind::Or(left, right) };
        self.folded(kind, Number::INT.into(), span, |_| match left.lane(0)? {
            bits if (bits != 0) == is_and => right.lane(0),
            decided => Some(decided),
        })
    }

    /// `+`, `-`, `~` and `!`.
    pub fn prefix(&mut self, operator: Punct, operand: Node<'a>, span: Span) -> Parsed<Node<'a>> {
        let operand = self.value(operand)?;
        let is_valid = match operator {
            Punct::Bang => {
                operand.ty.number().is_some() || matches!(operand.ty.kind, Kind::Pointer(_) | Kind::Queue)
            }
            Punct::Tilde => operand.ty.number().is_some() && !operand.ty.is_floating(),
            _ => operand.ty.number().is_some(),
        };
        if !is_valid {
            return self.fail(span, format!("'{}' cannot take '{}'", operator.text(), operand.ty));
        }
        let operand = self.promoted(operand)?;
        match operator {
            Punct::Bang => self.compared_with_zero(Comparison::Eq, operand, span),
            Punct::Tilde => {
                self.binary(Operator::Xor, operand, self.constant(u64::MAX, operand.ty, span), span)
            }
            Punct::Minus => self.negated(operand, span),
            _ => self.rvalue(operand),
        }
    }

    pub fn comma(&mut self, left: Node<'a>, right: Node<'a>) -> Parsed<Node<'a>> {
        let (left, right) = (self.value(left)?, self.value(right)?);
        self.folded(ExprKind::Comma(left, right), right.ty.unqualified(), right.span, |i| {
            left.lane(0).and(right.lane(i))
        })
    }

    pub fn conditional(
        &mut self,
        condition: Node<'a>,
        then: Node<'a>,
        otherwise: Node<'a>,
        span: Span,
    ) -> Parsed<Node<'a>> {
        let (condition, then, otherwise) =
            (self.value(condition)?, self.value(then)?, self.value(otherwise)?);
        if condition.ty.vector().is_some() {
            return self.vector_conditional(condition, then, otherwise, span);
        }
        let condition = self.truth(condition)?;
        let ty = match (then.ty.pointee(), otherwise.ty.pointee()) {
            _ if then.ty.is_void() || otherwise.ty.is_void() => Some(Kind::Void.into()),
            (Some(_), _) if otherwise.is_null_pointer() => Some(then.ty),
            (_, Some(_)) if then.is_null_pointer() => Some(otherwise.ty),
            (Some(a), Some(b)) if overlap(a, b) => {
                let wide = if encloses(a.space(), b.space()) { a } else { b };
                let pointee = if a.matches(b) { a } else { Kind::Void.into() };
                Some(self.pointer_to(pointee.within(a).within(b).in_space(wide.space()), span)?)
            }
            _ if then.ty.number().is_some() => common_type(then, otherwise).map(Ty::from),
            _ => Some(then.ty).filter(|ty| ty.matches(otherwise.ty) && !matches!(ty.kind, Kind::Block(_))),
        };
        let Some(ty) = ty else { return self.invalid_operands(then, otherwise, span) };
        let (then, otherwise) = (self.convert(then, ty)?, self.convert(otherwise, ty)?);
        match condition.lane(0) {
            Some(0) => self.rvalue(otherwise),
            Some(_) => self.rvalue(then),
            None => self.node(
                ExprKind::Conditional(self.arena.alloc([condition, then, otherwise])),
                ty.unqualified(),
                span,
            ),
        }
    }

    fn vector_conditional(
        &mut self,
        condition: Node<'a>,
        then: Node<'a>,
        otherwise: Node<'a>,
        span: Span,
    ) -> Parsed<Node<'a>> {
        let mask = condition.ty.representation();
        if condition.ty.is_floating() {
            return self
                .fail(condition.span, format!("a vector condition must hold integers, not be '{mask}'"));
        }
        let ty = match (then.ty.number(), otherwise.ty.number()) {
            (Some(a), Some(b)) if a.lanes == 1 && b.lanes == 1 => Some(wider(a, b).with_lanes(mask.lanes)),
            _ => common_type(then, otherwise),
        };
        let Some(ty) = ty.filter(|ty| ty.lanes == mask.lanes) else {
            return self
                .fail(span, format!("'{mask}' cannot choose between '{}' and '{}'", then.ty, otherwise.ty));
        };
        let (then, otherwise) = (self.convert(then, ty.into())?, self.convert(otherwise, ty.into())?);
        self.folded(
            ExprKind::Conditional(self.arena.alloc([condition, then, otherwise])),
            ty.into(),
            span,
            |i| {
                let choices = [otherwise.lane(i)?, then.lane(i)?];
                Some(choices[(condition.lane(i)? >> (mask.bits - 1)) as usize])
            },
        )
    }
}
