//! Reads types, constants and instructions.

use std::ffi::c_char;
use std::iter::successors;

use ferrocl_ir::{Flags, Type};
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::{self, LLVMTypeKind, LLVMValueKind, core, target};

use super::build::attribute_kind;
use super::{FloatCompare, IntCompare, Label, Opcode, Position, Ty, Unit, Val, ffi};

pub enum Shape {
    Machine(Type),
    Struct,
    Other,
}

pub enum Constant {
    Undefined,
    Zero,
    Int,
    Float,
    Aggregate,
    Expression,
    Global,
    Other,
}

/// # Safety
/// `text` is null or points to `length` bytes that stay as they are for `'a`.
unsafe fn borrowed<'a>(text: *const c_char, length: usize) -> &'a str {
    if text.is_null() {
        return "";
    }
    // SAFETY: the caller's promise.
    str::from_utf8(unsafe { std::slice::from_raw_parts(text.cast(), length) }).unwrap_or_default()
}

fn truth(answer: LLVMBool) -> bool {
    answer != 0
}

impl<'c> Ty<'c> {
    pub fn shape(self) -> Shape {
        use LLVMTypeKind::*;
        match ffi!(LLVMGetTypeKind(self.0)) {
            LLVMVoidTypeKind => Shape::Machine(Type::VOID),
            LLVMHalfTypeKind => Shape::Machine(Type::F16),
            LLVMFloatTypeKind => Shape::Machine(Type::F32),
            LLVMDoubleTypeKind => Shape::Machine(Type::F64),
            LLVMPointerTypeKind => Shape::Machine(Type::PTR),
            LLVMIntegerTypeKind => {
                let bits: u32 = ffi!(LLVMGetIntTypeWidth(self.0));
                bits.try_into().map_or(Shape::Other, |bits| Shape::Machine(Type::int(bits)))
            }
            LLVMVectorTypeKind => {
                let lanes: u32 = ffi!(LLVMGetVectorSize(self.0));
                match (self.element().shape(), lanes.try_into()) {
                    (Shape::Machine(element), Ok(lanes)) => Shape::Machine(element.with_lanes(lanes)),
                    _ => Shape::Other,
                }
            }
            LLVMStructTypeKind => Shape::Struct,
            _ => Shape::Other,
        }
    }

    /// Of an array or a vector.
    pub fn element(self) -> Ty<'c> {
        ffi!(LLVMGetElementType(self.0))
    }

    /// Of a struct.
    pub fn field(self, index: u32) -> Ty<'c> {
        ffi!(LLVMStructGetTypeAtIndex(self.0, index))
    }
}

impl<'c> Label<'c> {
    pub fn instructions(self) -> impl Iterator<Item = Val<'c>> {
        let first = Val::present(ffi!(LLVMGetFirstInstruction(self.0)));
        successors(first, |previous| Val::present(ffi!(LLVMGetNextInstruction(previous.0))))
    }

    pub fn terminator(self) -> Val<'c> {
        ffi!(LLVMGetBasicBlockTerminator(self.0))
    }

    pub fn successors(self) -> impl DoubleEndedIterator<Item = Label<'c>> {
        let terminator = self.terminator();
        let count: u32 = ffi!(LLVMGetNumSuccessors(terminator.0));
        (0..count).map(move |index| ffi!(LLVMGetSuccessor(terminator.0, index)))
    }
}

impl<'c> Val<'c> {
    pub(super) fn present(value: Val<'c>) -> Option<Val<'c>> {
        (!value.0.is_null()).then_some(value)
    }

    fn kind(self) -> LLVMValueKind {
        ffi!(LLVMGetValueKind(self.0))
    }

    pub fn ty(self) -> Ty<'c> {
        ffi!(LLVMTypeOf(self.0))
    }

