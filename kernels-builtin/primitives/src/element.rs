//! The element types, how they combine and how they are ordered.

use std::ops::{BitAnd, BitXor};

/// An unsigned integer that stands for any element of its size.
pub trait Bits:
    Copy + Ord + Into<u64> + BitAnd<Output = Self> + BitXor<Output = Self> + Send + Sync + 'static
{
    /// The top bit in every place.
    fn sign_mask(self) -> Self;
}

impl Bits for u32 {
    #[inline(always)]
    fn sign_mask(self) -> u32 {
        (self.cast_signed() >> 31).cast_unsigned()
    }
}

impl Bits for u64 {
    #[inline(always)]
    fn sign_mask(self) -> u64 {
        (self.cast_signed() >> 63).cast_unsigned()
    }
}

/// The bits to flip, so that elements compare as unsigned integers do.
#[derive(Clone, Copy)]
pub struct Order<K> {
    always: K,
    if_negative: K,
}

impl<K: Bits> Order<K> {
    #[inline(always)]
    pub fn rank(self, key: K) -> K {
        key ^ self.always ^ (key.sign_mask() & self.if_negative)
    }
}

pub trait Element: Copy + PartialOrd + Send + Sync + 'static {
    type Bits: Bits;
    /// A type with the same sums, so that signed and unsigned integers share code.
    type Summed: Element;
    const ZERO: Self;
    const LEAST: Self;
    const GREATEST: Self;
    const ORDER: Order<Self::Bits>;
    fn plus(self, other: Self) -> Self;
}

macro_rules! elements {
    ($($type:ty: $bits:ty, $summed:ty, $least:ident..$greatest:ident, $plus:path, $flips:expr;)*) => {$(
        impl Element for $type {
            type Bits = $bits;
            type Summed = $summed;
            const ZERO: Self = 0 as $type;
            const LEAST: Self = <$type>::$least;
            const GREATEST: Self = <$type>::$greatest;
            const ORDER: Order<$bits> = Order { always: $flips.0, if_negative: $flips.1 };
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }
        }
    )*};
}

elements! {
    u32: u32, u32, MIN..MAX, u32::wrapping_add, (0, 0);
    u64: u64, u64, MIN..MAX, u64::wrapping_add, (0, 0);
    i32: u32, u32, MIN..MAX, i32::wrapping_add, (1u32 << 31, 0);
    i64: u64, u64, MIN..MAX, i64::wrapping_add, (1u64 << 63, 0);
    f32: u32, f32, NEG_INFINITY..INFINITY, std::ops::Add::add, (1u32 << 31, u32::MAX >> 1);
    f64: u64, f64, NEG_INFINITY..INFINITY, std::ops::Add::add, (1u64 << 63, u64::MAX >> 1);
}

pub trait Operator: Send + Sync + 'static {
    fn identity<T: Element>() -> T;

    /// `total` has been through `admit` or `apply`.
    fn apply<T: Element>(total: T, next: T) -> T;

    /// The total of one element. For a minimum or maximum that drops a NaN.
    #[inline(always)]
    fn admit<T: Element>(element: T) -> T {
        Self::apply(Self::identity(), element)
    }
}

pub struct Add;
pub struct Min;
pub struct Max;

impl Operator for Add {
    #[inline(always)]
    fn identity<T: Element>() -> T {
        T::ZERO
    }

    #[inline(always)]
    fn apply<T: Element>(total: T, next: T) -> T {
        total.plus(next)
    }

    #[inline(always)]
    fn admit<T: Element>(element: T) -> T {
        element
    }
}

impl Operator for Min {
    #[inline(always)]
    fn identity<T: Element>() -> T {
        T::GREATEST
    }

    #[inline(always)]
    fn apply<T: Element>(total: T, next: T) -> T {
        if next < total { next } else { total }
    }
}

impl Operator for Max {
    #[inline(always)]
    fn identity<T: Element>() -> T {
        T::LEAST
    }

    #[inline(always)]
    fn apply<T: Element>(total: T, next: T) -> T {
        if next > total { next } else { total }
    }
}
