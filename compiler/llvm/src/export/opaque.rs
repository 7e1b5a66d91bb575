//! Operations that LLVM must keep but cannot know: it sees calls, and is told only what they may touch.

use ferrocl_ir::builtin::{HostFunction, Stage as BuiltinStage};
use ferrocl_ir::{CastOp, FuncId, Inst, Op, Ordering, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Body, Exporter, Stage};
use crate::Assumptions;
use crate::raw::{Opcode, Position, Val};

/// The function that takes the addresses of disjoint parameters. The importer drops its calls.
pub const CAPTURE: &str = "opaque.capture";

// LLVM's `memory` attribute has two bits, read and write, for each kind of memory.
const NO_MEMORY: u64 = 0;
const ARGUMENT_MEMORY: u64 = 0b11;
const HIDDEN_MEMORY: u64 = 0b11 << 2;

#[derive(Default)]
pub struct Opaque<'c> {
    declared: FxHashMap<(Op, Type, SmallVec<[Type; 4]>), Val<'c>>,
    ops: Vec<Op>,
}

impl Opaque<'_> {
    /// The operation that a call of `symbol` stands for.
    pub fn op(&self, symbol: &str) -> Option<&Op> {
        self.ops.get(symbol.strip_prefix("opaque.")?.split('.').next()?.parse::<usize>().ok()?)
    }
}

pub(super) fn is_opaque(op: &Op) -> bool {
    matches!(
        op,
        Op::Query(_)
            | Op::Builtin(_)
            | Op::Host(_)
            | Op::Describe(_)
            | Op::Cast(CastOp::FpToSi | CastOp::FpToUi)
            | Op::Atomic { .. }
            | Op::Fence { .. }
            | Op::Barrier(_)
    )
}

impl<'a, 'c> Exporter<'a, 'c> {
    pub(super) fn opaque_call(
        &mut self,
        inst: &Inst,
        args: &[Val<'c>],
        types: &[Type],
        assume: &Assumptions,
    ) -> Val<'c> {
        let unit = self.unit;
        let bounds = assume.query_bounds.iter().filter(|(query, _)| inst.op == Op::Query(*query));
        let bound = bounds.map(|entry| entry.1).min().filter(|&bound| bound > 0 && inst.ty == Type::I64);
        if bound == Some(1) {
            return unit.constant(inst.ty, 0);
        }
        // A small answer is an `i32`. Else LLVM would redo `int` index arithmetic in 64 bits, and lose its flags.
        let ty = if bound.is_some_and(|bound| bound <= 1 << 31) { Type::I32 } else { inst.ty };
        let key = (inst.op.clone(), ty, SmallVec::from_slice(types));
        let callee = self.opaque.declared.get(&key).copied().unwrap_or_else(|| {
            let callee = self.declare_opaque(&inst.op, ty, args);
            bound.inspect(|&bound| unit.set_result_bound(callee, ty.bits(), bound));
            self.opaque.declared.insert(key, callee);
            callee
        });
        let call = unit.call(callee, args);
        call.set_flags(inst.flags);
        if ty == inst.ty { call } else { unit.cast(Opcode::LLVMZExt, call, inst.ty) }
    }

    fn declare_opaque(&mut self, op: &Op, returns: Type, args: &[Val<'c>]) -> Val<'c> {
        let unit = self.unit;
        let label = match op {
            Op::Builtin(call) => call.name.to_string(),
            Op::Host(function) => function.symbol.into(),
            Op::Describe(variable) => variable.name.clone(),
            op => format!("{op:?}"),
        };
        let ty = unit.function_type(returns, args.iter().map(|arg| arg.ty()));
        let callee = unit.add_function(&format!("opaque.{}.{label}", self.opaque.ops.len()), ty);
        self.opaque.ops.push(op.clone());
        let set = |name, value| unit.set_attribute(callee, Position::Function, name, value);
        let set_pure = || {
            set("memory", NO_MEMORY);
            set("speculatable", 0);
        };
        set("nounwind", 0);
        set("willreturn", 0);
        set("nofree", 0);
        match op {
            Op::Query(_) => {
                set_pure();
                unit.set_attribute(callee, Position::Result, "noundef", 0);
            }
            Op::Builtin(call) if call.stage.is_pure() => set_pure(),
            Op::Cast(_) => set_pure(),
            Op::Host(function) if function.pure => set("memory", NO_MEMORY),
            Op::Atomic { order: Ordering::Relaxed, .. } => set("memory", ARGUMENT_MEMORY),
            Op::Builtin(call) if call.stage == BuiltinStage::CrossLane => set("convergent", 0),
            Op::Barrier(_) | Op::Fence { .. } => set("convergent", 0),
            _ => {}
        }
        callee
    }

    pub(super) fn host_call(&self, function: &HostFunction, returns: Type, args: &[Val<'c>]) -> Val<'c> {
        let is_new = self.unit.function(function.symbol).is_none();
        let call = self.unit.call_named(function.symbol, returns, args);
        let set = |name, value| self.unit.set_attribute(call.callee(), Position::Function, name, value);
        if is_new {
            set("nounwind", 0);
            set("nobuiltin", 0);
            if function.pure {
                set("willreturn", 0);
                set("memory", NO_MEMORY);
            }
        }
        call
    }

    /// Marks the kernel's disjoint parameters. Other work-items reach their memory too, so they also escape:
    /// barriers, fences and ordered atomics may then change it.
    pub(super) fn separate_params(&self, id: FuncId, body: &Body<'a, 'c>) {
        let Stage::Scalar { kernel, assume } = self.stage else { return };
        let (unit, source) = (self.unit, body.source);
        let is_pointer =
            |&index: &u32| source.params.get(index as usize).is_some_and(|&p| source[p].ty == Type::PTR);
        for index in assume.disjoint_params.iter().copied().filter(is_pointer).filter(|_| id == kernel) {
            unit.set_attribute(body.target, Position::Param(index), "noalias", 0);
            let capture = unit.call_named(CAPTURE, Type::VOID, &[body.target.param(index)]).callee();
            for (name, value) in [("memory", HIDDEN_MEMORY), ("nounwind", 0), ("willreturn", 0)] {
                unit.set_attribute(capture, Position::Function, name, value);
            }
        }
    }
}
