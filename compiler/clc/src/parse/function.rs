//! Declarations and definitions of functions and kernels.

use cranelift_entity::PrimaryMap;
use ferrocl_ir::source::AddressSpace;
use ferrocl_ir::{ArgInfo, Linkage};
use ferrocl_preprocess::Token;

use super::block::Captures;
use super::declarator::{Declarator, Param};
use super::keyword::StorageClass;
use super::scope::Entity;
use super::specifier::Specifiers;
use super::statement::Jumps;
use super::{Parsed, Parser};
use crate::tree::{Body, Function, FunctionId, Kernel, Local, LocalId, Named};
use crate::types::{Kind, Prototype, Ty, list};

/// What is known of the function or block whose body is being parsed.
#[derive(Default)]
pub struct Frame<'a> {
    pub name: &'a str,
    /// `None` in a block until its first `return`.
    pub returns: Option<Ty<'a>>,
    /// For a kernel, the depth of its outermost scope.
    pub kernel_scope: Option<usize>,
    pub locals: PrimaryMap<LocalId, Local<'a>>,
    pub named: Vec<Named<'a>>,
    pub jumps: Jumps,
    pub captures: Captures<'a>,
}

impl<'a> Parser<'a, '_> {
    /// Only for what the grammar allows within a body.
    pub fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("statements and private variables are within a function")
    }

    pub(super) fn is_in_kernel_body(&self) -> bool {
        self.frames.last().is_some_and(|frame| frame.kernel_scope == Some(self.scopes.depth()))
    }

    pub(super) fn declare_local(
        &mut self,
        name: Option<Token>,
        ty: Ty<'a>,
        align: Option<u32>,
    ) -> Parsed<LocalId> {
        let local = Local { ty, align: align.unwrap_or(1), is_addressed: false, constant: None };
        let id = self.frame().locals.push(local);
        if let Some(name) = name {
            self.declare(name, Entity::Local { frame: self.frames.len() - 1, id })?;
        }
        Ok(id)
    }

    pub(super) fn declare_function(
        &mut self,
        name: Token,
        prototype: &'a Prototype<'a>,
        specifiers: &Specifiers<'a>,
        declarator: &Declarator<'a>,
    ) -> Parsed<FunctionId> {
        let mut attributes = declarator.attributes;
        let linkage = match specifiers.storage {
            Some(StorageClass::Static) if specifiers.is_kernel => {
                return self.fail(name.span, "a kernel cannot be static");
            }
            Some(StorageClass::Static) => Linkage::Internal,
            _ if specifiers.is_inline || attributes.is_weak => Linkage::Weak,
            _ => Linkage::Export,
        };
        if specifiers.is_kernel && !prototype.returns.is_void() {
            return self.fail(name.span, "a kernel must return void");
        }
        self.declare(name, Entity::Function)?;
        let text = self.text(name.text);
        let (functions, namesakes) =
            (&mut self.program.functions, self.function_names.entry(name.text).or_default());
        let is_same = |&id: &FunctionId| {
            let earlier = &functions[id];
            earlier.prototype.has_params_of(prototype)
                || !(earlier.attributes.is_overloadable || attributes.is_overloadable)
        };
        let Some(id) = namesakes.iter().copied().find(is_same) else {
            let name_for_linker = match attributes.is_overloadable && !specifiers.is_kernel {
                true => format!("{text}({})", list(prototype.params.iter().copied())),
                false => text.to_owned(),
            };
            let is_kernel = specifiers.is_kernel;
            let function = Function {
                identifier: text,
                name: name_for_linker,
                prototype,
                linkage,
                is_kernel,
                attributes,
                span: name.span,
                body: None,
            };
            let id = functions.push(function);
            namesakes.push(id);
            let count = namesakes.len() as u64;
            self.repeat_items(count - 1, name.span)?;
            return Ok(id);
        };
        let earlier = &mut functions[id];
        if !earlier.prototype.matches(prototype) {
            let span = earlier.span;
            return self.clash(name, "conflicting types for", span);
        }
        attributes.inherit(&earlier.attributes);
        earlier.attributes = attributes;
        earlier.is_kernel |= specifiers.is_kernel;
        if earlier.linkage == Linkage::Export {
            earlier.linkage = linkage;
        }
        Ok(id)
    }

    pub(super) fn define_function(
        &mut self,
        name: Token,
        id: FunctionId,
        params: &[Param<'a>],
    ) -> Parsed<()> {
        if !self.frames.is_empty() {
            return self.fail(name.span, "a function cannot be defined within another");
        }
        let function = &self.program.functions[id];
        let (prototype, is_kernel) = (function.prototype, function.is_kernel);
        if function.body.is_some() {
            return self.clash(name, "redefinition of", function.span);
        }
        if params.len() != prototype.params.len() {
            return self.fail(name.span, "a function's definition needs its own parameter list");
        }
        if is_kernel {
            params.iter().for_each(|param| self.check_kernel_param(param));
            let args = params.iter().map(|param| self.arg_info(param)).collect();
            self.program.kernels.push(Kernel { function: id, args, is_block: false });
        }
        let frame = Frame {
            name: self.text(name.text),
            returns: Some(prototype.returns),
            kernel_scope: is_kernel.then_some(self.scopes.depth() + 1),
            ..Frame::default()
        };
        if !prototype.returns.is_void() {
            self.require_complete(prototype.returns, name.span)?;
        }
        let (body, _) = self.body(frame, params)?;
        let function = &mut self.program.functions[id];
        (function.body, function.span) = (Some(body), name.span);
        Ok(())
    }

    /// Parses the braces of a function or a block, and gives back the rest of the frame.
    pub(super) fn body(&mut self, frame: Frame<'a>, params: &[Param<'a>]) -> Parsed<(Body<'a>, Frame<'a>)> {
        self.frames.push(frame);
        let statements = self.scoped(|p| {
            for param in params {
                p.require_complete(param.ty, param.span)?;
                p.declare_local(param.name, param.ty, None)?;
            }
            let (errors, mut statements) = (p.diagnostics.error_count(), Vec::new());
            p.braces(&mut statements)?;
            // An abandoned statement may have held the label.
            if p.diagnostics.error_count() == errors {
                p.check_gotos();
            }
            Ok(&*p.arena.alloc_slice_copy(&statements))
        });
        let mut frame = self.frames.pop().unwrap_or_default();
        let (locals, named) = (std::mem::take(&mut frame.locals), std::mem::take(&mut frame.named));
        Ok((Body { locals, statements: statements?, named }, frame))
    }

    fn check_kernel_param(&mut self, param: &Param<'a>) {
        let problem = match param.ty.kind {
            Kind::Pointer(pointee)
                if matches!(pointee.space(), AddressSpace::Private | AddressSpace::Generic) =>
            {
                "a kernel's pointer parameter must point to global, constant or local memory".to_owned()
            }
            Kind::Pointer(pointee) if pointee.is_pointer() && !self.options.has_version_2() => {
                "before OpenCL C 2.0, a kernel's parameter cannot be a pointer to a pointer".to_owned()
            }
            Kind::Bool | Kind::Event | Kind::ClkEvent | Kind::ReserveId | Kind::Atomic(_) => {
                format!("a kernel's parameter cannot have the type '{}'", param.ty)
            }
            _ => return,
        };
        self.diagnostics.error(param.span, problem);
    }

    pub(super) fn arg_info(&self, param: &Param<'a>) -> ArgInfo {
        let (ty, pointee) = (param.ty, param.ty.pointee());
        let type_name = match param.spelling {
            Some((spelling, named)) if matches!(named.kind, Kind::Pipe(..)) => spelling.to_owned(),
            Some((spelling, named)) if !named.is_pointer() && ty.matches(named) => spelling.to_owned(),
            Some((spelling, named)) if pointee.is_some_and(|pointee| pointee.matches(named)) => {
                format!("{spelling}*")
            }
            _ => ty.plain_name(),
        };
        ArgInfo {
            name: param.name.map_or("", |name| self.text(name.text)).to_owned(),
            type_name,
            ty: ty.source(),
            is_const: pointee.is_some_and(Ty::is_read_only),
            is_volatile: pointee.is_some_and(|pointee| pointee.qualifiers.is_volatile),
            is_restrict: pointee.is_some() && ty.qualifiers.is_restrict,
        }
    }
}
