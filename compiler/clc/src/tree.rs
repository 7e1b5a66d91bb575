//! The checked program. Every conversion is a node, and constant operands are already folded.

use cranelift_entity::{PrimaryMap, entity_impl};
use ferrocl_ir::builtin::Signature;
use ferrocl_ir::source::{Number, NumberKind};
use ferrocl_ir::{ArgInfo, Inlining, Linkage, Unroll};
use ferrocl_preprocess::Span;

use crate::types::{Prototype, Ty};

macro_rules! ids {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name(u32);
        entity_impl!($name);
    )*};
}
ids!(FunctionId, StaticId, LocalId, LabelId, OverloadId);

#[derive(Default)]
pub struct Program<'a> {
    pub functions: PrimaryMap<FunctionId, Function<'a>>,
    pub statics: PrimaryMap<StaticId, Static<'a>>,
    /// The built-in functions that are called.
    pub overloads: PrimaryMap<OverloadId, (&'a str, Signature)>,
    /// In the order of their definitions.
    pub kernels: Vec<Kernel>,
}

pub struct Function<'a> {
    pub identifier: &'a str,
    /// For the linker. An overloadable function's includes its parameter types.
    pub name: String,
    pub prototype: &'a Prototype<'a>,
    pub linkage: Linkage,
    pub is_kernel: bool,
    pub attributes: Attributes,
    pub span: Span,
    pub body: Option<Body<'a>>,
}

pub struct Kernel {
    pub function: FunctionId,
    pub args: Vec<ArgInfo>,
    pub is_block: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Attributes {
    pub is_packed: bool,
    pub is_overloadable: bool,
    pub is_weak: bool,
    pub align: Option<u32>,
    pub vector_lanes: Option<u8>,
    pub vector_bytes: Option<u32>,
    pub inlining: Option<Inlining>,
    pub unroll: Option<Unroll>,
    pub group_size: Option<[u32; 3]>,
    pub group_size_hint: Option<[u32; 3]>,
    pub sub_group_size: Option<u32>,
    pub type_hint: Option<Number>,
}

pub struct Body<'a> {
    /// The parameters come first.
    pub locals: PrimaryMap<LocalId, Local<'a>>,
    pub statements: &'a [Statement<'a>],
    /// Empty unless variables are described.
    pub named: Vec<Named<'a>>,
}

/// A variable, and the stretch of source in which its name means it.
pub struct Named<'a> {
    pub name: &'a str,
    pub object: Object,
    pub start: Span,
    pub end: Span,
}

#[derive(Clone, Copy)]
pub enum Object {
    Local(LocalId),
    Static(StaticId),
}

pub struct Local<'a> {
    pub ty: Ty<'a>,
    pub align: u32,
    pub is_addressed: bool,
    /// The value of a `const` variable, if that is a constant.
    pub constant: Option<Node<'a>>,
}

/// A variable in global, constant or local memory, or a string.
pub struct Static<'a> {
    pub name: &'a str,
    pub ty: Ty<'a>,
    pub align: u32,
    pub linkage: Linkage,
    pub span: Span,
    pub data: Option<Data>,
}

#[derive(Default)]
pub struct Data {
    /// The rest are zero.
    pub bytes: Vec<u8>,
    /// By offset, the variable and the byte of it that a pointer points to.
    pub pointers: std::collections::BTreeMap<u64, (StaticId, i64)>,
}

pub type Node<'a> = &'a Expr<'a>;

#[derive(Clone, Copy)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    /// Only the qualifiers of an object mean anything.
    pub ty: Ty<'a>,
    pub span: Span,
    pub depth: u16,
}

#[derive(Clone, Copy)]
pub enum ExprKind<'a> {
    /// These bits in every lane.
    Const(u64),
    ConstVector(&'a [u64]),

    // These name objects, and as operands stand for their values.
    Local(LocalId),
    Static(StaticId),
    String(StaticId),
    /// A new object.
    Literal(&'a [Part<'a>]),
    Deref(Node<'a>),
    /// What lies so many bytes into an aggregate.
    Member(Node<'a>, u64),
    /// The missing fourth lane of three can be picked.
    Swizzle(Node<'a>, Picks),
    Lane(Node<'a>, Node<'a>),

    Address(Node<'a>),
    /// Lane by lane, to the node's type.
    Convert(Node<'a>),
    Reinterpret(Node<'a>),
    Splat(Node<'a>),
    /// The lanes of all these.
    Vector(&'a [Node<'a>]),
    /// Of floats.
    Negate(Node<'a>),
    Binary(Operator, Node<'a>, Node<'a>),
    MulAdd(&'a [Node<'a>; 3]),
    Compare(Comparison, Node<'a>, Node<'a>),
    /// A pointer, and a `long` count of its pointees.
    Offset(Node<'a>, Node<'a>),
    And(Node<'a>, Node<'a>),
    Or(Node<'a>, Node<'a>),
    /// With a vector for a condition, it evaluates both and picks by each lane's top bit.
    Conditional(&'a [Node<'a>; 3]),
    Comma(Node<'a>, Node<'a>),
    Assign(Node<'a>, Node<'a>),
    /// An assignment whose value uses `Old`.
    Update {
        target: Node<'a>,
        value: Node<'a>,
        gives_old: bool,
    },
    /// The value in the target of the innermost `Update`.
    Old,
    Call(FunctionId, &'a [Node<'a>]),
    Builtin(OverloadId, &'a [Node<'a>]),
    Memory(MemoryOperation, &'a [Node<'a>; 3]),
    /// Unless the type is `void`, the last is the expression that gives the value.
    Statements(&'a [Statement<'a>]),
}

