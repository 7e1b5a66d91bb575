//! The operations that reductions, scans and atomics apply.

use ferrocl_ir::source::{Number, NumberKind};
use ferrocl_ir::{AtomicOp, BinaryOp, Builder, Type, Value};

use crate::arithmetic::{demote, is_nan, is_nonzero, max, min, promote, truth};
use crate::definition::NumberExt;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Add,
    Mul,
    Min,
    Max,
    And,
    Or,
    Xor,
}

impl Operation {
    pub fn parse(name: &str) -> Option<Operation> {
        Some(match name {
            "add" => Self::Add,
            "mul" => Self::Mul,
            "min" => Self::Min,
            "max" => Self::Max,
            "and" => Self::And,
            "or" => Self::Or,
            "xor" => Self::Xor,
            _ => return None,
        })
    }

    pub fn is_bitwise(self) -> bool {
        matches!(self, Self::And | Self::Or | Self::Xor)
    }

    pub fn atomic(self, ty: Number) -> Option<AtomicOp> {
        Some(match (self, ty.kind) {
            (Self::Mul, _) => return None,
            (Self::Add, NumberKind::Float) => AtomicOp::FAdd,
            (Self::Add, _) => AtomicOp::Add,
            (Self::Min, NumberKind::Float) => AtomicOp::FMin,
            (Self::Min, NumberKind::Signed) => AtomicOp::SMin,
            (Self::Min, NumberKind::Unsigned) => AtomicOp::UMin,
            (Self::Max, NumberKind::Float) => AtomicOp::FMax,
            (Self::Max, NumberKind::Signed) => AtomicOp::SMax,
            (Self::Max, NumberKind::Unsigned) => AtomicOp::UMax,
            (Self::And, _) => AtomicOp::And,
            (Self::Or, _) => AtomicOp::Or,
            (Self::Xor, _) => AtomicOp::Xor,
        })
    }

    /// The value that changes nothing, in the machine type `held` that stands for `ty`.
    pub fn identity(self, b: &mut Builder, ty: Number, held: Type) -> Value {
        let (least, greatest) = ty.range();
        let (integer, float) = match self {
            Self::Add | Self::Or | Self::Xor => (0, 0.0),
            Self::Mul => (1, 1.0),
            Self::Min => (greatest, f64::INFINITY),
            Self::Max => (least, f64::NEG_INFINITY),
            Self::And => (-1, 0.0),
        };
        if ty.is_float() { b.float(held, float) } else { b.int(held, integer as i64) }
    }

    /// In `Min` and `Max` a NaN loses.
    pub fn apply(self, b: &mut Builder, x: Value, y: Value, ty: Number) -> Value {
        let result = match self {
            Self::Add if ty.is_float() => b.fadd(x, y),
            Self::Add => b.add(x, y),
            Self::Mul if ty.is_float() => b.fmul(x, y),
            Self::Mul => b.mul(x, y),
            Self::Min => min(b, x, y, ty),
            Self::Max => max(b, x, y, ty),
            Self::And => b.and(x, y),
            Self::Or => b.or(x, y),
            Self::Xor => b.xor(x, y),
        };
        if !(ty.is_float() && matches!(self, Self::Min | Self::Max)) {
            return result;
        }
        let x_loses = is_nan(b, x);
        b.select(x_loses, y, result)
    }
}

/// Which work-items' values go into each result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Span {
    All,
    Inclusive,
    Exclusive,
}

/// A reduction or scan, as the end of a name such as `work_group_scan_inclusive_add` gives it.
#[derive(Clone, Copy)]
pub struct Collective {
    pub span: Span,
    pub operation: Operation,
    /// Whether it works on truth values instead of bits.
    pub is_logical: bool,
}

impl Collective {
    pub fn parse(name: &str) -> Option<Collective> {
        let vote = |operation| Some(Collective { span: Span::All, operation, is_logical: true });
        match name {
            "all" => return vote(Operation::And),
            "any" => return vote(Operation::Or),
            _ => {}
        }
        let spans = [
            ("reduce_", Span::All),
            ("scan_inclusive_", Span::Inclusive),
            ("scan_exclusive_", Span::Exclusive),
        ];
        let (span, name) =
            spans.into_iter().find_map(|(prefix, span)| Some((span, name.strip_prefix(prefix)?)))?;
        let (is_logical, name) = name.strip_prefix("logical_").map_or((false, name), |name| (true, name));
        let operation = Operation::parse(name).filter(|operation| operation.is_bitwise() || !is_logical)?;
        Some(Collective { span, operation, is_logical })
    }

    /// Those of `candidates` that it takes.
    pub fn types(self, candidates: impl Iterator<Item = Number>) -> impl Iterator<Item = Number> {
        candidates.filter(move |&ty| {
            if self.is_logical { ty == Number::INT } else { !(ty.is_float() && self.operation.is_bitwise()) }
        })
    }

    /// Runs `combine` on the operand in the form that the operation needs, and restores the result's form.
    pub fn adapt(
        self,
        b: &mut Builder,
        x: Value,
        combine: impl FnOnce(&mut Builder, Value) -> Value,
    ) -> Value {
        if self.is_logical {
            let holds = is_nonzero(b, x);
            let bit = truth(b, holds);
            let combined = combine(b, bit);
            return b.binary_imm(BinaryOp::And, combined, 1);
        }
        let promoted = promote(b, x);
        let combined = combine(b, promoted);
        demote(b, combined, b.ty(x))
    }
}
