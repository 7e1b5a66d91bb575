//! The launch, the kernel's parameters, and what begins and ends a function.

use super::{Context, Generator, Order, Role, Share};
use crate::ast::{Binary::*, Query::*, Spread::*, *};
use crate::case::{Argument, Buffer, Fill, Grid};
use crate::types::{Scalar, Space, Type};

/// Sub-buffers start at multiples of this, which suits every driver.
const ALIGNMENT: usize = 128;
const MOST_ITEMS: usize = 640;

impl Generator {
    pub(super) fn program(mut self) -> Program {
        self.program.standard = if self.features.modern { self.pick(&["CL2.0", "CL3.0"]) } else { "CL1.2" };
        if self.features.modern && self.features.groups && self.chance(40) {
            self.program.sub_group_size = Some(self.pick(&[4, 8, 8, 16, 16, 32]));
        }
        self.program.grid = self.grid();
        self.program.rehearses = self.chance(25);
        let items: usize = self.program.grid.global.iter().product();

        let mut body = self.ids();
        let hash_type = self.pick(&[Scalar::Uint, Scalar::Ulong]);
        let (out, _) = self.buffer(hash_type.into(), items, Space::Global);
        self.buffers(items);
        self.values();
        let hash = self.local("hash", hash_type);
        body.push(Stmt::assign(hash.clone(), Expr::int(1)));
        self.scope.epilogue = vec![Stmt::assign(out.at(self.me(), None), hash.clone())];
        self.scope.hash = Some(hash);
        if self.features.barriers {
            body.extend(self.local_arrays());
        }

        let idle = self.rng.usize(..items.min(20));
        let count = self.small_parameter("n", items - idle);
        let inside = self.me().with(Lt, count);
        let meets = self.features.barriers || self.program.sub_group_size.is_some();
        if meets {
            body.extend(self.variables(WorkGroup));
            body.extend(self.rest_of_budget(Context::new(WorkGroup, WorkGroup)));
            self.budget = 3;
        }
        let guard = self.rng.u32(..3);
        let mut tail = if meets { Vec::new() } else { self.variables(WorkGroup) };
        tail.extend(self.rest_of_budget(Context::new(if meets { Item } else { WorkGroup }, Item)));
        if self.features.formulae {
            tail.extend(self.formulae(items));
        }
        tail.extend(self.observe_all());
        tail.extend(self.scope.epilogue.clone());
        match guard {
            0 => tail = vec![Stmt::when(inside, tail)],
            1 => body.push(Stmt::when(
                Expr::new(Op::Not, Scalar::Int, [inside]),
                vec![Stmt::new(Kind::Return, [])],
            )),
            _ => {}
        }
        body.extend(tail);
        self.program.functions.push(Function { body, ..self.scope.function });
        self.program
    }

    fn rest_of_budget(&mut self, context: Context) -> Vec<Stmt> {
        let mut statements = Vec::new();
        while self.budget > 0 {
            statements.extend(self.statement(context));
        }
        statements
    }

    fn grid(&mut self) -> Grid {
        let dimensions = self.pick(&[1, 1, 1, 2, 2, 3]);
        let sizes: &[usize] = match dimensions {
            1 => &[1, 2, 3, 7, 8, 13, 16, 17, 24, 31, 32, 33, 48, 64, 64, 65, 100, 128, 129, 256],
            2 => &[1, 2, 3, 4, 5, 8, 8, 16, 16, 17, 32],
            _ => &[1, 1, 2, 3, 4, 4, 8, 16],
        };
        let any_group = !self.features.groups && self.chance(60);
        let (uneven, shifted) = (any_group || self.features.modern && self.chance(30), self.chance(20));
        loop {
            let mut grid = Grid { dimensions, global: [1; 3], local: [1; 3], offset: [0; 3], any_group };
            for axis in 0..dimensions {
                grid.local[axis] = self.pick(sizes);
                let groups = if grid.local[axis] < 8 && self.chance(40) {
                    self.rng.usize(4..24)
                } else {
                    self.rng.usize(1..4)
                };
                let partial = if uneven { self.rng.usize(..grid.local[axis]) } else { 0 };
                grid.global[axis] = grid.local[axis] * groups + partial;
                grid.offset[axis] = if shifted { self.pick(&[0, 1, 5, 16, 250, 65530]) } else { 0 };
            }
            if grid.global.iter().product::<usize>() <= MOST_ITEMS {
                return grid;
            }
        }
    }

