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
/// For a launch this short, reading the clock would cost more than better code could gain.
const UNTIMED: Duration = Duration::from_nanos(500);
/// Preparing a longer launch anew costs next to nothing, and may find better code.
const LONGEST_REPEATED: Duration = Duration::from_micros(50);
const MAX_REPEATS: u32 = 64;

pub struct KernelRun {
    pub launch: Launch,
    /// Empty unless the timeline is on.
    pub name: String,
    bound: Option<Duration>,
    children: Option<Arc<Children>>,
}

/// A kernel's latest launch, which serves again until an argument changes. It keeps no argument alive.
#[derive(Clone)]
pub struct Latest {
    key: Key,
    run: Arc<KernelRun>,
    repeats: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Key {
    range: WorkRange,
    /// The address of the device's executable.
    program: usize,
    threads: usize,
}

impl Command {
    /// Takes the kernel's arguments as they are now, and compiles it if it has no code for them yet.
    pub fn launch(queue: &Queue, kernel: &Kernel, range: &WorkRange) -> Result<Command> {
        let code = kernel.code_on(queue)?;
        let (program, threads) = (Arc::as_ptr(&code.program) as usize, queue.device().compute_units());
        let (key, mut arguments, mut held) =
            (Key { range: *range, program, threads }, kernel.arguments(), Held::new());
        if !queue.context().had_device_queue()
            && let Some(run) = arguments.latest.as_mut().and_then(|latest| latest.repeat(&key))
            && arguments.hold(&mut held)
        {
            return Ok(Command::of_run(run, code, held));
        }
        let command = Command::launch_with(queue, kernel, &arguments, range, false)?;
        let run = command.step(0).and_then(|step| step.kernel()).filter(|run| run.children.is_none());
        arguments.latest = run.map(|run| Latest { key, run: run.clone(), repeats: 0 });
        Ok(command)
    }

    pub(crate) fn launch_with(
        queue: &Queue,
        kernel: &Kernel,
        arguments: &Arguments,
        range: &WorkRange,
        is_recorded: bool,
    ) -> Result<Command> {
        let code = kernel.code_on(queue)?;
        let (mut values, mut held) = (SmallVec::new(), Held::new());
        arguments.resolve(code.info(), &mut values, &mut held)?;
        if let Some(primitive) = kernel.built_in() {
            return Command::built_in(primitive, &values, range, held);
        }
        Command::launch_code(queue, code, &values, arguments.has_indirect_access(), range, is_recorded, held)
    }

    pub(super) fn launch_code(
        queue: &Queue,
        code: &LoadedKernel,
        arguments: &[Argument],
        indirect_access: bool,
        range: &WorkRange,
        is_recorded: bool,
        held: Held,
    ) -> Result<Command> {
        let threads = queue.device().compute_units();
        let Some(range) = range.resolve(code, threads)? else {
            return Ok(Command::empty(CL_COMMAND_NDRANGE_KERNEL));
        };
        code.check_local_memory(arguments)?;
        let request = Request {
            range,
            arguments,
            variables: code.program.variables(),
            indirect_access,
            threads,
            is_recorded,
        };
        let name = &code.info().name;
        let launch = match code.code.prepare(&request) {
            Ok(launch) => launch,
            Err(error) => {
                return Err(error!(
                    CL_OUT_OF_RESOURCES,
                    "cannot generate code for the kernel {name}: {error}"
                ));
            }
        };
        let children =
            queue.context().had_device_queue().then(|| Children::attach(&launch, queue, &code.program));
        let bound = launch.bounded_time().filter(|&bound| bound <= INLINE_BOUND && children.is_none());
        let name = if timeline::is_on() { name.clone() } else { String::new() };
        Ok(Command::of_run(Arc::new(KernelRun { launch, name, bound, children }), code, held))
    }

    #[inline]
    fn of_run(run: Arc<KernelRun>, code: &LoadedKernel, mut held: Held) -> Command {
        if !code.program.variables().is_null() {
            held.push(code.program.clone());
        }
        Command::new(CL_COMMAND_NDRANGE_KERNEL, Action::Kernel(run), held)
    }
}

impl Latest {
    fn repeat(&mut self, key: &Key) -> Option<Arc<KernelRun>> {
        let is_short =
            self.run.launch.expected_time().or(self.run.bound).is_some_and(|time| time <= LONGEST_REPEATED);
        self.repeats += 1;
        (self.key == *key && is_short && self.repeats <= MAX_REPEATS).then(|| self.run.clone())
    }
}

impl KernelRun {
    pub fn inline_time(&self) -> Option<Duration> {
        let bound = self.bound?;
        Some(self.launch.expected_time().map_or(bound, |expected| expected.min(bound)))
    }

    pub fn wants_timing(&self) -> bool {
        self.inline_time().is_none_or(|time| time > UNTIMED)
    }

    pub fn conclude(&self, elapsed: Option<Duration>) -> Result<()> {
        elapsed.inspect(|&elapsed| self.launch.finished(elapsed));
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
