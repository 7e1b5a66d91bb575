//! The types of OpenCL C.

use std::cell::Cell;
use std::fmt;

use ferrocl_ir::Type;
use ferrocl_ir::source::{AccessMode, AddressSpace, ImageKind, Number, NumberKind, SourceType};
use ferrocl_preprocess::Symbol;

use crate::tree::FunctionId;

#[derive(Clone, Copy)]
pub struct Ty<'a> {
    pub kind: Kind<'a>,
    /// An array holds the qualifiers of its elements.
    pub qualifiers: Qualifiers,
    /// What an `aligned` attribute on a typedef asks for.
    pub align_log2: Option<u8>,
    /// How many derivations lead to it, which bounds every recursion over types.
    pub depth: u8,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Qualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    /// Every object and every pointee has one.
    pub space: Option<AddressSpace>,
}

#[derive(Clone, Copy)]
pub enum Kind<'a> {
    Void,
    Bool,
    /// Enumerations too.
    Number(Number),
    Pointer(&'a Ty<'a>),
    Array(&'a Array<'a>),
    Record(&'a Record<'a>),
    Function(&'a Prototype<'a>),
    Block(&'a Block<'a>),
    Atomic(Number),
    Image(ImageKind, AccessMode),
    Pipe(&'a Ty<'a>, AccessMode),
    Sampler,
    Event,
    ReserveId,
    Queue,
    ClkEvent,
}

pub struct Array<'a> {
    pub element: Ty<'a>,
    pub length: Option<u64>,
}

pub struct Record<'a> {
    pub is_union: bool,
    pub tag: Option<&'a str>,
    /// The first typedef of a record with no tag.
    pub alias: Cell<Option<&'a str>>,
    pub layout: Cell<Option<&'a Layout<'a>>>,
}

pub struct Layout<'a> {
    pub fields: &'a [Field<'a>],
    /// Each name with the index of the field that is it or holds it, sorted by name.
    pub names: &'a [(Symbol, usize)],
    pub size: u64,
    pub align: u32,
}

#[derive(Clone, Copy)]
pub struct Field<'a> {
    /// `None` for an anonymous struct or union.
    pub name: Option<Symbol>,
    pub ty: Ty<'a>,
    pub offset: u64,
}

pub struct Prototype<'a> {
    pub params: &'a [Ty<'a>],
    pub returns: Ty<'a>,
}

/// A block never changes, so a variable takes the type of its literal, and the value is what that captured.
pub struct Block<'a> {
    pub prototype: &'a Prototype<'a>,
    /// It takes the captures before the block's own parameters.
    pub function: Option<FunctionId>,
    pub size: u64,
    pub align: u32,
}

impl Layout<'_> {
    pub fn find(&self, name: Symbol) -> Option<usize> {
        self.names.binary_search_by_key(&name, |entry| entry.0).ok().map(|at| self.names[at].1)
    }
}

impl Prototype<'_> {
    pub fn has_params_of(&self, other: &Self) -> bool {
        self.params.len() == other.params.len()
            && self.params.iter().zip(other.params).all(|(a, &b)| a.matches(b))
    }

    pub fn matches(&self, other: &Self) -> bool {
        self.has_params_of(other) && self.returns.matches(other.returns)
    }
}

impl<'a> From<Kind<'a>> for Ty<'a> {
    fn from(kind: Kind<'a>) -> Ty<'a> {
        let inner = |prototype: &Prototype| {
            prototype.params.iter().fold(prototype.returns.depth, |most, param| most.max(param.depth))
        };
        let depth = match kind {
            Kind::Pointer(ty) | Kind::Pipe(ty, _) | Kind::Array(Array { element: ty, .. }) => {
                ty.depth.saturating_add(1)
            }
            Kind::Function(prototype) | Kind::Block(&Block { prototype, .. }) => {
                inner(prototype).saturating_add(1)
            }
            _ => 0,
        };
        Ty { kind, qualifiers: Qualifiers::default(), align_log2: None, depth }
    }
}

impl From<Number> for Ty<'_> {
    fn from(number: Number) -> Self {
        Kind::Number(number).into()
    }
}

