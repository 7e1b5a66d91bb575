//! The specifiers and qualifiers that begin a declaration.

use ferrocl_ir::source::{AccessMode, Number, NumberKind};
use ferrocl_preprocess::{Punct, Span, Token};

use super::keyword::{Base, Keyword, StorageClass};
use super::scope::Entity;
use super::{Parsed, Parser};
use crate::tree::Attributes;
use crate::types::{Kind, Qualifiers, Ty};

#[derive(Clone, Copy)]
pub struct Specifiers<'a> {
    pub ty: Ty<'a>,
    pub storage: Option<StorageClass>,
    pub is_inline: bool,
    pub is_kernel: bool,
    pub attributes: Attributes,
    /// The name of a typedef or an enumeration, which the type does not keep.
    pub spelling: Option<&'a str>,
    pub span: Span,
}

/// The words that together name a type.
#[derive(Default)]
struct Words<'a> {
    named: Option<Ty<'a>>,
    base: Option<Base>,
    sign: Option<NumberKind>,
    shorts: usize,
    longs: usize,
    is_muddled: bool,
}

impl<'a> Words<'a> {
    fn is_empty(&self) -> bool {
        self.named.is_none() && self.base.is_none() && !self.has_modifiers()
    }

    fn has_modifiers(&self) -> bool {
        self.sign.is_some() || self.shorts + self.longs > 0
    }

    fn name(&mut self, ty: Ty<'a>) {
        self.is_muddled |= self.named.replace(ty).is_some();
    }

    fn ty(&self) -> Option<Ty<'a>> {
        if self.is_muddled || self.named.is_some() {
            return self.named.filter(|_| !self.is_muddled && self.base.is_none() && !self.has_modifiers());
        }
        let integer = |bits| Number::scalar(self.sign.unwrap_or(NumberKind::Signed), bits).into();
        Some(match (self.base.unwrap_or(Base::Int), self.shorts, self.longs) {
            (Base::Char, 0, 0) => integer(8),
            (Base::Int, 1, 0) => integer(16),
            (Base::Int, 0, 0) => integer(32),
            (Base::Int, 0, 1 | 2) => integer(64),
            _ if self.has_modifiers() => return None,
            (Base::Void, ..) => Kind::Void.into(),
            (Base::Bool, ..) => Kind::Bool.into(),
            (Base::Half, ..) => Number::HALF.into(),
            (Base::Float, ..) => Number::FLOAT.into(),
            _ => Number::DOUBLE.into(),
        })
    }
}

