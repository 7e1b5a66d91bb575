//! What one kernel reaches, with its early built-ins expanded: the start of every compile.

use std::sync::LazyLock;

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use ferrocl_abi::isa::Isa;
use ferrocl_abi::settings;
use ferrocl_ir::builtin::{Environment, ImageFacts, Stage};
use ferrocl_ir::source::{AddressSpace, SourceType};
use ferrocl_ir::{CastOp, FuncId, Global, KernelInfo, Module, Op, Query, Storage};
use ferrocl_program::Executable;
use ferrocl_workgroup::KERNEL;

use crate::lone;
use crate::work::Weight;

pub static IS_CHECKED: LazyLock<bool> = LazyLock::new(|| settings::CHECK.is_on());

/// In values, before any are optimised away.
const LONG_KERNEL: usize = 12_000;

pub struct Source {
    /// The kernel is first.
    pub module: Module,
    pub sub_group_size: u32,
    /// Whether it can tell groups apart.
    pub sees_groups: bool,
    /// Whether a group's work-items work together.
    pub cooperates: bool,
    /// Whether it does without that in groups of one.
    pub dissolves: bool,
    /// Whether it finds pointers in memory or makes them from integers.
    pub makes_pointers: bool,
    pub weight: Weight,
    /// Whether it is so long that each further variant would be a noticeable wait.
    pub is_long: bool,
    /// Whether it was built for a debugger to follow.
    pub has_variables: bool,
    /// Where each argument stands in the argument block, and the block's size and alignment.
    pub offsets: Vec<u32>,
    pub argument_bytes: usize,
    pub argument_align: usize,
}

impl Source {
    pub fn new(program: &Executable, kernel: usize) -> Source {
        let (info, sub_group_size) = (&program.module.kernels[kernel], program.usage[kernel].sub_group_size);
        let mut module = reached(&program.module, info.function);
        expand(&mut module, Stage::Early, sub_group_size, &|_| None);
        if *IS_CHECKED {
            ferrocl_check::instrument(
                &mut module,
                &KernelInfo { function: KERNEL, ..info.clone() },
                sub_group_size,
            );
        }
        let any = |test: &dyn Fn(&ferrocl_ir::Inst) -> bool| {
            module.functions.values().any(|f| f.values.values().any(test))
        };
        let has_local_args =
            info.args.iter().any(|arg| matches!(arg.ty, SourceType::Pointer(AddressSpace::Local, _)));
        let has_variables = any(&|inst| matches!(inst.op, Op::Describe(_)));
        let cooperates = has_local_args
            || any(&|inst| match &inst.op {
                Op::Barrier(_) | Op::Query(Query::SubGroupLane) => true,
                Op::Builtin(call) => call.stage == Stage::CrossLane,
                &Op::Global(id) => module.globals[id].storage == Storage::Local,
                _ => false,
            });
        use Query::*;
        let asks_for_groups = any(&|inst| {
            matches!(
                inst.op,
                Op::Query(
                    LocalId(_)
                        | GroupId(_)
                        | LocalSize(_)
                        | EnqueuedLocalSize(_)
                        | NumGroups(_)
                        | LocalLinearId
                )
            )
        });
        let makes_pointers = any(&|inst| {
            inst.ty.is_ptr()
                && matches!(inst.op, Op::Load(_) | Op::Atomic { .. } | Op::Cast(CastOp::IntToPtr))
        });
        let (mut argument_bytes, mut argument_align) = (0usize, 8);
        let place = |ty: &SourceType| {
            let (size, align) = match *ty {
                SourceType::Aggregate { size, align } => (size as usize, align as usize),
                SourceType::Number(number) => (number.size() as usize, 8),
                SourceType::Image(..) => (crate::images::ARGUMENT_BYTES, 8),
                _ => (8, 8),
            };
            let offset = argument_bytes.next_multiple_of(align);
            (argument_bytes, argument_align) = (offset + size, argument_align.max(align));
            offset as u32
        };
        let offsets = info.args.iter().map(|arg| &arg.ty).map(place).collect();
        Source {
            sub_group_size,
            sees_groups: cooperates || asks_for_groups,
            cooperates,
            dissolves: cooperates
                && !(has_local_args || has_variables || *IS_CHECKED)
                && lone::can_dissolve(&module),
            makes_pointers,
            weight: Weight::of(&module),
            is_long: module.functions.values().map(|f| f.values.len()).sum::<usize>() > LONG_KERNEL,
            has_variables,
            offsets,
            argument_bytes,
            argument_align,
            module,
        }
    }
}

/// The kernel and what it calls, renumbered. Globals keep their ids, but unused ones lose their contents.
fn reached(whole: &Module, kernel: FuncId) -> Module {
    let mut numbers: SecondaryMap<FuncId, Option<FuncId>> = SecondaryMap::new();
    let (mut originals, mut functions) = (PrimaryMap::<FuncId, FuncId>::new(), PrimaryMap::new());
    let mut used = EntitySet::new();
    numbers[kernel] = Some(originals.push(kernel));
    while let Some(&original) = originals.get(functions.next_key()) {
        let mut function = whole.functions[original].clone();
        function.clear_unreachable_blocks();
        for value in function.insts().collect::<Vec<_>>() {
            if let Op::Call(callee) = &mut function[value].op {
                *callee = *numbers[*callee].get_or_insert_with(|| originals.push(*callee));
            }
        }
        used.extend(
            function
                .values
                .values()
                .filter_map(|inst| if let Op::Global(id) = inst.op { Some(id) } else { None }),
        );
        functions.push(function);
    }
    let mut work: Vec<_> = used.iter().collect();
    while let Some(id) = work.pop() {
        work.extend(
            whole.globals[id]
                .relocations
                .iter()
                .map(|relocation| relocation.target)
                .filter(|&id| used.insert(id)),
        );
    }
    let keep = |(id, global): (_, &Global)| {
        if used.contains(id) { global.clone() } else { global.without_contents() }
    };
    Module {
        functions,
        globals: whole.globals.iter().map(keep).collect(),
        kernels: Vec::new(),
        files: whole.files.clone(),
    }
}

/// Expands the built-ins of `stage` and earlier, and tells whether there were any. `image` describes the
/// kernel's parameters.
pub fn expand(
    module: &mut Module,
    stage: Stage,
    sub_group_size: u32,
    image: &dyn Fn(u32) -> Option<ImageFacts>,
) -> bool {
    let is_due = |op: &Op| matches!(op, Op::Builtin(call) if call.stage <= stage);
    let mut any = false;
    for (id, f) in module.functions.iter_mut() {
        while f.insts().any(|value| is_due(&f[value].op)) {
            any = true;
            f.rewrite(|b, value| {
                let (Op::Builtin(call), true) = (&b[value].op, is_due(&b[value].op)) else { return None };
                let (call, args) = (call.clone(), b[value].args.clone());
                let image = match args.first().map(|&operand| &b[operand].op) {
                    Some(&Op::Param(index)) if id == KERNEL => image(index),
                    _ => None,
                };
                let mut environment = Environment {
                    isa: Isa::host(),
                    sub_group_size,
                    globals: &mut module.globals,
                    active: None,
                    image,
                };
                Some(ferrocl_builtins::expand(b, &call, &args, &mut environment))
            });
        }
    }
    any
}
