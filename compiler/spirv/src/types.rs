//! Types, laid out as OpenCL C's are.

use ferrocl_ir::Type;
use ferrocl_ir::source::{AccessMode, AddressSpace, ImageKind, Number, NumberKind, SourceType};
use spirv::{AccessQualifier, Dim, Op, StorageClass};

use crate::annotations::{Decorations, alignment};
use crate::binary::Operands;
use crate::unit::Unit;
use crate::{Id, Result};

const LARGEST_SIZE: u64 = 1 << 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Also the types that only a pointer can point to.
    Void,
    Bool {
        lanes: u8,
    },
    /// Integers count as unsigned, since each instruction says how it reads them.
    Number(Number),
    Pointer(AddressSpace, Id),
    Array {
        element: Id,
        count: u64,
    },
    Struct(Id),
    Image(ImageKind, AccessMode),
    /// Held as a struct of the image and the sampler.
    SampledImage(ImageKind, AccessMode),
    Sampler,
    Event,
    DeviceEvent,
    ReserveId,
    Queue,
    Pipe(AccessMode),
}

/// A value of an aggregate type is the address of memory that nothing changes while the value lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ty {
    pub kind: Kind,
    pub size: u64,
    pub align: u32,
}

impl Ty {
    /// Of any kind but arrays and structs.
    pub fn new(kind: Kind) -> Ty {
        let (size, align) = match kind {
            Kind::Void => (0, 1),
            Kind::Bool { lanes } => (Number::UCHAR.with_lanes(lanes).size(), 1),
            Kind::Number(number) => (number.size(), number.size()),
            Kind::Sampler => (4, 4),
            Kind::SampledImage(..) => (16, 8),
            _ => (8, 8),
        };
        Ty { kind, size: size.into(), align }
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self.kind, Kind::Array { .. } | Kind::Struct(_) | Kind::SampledImage(..))
    }

    pub fn machine(self) -> Type {
        match self.kind {
            Kind::Void => Type::VOID,
            Kind::Bool { lanes } => Type::BOOL.with_lanes(lanes.into()),
            Kind::Number(number) => number.machine(),
            Kind::Sampler => Type::I32,
            Kind::Event | Kind::ReserveId => Type::I64,
            _ => Type::PTR,
        }
    }

    /// Whether a value of one can stand for a value of the other.
    pub fn is_like(self, other: Ty) -> bool {
        (self.machine(), self.size, self.is_aggregate())
            == (other.machine(), other.size, other.is_aggregate())
    }

    /// A truth value takes a byte in memory.
    pub fn stored(self) -> Type {
        let ty = self.machine();
        if ty.bits() == 1 { ty.with_element(Type::I8) } else { ty }
    }

    pub fn number(self) -> Result<Number> {
        let Kind::Number(number) = self.kind else { refuse!("a number is needed, not {:?}", self.kind) };
        Ok(number)
    }

    fn with_lanes(self, lanes: u8) -> Result<Ty> {
        Ok(Ty::new(match self.kind {
            Kind::Bool { .. } => Kind::Bool { lanes },
            _ => Kind::Number(self.number()?.with_lanes(lanes)),
        }))
    }
}

fn address_space(class: StorageClass) -> Result<AddressSpace> {
    Ok(match class {
        StorageClass::Function | StorageClass::Input => AddressSpace::Private,
        StorageClass::CrossWorkgroup => AddressSpace::Global,
        StorageClass::UniformConstant => AddressSpace::Constant,
        StorageClass::Workgroup => AddressSpace::Local,
        StorageClass::Generic => AddressSpace::Generic,
        _ => refuse!("OpenCL has no storage class {class:?}"),
    })
}

fn access_mode(operands: &mut Operands) -> Result<AccessMode> {
    Ok(match operands.choice(AccessQualifier::from_u32)? {
        AccessQualifier::ReadOnly => AccessMode::ReadOnly,
        AccessQualifier::WriteOnly => AccessMode::WriteOnly,
        AccessQualifier::ReadWrite => AccessMode::ReadWrite,
    })
}

