//! Recorded launches, and changing them between enqueues.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};

use opencl_sys::*;

use super::{CommandBuffer, Entry};
use crate::command::Sequence;
use crate::kernel::argument::Arguments;
use crate::object::lock;
use crate::{ArgumentValue, Command, Header, Kernel, Queue, Result, WorkRange};

/// What an update can change.
pub const MUTABLE_FIELDS: u64 = CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR
    | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR
    | CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;

#[derive(Default)]
pub struct LaunchProperties {
    pub updatable_fields: Option<u64>,
    pub asserts: u64,
    /// Kept for queries.
    pub list: Vec<u64>,
}

/// A recorded launch. Its command buffer keeps it alive.
#[repr(C)]
pub struct MutableCommand {
    pub header: Header,
    buffer: Weak<CommandBuffer>,
    position: usize,
    kernel: Arc<Kernel>,
    properties: LaunchProperties,
    setup: Mutex<Setup>,
}

#[derive(Clone)]
struct Setup {
    arguments: Arguments,
    range: WorkRange,
}

/// What to change in one launch. Each list of sizes has a value for each of the launch's dimensions.
pub struct Update<'a> {
    pub command: &'a MutableCommand,
    pub arguments: &'a [(u32, ArgumentValue<'a>)],
    /// `None` if no execution info is given, and otherwise whether that allows indirect access.
    pub indirect_access: Option<bool>,
    /// Zero or unchanged.
    pub dimensions: u32,
    pub offset: Option<&'a [usize]>,
    pub global: Option<&'a [usize]>,
    pub local: Option<&'a [usize]>,
}

pub(super) fn check_asserts(asserts: u64) -> Result<()> {
    let unknown = asserts & !CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR;
    require!(unknown == 0, CL_INVALID_VALUE, "{unknown:#x} are not assertions about a launch");
    Ok(())
}

impl CommandBuffer {
    /// Records a launch with the kernel's arguments as they are now, and returns its sync point and itself.
    pub fn record_launch(
        self: &Arc<Self>,
        kernel: &Arc<Kernel>,
        range: &WorkRange,
        properties: LaunchProperties,
        waits: &[u32],
    ) -> Result<(u32, Arc<MutableCommand>)> {
        let mut state = self.recording(waits)?;
        self.context().check_same(kernel.context(), "the kernel")?;
        let fields = properties.updatable_fields.unwrap_or(0);
        require!(
            fields & !MUTABLE_FIELDS == 0,
            CL_INVALID_VALUE,
            "{fields:#x} is not a set of a launch's fields"
        );
        check_asserts(properties.asserts)?;
        let has_asserts = self.asserts | properties.asserts != 0;
        require!(
            !has_asserts || range.local.is_some(),
            CL_INVALID_VALUE,
            "a bound on the groups needs a group size"
        );
        let setup = Setup { arguments: kernel.arguments().clone(), range: *range };
        let steps = match fields & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR {
            0 => Some(
                Command::launch_with(&self.queue, kernel, &setup.arguments, range, true)?.into_sequence(),
            ),
            _ => setup.steps(&self.queue, kernel)?,
        };
        let launch = Arc::new(MutableCommand {
            header: Header::default(),
            buffer: Arc::downgrade(self),
            position: state.entries.len(),
            kernel: kernel.clone(),
            properties,
            setup: Mutex::new(setup),
        });
        state.has_single_use_steps |= kernel.built_in().is_some();
        Ok((state.push(Entry { steps, launch: Some(launch.clone()) }), launch))
    }

