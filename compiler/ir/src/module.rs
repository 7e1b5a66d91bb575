//! Modules: what a front end makes of one translation unit, and the linker of several.

use cranelift_entity::{PrimaryMap, entity_impl};

use crate::Function;
use crate::source::SourceType;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FuncId(u32);
entity_impl!(FuncId, "fn");

impl FuncId {
    pub const FIRST: FuncId = FuncId(0);
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "g");

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub functions: PrimaryMap<FuncId, Function>,
    pub globals: PrimaryMap<GlobalId, Global>,
    pub kernels: Vec<KernelInfo>,
    pub files: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    Internal,
    /// Defined for other units to use.
    Export,
    /// As `Export`, but several units may define it.
    Weak,
    /// Defined by another unit.
    Import,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Global,
    Constant,
    /// One for each work-group.
    Local,
}

#[derive(Clone, Debug)]
pub struct Global {
    pub name: String,
    pub linkage: Linkage,
    pub storage: Storage,
    pub size: u64,
    pub align: u32,
    /// The first bytes; the rest are zero.
    pub initial: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

impl Global {
    /// Its kind and size alone, which are cheap to copy.
    pub fn without_contents(&self) -> Global {
        Global { name: String::new(), initial: Vec::new(), relocations: Vec::new(), ..*self }
    }
}

/// The eight bytes at `offset` start as the address of `target` plus `addend`.
#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub offset: u64,
    pub target: GlobalId,
    pub addend: i64,
}

/// The build options that change what built-in functions compute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MathMode {
    /// `-cl-unsafe-math-optimizations`: the spec's relaxed error bounds apply.
    pub relaxed: bool,
    /// `-cl-finite-math-only`
    pub finite: bool,
}

#[derive(Clone, Debug)]
pub struct KernelInfo {
    pub name: String,
    /// It has one parameter for each argument: the value's machine type, or a pointer for a struct.
    pub function: FuncId,
    pub args: Vec<ArgInfo>,
    pub required_group_size: Option<[u32; 3]>,
    pub required_sub_group_size: Option<u32>,
    pub required_sub_group_count: Option<u32>,
    /// The answer to `CL_KERNEL_ATTRIBUTES`.
    pub attributes: String,
    /// Whether the language version and options let the group size not divide the global size.
    pub allows_non_uniform_groups: bool,
    /// Made from a block for `enqueue_kernel`; the host does not see it.
    pub is_block: bool,
}

#[derive(Clone, Debug)]
pub struct ArgInfo {
    pub name: String,
    /// The answer to `CL_KERNEL_ARG_TYPE_NAME`.
    pub type_name: String,
    pub ty: SourceType,
    /// The qualifiers of what a pointer points to, and `restrict`.
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
}