fn image(operands: &mut Operands) -> Result<Kind> {
    let (_sampled_type, dim) = (operands.word()?, operands.choice(Dim::from_u32)?);
    let [depth, arrayed, multisampled, _sampled, _format] = operands.words()?;
    let kind = match (dim, depth == 1, arrayed, multisampled) {
        (Dim::Dim1D, false, 0, 0) => ImageKind::D1,
        (Dim::Dim1D, false, 1, 0) => ImageKind::D1Array,
        (Dim::DimBuffer, false, 0, 0) => ImageKind::D1Buffer,
        (Dim::Dim2D, false, 0, 0) => ImageKind::D2,
        (Dim::Dim2D, false, 1, 0) => ImageKind::D2Array,
        (Dim::Dim2D, true, 0, 0) => ImageKind::D2Depth,
        (Dim::Dim2D, true, 1, 0) => ImageKind::D2ArrayDepth,
        (Dim::Dim3D, false, 0, 0) => ImageKind::D3,
        _ => refuse!("the device has no such kind of image"),
    };
    Ok(Kind::Image(kind, if operands.is_empty() { AccessMode::ReadOnly } else { access_mode(operands)? }))
}

fn within_limit(size: Option<u64>) -> Result<u64> {
    let Some(size @ ..=LARGEST_SIZE) = size else { refuse!("the type is larger than {LARGEST_SIZE} bytes") };
    Ok(size)
}

