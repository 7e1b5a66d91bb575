//! Macro expansion. Replacements go on a stack of pending tokens, which is read before the files.

use std::ops::Range;
use std::rc::Rc;

use crate::definition::{Definition, Macro, Part, Piece};
use crate::lexer::Lexer;
use crate::{Fault, Preprocessor, Punct, Span, Symbol, Symbols, Token, TokenKind, limits};

#[derive(Clone, Default)]
struct Slot {
    definition: Option<Rc<Macro>>,
    is_expanding: bool,
}

#[derive(Default)]
pub(crate) struct Expander {
    /// Indexed by symbol.
    slots: Vec<Slot>,
    /// The next token is the last.
    pending: Vec<Token>,
    /// The macros being expanded, each with the length of `pending` below its replacement.
    expanding: Vec<(Symbol, usize)>,
    /// How many lists are being expanded on their own, one within another.
    pub nesting: usize,
    work: usize,
}

impl Expander {
    pub fn definition(&self, name: Symbol) -> Option<&Rc<Macro>> {
        self.slots.get(name.index())?.definition.as_ref()
    }

    pub fn set(&mut self, name: Symbol, definition: Option<Rc<Macro>>) {
        if self.slots.len() <= name.index() {
            self.slots.resize(name.index() + 1, Slot::default());
        }
        self.slots[name.index()].definition = definition;
    }

    /// Makes `tokens` the next to be read.
    pub fn push(&mut self, tokens: &[Token]) {
        self.pending.extend(tokens.iter().rev());
    }

    #[inline]
    fn pop(&mut self) -> Option<Token> {
        while let Some((name, _)) = self.expanding.pop_if(|(_, floor)| *floor >= self.pending.len()) {
            self.slots[name.index()].is_expanding = false;
        }
        let mut token = self.pending.pop()?;
        token.painted |= self.slots.get(token.text.index()).is_some_and(|slot| slot.is_expanding);
        Some(token)
    }
}

/// One use of a macro.
struct Call {
    site: Span,
    is_variadic: bool,
    tokens: Vec<Token>,
    arguments: Vec<Range<usize>>,
    /// Each argument is expanded when first needed.
    expanded: Vec<Option<Vec<Token>>>,
}

