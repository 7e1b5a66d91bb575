//! Variables, loads and stores, atomics and fences.

use ferrocl_abi::isa::Isa;
use ferrocl_ir::{Access, AtomicOp, BinaryOp, Inst, Op, Ordering, Scope, Type, Variable};

use super::{Body, Exporter};
use crate::raw::{Order, Ty, Update, Val};
use crate::vocabulary::intrinsic_name;

impl<'a, 'c> Exporter<'a, 'c> {
    pub(super) fn alloca(&self, body: &Body<'a, 'c>, ty: Ty<'c>) -> Val<'c> {
        let here = self.unit.current_block();
        self.unit.go_to(body.prologue);
        let slot = self.unit.alloca(ty);
        self.unit.go_to(here);
        slot
    }

    fn slot(&self, body: &mut Body<'a, 'c>, variable: Variable) -> Val<'c> {
        let ty = self.unit.ty(body.source.variables[variable]);
        let slot = body.variables[variable].unwrap_or_else(|| self.alloca(body, ty));
        body.variables[variable] = Some(slot);
        slot
    }

    pub(super) fn load(&self, ty: Type, pointer: Val<'c>, access: Access) -> Val<'c> {
        let load = self.unit.load(ty, pointer);
        load.set_align(access.align);
        load.set_volatile(access.volatile);
        load
    }

    pub(super) fn store(&self, pointer: Val<'c>, value: Val<'c>, access: Access) -> Val<'c> {
        let store = self.unit.store(pointer, value);
        store.set_align(access.align);
        store.set_volatile(access.volatile);
        if access.streaming {
            self.unit.set_streaming(store);
        }
        store
    }

    pub(super) fn memory(
        &self,
        body: &mut Body<'a, 'c>,
        inst: &Inst,
        args: &[Val<'c>],
        types: &[Type],
    ) -> Option<Val<'c>> {
        let unit = self.unit;
        let not_volatile = || unit.constant(Type::BOOL, 0);
        Some(match (&inst.op, args) {
            (Op::Get(variable), _) => unit.load(inst.ty, self.slot(body, *variable)),
            (Op::Set(variable), &[value]) => unit.store(self.slot(body, *variable), value),
            (&Op::Alloca { size, align }, _) => {
                let memory = self.alloca(body, unit.bytes_type(size));
                memory.set_align(align);
                memory
            }
            (&Op::Load(access), &[pointer]) => self.load(inst.ty, pointer, access),
            (&Op::Store(access), &[pointer, value]) => self.store(pointer, value, access),
            (&Op::MaskedLoad(access), &[pointer, mask]) => {
                self.pinned(access, || self.masked(body, inst.ty, access, pointer, None, mask))?
            }
            (&Op::MaskedStore(access), &[pointer, value, mask]) => {
                self.pinned(access, || self.masked(body, types[1], access, pointer, Some(value), mask))?
            }
            (&Op::Gather { access, scale }, &[base, offsets, mask]) => {
                let lanes = super::gather::Lanes { base, offsets, index: types[1], scale, mask, access };
                self.pinned(access, || Some(self.gather(body, lanes, inst.ty)))?
            }
            (&Op::Scatter { access, scale }, &[base, offsets, value, mask]) => {
                let lanes = super::gather::Lanes { base, offsets, index: types[1], scale, mask, access };
                self.pinned(access, || Some(self.scatter(body, lanes, value, types[2])))?
            }
            (&Op::Copy { align, overlap }, &[to, from, bytes]) => {
                let name = intrinsic_name(if overlap { "memmove" } else { "memcpy" }, types);
                let call = unit.call_named(&name, Type::VOID, &[to, from, bytes, not_volatile()]);
                (0..2).for_each(|argument| unit.set_argument_align(call, argument, align));
                call
            }
            (&Op::Fill { align }, &[to, byte, bytes]) => {
                let call =
                    unit.call_named("llvm.memset.p0.i64", Type::VOID, &[to, byte, bytes, not_volatile()]);
                unit.set_argument_align(call, 0, align);
                call
            }
            (&Op::Atomic { op, order, .. }, _) => self.atomic(op, order, inst.ty, args, types),
            (Op::Claim, &[pointer]) => {
                let [for_writing, nearest_cache, data] = [1, 3, 1].map(|flag| unit.constant(Type::I32, flag));
                unit.call_named("llvm.prefetch.p0", Type::VOID, &[pointer, for_writing, nearest_cache, data])
            }
            (&Op::Fence { order: Ordering::SeqCst, scope }, _) => {
                unit.call_named("llvm.x86.sse.sfence", Type::VOID, &[]);
                unit.fence(Order::LLVMAtomicOrderingSequentiallyConsistent, scope < Scope::System)
            }
            // x86 gives the weaker orders for nothing, so only the compiler needs telling.
            (Op::Fence { .. }, _) => unit.fence(Order::LLVMAtomicOrderingAcquireRelease, false),
            _ => return None,
        })
    }

