//! What the vectoriser learns of the code of one work-item.

pub mod address;
pub mod counter;
pub mod groups;
pub mod nest;
pub mod polling;
pub mod provenance;
pub mod range;
pub mod schedule;
pub mod shape;
mod slope;
pub mod table;
mod transfer;
pub mod turns;

use cranelift_entity::{EntitySet, SecondaryMap};
use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{BinaryOp, Block, Function, Op, Terminator, Value};

use crate::Error;
use crate::setup::Tile;
use nest::Nest;
use range::Ranges;
use schedule::Schedule;
use shape::{Lanes, Shape};

const SHORT_LOOP: f32 = 40.0;

/// How one function runs for one tile.
pub struct Analysis<'f> {
    pub function: &'f Function,
    pub tile: Tile,
    pub cfg: Cfg,
    pub nest: Nest,
    pub ranges: Ranges,
    pub schedule: Schedule,
    shapes: SecondaryMap<Value, Option<Shape>>,
    slopes: SecondaryMap<Value, slope::Known>,
    /// The values that addresses are computed from. Only their strides are worth a guess.
    in_addresses: EntitySet<Value>,
    /// Values that are affine only when a check of their own says so.
    pub speculated: EntitySet<Value>,
    /// Blocks before which nothing has had an effect, so that the batch can still start again in other code.
    pub restartable: EntitySet<Block>,
    /// Blocks whose branch is taken as uniform, restarting when the lanes disagree.
    pub coherent: EntitySet<Block>,
    pub uses: SecondaryMap<Value, u32>,
    /// Values whose promises about overflow hold for every work-item that computes them.
    pub keeps_promises: EntitySet<Value>,
}

/// What is known of a function from outside.
pub struct Inputs<'a> {
    pub tile: Tile,
    /// Parameters past the end are uniform.
    pub params: &'a [Shape],
    pub limits: &'a range::Limits,
    pub may_restart: bool,
}

impl<'f> Analysis<'f> {
    pub fn new(function: &'f Function, inputs: &Inputs) -> Result<Analysis<'f>, Error> {
        let cfg = Cfg::new(function);
        let nest = Nest::new(function, &cfg)?;
        let mut analysis = Analysis {
            function,
            tile: inputs.tile,
            ranges: Ranges::new(function, &cfg, inputs.tile, inputs.limits),
            schedule: Schedule::new(function, &nest, |_| false),
            shapes: SecondaryMap::new(),
            slopes: SecondaryMap::new(),
            in_addresses: address::ingredients(function),
            speculated: EntitySet::new(),
            restartable: EntitySet::new(),
            coherent: EntitySet::new(),
            uses: count_uses(function),
            keeps_promises: never_poison(function),
            cfg,
            nest,
        };
        for (&param, &shape) in function.params.iter().zip(inputs.params) {
            analysis.shapes[param] = Some(shape);
        }
        if inputs.may_restart {
            analysis.restartable.extend(analysis.cfg.order.iter().copied());
            analysis.follow_effects();
        }
        analysis.solve();
        analysis.find_slopes();
        Ok(analysis)
    }

    pub fn shape(&self, value: Value) -> Shape {
        self.shapes[value].unwrap_or(Shape::UNIFORM)
    }

    /// Shapes make branches divergent, and divergent branches make phis vary. Only phis remember, and they
    /// only rise, so this ends.
    fn solve(&mut self) {
        let f = self.function;
        loop {
            while self.propagate() {}
            let mut coherent = EntitySet::new();
            let mut divergent = EntitySet::new();
            for &block in &self.cfg.order {
                let Terminator::Branch(condition, [yes, no]) = f[block].terminator else { continue };
                if yes == no || self.shape(condition) == Shape::UNIFORM {
                    continue;
                }
                let is_guard = self.restartable.contains(block)
                    && self.is_asked_seldom(block)
                    && !f[block].insts.iter().any(|&value| f[value].op.has_effect())
                    && self.is_edge_test(condition, 8);
                if is_guard {
                    coherent.insert(block)
                } else {
                    divergent.insert(block)
                };
            }
            self.coherent = coherent;
            self.schedule = Schedule::new(f, &self.nest, |block| divergent.contains(block));
            if !(self.propagate() | self.follow_effects()) {
                return;
            }
        }
    }

    /// Rules out restarts wherever the schedule can lead after an effect; tells whether that was news.
    fn follow_effects(&mut self) -> bool {
        let (f, before) = (self.function, self.restartable.iter().count());
        let has_effect = |block: Block| f[block].insts.iter().any(|&value| f[value].op.has_effect());
        let is_late = |&block: &Block| before > 0 && (!self.restartable.contains(block) || has_effect(block));
        let mut work: Vec<Block> = self.cfg.order.iter().copied().filter(is_late).collect();
        while let Some(block) = work.pop() {
            let waiting = self.nest.enclosing(block).flat_map(|(index, place)| {
                let nodes = &self.nest.levels[index].nodes;
                // In a loop the others also go round again.
                let again = (index > 0 && self.schedule.levels[index].is_divergent).then_some(nodes[0]);
                self.schedule.levels[index].steps[place]
                    .waiting
                    .iter()
                    .filter_map(|&place| nodes.get(place).copied())
                    .chain(again)
            });
            let next: Vec<Block> = f[block].terminator.successors().into_iter().chain(waiting).collect();
            work.extend(next.into_iter().filter(|&next| self.restartable.remove(next)));
        }
        self.restartable.iter().count() < before
    }

    /// One sweep; tells whether a phi rose.
    fn propagate(&mut self) -> bool {
        let f = self.function;
        let mut rose = false;
        for index in 0..self.cfg.order.len() {
            let block = self.cfg.order[index];
            for &value in &f[block].insts {
                if let Op::Phi(_) = f[value].op {
                    let known = |&arg: &Value| {
                        if f[arg].op.is_floating() { Some(self.shape(arg)) } else { self.shapes[arg] }
                    };
                    let defined = f[value].args.iter().filter(|&&arg| f[arg].op != Op::Undef);
                    let mut shape = defined.filter_map(known).chain(self.shapes[value]).reduce(Shape::join);
                    if self.schedule.merges(block) {
                        shape = Some(Shape::varying(self.tile));
                    }
                    let shape = shape.or(Some(Shape::UNIFORM));
                    rose |= self.shapes[value] != shape;
                    self.shapes[value] = shape;
                } else {
                    let (shape, speculated) = self.transfer(value);
                    self.shapes[value] = Some(shape);
                    if speculated {
                        self.speculated.insert(value)
                    } else {
                        self.speculated.remove(value)
                    };
                }
            }
        }
        rose
    }

    /// Whether a branch leaves no loop and stands in short ones only, as the bounds checks of a stencil do.
    /// In a long loop nearly every batch would see its lanes disagree once.
    fn is_asked_seldom(&self, block: Block) -> bool {
        let (f, nest) = (self.function, &self.nest);
        nest.enclosing(block).filter(|&(index, _)| index > 0).all(|(index, _)| {
            let level = &nest.levels[index];
            let trips = counter::trip_count(f, level.nodes[0], level.nodes[level.nodes.len() - 1]);
            trips.is_some_and(|trips| trips <= SHORT_LOOP)
                && !f[block].terminator.successors().iter().any(|&next| level.exit == Some(next))
        })
    }

    /// Whether lanes leave some loop at times that their ids alone do not tell.
    pub fn has_uneven_loop(&self) -> bool {
        let f = self.function;
        let mut loops =
            self.nest.levels.iter().zip(&self.schedule.levels).filter(|level| level.1.is_divergent);
        loops.any(|(level, schedule)| {
            let may_exit = |&block: &Block| {
                level.exit.is_some_and(|exit| f[block].terminator.successors().contains(&exit))
            };
            level.nodes.iter().zip(&schedule.steps).filter(|node| may_exit(node.0)).any(|(&block, step)| {
                let follows_ids = f[block].terminator.operand().is_none_or(|test| self.is_edge_test(test, 8));
                !(follows_ids && step.waiting.is_empty())
            })
        })
    }

    /// Whether a condition only compares ids with bounds, so that few batches see both answers.
    fn is_edge_test(&self, condition: Value, depth: u32) -> bool {
        let inst = &self.function[condition];
        match inst.op {
            _ if self.shape(condition) == Shape::UNIFORM => true,
            _ if depth == 0 => false,
            Op::ICmp(_) => inst.args.iter().all(|&arg| self.follows_ids(arg, depth)),
            Op::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) | Op::Select | Op::Unary(_) => {
                inst.args.iter().all(|&arg| self.is_edge_test(arg, depth - 1))
            }
            _ => false,
        }
    }