    /// The type of a function, or of what a global holds.
    pub fn contents_type(self) -> Ty<'c> {
        ffi!(LLVMGlobalGetValueType(self.0))
    }

    pub fn name(self) -> &'c str {
        let mut length = 0;
        // SAFETY: the name belongs to the value, and nothing here renames one.
        unsafe { borrowed(core::LLVMGetValueName2(self.0, &mut length), length) }
    }

    pub fn param(self, index: u32) -> Val<'c> {
        ffi!(LLVMGetParam(self.0, index))
    }

    pub fn blocks(self) -> impl Iterator<Item = Label<'c>> {
        let present = |block: Label<'c>| (!block.0.is_null()).then_some(block);
        let first = present(ffi!(LLVMGetFirstBasicBlock(self.0)));
        successors(first, move |previous| present(ffi!(LLVMGetNextBasicBlock(previous.0))))
    }

    pub fn is_instruction(self) -> bool {
        self.kind() == LLVMValueKind::LLVMInstructionValueKind
    }

    /// Of an instruction or a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        match self.kind() {
            LLVMValueKind::LLVMInstructionValueKind => Some(ffi!(LLVMGetInstructionOpcode(self.0))),
            LLVMValueKind::LLVMConstantExprValueKind => Some(ffi!(LLVMGetConstOpcode(self.0))),
            _ => None,
        }
    }

    /// Of an instruction.
    pub fn block(self) -> Label<'c> {
        ffi!(LLVMGetInstructionParent(self.0))
    }

    /// Of an instruction other than a terminator.
    pub fn next(self) -> Val<'c> {
        ffi!(LLVMGetNextInstruction(self.0))
    }

    pub fn operand(self, index: u32) -> Val<'c> {
        ffi!(LLVMGetOperand(self.0, index))
    }

    pub fn operands(self) -> impl Iterator<Item = Val<'c>> {
        let count: i32 = ffi!(LLVMGetNumOperands(self.0));
        (0..count as u32).map(move |index| self.operand(index))
    }

    /// Of an instruction.
    pub fn users(self) -> impl Iterator<Item = Val<'c>> {
        let present = |usage: LLVMUseRef| (!usage.is_null()).then_some(usage);
        successors(present(ffi!(LLVMGetFirstUse(self.0))), move |&usage| present(ffi!(LLVMGetNextUse(usage))))
            .map(|usage| ffi!(LLVMGetUser(usage)))
    }

    /// Of a phi.
    pub fn incoming(self) -> impl Iterator<Item = (Label<'c>, Val<'c>)> {
        (0..)
            .zip(self.operands())
            .map(move |(index, value)| (ffi!(LLVMGetIncomingBlock(self.0, index)), value))
    }

    pub fn callee(self) -> Val<'c> {
        ffi!(LLVMGetCalledValue(self.0))
    }

    pub fn arguments(self) -> impl Iterator<Item = Val<'c>> {
        let count: u32 = ffi!(LLVMGetNumArgOperands(self.0));
        (0..count).map(move |index| self.operand(index))
    }

    pub fn argument_align(self, argument: u32) -> u32 {
        let at = Position::Param(argument).index();
        let attribute: LLVMAttributeRef =
            ffi!(LLVMGetCallSiteEnumAttribute(self.0, at, attribute_kind("align")));
        let align: u64 = if attribute.is_null() { 1 } else { ffi!(LLVMGetEnumAttributeValue(attribute)) };
        align.min(1 << 30) as u32
    }

    /// Of a load, a store or an alloca. LLVM's largest alignment does not fit its C interface.
    pub fn align(self) -> u32 {
        let align: u32 = ffi!(LLVMGetAlignment(self.0));
        align.max(1)
    }

    pub fn is_volatile(self) -> bool {
        truth(ffi!(LLVMGetVolatile(self.0)))
    }

    pub fn allocated_type(self) -> Ty<'c> {
        ffi!(LLVMGetAllocatedType(self.0))
    }

    /// What the first index of a `getelementptr` steps over.
    pub fn indexed_type(self) -> Ty<'c> {
        ffi!(LLVMGetGEPSourceElementType(self.0))
    }

    /// Whether a `getelementptr` computes its offset without signed overflow.
    pub fn has_signed_offset(self) -> bool {
        let flags: u32 = ffi!(LLVMGEPGetNoWrapFlags(self.0));
        flags & llvm_sys::LLVMGEPFlagNUSW != 0
    }

    /// The first index of `extractvalue` or `insertvalue`.
    pub fn member(self) -> u32 {
        // SAFETY: both instructions have at least one index.
        unsafe { *core::LLVMGetIndices(self.0) }
    }

    pub fn int_predicate(self) -> IntCompare {
        ffi!(LLVMGetICmpPredicate(self.0))
    }

    pub fn float_predicate(self) -> FloatCompare {
        ffi!(LLVMGetFCmpPredicate(self.0))
    }

    /// Of an integer comparison.
    pub fn compares_same_signs(self) -> bool {
        truth(ffi!(LLVMGetICmpSameSign(self.0)))
    }

    /// Of `zext` and `uitofp`.
    pub fn converts_non_negative(self) -> bool {
        self.is_instruction() && truth(ffi!(LLVMGetNNeg(self.0)))
    }

    /// Of a shuffle; `u32::MAX` picks any value.
    pub fn picks(self) -> impl Iterator<Item = u32> {
        let count: u32 = ffi!(LLVMGetNumMaskElements(self.0));
        (0..count).map(move |index| i32::cast_unsigned(ffi!(LLVMGetMaskValue(self.0, index))))
    }

    pub(super) fn takes_float_flags(self) -> bool {
        truth(ffi!(LLVMCanValueUseFastMathFlags(self.0)))
    }

    pub fn flags(self) -> Flags {
        use Opcode::*;
        let mut flags = Flags::empty();
        match self.opcode() {
            _ if !self.is_instruction() => {}
            Some(LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMTrunc) => {
                flags.set(Flags::NO_SIGNED_WRAP, truth(ffi!(LLVMGetNSW(self.0))));
                flags.set(Flags::NO_UNSIGNED_WRAP, truth(ffi!(LLVMGetNUW(self.0))));
            }
            Some(LLVMOr) => flags.set(Flags::DISJOINT, truth(ffi!(LLVMGetIsDisjoint(self.0)))),
            _ if self.takes_float_flags() => {
                let fast: u32 = ffi!(LLVMGetFastMathFlags(self.0));
                flags.set(Flags::RELAXED, fast & llvm_sys::LLVMFastMathAllowReassoc != 0);
            }
            _ => {}
        }
        flags
    }

    /// The file, line and column of an instruction.
    pub fn location(self) -> (&'c str, u32, u32) {
        let mut length = 0;
        // SAFETY: the name is a metadata string, which the context keeps.
        let file = unsafe { borrowed(core::LLVMGetDebugLocFilename(self.0, &mut length), length as usize) };
        (file, ffi!(LLVMGetDebugLocLine(self.0)), ffi!(LLVMGetDebugLocColumn(self.0)))
    }

    pub fn is_constant(self) -> bool {
        truth(ffi!(LLVMIsConstant(self.0)))
    }

    pub fn constant(self) -> Constant {
        use LLVMValueKind::*;
        match self.kind() {
            LLVMUndefValueValueKind | LLVMPoisonValueKind => Constant::Undefined,
            LLVMConstantAggregateZeroValueKind | LLVMConstantPointerNullValueKind => Constant::Zero,
            LLVMConstantIntValueKind | LLVMConstantFPValueKind if self.is_vector() => Constant::Aggregate,
            LLVMConstantIntValueKind => Constant::Int,
            LLVMConstantFPValueKind => Constant::Float,
            LLVMConstantVectorValueKind | LLVMConstantDataVectorValueKind | LLVMConstantStructValueKind => {
                Constant::Aggregate
            }
            LLVMConstantExprValueKind => Constant::Expression,
            LLVMGlobalVariableValueKind => Constant::Global,
            _ => Constant::Other,
        }
    }

    fn is_vector(self) -> bool {
        let kind: LLVMTypeKind = ffi!(LLVMGetTypeKind(self.ty().0));
        kind == LLVMTypeKind::LLVMVectorTypeKind
    }

    /// The value of a scalar integer constant of at most 64 bits.
    pub fn small_int(self) -> Option<u64> {
        let is_small = matches!(self.ty().shape(), Shape::Machine(ty) if ty.bits() <= 64);
        (matches!(self.constant(), Constant::Int) && is_small).then(|| ffi!(LLVMConstIntGetZExtValue(self.0)))
    }

    /// A lane or member of a constant.
    pub fn part(self, index: u32) -> Option<Val<'c>> {
        Val::present(ffi!(LLVMGetAggregateElement(self.0, index)))
    }
}

