//! Checked mode: guards the memory accesses and barriers of one work-item's code.
//!
//! It runs before the optimiser, which would delete the very accesses that it is to find. An access that is out
//! of bounds is reported and skipped, and from then on every loop of the launch ends its function.

mod access;
mod barrier;
mod report;
mod shadow;
mod text;

use std::mem::offset_of;

use cranelift_entity::{EntitySet, PrimaryMap};
use ferrocl_abi::services::Services;
use ferrocl_ir::{
    Builder, CastOp, Function, Global, GlobalId, IntPredicate, KernelInfo, Linkage, Module, Op, Query, Scope,
    Storage, Terminator, Type, Value, cfg,
};

pub use report::host_function;
use shadow::Shadows;
use text::Text;

/// What the guards of all functions share.
struct Checker<'a> {
    kernel: &'a KernelInfo,
    globals: &'a PrimaryMap<GlobalId, Global>,
    text: Text<'a>,
    sub_group_size: u32,
    /// The work-group's tally of arrivals, if the kernel has barriers.
    tally: Option<GlobalId>,
    /// The constants that the code names, if it has any pointer whose object is not known.
    stray_targets: Option<Vec<GlobalId>>,
}

/// Guards `kernel`. `module` holds only what that kernel reaches, with its early built-ins expanded; the other
/// functions gain parameters. The code needs `Checks::bounds`, and calls what [`host_function`] finds.
pub fn instrument(module: &mut Module, kernel: &KernelInfo, sub_group_size: u32) {
    let Module { functions, globals, files, .. } = module;
    let insts = || functions.values().flat_map(|function| function.values.values());
    let has_strays = insts().any(|inst| {
        inst.ty.is_ptr() && matches!(inst.op, Op::Load(_) | Op::Cast(CastOp::IntToPtr) | Op::Atomic { .. })
    });
    let mut named = EntitySet::new();
    named.extend(insts().filter_map(|inst| if let Op::Global(id) = inst.op { Some(id) } else { None }));
    let stray_targets =
        has_strays.then(|| named.iter().filter(|&id| globals[id].storage == Storage::Constant).collect());
    let has_barriers = insts().any(|inst| inst.op == Op::Barrier(Scope::WorkGroup));
    let tally =
        has_barriers.then(|| globals.push(variable(Storage::Local, barrier::TALLY_BYTES, Vec::new())));
    let text_id = globals.next_key();
    let text = Text::new(text_id, &kernel.name, files);
    let mut checker = Checker { kernel, globals, text, sub_group_size, tally, stray_targets };
    for (id, function) in functions.iter_mut().filter(|(_, function)| !function.is_declaration()) {
        checker.guard(function, id == kernel.function);
    }
    let bytes = checker.text.into_bytes();
    globals.push(variable(Storage::Constant, bytes.len() as u64, bytes));
}

fn variable(storage: Storage, size: u64, initial: Vec<u8>) -> Global {
    let (name, linkage) = ("checks".into(), Linkage::Internal);
    Global { name, linkage, storage, size, align: 8, initial, relocations: Vec::new() }
}

impl Checker<'_> {
    fn guard(&mut self, function: &mut Function, is_kernel: bool) {
        let mut shadows = Shadows::new(function);
        let (entry, loop_starts) = place_markers(function);
        function.rewrite(|b, value| {
            if value == entry {
                self.prologue(b, &mut shadows, is_kernel);
            } else if loop_starts.contains(value) {
                leave_if_failed(b);
            } else {
                let replacement = match b[value].op {
                    Op::Barrier(scope) => Some(self.guard_barrier(b, scope)),
                    _ => self.guard_access(b, &mut shadows, value),
                };
                return shadows.follow(b, self, value, replacement);
            }
            Some(b.undef(Type::I32))
        });
        shadows.finish(function, self);
    }

    fn prologue(&mut self, b: &mut Builder, shadows: &mut Shadows, is_kernel: bool) {
        shadows.start(b, self, is_kernel);
        if let Some(tally) = self.tally.filter(|_| is_kernel) {
            barrier::clear_tally(b, tally);
        }
    }
}

/// Puts a marker at the start of the function and of each loop, where `rewrite` then offers a place to emit.
fn place_markers(function: &mut Function) -> (Value, EntitySet<Value>) {
    let (mut seen, mut headers) = (EntitySet::new(), EntitySet::new());
    for block in cfg::reverse_post_order(function) {
        seen.insert(block);
        headers
            .extend(function[block].terminator.successors().into_iter().filter(|&next| seen.contains(next)));
    }
    let mut mark = |block| {
        let (marker, position) = (function.create(Op::Undef, Type::VOID, &[]), function.phis(block).count());
        function[block].insts.insert(position, marker);
        marker
    };
    let mut loop_starts = EntitySet::new();
    loop_starts.extend(headers.iter().map(&mut mark));
    (mark(Function::ENTRY), loop_starts)
}

/// A loop that was waiting for what a skipped access would have given might never end.
fn leave_if_failed(b: &mut Builder) {
    let services = b.query(Query::Services);
    let flag = b.ptr_offset(services, offset_of!(Services, checks.failed) as i64);
    let flag = b.load(Type::I8, flag, 1);
    let (has_failed, leave, stay) = (b.icmp_imm(IntPredicate::Ne, flag, 0), b.new_block(), b.new_block());
    b.branch(has_failed, leave, stay);
    b.block = leave;
    let returns = b.returns;
    let result = (returns != Type::VOID).then(|| b.bits(returns, 0));
    b.terminate(Terminator::Return(result));
    b.block = stay;
}
