//! The built-in variables.

use ferrocl_ir::Value;
use spirv::BuiltIn;

use super::{Body, Typed};
use crate::Result;
use crate::types::Ty;

/// The function that gives the variable, and whether it does so one dimension at a time.
fn function(built_in: BuiltIn) -> Result<(&'static str, bool)> {
    Ok(match built_in {
        BuiltIn::GlobalInvocationId => ("get_global_id", true),
        BuiltIn::LocalInvocationId => ("get_local_id", true),
        BuiltIn::WorkgroupId => ("get_group_id", true),
        BuiltIn::GlobalSize => ("get_global_size", true),
        BuiltIn::WorkgroupSize => ("get_local_size", true),
        BuiltIn::EnqueuedWorkgroupSize => ("get_enqueued_local_size", true),
        BuiltIn::NumWorkgroups => ("get_num_groups", true),
        BuiltIn::GlobalOffset => ("get_global_offset", true),
        BuiltIn::WorkDim => ("get_work_dim", false),
        BuiltIn::GlobalLinearId => ("get_global_linear_id", false),
        BuiltIn::LocalInvocationIndex => ("get_local_linear_id", false),
        BuiltIn::SubgroupSize => ("get_sub_group_size", false),
        BuiltIn::SubgroupMaxSize => ("get_max_sub_group_size", false),
        BuiltIn::NumSubgroups => ("get_num_sub_groups", false),
        BuiltIn::NumEnqueuedSubgroups => ("get_enqueued_num_sub_groups", false),
        BuiltIn::SubgroupId => ("get_sub_group_id", false),
        BuiltIn::SubgroupLocalInvocationId => ("get_sub_group_local_id", false),
        BuiltIn::SubgroupEqMask => ("get_sub_group_eq_mask", false),
        BuiltIn::SubgroupGeMask => ("get_sub_group_ge_mask", false),
        BuiltIn::SubgroupGtMask => ("get_sub_group_gt_mask", false),
        BuiltIn::SubgroupLeMask => ("get_sub_group_le_mask", false),
        BuiltIn::SubgroupLtMask => ("get_sub_group_lt_mask", false),
        _ => refuse!("OpenCL has no built-in variable {built_in:?}"),
    })
}

impl Body<'_, '_> {
    /// Private memory with the variable's value, since a program may do anything with its address.
    pub(super) fn built_in_variable(&mut self, pointer: Ty, built_in: BuiltIn) -> Result<Value> {
        let ((_, ty), (name, by_dimension)) = (self.unit.pointee(pointer)?, function(built_in)?);
        let value = if by_dimension {
            let dimensions = [0, 1, 2].map(|dimension| self.uint_constant(dimension));
            let answers = dimensions.map(|dimension| self.call(name, &[dimension], false));
            self.b.vector(&answers.into_iter().collect::<Result<Vec<_>>>()?)
        } else {
            self.call(name, &[], false)?
        };
        let stated = ty.number()?.machine();
        if !stated.is_int() || stated.lanes != self.b.ty(value).lanes {
            refuse!("the built-in variable {built_in:?} cannot be {stated}");
        }
        let value = self.b.resize(value, stated, false);
        Ok(self.private_copy(Typed { value, ty }))
    }
}
