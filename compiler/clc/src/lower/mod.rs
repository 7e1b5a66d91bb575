//! Lowers the checked tree to a module, starting from what other units or the host can reach.

mod arithmetic;
mod call;
mod debug;
mod expression;
mod place;
mod statement;

use std::sync::Arc;

use cranelift_entity::{EntityRef, SecondaryMap};
use ferrocl_ir::debug::DebugType;
use ferrocl_ir::source::AddressSpace;
use ferrocl_ir::{
    Block, Builder, FuncId, Function, Global, GlobalId, KernelInfo, Linkage, Loc, Module, Relocation,
    Storage, Type, Value,
};
use ferrocl_preprocess::{Diagnostics, SourceMap, Span, Symbols, Unit};
use rustc_hash::FxHashMap;

use crate::Options;
use crate::tree::{Attributes, Body, FunctionId, Kernel, LabelId, LocalId, Program, StaticId};
use crate::types::Prototype;
use place::Place;

struct UnitLowering<'p, 'a> {
    program: &'p Program<'a>,
    sources: &'p SourceMap,
    symbols: &'p Symbols,
    options: &'p Options,
    diagnostics: &'p mut Diagnostics,
    module: Module,
    functions: SecondaryMap<FunctionId, Option<FuncId>>,
    globals: SecondaryMap<StaticId, Option<GlobalId>>,
    /// What has an id but no contents yet.
    pending_functions: Vec<(FunctionId, FuncId)>,
    pending_globals: Vec<(StaticId, GlobalId)>,
    /// By the address of the record.
    debug_records: FxHashMap<usize, Arc<DebugType>>,
}

struct Lowering<'f, 'p, 'a> {
    unit: &'f mut UnitLowering<'p, 'a>,
    b: Builder<'f>,
    body: &'p Body<'a>,
    locals: SecondaryMap<LocalId, Option<Place>>,
    labels: SecondaryMap<LabelId, Option<Block>>,
    /// Where the caller wants a struct that is returned.
    result: Option<Value>,
    /// The targets of the updates that are under way, with their old values once read.
    updates: Vec<(Place, Option<Value>)>,
}

pub fn lower(program: &Program, source: &Unit, options: &Options, diagnostics: &mut Diagnostics) -> Module {
    let Unit { sources, symbols, .. } = source;
    let mut unit = UnitLowering {
        program,
        sources,
        symbols,
        options,
        diagnostics,
        module: Module { files: sources.names().to_vec(), ..Module::default() },
        functions: SecondaryMap::new(),
        globals: SecondaryMap::new(),
        pending_functions: Vec::new(),
        pending_globals: Vec::new(),
        debug_records: FxHashMap::default(),
    };
    unit.module.kernels = program.kernels.iter().map(|kernel| unit.kernel(kernel)).collect();
    let is_exported =
        |linkage| !options.is_whole_program && matches!(linkage, Linkage::Export | Linkage::Weak);
    for (id, function) in &program.functions {
        if function.body.is_some() && is_exported(function.linkage) {
            unit.function(id, function.span);
        }
    }
    for (id, variable) in &program.statics {
        // The host can ask how much room the global ones take.
        let is_counted = variable.ty.space() == AddressSpace::Global && variable.linkage != Linkage::Import;
        if is_counted || is_exported(variable.linkage) {
            unit.global(id, variable.span);
        }
    }
    while let Some((id, target)) = unit.pending_functions.pop() {
        unit.define_function(id, target);
    }
    while let Some((id, target)) = unit.pending_globals.pop() {
        unit.define_global(id, target);
    }
    unit.module
}

impl UnitLowering<'_, '_> {
    fn loc(&self, span: Span) -> Loc {
        let place = self.sources.location(span);
        match u16::try_from(place.file) {
            Ok(file) => Loc { file, line: place.line, column: place.column.try_into().unwrap_or(0) },
            Err(_) => Loc::default(),
        }
    }

    fn kernel(&mut self, kernel: &Kernel) -> KernelInfo {
        let function = &self.program.functions[kernel.function];
        KernelInfo {
            name: function.name.clone(),
            function: self.function(kernel.function, function.span),
            args: kernel.args.clone(),
            required_group_size: function.attributes.group_size,
            required_sub_group_size: function.attributes.sub_group_size,
            required_sub_group_count: None,
            attributes: describe(&function.attributes),
            allows_non_uniform_groups: self.options.has_version_2() && !self.options.uniform_groups,
            is_block: kernel.is_block,
        }
    }

