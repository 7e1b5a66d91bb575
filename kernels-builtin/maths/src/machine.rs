//! The steps that each instruction set does in its own way.

use ferrocl_abi::isa::Isa;
use ferrocl_ir::{Access, Builder, Global, Linkage, Op, Storage, Type, Value};

use crate::value::{Accuracy, Operand, Val};

/// Applies `instruction` to pieces of `width` lanes, padding the last, and joins the results.
fn in_pieces(
    b: &mut Builder,
    args: &[Value],
    width: u16,
    instruction: impl Fn(&mut Builder, &[Value]) -> Value,
) -> Value {
    let (lanes, width) = (u32::from(b.ty(args[0]).lanes), u32::from(width));
    let mut pieces = Vec::new();
    for start in (0..lanes).step_by(width as usize) {
        let picks = (start..start + width).map(|lane| if lane < lanes { lane } else { u32::MAX });
        let cut = |&arg: &Value| match lanes {
            1 => b.splat(arg, width as u16),
            _ => b.shuffle(arg, arg, picks.clone()),
        };
        let operands: Vec<Value> = args.iter().map(cut).collect();
        pieces.push(instruction(b, &operands));
    }
    while pieces.len() > 1 {
        let both = 2 * u32::from(b.ty(pieces[0]).lanes);
        pieces = pieces.chunks(2).map(|pair| b.shuffle(pair[0], pair[pair.len() - 1], 0..both)).collect();
    }
    b.shuffle(pieces[0], pieces[0], 0..lanes)
}

fn intrinsic(b: &mut Builder, name: &str, ty: Type, args: &[Value]) -> Value {
    b.emit(Op::Intrinsic(format!("llvm.x86.{name}").into()), ty, args)
}

fn lane_bits(element: Type, value: f64) -> u64 {
    if element.bits() == 32 { (value as f32).to_bits().into() } else { value.to_bits() }
}

fn float_vector(b: &mut Builder, element: Type, values: &[f64]) -> Value {
    let lanes = values.iter().map(|&value| lane_bits(element, value)).collect();
    b.emit(Op::ConstVector(lanes), element.with_lanes(values.len() as u16), &[])
}

/// `x = mantissa * 2^exponent`, with the mantissa in [1, 2).
///
/// Zero and infinity have the mantissa 1 and an infinite exponent. The exponent of a NaN is a NaN, and so is
/// one of the parts of a negative number.
pub struct Parts<'e> {
    pub mantissa: Val<'e>,
    pub exponent: Val<'e>,
}

impl<'e> Val<'e> {
    pub fn has_avx512(self) -> bool {
        self.emitter.isa == Isa::Avx512
    }

    /// The lanes of the smallest register that holds this value, or else of the largest.
    fn register_lanes(self) -> u16 {
        let bytes = self.ty().bytes().next_power_of_two().clamp(16, self.emitter.isa.vector_bytes());
        (bytes * 8) as u16 / self.ty().bits()
    }

    /// An AVX-512 instruction with no lane masked off.
    fn avx512(self, name: &str, second: Option<Val<'e>>, immediate: Option<i64>) -> Val<'e> {
        const CURRENT_ROUNDING: i64 = 4;
        let args: Vec<Value> = [self].into_iter().chain(second).map(|arg| arg.id).collect();
        let (width, suffix) = (self.register_lanes(), self.by_precision("ps", "pd"));
        self.build(|b| {
            in_pieces(b, &args, width, |b, pieces| {
                let ty = b.ty(pieces[0]);
                let mut operands = pieces.to_vec();
                operands.extend(immediate.map(|value| b.int(Type::I32, value)));
                operands.extend([b.bits(ty, 0), b.int(Type::int(width.max(8)), -1)]);
                if ty.bytes() == 64 && name.starts_with("mask.") {
                    operands.push(b.int(Type::I32, CURRENT_ROUNDING));
                }
                intrinsic(b, &format!("avx512.{name}.{suffix}.{}", ty.bytes() * 8), ty, &operands)
            })
        })
    }

    /// 14 good bits with AVX-512. Otherwise 11, for `float` alone, and denormals count as zero.
    fn estimate(self, name: &str) -> Val<'e> {
        if self.has_avx512() {
            return self.avx512(&format!("{name}14"), None, None);
        }
        let width = self.register_lanes();
        let name = if width == 8 { format!("avx.{name}.ps.256") } else { format!("sse.{name}.ps") };
        self.build(|b| in_pieces(b, &[self.id], width, |b, x| intrinsic(b, &name, b.ty(x[0]), x)))
    }

