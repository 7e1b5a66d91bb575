//! Assignments and control flow.

use super::{Context, Generator, Role};
use crate::ast::{Binary::*, Spread::*, *};
use crate::types::{Scalar, Type};

const DEEPEST: usize = 4;
const DEEPEST_LOOP: usize = 2;

impl Generator {
    pub(super) fn block(&mut self, context: Context) -> Vec<Stmt> {
        (0..self.rng.usize(1..4)).flat_map(|_| self.statement(context)).collect()
    }

    pub(super) fn statement(&mut self, context: Context) -> Vec<Stmt> {
        self.budget = self.budget.saturating_sub(1);
        let nests = self.budget > 0 && context.depth < DEEPEST;
        loop {
            let statements = match self.rng.u32(..44) {
                0..12 => self.assignment(context).map(|statement| vec![statement]),
                12..14 => {
                    let ty = self.number_type();
                    let value = self.value(&ty, Item, 2);
                    Some(vec![self.observe(value)])
                }
                14..19 if nests => Some(vec![self.branch(context)]),
                19..24 if nests && context.loops < DEEPEST_LOOP => Some(self.any_loop(context)),
                24..26 if nests && self.features.jumps => Some(vec![self.switch(context)]),
                26 if nests && self.features.jumps => Some(self.skippable(context)),
                27 if nests && self.features.jumps && context.loops < DEEPEST_LOOP => {
                    Some(self.maze(context))
                }
                28..31 => self.leave(context).map(|statement| vec![statement]),
                31 if self.features.records => self.record_copy().map(|statement| vec![statement]),
                32 if self.features.pointers => self.repoint().map(|statement| vec![statement]),
                33..35 if nests && self.features.calls => self.call(context),
                35..37 if self.features.atomics => self.atomic(),
                37..42 if self.features.barriers && context.together == WorkGroup => self.group_work(context),
                42..44 => self.collective(context),
                _ => None,
            };
            if let Some(statements) = statements {
                return statements;
            }
        }
    }

    fn assignment(&mut self, context: Context) -> Option<Stmt> {
        let (target, spread) = self.target(context.together)?;
        Some(self.assignment_to(target, spread))
    }

    pub(super) fn assignment_to(&mut self, target: Expr, spread: Spread) -> Stmt {
        let (ty, depth) = (target.ty.clone(), self.rng.usize(..4));
        match self.rng.u32(..10) {
            0..3 => Stmt::update(target, self.operator(ty.scalar()), self.right_operand(&ty, spread, depth)),
            3 if ty.is_scalar() => Stmt::update(target, self.pick(&[Add, Sub]), Expr::int(1)),
            4 if ty.is_scalar() => Stmt::assign(target, self.integer(spread, depth)),
            _ => Stmt::assign(target, self.value(&ty, spread, depth)),
        }
    }

    fn record_copy(&mut self) -> Option<Stmt> {
        let target = self.record(None, true)?;
        let value = self.record_value(&target.ty);
        Some(Stmt::assign(target, value))
    }

    pub(super) fn record_value(&mut self, ty: &Type) -> Expr {
        if let Some(place) = self.record(Some(ty), false).filter(|_| self.chance(70)) {
            return place;
        }
        let mut literal = self.literal(ty);
        for part in literal.args.iter_mut().filter(|part| part.ty.is_number()) {
            *part = self.value(&part.ty, Item, 1);
        }
        literal
    }

    fn repoint(&mut self) -> Option<Stmt> {
        let source = self.source(|source| {
            source.spread == Item && matches!(source.role, Role::Window(_) | Role::Table(_))
        })?;
        let ty = &source.variable.ty;
        let mut value = self.pointer_like(ty, &source.role)?;
        if self.chance(40) {
            value = Expr::new(
                Op::Conditional,
                ty.clone(),
                [self.condition(Item, 1), value, source.variable.clone()],
            );
        }
        Some(Stmt::assign(source.variable, value))
    }

