//! Gathers and scatters.
//!
//! These name x86's instructions, because LLVM's generic form keeps 32-bit offsets only while a fragile pattern
//! survives every pass. Where there is no instruction, lanes go one by one and without branches.

use ferrocl_abi::isa::Isa;
use ferrocl_ir::{Access, Type};

use super::{Body, Exporter};
use crate::raw::{Opcode, Val};

/// The addresses `base + offsets * scale` where `mask` is set.
#[derive(Clone, Copy)]
pub(super) struct Lanes<'c> {
    pub base: Val<'c>,
    pub offsets: Val<'c>,
    /// The type of `offsets`.
    pub index: Type,
    pub scale: u8,
    pub mask: Val<'c>,
    pub access: Access,
}

impl<'a, 'c> Exporter<'a, 'c> {
    /// How many lanes one instruction takes, if instructions can do the whole job.
    fn lanes_per_instruction(&self, lanes: &Lanes, ty: Type, least_isa: Isa) -> Option<u16> {
        let (isa, sizes) = (self.options.isa, [ty.bits(), lanes.index.bits()]);
        let count = ty.lanes.min(isa.vector_bytes() as u16 * 8 / sizes[0].max(sizes[1]));
        let fits = isa >= least_isa
            && sizes.iter().all(|bits| matches!(bits, 32 | 64))
            && matches!(lanes.scale, 1 | 2 | 4 | 8)
            && ty.lanes.is_power_of_two();
        (fits && count >= 4).then_some(count)
    }

    /// The type in which the instruction moves `ty`, and the instruction's name.
    fn instruction_for(&self, verb: &str, ty: Type, index: Type) -> (Type, String) {
        let data = if ty.is_ptr() { ty.as_int() } else { ty };
        let width = ty.lanes * ty.bits().max(index.bits());
        let kind = usize::from(data.is_int()) * 2 + usize::from(ty.bits() == 64);
        let (offset, small_offset) = if index.bits() == 32 { ("d", "siv") } else { ("q", "div") };
        let name = if self.options.isa == Isa::Avx2 {
            let suffix = if width == 256 { ".256" } else { "" };
            format!("avx2.gather.{offset}.{}{suffix}", ["ps", "pd", "d", "q"][kind])
        } else if width == 512 {
            format!("avx512.mask.{verb}.{offset}{}.512", ["ps", "pd", "pi", "pq"][kind])
        } else {
            let verb = if verb == "gather" { "gather3" } else { verb };
            format!(
                "avx512.mask.{verb}{small_offset}{}.{}",
                width / ty.bits(),
                ["sf", "df", "si", "di"][kind]
            )
        };
        (data, format!("llvm.x86.{name}"))
    }

    fn slice(&self, vector: Val<'c>, start: u16, count: u16, total: u16) -> Val<'c> {
        if count == total {
            vector
        } else {
            self.unit.shuffle(vector, vector, (start..start + count).map(u32::from))
        }
    }

    pub(super) fn gather(&self, body: &mut Body<'a, 'c>, lanes: Lanes<'c>, ty: Type) -> Val<'c> {
        let unit = self.unit;
        let Some(count) = self.lanes_per_instruction(&lanes, ty, Isa::Avx2) else {
            let addresses = self.addresses(body, &lanes, ty);
            let loaded = (0..).zip(addresses).fold(unit.poison(ty), |vector, (lane, address)| {
                let value = self.load(ty.element(), address, lanes.access);
                if ty.is_vector() {
                    unit.insert(vector, value, unit.constant(Type::I32, lane))
                } else {
                    value
                }
            });
            return unit.select(lanes.mask, loaded, unit.constant(ty, 0));
        };
        let (data, name) = self.instruction_for("gather", ty.with_lanes(count), lanes.index);
        let piece = |start| {
            let [offsets, mask] =
                [lanes.offsets, lanes.mask].map(|all| self.slice(all, start, count, ty.lanes));
            let (mask, scale) = if self.options.isa == Isa::Avx2 {
                (
                    unit.cast(Opcode::LLVMBitCast, unit.cast(Opcode::LLVMSExt, mask, data.as_int()), data),
                    Type::I8,
                )
            } else {
                (mask, Type::I32)
            };
            let scale = unit.constant(scale, lanes.scale.into());
            unit.call_named(&name, data, &[unit.constant(data, 0), lanes.base, offsets, mask, scale])
        };
        let mut pieces: Vec<Val> = (0..ty.lanes).step_by(count.into()).map(piece).collect();
        while pieces.len() > 1 {
            let joined = 2 * u32::from(ty.lanes) / pieces.len() as u32;
            pieces = pieces.chunks(2).map(|pair| unit.shuffle(pair[0], pair[1], 0..joined)).collect();
        }
        if ty.is_ptr() { unit.cast(Opcode::LLVMIntToPtr, pieces[0], ty) } else { pieces[0] }
    }

    pub(super) fn scatter(
        &self,
        body: &mut Body<'a, 'c>,
        lanes: Lanes<'c>,
        value: Val<'c>,
        ty: Type,
    ) -> Val<'c> {
        let unit = self.unit;
        let Some(count) = self.lanes_per_instruction(&lanes, ty, Isa::Avx512) else {
            for (lane, address) in (0..).zip(self.addresses(body, &lanes, ty)) {
                self.store(address, self.lane(value, ty, lane), lanes.access);
            }
            return value;
        };
        let (_, name) = self.instruction_for("scatter", ty.with_lanes(count), lanes.index);
        let value = if ty.is_ptr() { unit.cast(Opcode::LLVMPtrToInt, value, ty.as_int()) } else { value };
        for start in (0..ty.lanes).step_by(count.into()) {
            let [mask, offsets, value] =
                [lanes.mask, lanes.offsets, value].map(|all| self.slice(all, start, count, ty.lanes));
            let scale = unit.constant(Type::I32, lanes.scale.into());
            unit.call_named(&name, Type::VOID, &[lanes.base, mask, offsets, value, scale]);
        }
        value
    }

    fn lane(&self, vector: Val<'c>, ty: Type, lane: u16) -> Val<'c> {
        if ty.is_vector() {
            self.unit.extract(vector, self.unit.constant(Type::I32, lane.into()))
        } else {
            vector
        }
    }

    /// Each lane's address, or that of a scratch slot for a lane that is off.
    fn addresses(&self, body: &mut Body<'a, 'c>, lanes: &Lanes<'c>, ty: Type) -> Vec<Val<'c>> {
        let unit = self.unit;
        let (base, offsets, scale) = (lanes.base, lanes.offsets, lanes.scale);
        if lanes.mask == unit.constant(ty.as_mask(), 1) {
            return (0..ty.lanes)
                .map(|lane| unit.offset(base, self.lane(offsets, ty, lane), scale))
                .collect();
        }
        let scratch =
            body.scratch.filter(|_| ty.bits() <= 64 && lanes.access.align <= 16).unwrap_or_else(|| {
                let scratch = self.alloca(body, unit.bytes_type(ty.element().bytes().max(8).into()));
                scratch.set_align(lanes.access.align.max(16));
                scratch
            });
        body.scratch = Some(scratch);
        let spare = if ty.is_vector() { self.splat(scratch, ty.with_element(Type::PTR)) } else { scratch };
        let all = unit.select(lanes.mask, unit.offset(base, offsets, scale), spare);
        (0..ty.lanes).map(|lane| self.lane(all, ty, lane)).collect()
    }
}
