//! The call graph, and the choice of what to inline.

use cranelift_entity::SecondaryMap;
use ferrocl_ir::builtin::Stage;
use ferrocl_ir::{FuncId, Function, Inlining, Module, Op};

use crate::{Effort, Error};

/// Below this many instructions a call costs more than it saves.
const SMALL: u64 = 300;
/// The most instructions that inlining may make of one function.
const LIMIT: u64 = 4_000_000;

fn callees(function: &Function) -> impl Iterator<Item = FuncId> + '_ {
    function
        .insts()
        .filter_map(|value| if let Op::Call(callee) = function[value].op { Some(callee) } else { None })
}

/// `roots` and all that they call, each function after its callees.
pub fn reached(module: &Module, roots: impl IntoIterator<Item = FuncId>) -> Result<Vec<FuncId>, Error> {
    #[derive(Clone, Copy, Default)]
    enum State {
        #[default]
        New,
        Open,
        Done,
    }
    let mut order = Vec::new();
    let mut states: SecondaryMap<FuncId, State> = SecondaryMap::new();
    let mut work: Vec<(FuncId, bool)> = roots.into_iter().map(|root| (root, false)).collect();
    while let Some((id, leaving)) = work.pop() {
        let function = module.functions.get(id).ok_or_else(|| Error(format!("there is no function {id}")))?;
        match states[id] {
            State::New if function.is_declaration() => {
                return Err(Error(format!("`{}` is called but not defined", function.name)));
            }
            State::New => {
                states[id] = State::Open;
                work.push((id, true));
                work.extend(callees(function).map(|callee| (callee, false)));
            }
            State::Open if leaving => {
                states[id] = State::Done;
                order.push(id);
            }
            State::Open => return Err(Error(format!("`{}` calls itself", function.name))),
            State::Done => {}
        }
    }
    Ok(order)
}

#[derive(Clone, Copy, Default)]
pub struct Choice {
    pub inline: bool,
    /// It reaches an operation that only makes sense within the kernel's own body.
    pub bound_to_kernel: bool,
    /// Its instructions, with those of the callees that are inlined.
    size: u64,
}

/// Decides for each of `order`, which `reached` gave.
pub fn choose(
    module: &Module,
    order: &[FuncId],
    effort: Effort,
) -> Result<SecondaryMap<FuncId, Choice>, Error> {
    let growth_budget = match effort {
        Effort::Quick | Effort::Debug => 8_000,
        Effort::Thorough => 30_000,
    };
    let mut sites: SecondaryMap<FuncId, u64> = SecondaryMap::new();
    order.iter().flat_map(|&id| callees(&module.functions[id])).for_each(|callee| sites[callee] += 1);
    let mut choices: SecondaryMap<FuncId, Choice> = SecondaryMap::new();
    for &id in order {
        let function = &module.functions[id];
        let (mut size, mut bound_to_kernel) = (0, false);
        for value in function.insts() {
            match &function[value].op {
                &Op::Call(callee) => {
                    size += if choices[callee].inline { choices[callee].size } else { 1 };
                    bound_to_kernel |= choices[callee].bound_to_kernel;
                }
                Op::Barrier(_) => bound_to_kernel = true,
                Op::Builtin(call) if matches!(call.stage, Stage::Specialised | Stage::CrossLane) => {
                    bound_to_kernel = true;
                }
                Op::Get(_) | Op::Set(_) | Op::Describe(_) | Op::Alloca { .. } | Op::Phi(_) => {}
                _ => size += 1,
            }
        }
        if size > LIMIT {
            return Err(Error(format!(
                "inlining makes `{}` longer than {LIMIT} instructions",
                function.name
            )));
        }
        let growth = size * sites[id].saturating_sub(1);
        let wanted = match function.inlining {
            _ if effort == Effort::Debug => false,
            Inlining::Always => growth <= LIMIT / 16,
            Inlining::Never if size > SMALL => sites[id] == 1,
            _ => size <= SMALL || growth <= growth_budget,
        };
        choices[id] = Choice { inline: wanted || bound_to_kernel, bound_to_kernel, size };
    }
    Ok(choices)
}