    fn require_definition(&mut self, is_defined: bool, name: &str, used_at: Span) {
        if !is_defined && self.options.is_whole_program {
            self.diagnostics.error(used_at, format!("'{name}' is declared but never defined"));
        }
    }

    fn function(&mut self, id: FunctionId, used_at: Span) -> FuncId {
        if let Some(known) = self.functions[id] {
            return known;
        }
        let source = &self.program.functions[id];
        let mut function = declaration(&source.name, source.prototype);
        function.linkage = if source.body.is_some() { source.linkage } else { Linkage::Import };
        function.inlining = source.attributes.inlining.unwrap_or_default();
        function.loc = self.loc(source.span);
        self.require_definition(source.body.is_some(), &source.name, used_at);
        let target = self.module.functions.push(function);
        self.functions[id] = Some(target);
        self.pending_functions.push((id, target));
        target
    }

    fn define_function(&mut self, id: FunctionId, target: FuncId) {
        let source = &self.program.functions[id];
        let Some(body) = &source.body else { return };
        let mut function = self.module.functions[target].clone();
        let (mut params, loc) = (function.params.clone().into_iter(), function.loc);
        let mut lowering = Lowering {
            unit: self,
            b: Builder { loc, ..Builder::new(&mut function) },
            body,
            locals: SecondaryMap::new(),
            labels: SecondaryMap::new(),
            result: if source.prototype.returns.is_aggregate() { params.next() } else { None },
            updates: Vec::new(),
        };
        for (index, param) in params.enumerate() {
            lowering.receive(LocalId::new(index), param);
        }
        lowering.describe_variables();
        lowering.function_body();
        function.clear_unreachable_blocks();
        self.module.functions[target] = function;
    }

    fn global(&mut self, id: StaticId, used_at: Span) -> GlobalId {
        if let Some(known) = self.globals[id] {
            return known;
        }
        let source = &self.program.statics[id];
        self.require_definition(source.linkage != Linkage::Import, source.name, used_at);
        let target = self.module.globals.push(Global {
            name: source.name.to_owned(),
            linkage: source.linkage,
            storage: match source.ty.space() {
                AddressSpace::Global => Storage::Global,
                AddressSpace::Local => Storage::Local,
                _ => Storage::Constant,
            },
            size: source.ty.size(),
            align: source.align.max(source.ty.align()),
            initial: Vec::new(),
            relocations: Vec::new(),
        });
        self.globals[id] = Some(target);
        self.pending_globals.push((id, target));
        target
    }

    fn define_global(&mut self, id: StaticId, target: GlobalId) {
        let source = &self.program.statics[id];
        let Some(data) = &source.data else { return };
        let relocations = (data.pointers.iter())
            .map(|(&offset, &(to, addend))| Relocation {
                offset,
                target: self.global(to, source.span),
                addend,
            })
            .collect();
        let global = &mut self.module.globals[target];
        (global.initial, global.relocations) = (data.bytes.clone(), relocations);
    }
}

fn declaration(name: &str, prototype: &Prototype) -> Function {
    let in_memory = prototype.returns.is_aggregate();
    let params =
        in_memory.then_some(Type::PTR).into_iter().chain(prototype.params.iter().map(|ty| ty.machine()));
    Function::new(
        name,
        &params.collect::<Vec<_>>(),
        if in_memory { Type::VOID } else { prototype.returns.machine() },
    )
}

/// The answer to `CL_KERNEL_ATTRIBUTES`.
fn describe(attributes: &Attributes) -> String {
    let sizes = |name: &str, sizes: Option<[u32; 3]>| sizes.map(|[x, y, z]| format!("{name}({x},{y},{z})"));
    let all = [
        sizes("reqd_work_group_size", attributes.group_size),
        sizes("work_group_size_hint", attributes.group_size_hint),
        attributes.type_hint.map(|ty| format!("vec_type_hint({ty})")),
        attributes.sub_group_size.map(|size| format!("intel_reqd_sub_group_size({size})")),
    ];
    all.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

impl Lowering<'_, '_, '_> {
    /// Says where the next instructions come from.
    fn at(&mut self, span: Span) {
        self.b.loc = self.unit.loc(span);
    }
}
