//! Declarators: the pointers, arrays and parameter lists around a name.

use ferrocl_ir::source::AddressSpace;
use ferrocl_preprocess::{Punct, Span, Token};
use rustc_hash::FxHashMap;

use super::keyword::{Base, Keyword, StorageClass};
use super::specifier::Specifiers;
use super::{Parsed, Parser};
use crate::limits;
use crate::tree::Attributes;
use crate::types::{Array, Block, Kind, Prototype, Qualifiers, Ty};

pub struct Declarator<'a> {
    pub name: Option<Token>,
    pub ty: Ty<'a>,
    /// Those of the specifiers too.
    pub attributes: Attributes,
    /// Those of the function that it declares.
    pub params: Vec<Param<'a>>,
}

pub struct Param<'a> {
    pub name: Option<Token>,
    pub ty: Ty<'a>,
    pub span: Span,
    /// The name of a typedef or an enumeration among its specifiers, with the type that it stands for.
    pub spelling: Option<(&'a str, Ty<'a>)>,
}

enum Step<'a> {
    Pointer(Qualifiers),
    Block,
    Array(Option<u64>),
    Function(Vec<Param<'a>>),
}

impl<'a> Parser<'a, '_> {
    /// The name may be missing.
    pub(super) fn declarator(&mut self, specifiers: &Specifiers<'a>) -> Parsed<Declarator<'a>> {
        let start = self.peek().span;
        let (mut attributes, mut steps) = (specifiers.attributes, Vec::new());
        let name = self.steps(&mut steps, &mut attributes)?;
        let span = name.map_or(start, |name| name.span);
        let (mut ty, mut params) = (self.vectorised(specifiers.ty, &attributes, span)?, Vec::new());
        for step in steps.into_iter().rev() {
            ty = match step {
                Step::Pointer(qualifiers) => Ty { qualifiers, ..self.declared_pointer(ty, span)? },
                Step::Array(length) => self.array_of(ty, length, span)?,
                Step::Block => match ty.kind {
                    Kind::Function(prototype) => {
                        let block = Block { prototype, function: None, size: 1, align: 1 };
                        self.derived(Kind::Block(self.arena.alloc(block)), span)?
                    }
                    _ => return self.fail(span, "a block needs a parameter list"),
                },
                Step::Function(list) => {
                    params = list;
                    let prototype = self.prototype(ty, &params, span)?;
                    self.derived(Kind::Function(prototype), span)?
                }
            };
        }
        Ok(Declarator { name, ty, attributes, params })
    }

    /// Adds the steps in the order in which they are read from the name outwards.
    fn steps(&mut self, steps: &mut Vec<Step<'a>>, attributes: &mut Attributes) -> Parsed<Option<Token>> {
        let mut prefixes = Vec::new();
        self.attributes(attributes)?;
        while self.at(Punct::Star) || self.at(Punct::Caret) && self.options.has_version_2() {
            let is_block = self.advance().is(Punct::Caret);
            let mut qualifiers = Qualifiers::default();
            while self.qualifier(&mut qualifiers)? || self.keyword() == Some(Keyword::Attribute) {
                self.attributes(attributes)?;
            }
            prefixes.push(if is_block { Step::Block } else { Step::Pointer(qualifiers) });
        }
        let starts_params = self.at_parenthesised_type() || self.ahead(1).is(Punct::RParen);
        let name = match self.at(Punct::LParen) && !starts_params {
            true => self.parenthesised(|p| p.steps(steps, attributes))?,
            false => self.eat_name(),
        };
        loop {
            self.attributes(attributes)?;
            if self.at(Punct::LParen) {
                let params = match self.at_name_list() {
                    true => self.nested(Self::old_style_params)?,
                    false => self.parenthesised(Self::params)?,
                };
                steps.push(Step::Function(params));
            } else if self.eat(Punct::LBracket) {
                steps.push(Step::Array(self.nested(Self::array_length)?));
                self.expect(Punct::RBracket)?;
            } else {
                break;
            }
        }
        steps.extend(prefixes.into_iter().rev());
        Ok(name)
    }

    fn array_length(&mut self) -> Parsed<Option<u64>> {
        while self.qualifier(&mut Qualifiers::default())?
            || self.eat_keyword(Keyword::Storage(StorageClass::Static))
        {}
        if self.at(Punct::RBracket) {
            return Ok(None);
        }
        let length = self.assignment()?;
        let length = self.value(length)?;
        match length.integer().map(u64::try_from) {
            Some(Ok(length)) => Ok(Some(length)),
            Some(Err(_)) => self.fail(length.span, "the length of an array cannot be negative"),
            None if length.ty.is_integer() => {
                self.fail(length.span, "OpenCL C has no variable-length arrays")
            }
            None => self.fail(length.span, format!("the length of an array cannot be a '{}'", length.ty)),
        }
    }

    pub(super) fn params(&mut self) -> Parsed<Vec<Param<'a>>> {
        let mut params = Vec::new();
        if self.keyword() == Some(Keyword::Base(Base::Void)) && self.ahead(1).is(Punct::RParen) {
            self.advance();
        }
        while !self.at(Punct::RParen) {
            if !params.is_empty() {
                self.expect(Punct::Comma)?;
            }
            if self.at(Punct::Ellipsis) {
                return self.fail(self.peek().span, "OpenCL C has no variadic functions");
            }
            let specifiers = self.specifiers()?;
            let param = self.param(&specifiers)?;
            if param.ty.is_void() && param.name.is_none() && params.is_empty() && self.at(Punct::RParen) {
                break;
            }
            params.push(param);
        }
        Ok(params)
    }

    /// Whether `(a, b)` and then a type come next.
    fn at_name_list(&self) -> bool {
        let rest = &self.tokens[self.position + 1..];
        let length = rest
            .iter()
            .take_while(|&&token| token.is(Punct::Comma) || self.is_name(token) && !self.starts_type(token))
            .count();
        matches!(rest[length..], [close, next, ..] if length > 0 && close.is(Punct::RParen) && self.starts_type(next))
    }

    fn old_style_params(&mut self) -> Parsed<Vec<Param<'a>>> {
        let (mut names, mut declared) = (Vec::new(), FxHashMap::default());
        while self.eat(if names.is_empty() { Punct::LParen } else { Punct::Comma }) {
            names.push(self.name()?);
        }
        self.expect(Punct::RParen)?;
        while !self.at(Punct::LBrace) {
            let specifiers = self.specifiers()?;
            loop {
                let param = self.param(&specifiers)?;
                declared.insert(param.name.map(|name| name.text), param);
                if !self.eat(Punct::Comma) {
                    break;
                }
            }
            self.expect(Punct::Semicolon)?;
        }
        let param = |name: Token| {
            declared
                .remove(&Some(name.text))
                .map_or_else(|| self.fail(name.span, "the parameter has no type"), Ok)
        };
        names.into_iter().map(param).collect()
    }

    fn param(&mut self, specifiers: &Specifiers<'a>) -> Parsed<Param<'a>> {
        let Declarator { name, mut ty, .. } = self.declarator(specifiers)?;
        let span = name.map_or(specifiers.span, |name| name.span);
        if specifiers.storage.is_some_and(|class| class != StorageClass::Auto) {
            return self.fail(span, "a parameter takes no storage class");
        }
        if let Kind::Array(array) = ty.kind {
            ty = self.declared_pointer(Ty { qualifiers: ty.qualifiers, ..array.element }, span)?;
        }
        // Images and pipes are in global memory, and some programs say so.
        let is_object =
            matches!(ty.kind, Kind::Image(..) | Kind::Pipe(..)) && ty.space() == AddressSpace::Global;
        if ty.space() != AddressSpace::Private && !is_object {
            return self.fail(span, "a parameter is always in the private address space");
        }
        let spelling = specifiers.spelling.map(|spelling| (spelling, specifiers.ty));
        Ok(Param { name, ty: ty.in_space(AddressSpace::Private), span, spelling })
    }

    pub(super) fn prototype(
        &mut self,
        returns: Ty<'a>,
        params: &[Param<'a>],
        span: Span,
    ) -> Parsed<&'a Prototype<'a>> {
        if matches!(returns.kind, Kind::Array(_) | Kind::Function(_) | Kind::Block(_) | Kind::Image(..)) {
            return self.fail(span, format!("a function cannot return '{returns}'"));
        }
        if returns.space() != AddressSpace::Private {
            return self.fail(span, "a function's result cannot have an address space");
        }
        if let Some(param) = params
            .iter()
            .find(|param| matches!(param.ty.kind, Kind::Void | Kind::Function(_) | Kind::Block(_)))
        {
            return self.fail(param.span, format!("a parameter cannot have the type '{}'", param.ty));
        }
        let params = self.arena.alloc_slice_fill_iter(params.iter().map(|param| param.ty.unqualified()));
        Ok(self.arena.alloc(Prototype { params, returns: returns.unqualified() }))
    }

    fn declared_pointer(&mut self, pointee: Ty<'a>, span: Span) -> Parsed<Ty<'a>> {
        match pointee.kind {
            Kind::Function(_) => self.fail(span, "OpenCL C has no pointers to functions"),
            _ if pointee.is_unaddressable() => {
                self.fail(span, format!("a pointer cannot point to '{pointee}'"))
            }
            _ => {
                let space = pointee.qualifiers.space.unwrap_or(self.options.default_pointee_space());
                self.pointer_to(pointee.in_space(space), span)
            }
        }
    }

    pub fn array_of(&mut self, element: Ty<'a>, length: Option<u64>, span: Span) -> Parsed<Ty<'a>> {
        if element.is_unaddressable() || !element.is_complete() {
            return self.fail(span, format!("an array cannot hold '{element}'"));
        }
        let array = self.arena.alloc(Array { element: element.unqualified(), length });
        let ty = Ty { qualifiers: element.qualifiers, ..self.derived(Kind::Array(array), span)? };
        self.check_size(ty.size().max(length.unwrap_or(0)), span)?;
        Ok(ty)
    }

    pub fn derived(&mut self, kind: Kind<'a>, span: Span) -> Parsed<Ty<'a>> {
        let ty = Ty::from(kind);
        if ty.depth > limits::TYPE_DEPTH {
            return self
                .fail(span, format!("the type is nested deeper than the limit of {}", limits::TYPE_DEPTH));
        }
        Ok(ty)
    }
}
