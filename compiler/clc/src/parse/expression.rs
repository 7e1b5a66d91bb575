//! The grammar of expressions.

use ferrocl_ir::Linkage;
use ferrocl_ir::source::{AddressSpace, Number};
use ferrocl_preprocess::{Punct, Span, Token, TokenKind};
use smallvec::SmallVec;

use super::keyword::Keyword;
use super::scope::Entity;
use super::{Parsed, Parser};
use crate::check::Infix;
use crate::tree::{Comparison, ExprKind, Node, Operator};
use crate::types::{Kind, Ty};

/// The operator with its precedence.
fn infix(token: Token) -> Option<(Infix, u8)> {
    use Infix::{Arithmetic, Compare};
    let TokenKind::Punct(punct) = token.kind else { return None };
    Some(match punct {
        Punct::Star => (Arithmetic(Operator::Mul), 10),
        Punct::Slash => (Arithmetic(Operator::Div), 10),
        Punct::Percent => (Arithmetic(Operator::Rem), 10),
        Punct::Plus => (Arithmetic(Operator::Add), 9),
        Punct::Minus => (Arithmetic(Operator::Sub), 9),
        Punct::Shl => (Arithmetic(Operator::Shl), 8),
        Punct::Shr => (Arithmetic(Operator::Shr), 8),
        Punct::Lt => (Compare(Comparison::Lt), 7),
        Punct::Le => (Compare(Comparison::Le), 7),
        Punct::Gt => (Compare(Comparison::Gt), 7),
        Punct::Ge => (Compare(Comparison::Ge), 7),
        Punct::EqEq => (Compare(Comparison::Eq), 6),
        Punct::Ne => (Compare(Comparison::Ne), 6),
        Punct::Amp => (Arithmetic(Operator::And), 5),
        Punct::Caret => (Arithmetic(Operator::Xor), 4),
        Punct::Pipe => (Arithmetic(Operator::Or), 3),
        Punct::AmpAmp => (Infix::And, 2),
        Punct::PipePipe => (Infix::Or, 1),
        _ => return None,
    })
}

fn compound_assignment(token: Token) -> Option<Operator> {
    let TokenKind::Punct(punct) = token.kind else { return None };
    Some(match punct {
        Punct::PlusEq => Operator::Add,
        Punct::MinusEq => Operator::Sub,
        Punct::StarEq => Operator::Mul,
        Punct::SlashEq => Operator::Div,
        Punct::PercentEq => Operator::Rem,
        Punct::AmpEq => Operator::And,
        Punct::PipeEq => Operator::Or,
        Punct::CaretEq => Operator::Xor,
        Punct::ShlEq => Operator::Shl,
        Punct::ShrEq => Operator::Shr,
        _ => return None,
    })
}