    fn ids(&mut self) -> Vec<Stmt> {
        let grid = self.program.grid;
        let ty = self.index_type();
        let mut statements = Vec::new();
        let mut define = |this: &mut Self, name: &str, value: Expr, spread| {
            let variable = this.local(name, ty);
            statements.push(Stmt::assign(variable.clone(), value));
            this.offer(&variable, Role::Small, spread);
            variable
        };
        let mut axes: Vec<_> = (0..grid.dimensions).rev().collect();
        if self.chance(25) {
            self.rng.shuffle(&mut axes);
        }
        let mut me: Option<Expr> = None;
        for axis in axes {
            let mut id = Expr::query(GlobalId, axis);
            if self.features.groups && self.chance(20) {
                let first = Expr::query(GroupId, axis).with(Mul, Expr::int(grid.local[axis]));
                id = first.with(Add, Expr::query(LocalId, axis));
            } else if grid.offset[axis] != 0 {
                id = id.with(Sub, Expr::query(GlobalOffset, axis));
            }
            let id = define(self, ["x", "y", "z"][axis], id, Item);
            let size = match self.rng.u32(..3) {
                0 => Expr::query(GlobalSize, axis),
                _ => self.small_parameter(["width", "height", "depth"][axis], grid.global[axis]),
            };
            me = Some(me.map_or(id.clone(), |outer| outer.with(Mul, size).with(Add, id)));
        }
        self.scope.me = me.map(|me| define(self, "me", me, Item));
        if self.features.groups {
            let last = grid.dimensions - 1;
            let (mut lid, mut size) = (Expr::query(LocalId, last), Expr::query(LocalSize, last));
            for axis in (0..last).rev() {
                lid = lid.with(Mul, Expr::query(LocalSize, axis)).with(Add, Expr::query(LocalId, axis));
                size = size.with(Mul, Expr::query(LocalSize, axis));
            }
            self.scope.lid = Some(define(self, "lid", lid, Item));
            self.scope.group_size = Some(define(self, "size", size, WorkGroup));
        }
        statements
    }

    pub(super) fn me(&self) -> Expr {
        self.scope.me.clone().expect("every function knows its work-item")
    }

    fn small_parameter(&mut self, name: &str, value: usize) -> Expr {
        let ty = self.pick(&[Scalar::Int, Scalar::Int, Scalar::Uint]);
        let parameter = self.parameter(name, ty.into());
        self.program.arguments.push(Argument::Value((value as u32).to_le_bytes().into()));
        self.offer(&parameter, Role::Small, WorkGroup);
        parameter
    }

    fn contents(&mut self, element: &Type, size: usize) -> Buffer {
        let integers = element.is_number() && !element.scalar().is_real();
        let fill = if integers { self.pick(&[Fill::Bits, Fill::Bits, Fill::Small]) } else { Fill::Reals };
        Buffer { size, fill, seed: self.rng.u32(..) }
    }

    pub(super) fn buffer(&mut self, element: Type, len: usize, space: Space) -> (Expr, usize) {
        let index = self.program.buffers.len();
        let buffer = self.contents(&element, element.size() * len);
        self.program.buffers.push(buffer);
        self.program.arguments.push(Argument::Buffer(index, 0));
        (self.parameter(&format!("b{index}"), element.pointer(space)), index)
    }

    pub(super) fn share(&mut self, owners: usize) -> Share {
        let order =
            self.pick(&[Order::Blocked, Order::Blocked, Order::Blocked, Order::Interleaved, Order::Reversed]);
        Share { owners, each: self.pick(&[1, 1, 1, 2, 3, 4, 5]), order, skip: self.pick(&[0, 0, 0, 1, 3]) }
    }

    fn buffers(&mut self, items: usize) {
        for _ in 0..self.rng.usize(1..4) {
            let (element, len) =
                (self.data_type(2), self.pick(&[16, 61, items, items, 2 * items + 3, 4 * items + 9]));
            let space =
                if element.size() * len < 16384 && self.chance(15) { Space::Constant } else { Space::Global };
            let (table, _) = self.buffer(element, len, space);
            self.offer(&table, Role::Table(len), WorkGroup);
        }
        for _ in 0..self.rng.usize(1..4) {
            let (element, share) = (self.data_type(2), self.share(items));
            let overlaps = self.chance(25);
            let shift = if overlaps && ALIGNMENT.is_multiple_of(element.size()) && self.chance(50) {
                ALIGNMENT
            } else {
                0
            };
            let whole = Share { skip: share.skip + shift / element.size(), ..share };
            let (owned, index) = self.buffer(element, whole.skip + items * share.each, Space::Global);
            self.offer(&owned, Role::Owned(whole), Item);
            if overlaps {
                let alias = self.parameter(&format!("b{index}_again"), owned.ty);
                self.program.arguments.push(Argument::Buffer(index, shift));
                self.offer(&alias, Role::Owned(share), Item);
            }
        }
        for _ in 0..if self.features.atomics { 2 } else { 0 } {
            let (scalar, len) = (self.pick(&[Scalar::Int, Scalar::Uint]), self.pick(&[1, 2, 7, 64]));
            let (counters, _) = self.buffer(scalar.into(), len, Space::Global);
            let role = Role::Counters(len, self.commuting_atomic());
            self.offer(&counters, role, Item);
        }
    }

