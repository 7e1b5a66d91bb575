//! Implicit conversions, casts and vector literals.

use ferrocl_ir::source::{AddressSpace, Number};
use ferrocl_preprocess::{Punct, Span};

use crate::fold;
use crate::parse::{Parsed, Parser};
use crate::tree::{Expr, ExprKind, Node, Part};
use crate::types::{Kind, Record, Ty};

/// Whether every pointer into `inner` is one into `outer`.
pub fn encloses(outer: AddressSpace, inner: AddressSpace) -> bool {
    outer == inner || outer == AddressSpace::Generic && inner != AddressSpace::Constant
}

pub fn overlap(a: Ty, b: Ty) -> bool {
    encloses(a.space(), b.space()) || encloses(b.space(), a.space())
}

pub fn promote(number: Number) -> Number {
    let is_narrow = number.lanes == 1 && number.bits < 32 && number != Number::HALF;
    if is_narrow { Number::INT } else { number }
}

/// Whether the type is an opaque one that a constant can stand for.
pub fn takes_integer(ty: Ty, value: &Expr) -> bool {
    match ty.kind {
        Kind::Sampler => value.ty.is_integer(),
        Kind::Event | Kind::Queue | Kind::ClkEvent => value.is_null_pointer(),
        _ => false,
    }
}