impl<'a> Parser<'a, '_> {
    pub(super) fn starts_type(&self, token: Token) -> bool {
        match self.keyword_of(token) {
            Some(keyword) => keyword.is_specifier(),
            None => matches!(self.lookup(token.text), Some(Entity::Typedef(_))),
        }
    }

    pub(super) fn specifiers(&mut self) -> Parsed<Specifiers<'a>> {
        let mut found = Specifiers {
            ty: Kind::Void.into(),
            storage: None,
            is_inline: false,
            is_kernel: false,
            attributes: Attributes::default(),
            spelling: None,
            span: self.peek().span,
        };
        let (mut words, mut qualifiers) = (Words::default(), Qualifiers::default());
        let (mut access, mut is_pipe) = (None, false);
        loop {
            self.skip_bracketed_attributes()?;
            if self.qualifier(&mut qualifiers)? || self.compound_specifier(&mut found, &mut words)? {
                continue;
            }
            let token = self.peek();
            match self.keyword() {
                Some(Keyword::Base(base)) => words.is_muddled |= words.base.replace(base).is_some(),
                Some(Keyword::Signed) => words.is_muddled |= words.sign.replace(NumberKind::Signed).is_some(),
                Some(Keyword::Unsigned) => {
                    words.is_muddled |= words.sign.replace(NumberKind::Unsigned) == Some(NumberKind::Signed);
                }
                Some(Keyword::Short) => words.shorts += 1,
                Some(Keyword::Long) => words.longs += 1,
                Some(Keyword::Pipe) => is_pipe = true,
                Some(Keyword::Access(mode)) => {
                    if access.replace(mode).is_some_and(|earlier| earlier != mode) {
                        return self.fail(token.span, "a type can have only one access qualifier");
                    }
                }
                Some(Keyword::Storage(class)) => {
                    if found.storage.replace(class).is_some_and(|earlier| earlier != class) {
                        return self.fail(token.span, "a declaration can have only one storage class");
                    }
                }
                Some(Keyword::Inline) => found.is_inline = true,
                Some(Keyword::Kernel) => found.is_kernel = true,
                Some(Keyword::Noreturn | Keyword::Extension) => {}
                None if words.is_empty() => match self.lookup(token.text) {
                    Some(Entity::Typedef(ty)) => {
                        words.name(ty);
                        found.spelling = Some(self.text(token.text));
                    }
                    _ => break,
                },
                _ => break,
            }
            self.advance();
        }
        if words.is_empty() {
            return match self.is_name(self.peek()) {
                true => self.unknown(self.peek(), "unknown type name"),
                false => self.expected("a type"),
            };
        }
        found.span = self.since(found.span);
        let Some(mut ty) = words.ty() else {
            return self.fail(found.span, "these specifiers make no type of OpenCL C");
        };
        if is_pipe {
            if !ty.is_complete() {
                return self.fail(found.span, format!("a pipe cannot carry '{ty}'"));
            }
            ty = self.derived(Kind::Pipe(self.arena.alloc(ty), AccessMode::ReadOnly), found.span)?;
        }
        match (access, &mut ty.kind) {
            (None, _) => {}
            (Some(AccessMode::ReadWrite), Kind::Pipe(..)) => {
                return self.fail(found.span, "a pipe is either read_only or write_only");
            }
            (Some(access), Kind::Image(_, mode) | Kind::Pipe(_, mode)) => *mode = access,
            _ => return self.fail(found.span, "only images and pipes take an access qualifier"),
        }
        found.ty = self.qualify(ty, qualifiers, found.span)?;
        Ok(found)
    }

    /// Takes a specifier of several tokens, if one comes next.
    fn compound_specifier(&mut self, found: &mut Specifiers<'a>, words: &mut Words<'a>) -> Parsed<bool> {
        match self.keyword() {
            Some(Keyword::Attribute) => self.attributes(&mut found.attributes)?,
            Some(Keyword::Struct | Keyword::Union) => words.name(self.nested(Self::record)?),
            Some(Keyword::Enum) => {
                let (ty, tag) = self.nested(Self::enumeration)?;
                found.spelling = tag.map(|tag| &*self.arena.alloc_str(&format!("enum {tag}")));
                words.name(ty);
            }
            Some(Keyword::Typeof) => {
                self.advance();
                words.name(self.parenthesised(|p| match p.starts_type(p.peek()) {
                    true => p.type_name(),
                    false => {
                        let operand = p.expression()?;
                        let mut ty = if operand.is_lvalue() { operand.ty } else { operand.ty.unqualified() };
                        // A copy of an object does not live where the object does.
                        ty.qualifiers.space = None;
                        Ok(ty)
                    }
                })?);
            }
            Some(Keyword::AutoType) => words.name(self.deduced_type()?),
            Some(Keyword::Alignas) => {
                self.advance();
                let align = self.parenthesised(|p| match p.starts_type(p.peek()) {
                    true => Ok(p.type_name()?.align()),
                    false => p.alignment(),
                })?;
                found.attributes.align = found.attributes.align.max(Some(align));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Reads the initialiser of `__auto_type name = value` for its type, and leaves the cursor at the name.
    fn deduced_type(&mut self) -> Parsed<Ty<'a>> {
        self.advance();
        let (position, name) = (self.position, self.name()?);
        self.expect(Punct::Eq)?;
        let value = self.nested(|p| p.scoped(Self::assignment))?;
        self.repeat_items((self.position - position) as u64, name.span)?;
        self.position = position;
        Ok(self.value(value)?.ty.unqualified())
    }

    /// Takes a qualifier, if one comes next.
    pub(super) fn qualifier(&mut self, found: &mut Qualifiers) -> Parsed<bool> {
        match self.keyword() {
            Some(Keyword::Const) => found.is_const = true,
            Some(Keyword::Volatile) => found.is_volatile = true,
            Some(Keyword::Restrict) => found.is_restrict = true,
            Some(Keyword::Space(space)) => {
                if found.space.replace(space).is_some_and(|earlier| earlier != space) {
                    return self.fail(self.peek().span, "a type can have only one address space");
                }
            }
            _ => return Ok(false),
        }
        self.advance();
        Ok(true)
    }

    pub(super) fn qualify(&mut self, mut ty: Ty<'a>, more: Qualifiers, span: Span) -> Parsed<Ty<'a>> {
        let own = &mut ty.qualifiers;
        if own.space.zip(more.space).is_some_and(|(a, b)| a != b) {
            return self.fail(span, "a type can have only one address space");
        }
        own.space = own.space.or(more.space);
        own.is_const |= more.is_const;
        own.is_volatile |= more.is_volatile;
        own.is_restrict |= more.is_restrict;
        Ok(ty)
    }

    pub(super) fn type_name(&mut self) -> Parsed<Ty<'a>> {
        let specifiers = self.specifiers()?;
        if specifiers.storage.is_some() {
            return self.fail(specifiers.span, "a type name takes no storage class");
        }
        let declarator = self.declarator(&specifiers)?;
        match declarator.name {
            Some(name) => {
                self.fail(name.span, format!("unexpected '{}' in a type name", self.text(name.text)))
            }
            None => Ok(declarator.ty),
        }
    }

    pub(super) fn at_parenthesised_type(&self) -> bool {
        self.at(Punct::LParen) && self.starts_type(self.ahead(1))
    }
}
