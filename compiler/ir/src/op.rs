//! Operations. Each variant's comment lists its operands.

use std::sync::Arc;

use crate::builtin::{Builtin, HostFunction};
use crate::debug::NamedVariable;
use crate::{Block, FuncId, GlobalId, Variable};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    // These five belong to no block and can be used anywhere in their function.
    /// These bits in every lane, zero-extended.
    Const(u64),
    /// The bits of each lane.
    ConstVector(Box<[u64]>),
    /// Any value, but never poison.
    Undef,
    Param(u32),
    /// The address of a global.
    Global(GlobalId),

    /// One operand for each of these predecessors. Phis come first in their block.
    Phi(Vec<Block>),
    /// The value last set; `Undef` before the first `Set`.
    Get(Variable),
    /// `value`
    Set(Variable),

    Unary(UnaryOp),
    Binary(BinaryOp),
    Ternary(TernaryOp),
    ICmp(IntPredicate),
    FCmp(FloatPredicate),
    /// `condition, then, else`; the condition is one `i1` or one for each lane.
    Select,
    Cast(CastOp),
    /// `pointer, offset`: an `i64` count of bytes, with as many lanes as the pointer.
    PtrAdd,
    /// A pure LLVM intrinsic by its full name, such as `llvm.x86.avx512.mask.scalef.ps.512`. Only late built-ins
    /// and the vectoriser emit it.
    Intrinsic(Arc<str>),

    /// `scalar`, in every lane.
    Splat,
    /// `vector, index`
    Extract,
    /// `vector, scalar, index`
    Insert,
    /// `a, b` of one vector type: picks from the lanes of both. `u32::MAX` picks any value.
    Shuffle(Box<[u32]>),
    /// `vector`, folded with an integer operation.
    Reduce(BinaryOp),

    /// Private memory, one piece for each call of the function, wherever the instruction stands.
    Alloca {
        size: u64,
        align: u32,
    },
    /// `pointer`
    Load(Access),
    /// `pointer, value`
    Store(Access),
    /// `pointer, mask`; lanes that are off read no memory and give zero.
    MaskedLoad(Access),
    /// `pointer, value, mask`
    MaskedStore(Access),
    /// `base, offsets, mask`: each lane reads `base + sign_extend(offset) * scale`, or gives zero.
    Gather {
        access: Access,
        scale: u8,
    },
    /// `base, offsets, value, mask`, in rising lane order.
    Scatter {
        access: Access,
        scale: u8,
    },
    /// `destination, source, bytes (i64)`. Without `overlap` the two are the same or disjoint.
    Copy {
        align: u32,
        overlap: bool,
    },
    /// `destination, byte (i8), bytes (i64)`
    Fill {
        align: u32,
    },
    /// `pointer`, then the value to store or combine; for `CompareExchange`, `expected, desired`.
    /// All but `Store` give the old value.
    Atomic {
        op: AtomicOp,
        order: Ordering,
        scope: Scope,
    },
    /// `pointer`: a hint that an atomic is about to write there. Only the vectoriser emits it.
    Claim,
    Fence {
        order: Ordering,
        scope: Scope,
    },
    /// Waits for the work-group or the sub-group, and orders all memory within it.
    Barrier(Scope),

    /// An `i64`, or a pointer where the query says so.
    Query(Query),
    Call(FuncId),
    Builtin(Arc<Builtin>),
    /// A Rust function of the driver, called once for each work-item with scalar operands.
    Host(&'static HostFunction),
    /// `address`: tells a debugger that the variable declared at this instruction's place is there from now on.
    Describe(Arc<NamedVariable>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    FNeg,
    FAbs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    /// To nearest, ties to even.
    Rint,
    /// The least integer stays as it is.
    Abs,
    /// Zero gives the width, as it does for `Ctz`.
    Clz,
    Ctz,
    Popcount,
    ByteSwap,
    BitReverse,
    Freeze,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    /// Dividing by zero, or the least integer by -1, gives some value: the vectoriser guards all four.
    UDiv,
    SDiv,
    URem,
    SRem,
    And,
    Or,
    Xor,
    /// The amount must be below the width, so front ends mask it.
    Shl,
    LShr,
    AShr,
    SMin,
    SMax,
    UMin,
    UMax,
    SAddSat,
    UAddSat,
    SSubSat,
    USubSat,
    FAdd,
    FSub,
    FMul,
    FDiv,
    CopySign,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TernaryOp {
    /// `a * b + c` with one rounding, on every instruction set.
    Fma,
    /// `Fma` where the hardware has it, otherwise a product and a sum. Front ends contract to this.
    MulAdd,
    /// `high, low, amount`, the amount taken modulo the width.
    FunnelLeft,
    FunnelRight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CastOp {
    Trunc,
    ZExt,
    SExt,
    FpTrunc,
    FpExt,
    /// From `float` or `double` to 32 or 64 bits. Out of range, the value depends only on the instruction set.
    FpToSi,
    FpToUi,
    SiToFp,
    UiToFp,
    PtrToInt,
    IntToPtr,
    /// Between types of the same total size; the lane counts may differ.
    Bitcast,
}

/// Compares integers or pointers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntPredicate {
    Eq,
    Ne,
    Slt,
    Sle,
    Sgt,
    Sge,
    Ult,
    Ule,
    Ugt,
    Uge,
}

impl IntPredicate {
    pub fn negated(self) -> IntPredicate {
        use IntPredicate::*;
        [Ne, Eq, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult][self as usize]
    }

    /// The same test with its operands exchanged.
    pub fn swapped(self) -> IntPredicate {
        use IntPredicate::*;
        [Eq, Ne, Sgt, Sge, Slt, Sle, Ugt, Uge, Ult, Ule][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatPredicate {
    Oeq,
    One,
    Olt,
    Ole,
    Ogt,
    Oge,
    Ord,
    Ueq,
    Une,
    Ult,
    Ule,
    Ugt,
    Uge,
    Uno,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub align: u32,
    pub volatile: bool,
    /// A store that bypasses the caches.
    pub streaming: bool,
}

impl Access {
    pub const fn aligned(align: u32) -> Access {
        Access { align, volatile: false, streaming: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Load,
    Store,
    Exchange,
    /// On integers; it never fails spuriously.
    CompareExchange,
    Add,
    Sub,
    And,
    Or,
    Xor,
    SMin,
    SMax,
    UMin,
    UMax,
    FAdd,
    /// A NaN loses, as in `fmin`.
    FMin,
    FMax,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ordering {
    Relaxed,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    SubGroup,
    WorkGroup,
    /// The device and the host.
    System,
}

/// What a work-item can ask about its launch. Dimensions are 0, 1 or 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Query {
    GlobalId(u8),
    LocalId(u8),
    GroupId(u8),
    GlobalSize(u8),
    LocalSize(u8),
    EnqueuedLocalSize(u8),
    NumGroups(u8),
    GlobalOffset(u8),
    WorkDim,
    LocalLinearId,
    /// The linear local id modulo the sub-group size.
    SubGroupLane,
    /// A pointer to the launch's `ferrocl_abi::services::Services`.
    Services,
    /// Pointers: local memory is `LocalStart..PrivateStart`, private memory `PrivateStart..PrivateEnd`.
    LocalStart,
    PrivateStart,
    PrivateEnd,
    /// The rest are the vectoriser's own. The work-item's place in the space that the entry point loops over.
    Position(u8),
    PositionEnd(u8),
    /// Its number among the work-items that run together.
    BatchLane,
    /// A pointer to the private memory of those work-items.
    PrivateFrame,
}

impl Query {
    pub fn ty(self) -> crate::Type {
        use Query::*;
        let is_pointer = matches!(self, Services | LocalStart | PrivateStart | PrivateEnd | PrivateFrame);
        if is_pointer { crate::Type::PTR } else { crate::Type::I64 }
    }
}

bitflags::bitflags! {
    /// Promises about one instruction, with LLVM's meanings.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u8 {
        const NO_SIGNED_WRAP = 1;
        const NO_UNSIGNED_WRAP = 2;
        /// An `Or` whose operands share no set bit.
        const DISJOINT = 4;
        /// Floating-point algebra may be applied.
        const RELAXED = 8;
        /// Only a hint, for the layout of a branch on this condition.
        const RARELY_TRUE = 16;
    }
}

impl Op {
    /// Whether it belongs to no block.
    pub fn is_floating(&self) -> bool {
        matches!(self, Op::Const(_) | Op::ConstVector(_) | Op::Undef | Op::Param(_) | Op::Global(_))
    }

    /// Whether it must run even when nothing uses its result.
    pub fn has_effect(&self) -> bool {
        match self {
            Op::Load(access) | Op::MaskedLoad(access) | Op::Gather { access, .. } => access.volatile,
            Op::Builtin(call) => !call.stage.is_pure(),
            Op::Host(function) => !function.pure,
            Op::Set(_)
            | Op::Store(_)
            | Op::MaskedStore(_)
            | Op::Scatter { .. }
            | Op::Copy { .. }
            | Op::Fill { .. }
            | Op::Atomic { .. }
            | Op::Claim
            | Op::Fence { .. }
            | Op::Barrier(_)
            | Op::Describe(_)
            | Op::Call(_) => true,
            _ => false,
        }
    }
}
