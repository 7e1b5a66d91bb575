//! OpenCL C's image functions, as the code of one work-item, specialised on the format and the sampler.
//!
//! No coordinate, however wild, reaches outside an image's memory: reads are confined and writes are dropped.

mod arithmetic;
mod catalogue;
mod host;
mod image;
mod mipmap;
mod query;
mod sample;
mod sampler;
mod texel;

use catalogue::Function;
pub use catalogue::overloads;
use ferrocl_ir::builtin::{Builtin, Environment, Signature, Stage};
use ferrocl_ir::source::{ImageKind, SourceType};
use ferrocl_ir::{Builder, CastOp, Type, Value};
pub use host::host_function;
use image::Image;
use sampler::Sampler;
use texel::Codec;

pub fn stage(_name: &str, _signature: &Signature) -> Stage {
    Stage::Specialised
}

/// Emits the code that `call` stands for. The image is its first operand.
pub fn expand(b: &mut Builder, call: &Builtin, args: &[Value], environment: &mut Environment) -> Value {
    let kind = if let SourceType::Image(kind, _) = call.signature.params[0] { kind } else { ImageKind::D2 };
    let image = Image { descriptor: args[0], kind, facts: environment.image };
    let returns = call.signature.returns.machine();
    match Function::named(&call.name) {
        Some(Function::Read(number)) => {
            let codec = Codec::new(&image, number.machine().is_float(), environment);
            let has_sampler = call.signature.params[1] == SourceType::Sampler;
            let sampler = Sampler(if has_sampler { args[1] } else { b.int(Type::I32, 0) });
            let operands = &args[1 + usize::from(has_sampler)..];
            let colour = mipmap::read(b, &image, &codec, sampler, operands[0], &operands[1..]);
            let colour = b.vector(&colour[..returns.lanes.into()]);
            let colour = b.bitcast(colour, returns.with_element(word_of(returns)));
            b.cast(CastOp::FpTrunc, colour, returns)
        }
        Some(Function::Write(_)) => {
            let (colour, level) = (args[args.len() - 1], (args.len() == 4).then(|| args[2]));
            let ty = b.ty(colour);
            let colour = b.cast(CastOp::FpExt, colour, ty.with_element(word_of(ty)));
            let parts = b.components(colour);
            write(b, &image, args[1], level, std::array::from_fn(|part| parts[part % parts.len()]));
            b.undef(Type::I32)
        }
        Some(Function::Query(query)) => query::answer(b, &image, query, returns),
        None => b.undef(returns),
    }
}

/// The 32-bit type that a part of a colour is computed in.
fn word_of(ty: Type) -> Type {
    if ty.is_float() { Type::F32 } else { Type::I32 }
}

fn write(b: &mut Builder, image: &Image, coordinates: Value, level: Option<Value>, colour: [Value; 4]) {
    let level = image.level(b, level);
    let coordinates = b.components(coordinates);
    let (mut offset, mut is_inside) = (b.int(image.offset_type(), 0), b.int(Type::BOOL, 1));
    for (axis, &index) in image.axes().zip(&coordinates).collect::<Vec<_>>().into_iter().rev() {
        let fits = b.icmp(ferrocl_ir::IntPredicate::Ult, index, level.size[axis]);
        let step = level.offset(b, axis, index);
        (offset, is_inside) = (b.add(offset, step), b.and(is_inside, fits));
    }
    b.if_then(is_inside, |b| {
        let address = level.address(b, offset);
        texel::store(b, image, address, colour);
    });
}
