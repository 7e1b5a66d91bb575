//! Calls of the program's functions, of blocks and of built-in functions.

use std::sync::Arc;

use ferrocl_ir::builtin::Signature;
use ferrocl_ir::source::{AddressSpace, Number, SourceType};
use ferrocl_preprocess::{Span, Token};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::overload::{Choice, Costs, builtin_cost, choose, cost, simple_type};
use crate::parse::{Parsed, Parser};
use crate::tree::{ExprKind, FunctionId, Node, OverloadId};
use crate::types::{Block, Kind, Ty, list};

type Args<'a> = SmallVec<[Node<'a>; 8]>;

#[derive(Default)]
pub struct BuiltinCache<'a> {
    signatures: FxHashMap<&'a str, Arc<[Signature]>>,
    /// By name and place among the signatures.
    called: FxHashMap<(&'a str, usize), OverloadId>,
}

impl<'a> BuiltinCache<'a> {
    fn signatures(&mut self, name: &'a str) -> Arc<[Signature]> {
        self.signatures
            .entry(name)
            .or_insert_with(|| ferrocl_builtins::overloads(name).unwrap_or_default())
            .clone()
    }
}

#[derive(Clone, Copy)]
enum Callee {
    Own(FunctionId),
    Builtin(usize),
}

impl<'a> Parser<'a, '_> {
    pub fn call_function(&mut self, name: Token, args: &[Node<'a>], span: Span) -> Parsed<Node<'a>> {
        let own: SmallVec<[FunctionId; 8]> =
            self.function_names.get(&name.text).into_iter().flatten().copied().collect();
        match own[..] {
            [only] if !self.program.functions[only].attributes.is_overloadable => {
                self.call(only, 0, args, span)
            }
            _ => self.call_overloaded(self.text(name.text), &own, args, span),
        }
    }

    pub fn call_block(&mut self, block: Node<'a>, args: &[Node<'a>], span: Span) -> Parsed<Node<'a>> {
        let Kind::Block(&Block { function: Some(function), .. }) = block.ty.kind else {
            return self.fail(block.span, format!("a '{}' cannot be called", block.ty));
        };
        self.call(function, 1, &[&[block], args].concat(), span)
    }

    /// The program did not write the first `hidden` arguments.
    fn call(&mut self, id: FunctionId, hidden: usize, args: &[Node<'a>], span: Span) -> Parsed<Node<'a>> {
        let (prototype, declared) = (self.program.functions[id].prototype, self.program.functions[id].span);
        if args.len() != prototype.params.len() {
            let (wanted, given) = (prototype.params.len() - hidden, args.len() - hidden);
            let plural = if wanted == 1 { "" } else { "s" };
            let failure =
                self.fail(span, format!("the function takes {wanted} argument{plural}, not {given}"));
            self.diagnostics.note(declared, "it is declared here");
            return failure;
        }
        if !prototype.returns.is_void() {
            self.require_complete(prototype.returns, span)?;
        }
        let args: Args = args
            .iter()
            .zip(prototype.params)
            .map(|(arg, &ty)| self.assigned(arg, ty))
            .collect::<Parsed<_>>()?;
        self.node(ExprKind::Call(id, self.arena.alloc_slice_copy(&args)), prototype.returns, span)
    }

    pub fn call_builtin(&mut self, name: Token, args: &[Node<'a>], span: Span) -> Parsed<Node<'a>> {
        let text = self.text(name.text);
        if text == "printf" {
            return self.printf(args, span);
        }
        if let Some(call) = self.call_with_block(text, args, span)? {
            return Ok(call);
        }
        if self.builtins.signatures(text).is_empty() {
            return self.unknown(name, "call of the undeclared function");
        }
        self.call_overloaded(text, &[], args, span)
    }

    /// Chooses among the program's own overloads and the built-in ones.
    pub fn call_overloaded(
        &mut self,
        name: &'a str,
        own: &[FunctionId],
        args: &[Node<'a>],
        span: Span,
    ) -> Parsed<Node<'a>> {
        let (signatures, ndrange) = (self.builtins.signatures(name), self.ndrange);
        let mut operands = Args::from_slice(args);
        if let Some(Kind::Pipe(packet, _)) = args.first().map(|arg| arg.ty.kind) {
            operands.extend(
                [packet.size(), packet.align().into()].map(|bytes| self.constant(bytes, Number::UINT, span)),
            );
        }
        let own_candidates = own.iter().filter_map(|&id| {
            let params = Some(self.program.functions[id].prototype.params)
                .filter(|params| params.len() == args.len())?;
            let costs = args.iter().zip(params).map(|(arg, &param)| cost(arg, param));
            Some((Callee::Own(id), costs.collect::<Option<Costs>>()?))
        });
        let is_hidden = |signature: &Signature| {
            let params = |&id: &FunctionId| {
                self.program.functions[id].prototype.params.iter().map(|param| param.source())
            };
            own.iter().any(|id| params(id).eq(signature.params.iter().cloned()))
        };
        let builtin_candidates = signatures.iter().enumerate().filter_map(|(index, signature)| {
            let params = Some(&signature.params).filter(|params| params.len() == operands.len())?;
            let costs = operands.iter().zip(params).map(|(arg, param)| builtin_cost(arg, param, ndrange));
            Some((Callee::Builtin(index), costs.collect::<Option<Costs>>()?))
                .filter(|_| !is_hidden(signature))
        });
        match choose(own_candidates.chain(builtin_candidates)) {
            Choice::One(Callee::Own(id)) => self.call(id, 0, args, span),
            Choice::One(Callee::Builtin(index)) => {
                let overloads = &mut self.program.overloads;
                let called = self.builtins.called.entry((name, index));
                let id = *called.or_insert_with(|| overloads.push((name, signatures[index].clone())));
                self.builtin(id, &signatures[index], &operands, span)
            }
            Choice::None => self.no_overload(name, args, span),
            Choice::Ambiguous => {
                let types = list(args.iter().map(|arg| arg.ty));
                self.fail(span, format!("the call '{name}({types})' is ambiguous: cast the arguments"))
            }
        }
    }

    pub fn no_overload<T>(&mut self, name: &str, args: &[Node<'a>], span: Span) -> Parsed<T> {
        self.fail(span, format!("no form of '{name}' takes ({})", list(args.iter().map(|arg| arg.ty))))
    }

    fn builtin(
        &mut self,
        id: OverloadId,
        signature: &Signature,
        args: &[Node<'a>],
        span: Span,
    ) -> Parsed<Node<'a>> {
        let convert = |(&arg, param): (&Node<'a>, &SourceType)| match param {
            SourceType::Pipe(_) => Ok(arg),
            SourceType::Pointer(space, pointee) => {
                let mut target = simple_type(pointee, self.ndrange).in_space(*space);
                target.qualifiers.is_const = true;
                let ty = self.pointer_to(target, span)?;
                self.assigned(arg, ty)
            }
            _ => self.convert(arg, simple_type(param, self.ndrange)),
        };
        let operands: Args = args.iter().zip(&signature.params).map(convert).collect::<Parsed<_>>()?;
        let returns = match (&signature.returns, args.first().and_then(|arg| arg.ty.pointee())) {
            // `to_global` and its kin keep the type that is pointed to.
            (SourceType::Pointer(space, _), pointee) => {
                self.pointer_to(pointee.unwrap_or(Kind::Void.into()).in_space(*space), span)?
            }
            (other, _) => simple_type(other, self.ndrange),
        };
        self.node(ExprKind::Builtin(id, self.arena.alloc_slice_copy(&operands)), returns, span)
    }

    /// Calls a built-in whose signature is whatever the operands are.
    pub(super) fn call_as_given(
        &mut self,
        name: &'a str,
        args: &[Node<'a>],
        returns: Number,
        span: Span,
    ) -> Parsed<Node<'a>> {
        let signature =
            Signature { params: args.iter().map(|arg| arg.ty.source()).collect(), returns: returns.into() };
        let id = self.program.overloads.push((name, signature));
        self.node(ExprKind::Builtin(id, self.arena.alloc_slice_copy(args)), returns.into(), span)
    }

    fn printf(&mut self, args: &[Node<'a>], span: Span) -> Parsed<Node<'a>> {
        let is_text = |ty: Ty| ty.space() == AddressSpace::Constant && ty.is_integer() && ty.size() == 1;
        if !args.first().and_then(|format| format.ty.pointee()).is_some_and(is_text) {
            return self.fail(span, "the format of printf must be a string in constant memory");
        }
        let promote = |&arg: &Node<'a>| match arg.ty {
            ty if ty.is_arithmetic() && ty.is_floating() => self.convert(arg, Number::DOUBLE.into()),
            ty if ty.number().is_some() || ty.is_pointer() => self.promoted(arg),
            ty => self.fail(arg.span, format!("printf cannot print a '{ty}'")),
        };
        let operands: Args = args.iter().map(promote).collect::<Parsed<_>>()?;
        self.call_as_given("printf", &operands, Number::INT, span)
    }
}
