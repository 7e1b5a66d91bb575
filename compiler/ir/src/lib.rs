//! The form in which the front ends, the built-ins and the code generator meet.
//!
//! It is SSA over scalars and vectors, with LLVM's meanings unless an operation says otherwise. There are no
//! aggregates (they live in memory), and pointers are plain addresses in any address space. A front end's
//! function describes one work-item; the vectoriser's output describes many, in the same form.

mod builder;
pub mod builtin;
pub mod cfg;
pub mod debug;
mod function;
mod module;
mod op;
mod print;
mod rewrite;
pub mod source;
mod types;
mod verify;

pub use builder::Builder;
pub use function::{Block, BlockData, Function, Inlining, Inst, Loc, Terminator, Unroll, Value, Variable};
pub use module::{
    ArgInfo, FuncId, Global, GlobalId, KernelInfo, Linkage, MathMode, Module, Relocation, Storage,
};
pub use op::{
    Access, AtomicOp, BinaryOp, CastOp, Flags, FloatPredicate, IntPredicate, Op, Ordering, Query, Scope,
    TernaryOp, UnaryOp,
};
pub use types::{Scalar, Type};
