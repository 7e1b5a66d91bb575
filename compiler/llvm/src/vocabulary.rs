//! The operations that our form and LLVM's share, for the exporter and the importer alike.

use ferrocl_ir::{BinaryOp, CastOp, FloatPredicate, IntPredicate, Scalar, TernaryOp, Type, UnaryOp};

use crate::raw::{FloatCompare, IntCompare, Opcode};

pub struct Table<Ours: 'static, Theirs: 'static>(&'static [(Ours, Theirs)]);

impl<Ours: Copy + PartialEq, Theirs: Copy> Table<Ours, Theirs> {
    pub fn theirs(&self, ours: Ours) -> Option<Theirs> {
        self.0.iter().find(|entry| entry.0 == ours).map(|entry| entry.1)
    }

    pub fn ours<Key>(&self, theirs: Key) -> Option<Ours>
    where
        Theirs: PartialEq<Key>,
    {
        self.0.iter().find(|entry| entry.1 == theirs).map(|entry| entry.0)
    }
}

macro_rules! table {
    ($name:ident: $ours:ident => $theirs:ident { $($left:ident $right:ident),* }) => {
        pub const $name: Table<$ours, $theirs> = Table(&[$(($ours::$left, $theirs::$right)),*]);
    };
    ($name:ident: $ours:ident { $($left:ident $right:literal),* }) => {
        pub const $name: Table<$ours, &str> = Table(&[$(($ours::$left, $right)),*]);
    };
}

table!(BINARY: BinaryOp => Opcode {
    Add LLVMAdd, Sub LLVMSub, Mul LLVMMul, UDiv LLVMUDiv, SDiv LLVMSDiv, URem LLVMURem, SRem LLVMSRem,
    And LLVMAnd, Or LLVMOr, Xor LLVMXor, Shl LLVMShl, LShr LLVMLShr, AShr LLVMAShr,
    FAdd LLVMFAdd, FSub LLVMFSub, FMul LLVMFMul, FDiv LLVMFDiv
});
table!(CAST: CastOp => Opcode {
    Trunc LLVMTrunc, ZExt LLVMZExt, SExt LLVMSExt, FpTrunc LLVMFPTrunc, FpExt LLVMFPExt,
    FpToSi LLVMFPToSI, FpToUi LLVMFPToUI, SiToFp LLVMSIToFP, UiToFp LLVMUIToFP,
    PtrToInt LLVMPtrToInt, PtrToInt LLVMPtrToAddr, IntToPtr LLVMIntToPtr, Bitcast LLVMBitCast
});
table!(INT_COMPARE: IntPredicate => IntCompare {
    Eq LLVMIntEQ, Ne LLVMIntNE, Slt LLVMIntSLT, Sle LLVMIntSLE, Sgt LLVMIntSGT, Sge LLVMIntSGE,
    Ult LLVMIntULT, Ule LLVMIntULE, Ugt LLVMIntUGT, Uge LLVMIntUGE
});
table!(FLOAT_COMPARE: FloatPredicate => FloatCompare {
    Oeq LLVMRealOEQ, One LLVMRealONE, Olt LLVMRealOLT, Ole LLVMRealOLE, Ogt LLVMRealOGT, Oge LLVMRealOGE,
    Ord LLVMRealORD, Ueq LLVMRealUEQ, Une LLVMRealUNE, Ult LLVMRealULT, Ule LLVMRealULE, Ugt LLVMRealUGT,
    Uge LLVMRealUGE, Uno LLVMRealUNO
});
table!(UNARY_INTRINSIC: UnaryOp {
    FAbs "fabs", Sqrt "sqrt", Floor "floor", Ceil "ceil", Trunc "trunc", Rint "roundeven", Rint "rint",
    Rint "nearbyint", Abs "abs", Clz "ctlz", Ctz "cttz", Popcount "ctpop", ByteSwap "bswap",
    BitReverse "bitreverse"
});
table!(BINARY_INTRINSIC: BinaryOp {
    SMin "smin", SMax "smax", UMin "umin", UMax "umax", SAddSat "sadd.sat", UAddSat "uadd.sat",
    SSubSat "ssub.sat", USubSat "usub.sat", CopySign "copysign"
});
table!(TERNARY_INTRINSIC: TernaryOp { Fma "fma", MulAdd "fmuladd", FunnelLeft "fshl", FunnelRight "fshr" });
table!(REDUCTION: BinaryOp {
    Add "vector.reduce.add", Mul "vector.reduce.mul", And "vector.reduce.and", Or "vector.reduce.or",
    Xor "vector.reduce.xor", SMin "vector.reduce.smin", SMax "vector.reduce.smax",
    UMin "vector.reduce.umin", UMax "vector.reduce.umax"
});

/// The full name of an intrinsic that is overloaded on `types`.
pub fn intrinsic_name(base: &str, types: &[Type]) -> String {
    let mut name = format!("llvm.{base}");
    for ty in types {
        name += &if ty.is_vector() { format!(".v{}", ty.lanes) } else { ".".into() };
        name += &if ty.scalar == Scalar::Ptr { "p0".into() } else { ty.element().to_string() };
    }
    name
}

/// `smax` for `llvm.smax.v4i32`, and `None` for what is no intrinsic.
pub fn intrinsic_base(name: &str) -> Option<&str> {
    let mut base = name.strip_prefix("llvm.")?;
    while let Some((front, _)) = base.rsplit_once('.').filter(|(_, last)| last.ends_with(char::is_numeric)) {
        base = front;
    }
    Some(base)
}