/// Up to 16 lane numbers.
#[derive(Clone, Copy, Default)]
pub struct Picks {
    lanes: [u8; 16],
    count: u8,
}

impl FromIterator<u8> for Picks {
    fn from_iter<I: IntoIterator<Item = u8>>(lanes: I) -> Picks {
        let mut picks = Picks::default();
        for (slot, lane) in picks.lanes.iter_mut().zip(lanes) {
            *slot = lane;
            picks.count += 1;
        }
        picks
    }
}

impl std::ops::Deref for Picks {
    type Target = [u8];
    fn deref(&self) -> &[u8] {
        &self.lanes[..self.count.into()]
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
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
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MemoryOperation {
    Copy,
    Move,
    Fill,
}

/// One step of an initialiser. Later ones overwrite earlier ones, and what none covers is zero.
#[derive(Clone, Copy)]
pub enum Part<'a> {
    Value { offset: u64, value: Node<'a> },
    Zeros { offset: u64, size: u64 },
}

#[derive(Clone, Copy)]
pub enum Statement<'a> {
    Expression(Node<'a>),
    Initialise(LocalId, &'a [Part<'a>]),
    /// The body of the first condition that holds, or else the last.
    If(&'a [(Node<'a>, &'a [Statement<'a>])], &'a [Statement<'a>]),
    Loop(&'a Loop<'a>),
    Switch(&'a Switch<'a>),
    Label(LabelId),
    /// `break` and `continue` too.
    Goto(LabelId),
    Return(Option<Node<'a>>),
}

pub struct Loop<'a> {
    pub condition: Option<Node<'a>>,
    pub tests_first: bool,
    pub body: &'a [Statement<'a>],
    pub step: Option<Node<'a>>,
    pub next: LabelId,
    pub end: LabelId,
    pub unroll: Option<Unroll>,
}

pub struct Switch<'a> {
    pub value: Node<'a>,
    pub cases: &'a [Case],
    pub default: LabelId,
    pub body: &'a [Statement<'a>],
}

#[derive(Clone, Copy)]
pub struct Case {
    pub first: i128,
    pub last: i128,
    pub label: LabelId,
    pub span: Span,
}

impl<'a> Expr<'a> {
    /// The bits of one lane of a constant.
    pub fn lane(&self, lane: usize) -> Option<u64> {
        match self.kind {
            ExprKind::Const(bits) => Some(bits),
            ExprKind::ConstVector(lanes) => Some(lanes.get(lane).copied().unwrap_or(0)),
            _ => None,
        }
    }

    pub fn is_constant(&self) -> bool {
        self.lane(0).is_some()
    }

    pub fn integer(&self) -> Option<i128> {
        let bits = self.lane(0).filter(|_| self.ty.is_integer())?;
        Some(integer_value(bits, self.ty.representation()))
    }

    pub fn is_null_pointer(&self) -> bool {
        self.lane(0) == Some(0) && (self.ty.is_integer() || self.ty.pointee().is_some_and(Ty::is_void))
    }

    /// The expression that this is a member or some lanes of.
    pub fn whole(&self) -> &Expr<'a> {
        let mut node = self;
        while let ExprKind::Member(base, _) | ExprKind::Swizzle(base, _) | ExprKind::Lane(base, _) = node.kind
        {
            node = base;
        }
        node
    }

    pub fn is_lvalue(&self) -> bool {
        use ExprKind::*;
        matches!(self.whole().kind, Local(_) | Static(_) | String(_) | Literal(_) | Deref(_))
    }
}

impl ExprKind<'_> {
    /// The depth of the deepest operand.
    pub fn operand_depth(&self) -> u16 {
        use ExprKind::*;
        let deepest = |nodes: &[Node]| nodes.iter().map(|node| node.depth).max().unwrap_or(0);
        match *self {
            Const(_) | ConstVector(_) | Local(_) | Static(_) | String(_) | Old | Statements(_) => 0,
            Deref(x)
            | Member(x, _)
            | Swizzle(x, _)
            | Address(x)
            | Convert(x)
            | Reinterpret(x)
            | Splat(x)
            | Negate(x) => x.depth,
            Lane(x, y)
            | Binary(_, x, y)
            | Compare(_, x, y)
            | Offset(x, y)
            | And(x, y)
            | Or(x, y)
            | Comma(x, y)
            | Assign(x, y)
            | Update { target: x, value: y, .. } => x.depth.max(y.depth),
            Vector(nodes) | Call(_, nodes) | Builtin(_, nodes) => deepest(nodes),
            MulAdd(nodes) | Conditional(nodes) | Memory(_, nodes) => deepest(nodes),
            Literal(parts) => parts.iter().filter_map(Part::value).map(|node| node.depth).max().unwrap_or(0),
        }
    }
}

impl<'a> Part<'a> {
    pub fn value(&self) -> Option<Node<'a>> {
        if let Part::Value { value, .. } = self { Some(value) } else { None }
    }
}

pub fn integer_value(bits: u64, ty: Number) -> i128 {
    if ty.kind == NumberKind::Signed { ty.machine().sign_extend(bits).into() } else { bits.into() }
}