    /// Makes all the changes, or after an error none.
    pub fn update(&self, updates: &[Update]) -> Result<()> {
        let mut state = lock(&self.state);
        require!(state.is_finalized, CL_INVALID_OPERATION, "the command buffer has not been finalized");
        let is_mutable = self.flags & CL_COMMAND_BUFFER_MUTABLE_KHR != 0;
        require!(is_mutable, CL_INVALID_OPERATION, "the command buffer was created without the mutable flag");
        let mut changed = BTreeMap::new();
        for update @ &Update { command, .. } in updates {
            let is_ours = std::ptr::eq(command.buffer.as_ptr(), self);
            require!(
                is_ours,
                CL_INVALID_MUTABLE_COMMAND_KHR,
                "the command belongs to another command buffer"
            );
            let (_, setup) =
                changed.entry(command.position).or_insert_with(|| (command, lock(&command.setup).clone()));
            setup.apply(update)?;
        }
        let steps = changed.values().map(|(command, setup)| setup.steps(&self.queue, &command.kernel));
        let steps = steps.collect::<Result<Vec<_>>>()?;
        let mut replaced = vec![state.sequence.take()];
        for ((command, setup), steps) in changed.into_values().zip(steps) {
            *lock(&command.setup) = setup;
            replaced.push(std::mem::replace(&mut state.entries[command.position].steps, steps));
        }
        // The old steps may hold the last reference to a buffer, whose destructor callback may call us.
        drop(state);
        Ok(())
    }
}

impl MutableCommand {
    pub fn buffer(&self) -> Result<Arc<CommandBuffer>> {
        self.buffer
            .upgrade()
            .ok_or_else(|| error!(CL_INVALID_MUTABLE_COMMAND_KHR, "its command buffer is released"))
    }

    pub fn kernel(&self) -> &Arc<Kernel> {
        &self.kernel
    }

    pub fn properties(&self) -> &[u64] {
        &self.properties.list
    }

    pub fn range(&self) -> WorkRange {
        lock(&self.setup).range
    }

    pub(super) fn current_steps(&self, queue: &Queue) -> Result<Option<Sequence>> {
        lock(&self.setup).steps(queue, &self.kernel)
    }
}

impl Setup {
    /// `None` while an argument is missing.
    fn steps(&self, queue: &Queue, kernel: &Kernel) -> Result<Option<Sequence>> {
        if self.arguments.are_all_set() {
            return Ok(Some(
                Command::launch_with(queue, kernel, &self.arguments, &self.range, true)?.into_sequence(),
            ));
        }
        self.range.resolve(kernel.code_for(queue.device())?, queue.device().compute_units()).map(|_| None)
    }

    fn apply(&mut self, update: &Update) -> Result<()> {
        let MutableCommand { kernel, properties, .. } = update.command;
        let updatable = properties.updatable_fields.unwrap_or(MUTABLE_FIELDS);
        for (is_given, field, name) in [
            (update.offset.is_some(), CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR, "global offset"),
            (update.global.is_some(), CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR, "global size"),
            (update.local.is_some(), CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR, "group size"),
            (!update.arguments.is_empty(), CL_MUTABLE_DISPATCH_ARGUMENTS_KHR, "arguments"),
            (update.indirect_access.is_some(), CL_MUTABLE_DISPATCH_EXEC_INFO_KHR, "execution info"),
        ] {
            require!(
                !is_given || updatable & field != 0,
                CL_INVALID_OPERATION,
                "the launch's {name} cannot change"
            );
        }
        let (old, dimensions) = (self.range, self.range.dimensions);
        let keeps_dimensions = [0, dimensions].contains(&(update.dimensions as usize));
        require!(
            keeps_dimensions,
            CL_INVALID_OPERATION,
            "the launch was recorded with {dimensions} dimensions"
        );
        self.range = WorkRange::new(
            dimensions as u32,
            update.offset.or(Some(&old.offset)),
            update.global.or(Some(&old.global)),
            update.local.or(old.local.as_ref().map(|local| &local[..])),
        )?;
        let keeps_uniformity = self.range.is_uniform() == old.is_uniform();
        require!(
            keeps_uniformity,
            CL_INVALID_OPERATION,
            "the update changes whether all groups have one size"
        );
        for &(index, value) in update.arguments {
            self.arguments.set(kernel.context(), index as usize, &kernel.argument_info(index)?.ty, value)?;
        }
        if update.indirect_access == Some(true) {
            self.arguments.allow_indirect_access();
        }
        Ok(())
    }
}