impl<'a> Ty<'a> {
    pub fn unqualified(self) -> Ty<'a> {
        Ty { qualifiers: Qualifiers::default(), ..self }
    }

    pub fn in_space(self, space: AddressSpace) -> Ty<'a> {
        Ty { qualifiers: Qualifiers { space: Some(space), ..self.qualifiers }, ..self }
    }

    /// The type of a part of an object of type `whole`.
    pub fn within(mut self, whole: Ty<'a>) -> Ty<'a> {
        self.qualifiers.is_const |= whole.qualifiers.is_const;
        self.qualifiers.is_volatile |= whole.qualifiers.is_volatile;
        self.in_space(whole.space())
    }

    pub fn space(self) -> AddressSpace {
        self.qualifiers.space.unwrap_or(AddressSpace::Private)
    }

    pub fn is_read_only(self) -> bool {
        self.qualifiers.is_const || self.space() == AddressSpace::Constant
    }

    /// The scalar or vector that arithmetic sees.
    pub fn number(self) -> Option<Number> {
        match self.kind {
            Kind::Bool => Some(Number::UCHAR),
            Kind::Number(number) => Some(number),
            _ => None,
        }
    }

    /// How the bits of a value that is no aggregate are read.
    pub fn representation(self) -> Number {
        match self.kind {
            Kind::Atomic(number) => number,
            Kind::Sampler => Number::UINT,
            _ => self.number().unwrap_or(Number::ULONG),
        }
    }

    pub fn vector(self) -> Option<Number> {
        self.number().filter(|number| number.lanes > 1)
    }

    pub fn lanes(self) -> u8 {
        self.representation().lanes
    }

    pub fn pointee(self) -> Option<Ty<'a>> {
        if let Kind::Pointer(pointee) = self.kind { Some(*pointee) } else { None }
    }

    pub fn layout(self) -> Option<&'a Layout<'a>> {
        if let Kind::Record(record) = self.kind { record.layout.get() } else { None }
    }

    pub fn is_void(self) -> bool {
        matches!(self.kind, Kind::Void)
    }

    pub fn is_bool(self) -> bool {
        matches!(self.kind, Kind::Bool)
    }

    pub fn is_pointer(self) -> bool {
        matches!(self.kind, Kind::Pointer(_))
    }

    /// A float or a vector of them.
    pub fn is_floating(self) -> bool {
        self.number().is_some_and(|number| number.kind == NumberKind::Float)
    }

    /// One integer.
    pub fn is_integer(self) -> bool {
        self.is_arithmetic() && !self.is_floating()
    }

    /// One integer or float.
    pub fn is_arithmetic(self) -> bool {
        self.number().is_some_and(|number| number.lanes == 1)
    }

    pub fn is_scalar(self) -> bool {
        self.is_arithmetic() || self.is_pointer()
    }

    /// Whether its values live in memory.
    pub fn is_aggregate(self) -> bool {
        matches!(self.kind, Kind::Array(_) | Kind::Record(_) | Kind::Block(_))
    }

    /// Whether no pointer, array or struct can lead to it.
    pub fn is_unaddressable(self) -> bool {
        matches!(self.kind, Kind::Image(..) | Kind::Sampler | Kind::Pipe(..) | Kind::Block(_))
    }

    /// What is left when every array is taken off.
    pub fn innermost(mut self) -> Ty<'a> {
        while let Kind::Array(array) = self.kind {
            self = array.element;
        }
        self
    }

    pub fn is_complete(self) -> bool {
        match self.kind {
            Kind::Void | Kind::Function(_) => false,
            Kind::Array(array) => array.length.is_some(),
            Kind::Record(record) => record.layout.get().is_some(),
            _ => true,
        }
    }

    /// `void` counts bytes, as in GNU C; other incomplete types have none.
    pub fn size(self) -> u64 {
        match self.kind {
            Kind::Void => 1,
            Kind::Array(array) => array.element.size().saturating_mul(array.length.unwrap_or(0)),
            Kind::Record(_) | Kind::Function(_) => self.layout().map_or(0, |layout| layout.size),
            Kind::Block(block) => block.size,
            _ => self.representation().size().into(),
        }
    }

    pub fn align(self) -> u32 {
        match (self.align_log2, self.kind) {
            (Some(log2), _) => 1 << log2,
            (_, Kind::Array(array)) => array.element.align(),
            (_, Kind::Block(block)) => block.align,
            (_, Kind::Void | Kind::Record(_) | Kind::Function(_)) => {
                self.layout().map_or(1, |layout| layout.align)
            }
            _ => self.representation().size(),
        }
    }

    /// Whether the two are compatible, leaving out their outermost qualifiers.
    pub fn matches(self, other: Ty<'a>) -> bool {
        use Kind::*;
        match (self.kind, other.kind) {
            (Number(a), Number(b)) | (Atomic(a), Atomic(b)) => a == b,
            (Pointer(a), Pointer(b)) => {
                let plain = |ty: &Ty| Qualifiers { is_restrict: false, ..ty.qualifiers };
                plain(a) == plain(b) && a.matches(*b)
            }
            (Array(a), Array(b)) => {
                a.element.matches(b.element) && a.length.zip(b.length).is_none_or(|(a, b)| a == b)
            }
            (Record(a), Record(b)) => std::ptr::eq(a, b),
            (Function(a), Function(b)) => a.matches(b),
            (Block(a), Block(b)) => a.prototype.matches(b.prototype),
            (Image(a, a_mode), Image(b, b_mode)) => (a, a_mode) == (b, b_mode),
            (Pipe(a, a_mode), Pipe(b, b_mode)) => a.matches(*b) && a_mode == b_mode,
            (a, b) => std::mem::discriminant(&a) == std::mem::discriminant(&b),
        }
    }

    pub fn source(self) -> SourceType {
        match self.kind {
            Kind::Void | Kind::Function(_) => SourceType::Void,
            Kind::Bool => SourceType::Bool,
            Kind::Number(number) => SourceType::Number(number),
            Kind::Pointer(pointee) => SourceType::pointer(pointee.space(), pointee.source()),
            Kind::Array(_) | Kind::Record(_) | Kind::Block(_) => {
                SourceType::Aggregate { size: self.size(), align: self.align() }
            }
            Kind::Atomic(number) => SourceType::Atomic(number),
            Kind::Image(kind, mode) => SourceType::Image(kind, mode),
            Kind::Pipe(_, mode) => SourceType::Pipe(mode),
            Kind::Sampler => SourceType::Sampler,
            Kind::Event => SourceType::Event,
            Kind::ReserveId => SourceType::ReserveId,
            Kind::Queue => SourceType::Queue,
            Kind::ClkEvent => SourceType::ClkEvent,
        }
    }

    pub fn machine(self) -> Type {
        if self.is_pointer() || self.is_aggregate() { Type::PTR } else { self.source().machine() }
    }

    /// The name with no qualifier at any level, as `CL_KERNEL_ARG_TYPE_NAME` has it.
    pub fn plain_name(self) -> String {
        match self.kind {
            Kind::Pointer(pointee) => pointee.plain_name() + "*",
            Kind::Pipe(packet, _) => packet.plain_name(),
            Kind::Image(kind, _) => kind.name().to_owned(),
            _ => self.to_string(),
        }
    }
}

