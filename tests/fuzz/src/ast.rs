//! A generated program. Nodes keep their children in plain lists, so that shrinking treats them all alike.

use std::cell::Cell;

use crate::case::{Argument, Buffer, Grid};
use crate::types::{Scalar, Space, Type};

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub variables: Vec<Variable>,
    /// Callees come first, and the kernel last.
    pub functions: Vec<Function>,
    pub standard: &'static str,
    pub sub_group_size: Option<usize>,
    pub grid: Grid,
    /// A launch of one group comes first, so that code specialised for it is there to be misused.
    pub rehearses: bool,
    pub buffers: Vec<Buffer>,
    /// One for each of the kernel's parameters.
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub space: Space,
    pub initial: Option<Expr>,
}

/// Variables are positions in [`Program::variables`].
#[derive(Clone, Debug, Default)]
pub struct Function {
    pub prefix: &'static str,
    pub parameters: Vec<usize>,
    pub locals: Vec<usize>,
    /// Holds the returned value for the evaluator.
    pub result: Option<usize>,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub op: Op,
    pub ty: Type,
    pub args: Vec<Expr>,
    /// The evaluator sets this where the plain form would be undefined, and the printer then writes a safe one.
    /// All else stays as people write it, even what would be undefined for work-items that do not reach it.
    pub guarded: Cell<bool>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    /// A real constant counts eighths.
    Constant(i128),
    Variable(usize),
    /// `array[index]` or `pointer[index]`.
    Index(Option<Bound>),
    /// `vloadN(index, pointer)`, or `vstoreN` if it is assigned to.
    VectorAt(Option<Bound>),
    Field(usize),
    Swizzle(Vec<usize>),
    Address,
    Query(Query, usize),
    Negate,
    Complement,
    Not,
    Binary(Binary),
    Conditional,
    Cast,
    Saturate,
    Reinterpret,
    Library(Library),
    /// A vector literal, a compound literal or an initialiser.
    List,
}

/// How a guard brings an index below `len`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bound {
    pub len: usize,
    pub clamps: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Query {
    GlobalId,
    GlobalSize,
    GlobalOffset,
    LocalId,
    LocalSize,
    GroupId,
    NumGroups,
    SubGroupId,
    SubGroupLocalId,
    SubGroupSize,
    NumSubGroups,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Lt,
    Le,
    Gt,
    Ge,
    Eq,
    Ne,
    Both,
    Either,
}

/// The built-in functions whose results are exact.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Library {
    Abs,
    AbsDiff,
    AddSat,
    SubSat,
    Hadd,
    Rhadd,
    Min,
    Max,
    Clamp,
    Clz,
    Popcount,
    MulHi,
    Rotate,
    Mad24,
    Bitselect,
    Select,
    Any,
    All,
    Fabs,
    Floor,
    Ceil,
    Trunc,
    Rint,
    Round,
    Sqrt,
    Fmin,
    Fmax,
    Copysign,
    Fma,
}

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: Kind,
    /// The place that receives the statement's value.
    pub target: Option<Expr>,
    pub args: Vec<Expr>,
    pub bodies: Vec<Vec<Stmt>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Assign,
    If,
    /// The bodies are the loop's own and the assignments of its step.
    For,
    DoWhile,
    /// The label of each body, with `None` for `default`.
    Switch(Vec<Option<i128>>),
    Break,
    Continue,
    Return,
    Label(usize),
    Goto(usize),
    Call(usize),
    Barrier {
        global: bool,
    },
    Collective(Spread, Collective),
    Atomic {
        op: Atomic,
        explicit: bool,
    },
    /// Draws a number from the first counter and adds its square to the second, which any order leaves the same.
    Ticket,
}

