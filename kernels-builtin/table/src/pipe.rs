//! Pipes. Every step is an addition to one of the pipe's counters, so that a vector of work-items makes one
//! atomic for each, and no step waits for another work-item.

use std::mem::offset_of;

use ferrocl_abi::pipe::{End, Header};
use ferrocl_ir::builtin::Signature;
use ferrocl_ir::source::SourceType::{Bool, Pipe, ReserveId, Void};
use ferrocl_ir::source::{AccessMode, AddressSpace, Number, SourceType};
use ferrocl_ir::{AtomicOp, BinaryOp, Builder, IntPredicate, Op, Ordering, Scope, Type, Value};

use crate::address_space::untyped;
use crate::arithmetic::{is_nonzero, load_field, shift_right};
use crate::copy::{Place, copy};
use crate::definition::{Definition, Site, signature};
use crate::integer::join_halves;
use crate::synchronise::fence;
use crate::work_item::{is_first_in_group, is_first_in_sub_group};
use crate::{sub_group, work_group};

const UINT: Number = Number::UINT;

pub fn define(name: &str) -> Option<Definition> {
    match name {
        "get_pipe_max_packets" => {
            return Some(query(|b, pipe| load_field(b, Type::I64, pipe, offset_of!(Header, capacity))));
        }
        "get_pipe_num_packets" => return Some(query(packet_count)),
        "is_valid_reserve_id" => {
            return Some(Definition::new([signature!(ReserveId => Bool)], |b, site| {
                is_valid(b, site.args[0])
            }));
        }
        _ => {}
    }
    let name = name.strip_suffix("_pipe")?;
    let modes = [("read", AccessMode::ReadOnly), ("write", AccessMode::WriteOnly)];
    let (mode, name) = modes.into_iter().find_map(|(word, mode)| Some((mode, name.strip_suffix(word)?)))?;
    Some(match name {
        "" => transfer(mode),
        "reserve_" => reservation(mode, None),
        "work_group_reserve_" => reservation(mode, Some(Scope::WorkGroup)),
        "sub_group_reserve_" => reservation(mode, Some(Scope::SubGroup)),
        "commit_" => commitment(mode, None),
        "work_group_commit_" => commitment(mode, Some(Scope::WorkGroup)),
        "sub_group_commit_" => commitment(mode, Some(Scope::SubGroup)),
        _ => return None,
    })
}

/// Every function on a pipe ends with the size and alignment of its packet type.
fn on_pipe(mode: AccessMode, middle: &[SourceType], returns: impl Into<SourceType>) -> Signature {
    Signature {
        params: [&[Pipe(mode)], middle, &[UINT.into(), UINT.into()]].concat(),
        returns: returns.into(),
    }
}

fn query(emit: fn(&mut Builder, Value) -> Value) -> Definition {
    let signatures = [AccessMode::ReadOnly, AccessMode::WriteOnly].map(|mode| on_pipe(mode, &[], UINT));
    Definition::new(signatures, move |b, site| {
        let count = emit(b, site.args[0]);
        b.resize(count, Type::I32, false)
    })
}

fn packet_count(b: &mut Builder, pipe: Value) -> Value {
    let taken = Counters::of(b, pipe, AccessMode::ReadOnly).read(b, offset_of!(End, reserved));
    let given = Counters::of(b, pipe, AccessMode::WriteOnly).read(b, offset_of!(End, committed));
    b.sub(given, taken)
}

fn transfer(mode: AccessMode) -> Definition {
    let packet = untyped(AddressSpace::Generic);
    let signatures = [
        on_pipe(mode, std::slice::from_ref(&packet), Number::INT),
        on_pipe(mode, &[ReserveId, UINT.into(), packet], Number::INT),
    ];
    Definition::new(signatures, move |b, site| {
        let port = Port::new(b, site, mode);
        let succeeded = if let &[_, id, index, packet, _, _] = site.args {
            let (index, count) = (b.resize(index, Type::I64, false), shift_right(b, id, 32, false));
            let (is_inside, is_valid) = (b.icmp(IntPredicate::Ult, index, count), is_valid(b, id));
            let (succeeded, position) = (b.and(is_inside, is_valid), b.add(id, index));
            b.if_then(succeeded, |b| port.move_packet(b, position, packet));
            succeeded
        } else {
            let one = b.int(Type::I32, 1);
            let id = port.reserve(b, one);
            let succeeded = is_nonzero(b, id);
            b.if_then(succeeded, |b| {
                port.move_packet(b, id, site.args[1]);
                let one = b.int(Type::I64, 1);
                port.commit(b, one);
            });
            succeeded
        };
        let failed = b.not(succeeded);
        b.resize(failed, Type::I32, true)
    })
}

