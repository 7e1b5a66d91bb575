//! Launches of built-in kernels. Each phase is one step.

use std::ops::Range;
use std::sync::Arc;

use ferrocl_jit::Argument;
use ferrocl_primitives::{Operand, Phase, Plan, Primitive};
use opencl_sys::CL_COMMAND_NDRANGE_KERNEL;

use super::Command;
use super::step::{Action, Held, Step};
use crate::memory::block::Block;
use crate::{Result, WorkRange};

/// What the phases of one launch share.
struct Run {
    primitive: Primitive,
    plan: Plan,
    scratch: Block,
    _held: Held,
}

pub struct PhaseRun {
    run: Arc<Run>,
    index: usize,
}

impl Command {
    /// The global size is the number of elements.
    pub(super) fn built_in(
        primitive: Primitive,
        arguments: &[Argument],
        range: &WorkRange,
        held: Held,
    ) -> Result<Command> {
        let (count, limit) = (range.global[0], primitive.max_count());
        require!(range.dimensions == 1, CL_INVALID_WORK_DIMENSION, "a built-in kernel has one dimension");
        require!(
            range.offset == [0; 3],
            CL_INVALID_GLOBAL_OFFSET,
            "a built-in kernel takes no global offset"
        );
        require!(
            count <= limit,
            CL_INVALID_GLOBAL_WORK_SIZE,
            "the built-in kernel takes at most {limit} elements"
        );
        if count == 0 {
            return Ok(Command::empty(CL_COMMAND_NDRANGE_KERNEL));
        }
        let operands: Vec<_> = arguments.iter().filter_map(operand).collect();
        let plan =
            primitive.plan(&operands, count).map_err(|reason| error!(CL_INVALID_KERNEL_ARGS, "{reason}"))?;
        let run = Arc::new(Run { primitive, scratch: Block::new(plan.scratch_bytes())?, plan, _held: held });
        let step = |index| {
            let action = Action::Phase(PhaseRun { run: run.clone(), index });
            Step::new(CL_COMMAND_NDRANGE_KERNEL, action, Held::new())
        };
        Ok(Command::sequence(CL_COMMAND_NDRANGE_KERNEL, (0..run.plan.phases().len()).map(step).collect()))
    }
}

fn operand(argument: &Argument) -> Option<Operand> {
    let &Argument::Pointer { address, extent } = argument else { return None };
    Some(Operand { address, room: extent.map(|(_, end)| end - address) })
}

impl PhaseRun {
    pub fn name(&self) -> String {
        self.run.primitive.name()
    }

    pub fn phase(&self) -> Phase {
        self.run.plan.phases()[self.index]
    }

    pub fn arena_bytes(&self) -> usize {
        self.run.plan.arena_bytes()
    }

    /// # Safety
    /// As for [`Step::run`], and the earlier phases have ended.
    pub unsafe fn run(&self, units: Range<u64>, arena: *mut u8) {
        // SAFETY: the run holds the operands and the scratch block, and the caller vouches for the rest.
        unsafe { self.run.plan.run(self.index, units, self.run.scratch.address() as *mut u8, arena) };
    }
}
