//! Atomic functions: those of OpenCL 1.x, and those modelled on C11.

use ferrocl_ir::builtin::Signature;
use ferrocl_ir::source::{AddressSpace, Number, SourceType};
use ferrocl_ir::{AtomicOp, Builder, IntPredicate, Op, Ordering, Scope, Type, Value};

use crate::arithmetic::{as_bits, is_nonzero};
use crate::definition::{Definition, FLOATS, NumberExt, Site, WIDE_INTEGERS, WRITABLE_SPACES, signature};
use crate::group_operation::Operation;
use crate::synchronise::ordering;

const SPACES: [AddressSpace; 3] = [AddressSpace::Global, AddressSpace::Local, AddressSpace::Generic];

pub fn define(name: &str) -> Option<Definition> {
    match name.strip_prefix("atomic_") {
        Some(rest) => legacy(rest).or_else(|| c11(rest)),
        None => legacy(name.strip_prefix("atom_")?),
    }
}

/// What a read-modify-write function does with its operand.
#[derive(Clone, Copy)]
enum Update {
    Combine(Operation),
    Subtract,
}

impl Update {
    fn parse(name: &str) -> Option<Update> {
        match name {
            "sub" => Some(Update::Subtract),
            _ => Operation::parse(name).filter(|op| op.atomic(Number::INT).is_some()).map(Update::Combine),
        }
    }

    fn takes_floats(self) -> bool {
        !matches!(self, Update::Combine(op) if op.is_bitwise())
    }

    fn emit(self, b: &mut Builder, site: &Site, operand: Value, order: Ordering) -> Value {
        let ty = site.number(0);
        let (op, operand) = match self {
            Update::Subtract if ty.is_float() => (AtomicOp::FAdd, b.fneg(operand)),
            Update::Subtract => (AtomicOp::Sub, operand),
            Update::Combine(op) => {
                (op.atomic(ty).expect("only operations with an atomic are parsed"), operand)
            }
        };
        access(b, site, op, order, &[operand])
    }
}

/// Operates on the object that the first operand points to. Only arithmetic sees floats as floats.
fn access(b: &mut Builder, site: &Site, op: AtomicOp, order: Ordering, operands: &[Value]) -> Value {
    let ty = site.number(0).machine();
    let seen_as =
        if matches!(op, AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax) { ty } else { ty.as_int() };
    // The scope that the caller names is ignored: too narrow a one is a common slip, and would lose updates.
    let scope = if site.space(0) == AddressSpace::Local { Scope::WorkGroup } else { Scope::System };
    let mut args = vec![site.args[0]];
    args.extend(operands.iter().map(|&operand| b.bitcast(operand, seen_as)));
    if op == AtomicOp::Store {
        return b.emit(Op::Atomic { op, order, scope }, Type::VOID, &args);
    }
    let old = b.emit(Op::Atomic { op, order, scope }, seen_as, &args);
    b.bitcast(old, ty)
}

fn legacy(name: &str) -> Option<Definition> {
    let forms = |types: &[Number], operands: usize| -> Vec<Signature> {
        let form = |ty: Number, space| {
            let mut params = vec![SourceType::pointer(space, ty)];
            params.resize(1 + operands, ty.into());
            Signature { params, returns: ty.into() }
        };
        types.iter().flat_map(|&ty| SPACES.map(|space| form(ty, space))).collect()
    };
    // Locks are built of these two, and ordering them costs nothing more.
    let swap = |types: &[Number], op, operands| {
        Definition::new(forms(types, operands), move |b, site| {
            access(b, site, op, Ordering::SeqCst, &site.args[1..])
        })
    };
    let count = |step| {
        Definition::new(forms(&WIDE_INTEGERS, 0), move |b, site| {
            let step = b.int(site.returns(), step);
            access(b, site, AtomicOp::Add, Ordering::Relaxed, &[step])
        })
    };
    Some(match name {
        "xchg" => swap(&[&WIDE_INTEGERS[..], &[Number::FLOAT]].concat(), AtomicOp::Exchange, 1),
        "cmpxchg" => swap(&WIDE_INTEGERS, AtomicOp::CompareExchange, 2),
        "inc" => count(1),
        "dec" => count(-1),
        _ => {
            let update = Update::parse(name)?;
            Definition::new(forms(&WIDE_INTEGERS, 1), move |b, site| {
                update.emit(b, site, site.args[1], Ordering::Relaxed)
            })
        }
    })
}

