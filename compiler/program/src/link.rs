//! Joins modules into one that holds what the kernels reach.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, VecDeque};

use cranelift_entity::EntityRef;
use ferrocl_ir::{FuncId, Function, Global, GlobalId, KernelInfo, Linkage, Loc, Module, Op, Storage, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Error;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Item {
    Function(FuncId),
    Global(GlobalId),
}

/// An item of one of the inputs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Source {
    unit: usize,
    item: Item,
}

/// The definition that each declared or overridden item stands for, where there is one.
type Definitions = FxHashMap<Source, Source>;

fn items(module: &Module) -> impl Iterator<Item = (Item, &str, Linkage)> {
    let functions = module.functions.iter().map(|(id, function)| {
        (
            Item::Function(id),
            &*function.name,
            if function.is_declaration() { Linkage::Import } else { function.linkage },
        )
    });
    functions
        .chain(module.globals.iter().map(|(id, global)| (Item::Global(id), &*global.name, global.linkage)))
}

/// What a declaration and its definition must agree on.
#[derive(PartialEq)]
enum Shape {
    Function(Vec<Type>, Type),
    Global(Storage),
}

fn shape(module: &Module, item: Item) -> Shape {
    match item {
        Item::Global(id) => Shape::Global(module.globals[id].storage),
        Item::Function(id) => {
            let function = &module.functions[id];
            Shape::Function(
                function.params.iter().map(|&param| function[param].ty).collect(),
                function.returns,
            )
        }
    }
}

fn resolve(modules: &[&Module]) -> Result<Definitions, Error> {
    let all = || {
        let each = modules.iter().enumerate();
        each.flat_map(|(unit, module)| {
            items(module).map(move |(item, name, linkage)| (Source { unit, item }, name, linkage))
        })
    };
    let mut exported: FxHashMap<&str, (Source, Linkage)> = FxHashMap::default();
    let mut faults = String::new();
    for (source, name, linkage) in all().filter(|item| matches!(item.2, Linkage::Export | Linkage::Weak)) {
        match exported.entry(name) {
            Entry::Occupied(_) if linkage == Linkage::Weak => {}
            Entry::Occupied(first) if first.get().1 == Linkage::Export => {
                faults += &format!("error: '{name}' is defined more than once\n");
            }
            entry => _ = entry.insert_entry((source, linkage)),
        }
    }
    let mut definitions = Definitions::default();
    for (source, name, _) in all().filter(|item| matches!(item.2, Linkage::Import | Linkage::Weak)) {
        let Some(&(definition, _)) = exported.get(name) else { continue };
        if shape(modules[source.unit], source.item) != shape(modules[definition.unit], definition.item) {
            faults += &format!("error: '{name}' is declared with one type and defined with another\n");
        }
        definitions.insert(source, definition);
    }
    if faults.is_empty() { Ok(definitions) } else { Err(Error::Failed(faults)) }
}

/// A library may leave names undefined, but its members must agree.
pub(crate) fn check_library(modules: &[&Module]) -> Result<(), Error> {
    resolve(modules).map(drop)
}

pub(crate) fn link(inputs: Vec<Module>) -> Result<Module, Error> {
    let definitions = resolve(&inputs.iter().collect::<Vec<_>>())?;
    let mut linker = Linker { inputs, definitions, ..Linker::default() };
    linker.join_file_names();
    linker.add_roots()?;
    while let Some((unit, item)) = linker.unvisited.pop_front() {
        linker.add_references(unit, item);
    }
    let undefined = linker.undefined.iter();
    let faults: String = undefined
        .map(|(name, &loc)| {
            format!("error: '{name}' is used but never defined\n{}", place(&linker.output, loc))
        })
        .collect();
    if faults.is_empty() { Ok(linker.output) } else { Err(Error::Failed(faults)) }
}

/// The line of a diagnostic that gives its place, if that is known.
pub(crate) fn place(module: &Module, loc: Loc) -> String {
    let file = module.files.get(usize::from(loc.file)).filter(|_| loc.line > 0);
    file.map_or_else(String::new, |file| format!(" --> {file}:{}:{}\n", loc.line, loc.column))
}

#[derive(Default)]
struct Linker {
    inputs: Vec<Module>,
    definitions: Definitions,
    /// For each input, the output's index of each of its files.
    files: Vec<Vec<u16>>,
    output: Module,
    /// The output's index of each item that has moved there.
    moved: FxHashMap<Source, usize>,
    /// Items of the output whose references are still those of this input.
    unvisited: VecDeque<(usize, Item)>,
    names: FxHashSet<String>,
    /// Each with the place of a use.
    undefined: BTreeMap<String, Loc>,
}

impl Linker {
    fn join_file_names(&mut self) {
        let mut indices = FxHashMap::default();
        for input in &self.inputs {
            let index = |name| {
                *indices.entry(name).or_insert_with(|| {
                    self.output.files.push(String::clone(name));
                    u16::try_from(self.output.files.len() - 1).unwrap_or(u16::MAX)
                })
            };
            self.files.push(input.files.iter().map(index).collect());
        }
    }

