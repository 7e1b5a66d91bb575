//! What looks like a function but takes a type, must give a constant, or has no fixed signature.

use ferrocl_ir::source::Number;
use ferrocl_preprocess::{Punct, Span, Token};

use super::prelude::{VECTOR_WIDTHS, number_named};
use super::{Parsed, Parser};
use crate::fold;
use crate::tree::{ExprKind, MemoryOperation, Node};
use crate::types::Kind;

#[derive(Clone, Copy)]
enum Intrinsic {
    As(Number),
    AsType,
    ConvertVector,
    ShuffleVector,
    /// With the bits of a double.
    Constant(Number, u64),
    OffsetOf,
    TypesCompatible,
    Choose,
    IsConstant,
    /// It does nothing but evaluate its operands.
    Hint,
    ByteSwap(Number),
    Load,
    Store,
    /// A built-in function under another name.
    Renamed(&'static str),
    Memory(MemoryOperation),
    /// A built-in function under GNU C's name, with the types of its operands and its result.
    Alias(&'static str, Number, Number),
}

const FLOAT_ALIASES: [&str; 17] = [
    "ceil", "copysign", "cos", "exp", "exp2", "fabs", "floor", "fma", "fmax", "fmin", "log", "log2", "pow",
    "rint", "sin", "sqrt", "trunc",
];

fn find(name: &str) -> Option<Intrinsic> {
    use Intrinsic::*;
    const INFINITY: u64 = f64::INFINITY.to_bits();
    const QUIET_NAN: u64 = 0x7ff8 << 48;
    if let Some(ty) = name.strip_prefix("as_") {
        return number_named(ty).map(As);
    }
    Some(match name.strip_prefix("__builtin_")? {
        "astype" => AsType,
        "convertvector" => ConvertVector,
        "shufflevector" => ShuffleVector,
        "inff" | "huge_valf" => Constant(Number::FLOAT, INFINITY),
        "inf" | "huge_val" => Constant(Number::DOUBLE, INFINITY),
        "nanf" => Constant(Number::FLOAT, QUIET_NAN),
        "nan" => Constant(Number::DOUBLE, QUIET_NAN),
        "offsetof" => OffsetOf,
        "types_compatible_p" => TypesCompatible,
        "choose_expr" => Choose,
        "constant_p" => IsConstant,
        "unreachable" | "prefetch" => Hint,
        "bswap16" => ByteSwap(Number::USHORT),
        "bswap32" => ByteSwap(Number::UINT),
        "bswap64" => ByteSwap(Number::ULONG),
        "nontemporal_load" => Load,
        "nontemporal_store" => Store,
        "isnan" => Renamed("isnan"),
        "isinf" => Renamed("isinf"),
        "isfinite" => Renamed("isfinite"),
        "abs" => Alias("abs", Number::INT, Number::INT),
        "labs" | "llabs" => Alias("abs", Number::LONG, Number::LONG),
        "rotateleft32" => Alias("rotate", Number::UINT, Number::UINT),
        "rotateleft64" => Alias("rotate", Number::ULONG, Number::ULONG),
        "memcpy" => Memory(MemoryOperation::Copy),
        "memmove" => Memory(MemoryOperation::Move),
        "memset" => Memory(MemoryOperation::Fill),
        other => return alias(other),
    })
}

fn alias(name: &str) -> Option<Intrinsic> {
    let counts = ["clz", "ctz", "popcount"].into_iter().find_map(|base| match name.strip_prefix(base)? {
        "" => Some(Intrinsic::Alias(base, Number::UINT, Number::INT)),
        "l" | "ll" => Some(Intrinsic::Alias(base, Number::ULONG, Number::INT)),
        _ => None,
    });
    counts.or(FLOAT_ALIASES.into_iter().find_map(|base| match name.strip_prefix(base)? {
        "" => Some(Intrinsic::Alias(base, Number::DOUBLE, Number::DOUBLE)),
        "f" => Some(Intrinsic::Alias(base, Number::FLOAT, Number::FLOAT)),
        _ => None,
    }))
}

pub fn is_builtin(name: &str) -> bool {
    find(name).is_some() || ferrocl_builtins::overloads(name).is_some()
}

impl<'a> Parser<'a, '_> {
    /// The call of a name that the program has not declared.
    pub(super) fn intrinsic_or_builtin(&mut self, name: Token) -> Parsed<Node<'a>> {
        let (text, start) = (self.text(name.text), name.span);
        let Some(intrinsic) = find(text) else {
            let args = self.arguments()?;
            return self.call_builtin(name, &args, self.since(start));
        };
        match intrinsic {
            Intrinsic::AsType | Intrinsic::ConvertVector => {
                let (value, ty) = self.pair(Self::assignment, Self::type_name)?;
                let (value, span) = (self.value(value)?, self.since(start));
                match (intrinsic, value.ty.vector().zip(ty.vector())) {
                    (Intrinsic::AsType, _) => self.reinterpret(value, ty, span),
                    (_, Some((from, to))) if from.lanes == to.lanes => self.convert(value, ty),
                    _ => self.fail(span, format!("'{text}' takes two vector types of one length")),
                }
            }
            Intrinsic::Constant(ty, bits) => {
                self.skip_parentheses()?;
                Ok(self.constant(fold::convert(bits, Number::DOUBLE, ty), ty, self.since(start)))
            }
            Intrinsic::OffsetOf => self.parenthesised(|p| p.offset_of(start)),
            Intrinsic::TypesCompatible => {
                let (a, b) = self.pair(Self::type_name, Self::type_name)?;
                Ok(self.constant(a.matches(b).into(), Number::INT, self.since(start)))
            }
            _ => {
                let args = self.arguments()?;
                self.intrinsic_call(intrinsic, text, &args, self.since(start))
            }
        }
    }

