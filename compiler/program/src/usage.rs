//! What each kernel needs, from the graph of calls.

use cranelift_entity::{EntityRef, SecondaryMap};
use ferrocl_abi::limits::{DEFAULT_SUB_GROUP_SIZE, MAX_PRIVATE_MEMORY, SUB_GROUP_SIZES};
use ferrocl_ir::{FuncId, Function, GlobalId, KernelInfo, Module, Op, Storage};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Walker};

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
    for &node in callers_first.iter().rev() {
        let own = own_private_bytes(&module.functions[function_of(node)]);
        let callees = || graph.neighbors(node).map(|callee| private[function_of(callee)]);
        private[function_of(node)] = PrivateBytes {
            least: own.saturating_add(callees().map(|callee| callee.least).max().unwrap_or(0)),
            most: callees().map(|callee| callee.most).fold(own, u64::saturating_add),
        };
    }
    module.kernels.iter().map(|kernel| of_kernel(module, &graph, kernel, private[kernel.function])).collect()
}

fn of_kernel(
    module: &Module,
    graph: &CallGraph,
    kernel: &KernelInfo,
    private: PrivateBytes,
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
    let reached = Dfs::new(graph, NodeIndex::new(kernel.function.index())).iter(graph);
    let mut locals: Vec<GlobalId> = reached.flat_map(|node| graph[node].iter().copied()).collect();
    locals.sort_unstable();
    locals.dedup();
    let local_bytes =
        packed_size(locals.iter().map(|&id| (module.globals[id].size, module.globals[id].align)));
    Ok(KernelUsage { local_bytes, private_bytes: private.most.min(MAX_PRIVATE_MEMORY), sub_group_size })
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
