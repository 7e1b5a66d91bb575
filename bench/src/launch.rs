//! A program with its range and arguments, and the ways to time it.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, RandomState};
use std::time::Duration;

use ferrocl_tests::{Arg, Cl, Kernel, Program, Range, driver, sys};

use crate::argument::{Argument, Bound};
use crate::command_buffer::CommandBuffer;
use crate::measurement::{Measurement, best_time, seconds};
use crate::output::{Output, Tolerance};
use crate::spirv;

/// A kernel with a file of its own, and the function that sets it up.
pub struct Entry {
    pub name: &'static str,
    pub set_up: fn() -> Launch,
}

macro_rules! entries {
    ($($name:ident),* $(,)?) => { &[$(Entry { name: stringify!($name), set_up: $name }),*] };
}
pub(crate) use entries;

impl Entry {
    pub fn load(&self, folder: &str) -> Launch {
        let path = driver::repository().join(format!("bench/kernels/{folder}/{}.cl", self.name));
        (self.set_up)().of(self.name, std::fs::read_to_string(path).expect("every entry has a file"))
    }
}

/// How one timed run hands its launches to the queue. The figure is the time of one launch.
#[derive(Clone, Copy, Debug)]
pub enum Submit {
    EachFinished(usize),
    Batch(usize),
    CommandBuffer(usize),
}

/// What a device must have for a case to run.
#[derive(Clone, Copy)]
pub enum Feature {
    Extension(&'static str),
    Pipes,
}

pub struct Launch {
    source: String,
    /// Launched in order, each with all the arguments.
    kernels: Vec<&'static str>,
    options: &'static str,
    range: Range,
    arguments: Vec<Argument>,
    tolerance: Tolerance,
    submit: Submit,
    needs: Option<Feature>,
    spirv: bool,
}

pub fn launch(range: Range, arguments: impl Into<Vec<Argument>>) -> Launch {
    Launch {
        source: String::new(),
        kernels: Vec::new(),
        options: "",
        range,
        arguments: arguments.into(),
        tolerance: Tolerance::default(),
        submit: Submit::EachFinished(1),
        needs: None,
        spirv: false,
    }
}

impl Launch {
    /// Sets the source, and the kernel unless [`Launch::kernels`] has.
    pub fn of(self, kernel: &'static str, source: impl Into<String>) -> Launch {
        let kernels = if self.kernels.is_empty() { vec![kernel] } else { self.kernels };
        Launch { source: source.into(), kernels, ..self }
    }

