//! Macro definitions, and how `#define` reads one.

use rustc_hash::FxHashMap;

use crate::dynamic::Dynamic;
use crate::{Fault, Punct, Span, Symbol, Symbols, Token, TokenKind};

pub(crate) enum Macro {
    Defined(Definition),
    Dynamic(Dynamic),
}

pub(crate) struct Definition {
    pub span: Span,
    /// `None` for an object-like macro.
    pub parameter_count: Option<usize>,
    /// The last parameter takes all further arguments.
    pub is_variadic: bool,
    pub body: Vec<Piece>,
}

pub(crate) struct Piece {
    pub token: Token,
    pub part: Part,
    /// `#` precedes it.
    pub is_quoted: bool,
    /// `##` precedes it.
    pub is_pasted: bool,
}

#[derive(PartialEq)]
pub(crate) enum Part {
    Token,
    Argument(usize),
    /// `__VA_OPT__(...)`
    Optional(Vec<Piece>),
}

impl PartialEq for Piece {
    fn eq(&self, other: &Piece) -> bool {
        let key = |piece: &Piece| (piece.token.text, piece.is_quoted, piece.is_pasted);
        key(self) == key(other) && self.part == other.part
    }
}

impl Definition {
    /// `tokens` are the rest of the line after the macro's name.
    pub fn parse(name: Token, mut tokens: &[Token], symbols: &mut Symbols) -> Result<Definition, Fault> {
        let mut reader = Reader { parameters: FxHashMap::default(), is_function: false, optional: None };
        if let [open, rest @ ..] = tokens
            && open.is(Punct::LParen)
            && !open.spaced
        {
            reader.is_function = true;
            tokens = reader.parameter_list(*open, rest, symbols)?;
        }
        Ok(Definition {
            span: name.span,
            parameter_count: reader.is_function.then_some(reader.parameters.len()),
            is_variadic: reader.optional.is_some(),
            body: reader.body(tokens, reader.optional)?,
        })
    }

    pub fn is_same_as(&self, other: &Definition) -> bool {
        (self.parameter_count, self.is_variadic) == (other.parameter_count, other.is_variadic)
            && self.body == other.body
    }
}

struct Reader {
    parameters: FxHashMap<Symbol, usize>,
    is_function: bool,
    /// `__VA_OPT__`, in a variadic macro.
    optional: Option<Symbol>,
}

impl Reader {
    /// Gives what follows the closing parenthesis.
    fn parameter_list<'t>(
        &mut self,
        open: Token,
        tokens: &'t [Token],
        symbols: &mut Symbols,
    ) -> Result<&'t [Token], Fault> {
        let close = tokens.iter().position(|token| token.is(Punct::RParen));
        let close = close.ok_or_else(|| Fault::new(open.span, "the macro's parameter list has no ')'"))?;
        for parameter in tokens[..close].split(|token| token.is(Punct::Comma)).filter(|_| close > 0) {
            let span = parameter.first().unwrap_or(&open).span;
            let (name, is_variadic) = match parameter {
                _ if self.optional.is_some() => {
                    return Err(Fault::new(span, "'...' must be the last parameter"));
                }
                [name] if name.kind == TokenKind::Identifier => (name.text, false),
                [name, dots] if name.kind == TokenKind::Identifier && dots.is(Punct::Ellipsis) => {
                    (name.text, true)
                }
                [dots] if dots.is(Punct::Ellipsis) => (symbols.intern("__VA_ARGS__"), true),
                _ => return Err(Fault::new(span, "expected the name of a macro parameter")),
            };
            if self.parameters.insert(name, self.parameters.len()).is_some() {
                return Err(Fault::new(span, format!("duplicate macro parameter '{}'", symbols.text(name))));
            }
            self.optional = is_variadic.then(|| symbols.intern("__VA_OPT__"));
        }
        Ok(&tokens[close + 1..])
    }

    fn body(&self, mut tokens: &[Token], optional: Option<Symbol>) -> Result<Vec<Piece>, Fault> {
        if let Some(end) = tokens.first().into_iter().chain(tokens.last()).find(|end| end.is(Punct::HashHash))
        {
            return Err(Fault::new(end.span, "'##' cannot stand at either end of a macro's body"));
        }
        let (mut pieces, mut is_pasted) = (Vec::with_capacity(tokens.len()), false);
        while let Some(&first) = tokens.split_off_first() {
            if first.is(Punct::HashHash) {
                is_pasted = true;
                continue;
            }
            let is_quoted = self.is_function && first.is(Punct::Hash);
            let token = if is_quoted { *tokens.split_off_first().unwrap_or(&first) } else { first };
            let part = match self.parameters.get(&token.text) {
                Some(&index) => Part::Argument(index),
                None if Some(token.text) == optional => {
                    let inner = take_parenthesised(&mut tokens).ok_or_else(|| {
                        Fault::new(token.span, "__VA_OPT__ needs an operand in parentheses")
                    })?;
                    Part::Optional(self.body(inner, None)?)
                }
                None if is_quoted => {
                    return Err(Fault::new(first.span, "'#' must precede a macro parameter"));
                }
                None => Part::Token,
            };
            let token = Token { spaced: first.spaced, ..token };
            pieces.push(Piece { token, part, is_quoted, is_pasted: std::mem::take(&mut is_pasted) });
        }
        Ok(pieces)
    }
}

fn take_parenthesised<'t>(tokens: &mut &'t [Token]) -> Option<&'t [Token]> {
    let mut depth = 0;
    let close = tokens.iter().position(|token| {
        depth += i32::from(token.is(Punct::LParen)) - i32::from(token.is(Punct::RParen));
        depth <= 0
    })?;
    let inner = tokens.get(1..close)?;
    *tokens = &tokens[close + 1..];
    Some(inner)
}
