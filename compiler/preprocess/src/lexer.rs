//! Splits one text into preprocessing tokens.

use std::sync::Arc;

use crate::source::Text;
use crate::{Punct, Span, Symbols, Token, TokenKind};

pub(crate) struct Lexer {
    text: Arc<Text>,
    /// The source map's offset of the text.
    base: u32,
    position: usize,
    at_line_start: bool,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

impl Lexer {
    pub fn new(text: Arc<Text>, base: u32) -> Lexer {
        Lexer { text, base, position: 0, at_line_start: true }
    }

    /// A lexer for text that is in no file. Its tokens need new spans.
    pub fn detached(text: String) -> Lexer {
        Lexer::new(Arc::new(Text::verbatim(text)), 0)
    }

    pub fn offset(&self) -> u32 {
        self.base + self.position as u32
    }

    fn rest(&self) -> &[u8] {
        &self.text.joined.as_bytes()[self.position..]
    }

    fn character(&self, position: usize) -> Option<char> {
        self.text.joined[position..].chars().next()
    }

    /// Skips blanks and comments up to a token or the line's end.
    fn skip_blanks(&mut self) {
        loop {
            self.position += match self.rest() {
                [b' ' | b'\t' | b'\x0b' | b'\x0c' | b'\0' | b'\x1a', ..] => 1,
                rest @ [b'/', b'/', ..] => memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
                [b'/', b'*', rest @ ..] => {
                    let mut slashes = memchr::memchr_iter(b'/', rest);
                    match slashes.find(|&at| at > 0 && rest[at - 1] == b'*') {
                        Some(at) => at + 3,
                        None => return,
                    }
                }
                // Sources are joined from several strings, so a byte-order mark can stand anywhere.
                [0x80..=0xff, ..] => match self.character(self.position) {
                    Some(blank) if blank.is_whitespace() || blank == '\u{feff}' => blank.len_utf8(),
                    _ => return,
                },
                _ => return,
            };
        }
    }

    /// Skips to the next token, and tells whether there is none.
    pub fn is_at_end(&mut self) -> bool {
        loop {
            self.skip_blanks();
            match self.rest().first() {
                Some(b'\n') => (self.position, self.at_line_start) = (self.position + 1, true),
                next => return next.is_none(),
            }
        }
    }

    #[inline]
    pub fn next(&mut self, symbols: &mut Symbols) -> Option<Token> {
        let before = self.position;
        (!self.is_at_end()).then(|| self.token(before, symbols))
    }

    pub fn next_on_line(&mut self, symbols: &mut Symbols) -> Option<Token> {
        let before = self.position;
        self.skip_blanks();
        (!matches!(self.rest(), [] | [b'\n', ..])).then(|| self.token(before, symbols))
    }

    pub fn rest_of_line(&mut self, symbols: &mut Symbols) -> Vec<Token> {
        std::iter::from_fn(|| self.next_on_line(symbols)).collect()
    }

    /// Takes `"name"` or `<name>`, with the delimiters. Neither escapes nor comments exist there.
    pub fn header_name(&mut self) -> Option<(String, Span)> {
        self.skip_blanks();
        let (close, rest) = match self.rest() {
            [b'"', rest @ ..] => (b'"', rest),
            [b'<', rest @ ..] => (b'>', rest),
            _ => return None,
        };
        let length = memchr::memchr2(close, b'\n', rest).filter(|&at| rest[at] == close)? + 2;
        let (name, start) = (self.text.joined[self.position..][..length].to_owned(), self.offset());
        self.position += length;
        Some((name, Span { start, end: self.offset() }))
    }

    /// Goes past the `#` of the next directive, if there is one. The text on the way may be in any language.
    pub fn skip_to_directive(&mut self, symbols: &mut Symbols) -> bool {
        loop {
            self.skip_line();
            if self.is_at_end() {
                return false;
            }
            if matches!(self.rest(), [b'#', ..] | [b'%', b':', ..])
                && self.next(symbols).is_some_and(|token| token.is(Punct::Hash))
            {
                return true;
            }
        }
    }

    pub fn skip_line(&mut self) {
        loop {
            let rest = self.rest();
            let special = rest.iter().position(|byte| matches!(byte, b'\n' | b'/' | b'"' | b'\''));
            self.position += special.unwrap_or(rest.len());
            match self.rest() {
                [] | [b'\n', ..] => return,
                [b'/', b'/' | b'*', ..] => {
                    let before = self.position;
                    self.skip_blanks();
                    if self.position == before {
                        self.position = self.text.joined.len();
                    }
                }
                [b'/', ..] => self.position += 1,
                rest => self.position += quoted(rest).1,
            }
        }
    }

