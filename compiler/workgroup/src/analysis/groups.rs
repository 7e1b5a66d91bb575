//! Accesses to neighbouring fields, which one wide access and some shuffles can serve together.

use ferrocl_ir::{Block, FuncId, Op, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Analysis;
use super::address::{Sum, Terms};
use super::provenance::Provenance;
use super::shape::Lanes;

/// The most fields of a record, and the most groups that stay open while scanning a block.
const MAX_FIELDS: i64 = 16;
const MAX_OPEN: usize = 32;

/// Loads happen where the first stands, and stores where the last does.
#[derive(Debug)]
pub struct Group {
    /// Each access and its field, counted from the lowest.
    pub members: SmallVec<[(Value, usize); 4]>,
    /// The access whose place and address the group uses, and its field.
    pub leader: (Value, usize),
    /// From the lowest field to the highest.
    pub fields: usize,
    pub field_bytes: u32,
    pub is_store: bool,
}

/// How a group's records lie in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// Every lane has the same address.
    Uniform,
    /// Records follow each other this many fields apart, backwards if it is negative.
    Strided(i64),
    Scattered,
}

impl Group {
    /// Whether it is one access that is scattered across lanes, but whose rows are neighbours.
    pub fn is_crosswise(&self, analysis: &Analysis) -> bool {
        let (pointer, tile) = (analysis.function[self.leader.0].args[0], analysis.tile);
        let stride = analysis.shape(pointer).lanes.affine().map(|affine| affine.stride);
        self.members.len() == 1
            && tile.rows > 1
            && self.pattern(stride) == Pattern::Scattered
            && analysis.distance(pointer, tile.columns.into()) == Some(self.field_bytes.into())
    }

    /// The pattern where the address has `stride`. Wide accesses pay while they are not mostly gaps.
    pub fn pattern(&self, stride: Option<i64>) -> Pattern {
        let size = i64::from(self.field_bytes);
        match stride {
            Some(0) => Pattern::Uniform,
            Some(stride) if stride % size == 0 => {
                let pitch = (stride / size).unsigned_abs() as usize;
                let pays = pitch <= (6 * self.members.len()).clamp(8, 2 * MAX_FIELDS as usize);
                if pays && pitch >= self.fields {
                    Pattern::Strided(stride / size)
                } else {
                    Pattern::Scattered
                }
            }
            _ => Pattern::Scattered,
        }
    }
}

struct Open {
    terms: Terms,
    pointer: Value,
    size: i64,
    is_store: bool,
    /// Each access and its constant offset.
    members: SmallVec<[(Value, i64); 4]>,
    /// The bytes, counted like the offsets, that stores with the same terms may write after its first access.
    written: SmallVec<[(i64, i64); 4]>,
}

/// The type that a load or store moves.
pub fn accessed_type(f: &ferrocl_ir::Function, access: Value) -> Type {
    f[access].args.get(1).map_or(f[access].ty, |&stored| f[stored].ty)
}

/// Every load and store of `block` whose address differs among lanes, by the leader of its group.
pub fn find(
    analysis: &Analysis,
    provenance: &Provenance,
    id: FuncId,
    block: Block,
) -> FxHashMap<Value, Group> {
    let f = analysis.function;
    let mut open: Vec<Open> = Vec::new();
    let mut done: Vec<Open> = Vec::new();
    for &value in &f[block].insts {
        let inst = &f[value];
        let (Op::Load(access) | Op::Store(access)) = inst.op else {
            if inst.op.has_effect() {
                done.append(&mut open);
            }
            continue;
        };
        let (pointer, is_store) = (inst.args[0], inst.args.len() == 2);
        let size = i64::from(accessed_type(f, value).bytes());
        let Sum { terms, constant } = Sum::of(f, pointer, provenance.class(id, pointer).is_small());
        let overlaps =
            |at: i64, bytes: i64| at.wrapping_sub(constant) < size && constant.wrapping_sub(at) < bytes;
        done.extend(open.extract_if(.., |group| match (group.terms == terms, group.is_store) {
            _ if access.volatile => true,
            (true, true) => group.members.iter().any(|member| overlaps(member.1, group.size)),
            (true, false) => {
                group.written.extend(is_store.then_some((constant, size)));
                false
            }
            (false, _) => (is_store || group.is_store) && provenance.may_alias(id, pointer, group.pointer),
        }));
        let lanes = analysis.shape(pointer).lanes;
        if lanes == Lanes::Uniform {
            continue;
        }
        let stride = lanes.affine().map_or(0, |affine| affine.stride.saturating_abs());
        let room = if stride == 0 { MAX_FIELDS * size } else { stride.min(MAX_FIELDS * size) };
        let joins = |group: &&mut Open| {
            let near = |member: &(Value, i64)| {
                let distance = member.1.wrapping_sub(constant).saturating_abs();
                distance % size == 0 && distance <= room - size
            };
            (group.is_store, group.size) == (is_store, size)
                && group.terms == terms
                && analysis.shape(group.pointer) == analysis.shape(pointer)
                && group.members.iter().all(near)
                && !group.written.iter().any(|&(at, bytes)| overlaps(at, bytes))
        };
        match open.iter_mut().find(joins) {
            Some(group) => group.members.push((value, constant)),
            None => {
                let members = [(value, constant)].into_iter().collect();
                // A store that came earlier may yet be put off until after this access.
                let pending = open.iter().filter(|group| group.is_store && group.terms == terms);
                let written = pending
                    .flat_map(|group| group.members.iter().map(|member| (member.1, group.size)))
                    .collect();
                open.push(Open { terms, pointer, size, is_store, members, written });
            }
        }
        if access.volatile {
            done.append(&mut open);
        } else if open.len() > MAX_OPEN {
            done.push(open.remove(0));
        }
    }
    open.into_iter().chain(done).map(close).map(|group| (group.leader.0, group)).collect()
}

fn close(open: Open) -> Group {
    let lowest = open.members.iter().map(|member| member.1).min().unwrap_or(0);
    let members: SmallVec<[(Value, usize); 4]> =
        open.members.iter().map(|&(value, at)| (value, ((at - lowest) / open.size) as usize)).collect();
    Group {
        leader: members[if open.is_store { members.len() - 1 } else { 0 }],
        fields: members.iter().map(|member| member.1 + 1).max().unwrap_or(1),
        field_bytes: open.size as u32,
        is_store: open.is_store,
        members,
    }
}
