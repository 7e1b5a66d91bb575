//! Entry points, and the functions that kernels enqueue.

use ferrocl_ir::source::{AddressSpace, SourceType};
use ferrocl_ir::{ArgInfo, KernelInfo, Linkage};
use spirv::ExecutionMode;

use crate::binary::Operands;
use crate::types::{Kind, Ty};
use crate::unit::Unit;
use crate::{Id, Result};

fn type_name(ty: &SourceType) -> String {
    match ty {
        SourceType::Number(number) => return number.to_string(),
        SourceType::Pointer(_, pointee) => return type_name(pointee) + "*",
        SourceType::Image(kind, _) => kind.name(),
        SourceType::Sampler => "sampler_t",
        SourceType::Queue => "queue_t",
        SourceType::Aggregate { .. } => "struct",
        _ => "void",
    }
    .into()
}

impl Unit<'_> {
    pub fn add_kernel(&mut self, id: Id, name: &str) -> Result<()> {
        let mut kernel = self.kernel(id, name.into(), None)?;
        // Profiles and dumps go by the function's name.
        let function = &mut self.module.functions[kernel.function];
        if function.linkage == Linkage::Internal {
            function.name = name.into();
        }
        for mode in self.annotations.modes.get(&id).into_iter().flatten() {
            mode.read(|operands| self.apply_mode(&mut kernel, operands))?;
        }
        // A block is an entry point too, but takes its literal through a pointer that no host can pass.
        let is_generic = |arg: &ArgInfo| matches!(arg.ty, SourceType::Pointer(AddressSpace::Generic, _));
        if !kernel.args.iter().any(is_generic) {
            self.module.kernels.push(kernel);
        }
        Ok(())
    }

    /// Makes a kernel of a block, whose first parameter points to a copy of `literal`, and gives its name.
    pub fn add_block(&mut self, id: Id, literal: SourceType) -> Result<String> {
        let name = format!("block.{:x}.{}", self.digest, self.module.kernels.len());
        self.module.kernels.push(self.kernel(id, name.clone(), Some(literal))?);
        Ok(name)
    }

    fn kernel(&self, id: Id, name: String, mut literal: Option<SourceType>) -> Result<KernelInfo> {
        let (prototype, is_block) = (self.prototype(id)?, literal.is_some());
        let takes_pointer = matches!(prototype.params.first(), Some((_, Ty { kind: Kind::Pointer(..), .. })));
        if prototype.returns.kind != Kind::Void || (is_block && !takes_pointer) {
            refuse!("the function %{id} does not have the type of a kernel");
        }
        let describe = |&(id, ty): &(Id, Ty)| {
            let ty = literal.take().map_or_else(|| self.argument_type(id, ty), Ok)?;
            let (decorations, is_pointer) = (self.annotations.of(id), matches!(ty, SourceType::Pointer(..)));
            Ok(ArgInfo {
                name: self.annotations.name(id).unwrap_or_default().into(),
                type_name: type_name(&ty),
                ty,
                is_const: is_pointer && decorations.is_const,
                is_volatile: is_pointer && decorations.is_volatile,
                is_restrict: is_pointer && decorations.is_restrict,
            })
        };
        Ok(KernelInfo {
            name,
            function: prototype.function,
            args: prototype.params.iter().map(describe).collect::<Result<_>>()?,
            required_group_size: None,
            required_sub_group_size: None,
            required_sub_group_count: None,
            attributes: String::new(),
            allows_non_uniform_groups: !self.options.uniform_groups,
            is_block,
        })
    }

    fn argument_type(&self, id: Id, ty: Ty) -> Result<SourceType> {
        match ty.kind {
            Kind::Pointer(AddressSpace::Private, _) => {
                let (_, object) = self.pointee(ty)?;
                let align = self.object_align(self.annotations.of(id), object)?;
                Ok(SourceType::Aggregate { size: object.size, align })
            }
            Kind::Bool { .. }
            | Kind::SampledImage(..)
            | Kind::Event
            | Kind::DeviceEvent
            | Kind::ReserveId => {
                refuse!("the kernel's parameter %{id} cannot be {:?}", ty.kind)
            }
            _ => Ok(self.source_type(ty, true)),
        }
    }

    fn apply_mode(&self, kernel: &mut KernelInfo, mut operands: Operands) -> Result<()> {
        let (_entry_point, mode) = (operands.word()?, ExecutionMode::from_u32(operands.word()?));
        match mode {
            Some(ExecutionMode::LocalSize | ExecutionMode::LocalSizeId) => {
                let mut sizes = operands.words()?;
                for size in sizes.iter_mut().filter(|_| mode == Some(ExecutionMode::LocalSizeId)) {
                    *size = self.constant_integer(*size)?.try_into().unwrap_or(u32::MAX);
                }
                if sizes.contains(&0) {
                    refuse!("a work-group cannot be empty");
                }
                kernel.required_group_size = Some(sizes);
            }
            Some(ExecutionMode::SubgroupsPerWorkgroup) => {
                kernel.required_sub_group_count = Some(operands.word()?)
            }
            Some(ExecutionMode::SubgroupsPerWorkgroupId) => {
                kernel.required_sub_group_count = self.constant_integer(operands.word()?)?.try_into().ok();
            }
            Some(ExecutionMode::SubgroupSize) => kernel.required_sub_group_size = Some(operands.word()?),
            _ => {}
        }
        Ok(())
    }
}
