//! The `get_image_*` functions.

use std::mem::offset_of;

use ferrocl_abi::image::ImageDescriptor;
use ferrocl_ir::source::{ImageKind, Number};
use ferrocl_ir::{Builder, Type, Value};

use crate::image::{Image, LAYER_AXIS, dimensions, has_layers};

#[derive(Clone, Copy)]
pub enum Query {
    Size(usize),
    Sizes,
    Layers,
    Levels,
    Order,
    ChannelType,
}

impl Query {
    pub fn named(name: &str) -> Option<Query> {
        Some(match name {
            "width" => Query::Size(0),
            "height" => Query::Size(1),
            "depth" => Query::Size(2),
            "dim" => Query::Sizes,
            "array_size" => Query::Layers,
            "num_mip_levels" => Query::Levels,
            "channel_order" => Query::Order,
            "channel_data_type" => Query::ChannelType,
            _ => return None,
        })
    }

    /// The type of the answer, if such an image has one.
    pub fn result(self, kind: ImageKind) -> Option<Number> {
        let dimensions = dimensions(kind);
        match self {
            Query::Size(axis) => (axis < dimensions).then_some(Number::INT),
            Query::Sizes => {
                (dimensions > 1).then(|| Number::INT.with_lanes(dimensions.next_power_of_two() as u8))
            }
            Query::Layers => has_layers(kind).then_some(Number::ULONG),
            Query::Levels => (kind != ImageKind::D1Buffer).then_some(Number::INT),
            Query::Order | Query::ChannelType => Some(Number::INT),
        }
    }
}

pub fn answer(b: &mut Builder, image: &Image, query: Query, returns: Type) -> Value {
    let [width, height, depth] = image.level(b, None).size;
    match query {
        Query::Size(axis) => [width, height, depth][axis],
        Query::Sizes => {
            let zero = b.int(Type::I32, 0);
            b.vector(&[width, height, depth, zero][..returns.lanes.into()])
        }
        Query::Layers => b.resize([width, height, depth][LAYER_AXIS], returns, false),
        Query::Levels => image.field(b, offset_of!(ImageDescriptor, level_count)),
        Query::Order => image.format(b)[0],
        Query::ChannelType => image.format(b)[1],
    }
}
