//! What generated code reads from its launch: sizes, arguments and the addresses of globals.

use std::mem::offset_of;

use ferrocl_abi::launch::LaunchBlock;
use ferrocl_abi::limits::BASE_ALIGNMENT;
use ferrocl_ir::{Builder, Function, GlobalId, Module, Op, Query, Storage, Type, Value};
use rustc_hash::FxHashMap;

use crate::setup::{Param, ParamKind, SCRAP_BYTES, Setup};

/// Where the globals are. One that is not listed is a table that goes into the object.
pub struct Statics {
    in_arena: FxHashMap<GlobalId, u64>,
    in_variables: FxHashMap<GlobalId, u64>,
    pub local_end: u64,
}

impl Statics {
    pub fn new(module: &Module, setup: &Setup) -> Statics {
        let (mut in_arena, mut local_end) = (FxHashMap::default(), SCRAP_BYTES);
        for inst in module.functions.values().flat_map(|f| f.values.values()) {
            if let Op::Global(id) = inst.op
                && module.globals[id].storage == Storage::Local
            {
                in_arena.entry(id).or_insert_with(|| {
                    let global = &module.globals[id];
                    let align = u64::from(global.align)
                        .max(global.size.next_power_of_two().min(BASE_ALIGNMENT as u64));
                    let start = local_end.next_multiple_of(align);
                    local_end = start + global.size;
                    start
                });
            }
        }
        Statics { in_arena, in_variables: setup.variable_offsets.iter().copied().collect(), local_end }
    }
}

/// One function's view of the launch.
pub struct Context {
    launch: Value,
    pub arena: Value,
    /// These three say which batch is running.
    pub position: [Value; 3],
    pub group: [Value; 3],
    pub frame: Value,
    /// Only the entry point knows it.
    pub position_end: [Value; 3],
    /// What the entry block has loaded, by pointer and offset.
    loaded: FxHashMap<(Value, u64), Value>,
}

/// Emits into the entry block, which comes before every loop.
fn at_entry(b: &mut Builder, emit: impl FnOnce(&mut Builder) -> Value) -> Value {
    emit(&mut Builder::new(b.function))
}

impl Context {
    pub fn new(b: &mut Builder, launch: Value, arena: Value) -> Context {
        let zero = [b.int(Type::I64, 0); 3];
        Context {
            launch,
            arena,
            position: zero,
            group: zero,
            frame: arena,
            position_end: zero,
            loaded: FxHashMap::default(),
        }
    }

    /// The leading arguments of a call.
    pub fn passed(&self) -> Vec<Value> {
        [[self.launch, self.arena, self.frame], self.position, self.group].concat()
    }

    /// Gives a callee the parameters that match `passed`.
    pub fn received(f: &mut Function) -> Context {
        let [[launch, arena, frame], position, group] =
            [Type::PTR, Type::I64, Type::I64].map(|ty| [(); 3].map(|()| f.add_param(ty)));
        Context { frame, position, group, ..Context::new(&mut Builder::new(f), launch, arena) }
    }

    fn load(&mut self, b: &mut Builder, ty: Type, from: Value, offset: u64) -> Value {
        *self.loaded.entry((from, offset)).or_insert_with(|| {
            at_entry(b, |b| {
                let pointer = b.ptr_offset(from, offset as i64);
                b.load(ty, pointer, 1)
            })
        })
    }

    fn field(&mut self, b: &mut Builder, ty: Type, offset: usize) -> Value {
        self.load(b, ty, self.launch, offset as u64)
    }

    fn in_arena(&mut self, b: &mut Builder, offset: Value) -> Value {
        at_entry(b, |b| b.ptr_add(self.arena, offset))
    }

    /// The queries that `lower::ids` leaves.
    pub fn answer(&mut self, b: &mut Builder, query: Query) -> Value {
        let (start, dimension) = match query {
            Query::Position(d) => return self.position[usize::from(d)],
            Query::PositionEnd(d) => return self.position_end[usize::from(d)],
            Query::GroupId(d) => return self.group[usize::from(d)],
            Query::PrivateFrame => return self.frame,
            Query::LocalStart => return self.arena,
            Query::GlobalSize(d) => (offset_of!(LaunchBlock, range.global), d),
            Query::GlobalOffset(d) => (offset_of!(LaunchBlock, range.offset), d),
            Query::EnqueuedLocalSize(d) => (offset_of!(LaunchBlock, range.local), d),
            Query::NumGroups(d) => (offset_of!(LaunchBlock, groups), d),
            Query::WorkDim => (offset_of!(LaunchBlock, range.dimensions), 0),
            Query::Services => (offset_of!(LaunchBlock, services), 0),
            Query::PrivateStart | Query::PrivateEnd => {
                let (start, end) =
                    (offset_of!(LaunchBlock, private_offset), offset_of!(LaunchBlock, arena_bytes));
                let offset = self.field(b, Type::I64, if query == Query::PrivateStart { start } else { end });
                return self.in_arena(b, offset);
            }
            _ => unreachable!("{query:?} is answered earlier"),
        };
        self.field(b, query.ty(), start + 8 * usize::from(dimension))
    }

    pub fn argument(&mut self, b: &mut Builder, param: Param, ty: Type) -> Value {
        let (block, offset) =
            (self.field(b, Type::PTR, offset_of!(LaunchBlock, arguments)), u64::from(param.offset));
        match param.kind {
            ParamKind::Struct { .. } => at_entry(b, |b| b.ptr_offset(block, offset as i64)),
            ParamKind::Local => {
                let offset = self.load(b, Type::I64, block, offset);
                self.in_arena(b, offset)
            }
            ParamKind::Value | ParamKind::Buffer(_) => self.load(b, ty, block, offset),
        }
    }

    pub fn global(&mut self, b: &mut Builder, statics: &Statics, id: GlobalId) -> Value {
        let (base, offset) = match (statics.in_arena.get(&id), statics.in_variables.get(&id)) {
            (Some(&offset), _) => (self.arena, offset),
            (_, Some(&offset)) => (self.field(b, Type::PTR, offset_of!(LaunchBlock, variables)), offset),
            _ => return b.emit(Op::Global(id), Type::PTR, &[]),
        };
        at_entry(b, |b| b.ptr_offset(base, offset as i64))
    }
}
