//! Moves over the tokens, and finds where to go on after an error.

use ferrocl_preprocess::{Punct, Span, Symbol, Token, TokenKind};

use super::keyword::Keyword;
use super::{Parsed, Parser, Reported};

impl<'a> Parser<'a, '_> {
    pub(super) fn peek(&self) -> Token {
        self.tokens[self.position]
    }

    /// The token so far ahead, pragmas left out.
    pub(super) fn ahead(&self, distance: usize) -> Token {
        let mut position = self.position;
        for _ in 0..distance {
            position = self.after(position);
        }
        self.tokens[position]
    }

    fn after(&self, position: usize) -> usize {
        let mut next = (position + 1).min(self.tokens.len() - 1);
        while self.tokens[next].kind == TokenKind::Pragma {
            next = (self.pragma_end(next) + 1).min(self.tokens.len() - 1);
        }
        next
    }

    pub(super) fn advance(&mut self) -> Token {
        let token = self.peek();
        if token.kind != TokenKind::End {
            self.previous = token.span;
            self.position += 1;
            self.skip_pragmas();
        }
        token
    }

    pub(super) fn skip_to_end(&mut self) {
        self.position = self.tokens.len() - 1;
    }

    pub fn text(&self, symbol: Symbol) -> &'a str {
        self.symbols.text(symbol)
    }

    /// From `start` to the last token taken.
    pub(super) fn since(&self, start: Span) -> Span {
        start.to(self.previous)
    }

    pub(super) fn at(&self, punct: Punct) -> bool {
        self.peek().is(punct)
    }

    pub(super) fn eat(&mut self, punct: Punct) -> bool {
        let is_there = self.at(punct);
        if is_there {
            self.advance();
        }
        is_there
    }

    pub(super) fn expect(&mut self, punct: Punct) -> Parsed<()> {
        if self.eat(punct) {
            return Ok(());
        }
        if punct == Punct::Semicolon {
            self.diagnostics.error(self.previous, "expected ';' after this");
            // At the end of a line it was most likely just forgotten, and what follows can be checked.
            let [last, next] = [self.previous, self.peek().span].map(|span| self.sources.location(span).line);
            return if last < next { Ok(()) } else { Err(Reported) };
        }
        self.expected(&format!("'{}'", punct.text()))
    }

    pub(super) fn expected<T>(&mut self, what: &str) -> Parsed<T> {
        let token = self.peek();
        match token.kind {
            // An earlier error is the likely reason why the end came as a surprise.
            TokenKind::End if self.diagnostics.has_errors() => Err(Reported),
            TokenKind::End => self.fail(self.previous, format!("expected {what} at the end of the source")),
            TokenKind::PragmaEnd => self.fail(token.span, format!("expected {what} in the pragma")),
            _ => self.fail(token.span, format!("expected {what} before '{}'", self.text(token.text))),
        }
    }

    pub(super) fn keyword_of(&self, token: Token) -> Option<Keyword> {
        self.keywords[token.text.index()]
    }

    pub(super) fn keyword(&self) -> Option<Keyword> {
        self.keyword_of(self.peek())
    }

    pub(super) fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        let is_there = self.keyword() == Some(keyword);
        if is_there {
            self.advance();
        }
        is_there
    }

    pub(super) fn is_name(&self, token: Token) -> bool {
        token.kind == TokenKind::Identifier && self.keyword_of(token).is_none()
    }

    pub(super) fn eat_name(&mut self) -> Option<Token> {
        self.is_name(self.peek()).then(|| self.advance())
    }

    pub(super) fn name(&mut self) -> Parsed<Token> {
        self.eat_name().map_or_else(|| self.expected("a name"), Ok)
    }

    pub(super) fn parenthesised<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect(Punct::LParen)?;
        let inside = self.nested(parse)?;
        self.expect(Punct::RParen)?;
        Ok(inside)
    }

    /// Skips a pair of parentheses, if one comes next, and all within.
    pub(super) fn skip_parentheses(&mut self) -> Parsed<()> {
        self.skip_group(Punct::LParen, Punct::RParen)
    }

    pub(super) fn skip_group(&mut self, open: Punct, close: Punct) -> Parsed<()> {
        let mut depth = usize::from(self.eat(open));
        while depth > 0 {
            if self.peek().kind == TokenKind::End {
                return self.expect(close);
            }
            let token = self.advance();
            depth = depth + usize::from(token.is(open)) - usize::from(token.is(close));
        }
        Ok(())
    }

    /// Skips the rest of the statement or declaration that begins at `start`.
    pub(super) fn recover(&mut self, start: usize) {
        if self.diagnostics.is_full() {
            return self.skip_to_end();
        }
        let failed_at = self.position;
        self.position = start;
        let is_for = self.keyword() == Some(Keyword::For);
        let (mut braces, mut parentheses) = (0usize, 0usize);
        // Whether the outermost braces are a body, which no semicolon follows.
        let mut is_body = true;
        while self.peek().kind != TokenKind::End && !(braces == 0 && self.at(Punct::RBrace)) {
            let token = self.advance();
            match token.kind {
                TokenKind::Identifier => drop(self.doubtful_names.insert(token.text)),
                TokenKind::Punct(Punct::LBrace) => braces += 1,
                TokenKind::Punct(Punct::RBrace) => braces -= 1,
                TokenKind::Punct(Punct::LParen) => parentheses += 1,
                TokenKind::Punct(Punct::RParen) => parentheses = parentheses.saturating_sub(1),
                _ => {}
            }
            if braces > 0 {
                continue;
            }
            let ends = token.is(Punct::Semicolon) && !(is_for && parentheses > 0)
                || token.is(Punct::RBrace) && is_body && !self.at(Punct::RParen);
            if ends && self.position >= failed_at && self.keyword() != Some(Keyword::Else) {
                break;
            }
            is_body = token.is(Punct::RParen)
                || matches!(self.keyword_of(token), Some(Keyword::Else | Keyword::Do));
        }
        self.position = self.position.max(failed_at);
    }
}
