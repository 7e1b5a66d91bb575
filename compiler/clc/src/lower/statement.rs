//! Control flow.

use ferrocl_ir::{Block, IntPredicate, Terminator, Type};

use super::Lowering;
use super::place::Memory;
use crate::tree::{LabelId, Loop, Node, Statement, Switch};

/// A wider range of cases is tested by comparison.
const LISTED_RANGE: i128 = 16;

impl<'a> Lowering<'_, '_, 'a> {
    pub(super) fn function_body(&mut self) {
        self.statements(self.body.statements);
        // Falling off the end is only wrong if the caller uses the value.
        let returns = self.b.returns;
        let value = (returns != Type::VOID).then(|| self.b.undef(returns));
        self.b.terminate(Terminator::Return(value));
    }

    pub(super) fn statements(&mut self, statements: &[Statement<'a>]) {
        for &statement in statements {
            match statement {
                Statement::Expression(node) => {
                    self.at(node.span);
                    self.value(node);
                }
                Statement::Initialise(id, parts) => {
                    if let Some(first) = parts.iter().find_map(|part| part.value()) {
                        self.at(first.span);
                    }
                    let place = self.local(id);
                    self.initialise(place, self.body.locals[id].ty, parts);
                }
                Statement::If(arms, otherwise) => self.if_chain(arms, otherwise),
                Statement::Loop(repetition) => self.repetition(repetition),
                Statement::Switch(switch) => self.switch(switch),
                Statement::Label(label) => self.enter(label),
                Statement::Goto(label) => {
                    let target = self.label(label);
                    self.leave(Terminator::Jump(target));
                }
                Statement::Return(value) => self.return_value(value),
            }
        }
    }

    fn label(&mut self, label: LabelId) -> Block {
        *self.labels[label].get_or_insert_with(|| self.b.new_block())
    }

    fn enter(&mut self, label: LabelId) {
        let block = self.label(label);
        self.b.enter(block);
    }

    /// What follows can only be reached through a label.
    fn leave(&mut self, terminator: Terminator) {
        self.b.terminate(terminator);
        self.b.block = self.b.new_block();
    }

    fn return_value(&mut self, node: Option<Node<'a>>) {
        let value = match (node, self.result) {
            (Some(node), Some(result)) => {
                self.put(Memory::of(result, node.ty.unqualified()), node);
                None
            }
            _ => node.map(|node| self.value(node)),
        };
        self.leave(Terminator::Return(value));
    }

    fn if_chain(&mut self, arms: &[(Node<'a>, &[Statement<'a>])], otherwise: &[Statement<'a>]) {
        let after = self.b.new_block();
        for (index, &(condition, body)) in arms.iter().enumerate() {
            let is_last = index + 1 == arms.len() && otherwise.is_empty();
            let (yes, no) = (self.b.new_block(), if is_last { after } else { self.b.new_block() });
            self.at(condition.span);
            self.branch(condition, yes, no);
            self.b.block = yes;
            self.statements(body);
            self.b.jump(after);
            self.b.block = no;
        }
        if !otherwise.is_empty() {
            self.statements(otherwise);
            self.b.enter(after);
        }
    }

    fn repetition(&mut self, repetition: &Loop<'a>) {
        let (header, end) = (self.b.new_block(), self.label(repetition.end));
        self.b.enter(header);
        let test = |this: &mut Self, is_due: bool| {
            if let Some(condition) = repetition.condition.filter(|_| is_due) {
                let passed = this.b.new_block();
                this.at(condition.span);
                this.branch(condition, passed, end);
                this.b.block = passed;
            }
        };
        test(self, repetition.tests_first);
        self.statements(repetition.body);
        self.enter(repetition.next);
        self.statements(repetition.step.map(Statement::Expression).as_slice());
        test(self, !repetition.tests_first);
        let latch = self.b.block;
        self.b[latch].unroll = repetition.unroll;
        self.b.jump(header);
        self.b.block = end;
    }

    fn switch(&mut self, switch: &Switch<'a>) {
        let value = self.value(switch.value);
        let (ty, mut cases) = (self.b.ty(value), Vec::new());
        for case in switch.cases {
            let target = self.label(case.label);
            if case.last - case.first < LISTED_RANGE {
                cases.extend((case.first..=case.last).map(|value| (ty.truncate(value as u64), target)));
                continue;
            }
            let (first, other) = (self.b.bits(ty, case.first as u64), self.b.new_block());
            let distance = self.b.sub(value, first);
            let is_inside = self.b.icmp_imm(IntPredicate::Ule, distance, (case.last - case.first) as i64);
            self.b.branch(is_inside, target, other);
            self.b.block = other;
        }
        let default = self.label(switch.default);
        self.leave(Terminator::Switch { value, cases, default });
        self.statements(switch.body);
    }
}
