//! What each kernel needs, from the graph of calls.

use cranelift_entity::{EntityRef, SecondaryMap};
use ferrocl_abi::limits::{DEFAULT_SUB_GROUP_SIZE, MAX_PRIVATE_MEMORY, SUB_GROUP_SIZES};
use ferrocl_ir::{FuncId, Function, GlobalId, KernelInfo, Module, Op, Storage};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, NodeFiltered, Walker};

use crate::link::place;
use crate::{Error, KernelUsage};

/// Node `n` is function `n`, with the local variables that it names. There is an edge for each call.
type CallGraph = DiGraph<Vec<GlobalId>, ()>;

/// The private memory of a function and all that it calls.
#[derive(Clone, Copy, Default)]
struct PrivateBytes {
    /// If calls that follow each other share their memory.
    least: u64,
    /// If each call has its own.
    most: u64,
}

pub(crate) fn of_kernels(module: &Module) -> Result<Vec<KernelUsage>, Error> {
    let graph = call_graph(module);
    let callers_first = petgraph::algo::toposort(&graph, None).map_err(|_| recursion(module, &graph))?;
    let mut private: SecondaryMap<FuncId, PrivateBytes> = SecondaryMap::new();
    let mut reaches_locals = vec![false; graph.node_count()];
    for &node in callers_first.iter().rev() {
        reaches_locals[node.index()] =
            !graph[node].is_empty() || graph.neighbors(node).any(|callee| reaches_locals[callee.index()]);
        let own = own_private_bytes(&module.functions[function_of(node)]);
        let callees = || graph.neighbors(node).map(|callee| private[function_of(callee)]);
        private[function_of(node)] = PrivateBytes {
            least: own.saturating_add(callees().map(|callee| callee.least).max().unwrap_or(0)),
            most: callees().map(|callee| callee.most).fold(own, u64::saturating_add),
        };
    }
    let usage = |kernel: &KernelInfo| {
        let local_bytes = local_bytes(module, &graph, &reaches_locals, kernel.function);
        of_kernel(module, kernel, private[kernel.function], local_bytes)
    };
    module.kernels.iter().map(usage).collect()
}

fn of_kernel(
    module: &Module,
    kernel: &KernelInfo,
    private: PrivateBytes,
    local_bytes: u64,
) -> Result<KernelUsage, Error> {
    let fail = |problem: String| {
        let place = place(module, module.functions[kernel.function].loc);
        Err(Error::Failed(format!("error: kernel '{}' {problem}\n{place}", kernel.name)))
    };
    if private.least > MAX_PRIVATE_MEMORY {
        return fail(format!(
            "needs {} bytes of private memory, and the limit is {MAX_PRIVATE_MEMORY}",
            private.least
        ));
    }
    let sub_group_size = kernel.required_sub_group_size.unwrap_or(DEFAULT_SUB_GROUP_SIZE);
    if !SUB_GROUP_SIZES.contains(&sub_group_size) {
        return fail(format!(
            "requires sub-groups of {sub_group_size}, and the sizes are {SUB_GROUP_SIZES:?}"
        ));
    }
    Ok(KernelUsage { local_bytes, private_bytes: private.most.min(MAX_PRIVATE_MEMORY), sub_group_size })
}

/// Walks only the calls that lead to local variables, since many kernels may share a large library.
fn local_bytes(module: &Module, graph: &CallGraph, reaches_locals: &[bool], kernel: FuncId) -> u64 {
    let leads = NodeFiltered::from_fn(graph, |node| reaches_locals[node.index()]);
    let reached = Dfs::new(&leads, NodeIndex::new(kernel.index())).iter(&leads);
    let mut locals: Vec<GlobalId> = reached.flat_map(|node| graph[node].iter().copied()).collect();
    locals.sort_unstable();
    locals.dedup();
    packed_size(locals.iter().map(|&id| (module.globals[id].size, module.globals[id].align)))
}

fn function_of(node: NodeIndex) -> FuncId {
    FuncId::new(node.index())
}

fn call_graph(module: &Module) -> CallGraph {
    let mut graph = CallGraph::default();
    for function in module.functions.values() {
        let local = |inst: &ferrocl_ir::Inst| match inst.op {
            Op::Global(id) if module.globals[id].storage == Storage::Local => Some(id),
            _ => None,
        };
        graph.add_node(function.values.values().filter_map(local).collect());
    }
    for (caller, function) in module.functions.iter() {
        for value in function.insts() {
            if let Op::Call(callee) = function[value].op {
                graph.add_edge(NodeIndex::new(caller.index()), NodeIndex::new(callee.index()), ());
            }
        }
    }
    graph
}

fn recursion(module: &Module, graph: &CallGraph) -> Error {
    let components = petgraph::algo::kosaraju_scc(graph).into_iter();
    let cycles = components.filter(|nodes| nodes.len() > 1 || graph.contains_edge(nodes[0], nodes[0]));
    let describe = |node| {
        let function = &module.functions[function_of(node)];
        let place = place(module, function.loc);
        format!("error: '{}' is recursive, which OpenCL does not allow\n{place}", function.name)
    };
    Error::Failed(cycles.filter_map(|nodes| nodes.into_iter().min()).map(describe).collect())
}

fn own_private_bytes(function: &Function) -> u64 {
    packed_size(function.insts().filter_map(|value| match function[value].op {
        Op::Alloca { size, align } => Some((size, align)),
        _ => None,
    }))
}

/// The bytes that pieces of these sizes and alignments take, one after another.
fn packed_size(pieces: impl Iterator<Item = (u64, u32)>) -> u64 {
    pieces.fold(0, |end, (size, align)| {
        end.checked_next_multiple_of(align.max(1).into()).unwrap_or(u64::MAX).saturating_add(size)
    })
}

#[cfg(test)]
mod tests {
    use crate::{Input, build};

    #[test]
    fn counts_each_local_variable_that_a_kernel_reaches_once() {
        let text = b"void plain(void) {}
            kernel void inner(void) { local int a[4]; a[0] = 1; plain(); }
            void between(void) { inner(); }
            kernel void outer(void) { local int b; b = 1; between(); between(); }
            kernel void none(void) { plain(); }";
        let program = build(Input::Source { text, headers: &[] }, "").unwrap().program;
        let usage = &program.executable().unwrap().usage;
        assert_eq!(usage.iter().map(|kernel| kernel.local_bytes).collect::<Vec<_>>(), [16, 20, 0]);
    }
}
