//! Copies that a whole work-group makes.
//!
//! A copy starts with a barrier and is done at once, so it sees all earlier work and follows earlier copies.
//! Waiting is another barrier, and events carry nothing.

use ferrocl_ir::builtin::Signature;
use ferrocl_ir::source::AddressSpace::{Generic, Global, Local, Private};
use ferrocl_ir::source::SourceType::{Event, Void};
use ferrocl_ir::source::{AddressSpace, Number, SourceType};
use ferrocl_ir::{BinaryOp, Builder, Query, Type, Value};

use crate::arithmetic::element_address;
use crate::copy::{Place, copy};
use crate::definition::{Definition, Site, scalars, signature, widened};
use crate::synchronise::group_barrier;
use crate::work_item::{is_first_in_group, volume};

const SIZE: Number = Number::ULONG;
const DIRECTIONS: [[AddressSpace; 2]; 2] = [[Local, Global], [Global, Local]];

pub fn define(name: &str) -> Option<Definition> {
    Some(match name {
        "async_work_group_copy" => group_copy(typed(1), contiguous),
        "async_work_group_strided_copy" => group_copy(typed(2), strided),
        "async_work_group_copy_2D2D" => group_copy(untyped(5), |b, site| {
            let [.., lines, source_line, destination_line] = site.operands::<9>();
            rectangular(b, site, &[(lines, [destination_line, source_line])]);
        }),
        "async_work_group_copy_3D3D" => group_copy(untyped(8), |b, site| {
            let [.., lines, planes, source_line, source_plane, destination_line, destination_plane] =
                site.operands::<12>();
            let axes =
                [(planes, [destination_plane, source_plane]), (lines, [destination_line, source_line])];
            rectangular(b, site, &axes);
        }),
        "async_work_group_copy_fence" => Definition::procedure([signature!(Number::UINT => Void)], |_, _| {}),
        "wait_group_events" => Definition::procedure(
            [Private, Generic]
                .map(|space| signature!(Number::INT, SourceType::pointer(space, Event) => Void)),
            |b, _| group_barrier(b),
        ),
        _ => return None,
    })
}

/// Two pointers to one type, and `sizes` counts.
fn typed(sizes: usize) -> Vec<Signature> {
    let forms = |ty: Number| {
        DIRECTIONS.map(|spaces| with_sizes(spaces.map(|space| SourceType::pointer(space, ty)).into(), sizes))
    };
    widened(scalars()).flat_map(forms).collect()
}

/// Two pointers with an offset each, and `sizes` counts.
fn untyped(sizes: usize) -> Vec<Signature> {
    let end = |space| [SourceType::pointer(space, Void), SIZE.into()];
    DIRECTIONS.map(|spaces| with_sizes(spaces.map(end).concat(), sizes)).into()
}

fn with_sizes(mut params: Vec<SourceType>, sizes: usize) -> Signature {
    params.extend(vec![SourceType::from(SIZE); sizes]);
    params.push(Event);
    Signature { params, returns: Event }
}

fn group_copy(signatures: Vec<Signature>, emit: fn(&mut Builder, &Site)) -> Definition {
    Definition::new(signatures, move |b, site| {
        group_barrier(b);
        emit(b, site);
        // Zero means no event, and any other is handed back.
        b.binary_imm(BinaryOp::UMax, site.args[site.args.len() - 1], 1)
    })
}

fn contiguous(b: &mut Builder, site: &Site) {
    let element = site.number(0);
    let align = u32::from(element.bits / 8);
    let [destination, source] = [0, 1].map(|i| Place { pointer: site.args[i], space: site.space(i), align });
    let bytes = b.binary_imm(BinaryOp::Mul, site.args[2], element.size().into());
    let is_first = is_first_in_group(b);
    b.if_then(is_first, |b| copy(b, destination, source, bytes));
}

/// The work-items share the elements, which makes vector gathers or scatters.
fn strided(b: &mut Builder, site: &Site) {
    let ([.., count, stride], element) = (site.operands::<4>(), site.number(0));
    let (id, items) = (b.query(Query::LocalLinearId), volume(b, Query::LocalSize));
    let size = b.int(Type::I64, element.size().into());
    b.for_range(id, count, items, |b, index| {
        let [destination, source] = [0, 1].map(|i| {
            let index = if site.space(i) == Global { b.mul(index, stride) } else { index };
            let pointer = element_address(b, site.args[i], index, element.size());
            Place { pointer, space: site.space(i), align: u32::from(element.bits / 8) }
        });
        copy(b, destination, source, size);
    });
}

/// Each axis is a count, with its strides in the destination and the source.
fn rectangular(b: &mut Builder, site: &Site, axes: &[(Value, [Value; 2])]) {
    let is_first = is_first_in_group(b);
    b.if_then(is_first, |b| copy_lines(b, site, [site.args[1], site.args[3]], axes));
}

/// `starts` counts elements.
fn copy_lines(b: &mut Builder, site: &Site, starts: [Value; 2], axes: &[(Value, [Value; 2])]) {
    let [(count, strides), inner @ ..] = axes else {
        let [.., element_bytes, line_elements] = site.operands::<6>();
        let [destination, source] = [0, 1].map(|end| {
            let offset = b.mul(starts[end], element_bytes);
            Place { pointer: b.ptr_add(site.args[2 * end], offset), space: site.space(2 * end), align: 1 }
        });
        let bytes = b.mul(element_bytes, line_elements);
        return copy(b, destination, source, bytes);
    };
    let [zero, one] = [0, 1].map(|value| b.int(Type::I64, value));
    b.for_range(zero, *count, one, |b, index| {
        let starts = [0, 1].map(|end| {
            let step = b.mul(index, strides[end]);
            b.add(starts[end], step)
        });
        copy_lines(b, site, starts, inner);
    });
}
