//! Expressions that name objects or their parts, and those that change them.

use ferrocl_ir::source::Number;
use ferrocl_preprocess::{Span, Token};

use super::Infix;
use crate::parse::{Parsed, Parser, VECTOR_WIDTHS};
use crate::tree::{Expr, ExprKind, Node, Operator, Picks};
use crate::types::{Kind, Layout, Ty};

/// The lanes that a component name such as `xy`, `s01` or `even` picks.
fn picks(name: &str, lanes: u8) -> Option<Picks> {
    let half = lanes.div_ceil(2);
    let letters = |alphabet: &str, name: &str| -> Option<Picks> {
        let lane = |letter| alphabet.find(letter).map(|lane| lane as u8).filter(|&lane| lane < lanes);
        name.chars().map(lane).collect::<Option<Picks>>().filter(|picks| picks.len() == name.len())
    };
    let picks = match name {
        "lo" => (0..half).collect(),
        "hi" => (half..2 * half).collect(),
        "even" => (0..half).map(|i| 2 * i).collect(),
        "odd" => (0..half).map(|i| 2 * i + 1).collect(),
        _ => match name.strip_prefix(['s', 'S']) {
            Some(digits) => letters("0123456789abcdef", &digits.to_ascii_lowercase())?,
            None => letters("xyzw", name).or_else(|| letters("rgba", name))?,
        },
    };
    (picks.len() == 1 || VECTOR_WIDTHS.contains(&(picks.len() as u8))).then_some(picks)
}

