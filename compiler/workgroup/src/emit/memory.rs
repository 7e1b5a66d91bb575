//! Loads and stores: chooses the form that an address's shape allows.

use ferrocl_ir::{Access, CastOp, Flags, Op, Type, Value};

use super::{Emitter, Form};
use crate::KERNEL;
use crate::analysis::address::split_root;
use crate::analysis::groups::{Group, Pattern, accessed_type};
use crate::analysis::provenance::Object;
use crate::analysis::shape::Spread;
use crate::lower::reinterpret;
use crate::setup::{SCRAP_BYTES, SMALL_OBJECT};

/// One copy of a group of accesses.
#[derive(Clone)]
pub(super) struct Transfer {
    /// The type in which every field moves.
    pub element: Type,
    pub access: Access,
    pub mask: Value,
    /// Whether only this thread can reach the memory, which then lies in the arena.
    pub is_unshared: bool,
    /// Whether an unshared address is in the arena even if no lane of this copy is active.
    pub stays_in_arena: bool,
    /// Which fields are accessed.
    pub used: Vec<bool>,
    /// For a store, the vector of each field that is used.
    pub stored: Option<Vec<Option<Value>>>,
}

impl Emitter<'_, '_> {
    pub(super) fn uniform_access(&mut self, value: Value) {
        let inst = &self.source[value];
        let spread = self.spread_of(inst.args.iter().copied());
        let access = |e: &mut Self, vector: usize| {
            let pointer = e.start_of(inst.args[0], spread, vector).0;
            let is_safe = inst.args.len() == 1 && e.stays_in_arena(inst.args[0]);
            let mut args = vec![if is_safe { pointer } else { e.safe_address(pointer, spread, vector) }];
            if let Some(&stored) = inst.args.get(1).filter(|&&stored| e.is_uniform(stored)) {
                args.push(e.first(stored, vector));
            } else if let Some(&stored) = inst.args.get(1) {
                let (stored, mask) = (e.operand(stored, vector), e.mask_of(spread, vector));
                args.push(e.last_active(stored, mask));
            }
            Form { first: Some(e.b.emit(inst.op.clone(), inst.ty, &args)), ..Form::EMPTY }
        };
        self.define(value, access);
    }

    /// Whether stores through a pointer should bypass the caches.
    fn is_streamed(&self, pointer: Value, access: Access) -> bool {
        let class = self.version.provenance.class(self.id, pointer);
        let is_large = class.buffer().is_some_and(|(_, facts)| facts.streamed && facts.disjoint);
        self.version.may_stream && is_large && !class.is_read && !access.volatile
    }

    pub(super) fn access(&mut self, group: &Group) {
        let (source, (leader, leader_field)) = (self.source, group.leader);
        let pointer = source[leader].args[0];
        let spread =
            self.spread_of(group.members.iter().flat_map(|member| source[member.0].args.iter().copied()));
        let pattern = group.pattern(self.shape(pointer).lanes.affine().map(|affine| affine.stride));
        let back = -(leader_field as i64) * i64::from(group.field_bytes);

        if group.is_crosswise(self.analysis) && self.is_small(pointer) {
            return self.crosswise(group, spread);
        }

        // All the checks come first, since after the first store it is too late to restart.
        let mut starts = Vec::new();
        for vector in spread.vectors(self.tile) {
            let start = (pattern != Pattern::Scattered).then(|| self.start_of(pointer, spread, vector));
            starts.push((
                vector,
                start.map(|(first, holds)| (self.b.ptr_offset(first, back), self.insist(holds))),
            ));
        }
        for (vector, start) in starts {
            let transfer = self.transfer(group, spread, vector);
            let scattered = |e: &mut Self| e.scattered(&transfer, pointer, back, vector);
            let loaded = match (start, pattern) {
                (Some((start, holds)), Pattern::Strided(pitch)) => {
                    self.choose(holds, |e| e.in_a_row(&transfer, start, pitch), scattered)
                }
                (Some((start, holds)), _) => {
                    self.choose(holds, |e| e.shared(&transfer, start, spread, vector), scattered)
                }
                (None, _) => scattered(self),
            };
            for &(member, field) in group.members.iter().filter(|_| !group.is_store) {
                let ty = self.wide(source[member].ty);
                let lanes = reinterpret(&mut self.b, loaded[field], ty);
                self.forms[member].push(Form { lanes: Some(lanes), ..Form::EMPTY });
            }
        }
    }

