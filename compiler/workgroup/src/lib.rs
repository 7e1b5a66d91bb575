//! Turns the code of one work-item into vector code for many.
//!
//! `lower` leaves scalar code of few forms, `plan` picks the tile of work-items that run together as a batch,
//! `analysis` finds how values and branches differ within a batch, `emit` writes the batch's code, `suspend`
//! cuts it at barriers, and `entry` wraps it in loops.

mod analysis;
mod context;
mod cost;
mod emit;
mod entry;
mod lower;
mod plan;
mod setup;
mod suspend;
mod tiles;
mod traits;

use ferrocl_ir::{FuncId, Function, Module, Type};

use analysis::provenance::Provenance;
use context::Statics;
pub use emit::atomic::identity;
use emit::{Output, Version};
use entry::EntryPoint;
use plan::{Body, Plan};
pub use setup::*;
use traits::Traits;

/// The kernel in what `generate` takes, and the entry point in what it gives.
pub const KERNEL: FuncId = FuncId::FIRST;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

impl Error {
    fn shape(fault: &str) -> Error {
        Error(format!("the kernel cannot be vectorised: {fault}"))
    }
}

pub struct Generated {
    /// It may still call late built-ins.
    pub module: Module,
    pub layout: Layout,
    pub remarks: Vec<Remark>,
}

/// `module` has the form that `ferrocl_llvm::simplify` gives. The entry point takes the kernel's name.
pub fn generate(mut module: Module, setup: &Setup) -> Result<Generated, Error> {
    lower::copies::own_struct_params(&mut module, &setup.params);
    module.functions.values_mut().for_each(lower::retries::replace);
    let has_vectors = module.functions.values().any(|f| f.insts().any(|value| f[value].ty.is_vector()));
    let mut whole = has_vectors.then(|| module.clone());
    lower::scalarise::scalarise(&mut module);
    whole.iter_mut().chain([&mut module]).for_each(|module| lower::copies::expand(module, &setup.params));
    let accumulators = lower::accumulators::find(&module, &setup.params);
    let setup = &mut setup.clone();
    accumulators.iter().for_each(|found| setup.params[found.param as usize].kind = ParamKind::Local);

    let traits = Traits::of(&module, setup)?;
    let (plan, estimates) = plan::choose(Body::new(module), whole.map(Body::new), setup, &traits)?;
    let module = &plan.body.module;
    let version = |tile, is_guarded| version(&plan, &traits, tile, is_guarded);
    let fast = plan.has_fast_version.then(|| version(plan.tile, false)).transpose()?;
    let general =
        version(if fast.is_some() { Tile { columns: 1, rows: 1, ..plan.tile } } else { plan.tile }, true)?;

    let mut output = Output {
        module: Module { globals: module.globals.clone(), files: module.files.clone(), ..Module::default() },
        statics: Statics::new(module, setup),
        remarks: Vec::new(),
        has_streamed: false,
        instances: Default::default(),
    };
    let name = &module.functions[KERNEL].name;
    output.module.functions.push(Function::new(name, &[], Type::VOID));
    let entry = EntryPoint { mapping: plan.mapping, fast: fast.as_ref(), general: &general };
    let (function, frame_bytes) = entry.emit(name, &mut output)?;
    output.module.functions[KERNEL] = function;
    for function in output.module.functions.values_mut() {
        function.clear_unreachable_blocks();
        function.remove_dead_code();
        lower::pointers::as_integers(function);
    }
    let layout = Layout {
        tile: plan.tile,
        linear: plan.mapping.linear,
        local_end: output.statics.local_end,
        frame_bytes,
        suspends: fast.as_ref().unwrap_or(&general).suspends,
        accumulators,
        cycles: plan.cost.cycles,
        bounded: plan.cost.bounded,
        diverges: plan.cost.diverges,
        estimates,
    };
    Ok(Generated { module: output.module, layout, remarks: output.remarks })
}

fn version<'a>(plan: &Plan<'a>, traits: &Traits, tile: Tile, is_guarded: bool) -> Result<Version<'a>, Error> {
    let (mapping, setup) = (plan.mapping, plan.mapping.setup);
    let mut module = plan.body.mapped(mapping);
    if is_guarded {
        mapping.guard(&mut module.functions[KERNEL], tile);
    }
    let private_bytes = lower::private::lay_out(&mut module, &setup.params, tile);
    let suspends = traits.suspends(mapping, tile, is_guarded && plan.has_fast_version);
    Ok(Version {
        setup,
        provenance: Provenance::new(&module, &setup.params),
        turns: if suspends { traits.all_turns(&module)? } else { Vec::new() },
        module,
        tile,
        limits: mapping.limits(),
        private_bytes,
        suspends,
        may_stream: setup.thorough && !traits.synchronises,
    })
}
