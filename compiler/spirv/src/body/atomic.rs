//! Atomics, barriers and fences.

use ferrocl_ir::source::AddressSpace;
use ferrocl_ir::{AtomicOp, IntPredicate, Op as Ir, Ordering, Scope, Type, Value};
use spirv::{MemorySemantics, Op};

use super::{Body, Target, Typed};
use crate::Result;
use crate::binary::Operands;

/// From OpenCL C's fence flags to the kinds of memory in SPIR-V's semantics.
pub const FENCE_FLAGS_SHIFT: u32 = MemorySemantics::WORKGROUP_MEMORY.bits().trailing_zeros();

fn update(op: Op) -> Option<AtomicOp> {
    Some(match op {
        Op::AtomicExchange | Op::AtomicFlagTestAndSet => AtomicOp::Exchange,
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => AtomicOp::CompareExchange,
        Op::AtomicLoad => AtomicOp::Load,
        Op::AtomicIAdd | Op::AtomicIIncrement | Op::AtomicIDecrement => AtomicOp::Add,
        Op::AtomicISub => AtomicOp::Sub,
        Op::AtomicSMin => AtomicOp::SMin,
        Op::AtomicUMin => AtomicOp::UMin,
        Op::AtomicSMax => AtomicOp::SMax,
        Op::AtomicUMax => AtomicOp::UMax,
        Op::AtomicAnd => AtomicOp::And,
        Op::AtomicOr => AtomicOp::Or,
        Op::AtomicXor => AtomicOp::Xor,
        Op::AtomicFAddEXT => AtomicOp::FAdd,
        Op::AtomicFMinEXT => AtomicOp::FMin,
        Op::AtomicFMaxEXT => AtomicOp::FMax,
        _ => return None,
    })
}

impl Body<'_, '_> {
    pub(super) fn atomic_statement(&mut self, op: Op, operands: &mut Operands) -> Result<Option<()>> {
        match op {
            Op::AtomicStore | Op::AtomicFlagClear => {
                let [pointer, _scope, semantics] = self.operands(operands)?;
                let value =
                    if op == Op::AtomicStore { self.operand(operands)? } else { self.uint_constant(0) };
                let order = self.ordering(semantics);
                self.access(AtomicOp::Store, order, pointer, value.ty.machine(), &[value.value])?;
            }
            Op::ControlBarrier => {
                let name = format!("{}barrier", self.group_prefix(operands)?);
                let [scope, semantics] = self.operands(operands)?;
                let args = [self.fence_flags(semantics), self.memory_scope(scope)];
                self.call(&name, &args, false)?;
            }
            Op::MemoryBarrier => {
                let [scope, semantics] = self.operands(operands)?;
                // OpenCL C's `mem_fence` arrives with no order.
                let order =
                    self.uint_constant(if self.ordering(semantics) == Ordering::SeqCst { 5 } else { 4 });
                let args = [self.fence_flags(semantics), order, self.memory_scope(scope)];
                self.call("atomic_work_item_fence", &args, false)?;
            }
            _ => return Ok(None),
        }
        Ok(Some(()))
    }

    pub(super) fn atomic(
        &mut self,
        op: Op,
        target: Target,
        operands: &mut Operands,
    ) -> Result<Option<Value>> {
        let Some(update) = update(op) else { return Ok(None) };
        let [pointer, _scope, semantics] = self.operands(operands)?;
        let ty = if op == Op::AtomicFlagTestAndSet { Type::I32 } else { target.ty.machine() };
        let args = match op {
            Op::AtomicLoad => vec![],
            Op::AtomicIIncrement | Op::AtomicFlagTestAndSet => vec![self.b.int(ty, 1)],
            Op::AtomicIDecrement => vec![self.b.int(ty, -1)],
            _ if update == AtomicOp::CompareExchange => {
                let [_unequal, desired, expected] = self.operands(operands)?;
                vec![expected.value, desired.value]
            }
            _ => vec![self.operand(operands)?.value],
        };
        // Locks are built of these two, and ordering them costs nothing more.
        let swaps = matches!(update, AtomicOp::Exchange | AtomicOp::CompareExchange);
        let old = self.access(
            update,
            if swaps { Ordering::SeqCst } else { self.ordering(semantics) },
            pointer,
            ty,
            &args,
        )?;
        Ok(Some(if op == Op::AtomicFlagTestAndSet { self.b.icmp_imm(IntPredicate::Ne, old, 0) } else { old }))
    }

    /// The stated scope is ignored, as it is in OpenCL C. Only arithmetic sees floats as floats.
    fn access(
        &mut self,
        op: AtomicOp,
        order: Ordering,
        pointer: Typed,
        ty: Type,
        operands: &[Value],
    ) -> Result<Value> {
        let (space, object) = self.unit.pointee(pointer.ty)?;
        let number = object.number()?;
        if number.lanes > 1 || number.machine() != ty {
            refuse!("the atomic operation takes {ty}, and the object is {number}");
        }
        let seen_as =
            if matches!(op, AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax) { ty } else { ty.as_int() };
        let scope = if space == AddressSpace::Local { Scope::WorkGroup } else { Scope::System };
        let mut args = vec![pointer.value];
        args.extend(operands.iter().map(|&operand| self.b.bitcast(operand, seen_as)));
        if op == AtomicOp::Store {
            return Ok(self.b.emit(Ir::Atomic { op, order, scope }, Type::VOID, &args));
        }
        let old = self.b.emit(Ir::Atomic { op, order, scope }, seen_as, &args);
        Ok(self.b.bitcast(old, ty))
    }

    /// The strongest stands in for semantics that are not constant.
    fn semantics(&self, operand: Typed) -> MemorySemantics {
        MemorySemantics::from_bits_retain(self.b.constant(operand.value).map_or(u32::MAX, |bits| bits as u32))
    }

    fn ordering(&self, semantics: Typed) -> Ordering {
        let orders = [
            (MemorySemantics::SEQUENTIALLY_CONSISTENT, Ordering::SeqCst),
            (MemorySemantics::ACQUIRE_RELEASE, Ordering::AcqRel),
            (MemorySemantics::ACQUIRE, Ordering::Acquire),
            (MemorySemantics::RELEASE, Ordering::Release),
        ];
        orders
            .into_iter()
            .find(|order| self.semantics(semantics).contains(order.0))
            .map_or(Ordering::Relaxed, |order| order.1)
    }

    /// Images are in global memory.
    fn fence_flags(&mut self, semantics: Typed) -> Typed {
        let mut semantics = self.semantics(semantics);
        if semantics.contains(MemorySemantics::IMAGE_MEMORY) {
            semantics |= MemorySemantics::CROSS_WORKGROUP_MEMORY;
        }
        self.uint_constant((semantics.bits() >> FENCE_FLAGS_SHIFT & 3).into())
    }

    /// As OpenCL C's `memory_scope`.
    fn memory_scope(&mut self, scope: Typed) -> Typed {
        self.uint_constant(
            match self.b.constant(scope.value).and_then(|scope| spirv::Scope::from_u32(scope as u32)) {
                Some(spirv::Scope::Invocation) => 0,
                Some(spirv::Scope::Workgroup) => 1,
                Some(spirv::Scope::Subgroup) => 4,
                _ => 3,
            },
        )
    }
}
