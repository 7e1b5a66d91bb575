//! The preprocessor's state, and the loop that gathers its output.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::definition::Macro;
use crate::expand::Expander;
use crate::include::Files;
use crate::{Config, Diagnostics, Punct, SourceMap, Span, Symbol, Symbols, Token, TokenKind, Unit, limits};

/// An error that ends one directive or one use of a macro.
pub(crate) struct Fault {
    span: Span,
    message: String,
}

impl Fault {
    pub fn new(span: Span, message: impl Into<String>) -> Fault {
        Fault { span, message: message.into() }
    }
}

pub(crate) struct Preprocessor<'a> {
    pub config: &'a Config<'a>,
    pub diagnostics: &'a mut Diagnostics,
    pub symbols: Symbols,
    pub sources: SourceMap,
    pub files: Files,
    pub expander: Expander,
    /// What `#pragma push_macro` saved.
    pub saved_macros: FxHashMap<Symbol, Vec<Option<Rc<Macro>>>>,
    pub counter: u64,
    /// After a fatal error every read gives the end.
    pub has_stopped: bool,
    /// The spelling of tokens that have none.
    pub empty: Symbol,
    /// Where the main file ends.
    pub end: Span,
}

impl<'a> Preprocessor<'a> {
    pub fn new(config: &'a Config<'a>, diagnostics: &'a mut Diagnostics) -> Preprocessor<'a> {
        let mut symbols = Symbols::default();
        Preprocessor {
            config,
            diagnostics,
            empty: symbols.intern(""),
            symbols,
            sources: SourceMap::default(),
            files: Files::new(config.headers),
            expander: Expander::default(),
            saved_macros: FxHashMap::default(),
            counter: 0,
            has_stopped: false,
            end: Span::default(),
        }
    }

    pub fn run(mut self) -> Unit {
        let (mut tokens, mut bytes) = (Vec::new(), 0);
        loop {
            let token = self.next_expanded();
            match token.kind {
                TokenKind::End => break,
                TokenKind::Stray => self.report_stray(token),
                TokenKind::Punct(_) => tokens.push(token),
                _ => {
                    bytes += self.text(token).len();
                    tokens.push(token);
                }
            }
            if tokens.len() > limits::OUTPUT_TOKENS || bytes > limits::OUTPUT_BYTES {
                let (count, size) = (limits::OUTPUT_TOKENS, limits::OUTPUT_BYTES >> 20);
                self.stop(
                    token.span,
                    format!("the program has more than {count} tokens or {size} MiB of them"),
                );
            }
        }
        tokens.push(self.end_token());
        Unit { tokens, symbols: self.symbols, sources: self.sources }
    }

    /// The next token of the open files. A directive or the end of a file gives none, but may leave some pending.
    #[inline]
    pub fn next_from_files(&mut self) -> Option<Token> {
        let Some(file) = self.files.open.last_mut() else { return Some(self.end_token()) };
        let is_first = std::mem::take(&mut file.is_unread);
        match file.lexer.next(&mut self.symbols) {
            Some(token) if token.starts_line && token.is(Punct::Hash) => self.directive(is_first),
            Some(token) => return Some(token),
            None => self.close_file(),
        }
        None
    }

    fn report_stray(&mut self, token: Token) {
        let message = match self.text(token).trim_start_matches('L') {
            text if text.starts_with("/*") => "the comment is never closed".into(),
            text if text.starts_with(['"', '\'']) => format!("missing closing {} character", &text[..1]),
            text => format!("unexpected character '{}' in the program", text.escape_debug()),
        };
        self.diagnostics.error(token.span, message);
    }

    pub fn text(&self, token: Token) -> &str {
        self.symbols.text(token.text)
    }

    pub fn end_token(&self) -> Token {
        Token::new(TokenKind::End, self.empty, self.end)
    }

    pub fn report<T>(&mut self, outcome: Result<T, Fault>) -> Option<T> {
        match outcome {
            Err(fault) if !self.has_stopped => self.diagnostics.error(fault.span, fault.message),
            _ => return outcome.ok(),
        }
        self.has_stopped = self.diagnostics.is_full();
        None
    }

    /// Reports an error after which nothing more is read.
    pub fn stop(&mut self, span: Span, message: String) {
        self.report::<()>(Err(Fault { span, message }));
        self.has_stopped = true;
    }
}