fn reservation(mode: AccessMode, group: Option<Scope>) -> Definition {
    Definition::new([on_pipe(mode, &[UINT.into()], ReserveId)], move |b, site| {
        let (port, count) = (Port::new(b, site, mode), site.args[1]);
        let Some(group) = group else { return port.reserve(b, count) };
        let is_leader = leads(b, group);
        if group == Scope::WorkGroup {
            return work_group::share(b, site, is_leader, |b| port.reserve(b, count));
        }
        let id = b.if_else(is_leader, |b| port.reserve(b, count), |b| b.int(Type::I64, 0));
        sub_group::from_first(b, id, Number::ULONG, site.mode)
    })
}

fn commitment(mode: AccessMode, group: Option<Scope>) -> Definition {
    Definition::procedure([on_pipe(mode, &[ReserveId], Void)], move |b, site| {
        let (port, id) = (Port::new(b, site, mode), site.args[1]);
        let mut commits = is_valid(b, id);
        if let Some(group) = group {
            b.emit(Op::Barrier(group), Type::VOID, &[]);
            let is_leader = leads(b, group);
            commits = b.and(commits, is_leader);
        }
        let count = shift_right(b, id, 32, false);
        b.if_then(commits, |b| port.commit(b, count));
    })
}

fn leads(b: &mut Builder, group: Scope) -> Value {
    if group == Scope::WorkGroup { is_first_in_group(b) } else { is_first_in_sub_group(b) }
}

/// An id holds a count above the low half of a position. Failure gives 0, and `CLK_NULL_RESERVE_ID` is -1.
fn is_valid(b: &mut Builder, id: Value) -> Value {
    let next = b.binary_imm(BinaryOp::Add, id, 1);
    b.icmp_imm(IntPredicate::Ugt, next, 1)
}

/// The address of an `End`.
#[derive(Clone, Copy)]
struct Counters(Value);

impl Counters {
    fn of(b: &mut Builder, pipe: Value, mode: AccessMode) -> Counters {
        let offset = if mode == AccessMode::ReadOnly {
            offset_of!(Header, reading)
        } else {
            offset_of!(Header, writing)
        };
        Counters(b.ptr_offset(pipe, offset as i64))
    }

    fn read(self, b: &mut Builder, counter: usize) -> Value {
        let address = b.ptr_offset(self.0, counter as i64);
        b.emit(
            Op::Atomic { op: AtomicOp::Load, order: Ordering::Acquire, scope: Scope::System },
            Type::I64,
            &[address],
        )
    }

    fn update(self, b: &mut Builder, counter: usize, op: AtomicOp, operand: Value) -> Value {
        let address = b.ptr_offset(self.0, counter as i64);
        b.emit(
            Op::Atomic { op, order: Ordering::Relaxed, scope: Scope::System },
            Type::I64,
            &[address, operand],
        )
    }

    /// The position below which this end has finished with every packet.
    fn settled(self, b: &mut Builder) -> Value {
        let [settled, committed, reserved] =
            [offset_of!(End, settled), offset_of!(End, committed), offset_of!(End, reserved)]
                .map(|counter| self.read(b, counter));
        let is_idle = b.icmp(IntPredicate::Eq, committed, reserved);
        let latest = b.select(is_idle, committed, settled);
        let has_moved = b.icmp(IntPredicate::Ugt, latest, settled);
        b.if_then(has_moved, |b| {
            fence(b, Ordering::Release, Scope::System);
            self.update(b, offset_of!(End, settled), AtomicOp::UMax, latest);
        });
        latest
    }
}

