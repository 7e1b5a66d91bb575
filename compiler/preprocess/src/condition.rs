//! Evaluates the expression of `#if`.

use crate::{Fault, Preprocessor, Punct, Span, Symbols, Token, TokenKind, limits, literal};

impl Preprocessor<'_> {
    pub(crate) fn evaluate(&mut self, directive: Token, line: &[Token]) -> Result<bool, Fault> {
        let tokens = self.read_alone(line, Self::next_in_condition);
        let end = line.last().unwrap_or(&directive).span;
        let mut evaluator = Evaluator { tokens: &tokens, symbols: &self.symbols, end, depth: 0 };
        let value = evaluator.expression(0, true)?;
        match evaluator.tokens.first() {
            Some(&extra) => Err(Fault::new(extra.span, format!("unexpected '{}' in #if", self.text(extra)))),
            None => Ok(value.bits != 0),
        }
    }

    /// A malformed `defined` stays, for the evaluator to report.
    fn next_in_condition(&mut self) -> Token {
        let token = self.next_expanded();
        if self.text(token) != "defined" {
            return token;
        }
        let open = self.take_if(|next| next.is(Punct::LParen));
        match self.take_if(|next| next.kind == TokenKind::Identifier) {
            Some(name) if open.is_none() || self.take_if(|next| next.is(Punct::RParen)).is_some() => {
                self.number_token(self.expander.definition(name.text).is_some().into(), token.span)
            }
            _ => token,
        }
    }
}

#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    is_unsigned: bool,
}

impl From<bool> for Value {
    fn from(truth: bool) -> Value {
        Value { bits: truth.into(), is_unsigned: false }
    }
}

const CONDITIONAL: u8 = 2;
const UNARY: u8 = 13;

fn precedence(operator: Punct) -> Option<u8> {
    use Punct::*;
    Some(match operator {
        Comma => 1,
        Question => CONDITIONAL,
        PipePipe => 3,
        AmpAmp => 4,
        Pipe => 5,
        Caret => 6,
        Amp => 7,
        EqEq | Ne => 8,
        Lt | Gt | Le | Ge => 9,
        Shl | Shr => 10,
        Plus | Minus => 11,
        Star | Slash | Percent => 12,
        _ => return None,
    })
}

struct Evaluator<'a> {
    tokens: &'a [Token],
    symbols: &'a Symbols,
    end: Span,
    depth: usize,
}

impl Evaluator<'_> {
    fn fault(&self, message: &str) -> Fault {
        Fault::new(self.tokens.first().map_or(self.end, |token| token.span), message)
    }

    fn expect(&mut self, punct: Punct) -> Result<(), Fault> {
        match self.tokens {
            [first, rest @ ..] if first.is(punct) => self.tokens = rest,
            _ => return Err(self.fault(&format!("expected '{}' in #if", punct.text()))),
        }
        Ok(())
    }

    /// Takes operators of at least this precedence. An operand that is not live may divide by zero.
    fn expression(&mut self, least: u8, is_live: bool) -> Result<Value, Fault> {
        self.depth += 1;
        if self.depth > limits::NESTING {
            return Err(self.fault(&format!("#if is nested more than {} deep", limits::NESTING)));
        }
        let mut left = self.operand(is_live)?;
        while let [Token { kind: TokenKind::Punct(operator), span, .. }, rest @ ..] = self.tokens
            && let Some(precedence) = precedence(*operator).filter(|&precedence| precedence >= least)
        {
            self.tokens = rest;
            let truth = left.bits != 0;
            if *operator == Punct::Question {
                let then = self.expression(0, is_live && truth)?;
                self.expect(Punct::Colon)?;
                let otherwise = self.expression(CONDITIONAL, is_live && !truth)?;
                let bits = if truth { then.bits } else { otherwise.bits };
                left = Value { bits, is_unsigned: then.is_unsigned || otherwise.is_unsigned };
                continue;
            }
            let is_decided = *operator == if truth { Punct::PipePipe } else { Punct::AmpAmp };
            let right = self.expression(precedence + 1, is_live && !is_decided)?;
            if is_live && right.bits == 0 && matches!(operator, Punct::Slash | Punct::Percent) {
                return Err(Fault::new(*span, "division by zero in #if"));
            }
            left = apply(*operator, left, right);
        }
        self.depth -= 1;
        Ok(left)
    }

    fn operand(&mut self, is_live: bool) -> Result<Value, Fault> {
        let Some(token) = self.tokens.split_off_first() else {
            return Err(self.fault("#if needs a value here"));
        };
        let text = self.symbols.text(token.text);
        let value = match token.kind {
            TokenKind::Number if literal::is_floating(text) => Err("#if takes no floating constant".into()),
            TokenKind::Number => literal::integer(text).map(|integer| Value {
                bits: integer.value,
                is_unsigned: integer.is_unsigned || integer.value >> 63 != 0,
            }),
            TokenKind::Char => {
                literal::character(text).map(|value| Value { bits: value as u64, is_unsigned: false })
            }
            TokenKind::Identifier if text == "defined" => Err("'defined' needs the name of a macro".into()),
            TokenKind::Identifier if self.tokens.first().is_some_and(|next| next.is(Punct::LParen)) => {
                Err(format!("function-like macro '{text}' is not defined"))
            }
            TokenKind::Identifier => Ok((text == "true").into()),
            TokenKind::Punct(Punct::LParen) => {
                let value = self.expression(0, is_live)?;
                self.expect(Punct::RParen)?;
                Ok(value)
            }
            TokenKind::Punct(operator @ (Punct::Plus | Punct::Minus | Punct::Tilde | Punct::Bang)) => {
                let value = self.expression(UNARY, is_live)?;
                Ok(match operator {
                    Punct::Minus => Value { bits: value.bits.wrapping_neg(), ..value },
                    Punct::Tilde => Value { bits: !value.bits, ..value },
                    Punct::Bang => (value.bits == 0).into(),
                    _ => value,
                })
            }
            _ => Err(format!("unexpected '{text}' in #if")),
        };
        value.map_err(|message| Fault::new(token.span, message))
    }
}

fn apply(operator: Punct, left: Value, right: Value) -> Value {
    use Punct::*;
    let is_unsigned = left.is_unsigned || (right.is_unsigned && !matches!(operator, Shl | Shr));
    let widen =
        |value: Value| if is_unsigned { i128::from(value.bits) } else { i128::from(value.bits as i64) };
    let (a, b) = (widen(left), widen(right));
    let result = match operator {
        Comma => return right,
        PipePipe => return (a != 0 || b != 0).into(),
        AmpAmp => return (a != 0 && b != 0).into(),
        EqEq => return (a == b).into(),
        Ne => return (a != b).into(),
        Lt => return (a < b).into(),
        Gt => return (a > b).into(),
        Le => return (a <= b).into(),
        Ge => return (a >= b).into(),
        Pipe => a | b,
        Caret => a ^ b,
        Amp => a & b,
        Shl => a << right.bits.min(64),
        Shr => a >> right.bits.min(64),
        Plus => a + b,
        Minus => a - b,
        Star => a.wrapping_mul(b),
        Slash => a.checked_div(b).unwrap_or(0),
        _ => a.checked_rem(b).unwrap_or(0),
    };
    Value { bits: result as u64, is_unsigned }
}
