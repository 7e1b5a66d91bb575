//! Machine types.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Void,
    /// Front ends use 1, 8, 16, 32 and 64 bits; LLVM's optimiser may bring any other width.
    Int(u16),
    Float(u16),
    Ptr,
}

/// A scalar when `lanes` is 1, otherwise a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub scalar: Scalar,
    pub lanes: u16,
}

impl Type {
    pub const VOID: Type = Type { scalar: Scalar::Void, lanes: 1 };
    pub const BOOL: Type = Type::int(1);
    pub const I8: Type = Type::int(8);
    pub const I16: Type = Type::int(16);
    pub const I32: Type = Type::int(32);
    pub const I64: Type = Type::int(64);
    pub const F16: Type = Type::float(16);
    pub const F32: Type = Type::float(32);
    pub const F64: Type = Type::float(64);
    pub const PTR: Type = Type { scalar: Scalar::Ptr, lanes: 1 };

    pub const fn int(bits: u16) -> Type {
        Type { scalar: Scalar::Int(bits), lanes: 1 }
    }

    pub const fn float(bits: u16) -> Type {
        Type { scalar: Scalar::Float(bits), lanes: 1 }
    }

    pub const fn with_lanes(self, lanes: u16) -> Type {
        Type { scalar: self.scalar, lanes }
    }

    /// As many lanes as `self`, of `element`'s scalar type.
    pub const fn with_element(self, element: Type) -> Type {
        element.with_lanes(self.lanes)
    }

    pub const fn element(self) -> Type {
        self.with_lanes(1)
    }

    /// The integer type of the same shape.
    pub const fn as_int(self) -> Type {
        self.with_element(Type::int(self.bits()))
    }

    /// The type of a comparison of two such values.
    pub const fn as_mask(self) -> Type {
        self.with_element(Type::BOOL)
    }

    /// The bits of one lane.
    pub const fn bits(self) -> u16 {
        match self.scalar {
            Scalar::Void => 0,
            Scalar::Int(bits) | Scalar::Float(bits) => bits,
            Scalar::Ptr => 64,
        }
    }

    /// The bytes that a load or store touches: 12 for three floats.
    pub const fn bytes(self) -> u32 {
        (self.bits() as u32 * self.lanes as u32).div_ceil(8)
    }

    pub const fn is_vector(self) -> bool {
        self.lanes > 1
    }

    pub const fn is_int(self) -> bool {
        matches!(self.scalar, Scalar::Int(_))
    }

    pub const fn is_float(self) -> bool {
        matches!(self.scalar, Scalar::Float(_))
    }

    pub const fn is_ptr(self) -> bool {
        matches!(self.scalar, Scalar::Ptr)
    }

    /// `value` cut to the bits of one lane.
    pub const fn truncate(self, value: u64) -> u64 {
        if self.bits() >= 64 { value } else { value & ((1 << self.bits()) - 1) }
    }

    /// The bits of one lane read as a signed number.
    pub const fn sign_extend(self, value: u64) -> i64 {
        let spare = 64u16.saturating_sub(self.bits()) as u32;
        (value.wrapping_shl(spare) as i64).wrapping_shr(spare)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.scalar {
            Scalar::Void => write!(f, "void")?,
            Scalar::Int(bits) => write!(f, "i{bits}")?,
            Scalar::Float(bits) => write!(f, "f{bits}")?,
            Scalar::Ptr => write!(f, "ptr")?,
        }
        if self.is_vector() { write!(f, "x{}", self.lanes) } else { Ok(()) }
    }
}
