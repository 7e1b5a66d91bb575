//! One use of LLVM: a context, a module and a target machine.

use inkwell::context::Context;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{FileType, TargetMachine};

use crate::raw::{self, Machine, Unit};
use crate::{Effort, Error, Options};

pub struct Session<'a, 'c> {
    pub unit: &'a Unit<'c>,
    machine: &'a TargetMachine,
    options: &'a Options<'a>,
}

pub fn run<T>(options: &Options, work: impl FnOnce(&Session) -> Result<T, Error>) -> Result<T, Error> {
    raw::contain(|| {
        let (machine, context) =
            (Machine::take(options.isa, options.effort != Effort::Debug)?, Context::create());
        let unit = Unit::new(&context);
        unit.module.set_triple(&machine.target.get_triple());
        unit.module.set_data_layout(&machine.target.get_target_data().get_data_layout());
        let result = work(&Session { unit: &unit, machine: &machine.target, options });
        machine.give_back();
        result
    })
}

impl Session<'_, '_> {
    pub fn optimise(&self, pipeline: &str) -> Result<(), Error> {
        let outcome = self.unit.module.run_passes(pipeline, self.machine, PassBuilderOptions::create());
        outcome.map_err(|error| Error(error.to_string()))?;
        self.unit.check()
    }

    pub fn emit(&self) -> Result<Vec<u8>, Error> {
        self.dump(".s", || {
            // The back end changes the module that it is given.
            let text = self.machine.write_to_memory_buffer(&self.unit.module.clone(), FileType::Assembly);
            text.map(|text| text.as_slice().iter().copied().filter(|&byte| byte != 0).collect())
                .unwrap_or_default()
        });
        let object = self.machine.write_to_memory_buffer(&self.unit.module, FileType::Object);
        self.unit.check()?;
        Ok(object.map_err(|error| Error(error.to_string()))?.as_slice().to_vec())
    }

    pub fn dump_module(&self, stage: &str) {
        self.dump(&format!(".{stage}.ll"), || self.unit.module.to_string().into_bytes());
    }

    /// A dump that cannot be written must not fail the compile.
    fn dump(&self, suffix: &str, contents: impl FnOnce() -> Vec<u8>) {
        if let Some(stem) = self.options.dump {
            let mut path = stem.as_os_str().to_owned();
            path.push(suffix);
            std::fs::write(path, contents()).ok();
        }
    }
}
