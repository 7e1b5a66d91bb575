//! Broadcasts, shuffles and rotations: each work-item takes another's value.

use ferrocl_ir::builtin::Signature;
use ferrocl_ir::source::Number;
use ferrocl_ir::{BinaryOp, Builder, IntPredicate, Value};

use super::permute::permute;
use super::{first_active, lane_ids, size};
use crate::definition::{Definition, Site, scalars, signature, widened};
use crate::relational::blend_bits;

const UINT: Number = Number::UINT;

pub fn define(name: &str) -> Option<Definition> {
    Some(match name {
        "sub_group_broadcast"
        | "sub_group_non_uniform_broadcast"
        | "sub_group_shuffle"
        | "intel_sub_group_shuffle" => exchange(&[UINT], |_, site| site.args[1]),
        "sub_group_broadcast_first" => exchange(&[], first_active),
        "sub_group_shuffle_xor" | "intel_sub_group_shuffle_xor" => relative(UINT, BinaryOp::Xor),
        "sub_group_shuffle_up" => relative(UINT, BinaryOp::Sub),
        "sub_group_shuffle_down" => relative(UINT, BinaryOp::Add),
        "sub_group_rotate" => relative(Number::INT, BinaryOp::Add),
        "sub_group_clustered_rotate" => exchange(&[Number::INT, UINT], |b, site| {
            let ([_, delta, cluster], own) = (site.operands(), lane_ids(b, site));
            let (moved, within) = (b.add(own, delta), b.binary_imm(BinaryOp::Sub, cluster, 1));
            blend_bits(b, own, moved, within)
        }),
        "intel_sub_group_shuffle_down" => sliding(BinaryOp::Add, [0, 1]),
        "intel_sub_group_shuffle_up" => sliding(BinaryOp::Sub, [1, 0]),
        _ => return None,
    })
}

/// `source` says whose value each work-item takes, from the operands that follow the value.
fn exchange(operands: &[Number], source: impl Fn(&mut Builder, &Site) -> Value + 'static) -> Definition {
    let signatures = widened(scalars()).map(|ty| Signature {
        params: [ty].iter().chain(operands).map(|&number| number.into()).collect(),
        returns: ty.into(),
    });
    Definition::cross_lane(signatures, move |b, site| {
        let sources = source(b, site);
        permute(b, site.args[0], sources, site.environment.isa)
    })
}

fn relative(distance: Number, op: BinaryOp) -> Definition {
    exchange(&[distance], move |b, site| {
        let own = lane_ids(b, site);
        b.binary(op, own, site.args[1])
    })
}

/// A source outside the sub-group takes the other of two operands.
fn sliding(op: BinaryOp, inside_and_outside: [usize; 2]) -> Definition {
    Definition::cross_lane(widened(scalars()).map(|ty| signature!(ty, ty, UINT => ty)), move |b, site| {
        let own = lane_ids(b, site);
        let sources = b.binary(op, own, site.args[2]);
        let [inside, outside] =
            inside_and_outside.map(|operand| permute(b, site.args[operand], sources, site.environment.isa));
        let is_inside = b.icmp_imm(IntPredicate::Ult, sources, size(site).into());
        b.select(is_inside, inside, outside)
    })
}
