//! Where a work-item stands in its launch.

use ferrocl_ir::source::Number;
use ferrocl_ir::{BinaryOp, Builder, IntPredicate, Query, Type, Value};

use crate::arithmetic::product;
use crate::definition::{Definition, signature};

pub fn define(name: &str) -> Option<Definition> {
    Some(match name {
        "get_global_id" => per_dimension(Query::GlobalId, 0),
        "get_local_id" => per_dimension(Query::LocalId, 0),
        "get_group_id" => per_dimension(Query::GroupId, 0),
        "get_global_offset" => per_dimension(Query::GlobalOffset, 0),
        "get_global_size" => per_dimension(Query::GlobalSize, 1),
        "get_local_size" => per_dimension(Query::LocalSize, 1),
        "get_enqueued_local_size" => per_dimension(Query::EnqueuedLocalSize, 1),
        "get_num_groups" => per_dimension(Query::NumGroups, 1),
        "get_work_dim" => query(Number::UINT, |b, _| b.query(Query::WorkDim)),
        "get_local_linear_id" => query(Number::ULONG, |b, _| b.query(Query::LocalLinearId)),
        "get_global_linear_id" => query(Number::ULONG, |b, _| global_linear_id(b)),
        "get_max_sub_group_size" => query(Number::UINT, |b, size| b.int(Type::I64, size.into())),
        "get_sub_group_local_id" => query(Number::UINT, |b, _| b.query(Query::SubGroupLane)),
        "get_sub_group_size" => query(Number::UINT, own_sub_group_size),
        "get_sub_group_id" => query(Number::UINT, |b, size| {
            let id = b.query(Query::LocalLinearId);
            b.binary_imm(BinaryOp::LShr, id, size.ilog2().into())
        }),
        "get_num_sub_groups" => query(Number::UINT, |b, size| sub_group_count(b, Query::LocalSize, size)),
        "get_enqueued_num_sub_groups" => {
            query(Number::UINT, |b, size| sub_group_count(b, Query::EnqueuedLocalSize, size))
        }
        _ => return None,
    })
}

/// `beyond` is the answer for a dimension past the third.
fn per_dimension(query: fn(u8) -> Query, beyond: i64) -> Definition {
    Definition::new([signature!(Number::UINT => Number::ULONG)], move |b, site| {
        let [dimension] = site.operands();
        let beyond = b.int(Type::I64, beyond);
        match b.constant(dimension) {
            Some(known @ 0..3) => b.query(query(known as u8)),
            Some(_) => beyond,
            None => (0..3).fold(beyond, |otherwise, candidate| {
                let is_asked = b.icmp_imm(IntPredicate::Eq, dimension, candidate.into());
                let answer = b.query(query(candidate));
                b.select(is_asked, answer, otherwise)
            }),
        }
    })
}

/// `emit` is given the sub-group size and gives an `i64`.
fn query(returns: Number, emit: fn(&mut Builder, u32) -> Value) -> Definition {
    Definition::new([signature!(=> returns)], move |b, site| {
        let answer = emit(b, site.environment.sub_group_size);
        b.resize(answer, returns.machine(), false)
    })
}

fn global_linear_id(b: &mut Builder) -> Value {
    let zero = b.int(Type::I64, 0);
    (0..3).rev().fold(zero, |outer, d| {
        let [size, id, offset] =
            [Query::GlobalSize(d), Query::GlobalId(d), Query::GlobalOffset(d)].map(|query| b.query(query));
        let (start, position) = (b.mul(outer, size), b.sub(id, offset));
        b.add(start, position)
    })
}

/// The product of a size over the three dimensions.
pub fn volume(b: &mut Builder, size: fn(u8) -> Query) -> Value {
    let sizes = [0, 1, 2].map(|d| b.query(size(d)));
    product(b, sizes)
}

pub fn is_first_in_group(b: &mut Builder) -> Value {
    let id = b.query(Query::LocalLinearId);
    b.icmp_imm(IntPredicate::Eq, id, 0)
}

pub fn is_first_in_sub_group(b: &mut Builder) -> Value {
    let lane = b.query(Query::SubGroupLane);
    b.icmp_imm(IntPredicate::Eq, lane, 0)
}

fn sub_group_count(b: &mut Builder, group_size: fn(u8) -> Query, size: u32) -> Value {
    let items = volume(b, group_size);
    sub_groups_for(b, items, size)
}

pub fn sub_groups_for(b: &mut Builder, items: Value, size: u32) -> Value {
    let padded = b.binary_imm(BinaryOp::Add, items, i64::from(size) - 1);
    b.binary_imm(BinaryOp::LShr, padded, size.ilog2().into())
}

/// Only a group's last sub-group can be short.
pub fn own_sub_group_size(b: &mut Builder, size: u32) -> Value {
    let (items, id) = (volume(b, Query::LocalSize), b.query(Query::LocalLinearId));
    let start = b.binary_imm(BinaryOp::And, id, -i64::from(size));
    let left = b.sub(items, start);
    b.binary_imm(BinaryOp::UMin, left, size.into())
}
