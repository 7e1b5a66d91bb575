//! Source locations, as DWARF line tables.

use std::sync::Arc;

use ferrocl_ir::debug::{DebugType, NamedVariable};
use ferrocl_ir::{Function, Loc};
use inkwell::debug_info::{
    AsDIScope, DIFile, DIFlags, DIFlagsConstants, DIScope, DIType, DWARFEmissionKind, DWARFSourceLanguage,
    DebugInfoBuilder,
};
use inkwell::module::FlagBehavior;
use rustc_hash::FxHashMap;

use super::variables::Scope;
use crate::raw::{Unit, Val};

pub(super) struct Lines<'c> {
    pub builder: DebugInfoBuilder<'c>,
    files: Vec<DIFile<'c>>,
    main_file: DIFile<'c>,
    pub function: DIScope<'c>,
    /// The current function as seen from each file: a location takes its file from its scope.
    scopes: FxHashMap<u16, DIScope<'c>>,
    last: Option<Loc>,
    /// The current function's, in the order of their starts.
    pub variable_scopes: Vec<Scope<'c>>,
    pub slots: FxHashMap<Arc<NamedVariable>, Val<'c>>,
    pub types: FxHashMap<*const DebugType, DIType<'c>>,
}

impl<'c> Lines<'c> {
    pub fn new(unit: &Unit<'c>, files: &[String]) -> Lines<'c> {
        for (flag, value) in [("Debug Info Version", 3), ("Dwarf Version", 4)] {
            let value = unit.context.i32_type().const_int(value, false);
            unit.module.add_basic_value_flag(flag, FlagBehavior::Warning, value);
        }
        let main = files.first().filter(|name| !name.is_empty()).map_or("<source>", String::as_str);
        let (language, kind) = (DWARFSourceLanguage::OpenCL, DWARFEmissionKind::Full);
        let (builder, compile_unit) = unit.module.create_debug_info_builder(
            true, language, main, "", "Ferrocl", true, "", 0, "", kind, 0, false, false, "", "",
        );
        Lines {
            files: files.iter().map(|name| builder.create_file(name, "")).collect(),
            builder,
            main_file: compile_unit.get_file(),
            function: compile_unit.as_debug_info_scope(),
            scopes: FxHashMap::default(),
            last: None,
            variable_scopes: Vec::new(),
            slots: FxHashMap::default(),
            types: FxHashMap::default(),
        }
    }

    pub fn file(&self, index: u16) -> DIFile<'c> {
        self.files.get(usize::from(index)).copied().unwrap_or(self.main_file)
    }

    pub fn begin(&mut self, unit: &Unit<'c>, source: &Function, target: Val<'c>) {
        let (file, line) = (self.file(source.loc.file), source.loc.line);
        let ty = self.builder.create_subroutine_type(file, None, &[], DIFlags::ZERO);
        // The copies of a function have a suffix.
        let (scope, name) = (file.as_debug_info_scope(), source.name.split('.').next().unwrap_or_default());
        let subprogram = self.builder.create_function(
            scope,
            name,
            None,
            file,
            line,
            ty,
            true,
            true,
            line,
            DIFlags::ZERO,
            true,
        );
        target.set_subprogram(subprogram);
        self.function = subprogram.as_debug_info_scope();
        self.scopes = FxHashMap::from_iter([(source.loc.file, self.function)]);
        self.variable_scopes.clear();
        self.last = None;
        self.locate(unit, source.loc);
    }

    pub fn locate(&mut self, unit: &Unit<'c>, loc: Loc) {
        if self.last.replace(loc) == Some(loc) {
            return;
        }
        let file = self.file(loc.file);
        let in_file = || self.builder.create_lexical_block(self.function, file, 0, 0).as_debug_info_scope();
        let scope = *self.scopes.entry(loc.file).or_insert_with(in_file);
        let scope = self.block_at(loc).unwrap_or(scope);
        unit.set_location(self.builder.create_debug_location(
            unit.context,
            loc.line,
            loc.column.into(),
            scope,
            None,
        ));
    }
}
