//! Initialisers, flattened to values at offsets.

use ferrocl_ir::source::Number;
use ferrocl_preprocess::{Punct, Span, Token, TokenKind};
use rustc_hash::FxHashMap;

use super::{Parsed, Parser};
use crate::tree::{ExprKind, Node, Part};
use crate::types::{Array, Kind, Layout, Record, Ty};

#[derive(Clone, Copy)]
enum Step<'a> {
    Part(Part<'a>),
    /// What follows is for this member of the union at `offset`.
    Member {
        offset: u64,
        union: &'a Layout<'a>,
        index: u64,
    },
}

#[derive(Default)]
struct Filling<'a> {
    steps: Vec<Step<'a>>,
    /// Nothing from here on has been given a value.
    high_water: u64,
    /// An expression that was parsed to learn its type, and belongs to the first scalar further in.
    pending: Option<Node<'a>>,
    /// A designator that names a member of an anonymous member.
    pending_name: Option<Token>,
}

impl<'a> Filling<'a> {
    fn put(&mut self, offset: u64, value: Node<'a>) {
        self.high_water = self.high_water.max(offset + value.ty.size());
        self.steps.push(Step::Part(Part::Value { offset, value }));
    }

    fn clear(&mut self, offset: u64, size: u64) {
        if offset < self.high_water {
            self.steps.push(Step::Part(Part::Zeros { offset, size }));
        }
    }

    /// A union forgets one member's value when any part of another is given one.
    fn into_parts(self) -> Vec<Part<'a>> {
        let mut members = FxHashMap::default();
        let part = |step| match step {
            Step::Part(part) => Some(part),
            Step::Member { offset, union, index } => {
                let earlier = members.insert((offset, std::ptr::from_ref(union)), index)?;
                (earlier != index).then_some(Part::Zeros { offset, size: union.size })
            }
        };
        self.steps.into_iter().filter_map(part).collect()
    }
}

/// How the list for one aggregate begins.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Entry {
    Braced,
    /// It takes as many values as it needs from the list around it.
    Elided,
    /// As `Elided`, from the member that the rest of a designator names.
    Designated,
}