    #[inline]
    fn token(&mut self, previous_end: usize, symbols: &mut Symbols) -> Token {
        let start = self.position;
        let (kind, length) = self.measure();
        let text = match kind {
            TokenKind::Punct(punct) => punct.symbol(),
            _ => symbols.intern(&self.text.joined[start..start + length]),
        };
        let span = Span { start: self.offset(), end: self.offset() + length as u32 };
        self.position += length;
        let starts_line = std::mem::take(&mut self.at_line_start);
        Token { kind, text, span, spaced: starts_line || start > previous_end, starts_line, painted: false }
    }

    fn measure(&self) -> (TokenKind, usize) {
        match self.rest() {
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (TokenKind::Number, number_length(self.rest())),
            rest @ [b'"' | b'\'', ..] => quoted(rest),
            [b'L', b'"' | b'\'', ..] => {
                let (kind, length) = quoted(&self.rest()[1..]);
                (kind, length + 1)
            }
            rest @ [b'/', b'*', ..] => (TokenKind::Stray, rest.len()),
            rest => match punctuator(rest) {
                Some((punct, length)) => (TokenKind::Punct(punct), length),
                None => match self.word_length() {
                    0 => (TokenKind::Stray, self.character(self.position).map_or(1, char::len_utf8)),
                    length => (TokenKind::Identifier, length),
                },
            },
        }
    }

    fn word_length(&self) -> usize {
        let (rest, mut length) = (self.rest(), 0);
        loop {
            length += match rest.get(length) {
                Some(&byte) if is_word_byte(byte) => 1,
                Some(0x80..) => match self.character(self.position + length) {
                    Some(letter) if letter.is_alphanumeric() => letter.len_utf8(),
                    _ => return length,
                },
                _ => return length,
            };
        }
    }
}

fn number_length(bytes: &[u8]) -> usize {
    let continues = |pair: &[u8]| match *pair {
        [b'e' | b'E' | b'p' | b'P', b'+' | b'-'] | [_, b'.'] => true,
        _ => is_word_byte(pair[1]),
    };
    1 + bytes.windows(2).take_while(|pair| continues(pair)).count()
}

/// A quote that is never closed takes the rest of its line.
fn quoted(bytes: &[u8]) -> (TokenKind, usize) {
    let mut length = 1;
    loop {
        length += match bytes[length..] {
            [] | [b'\n', ..] => return (TokenKind::Stray, length),
            [b'"', ..] if bytes[0] == b'"' => return (TokenKind::String, length + 1),
            [b'\'', ..] if bytes[0] == b'\'' => return (TokenKind::Char, length + 1),
            [b'\\', escaped, ..] if escaped != b'\n' => 2,
            _ => 1,
        };
    }
}

fn punctuator(bytes: &[u8]) -> Option<(Punct, usize)> {
    macro_rules! longest {
        ($($($byte:literal)+ => $name:ident,)*) => {
            match bytes {
                $([$($byte,)+ ..] => Some((Punct::$name, [$($byte),+].len())),)*
                _ => None,
            }
        };
    }
    longest! {
        b'(' => LParen, b')' => RParen, b'[' => LBracket, b']' => RBracket, b'{' => LBrace, b'}' => RBrace,
        b',' => Comma, b';' => Semicolon, b'?' => Question, b'~' => Tilde,
        b'.' b'.' b'.' => Ellipsis, b'.' => Dot,
        b':' b'>' => RBracket, b':' => Colon,
        b'+' b'+' => PlusPlus, b'+' b'=' => PlusEq, b'+' => Plus,
        b'-' b'-' => MinusMinus, b'-' b'=' => MinusEq, b'-' b'>' => Arrow, b'-' => Minus,
        b'*' b'=' => StarEq, b'*' => Star,
        b'/' b'=' => SlashEq, b'/' => Slash,
        b'%' b':' b'%' b':' => HashHash, b'%' b':' => Hash, b'%' b'>' => RBrace,
        b'%' b'=' => PercentEq, b'%' => Percent,
        b'&' b'&' => AmpAmp, b'&' b'=' => AmpEq, b'&' => Amp,
        b'|' b'|' => PipePipe, b'|' b'=' => PipeEq, b'|' => Pipe,
        b'^' b'=' => CaretEq, b'^' => Caret,
        b'!' b'=' => Ne, b'!' => Bang,
        b'=' b'=' => EqEq, b'=' => Eq,
        b'<' b'<' b'=' => ShlEq, b'<' b'<' => Shl, b'<' b'=' => Le, b'<' b':' => LBracket, b'<' b'%' => LBrace,
        b'<' => Lt,
        b'>' b'>' b'=' => ShrEq, b'>' b'>' => Shr, b'>' b'=' => Ge, b'>' => Gt,
        b'#' b'#' => HashHash, b'#' => Hash,
    }
}
