//! Writes random kernels that look like real ones, and are mostly well defined as they come.

mod call;
mod cooperation;
mod expression;
mod formula;
mod kernel;
mod place;
mod statement;

use fastrand::Rng;

use self::call::Helper;
use crate::ast::*;
use crate::evaluate::{Fault, evaluate};
use crate::types::{Scalar, Space, Type};

/// A well-defined program. The few statements that turn out to race or to be undefined are dropped.
pub fn generate(seed: u64) -> Program {
    let mut program = Generator::new(seed).program();
    while let Err(Fault { statement, .. }) = evaluate(&program) {
        let (list, position) = program.statement(statement).expect("a fault names a statement");
        list.remove(position);
    }
    program
}

struct Generator {
    rng: Rng,
    program: Program,
    features: Features,
    scope: Scope,
    /// Statements still to write.
    budget: usize,
    labels: usize,
}

/// Each kernel uses a random part of the language, since one feature can turn off what another would test.
struct Features {
    reals: bool,
    vectors: bool,
    records: bool,
    pointers: bool,
    jumps: bool,
    calls: bool,
    groups: bool,
    barriers: bool,
    atomics: bool,
    formulae: bool,
    /// OpenCL C 2.0 or later.
    modern: bool,
}

/// What the function being written can see.
#[derive(Default)]
struct Scope {
    function: Function,
    sources: Vec<Source>,
    helpers: Vec<Helper>,
    /// The work-item's place in the launch and in its group, and the size of that group.
    me: Option<Expr>,
    lid: Option<Expr>,
    group_size: Option<Expr>,
    /// Sums up what the work-item has seen.
    hash: Option<Expr>,
    /// What precedes each `return`.
    epilogue: Vec<Stmt>,
    call_depth: usize,
}

#[derive(Clone)]
struct Source {
    variable: Expr,
    role: Role,
    /// Who sees the same value in it.
    spread: Spread,
}

#[derive(Clone, PartialEq)]
enum Role {
    /// A small number that only its loop changes: an id, a size or a counter.
    Small,
    Fixed,
    Mutable,
    /// So many elements that anyone may read.
    Table(usize),
    /// A pointer to so many elements that are this work-item's to change.
    Window(usize),
    /// A buffer or local array of which each work-item has some elements to itself.
    Owned(Share),
    /// So many elements that are touched only by one atomic operation.
    Counters(usize, Atomic),
}

#[derive(Clone, Copy, PartialEq)]
struct Share {
    owners: usize,
    each: usize,
    order: Order,
    /// Elements before the first owned one.
    skip: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Blocked,
    Interleaved,
    Reversed,
}

/// Where a statement stands.
#[derive(Clone, Copy)]
struct Context {
    /// Who is certain to be here together.
    together: Spread,
    /// A `break` or `continue`, or a `return`, is allowed where `together` is no narrower than this.
    leaves: Option<Spread>,
    returns: Spread,
    /// A label further on, for a `goto` from any depth.
    exit: Option<(usize, Spread)>,
    depth: usize,
    loops: usize,
}

impl Context {
    fn new(together: Spread, returns: Spread) -> Context {
        Context { together, leaves: None, returns, exit: None, depth: 0, loops: 0 }
    }

    fn inside(self, spread: Spread) -> Context {
        Context { together: self.together.max(spread), depth: self.depth + 1, ..self }
    }
}

