//! Keeps in the frame what a batch needs after a pause.

use cranelift_entity::{EntitySet, SecondaryMap};
use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{BinaryOp, Block, Builder, CastOp, Op, Type, Value, Variable};
use rustc_hash::FxHashMap;

use super::Body;
use super::uses::Uses;
use crate::lower::private::FRAME_ALIGN;

/// At most this many operations are redone instead of saving their result.
const REDO_BUDGET: i32 = 7;

pub(super) struct Saver<'a> {
    body: &'a Body,
    cfg: &'a Cfg,
    blocks: Vec<Block>,
    used: u64,
    /// Whether a value from one block is still the batch's own in another.
    survives: &'a dyn Fn(Value, Block, Block) -> bool,
    /// The block of each value that the body defines.
    home: SecondaryMap<Value, Option<Block>>,
    /// What each restored value stands for: it serves one block, and may be an operand of what another redoes.
    original: SecondaryMap<Value, Option<Value>>,
    slots: FxHashMap<Value, Slot>,
}

#[derive(Clone, Copy)]
struct Slot {
    offset: u64,
    ty: Type,
}

fn align_of(ty: Type) -> u32 {
    ty.bytes().next_power_of_two().min(64)
}

impl<'a> Saver<'a> {
    /// The first `used` bytes of the frame are taken.
    pub fn new(
        body: &'a Body,
        cfg: &'a Cfg,
        blocks: Vec<Block>,
        used: u64,
        survives: &'a dyn Fn(Value, Block, Block) -> bool,
    ) -> Self {
        let (home, original, slots) = Default::default();
        Saver { body, cfg, blocks, used, survives, home, original, slots }
    }

    /// Gives the size of the frame. Variables that `differs` denies are the same for all batches.
    pub fn save(mut self, b: &mut Builder, resumes: &[Block], differs: &dyn Fn(Variable) -> bool) -> u64 {
        self.move_variables(b, resumes, differs);
        self.restore_values(b);
        self.save_values(b);
        self.used.next_multiple_of(FRAME_ALIGN)
    }

    fn address(&self, b: &mut Builder, slot: Slot) -> Value {
        let frame = b.get(self.body.frame);
        b.ptr_offset(frame, slot.offset as i64)
    }

    fn new_slot(&mut self, ty: Type) -> Slot {
        let offset = self.used.next_multiple_of(align_of(ty).into());
        self.used = offset + u64::from(ty.bytes());
        Slot { offset, ty }
    }

    fn load(&self, b: &mut Builder, slot: Slot) -> Value {
        let pointer = self.address(b, slot);
        b.load(slot.ty, pointer, align_of(slot.ty))
    }

    fn store(&self, b: &mut Builder, slot: Slot, value: Value) {
        let pointer = self.address(b, slot);
        b.store(pointer, value, align_of(slot.ty));
    }

    /// Moves each variable that is read after a pause and before it is set.
    fn move_variables(&mut self, b: &mut Builder, resumes: &[Block], differs: &dyn Fn(Variable) -> bool) {
        let (Uses { setters, readers }, mut resuming) = (Uses::of(b, &self.blocks), EntitySet::new());
        resuming.extend(resumes.iter().copied());
        let mut slots: SecondaryMap<Variable, Option<Slot>> = SecondaryMap::new();
        for (variable, readers) in readers
            .iter()
            .filter(|&(variable, _)| differs(variable) && !self.body.is_batch_variable(variable))
        {
            let (mut work, mut visited) = (readers.clone(), EntitySet::new());
            visited.extend(setters[variable].iter().copied());
            while let Some(block) = work.pop() {
                if resuming.contains(block) {
                    slots[variable] = Some(self.new_slot(b.variables[variable]));
                    break;
                }
                work.extend(
                    self.cfg.predecessors[block]
                        .iter()
                        .filter(|&&from| from >= self.body.start && visited.insert(from)),
                );
            }
        }
        for &block in &self.blocks {
            b.block = block;
            for value in std::mem::take(&mut b[block].insts) {
                match b[value].op {
                    Op::Get(variable) if slots[variable].is_some() => {
                        let loaded = slots[variable].map_or(value, |slot| self.load(b, slot));
                        b[block].insts.pop();
                        b[value] = b[loaded].clone();
                    }
                    Op::Set(variable) if slots[variable].is_some() => {
                        let stored = b[value].args[0];
                        slots[variable]
                            .filter(|_| b[stored].op != Op::Undef)
                            .inspect(|&slot| self.store(b, slot, stored));
                        continue;
                    }
                    _ => {}
                }
                b[block].insts.push(value);
            }
        }
    }

