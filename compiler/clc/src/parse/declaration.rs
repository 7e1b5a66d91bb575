//! Declarations of typedefs and variables.

use ferrocl_ir::Linkage;
use ferrocl_ir::source::AddressSpace;
use ferrocl_preprocess::{Punct, Span, Token, TokenKind};

use super::declarator::Declarator;
use super::keyword::{Keyword, StorageClass};
use super::scope::Entity;
use super::specifier::Specifiers;
use super::{Parsed, Parser};
use crate::tree::{Attributes, Data, Node, Part, Statement, Static, StaticId};
use crate::types::{Kind, Ty, space_name};

impl<'a> Parser<'a, '_> {
    /// A declaration or, outside functions, a function's definition.
    pub(super) fn declaration(&mut self, out: &mut Vec<Statement<'a>>) -> Parsed<()> {
        if self.eat(Punct::Semicolon) {
            return Ok(());
        }
        if self.keyword() == Some(Keyword::StaticAssert) {
            return self.static_assertion();
        }
        let specifiers = self.specifiers()?;
        if self.eat(Punct::Semicolon) {
            return Ok(());
        }
        loop {
            let declarator = self.declarator(&specifiers)?;
            let Some(name) = declarator.name else { return self.expected("a name") };
            match declarator.ty.kind {
                _ if specifiers.storage == Some(StorageClass::Typedef) => self.typedef(name, &declarator)?,
                Kind::Function(prototype) => {
                    let id = self.declare_function(name, prototype, &specifiers, &declarator)?;
                    if self.at(Punct::LBrace) {
                        return self.define_function(name, id, &declarator.params);
                    }
                }
                _ => self.variable(name, &specifiers, &declarator, out)?,
            }
            if !self.eat(Punct::Comma) {
                return self.expect(Punct::Semicolon);
            }
        }
    }

    pub(super) fn static_assertion(&mut self) -> Parsed<()> {
        let span = self.advance().span;
        self.parenthesised(|p| {
            let holds = p.integer_constant("a static assertion")? != 0;
            let mut message = String::from("static assertion failed");
            if p.eat(Punct::Comma) {
                if p.peek().kind != TokenKind::String {
                    return p.expected("a string");
                }
                message = format!("{message}: {}", String::from_utf8_lossy(&p.string_bytes()?));
            }
            if holds { Ok(()) } else { p.fail(span, message) }
        })?;
        self.expect(Punct::Semicolon)
    }

    fn typedef(&mut self, name: Token, declarator: &Declarator<'a>) -> Parsed<()> {
        let mut ty = declarator.ty;
        ty.align_log2 = declarator.attributes.align.map(|align| align.ilog2() as u8).or(ty.align_log2);
        if let Kind::Record(record) = ty.kind
            && record.tag.or(record.alias.get()).is_none()
        {
            record.alias.set(Some(self.text(name.text)));
        }
        self.declare(name, Entity::Typedef(ty))
    }

    fn variable(
        &mut self,
        name: Token,
        specifiers: &Specifiers<'a>,
        declarator: &Declarator<'a>,
        out: &mut Vec<Statement<'a>>,
    ) -> Parsed<()> {
        let (ty, attributes) = (declarator.ty, &declarator.attributes);
        if specifiers.is_kernel || specifiers.is_inline {
            return self.fail(name.span, "only a function can be 'kernel' or 'inline'");
        }
        if matches!(ty.kind, Kind::Void | Kind::Image(..) | Kind::Pipe(..)) {
            return self.fail(name.span, format!("a variable cannot have the type '{ty}'"));
        }
        if matches!(ty.kind, Kind::Block(_)) && !self.at(Punct::Eq) {
            return self.fail(name.span, "a block variable must be initialised");
        }
        let is_lasting = self.frames.is_empty()
            || matches!(specifiers.storage, Some(StorageClass::Static | StorageClass::Extern));
        let space = self.variable_space(name, ty, is_lasting)?;
        let ty = ty.in_space(space);
        if space == AddressSpace::Private {
            return self.private_variable(name, ty, attributes, out);
        }
        let is_extern = specifiers.storage == Some(StorageClass::Extern);
        let has_linkage = self.frames.is_empty() || is_extern;
        let linkage = match specifiers.storage {
            _ if !has_linkage => Linkage::Internal,
            Some(StorageClass::Static) => Linkage::Internal,
            // Headers that several units include define samplers.
            _ if matches!(ty.kind, Kind::Sampler | Kind::Block(_)) && !is_extern => Linkage::Weak,
            _ if is_extern && !self.at(Punct::Eq) => Linkage::Import,
            _ if attributes.is_weak => Linkage::Weak,
            _ => Linkage::Export,
        };
        let id = match self.variable_names.get(&name.text).filter(|_| has_linkage) {
            Some(&id) => self.redeclare(name, id, ty, linkage)?,
            None => self.new_static(self.text(name.text), ty, linkage, name.span),
        };
        if has_linkage {
            self.variable_names.insert(name.text, id);
        }
        let align = &mut self.program.statics[id].align;
        *align = attributes.align.unwrap_or(1).max(*align);
        self.declare(name, Entity::Static(id))?;
        if self.eat(Punct::Eq) {
            return self.initialise_static(name, id);
        }
        if space == AddressSpace::Constant && !is_extern {
            return self.fail(name.span, "a variable in the constant address space must be initialised");
        }
        if has_linkage { Ok(()) } else { self.require_complete(ty, name.span) }
    }

    fn variable_space(&mut self, name: Token, ty: Ty<'a>, is_lasting: bool) -> Parsed<AddressSpace> {
        use AddressSpace::*;
        let has_globals = self.options.has_version_2();
        let problem = match (ty.qualifiers.space, ty.innermost().kind) {
            (None | Some(Private), _) if !is_lasting => return Ok(Private),
            (_, Kind::Event) => "an event_t can only be a private variable".into(),
            (None, Kind::Sampler | Kind::Block(_)) | (Some(Constant), _) => return Ok(Constant),
            (_, Kind::Sampler) => "a sampler can only be private or constant".into(),
            (None | Some(Global), _) if is_lasting && has_globals => return Ok(Global),
            _ if is_lasting => {
                let spaces = if has_globals { "global or constant" } else { "constant" };
                format!("a program-scope or static variable must be in the {spaces} address space")
            }
            (Some(Local), _) if self.is_in_kernel_body() => return Ok(Local),
            (Some(Local), _) => "a local variable must be declared in the outermost scope of a kernel".into(),
            _ => {
                format!("a variable in a function cannot be in the {} address space", space_name(ty.space()))
            }
        };
        self.fail(name.span, problem)
    }

    fn redeclare(&mut self, name: Token, id: StaticId, ty: Ty<'a>, linkage: Linkage) -> Parsed<StaticId> {
        let earlier = &mut self.program.statics[id];
        let span = earlier.span;
        if !earlier.ty.matches(ty) || earlier.ty.space() != ty.space() {
            return self.clash(name, "conflicting types for", span);
        }
        if ty.is_complete() {
            earlier.ty = ty;
        }
        if earlier.linkage == Linkage::Import {
            earlier.linkage = linkage;
        }
        Ok(id)
    }

    pub fn new_static(&mut self, name: &'a str, ty: Ty<'a>, linkage: Linkage, span: Span) -> StaticId {
        self.program.statics.push(Static { name, ty, align: 1, linkage, span, data: None })
    }

    fn initialise_static(&mut self, name: Token, id: StaticId) -> Parsed<()> {
        let variable = &self.program.statics[id];
        if variable.ty.space() == AddressSpace::Local {
            return self.fail(name.span, "a variable in the local address space cannot be initialised");
        }
        if variable.data.is_some() {
            return self.clash(name, "redefinition of", variable.span);
        }
        let (ty, parts) = self.initialiser(variable.ty)?;
        self.program.statics[id].ty = ty;
        self.program.statics[id].data = Some(self.evaluate(parts)?);
        Ok(())
    }

    fn private_variable(
        &mut self,
        name: Token,
        ty: Ty<'a>,
        attributes: &Attributes,
        out: &mut Vec<Statement<'a>>,
    ) -> Parsed<()> {
        let id = self.declare_local(Some(name), ty, attributes.align)?;
        if !self.eat(Punct::Eq) {
            return self.require_complete(ty, name.span);
        }
        let (ty, parts) = self.initialiser(ty)?;
        let local = &mut self.frame().locals[id];
        (local.ty, local.constant) = (ty, constant_value(ty, parts));
        let (align, is_addressed) = (local.align, local.is_addressed);
        if !is_addressed && self.can_share(ty, parts) {
            let shared = self.new_static(self.text(name.text), ty, Linkage::Internal, name.span);
            let data = Some(self.evaluate(parts)?);
            let variable = &mut self.program.statics[shared];
            (variable.data, variable.align) = (data, align);
            self.scopes.bind(name.text, name.span, Entity::Static(shared));
        } else {
            out.push(Statement::Initialise(id, parts));
        }
        Ok(())
    }

    /// Whether one copy of a private table can serve every work-item, with no way for the program to tell.
    fn can_share(&self, ty: Ty<'a>, parts: &[Part<'a>]) -> bool {
        let asks_for_spaces =
            || ["to_private", "to_global"].iter().any(|name| self.symbols.find(name).is_some());
        matches!(ty.kind, Kind::Array(_))
            && ty.qualifiers.is_const
            && !ty.qualifiers.is_volatile
            && ty.size() <= ferrocl_abi::limits::MAX_PRIVATE_MEMORY
            && parts.iter().filter_map(Part::value).all(|value| value.is_constant())
            && (!self.options.has_version_2() || self.options.is_whole_program && !asks_for_spaces())
    }

    pub fn require_complete(&mut self, ty: Ty<'a>, span: Span) -> Parsed<()> {
        if ty.is_complete() { Ok(()) } else { self.fail(span, format!("the type '{ty}' is incomplete")) }
    }

    pub(super) fn complete_tentative_definitions(&mut self) {
        let has_errors = self.diagnostics.has_errors();
        for variable in
            self.program.statics.values_mut().filter(|variable| variable.linkage != Linkage::Import)
        {
            variable.data.get_or_insert_with(Data::default);
            if !variable.ty.is_complete() && !has_errors {
                self.diagnostics.error(variable.span, format!("the type '{}' is incomplete", variable.ty));
            }
        }
    }
}

fn constant_value<'a>(ty: Ty<'a>, parts: &[Part<'a>]) -> Option<Node<'a>> {
    let is_fixed = ty.is_read_only() && !ty.qualifiers.is_volatile && !ty.is_aggregate();
    parts.last()?.value().filter(|value| is_fixed && value.is_constant())
}
