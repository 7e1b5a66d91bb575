//! The stages from one work-item's code to an object file.

use std::path::Path;
use std::sync::LazyLock;

use ferrocl_abi::isa::Isa;
use ferrocl_abi::settings;
use ferrocl_ir::Module;
use ferrocl_ir::builtin::Stage;
use ferrocl_llvm::{Effort, Options};
use ferrocl_program::Executable;
use ferrocl_workgroup::{Generated, KERNEL, Setup, Space};

use crate::facts::{ArgFacts, Facts};
use crate::source::{Source, expand};
use crate::stack::with_room_for;
use crate::{Error, images, lone, specialise};

/// The width, columns and rows that `FERROCL_WIDTH` asks for.
pub static FORCED_WIDTH: LazyLock<Option<[u16; 3]>> = LazyLock::new(|| {
    let text = settings::WIDTH.get()?;
    let mut counts = text
        .split('x')
        .chain(["1", "1"])
        .map(|count| count.parse::<u16>().ok().filter(|count| count.is_power_of_two()));
    Some([counts.next()??, counts.next()??, counts.next()??])
        .filter(|&[width, columns, rows]| width <= 64 && columns.saturating_mul(rows) <= 16)
});

pub struct Pipeline<'a> {
    pub program: &'a Executable,
    pub kernel: usize,
    pub source: &'a Source,
    pub facts: &'a Facts,
    pub locations: bool,
    /// A path to which each stage's name is appended for its dump.
    pub dump: Option<&'a Path>,
}

impl Pipeline<'_> {
    fn options(&self) -> Options<'_> {
        let effort = match self.facts.thorough {
            _ if self.source.has_variables => Effort::Debug,
            true => Effort::Thorough,
            false => Effort::Quick,
        };
        Options { isa: Isa::host(), effort, locations: self.locations, one_by_one: false, dump: self.dump }
    }

    fn dump(&self, stage: &str, module: &Module) {
        if let Some(path) = self.dump {
            let text: String = module.functions.values().map(ToString::to_string).collect();
            std::fs::write(path.with_added_extension(stage), text).ok();
        }
    }

    /// LLVM gives up on a rare mixture of vector operations. Plainer code for the same facts has the same results.
    pub fn run(&self) -> Result<(Generated, Vec<u8>), Error> {
        let attempt = |pipeline: &Pipeline, forced| {
            let generated = pipeline.generate_at(forced)?;
            pipeline.compile(&generated).map(|object| (generated, object))
        };
        attempt(self, *FORCED_WIDTH).or_else(|error| {
            let name = &self.source.module.functions[KERNEL].name;
            settings::log(format_args!("`{name}` is compiled again at width 1: {error}"));
            let facts = &Facts { thorough: false, ..self.facts.clone() };
            attempt(&Pipeline { facts, ..*self }, Some([1; 3])).map_err(|_| error)
        })
    }

    /// Vector code with no built-in left.
    pub fn generate(&self) -> Result<Generated, Error> {
        self.generate_at(*FORCED_WIDTH)
    }

    pub fn generate_at(&self, forced: Option<[u16; 3]>) -> Result<Generated, Error> {
        with_room_for(&self.source.module, || self.stages(forced))
    }

    fn stages(&self, forced: Option<[u16; 3]>) -> Result<Generated, Error> {
        let (source, facts) = (self.source, self.facts);
        let mut params = specialise::params(source, &self.program.module.kernels[self.kernel].args, facts);
        let assumptions = specialise::assumptions(source, facts, &params);
        let mut module = source.module.clone();
        specialise::apply(&mut module, facts);
        if source.cooperates && facts.space == Space::Items {
            lone::dissolve(&mut module);
        }
        self.dump("source.ir", &module);
        module = ferrocl_llvm::simplify(&module, KERNEL, &assumptions, &self.options())?;
        let image = |index: u32| {
            if let Some(&ArgFacts::Image(image, _)) = facts.args.get(index as usize) {
                Some(image)
            } else {
                None
            }
        };
        if expand(&mut module, Stage::Specialised, source.sub_group_size, &image) {
            images::lift_levels(&mut module.functions[KERNEL], facts, &mut params);
            let assumptions = specialise::assumptions(source, facts, &params);
            module = ferrocl_llvm::simplify(&module, KERNEL, &assumptions, &self.options())?;
        }
        self.dump("scalar.ir", &module);
        let setup = Setup {
            isa: Isa::host(),
            space: facts.space,
            local_size: facts.local_size,
            extent: facts.extent,
            small_ids: facts.small_ids,
            zero_offset: facts.zero_offset,
            sub_group_size: source.sub_group_size,
            params,
            thorough: facts.thorough,
            batch: facts.batch,
            forced: if source.has_variables { Some([1; 3]) } else { forced },
            variable_offsets: &self.program.variable_offsets,
        };
        let mut generated = ferrocl_workgroup::generate(module, &setup)?;
        self.dump("vector.ir", &generated.module);
        for function in generated.module.functions.values_mut() {
            ferrocl_builtins::join_late_calls(function, setup.isa);
        }
        expand(&mut generated.module, Stage::Late, source.sub_group_size, &|_| None);
        Ok(generated)
    }

    pub fn compile(&self, generated: &Generated) -> Result<Vec<u8>, Error> {
        let options = Options { one_by_one: generated.layout.tile.items() == 1, ..self.options() };
        Ok(ferrocl_llvm::compile(&generated.module, &options)?)
    }
}
