//! Everything that touches LLVM: its optimiser, code generator and loader.

mod calls;
mod describe;
mod export;
mod flatten;
mod import;
mod load;
mod loops;
mod masks;
mod outsize;
mod passes;
mod raw;
mod session;
mod unroll;
mod vocabulary;
mod workarounds;

use std::path::Path;

use cranelift_entity::EntitySet;
use ferrocl_abi::isa::Isa;
use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{FuncId, Function, Linkage, Module, Query};

use export::{Exporter, Stage};
pub use load::LoadedObject;
use loops::Loops;
use raw::Position;
pub use raw::host_cpu;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effort {
    /// For a first launch: compile time matters most.
    Quick,
    /// For a kernel that proved hot.
    Thorough,
    /// For a debugger: the code stays as it was written.
    Debug,
}

#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    pub isa: Isa,
    pub effort: Effort,
    /// Whether source locations go through LLVM and into the object.
    pub locations: bool,
    /// Whether work-items run one by one, so that LLVM may vectorise their own loops instead.
    pub one_by_one: bool,
    /// A path to which `.<stage>.ll` and `.s` are appended for dumps.
    pub dump: Option<&'a Path>,
}

/// What a launch lets the optimiser assume.
#[derive(Debug, Default)]
pub struct Assumptions {
    /// The kernel's pointer parameters whose memory no other parameter reaches.
    pub disjoint_params: Vec<u32>,
    /// Each query's answer is at least 0 and below this.
    pub query_bounds: Vec<(Query, u64)>,
}

/// Inlines into `kernel` and optimises the code of one work-item.
///
/// The result holds the kernel, first and with the same parameters, and the large functions that stay calls.
/// Those never reach a barrier or a cross-lane built-in. Globals keep their ids. Control flow is reducible,
/// has no `Switch`, and each loop has one preheader, one latch and one exit block at most, which only the loop
/// reaches. Values leave a loop only through phis of its exit block. There are no variables, and phis name
/// each predecessor once.
pub fn simplify(
    module: &Module,
    kernel: FuncId,
    assume: &Assumptions,
    options: &Options,
) -> Result<Module, Error> {
    module.verify().map_err(Error)?;
    let order = calls::reached(module, [kernel])?;
    let choices = calls::choose(module, &order, options.effort)?;
    session::run(options, |session| {
        let unit = session.unit;
        let exported = Exporter::run(unit, module, &order, Stage::Scalar { kernel, assume }, options)?;
        let mut root = None;
        for (id, function) in order.iter().filter_map(|&id| Some((id, exported.functions[id]?))) {
            let set = |name| unit.set_attribute(function, Position::Function, name, 0);
            if choices[id].bound_to_kernel {
                set("convergent");
            }
            if id == kernel {
                root = Some(function);
            } else {
                set(if choices[id].inline { "alwaysinline" } else { "noinline" });
            }
        }
        let root = root.ok_or_else(|| Error("the kernel was not exported".into()))?;
        session.dump_module("scalar");
        let keeps_calls = order.iter().any(|&id| id != kernel && !choices[id].inline);
        let has_loops = if options.effort == Effort::Debug {
            session.optimise(&passes::scalar_for_debugging())?;
            true
        } else {
            session.optimise(&passes::scalar_start(order.len() > 1, keeps_calls))?;
            let mut has_loops = false;
            for function in unit.functions() {
                let loops = Loops::of(function);
                if !loops.entries.is_empty() {
                    has_loops = true;
                    unroll::hint_array_loops(unit, function, &loops);
                    outsize::add_stops(unit, &loops);
                }
            }
            session.optimise(&passes::scalar_finish(has_loops))?;
            has_loops
        };
        session.dump_module("simplified");
        let import = || import::import(unit, root, module, &exported.opaque, options);
        let result = import()?;
        if !has_loops || result.functions.values().all(is_reducible) {
            return Ok(result);
        }
        session.optimise(&passes::make_reducible())?;
        import()
    })
}

/// Whether control enters each loop through one block alone.
fn is_reducible(function: &Function) -> bool {
    let (cfg, mut passed) = (Cfg::new(function), EntitySet::new());
    cfg.order.iter().all(|&block| {
        passed.insert(block);
        let successors = function[block].terminator.successors();
        successors.into_iter().all(|next| !passed.contains(next) || cfg.dominates(next, block))
    })
}

/// Compiles vector code to a relocatable object that exports its functions of `Linkage::Export`.
///
/// No query, barrier or built-in is left in `module`, and the globals that it uses are constants without
/// relocations, which go into the object.
pub fn compile(module: &Module, options: &Options) -> Result<Vec<u8>, Error> {
    module.verify().map_err(Error)?;
    let exports = module.functions.keys().filter(|&id| module.functions[id].linkage == Linkage::Export);
    let order = calls::reached(module, exports)?;
    session::run(options, |session| {
        Exporter::run(session.unit, module, &order, Stage::Vector, options)?;
        session.dump_module("vector");
        let is_outsize = options.effort == Effort::Thorough
            && order.iter().any(|&id| outsize::is_too_deep_to_combine(&module.functions[id]));
        let effort = if is_outsize { Effort::Quick } else { options.effort };
        session.optimise(&passes::vector(effort, options.one_by_one))?;
        for function in session.unit.functions() {
            workarounds::apply(session.unit, function, options.isa);
            if options.isa < Isa::Avx512 {
                masks::widen(session.unit, function, options.isa);
            }
        }
        session.dump_module("final");
        session.emit()
    })
}