impl<'a> Parser<'a, '_> {
    /// Gives the type too, since the initialiser completes that of an array or a block.
    pub(super) fn initialiser(&mut self, mut ty: Ty<'a>) -> Parsed<(Ty<'a>, &'a [Part<'a>])> {
        let (span, mut filling) = (self.peek().span, Filling::default());
        if !matches!(ty.kind, Kind::Array(_)) {
            self.require_complete(ty, span)?;
        }
        let length = if self.at(Punct::LBrace) {
            self.braced(&mut filling, ty, 0)?
        } else {
            let value = self.assignment()?;
            match self.whole_value(&mut filling, ty, 0, value)? {
                Some(length) => length,
                None if matches!(ty.kind, Kind::Array(_)) => {
                    return self.fail(value.span, "an array's initialiser needs braces");
                }
                None => return self.mismatch(value, ty),
            }
        };
        let parts = filling.into_parts();
        match ty.kind {
            Kind::Array(&Array { element, length: None }) => {
                ty.kind = self.array_of(element, Some(length), span)?.kind;
            }
            Kind::Block(_) => match parts[..] {
                [Part::Value { value, .. }] => ty.kind = value.ty.kind,
                _ => return self.fail(span, "a block variable must be initialised"),
            },
            _ => {}
        }
        Ok((ty, self.arena.alloc_slice_copy(&parts)))
    }

    /// Gives an object one expression for its value. `None` if that can only be meant for a part of it;
    /// otherwise the length of a string.
    fn whole_value(
        &mut self,
        filling: &mut Filling<'a>,
        ty: Ty<'a>,
        offset: u64,
        value: Node<'a>,
    ) -> Parsed<Option<u64>> {
        let value = match (ty.kind, value.kind) {
            (Kind::Array(array), ExprKind::String(id))
                if array.element.is_integer() && array.element.size() == 1 =>
            {
                let given = value.ty.size();
                let room = array.length.unwrap_or(given);
                if room + 1 < given {
                    self.diagnostics.warning(value.span, "the string is longer than the array");
                }
                filling.clear(offset, room);
                let taken = self.array_of(array.element, Some(room.min(given)), value.span)?;
                filling.put(offset, self.node(ExprKind::String(id), taken.within(value.ty), value.span)?);
                return Ok(Some(given));
            }
            (Kind::Array(_), _) => return Ok(None),
            (Kind::Record(_), _) if !value.ty.matches(ty) => return Ok(None),
            (Kind::Atomic(number), _) => self.assigned(value, number.into())?,
            _ => self.assigned(value, ty)?,
        };
        filling.put(offset, value);
        Ok(Some(1))
    }

    /// Gives the length that the list implies for an array.
    fn braced(&mut self, filling: &mut Filling<'a>, ty: Ty<'a>, offset: u64) -> Parsed<u64> {
        let span = self.advance().span;
        filling.clear(offset, ty.size());
        let mut length = 0;
        if let Some(vector) = ty.vector() {
            let value = self.braced_vector(vector, span)?;
            filling.put(offset, value);
        } else if self.at(Punct::RBrace) {
            // All zeros.
        } else if let Some(string_length) = self.braced_string(filling, ty, offset)? {
            length = string_length;
        } else if matches!(ty.kind, Kind::Array(_) | Kind::Record(_)) {
            length = self.nested(|p| p.members(filling, ty, offset, Entry::Braced))?;
        } else {
            self.nested(|p| p.element(filling, ty, offset))?;
            while self.eat(Punct::Comma) && !self.at(Punct::RBrace) {
                self.excess(filling)?;
            }
        }
        self.eat(Punct::Comma);
        self.expect(Punct::RBrace)?;
        Ok(length)
    }

    fn braced_string(&mut self, filling: &mut Filling<'a>, ty: Ty<'a>, offset: u64) -> Parsed<Option<u64>> {
        let is_text = matches!(ty.kind, Kind::Array(array) if array.element.is_integer());
        if !is_text || self.peek().kind != TokenKind::String {
            return Ok(None);
        }
        let value = self.assignment()?;
        let length = self.whole_value(filling, ty, offset, value)?;
        filling.pending = length.is_none().then_some(value);
        Ok(length)
    }

    fn braced_vector(&mut self, vector: Number, span: Span) -> Parsed<Node<'a>> {
        let mut parts = Vec::new();
        while !self.at(Punct::RBrace) {
            parts.push(self.assignment()?);
            if !self.eat(Punct::Comma) {
                break;
            }
        }
        let given: usize = parts.iter().map(|part| usize::from(part.ty.lanes())).sum();
        for _ in given..vector.lanes.into() {
            parts.push(self.constant(0, Number::INT, span));
        }
        self.vector_literal(vector, &parts, self.since(span))
    }

    /// The next value of a list, for one member.
    fn element(&mut self, filling: &mut Filling<'a>, ty: Ty<'a>, offset: u64) -> Parsed<()> {
        let value = match filling.pending.take() {
            Some(value) => value,
            None if self.at(Punct::LBrace) => return self.braced(filling, ty, offset).map(drop),
            None => self.assignment()?,
        };
        if self.whole_value(filling, ty, offset, value)?.is_none() {
            filling.pending = Some(value);
            self.nested(|p| p.members(filling, ty, offset, Entry::Elided))?;
        }
        Ok(())
    }

    /// GNU C also has `name: value`.
    fn starts_designator(&self, distance: usize) -> bool {
        let token = self.ahead(distance);
        token.is(Punct::Dot)
            || token.is(Punct::LBracket)
            || self.is_name(token) && self.ahead(distance + 1).is(Punct::Colon)
    }

    /// Fills an array, struct or union. Gives one more than the highest index filled.
    fn members(&mut self, filling: &mut Filling<'a>, ty: Ty<'a>, offset: u64, entry: Entry) -> Parsed<u64> {
        let is_union = matches!(ty.kind, Kind::Record(Record { is_union: true, .. }));
        let (mut index, mut length) = (0, 0);
        loop {
            let mut last = index;
            let is_designated =
                filling.pending_name.is_some() || filling.pending.is_none() && self.starts_designator(0);
            if is_designated {
                (index, last) = self.designator(filling, ty)?;
            }
            match member(ty, index) {
                Some((member, at)) if is_designated || !is_union || length == 0 => {
                    let (first_step, span) = (filling.steps.len(), self.peek().span);
                    self.check_size(offset.saturating_add(at), span)?;
                    self.require_complete(member, span)?;
                    if let Some(union) = ty.layout().filter(|_| is_union) {
                        filling.steps.push(Step::Member { offset, union, index });
                    }
                    if is_designated && (filling.pending_name.is_some() || self.starts_designator(0)) {
                        self.nested(|p| p.members(filling, member, offset + at, Entry::Designated))?;
                    } else {
                        if is_designated && !self.eat(Punct::Eq) {
                            self.eat(Punct::Colon);
                        }
                        self.element(filling, member, offset + at)?;
                    }
                    self.repeat_steps(filling, first_step, last - index, member.size(), span)?;
                    (index, length) = (last + 1, length.max(last + 1));
                }
                _ => self.excess(filling)?,
            }
            let is_over = !self.at(Punct::Comma) || self.ahead(1).is(Punct::RBrace);
            let is_full = is_union || member(ty, index).is_none();
            if is_over || entry != Entry::Braced && (is_full || self.starts_designator(1)) {
                return Ok(length);
            }
            self.advance();
        }
    }

    /// The first and last index that one step of a designator names.
    fn designator(&mut self, filling: &mut Filling<'a>, ty: Ty<'a>) -> Parsed<(u64, u64)> {
        let span = self.peek().span;
        if filling.pending_name.is_some() || self.eat(Punct::Dot) || !self.at(Punct::LBracket) {
            let name = filling.pending_name.take().map_or_else(|| self.name(), Ok)?;
            let (layout, index) = self.find_member(ty, name)?;
            filling.pending_name = layout.fields[index].name.is_none().then_some(name);
            return Ok((index as u64, index as u64));
        }
        self.advance();
        let Kind::Array(array) = ty.kind else {
            return self.fail(span, format!("an index cannot designate a part of '{ty}'"));
        };
        let first = self.integer_constant("a designator's index")?;
        let last =
            if self.eat(Punct::Ellipsis) { self.integer_constant("a designator's index")? } else { first };
        self.expect(Punct::RBracket)?;
        let length = array.length.unwrap_or(crate::limits::OBJECT_BYTES / array.element.size().max(1));
        if first < 0 || last < first || last >= length.into() {
            return self.fail(self.since(span), "the designator is outside the array");
        }
        Ok((first as u64, last as u64))
    }

    /// Copies the steps from `first` on to the next `count` elements of a range.
    fn repeat_steps(
        &mut self,
        filling: &mut Filling<'a>,
        first: usize,
        count: u64,
        stride: u64,
        span: Span,
    ) -> Parsed<()> {
        let end = filling.steps.len();
        if count == 0 || first == end {
            return Ok(());
        }
        self.repeat_items(count.saturating_mul((end - first) as u64), span)?;
        let is_pure = |step: &Step| match step {
            Step::Part(Part::Value { value, .. }) => {
                value.is_constant() || matches!(value.kind, ExprKind::Local(_) | ExprKind::String(_))
            }
            _ => true,
        };
        if !filling.steps[first..].iter().all(is_pure) {
            return self.fail(span, "a range of elements takes only constants and plain variables");
        }
        for shift in (1..=count).map(|step| step * stride) {
            for index in first..end {
                match filling.steps[index] {
                    Step::Part(Part::Value { offset, value }) => filling.put(offset + shift, value),
                    Step::Part(Part::Zeros { offset, size }) => filling.clear(offset + shift, size),
                    Step::Member { offset, union, index } => {
                        filling.steps.push(Step::Member { offset: offset + shift, union, index });
                    }
                }
            }
        }
        Ok(())
    }

    fn excess(&mut self, filling: &mut Filling<'a>) -> Parsed<()> {
        self.diagnostics
            .warning(self.peek().span, "the initialiser has more values than the object has room for");
        if filling.pending.take().is_none() {
            self.ignored_value()?;
        }
        Ok(())
    }

    fn ignored_value(&mut self) -> Parsed<()> {
        if !self.eat(Punct::LBrace) {
            return self.assignment().map(drop);
        }
        while !self.at(Punct::RBrace) {
            self.nested(Self::ignored_value)?;
            if !self.eat(Punct::Comma) {
                break;
            }
        }
        self.expect(Punct::RBrace)
    }
}

/// The type and offset of an element or a field.
fn member(ty: Ty, index: u64) -> Option<(Ty, u64)> {
    if let Kind::Array(array) = ty.kind {
        let is_inside = array.length.is_none_or(|length| index < length);
        return is_inside.then(|| (array.element, index.saturating_mul(array.element.size())));
    }
    ty.layout()?.fields.get(index as usize).map(|field| (field.ty, field.offset))
}