    /// Each lane's elements in the tile's rows are neighbours, as in a transposition, and so form a record.
    fn crosswise(&mut self, group: &Group, spread: Spread) {
        let (access, tile) = (group.leader.0, self.tile);
        let (pointer, rows, per_row) =
            (self.source[access].args[0], usize::from(tile.rows), usize::from(tile.columns));
        let columns = spread.copies(tile) / rows;
        let mut forms = vec![Form::EMPTY; columns * rows];
        for column in 0..columns {
            let vectors = (0..rows).map(|row| row * per_row + column);
            let transfers: Vec<Transfer> =
                vectors.clone().map(|vector| self.transfer(group, spread, vector)).collect();
            let all = self.full_mask()[0];
            let common = transfers.iter().fold(all, |common, transfer| self.b.and(common, transfer.mask));
            let is_whole = if self.is_full(common) { self.b.int(Type::BOOL, 1) } else { self.b.all(common) };
            let stored = transfers.iter().map(|transfer| Some(transfer.stored.as_ref()?[0])).collect();
            let record = Transfer { mask: all, used: vec![true; rows], stored, ..transfers[0] };
            let apart = |e: &mut Self| {
                vectors
                    .zip(&transfers)
                    .flat_map(|(vector, transfer)| e.scattered(transfer, pointer, 0, vector))
                    .collect()
            };
            let loaded = self.choose(is_whole, |e| e.scattered(&record, pointer, 0, column), apart);
            let ty = self.wide(self.source[access].ty);
            for (row, lanes) in loaded.into_iter().enumerate() {
                forms[row * columns + column].lanes = Some(reinterpret(&mut self.b, lanes, ty));
            }
        }
        self.forms[access] = forms.into();
    }

    /// Whether a copy that no lane needs still points into the arena, being close to one that is needed.
    fn stays_in_arena(&self, pointer: Value) -> bool {
        let is_close = |vector| {
            self.analysis
                .distance(pointer, vector)
                .is_some_and(|bytes| bytes.unsigned_abs() <= SCRAP_BYTES / 4)
        };
        let class = self.version.provenance.class(self.id, pointer);
        let has_root = self.is_uniform(split_root(self.source, pointer).0);
        self.tile.vectors() == 1
            || (class.is_unshared() && class.is_small() && has_root && (0..self.tile.vectors()).all(is_close))
    }

    /// Restarts unless `holds`, if it still can. Gives what is then left to ask.
    fn insist(&mut self, holds: Value) -> Value {
        let Some(restart) = self.restart.filter(|_| self.may_restart && self.b.constant(holds).is_none())
        else {
            return holds;
        };
        let next = self.b.new_block();
        let fails = self.b.not(holds);
        self.b[fails].flags = Flags::RARELY_TRUE;
        self.b.branch(fails, restart, next);
        self.b.block = next;
        self.b.int(Type::BOOL, 1)
    }

    fn transfer(&mut self, group: &Group, spread: Spread, vector: usize) -> Transfer {
        let source = self.source;
        let inst = &source[group.leader.0];
        let ty = accessed_type(source, group.leader.0);
        let element = if ty.is_float() && ty.bits() > 16 { ty } else { ty.as_int() };
        let (Op::Load(access) | Op::Store(access)) = inst.op else {
            unreachable!("groups hold loads and stores")
        };
        let class = self.version.provenance.class(self.id, inst.args[0]);
        let streaming = self.is_streamed(inst.args[0], access);
        let (mut used, mut stored) = (vec![false; group.fields], vec![None; group.fields]);
        for &(member, field) in &group.members {
            used[field] = true;
            if group.is_store {
                let (lanes, ty) = (self.lanes(source[member].args[1], vector), self.wide(element));
                stored[field] = Some(reinterpret(&mut self.b, lanes, ty));
            }
        }
        Transfer {
            element,
            access: Access { align: access.align.min(group.field_bytes), streaming, ..access },
            mask: self.mask_of(spread, vector),
            is_unshared: class.is_unshared(),
            stays_in_arena: self.stays_in_arena(inst.args[0]),
            used,
            stored: group.is_store.then_some(stored),
        }
    }

