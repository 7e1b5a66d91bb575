//! Chooses the levels that a read samples.

use ferrocl_abi::image::sampler::MIP_FILTER_LINEAR;
use ferrocl_ir::{BinaryOp, Builder, UnaryOp, Value};

use crate::arithmetic::Arithmetic;
use crate::image::{Image, dimensions};
use crate::sample::{either, sample};
use crate::sampler::Sampler;
use crate::texel::{Codec, Parts};

/// `detail` is nothing, a level of detail, or two gradients.
pub fn read(
    b: &mut Builder,
    image: &Image,
    codec: &Codec,
    sampler: Sampler,
    place: Value,
    detail: &[Value],
) -> Parts {
    let at = |b: &mut Builder, number: Option<Value>| {
        let number = number.map(|whole| b.as_int(whole));
        let level = image.level(b, number);
        sample(b, image, &level, codec, sampler, place)
    };
    let lod = match *detail {
        [lod] => lod,
        [across, down] => lod_of_gradients(b, image, [across, down]),
        _ => return at(b, None),
    };
    let [low, high] = sampler.lod_bounds(b);
    let lod = b.clamp(lod, low, high);
    let nearest = |b: &mut Builder| {
        let lowered = b.with_real(BinaryOp::FSub, lod, 0.5);
        let whole = b.unary(UnaryOp::Ceil, lowered);
        at(b, Some(whole))
    };
    let linear = |b: &mut Builder| {
        let (finer, coarser) = (b.floor(lod), b.unary(UnaryOp::Ceil, lod));
        let fraction = b.fsub(lod, finer);
        let (fine, coarse) = (at(b, Some(finer)), at(b, Some(coarser)));
        std::array::from_fn(|part| {
            let change = b.fsub(coarse[part], fine[part]);
            b.mul_add(fraction, change, fine[part])
        })
    };
    if codec.is_float { either(b, sampler, MIP_FILTER_LINEAR, linear, nearest) } else { nearest(b) }
}

/// The binary logarithm of the longer gradient's length in pixels.
fn lod_of_gradients(b: &mut Builder, image: &Image, gradients: [Value; 2]) -> Value {
    let size = image.level(b, None).size;
    let [across, down] = gradients.map(|gradient| {
        let zero = b.real(0.0);
        (0..dimensions(image.kind)).fold(zero, |sum, axis| {
            let (slope, size) = (b.extract(gradient, axis as u16), b.as_real(size[axis]));
            let pixels = b.fmul(slope, size);
            b.mul_add(pixels, pixels, sum)
        })
    });
    let square = b.at_least(across, down);
    let doubled = b.maths("log2", &[square]);
    b.with_real(BinaryOp::FMul, doubled, 0.5)
}