    pub fn kernels(self, names: &[&'static str]) -> Launch {
        Launch { kernels: names.to_vec(), ..self }
    }

    pub fn options(self, options: &'static str) -> Launch {
        Launch { options, ..self }
    }

    pub fn within(self, relative: f64) -> Launch {
        Launch { tolerance: Tolerance { relative: Some(relative), ..self.tolerance }, ..self }
    }

    pub fn within_steps(self, steps: u8) -> Launch {
        Launch { tolerance: Tolerance { steps, ..self.tolerance }, ..self }
    }

    pub fn outliers(self, outliers: f64) -> Launch {
        Launch { tolerance: Tolerance { outliers, ..self.tolerance }, ..self }
    }

    pub fn submit(self, submit: Submit) -> Launch {
        Launch { submit, ..self }
    }

    pub fn needs(self, feature: Feature) -> Launch {
        Launch { needs: Some(feature), ..self }
    }

    pub fn through_spirv(self) -> Launch {
        Launch { spirv: true, ..self }
    }

    /// The best time of one launch.
    pub fn time_runs(&self, cl: &Cl, time: Duration) -> Option<Measurement> {
        match self.needs {
            Some(Feature::Extension(name)) if !cl.has_extension(name) => return None,
            Some(Feature::Pipes) if cl.device_info::<u32>(sys::CL_DEVICE_MAX_PIPE_ARGS) == 0 => return None,
            _ => {}
        }
        let bound = self.bind(cl);
        let il = self.spirv.then(|| spirv::compile(&self.source));
        let mut kernels = Vec::new();
        let building = seconds(|| {
            let program = match &il {
                Some(il) => cl.try_program_from_il(il, "").unwrap_or_else(|failure| panic!("{failure}")),
                None => cl.program(&self.source, self.options),
            };
            kernels.extend(self.kernels.iter().map(|name| prepared(&program, name, &bound)));
        });
        let (launches, run) = self.runner(cl, &kernels);
        let first_run = seconds(&run);
        let first = outputs(cl, &bound);
        let best = best_time(time, || restore(cl, &bound, false), &run);
        // A driver may have switched to other code by now, so check again.
        restore(cl, &bound, true);
        run();
        let mut runs = vec![first, outputs(cl, &bound)];
        runs.dedup();
        Some(Measurement {
            compile: Some(building + first_run - best),
            ..self.measured(best / launches as f64, runs)
        })
    }

    /// The best time from source to first result, less the time of a second run.
    pub fn time_builds(&self, cl: &Cl) -> Measurement {
        let bound = self.bind(cl);
        let mut best = f64::INFINITY;
        for round in 0..4 {
            // A name never seen before defeats every cache.
            let name = format!("fresh_{:x}", RandomState::new().hash_one(round));
            let source = self.source.replace(&format!("void {}(", self.kernels[0]), &format!("void {name}("));
            restore(cl, &bound, true);
            let mut kernel = None;
            let first = seconds(|| {
                cl.run(kernel.insert(prepared(&cl.program(&source, ""), &name, &bound)), self.range)
            });
            let kernel = kernel.expect("it was just built");
            best = best.min(
                first
                    - best_time(
                        Duration::ZERO,
                        || restore(cl, &bound, false),
                        || cl.run(&kernel, self.range),
                    ),
            );
        }
        self.measured(best, vec![outputs(cl, &bound)])
    }

    fn bind(&self, cl: &Cl) -> Vec<Bound<'_>> {
        self.arguments.iter().map(|argument| argument.bind(cl)).collect()
    }

    /// How many launches make one run, and the run.
    fn runner<'a>(&self, cl: &'a Cl, kernels: &'a [Kernel]) -> (usize, Box<dyn Fn() + 'a>) {
        let range = self.range;
        let batch = move |count| {
            (0..count).flat_map(|_| kernels).for_each(|kernel| cl.enqueue(kernel, range));
            cl.finish();
        };
        match self.submit {
            Submit::EachFinished(count) => (count, Box::new(move || (0..count).for_each(|_| batch(1)))),
            Submit::Batch(count) => (count, Box::new(move || batch(count))),
            Submit::CommandBuffer(count) => {
                let recording = CommandBuffer::record(cl, (0..count).flat_map(|_| kernels), range);
                (count, Box::new(move || recording.run()))
            }
        }
    }

    fn measured(&self, figure: f64, runs: Vec<Vec<Output>>) -> Measurement {
        let shape = format!("{:?} {:?}", self.range, self.submit);
        let key = BuildHasherDefault::<DefaultHasher>::new().hash_one((
            &self.source,
            self.options,
            shape,
            &self.arguments,
        ));
        Measurement { figure, compile: None, key, runs, tolerance: self.tolerance }
    }
}

fn prepared(program: &Program, name: &str, bound: &[Bound]) -> Kernel {
    let kernel = program.kernel(name);
    kernel.args(&bound.iter().map(|argument| argument as &dyn Arg).collect::<Vec<_>>());
    kernel
}

fn restore(cl: &Cl, bound: &[Bound], outputs_too: bool) {
    bound.iter().for_each(|argument| argument.restore(cl, outputs_too));
}

fn outputs(cl: &Cl, bound: &[Bound]) -> Vec<Output> {
    bound.iter().filter_map(|argument| argument.output(cl)).collect()
}