impl Generator {
    fn new(seed: u64) -> Generator {
        let mut rng = Rng::with_seed(seed);
        let mut chance = |percent| rng.u32(..100) < percent;
        let groups = chance(70);
        let features = Features {
            reals: chance(50),
            vectors: chance(40),
            records: chance(40),
            pointers: chance(40),
            jumps: chance(35),
            calls: chance(35),
            groups,
            barriers: groups && chance(65),
            atomics: chance(30),
            modern: chance(50),
            formulae: chance(30),
        };
        let budget = if features.formulae { 2 } else { [6, 12, 20, 30, 45][rng.usize(..5)] };
        Generator { rng, program: Program::default(), features, scope: Scope::default(), budget, labels: 0 }
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn source(&mut self, suits: impl Fn(&Source) -> bool) -> Option<Source> {
        let suitable: Vec<_> = self.scope.sources.iter().filter(|source| suits(source)).collect();
        self.rng.choice(suitable).cloned()
    }

    fn variable(&mut self, name: &str, ty: Type, space: Space) -> (usize, Expr) {
        let id = self.program.variables.len();
        self.program.variables.push(Variable {
            name: name.replace('#', &id.to_string()),
            ty: ty.clone(),
            space,
            initial: None,
        });
        (id, Expr::new(Op::Variable(id), ty, []))
    }

    /// A private variable of the function being written. A `#` in its name becomes a unique number.
    fn local(&mut self, name: &str, ty: impl Into<Type>) -> Expr {
        let (id, variable) = self.variable(name, ty.into(), Space::Private);
        self.scope.function.locals.push(id);
        variable
    }

    fn parameter(&mut self, name: &str, ty: Type) -> Expr {
        let (id, variable) = self.variable(name, ty, Space::Private);
        self.scope.function.parameters.push(id);
        variable
    }

    fn offer(&mut self, variable: &Expr, role: Role, spread: Spread) {
        self.scope.sources.push(Source { variable: variable.clone(), role, spread });
    }

    /// How widely a new value or condition is shared, given who is together.
    fn spread(&mut self, together: Spread) -> Spread {
        let sub_groups = self.program.sub_group_size.is_some();
        match self.rng.u32(..10) {
            0..4 => together,
            4..6 if sub_groups => together.max(Spread::SubGroup),
            _ => Spread::Item,
        }
    }

    fn index_type(&mut self) -> Scalar {
        self.pick(&[
            Scalar::Int,
            Scalar::Int,
            Scalar::Int,
            Scalar::Uint,
            Scalar::Uint,
            Scalar::Ulong,
            Scalar::Long,
        ])
    }

    fn integer_type(&mut self) -> Scalar {
        if self.chance(50) { self.pick(&[Scalar::Int, Scalar::Uint]) } else { self.pick(&Scalar::INTEGERS) }
    }

    fn scalar_type(&mut self) -> Scalar {
        if self.features.reals && self.chance(35) {
            self.pick(&[Scalar::Float, Scalar::Float, Scalar::Double])
        } else {
            self.integer_type()
        }
    }

    fn number_type(&mut self) -> Type {
        let lanes = if self.features.vectors && self.chance(40) {
            self.pick(&[2, 2, 3, 3, 4, 4, 4, 8, 16])
        } else {
            1
        };
        Type::Number(self.scalar_type(), lanes)
    }

    /// The type of an element, field or variable.
    fn data_type(&mut self, depth: usize) -> Type {
        if depth == 0 || !self.features.records || self.chance(60) {
            return self.number_type();
        }
        let is_union = self.chance(25);
        let fields =
            if is_union {
                // Members of one size leave no byte unspecified.
                let words = self.pick(&[2, 4]);
                let views = [
                    (Scalar::Uint, words),
                    (Scalar::Char, 4 * words),
                    (Scalar::Ushort, 2 * words),
                    (Scalar::Long, words / 2),
                ];
                views
                    .map(|(scalar, len)| {
                        if self.chance(60) {
                            Type::from(scalar).array(len)
                        } else {
                            Type::Number(scalar, len)
                        }
                    })
                    .into()
            } else {
                let field = |this: &mut Self| match this.data_type(depth - 1) {
                    ty if this.chance(20) && ty.size() <= 16 => ty.array(this.rng.usize(1..5)),
                    ty => ty,
                };
                (0..self.rng.usize(1..5)).map(|_| field(self)).collect()
            };
        self.labels += 1;
        Type::Record(crate::types::Record { name: format!("R{}", self.labels), is_union, fields }.into())
    }
}
