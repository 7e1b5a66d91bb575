//! Enqueuing from a kernel, and its events.

use ferrocl_abi::launch::NdRange;
use ferrocl_abi::limits::{DEFAULT_SUB_GROUP_SIZE, MAX_WORK_GROUP_SIZE};
use ferrocl_ir::builtin::Signature;
use ferrocl_ir::source::{AddressSpace, Number, SourceType};
use ferrocl_ir::{BinaryOp, Global, IntPredicate, Linkage, Op as Ir, Storage, Type, Value};
use spirv::Op;

use super::{Body, Target, Typed};
use crate::Result;
use crate::annotations::alignment;
use crate::binary::Operands;
use crate::types::Kind;

const RANGE: SourceType = SourceType::Aggregate { size: size_of::<NdRange>() as u64, align: 8 };
const MOST_SUB_GROUPS: i64 = MAX_WORK_GROUP_SIZE as i64 / DEFAULT_SUB_GROUP_SIZE as i64;

impl Body<'_, '_> {
    pub(super) fn enqueue_statement(&mut self, op: Op, operands: &mut Operands) -> Result<Option<()>> {
        let name = match op {
            Op::RetainEvent => "retain_event",
            Op::ReleaseEvent => "release_event",
            Op::SetUserEventStatus => "set_user_event_status",
            Op::CaptureEventProfilingInfo => "capture_event_profiling_info",
            _ => return Ok(None),
        };
        self.call_plainly(name, operands).map(|_| Some(()))
    }

    pub(super) fn enqueue(
        &mut self,
        op: Op,
        target: Target,
        operands: &mut Operands,
    ) -> Result<Option<Value>> {
        Ok(Some(match op {
            Op::GetDefaultQueue => self.call_plainly("get_default_queue", operands)?,
            Op::CreateUserEvent => self.call_plainly("create_user_event", operands)?,
            Op::IsValidEvent => self.call_plainly("is_valid_event", operands)?,
            Op::EnqueueMarker => self.call_plainly("enqueue_marker", operands)?,
            Op::BuildNDRange => self.range(target, operands)?,
            Op::EnqueueKernel => self.enqueue_kernel(operands)?,
            Op::GetKernelWorkGroupSize => self.ask_block("get_kernel_work_group_size", false, operands)?,
            Op::GetKernelPreferredWorkGroupSizeMultiple => {
                self.ask_block("get_kernel_preferred_work_group_size_multiple", false, operands)?
            }
            Op::GetKernelNDrangeSubGroupCount => {
                self.ask_block("get_kernel_sub_group_count_for_ndrange", true, operands)?
            }
            Op::GetKernelNDrangeMaxSubGroupSize => {
                self.ask_block("get_kernel_max_sub_group_size_for_ndrange", true, operands)?
            }
            Op::GetKernelMaxNumSubgroups => self.b.int(Type::I32, MOST_SUB_GROUPS),
            Op::GetKernelLocalSizeForSubgroupCount => {
                let count = self.operand(operands)?.value;
                let size = self.b.binary_imm(BinaryOp::Mul, count, DEFAULT_SUB_GROUP_SIZE.into());
                let (fits, none) =
                    (self.b.icmp_imm(IntPredicate::Ule, count, MOST_SUB_GROUPS), self.b.int(Type::I32, 0));
                self.b.select(fits, size, none)
            }
            _ => return Ok(None),
        }))
    }

    fn call_plainly(&mut self, name: &str, operands: &mut Operands) -> Result<Value> {
        let args: Vec<Value> =
            self.remaining_operands(operands)?.iter().map(|operand| operand.value).collect();
        self.call_sole(name, &args)
    }

    /// Each operand is one size or an array of them. Local sizes of zero leave the choice to the driver.
    fn range(&mut self, target: Target, operands: &mut Operands) -> Result<Value> {
        let is_zero = |id| self.unit.constant(id).is_ok_and(|constant| constant.is_zero());
        let is_global_alone = matches!(operands.0, &[_, local, offset] if is_zero(local) && is_zero(offset));
        let [global, local, offset] = self.operands(operands)?;
        let dimensions = global.ty.size / 8;
        let ty = if dimensions == 1 {
            Number::ULONG.into()
        } else {
            SourceType::pointer(AddressSpace::Private, Number::ULONG)
        };
        let fits = |operand: &Typed| operand.ty.is_like(global.ty) && operand.ty.machine() == ty.machine();
        let is_sizes = (1..=3).contains(&dimensions) && [global, local, offset].iter().all(fits);
        if !is_sizes || self.unit.source_type(target.ty, false) != RANGE {
            refuse!("the types are not those of a range and its sizes");
        }
        let args =
            if is_global_alone { vec![global.value] } else { vec![offset.value, global.value, local.value] };
        let signature = Signature { params: vec![ty; args.len()], returns: RANGE };
        Ok(self.call_exactly(&format!("ndrange_{dimensions}D"), &signature, &args))
    }

    /// Reads a function, its literal and the literal's size and alignment. Gives a kernel's name, the literal and its size.
    fn block(&mut self, operands: &mut Operands) -> Result<[Value; 3]> {
        let (function, literal) = (operands.word()?, self.operand(operands)?.value);
        let (size, align) =
            (self.unit.constant_integer(operands.word()?)?, self.unit.constant_integer(operands.word()?)?);
        let name = self.unit.add_block(function, SourceType::Aggregate { size, align: alignment(align)? })?;
        let text = self.unit.module.globals.push(Global {
            size: name.len() as u64 + 1,
            initial: name.clone().into_bytes(),
            name,
            linkage: Linkage::Internal,
            storage: Storage::Constant,
            align: 1,
            relocations: Vec::new(),
        });
        Ok([self.b.emit(Ir::Global(text), Type::PTR, &[]), literal, self.b.bits(Type::I64, size)])
    }

    fn ask_block(&mut self, name: &str, takes_range: bool, operands: &mut Operands) -> Result<Value> {
        let mut args = if takes_range { vec![self.operand(operands)?.value] } else { Vec::new() };
        args.push(self.block(operands)?[0]);
        self.call_sole(name, &args)
    }

    fn enqueue_kernel(&mut self, operands: &mut Operands) -> Result<Value> {
        let first: [Typed; 6] = self.operands(operands)?;
        let (block, locals) = (self.block(operands)?, self.remaining_operands(operands)?);
        let sizes = self.b.alloca(8 * locals.len().max(1) as u64, 8);
        for (index, &local) in (0..).zip(&locals) {
            // Khronos's translator passes the address of each size.
            let size = match local.ty.kind {
                Kind::Pointer(..) => self.b.load(Type::I64, local.value, 1),
                _ => self.integer(local, Type::I64, false)?,
            };
            let place = self.b.ptr_offset(sizes, 8 * index);
            self.b.store(place, size, 8);
        }
        let count = self.b.bits(Type::I32, locals.len() as u64);
        self.call_sole(
            "enqueue_kernel",
            &[&first.map(|operand| operand.value)[..], &block, &[count, sizes]].concat(),
        )
    }
}
