//! Constants and program-scope variables.

use ferrocl_abi::image::sampler;
use ferrocl_ir::source::AddressSpace;
use ferrocl_ir::{Global, GlobalId, Linkage, Relocation, Storage};
use spirv::Op;

use crate::binary::Operands;
use crate::types::Ty;
use crate::unit::Unit;
use crate::{Id, Result};

/// Composites can name each other many times over, so a small module could ask for any amount.
const MOST_BYTES: u64 = 256 << 20;

/// A value as memory would hold it.
#[derive(Clone)]
pub struct Constant {
    pub ty: Ty,
    /// The first bytes; the rest are zero.
    bytes: Vec<u8>,
    relocations: Vec<Relocation>,
}

/// A scalar: these bits, added to the address of `base`.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Lane {
    pub bits: u64,
    pub base: Option<GlobalId>,
}

impl From<u64> for Lane {
    fn from(bits: u64) -> Lane {
        Lane { bits, base: None }
    }
}

impl Constant {
    fn zero(ty: Ty) -> Constant {
        Constant { ty, bytes: Vec::new(), relocations: Vec::new() }
    }

    pub fn from_lanes(ty: Ty, lanes: &[Lane]) -> Constant {
        let mut constant = Constant::zero(ty);
        for lane in lanes {
            let offset = constant.bytes.len() as u64;
            constant.relocations.extend(lane.base.map(|target| Relocation {
                offset,
                target,
                addend: lane.bits as i64,
            }));
            constant.bytes.extend(&lane.bits.to_le_bytes()[..ty.stored().element().bytes() as usize]);
        }
        constant
    }

    pub fn lanes(&self) -> impl Iterator<Item = Lane> {
        let size = self.ty.stored().element().bytes() as usize;
        (0..self.ty.machine().lanes.into()).map(move |lane: usize| {
            let bytes = self.bytes.iter().skip(lane * size).take(size);
            let relocation =
                self.relocations.iter().find(|relocation| relocation.offset == (lane * size) as u64);
            Lane {
                bits: bytes.rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
                base: relocation.map(|relocation| relocation.target),
            }
        })
    }

    pub fn is_zero(&self) -> bool {
        self.relocations.is_empty() && self.bytes.iter().all(|&byte| byte == 0)
    }

    fn extract(&self, (ty, start): (Ty, u64)) -> Constant {
        let inside = self.relocations.iter().filter(|r| (start..start + ty.size).contains(&r.offset));
        Constant {
            ty,
            bytes: self.bytes.iter().skip(start as usize).take(ty.size as usize).copied().collect(),
            relocations: inside.map(|r| Relocation { offset: r.offset - start, ..*r }).collect(),
        }
    }

    /// Fills a part that holds zeros so far.
    fn fill(&mut self, (ty, start): (Ty, u64), part: &Constant) -> Result<()> {
        let end = start + part.bytes.len() as u64;
        if part.ty.size != ty.size {
            refuse!("a part of the constant has the wrong type");
        }
        if part.bytes.is_empty() {
            return Ok(());
        }
        check_size(end)?;
        self.bytes.resize(self.bytes.len().max(end as usize), 0);
        self.bytes[start as usize..end as usize].copy_from_slice(&part.bytes);
        self.relocations
            .extend(part.relocations.iter().map(|r| Relocation { offset: r.offset + start, ..*r }));
        Ok(())
    }

    fn clear(&mut self, (ty, start): (Ty, u64)) {
        self.bytes.iter_mut().skip(start as usize).take(ty.size as usize).for_each(|byte| *byte = 0);
        self.relocations.retain(|relocation| !(start..start + ty.size).contains(&relocation.offset));
    }
}

fn check_size(bytes: u64) -> Result<()> {
    if bytes > MOST_BYTES {
        refuse!("the module's constants take more than {MOST_BYTES} bytes");
    }
    Ok(())
}

