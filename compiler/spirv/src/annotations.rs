//! What a module says about its ids: names, decorations, entry points and their modes.

use std::rc::Rc;

use ferrocl_ir::{Flags, Linkage};
use rustc_hash::FxHashMap;
use spirv::{
    BuiltIn, Decoration, ExecutionModel, FPFastMathMode, FPRoundingMode, FunctionParameterAttribute,
    LinkageType, Op,
};

use crate::binary::{Instruction, Operands};
use crate::{Id, Result};

/// Those that change what a program does.
#[derive(Clone, Default)]
pub struct Decorations {
    pub spec_id: Option<u32>,
    pub built_in: Option<BuiltIn>,
    pub linkage: Option<(Rc<str>, Linkage)>,
    pub alignment: Option<u32>,
    /// The constant that gives the alignment.
    pub alignment_id: Option<Id>,
    pub rounding: Option<FPRoundingMode>,
    pub flags: Flags,
    pub saturates: bool,
    pub is_packed: bool,
    pub is_by_value: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    pub is_const: bool,
}

impl Decorations {
    fn add(&mut self, mut operands: Operands) -> Result<()> {
        let Some(decoration) = Decoration::from_u32(operands.word()?) else { return Ok(()) };
        match decoration {
            Decoration::SpecId => self.spec_id = Some(operands.word()?),
            Decoration::BuiltIn => self.built_in = Some(operands.choice(BuiltIn::from_u32)?),
            Decoration::LinkageAttributes => {
                let name = operands.string()?;
                let linkage = match operands.choice(LinkageType::from_u32)? {
                    LinkageType::Export => Linkage::Export,
                    LinkageType::Import => Linkage::Import,
                    _ => Linkage::Weak,
                };
                self.linkage = Some((name.into(), linkage));
            }
            Decoration::Alignment => self.alignment = Some(alignment(operands.word()?.into())?),
            Decoration::AlignmentId => self.alignment_id = Some(operands.word()?),
            Decoration::FPRoundingMode => self.rounding = Some(operands.choice(FPRoundingMode::from_u32)?),
            Decoration::FPFastMathMode if operands.word()? & FPFastMathMode::FAST.bits() != 0 => {
                self.flags |= Flags::RELAXED;
            }
            Decoration::NoSignedWrap => self.flags |= Flags::NO_SIGNED_WRAP,
            Decoration::NoUnsignedWrap => self.flags |= Flags::NO_UNSIGNED_WRAP,
            Decoration::SaturatedConversion => self.saturates = true,
            Decoration::CPacked => self.is_packed = true,
            Decoration::Volatile => self.is_volatile = true,
            Decoration::Restrict => self.is_restrict = true,
            Decoration::FuncParamAttr => match FunctionParameterAttribute::from_u32(operands.word()?) {
                Some(FunctionParameterAttribute::ByVal) => self.is_by_value = true,
                Some(FunctionParameterAttribute::NoAlias) => self.is_restrict = true,
                Some(FunctionParameterAttribute::NoWrite) => self.is_const = true,
                _ => {}
            },
            _ => {}
        }
        Ok(())
    }

    fn inherit(&mut self, group: &Decorations) {
        macro_rules! merge {
            ($($option:ident)*; $($flag:ident)*) => {
                $(self.$option = self.$option.take().or(group.$option.clone());)*
                $(self.$flag |= group.$flag;)*
            };
        }
        merge!(spec_id built_in linkage alignment alignment_id rounding;
            flags saturates is_packed is_by_value is_volatile is_restrict is_const);
    }
}

pub fn alignment(bytes: u64) -> Result<u32> {
    const LARGEST: u64 = 1 << 24;
    if bytes > LARGEST || bytes.count_ones() > 1 {
        refuse!("the alignment {bytes} is no power of two up to {LARGEST}");
    }
    Ok(bytes.max(1) as u32)
}

#[derive(Default)]
pub struct Annotations<'a> {
    decorations: FxHashMap<Id, Decorations>,
    undecorated: Decorations,
    names: FxHashMap<Id, String>,
    pub strings: FxHashMap<Id, String>,
    pub instruction_sets: FxHashMap<Id, String>,
    pub entry_points: Vec<(Id, String)>,
    /// The `OpExecutionMode`s and `OpExecutionModeId`s of each entry point.
    pub modes: FxHashMap<Id, Vec<Instruction<'a>>>,
}

impl<'a> Annotations<'a> {
    pub fn read(instructions: &[Instruction<'a>]) -> Result<Annotations<'a>> {
        let mut annotations = Annotations::default();
        for instruction in instructions.iter().take_while(|instruction| instruction.op != Op::Function) {
            instruction.read(|operands| annotations.add(instruction, operands))?;
        }
        Ok(annotations)
    }

    fn add(&mut self, instruction: &Instruction<'a>, mut operands: Operands) -> Result<()> {
        match instruction.op {
            Op::Name => _ = self.names.insert(operands.word()?, operands.string()?),
            Op::String => _ = self.strings.insert(operands.word()?, operands.string()?),
            Op::ExtInstImport => _ = self.instruction_sets.insert(operands.word()?, operands.string()?),
            Op::Decorate | Op::DecorateId => {
                self.decorations.entry(operands.word()?).or_default().add(operands)?
            }
            Op::GroupDecorate => {
                let group = self.of(operands.word()?).clone();
                operands
                    .rest()
                    .iter()
                    .for_each(|&id| self.decorations.entry(id).or_default().inherit(&group));
            }
            Op::EntryPoint => match operands.choice(ExecutionModel::from_u32)? {
                ExecutionModel::Kernel => self.entry_points.push((operands.word()?, operands.string()?)),
                model => refuse!("the entry point is a {model:?} shader, and OpenCL runs only kernels"),
            },
            Op::ExecutionMode | Op::ExecutionModeId => {
                self.modes.entry(operands.word()?).or_default().push(*instruction)
            }
            _ => {}
        }
        Ok(())
    }

    pub fn of(&self, id: Id) -> &Decorations {
        self.decorations.get(&id).unwrap_or(&self.undecorated)
    }

    pub fn name(&self, id: Id) -> Option<&str> {
        self.names.get(&id).map(String::as_str)
    }

    /// How the linker knows a function or variable.
    pub fn symbol(&self, id: Id) -> (String, Linkage) {
        match &self.of(id).linkage {
            Some((name, linkage)) => (name.to_string(), *linkage),
            None => (self.name(id).map_or_else(|| format!("%{id}"), Into::into), Linkage::Internal),
        }
    }
}