    pub fn reciprocal_estimate(self) -> Val<'e> {
        self.estimate("rcp")
    }

    pub fn rsqrt_estimate(self) -> Val<'e> {
        self.estimate("rsqrt")
    }

    /// `self * factor + addend` where the sum cancels, so that the product must not be rounded first.
    ///
    /// Without FMA a `double` product is exact if `self` has at most 26 bits, and otherwise good to 77 bits.
    pub fn fused(self, factor: impl Operand<'e>, addend: impl Operand<'e>) -> Val<'e> {
        let (factor, addend) = (factor.beside(self), addend.beside(self));
        if self.emitter.isa.has_fma() {
            return self.mad(factor, addend);
        }
        if !self.is_double() {
            let [x, y, z] = [self, factor, addend].map(|value| value.to_float(Type::F64));
            return x.mad(y, z).to_float(Type::F32);
        }
        let [head, factor_head] = [self, factor].map(|value| value.masked(u64::MAX << 27));
        head.mad(factor_head, addend) + head.mad(factor - factor_head, (self - head) * factor)
    }

    /// Adding this rounds a small number to a whole one, which then stands in the sum's lowest bits.
    pub fn rounder(self) -> f64 {
        1.5 * 2f64.powi(self.fraction_bits())
    }

    pub fn exponent_bias(self) -> f64 {
        self.by_precision(127.0, 1023.0)
    }

    /// `2^self` for a whole number that gives a normal result.
    pub fn power_of_two(self) -> Val<'e> {
        if self.has_avx512() {
            return self.constant(1.0).scaled(self);
        }
        ((self + (self.rounder() + self.exponent_bias())).to_bits() << self.fraction_bits()).reinterpreted()
    }

    /// `self * 2^exponent`, rounded once if `self` is near 1.
    ///
    /// Without AVX-512 the exponent must be whole and at most twice a normal number's.
    pub fn scaled(self, exponent: Val<'e>) -> Val<'e> {
        if self.has_avx512() {
            return self.avx512("mask.scalef", Some(exponent), None);
        }
        let offset = self.rounder() + self.exponent_bias();
        let first = exponent.mad(0.5, offset);
        let second = exponent - (first - offset);
        self * (first.to_bits() << self.fraction_bits()).reinterpreted() * second.power_of_two()
    }

    pub fn parts(self) -> Parts<'e> {
        const NAN_IF_NEGATIVE: i64 = 0b1100;
        if self.has_avx512() {
            return Parts {
                mantissa: self.avx512("mask.getmant", None, Some(NAN_IF_NEGATIVE)),
                exponent: self.avx512("mask.getexp", None, None),
            };
        }
        let (fraction_bits, bias) = (self.fraction_bits(), self.exponent_bias());
        let unit = 2f64.powi(fraction_bits);
        let (mut normal, mut offset) = (self, self.constant(unit + bias));
        if self.accuracy() < Accuracy::Half {
            let is_denormal = self.lt(self.by_precision(f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE));
            normal = self.unless(is_denormal, self * unit);
            offset = offset.unless(is_denormal, unit + bias + f64::from(fraction_bits));
        }
        let with_exponent_of =
            |bits: Val<'e>, value: f64| (bits | self.constant(value).to_bits()).reinterpreted();
        let exponent = with_exponent_of(normal.to_bits() >> fraction_bits, unit) - offset;
        let exponent = exponent.only_if(self.lt(f64::INFINITY), self).unless(self.le(0.0), f64::NEG_INFINITY);
        Parts {
            mantissa: with_exponent_of(normal.masked((1 << fraction_bits) - 1).to_bits(), 1.0),
            exponent: exponent.unless(self.lt(0.0), f64::NAN),
        }
    }

    /// The entries of a table of 16 that the lowest four bits of each lane pick.
    pub fn look_up(self, table: &[f64]) -> Val<'e> {
        let (index, element) = (self.to_bits(), Type::float(self.ty().bits()));
        let permute = |name: &str, width: u16, table: &[f64]| {
            index.build(|b| {
                in_pieces(b, &[index.id], width, |b, index| {
                    let mut operands: Vec<Value> =
                        table.chunks(width.into()).map(|part| float_vector(b, element, part)).collect();
                    operands.insert(1, index[0]);
                    intrinsic(b, name, element.with_lanes(width), &operands)
                })
            })
        };
        match (self.emitter.isa, self.is_double()) {
            _ if !self.ty().is_vector() => index.load_entries(element, table),
            (Isa::Avx512, false) => permute("avx512.permvar.sf.512", 16, table),
            (Isa::Avx512, true) => permute("avx512.vpermi2var.pd.512", 8, table),
            (Isa::Avx2, false) => {
                let [low, high] = [&table[..8], &table[8..]].map(|half| permute("avx2.permps", 8, half));
                low.unless((index << 28).lt(0), high)
            }
            _ => index.load_entries(element, table),
        }
    }

    fn load_entries(self, element: Type, table: &[f64]) -> Val<'e> {
        let size = element.bytes();
        let bytes = |&value: &f64| lane_bits(element, value).to_le_bytes().into_iter().take(size as usize);
        let initial: Vec<u8> = table.iter().flat_map(bytes).collect();
        let mut globals = self.emitter.globals.borrow_mut();
        let known = globals.iter().find(|(_, old)| old.name.starts_with("maths.") && old.initial == initial);
        let global = known.map(|(id, _)| id).unwrap_or_else(|| {
            let name = format!("maths.{}", globals.len());
            globals.push(Global {
                name,
                linkage: Linkage::Internal,
                storage: Storage::Constant,
                size: initial.len() as u64,
                align: 64,
                initial,
                relocations: Vec::new(),
            })
        });
        let index = (self & 15).id;
        self.build(|b| {
            let (base, ty) = (b.emit(Op::Global(global), Type::PTR, &[]), b.ty(index).with_element(element));
            if ty.is_vector() {
                let all = b.int(ty.as_mask(), -1);
                let gather = Op::Gather { access: Access::aligned(size), scale: size as u8 };
                return b.emit(gather, ty, &[base, index, all]);
            }
            let (index, size_value) = (b.resize(index, Type::I64, false), b.int(Type::I64, size.into()));
            let offset = b.mul(index, size_value);
            let entry = b.ptr_add(base, offset);
            b.load(ty, entry, size)
        })
    }
}
