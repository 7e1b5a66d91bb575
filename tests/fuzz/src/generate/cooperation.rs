//! Barriers, local memory, collective functions and atomics.
//!
//! Anyone may read a local array, except between two barriers that enclose a phase of writing it.

use super::place::space_of;
use super::{Context, Generator, Order, Role, Share, Source};
use crate::ast::{Binary::*, Spread::*, *};
use crate::case::Argument;
use crate::types::{Scalar, Space, Type};

impl Generator {
    fn lid_and_size(&self) -> (Expr, Expr) {
        self.scope.lid.clone().zip(self.scope.group_size.clone()).expect("the kernel knows of groups")
    }

    fn group_items(&self) -> usize {
        self.program.grid.local.iter().product()
    }

    fn barrier(&mut self) -> Stmt {
        Stmt::new(Kind::Barrier { global: self.chance(20) }, [])
    }

    /// Declares the kernel's local arrays, and fills them.
    pub(super) fn local_arrays(&mut self) -> Vec<Stmt> {
        let (lid, size) = self.lid_and_size();
        let (mut statements, mut arrays) = (Vec::new(), Vec::new());
        for _ in 0..self.rng.usize(1..3) {
            let element = if self.chance(40) { Scalar::Uint.into() } else { self.data_type(1) };
            let each = if element.size() <= 16 { self.pick(&[1, 1, 2, 3]) } else { 1 };
            let len = self.group_items() * each + self.pick(&[0, 0, 2]);
            let element = if element.size() * len > 8192 { Scalar::Ushort.into() } else { element };
            let array = if self.chance(35) {
                self.program.arguments.push(Argument::Local(element.size() * len));
                self.parameter("tile#", element.pointer(Space::Local))
            } else {
                let (id, array) = self.variable("tile#", element.array(len), Space::Local);
                self.scope.function.locals.push(id);
                array
            };
            statements.extend(self.count(lid.clone(), Expr::int(len), size.clone(), Item, |this, i| {
                let value = if element.is_number() {
                    this.value(&element, Item, 1)
                } else {
                    this.record_value(&element)
                };
                vec![Stmt::assign(array.clone().at(i, None), value)]
            }));
            arrays.push((array, len));
        }
        arrays.iter().for_each(|(array, len)| self.offer(array, Role::Table(*len), WorkGroup));
        statements.push(self.barrier());
        statements
    }

    pub(super) fn group_work(&mut self, context: Context) -> Option<Vec<Stmt>> {
        if self.chance(20) {
            return Some(vec![self.barrier()]);
        }
        if self.chance(10) {
            return self.read_neighbours();
        }
        let is_tile = |source: &Source| {
            source.spread == WorkGroup && space_of(&source.variable, &self.program) == Space::Local
        };
        let tiles: Vec<_> = self.scope.sources.iter().filter(|source| is_tile(source)).cloned().collect();
        let tile = self.rng.choice(tiles)?;
        let Role::Table(len) = tile.role else { return None };
        let element = tile.variable.ty.element().clone();
        let mut statements = vec![self.barrier()];
        match self.rng.u32(..10) {
            0..2 if element.is_number() => statements.extend(self.tree_reduction(&tile.variable)),
            2 if element.is_number() => statements.extend(self.doubling_scan(&tile.variable)),
            3 | 4 if element == Scalar::Uint.into() => {
                let role = Role::Counters(len, self.commuting_atomic());
                statements.extend(self.phase(&tile, role, context, Self::count_in));
            }
            5 => {
                let leader = self.lid_and_size().0.with(Eq, Expr::int(0));
                let alone = self.phase(&tile, Role::Window(len), context.inside(Item), Self::write_to);
                statements.push(Stmt::when(leader, alone));
            }
            _ => {
                let share = self.share(self.group_items());
                let each = share.each.min(len / share.owners);
                let share = Share { each, skip: share.skip.min(len - each * share.owners), ..share };
                statements.extend(self.phase(&tile, Role::Owned(share), context, Self::write_to));
            }
        }
        statements.push(self.barrier());
        let element = self.element(&tile, 1, Item, 2)?;
        let seen = self.leaf(element, Item, 1);
        statements.push(self.observe(seen));
        Some(statements)
    }

    fn write_to(&mut self, source: &Source) -> Stmt {
        let target = self.target_in(source);
        self.assignment_to(target, Item)
    }

