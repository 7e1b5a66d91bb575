//! Barriers. A batch that reaches one notes where it stands and lets the next batch run, and the group's batches
//! take turns in rounds until all have ended. No code is copied, so control flow of any shape is safe.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{
    BinaryOp, Block, Builder, CastOp, Function, IntPredicate, Op, Scope, Terminator, Type, Value, Variable,
};
use rustc_hash::FxHashMap;

use crate::Error;
use crate::lower::private::FRAME_ALIGN;

pub const BARRIER: Op = Op::Barrier(Scope::WorkGroup);
/// A pause in a loop that waits for another batch. Batches at a barrier stay there while any is in such a loop.
pub const YIELD: Op = Op::Barrier(Scope::SubGroup);

/// A batch's state is 0 at the start, then the number of the pause: even for a barrier and odd for a yield.
const ENDED: i64 = -2;
/// The bits of what a round saw.
const SAW_BARRIER: i64 = 1;
const SAW_YIELD: i64 = 2;
/// At most this many operations are redone instead of saving their result.
const REDO_BUDGET: i32 = 6;

/// Marks a place at which the batch pauses.
pub fn pause(b: &mut Builder, kind: Op) {
    b.emit(kind, Type::VOID, &[]);
    let resume = b.new_block();
    b.enter(resume);
}

pub struct Rounds {
    header: Block,
    /// What the round before saw, which is nothing in the first, and what this one has seen.
    before: Value,
    seen: Variable,
    next_frame: Variable,
    private_bytes: u64,
}

impl Rounds {
    pub fn open(b: &mut Builder, frames: Value, private_bytes: u64) -> Rounds {
        let (nothing, header) = (b.int(Type::I32, 0), b.new_block());
        let seen = b.variable(nothing);
        b.enter(header);
        let before = b.get(seen);
        b.set(seen, nothing);
        Rounds { header, before, seen, next_frame: b.variable(frames), private_bytes }
    }

    pub fn close(self, b: &mut Builder) {
        let (seen, after) = (b.get(self.seen), b.new_block());
        let again = b.icmp_imm(IntPredicate::Ne, seen, 0);
        b.branch(again, self.header, after);
        b.block = after;
    }

    /// Emits one batch's turn, and gives the size of its frame.
    pub fn batch(
        &mut self,
        b: &mut Builder,
        body: impl FnOnce(&mut Builder, Value) -> Result<(), Error>,
    ) -> Result<u64, Error> {
        let frame = b.get(self.next_frame);
        let state_at = b.ptr_offset(frame, self.private_bytes as i64);
        let (stored, start_state) = (b.load(Type::I32, state_at, 4), b.int(Type::I32, 0));
        let is_first = b.icmp_imm(IntPredicate::Eq, self.before, 0);
        let state = b.select(is_first, start_state, stored);
        let (opening, [dispatch, next, start]) = (b.block, [(); 3].map(|()| b.new_block()));

        b.block = start;
        body(b, frame)?;
        let leave = |b: &mut Builder, state: i64, sight: i64| {
            let (state, seen) = (b.int(Type::I32, state), b.get(self.seen));
            b.store(state_at, state, 4);
            let seen = b.binary_imm(BinaryOp::Or, seen, sight);
            b.set(self.seen, seen);
            b.jump(next);
        };
        leave(b, ENDED, 0);
        let mut cases = vec![(0, start)];
        for block in (start.index()..b.blocks.len()).map(Block::new) {
            let (Some(&last), &Terminator::Jump(resume)) = (b[block].insts.last(), &b[block].terminator)
            else {
                continue;
            };
            let is_yield = b[last].op == YIELD;
            if is_yield || b[last].op == BARRIER {
                let state = 2 * cases.len() as u64 + u64::from(is_yield);
                cases.push((state, resume));
                b[block].insts.pop();
                b.block = block;
                leave(b, state as i64, if is_yield { SAW_YIELD } else { SAW_BARRIER });
            }
        }
        let resumes: Vec<Block> = cases[1..].iter().map(|case| case.1).collect();
        b.block = opening;
        if cases.iter().any(|case| case.0 % 2 == 1) {
            let (others_poll, polls) =
                (b.binary_imm(BinaryOp::LShr, self.before, 1), b.binary_imm(BinaryOp::And, state, 1));
            let waits = b.icmp(IntPredicate::Ugt, others_poll, polls);
            let seen = b.get(self.seen);
            let sight = b.resize(waits, Type::I32, false);
            let seen = b.or(seen, sight);
            b.set(self.seen, seen);
            b.branch(waits, next, dispatch);
        } else {
            b.jump(dispatch);
        }
        b[dispatch].terminator = Terminator::Switch { value: state, cases, default: next };

        let cfg = Cfg::new(b);
        let body = cfg.order.iter().copied().filter(|&block| block >= start).collect();
        let mut saver = Saver {
            frame,
            used: self.private_bytes + 4,
            body,
            cfg,
            home: SecondaryMap::new(),
            original: SecondaryMap::new(),
            slots: FxHashMap::default(),
        };
        saver.move_variables(b, &resumes, self.seen);
        saver.restore_values(b);
        saver.save_values(b);
        let frame_bytes = saver.used.next_multiple_of(FRAME_ALIGN);
        b.block = next;
        let following = b.ptr_offset(frame, frame_bytes as i64);
        b.set(self.next_frame, following);
        Ok(frame_bytes)
    }
}

