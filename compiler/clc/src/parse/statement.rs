//! Statements. Each adds to a flat list, since scopes mean nothing once names are resolved.

use cranelift_entity::PrimaryMap;
use ferrocl_ir::Unroll;
use ferrocl_ir::source::Number;
use ferrocl_preprocess::{Punct, Symbol, Token, TokenKind};
use rustc_hash::FxHashMap;

use super::keyword::Keyword;
use super::{Parsed, Parser};
use crate::tree::{Attributes, Case, Expr, ExprKind, LabelId, Loop, Node, Statement, Switch, integer_value};
use crate::types::Kind;

type List<'a> = Vec<Statement<'a>>;

#[derive(Default)]
pub struct Jumps {
    /// For each named label that is defined, the statement expression that holds it.
    labels: PrimaryMap<LabelId, Option<usize>>,
    named: FxHashMap<Symbol, LabelId>,
    /// The meanings that `__label__` has hidden.
    hidden: Vec<(Symbol, Option<LabelId>)>,
    /// Each with its position.
    gotos: Vec<(Token, LabelId, usize)>,
    /// The positions that each statement expression spans. The function's body is number 0, and not listed.
    regions: Vec<std::ops::Range<usize>>,
    region: usize,
    break_to: Option<LabelId>,
    continue_to: Option<LabelId>,
    switch: Option<Cases>,
}

struct Cases {
    ty: Number,
    cases: Vec<Case>,
    default: Option<LabelId>,
}