    /// Statements during which a source has another role.
    fn phase(
        &mut self,
        source: &Source,
        role: Role,
        context: Context,
        first: fn(&mut Self, &Source) -> Stmt,
    ) -> Vec<Stmt> {
        let (before, helpers) = (self.scope.sources.clone(), std::mem::take(&mut self.scope.helpers));
        let changed = Source { role, spread: Item, ..source.clone() };
        self.scope.sources.retain(|other| other.variable != source.variable);
        self.scope.sources.push(changed.clone());
        let mut statements = vec![first(self, &changed)];
        if self.budget > 0 && self.chance(50) {
            let inner = context.inside(context.together);
            statements.extend(self.statement(Context { leaves: None, exit: None, ..inner }));
        }
        (self.scope.sources, self.scope.helpers) = (before, helpers);
        statements
    }

    /// Reads, between barriers, what others of the group have written to global memory.
    fn read_neighbours(&mut self) -> Option<Vec<Stmt>> {
        let (lid, size) = self.lid_and_size();
        let simple =
            |role: &Role| matches!(role, Role::Owned(Share { each: 1, skip: 0, order: Order::Blocked, .. }));
        let source =
            self.source(|source| simple(&source.role)).filter(|_| self.program.grid.dimensions == 1)?;
        let mut index = self.index(Item, 1).cast(Scalar::Uint).with(Rem, size);
        if space_of(&source.variable, &self.program) == Space::Global {
            index = self.me().with(Sub, lid).with(Add, index);
        }
        let seen = self.leaf(source.variable.at(index, None), Item, 0);
        let barrier = Stmt::new(Kind::Barrier { global: true }, []);
        Some(vec![barrier.clone(), self.observe(seen), barrier])
    }

    fn tree_reduction(&mut self, tile: &Expr) -> Vec<Stmt> {
        let ((lid, size), one) = (self.lid_and_size(), Expr::int(1));
        let (op, barrier) = (self.operator(tile.ty.element().scalar()), self.barrier());
        let halves = self.chance(65);
        let step = |this: &mut Self, stride: Expr| {
            let takes_part = match halves {
                true => lid.clone().with(Lt, stride.clone()),
                false => lid.clone().with(Rem, stride.clone().with(Mul, Expr::int(2))).with(Eq, Expr::int(0)),
            };
            let partner = lid.clone().with(Add, stride);
            let has_partner = partner.clone().with(Lt, size.clone());
            let condition =
                if halves && this.chance(70) { takes_part } else { takes_part.with(Both, has_partner) };
            let update = Stmt::update(tile.clone().at(lid.clone(), None), op, tile.clone().at(partner, None));
            let mut body = vec![Stmt::when(condition, vec![update])];
            body.insert(this.rng.usize(..2), barrier);
            body
        };
        match halves {
            true => self.counted(
                size.clone().with(Div, Expr::int(2)),
                (Gt, Expr::int(0)),
                (Shr, one),
                WorkGroup,
                step,
            ),
            false => self.counted(one, (Lt, size.clone()), (Mul, Expr::int(2)), WorkGroup, step),
        }
    }

    fn doubling_scan(&mut self, tile: &Expr) -> Vec<Stmt> {
        let (lid, size) = self.lid_and_size();
        let carried = self.local("carried#", tile.ty.element().clone());
        self.counted(Expr::int(1), (Lt, size), (Shl, Expr::int(1)), WorkGroup, |this, distance| {
            let has_partner = lid.clone().with(Ge, distance.clone());
            let take = Stmt::assign(carried.clone(), tile.clone().at(lid.clone().with(Sub, distance), None));
            let add = Stmt::update(tile.clone().at(lid, None), Add, carried);
            vec![
                Stmt::when(has_partner.clone(), vec![take]),
                this.barrier(),
                Stmt::when(has_partner, vec![add]),
                this.barrier(),
            ]
        })
    }

