//! Kernel launches.

use std::sync::Arc;
use std::time::Duration;

use ferrocl_abi::timeline;
use ferrocl_jit::{Argument, Launch, Request};
use opencl_sys::*;
use smallvec::SmallVec;

use super::Command;
use super::device_side::Children;
use super::step::{Action, Held};
use crate::kernel::argument::Arguments;
use crate::object::lock;
use crate::program::loaded::LoadedKernel;
use crate::{Error, Event, Kernel, Queue, Result, WorkRange};

/// A kernel whose bound is below this may run inline, if its earlier launches were brief.
const INLINE_BOUND: Duration = Duration::from_micros(500);

pub struct KernelRun {
    pub launch: Launch,
    /// Empty unless the timeline is on.
    pub name: String,
    children: Option<Arc<Children>>,
}

impl Command {
    /// Takes the kernel's arguments as they are now, and compiles it if it has no code for them yet.
    pub fn launch(queue: &Queue, kernel: &Kernel, range: &WorkRange) -> Result<Command> {
        Command::launch_with(queue, kernel, &kernel.arguments(), range)
    }

    pub(crate) fn launch_with(
        queue: &Queue,
        kernel: &Kernel,
        arguments: &Arguments,
        range: &WorkRange,
    ) -> Result<Command> {
        queue.check_host_queue()?;
        queue.context().check_same(kernel.context(), "the kernel")?;
        let code = kernel.code_for(queue.device())?;
        let (mut values, mut held) = (SmallVec::new(), Held::new());
        arguments.resolve(code.info(), &mut values, &mut held)?;
        if let Some(primitive) = kernel.built_in() {
            return Command::built_in(primitive, &values, range, held);
        }
        Command::launch_code(queue, code, &values, arguments.indirect_access, range, held)
    }

    pub(super) fn launch_code(
        queue: &Queue,
        code: &LoadedKernel,
        arguments: &[Argument],
        indirect_access: bool,
        range: &WorkRange,
        mut held: Held,
    ) -> Result<Command> {
        let threads = queue.device().compute_units();
        let Some(range) = range.resolve(code, threads)? else {
            return Ok(Command::empty(CL_COMMAND_NDRANGE_KERNEL));
        };
        code.check_local_memory(arguments)?;
        let request =
            Request { range, arguments, variables: code.program.variables(), indirect_access, threads };
        let launch = code.code.prepare(&request).map_err(|error| {
            error!(CL_OUT_OF_RESOURCES, "cannot generate code for the kernel {}: {error}", code.info().name)
        })?;
        if !request.variables.is_null() {
            held.push(code.program.clone());
        }
        let children =
            queue.context().had_device_queue().then(|| Children::attach(&launch, queue, &code.program));
        let name = if timeline::is_on() { code.info().name.clone() } else { String::new() };
        Ok(Command::new(
            CL_COMMAND_NDRANGE_KERNEL,
            Action::Kernel(KernelRun { launch, name, children }),
            held,
        ))
    }
}

impl KernelRun {
    pub fn inline_time(&self) -> Option<Duration> {
        let bound =
            self.launch.bounded_time().filter(|&bound| bound <= INLINE_BOUND && self.children.is_none())?;
        Some(self.launch.expected_time().map_or(bound, |expected| expected.min(bound)))
    }

    pub fn conclude(&self, elapsed: Duration) -> Result<()> {
        self.launch.finished(elapsed);
        let printed = std::mem::take(&mut *lock(&self.launch.services().printed));
        if !printed.is_empty() {
            print(&printed);
        }
        self.launch
            .services()
            .checks
            .take_fault()
            .map_or(Ok(()), |report| Err(Error::new(CL_OUT_OF_RESOURCES, report)))
    }

    pub fn start_children(&self) -> Vec<Arc<Event>> {
        self.children.as_ref().map_or_else(Vec::new, |children| children.start())
    }
}

/// Goes through C's stream, to come out in order with what the application prints.
fn print(text: &[u8]) {
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
    }
    // SAFETY: the stream is the C library's own, and `text` has the length given.
    unsafe {
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
        libc::fflush(stdout);
    }
}
