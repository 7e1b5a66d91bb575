//! Follows the schedule: branches, masks, loops and phis.

use ferrocl_abi::limits::MAX_WORK_GROUP_SIZE;
use ferrocl_ir::{
    BinaryOp, Block, Flags, IntPredicate, Op, Ordering, Query, Scope, Terminator, Type, UnaryOp, Value,
    Variable,
};
use smallvec::SmallVec;

use super::mask::Mask;
use super::{Copies, Emitter, Form};
use crate::analysis::counter::rises_with;
use crate::analysis::nest::Target;
use crate::analysis::schedule::LevelSchedule;
use crate::analysis::shape::{Lanes, Shape};
use crate::setup::RemarkKind;
use crate::{Error, KERNEL, suspend};

/// Testing for active lanes costs more than this many operations on none.
const CHEAP_BLOCK: usize = 24;

/// The level that is being emitted.
struct Walk<'a> {
    index: usize,
    nodes: &'a [Block],
    schedule: &'a LevelSchedule,
    /// Where each place's code starts, and then the level's end.
    starts: Vec<Block>,
    after: Block,
    /// The lanes on their way to each place that owns a mask. Place 0 has those of the next iteration.
    arriving: Vec<SmallVec<[Variable; 4]>>,
}

impl<'a> Emitter<'a, '_> {
    /// Emits the function's body or a loop for the lanes of `mask`.
    pub(super) fn level(&mut self, index: usize, mask: Mask) -> Result<(), Error> {
        let analysis = self.analysis;
        let (level, schedule) = (&analysis.nest.levels[index], &analysis.schedule.levels[index]);
        let end = level.nodes.len();
        let starts = (0..=end).map(|_| self.b.new_block()).collect();
        let arriving = vec![SmallVec::new(); end];
        let mut walk =
            Walk { index, nodes: &level.nodes, schedule, starts, after: self.b.new_block(), arriving };
        let mut dominated = vec![Vec::new(); end];
        (1..end).for_each(|place| dominated[level.dominators[place]].push(place));
        if schedule.is_divergent {
            walk.arriving[0] = mask.iter().map(|&part| self.b.variable(part)).collect();
        }
        let turn = self
            .version
            .turns
            .iter()
            .find(|turn| self.id == KERNEL && index > 0 && turn.latch == level.nodes[end - 1]);
        let turn = turn.map(|turn| {
            let period = self.b.int(Type::I32, turn.period.into());
            (period, self.b.variable(period))
        });
        self.b.jump(walk.starts[0]);

        let mut masks = vec![mask; 1];
        masks.resize(end, Mask::new());
        for (place, &node) in level.nodes.iter().enumerate() {
            self.b.block = walk.starts[place];
            let inner = analysis.nest.inner_loop(index, node);
            if !walk.arriving[place].is_empty() {
                masks[place] = walk.arriving[place].iter().map(|&part| self.b.get(part)).collect();
            }
            self.mask = masks[schedule.steps[place].mask_owner].clone();
            let may_be_empty = place > 0 && schedule.steps[place].mask_owner == place;
            let ends_iteration = index > 0 && place + 1 == end && schedule.is_divergent;
            let is_leaf = inner.is_none() && dominated[place].is_empty();
            if may_be_empty && !(is_leaf && self.is_harmless(node, ends_iteration)) {
                let any = self
                    .first_lane_arrives(&walk, place, &masks)
                    .unwrap_or_else(|| self.any_lane(&masks[place]));
                let run = self.b.new_block();
                self.b.branch(any, run, walk.starts[schedule.next(place, [])]);
                self.b.block = run;
            }
            if inner.is_none() {
                self.read_phis(node);
            }
            let restarts_loop = (place == 0 && schedule.is_divergent).then_some(0);
            for &later in dominated[place].iter().chain(&restarts_loop) {
                self.clear_arrivals(&mut walk, later);
            }
            match inner {
                Some(inner) => {
                    let mask = self.mask.clone();
                    self.level(inner, mask.clone())?;
                    match analysis.nest.levels[inner].exit {
                        Some(exit) => self.go(&walk, place, exit, &mask),
                        None => self.b.jump(walk.starts[schedule.next(place, [])]),
                    }
                }
                None => {
                    self.instructions(node)?;
                    self.leave(&walk, place);
                }
            }
        }

        self.b.block = walk.starts[end];
        if schedule.is_divergent {
            let staying: Mask = walk.arriving[0].iter().map(|&part| self.b.get(part)).collect();
            let any = self.any_lane(&staying);
            let again = self.b.new_block();
            self.b.branch(any, again, walk.after);
            self.remark(RemarkKind::DivergentLoop);
            self.b.block = again;
        }
        if let Some((period, countdown)) = turn {
            self.take_turns(&walk, period, countdown);
        }
        self.b.jump(if index == 0 { walk.after } else { walk.starts[0] });
        self.b.block = walk.after;
        Ok(())
    }

    /// Pauses when `countdown` runs out. What the loop carries leaves its variables for that time alone.
    fn take_turns(&mut self, walk: &Walk, period: Value, countdown: Variable) {
        let phis = self.source.phis(walk.nodes[0]).flat_map(|phi| self.phis[phi].clone());
        let variables = phis.flat_map(|copy| [copy.first, copy.lanes, copy.holds]).flatten();
        let carried: Vec<Variable> = variables.chain(walk.arriving[0].iter().copied()).collect();
        let b = &mut self.b;
        let is_due = if b.constant(period) == Some(1) {
            b.int(Type::BOOL, 1)
        } else {
            let left = b.get(countdown);
            let left = b.binary_imm(BinaryOp::Sub, left, 1);
            b.set(countdown, left);
            let is_due = b.icmp_imm(IntPredicate::Eq, left, 0);
            b[is_due].flags = Flags::RARELY_TRUE;
            is_due
        };
        b.if_then(is_due, |b| {
            let values: Vec<Value> = carried.iter().map(|&variable| b.get(variable)).collect();
            suspend::pause(b, suspend::YIELD);
            carried.iter().zip(values).for_each(|(&variable, value)| b.set(variable, value));
            b.set(countdown, period);
        });
    }

    /// For a place that only the lowest ids reach, as behind `id < n`, whether the batch's lowest does.
    fn first_lane_arrives(&mut self, walk: &Walk, place: usize, masks: &[Mask]) -> Option<Value> {
        use IntPredicate::*;
        let (source, &[from]) = (self.source, &walk.schedule.steps[place].predecessors[..]) else {
            return None;
        };
        let Terminator::Branch(condition, [yes, _]) = source[walk.nodes[from]].terminator else {
            return None;
        };
        let (&Op::ICmp(predicate), &[x, y]) = (&source[condition].op, &source[condition].args[..]) else {
            return None;
        };
        let step = &walk.schedule.steps[from];
        if !step.is_divergent
            || !self.is_full(masks[step.mask_owner][0])
            || self.version.limits.position[0] > MAX_WORK_GROUP_SIZE as i64
        {
            return None;
        }
        let predicate = match if yes == walk.nodes[place] { predicate } else { predicate.negated() } {
            Eq if source.constant(y) == Some(0) => Ule,
            other => other,
        };
        let is_position = |value: Value| source[value].op == Op::Query(Query::Position(0));
        let (predicate, id, bound) = [(predicate, x, y), (predicate.swapped(), y, x)].into_iter().find(
            |&(predicate, id, bound)| {
                matches!(predicate, Slt | Sle | Ult | Ule)
                    && rises_with(source, id, &is_position)
                    && self.shape(bound) == Shape::UNIFORM
            },
        )?;
        let [id, bound] = [id, bound].map(|value| self.first(value, 0));
        Some(self.b.icmp(predicate, id, bound))
    }

    /// Whether a block may as well run with no active lane.
    fn is_harmless(&self, block: Block, at_any_length: bool) -> bool {
        let insts = &self.source[block].insts;
        let only_computes = |&value: &Value| {
            let op = &self.source[value].op;
            !op.has_effect()
                && !matches!(op, Op::Load(_) | Op::Host(_) | Op::Builtin(_))
                && !super::divide::is_division(op)
        };
        (at_any_length || insts.len() * self.tile.vectors() <= CHEAP_BLOCK) && insts.iter().all(only_computes)
    }

    /// Starts a place's mask and phis afresh, which also tells LLVM that their old values are dead.
    fn clear_arrivals(&mut self, walk: &mut Walk, place: usize) {
        if walk.schedule.steps[place].mask_owner == place {
            let none = self.b.int(self.wide(Type::BOOL), 0);
            if walk.arriving[place].is_empty() {
                walk.arriving[place] = (0..self.tile.vectors()).map(|_| self.b.variable(none)).collect();
            } else {
                walk.arriving[place].iter().for_each(|&part| self.b.set(part, none));
            }
        }
        for phi in self.source.phis(walk.nodes[place]) {
            for copy in self.phi_variables(phi) {
                for variable in [copy.first, copy.lanes, copy.holds].into_iter().flatten() {
                    let blank = self.b.undef(self.b.variables[variable]);
                    self.b.set(variable, blank);
                }
            }
        }
    }

    fn phi_variables(&mut self, phi: Value) -> Copies<Variable> {
        if self.phis[phi].is_empty() {
            let (shape, ty) = (self.shape(phi), self.source[phi].ty);
            let wide = self.wide(ty);
            let mut new = |ty| self.b.variables.push(ty);
            let copy = |_| Form {
                first: (shape.lanes != Lanes::Varying).then(|| new(ty)),
                lanes: (!shape.lanes.is_exact()).then(|| new(wide)),
                holds: shape.lanes.is_guarded().then(|| new(Type::BOOL)),
            };
            self.phis[phi] = (0..shape.spread.copies(self.tile)).map(copy).collect();
        }
        self.phis[phi].clone()
    }

    fn read_phis(&mut self, block: Block) {
        for phi in self.source.phis(block) {
            let read = |copy: Form<Variable>| {
                let [first, lanes, holds] =
                    [copy.first, copy.lanes, copy.holds].map(|v| v.map(|v| self.b.get(v)));
                Form { first, lanes, holds }
            };
            let variables = self.phis[phi].clone();
            self.forms[phi] = variables.into_iter().map(read).collect();
        }
    }

    /// Gives the phis of `to` their values for the lanes of `mask`. With `blend`, other lanes keep theirs.
    fn write_phis(&mut self, from: Block, to: Block, mask: &[Value], blend: bool) {
        for phi in self.source.phis(to) {
            let Some(value) = self.source.incoming(phi, from) else { continue };
            let vectors = self.shape(phi).spread.vectors(self.tile);
            for (copy, vector) in self.phi_variables(phi).into_iter().zip(vectors) {
                type Part<'a, 'f> = fn(&mut Emitter<'a, 'f>, Value, usize) -> Value;
                let parts: [(_, Part); 3] =
                    [(copy.first, Self::first), (copy.lanes, Self::lanes), (copy.holds, Self::holds)];
                for (variable, part) in parts {
                    let Some(variable) = variable else { continue };
                    let new = part(self, value, vector);
                    self.assign(variable, new, blend.then(|| mask[vector]));
                }
            }
        }
    }

    fn assign(&mut self, variable: Variable, value: Value, mask: Option<Value>) {
        let value = mask.map_or(value, |mask| {
            let old = self.b.get(variable);
            self.b.select(mask, value, old)
        });
        self.b.set(variable, value);
    }

    /// Sends the lanes of `mask` along an edge, and gives the place at which they wait, if it is in the level.
    fn send(&mut self, walk: &Walk, place: usize, to: Block, mask: &[Value]) -> Option<usize> {
        let (nest, from) = (&self.analysis.nest, walk.nodes[place]);
        let target = nest.target(walk.index, to);
        let (owner, blend) = match target {
            Target::Node(next) => (Some(next), walk.schedule.steps[place].waiting.contains(&next)),
            Target::End => (Some(0), false),
            Target::Exit => (None, walk.schedule.is_divergent),
        };
        // An inner loop has written its exit's phis itself.
        let branches_together = matches!(self.source[from].terminator, Terminator::Branch(_, [yes, no]) if yes != no)
            && !walk.schedule.steps[place].is_divergent;
        let is_written = target == Target::End && self.version.suspends && branches_together;
        if nest.inner_loop(walk.index, from).is_none() && !is_written {
            // Lanes that stay in the loop write again when they leave, so leaving needs no mask of its own.
            let writers = if target == Target::Exit { &self.mask.clone()[..] } else { mask };
            self.write_phis(from, to, writers, blend);
        }
        for (&variable, &part) in owner.iter().flat_map(|&owner| &walk.arriving[owner]).zip(mask) {
            let old = if blend { self.b.get(variable) } else { self.b.int(self.b.ty(part), 0) };
            let all = self.b.or(old, part);
            self.b.set(variable, all);
        }
        if target == Target::End { Some(walk.nodes.len()) } else { owner }
    }

    /// Sends all the active lanes along an edge, and ends the block.
    fn go(&mut self, walk: &Walk, place: usize, to: Block, mask: &[Value]) {
        match self.send(walk, place, to, mask) {
            None if !walk.schedule.is_divergent || walk.schedule.steps[place].waiting.is_empty() => {
                self.b.jump(walk.after)
            }
            next => self.b.jump(walk.starts[walk.schedule.next(place, next)]),
        }
    }

    fn leave(&mut self, walk: &Walk, place: usize) {
        let (node, mask) = (walk.nodes[place], self.mask.clone());
        match self.source[node].terminator {
            Terminator::Jump(to) => self.go(walk, place, to, &mask),
            Terminator::Branch(_, [yes, no]) if yes == no => self.go(walk, place, yes, &mask),
            Terminator::Branch(condition, [yes, no]) if walk.schedule.steps[place].is_divergent => {
                let no_stays = self.analysis.nest.target(walk.index, yes) == Target::Exit;
                let direct = self.mask_where(condition, !no_stays);
                let rest: Mask =
                    mask.iter().zip(&direct).map(|(&all, &part)| self.b.xor(all, part)).collect();
                let (taken, other) = if no_stays { (rest, direct) } else { (direct, rest) };
                let places = [self.send(walk, place, yes, &taken), self.send(walk, place, no, &other)];
                self.b.jump(walk.starts[walk.schedule.next(place, places.into_iter().flatten())]);
            }
            Terminator::Branch(condition, targets) => {
                let edges = targets.map(|_| self.b.new_block());
                // Written here, they need no loop over the batches of their own after a barrier.
                if targets.contains(&walk.nodes[0]) && self.version.suspends {
                    self.write_phis(node, walk.nodes[0], &mask, false);
                }
                match self.restart.filter(|_| self.analysis.coherent.contains(node)) {
                    Some(restart) => self.branch_together(condition, edges, restart),
                    None => {
                        let mut condition = self.first(condition, 0);
                        if !self.is_full(mask[0]) {
                            condition = self.b.unary(UnaryOp::Freeze, condition);
                        }
                        self.b.branch(condition, edges[0], edges[1]);
                    }
                }
                for (edge, to) in edges.into_iter().zip(targets) {
                    self.b.block = edge;
                    self.go(walk, place, to, &mask);
                }
            }
            ref terminator => {
                if let (Terminator::Return(Some(value)), Some(result)) = (terminator, self.result) {
                    let lanes = self.lanes(*value, 0);
                    self.assign(result, lanes, Some(mask[0]));
                }
                self.b.jump(walk.starts[walk.schedule.next(place, [])]);
            }
        }
    }

    /// Branches if the lanes agree, and otherwise restarts.
    fn branch_together(&mut self, condition: Value, edges: [Block; 2], restart: Block) {
        let other = self.b.new_block();
        let all = self.is_surely(condition, true);
        self.b.branch(all, edges[0], other);
        self.b.block = other;
        let none = self.is_surely(condition, false);
        self.b.branch(none, edges[1], restart);
    }

    pub(super) fn barrier(&mut self, scope: Scope) {
        // A sub-group is one vector, so it is always together.
        if scope > Scope::SubGroup && self.version.suspends {
            suspend::pause(&mut self.b, suspend::BARRIER);
        } else if self.tile.vectors() > 8 {
            // LLVM would carry all that was stored into the next stretch, in more registers than there are.
            self.b.emit(Op::Fence { order: Ordering::AcqRel, scope }, Type::VOID, &[]);
        }
    }
}
