//! The types of OpenCL C, with their layout and spelling.

use std::fmt;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scalar {
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Float,
    Double,
}

use Scalar::*;

impl Scalar {
    pub const INTEGERS: [Scalar; 8] = [Char, Uchar, Short, Ushort, Int, Uint, Long, Ulong];

    pub fn size(self) -> usize {
        match self {
            Char | Uchar => 1,
            Short | Ushort => 2,
            Int | Uint | Float => 4,
            Long | Ulong | Double => 8,
        }
    }

    pub fn bits(self) -> u32 {
        8 * self.size() as u32
    }

    pub fn is_real(self) -> bool {
        self >= Float
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Char | Short | Int | Long)
    }

    pub fn signed(self) -> Scalar {
        Scalar::INTEGERS[2 * self.size().ilog2() as usize]
    }

    pub fn unsigned(self) -> Scalar {
        Scalar::INTEGERS[2 * self.size().ilog2() as usize + 1]
    }

    pub fn promoted(self) -> Scalar {
        self.max(Int)
    }

    /// C's usual arithmetic conversions, which follow the order of the variants.
    pub fn common(self, other: Scalar) -> Scalar {
        self.promoted().max(other)
    }

    pub fn lowest(self) -> i128 {
        if self.is_signed() { -(1 << (self.bits() - 1)) } else { 0 }
    }

    pub fn highest(self) -> i128 {
        self.lowest() + (1 << self.bits()) - 1
    }

    pub fn wrap(self, value: i128) -> i128 {
        let spare = 128 - self.bits();
        if self.is_signed() { value << spare >> spare } else { ((value as u128) << spare >> spare) as i128 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Space {
    Private,
    Local,
    Global,
    Constant,
    Generic,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// A scalar, or a vector of so many lanes.
    Number(Scalar, usize),
    Array(Rc<Type>, usize),
    Record(Rc<Record>),
    Pointer(Space, Rc<Type>),
}

#[derive(Debug, PartialEq)]
pub struct Record {
    pub name: String,
    pub is_union: bool,
    pub fields: Vec<Type>,
}

impl Record {
    pub fn offset(&self, field: usize) -> usize {
        if self.is_union || field == 0 {
            0
        } else {
            self.end(field - 1).next_multiple_of(self.fields[field].alignment())
        }
    }

    fn end(&self, field: usize) -> usize {
        self.offset(field) + self.fields[field].size()
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Type {
        Type::Number(scalar, 1)
    }
}

impl Type {
    pub fn array(&self, len: usize) -> Type {
        Type::Array(Rc::new(self.clone()), len)
    }

    pub fn pointer(&self, space: Space) -> Type {
        Type::Pointer(space, Rc::new(self.clone()))
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Type::Number(..))
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self, Type::Number(_, 1))
    }

    /// How the evaluator holds a value. A pointer is an address and the two ends of its object.
    pub fn shape(&self) -> (Scalar, usize) {
        match self {
            Type::Number(scalar, lanes) => (*scalar, *lanes),
            Type::Pointer(..) => (Ulong, 3),
            _ => panic!("{self} is an aggregate"),
        }
    }

    pub fn scalar(&self) -> Scalar {
        self.shape().0
    }

    pub fn lanes(&self) -> usize {
        self.shape().1
    }

    pub fn with_scalar(&self, scalar: Scalar) -> Type {
        Type::Number(scalar, self.lanes())
    }

    pub fn element(&self) -> &Type {
        match self {
            Type::Array(element, _) | Type::Pointer(_, element) => element,
            _ => panic!("{self} has no elements"),
        }
    }

    pub fn size(&self) -> usize {
        match self {
            Type::Array(element, len) => element.size() * len,
            Type::Record(record) => record.end(record.fields.len() - 1).next_multiple_of(self.alignment()),
            _ => self.scalar().size() * self.lanes().next_power_of_two(),
        }
    }

    fn alignment(&self) -> usize {
        match self {
            Type::Array(element, _) => element.alignment(),
            Type::Record(record) => record.fields.iter().map(Type::alignment).max().unwrap_or(1),
            _ => self.size(),
        }
    }

    pub fn declare(&self, name: &str) -> String {
        match self {
            Type::Array(element, len) => element.declare(&format!("{name}[{len}]")),
            _ => format!("{self} {name}"),
        }
    }
}

/// The variants of several enumerations here are named as OpenCL C spells them.
pub fn snake_case(variant: impl fmt::Debug) -> String {
    let mut name = String::new();
    for letter in format!("{variant:?}").chars() {
        if letter.is_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Number(scalar, 1) => write!(f, "{}", snake_case(scalar)),
            Type::Number(scalar, lanes) => write!(f, "{}{lanes}", snake_case(scalar)),
            Type::Array(element, len) => write!(f, "{element}[{len}]"),
            Type::Record(record) => write!(f, "{}", record.name),
            Type::Pointer(Space::Generic, target) => write!(f, "{target} *"),
            Type::Pointer(space, target) => write!(f, "{} {target} *", snake_case(space)),
        }
    }
}