impl Unit<'_> {
    pub fn constant(&self, id: Id) -> Result<&Constant> {
        let Some(constant) = self.constants.get(&id) else { refuse!("%{id} is not defined before its use") };
        Ok(constant)
    }

    pub fn constant_integer(&self, id: Id) -> Result<u64> {
        let constant = self.constant(id)?;
        match constant.lanes().next() {
            Some(Lane { bits, base: None }) if constant.ty.machine().is_int() => Ok(bits),
            _ => refuse!("%{id} is not a constant integer"),
        }
    }

    fn spend(&mut self, constant: &Constant) -> Result<()> {
        self.constant_bytes += (constant.bytes.len() + size_of_val(&constant.relocations[..])) as u64;
        check_size(self.constant_bytes)
    }

    pub fn declare_constant(&mut self, op: Op, mut operands: Operands) -> Result<()> {
        let (ty, id) = (self.ty(operands.word()?)?, operands.word()?);
        let scalar = |bits: u64| {
            if ty.is_aggregate() || ty.machine().is_vector() {
                refuse!("the constant must be a scalar");
            }
            let chosen = self.annotations.of(id).spec_id.and_then(|id| self.options.constants.get(&id));
            let bits = chosen
                .map_or(bits, |bytes| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)));
            Ok(Constant::from_lanes(
                ty,
                &[if ty.machine().bits() == 1 { (bits != 0).into() } else { bits }.into()],
            ))
        };
        let constant = match op {
            Op::ConstantNull | Op::Undef => Constant::zero(ty),
            Op::ConstantFalse | Op::SpecConstantFalse => scalar(0)?,
            Op::ConstantTrue | Op::SpecConstantTrue => scalar(1)?,
            Op::Constant | Op::SpecConstant => scalar(operands.number(ty.machine().bits())?)?,
            Op::ConstantSampler => {
                let [addressing @ 0..=4, normalised @ 0..=1, filter @ 0..=1] = operands.words()? else {
                    refuse!("there is no such sampler");
                };
                scalar((addressing << 1 | normalised | sampler::FILTER_NEAREST << filter).into())?
            }
            Op::ConstantComposite | Op::SpecConstantComposite => {
                let mut whole = Constant::zero(ty);
                for (index, &part) in (0..).zip(operands.rest()) {
                    whole.fill(self.part(ty, index)?, self.constant(part)?)?;
                }
                whole
            }
            Op::SpecConstantOp => self.operation(ty, id, operands)?,
            Op::Variable if let Some(built_in) = self.annotations.of(id).built_in => {
                self.built_ins.insert(id, (ty, built_in));
                return Ok(());
            }
            Op::Variable => self.variable(ty, id, operands)?,
            _ => refuse!("the device has no such constant"),
        };
        self.spend(&constant)?;
        self.constants.insert(id, constant);
        Ok(())
    }

    fn operation(&mut self, ty: Ty, id: Id, mut operands: Operands) -> Result<Constant> {
        let result = match operands.choice(Op::from_u32)? {
            Op::CompositeExtract => {
                let whole = self.constant(operands.word()?)?;
                whole.extract(self.nested_part(whole.ty, operands.rest())?)
            }
            Op::CompositeInsert => {
                let (part, mut whole) =
                    (self.constant(operands.word()?)?, self.constant(operands.word()?)?.clone());
                let place = self.nested_part(whole.ty, operands.rest())?;
                whole.clear(place);
                whole.fill(place, part)?;
                whole
            }
            Op::Select if ty.is_aggregate() => {
                let [condition, then, otherwise] = operands.words()?;
                self.constant(if self.constant(condition)?.is_zero() { otherwise } else { then })?.clone()
            }
            op => crate::fold::operation(self, op, ty, id, operands)?,
        };
        if result.ty.size != ty.size {
            refuse!("the result does not have the stated type");
        }
        Ok(Constant { ty, ..result })
    }

    /// Gives the variable's address.
    fn variable(&mut self, pointer: Ty, id: Id, mut operands: Operands) -> Result<Constant> {
        let (space, ty) = self.pointee(pointer)?;
        let storage = match space {
            AddressSpace::Global => Storage::Global,
            AddressSpace::Constant => Storage::Constant,
            AddressSpace::Local => Storage::Local,
            _ => refuse!("a variable outside a function cannot have this storage class"),
        };
        let (_class, mut contents) = (operands.word()?, Constant::zero(ty));
        if let Some(initial) = operands.optional().filter(|_| storage != Storage::Local) {
            contents.fill((ty, 0), self.constant(initial)?)?;
        }
        let base = Some(self.add_global(id, storage, contents)?);
        Ok(Constant::from_lanes(pointer, &[Lane { bits: 0, base }]))
    }

    fn add_global(&mut self, id: Id, storage: Storage, contents: Constant) -> Result<GlobalId> {
        self.spend(&contents)?;
        let Constant { ty, bytes: initial, relocations } = contents;
        if relocations
            .iter()
            .any(|relocation| self.module.globals[relocation.target].storage == Storage::Local)
        {
            refuse!("the address of a work-group's variable cannot be a first value");
        }
        let (name, linkage) = self.annotations.symbol(id);
        let linkage = if storage == Storage::Local { Linkage::Internal } else { linkage };
        let align = self.object_align(self.annotations.of(id), ty)?;
        Ok(self.module.globals.push(Global {
            name,
            linkage,
            storage,
            size: ty.size,
            align,
            initial,
            relocations,
        }))
    }

    /// The memory that holds an aggregate constant.
    pub fn home_of_constant(&mut self, id: Id) -> Result<GlobalId> {
        if let Some(&home) = self.constant_homes.get(&id) {
            return Ok(home);
        }
        let home = self.add_global(id, Storage::Constant, self.constant(id)?.clone())?;
        self.constant_homes.insert(id, home);
        Ok(home)
    }
}