impl<'a> Parser<'a, '_> {
    fn jumps(&mut self) -> &mut Jumps {
        &mut self.frame().jumps
    }

    fn new_label(&mut self) -> LabelId {
        self.jumps().labels.push(None)
    }

    /// A compound statement, in the current scope.
    pub(super) fn braces(&mut self, out: &mut List<'a>) -> Parsed<()> {
        let (contracts, hidden) = (self.pragmas.contracts, self.jumps().hidden.len());
        self.expect(Punct::LBrace)?;
        while !self.at(Punct::RBrace) && self.peek().kind != TokenKind::End {
            let start = self.position;
            if self.item(out).is_err() {
                self.recover(start);
            }
        }
        self.pragmas.contracts = contracts;
        let jumps = self.jumps();
        for (name, label) in jumps.hidden.drain(hidden..).rev() {
            jumps.named.remove(&name);
            jumps.named.extend(label.map(|label| (name, label)));
        }
        self.expect(Punct::RBrace)
    }

    /// A statement that is part of another.
    fn inner(&mut self) -> Parsed<&'a [Statement<'a>]> {
        let mut statements = Vec::new();
        self.nested(|p| p.scoped(|p| p.item(&mut statements)))?;
        Ok(self.arena.alloc_slice_copy(&statements))
    }

    /// A statement or a declaration, with its labels.
    fn item(&mut self, out: &mut List<'a>) -> Parsed<()> {
        let mut is_labelled = false;
        while let Some(label) = self.label()? {
            out.push(Statement::Label(label));
            is_labelled = true;
        }
        if is_labelled && self.at(Punct::RBrace) {
            return Ok(());
        }
        self.skip_bracketed_attributes()?;
        let unroll = self.loop_hint()?;
        match self.keyword() {
            Some(Keyword::If) => return self.if_chain(out),
            Some(Keyword::For | Keyword::While | Keyword::Do) => {
                return self.scoped(|p| p.repetition(out, unroll));
            }
            Some(Keyword::Switch) => return self.switch(out),
            Some(Keyword::Goto | Keyword::Break | Keyword::Continue) => {
                out.push(Statement::Goto(self.jump()?))
            }
            Some(Keyword::Return) => self.return_statement(out)?,
            Some(Keyword::Asm) => self.empty_assembly()?,
            Some(Keyword::LocalLabel) => self.local_labels()?,
            _ if self.at(Punct::LBrace) => return self.nested(|p| p.scoped(|p| p.braces(out))),
            _ => return self.simple_statement(out),
        }
        self.expect(Punct::Semicolon)
    }

    /// Programs use a statement with no instructions to hold back an optimiser. It computes nothing.
    fn empty_assembly(&mut self) -> Parsed<()> {
        let span = self.advance().span;
        self.eat_keyword(Keyword::Volatile);
        if self.text(self.ahead(1).text) != "\"\"" || self.ahead(2).kind == TokenKind::String {
            return self.fail(span, "inline assembly is not supported");
        }
        self.skip_parentheses()
    }

    fn local_labels(&mut self) -> Parsed<()> {
        while self.eat_keyword(Keyword::LocalLabel) || self.eat(Punct::Comma) {
            let (name, label, jumps) = (self.name()?.text, self.new_label(), self.jumps());
            jumps.hidden.push((name, jumps.named.insert(name, label)));
        }
        Ok(())
    }

    /// A declaration, an expression or nothing, and a semicolon.
    fn simple_statement(&mut self, out: &mut List<'a>) -> Parsed<()> {
        while self.eat_keyword(Keyword::Extension) {}
        let token = self.peek();
        let is_unknown_type =
            self.is_name(token) && self.lookup(token.text).is_none() && self.is_name(self.ahead(1));
        if self.starts_type(token) || is_unknown_type || self.keyword() == Some(Keyword::StaticAssert) {
            return self.declaration(out);
        }
        if !self.at(Punct::Semicolon) {
            out.push(Statement::Expression(self.expression_value()?));
        }
        self.expect(Punct::Semicolon)
    }

    /// Takes the attributes of a statement, and leaves those of a declaration.
    fn loop_hint(&mut self) -> Parsed<Option<Unroll>> {
        let (start, from_pragma) = (self.position, self.unroll_pragma()?);
        if self.keyword() != Some(Keyword::Attribute) {
            return Ok(from_pragma);
        }
        while self.eat_keyword(Keyword::Attribute) {
            self.skip_parentheses()?;
        }
        let is_declaration = self.starts_type(self.peek());
        self.position = start;
        let mut attributes = Attributes::default();
        if !is_declaration {
            self.attributes(&mut attributes)?;
        }
        Ok(attributes.unroll.or(from_pragma))
    }

    fn label(&mut self) -> Parsed<Option<LabelId>> {
        let token = self.peek();
        let label = match self.keyword() {
            Some(Keyword::Case | Keyword::Default) => self.case_label()?,
            None if token.kind == TokenKind::Identifier && self.ahead(1).is(Punct::Colon) => {
                let (label, jumps) = (self.named_label()?, self.jumps());
                if jumps.labels[label].replace(jumps.region).is_some() {
                    return self
                        .fail(token.span, format!("redefinition of the label '{}'", self.text(token.text)));
                }
                label
            }
            _ => return Ok(None),
        };
        self.expect(Punct::Colon)?;
        Ok(Some(label))
    }

    fn named_label(&mut self) -> Parsed<LabelId> {
        let (name, jumps) = (self.name()?, self.jumps());
        Ok(*jumps.named.entry(name.text).or_insert_with(|| jumps.labels.push(None)))
    }

    fn case_label(&mut self) -> Parsed<LabelId> {
        let (is_default, label) = (self.keyword() == Some(Keyword::Default), self.new_label());
        let (start, mut range) = (self.advance().span, None);
        if !is_default {
            let first = self.integer_constant("a case's value")?;
            let last =
                if self.eat(Punct::Ellipsis) { self.integer_constant("a case's value")? } else { first };
            range = Some([first, last]);
        }
        let span = self.since(start);
        let Some(switch) = &mut self.jumps().switch else {
            return self.fail(span, "this label is not within a switch");
        };
        match range {
            None if switch.default.replace(label).is_some() => {
                return self.fail(span, "the switch already has a default label");
            }
            None => {}
            Some(range) => {
                let [first, last] =
                    range.map(|end| integer_value(switch.ty.machine().truncate(end as u64), switch.ty));
                switch.cases.extend((first <= last).then_some(Case { first, last, label, span }));
            }
        }
        Ok(label)
    }

    fn condition(&mut self) -> Parsed<Node<'a>> {
        let condition = self.expression()?;
        self.truth(condition)
    }

    /// Takes `else if` in a loop, as generated code has very long chains.
    fn if_chain(&mut self, out: &mut List<'a>) -> Parsed<()> {
        let (mut arms, mut otherwise) = (Vec::new(), &[][..]);
        while self.eat_keyword(Keyword::If) {
            arms.push((self.parenthesised(Self::condition)?, self.inner()?));
            if !self.eat_keyword(Keyword::Else) {
                break;
            }
            if self.keyword() != Some(Keyword::If) {
                otherwise = self.inner()?;
                break;
            }
        }
        out.push(Statement::If(self.arena.alloc_slice_copy(&arms), otherwise));
        Ok(())
    }

    fn repetition(&mut self, out: &mut List<'a>, unroll: Option<Unroll>) -> Parsed<()> {
        let keyword = self.keyword();
        self.advance();
        let (mut condition, mut step) = (None, None);
        match keyword {
            Some(Keyword::While) => condition = Some(self.parenthesised(Self::condition)?),
            Some(Keyword::For) => self.parenthesised(|p| {
                p.simple_statement(out)?;
                condition = (!p.at(Punct::Semicolon)).then(|| p.condition()).transpose()?;
                p.expect(Punct::Semicolon)?;
                step = (!p.at(Punct::RParen)).then(|| p.expression_value()).transpose()?;
                Ok(())
            })?,
            _ => {}
        }
        let (next, end) = (self.new_label(), self.new_label());
        let outer = (self.jumps().continue_to.replace(next), self.jumps().break_to.replace(end));
        let body = self.inner();
        (self.jumps().continue_to, self.jumps().break_to) = outer;
        let (body, tests_first) = (body?, keyword != Some(Keyword::Do));
        if !tests_first {
            if !self.eat_keyword(Keyword::While) {
                return self.expected("'while'");
            }
            condition = Some(self.parenthesised(Self::condition)?);
            self.expect(Punct::Semicolon)?;
        }
        out.push(Statement::Loop(self.arena.alloc(Loop {
            condition,
            tests_first,
            body,
            step,
            next,
            end,
            unroll,
        })));
        Ok(())
    }

    fn switch(&mut self, out: &mut List<'a>) -> Parsed<()> {
        self.advance();
        let value = self.parenthesised(Self::expression_value)?;
        if !value.ty.is_integer() {
            return self.fail(value.span, format!("a switch needs an integer, not '{}'", value.ty));
        }
        let (value, end) = (self.promoted(value)?, self.new_label());
        let own = Cases { ty: value.ty.representation(), cases: Vec::new(), default: None };
        let outer = (self.jumps().switch.replace(own), self.jumps().break_to.replace(end));
        let body = self.inner();
        let own = self.jumps().switch.take();
        (self.jumps().switch, self.jumps().break_to) = outer;
        let (mut cases, default) = own.map(|own| (own.cases, own.default)).unwrap_or_default();
        cases.sort_by_key(|case| case.first);
        if let Some([_, case]) = cases.windows(2).find(|pair| pair[0].last >= pair[1].first) {
            self.diagnostics.error(case.span, format!("the switch already has a case for {}", case.first));
        }
        let (cases, default) = (&*self.arena.alloc_slice_copy(&cases), default.unwrap_or(end));
        out.push(Statement::Switch(self.arena.alloc(Switch { value, cases, default, body: body? })));
        out.push(Statement::Label(end));
        Ok(())
    }

    fn jump(&mut self) -> Parsed<LabelId> {
        let (keyword, span) = (self.keyword(), self.advance().span);
        let (target, problem) = match keyword {
            Some(Keyword::Break) => (self.jumps().break_to, "'break' is not within a loop or a switch"),
            Some(Keyword::Continue) => (self.jumps().continue_to, "'continue' is not within a loop"),
            _ => {
                let goto = (self.peek(), self.named_label()?, self.position);
                self.jumps().gotos.push(goto);
                return Ok(goto.1);
            }
        };
        target.map_or_else(|| self.fail(span, problem), Ok)
    }

    pub(super) fn check_gotos(&mut self) {
        let jumps = std::mem::take(self.jumps());
        for &(name, label, position) in &jumps.gotos {
            let problem = match jumps.labels[label] {
                None => "is not defined",
                Some(region) if region == 0 || jumps.regions[region - 1].contains(&position) => continue,
                Some(_) => "is within a statement expression, which no jump may enter",
            };
            self.diagnostics.error(name.span, format!("the label '{}' {problem}", self.text(name.text)));
        }
    }

    fn return_statement(&mut self, out: &mut List<'a>) -> Parsed<()> {
        let span = self.advance().span;
        let value = (!self.at(Punct::Semicolon)).then(|| self.expression_value()).transpose()?;
        let given = value.map_or(Kind::Void.into(), |value| value.ty.unqualified());
        let returns = *self.frame().returns.get_or_insert(given);
        let value = match value {
            Some(value) if returns.is_void() && given.is_void() => {
                out.push(Statement::Expression(value));
                None
            }
            Some(value) if returns.is_void() => {
                return self.fail(value.span, "a void function cannot return a value");
            }
            Some(value) => Some(self.assigned(value, returns)?),
            None if returns.is_void() => None,
            None => return self.fail(span, format!("the function must return a '{returns}'")),
        };
        out.push(Statement::Return(value));
        Ok(())
    }

    /// What stands in the parentheses of `({ ... })`.
    pub(super) fn statement_expression(&mut self) -> Parsed<Node<'a>> {
        let (span, start) = (self.peek().span, self.position);
        if self.frames.is_empty() {
            return self.fail(span, "a statement expression must be within a function");
        }
        let jumps = self.jumps();
        jumps.regions.push(start..start);
        let region = jumps.regions.len();
        let outer = (std::mem::replace(&mut jumps.region, region), jumps.switch.take());
        let (outer_deepest, mut statements) = (std::mem::take(&mut self.deepest), Vec::new());
        let errors = self.diagnostics.error_count();
        let parsed = self.scoped(|p| p.braces(&mut statements));
        self.jumps().regions[region - 1].end = self.position;
        (self.jumps().region, self.jumps().switch) = outer;
        let depth = self.deepest + 1;
        self.deepest = outer_deepest.max(depth);
        parsed?;
        if self.diagnostics.error_count() > errors {
            return Err(super::Reported);
        }
        let ty = match statements.last() {
            Some(Statement::Expression(last)) => last.ty.unqualified(),
            _ => Kind::Void.into(),
        };
        let kind = ExprKind::Statements(self.arena.alloc_slice_copy(&statements));
        Ok(self.arena.alloc(Expr { kind, ty, span: self.since(span), depth }))
    }
}
