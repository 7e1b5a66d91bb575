//! Number, character and string literals.

use ferrocl_ir::Linkage;
use ferrocl_ir::source::{AddressSpace, Number, NumberKind};
use ferrocl_preprocess::{Span, Token, TokenKind, literal};

use super::record::holds;
use super::{Parsed, Parser};
use crate::fold;
use crate::tree::{Data, ExprKind, Node};
use crate::types::Ty;

impl<'a> Parser<'a, '_> {
    pub(super) fn number(&mut self, token: Token) -> Parsed<Node<'a>> {
        let text = self.text(token.text);
        if literal::is_floating(text) {
            return self.floating(text, token.span);
        }
        let integer = literal::integer(text).or_else(|problem| self.fail(token.span, problem))?;
        let is_allowed = |ty: &Number| {
            let suits_sign = match ty.kind {
                NumberKind::Unsigned => integer.is_unsigned || !integer.is_decimal,
                _ => !integer.is_unsigned,
            };
            suits_sign && (ty.bits == 64 || !integer.is_long) && holds(*ty, integer.value.into())
        };
        let ty =
            [Number::INT, Number::UINT, Number::LONG].into_iter().find(is_allowed).unwrap_or(Number::ULONG);
        Ok(self.constant(integer.value, ty, token.span))
    }

    fn floating(&mut self, text: &str, span: Span) -> Parsed<Node<'a>> {
        let digits =
            text.strip_suffix("f16").unwrap_or(text.trim_end_matches(|c: char| c.is_ascii_alphabetic()));
        let suffix = &text[digits.len()..];
        let ty = match suffix {
            "f" | "F" => Some(Number::FLOAT),
            "h" | "H" | "f16" => Some(Number::HALF),
            "" if self.options.single_precision_constants => Some(Number::FLOAT),
            "" | "l" | "L" => Some(Number::DOUBLE),
            _ => None,
        };
        let parsed =
            ty.filter(|_| is_well_formed(digits)).and_then(|ty| Some((ty, fold::parse_float(digits, ty)?)));
        let Some((ty, (bits, overflows))) = parsed else {
            return self.fail(span, format!("invalid floating constant '{text}'"));
        };
        if overflows {
            self.diagnostics.warning(span, format!("the constant is too large for '{ty}'"));
        }
        Ok(self.constant(bits, ty, span))
    }

    pub(super) fn character(&mut self, token: Token) -> Parsed<Node<'a>> {
        let value =
            literal::character(self.text(token.text)).or_else(|problem| self.fail(token.span, problem))?;
        Ok(self.constant(value as u64, Number::INT, token.span))
    }

    /// Joins the strings at the cursor.
    pub(super) fn string_bytes(&mut self) -> Parsed<Vec<u8>> {
        let mut bytes = Vec::new();
        while self.peek().kind == TokenKind::String {
            let token = self.advance();
            let text = self.text(token.text);
            if !text.starts_with('"') {
                return self.fail(token.span, "OpenCL C has no wide strings");
            }
            bytes.extend(literal::string(text).or_else(|problem| self.fail(token.span, problem))?);
        }
        Ok(bytes)
    }

    pub fn string(&mut self, bytes: Vec<u8>, span: Span) -> Parsed<Node<'a>> {
        let character = Ty::from(Number::CHAR).in_space(AddressSpace::Constant);
        let ty = self.array_of(character, Some(bytes.len() as u64 + 1), span)?;
        self.spend_initial_bytes(ty.size(), span)?;
        let id = self.new_static("string", ty, Linkage::Internal, span);
        self.program.statics[id].data = Some(Data { bytes, ..Data::default() });
        self.node(ExprKind::String(id), ty, span)
    }
}

/// Whether a floating constant with no suffix has digits where C wants them.
fn is_well_formed(text: &str) -> bool {
    let hexadecimal = text.strip_prefix("0x").or(text.strip_prefix("0X"));
    let (radix, markers) = if hexadecimal.is_some() { (16, ['p', 'P']) } else { (10, ['e', 'E']) };
    let text = hexadecimal.unwrap_or(text);
    let (significand, exponent) = text.split_once(markers).map_or((text, None), |(a, b)| (a, Some(b)));
    let are_digits = |text: &str, radix| !text.is_empty() && text.chars().all(|c| c.is_digit(radix));
    are_digits(&significand.replacen('.', "", 1), radix)
        && exponent.map_or(radix == 10, |text| are_digits(text.strip_prefix(['+', '-']).unwrap_or(text), 10))
}
