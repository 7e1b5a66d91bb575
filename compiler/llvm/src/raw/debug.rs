//! Declares variables to DWARF. inkwell's own call mistakes the record that LLVM gives for an instruction.

use inkwell::debug_info::{DIExpression, DILocalVariable, DILocation, DebugInfoBuilder};
use inkwell::llvm_sys::debuginfo;

use super::{Unit, Val};

impl<'c> Unit<'c> {
    /// Says, at the end of the current block, that `variable` is found from `slot` by `expression`.
    pub fn declare_variable(
        &self,
        builder: &DebugInfoBuilder<'c>,
        slot: Val<'c>,
        variable: DILocalVariable<'c>,
        expression: DIExpression<'c>,
        place: DILocation<'c>,
    ) {
        let (variable, expression, block) =
            (variable.as_mut_ptr(), expression.as_mut_ptr(), self.current_block());
        // SAFETY: all the handles are alive and belong to one context.
        unsafe {
            debuginfo::LLVMDIBuilderInsertDeclareRecordAtEnd(
                builder.as_mut_ptr(),
                slot.0,
                variable,
                expression,
                place.as_mut_ptr(),
                block.0,
            )
        };
    }
}
