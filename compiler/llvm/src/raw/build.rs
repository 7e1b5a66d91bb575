//! Makes types, constants, globals and instructions.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_void};

use ferrocl_ir::{Flags, Scalar, Type};
use inkwell::builder::Builder;
use inkwell::context::Context;
use inkwell::debug_info::{DILocation, DISubprogram};
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::{self, LLVMDiagnosticSeverity, core, debuginfo};
use inkwell::module::Module;

use super::{FloatCompare, IntCompare, Label, Link, Opcode, Order, Ty, Update, Val, ffi, list};
use crate::Error;

const NO_NAME: *const c_char = c"".as_ptr();

/// What an attribute belongs to.
#[derive(Clone, Copy)]
pub enum Position {
    Function,
    Result,
    Param(u32),
}

impl Position {
    pub(super) fn index(self) -> u32 {
        match self {
            Position::Function => llvm_sys::LLVMAttributeFunctionIndex,
            Position::Result => llvm_sys::LLVMAttributeReturnIndex,
            Position::Param(index) => index + 1,
        }
    }
}

pub(super) fn attribute_kind(name: &str) -> u32 {
    ffi!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

/// A module and the builder that fills it.
pub struct Unit<'c> {
    pub context: &'c Context,
    pub module: Module<'c>,
    builder: Builder<'c>,
    errors: Box<RefCell<Vec<String>>>,
}

extern "C" fn record_diagnostic(info: LLVMDiagnosticInfoRef, errors: *mut c_void) {
    // SAFETY: `errors` is the box of the unit that set this handler, which unsets it when it is dropped.
    unsafe {
        if core::LLVMGetDiagInfoSeverity(info) == LLVMDiagnosticSeverity::LLVMDSError {
            let text = core::LLVMGetDiagInfoDescription(info);
            let message = CStr::from_ptr(text).to_string_lossy().into_owned();
            (*errors.cast::<RefCell<Vec<String>>>()).borrow_mut().push(message);
            core::LLVMDisposeMessage(text);
        }
    }
}

impl Drop for Unit<'_> {
    fn drop(&mut self) {
        ffi!(LLVMContextSetDiagnosticHandler(self.c(), None, std::ptr::null_mut()))
    }
}

impl<'c> Unit<'c> {
    pub fn new(context: &'c Context) -> Unit<'c> {
        let (module, builder) = (context.create_module("kernel"), context.create_builder());
        let unit = Unit { context, module, builder, errors: Box::default() };
        let errors = std::ptr::from_ref(&*unit.errors).cast_mut().cast();
        let () = ffi!(LLVMContextSetDiagnosticHandler(unit.c(), Some(record_diagnostic), errors));
        let () = ffi!(LLVMContextSetDiscardValueNames(unit.c(), 1));
        unit
    }

    /// Fails if LLVM has reported an error.
    pub fn check(&self) -> Result<(), Error> {
        self.errors.borrow().first().map_or(Ok(()), |error| Err(Error(error.clone())))
    }

    pub(super) fn c(&self) -> LLVMContextRef {
        self.context.raw()
    }

    pub(super) fn m(&self) -> LLVMModuleRef {
        self.module.as_mut_ptr()
    }

    fn b(&self) -> LLVMBuilderRef {
        self.builder.as_mut_ptr()
    }

    pub fn ty(&self, ty: Type) -> Ty<'c> {
        let element: Ty = match ty.scalar {
            Scalar::Void => return ffi!(LLVMVoidTypeInContext(self.c())),
            Scalar::Int(bits) => ffi!(LLVMIntTypeInContext(self.c(), bits.into())),
            Scalar::Float(16) => ffi!(LLVMHalfTypeInContext(self.c())),
            Scalar::Float(32) => ffi!(LLVMFloatTypeInContext(self.c())),
            Scalar::Float(_) => ffi!(LLVMDoubleTypeInContext(self.c())),
            Scalar::Ptr => ffi!(LLVMPointerTypeInContext(self.c(), 0)),
        };
        if ty.is_vector() { ffi!(LLVMVectorType(element.0, ty.lanes.into())) } else { element }
    }