/// The end of a pipe that a call uses.
struct Port {
    pipe: Value,
    reads: bool,
    own: Counters,
    other: Counters,
    packet_size: Value,
    packet_align: u32,
}

impl Port {
    fn new(b: &mut Builder, site: &Site, mode: AccessMode) -> Port {
        let (pipe, reads) = (site.args[0], mode == AccessMode::ReadOnly);
        let (size, align) = (site.args[site.args.len() - 2], site.args[site.args.len() - 1]);
        Port {
            pipe,
            reads,
            own: Counters::of(b, pipe, mode),
            other: Counters::of(b, pipe, if reads { AccessMode::WriteOnly } else { AccessMode::ReadOnly }),
            packet_size: b.resize(size, Type::I64, false),
            packet_align: b
                .constant(align)
                .map_or(1, |align| align.clamp(1, align_of::<Header>() as u64) as u32),
        }
    }

    /// The position up to which this end may reserve.
    fn limit(&self, b: &mut Builder) -> Value {
        let mut limit = self.other.settled(b);
        if !self.reads {
            let capacity = load_field(b, Type::I64, self.pipe, offset_of!(Header, capacity));
            limit = b.add(limit, capacity);
        }
        // A packet type larger than the pipe was made for would overrun the ring.
        let (room, nothing) =
            (load_field(b, Type::I64, self.pipe, offset_of!(Header, packet_size)), b.int(Type::I64, 0));
        let fits = b.icmp(IntPredicate::Ule, self.packet_size, room);
        b.select(fits, limit, nothing)
    }

    /// Gives a reservation's id, or 0.
    fn reserve(&self, b: &mut Builder, count: Value) -> Value {
        const CLAIMED: usize = offset_of!(End, claimed);
        let (packets, limit) = (b.resize(count, Type::I64, false), self.limit(b));
        let fits = |b: &mut Builder, claimed| {
            let end = b.add(claimed, packets);
            b.icmp(IntPredicate::Ule, end, limit)
        };
        let (none, stop) = (b.int(Type::I64, 0), b.int(Type::BOOL, 0));
        let id = b.variable(none);
        let claim = |b: &mut Builder| {
            let earlier = self.own.update(b, CLAIMED, AtomicOp::Add, packets);
            let is_granted = fits(b, earlier);
            let is_refused = b.not(is_granted);
            b.if_then(is_granted, |b| {
                let position = self.own.update(b, offset_of!(End, reserved), AtomicOp::Add, packets);
                let position = b.resize(position, Type::I32, false);
                let granted = join_halves(b, count, position);
                b.set(id, granted);
            });
            b.if_then(is_refused, |b| {
                self.own.update(b, CLAIMED, AtomicOp::Sub, packets);
            });
            is_refused
        };
        let is_wanted = is_nonzero(b, count);
        // A refusal may be due to another claim that was then taken back, so look again.
        b.if_then(is_wanted, |b| {
            b.repeat(|b| {
                let claimed = self.own.read(b, CLAIMED);
                let has_room = fits(b, claimed);
                b.if_else(has_room, claim, |_| stop)
            });
        });
        b.get(id)
    }

    fn commit(&self, b: &mut Builder, packets: Value) {
        fence(b, Ordering::Release, Scope::System);
        self.own.update(b, offset_of!(End, committed), AtomicOp::Add, packets);
    }

    fn move_packet(&self, b: &mut Builder, position: Value, packet: Value) {
        let mask = load_field(b, Type::I64, self.pipe, offset_of!(Header, ring_mask));
        let (ring, index) = (b.ptr_offset(self.pipe, size_of::<Header>() as i64), b.and(position, mask));
        let offset = b.mul(index, self.packet_size);
        let slot =
            Place { pointer: b.ptr_add(ring, offset), space: AddressSpace::Global, align: self.packet_align };
        let packet = Place { pointer: packet, space: AddressSpace::Generic, align: self.packet_align };
        let (destination, source) = if self.reads { (packet, slot) } else { (slot, packet) };
        copy(b, destination, source, self.packet_size);
    }
}
