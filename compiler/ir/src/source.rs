//! OpenCL's own types, as far as built-in functions and kernel arguments need them.

use crate::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AddressSpace {
    Private,
    Global,
    Constant,
    Local,
    Generic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NumberKind {
    Signed,
    Unsigned,
    Float,
}

/// A scalar or vector such as `uchar` or `float4`. `size_t` is `ulong`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Number {
    pub kind: NumberKind,
    pub bits: u8,
    pub lanes: u8,
}

impl Number {
    pub const CHAR: Number = Number::scalar(NumberKind::Signed, 8);
    pub const UCHAR: Number = Number::scalar(NumberKind::Unsigned, 8);
    pub const SHORT: Number = Number::scalar(NumberKind::Signed, 16);
    pub const USHORT: Number = Number::scalar(NumberKind::Unsigned, 16);
    pub const INT: Number = Number::scalar(NumberKind::Signed, 32);
    pub const UINT: Number = Number::scalar(NumberKind::Unsigned, 32);
    pub const LONG: Number = Number::scalar(NumberKind::Signed, 64);
    pub const ULONG: Number = Number::scalar(NumberKind::Unsigned, 64);
    pub const HALF: Number = Number::scalar(NumberKind::Float, 16);
    pub const FLOAT: Number = Number::scalar(NumberKind::Float, 32);
    pub const DOUBLE: Number = Number::scalar(NumberKind::Float, 64);

    pub const fn scalar(kind: NumberKind, bits: u8) -> Number {
        Number { kind, bits, lanes: 1 }
    }

    pub const fn with_lanes(self, lanes: u8) -> Number {
        Number { lanes, ..self }
    }

    pub const fn with_kind(self, kind: NumberKind) -> Number {
        Number { kind, ..self }
    }

    /// `sizeof`, and also the alignment: three lanes take the room of four.
    pub const fn size(self) -> u32 {
        self.bits as u32 / 8 * (self.lanes as u32).next_power_of_two()
    }

    pub const fn machine(self) -> Type {
        let element = match self.kind {
            NumberKind::Float => Type::float(self.bits as u16),
            _ => Type::int(self.bits as u16),
        };
        element.with_lanes(self.lanes as u16)
    }
}

impl std::fmt::Display for Number {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let name = match (self.kind == NumberKind::Float, self.bits) {
            (true, 16) => "half",
            (true, 32) => "float",
            (true, _) => "double",
            (false, 8) => "char",
            (false, 16) => "short",
            (false, 32) => "int",
            (false, _) => "long",
        };
        write!(f, "{}{name}", if self.kind == NumberKind::Unsigned { "u" } else { "" })?;
        if self.lanes > 1 { write!(f, "{}", self.lanes) } else { Ok(()) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessMode {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageKind {
    D1,
    D1Array,
    D1Buffer,
    D2,
    D2Array,
    D2Depth,
    D2ArrayDepth,
    D3,
}

impl ImageKind {
    pub const NAMED: [(&str, ImageKind); 8] = [
        ("image1d_t", ImageKind::D1),
        ("image1d_array_t", ImageKind::D1Array),
        ("image1d_buffer_t", ImageKind::D1Buffer),
        ("image2d_t", ImageKind::D2),
        ("image2d_array_t", ImageKind::D2Array),
        ("image2d_depth_t", ImageKind::D2Depth),
        ("image2d_array_depth_t", ImageKind::D2ArrayDepth),
        ("image3d_t", ImageKind::D3),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMED.iter().find(|named| named.1 == self).map_or("", |named| named.0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SourceType {
    Void,
    Bool,
    Number(Number),
    /// In a signature, a pointer to `Void` takes a pointer to anything. Qualifiers play no part.
    Pointer(AddressSpace, Box<SourceType>),
    /// `atomic_int` and its kin; `atomic_flag` is `atomic_int`.
    Atomic(Number),
    /// A struct, union or array.
    Aggregate {
        size: u64,
        align: u32,
    },
    Image(ImageKind, AccessMode),
    Sampler,
    Event,
    Pipe(AccessMode),
    ReserveId,
    Queue,
    ClkEvent,
}

impl SourceType {
    pub fn pointer(space: AddressSpace, pointee: impl Into<SourceType>) -> SourceType {
        SourceType::Pointer(space, Box::new(pointee.into()))
    }

    pub fn number(&self) -> Option<Number> {
        if let SourceType::Number(number) = self { Some(*number) } else { None }
    }

    /// The type of such a value as an operand. `Bool` is `i1` there and a byte in memory.
    pub fn machine(&self) -> Type {
        match self {
            SourceType::Void => Type::VOID,
            SourceType::Bool => Type::BOOL,
            SourceType::Number(number) | SourceType::Atomic(number) => number.machine(),
            SourceType::Sampler => Type::I32,
            SourceType::Event | SourceType::ReserveId => Type::I64,
            SourceType::Pointer(..)
            | SourceType::Aggregate { .. }
            | SourceType::Image(..)
            | SourceType::Pipe(_)
            | SourceType::Queue
            | SourceType::ClkEvent => Type::PTR,
        }
    }
}

impl From<Number> for SourceType {
    fn from(number: Number) -> SourceType {
        SourceType::Number(number)
    }
}