impl Preprocessor<'_> {
    #[inline]
    pub(crate) fn next_unexpanded(&mut self) -> Token {
        loop {
            if self.has_stopped {
                return self.end_token();
            }
            if let Some(token) = self.expander.pop().or_else(|| self.next_from_files()) {
                return token;
            }
        }
    }

    #[inline]
    pub(crate) fn next_expanded(&mut self) -> Token {
        // What a macro's name says about the space before it holds for whatever takes its place.
        let (mut spaced, mut starts_line) = (false, false);
        loop {
            let mut token = self.next_unexpanded();
            (spaced, starts_line) = (spaced | token.spaced, starts_line | token.starts_line);
            if token.painted || self.expander.definition(token.text).is_none() || !self.replace(token) {
                (token.spaced, token.starts_line) = (spaced, starts_line);
                return token;
            }
        }
    }

    /// Reads `tokens` to their end with `next`, apart from whatever follows them.
    pub(crate) fn read_alone(&mut self, tokens: &[Token], next: impl Fn(&mut Self) -> Token) -> Vec<Token> {
        let span = tokens.first().map_or_else(Span::default, |token| token.span);
        if self.expander.nesting >= limits::NESTING {
            self.stop(span, format!("macro calls are nested more than {} deep", limits::NESTING));
        }
        let end = Token { span, ..self.end_token() };
        self.expander.pending.push(end);
        self.expander.push(tokens);
        self.expander.nesting += 1;
        let read = std::iter::repeat_with(|| next(self)).take_while(|t| t.kind != TokenKind::End).collect();
        self.expander.nesting -= 1;
        read
    }

    pub(crate) fn expand_alone(&mut self, tokens: &[Token]) -> Vec<Token> {
        match tokens.iter().any(|token| self.expander.definition(token.text).is_some()) {
            true => self.read_alone(tokens, Self::next_expanded),
            false => tokens.to_vec(),
        }
    }

    /// Takes the next token if `wanted` holds for it.
    pub(crate) fn take_if(&mut self, wanted: impl FnOnce(&Token) -> bool) -> Option<Token> {
        let token = self.next_unexpanded();
        if wanted(&token) {
            return Some(token);
        }
        self.expander.pending.push(token);
        None
    }

    /// Counts work against the limit, and tells whether it may go on.
    pub(crate) fn spend(&mut self, work: usize, site: Span) -> bool {
        self.expander.work += work;
        if self.expander.work > limits::EXPANSION_WORK {
            self.stop(site, format!("macro expansion takes more than {} tokens", limits::EXPANSION_WORK));
        }
        !self.has_stopped
    }

    /// Tells whether `name` was a use of its macro.
    fn replace(&mut self, name: Token) -> bool {
        let Some(found) = self.expander.definition(name.text).cloned() else { return false };
        let outcome = match &*found {
            Macro::Dynamic(dynamic) => self.replace_dynamic(*dynamic, name),
            Macro::Defined(definition) => self.replace_defined(definition, name),
        };
        self.report(outcome).unwrap_or(true)
    }

    fn replace_defined(&mut self, definition: &Definition, name: Token) -> Result<bool, Fault> {
        let (site, is_variadic) = (name.span, definition.is_variadic);
        let mut call =
            Call { site, is_variadic, tokens: Vec::new(), arguments: Vec::new(), expanded: Vec::new() };
        if let Some(count) = definition.parameter_count {
            if self.take_if(|token| token.is(Punct::LParen)).is_none() {
                return Ok(false);
            }
            self.collect_arguments(&mut call, name, count)?;
        }
        let mut replacement = self.substitute(&definition.body, &mut call);
        if let Some(first) = replacement.first_mut() {
            first.spaced = false;
        }
        self.expander.slots[name.text.index()].is_expanding = true;
        self.expander.expanding.push((name.text, self.expander.pending.len()));
        self.expander.push(&replacement);
        Ok(true)
    }

    /// Takes the tokens up to the parenthesis that closes the one just read.
    pub(crate) fn operand_tokens(&mut self, name: Token) -> Result<Vec<Token>, Fault> {
        let (mut tokens, mut depth) = (Vec::new(), 0);
        while let Some(token) = self.take_if(|token| token.kind != TokenKind::End) {
            depth += i32::from(token.is(Punct::LParen)) - i32::from(token.is(Punct::RParen));
            if depth < 0 {
                self.spend(tokens.len(), name.span);
                return Ok(tokens);
            }
            tokens.push(Token { starts_line: false, ..token });
        }
        Err(Fault::new(name.span, format!("the arguments of '{}' have no closing ')'", self.text(name))))
    }

    fn collect_arguments(&mut self, call: &mut Call, name: Token, count: usize) -> Result<(), Fault> {
        call.tokens = self.operand_tokens(name)?;
        let (mut start, mut depth) = (0, 0);
        for (index, token) in call.tokens.iter().enumerate() {
            depth += i32::from(token.is(Punct::LParen)) - i32::from(token.is(Punct::RParen));
            if depth == 0
                && token.is(Punct::Comma)
                && !(call.is_variadic && call.arguments.len() + 1 == count)
            {
                call.arguments.push(start..index);
                start = index + 1;
            }
        }
        if count > 0 || !call.tokens.is_empty() {
            call.arguments.push(start..call.tokens.len());
        }
        if call.is_variadic && call.arguments.len() + 1 == count {
            call.arguments.push(0..0);
        }
        if call.arguments.len() != count {
            let least = if call.is_variadic { format!("at least {}", count - 1) } else { count.to_string() };
            let (text, given) = (self.text(name), call.arguments.len());
            return Err(Fault::new(
                name.span,
                format!("macro '{text}' takes {least} argument(s), not {given}"),
            ));
        }
        call.expanded.resize(count, None);
        Ok(())
    }

    fn expanded_argument<'c>(&mut self, call: &'c mut Call, index: usize) -> &'c [Token] {
        let written = &call.tokens[call.arguments[index].clone()];
        call.expanded[index].get_or_insert_with(|| self.expand_alone(written))
    }

    fn substitute(&mut self, body: &[Piece], call: &mut Call) -> Vec<Token> {
        let mut result: Vec<Token> = Vec::with_capacity(body.len() + call.tokens.len());
        // Where the operand starts that a following `##` would paste to.
        let mut operand_start = 0;
        for (position, piece) in body.iter().enumerate() {
            let start = result.len();
            match &piece.part {
                Part::Token => result.push(Token { span: call.site, ..piece.token }),
                &Part::Argument(index) => {
                    let next_is_pasted = body.get(position + 1).is_some_and(|next| next.is_pasted);
                    result.extend_from_slice(match piece.is_quoted || piece.is_pasted || next_is_pasted {
                        true => &call.tokens[call.arguments[index].clone()],
                        false => self.expanded_argument(call, index),
                    });
                }
                Part::Optional(inner) => {
                    if !self.expanded_argument(call, call.arguments.len() - 1).is_empty() {
                        result.extend(self.substitute(inner, call));
                    }
                }
            }
            if !self.spend(result.len() - start + 1, call.site) {
                return Vec::new();
            }
            if piece.is_quoted {
                let quoted = self.stringify(&result[start..], call.site);
                result.splice(start.., [quoted]);
            }
            if let Some(first) = result.get_mut(start) {
                first.spaced = piece.token.spaced;
            }
            if !piece.is_pasted {
                operand_start = start;
            } else if operand_start < start {
                let is_rest = call.is_variadic && piece.part == Part::Argument(call.arguments.len() - 1);
                if is_rest && result[start - 1].is(Punct::Comma) {
                    // `, ## __VA_ARGS__` pastes nothing, and drops the comma if nothing follows it.
                    result.truncate(if result.len() == start { start - 1 } else { result.len() });
                } else if start < result.len() {
                    self.paste(&mut result, start, call.site);
                }
            }
        }
        result
    }

    /// Joins the token at `right` to the one before it.
    fn paste(&mut self, tokens: &mut Vec<Token>, right: usize, site: Span) {
        let joined = [self.text(tokens[right - 1]), self.text(tokens[right])].concat();
        if !self.spend(joined.len(), site) {
            return;
        }
        let mut lexer = Lexer::detached(joined.clone());
        match lexer.next(&mut self.symbols) {
            Some(token) if lexer.offset() as usize == joined.len() && token.kind != TokenKind::Stray => {
                tokens[right - 1] =
                    Token { spaced: tokens[right - 1].spaced, ..Token::new(token.kind, token.text, site) };
                tokens.remove(right);
            }
            _ => self.diagnostics.error(site, format!("pasting forms '{joined}', which is not one token")),
        }
    }

    fn stringify(&mut self, tokens: &[Token], site: Span) -> Token {
        let length = tokens.iter().map(|&token| self.text(token).len()).sum();
        let tokens = if self.spend(length, site) { tokens } else { &[] };
        let mut text = String::from('"');
        for (index, &token) in tokens.iter().enumerate() {
            text.extend((index > 0 && token.spaced).then_some(' '));
            match token.kind {
                TokenKind::Stray if self.text(token) == "\\" && index + 1 < tokens.len() => text.push('\\'),
                TokenKind::String | TokenKind::Char | TokenKind::Stray => {
                    text += &crate::literal::escape(self.text(token));
                }
                _ => text += self.text(token),
            }
        }
        text.push('"');
        // A stray backslash before a literal would otherwise end the string early.
        let mut lexer = Lexer::detached(text);
        let kind = lexer.next(&mut self.symbols).filter(|_| lexer.is_at_end());
        match kind {
            Some(token) => Token::new(token.kind, token.text, site),
            None => Token::new(TokenKind::Stray, self.symbols.intern("\\"), site),
        }
    }
}

/// The tokens as they were written, but for the amount of space.
pub(crate) fn spell(tokens: &[Token], symbols: &Symbols) -> String {
    let mut text = String::new();
    for token in tokens {
        text.extend((token.spaced && !text.is_empty()).then_some(' '));
        text += symbols.text(token.text);
        // Only names and messages are spelled, and macros could make them of any length.
        if text.len() > 1 << 16 {
            break;
        }
    }
    text
}
