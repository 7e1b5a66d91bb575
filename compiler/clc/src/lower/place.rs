//! Objects: where they are, and how they are read, written and initialised.

use ferrocl_ir::source::AddressSpace;
use ferrocl_ir::{
    Access, BinaryOp, CastOp, Function, Global, IntPredicate, Linkage, Op, Storage, Type, Value, Variable,
};

use super::Lowering;
use crate::tree::{Data, ExprKind, LocalId, Node, Part, Picks};
use crate::types::Ty;

/// An initialiser with this many constants is copied from a table.
const TABLE_PARTS: usize = 32;

#[derive(Clone, Copy)]
pub struct Memory {
    pub pointer: Value,
    align: u32,
    space: AddressSpace,
    is_volatile: bool,
}

#[derive(Clone, Copy)]
enum Home {
    Variable(Variable),
    Memory(Memory),
}

#[derive(Clone, Copy)]
enum Lanes {
    All,
    Picked(Picks),
    At(Value),
}

#[derive(Clone, Copy)]
pub struct Place {
    home: Home,
    /// Of the whole of `home`.
    ty: Type,
    lanes: Lanes,
}

impl Place {
    pub fn address(self) -> Option<Value> {
        if let Home::Memory(memory) = self.home { Some(memory.pointer) } else { None }
    }
}

impl Memory {
    /// Kernels written for GPUs often cast to wider types than their pointers are aligned for. Unaligned
    /// instructions cost nothing more, so only the alignment of one scalar is promised.
    pub fn of(pointer: Value, ty: Ty) -> Memory {
        let scalar = u32::from(ty.innermost().representation().bits / 8);
        Memory {
            pointer,
            align: ty.align().min(scalar),
            space: ty.space(),
            is_volatile: ty.qualifiers.is_volatile,
        }
    }

    fn access(self) -> Access {
        Access { volatile: self.is_volatile, ..Access::aligned(self.align) }
    }

    pub fn for_copy(self) -> ferrocl_builtins::Place {
        ferrocl_builtins::Place { pointer: self.pointer, space: self.space, align: self.align }
    }

    fn holding(self, ty: Ty) -> Place {
        Place { home: Home::Memory(self), ty: ty.machine(), lanes: Lanes::All }
    }
}

impl<'a> Lowering<'_, '_, 'a> {
    /// Private memory from the entry block, which every use follows whatever jumps the program makes.
    pub(super) fn temporary(&mut self, ty: Ty<'a>, least_align: u32) -> Memory {
        let (current, align) =
            (std::mem::replace(&mut self.b.block, Function::ENTRY), ty.align().max(least_align));
        let pointer = self.b.alloca(ty.size().max(1), align);
        self.b.block = current;
        Memory { align, space: AddressSpace::Private, ..Memory::of(pointer, ty) }
    }

    pub(super) fn local(&mut self, id: LocalId) -> Place {
        if let Some(known) = self.locals[id] {
            return known;
        }
        let local = &self.body.locals[id];
        let ty = local.ty;
        let is_watched = self.unit.options.describes_variables;
        let place = match is_watched || local.is_addressed || ty.is_aggregate() || ty.qualifiers.is_volatile {
            true => self.temporary(ty, local.align).holding(ty),
            false => Place {
                home: Home::Variable(self.b.variables.push(ty.machine())),
                ty: ty.machine(),
                lanes: Lanes::All,
            },
        };
        self.locals[id] = Some(place);
        place
    }

    pub(super) fn receive(&mut self, id: LocalId, param: Value) {
        let ty = self.body.locals[id].ty;
        if ty.is_aggregate() {
            self.locals[id] = Some(Memory::of(param, ty).holding(ty));
        } else {
            let place = self.local(id);
            self.write(place, param);
        }
    }

    pub(super) fn place(&mut self, node: Node<'a>) -> Place {
        match node.kind {
            ExprKind::Local(id) => self.local(id),
            ExprKind::Swizzle(vector, picks) => Place { lanes: Lanes::Picked(picks), ..self.place(vector) },
            ExprKind::Lane(vector, index) => {
                let (place, index) = (self.place(vector), self.value(index));
                let mut index = self.lane_number(index, vector.ty.lanes());
                if let Lanes::Picked(picks) = place.lanes {
                    let picks = self.b.int_vector(Type::I32, picks.iter().map(|&pick| pick.into()));
                    index = self.b.emit(Op::Extract, Type::I32, &[picks, index]);
                    index = self.lane_number(index, place.ty.lanes as u8);
                }
                Place { lanes: Lanes::At(index), ..place }
            }
            _ => self.memory(node).holding(node.ty),
        }
    }