    fn branch(&mut self, context: Context) -> Stmt {
        let spread = self.spread(context.together);
        let (condition, inner) = (self.condition(spread, 2), context.inside(spread));
        let bodies = [self.block(inner), if self.chance(40) { self.block(inner) } else { Vec::new() }];
        Stmt::new(Kind::If, [condition]).around(bodies)
    }

    /// `for (i = start; i < end; i += step)`, with `i` on offer inside.
    pub(super) fn count(
        &mut self,
        start: Expr,
        end: Expr,
        step: Expr,
        spread: Spread,
        body: impl FnOnce(&mut Self, Expr) -> Vec<Stmt>,
    ) -> Vec<Stmt> {
        self.counted(start, (Lt, end), (Add, step), spread, body)
    }

    pub(super) fn counted(
        &mut self,
        start: Expr,
        (comparison, end): (Binary, Expr),
        (op, step): (Binary, Expr),
        spread: Spread,
        body: impl FnOnce(&mut Self, Expr) -> Vec<Stmt>,
    ) -> Vec<Stmt> {
        let ty = self.index_type();
        let counter = self.local("i#", ty);
        self.offer(&counter, Role::Small, spread);
        let body = body(self, counter.clone());
        self.scope.sources.retain(|source| source.variable != counter);
        let repeat = Stmt::new(Kind::For, [counter.clone().with(comparison, end)]);
        vec![
            Stmt::assign(counter.clone(), start),
            repeat.around([body, vec![Stmt::update(counter, op, step)]]),
        ]
    }

    /// A number of turns, from 0 to 7.
    pub(super) fn turns(&mut self, spread: Spread) -> Expr {
        match self.rng.u32(..4) {
            0 => Expr::int(self.rng.usize(1..6)),
            1 => self.integer(spread, 1).with(And, Expr::int(3)),
            _ => self.index(spread, 1).with(And, Expr::int(self.pick(&[3, 7]))),
        }
    }

    fn any_loop(&mut self, context: Context) -> Vec<Stmt> {
        // The header may be shared by more work-items than take every turn, since some may leave early.
        let header = self.spread(WorkGroup);
        let spread = if self.chance(70) { header } else { Item }.max(context.together);
        let inner = Context { leaves: Some(spread), loops: context.loops + 1, ..context.inside(spread) };
        let body = |this: &mut Self, _| this.block(inner);
        let (turns, one) = (self.turns(header), Expr::int(1));
        match self.rng.u32(..8) {
            0 => self.counted(turns, (Gt, Expr::int(0)), (Sub, one), header, body),
            1 => self.counted(one.clone(), (Le, turns.with(Mul, Expr::int(3))), (Shl, one), header, body),
            2 if spread == Item => {
                let items: usize = self.program.grid.global.iter().product();
                let end = Expr::int(self.rng.usize(1..3 * items + 2));
                self.count(self.me(), end, Expr::int(items), Item, body)
            }
            3 | 4 => {
                let (fuel, mut statements) = self.fuel(turns);
                let (condition, mut body) =
                    (self.condition(header, 1), vec![Stmt::update(fuel.clone(), Sub, one)]);
                body.extend(self.block(inner));
                let condition = fuel.with(Gt, Expr::int(0)).with(Both, condition);
                statements.push(match self.chance(50) {
                    true => Stmt::new(Kind::For, [condition]).around([body, Vec::new()]),
                    false => Stmt::new(Kind::DoWhile, [condition]).around([body]),
                });
                statements
            }
            5 => {
                let start = self.index(header, 0);
                let step = Expr::int(self.rng.usize(1..4));
                self.count(start.clone(), start.with(Add, turns), step, header, body)
            }
            _ => self.count(Expr::int(0), turns, one, header, body),
        }
    }

    fn fuel(&mut self, turns: Expr) -> (Expr, Vec<Stmt>) {
        let fuel = self.local("fuel#", Scalar::Int);
        (fuel.clone(), vec![Stmt::assign(fuel, turns)])
    }

