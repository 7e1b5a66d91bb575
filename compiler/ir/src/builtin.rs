//! Calls of built-in functions, and what the code that expands them may know.

use std::hash::{Hash, Hasher};

use cranelift_entity::PrimaryMap;
use ferrocl_abi::image::ImageFormat;
use ferrocl_abi::isa::Isa;

use crate::source::SourceType;
use crate::{Global, GlobalId, MathMode, Value};

/// One overload of a built-in function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub params: Vec<SourceType>,
    pub returns: SourceType,
}

/// What `Op::Builtin` calls. The operands have the machine types of the signature.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Builtin {
    pub name: Box<str>,
    pub signature: Signature,
    pub mode: MathMode,
    pub stage: Stage,
}

/// When a call becomes code. An expansion may itself call built-ins of its own or a later stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stage {
    /// Before LLVM first sees the kernel, as the code of one work-item.
    Early,
    /// As the code of one work-item, but after inlining, when images and samplers are known.
    Specialised,
    /// After vectorisation. The function is pure and works lane by lane, and its operands and result have
    /// the same lane count, which may be any: read it from the operands, not from the signature.
    Late,
    /// In the vectoriser, once for each sub-group. The signature is all scalars, and each operand and the
    /// result is a vector with one lane for each work-item of the sub-group.
    CrossLane,
}

impl Stage {
    pub fn is_pure(self) -> bool {
        self == Stage::Late
    }
}

/// What an expansion may know and use.
pub struct Environment<'a> {
    pub isa: Isa,
    pub sub_group_size: u32,
    /// Early and specialised expansions may add constant tables and local scratch memory here. Late ones may
    /// add constant tables.
    pub globals: &'a mut PrimaryMap<GlobalId, Global>,
    /// `Stage::CrossLane`: the mask of the work-items that make the call. The others' lanes hold anything.
    pub active: Option<Value>,
    /// `Stage::Specialised`: the image operand, where it is known. The sampler is then usually a constant.
    pub image: Option<ImageFacts>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageFacts {
    pub format: ImageFormat,
    /// Whether every byte offset fits an `i32`.
    pub is_small: bool,
}

/// A Rust function that generated code calls. It is `extern "C"`, takes and gives only `i32`, `i64`, `f32`,
/// `f64` and pointers, and never unwinds. Code names it by `symbol`, so cached code holds no address.
#[derive(Debug)]
pub struct HostFunction {
    pub symbol: &'static str,
    pub address: fn() -> usize,
    /// Whether it only computes its result from its operands.
    pub pure: bool,
}

impl PartialEq for HostFunction {
    fn eq(&self, other: &Self) -> bool {
        self.symbol == other.symbol
    }
}

impl Eq for HostFunction {}

impl Hash for HostFunction {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.symbol.hash(state);
    }
}
