//! The values of expressions, and the order in which their parts are evaluated.

use ferrocl_ir::{Block, IntPredicate, Op, Type, Value};

use super::Lowering;
use crate::tree::{ExprKind, Node, Statement};

/// An update reads its target last, so that it sees what a call in its operand did.
fn is_old(node: Node) -> bool {
    match node.kind {
        ExprKind::Convert(inner) | ExprKind::Splat(inner) => matches!(inner.kind, ExprKind::Old),
        kind => matches!(kind, ExprKind::Old),
    }
}

impl<'a> Lowering<'_, '_, 'a> {
    /// For an aggregate, its address; for `void`, any value.
    pub(super) fn value(&mut self, node: Node<'a>) -> Value {
        use ExprKind::*;
        match node.kind {
            Const(bits) => self.b.bits(node.ty.machine(), bits),
            ConstVector(lanes) => self.b.emit(Op::ConstVector(lanes.into()), node.ty.machine(), &[]),
            Local(_) | Static(_) | String(_) | Literal(_) | Deref(_) | Member(..) => self.object_value(node),
            Swizzle(..) | Lane(..) => self.lanes_value(node),
            Address(object) => self.memory(object).pointer,
            Convert(operand) => self.conversion(operand, node),
            Reinterpret(operand) | Splat(operand) | Negate(operand) => {
                let operand = self.value(operand);
                self.unary(node, operand)
            }
            Vector(parts) => self.vector(parts),
            Binary(_, left, right) | Offset(left, right) => {
                let (left, right) = self.operands(left, right);
                self.binary(node, left, right)
            }
            MulAdd(operands) => {
                let operands = [self.value(operands[0]), self.value(operands[1]), self.value(operands[2])];
                self.mul_add(node, operands)
            }
            Compare(..) | And(..) | Or(..) => {
                let truth = self.truth(node);
                self.b.resize(truth, node.ty.machine(), node.ty.lanes() > 1)
            }
            Conditional(operands) => self.conditional(node, operands),
            Comma(first, second) => {
                self.value(first);
                self.value(second)
            }
            Assign(target, value) => self.assignment(target, value),
            Update { target, value, gives_old } => self.update(target, value, gives_old),
            Old => self.old(node),
            Call(id, args) => self.call(node, id, args),
            Builtin(id, args) => self.builtin(node, id, args),
            Memory(operation, operands) => self.memory_operation(node, operation, operands),
            Statements(statements) => self.statement_expression(node, statements),
        }
    }

    pub(super) fn nothing(&mut self) -> Value {
        self.b.undef(Type::I32)
    }

    fn object_value(&mut self, node: Node<'a>) -> Value {
        if node.ty.is_aggregate() || node.ty.is_void() {
            return self.memory(node).pointer;
        }
        let place = self.place(node);
        self.at(node.span);
        self.read(place)
    }

    fn lanes_value(&mut self, node: Node<'a>) -> Value {
        match node.kind {
            ExprKind::Swizzle(vector, picks) if !node.is_lvalue() => {
                let vector = self.value(vector);
                self.pick(vector, picks)
            }
            ExprKind::Lane(vector, index) if !node.is_lvalue() => {
                let (lanes, vector, index) = (vector.ty.lanes(), self.value(vector), self.value(index));
                let index = self.lane_number(index, lanes);
                self.b.emit(Op::Extract, node.ty.machine(), &[vector, index])
            }
            _ => self.object_value(node),
        }
    }

