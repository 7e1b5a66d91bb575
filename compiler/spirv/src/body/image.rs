//! Reading, writing and measuring images.

use ferrocl_ir::source::{ImageKind, Number};
use ferrocl_ir::{BinaryOp, Type, Value};
use spirv::{ImageOperands, Op};

use super::{Body, Target, Typed};
use crate::Result;
use crate::binary::Operands;
use crate::types::{Kind, Ty};

/// SPIR-V numbers orders and channel types from 0, in the order of the API's codes.
const FIRST_ORDER: i64 = 0x10B0;
const FIRST_CHANNEL_TYPE: i64 = 0x10D0;
const SAMPLER_OFFSET: u64 = 8;

fn kind_of(image: Typed) -> Result<ImageKind> {
    let Kind::Image(kind, _) = image.ty.kind else { refuse!("an image is needed, not {:?}", image.ty.kind) };
    Ok(kind)
}

fn has_depth(kind: ImageKind) -> bool {
    matches!(kind, ImageKind::D2Depth | ImageKind::D2ArrayDepth)
}

/// The queries that give the size along each axis.
fn axes(kind: ImageKind) -> &'static [&'static str] {
    match kind {
        ImageKind::D1 | ImageKind::D1Buffer => &["width"],
        ImageKind::D1Array => &["width", "array_size"],
        ImageKind::D2 | ImageKind::D2Depth => &["width", "height"],
        ImageKind::D2Array | ImageKind::D2ArrayDepth => &["width", "height", "array_size"],
        ImageKind::D3 => &["width", "height", "depth"],
    }
}

impl Body<'_, '_> {
    pub(super) fn image_statement(&mut self, op: Op, operands: &mut Operands) -> Result<Option<()>> {
        if op != Op::ImageWrite {
            return Ok(None);
        }
        let [image, place, mut colour] = self.operands(operands)?;
        let (suffix, level) = self.image_operands(colour.ty, operands)?;
        if has_depth(kind_of(image)?) {
            colour = self.with_lanes(colour, 1)?;
        }
        let args = [&[image, self.coordinates(image, place)?], &level[..], &[colour]].concat();
        self.call(&format!("write_image{suffix}"), &args, true).map(|_| Some(()))
    }

    pub(super) fn image(&mut self, op: Op, target: Target, operands: &mut Operands) -> Result<Option<Value>> {
        Ok(Some(match op {
            Op::SampledImage => {
                let [image, sampler] = self.operands(operands)?;
                if !matches!(
                    (image.ty.kind, sampler.ty.kind, target.ty.kind),
                    (Kind::Image(..), Kind::Sampler, Kind::SampledImage(..))
                ) {
                    refuse!("an image and a sampler are needed");
                }
                let pair = self.b.alloca(target.ty.size, target.ty.align);
                let second = self.b.ptr_offset(pair, SAMPLER_OFFSET as i64);
                self.store_private(pair, image);
                self.store_private(second, sampler);
                pair
            }
            Op::Image => self.sampled_image(operands)?[0].value,
            Op::ImageSampleExplicitLod => {
                let source = self.sampled_image(operands)?;
                self.read(&source, target, operands)?
            }
            Op::ImageRead | Op::ImageFetch => {
                let image = self.operand(operands)?;
                self.read(&[image], target, operands)?
            }
            Op::ImageQuerySize | Op::ImageQuerySizeLod => self.sizes(target, operands)?,
            Op::ImageQueryLevels => self.call_for("get_image_num_mip_levels", target, operands, true)?,
            Op::ImageQueryOrder => {
                let code = self.call_for("get_image_channel_order", target, operands, true)?;
                self.b.binary_imm(BinaryOp::Sub, code, FIRST_ORDER)
            }
            Op::ImageQueryFormat => {
                let code = self.call_for("get_image_channel_data_type", target, operands, true)?;
                self.b.binary_imm(BinaryOp::Sub, code, FIRST_CHANNEL_TYPE)
            }
            _ => return Ok(None),
        }))
    }

    fn sampled_image(&mut self, operands: &mut Operands) -> Result<[Typed; 2]> {
        let pair = self.operand(operands)?;
        let Kind::SampledImage(kind, mode) = pair.ty.kind else { refuse!("a sampled image is needed") };
        let parts = [(Ty::new(Kind::Image(kind, mode)), 0), (Ty::new(Kind::Sampler), SAMPLER_OFFSET)];
        Ok(parts.map(|(ty, offset)| Typed { value: self.part(pair, ty, offset), ty }))
    }

    /// `source` is the image and perhaps a sampler.
    fn read(&mut self, source: &[Typed], target: Target, operands: &mut Operands) -> Result<Value> {
        let place = self.operand(operands)?;
        let (suffix, level) = self.image_operands(target.ty, operands)?;
        let args = [source, &[self.coordinates(source[0], place)?], &level].concat();
        let colour = self.call(&format!("read_image{suffix}"), &args, true)?;
        Ok(self.padded(colour, target.ty.machine().lanes))
    }

    /// Gives the end of the function's name, and the operands that choose a level other than the first.
    fn image_operands(&mut self, colour: Ty, operands: &mut Operands) -> Result<(&'static str, Vec<Typed>)> {
        let mask = ImageOperands::from_bits_retain(operands.optional().unwrap_or(0));
        let hints = ImageOperands::SIGN_EXTEND | ImageOperands::ZERO_EXTEND | ImageOperands::NONTEMPORAL;
        if !(hints | ImageOperands::LOD | ImageOperands::GRAD).contains(mask) {
            refuse!("the device does not support the image operands {:#x}", mask.bits());
        }
        let mut level = self.remaining_operands(operands)?;
        level.retain(|operand| {
            mask.contains(ImageOperands::GRAD) || self.b.constant(operand.value) != Some(0)
        });
        let suffix = match colour.number()?.with_lanes(1) {
            Number::FLOAT => "f",
            Number::HALF => "h",
            _ if mask.contains(ImageOperands::SIGN_EXTEND) => "i",
            _ => "ui",
        };
        Ok((suffix, level))
    }

    /// Three coordinates come in a vector of four.
    fn coordinates(&mut self, image: Typed, place: Typed) -> Result<Typed> {
        self.with_lanes(place, axes(kind_of(image)?).len().next_power_of_two() as u8)
    }

    fn with_lanes(&mut self, vector: Typed, lanes: u8) -> Result<Typed> {
        let number = vector.ty.number()?.with_lanes(lanes);
        Ok(Typed::number(self.padded(vector.value, lanes.into()), number))
    }

    fn sizes(&mut self, target: Target, operands: &mut Operands) -> Result<Value> {
        let image = self.operand(operands)?;
        let level = if operands.is_empty() { self.uint_constant(0) } else { self.operand(operands)? };
        let level = self.integer(level, Type::I32, false)?;
        let (level, mut sizes) = (self.b.binary_imm(BinaryOp::And, level, 31), Vec::new());
        for &axis in axes(kind_of(image)?) {
            let mut size = self.call(&format!("get_image_{axis}"), &[image], true)?;
            if axis != "array_size" && self.b.constant(level) != Some(0) {
                let halved = self.b.lshr(size, level);
                size = self.b.binary_imm(BinaryOp::UMax, halved, 1);
            }
            sizes.push(self.b.resize(size, target.ty.machine(), false));
        }
        Ok(self.b.vector(&sizes))
    }
}
