//! Acts on the preprocessor's own pragmas, and passes on the rest.

use crate::{Preprocessor, Span, Token, TokenKind};

impl Preprocessor<'_> {
    pub(crate) fn pragma(&mut self, span: Span, mut line: Vec<Token>) {
        let word = |index: usize| line.get(index).map_or("", |&token| self.text(token));
        // Only these take numbers, which macros may stand for. The words of the others must stay.
        let fixed_words = match (word(0), word(1)) {
            ("once", _) => return self.files.guard_current(None),
            (action @ ("push_macro" | "pop_macro"), "(") => {
                let (pushes, name) = (action == "push_macro", word(2).trim_matches('"').to_owned());
                return self.save_or_restore_macro(pushes, &name);
            }
            ("unroll" | "pack", _) => 1,
            ("clang", "loop") | ("GCC", "unroll") => 2,
            _ => line.len(),
        };
        let operands = line.split_off(fixed_words);
        line.extend(self.expand_alone(&operands));
        // No pragma that we know holds these, and without them it might read as one that we do know.
        if line.iter().any(|token| matches!(token.kind, TokenKind::Stray | TokenKind::Pragma)) {
            return;
        }
        for token in &mut line {
            (token.painted, token.starts_line) = (true, false);
        }
        self.expander.push(&[Token::new(TokenKind::PragmaEnd, self.empty, span)]);
        self.expander.push(&line);
        self.expander.push(&[Token::new(TokenKind::Pragma, self.empty, span)]);
    }

    fn save_or_restore_macro(&mut self, pushes: bool, name: &str) {
        if name.is_empty() || !name.chars().all(|letter| letter.is_alphanumeric() || letter == '_') {
            return;
        }
        let name = self.symbols.intern(name);
        let saved = self.saved_macros.entry(name).or_default();
        if pushes {
            saved.push(self.expander.definition(name).cloned());
        } else if let Some(definition) = saved.pop() {
            self.expander.set(name, definition);
        }
    }
}
