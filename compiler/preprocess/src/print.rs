//! Writes a preprocessed unit as text with line markers.

use std::fmt::Write;

use crate::{Location, Punct, Token, TokenKind, Unit, literal};

/// Up to this many line ends are shorter than a line marker.
const MAX_BLANK_LINES: u32 = 8;
const MAX_INDENT: u32 = 128;

impl Unit {
    /// Text from which `reread` gets the same tokens, on the same lines of the same files. Those of a macro
    /// call are all on the line where it starts.
    pub fn to_text(&self) -> String {
        let mut text = String::with_capacity(self.tokens.len() * 4);
        let (mut current, mut previous): (Option<Location>, Option<Token>) = (None, None);
        for &token in &self.tokens {
            let after_pragma = previous.is_some_and(|previous| previous.kind == TokenKind::PragmaEnd);
            match previous {
                _ if matches!(token.kind, TokenKind::End | TokenKind::PragmaEnd) => {}
                Some(previous) if !token.starts_line && !after_pragma && token.kind != TokenKind::Pragma => {
                    text.extend((token.spaced || could_join(previous, token)).then_some(' '));
                }
                _ => current = Some(self.start_line(&mut text, current, token)),
            }
            text += if token.kind == TokenKind::Pragma { "#pragma" } else { self.symbols.text(token.text) };
            previous = Some(token);
        }
        text + "\n"
    }

    fn start_line(&self, text: &mut String, current: Option<Location>, token: Token) -> Location {
        let place = self.sources.location(token.span);
        let same_file = current.filter(|current| current.file == place.file);
        match same_file.and_then(|current| place.line.checked_sub(current.line)) {
            Some(lines @ 1..=MAX_BLANK_LINES) => text.extend((0..lines).map(|_| '\n')),
            _ => {
                text.extend(current.map(|_| '\n'));
                _ = write!(text, "# {}", place.line);
                if same_file.is_none() {
                    _ = write!(text, " \"{}\"", literal::escape(&self.sources.names()[place.file as usize]));
                }
                text.push('\n');
            }
        }
        if token.kind != TokenKind::Pragma {
            text.extend((1..place.column.min(MAX_INDENT)).map(|_| ' '));
        }
        place
    }
}

/// Whether the two might read as other tokens with no space between them.
fn could_join(left: Token, right: Token) -> bool {
    use Punct::*;
    use TokenKind::{Identifier, Punct as P};
    match (left.kind, right.kind) {
        (TokenKind::Pragma, _) => true,
        (P(LParen | RParen | LBracket | RBracket | LBrace | RBrace | Comma | Semicolon), _)
        | (_, P(LParen | RParen | LBracket | RBracket | LBrace | RBrace | Comma | Semicolon))
        | (Identifier, P(_))
        | (P(_), Identifier) => false,
        _ => true,
    }
}