impl Unit<'_> {
    pub fn ty(&self, id: Id) -> Result<Ty> {
        let Some(&ty) = self.types.get(&id) else { refuse!("%{id} is not a type") };
        Ok(ty)
    }

    pub fn declare_type(&mut self, op: Op, mut operands: Operands) -> Result<()> {
        let id = operands.word()?;
        let ty = match op {
            Op::TypeVector => match (self.ty(operands.word()?)?, operands.word()?) {
                (element, lanes @ (2 | 3 | 4 | 8 | 16)) if !element.machine().is_vector() => {
                    element.with_lanes(lanes as u8)?
                }
                _ => refuse!("a vector holds 2, 3, 4, 8 or 16 scalars"),
            },
            Op::TypeArray => {
                let (element, count) = (operands.word()?, self.constant_integer(operands.word()?)?);
                let Ty { size, align, .. } = self.ty(element)?;
                Ty {
                    kind: Kind::Array { element, count },
                    size: within_limit(size.checked_mul(count))?,
                    align,
                }
            }
            Op::TypeStruct => self.lay_out(id, operands.rest())?,
            _ => Ty::new(self.simple_kind(op, id, &mut operands)?),
        };
        match self.types.insert(id, ty).map(|earlier| (earlier.kind, ty.kind)) {
            None | Some((Kind::Pointer(..), Kind::Pointer(..))) => Ok(()),
            Some(_) => refuse!("%{id} is defined twice"),
        }
    }

    fn simple_kind(&self, op: Op, id: Id, operands: &mut Operands) -> Result<Kind> {
        Ok(match op {
            Op::TypeVoid | Op::TypeOpaque | Op::TypeFunction => Kind::Void,
            Op::TypeBool => Kind::Bool { lanes: 1 },
            Op::TypeInt => match operands.word()? {
                bits @ (8 | 16 | 32 | 64) => Kind::Number(Number::scalar(NumberKind::Unsigned, bits as u8)),
                bits => refuse!("the device has no integers of {bits} bits"),
            },
            Op::TypeFloat => match operands.rest() {
                &[bits @ (16 | 32 | 64)] => Kind::Number(Number::scalar(NumberKind::Float, bits as u8)),
                _ => refuse!("the device has only IEEE floating-point numbers of 16, 32 and 64 bits"),
            },
            Op::TypePointer | Op::TypeForwardPointer => {
                let space = address_space(operands.choice(StorageClass::from_u32)?)?;
                Kind::Pointer(space, if op == Op::TypePointer { operands.word()? } else { id })
            }
            Op::TypeImage => image(operands)?,
            Op::TypeSampledImage => match self.ty(operands.word()?)?.kind {
                Kind::Image(kind, mode) => Kind::SampledImage(kind, mode),
                _ => refuse!("only an image can be sampled"),
            },
            Op::TypeSampler => Kind::Sampler,
            Op::TypeEvent => Kind::Event,
            Op::TypeDeviceEvent => Kind::DeviceEvent,
            Op::TypeReserveId => Kind::ReserveId,
            Op::TypeQueue => Kind::Queue,
            Op::TypePipe => Kind::Pipe(access_mode(operands)?),
            _ => refuse!("the device has no such type"),
        })
    }

    fn lay_out(&mut self, id: Id, members: &[Id]) -> Result<Ty> {
        let (mut end, mut align, mut places) = (0u64, 1, Vec::new());
        for &member in members {
            let ty = self.ty(member)?;
            let member_align = if self.annotations.of(id).is_packed { 1 } else { ty.align };
            let offset = end.next_multiple_of(member_align.into());
            places.push((member, offset));
            (end, align) = (within_limit(Some(offset + ty.size))?, align.max(member_align));
        }
        self.members.insert(id, places);
        Ok(Ty { kind: Kind::Struct(id), size: end.next_multiple_of(align.into()), align })
    }

    /// The alignment of the object that a variable or parameter with these decorations points to.
    pub fn object_align(&self, decorations: &Decorations, object: Ty) -> Result<u32> {
        let stated = match decorations.alignment_id {
            Some(id) => alignment(self.constant_integer(id)?)?,
            None => decorations.alignment.unwrap_or(1),
        };
        Ok(stated.max(object.align))
    }

    /// The type of each element of an array or vector.
    pub fn element(&self, ty: Ty) -> Result<Ty> {
        match ty.kind {
            Kind::Array { element, .. } => self.ty(element),
            _ if ty.machine().is_vector() => ty.with_lanes(1),
            _ => refuse!("a composite is needed, not {:?}", ty.kind),
        }
    }

    /// The type and offset of one part of a composite.
    pub fn part(&self, ty: Ty, index: u64) -> Result<(Ty, u64)> {
        let count = match ty.kind {
            Kind::Struct(id) => match self.members[&id].get(index as usize) {
                Some(&(member, offset)) => return Ok((self.ty(member)?, offset)),
                None => 0,
            },
            Kind::Array { count, .. } => count,
            _ => ty.machine().lanes.into(),
        };
        if index >= count {
            refuse!("the composite has no part {index}");
        }
        let element = self.element(ty)?;
        Ok((element, index * element.size))
    }

    pub fn nested_part(&self, ty: Ty, indices: &[u32]) -> Result<(Ty, u64)> {
        indices.iter().try_fold((ty, 0), |(ty, start), &index| {
            self.part(ty, index.into()).map(|(part, offset)| (part, start + offset))
        })
    }

    pub fn pointee(&self, pointer: Ty) -> Result<(AddressSpace, Ty)> {
        let Kind::Pointer(space, id) = pointer.kind else {
            refuse!("a pointer is needed, not {:?}", pointer.kind)
        };
        Ok((space, self.ty(id)?))
    }

    /// The nearest OpenCL C type. A pointer to a pointer becomes one to `void`, since it may point to itself.
    pub fn source_type(&self, ty: Ty, signed: bool) -> SourceType {
        match ty.kind {
            Kind::Void => SourceType::Void,
            Kind::Bool { .. } => SourceType::Bool,
            Kind::Number(number) if signed && number.kind == NumberKind::Unsigned => {
                number.with_kind(NumberKind::Signed).into()
            }
            Kind::Number(number) => number.into(),
            Kind::Pointer(space, id) => {
                let pointee = self.ty(id).ok().filter(|pointee| !matches!(pointee.kind, Kind::Pointer(..)));
                SourceType::pointer(
                    space,
                    pointee.map_or(SourceType::Void, |ty| self.source_type(ty, signed)),
                )
            }
            Kind::Array { .. } | Kind::Struct(_) | Kind::SampledImage(..) => {
                SourceType::Aggregate { size: ty.size, align: ty.align }
            }
            Kind::Image(kind, mode) => SourceType::Image(kind, mode),
            Kind::Sampler => SourceType::Sampler,
            Kind::Event => SourceType::Event,
            Kind::DeviceEvent => SourceType::ClkEvent,
            Kind::ReserveId => SourceType::ReserveId,
            Kind::Queue => SourceType::Queue,
            Kind::Pipe(mode) => SourceType::Pipe(mode),
        }
    }
}