    fn pair<A, B>(
        &mut self,
        first: fn(&mut Self) -> Parsed<A>,
        second: fn(&mut Self) -> Parsed<B>,
    ) -> Parsed<(A, B)> {
        self.parenthesised(|p| {
            let first = first(p)?;
            p.expect(Punct::Comma)?;
            Ok((first, second(p)?))
        })
    }

    fn intrinsic_call(
        &mut self,
        intrinsic: Intrinsic,
        name: &str,
        args: &[Node<'a>],
        span: Span,
    ) -> Parsed<Node<'a>> {
        match (intrinsic, args) {
            (Intrinsic::As(ty), &[value]) => self.reinterpret(value, ty.into(), span),
            (Intrinsic::IsConstant, [value]) => {
                Ok(self.constant(value.is_constant().into(), Number::INT, span))
            }
            (Intrinsic::Choose, &[condition, then, otherwise]) if condition.integer().is_some() => {
                Ok(if condition.integer() == Some(0) { otherwise } else { then })
            }
            (Intrinsic::Hint, _) => {
                let nothing = self.node(ExprKind::Statements(&[]), Kind::Void.into(), span)?;
                args.iter().try_rfold(nothing, |rest, arg| self.comma(arg, rest))
            }
            (Intrinsic::ByteSwap(ty), &[value]) => {
                let (value, count) = (self.assigned(value, ty.into())?, ty.bits / 8);
                let bytes = self.reinterpret(value, Number::UCHAR.with_lanes(count).into(), span)?;
                let reversed = self.swizzle(bytes, (0..count).rev().collect(), span)?;
                self.reinterpret(reversed, ty.into(), span)
            }
            (Intrinsic::Load, &[pointer]) => self.dereference(pointer, span),
            (Intrinsic::Store, &[value, pointer]) => {
                let target = self.dereference(pointer, span)?;
                self.assign(target, value, span)
            }
            (Intrinsic::Renamed(builtin), _) => self.call_overloaded(builtin, &[], args, span),
            (Intrinsic::ShuffleVector, &[a, b, ref picks @ ..])
                if a.ty.vector().is_some() && a.ty.matches(b.ty) =>
            {
                self.shuffle_vector(a, b, picks, span)
            }
            (Intrinsic::Memory(operation), &[destination, source, bytes])
                if destination.ty.is_pointer()
                    && (operation == MemoryOperation::Fill || source.ty.is_pointer()) =>
            {
                let is_fill = operation == MemoryOperation::Fill;
                let source = if is_fill { self.assigned(source, Number::UCHAR.into())? } else { source };
                let operands =
                    self.arena.alloc([destination, source, self.assigned(bytes, Number::ULONG.into())?]);
                self.node(ExprKind::Memory(operation, operands), destination.ty, span)
            }
            (Intrinsic::Alias(builtin, operand, result), _) => {
                let args: Vec<_> =
                    args.iter().map(|arg| self.assigned(arg, operand.into())).collect::<Parsed<_>>()?;
                let call = self.call_overloaded(builtin, &[], &args, span)?;
                self.convert(call, result.into())
            }
            _ => self.no_overload(name, args, span),
        }
    }

    fn shuffle_vector(
        &mut self,
        a: Node<'a>,
        b: Node<'a>,
        picks: &[Node<'a>],
        span: Span,
    ) -> Parsed<Node<'a>> {
        let vector = a.ty.representation();
        let lanes = i128::from(vector.lanes);
        let picks: Option<Vec<i128>> =
            picks.iter().map(|pick| pick.integer().filter(|&pick| pick < 2 * lanes)).collect();
        let Some(picks) =
            picks.filter(|picks| VECTOR_WIDTHS.iter().any(|&width| picks.len() == usize::from(width)))
        else {
            return self.fail(span, "a shuffle takes 2, 3, 4, 8 or 16 constant lane numbers");
        };
        let ((keep_a, a), (keep_b, b)) = (self.evaluated_once(a)?, self.evaluated_once(b)?);
        let lane = |pick: &i128| {
            let (source, lane) = (if *pick < lanes { a } else { b }, (pick.max(&0) % lanes) as u8);
            self.swizzle(source, [lane].into_iter().collect(), span)
        };
        let parts: Vec<_> = picks.iter().map(lane).collect::<Parsed<_>>()?;
        let result = self.vector_literal(vector.with_lanes(parts.len() as u8), &parts, span)?;
        let result = self.comma(keep_b, result)?;
        self.comma(keep_a, result)
    }

    fn offset_of(&mut self, span: Span) -> Parsed<Node<'a>> {
        let ty = self.type_name()?;
        self.expect(Punct::Comma)?;
        let null = self.pointer_to(ty, span).map(|pointer| self.constant(0, pointer, span))?;
        let (whole, name) = (self.dereference(null, span)?, self.name()?);
        let first = self.member(whole, name)?;
        let part = self.postfixes(first)?;
        let address = self.address_of(part, span)?;
        self.convert(address, Number::ULONG.into())
    }
}
