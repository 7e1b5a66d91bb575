//! Structs, unions and enumerations.

use std::cell::Cell;

use ferrocl_ir::source::{Number, NumberKind};
use ferrocl_preprocess::{Punct, Span, Token};

use super::keyword::Keyword;
use super::scope::{Entity, Namespace};
use super::{Parsed, Parser};
use crate::limits;
use crate::tree::Attributes;
use crate::types::{Field, Kind, Layout, Record, Ty};

struct Member<'a> {
    name: Option<Token>,
    ty: Ty<'a>,
    attributes: Attributes,
    span: Span,
}

impl<'a> Parser<'a, '_> {
    pub(super) fn record(&mut self) -> Parsed<Ty<'a>> {
        let is_union = self.keyword() == Some(Keyword::Union);
        let start = self.advance().span;
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let tag = if self.at(Punct::LBrace) { None } else { Some(self.name()?) };
        let record = self.record_named(tag, is_union)?;
        let pack = self.pragmas.pack;
        if self.eat(Punct::LBrace) {
            let mut members = Vec::new();
            while !self.eat(Punct::RBrace) {
                self.member_declaration(&mut members)?;
            }
            self.attributes(&mut attributes)?;
            if let Some(tag) = tag.filter(|_| record.layout.get().is_some()) {
                let earlier =
                    self.scopes.find_here(tag.text, Namespace::Tags).map_or(tag.span, |found| found.1);
                return self.clash(tag, "redefinition of", earlier);
            }
            let layout = self.lay_out(&members, is_union, &attributes, pack, start)?;
            record.layout.set(Some(self.arena.alloc(layout)));
        }
        Ok(Kind::Record(record).into())
    }

    fn record_named(&mut self, tag: Option<Token>, is_union: bool) -> Parsed<&'a Record<'a>> {
        if let Some(tag) = tag
            && let Some(known) = self.known_tag(tag)
        {
            return match known.kind {
                Kind::Record(record) if record.is_union == is_union => Ok(record),
                _ => self.wrong_tag(tag),
            };
        }
        let name = tag.map(|tag| self.text(tag.text));
        let record = &*self.arena.alloc(Record {
            is_union,
            tag: name,
            alias: Cell::new(None),
            layout: Cell::new(None),
        });
        if let Some(tag) = tag {
            self.scopes.bind(tag.text, tag.span, Entity::Tag(Kind::Record(record).into()));
        }
        Ok(record)
    }

    /// A definition, or a tag that stands alone, makes a new type whatever outer scopes hold.
    fn known_tag(&self, tag: Token) -> Option<Ty<'a>> {
        let entity = match self.at(Punct::LBrace) || self.at(Punct::Semicolon) {
            true => self.scopes.find_here(tag.text, Namespace::Tags)?.0,
            false => self.scopes.find(tag.text, Namespace::Tags)?,
        };
        if let Entity::Tag(ty) = entity { Some(ty) } else { None }
    }

    fn wrong_tag<T>(&mut self, tag: Token) -> Parsed<T> {
        self.fail(tag.span, format!("'{}' is already the tag of another kind of type", self.text(tag.text)))
    }

    fn member_declaration(&mut self, members: &mut Vec<Member<'a>>) -> Parsed<()> {
        if self.eat(Punct::Semicolon) {
            return Ok(());
        }
        if self.keyword() == Some(Keyword::StaticAssert) {
            return self.static_assertion();
        }
        let specifiers = self.specifiers()?;
        if specifiers.storage.is_some() {
            return self.fail(specifiers.span, "a member takes no storage class");
        }
        if self.eat(Punct::Semicolon) {
            if matches!(specifiers.ty.kind, Kind::Record(Record { tag: None, .. }))
                && specifiers.spelling.is_none()
            {
                let (ty, attributes, span) = (specifiers.ty, specifiers.attributes, specifiers.span);
                members.push(Member { name: None, ty, attributes, span });
            }
            return Ok(());
        }
        loop {
            let declarator = self.declarator(&specifiers)?;
            if self.at(Punct::Colon) {
                return self.fail(self.peek().span, "OpenCL C has no bit-fields");
            }
            let Some(name) = declarator.name else { return self.expected("the member's name") };
            let (ty, attributes) = (declarator.ty, declarator.attributes);
            if ty.qualifiers.space.is_some() {
                return self.fail(name.span, "a member cannot have an address space of its own");
            }
            if ty.is_unaddressable() || matches!(ty.kind, Kind::Event) {
                return self.fail(name.span, format!("a member cannot have the type '{ty}'"));
            }
            members.push(Member { name: Some(name), ty, attributes, span: name.span });
            if !self.eat(Punct::Comma) {
                return if self.at(Punct::RBrace) { Ok(()) } else { self.expect(Punct::Semicolon) };
            }
        }
    }

    fn lay_out(
        &mut self,
        members: &[Member<'a>],
        is_union: bool,
        attributes: &Attributes,
        pack: Option<u32>,
        span: Span,
    ) -> Parsed<Layout<'a>> {
        let (mut fields, mut names) = (Vec::new(), Vec::new());
        let (mut size, mut align) = (0u64, attributes.align.unwrap_or(1));
        for (index, member) in members.iter().enumerate() {
            let is_flexible = matches!(member.ty.kind, Kind::Array(_)) && index + 1 == members.len();
            if !member.ty.is_complete() && !is_flexible {
                return self
                    .fail(member.span, format!("a member cannot have the incomplete type '{}'", member.ty));
            }
            let natural =
                if attributes.is_packed || member.attributes.is_packed { 1 } else { member.ty.align() };
            let wanted = natural.max(member.attributes.align.unwrap_or(1)).min(pack.unwrap_or(u32::MAX));
            let offset = if is_union { 0 } else { size.next_multiple_of(wanted.into()) };
            (size, align) = (size.max(offset + member.ty.size()), align.max(wanted));
            self.check_size(size, span)?;
            fields.push(Field { name: member.name.map(|name| name.text), ty: member.ty, offset });
            match (member.name, member.ty.layout()) {
                (Some(name), _) => names.push((name.text, index)),
                (None, Some(inner)) => {
                    self.repeat_items(inner.names.len() as u64, member.span)?;
                    names.extend(inner.names.iter().map(|&(name, _)| (name, index)));
                }
                (None, None) => {}
            }
        }
        names.sort_unstable();
        if let Some(&[_, (name, index)]) = names.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return self.fail(members[index].span, format!("duplicate member '{}'", self.text(name)));
        }
        let (fields, names) = (&*self.arena.alloc_slice_copy(&fields), &*self.arena.alloc_slice_copy(&names));
        Ok(Layout { fields, names, size: size.next_multiple_of(align.into()), align })
    }

    pub(super) fn check_size(&mut self, size: u64, span: Span) -> Parsed<()> {
        if size > limits::OBJECT_BYTES {
            return self
                .fail(span, format!("the type is larger than the limit of {} bytes", limits::OBJECT_BYTES));
        }
        Ok(())
    }

    /// Gives the type and its tag.
    pub(super) fn enumeration(&mut self) -> Parsed<(Ty<'a>, Option<&'a str>)> {
        self.advance();
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let tag = if self.at(Punct::LBrace) || self.at(Punct::Colon) { None } else { Some(self.name()?) };
        let (name, fixed) = (tag.map(|tag| self.text(tag.text)), self.underlying_type()?);
        let known = tag.and_then(|tag| self.known_tag(tag));
        match (tag, known) {
            (Some(tag), Some(ty)) if !ty.is_integer() => return self.wrong_tag(tag),
            (Some(tag), Some(_)) if self.at(Punct::LBrace) => {
                return self.fail(tag.span, format!("redefinition of '{}'", self.text(tag.text)));
            }
            _ if !self.eat(Punct::LBrace) => return Ok((known.unwrap_or(Number::UINT.into()), name)),
            _ => {}
        }
        let enumerators = self.enumerators()?;
        self.attributes(&mut attributes)?;
        let values = || enumerators.iter().map(|enumerator| enumerator.1);
        let (least, greatest) = (values().min().unwrap_or(0), values().max().unwrap_or(0));
        let kind = if least < 0 { NumberKind::Signed } else { NumberKind::Unsigned };
        let widths = [8, 16, 32].into_iter().filter(|&bits| attributes.is_packed || bits == 32);
        let mut candidates = widths.map(|bits| Number::scalar(kind, bits));
        let holds_all = |&ty: &Number| holds(ty, least) && holds(ty, greatest);
        let ty = fixed.or(candidates.find(holds_all)).unwrap_or(Number::scalar(kind, 64));
        if !holds_all(&ty) {
            return self.fail(self.previous, format!("'{ty}' cannot hold every enumerator"));
        }
        for &(name, value) in enumerators.iter().filter(|each| fixed.is_some() || !holds(Number::INT, each.1))
        {
            self.scopes.bind(name.text, name.span, enumerator(value, ty));
        }
        if let Some(tag) = tag {
            self.scopes.bind(tag.text, tag.span, Entity::Tag(ty.into()));
        }
        Ok((ty.into(), name))
    }

    fn underlying_type(&mut self) -> Parsed<Option<Number>> {
        if !self.at(Punct::Colon) || !self.starts_type(self.ahead(1)) {
            return Ok(None);
        }
        self.advance();
        let specifiers = self.specifiers()?;
        if !specifiers.ty.is_integer() {
            return self.fail(specifiers.span, "an enumeration's type must be an integer");
        }
        Ok(specifiers.ty.number())
    }

    fn enumerators(&mut self) -> Parsed<Vec<(Token, i128)>> {
        let mut enumerators = Vec::new();
        let mut value = 0;
        loop {
            let name = self.name()?;
            self.attributes(&mut Attributes::default())?;
            if self.eat(Punct::Eq) {
                value = self.integer_constant("an enumerator's value")?;
            }
            let types = [Number::INT, Number::UINT, Number::LONG, Number::ULONG];
            let Some(ty) = types.into_iter().find(|&ty| holds(ty, value)) else {
                return self.fail(name.span, "the enumerator is too large for any integer type");
            };
            self.declare(name, enumerator(value, ty))?;
            enumerators.push((name, value));
            value += 1;
            if !self.eat(Punct::Comma) || self.at(Punct::RBrace) {
                self.expect(Punct::RBrace)?;
                return Ok(enumerators);
            }
        }
    }
}

fn enumerator<'a>(value: i128, ty: Number) -> Entity<'a> {
    Entity::Enumerator(ty.machine().truncate(value as u64), ty)
}

pub fn holds(ty: Number, value: i128) -> bool {
    crate::tree::integer_value(ty.machine().truncate(value as u64), ty) == value
}
