//! Sub-group functions. Most are cross-lane: their operands are vectors with one lane for each work-item.

mod ballot;
mod block;
mod collective;
mod permute;
mod shuffle;

use ferrocl_ir::source::Number;
use ferrocl_ir::{Builder, MathMode, Type, UnaryOp, Value};

use crate::definition::{Definition, Site, signature};

pub fn define(name: &str) -> Option<Definition> {
    let families = [ballot::define, shuffle::define, collective::define, block::define];
    name.contains("sub_group_").then(|| families.iter().find_map(|define| define(name)))?
}

/// Gives every work-item the `x` of its sub-group's first.
pub fn from_first(b: &mut Builder, x: Value, ty: Number, mode: MathMode) -> Value {
    let first = b.int(Type::I32, 0);
    crate::call(b, "sub_group_broadcast", &signature!(ty, Number::UINT => ty), mode, &[x, first])
}

fn size(site: &Site) -> u16 {
    site.environment.sub_group_size as u16
}

/// The mask of the work-items that make the call.
fn active(b: &mut Builder, site: &Site) -> Value {
    site.environment.active.unwrap_or_else(|| b.int(Type::BOOL.with_lanes(size(site)), 1))
}

/// Each work-item's number in its sub-group.
fn lane_ids(b: &mut Builder, site: &Site) -> Value {
    b.int_vector(Type::I32, 0..size(site).into())
}

/// A mask as an `i64` with one bit for each lane.
fn mask_bits(b: &mut Builder, mask: Value) -> Value {
    let bits = b.bitcast(mask, Type::int(b.ty(mask).lanes));
    b.resize(bits, Type::I64, false)
}

/// The number of the first work-item that makes the call, in every lane.
fn first_active(b: &mut Builder, site: &Site) -> Value {
    let active = active(b, site);
    let bits = mask_bits(b, active);
    let first = b.unary(UnaryOp::Ctz, bits);
    let first = b.resize(first, Type::I32, false);
    b.splat(first, size(site))
}