    fn values(&mut self) {
        for _ in 0..2 {
            let value = self.pick(&[0, 1, 1, 2, 3, 4, 5, 8, 16]);
            self.small_parameter("k#", value);
        }
        for _ in 0..self.rng.usize(..3) {
            let ty = self.data_type(2);
            let bytes = self.contents(&ty, ty.size()).contents();
            self.program.arguments.push(Argument::Value(bytes));
            let value = self.parameter("a#", ty);
            self.offer(&value, Role::Fixed, WorkGroup);
        }
        if self.chance(25) {
            let len = self.pick(&[2, 4, 7, 16]);
            let ty = self.data_type(1).array(len);
            let initial = self.literal(&ty);
            let (id, table) = self.variable("table", ty, Space::Constant);
            self.program.variables[id].initial = Some(initial);
            self.offer(&table, Role::Table(len), WorkGroup);
        }
    }

    /// A function's working variables, and the statements that give them values.
    pub(super) fn variables(&mut self, together: Spread) -> Vec<Stmt> {
        let mut statements = Vec::new();
        for _ in 0..self.rng.usize(2..7) {
            let mut ty = self.data_type(2);
            if ty.size() <= 32 && self.chance(20) {
                ty = ty.array(self.pick(&[1, 2, 3, 4, 5, 8, 17]));
            }
            let spread = if self.chance(60) { Item } else { self.spread(together) };
            let variable = self.local("v#", ty.clone());
            match &ty {
                Type::Number(..) => {
                    statements.push(Stmt::assign(variable.clone(), self.value(&ty, spread, 2)))
                }
                Type::Array(element, len) if element.is_number() && self.chance(60) => {
                    statements.extend(self.count(
                        Expr::int(0),
                        Expr::int(*len),
                        Expr::int(1),
                        together,
                        |this, i| {
                            vec![Stmt::assign(variable.clone().at(i, None), this.value(element, spread, 2))]
                        },
                    ));
                }
                _ => {
                    let (id, initial) = (self.program.variables.len() - 1, self.literal(&ty));
                    self.program.variables[id].initial = Some(initial);
                }
            }
            self.offer(&variable, Role::Mutable, spread);
        }
        for _ in 0..if self.features.pointers { self.rng.usize(1..4) } else { 0 } {
            if let Some((value, role)) = self.pointer() {
                let variable = self.local("p#", value.ty.clone());
                statements.push(Stmt::assign(variable.clone(), value));
                self.offer(&variable, role, Item);
            }
        }
        statements
    }

    /// Mixes a number into the hash, so that it shows in the results.
    pub(super) fn observe(&mut self, value: Expr) -> Stmt {
        let hash = self.scope.hash.clone().expect("every function has a hash");
        let mut lanes: Vec<_> = (0..value.ty.lanes()).collect();
        self.rng.shuffle(&mut lanes);
        let mixed = lanes.into_iter().take(3).fold(hash.clone(), |mixed, lane| {
            let scalar = value.ty.scalar();
            let mut part = value.clone();
            if !part.ty.is_scalar() {
                part = Expr::new(Op::Swizzle(vec![lane]), scalar, [part]);
            }
            if scalar.is_real() {
                part = Expr::new(Op::Reinterpret, scalar.unsigned(), [part]);
            }
            mixed.with(Mul, Expr::constant(Scalar::Uint, 31)).with(Add, part)
        });
        Stmt::assign(hash, mixed)
    }

    pub(super) fn observe_all(&mut self) -> Vec<Stmt> {
        let mut statements = Vec::new();
        for source in self.scope.sources.clone().into_iter().filter(|source| source.role == Role::Mutable) {
            let observe = |this: &mut Self, place| {
                let leaf = this.leaf(place, Item, 0);
                vec![this.observe(leaf)]
            };
            match source.variable.ty {
                Type::Array(_, len) => statements.extend(self.count(
                    Expr::int(0),
                    Expr::int(len),
                    Expr::int(1),
                    Item,
                    |this, i| observe(this, source.variable.clone().at(i, None)),
                )),
                Type::Record(_) => {
                    statements.extend((0..3).flat_map(|_| observe(self, source.variable.clone())))
                }
                _ => statements.extend(observe(self, source.variable)),
            }
        }
        statements
    }
}