    /// Every lane has the same record.
    fn shared(&mut self, transfer: &Transfer, start: Value, spread: Spread, vector: usize) -> Vec<Value> {
        let (start, element) = (self.safe_address(start, spread, vector), transfer.element);
        let access = Access { streaming: false, ..transfer.access };
        let mut loaded = Vec::new();
        for field in 0..transfer.used.len() {
            let pointer = self.b.ptr_offset(start, field as i64 * i64::from(element.bytes()));
            match transfer.stored.as_ref().map(|stored| stored[field]) {
                Some(Some(lanes)) => {
                    let last = self.last_active(lanes, transfer.mask);
                    self.b.emit(Op::Store(access), Type::VOID, &[pointer, last]);
                }
                Some(None) => {}
                None => {
                    let scalar = self.b.emit(Op::Load(access), element, &[pointer]);
                    loaded.push(self.b.splat(scalar, self.tile.width));
                }
            }
        }
        loaded
    }

    /// Lane 0's address as the active lanes imply it, and whether they follow it by the stride.
    pub(super) fn start_of(&mut self, pointer: Value, spread: Spread, vector: usize) -> (Value, Value) {
        let (first, holds, stride) =
            (self.first(pointer, vector), self.holds(pointer, vector), self.stride(pointer));
        let is_exact = self.shape(pointer).lanes.affine().is_some_and(|affine| affine.loose_bits == 0);
        // Addresses in one small object that agree in their low 32 bits are the same.
        let is_near = |bytes: i64| bytes.unsigned_abs() < SMALL_OBJECT / 2;
        if self.is_small(pointer) && is_near(stride.saturating_mul(self.tile.width.into())) {
            let distance = self.analysis.distance(pointer, vector).filter(|&bytes| is_near(bytes));
            let leader = if distance.is_some() { 0 } else { vector };
            let (start, mask) = (self.first(pointer, leader), self.mask_of(spread, leader));
            // A copy with no active lane is close to the others only in its low 32 bits.
            let is_true = self.is_full(mask) || (is_exact && distance.is_none());
            let start = if is_true {
                Some(start)
            } else {
                self.root_of(pointer, vector).map(|root| self.near(root, start))
            };
            if let Some(start) = start {
                return (self.b.ptr_offset(start, distance.unwrap_or(0)), holds);
            }
        }
        if is_exact {
            return (first, holds);
        }
        let lanes = self.lanes(pointer, vector);
        (first, self.follows(lanes, first, stride))
    }

    /// The address nearest to `root` that has the low 32 bits of `pointer`.
    fn near(&mut self, root: Value, pointer: Value) -> Value {
        let b = &mut self.b;
        let [to, from] = [pointer, root].map(|pointer| b.cast(CastOp::PtrToInt, pointer, Type::I64));
        let offset = b.sub(to, from);
        let offset = b.resize(offset, Type::I32, true);
        let offset = b.resize(offset, Type::I64, true);
        b.ptr_add(root, offset)
    }

    pub(super) fn is_small(&self, pointer: Value) -> bool {
        self.version.provenance.class(self.id, pointer).is_small()
    }

    /// One pointer into the object that every lane of `pointer` points into.
    pub(super) fn root_of(&mut self, pointer: Value, vector: usize) -> Option<Value> {
        let root = split_root(self.source, pointer).0;
        if self.is_uniform(root) { Some(self.first(root, vector)) } else { self.object_of(pointer) }
    }

    /// Where the one object that `pointer` can point into starts.
    pub(super) fn object_of(&mut self, pointer: Value) -> Option<Value> {
        match self.version.provenance.class(self.id, pointer).objects[..] {
            [Object::Param(index, _)] if self.id == KERNEL => {
                Some(self.first(self.source.params[index as usize], 0))
            }
            [Object::Global { id, .. }] => Some(self.context.global(&mut self.b, &self.output.statics, id)),
            [Object::Private] => Some(self.context.answer(&mut self.b, ferrocl_ir::Query::PrivateFrame)),
            _ => None,
        }
    }
}