/// Who shares a value or a path: the whole work-group, a sub-group, or nobody.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spread {
    WorkGroup,
    SubGroup,
    Item,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Collective {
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
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Atomic {
    Add,
    Sub,
    Inc,
    Min,
    Max,
    And,
    Or,
    Xor,
    Xchg,
    Cmpxchg,
}

impl Expr {
    pub fn new(op: Op, ty: impl Into<Type>, args: impl Into<Vec<Expr>>) -> Expr {
        Expr { op, ty: ty.into(), args: args.into(), guarded: Cell::new(false) }
    }

    pub fn constant(ty: impl Into<Type>, value: i128) -> Expr {
        let ty = ty.into();
        let scalar = ty.scalar();
        let lane =
            Expr::new(Op::Constant(if scalar.is_real() { value } else { scalar.wrap(value) }), scalar, []);
        if ty.is_scalar() { lane } else { Expr::new(Op::List, ty, [lane]) }
    }

    pub fn int(value: usize) -> Expr {
        Expr::constant(Scalar::Int, value as i128)
    }

    pub fn query(query: Query, axis: usize) -> Expr {
        Expr::new(
            Op::Query(query, axis),
            if query < Query::SubGroupId { Scalar::Ulong } else { Scalar::Uint },
            [],
        )
    }

    pub fn cast(self, ty: impl Into<Type>) -> Expr {
        let ty = ty.into();
        if self.ty == ty { self } else { Expr::new(Op::Cast, ty, [self]) }
    }

    /// Scalars may differ in type. A vector takes its own type, or that of its lanes, on the right.
    pub fn with(self, op: Binary, right: Expr) -> Expr {
        let (scalar, lanes) = self.ty.shape();
        let ty = match lanes {
            1 if op >= Binary::Lt => Scalar::Int,
            1 if op >= Binary::Shl => scalar.promoted(),
            1 => scalar.common(right.ty.scalar()),
            _ if op >= Binary::Lt => scalar.signed(),
            _ => scalar,
        };
        Expr::new(Op::Binary(op), Type::Number(ty, lanes), [self, right])
    }

    pub fn at(self, index: Expr, bound: Option<Bound>) -> Expr {
        Expr::new(Op::Index(bound), self.ty.element().clone(), [self, index])
    }

    pub fn clear_guards(&self) {
        self.guarded.set(false);
        self.args.iter().for_each(Expr::clear_guards);
    }
}

impl Stmt {
    pub fn new(kind: Kind, args: impl Into<Vec<Expr>>) -> Stmt {
        Stmt { kind, target: None, args: args.into(), bodies: Vec::new() }
    }

    pub fn assign(target: Expr, value: Expr) -> Stmt {
        Stmt::new(Kind::Assign, [value]).into_place(target)
    }

    pub fn update(target: Expr, op: Binary, value: Expr) -> Stmt {
        Stmt::assign(target.clone(), target.with(op, value))
    }

    pub fn when(condition: Expr, body: Vec<Stmt>) -> Stmt {
        Stmt::new(Kind::If, [condition]).around([body, Vec::new()])
    }

    pub fn into_place(self, target: Expr) -> Stmt {
        Stmt { target: Some(target), ..self }
    }

    pub fn around(self, bodies: impl Into<Vec<Vec<Stmt>>>) -> Stmt {
        Stmt { bodies: bodies.into(), ..self }
    }

    /// How many statements this is, with those inside it.
    pub fn count(&self) -> usize {
        1 + self.bodies.iter().flatten().map(Stmt::count).sum::<usize>()
    }
}

impl Program {
    pub fn kernel(&self) -> &Function {
        self.functions.last().expect("a program has a kernel")
    }

    pub fn launches(&self) -> Vec<Grid> {
        let rehearsal = Grid { global: self.grid.local, ..self.grid };
        self.rehearses.then_some(rehearsal).into_iter().chain([self.grid]).collect()
    }

    /// Drivers may form sub-groups as they like, but all agree where the rows are whole sub-groups.
    pub fn is_portable(&self) -> bool {
        self.sub_group_size.is_none_or(|size| {
            self.grid.dimensions == 1
                || [self.grid.local[0], self.grid.global[0]].iter().all(|row| row.is_multiple_of(size))
        })
    }

    /// The list that holds a statement, and its position there. Statements are numbered in the order of the text.
    pub fn statement(&mut self, number: usize) -> Option<(&mut Vec<Stmt>, usize)> {
        find(self.functions.iter_mut().map(|function| &mut function.body).collect(), number)
    }
}

fn find(lists: Vec<&mut Vec<Stmt>>, mut number: usize) -> Option<(&mut Vec<Stmt>, usize)> {
    for list in lists {
        for position in 0..list.len() {
            match number.checked_sub(list[position].count()) {
                Some(rest) => number = rest,
                None if number == 0 => return Some((list, position)),
                None => return find(list[position].bodies.iter_mut().collect(), number - 1),
            }
        }
    }
    None
}
