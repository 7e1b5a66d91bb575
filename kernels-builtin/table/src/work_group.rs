//! Work-group collectives.
//!
//! Between barriers a group's work-items run on one thread in rising order, and an atomic on one local address
//! is merged in registers. So a running total in local memory is both the reduction and the scan.

use ferrocl_abi::limits::MAX_WORK_GROUP_SIZE;
use ferrocl_ir::builtin::Signature;
use ferrocl_ir::source::{Number, NumberKind, SourceType};
use ferrocl_ir::{
    AtomicOp, BinaryOp, Builder, Global, IntPredicate, Linkage, Op, Ordering, Query, Scope, Storage, Type,
    Value,
};

use crate::arithmetic::{as_bits, element_address, is_nan, shift_right};
use crate::definition::{Definition, FLOATS, NumberExt, Site, WIDE_INTEGERS, closed, signature};
use crate::group_operation::{Collective, Operation, Span};
use crate::sub_group;
use crate::synchronise::group_barrier;
use crate::work_item::{is_first_in_group, is_first_in_sub_group, volume};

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
        collective.adapt(b, site.args[0], |b, x| {
            let ty = site.number(0);
            let operands = [x, collective.operation.identity(b, ty, b.ty(x))];
            match collective.operation {
                _ if !ty.is_float() => of_integers(b, site, collective, ty, operands),
                Operation::Add => float_sum(b, site, collective.span, operands),
                Operation::Min | Operation::Max => float_extreme(b, site, collective, operands),
                _ => by_table(b, site, collective, x),
            }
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

/// The running total of one call.
struct Total {
    address: Value,
    op: AtomicOp,
}

impl Total {
    fn new(b: &mut Builder, site: &mut Site, op: AtomicOp, identity: Value) -> Total {
        let bytes = b.ty(identity).bytes();
        let (address, is_first) = (scratch(b, site, bytes.into()), is_first_in_group(b));
        // Only from a barrier on are the work-items sure to run in order.
        group_barrier(b);
        b.if_then(is_first, |b| b.store(address, identity, bytes));
        Total { address, op }
    }

    /// Gives what it was before.
    fn include(&self, b: &mut Builder, x: Value) -> Value {
        let atomic = Op::Atomic { op: self.op, order: Ordering::Relaxed, scope: Scope::WorkGroup };
        b.emit(atomic, b.ty(x), &[self.address, x])
    }
}

fn of_integers(
    b: &mut Builder,
    site: &mut Site,
    collective: Collective,
    ty: Number,
    [x, identity]: [Value; 2],
) -> Value {
    let Some(op) = collective.operation.atomic(ty) else { return by_table(b, site, collective, x) };
    let total = Total::new(b, site, op, identity);
    let before = total.include(b, x);
    let result = match collective.span {
        Span::All => return collect(b, b.ty(x), total.address),
        Span::Inclusive => collective.operation.apply(b, before, x, ty),
        Span::Exclusive => before,
    };
    group_barrier(b);
    result
}

/// The least or greatest float, found among integers of the same order, which merge in any grouping.
fn float_extreme(
    b: &mut Builder,
    site: &mut Site,
    collective: Collective,
    [x, identity]: [Value; 2],
) -> Value {
    let ty = b.ty(x);
    // It undoes itself.
    let flip_negatives = |b: &mut Builder, bits| {
        let sign = shift_right(b, bits, i64::from(ty.bits()) - 1, true);
        let magnitude = shift_right(b, sign, 1, false);
        b.xor(bits, magnitude)
    };
    let loses = is_nan(b, x);
    let keys = [b.select(loses, identity, x), identity].map(|float| {
        let bits = as_bits(b, float);
        flip_negatives(b, bits)
    });
    let key = of_integers(b, site, collective, Number::scalar(NumberKind::Signed, ty.bits() as u8), keys);
    let bits = flip_negatives(b, key);
    b.bitcast(bits, ty)
}

/// The grouping of a sum of floats shows in its result, so it follows the sub-groups, whose size is fixed.
fn float_sum(b: &mut Builder, site: &mut Site, span: Span, [x, zero]: [Value; 2]) -> Value {
    let ty = Number::scalar(NumberKind::Float, b.ty(x).bits() as u8);
    let total = Total::new(b, site, AtomicOp::FAdd, zero);
    let within = |b: &mut Builder, name| crate::call(b, name, &signature!(ty => ty), site.mode, &[x]);
    let part = within(b, "sub_group_reduce_add");
    let is_first = is_first_in_sub_group(b);
    let before = b.if_else(is_first, |b| total.include(b, part), |_| zero);
    let own = match span {
        Span::All => return collect(b, ty.machine(), total.address),
        Span::Inclusive => within(b, "sub_group_scan_inclusive_add"),
        Span::Exclusive => within(b, "sub_group_scan_exclusive_add"),
    };
    let before = sub_group::from_first(b, before, ty, site.mode);
    let result = b.fadd(before, own);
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
