//! Passes an image's first level as kernel parameters, so that its pixels are a buffer like any other and no
//! store can seem to change its size.

use std::mem::offset_of;

use ferrocl_abi::image::{ImageDescriptor, ImageLevel};
use ferrocl_ir::{Function, Op, Type, Value};
use ferrocl_workgroup::{BufferFacts, Param, ParamKind};

use crate::facts::{ArgFacts, Facts};

/// An image in the argument block: its descriptor's address, then a copy of its first level.
pub const ARGUMENT_BYTES: usize = LEVEL_START + size_of::<ImageLevel>();
const LEVEL_START: usize = size_of::<usize>();

pub fn write_argument(slot: &mut [u8], image: &ImageDescriptor) {
    let level = &image.levels[0];
    let mut put = |offset: usize, bytes: &[u8]| slot[offset..][..bytes.len()].copy_from_slice(bytes);
    put(0, &std::ptr::from_ref(image).expose_provenance().to_ne_bytes());
    put(LEVEL_START + offset_of!(ImageLevel, pixels), &level.pixels.to_ne_bytes());
    put(LEVEL_START + offset_of!(ImageLevel, row_pitch), &level.row_pitch.to_ne_bytes());
    put(LEVEL_START + offset_of!(ImageLevel, slice_pitch), &level.slice_pitch.to_ne_bytes());
    put(LEVEL_START + offset_of!(ImageLevel, size), bytemuck::cast_slice(&level.size));
}

/// Turns the loads from first levels into new parameters, and describes those in `params`.
pub fn lift_levels(kernel: &mut Function, facts: &Facts, params: &mut Vec<Param>) {
    // The image's parameter, the field's offset in the level, and the type of the load.
    let mut lifted: Vec<((usize, u32, Type), Value)> = Vec::new();
    kernel.rewrite(|b, value| {
        let (image, offset) = level_field(b, value)?;
        let (ArgFacts::Image(..), field) = (facts.args.get(image)?, (image, offset, b.ty(value))) else {
            return None;
        };
        let known = lifted.iter().find(|entry| entry.0 == field).map(|entry| entry.1);
        Some(known.unwrap_or_else(|| {
            let param = b.add_param(field.2);
            lifted.push((field, param));
            param
        }))
    });
    kernel.remove_dead_code();
    for ((image, offset, ty), _) in lifted {
        let kind = match facts.args[image] {
            ArgFacts::Image(_, pixels) if ty.is_ptr() => {
                // Through its descriptor, the kernel has another way to the same pixels.
                let has_other_way =
                    kernel.insts().any(|value| kernel[value].args.contains(&kernel.params[image]));
                ParamKind::Buffer(BufferFacts { disjoint: pixels.disjoint && !has_other_way, ..pixels })
            }
            _ => ParamKind::Value,
        };
        params.push(Param { offset: params[image].offset + LEVEL_START as u32 + offset, kind });
    }
}

/// For a load from what would be a first level: the parameter that it goes through, and the offset in the level.
fn level_field(f: &Function, load: Value) -> Option<(usize, u32)> {
    let Op::Load(_) = f[load].op else { return None };
    let (Op::PtrAdd, &[base, offset]) = (&f[f[load].args[0]].op, &f[f[load].args[0]].args[..]) else {
        return None;
    };
    let Op::Param(index) = f[base].op else { return None };
    let offset = (f.constant(offset)? as usize).checked_sub(offset_of!(ImageDescriptor, levels))?;
    (offset < size_of::<ImageLevel>()).then_some((index as usize, offset as u32))
}