    fn restore_values(&mut self, b: &mut Builder) {
        for &block in &self.blocks {
            b[block].insts.iter().for_each(|&value| self.home[value] = Some(block));
        }
        for block in self.blocks.clone() {
            b.block = block;
            let mut restored = FxHashMap::default();
            for value in std::mem::take(&mut b[block].insts) {
                if !matches!(b[value].op, Op::Phi(_)) {
                    b[value].args = b[value]
                        .args
                        .clone()
                        .into_iter()
                        .map(|arg| self.restore(b, &mut restored, arg))
                        .collect();
                }
                b[block].insts.push(value);
            }
            for next in b[block].terminator.successors() {
                for phi in b.phis(next).collect::<Vec<_>>() {
                    let Op::Phi(from) = &b[phi].op else { continue };
                    if let Some(index) = from.iter().position(|&from| from == block) {
                        b[phi].args[index] = self.restore(b, &mut restored, b[phi].args[index]);
                    }
                }
            }
            if let Some(operand) = b[block].terminator.operand() {
                let operand = self.restore(b, &mut restored, operand);
                b[block].terminator.operand_mut().into_iter().for_each(|old| *old = operand);
            }
        }
    }

    fn restore(&mut self, b: &mut Builder, restored: &mut FxHashMap<Value, Value>, value: Value) -> Value {
        let value = self.original[value].unwrap_or(value);
        if self.home[value].is_none_or(|home| (self.survives)(value, home, b.block)) {
            return value;
        }
        if let Some(&known) = restored.get(&value) {
            return known;
        }
        let inst = b[value].clone();
        let made = if inst.op == Op::Splat || self.is_redone(b, value, &mut REDO_BUDGET.clone()) {
            let args: Vec<Value> = inst.args.iter().map(|&arg| self.restore(b, restored, arg)).collect();
            let made = b.emit(inst.op, inst.ty, &args);
            b[made].flags = inst.flags;
            made
        } else {
            let slot = self.slots.get(&value).copied().unwrap_or_else(|| self.new_slot(inst.ty));
            self.slots.insert(value, slot);
            self.load(b, slot)
        };
        restored.insert(value, made);
        self.original[made] = Some(value);
        made
    }

    /// Whether it follows cheaply from what the batch starts with.
    fn is_redone(&self, f: &Builder, value: Value, budget: &mut i32) -> bool {
        use BinaryOp::*;
        let value = self.original[value].unwrap_or(value);
        if self.home[value].is_none_or(|home| (self.survives)(value, home, f.block)) {
            return true;
        }
        *budget -= match f[value].op {
            Op::Get(variable) if self.body.is_batch_variable(variable) => 0,
            Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt) => f[value].ty.is_vector().into(),
            Op::Binary(Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr)
            | Op::PtrAdd
            | Op::Splat
            | Op::ICmp(_) => 1,
            _ => return false,
        };
        *budget >= 0 && f[value].args.iter().all(|&arg| self.is_redone(f, arg, budget))
    }

    fn save_values(&self, b: &mut Builder) {
        for &block in &self.blocks {
            b.block = block;
            let phis = b.phis(block).count();
            let insts = std::mem::take(&mut b[block].insts);
            b[block].insts.extend(&insts[..phis]);
            for (index, &value) in insts.iter().enumerate() {
                if index >= phis {
                    b[block].insts.push(value);
                }
                self.slots.get(&value).inspect(|&&slot| self.store(b, slot, value));
            }
        }
    }
}
