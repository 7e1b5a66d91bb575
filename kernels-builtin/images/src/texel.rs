//! Converts between pixels in memory and colours.

use ferrocl_abi::pixel::{Encoding, Field, PixelLayout, srgb};
use ferrocl_ir::builtin::Environment;
use ferrocl_ir::{
    BinaryOp, Builder, CastOp, FloatPredicate, Global, GlobalId, Linkage, Op, Storage, Type, Value,
};

use crate::arithmetic::Arithmetic;
use crate::host;
use crate::image::Image;

/// Red, green, blue and alpha: all `f32` or all `i32`.
pub type Parts = [Value; 4];

const SRGB_TABLE: &str = "image.srgb_to_linear";

/// Decodes in two steps, so that a filter can work between them and scale only its result.
pub struct Codec {
    layout: Option<PixelLayout>,
    pub is_float: bool,
    srgb_table: Option<GlobalId>,
}

/// Memory is accessed in whole pixels, or in 32-bit words where a pixel is larger.
fn word_type(layout: &PixelLayout) -> Type {
    let is_plain_float =
        layout.fields.iter().flatten().all(|field| field.encoding == Encoding::Float && field.bits == 32);
    if is_plain_float { Type::F32 } else { Type::int(8 * layout.bytes.min(4) as u16) }
}

fn pixel_type(layout: &PixelLayout) -> Type {
    word_type(layout).with_lanes(layout.bytes.div_ceil(4) as u16)
}

impl Codec {
    /// `wants_float` decides only while the format is unknown.
    pub fn new(image: &Image, wants_float: bool, environment: &mut Environment) -> Codec {
        let layout = image.layout();
        let srgb =
            layout.and_then(|layout| layout.fields[0]).filter(|field| field.encoding == Encoding::Srgb);
        let srgb_table = srgb.map(|field| {
            let known =
                environment.globals.iter().find(|(_, global)| global.name == SRGB_TABLE).map(|entry| entry.0);
            known.unwrap_or_else(|| environment.globals.push(table_of(field)))
        });
        Codec { layout, is_float: layout.map_or(wants_float, |layout| layout.is_float()), srgb_table }
    }

    fn part_type(&self) -> Type {
        if self.is_float { Type::F32 } else { Type::I32 }
    }

    /// The pixel's parts before scaling. In every format, the border is the pixel whose bits are zero.
    pub fn load(&self, b: &mut Builder, image: &Image, address: Value, is_inside: Value) -> Parts {
        let Some(layout) = &self.layout else {
            let null = b.bits(Type::PTR, 0);
            let pixel = b.select(is_inside, address, null);
            return host::load(b, image, pixel).map(|bits| b.bitcast(bits, self.part_type()));
        };
        let ty = pixel_type(layout);
        let (pixel, zero) = (b.load(ty, address, ty.element().bytes()), b.bits(ty.element(), 0));
        let words: Vec<Value> =
            b.components(pixel).into_iter().map(|word| b.select(is_inside, word, zero)).collect();
        layout.fields.map(|field| match field {
            Some(field) => self.decode(b, field, words[field.start as usize / 32]),
            None => b.bits(self.part_type(), 0),
        })
    }

    fn decode(&self, b: &mut Builder, field: Field, word: Value) -> Value {
        if field.bits == 32 {
            return word;
        }
        let (word, shift) = (b.resize(word, Type::I32, false), field.start % 32);
        let bits = if field.is_signed() {
            let high = b.binary_imm(BinaryOp::Shl, word, (32 - field.bits - shift).into());
            b.binary_imm(BinaryOp::AShr, high, (32 - field.bits).into())
        } else {
            let low = b.binary_imm(BinaryOp::LShr, word, shift.into());
            b.binary_imm(BinaryOp::And, low, field.mask().into())
        };
        match (field.encoding, self.srgb_table) {
            (Encoding::Signed | Encoding::Unsigned, _) => bits,
            (Encoding::Srgb, Some(table)) => {
                let table = b.emit(Op::Global(table), Type::PTR, &[]);
                let index = b.resize(bits, Type::I64, false);
                let offset = b.binary_imm(BinaryOp::Mul, index, 4);
                let entry = b.ptr_add(table, offset);
                b.load(Type::F32, entry, 4)
            }
            (Encoding::Unorm | Encoding::Srgb, _) => b.as_real(bits),
            (Encoding::Snorm, _) => {
                let symmetric = b.binary_imm(BinaryOp::SMax, bits, -i64::from(field.max()));
                b.as_real(symmetric)
            }
            (Encoding::Float, _) => {
                let narrow = b.resize(bits, Type::I16, false);
                let half = b.bitcast(narrow, Type::F16);
                b.cast(CastOp::FpExt, half, Type::F32)
            }
        }
    }