impl<'a> Parser<'a, '_> {
    /// An operand as it is used for its value: an array decays, and a `const` variable folds.
    pub fn value(&mut self, node: Node<'a>) -> Parsed<Node<'a>> {
        let constant = match (node.kind, node.ty.kind) {
            (_, Kind::Array(array)) => {
                let element = Ty { qualifiers: node.ty.qualifiers, ..array.element };
                return self.address(node, element, node.span);
            }
            (ExprKind::Local(id), _) => self.frame().locals[id].constant,

            (_, Kind::Record(_)) => return self.require_complete(node.ty, node.span).map(|()| node),
            _ if node.ty.is_read_only() && !node.ty.qualifiers.is_volatile => return self.fixed_value(node),
            _ => None,
        };
        Ok(constant.map_or(node, |constant| self.arena.alloc(Expr { span: node.span, ..*constant })))
    }

    /// The same value, but no longer an object.
    pub(super) fn rvalue(&mut self, node: Node<'a>) -> Parsed<Node<'a>> {
        if node.is_lvalue() {
            self.node(ExprKind::Convert(node), node.ty.unqualified(), node.span)
        } else {
            Ok(node)
        }
    }

    /// A conversion that the caller knows to be possible.
    pub fn convert(&mut self, node: Node<'a>, to: Ty<'a>) -> Parsed<Node<'a>> {
        let (to, from, span) = (to.unqualified(), node.ty.representation(), node.span);
        if node.ty.matches(to) {
            return Ok(node);
        }
        if let Some(vector) = to.vector().filter(|_| from.lanes == 1) {
            let scalar = self.convert(node, vector.with_lanes(1).into())?;
            return self.folded(ExprKind::Splat(scalar), to, span, |_| scalar.lane(0));
        }
        self.folded(ExprKind::Convert(node), to, span, |i| match to.kind {
            Kind::Void => None,
            Kind::Bool => Some(fold::is_true(node.lane(i)?, from).into()),
            _ => Some(fold::convert(node.lane(i)?, from, to.representation())),
        })
    }

    pub fn promoted(&mut self, node: Node<'a>) -> Parsed<Node<'a>> {
        match node.ty.number() {
            Some(number) => self.convert(node, promote(number).into()),
            None => Ok(node),
        }
    }

    /// A scalar that is compared with zero.
    pub fn truth(&mut self, node: Node<'a>) -> Parsed<Node<'a>> {
        let node = self.value(node)?;
        if !node.ty.is_scalar() && !matches!(node.ty.kind, Kind::Queue | Kind::ClkEvent) {
            return self.fail(node.span, format!("a condition must be a scalar, not '{}'", node.ty));
        }
        match node.kind {
            ExprKind::Compare(..) | ExprKind::And(..) | ExprKind::Or(..) => Ok(node),
            _ => self.convert(node, Kind::Bool.into()),
        }
    }

    /// Converts as an assignment does.
    pub fn assigned(&mut self, node: Node<'a>, to: Ty<'a>) -> Parsed<Node<'a>> {
        let node = self.value(node)?;
        let from = node.ty;
        let is_possible = match (from.pointee(), to.pointee()) {
            (_, Some(_)) if node.is_null_pointer() => true,
            (Some(source), Some(target)) => {
                if !encloses(target.space(), source.space()) {
                    return self
                        .fail(node.span, format!("converting '{from}' to '{to}' changes the address space"));
                }
                self.warn_of_pointer_conversion(node, source, target, to);
                true
            }
            (Some(_), None) if to.is_bool() => true,
            _ if from.is_arithmetic() && to.number().is_some() => true,
            _ => takes_integer(to, node) || from.matches(to) && !to.is_void(),
        };
        if is_possible { self.convert(node, to) } else { self.mismatch(node, to) }
    }

    fn warn_of_pointer_conversion(&mut self, node: Node<'a>, source: Ty<'a>, target: Ty<'a>, to: Ty<'a>) {
        let differs_in_sign = source.is_integer() && target.is_integer() && source.size() == target.size();
        let problem = if !(source.is_void() || target.is_void() || source.matches(target) || differs_in_sign)
        {
            "changes the type that is pointed to"
        } else if source.qualifiers.is_const && !target.is_read_only() {
            "drops 'const'"
        } else {
            return;
        };
        self.diagnostics.warning(node.span, format!("converting '{}' to '{to}' {problem}", node.ty));
    }

    pub fn mismatch<T>(&mut self, node: Node<'a>, to: Ty<'a>) -> Parsed<T> {
        let advice = match (node.ty.vector(), to.vector()) {
            (Some(from), Some(to)) if from.lanes == to.lanes => format!(": use convert_{to}"),
            _ => String::new(),
        };
        self.fail(node.span, format!("cannot convert '{}' to '{to}'{advice}", node.ty))
    }

    pub fn cast(&mut self, node: Node<'a>, to: Ty<'a>, span: Span) -> Parsed<Node<'a>> {
        let mut node = self.value(node)?;
        let from = node.ty;
        if matches!(to.kind, Kind::Record(Record { is_union: true, .. }))
            && to.layout().is_some_and(|layout| layout.fields.iter().any(|field| field.ty.matches(from)))
        {
            let parts = self.arena.alloc([Part::Value { offset: 0, value: node }]);
            let union = self.node(ExprKind::Literal(parts), to.unqualified(), span)?;
            return self.rvalue(union);
        }
        let is_possible = match (from.pointee(), to.pointee()) {
            (Some(source), Some(target)) if !overlap(source, target) && !node.is_null_pointer() => {
                return self.fail(span, format!("casting '{from}' to '{to}' changes the address space"));
            }
            (Some(_), Some(_)) => true,
            (Some(_), None) if to.is_integer() => true,
            (None, Some(_)) => from.is_integer(),
            _ if from.is_arithmetic() && to.number().is_some() => true,
            _ => to.is_void() || takes_integer(to, node) || from.matches(to),
        };
        if !is_possible {
            return self.mismatch(node, to);
        }
        // True is all ones in a vector of integers.
        if from.is_bool() && to.vector().is_some() && !to.is_floating() {
            node = self.prefix(Punct::Minus, node, span)?;
        }
        let converted = self.convert(node, to)?;
        let converted = self.rvalue(converted)?;
        Ok(self.arena.alloc(Expr { span, ..*converted }))
    }

    /// `as_type`.
    pub fn reinterpret(&mut self, node: Node<'a>, to: Ty<'a>, span: Span) -> Parsed<Node<'a>> {
        let is_plain = |ty: Ty| !ty.is_aggregate() && !ty.is_bool() && ty.is_complete();
        if !is_plain(node.ty) || !is_plain(to) || node.ty.size() != to.size() {
            return self.fail(
                span,
                format!("cannot reinterpret '{}' as '{to}': it takes values of one size", node.ty),
            );
        }
        let (from_bytes, to_bytes) =
            (usize::from(node.ty.representation().bits / 8), usize::from(to.representation().bits / 8));
        let byte = |at: usize| Some((node.lane(at / from_bytes)? >> (at % from_bytes * 8)) & 0xff);
        self.folded(ExprKind::Reinterpret(node), to.unqualified(), span, |lane| {
            (0..to_bytes).try_fold(0, |bits, i| Some(bits | byte(lane * to_bytes + i)? << (i * 8)))
        })
    }

    pub fn vector_literal(&mut self, vector: Number, parts: &[Node<'a>], span: Span) -> Parsed<Node<'a>> {
        if let [single] = parts {
            return self.cast(single, vector.into(), span);
        }
        let convert = |part: &Node<'a>| self.assigned(part, vector.with_lanes(part.ty.lanes()).into());
        let parts: Vec<Node> = parts.iter().map(convert).collect::<Parsed<_>>()?;
        let count: usize = parts.iter().map(|part| usize::from(part.ty.lanes())).sum();
        if count != usize::from(vector.lanes) {
            return self.fail(span, format!("'{vector}' takes {} components, not {count}", vector.lanes));
        }
        let lanes = || parts.iter().flat_map(|part| (0..part.ty.lanes().into()).map(|i| part.lane(i)));
        self.folded(ExprKind::Vector(self.arena.alloc_slice_copy(&parts)), vector.into(), span, |i| {
            lanes().nth(i)?
        })
    }
}
