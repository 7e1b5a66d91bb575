//! The macros and operators whose replacement the preprocessor computes.

use std::rc::Rc;

use crate::definition::Macro;
use crate::expand::spell;
use crate::lexer::Lexer;
use crate::{Fault, Preprocessor, Punct, Span, Token, TokenKind, literal};

#[derive(Clone, Copy)]
pub(crate) enum Dynamic {
    File,
    Line,
    Date,
    Time,
    Counter,
    Pragma,
    HasInclude,
    /// The front end answers it.
    Has,
}

const NAMES: [(&str, Dynamic); 12] = [
    ("__FILE__", Dynamic::File),
    ("__LINE__", Dynamic::Line),
    ("__DATE__", Dynamic::Date),
    ("__TIME__", Dynamic::Time),
    ("__COUNTER__", Dynamic::Counter),
    ("_Pragma", Dynamic::Pragma),
    ("__has_include", Dynamic::HasInclude),
    ("__has_builtin", Dynamic::Has),
    ("__has_attribute", Dynamic::Has),
    ("__has_c_attribute", Dynamic::Has),
    ("__has_feature", Dynamic::Has),
    ("__has_extension", Dynamic::Has),
];

impl Preprocessor<'_> {
    pub(crate) fn define_dynamic_macros(&mut self) {
        for (name, dynamic) in NAMES {
            self.expander.set(self.symbols.intern(name), Some(Rc::new(Macro::Dynamic(dynamic))));
        }
    }

    /// Tells whether `name` was replaced.
    pub(crate) fn replace_dynamic(&mut self, dynamic: Dynamic, name: Token) -> Result<bool, Fault> {
        let site = name.span;
        let token = match dynamic {
            Dynamic::File => {
                let file = self.sources.names()[self.sources.location(site).file as usize].clone();
                self.spend(file.len(), site);
                self.string_token(&file, site)
            }
            Dynamic::Line => self.number_token(self.sources.location(site).line.into(), site),
            Dynamic::Date => {
                let (year, month, day) = time::UtcDateTime::now().to_calendar_date();
                self.string_token(&format!("{:.3} {day:2} {year}", month.to_string()), site)
            }
            Dynamic::Time => {
                let (hour, minute, second) = time::UtcDateTime::now().as_hms();
                self.string_token(&format!("{hour:02}:{minute:02}:{second:02}"), site)
            }
            Dynamic::Counter => {
                self.counter += 1;
                self.number_token(self.counter - 1, site)
            }
            // In a macro's argument it waits for the rescan, since the argument may yet be dropped or quoted.
            Dynamic::Pragma if self.expander.nesting > 0 => return Ok(false),
            Dynamic::Pragma => return self.pragma_operator(name).map(|()| true),
            Dynamic::HasInclude => {
                let operand = self.operand(name)?;
                let header = self.computed_header_name(&operand);
                let is_found = self.find_header(&header, site)?.is_some();
                self.number_token(is_found.into(), site)
            }
            Dynamic::Has => {
                let operand = spell(&self.operand(name)?, &self.symbols);
                self.number_token((self.config.has)(self.text(name), &operand).into(), site)
            }
        };
        self.expander.push(&[token]);
        Ok(true)
    }

    fn operand(&mut self, name: Token) -> Result<Vec<Token>, Fault> {
        match self.take_if(|token| token.is(Punct::LParen)) {
            Some(_) => self.operand_tokens(name),
            None => {
                Err(Fault::new(name.span, format!("'{}' needs an operand in parentheses", self.text(name))))
            }
        }
    }

    fn pragma_operator(&mut self, name: Token) -> Result<(), Fault> {
        let operand = self.operand(name)?;
        let [string @ Token { kind: TokenKind::String, .. }] = self.expand_alone(&operand)[..] else {
            return Err(Fault::new(name.span, "_Pragma needs one string literal"));
        };
        let text = literal::text(self.text(string)).map_err(|message| Fault::new(string.span, message))?;
        self.spend(text.len(), name.span);
        let line = Lexer::detached(text).rest_of_line(&mut self.symbols);
        self.pragma(name.span, line.into_iter().map(|token| Token { span: name.span, ..token }).collect());
        Ok(())
    }

    pub(crate) fn number_token(&mut self, value: u64, span: Span) -> Token {
        Token::new(TokenKind::Number, self.symbols.intern(&value.to_string()), span)
    }

    fn string_token(&mut self, text: &str, span: Span) -> Token {
        Token::new(TokenKind::String, self.symbols.intern(&format!("\"{}\"", literal::escape(text))), span)
    }
}
