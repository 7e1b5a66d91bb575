//! Which objects each pointer may point into. Pointers that ever meet fall into one class.

use cranelift_entity::{EntityRef, PrimaryMap};
use ferrocl_ir::{FuncId, Function, GlobalId, Module, Op, Query, Storage, Terminator, Value};
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::KERNEL;
use crate::setup::{BufferFacts, Param, ParamKind, SMALL_OBJECT};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Object {
    Private,
    /// A kernel parameter, and whether it is in local memory.
    Param(u32, ParamKind),
    Global {
        id: GlobalId,
        storage: Storage,
        small: bool,
    },
    Unknown,
}

#[derive(Clone, Debug, Default)]
pub struct Class {
    pub objects: SmallVec<[Object; 1]>,
    /// Whether a pointer is used for anything but plain access and comparison.
    pub escapes: bool,
    pub is_read: bool,
    pub is_written: bool,
}

impl Class {
    fn all(&self, test: impl Fn(&Object) -> bool) -> bool {
        !self.objects.is_empty() && self.objects.iter().all(test)
    }

    pub fn is_private(&self) -> bool {
        self.all(|object| *object == Object::Private)
    }

    /// Whether only one thread can reach it.
    pub fn is_unshared(&self) -> bool {
        self.all(|object| {
            matches!(
                object,
                Object::Private
                    | Object::Param(_, ParamKind::Local)
                    | Object::Global { storage: Storage::Local, .. }
            )
        })
    }

    pub fn is_small(&self) -> bool {
        self.all(|object| match object {
            Object::Param(_, ParamKind::Buffer(BufferFacts { small, .. })) | Object::Global { small, .. } => {
                *small
            }
            Object::Private | Object::Param(..) => true,
            Object::Unknown => false,
        })
    }

    pub fn buffer(&self) -> Option<(u32, BufferFacts)> {
        if let [Object::Param(index, ParamKind::Buffer(facts))] = self.objects[..] {
            Some((index, facts))
        } else {
            None
        }
    }

    fn may_overlap_others(&self) -> bool {
        !self.all(|object| {
            !matches!(object, Object::Param(_, ParamKind::Buffer(BufferFacts { disjoint: false, .. })))
        })
    }

    fn is_unknown(&self) -> bool {
        self.objects.is_empty() || self.objects.contains(&Object::Unknown)
    }
}

pub struct Provenance {
    first_node: PrimaryMap<FuncId, usize>,
    class_of: Vec<usize>,
    classes: FxHashMap<usize, Class>,
    nothing: Class,
}

/// The operands of an operation that it accesses memory through, as (index, reads, writes).
fn accesses(op: &Op) -> &'static [(usize, bool, bool)] {
    match op {
        Op::Load(_) => &[(0, true, false)],
        Op::Store(_) | Op::Fill { .. } => &[(0, false, true)],
        Op::Copy { .. } => &[(0, false, true), (1, true, false)],
        Op::Atomic { .. } => &[(0, true, true)],
        _ => &[],
    }
}

/// Whether the result points into the same objects as the pointer operands.
fn passes_pointer(op: &Op) -> bool {
    use ferrocl_ir::UnaryOp::Freeze;
    matches!(
        op,
        Op::PtrAdd
            | Op::Phi(_)
            | Op::Select
            | Op::Unary(Freeze)
            | Op::Splat
            | Op::Extract
            | Op::Insert
            | Op::Shuffle(_)
    )
}

