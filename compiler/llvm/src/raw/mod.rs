//! The only code that calls LLVM's C interface directly.
//!
//! inkwell owns the context, the module and the target. Its value types are split by class, which does not suit
//! code that is generic over scalars and vectors, so values here are plain handles. A handle lives as long as
//! its context, except that running passes ends the handles of instructions and blocks. Operand types are the
//! caller's care: it passes on only what `ferrocl_ir::Module::verify` accepted.

mod build;
mod debug;
mod inspect;
mod process;

use std::marker::PhantomData;

use inkwell::llvm_sys::prelude::{LLVMBasicBlockRef, LLVMTypeRef, LLVMValueRef};
pub use inkwell::llvm_sys::{
    LLVMAtomicOrdering as Order, LLVMAtomicRMWBinOp as Update, LLVMIntPredicate as IntCompare,
    LLVMLinkage as Link, LLVMOpcode as Opcode, LLVMRealPredicate as FloatCompare,
};

pub use build::{Position, Unit};
pub use inspect::{Constant, Shape};
pub use process::{Machine, contain, host_cpu};

macro_rules! handle {
    ($name:ident, $pointer:ty) => {
        #[repr(transparent)]
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name<'c>($pointer, PhantomData<&'c ()>);

        impl From<$pointer> for $name<'_> {
            fn from(pointer: $pointer) -> Self {
                $name(pointer, PhantomData)
            }
        }
    };
}
handle!(Val, LLVMValueRef);
handle!(Ty, LLVMTypeRef);
handle!(Label, LLVMBasicBlockRef);

/// Calls LLVM and converts the result.
macro_rules! ffi {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        #[allow(clippy::useless_conversion, unused_unsafe)]
        // SAFETY: the handles are alive and of the class that the function takes, as this module's comment
        // requires, and the slices and strings outlive the call.
        unsafe { inkwell::llvm_sys::core::$function($($argument),*).into() }
    }};
}
use ffi;

/// A slice of handles as LLVM takes it; LLVM never writes through the pointer.
fn list<Handle, Pointer>(handles: &[Handle]) -> *mut Pointer {
    handles.as_ptr().cast_mut().cast()
}
