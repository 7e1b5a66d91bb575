//! Variables, loads, stores, copies and addresses.

use ferrocl_builtins::Place;
use ferrocl_ir::source::AddressSpace;
use ferrocl_ir::{Access, BinaryOp, CastOp, IntPredicate, Op as Ir, Type, Value};
use spirv::{MemoryAccess, Op};

use super::{Body, Target, Typed};
use crate::Result;
use crate::annotations::alignment;
use crate::binary::Operands;
use crate::types::{Kind, Ty};

/// Reads one set of memory operands. With no alignment stated the pointer may lead into a packed struct.
fn access(operands: &mut Operands) -> Result<Access> {
    let mask = MemoryAccess::from_bits_retain(operands.optional().unwrap_or(0));
    let align = if mask.contains(MemoryAccess::ALIGNED) { alignment(operands.word()?.into())? } else { 1 };
    for _ in (mask - MemoryAccess::VOLATILE - MemoryAccess::ALIGNED - MemoryAccess::NONTEMPORAL).iter() {
        operands.optional();
    }
    Ok(Access { align, volatile: mask.contains(MemoryAccess::VOLATILE), streaming: false })
}

fn private(pointer: Value) -> Place {
    Place { pointer, space: AddressSpace::Private, align: 1 }
}

impl Body<'_, '_> {
    pub(super) fn memory_statement(&mut self, op: Op, operands: &mut Operands) -> Result<Option<()>> {
        match op {
            Op::Store if let Some(&variable) = operands.0.first().and_then(|id| self.promoted.get(id)) => {
                let [_, object] = self.operands(operands)?;
                self.b.set(variable, object.value);
            }
            Op::Store => {
                let [pointer, object] = self.operands(operands)?;
                let (space, ty) = self.unit.pointee(pointer.ty)?;
                object.expect(ty)?;
                self.store(pointer.value, space, object, access(operands)?);
            }
            Op::CopyMemory | Op::CopyMemorySized => {
                let [to, from] = self.operands(operands)?;
                let ((to_space, ty), (from_space, _)) =
                    (self.unit.pointee(to.ty)?, self.unit.pointee(from.ty)?);
                let bytes = if op == Op::CopyMemory {
                    self.b.bits(Type::I64, ty.size)
                } else {
                    let size = self.operand(operands)?;
                    self.integer(size, Type::I64, false)?
                };
                let to = Place { pointer: to.value, space: to_space, align: access(operands)?.align };
                let align = if operands.is_empty() { to.align } else { access(operands)?.align };
                ferrocl_builtins::copy(
                    &mut self.b,
                    to,
                    Place { pointer: from.value, space: from_space, align },
                    bytes,
                );
            }
            Op::LifetimeStart | Op::LifetimeStop => {}
            _ => return Ok(None),
        }
        Ok(Some(()))
    }