    pub(super) fn collective(&mut self, context: Context) -> Option<Vec<Stmt>> {
        use Collective::*;
        let scope = match self.program.sub_group_size.is_some() {
            true if context.together <= SubGroup && self.chance(80) => SubGroup,
            _ if context.together == WorkGroup && self.features.barriers && self.features.modern => WorkGroup,
            _ => return None,
        };
        let op = self.pick(&[
            ReduceAdd,
            ReduceMin,
            ReduceMax,
            ScanInclusiveAdd,
            ScanInclusiveMax,
            ScanExclusiveAdd,
            ScanExclusiveMin,
            Broadcast,
            Shuffle,
            Any,
            All,
        ]);
        let mut ty = self.pick(&[Scalar::Int, Scalar::Uint, Scalar::Long, Scalar::Ulong]);
        match op {
            Shuffle if scope == WorkGroup => return None,
            Broadcast if scope == WorkGroup && self.program.grid.dimensions > 1 => return None,
            ReduceAdd | ScanInclusiveAdd | ScanExclusiveAdd => ty = ty.unsigned(),
            Any | All => ty = Scalar::Int,
            _ => {}
        }
        let spread = self.spread(WorkGroup);
        let mut args = vec![if matches!(op, Any | All) {
            self.condition(spread, 1).cast(ty)
        } else {
            self.value(&ty.into(), spread, 2)
        }];
        if matches!(op, Broadcast | Shuffle) {
            let members =
                Expr::query(if scope == SubGroup { Query::SubGroupSize } else { Query::LocalSize }, 0);
            let lane = self.index(if op == Shuffle { Item } else { scope }, 1);
            args.push(lane.cast(members.ty.clone()).with(Rem, members));
        }
        let (result, observe) = self.result_variable(ty.into());
        let mut statements =
            vec![Stmt::new(Kind::Collective(scope, op), args).into_place(result.clone()), observe];
        if matches!(op, Any | All | ReduceMax | Broadcast) && context.depth < 3 && self.chance(40) {
            // All who took part have one result, so they may branch on it and meet again.
            statements.push(Stmt::when(result.with(And, Expr::int(1)), self.block(context.inside(scope))));
        }
        Some(statements)
    }

    pub(super) fn commuting_atomic(&mut self) -> Atomic {
        use Atomic::*;
        self.pick(&[Add, Add, Add, Inc, Inc, Min, Max, And, Or, Xor])
    }

    pub(super) fn atomic(&mut self) -> Option<Vec<Stmt>> {
        if self.chance(25) {
            return self.atomic_on_own_element();
        }
        let source = self.source(|source| matches!(source.role, Role::Counters(..)))?;
        Some(vec![self.count_in(&source)])
    }

    fn count_in(&mut self, source: &Source) -> Stmt {
        let Role::Counters(len, op) = source.role else { unreachable!("the source holds counters") };
        let ty = source.variable.ty.element().clone();
        if op == Atomic::Inc && len == 2 && ty == Scalar::Uint.into() {
            return Stmt::new(
                Kind::Ticket,
                [0, 1].map(|index| self.address(source.variable.clone().at(Expr::int(index), None))),
            );
        }
        let spread = self.spread(WorkGroup);
        let counter = self.element(source, 1, spread, 2).expect("there is a counter");
        let op = if op == Atomic::Add && self.chance(30) { Atomic::Sub } else { op };
        self.atomic_at(counter, op)
    }

    fn atomic_on_own_element(&mut self) -> Option<Vec<Stmt>> {
        let source = self.source(|source| matches!(source.role, Role::Owned(_)))?;
        let is_word = |ty: &Type| [Scalar::Int.into(), Scalar::Uint.into()].contains(ty);
        let place = self.element(&source, 1, Item, 1).filter(|place| is_word(&place.ty))?;
        let (result, observe) = self.result_variable(place.ty.clone());
        let op = if self.chance(50) {
            self.commuting_atomic()
        } else {
            self.pick(&[Atomic::Xchg, Atomic::Cmpxchg])
        };
        Some(vec![self.atomic_at(place, op).into_place(result), observe])
    }

    fn atomic_at(&mut self, place: Expr, op: Atomic) -> Stmt {
        let (ty, spread) = (place.ty.clone(), self.spread(WorkGroup));
        let mut args = vec![self.address(place)];
        let operands = match op {
            Atomic::Inc => 0,
            Atomic::Cmpxchg => 2,
            _ => 1,
        };
        args.extend((0..operands).map(|_| self.value(&ty, spread, 1)));
        let explicit = self.features.modern && operands == 1 && op != Atomic::Xchg && self.chance(50);
        Stmt::new(Kind::Atomic { op, explicit }, args)
    }
}
