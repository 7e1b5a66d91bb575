//! The module as a whole: its declarations, and then its functions.

use ferrocl_ir::{FuncId, Function, GlobalId, Inlining, Linkage, Loc, Module, Type};
use rustc_hash::FxHashMap;
use spirv::{AddressingModel, BuiltIn, FunctionControl, MemoryModel, Op};

use crate::annotations::Annotations;
use crate::binary::{Instruction, Operands};
use crate::constant::Constant;
use crate::types::{Kind, Ty};
use crate::{Id, Options, Result, body};

#[derive(Clone)]
pub struct Prototype {
    pub function: FuncId,
    pub params: Vec<(Id, Ty)>,
    pub returns: Ty,
}

pub struct Unit<'a> {
    pub annotations: &'a Annotations<'a>,
    pub options: Options<'a>,
    pub digest: u64,
    pub module: Module,
    pub types: FxHashMap<Id, Ty>,
    /// The type and offset of each struct's members.
    pub members: FxHashMap<Id, Vec<(Id, u64)>>,
    /// The addresses of variables are among them.
    pub constants: FxHashMap<Id, Constant>,
    pub constant_bytes: u64,
    pub constant_homes: FxHashMap<Id, GlobalId>,
    /// The variables that stand for work-item functions, with their pointer types.
    pub built_ins: FxHashMap<Id, (Ty, BuiltIn)>,
    prototypes: FxHashMap<Id, Prototype>,
    files: FxHashMap<Id, u16>,
}

pub fn translate(
    instructions: &[Instruction],
    annotations: &Annotations,
    options: Options,
    digest: u64,
) -> Result<Module> {
    let mut unit = Unit {
        annotations,
        options,
        digest,
        module: Module::default(),
        types: FxHashMap::default(),
        members: FxHashMap::default(),
        constants: FxHashMap::default(),
        constant_bytes: 0,
        constant_homes: FxHashMap::default(),
        built_ins: FxHashMap::default(),
        prototypes: FxHashMap::default(),
        files: FxHashMap::default(),
    };
    if !instructions.iter().any(|instruction| instruction.op == Op::MemoryModel) {
        refuse!("the SPIR-V module has no OpMemoryModel");
    }
    let (mut rest, mut bodies) = (instructions, Vec::new());
    while let Some(instruction) = rest.split_off_first() {
        if instruction.op == Op::Function {
            bodies.push(instruction.read(|operands| unit.declare_function(operands, &mut rest))?);
        } else {
            instruction.read(|operands| unit.declare(instruction.op, operands))?;
        }
    }
    for (prototype, blocks) in bodies.iter().filter(|(_, blocks)| !blocks.is_empty()) {
        let mut function = unit.module.functions[prototype.function].clone();
        body::define(&mut unit, &mut function, prototype, blocks)?;
        unit.module.functions[prototype.function] = function;
    }
    annotations.entry_points.iter().try_for_each(|(id, name)| unit.add_kernel(*id, name))?;
    Ok(unit.module)
}

impl Unit<'_> {
    fn declare(&mut self, op: Op, mut operands: Operands) -> Result<()> {
        match op {
            Op::MemoryModel => {
                match (operands.choice(AddressingModel::from_u32)?, operands.choice(MemoryModel::from_u32)?) {
                    (AddressingModel::Physical64, MemoryModel::OpenCL) => Ok(()),
                    (addressing, memory) => {
                        refuse!(
                            "the module is for {addressing:?} {memory:?}, and the device is Physical64 OpenCL"
                        )
                    }
                }
            }
            // What a capability or an extension brings is refused where it is used.
            Op::Capability | Op::Extension | Op::ExtInstImport | Op::Nop => Ok(()),
            Op::EntryPoint | Op::ExecutionMode | Op::ExecutionModeId => Ok(()),
            _ if op.is_debug() || op.is_annotation() || self.is_commentary(op, operands) => Ok(()),
            _ if op.is_type() => self.declare_type(op, operands),
            _ if op.is_constant() || matches!(op, Op::Undef | Op::Variable) => {
                self.declare_constant(op, operands)
            }
            _ => refuse!("this instruction cannot stand outside a function"),
        }
    }

    /// Whether it is an extended instruction that does not change what the program does.
    pub fn is_commentary(&self, op: Op, operands: Operands) -> bool {
        let set = operands.0.get(2).and_then(|set| self.annotations.instruction_sets.get(set));
        matches!(op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR)
            && set.is_some_and(|name| {
                name.starts_with("NonSemantic.") || name.contains("DebugInfo") || name == "SPIRV.debug"
            })
    }

    /// Takes the function from `rest`, and gives its blocks.
    fn declare_function<'i>(
        &mut self,
        mut operands: Operands,
        rest: &mut &'i [Instruction<'i>],
    ) -> Result<(Prototype, &'i [Instruction<'i>])> {
        let (returns, id, control) = (self.ty(operands.word()?)?, operands.word()?, operands.word()?);
        let Some(end) = rest.iter().position(|instruction| instruction.op == Op::FunctionEnd) else {
            refuse!("the function has no end");
        };
        let start = rest[..end].iter().position(|instruction| instruction.op == Op::Label).unwrap_or(end);
        let (head, blocks) = rest[..end].split_at(start);
        *rest = &rest[end + 1..];
        let mut params = Vec::new();
        for instruction in head {
            instruction.read(|mut operands| match instruction.op {
                Op::FunctionParameter => match self.ty(operands.word()?)? {
                    Ty { kind: Kind::Void, .. } => refuse!("a parameter cannot have this type"),
                    ty => operands.word().map(|id| params.push((id, ty))),
                },
                op if op.is_debug() || self.is_commentary(op, operands) => Ok(()),
                _ => refuse!("this instruction stands in no block"),
            })?;
        }
        let (name, linkage) = self.annotations.symbol(id);
        if blocks.is_empty() != (linkage == Linkage::Import) {
            refuse!("'{name}' must either be imported or have a body");
        }
        let result_place = returns.is_aggregate().then_some(Type::PTR);
        let types: Vec<Type> =
            result_place.into_iter().chain(params.iter().map(|param| param.1.machine())).collect();
        let mut function =
            Function::new(name, &types, result_place.map_or(returns.machine(), |_| Type::VOID));
        function.linkage = linkage;
        // `DontInline` is left out: unoptimised front ends put it on every function.
        if FunctionControl::from_bits_retain(control).contains(FunctionControl::INLINE) {
            function.inlining = Inlining::Always;
        }
        let prototype = Prototype { function: self.module.functions.push(function), params, returns };
        if self.prototypes.insert(id, prototype.clone()).is_some() {
            refuse!("%{id} is defined twice");
        }
        Ok((prototype, blocks))
    }

    pub fn prototype(&self, id: Id) -> Result<&Prototype> {
        let Some(prototype) = self.prototypes.get(&id) else { refuse!("%{id} is not a function") };
        Ok(prototype)
    }

    pub fn location(&mut self, [file, line, column]: [u32; 3]) -> Loc {
        let file = *self.files.entry(file).or_insert_with(|| {
            self.module.files.push(self.annotations.strings.get(&file).cloned().unwrap_or_default());
            u16::try_from(self.module.files.len() - 1).unwrap_or(u16::MAX)
        });
        Loc { file, line, column: column.try_into().unwrap_or(0) }
    }
}
