//! Chooses among the overloads of a function.

use ferrocl_ir::source::{AddressSpace, Number, SourceType};
use smallvec::SmallVec;

use super::convert::{encloses, promote, takes_integer};
use crate::tree::Node;
use crate::types::{Kind, Ty};

/// How far an argument is from a parameter, nearest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cost {
    Exact,
    AddsConst,
    Promotion,
    ToGeneric,
    Conversion,
    ConversionToGeneric,
    Splat,
    /// The rest get a warning, and count only if no candidate does without them.
    DropsConst,
    OtherPointee,
    OtherPointeeInGeneric,
}

pub type Costs = SmallVec<[Cost; 12]>;

fn to_number(arg: Node, to: Number) -> Option<Cost> {
    let from = arg.ty.number()?;
    match (from.lanes, to.lanes) {
        _ if from == to && !arg.ty.is_bool() => Some(Cost::Exact),
        (1, 1) if promote(from) == to || (from, to) == (Number::FLOAT, Number::DOUBLE) => {
            Some(Cost::Promotion)
        }
        (1, 1) => Some(Cost::Conversion),
        (1, _) => Some(Cost::Splat),
        _ => None,
    }
}

/// `relation` compares the argument's pointee with the parameter's.
fn to_pointer<'a>(arg: Node<'a>, space: AddressSpace, relation: impl FnOnce(Ty<'a>) -> Cost) -> Option<Cost> {
    let is_generic = space == AddressSpace::Generic;
    if arg.is_null_pointer() {
        return Some(if is_generic { Cost::Conversion } else { Cost::ConversionToGeneric });
    }
    let pointee = arg.ty.pointee().filter(|pointee| encloses(space, pointee.space()))?;
    Some(match (relation(pointee), pointee.space() == space) {
        (Cost::Exact | Cost::AddsConst, false) => Cost::ToGeneric,
        (Cost::Conversion, false) => Cost::ConversionToGeneric,
        (Cost::OtherPointee, false) => Cost::OtherPointeeInGeneric,
        (cost, _) => cost,
    })
}

/// For a parameter of the program's own function.
pub fn cost<'a>(arg: Node<'a>, param: Ty<'a>) -> Option<Cost> {
    match param.kind {
        Kind::Number(number) => to_number(arg, number),
        Kind::Pointer(target) => to_pointer(arg, target.space(), |source| {
            match (source.qualifiers.is_const, target.qualifiers.is_const) {
                _ if !source.matches(*target) && !source.is_void() && !target.is_void() => Cost::OtherPointee,
                (true, false) if !target.is_read_only() => Cost::DropsConst,
                _ if !source.matches(*target) => Cost::Conversion,
                (false, true) => Cost::AddsConst,
                _ => Cost::Exact,
            }
        }),
        _ if arg.ty.matches(param) => Some(Cost::Exact),
        Kind::Bool => arg.ty.is_scalar().then_some(Cost::Conversion),
        _ => takes_integer(param, arg).then_some(Cost::Conversion),
    }
}

/// For a parameter of a built-in function. The only struct that any takes is `ndrange_t`.
pub fn builtin_cost<'a>(arg: Node<'a>, param: &SourceType, ndrange: Ty<'a>) -> Option<Cost> {
    match param {
        SourceType::Number(number) => to_number(arg, *number),
        SourceType::Pointer(space, target) => to_pointer(arg, *space, |source| match source.kind {
            Kind::Number(number) if target.number() == Some(number) => Cost::Exact,
            _ if source.source() == **target => Cost::Exact,
            _ if source.is_void() || **target == SourceType::Void => Cost::Conversion,
            _ => Cost::OtherPointee,
        }),
        SourceType::Pipe(mode) => {
            matches!(arg.ty.kind, Kind::Pipe(_, own) if own == *mode).then_some(Cost::Exact)
        }
        _ => cost(arg, simple_type(param, ndrange)),
    }
}

/// The type of a built-in's parameter or result that is no pointer or pipe.
pub fn simple_type<'a>(source: &SourceType, ndrange: Ty<'a>) -> Ty<'a> {
    Ty::from(match *source {
        SourceType::Void | SourceType::Pointer(..) | SourceType::Pipe(_) => Kind::Void,
        SourceType::Bool => Kind::Bool,
        SourceType::Number(number) => Kind::Number(number),
        SourceType::Atomic(number) => Kind::Atomic(number),
        SourceType::Aggregate { .. } => ndrange.kind,
        SourceType::Image(kind, mode) => Kind::Image(kind, mode),
        SourceType::Sampler => Kind::Sampler,
        SourceType::Event => Kind::Event,
        SourceType::ReserveId => Kind::ReserveId,
        SourceType::Queue => Kind::Queue,
        SourceType::ClkEvent => Kind::ClkEvent,
    })
}

pub enum Choice<T> {
    One(T),
    None,
    Ambiguous,
}

/// The candidate that is nearer than each other one in some argument and further in none. The first exact one
/// wins at once, so a program's own overload hides a built-in's.
pub fn choose<T: Copy>(candidates: impl Iterator<Item = (T, Costs)>) -> Choice<T> {
    let mut viable = Vec::new();
    for (candidate, costs) in candidates {
        if costs.iter().all(|&cost| cost == Cost::Exact) {
            return Choice::One(candidate);
        }
        viable.push((candidate, costs));
    }
    let is_clean = |costs: &Costs| costs.iter().all(|&cost| cost < Cost::DropsConst);
    if viable.iter().any(|candidate| is_clean(&candidate.1)) {
        viable.retain(|candidate| is_clean(&candidate.1));
    }
    let beats = |a: &Costs, b: &Costs| a != b && a.iter().zip(b).all(|(a, b)| a <= b);
    let Some(best) = viable.iter().reduce(|best, other| if beats(&other.1, &best.1) { other } else { best })
    else {
        return Choice::None;
    };
    let is_clear = viable.iter().all(|other| std::ptr::eq(other, best) || beats(&best.1, &other.1));
    if is_clear { Choice::One(best.0) } else { Choice::Ambiguous }
}