    pub fn bytes_type(&self, count: u64) -> Ty<'c> {
        ffi!(LLVMArrayType2(self.ty(Type::I8).0, count))
    }

    pub fn function_type(&self, returns: Type, params: impl Iterator<Item = Ty<'c>>) -> Ty<'c> {
        let params: smallvec::SmallVec<[Ty; 8]> = params.collect();
        ffi!(LLVMFunctionType(self.ty(returns).0, list(&params), params.len() as u32, 0))
    }

    /// These bits in every lane.
    pub fn constant(&self, ty: Type, bits: u64) -> Val<'c> {
        if bits == 0 {
            return ffi!(LLVMConstNull(self.ty(ty).0));
        }
        let element = ty.element();
        let int: Val = ffi!(LLVMConstInt(self.ty(element.as_int()).0, element.truncate(bits), 0));
        let lane = match ty.scalar {
            Scalar::Float(_) => ffi!(LLVMConstBitCast(int.0, self.ty(element).0)),
            Scalar::Ptr => ffi!(LLVMConstIntToPtr(int.0, self.ty(element).0)),
            _ => int,
        };
        if ty.is_vector() { self.constant_vector(&vec![lane; ty.lanes.into()]) } else { lane }
    }

    pub fn constant_vector(&self, lanes: &[Val<'c>]) -> Val<'c> {
        ffi!(LLVMConstVector(list(lanes), lanes.len() as u32))
    }

    /// `bytes`, followed by zeros up to `size`.
    pub fn constant_bytes(&self, bytes: &[u8], size: u64) -> Val<'c> {
        let data: Val = ffi!(LLVMConstStringInContext2(self.c(), bytes.as_ptr().cast(), bytes.len(), 1));
        if size <= bytes.len() as u64 {
            return data;
        }
        let parts: [Val; 2] = [data, ffi!(LLVMConstNull(self.bytes_type(size - bytes.len() as u64).0))];
        ffi!(LLVMConstStructInContext(self.c(), list(&parts), 2, 1))
    }

    pub fn undef(&self, ty: Type) -> Val<'c> {
        ffi!(LLVMGetUndef(self.ty(ty).0))
    }

    pub fn poison(&self, ty: Type) -> Val<'c> {
        ffi!(LLVMGetPoison(self.ty(ty).0))
    }

    pub fn add_global(&self, name: &str, ty: Ty<'c>, align: u32, constant: bool) -> Val<'c> {
        let global: Val = ffi!(LLVMAddGlobal(self.m(), ty.0, c_string(name).as_ptr()));
        global.set_align(align);
        let () = ffi!(LLVMSetGlobalConstant(global.0, constant.into()));
        global
    }

    pub fn add_function(&self, name: &str, ty: Ty<'c>) -> Val<'c> {
        ffi!(LLVMAddFunction(self.m(), c_string(name).as_ptr(), ty.0))
    }

    pub fn function(&self, name: &str) -> Option<Val<'c>> {
        Val::present(ffi!(LLVMGetNamedFunctionWithLength(self.m(), name.as_ptr().cast(), name.len())))
    }

    fn attribute(&self, name: &str, value: u64) -> LLVMAttributeRef {
        ffi!(LLVMCreateEnumAttribute(self.c(), attribute_kind(name), value))
    }

    pub fn set_attribute(&self, function: Val<'c>, at: Position, name: &str, value: u64) {
        ffi!(LLVMAddAttributeAtIndex(function.0, at.index(), self.attribute(name, value)))
    }

    pub fn set_text_attribute(&self, function: Val<'c>, key: &str, value: &str) {
        let attribute = self.context.create_string_attribute(key, value).as_mut_ptr();
        ffi!(LLVMAddAttributeAtIndex(function.0, Position::Function.index(), attribute))
    }

    /// Promises that the function's integer result of `bits` is below `bound`, which is not 0.
    pub fn set_result_bound(&self, function: Val<'c>, bits: u16, bound: u64) {
        let range: LLVMAttributeRef = ffi!(LLVMCreateConstantRangeAttribute(
            self.c(),
            attribute_kind("range"),
            bits.into(),
            &0,
            &bound
        ));
        ffi!(LLVMAddAttributeAtIndex(function.0, Position::Result.index(), range))
    }

    pub fn set_argument_align(&self, call: Val<'c>, argument: u32, align: u32) {
        let attribute = self.attribute("align", valid_align(align).into());
        ffi!(LLVMAddCallSiteAttribute(call.0, Position::Param(argument).index(), attribute))
    }

    pub(super) fn metadata_kind(&self, name: &str) -> u32 {
        self.context.get_kind_id(name)
    }

    fn node(&self, operands: &[LLVMMetadataRef]) -> LLVMMetadataRef {
        ffi!(LLVMMDNodeInContext2(self.c(), list(operands), operands.len()))
    }

    fn attach(&self, instruction: Val<'c>, kind: &str, node: LLVMMetadataRef) {
        let node: Val = ffi!(LLVMMetadataAsValue(self.c(), node));
        ffi!(LLVMSetMetadata(instruction.0, self.metadata_kind(kind), node.0))
    }

    pub fn set_rarely_taken(&self, branch: Val<'c>) {
        let name = "branch_weights";
        let name = ffi!(LLVMMDStringInContext2(self.c(), name.as_ptr().cast(), name.len()));
        let [taken, other] =
            [1, 2000].map(|weight| ffi!(LLVMValueAsMetadata(self.constant(Type::I32, weight).0)));
        self.attach(branch, "prof", self.node(&[name, taken, other]));
    }

    pub fn set_streaming(&self, store: Val<'c>) {
        let one = ffi!(LLVMValueAsMetadata(self.constant(Type::I32, 1).0));
        self.attach(store, "nontemporal", self.node(&[one]));
    }

    /// Gives `property` to the loop whose back edge is `branch`.
    pub fn set_loop_property(&self, branch: Val<'c>, property: &str) {
        let text = ffi!(LLVMMDStringInContext2(self.c(), property.as_ptr().cast(), property.len()));
        // SAFETY: a loop's node names itself first; replacing the placeholder ties that knot and frees it.
        let node = unsafe {
            let placeholder = debuginfo::LLVMTemporaryMDNode(self.c(), std::ptr::null_mut(), 0);
            let node = self.node(&[placeholder, self.node(&[text])]);
            debuginfo::LLVMMetadataReplaceAllUsesWith(placeholder, node);
            node
        };
        self.attach(branch, "llvm.loop", node);
    }

    pub fn new_block(&self, function: Val<'c>) -> Label<'c> {
        ffi!(LLVMAppendBasicBlockInContext(self.c(), function.0, NO_NAME))
    }

    pub fn go_to(&self, block: Label<'c>) {
        ffi!(LLVMPositionBuilderAtEnd(self.b(), block.0))
    }

    pub fn go_before(&self, instruction: Val<'c>) {
        ffi!(LLVMPositionBuilderBefore(self.b(), instruction.0))
    }

    pub fn current_block(&self) -> Label<'c> {
        ffi!(LLVMGetInsertBlock(self.b()))
    }

    pub fn set_location(&self, location: DILocation<'c>) {
        self.builder.set_current_debug_location(location);
    }

    pub fn jump(&self, target: Label<'c>) -> Val<'c> {
        ffi!(LLVMBuildBr(self.b(), target.0))
    }

    pub fn branch(&self, condition: Val<'c>, then: Label<'c>, otherwise: Label<'c>) -> Val<'c> {
        ffi!(LLVMBuildCondBr(self.b(), condition.0, then.0, otherwise.0))
    }

    pub fn switch(&self, value: Val<'c>, cases: &[(Val<'c>, Label<'c>)], default: Label<'c>) -> Val<'c> {
        let switch: Val = ffi!(LLVMBuildSwitch(self.b(), value.0, default.0, cases.len() as u32));
        cases.iter().for_each(|(case, target)| ffi!(LLVMAddCase(switch.0, case.0, target.0)));
        switch
    }

    pub fn ret(&self, value: Option<Val<'c>>) -> Val<'c> {
        value.map_or_else(|| ffi!(LLVMBuildRetVoid(self.b())), |value| ffi!(LLVMBuildRet(self.b(), value.0)))
    }

    pub fn unreachable(&self) -> Val<'c> {
        ffi!(LLVMBuildUnreachable(self.b()))
    }

    pub fn phi(&self, ty: Type) -> Val<'c> {
        ffi!(LLVMBuildPhi(self.b(), self.ty(ty).0, NO_NAME))
    }

    pub fn binary(&self, opcode: Opcode, x: Val<'c>, y: Val<'c>) -> Val<'c> {
        ffi!(LLVMBuildBinOp(self.b(), opcode, x.0, y.0, NO_NAME))
    }

    pub fn fneg(&self, x: Val<'c>) -> Val<'c> {
        ffi!(LLVMBuildFNeg(self.b(), x.0, NO_NAME))
    }

    pub fn freeze(&self, x: Val<'c>) -> Val<'c> {
        ffi!(LLVMBuildFreeze(self.b(), x.0, NO_NAME))
    }

    pub fn cast(&self, opcode: Opcode, x: Val<'c>, to: Type) -> Val<'c> {
        ffi!(LLVMBuildCast(self.b(), opcode, x.0, self.ty(to).0, NO_NAME))
    }

    pub fn icmp(&self, predicate: IntCompare, x: Val<'c>, y: Val<'c>) -> Val<'c> {
        ffi!(LLVMBuildICmp(self.b(), predicate, x.0, y.0, NO_NAME))
    }

    pub fn fcmp(&self, predicate: FloatCompare, x: Val<'c>, y: Val<'c>) -> Val<'c> {
        ffi!(LLVMBuildFCmp(self.b(), predicate, x.0, y.0, NO_NAME))
    }

    pub fn select(&self, condition: Val<'c>, then: Val<'c>, otherwise: Val<'c>) -> Val<'c> {
        ffi!(LLVMBuildSelect(self.b(), condition.0, then.0, otherwise.0, NO_NAME))
    }

    /// `pointer + index * scale`
    pub fn offset(&self, pointer: Val<'c>, index: Val<'c>, scale: u8) -> Val<'c> {
        let step = if scale == 1 { self.ty(Type::I8) } else { self.bytes_type(scale.into()) };
        ffi!(LLVMBuildGEP2(self.b(), step.0, pointer.0, list(&[index]), 1, NO_NAME))
    }

    pub fn extract(&self, vector: Val<'c>, index: Val<'c>) -> Val<'c> {
        ffi!(LLVMBuildExtractElement(self.b(), vector.0, index.0, NO_NAME))
    }

    pub fn insert(&self, vector: Val<'c>, lane: Val<'c>, index: Val<'c>) -> Val<'c> {
        ffi!(LLVMBuildInsertElement(self.b(), vector.0, lane.0, index.0, NO_NAME))
    }

    pub fn shuffle(&self, x: Val<'c>, y: Val<'c>, picks: impl IntoIterator<Item = u32>) -> Val<'c> {
        let picks: Vec<Val> = picks.into_iter().map(|pick| self.constant(Type::I32, pick.into())).collect();
        ffi!(LLVMBuildShuffleVector(self.b(), x.0, y.0, self.constant_vector(&picks).0, NO_NAME))
    }

    pub fn alloca(&self, ty: Ty<'c>) -> Val<'c> {
        ffi!(LLVMBuildAlloca(self.b(), ty.0, NO_NAME))
    }

    pub fn load(&self, ty: Type, pointer: Val<'c>) -> Val<'c> {
        ffi!(LLVMBuildLoad2(self.b(), self.ty(ty).0, pointer.0, NO_NAME))
    }

    pub fn store(&self, pointer: Val<'c>, value: Val<'c>) -> Val<'c> {
        ffi!(LLVMBuildStore(self.b(), value.0, pointer.0))
    }

    pub fn update(&self, op: Update, pointer: Val<'c>, value: Val<'c>, order: Order) -> Val<'c> {
        ffi!(LLVMBuildAtomicRMW(self.b(), op, pointer.0, value.0, order, 0))
    }

    /// Gives the old value.
    pub fn compare_exchange(
        &self,
        [pointer, expected, desired]: [Val<'c>; 3],
        orders: [Order; 2],
    ) -> Val<'c> {
        let pair: Val =
            ffi!(LLVMBuildAtomicCmpXchg(self.b(), pointer.0, expected.0, desired.0, orders[0], orders[1], 0));
        ffi!(LLVMBuildExtractValue(self.b(), pair.0, 0, NO_NAME))
    }

    pub fn fence(&self, order: Order, this_thread_only: bool) -> Val<'c> {
        ffi!(LLVMBuildFence(self.b(), order, this_thread_only.into(), NO_NAME))
    }

    pub fn call(&self, callee: Val<'c>, args: &[Val<'c>]) -> Val<'c> {
        ffi!(LLVMBuildCall2(
            self.b(),
            callee.contents_type().0,
            callee.0,
            list(args),
            args.len() as u32,
            NO_NAME
        ))
    }

    /// Calls the intrinsic or outside function `name`, which is declared on first use.
    pub fn call_named(&self, name: &str, returns: Type, args: &[Val<'c>]) -> Val<'c> {
        let ty = self.function_type(returns, args.iter().map(|arg| arg.ty()));
        let callee = self.function(name).unwrap_or_else(|| self.add_function(name, ty));
        ffi!(LLVMBuildCall2(self.b(), ty.0, callee.0, list(args), args.len() as u32, NO_NAME))
    }
}

impl<'c> Val<'c> {
    pub fn set_align(self, align: u32) {
        ffi!(LLVMSetAlignment(self.0, valid_align(align)))
    }

    pub fn set_volatile(self, volatile: bool) {
        ffi!(LLVMSetVolatile(self.0, volatile.into()))
    }

    pub fn set_order(self, order: Order) {
        ffi!(LLVMSetOrdering(self.0, order))
    }

    pub fn set_linkage(self, linkage: Link) {
        ffi!(LLVMSetLinkage(self.0, linkage))
    }

    pub fn set_initial(self, contents: Val<'c>) {
        ffi!(LLVMSetInitializer(self.0, contents.0))
    }

    pub fn set_subprogram(self, subprogram: DISubprogram<'c>) {
        // SAFETY: `self` is a function, and both belong to one context.
        unsafe { debuginfo::LLVMSetSubprogram(self.0, subprogram.as_mut_ptr()) }
    }

    pub fn set_operand(self, index: u32, value: Val<'c>) {
        ffi!(LLVMSetOperand(self.0, index, value.0))
    }

    pub fn replace_uses(self, new: Val<'c>) {
        ffi!(LLVMReplaceAllUsesWith(self.0, new.0))
    }

    /// Deletes an instruction, which ends its handle.
    pub fn replace(self, new: Val<'c>) {
        self.replace_uses(new);
        ffi!(LLVMInstructionEraseFromParent(self.0))
    }

    pub fn add_incoming(self, value: Val<'c>, from: Label<'c>) {
        ffi!(LLVMAddIncoming(self.0, list(&[value]), list(&[from]), 1))
    }

    /// Sets those of `flags` that the instruction can carry; a folded constant carries none.
    pub fn set_flags(self, flags: Flags) {
        use Opcode::*;
        let has = |flag| flags.contains(flag).into();
        match self.opcode() {
            _ if flags.is_empty() || !self.is_instruction() => {}
            Some(LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMTrunc) => {
                let () = ffi!(LLVMSetNSW(self.0, has(Flags::NO_SIGNED_WRAP)));
                ffi!(LLVMSetNUW(self.0, has(Flags::NO_UNSIGNED_WRAP)))
            }
            Some(LLVMOr) => ffi!(LLVMSetIsDisjoint(self.0, has(Flags::DISJOINT))),
            _ if flags.contains(Flags::RELAXED) && self.takes_float_flags() => {
                // The other two flags would turn NaNs and infinities into poison.
                let poisonous = llvm_sys::LLVMFastMathNoNaNs | llvm_sys::LLVMFastMathNoInfs;
                ffi!(LLVMSetFastMathFlags(self.0, llvm_sys::LLVMFastMathAll & !poisonous))
            }
            _ => {}
        }
    }
}

/// The largest power of two that divides `align`.
fn valid_align(align: u32) -> u32 {
    1 << align.max(1).trailing_zeros()
}

fn c_string(name: &str) -> CString {
    CString::new(name.replace('\0', "")).unwrap_or_default()
}
