//! Finds the variables that need no memory.
//!
//! Unoptimised modules keep every parameter in a variable. Loading a pointer from memory would make later stages
//! assume that it can point anywhere.

use ferrocl_ir::Type;
use rustc_hash::FxHashSet;
use spirv::{MemoryAccess, Op};

use super::{Body, Typed};
use crate::binary::{Instruction, Operands};
use crate::types::Kind;
use crate::{Id, Result};

/// The ids that may be used as more than the place of a plain load or store. Literals count too, which does no harm.
pub fn escaping(blocks: &[Instruction]) -> FxHashSet<Id> {
    let is_plain =
        |access: &[u32]| access.first().is_none_or(|mask| mask & MemoryAccess::VOLATILE.bits() == 0);
    let (mut escaping, mut touched) = (FxHashSet::default(), FxHashSet::default());
    let mut casts = Vec::new();
    for instruction in blocks {
        match (instruction.op, instruction.operands) {
            (Op::Line | Op::LifetimeStart | Op::LifetimeStop, _) => {}
            (Op::Variable, [_, _, _, initial @ ..]) => escaping.extend(initial),
            (Op::Load, [_, _, pointer, access @ ..]) if is_plain(access) => _ = touched.insert(*pointer),
            (Op::Store, [pointer, object, access @ ..]) if is_plain(access) => {
                touched.insert(*pointer);
                escaping.insert(*object);
            }
            // A cast to a pointer to bytes often serves only to mark a lifetime.
            (Op::Bitcast, &[_, result, source]) => casts.push((result, source)),
            (_, operands) => escaping.extend(operands),
        }
    }
    for (result, source) in casts.into_iter().rev() {
        if escaping.contains(&result) || touched.contains(&result) {
            escaping.insert(source);
        }
    }
    escaping
}

impl Body<'_, '_> {
    /// Translates an `OpVariable` if it needs no memory, and tells whether that was so.
    pub(super) fn promote(&mut self, mut operands: Operands, escaping: &FxHashSet<Id>) -> Result<bool> {
        let (pointer, [id, _class]) = (self.unit.ty(operands.word()?)?, operands.words()?);
        let (_, ty) = self.unit.pointee(pointer)?;
        if escaping.contains(&id) || ty.is_aggregate() || ty.kind == Kind::Void {
            return Ok(false);
        }
        let variable = self.b.variables.push(ty.machine());
        if !operands.is_empty() {
            let initial = self.operand(&mut operands)?;
            self.b.set(variable, initial.value);
        }
        self.values.insert(id, Typed { value: self.b.undef(Type::PTR), ty: pointer });
        self.promoted.insert(id, variable);
        Ok(true)
    }
}
