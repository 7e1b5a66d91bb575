//! Blocks, branches, phis and calls.

use ferrocl_ir::{Block, Builder, Function, Loc, Op as Ir, Terminator, Type, Unroll, Value, Variable};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{LoopControl, Op};

use super::{Body, Target, Typed};
use crate::binary::{Instruction, Operands};
use crate::types::{Kind, Ty};
use crate::unit::{Prototype, Unit};
use crate::{Id, Result};

/// Where the predecessors leave a phi's value. They can then be translated before or after it.
#[derive(Clone, Copy)]
enum Inbox {
    Variable(Variable),
    Memory(Value),
}

struct Flow<'a, 'u, 'i> {
    body: Body<'a, 'u>,
    returns: Ty,
    starts: FxHashMap<Id, Block>,
    /// Expanding an instruction may add blocks, so one of SPIR-V's can end elsewhere than it starts.
    ends: FxHashMap<Id, Block>,
    escaping: FxHashSet<Id>,
    current: Option<Id>,
    hints: FxHashMap<Block, Unroll>,
    phis: Vec<(Instruction<'i>, Ty, Inbox)>,
}

/// `blocks` starts with a label.
pub fn define(
    unit: &mut Unit,
    function: &mut Function,
    prototype: &Prototype,
    blocks: &[Instruction],
) -> Result<()> {
    let mut body = Body::new(unit, Builder::new(function));
    let params = body.b.params.iter().skip(prototype.returns.is_aggregate().into());
    body.values
        .extend(prototype.params.iter().zip(params).map(|(&(id, ty), &value)| (id, Typed { value, ty })));
    let mut starts = FxHashMap::default();
    for label in blocks.iter().filter(|instruction| instruction.op == Op::Label) {
        let block = body.b.new_block();
        if starts.is_empty() {
            body.b.jump(block);
        }
        label.read(|mut operands| match starts.insert(operands.word()?, block) {
            Some(_) => refuse!("the label is defined twice"),
            None => Ok(()),
        })?;
    }
    let (ends, hints) = Default::default();
    let mut flow = Flow {
        body,
        returns: prototype.returns,
        starts,
        ends,
        escaping: super::promote::escaping(blocks),
        current: None,
        hints,
        phis: Vec::new(),
    };
    for instruction in blocks {
        instruction.read(|operands| flow.instruction(instruction, operands))?;
    }
    if flow.current.is_some() {
        refuse!("the last block of '{}' has no end", flow.body.b.name);
    }
    for (phi, ty, inbox) in std::mem::take(&mut flow.phis) {
        phi.read(|operands| flow.deliver(ty, inbox, operands))?;
    }
    function.clear_unreachable_blocks();
    Ok(())
}

impl<'i> Flow<'_, '_, 'i> {
    fn start(&self, label: Id) -> Result<Block> {
        let Some(&block) = self.starts.get(&label) else { refuse!("%{label} is no label of this function") };
        Ok(block)
    }

    fn instruction(&mut self, instruction: &Instruction<'i>, mut operands: Operands) -> Result<()> {
        let (op, body) = (instruction.op, &mut self.body);
        match (op, self.current) {
            (Op::Line, _) => {
                body.b.loc = body.unit.location(operands.words()?);
                if body.b.function.loc.line == 0 {
                    body.b.function.loc = body.b.loc;
                }
            }
            (Op::NoLine, _) => body.b.loc = Loc::default(),
            _ if body.unit.is_commentary(op, operands) => {}
            (Op::Label, None) => {
                let label = operands.word()?;
                (self.current, self.body.b.block) = (Some(label), self.start(label)?);
            }
            (Op::Label, Some(label)) => refuse!("the block %{label} has no end"),
            (_, None) => refuse!("this instruction stands in no block"),
            (Op::Nop | Op::SelectionMerge | Op::AssumeTrueKHR | Op::LoopControlINTEL, _) => {}
            (Op::LoopMerge, Some(header)) => {
                let control = LoopControl::from_bits_retain(operands.words::<3>()?[2]);
                let hints = [(LoopControl::UNROLL, Unroll::Fully), (LoopControl::DONT_UNROLL, Unroll::Never)];
                let (header, hint) =
                    (self.start(header)?, hints.into_iter().find(|hint| control.contains(hint.0)));
                self.hints.extend(hint.map(|hint| (header, hint.1)));
            }
            (Op::Variable, _) if body.promote(operands, &self.escaping)? => {}
            (Op::Phi, _) => self.phi(instruction, operands)?,
            (
                Op::Branch
                | Op::BranchConditional
                | Op::Switch
                | Op::Return
                | Op::ReturnValue
                | Op::Unreachable,
                Some(label),
            ) => {
                let terminator = self.terminator(op, operands)?;
                let b = &mut self.body.b;
                b.function[b.block].unroll =
                    terminator.successors().iter().find_map(|next| self.hints.get(next)).copied();
                b.terminate(terminator);
                self.ends.insert(label, b.block);
                self.current = None;
            }
            _ => body.instruction(op, operands)?,
        }
        Ok(())
    }

