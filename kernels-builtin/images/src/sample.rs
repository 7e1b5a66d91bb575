//! Reads a colour from one level of an image.

use ferrocl_abi::image::sampler::FILTER_LINEAR;
use ferrocl_ir::{Builder, Type, Value};

use crate::image::{Image, Level, dimensions};
use crate::sampler::{self, Sampler, Tap};
use crate::texel::{Codec, Parts};

/// A pixel, as far as the axes seen so far tell.
#[derive(Clone, Copy)]
struct Corner {
    offset: Value,
    is_inside: Value,
    weight: Option<Value>,
}

/// `then` where the sampler has `flag`. Only a sampler that is not a constant makes it a branch.
pub fn either(
    b: &mut Builder,
    sampler: Sampler,
    flag: u32,
    then: impl FnOnce(&mut Builder) -> Parts,
    otherwise: impl FnOnce(&mut Builder) -> Parts,
) -> Parts {
    let condition = sampler.has_flag(b, flag);
    match b.constant(condition) {
        Some(0) => otherwise(b),
        Some(_) => then(b),
        None => {
            let whole = |b: &mut Builder, parts: Parts| b.vector(&parts);
            let colour = b.if_else(
                condition,
                |b| {
                    let parts = then(b);
                    whole(b, parts)
                },
                |b| {
                    let parts = otherwise(b);
                    whole(b, parts)
                },
            );
            [0, 1, 2, 3].map(|part| b.extract(colour, part))
        }
    }
}

pub fn sample(
    b: &mut Builder,
    image: &Image,
    level: &Level,
    codec: &Codec,
    sampler: Sampler,
    place: Value,
) -> Parts {
    let is_real = b.ty(place).is_float();
    let coordinates = b.components(place);
    let filter = |b: &mut Builder, is_linear: bool| {
        let taps = image.axes().zip(&coordinates).map(|(axis, &coordinate)| {
            let size = level.size[axis];
            let taps = match (axis < dimensions(image.kind), is_real, is_linear) {
                (false, ..) => vec![sampler::layer(b, coordinate, size)],
                (true, false, _) => vec![sampler.exact(b, coordinate, size)],
                (true, true, false) => vec![sampler.nearest(b, coordinate, size)],
                (true, true, true) => sampler.linear(b, coordinate, size).to_vec(),
            };
            (axis, taps)
        });
        let taps: Vec<(usize, Vec<Tap>)> = taps.collect();
        let corners = corners(b, image, level, &taps);
        blend(b, image, level, codec, &corners)
    };
    if is_real && codec.is_float {
        either(b, sampler, FILTER_LINEAR, |b| filter(b, true), |b| filter(b, false))
    } else {
        filter(b, false)
    }
}

/// Every choice of one tap from each axis. The outer axes come first, since work-items often share them.
fn corners(b: &mut Builder, image: &Image, level: &Level, taps: &[(usize, Vec<Tap>)]) -> Vec<Corner> {
    let origin =
        Corner { offset: b.int(image.offset_type(), 0), is_inside: b.int(Type::BOOL, 1), weight: None };
    taps.iter().rev().fold(vec![origin], |corners, (axis, taps)| {
        let steps: Vec<Value> = taps.iter().map(|tap| level.offset(b, *axis, tap.index)).collect();
        let pairs = corners.iter().flat_map(|corner| taps.iter().zip(&steps).map(move |tap| (corner, tap)));
        let extend = |(corner, (tap, &step)): (&Corner, (&Tap, &Value))| Corner {
            offset: b.add(corner.offset, step),
            is_inside: b.and(corner.is_inside, tap.is_inside),
            weight: corner.weight.into_iter().chain(tap.weight).reduce(|x, y| b.fmul(x, y)),
        };
        pairs.map(extend).collect()
    })
}

fn blend(b: &mut Builder, image: &Image, level: &Level, codec: &Codec, corners: &[Corner]) -> Parts {
    let mut sum: Option<Parts> = None;
    for corner in corners {
        let address = level.address(b, corner.offset);
        let parts = codec.load(b, image, address, corner.is_inside);
        sum = Some(std::array::from_fn(|part| match (corner.weight, sum) {
            (None, _) => parts[part],
            (Some(weight), None) => b.fmul(weight, parts[part]),
            (Some(weight), Some(sum)) => b.mul_add(weight, parts[part], sum[part]),
        }));
    }
    let sum = sum.unwrap_or_else(|| [b.undef(Type::F32); 4]);
    codec.finish(b, sum)
}