fn c11(name: &str) -> Option<Definition> {
    let (name, explicit) = name.strip_suffix("_explicit").map_or((name, false), |name| (name, true));
    let objects = |floats: bool| {
        let types = WIDE_INTEGERS.into_iter().chain(FLOATS).filter(move |ty| floats || !ty.is_float());
        types.flat_map(|ty| SPACES.map(|space| (SourceType::pointer(space, SourceType::Atomic(ty)), ty)))
    };
    let flags =
        || SPACES.map(|space| SourceType::pointer(space, SourceType::Atomic(Number::INT))).into_iter();
    let updates = |floats| with_orders(objects(floats).map(|(p, ty)| signature!(p, ty => ty)), explicit, 1);
    let stores = || objects(true).map(|(p, ty)| signature!(p, ty => SourceType::Void));
    Some(match name {
        "init" if !explicit => Definition::procedure(stores(), |b, site| {
            b.store(site.args[0], site.args[1], site.number(0).size())
        }),
        "store" => Definition::new(with_orders(stores(), explicit, 1), |b, site| {
            access(
                b,
                site,
                AtomicOp::Store,
                one_way(order_at(b, site, 2), Ordering::Release),
                &[site.args[1]],
            )
        }),
        "load" => {
            let signatures = with_orders(objects(true).map(|(p, ty)| signature!(p => ty)), explicit, 1);
            Definition::new(signatures, |b, site| {
                access(b, site, AtomicOp::Load, one_way(order_at(b, site, 1), Ordering::Acquire), &[])
            })
        }
        "exchange" => Definition::new(updates(true), |b, site| {
            access(b, site, AtomicOp::Exchange, order_at(b, site, 2), &[site.args[1]])
        }),
        "compare_exchange_strong" | "compare_exchange_weak" => {
            let signatures = objects(true).flat_map(|(p, ty)| {
                WRITABLE_SPACES.map(
                    |space| signature!(p.clone(), SourceType::pointer(space, ty), ty => SourceType::Bool),
                )
            });
            Definition::new(with_orders(signatures, explicit, 2), compare_exchange)
        }
        "flag_test_and_set" => {
            let signatures = with_orders(flags().map(|p| signature!(p => SourceType::Bool)), explicit, 1);
            Definition::new(signatures, |b, site| {
                let set = b.int(Type::I32, 1);
                let old = access(b, site, AtomicOp::Exchange, order_at(b, site, 1), &[set]);
                is_nonzero(b, old)
            })
        }
        "flag_clear" => {
            let signatures = with_orders(flags().map(|p| signature!(p => SourceType::Void)), explicit, 1);
            Definition::new(signatures, |b, site| {
                let clear = b.int(Type::I32, 0);
                access(b, site, AtomicOp::Store, one_way(order_at(b, site, 1), Ordering::Release), &[clear])
            })
        }
        _ => {
            let update = Update::parse(name.strip_prefix("fetch_")?)?;
            Definition::new(updates(update.takes_floats()), move |b, site| {
                update.emit(b, site, site.args[1], order_at(b, site, 2))
            })
        }
    })
}

/// The `_explicit` form of a function takes `orders` more operands, and then perhaps a scope.
fn with_orders(plain: impl Iterator<Item = Signature>, explicit: bool, orders: usize) -> Vec<Signature> {
    let extras = if explicit { orders..=orders + 1 } else { 0..=0 };
    let extended = |signature: Signature| {
        extras.clone().map(move |extra| {
            let mut signature = signature.clone();
            signature.params.extend(vec![SourceType::from(Number::INT); extra]);
            signature
        })
    };
    plain.flat_map(extended).collect()
}

fn order_at(b: &Builder, site: &Site, operand: usize) -> Ordering {
    site.args.get(operand).map_or(Ordering::SeqCst, |&order| ordering(b, order))
}

/// A load can only acquire and a store only release, whatever the program asks.
fn one_way(order: Ordering, possible: Ordering) -> Ordering {
    if matches!(order, Ordering::Relaxed | Ordering::SeqCst) { order } else { possible }
}

fn compare_exchange(b: &mut Builder, site: &mut Site) -> Value {
    let ([_, expectation, desired], ty) = (site.operands(), site.number(0));
    let order = match (order_at(b, site, 3), order_at(b, site, 4)) {
        (success, Ordering::Relaxed) => success,
        (success, failure) if success == failure => success,
        _ => Ordering::SeqCst,
    };
    let expected = b.load(ty.machine(), expectation, ty.size());
    let found = access(b, site, AtomicOp::CompareExchange, order, &[expected, desired]);
    let [expected_bits, found_bits] = [expected, found].map(|value| as_bits(b, value));
    let failed = b.icmp(IntPredicate::Ne, found_bits, expected_bits);
    // After a success others may own the expectation, unless it is private.
    let writes_back = if site.space(1) == AddressSpace::Private { b.int(Type::BOOL, 1) } else { failed };
    b.if_then(writes_back, |b| b.store(expectation, found, ty.size()));
    b.not(failed)
}