impl<'a> Parser<'a, '_> {
    pub fn dereference(&mut self, pointer: Node<'a>, span: Span) -> Parsed<Node<'a>> {
        let pointer = self.value(pointer)?;
        match pointer.ty.pointee() {
            Some(pointee) => self.node(ExprKind::Deref(pointer), pointee, span),
            None => self.fail(span, format!("a pointer is needed here, not '{}'", pointer.ty)),
        }
    }

    pub fn address_of(&mut self, object: Node<'a>, span: Span) -> Parsed<Node<'a>> {
        let problem = match object.kind {
            ExprKind::Swizzle(..) | ExprKind::Lane(..) => "a vector's component",
            _ if object.ty.is_unaddressable() => "an image, sampler, pipe or block",
            _ if !object.is_lvalue() => "a value that is no object",
            _ => return self.address(object, object.ty, span),
        };
        self.fail(span, format!("cannot take the address of {problem}"))
    }

    pub(super) fn address(&mut self, object: Node<'a>, pointee: Ty<'a>, span: Span) -> Parsed<Node<'a>> {
        let ty = self.pointer_to(pointee, span)?;
        let (mut whole, mut offset) = (object, 0u64);
        while let ExprKind::Member(base, at) = whole.kind {
            (whole, offset) = (base, offset.wrapping_add(at));
        }
        match whole.kind {
            ExprKind::Local(id) => self.frame().locals[id].is_addressed = true,
            // Programs write `offsetof` so.
            ExprKind::Deref(&Expr { kind: ExprKind::Const(base), .. }) => {
                return Ok(self.constant(base.wrapping_add(offset), ty, span));
            }
            _ => {}
        }
        self.node(ExprKind::Address(object), ty, span)
    }

    pub fn subscript(&mut self, base: Node<'a>, index: Node<'a>, span: Span) -> Parsed<Node<'a>> {
        let index = self.value(index)?;
        if let Some(vector) = base.ty.vector().filter(|_| index.ty.is_integer()) {
            if let Some(lane) = index.integer().filter(|lane| (0..vector.lanes.into()).contains(lane)) {
                return self.swizzle(base, [lane as u8].into_iter().collect(), span);
            }
            let index = self.convert(index, Number::UINT.into())?;
            return self.node(
                ExprKind::Lane(base, index),
                Ty::from(vector.with_lanes(1)).within(base.ty),
                span,
            );
        }
        let base = self.value(base)?;
        let (pointer, index) = if index.ty.is_pointer() { (index, base) } else { (base, index) };
        if !pointer.ty.is_pointer() {
            return self.fail(
                base.span,
                format!("only a pointer, an array or a vector has elements, not '{}'", base.ty),
            );
        }
        if !index.ty.is_integer() {
            return self.fail(index.span, format!("an index must be an integer, not '{}'", index.ty));
        }
        let element = self.offset(pointer, index, false, span)?;
        self.dereference(element, span)
    }

    pub fn find_member(&mut self, ty: Ty<'a>, name: Token) -> Parsed<(&'a Layout<'a>, usize)> {
        if let Some(found) = ty.layout().and_then(|layout| Some((layout, layout.find(name.text)?))) {
            return Ok(found);
        }
        if matches!(ty.kind, Kind::Record(_)) {
            self.require_complete(ty, name.span)?;
        }
        let advice = if ty.is_pointer() { ": use '->'" } else { "" };
        self.fail(name.span, format!("'{ty}' has no member '{}'{advice}", self.text(name.text)))
    }

    pub fn member(&mut self, mut whole: Node<'a>, name: Token) -> Parsed<Node<'a>> {
        let (text, span) = (self.text(name.text), whole.span.to(name.span));
        if let Some(vector) = whole.ty.vector() {
            return match picks(text, vector.lanes) {
                Some(picks) => self.swizzle(whole, picks, span),
                None => self.fail(name.span, format!("'{vector}' has no component '{text}'")),
            };
        }
        loop {
            let (layout, index) = self.find_member(whole.ty, name)?;
            let field = layout.fields[index];
            whole = self.node(ExprKind::Member(whole, field.offset), field.ty.within(whole.ty), span)?;
            if field.name.is_some() {
                return Ok(whole);
            }
        }
    }

    pub fn swizzle(&mut self, vector: Node<'a>, picks: Picks, span: Span) -> Parsed<Node<'a>> {
        let ty = Ty::from(vector.ty.representation().with_lanes(picks.len() as u8)).within(vector.ty);
        let known = self.value(vector)?;
        let kind = match vector.kind {
            ExprKind::Swizzle(base, first) => {
                let beyond = base.ty.lanes();
                ExprKind::Swizzle(
                    base,
                    picks.iter().map(|&i| first.get(usize::from(i)).copied().unwrap_or(beyond)).collect(),
                )
            }
            _ => ExprKind::Swizzle(vector, picks),
        };
        self.folded(kind, ty, span, |i| known.lane(picks[i].into()))
    }

    fn require_modifiable(&mut self, target: Node<'a>) -> Parsed<()> {
        let repeats = |picks: Picks| (1..picks.len()).any(|i| picks[..i].contains(&picks[i]));
        let ty = target.ty;
        let problem = match (target.kind, ty.kind) {
            _ if ty.is_read_only() => {
                "cannot assign to an object that is const or in constant memory".to_owned()
            }
            _ if !target.is_lvalue() => "cannot assign to a value that is no object".to_owned(),
            (ExprKind::Swizzle(_, picks), _) if repeats(picks) => {
                "cannot assign to a component twice".to_owned()
            }
            (_, Kind::Atomic(_)) => format!("only the atomic functions can change an '{ty}'"),
            (_, Kind::Array(_) | Kind::Void | Kind::Block(_) | Kind::Image(..) | Kind::Pipe(..)) => {
                format!("cannot assign to an object of the type '{ty}'")
            }
            _ => return self.require_complete(ty, target.span),
        };
        self.fail(target.span, problem)
    }

    pub fn assign(&mut self, target: Node<'a>, value: Node<'a>, span: Span) -> Parsed<Node<'a>> {
        self.require_modifiable(target)?;
        let value = self.assigned(value, target.ty)?;
        self.node(ExprKind::Assign(target, value), target.ty.unqualified(), span)
    }

    pub fn update(
        &mut self,
        target: Node<'a>,
        operator: Operator,
        operand: Node<'a>,
        gives_old: bool,
        span: Span,
    ) -> Parsed<Node<'a>> {
        self.require_modifiable(target)?;
        let ty = target.ty.unqualified();
        let old = self.node(ExprKind::Old, ty, target.span)?;
        let value = self.infix(Infix::Arithmetic(operator), old, operand, span)?;
        let value = self.assigned(value, ty)?;
        self.node(ExprKind::Update { target, value, gives_old }, ty, span)
    }

    /// `++` and `--`.
    pub fn step(&mut self, target: Node<'a>, rises: bool, gives_old: bool, span: Span) -> Parsed<Node<'a>> {
        let one = self.constant(1, Number::INT, span);
        self.update(target, if rises { Operator::Add } else { Operator::Sub }, one, gives_old, span)
    }
}
