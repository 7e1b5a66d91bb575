//! Turns one coordinate into the pixels that it touches along its axis.

use ferrocl_abi::image::sampler::*;
use ferrocl_ir::{BinaryOp, Builder, IntPredicate, Type, Value};

use crate::arithmetic::Arithmetic;

/// A sampler's bits. They are nearly always a constant, and then every choice here folds away.
#[derive(Clone, Copy)]
pub struct Sampler(pub Value);

/// A pixel along one axis.
#[derive(Clone, Copy)]
pub struct Tap {
    /// Always within the image.
    pub index: Value,
    /// False where the border's colour stands in for it.
    pub is_inside: Value,
    /// `None` if it is the only one.
    pub weight: Option<Value>,
}

impl Sampler {
    fn has(self, b: &mut Builder, mask: u32, bits: u32) -> Value {
        match b.constant(self.0) {
            Some(all) => b.int(Type::BOOL, (all as u32 & mask == bits).into()),
            None => {
                let masked = b.binary_imm(BinaryOp::And, self.0, mask.into());
                b.icmp_imm(IntPredicate::Eq, masked, bits.into())
            }
        }
    }

    pub fn has_flag(self, b: &mut Builder, flag: u32) -> Value {
        self.has(b, flag, flag)
    }

    fn addresses(self, b: &mut Builder, mode: u32) -> Value {
        self.has(b, ADDRESS_MASK, mode)
    }

    /// The least and the greatest level of detail.
    pub fn lod_bounds(self, b: &mut Builder) -> [Value; 2] {
        [(LOD_MIN_SHIFT, 0), (LOD_MAX_SHIFT, LOD_MASK)].map(|(shift, inversion)| {
            let field = b.binary_imm(BinaryOp::LShr, self.0, shift.into());
            let field = b.binary_imm(BinaryOp::And, field, LOD_MASK.into());
            let field = b.binary_imm(BinaryOp::Xor, field, inversion.into());
            let steps = b.as_real(field);
            b.with_real(BinaryOp::FMul, steps, LOD_STEPS.recip().into())
        })
    }

    /// Brings `index` within `size`. When repeating it is at most one step outside, and `rises` tells on which side.
    fn confine(self, b: &mut Builder, index: Value, size: Value, rises: bool) -> Tap {
        let (zero, last) = (b.int(Type::I32, 0), b.binary_imm(BinaryOp::Sub, size, 1));
        let fits = b.icmp(IntPredicate::Ult, index, size);
        let (borders, repeats) = (self.addresses(b, ADDRESS_CLAMP), self.addresses(b, ADDRESS_REPEAT));
        let at_edge = clamp_index(b, index, size);
        let or_last = b.binary(BinaryOp::UMin, index, last);
        let wrapped = if rises { b.select(fits, index, zero) } else { or_last };
        let confined = b.select(repeats, wrapped, at_edge);
        let always = b.int(Type::BOOL, 1);
        Tap {
            index: b.select(borders, or_last, confined),
            is_inside: b.select(borders, fits, always),
            weight: None,
        }
    }

    /// For an integer coordinate.
    pub fn exact(self, b: &mut Builder, index: Value, size: Value) -> Tap {
        self.confine(b, index, size, true)
    }

    /// The coordinate in pixels, less `shift`, and cut to where its integer part tells no less.
    fn position(self, b: &mut Builder, coordinate: Value, size: Value, shift: f64) -> Value {
        let (repeats, mirrors) =
            (self.addresses(b, ADDRESS_REPEAT), self.addresses(b, ADDRESS_MIRRORED_REPEAT));
        let whole = b.floor(coordinate);
        let repeated = b.fsub(coordinate, whole);
        let half = b.with_real(BinaryOp::FMul, coordinate, 0.5);
        let periods = b.rint(half);
        let even = b.fadd(periods, periods);
        let distance = b.fsub(coordinate, even);
        let mirrored = b.fabs(distance);
        let reduced = b.select(mirrors, mirrored, coordinate);
        let reduced = b.select(repeats, repeated, reduced);

        let (size, is_normalised) = (b.as_real(size), self.has_flag(b, NORMALIZED_COORDS));
        let scaled = b.fmul(reduced, size);
        let position = b.select(is_normalised, scaled, reduced);
        let position = if shift == 0.0 { position } else { b.with_real(BinaryOp::FSub, position, shift) };
        let low = b.real(-2.0);
        b.clamp(position, low, size)
    }

    pub fn nearest(self, b: &mut Builder, coordinate: Value, size: Value) -> Tap {
        let position = self.position(b, coordinate, size, 0.0);
        let whole = b.floor(position);
        let index = b.as_int(whole);
        self.confine(b, index, size, true)
    }

    pub fn linear(self, b: &mut Builder, coordinate: Value, size: Value) -> [Tap; 2] {
        let position = self.position(b, coordinate, size, 0.5);
        let (whole, one) = (b.floor(position), b.real(1.0));
        let fraction = b.fsub(position, whole);
        let index = b.as_int(whole);
        let next = b.binary_imm(BinaryOp::Add, index, 1);
        [
            Tap { weight: Some(b.fsub(one, fraction)), ..self.confine(b, index, size, false) },
            Tap { weight: Some(fraction), ..self.confine(b, next, size, true) },
        ]
    }
}

fn clamp_index(b: &mut Builder, index: Value, size: Value) -> Value {
    let last = b.binary_imm(BinaryOp::Sub, size, 1);
    let index = b.binary_imm(BinaryOp::SMax, index, 0);
    b.binary(BinaryOp::SMin, index, last)
}

/// The layer of an array, which no sampler has a say in.
pub fn layer(b: &mut Builder, coordinate: Value, count: Value) -> Tap {
    let mut index = coordinate;
    if b.ty(coordinate).is_float() {
        let (low, high) = (b.real(0.0), b.as_real(count));
        let bounded = b.clamp(coordinate, low, high);
        let whole = b.rint(bounded);
        index = b.as_int(whole);
    }
    Tap { index: clamp_index(b, index, count), is_inside: b.int(Type::BOOL, 1), weight: None }
}