impl Provenance {
    pub fn new(module: &Module, params: &[Param]) -> Provenance {
        let mut count = module.globals.len() + 1;
        let frame_node = count - 1;
        // A function's nodes are its values and then its result.
        let first_node: PrimaryMap<FuncId, usize> =
            module.functions.values().map(|f| (count, count += f.values.len() + 1).0).collect();
        let node = |id: FuncId, value: Value| match module.functions[id][value].op {
            Op::Global(global) => global.index(),
            Op::Query(Query::PrivateFrame) => frame_node,
            _ => first_node[id] + value.index(),
        };
        let result_node = |id: FuncId| first_node[id] + module.functions[id].values.len();
        let mut sets = UnionFind::new(count);
        for (id, f) in &module.functions {
            let mut unite = |target: usize, value: Value| {
                if f[value].ty.is_ptr() && !matches!(f[value].op, Op::Const(0) | Op::Undef) {
                    sets.union(target, node(id, value));
                }
            };
            for value in f.values.keys().filter(|&value| f[value].op.is_floating()).chain(f.insts()) {
                match f[value].op {
                    Op::Global(_) | Op::Query(Query::PrivateFrame) => {
                        unite(first_node[id] + value.index(), value)
                    }
                    Op::Call(callee) => {
                        let pairs = module.functions[callee].params.iter().zip(&f[value].args);
                        pairs.for_each(|(&param, &arg)| unite(node(callee, param), arg));
                        unite(result_node(callee), value);
                    }
                    ref op if passes_pointer(op) => {
                        f[value].args.iter().for_each(|&arg| unite(node(id, value), arg))
                    }
                    _ => {}
                }
            }
            for block in f.blocks.values() {
                if let Terminator::Return(Some(value)) = block.terminator {
                    unite(result_node(id), value);
                }
            }
        }
        let mut provenance = Provenance {
            first_node,
            class_of: sets.into_labeling(),
            classes: FxHashMap::default(),
            nothing: Class::default(),
        };
        module.functions.iter().for_each(|(id, f)| provenance.describe(module, params, id, f));
        provenance
    }

    fn describe(&mut self, module: &Module, params: &[Param], id: FuncId, f: &Function) {
        for value in f.values.keys().filter(|&value| f[value].op.is_floating()).chain(f.insts()) {
            let inst = &f[value];
            let object = match inst.op {
                _ if !inst.ty.is_ptr() || passes_pointer(&inst.op) => None,
                Op::Alloca { .. } | Op::Query(Query::PrivateFrame) => Some(Object::Private),
                Op::Param(index) if id == KERNEL => Some(match params[index as usize].kind {
                    ParamKind::Value => Object::Unknown,
                    kind => Object::Param(index, kind),
                }),
                Op::Global(id) => {
                    let global = &module.globals[id];
                    Some(Object::Global { id, storage: global.storage, small: global.size < SMALL_OBJECT })
                }
                Op::Param(_) | Op::Call(_) | Op::Const(0) | Op::Undef => None,
                _ => Some(Object::Unknown),
            };
            if let Some(object) = object {
                let objects = &mut self.class_mut(id, value).objects;
                if !objects.contains(&object) {
                    objects.push(object);
                }
            }
            for (index, &arg) in inst.args.iter().enumerate().filter(|arg| f[*arg.1].ty.is_ptr()) {
                let class = self.class_mut(id, arg);
                match accesses(&inst.op).iter().find(|access| access.0 == index) {
                    Some(&(_, reads, writes)) => {
                        class.is_read |= reads;
                        class.is_written |= writes;
                    }
                    None => {
                        class.escapes |=
                            !passes_pointer(&inst.op) && !matches!(inst.op, Op::ICmp(_) | Op::Call(_))
                    }
                }
            }
        }
    }

    /// A number that pointers of one class share.
    pub fn label(&self, id: FuncId, pointer: Value) -> usize {
        self.class_of[self.first_node[id] + pointer.index()]
    }

    pub fn class(&self, id: FuncId, pointer: Value) -> &Class {
        self.classes.get(&self.label(id, pointer)).unwrap_or(&self.nothing)
    }

    fn class_mut(&mut self, id: FuncId, pointer: Value) -> &mut Class {
        self.classes.entry(self.label(id, pointer)).or_default()
    }

    pub fn may_alias(&self, id: FuncId, x: Value, y: Value) -> bool {
        let (a, b) = (self.class(id, x), self.class(id, y));
        self.label(id, x) == self.label(id, y)
            || a.is_unknown()
            || b.is_unknown()
            || (a.may_overlap_others() && b.may_overlap_others())
    }
}
