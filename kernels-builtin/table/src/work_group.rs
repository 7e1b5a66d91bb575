//! Work-group collectives.
//!
//! Between barriers a group's work-items run on one thread in rising order, and an atomic on one local address
//! is merged in registers. So a running total in local memory is both the reduction and the scan.

use ferrocl_abi::limits::MAX_WORK_GROUP_SIZE;
use ferrocl_ir::builtin::Signature;
use ferrocl_ir::source::{Number, SourceType};
use ferrocl_ir::{
    AtomicOp, BinaryOp, Builder, Global, IntPredicate, Linkage, Op, Ordering, Query, Scope, Storage, Type,
    Value,
};

use crate::arithmetic::element_address;
use crate::definition::{Definition, FLOATS, Site, WIDE_INTEGERS, closed};
use crate::group_operation::{Collective, Span};
use crate::synchronise::group_barrier;
use crate::work_item::{is_first_in_group, volume};

pub fn define(name: &str) -> Option<Definition> {
    let name = name.strip_prefix("work_group_")?;
    let types = WIDE_INTEGERS.into_iter().chain(FLOATS);
    if name == "broadcast" {
        let form = |ty: Number, dimensions: usize| {
            let mut params = vec![SourceType::from(ty)];
            params.resize(1 + dimensions, Number::ULONG.into());
            Signature { params, returns: ty.into() }
        };
        return Some(Definition::new(types.flat_map(|ty| [1, 2, 3].map(|d| form(ty, d))), broadcast));
    }
    let collective = Collective::parse(name)?;
    Some(Definition::new(closed(collective.types(types), 1), move |b, site| {
        collective.adapt(b, site.args[0], |b, x| match collective.operation.atomic(site.number(0)) {
            Some(op) => by_running_total(b, site, collective, op, x),
            None => by_table(b, site, collective, x),
        })
    }))
}

/// Local memory of this call's own.
fn scratch(b: &mut Builder, site: &mut Site, size: u64) -> Value {
    let global = site.environment.globals.push(Global {
        name: "collective".into(),
        linkage: Linkage::Internal,
        storage: Storage::Local,
        size,
        align: 8,
        initial: Vec::new(),
        relocations: Vec::new(),
    });
    b.emit(Op::Global(global), Type::PTR, &[])
}

/// Reads what the group has just written. The second barrier keeps a loop's next round from overwriting it.
fn collect(b: &mut Builder, ty: Type, address: Value) -> Value {
    group_barrier(b);
    let value = b.load(ty, address, ty.bytes());
    group_barrier(b);
    value
}

/// Gives every work-item the value that `produce` gives in the one that `is_chosen`.
pub fn share(
    b: &mut Builder,
    site: &mut Site,
    is_chosen: Value,
    produce: impl FnOnce(&mut Builder) -> Value,
) -> Value {
    let ty = site.returns();
    let slot = scratch(b, site, ty.bytes().into());
    b.if_then(is_chosen, |b| {
        let value = produce(b);
        b.store(slot, value, ty.bytes());
    });
    collect(b, ty, slot)
}

fn broadcast(b: &mut Builder, site: &mut Site) -> Value {
    let (value, zero) = (site.args[0], b.int(Type::I64, 0));
    let chosen = site.args[1..].iter().enumerate().rev().fold(zero, |outer, (dimension, &id)| {
        let size = b.query(Query::LocalSize(dimension as u8));
        let start = b.mul(outer, size);
        b.add(start, id)
    });
    let id = b.query(Query::LocalLinearId);
    let is_chosen = b.icmp(IntPredicate::Eq, id, chosen);
    share(b, site, is_chosen, |_| value)
}

fn by_running_total(
    b: &mut Builder,
    site: &mut Site,
    collective: Collective,
    op: AtomicOp,
    x: Value,
) -> Value {
    let (number, ty) = (site.number(0), b.ty(x));
    let total = scratch(b, site, ty.bytes().into());
    let (identity, is_first) = (collective.operation.identity(b, number, ty), is_first_in_group(b));
    // Only from a barrier on are the work-items sure to run in order.
    group_barrier(b);
    b.if_then(is_first, |b| b.store(total, identity, ty.bytes()));
    let before =
        b.emit(Op::Atomic { op, order: Ordering::Relaxed, scope: Scope::WorkGroup }, ty, &[total, x]);
    let result = match collective.span {
        Span::All => return collect(b, ty, total),
        Span::Inclusive => collective.operation.apply(b, before, x, number),
        Span::Exclusive => before,
    };
    group_barrier(b);
    result
}

/// For an operation with no atomic: the first work-item scans a table of the identity and everyone's values.
fn by_table(b: &mut Builder, site: &mut Site, collective: Collective, x: Value) -> Value {
    let (number, ty) = (site.number(0), b.ty(x));
    let table = scratch(b, site, (MAX_WORK_GROUP_SIZE as u64 + 1) * u64::from(ty.bytes()));
    let entry = |b: &mut Builder, index| element_address(b, table, index, ty.bytes());
    let (id, items) = (b.query(Query::LocalLinearId), volume(b, Query::LocalSize));
    let [own, end] = [id, items].map(|index| b.binary_imm(BinaryOp::Add, index, 1));
    let own_entry = entry(b, own);
    b.store(own_entry, x, ty.bytes());
    group_barrier(b);
    let is_first = is_first_in_group(b);
    b.if_then(is_first, |b| {
        let (identity, one) = (collective.operation.identity(b, number, ty), b.int(Type::I64, 1));
        b.store(table, identity, ty.bytes());
        let total = b.variable(identity);
        b.for_range(one, end, one, |b, index| {
            let address = entry(b, index);
            let (before, value) = (b.get(total), b.load(ty, address, ty.bytes()));
            let after = collective.operation.apply(b, before, value, number);
            b.set(total, after);
            b.store(address, after, ty.bytes());
        });
    });
    let wanted = match collective.span {
        Span::All => items,
        Span::Inclusive => own,
        Span::Exclusive => id,
    };
    let address = entry(b, wanted);
    collect(b, ty, address)
}