    fn follows_ids(&self, value: Value, depth: u32) -> bool {
        let inst = &self.function[value];
        let shape = self.shape(value);
        let follow = || depth > 0 && inst.args.iter().all(|&arg| self.follows_ids(arg, depth - 1));
        match inst.op {
            _ if shape == Shape::UNIFORM || matches!(shape.lanes, Lanes::Affine(_)) => true,
            Op::Query(_) => true,
            Op::Cast(_) | Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl) => {
                follow()
            }
            // LLVM joins sign tests of several ids with an `or`.
            Op::Binary(BinaryOp::Or | BinaryOp::SMin | BinaryOp::SMax | BinaryOp::UMin | BinaryOp::UMax) => {
                follow()
            }
            _ => false,
        }
    }
}

/// The values that lead to an address or a branch of their own block. Any other may have been hoisted above the
/// test that guards its use, and then overflows freely in the work-items that fail that test.
fn never_poison(f: &Function) -> EntitySet<Value> {
    let (mut found, mut needed_in) = (EntitySet::new(), SecondaryMap::<Value, Option<Block>>::new());
    for (block, data) in f.blocks.iter() {
        if let Terminator::Branch(condition, _) = data.terminator {
            needed_in[condition] = Some(block);
        }
        for &value in data.insts.iter().rev() {
            let needed = match f[value].op {
                Op::Load(_) | Op::Store(_) | Op::Atomic { .. } => &f[value].args[..1],
                Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::PtrAdd if needed_in[value] == Some(block) => {
                    found.insert(value);
                    &f[value].args[..]
                }
                _ => continue,
            };
            needed.iter().for_each(|&arg| needed_in[arg] = Some(block));
        }
    }
    found
}

pub fn count_uses(f: &Function) -> SecondaryMap<Value, u32> {
    let mut uses = SecondaryMap::new();
    let operands = f.insts().flat_map(|value| f[value].args.iter().copied());
    for operand in operands.chain(f.blocks.values().filter_map(|block| block.terminator.operand())) {
        uses[operand] += 1;
    }
    uses
}