    /// LLVM has no volatile form of the masked accesses; fences for the compiler alone hold one in place.
    fn pinned(&self, access: Access, emit: impl FnOnce() -> Option<Val<'c>>) -> Option<Val<'c>> {
        let fence =
            || access.volatile.then(|| self.unit.fence(Order::LLVMAtomicOrderingAcquireRelease, true));
        fence();
        let made = emit();
        fence();
        made
    }

    /// A masked load, or with a `value` a masked store.
    fn masked(
        &self,
        body: &mut Body<'a, 'c>,
        ty: Type,
        access: Access,
        pointer: Val<'c>,
        value: Option<Val<'c>>,
        mask: Val<'c>,
    ) -> Option<Val<'c>> {
        let unit = self.unit;
        let by_lane = || {
            let (base, returns, args, position) = match value {
                Some(value) => ("masked.store", Type::VOID, [value, pointer, mask], 1),
                None => ("masked.load", ty, [pointer, mask, unit.constant(ty, 0)], 0),
            };
            let call = unit.call_named(&intrinsic_name(base, &[ty, Type::PTR]), returns, &args);
            unit.set_argument_align(call, position, access.align);
            // LLVM 22 would merge a load into a select on the same mask, and move it past stores (issue 215453).
            if value.is_some() { call } else { unit.freeze(call) }
        };
        let has_instruction = match self.options.isa {
            Isa::Sse => false,
            Isa::Avx2 => ty.bits() >= 32,
            Isa::Avx512 => true,
        };
        if has_instruction || mask.is_constant() {
            return Some(by_lane());
        }
        // LLVM will branch on each lane, so the usual full mask gets a way round that.
        let [whole, partial, after] = [(); 3].map(|()| unit.new_block(body.target));
        unit.branch(self.reduce(BinaryOp::And, mask, ty.as_mask())?, whole, partial);
        unit.go_to(whole);
        let fast =
            value.map_or_else(|| self.load(ty, pointer, access), |value| self.store(pointer, value, access));
        unit.jump(after);
        unit.go_to(partial);
        let slow = by_lane();
        unit.jump(after);
        unit.go_to(after);
        if value.is_some() {
            return Some(slow);
        }
        let loaded = unit.phi(ty);
        loaded.add_incoming(fast, whole);
        loaded.add_incoming(slow, partial);
        Some(loaded)
    }

    fn atomic(&self, op: AtomicOp, order: Ordering, ty: Type, args: &[Val<'c>], types: &[Type]) -> Val<'c> {
        use Order::*;
        use Update::*;
        let (both, reading, writing) = match order {
            Ordering::Relaxed => [LLVMAtomicOrderingMonotonic; 3],
            Ordering::SeqCst => [LLVMAtomicOrderingSequentiallyConsistent; 3],
            _ => [LLVMAtomicOrderingAcquireRelease, LLVMAtomicOrderingAcquire, LLVMAtomicOrderingRelease],
        }
        .into();
        let update = match op {
            AtomicOp::Load => {
                let load = self.load(ty, args[0], Access::aligned(ty.bytes()));
                load.set_order(reading);
                return load;
            }
            AtomicOp::Store => {
                let store = self.store(args[0], args[1], Access::aligned(types[1].bytes()));
                store.set_order(writing);
                return store;
            }
            AtomicOp::CompareExchange => {
                return self.unit.compare_exchange([args[0], args[1], args[2]], [both, reading]);
            }
            AtomicOp::Exchange => LLVMAtomicRMWBinOpXchg,
            AtomicOp::Add => LLVMAtomicRMWBinOpAdd,
            AtomicOp::Sub => LLVMAtomicRMWBinOpSub,
            AtomicOp::And => LLVMAtomicRMWBinOpAnd,
            AtomicOp::Or => LLVMAtomicRMWBinOpOr,
            AtomicOp::Xor => LLVMAtomicRMWBinOpXor,
            AtomicOp::SMin => LLVMAtomicRMWBinOpMin,
            AtomicOp::SMax => LLVMAtomicRMWBinOpMax,
            AtomicOp::UMin => LLVMAtomicRMWBinOpUMin,
            AtomicOp::UMax => LLVMAtomicRMWBinOpUMax,
            AtomicOp::FAdd => LLVMAtomicRMWBinOpFAdd,
            AtomicOp::FMin => LLVMAtomicRMWBinOpFMin,
            AtomicOp::FMax => LLVMAtomicRMWBinOpFMax,
        };
        self.unit.update(update, args[0], args[1], both)
    }
}
