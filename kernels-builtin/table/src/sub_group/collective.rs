//! Votes, reductions and scans. Work-items that do not make the call count as the identity, so the uniform and
//! non-uniform functions are the same code.

use ferrocl_ir::builtin::Signature;
use ferrocl_ir::source::Number;
use ferrocl_ir::{BinaryOp, Builder, FloatPredicate, IntPredicate, Value};

use super::permute::permute;
use super::{active, first_active, lane_ids, size};
use crate::arithmetic::{is_nonzero, max, min, truth};
use crate::definition::{Definition, NumberExt, Site, scalars, signature};
use crate::group_operation::{Collective, Operation, Span};

pub fn define(name: &str) -> Option<Definition> {
    let name = name.strip_prefix("sub_group_")?;
    match name {
        "elect" => return Some(Definition::cross_lane([signature!(=> Number::INT)], elect)),
        "non_uniform_all_equal" => {
            return Some(Definition::cross_lane(
                scalars().map(|ty| signature!(ty => Number::INT)),
                all_equal,
            ));
        }
        _ => {}
    }
    let clustered = name.strip_prefix("clustered_").filter(|name| name.starts_with("reduce_"));
    let collective = Collective::parse(clustered.or(name.strip_prefix("non_uniform_")).unwrap_or(name))?;
    let form = |ty: Number| -> Signature {
        if clustered.is_some() { signature!(ty, Number::UINT => ty) } else { signature!(ty => ty) }
    };
    Some(Definition::cross_lane(collective.types(scalars()).map(form), move |b, site| {
        if collective.is_logical && collective.span == Span::All && site.args.len() == 1 {
            let holds = is_nonzero(b, site.args[0]);
            return vote(b, site, collective.operation, holds);
        }
        collective.adapt(b, site.args[0], |b, x| combine(b, site, collective, x))
    }))
}

fn elect(b: &mut Builder, site: &mut Site) -> Value {
    let (own, first) = (lane_ids(b, site), first_active(b, site));
    let is_first = b.icmp(IntPredicate::Eq, own, first);
    truth(b, is_first)
}

fn all_equal(b: &mut Builder, site: &mut Site) -> Value {
    let (x, first) = (site.args[0], first_active(b, site));
    let model = permute(b, x, first, site.environment.isa);
    let agrees = if b.ty(x).is_float() {
        b.fcmp(FloatPredicate::Oeq, x, model)
    } else {
        b.icmp(IntPredicate::Eq, x, model)
    };
    vote(b, site, Operation::And, agrees)
}

/// A bitwise `operation` over a mask.
fn vote(b: &mut Builder, site: &Site, operation: Operation, holds: Value) -> Value {
    let (active, identity) = (active(b, site), operation.identity(b, Number::INT, b.ty(holds)));
    let votes = b.select(active, holds, identity);
    let op = match operation {
        Operation::And => BinaryOp::And,
        Operation::Or => BinaryOp::Or,
        _ => BinaryOp::Xor,
    };
    let outcome = b.reduce(op, votes);
    let outcome = truth(b, outcome);
    b.splat(outcome, size(site))
}

/// Takes one step for each doubling of the distance, in an order that depends on the sub-group size alone.
fn combine(b: &mut Builder, site: &Site, collective: Collective, x: Value) -> Value {
    let (number, operation, lanes) = (site.number(0), collective.operation, u32::from(size(site)));
    let (active, identity) = (active(b, site), operation.identity(b, number, b.ty(x)));
    let distances = (0..lanes.ilog2()).map(|step| 1 << step);
    let is_extreme = number.is_float() && matches!(operation, Operation::Min | Operation::Max);
    if is_extreme && collective.span == Span::All && site.args.len() == 1 {
        // With the NaNs out of the way first, each step is one instruction.
        let (is_number, off) = (b.fcmp(FloatPredicate::Ord, x, x), b.int(b.ty(active), 0));
        let counts = b.select(active, is_number, off);
        let numbers = b.select(counts, x, identity);
        let extreme = distances.rev().fold(numbers, |x, distance: u32| {
            let partner = b.shuffle(x, x, (0..lanes).map(|lane| lane ^ distance));
            if operation == Operation::Min { min(b, x, partner, number) } else { max(b, x, partner, number) }
        });
        let has_number = b.any(counts);
        return b.select(has_number, extreme, x);
    }
    let x = b.select(active, x, identity);
    if collective.span == Span::All {
        return distances.rev().fold(x, |x, distance: u32| {
            let partner = b.shuffle(x, x, (0..lanes).map(|lane| lane ^ distance));
            let both = operation.apply(b, x, partner, number);
            let Some(&cluster) = site.args.get(1) else { return both };
            let is_in_cluster = b.icmp_imm(IntPredicate::Ugt, cluster, distance.into());
            b.select(is_in_cluster, both, x)
        });
    }
    let earlier =
        |b: &mut Builder, x, distance| b.shuffle(identity, x, lanes - distance..2 * lanes - distance);
    let x = if collective.span == Span::Exclusive { earlier(b, x, 1) } else { x };
    distances.fold(x, |x, distance| {
        let before = earlier(b, x, distance);
        operation.apply(b, before, x, number)
    })
}
