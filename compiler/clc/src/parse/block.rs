//! Block literals. Each becomes a function whose first parameter holds copies of the variables that it uses.

use std::hash::{Hash, Hasher};

use cranelift_entity::EntityRef;
use ferrocl_ir::Linkage;
use ferrocl_ir::source::AddressSpace;
use ferrocl_preprocess::{Punct, Span};
use rustc_hash::{FxHashMap, FxHasher};

use super::declarator::Param;
use super::function::Frame;
use super::{Parsed, Parser};
use crate::tree::{Attributes, ExprKind, Function, FunctionId, Kernel, Local, LocalId, Node, Part};
use crate::types::{Block, Kind, Prototype, Ty};

#[derive(Default)]
pub struct Captures<'a> {
    /// By the frame and the number of the variable.
    offsets: FxHashMap<(usize, LocalId), u64>,
    parts: Vec<Part<'a>>,
    size: u64,
    align: u32,
}

impl<'a> Parser<'a, '_> {
    pub(super) fn block_literal(&mut self) -> Parsed<Node<'a>> {
        let span = self.advance().span;
        if !self.options.has_version_2() {
            return self.fail(span, "blocks need OpenCL C 2.0 or later: see -cl-std");
        }
        let (returns, params) = self.block_head()?;
        let mut frame =
            Frame { name: self.frames.last().map_or("", |frame| frame.name), returns, ..Frame::default() };
        frame.locals.push(Local { ty: Kind::Void.into(), align: 1, is_addressed: true, constant: None });
        let (mut body, Frame { returns, captures, .. }) = self.body(frame, &params)?;
        let prototype = self.prototype(returns.unwrap_or(Kind::Void.into()), &params, span)?;
        let align = captures.align.max(1);
        let size = captures.size.max(1).next_multiple_of(align.into());
        let id = self.program.functions.next_key();
        let ty = self.derived(
            Kind::Block(self.arena.alloc(Block { prototype, function: Some(id), size, align })),
            span,
        )?;
        body.locals[LocalId::new(0)].ty = ty;
        let all_params = self.arena.alloc_slice_copy(&[&[ty], prototype.params].concat());
        let function = Function {
            identifier: "",
            name: format!("block.{}.{:016x}", id.index(), self.fingerprint()),
            prototype: self.arena.alloc(Prototype { params: all_params, returns: prototype.returns }),
            linkage: Linkage::Internal,
            is_kernel: false,
            attributes: Attributes::default(),
            span,
            body: Some(body),
        };
        self.program.functions.push(function);
        self.node(ExprKind::Literal(self.arena.alloc_slice_copy(&captures.parts)), ty, span)
    }

    /// The result type and the parameters, either of which may be left out.
    fn block_head(&mut self) -> Parsed<(Option<Ty<'a>>, Vec<Param<'a>>)> {
        if self.at(Punct::LBrace) {
            return Ok((None, Vec::new()));
        }
        if self.at(Punct::LParen) {
            return Ok((None, self.parenthesised(Self::params)?));
        }
        let specifiers = self.specifiers()?;
        let declarator = self.declarator(&specifiers)?;
        Ok(match declarator.ty.kind {
            Kind::Function(prototype) => (Some(prototype.returns), declarator.params),
            _ => (Some(declarator.ty.unqualified()), Vec::new()),
        })
    }

    fn fingerprint(&mut self) -> u64 {
        *self.fingerprint.get_or_insert_with(|| {
            let mut hasher = FxHasher::default();
            self.tokens.iter().for_each(|token| self.symbols.text(token.text).hash(&mut hasher));
            hasher.finish()
        })
    }

    /// The variable `id` of the frame `owner` as the innermost frame sees it, captured by each block between.
    pub(super) fn local_variable(&mut self, owner: usize, id: LocalId, span: Span) -> Parsed<Node<'a>> {
        let mut ty = self.frames[owner].locals[id].ty;
        if matches!(ty.kind, Kind::Block(Block { function: None, .. })) {
            return self.fail(span, "a block cannot be used in its own initialiser");
        }
        let mut variable = self.node(ExprKind::Local(id), ty, span)?;
        for level in owner + 1..self.frames.len() {
            self.require_complete(ty, span)?;
            let captures = &mut self.frames[level].captures;
            let offset = *captures.offsets.entry((owner, id)).or_insert_with(|| {
                let offset = captures.size.next_multiple_of(ty.align().into());
                (captures.size, captures.align) = (offset + ty.size(), captures.align.max(ty.align()));
                captures.parts.push(Part::Value { offset, value: variable });
                offset
            });
            self.check_size(offset, span)?;
            ty.qualifiers.is_const = true;
            let all = self.node(ExprKind::Local(LocalId::new(0)), Kind::Void.into(), span)?;
            variable = self.node(ExprKind::Member(all, offset), ty, span)?;
        }
        Ok(variable)
    }

    /// Makes a kernel of a block's function.
    pub fn block_kernel(&mut self, id: FunctionId) {
        let function = &mut self.program.functions[id];
        if std::mem::replace(&mut function.is_kernel, true) {
            return;
        }
        let (params, span) = (function.prototype.params, function.span);
        let param =
            |ty: &Ty<'a>| Param { name: None, ty: ty.in_space(AddressSpace::Private), span, spelling: None };
        let args = params.iter().map(|ty| self.arg_info(&param(ty))).collect();
        self.program.kernels.push(Kernel { function: id, args, is_block: true });
    }
}
