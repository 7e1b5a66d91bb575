//! An image operand: what its descriptor says, and where its pixels are.

use std::mem::offset_of;

use ferrocl_abi::image::{ImageDescriptor, ImageLevel};
use ferrocl_abi::pixel::PixelLayout;
use ferrocl_ir::builtin::ImageFacts;
use ferrocl_ir::source::ImageKind;
use ferrocl_ir::{BinaryOp, Builder, Type, Value};

use crate::host;

pub const LAYER_AXIS: usize = 2;

/// Not counting the layers.
pub fn dimensions(kind: ImageKind) -> usize {
    match kind {
        ImageKind::D1 | ImageKind::D1Array | ImageKind::D1Buffer => 1,
        ImageKind::D2 | ImageKind::D2Array | ImageKind::D2Depth | ImageKind::D2ArrayDepth => 2,
        ImageKind::D3 => 3,
    }
}

pub fn has_layers(kind: ImageKind) -> bool {
    matches!(kind, ImageKind::D1Array | ImageKind::D2Array | ImageKind::D2ArrayDepth)
}

pub struct Image {
    pub descriptor: Value,
    pub kind: ImageKind,
    pub facts: Option<ImageFacts>,
}

/// One level of detail.
pub struct Level {
    pixels: Value,
    pub size: [Value; 3],
    /// The bytes between neighbours along each axis.
    pitches: [Value; 3],
}

fn load(b: &mut Builder, ty: Type, base: Value, offset: usize) -> Value {
    let address = b.ptr_offset(base, offset as i64);
    b.load(ty, address, ty.bytes())
}

impl Image {
    /// The axis of each coordinate.
    pub fn axes(&self) -> impl Iterator<Item = usize> + use<> {
        (0..dimensions(self.kind)).chain(has_layers(self.kind).then_some(LAYER_AXIS))
    }

    pub fn layout(&self) -> Option<PixelLayout> {
        self.facts?.format.layout()
    }

    /// Narrow offsets make for gathers of twice as many lanes.
    pub fn offset_type(&self) -> Type {
        if self.facts.is_some_and(|facts| facts.is_small) { Type::I32 } else { Type::I64 }
    }

    pub fn field(&self, b: &mut Builder, offset: usize) -> Value {
        load(b, Type::I32, self.descriptor, offset)
    }

    /// The channel order and type.
    pub fn format(&self, b: &mut Builder) -> [Value; 2] {
        match self.facts {
            Some(facts) => {
                [facts.format.order, facts.format.channel_type].map(|code| b.int(Type::I32, code.into()))
            }
            None => {
                [offset_of!(ImageDescriptor, format.order), offset_of!(ImageDescriptor, format.channel_type)]
                    .map(|offset| self.field(b, offset))
            }
        }
    }

    fn last_level(&self, b: &mut Builder) -> Value {
        let count = self.field(b, offset_of!(ImageDescriptor, level_count));
        b.binary_imm(BinaryOp::Sub, count, 1)
    }

    /// The level with this number, or the last if there are too few. `None` is the first.
    pub fn level(&self, b: &mut Builder, number: Option<Value>) -> Level {
        let mut base = self.descriptor;
        if let Some(number) = number {
            let last = self.last_level(b);
            let number = b.binary(BinaryOp::UMin, number, last);
            let number = b.resize(number, Type::I64, false);
            let offset = b.binary_imm(BinaryOp::Mul, number, size_of::<ImageLevel>() as i64);
            base = b.ptr_add(base, offset);
        }
        let offsets = self.offset_type();
        let pixel_bytes = match self.layout() {
            Some(layout) => b.int(offsets, layout.bytes.into()),
            None => host::pixel_bytes(b, self),
        };
        let mut field = |ty, offset| load(b, ty, base, offset_of!(ImageDescriptor, levels) + offset);
        Level {
            pixels: field(Type::PTR, offset_of!(ImageLevel, pixels)),
            size: [0, 1, 2]
                .map(|axis| field(Type::I32, offset_of!(ImageLevel, size) + axis * size_of::<u32>())),
            // Being little-endian, a small pitch reads the same at either width.
            pitches: [
                pixel_bytes,
                field(offsets, offset_of!(ImageLevel, row_pitch)),
                field(offsets, offset_of!(ImageLevel, slice_pitch)),
            ],
        }
    }
}

impl Level {
    /// The bytes from the start of `axis` to `index`.
    pub fn offset(&self, b: &mut Builder, axis: usize, index: Value) -> Value {
        let pitch = self.pitches[axis];
        let index = b.resize(index, b.ty(pitch), true);
        b.mul(index, pitch)
    }

    pub fn address(&self, b: &mut Builder, offset: Value) -> Value {
        let offset = b.resize(offset, Type::I64, true);
        b.ptr_add(self.pixels, offset)
    }
}