    /// An index past the end names the last lane.
    pub(super) fn lane_number(&mut self, index: Value, lanes: u8) -> Value {
        self.b.binary_imm(BinaryOp::UMin, index, i64::from(lanes) - 1)
    }

    /// Where an object whose address is known lies, or else the value of an aggregate.
    pub(super) fn memory(&mut self, node: Node<'a>) -> Memory {
        let pointer = match node.kind {
            ExprKind::Local(id) => match self.local(id).home {
                Home::Memory(memory) => return memory,
                Home::Variable(_) => unreachable!("a variable whose address is taken is in memory"),
            },
            ExprKind::Member(whole, offset) => {
                let whole = self.memory(whole);
                return Memory { is_volatile: node.ty.qualifiers.is_volatile, ..self.part_of(whole, offset) };
            }
            ExprKind::Literal(parts) => {
                let memory = self.temporary(node.ty, 1);
                self.initialise(memory.holding(node.ty), node.ty, parts);
                return memory;
            }
            ExprKind::Static(id) | ExprKind::String(id) => {
                let global = self.unit.global(id, node.span);
                self.b.emit(Op::Global(global), Type::PTR, &[])
            }
            ExprKind::Deref(pointer) => self.value(pointer),
            ExprKind::Convert(same) => return self.memory(same),
            _ => return Memory { space: AddressSpace::Generic, ..Memory::of(self.value(node), node.ty) },
        };
        Memory::of(pointer, node.ty)
    }

    fn part_of(&mut self, whole: Memory, offset: u64) -> Memory {
        let align = 1 << (u64::from(whole.align) | offset).trailing_zeros();
        Memory { pointer: self.b.ptr_offset(whole.pointer, offset as i64), align, ..whole }
    }

    fn lane_of(&mut self, whole: Memory, ty: Type, index: Value) -> Memory {
        let (index, width) = (self.b.resize(index, Type::I64, false), ty.element().bytes());
        let offset = self.b.binary_imm(BinaryOp::Mul, index, width.into());
        Memory { pointer: self.b.ptr_add(whole.pointer, offset), align: whole.align.min(width), ..whole }
    }

    fn load(&mut self, memory: Memory, ty: Type) -> Value {
        if ty != Type::BOOL {
            return self.b.emit(Op::Load(memory.access()), ty, &[memory.pointer]);
        }
        let byte = self.load(memory, Type::I8);
        self.b.icmp_imm(IntPredicate::Ne, byte, 0)
    }

    fn store(&mut self, memory: Memory, mut value: Value) {
        if self.b.ty(value) == Type::BOOL {
            value = self.b.cast(CastOp::ZExt, value, Type::I8);
        }
        self.b.emit(Op::Store(memory.access()), Type::VOID, &[memory.pointer, value]);
    }

    /// Touches only the lanes that are named, since other work-items may be writing the rest.
    pub(super) fn read(&mut self, place: Place) -> Value {
        let element = place.ty.element();
        match (place.home, place.lanes) {
            (Home::Memory(memory), Lanes::All) => self.load(memory, place.ty),
            (Home::Memory(memory), Lanes::At(index)) => {
                let lane = self.lane_of(memory, place.ty, index);
                self.load(lane, element)
            }
            (Home::Memory(memory), Lanes::Picked(picks)) => {
                let lane = |&pick: &u8| {
                    let lane = self.part_of(memory, u64::from(u32::from(pick) * element.bytes()));
                    if u16::from(pick) < place.ty.lanes {
                        self.load(lane, element)
                    } else {
                        self.b.undef(element)
                    }
                };
                let lanes: Vec<Value> = picks.iter().map(lane).collect();
                self.b.vector(&lanes)
            }
            (Home::Variable(variable), lanes) => {
                let whole = self.b.get(variable);
                match lanes {
                    Lanes::All => whole,
                    Lanes::At(index) => self.b.emit(Op::Extract, element, &[whole, index]),
                    Lanes::Picked(picks) => self.pick(whole, picks),
                }
            }
        }
    }

    pub(super) fn pick(&mut self, vector: Value, picks: Picks) -> Value {
        self.b.shuffle(vector, vector, picks.iter().map(|&pick| pick.into()))
    }