pub fn space_name(space: AddressSpace) -> &'static str {
    match space {
        AddressSpace::Private => "private",
        AddressSpace::Global => "global",
        AddressSpace::Constant => "constant",
        AddressSpace::Local => "local",
        AddressSpace::Generic => "generic",
    }
}

fn mode_name(mode: AccessMode) -> &'static str {
    match mode {
        AccessMode::ReadOnly => "read_only",
        AccessMode::WriteOnly => "write_only",
        AccessMode::ReadWrite => "read_write",
    }
}

/// The types with commas between them.
pub fn list<'a>(types: impl IntoIterator<Item = Ty<'a>>) -> String {
    types.into_iter().map(|ty| ty.to_string()).collect::<Vec<_>>().join(", ")
}

/// Leaves out the outermost qualifiers.
impl fmt::Display for Ty<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let params = |prototype: &Prototype| list(prototype.params.iter().copied());
        match self.kind {
            Kind::Void => write!(f, "void"),
            Kind::Bool => write!(f, "bool"),
            Kind::Number(number) => write!(f, "{number}"),
            Kind::Pointer(pointee) => {
                let constness = if pointee.qualifiers.is_const { " const" } else { "" };
                let volatility = if pointee.qualifiers.is_volatile { " volatile" } else { "" };
                let space = space_name(pointee.space());
                match pointee.is_pointer() {
                    true => write!(f, "{pointee}{space}{constness}{volatility} *"),
                    false => write!(f, "{space}{constness}{volatility} {pointee} *"),
                }
            }
            Kind::Array(_) => {
                write!(f, "{}", self.innermost())?;
                let mut ty = *self;
                while let Kind::Array(array) = ty.kind {
                    write!(f, "[{}]", array.length.map(|length| length.to_string()).unwrap_or_default())?;
                    ty = array.element;
                }
                Ok(())
            }
            Kind::Record(record) => {
                let keyword = if record.is_union { "union" } else { "struct" };
                match record.alias.get() {
                    Some(alias) => write!(f, "{alias}"),
                    None => write!(f, "{keyword} {}", record.tag.unwrap_or("(unnamed)")),
                }
            }
            Kind::Function(prototype) => write!(f, "{} ({})", prototype.returns, params(prototype)),
            Kind::Block(block) => write!(f, "{} (^)({})", block.prototype.returns, params(block.prototype)),
            Kind::Atomic(number) => write!(f, "atomic_{number}"),
            Kind::Image(kind, mode) => write!(f, "{} {}", mode_name(mode), kind.name()),
            Kind::Pipe(packet, mode) => write!(f, "{} pipe {packet}", mode_name(mode)),
            Kind::Sampler => write!(f, "sampler_t"),
            Kind::Event => write!(f, "event_t"),
            Kind::ReserveId => write!(f, "reserve_id_t"),
            Kind::Queue => write!(f, "queue_t"),
            Kind::ClkEvent => write!(f, "clk_event_t"),
        }
    }
}