    /// Makes a colour of what `load` gave, or of a weighted mean of that.
    pub fn finish(&self, b: &mut Builder, parts: Parts) -> Parts {
        let Some(layout) = &self.layout else { return parts };
        std::array::from_fn(|part| match layout.fields[part] {
            None => b.bits(self.part_type(), layout.absent(part).into()),
            Some(field @ Field { encoding: Encoding::Unorm | Encoding::Snorm, .. }) => {
                b.with_real(BinaryOp::FMul, parts[part], (field.max() as f32).recip().into())
            }
            Some(_) => parts[part],
        })
    }
}

fn table_of(field: Field) -> Global {
    let initial: Vec<u8> = (0..=field.max()).flat_map(|code| field.decode(code).to_le_bytes()).collect();
    Global {
        name: SRGB_TABLE.into(),
        linkage: Linkage::Internal,
        storage: Storage::Constant,
        size: initial.len() as u64,
        align: 64,
        initial,
        relocations: Vec::new(),
    }
}

pub fn store(b: &mut Builder, image: &Image, address: Value, colour: Parts) {
    let Some(layout) = &image.layout() else { return host::store(b, image, address, colour) };
    let ty = pixel_type(layout);
    let mut words = vec![b.int(Type::I32, 0); ty.lanes.into()];
    for (part, field) in layout.written() {
        let bits = encode(b, field, colour[part]);
        let placed = b.binary_imm(BinaryOp::Shl, bits, (field.start % 32).into());
        let word = &mut words[field.start as usize / 32];
        *word = b.or(*word, placed);
    }
    for word in &mut words {
        let sized = b.resize(*word, ty.element().as_int(), false);
        *word = b.bitcast(sized, ty.element());
    }
    let pixel = b.vector(&words);
    b.store(address, pixel, ty.element().bytes());
}

/// The field's bits, with zeros above them.
fn encode(b: &mut Builder, field: Field, part: Value) -> Value {
    let (real, int, max) = (b.bitcast(part, Type::F32), b.bitcast(part, Type::I32), i64::from(field.max()));
    let bits = match field.encoding {
        _ if field.bits == 32 => int,
        Encoding::Unsigned => b.binary_imm(BinaryOp::UMin, int, max),
        Encoding::Signed => {
            let raised = b.binary_imm(BinaryOp::SMax, int, !max);
            b.binary_imm(BinaryOp::SMin, raised, max)
        }
        Encoding::Float => {
            let half = b.cast(CastOp::FpTrunc, real, Type::F16);
            let narrow = b.bitcast(half, Type::I16);
            b.resize(narrow, Type::I32, false)
        }
        Encoding::Unorm | Encoding::Snorm | Encoding::Srgb => quantise(b, field, real),
    };
    b.binary_imm(BinaryOp::And, bits, field.mask().into())
}

/// The nearest code, in the low bits.
fn quantise(b: &mut Builder, field: Field, real: Value) -> Value {
    /// Adding this rounds to an integer, ties to even, and leaves that at the bottom of the mantissa.
    const ROUNDER: f64 = (3 << 22) as f64;
    let (zero, one) = (b.real(0.0), b.real(1.0));
    let mut bounded = if field.is_signed() {
        let (is_number, low) = (b.fcmp(FloatPredicate::Ord, real, real), b.real(-1.0));
        let number = b.select(is_number, real, zero);
        b.clamp(number, low, one)
    } else {
        b.clamp(real, zero, one)
    };
    if field.encoding == Encoding::Srgb {
        bounded = srgb_from_linear(b, bounded);
    }
    let scaled = b.with_real(BinaryOp::FMul, bounded, field.max().into());
    let rounded = b.with_real(BinaryOp::FAdd, scaled, ROUNDER);
    b.bitcast(rounded, Type::I32)
}

fn srgb_from_linear(b: &mut Builder, light: Value) -> Value {
    let [end, exponent, gain, offset] =
        [srgb::LINE_END, srgb::GAMMA.recip(), 1.0 + srgb::OFFSET, -srgb::OFFSET].map(|value| b.real(value));
    let base = b.at_least(light, end);
    let power = b.maths("powr", &[base, exponent]);
    let (line, curve) = (b.with_real(BinaryOp::FMul, light, srgb::SLOPE), b.mul_add(power, gain, offset));
    let is_dark = b.fcmp(FloatPredicate::Olt, light, end);
    b.select(is_dark, line, curve)
}
