//! The block reads and writes of `cl_intel_subgroups`: a sub-group moves rows of words, one word each.

use std::mem::offset_of;

use ferrocl_abi::image::{ImageDescriptor, ImageLevel};
use ferrocl_ir::source::{AccessMode, AddressSpace, ImageKind, Number, SourceType};
use ferrocl_ir::{BinaryOp, Builder, IntPredicate, Query, Type, Value};

use super::size;
use crate::arithmetic::{element_address, load_field, shift_right};
use crate::definition::{Definition, Site, parse_width, signature};

const WORD: u32 = 4;
const COORDINATE: Number = Number::INT.with_lanes(2);

pub fn define(name: &str) -> Option<Definition> {
    let name = name.strip_prefix("intel_sub_group_block_")?;
    let rows = |digits| parse_width(digits).filter(|rows| matches!(rows, 1 | 2 | 4 | 8));
    let buffer = SourceType::pointer(AddressSpace::Global, Number::UINT);
    let images = |mode| [mode, AccessMode::ReadWrite].map(|mode| SourceType::Image(ImageKind::D2, mode));
    if let Some(digits) = name.strip_prefix("read") {
        let data = Number::UINT.with_lanes(rows(digits)?);
        let of_images = images(AccessMode::ReadOnly).map(|image| signature!(image, COORDINATE => data));
        return Some(Definition::new(of_images.into_iter().chain([signature!(buffer => data)]), read));
    }
    let (data, void) = (Number::UINT.with_lanes(rows(name.strip_prefix("write")?)?), || SourceType::Void);
    let of_images = images(AccessMode::WriteOnly).map(|image| signature!(image, COORDINATE, data => void()));
    Some(Definition::procedure(of_images.into_iter().chain([signature!(buffer, data => void())]), write))
}

fn read(b: &mut Builder, site: &mut Site) -> Value {
    let words: Vec<Value> = (0..site.returns().lanes)
        .map(|row| match *site.args {
            [image, coordinate] => ImageWord::at(b, image, coordinate, row).read(b),
            _ => {
                let address = buffer_word(b, site, row);
                b.load(Type::I32, address, WORD)
            }
        })
        .collect();
    b.vector(&words)
}

fn write(b: &mut Builder, site: &mut Site) {
    for (row, word) in (0..).zip(b.components(site.args[site.args.len() - 1])) {
        if let [image, coordinate, _] = *site.args {
            ImageWord::at(b, image, coordinate, row).write(b, word);
        } else {
            let address = buffer_word(b, site, row);
            b.store(address, word, WORD);
        }
    }
}

fn buffer_word(b: &mut Builder, site: &Site, row: u16) -> Value {
    let lane = b.query(Query::SubGroupLane);
    let index = b.binary_imm(BinaryOp::Add, lane, (row * size(site)).into());
    element_address(b, site.args[0], index, WORD)
}

/// A work-item's word of an image, clamped to the edge as if each pixel were a word.
struct ImageWord {
    address: Value,
    is_inside: Value,
    /// The bytes from there to the end of the row: under a word only if pixels are smaller.
    room: Value,
}

impl ImageWord {
    fn at(b: &mut Builder, image: Value, coordinate: Value, row: u16) -> ImageWord {
        let level = b.ptr_offset(image, offset_of!(ImageDescriptor, levels) as i64);
        let pitch = load_field(b, Type::I64, level, offset_of!(ImageLevel, row_pitch));
        let pixels = load_field(b, Type::PTR, level, offset_of!(ImageLevel, pixels));
        let lane = b.query(Query::SubGroupLane);
        let steps = [b.binary_imm(BinaryOp::Mul, lane, WORD.into()), b.int(Type::I64, row.into())];
        let mut is_inside = b.int(Type::BOOL, 1);
        let [x, y] = [(0, WORD), (1, 1)].map(|(axis, unit)| {
            let size =
                load_field(b, Type::I32, level, offset_of!(ImageLevel, size) + axis * size_of::<u32>());
            let (size, start) = (b.resize(size, Type::I64, false), b.extract(coordinate, axis as u16));
            let (last, start) = (b.binary_imm(BinaryOp::Sub, size, 1), b.resize(start, Type::I64, true));
            let (last, wanted) = (b.binary_imm(BinaryOp::Mul, last, unit.into()), b.add(start, steps[axis]));
            let (fits, raised) =
                (b.icmp(IntPredicate::Ule, wanted, last), b.binary_imm(BinaryOp::SMax, wanted, 0));
            is_inside = b.and(is_inside, fits);
            b.binary(BinaryOp::SMin, raised, last)
        });
        let row_start = b.mul(y, pitch);
        let offset = b.add(row_start, x);
        ImageWord { address: b.ptr_add(pixels, offset), is_inside, room: b.sub(pitch, x) }
    }

    /// Runs `access` with the address, type and bit position of the word, or of each byte that the row has of it.
    fn pieces(&self, b: &mut Builder, access: impl Fn(&mut Builder, Value, Type, i64)) {
        let is_whole = b.icmp_imm(IntPredicate::Sge, self.room, WORD.into());
        b.if_then(is_whole, |b| access(b, self.address, Type::I32, 0));
        let is_cut = b.not(is_whole);
        b.if_then(is_cut, |b| {
            for byte in 0..i64::from(WORD) - 1 {
                let (exists, address) =
                    (b.icmp_imm(IntPredicate::Sgt, self.room, byte), b.ptr_offset(self.address, byte));
                b.if_then(exists, |b| access(b, address, Type::I8, 8 * byte));
            }
        });
    }

    fn read(&self, b: &mut Builder) -> Value {
        let zero = b.int(Type::I32, 0);
        let word = b.variable(zero);
        self.pieces(b, |b, address, ty, position| {
            let piece = b.load(ty, address, 1);
            let piece = b.resize(piece, Type::I32, false);
            let (earlier, placed) = (b.get(word), b.binary_imm(BinaryOp::Shl, piece, position));
            let joined = b.or(earlier, placed);
            b.set(word, joined);
        });
        b.get(word)
    }

    fn write(&self, b: &mut Builder, word: Value) {
        b.if_then(self.is_inside, |b| {
            self.pieces(b, |b, address, ty, position| {
                let piece = shift_right(b, word, position, false);
                let piece = b.resize(piece, ty, false);
                b.store(address, piece, 1);
            });
        });
    }
}
