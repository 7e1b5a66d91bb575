//! Changes to a whole function.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};

use crate::{Block, Builder, Function, Op, Value, Variable};

impl Function {
    /// Offers each instruction to `replace`, with a builder that stands where it stood. `None` keeps it, and
    /// otherwise the returned value takes its place (any value will do for an instruction with no result).
    /// The replacement may add blocks; what it emits is not offered again.
    pub fn rewrite(&mut self, mut replace: impl FnMut(&mut Builder, Value) -> Option<Value>) {
        let mut replaced: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
        let mut ends: SecondaryMap<Block, Option<Block>> = SecondaryMap::new();
        let resolve = |replaced: &SecondaryMap<Value, Option<Value>>, value: &mut Value| {
            while let Some(next) = replaced[*value] {
                *value = next;
            }
        };
        self.clear_unreachable_blocks();
        let order = crate::cfg::reverse_post_order(self);
        for &block in &order {
            let old = std::mem::take(&mut self[block]);
            let mut builder = Builder { function: self, block, loc: Default::default() };
            for value in old.insts {
                builder[value].args.iter_mut().for_each(|arg| resolve(&replaced, arg));
                builder.loc = builder[value].loc;
                match replace(&mut builder, value) {
                    Some(new) if new != value => replaced[value] = Some(new),
                    _ => builder.function[builder.block].insts.push(value),
                }
            }
            let end = builder.block;
            self[end].terminator = old.terminator;
            self[end].unroll = old.unroll;
            ends[block] = Some(end);
        }
        for &block in &order {
            for phi in self.phis(block).collect::<Vec<_>>() {
                if let Op::Phi(predecessors) = &mut self[phi].op {
                    predecessors.iter_mut().for_each(|from| *from = ends[*from].unwrap_or(*from));
                }
            }
        }
        self.for_each_operand(|operand| resolve(&replaced, operand));
    }

    pub fn for_each_operand(&mut self, mut visit: impl FnMut(&mut Value)) {
        for block in self.blocks.values_mut() {
            for &value in &block.insts {
                self.values[value].args.iter_mut().for_each(&mut visit);
            }
            block.terminator.operand_mut().map(&mut visit);
        }
    }

    /// Empties the blocks that control cannot reach, and drops the phi operands of edges that do not exist.
    pub fn clear_unreachable_blocks(&mut self) {
        let mut reachable = EntitySet::new();
        reachable.extend(crate::cfg::reverse_post_order(self));
        for (block, data) in self.blocks.iter_mut() {
            if !reachable.contains(block) {
                *data = Default::default();
            }
        }
        for block in reachable.iter() {
            for phi in self.phis(block).collect::<Vec<_>>() {
                let Op::Phi(from) = &self[phi].op else { continue };
                let edges = from.iter().copied().zip(self[phi].args.iter().copied());
                let (from, args) =
                    edges.filter(|e| self[e.0].terminator.successors().contains(&block)).unzip();
                (self[phi].op, self[phi].args) = (Op::Phi(from), args);
            }
        }
    }

    /// Drops what no effect depends on, the `Set`s of variables that are never read among it.
    pub fn remove_dead_code(&mut self) {
        self.remove_dead_code_from(Function::ENTRY);
    }

    /// The same for `first` and the blocks made after it, whose values and variables no later code may want.
    pub fn remove_dead_code_from(&mut self, first: Block) {
        let mut sets: SecondaryMap<Variable, Vec<Value>> = SecondaryMap::new();
        let mut work: Vec<Value> =
            self.blocks.values().filter_map(|block| block.terminator.operand()).collect();
        for value in self.insts() {
            match &self[value].op {
                &Op::Set(variable) => sets[variable].push(value),
                op if op.has_effect() => work.push(value),
                _ => {}
            }
        }
        let mut live = EntitySet::with_capacity(self.values.len());
        while let Some(value) = work.pop() {
            if live.insert(value) {
                work.extend(&self[value].args);
                if let Op::Get(variable) = self[value].op {
                    work.append(&mut sets[variable]);
                }
            }
        }
        for block in self.blocks.values_mut().skip(first.index()) {
            block.insts.retain(|&value| live.contains(value));
        }
    }
}