/// Keeps in the frame what a batch needs after a pause.
struct Saver {
    frame: Value,
    used: u64,
    body: Vec<Block>,
    cfg: Cfg,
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

impl Saver {
    fn new_slot(&mut self, ty: Type) -> Slot {
        let offset = self.used.next_multiple_of(align_of(ty).into());
        self.used = offset + u64::from(ty.bytes());
        Slot { offset, ty }
    }

    fn load(&self, b: &mut Builder, slot: Slot) -> Value {
        let pointer = b.ptr_offset(self.frame, slot.offset as i64);
        b.load(slot.ty, pointer, align_of(slot.ty))
    }

    fn store(&self, b: &mut Builder, slot: Slot, value: Value) {
        let pointer = b.ptr_offset(self.frame, slot.offset as i64);
        b.store(pointer, value, align_of(slot.ty));
    }

    /// Moves each variable that is read after a pause and before it is set.
    fn move_variables(&mut self, b: &mut Builder, resumes: &[Block], shared: Variable) {
        let mut setters: SecondaryMap<Variable, Vec<Block>> = SecondaryMap::new();
        let mut readers: SecondaryMap<Variable, Vec<Block>> = SecondaryMap::new();
        for &block in &self.body {
            for &value in &b[block].insts {
                match b[value].op {
                    Op::Set(variable) => setters[variable].push(block),
                    Op::Get(variable) if variable != shared && setters[variable].last() != Some(&block) => {
                        readers[variable].push(block)
                    }
                    _ => {}
                }
            }
        }
        let mut slots: SecondaryMap<Variable, Option<Slot>> = SecondaryMap::new();
        for (variable, readers) in readers.iter().filter(|entry| !entry.1.is_empty()) {
            let (mut work, mut visited) = (readers.clone(), EntitySet::new());
            visited.extend(setters[variable].iter().copied());
            while let Some(block) = work.pop() {
                if resumes.contains(&block) {
                    slots[variable] = Some(self.new_slot(b.variables[variable]));
                    break;
                }
                work.extend(
                    self.cfg.predecessors[block]
                        .iter()
                        .filter(|&&from| from >= self.body[0] && visited.insert(from)),
                );
            }
        }
        for &block in &self.body {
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

    /// A use that its definition no longer dominates can follow a pause.
    fn restore_values(&mut self, b: &mut Builder) {
        for &block in &self.body {
            b[block].insts.iter().for_each(|&value| self.home[value] = Some(block));
        }
        for block in self.body.clone() {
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
        if self.home[value].is_none_or(|home| self.cfg.dominates(home, b.block)) {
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
    fn is_redone(&self, f: &Function, value: Value, budget: &mut i32) -> bool {
        use BinaryOp::*;
        let value = self.original[value].unwrap_or(value);
        if self.home[value].is_none() {
            return true;
        }
        *budget -= match f[value].op {
            Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt) if !f[value].ty.is_vector() => 0,
            Op::Binary(Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr)
            | Op::PtrAdd
            | Op::Splat
            | Op::ICmp(_) => 1,
            _ => return false,
        };
        *budget >= 0 && f[value].args.iter().all(|&arg| self.is_redone(f, arg, budget))
    }

    fn save_values(&self, b: &mut Builder) {
        for &block in &self.body {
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