    pub(super) fn memory(
        &mut self,
        op: Op,
        target: Target,
        operands: &mut Operands,
    ) -> Result<Option<Value>> {
        Ok(Some(match op {
            Op::Variable => {
                let (_, ty) = self.unit.pointee(target.ty)?;
                let memory = self.b.alloca(ty.size, self.unit.object_align(target.decorations, ty)?);
                let _class = operands.word()?;
                if !operands.is_empty() {
                    let initial = self.operand(operands)?;
                    initial.expect(ty)?;
                    self.store_private(memory, initial);
                }
                memory
            }
            Op::Load
                if !target.ty.is_aggregate()
                    && let Some(&variable) = operands.0.first().and_then(|id| self.promoted.get(id)) =>
            {
                self.b.get(variable)
            }
            Op::Load => {
                let pointer = self.operand(operands)?;
                let (space, access) = (self.unit.pointee(pointer.ty)?.0, access(operands)?);
                if !target.ty.is_aggregate() {
                    return Ok(Some(self.load(target.ty, pointer.value, access)));
                }
                let (copy, bytes) =
                    (self.b.alloca(target.ty.size, target.ty.align), self.b.bits(Type::I64, target.ty.size));
                let source = Place { pointer: pointer.value, space, align: access.align };
                ferrocl_builtins::copy(&mut self.b, private(copy), source, bytes);
                copy
            }
            Op::AccessChain | Op::InBoundsAccessChain => self.access_chain(operands, false)?,
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => self.access_chain(operands, true)?,
            Op::PtrEqual | Op::PtrNotEqual => {
                let [x, y] = self.operands(operands)?;
                self.b.icmp(
                    if op == Op::PtrEqual { IntPredicate::Eq } else { IntPredicate::Ne },
                    x.value,
                    y.value,
                )
            }
            Op::PtrDiff => {
                let pointers: [Typed; 2] = self.operands(operands)?;
                let (_, element) = self.unit.pointee(pointers[0].ty)?;
                let [x, y] = pointers.map(|pointer| self.b.cast(CastOp::PtrToInt, pointer.value, Type::I64));
                let bytes = self.b.sub(x, y);
                let count = self.b.binary_imm(BinaryOp::SDiv, bytes, element.size as i64);
                self.b.resize(count, target.ty.machine(), true)
            }
            Op::SizeOf => {
                let pointer = self.operand(operands)?;
                self.b.bits(target.ty.number()?.machine(), self.unit.pointee(pointer.ty)?.1.size)
            }
            Op::GenericPtrMemSemantics => {
                let pointer = self.operand(operands)?;
                let flags = self.call("get_fence", &[pointer], false)?;
                self.b.binary_imm(BinaryOp::Shl, flags, super::atomic::FENCE_FLAGS_SHIFT.into())
            }
            _ => return Ok(None),
        }))
    }

    /// With `steps_first`, the first index moves the pointer itself.
    fn access_chain(&mut self, operands: &mut Operands, steps_first: bool) -> Result<Value> {
        let base = self.operand(operands)?;
        let (mut pointer, (_, mut ty)) = (base.value, self.unit.pointee(base.ty)?);
        for (position, index) in self.remaining_operands(operands)?.into_iter().enumerate() {
            let index = self.integer(index, Type::I64, true)?;
            if position > 0 || !steps_first {
                if let Kind::Struct(_) = ty.kind {
                    let Some(member) = self.b.constant(index) else {
                        refuse!("a struct's index must be constant")
                    };
                    let (member, offset) = self.unit.part(ty, member)?;
                    (pointer, ty) = (self.b.ptr_offset(pointer, offset as i64), member);
                    continue;
                }
                ty = self.unit.element(ty)?;
            }
            let bytes = self.b.binary_imm(BinaryOp::Mul, index, ty.size as i64);
            pointer = self.b.ptr_add(pointer, bytes);
        }
        Ok(pointer)
    }

    /// Of any type but an aggregate.
    pub(super) fn load(&mut self, ty: Ty, pointer: Value, access: Access) -> Value {
        let stored = self.b.emit(Ir::Load(access), ty.stored(), &[pointer]);
        if ty.stored() == ty.machine() { stored } else { self.b.icmp_imm(IntPredicate::Ne, stored, 0) }
    }

    fn store(&mut self, pointer: Value, space: AddressSpace, Typed { value, ty }: Typed, access: Access) {
        if ty.is_aggregate() {
            let bytes = self.b.bits(Type::I64, ty.size);
            ferrocl_builtins::copy(
                &mut self.b,
                Place { pointer, space, align: access.align },
                private(value),
                bytes,
            );
        } else {
            let stored = self.b.cast(CastOp::ZExt, value, ty.stored());
            self.b.emit(Ir::Store(access), Type::VOID, &[pointer, stored]);
        }
    }

    pub(super) fn store_private(&mut self, pointer: Value, object: Typed) {
        self.store(pointer, AddressSpace::Private, object, Access::aligned(1));
    }

    pub(super) fn copy_private(&mut self, to: Value, from: Value, bytes: u64) {
        let bytes = self.b.bits(Type::I64, bytes);
        ferrocl_builtins::copy(&mut self.b, private(to), private(from), bytes);
    }

    /// New memory that holds `object`.
    pub(super) fn private_copy(&mut self, object: Typed) -> Value {
        let memory = self.b.alloca(object.ty.size, object.ty.align);
        self.store_private(memory, object);
        memory
    }
}
