//! Pragmas take effect as the cursor passes them. Unknown ones are ignored.

use ferrocl_ir::Unroll;
use ferrocl_preprocess::{Span, TokenKind, literal};

use super::{Parsed, Parser};
use crate::EXTENSIONS;

pub struct Pragmas {
    /// Whether a product and a sum in one expression become one operation.
    pub contracts: bool,
    /// The greatest alignment of a member.
    pub pack: Option<u32>,
    outer_packs: Vec<Option<u32>>,
    hint: Option<Hint>,
    /// The position of the loop that `hint` is for.
    hinted: usize,
    /// Those before this position have taken effect, even if the cursor goes back.
    obeyed: usize,
}

#[derive(Clone, Copy)]
enum Hint {
    Known(Unroll),
    /// The position of an expression that gives the count.
    CountAt(usize),
}

impl Default for Pragmas {
    fn default() -> Pragmas {
        Pragmas { contracts: true, pack: None, outer_packs: Vec::new(), hint: None, hinted: 0, obeyed: 0 }
    }
}

pub fn unroll_by(count: u32) -> Unroll {
    if count <= 1 { Unroll::Never } else { Unroll::Fully }
}

impl Parser<'_, '_> {
    pub(super) fn pragma_end(&self, start: usize) -> usize {
        let length = self.tokens[start..].iter().position(|token| token.kind == TokenKind::PragmaEnd);
        length.map_or(self.tokens.len() - 1, |length| start + length)
    }

    #[inline]
    pub(super) fn skip_pragmas(&mut self) {
        if self.peek().kind == TokenKind::Pragma {
            self.obey_pragmas();
        }
    }

    #[cold]
    fn obey_pragmas(&mut self) {
        let mut hint = None;
        while self.peek().kind == TokenKind::Pragma {
            let end = self.pragma_end(self.position);
            if self.position >= self.pragmas.obeyed {
                self.pragmas.obeyed = end;
                hint = self.obey(self.position + 1, end).or(hint);
            }
            self.position = (end + 1).min(self.tokens.len() - 1);
        }
        if hint.is_some() {
            (self.pragmas.hint, self.pragmas.hinted) = (hint, self.position);
        }
    }

    fn obey(&mut self, start: usize, end: usize) -> Option<Hint> {
        let words: Vec<&str> = self.tokens[start..end].iter().map(|token| self.text(token.text)).collect();
        match words[..] {
            ["OPENCL" | "STDC", "FP_CONTRACT", state] | ["clang", "fp", "contract", "(", state, ")"] => {
                self.pragmas.contracts = !state.eq_ignore_ascii_case("off");
            }
            ["OPENCL", "EXTENSION", name, ":", "enable"] if name != "all" && !EXTENSIONS.contains(&name) => {
                self.diagnostics
                    .warning(self.tokens[start + 2].span, format!("the device has no extension '{name}'"));
            }
            ["pack", "(", ref operands @ .., ")"] => self.pack(operands, self.tokens[start].span),
            ["unroll"] | ["clang", "loop", "unroll", "(", "full" | "enable", ")"] => {
                return Some(Hint::Known(Unroll::Fully));
            }
            ["nounroll"] | ["clang", "loop", "unroll", "(", "disable", ")"] => {
                return Some(Hint::Known(Unroll::Never));
            }
            ["unroll", ..] => return Some(Hint::CountAt(start + 1)),
            ["GCC", "unroll", _, ..] => return Some(Hint::CountAt(start + 2)),
            ["clang", "loop", "unroll_count", _, ..] => return Some(Hint::CountAt(start + 3)),
            _ => {}
        }
        None
    }

    fn pack(&mut self, operands: &[&str], span: Span) {
        match operands.first() {
            None => self.pragmas.pack = None,
            Some(&"push") => self.pragmas.outer_packs.push(self.pragmas.pack),
            Some(&"pop") => self.pragmas.pack = self.pragmas.outer_packs.pop().flatten(),
            Some(_) => {}
        }
        match operands.last().and_then(|word| literal::integer(word).ok()).map(|integer| integer.value) {
            None => {}
            Some(0) => self.pragmas.pack = None,
            Some(bytes @ (1 | 2 | 4 | 8 | 16)) => self.pragmas.pack = Some(bytes as u32),
            Some(_) => self.diagnostics.warning(span, "#pragma pack takes 1, 2, 4, 8 or 16"),
        }
    }

    /// The hint that a pragma gives the loop at the cursor.
    pub(super) fn unroll_pragma(&mut self) -> Parsed<Option<Unroll>> {
        let Some(hint) = self.pragmas.hint.take().filter(|_| self.pragmas.hinted == self.position) else {
            return Ok(None);
        };
        match hint {
            Hint::Known(unroll) => Ok(Some(unroll)),
            Hint::CountAt(position) => {
                let loop_position = std::mem::replace(&mut self.position, position);
                let count = self.small_constant("an unroll count");
                self.position = loop_position;
                Ok(Some(unroll_by(count?)))
            }
        }
    }
}
