//! The type rules. Each function takes checked operands and gives a checked node.

mod access;
mod call;
mod convert;
mod data;
mod enqueue;
mod operator;
mod overload;

use ferrocl_preprocess::Span;

pub use call::BuiltinCache;
pub use operator::Infix;

use crate::limits;
use crate::parse::{Parsed, Parser};
use crate::tree::{Expr, ExprKind, Node};
use crate::types::{Kind, Ty};

impl<'a> Parser<'a, '_> {
    pub fn node(&mut self, kind: ExprKind<'a>, ty: Ty<'a>, span: Span) -> Parsed<Node<'a>> {
        let depth = kind.operand_depth() + 1;
        if depth > limits::EXPRESSION_DEPTH {
            let limit = limits::EXPRESSION_DEPTH;
            return self.fail(span, format!("the expression is deeper than the limit of {limit} operators"));
        }
        self.deepest = self.deepest.max(depth);
        Ok(self.arena.alloc(Expr { kind, ty, span, depth }))
    }

    /// These bits in every lane.
    pub fn constant(&self, bits: u64, ty: impl Into<Ty<'a>>, span: Span) -> Node<'a> {
        let ty = ty.into();
        let kind = ExprKind::Const(ty.representation().machine().truncate(bits));
        self.arena.alloc(Expr { kind, ty, span, depth: 1 })
    }

    /// A constant if `lane` can give every lane, and otherwise the operation.
    fn folded(
        &mut self,
        operation: ExprKind<'a>,
        ty: Ty<'a>,
        span: Span,
        lane: impl Fn(usize) -> Option<u64>,
    ) -> Parsed<Node<'a>> {
        let Some(first) = lane(0) else { return self.node(operation, ty, span) };
        if ty.lanes() == 1 {
            return Ok(self.constant(first, ty, span));
        }
        let element = ty.machine();
        match (0..ty.lanes().into()).map(|i| Some(element.truncate(lane(i)?))).collect::<Option<Vec<u64>>>() {
            Some(lanes) if lanes.iter().all(|&bits| bits == lanes[0]) => Ok(self.constant(first, ty, span)),
            Some(lanes) => self.node(ExprKind::ConstVector(self.arena.alloc_slice_copy(&lanes)), ty, span),
            None => self.node(operation, ty, span),
        }
    }

    pub fn pointer_to(&mut self, pointee: Ty<'a>, span: Span) -> Parsed<Ty<'a>> {
        self.derived(Kind::Pointer(self.arena.alloc(pointee.in_space(pointee.space()))), span)
    }
}