    fn switch(&mut self, context: Context) -> Stmt {
        let spread = self.spread(context.together);
        let selector = self.index(spread, 2).with(And, Expr::int(7));
        let mut labels: Vec<_> = (0..8).map(Some).chain([None]).collect();
        self.rng.shuffle(&mut labels);
        labels.truncate(self.rng.usize(1..6));
        let inner = context.inside(spread);
        // A `continue` in here leaves more than the switch.
        let inner = Context { leaves: context.leaves.map(|leaves| leaves.min(inner.together)), ..inner };
        let body = |this: &mut Self| {
            let mut body = if this.chance(85) { this.statement(inner) } else { Vec::new() };
            body.extend(this.chance(70).then(|| Stmt::new(Kind::Break, [])));
            body
        };
        let bodies: Vec<_> = labels.iter().map(|_| body(self)).collect();
        Stmt::new(Kind::Switch(labels), [selector]).around(bodies)
    }

    fn label(&mut self) -> usize {
        self.labels += 1;
        self.labels
    }

    /// Statements and a label after them, to which any of them may jump.
    fn skippable(&mut self, context: Context) -> Vec<Stmt> {
        let (label, spread) = (self.label(), self.spread(context.together));
        let inner = Context { exit: Some((label, spread)), ..context.inside(spread) };
        let mut statements = self.block(inner);
        let position = if self.chance(50) { 0 } else { statements.len() };
        statements
            .insert(position, Stmt::when(self.condition(spread, 1), vec![Stmt::new(Kind::Goto(label), [])]));
        statements.extend(self.statement(inner));
        statements.push(Stmt::new(Kind::Label(label), []));
        statements
    }

    /// Labelled statements that jump to each other in any order, so that loops have several entries.
    fn maze(&mut self, context: Context) -> Vec<Stmt> {
        let spread = self.spread(context.together);
        let inner = Context { loops: context.loops + 1, ..context.inside(spread) };
        let labels: Vec<_> = (0..self.rng.usize(1..4)).map(|_| self.label()).collect();
        let turns = self.turns(spread);
        let (fuel, mut statements) = self.fuel(turns);
        let jump = |this: &mut Self| {
            let condition = fuel.clone().with(Gt, Expr::int(0)).with(Both, this.condition(spread, 1));
            let goto = Stmt::new(Kind::Goto(this.pick(&labels)), []);
            Stmt::when(condition, vec![Stmt::update(fuel.clone(), Sub, Expr::int(1)), goto])
        };
        statements.push(jump(self));
        for &label in &labels {
            statements.push(Stmt::new(Kind::Label(label), []));
            statements.extend(self.statement(inner));
            statements.push(jump(self));
        }
        statements
    }

    /// A conditional `break`, `continue`, `goto` or `return`.
    fn leave(&mut self, context: Context) -> Option<Stmt> {
        let (allowed, exit) = match self.rng.u32(..8) {
            0..3 => (context.leaves?, vec![Stmt::new(Kind::Break, [])]),
            3..5 => (context.leaves?, vec![Stmt::new(Kind::Continue, [])]),
            5..7 => context.exit.map(|(label, spread)| (spread, vec![Stmt::new(Kind::Goto(label), [])]))?,
            _ => (context.returns, self.exit()),
        };
        if context.together > allowed {
            return None;
        }
        // Two conditions keep most work-items going, so that what follows is tested too.
        let condition = self.condition(allowed, 0).with(Both, self.condition(allowed, 1));
        let mut body: Vec<_> =
            self.assignment(context.inside(allowed)).filter(|_| self.chance(40)).into_iter().collect();
        body.extend(exit);
        Some(Stmt::when(condition, body))
    }

    pub(super) fn exit(&mut self) -> Vec<Stmt> {
        let result = self.scope.function.result.map(|id| self.program.variables[id].ty.clone());
        let value =
            result.map(|ty| if ty.is_number() { self.value(&ty, Item, 2) } else { self.record_value(&ty) });
        let mut statements = self.scope.epilogue.clone();
        statements.push(Stmt::new(Kind::Return, Vec::from_iter(value)));
        statements
    }
}
