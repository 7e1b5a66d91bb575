//! `__attribute__((...))`. Those that change nothing here are skipped.

use ferrocl_abi::limits::SUB_GROUP_SIZES;
use ferrocl_ir::source::Number;
use ferrocl_ir::{Inlining, Unroll};
use ferrocl_preprocess::{Punct, Span, TokenKind};

use super::keyword::Keyword;
use super::pragma::unroll_by;
use super::prelude::VECTOR_WIDTHS;
use super::{Parsed, Parser};
use crate::limits;
use crate::tree::Attributes;
use crate::types::{Kind, Ty};

const KNOWN: &[&str] = &[
    "aligned",
    "always_inline",
    "const",
    "convergent",
    "ext_vector_type",
    "fallthrough",
    "intel_reqd_sub_group_size",
    "noinline",
    "nosvm",
    "opencl_unroll_hint",
    "overloadable",
    "packed",
    "pure",
    "reqd_work_group_size",
    "unused",
    "vec_type_hint",
    "vector_size",
    "weak",
    "work_group_size_hint",
];

/// `__packed__` is `packed`.
fn bare(name: &str) -> &str {
    name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(name)
}

pub fn is_attribute(name: &str) -> bool {
    KNOWN.contains(&bare(name))
}

impl<'a> Parser<'a, '_> {
    /// Adds any attributes at the cursor to `found`.
    pub(super) fn attributes(&mut self, found: &mut Attributes) -> Parsed<()> {
        self.skip_bracketed_attributes()?;
        while self.eat_keyword(Keyword::Attribute) {
            self.parenthesised(|p| {
                p.parenthesised(|p| {
                    while p.peek().kind == TokenKind::Identifier || p.at(Punct::Comma) {
                        if !p.eat(Punct::Comma) {
                            p.attribute(found)?;
                        }
                    }
                    Ok(())
                })
            })?;
        }
        Ok(())
    }

    /// None of the attributes that C writes as `[[name]]` changes what a program does.
    pub(super) fn skip_bracketed_attributes(&mut self) -> Parsed<()> {
        while self.at(Punct::LBracket) && self.ahead(1).is(Punct::LBracket) {
            self.skip_group(Punct::LBracket, Punct::RBracket)?;
        }
        Ok(())
    }

    fn attribute(&mut self, found: &mut Attributes) -> Parsed<()> {
        let name = self.advance();
        let has_operands = self.at(Punct::LParen) && !self.ahead(1).is(Punct::RParen);
        match bare(self.text(name.text)) {
            "aligned" if has_operands => {
                found.align = found.align.max(Some(self.parenthesised(Self::alignment)?));
            }
            "aligned" => found.align = found.align.max(Some(16)),
            "packed" => found.is_packed = true,
            "overloadable" => found.is_overloadable = true,
            "weak" => found.is_weak = true,
            "always_inline" => found.inlining = Some(Inlining::Always),
            "noinline" => found.inlining = Some(Inlining::Never),
            "ext_vector_type" => found.vector_lanes = Some(self.count_operand()?.min(255) as u8),
            "vector_size" => found.vector_bytes = Some(self.count_operand()?),
            "opencl_unroll_hint" if has_operands => found.unroll = Some(unroll_by(self.count_operand()?)),
            "opencl_unroll_hint" => found.unroll = Some(Unroll::Fully),
            "reqd_work_group_size" => found.group_size = Some(self.parenthesised(Self::three_sizes)?),
            "work_group_size_hint" => found.group_size_hint = Some(self.parenthesised(Self::three_sizes)?),
            "intel_reqd_sub_group_size" => {
                let size = self.count_operand()?;
                if !SUB_GROUP_SIZES.contains(&size) {
                    return self
                        .fail(name.span, format!("the sub-group size must be one of {SUB_GROUP_SIZES:?}"));
                }
                found.sub_group_size = Some(size);
            }
            "vec_type_hint" => match self.parenthesised(Self::type_name)?.kind {
                Kind::Number(number) => found.type_hint = Some(number),
                _ => return self.fail(name.span, "vec_type_hint takes a scalar or vector type"),
            },
            _ => {}
        }
        self.skip_parentheses()
    }

    pub(super) fn alignment(&mut self) -> Parsed<u32> {
        let span = self.peek().span;
        let bytes = self.small_constant("an alignment")?;
        if !bytes.is_power_of_two() || bytes > limits::ALIGNMENT {
            return self
                .fail(span, format!("an alignment must be a power of two, up to {}", limits::ALIGNMENT));
        }
        Ok(bytes)
    }

    fn count_operand(&mut self) -> Parsed<u32> {
        self.parenthesised(Self::count)
    }

    fn count(&mut self) -> Parsed<u32> {
        let span = self.peek().span;
        match self.small_constant("the attribute's operand")? {
            0 => self.fail(span, "the attribute's operand must be greater than zero"),
            count => Ok(count),
        }
    }

    fn three_sizes(&mut self) -> Parsed<[u32; 3]> {
        let mut sizes = [self.count()?; 3];
        for size in &mut sizes[1..] {
            self.expect(Punct::Comma)?;
            *size = self.count()?;
        }
        Ok(sizes)
    }

    /// Applies `ext_vector_type` or `vector_size`.
    pub(super) fn vectorised(&mut self, ty: Ty<'a>, attributes: &Attributes, span: Span) -> Parsed<Ty<'a>> {
        let from_bytes =
            attributes.vector_bytes.map(|bytes| (u64::from(bytes) / ty.size().max(1)).min(255) as u8);
        match (attributes.vector_lanes.or(from_bytes), ty.kind) {
            (None, _) => Ok(ty),
            (Some(lanes), Kind::Number(scalar @ Number { lanes: 1, .. }))
                if VECTOR_WIDTHS.contains(&lanes) =>
            {
                Ok(Ty { kind: Kind::Number(scalar.with_lanes(lanes)), ..ty })
            }
            _ => self.fail(span, "a vector has 2, 3, 4, 8 or 16 integers or floats"),
        }
    }
}

impl Attributes {
    /// What an earlier declaration of a function said still holds.
    pub(super) fn inherit(&mut self, earlier: &Attributes) {
        self.is_overloadable |= earlier.is_overloadable;
        self.is_weak |= earlier.is_weak;
        self.inlining = self.inlining.or(earlier.inlining);
        self.group_size = self.group_size.or(earlier.group_size);
        self.group_size_hint = self.group_size_hint.or(earlier.group_size_hint);
        self.sub_group_size = self.sub_group_size.or(earlier.sub_group_size);
        self.type_hint = self.type_hint.or(earlier.type_hint);
    }
}