    fn vector(&mut self, parts: &[Node<'a>]) -> Value {
        let mut lanes = Vec::new();
        for part in parts {
            let part = self.value(part);
            lanes.extend(self.b.components(part));
        }
        self.b.vector(&lanes)
    }

    fn operands(&mut self, left: Node<'a>, right: Node<'a>) -> (Value, Value) {
        if is_old(left) {
            let right = self.value(right);
            return (self.value(left), right);
        }
        (self.value(left), self.value(right))
    }

    /// Whether each lane is not zero.
    pub(super) fn truth(&mut self, node: Node<'a>) -> Value {
        match node.kind {
            ExprKind::Compare(comparison, left, right) => {
                let (x, y) = self.operands(left, right);
                self.at(node.span);
                self.compare(comparison, left.ty.representation(), x, y)
            }
            ExprKind::And(..) | ExprKind::Or(..) => {
                let [yes, no, after] = [(); 3].map(|()| self.b.new_block());
                self.branch(node, yes, no);
                for block in [yes, no] {
                    self.b.block = block;
                    self.b.jump(after);
                }
                self.b.block = after;
                let answers = [1, 0].map(|bit| self.b.bits(Type::BOOL, bit));
                self.b.emit(Op::Phi(vec![yes, no]), Type::BOOL, &answers)
            }
            _ => {
                let value = self.value(node);
                self.is_nonzero(value)
            }
        }
    }

    pub(super) fn branch(&mut self, condition: Node<'a>, yes: Block, no: Block) {
        match condition.kind {
            ExprKind::Const(bits) if condition.ty.is_integer() => {
                self.b.jump(if bits == 0 { no } else { yes })
            }
            ExprKind::Convert(inner) if condition.ty.is_bool() => self.branch(inner, yes, no),
            ExprKind::And(left, right) | ExprKind::Or(left, right) => {
                let (undecided, is_and) = (self.b.new_block(), matches!(condition.kind, ExprKind::And(..)));
                if is_and {
                    self.branch(left, undecided, no)
                } else {
                    self.branch(left, yes, undecided)
                }
                self.b.block = undecided;
                self.branch(right, yes, no);
            }
            _ => {
                let truth = self.truth(condition);
                self.b.branch(truth, yes, no);
            }
        }
    }

    fn conditional(&mut self, node: Node<'a>, &[condition, then, otherwise]: &[Node<'a>; 3]) -> Value {
        if condition.ty.lanes() > 1 {
            let (mask, then, otherwise) = (self.value(condition), self.value(then), self.value(otherwise));
            let mask = self.b.icmp_imm(IntPredicate::Slt, mask, 0);
            return self.b.select(mask, then, otherwise);
        }
        let [yes, no, after] = [(); 3].map(|()| self.b.new_block());
        // A copy, since a choice between two addresses would keep both objects in memory.
        let copy = node.ty.is_aggregate().then(|| self.temporary(node.ty, 1));
        self.branch(condition, yes, no);
        let (mut ends, mut values) = (Vec::new(), Vec::new());
        for (block, arm) in [(yes, then), (no, otherwise)] {
            self.b.block = block;
            match copy {
                Some(copy) => self.put(copy, arm),
                None => values.push(self.value(arm)),
            }
            ends.push(self.b.block);
            self.b.jump(after);
        }
        self.b.block = after;
        match copy {
            Some(copy) => copy.pointer,
            None if node.ty.is_void() => self.nothing(),
            None => self.b.emit(Op::Phi(ends), node.ty.machine(), &values),
        }
    }

    fn assignment(&mut self, target: Node<'a>, value: Node<'a>) -> Value {
        if target.ty.is_aggregate() {
            let (source, destination) = (self.memory(value), self.memory(target));
            self.at(target.span);
            self.copy(destination, source, target.ty.size());
            return destination.pointer;
        }
        let (value, place) = (self.value(value), self.place(target));
        self.at(target.span);
        self.write(place, value);
        value
    }

    fn update(&mut self, target: Node<'a>, value: Node<'a>, gives_old: bool) -> Value {
        let place = self.place(target);
        self.updates.push((place, None));
        let new = self.value(value);
        let old = self.updates.pop().and_then(|update| update.1);
        self.at(target.span);
        self.write(place, new);
        old.filter(|_| gives_old).unwrap_or(new)
    }

    fn old(&mut self, node: Node<'a>) -> Value {
        let innermost = self.updates.len() - 1;
        self.at(node.span);
        let old = self.read(self.updates[innermost].0);
        *self.updates[innermost].1.insert(old)
    }

    fn statement_expression(&mut self, node: Node<'a>, statements: &[Statement<'a>]) -> Value {
        let [rest @ .., Statement::Expression(last)] = statements else {
            self.statements(statements);
            return self.nothing();
        };
        self.statements(rest);
        self.at(node.span);
        self.value(last)
    }
}