    /// Kernels, and the variables that the host can ask the total size of.
    fn add_roots(&mut self) -> Result<(), Error> {
        // By name, the place of a kernel in the output and whether its function was overridden.
        let mut known = FxHashMap::default();
        for unit in 0..self.inputs.len() {
            for kernel in std::mem::take(&mut self.inputs[unit].kernels) {
                let source = Source { unit, item: Item::Function(kernel.function) };
                let is_overridden = self.definitions.get(&source).is_some_and(|&chosen| chosen != source);
                let earlier = known.get(&kernel.name).copied().filter(|_| !kernel.is_block);
                if earlier.is_some() && is_overridden {
                    continue;
                }
                let kernel = KernelInfo { function: FuncId::new(self.add(source, Loc::default())), ..kernel };
                let kernels = &mut self.output.kernels;
                match earlier {
                    None => {
                        known.insert(kernel.name.clone(), (kernels.len(), is_overridden));
                        kernels.push(kernel);
                    }
                    Some((index, true)) if kernels[index].function == kernel.function => {
                        known.insert(kernel.name.clone(), (index, false));
                        kernels[index] = kernel;
                    }
                    Some(_) => {
                        return Err(Error::failed(format!(
                            "kernel '{}' is defined more than once",
                            kernel.name
                        )));
                    }
                }
            }
            for id in self.inputs[unit].globals.keys() {
                let global = &self.inputs[unit].globals[id];
                if global.storage == Storage::Global && global.linkage != Linkage::Import {
                    self.add(Source { unit, item: Item::Global(id) }, Loc::default());
                }
            }
        }
        Ok(())
    }

    /// Moves an item's definition to the output, once, and gives its index there.
    fn add(&mut self, source: Source, used_at: Loc) -> usize {
        let source = self.definitions.get(&source).copied().unwrap_or(source);
        if let Some(&index) = self.moved.get(&source) {
            return index;
        }
        let input = &mut self.inputs[source.unit];
        let (item, index, name, is_defined) = match source.item {
            Item::Function(id) => {
                let function =
                    std::mem::replace(&mut input.functions[id], Function::new("", &[], Type::VOID));
                let id = self.output.functions.push(function);
                let function = &mut self.output.functions[id];
                let is_defined = !function.is_declaration();
                (Item::Function(id), id.index(), &mut function.name, is_defined)
            }
            Item::Global(id) => {
                let initial = std::mem::take(&mut input.globals[id].initial);
                let id = self.output.globals.push(Global { initial, ..input.globals[id].clone() });
                let global = &mut self.output.globals[id];
                (Item::Global(id), id.index(), &mut global.name, global.linkage != Linkage::Import)
            }
        };
        if !is_defined {
            self.undefined.entry(name.clone()).or_insert(used_at);
        }
        // Internal items of different units may share a name.
        while !self.names.insert(name.clone()) {
            *name += &format!(".{}", self.moved.len());
        }
        self.moved.insert(source, index);
        self.unvisited.push_back((source.unit, item));
        index
    }

    fn add_global(&mut self, unit: usize, id: GlobalId, used_at: Loc) -> GlobalId {
        GlobalId::new(self.add(Source { unit, item: Item::Global(id) }, used_at))
    }

    fn add_references(&mut self, unit: usize, item: Item) {
        match item {
            Item::Global(id) => {
                let mut relocations = std::mem::take(&mut self.output.globals[id].relocations);
                for relocation in &mut relocations {
                    relocation.target = self.add_global(unit, relocation.target, Loc::default());
                }
                self.output.globals[id].relocations = relocations;
            }
            Item::Function(id) => {
                let home = self.relocate(unit, self.output.functions[id].loc);
                let mut values = std::mem::take(&mut self.output.functions[id].values);
                for inst in values.values_mut() {
                    inst.loc = self.relocate(unit, inst.loc);
                    match &mut inst.op {
                        Op::Global(global) => *global = self.add_global(unit, *global, home),
                        Op::Call(callee) => {
                            *callee = FuncId::new(
                                self.add(Source { unit, item: Item::Function(*callee) }, inst.loc),
                            );
                        }
                        _ => {}
                    }
                }
                let function = &mut self.output.functions[id];
                (function.values, function.loc) = (values, home);
            }
        }
    }

    fn relocate(&self, unit: usize, loc: Loc) -> Loc {
        self.files[unit].get(usize::from(loc.file)).map_or_else(Loc::default, |&file| Loc { file, ..loc })
    }
}

#[cfg(test)]
mod tests {
    use crate::{Input, compile, link};

    #[test]
    fn a_kernel_overrides_a_weak_one_in_either_order() {
        let object =
            |text: &str| compile(Input::Source { text: text.as_bytes(), headers: &[] }, "").unwrap().program;
        let weak = object("__attribute__((weak)) kernel void k(int weak) {}");
        let strong = object("kernel void k(int strong) {}");
        for inputs in [[&weak, &strong, &weak], [&strong, &weak, &weak], [&weak, &weak, &strong]] {
            let program = link(&inputs, "").unwrap().program;
            let kernels = &program.executable().unwrap().module.kernels;
            assert_eq!(kernels.iter().map(|kernel| &*kernel.args[0].name).collect::<Vec<_>>(), ["strong"]);
        }
        let refusal = link(&[&weak, &strong, &strong], "").unwrap_err();
        assert!(refusal.to_string().contains("defined more than once"));
    }
}