    pub(super) fn write(&mut self, place: Place, value: Value) {
        let named = |picks: Picks| {
            (0..picks.len() as u16)
                .map(move |i| (i, u16::from(picks[usize::from(i)])))
                .filter(|lane| lane.1 < place.ty.lanes)
        };
        match (place.home, place.lanes) {
            (Home::Memory(memory), Lanes::All) => self.store(memory, value),
            (Home::Memory(memory), Lanes::At(index)) => {
                let lane = self.lane_of(memory, place.ty, index);
                self.store(lane, value);
            }
            (Home::Memory(memory), Lanes::Picked(picks)) => {
                for (from, to) in named(picks) {
                    let lane = self.part_of(memory, u64::from(u32::from(to) * place.ty.element().bytes()));
                    let scalar = self.b.extract(value, from);
                    self.store(lane, scalar);
                }
            }
            (Home::Variable(variable), Lanes::All) => self.b.set(variable, value),
            (Home::Variable(variable), Lanes::At(index)) => {
                let old = self.b.get(variable);
                let new = self.b.emit(Op::Insert, place.ty, &[old, value, index]);
                self.b.set(variable, new);
            }
            (Home::Variable(variable), Lanes::Picked(picks)) => {
                let mut whole = self.b.get(variable);
                for (from, to) in named(picks) {
                    let scalar = self.b.extract(value, from);
                    whole = self.b.insert(whole, scalar, to);
                }
                self.b.set(variable, whole);
            }
        }
    }

    pub(super) fn copy(&mut self, destination: Memory, source: Memory, bytes: u64) {
        let bytes = self.b.bits(Type::I64, bytes);
        ferrocl_builtins::copy(&mut self.b, destination.for_copy(), source.for_copy(), bytes);
    }

    /// Evaluates `value` into memory.
    pub(super) fn put(&mut self, destination: Memory, value: Node<'a>) {
        if value.ty.is_aggregate() {
            let source = self.memory(value);
            self.copy(destination, source, value.ty.size());
        } else {
            let value = self.value(value);
            self.store(destination, value);
        }
    }

    fn zero(&mut self, memory: Memory, bytes: u64) {
        let operands = [memory.pointer, self.b.bits(Type::I8, 0), self.b.bits(Type::I64, bytes)];
        self.b.emit(Op::Fill { align: memory.align }, Type::VOID, &operands);
    }

    pub(super) fn initialise(&mut self, place: Place, ty: Ty<'a>, parts: &[Part<'a>]) {
        let (Home::Memory(memory), true) = (place.home, ty.is_aggregate()) else {
            let value = match parts.last().and_then(Part::value) {
                Some(value) => self.value(value),
                None => self.b.bits(place.ty, 0),
            };
            return self.write(place, value);
        };
        if let Some(table) = self.table(ty, parts) {
            return self.copy(memory, table, ty.size());
        }
        let extend = |end: u64, part: &Part| match *part {
            Part::Value { offset, value } if offset == end => end + value.ty.size(),
            _ => end,
        };
        let covered = parts.iter().fold(0, extend);
        if covered < ty.size() {
            let rest = self.part_of(memory, covered);
            self.zero(rest, ty.size() - covered);
        }
        for &part in parts {
            let (Part::Value { offset, .. } | Part::Zeros { offset, .. }) = part;
            let destination = self.part_of(memory, offset);
            match part {
                Part::Value { value, .. } => self.put(destination, value),
                Part::Zeros { size, .. } => self.zero(destination, size),
            }
        }
    }

    /// The whole first value as a constant, if it has many parts and they fill much of it.
    fn table(&mut self, ty: Ty<'a>, parts: &[Part<'a>]) -> Option<Memory> {
        let is_dense = parts.len() >= TABLE_PARTS && ty.size() <= 128 * parts.len() as u64;
        if !is_dense || !parts.iter().filter_map(Part::value).all(|value| value.is_constant()) {
            return None;
        }
        let mut data = Data::default();
        for &part in parts {
            match part {
                Part::Value { offset, value } => data.put_constant(offset, value),
                Part::Zeros { offset, size } => data.clear(offset, size),
            }
        }
        let global = self.unit.module.globals.push(Global {
            name: "initialiser".into(),
            linkage: Linkage::Internal,
            storage: Storage::Constant,
            size: ty.size(),
            align: ty.align(),
            initial: data.bytes,
            relocations: Vec::new(),
        });
        let pointer = self.b.emit(Op::Global(global), Type::PTR, &[]);
        Some(Memory::of(pointer, ty.unqualified().in_space(AddressSpace::Constant)))
    }
}