    fn terminator(&mut self, op: Op, mut operands: Operands) -> Result<Terminator> {
        Ok(match op {
            Op::Branch => Terminator::Jump(self.start(operands.word()?)?),
            Op::BranchConditional => {
                let (condition, [then, otherwise]) = (self.body.operand(&mut operands)?, operands.words()?);
                Terminator::Branch(condition.value, [self.start(then)?, self.start(otherwise)?])
            }
            Op::Switch => {
                let (Typed { value, ty }, default) =
                    (self.body.operand(&mut operands)?, self.start(operands.word()?)?);
                let (ty, mut cases) = (ty.machine(), Vec::new());
                while !operands.is_empty() {
                    cases.push((ty.truncate(operands.number(ty.bits())?), self.start(operands.word()?)?));
                }
                Terminator::Switch { value, cases, default }
            }
            Op::ReturnValue => {
                let result = self.body.operand(&mut operands)?;
                result.expect(self.returns)?;
                if !self.returns.is_aggregate() {
                    return Ok(Terminator::Return(Some(result.value)));
                }
                self.body.store_private(self.body.b.params[0], result);
                Terminator::Return(None)
            }
            Op::Return => Terminator::Return(None),
            _ => Terminator::Unreachable,
        })
    }

    fn phi(&mut self, instruction: &Instruction<'i>, mut operands: Operands) -> Result<()> {
        let body = &mut self.body;
        let (ty, id) = (body.unit.ty(operands.word()?)?, operands.word()?);
        if ty.kind == Kind::Void {
            refuse!("a phi must have a value");
        }
        let (inbox, value) = if ty.is_aggregate() {
            // The predecessors use it too.
            let memory = body.b.create(Ir::Alloca { size: ty.size, align: ty.align }, Type::PTR, &[]);
            body.b[Function::ENTRY].insts.push(memory);
            (Inbox::Memory(memory), body.private_copy(Typed { value: memory, ty }))
        } else {
            let variable = body.b.variables.push(ty.machine());
            (Inbox::Variable(variable), body.b.get(variable))
        };
        body.values.insert(id, Typed { value, ty });
        self.phis.push((*instruction, ty, inbox));
        Ok(())
    }

    fn deliver(&mut self, ty: Ty, inbox: Inbox, mut operands: Operands) -> Result<()> {
        operands.words::<2>()?;
        self.body.b.loc = Loc::default();
        while !operands.is_empty() {
            let (incoming, label) = (self.body.operand(&mut operands)?, operands.word()?);
            incoming.expect(ty)?;
            let Some(&end) = self.ends.get(&label) else { refuse!("%{label} is no label of this function") };
            self.body.b.block = end;
            match inbox {
                Inbox::Variable(variable) => self.body.b.set(variable, incoming.value),
                Inbox::Memory(memory) => self.body.store_private(memory, incoming),
            }
        }
        Ok(())
    }
}

impl Body<'_, '_> {
    pub(super) fn function_call(
        &mut self,
        op: Op,
        target: Target,
        operands: &mut Operands,
    ) -> Result<Option<Value>> {
        if op != Op::FunctionCall {
            return Ok(None);
        }
        let Prototype { function, params, returns } = self.unit.prototype(operands.word()?)?.clone();
        let given = self.remaining_operands(operands)?;
        if given.len() != params.len() || !returns.is_like(target.ty) {
            refuse!("the call does not match the function's type");
        }
        let result_place = returns.is_aggregate().then(|| self.b.alloca(returns.size, returns.align));
        let mut args = Vec::from_iter(result_place);
        for (argument, (id, ty)) in given.into_iter().zip(params) {
            argument.expect(ty)?;
            let decorations = self.unit.annotations.of(id);
            args.push(if decorations.is_by_value {
                let (_, ty) = self.unit.pointee(ty)?;
                let align = self.unit.object_align(decorations, ty)?;
                let copy = self.b.alloca(ty.size, align);
                self.copy_private(copy, argument.value, ty.size);
                copy
            } else if ty.is_aggregate() {
                self.private_copy(argument)
            } else {
                argument.value
            });
        }
        let call =
            self.b.emit(Ir::Call(function), result_place.map_or(returns.machine(), |_| Type::VOID), &args);
        Ok(Some(result_place.unwrap_or(call)))
    }
}
