//! Functions, blocks and instructions.

use std::ops::{Index, IndexMut};

use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;

use crate::{Flags, Linkage, Op, Type};

/// An instruction, and its result if it has one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "b");

/// A mutable value with no address.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Variable(u32);
entity_impl!(Variable, "var");

/// A place in the source. `file` indexes `Module::files`; line 0 means unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loc {
    pub file: u16,
    pub line: u32,
    pub column: u16,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub args: SmallVec<[Value; 4]>,
    pub flags: Flags,
    pub loc: Loc,
}

#[derive(Clone, Debug, Default)]
pub enum Terminator {
    Jump(Block),
    /// Goes to the first block when the `i1` is true.
    Branch(Value, [Block; 2]),
    Switch {
        value: Value,
        cases: Vec<(u64, Block)>,
        default: Block,
    },
    Return(Option<Value>),
    /// Never reached by a valid program; an invalid one leaves the function here.
    #[default]
    Unreachable,
}

impl Terminator {
    pub fn successors(&self) -> SmallVec<[Block; 2]> {
        match self {
            Terminator::Jump(target) => [*target].into_iter().collect(),
            Terminator::Branch(_, targets) => SmallVec::from_buf(*targets),
            Terminator::Switch { cases, default, .. } => {
                cases.iter().map(|c| c.1).chain([*default]).collect()
            }
            Terminator::Return(_) | Terminator::Unreachable => SmallVec::new(),
        }
    }

    pub fn successors_mut(&mut self) -> SmallVec<[&mut Block; 2]> {
        match self {
            Terminator::Jump(target) => [target].into_iter().collect(),
            Terminator::Branch(_, targets) => targets.iter_mut().collect(),
            Terminator::Switch { cases, default, .. } => {
                cases.iter_mut().map(|c| &mut c.1).chain([default]).collect()
            }
            Terminator::Return(_) | Terminator::Unreachable => SmallVec::new(),
        }
    }

    pub fn operand(&self) -> Option<Value> {
        match self {
            Terminator::Branch(value, _) | Terminator::Switch { value, .. } => Some(*value),
            Terminator::Return(value) => *value,
            Terminator::Jump(_) | Terminator::Unreachable => None,
        }
    }

    pub fn operand_mut(&mut self) -> Option<&mut Value> {
        match self {
            Terminator::Branch(value, _) | Terminator::Switch { value, .. } => Some(value),
            Terminator::Return(value) => value.as_mut(),
            Terminator::Jump(_) | Terminator::Unreachable => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unroll {
    Never,
    Fully,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub insts: Vec<Value>,
    pub terminator: Terminator,
    /// The source's hint for the loop whose back edge leaves this block.
    pub unroll: Option<Unroll>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inlining {
    #[default]
    Free,
    Always,
    Never,
}

/// Structs are passed as a pointer to a copy that the callee owns, and returned through a leading pointer.
/// A kernel too owns the struct that it is passed.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub linkage: Linkage,
    pub inlining: Inlining,
    pub loc: Loc,
    pub params: Vec<Value>,
    pub returns: Type,
    pub values: PrimaryMap<Value, Inst>,
    /// Empty in a declaration. The first is the entry, which nothing jumps to.
    pub blocks: PrimaryMap<Block, BlockData>,
    pub variables: PrimaryMap<Variable, Type>,
}

impl Function {
    pub const ENTRY: Block = Block(0);

    /// An internal function, a declaration until a `Builder` gives it a body.
    pub fn new(name: impl Into<String>, params: &[Type], returns: Type) -> Function {
        let mut function = Function {
            name: name.into(),
            linkage: Linkage::Internal,
            inlining: Inlining::Free,
            loc: Loc::default(),
            params: Vec::new(),
            returns,
            values: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            variables: PrimaryMap::new(),
        };
        for &ty in params {
            function.add_param(ty);
        }
        function
    }

    pub fn add_param(&mut self, ty: Type) -> Value {
        let param = self.create(Op::Param(self.params.len() as u32), ty, &[]);
        self.params.push(param);
        param
    }

    /// A value that is in no block yet.
    pub fn create(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let args = SmallVec::from_slice(args);
        self.values.push(Inst { op, ty, args, flags: Flags::empty(), loc: Loc::default() })
    }

    pub fn is_declaration(&self) -> bool {
        self.blocks.is_empty()
    }

    /// Every instruction that stands in a block.
    pub fn insts(&self) -> impl Iterator<Item = Value> + '_ {
        self.blocks.values().flat_map(|block| block.insts.iter().copied())
    }

    pub fn phis(&self, block: Block) -> impl Iterator<Item = Value> + '_ {
        self[block].insts.iter().copied().take_while(|&value| matches!(self[value].op, Op::Phi(_)))
    }

    /// What `phi` takes when control comes from `predecessor`.
    pub fn incoming(&self, phi: Value, predecessor: Block) -> Option<Value> {
        let Op::Phi(blocks) = &self[phi].op else { return None };
        blocks.iter().position(|&block| block == predecessor).map(|i| self[phi].args[i])
    }

    pub fn add_incoming(&mut self, phi: Value, predecessor: Block, value: Value) {
        let inst = &mut self[phi];
        if let Op::Phi(blocks) = &mut inst.op {
            blocks.push(predecessor);
            inst.args.push(value);
        }
    }

    /// The bits that a constant has in every lane.
    pub fn constant(&self, value: Value) -> Option<u64> {
        if let Op::Const(bits) = self[value].op { Some(bits) } else { None }
    }

    pub fn signed_constant(&self, value: Value) -> Option<i64> {
        self.constant(value).map(|bits| self[value].ty.sign_extend(bits))
    }
}

macro_rules! index {
    ($key:ty => $field:ident: $output:ty) => {
        impl Index<$key> for Function {
            type Output = $output;
            fn index(&self, key: $key) -> &$output {
                &self.$field[key]
            }
        }
        impl IndexMut<$key> for Function {
            fn index_mut(&mut self, key: $key) -> &mut $output {
                &mut self.$field[key]
            }
        }
    };
}
index!(Value => values: Inst);
index!(Block => blocks: BlockData);