impl<'a> Parser<'a, '_> {
    pub(super) fn expression(&mut self) -> Parsed<Node<'a>> {
        let mut left = self.assignment()?;
        while self.eat(Punct::Comma) {
            let right = self.assignment()?;
            left = self.comma(left, right)?;
        }
        Ok(left)
    }

    pub(super) fn expression_value(&mut self) -> Parsed<Node<'a>> {
        let expression = self.expression()?;
        self.value(expression)
    }

    pub(super) fn assignment(&mut self) -> Parsed<Node<'a>> {
        let left = self.conditional_expression()?;
        let operator = compound_assignment(self.peek());
        if operator.is_none() && !self.at(Punct::Eq) {
            return Ok(left);
        }
        let span = self.advance().span;
        let right = self.nested(Self::assignment)?;
        match operator {
            Some(operator) => self.update(left, operator, right, false, span),
            None => self.assign(left, right, span),
        }
    }

    pub(super) fn integer_constant(&mut self, what: &str) -> Parsed<i128> {
        let expression = self.nested(Self::conditional_expression)?;
        let value = self.value(expression)?.integer();
        value.map_or_else(|| self.fail(expression.span, format!("{what} must be an integer constant")), Ok)
    }

    pub(super) fn small_constant(&mut self, what: &str) -> Parsed<u32> {
        let span = self.peek().span;
        let value = self.integer_constant(what)?;
        u32::try_from(value).or_else(|_| self.fail(self.since(span), format!("{what} cannot be {value}")))
    }

    /// Takes `a ? b : c ? d : e` in a loop, as generated code has very long chains.
    fn conditional_expression(&mut self) -> Parsed<Node<'a>> {
        let mut last = self.binary_expression(1)?;
        let mut arms = Vec::new();
        while self.at(Punct::Question) {
            let span = self.advance().span;
            let (condition, then) = match self.at(Punct::Colon) {
                true => self.evaluated_once(last)?,
                false => (last, self.nested(Self::expression)?),
            };
            self.expect(Punct::Colon)?;
            arms.push((condition, then, span));
            last = self.binary_expression(1)?;
        }
        while let Some((condition, then, span)) = arms.pop() {
            last = self.conditional(condition, then, last, span)?;
        }
        Ok(last)
    }

    /// An expression that computes the value and keeps it, and one that gives it again.
    pub(super) fn evaluated_once(&mut self, operand: Node<'a>) -> Parsed<(Node<'a>, Node<'a>)> {
        let value = self.value(operand)?;
        if value.is_constant() || self.frames.is_empty() {
            return Ok((value, value));
        }
        let ty = value.ty.unqualified();
        let id = self.declare_local(None, ty, None)?;
        let kept = self.node(ExprKind::Local(id), ty, value.span)?;
        Ok((self.assign(kept, value, value.span)?, kept))
    }

    fn binary_expression(&mut self, least_precedence: u8) -> Parsed<Node<'a>> {
        let mut left = self.unary_expression()?;
        while let Some((operator, precedence)) =
            infix(self.peek()).filter(|found| found.1 >= least_precedence)
        {
            let span = self.advance().span;
            let right = self.binary_expression(precedence + 1)?;
            left = self.infix(operator, left, right, span)?;
        }
        Ok(left)
    }

    fn operand(&mut self) -> Parsed<Node<'a>> {
        self.nested(Self::unary_expression)
    }

    /// Casts too.
    fn unary_expression(&mut self) -> Parsed<Node<'a>> {
        use Punct::*;
        let token = self.peek();
        match (token.kind, self.keyword()) {
            (
                TokenKind::Punct(punct @ (Plus | Minus | Tilde | Bang | Star | Amp | PlusPlus | MinusMinus)),
                _,
            ) => {
                self.advance();
                let operand = self.operand()?;
                let span = self.since(token.span);
                match punct {
                    Star => self.dereference(operand, span),
                    Amp => self.address_of(operand, span),
                    PlusPlus | MinusMinus => self.step(operand, punct == PlusPlus, false, span),
                    _ => self.prefix(punct, operand, span),
                }
            }
            (_, Some(keyword @ (Keyword::Sizeof | Keyword::Alignof | Keyword::VecStep))) => {
                self.measure(keyword)
            }
            (_, Some(Keyword::Extension)) => {
                self.advance();
                self.operand()
            }
            _ if self.at_parenthesised_type() => {
                let ty = self.parenthesised(Self::type_name)?;
                self.after_type(ty, token.span)
            }
            _ => {
                let primary = self.primary()?;
                self.postfixes(primary)
            }
        }
    }

    /// A cast, a compound literal or a vector literal.
    fn after_type(&mut self, ty: Ty<'a>, start: Span) -> Parsed<Node<'a>> {
        if self.at(Punct::LBrace) {
            let literal = self.nested(|p| p.compound_literal(ty, start))?;
            return self.postfixes(literal);
        }
        let has_list =
            self.at(Punct::LParen) && !self.at_parenthesised_type() && !self.ahead(1).is(Punct::LBrace);
        let operand = match ty.vector().filter(|_| has_list) {
            None => self.operand()?,
            Some(vector) => match self.arguments()?[..] {
                [single] if single.ty.number().is_none() => self.postfixes(single)?,
                ref parts => {
                    let literal = self.vector_literal(vector, parts, self.since(start))?;
                    return self.postfixes(literal);
                }
            },
        };
        self.cast(operand, ty, self.since(start))
    }

    fn compound_literal(&mut self, ty: Ty<'a>, start: Span) -> Parsed<Node<'a>> {
        let space = match (self.frames.is_empty(), ty.qualifiers.space) {
            (true, Some(space)) => space,
            (true, None) if self.options.has_version_2() => AddressSpace::Global,
            (true, None) => AddressSpace::Constant,
            (false, None | Some(AddressSpace::Private)) => AddressSpace::Private,
            (false, _) => return self.fail(start, "a compound literal in a function is always private"),
        };
        if matches!(ty.kind, Kind::Image(..) | Kind::Pipe(..) | Kind::Block(_)) {
            return self.fail(start, format!("a compound literal cannot have the type '{ty}'"));
        }
        let (ty, parts) = self.initialiser(ty.in_space(space))?;
        if !self.frames.is_empty() {
            return self.node(ExprKind::Literal(parts), ty, self.since(start));
        }
        // No function can name it, so whatever reads it by name sees its first value.
        let id = self.new_static("literal", ty, Linkage::Internal, start);
        self.program.statics[id].ty.qualifiers.is_const = true;
        self.program.statics[id].data = Some(self.evaluate(parts)?);
        self.node(ExprKind::Static(id), ty, self.since(start))
    }

    fn measure(&mut self, keyword: Keyword) -> Parsed<Node<'a>> {
        let start = self.advance().span;
        let (ty, least_align) = if self.at_parenthesised_type() {
            let ty = self.parenthesised(Self::type_name)?;
            (if self.at(Punct::LBrace) { self.after_type(ty, start)?.ty } else { ty }, 1)
        } else {
            let operand = self.operand()?;
            let align = match operand.kind {
                ExprKind::Local(id) => self.frame().locals[id].align,
                ExprKind::Static(id) => self.program.statics[id].align,
                _ => 1,
            };
            (operand.ty, align)
        };
        let span = self.since(start);
        if !ty.is_void() {
            self.require_complete(ty, span)?;
        }
        Ok(match keyword {
            Keyword::Sizeof => self.constant(ty.size(), Number::ULONG, span),
            Keyword::Alignof => self.constant(ty.align().max(least_align).into(), Number::ULONG, span),
            _ if ty.number().is_some() => {
                self.constant(ty.lanes().next_power_of_two().into(), Number::INT, span)
            }
            _ => return self.fail(span, format!("vec_step takes a scalar or a vector, not '{ty}'")),
        })
    }

    pub(super) fn postfixes(&mut self, mut operand: Node<'a>) -> Parsed<Node<'a>> {
        loop {
            let start = operand.span;
            operand = match self.peek().kind {
                TokenKind::Punct(Punct::LBracket) => {
                    self.advance();
                    let index = self.nested(Self::expression)?;
                    self.expect(Punct::RBracket)?;
                    self.subscript(operand, index, self.since(start))?
                }
                TokenKind::Punct(Punct::LParen) => {
                    let args = self.arguments()?;
                    self.call_block(operand, &args, self.since(start))?
                }
                TokenKind::Punct(punct @ (Punct::Dot | Punct::Arrow)) => {
                    self.advance();
                    let whole =
                        if punct == Punct::Arrow { self.dereference(operand, start)? } else { operand };
                    let name = self.name()?;
                    self.member(whole, name)?
                }
                TokenKind::Punct(punct @ (Punct::PlusPlus | Punct::MinusMinus)) => {
                    self.advance();
                    self.step(operand, punct == Punct::PlusPlus, true, self.since(start))?
                }
                _ => return Ok(operand),
            };
        }
    }

    pub(super) fn arguments(&mut self) -> Parsed<SmallVec<[Node<'a>; 8]>> {
        self.parenthesised(|p| {
            let mut args = SmallVec::new();
            while if args.is_empty() { !p.at(Punct::RParen) } else { p.eat(Punct::Comma) } {
                let arg = p.assignment()?;
                args.push(p.value(arg)?);
            }
            Ok(args)
        })
    }

    fn primary(&mut self) -> Parsed<Node<'a>> {
        let token = self.peek();
        match (token.kind, self.keyword()) {
            (TokenKind::Identifier, None) => {
                self.advance();
                self.named(token)
            }
            (TokenKind::Number, _) => {
                self.advance();
                self.number(token)
            }
            (TokenKind::Char, _) => {
                self.advance();
                self.character(token)
            }
            (TokenKind::String, _) => {
                let bytes = self.string_bytes()?;
                self.string(bytes, self.since(token.span))
            }
            (TokenKind::Punct(Punct::LParen), _) => self.parenthesised_primary(),
            (TokenKind::Punct(Punct::Caret), _) => self.nested(Self::block_literal),
            (_, Some(keyword @ (Keyword::True | Keyword::False))) => {
                self.advance();
                Ok(self.constant((keyword == Keyword::True).into(), Kind::Bool, token.span))
            }
            (_, Some(Keyword::FunctionName)) => {
                self.advance();
                self.string(self.frames.last().map_or("", |frame| frame.name).into(), token.span)
            }
            (_, Some(Keyword::Generic)) => {
                self.advance();
                self.parenthesised(Self::generic_selection)
            }
            _ => self.expected("an expression"),
        }
    }

    fn parenthesised_primary(&mut self) -> Parsed<Node<'a>> {
        let inside = self.ahead(1);
        if self.is_name(inside) && self.ahead(2).is(Punct::RParen) {
            self.parenthesised(Self::name)?;
            return self.named(inside);
        }
        self.parenthesised(if inside.is(Punct::LBrace) {
            Self::statement_expression
        } else {
            Self::expression
        })
    }

    /// Functions are no values, so a function's name takes its arguments here.
    fn named(&mut self, name: Token) -> Parsed<Node<'a>> {
        let is_call = self.at(Punct::LParen);
        match self.lookup(name.text) {
            Some(Entity::Local { frame, id }) => self.local_variable(frame, id, name.span),
            Some(Entity::Static(id)) => {
                let ty = self.program.statics[id].ty;
                self.node(ExprKind::Static(id), ty, name.span)
            }
            Some(Entity::Enumerator(bits, ty)) => Ok(self.constant(bits, ty, name.span)),
            Some(Entity::Function) if is_call => {
                let args = self.arguments()?;
                self.call_function(name, &args, self.since(name.span))
            }
            Some(Entity::Function) => self.fail(name.span, "OpenCL C has no pointers to functions"),
            Some(Entity::Typedef(_) | Entity::Tag(_)) => self
                .fail(name.span, format!("expected an expression, but '{}' is a type", self.text(name.text))),
            None if is_call => self.intrinsic_or_builtin(name),
            None => self.unknown(name, "use of the undeclared name"),
        }
    }

    fn generic_selection(&mut self) -> Parsed<Node<'a>> {
        let control = self.assignment()?;
        let control = self.value(control)?;
        let (mut chosen, mut default) = (None, None);
        while self.eat(Punct::Comma) {
            let ty = (!self.eat_keyword(Keyword::Default)).then(|| self.type_name()).transpose()?;
            self.expect(Punct::Colon)?;
            let value = Some(self.assignment()?);
            match ty {
                Some(ty) if ty.matches(control.ty) && !ty.qualifiers.is_const => chosen = chosen.or(value),
                Some(_) => {}
                None => default = value,
            }
        }
        let missing = || format!("the generic selection has no case for '{}'", control.ty);
        chosen.or(default).map_or_else(|| self.fail(control.span, missing()), Ok)
    }
}
