//! The steps that each instruction set does in its own way.

use ferrocl_abi::isa::Isa;
use ferrocl_ir::{Access, BinaryOp, Builder, Global, Linkage, Op, Storage, Type, Value};

use crate::join::concatenate;
use crate::value::{Operand, Val};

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
    let joined = concatenate(b, pieces);
    b.shuffle(joined, joined, 0..lanes)
}

fn intrinsic(b: &mut Builder, name: &str, ty: Type, args: &[Value]) -> Value {
    b.emit(Op::Intrinsic(format!("llvm.x86.{name}").into()), ty, args)
}

/// `x = mantissa * 2^exponent`.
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

    pub fn least_normal(self) -> f64 {
        self.by_precision(f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE)
    }

    /// Adding this rounds a small number to a whole one, and leaves it as `as_power` needs it.
    pub fn exponent_rounder(self) -> f64 {
        self.rounder() + self.exponent_bias()
    }

    /// `2^n` for `self = n + exponent_rounder`, if that is a normal number.
    pub fn as_power(self) -> Val<'e> {
        (self.to_bits() << self.fraction_bits()).reinterpreted()
    }

    /// `2^self` for a whole number that gives a normal result.
    pub fn power_of_two(self) -> Val<'e> {
        (self + self.exponent_rounder()).as_power()
    }

    /// `self * 2^exponent`, rounded once if `self` is near 1.
    ///
    /// Without AVX-512 the exponent must be whole and at most twice a normal number's.
    pub fn scaled(self, exponent: Val<'e>) -> Val<'e> {
        if self.has_avx512() {
            return self.avx512("mask.scalef", Some(exponent), None);
        }
        let first = exponent.mad(0.5, self.exponent_rounder());
        self * first.as_power() * (exponent - (first - self.exponent_rounder())).power_of_two()
    }

    /// The parts whose mantissa is at least `low`, which is above 1/2 and at most 1, and below twice that.
    pub fn parts(self, low: f64) -> Parts<'e> {
        const NAN_IF_NEGATIVE: i64 = 0b1100;
        if self.has_avx512() {
            let mantissa = self.avx512("mask.getmant", None, Some(NAN_IF_NEGATIVE));
            let exponent = self.avx512("mask.getexp", None, None);
            if low == 1.0 {
                return Parts { mantissa, exponent };
            }
            let is_high = mantissa.ge(2.0 * low);
            let mantissa = mantissa.unless(is_high, mantissa * 0.5);
            return Parts { mantissa, exponent: exponent.unless(is_high, exponent + 1.0) };
        }
        let [least, infinity] = [self.least_normal(), f64::INFINITY].map(|end| self.constant(end).to_bits());
        let is_unusual = (self.to_bits() - least).unsigned_ge(infinity - least);
        let [mantissa, exponent] = Val::all_unless_rarely(self.normal_parts(low), is_unusual, || {
            let [mantissa, exponent] = (self * 2f64.powi(self.fraction_bits())).normal_parts(low);
            let is_denormal = self.gt(0.0) & self.lt(1.0);
            let other = self.unless(self.eq(0.0), f64::NEG_INFINITY).unless(self.lt(0.0), f64::NAN);
            [mantissa, (exponent - f64::from(self.fraction_bits())).only_if(is_denormal, other)]
        });
        Parts { mantissa, exponent }
    }

    fn normal_parts(self, low: f64) -> [Val<'e>; 2] {
        let (fraction_bits, unit) = (self.fraction_bits(), 2f64.powi(self.fraction_bits()));
        let [low, one, unit_bits] = [low, 1.0, unit].map(|value| self.constant(value).to_bits());
        // This carries into the exponent field exactly when the mantissa has to be halved.
        let bits = self.to_bits() + (one - low);
        let mantissa = bits.reinterpreted().masked((1 << fraction_bits) - 1).to_bits() + low;
        let exponent = ((bits >> fraction_bits) | unit_bits).reinterpreted() - (unit + self.exponent_bias());
        [mantissa.reinterpreted(), exponent]
    }

    /// The entries of a table of doubles that these 64-bit integers pick.
    pub fn look_up(self, table: impl Iterator<Item = f64>) -> Val<'e> {
        const SIZE: u8 = 8;
        let initial: Vec<u8> = table.flat_map(f64::to_le_bytes).collect();
        let mut globals = self.emitter.globals.borrow_mut();
        let known = globals.iter().find(|(_, old)| old.name.starts_with("maths.") && old.initial == initial);
        let global = known.map(|(id, _)| id).unwrap_or_else(|| {
            let name = format!("maths.{}", globals.len());
            globals.push(Global {
                name,
                linkage: Linkage::Internal,
                storage: Storage::Constant,
                size: initial.len() as u64,
                align: SIZE.into(),
                initial,
                relocations: Vec::new(),
            })
        });
        self.build(|b| {
            let (base, ty) =
                (b.emit(Op::Global(global), Type::PTR, &[]), b.ty(self.id).with_element(Type::F64));
            if ty.is_vector() {
                let all = b.int(ty.as_mask(), -1);
                let gather = Op::Gather { access: Access::aligned(SIZE.into()), scale: SIZE };
                return b.emit(gather, ty, &[base, self.id, all]);
            }
            let offset = b.binary_imm(BinaryOp::Mul, self.id, SIZE.into());
            let entry = b.ptr_add(base, offset);
            b.load(ty, entry, SIZE.into())
        })
    }
}