impl<'c> Unit<'c> {
    pub fn functions(&self) -> impl Iterator<Item = Val<'c>> {
        let first = Val::present(ffi!(LLVMGetFirstFunction(self.m())));
        successors(first, |previous| Val::present(ffi!(LLVMGetNextFunction(previous.0))))
    }

    pub fn has_metadata(&self, instruction: Val<'c>, kind: &str) -> bool {
        Val::present(ffi!(LLVMGetMetadata(instruction.0, self.metadata_kind(kind)))).is_some()
    }

    pub fn size_of(&self, ty: Ty<'c>) -> u64 {
        // SAFETY: the module has a layout, and callers pass the types of values in memory, which are sized.
        unsafe { target::LLVMABISizeOfType(target::LLVMGetModuleDataLayout(self.m()), ty.0) }
    }

    pub fn offset_of(&self, ty: Ty<'c>, field: u32) -> u64 {
        // SAFETY: the module has a layout, and `ty` is a struct with that field.
        unsafe { target::LLVMOffsetOfElement(target::LLVMGetModuleDataLayout(self.m()), ty.0, field) }
    }

    /// The bits of a scalar integer or floating-point constant of type `ty`, in words from the lowest.
    pub fn words(&self, constant: Val<'c>, ty: Type) -> Vec<u64> {
        let int = self.cast(Opcode::LLVMBitCast, constant, ty.as_int());
        let word = |shift: u16| {
            let rest = self.binary(Opcode::LLVMLShr, int, self.constant(ty.as_int(), shift.into()));
            self.cast(Opcode::LLVMTrunc, rest, Type::I64).small_int().unwrap_or_default()
        };
        int.small_int().map_or_else(|| (0..ty.bits()).step_by(64).map(word).collect(), |bits| vec![bits])
    }
}
