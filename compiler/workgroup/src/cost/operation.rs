//! What one operation costs.

use cranelift_entity::SecondaryMap;
use ferrocl_abi::isa::Isa;
use ferrocl_ir::builtin::Stage;
use ferrocl_ir::{BinaryOp, FuncId, Op, Type, UnaryOp, Value};

use super::{BUILTIN_SIZE, Estimator};
use crate::KERNEL;
use crate::analysis::groups::{Group, Pattern};
use crate::analysis::shape::Lanes;
use crate::analysis::table::Table;

impl Estimator<'_> {
    /// The cycles that one copy keeps the processor busy, and its latency.
    pub(super) fn operation(
        &self,
        value: Value,
        group: Option<&Group>,
        sizes: &SecondaryMap<FuncId, usize>,
    ) -> (f32, f32) {
        use BinaryOp::*;
        let (analysis, f) = (self.analysis, self.analysis.function);
        let (inst, width) = (&f[value], f32::from(analysis.tile.width));
        let has_vectors = inst.ty.is_vector() || inst.args.iter().any(|&arg| f[arg].ty.is_vector());
        let is_scalar = analysis.shape(value).lanes != Lanes::Varying && !has_vectors;
        let is_shared = |index: usize| analysis.shape(inst.args[index]).lanes == Lanes::Uniform;
        let widest = inst
            .args
            .iter()
            .map(|&arg| f[arg].ty)
            .chain([inst.ty])
            .max_by_key(|ty| ty.bytes())
            .unwrap_or(inst.ty);
        let registers = if is_scalar { 1.0 } else { self.registers(widest) };
        let unit = if is_scalar && !inst.ty.is_float() {
            0.2
        } else {
            registers * if inst.ty.is_float() { 0.4 } else { 0.3 }
        };
        let lanes = if is_scalar { 1.0 } else { width };
        match &inst.op {
            Op::Phi(_) | Op::Query(_) | Op::Alloca { .. } | Op::Unary(UnaryOp::Freeze) | Op::Fence { .. } => {
                (0.0, 0.0)
            }
            Op::PtrAdd => (0.1, 0.0),
            Op::Cast(_) if widest == Type::I64 && inst.ty.is_int() => (0.1, 0.0),
            Op::Load(_) | Op::Store(_) if is_shared(0) => (0.4 * registers, 5.0),
            Op::Load(_) | Op::Store(_) => group.map_or((0.0, 8.0), |group| {
                let (cycles, latency) = self.access(group);
                (cycles * self.crowding(group), latency)
            }),
            Op::Atomic { .. } => {
                let each = if self.provenance.class(KERNEL, inst.args[0]).is_unshared() { 2.0 } else { 15.0 };
                let (merged, spread) = (each + 2.0 * width.log2(), analysis.shape(inst.args[0]).spread);
                let share = spread.copies(analysis.tile) as f32 / analysis.tile.vectors() as f32;
                if width == 1.0 {
                    (each - 1.0, each)
                } else if is_shared(0) {
                    (1.0 + merged * share, each)
                } else {
                    (each * width, each)
                }
            }
            Op::Barrier(_) => (if self.suspends { 4.0 } else { 0.0 }, 0.0),
            &Op::Call(callee) => (sizes[callee] as f32 * if width > 1.0 { 0.6 } else { 0.3 }, 0.0),
            Op::Host(_) | Op::Copy { .. } | Op::Fill { .. } => (30.0 * lanes, 0.0),
            Op::Builtin(call) if call.stage == Stage::CrossLane => (4.0, 12.0),
            Op::Builtin(_) => (BUILTIN_SIZE as f32 * unit, 2.0 * BUILTIN_SIZE as f32),
            Op::Binary(FDiv) | Op::Unary(UnaryOp::Sqrt) => {
                (if is_scalar { 3.0 } else { 6.0 * registers }, 14.0)
            }
            Op::Binary(UDiv | SDiv | URem | SRem) if f.constant(inst.args[1]).is_some() => (6.0 * unit, 8.0),
            Op::Binary(UDiv | SDiv | URem | SRem) => (if is_scalar { 7.0 } else { 12.0 * registers }, 20.0),
            Op::Ternary(_) if inst.ty.is_int() && !is_scalar && self.setup.isa < Isa::Avx512 => {
                (3.0 * unit, 3.0)
            }
            // A mask that covers several registers is joined from parts, or split into them.
            Op::ICmp(_) | Op::FCmp(_) | Op::Select if self.setup.isa == Isa::Avx512 && registers > 1.0 => {
                (unit + 0.5 * (registers - 1.0), 5.0)
            }
            Op::Extract | Op::Insert => (1.0, 3.0),
            Op::Cast(_) if registers > 2.0 => (2.0 * unit, 4.0),
            Op::Binary(Mul) => (1.5 * unit, 4.0),
            _ if inst.ty.is_float() && inst.op != Op::Select => (unit, 4.0),
            _ => (unit, if is_scalar { 1.0 } else { 2.0 }),
        }
    }

    /// How much an access suffers from the number of places in memory that the tile follows at once.
    fn crowding(&self, group: &Group) -> f32 {
        let (analysis, tile) = (self.analysis, self.analysis.tile);
        let pointer = analysis.function[group.leader.0].args[0];
        let (shape, class) = (analysis.shape(pointer), self.provenance.class(KERNEL, pointer));
        let places = match group.pattern(shape.lanes.affine().map(|affine| affine.stride)) {
            _ if class.is_unshared() || group.is_crosswise(analysis) => 1.0,
            Pattern::Scattered if shape.lanes != Lanes::Varying => {
                (shape.spread.copies(tile) * usize::from(tile.width)) as f32 / 16.0
            }
            _ if shape.spread.rows => 2.0 * f32::from(tile.rows),
            _ => 1.0,
        };
        // Lanes that are whole pages apart compete for one set of the cache.
        let collides =
            shape.lanes.affine().is_some_and(|affine| affine.stride != 0 && affine.stride % 2048 == 0);
        (1.0 + 0.2 * places.max(1.0).log2())
            * if collides && !group.is_crosswise(analysis) { 1.5 } else { 1.0 }
    }

    fn table(&self, group: &Group) -> Option<Table> {
        let load = &self.analysis.function[group.leader.0];
        let Op::Load(access) = load.op else { return None };
        let class = self.provenance.class(KERNEL, load.args[0]);
        Table::of(class, self.module, self.setup, load.ty, access, group.members.len())
    }

    fn access(&self, group: &Group) -> (f32, f32) {
        let (analysis, f) = (self.analysis, self.analysis.function);
        let (leader, width) = (group.leader.0, f32::from(analysis.tile.width));
        let affine = analysis.shape(f[leader].args[0]).lanes.affine();
        let (registers, used) =
            (self.registers(Type::int(8 * group.field_bytes as u16)), group.members.len() as f32);
        let (whole, single) = if group.is_store { (1.3, 2.2) } else { (1.0, 1.4) };
        let pieces = (group.fields as f32 * group.field_bytes as f32 / 16.0).ceil().min(used);
        let by_record = pieces * width * whole + used * registers;
        match group.pattern(affine.map(|affine| affine.stride)) {
            _ if group.is_crosswise(analysis) => {
                let rows = f32::from(analysis.tile.rows);
                // A lane that takes a whole cache line at once has it fetched only once.
                let lines = 2.0 * width / (rows * group.field_bytes as f32 / 64.0).min(1.0) / 16.0;
                (
                    (rows * group.field_bytes as f32 / 16.0).ceil() * width * whole / rows
                        + registers
                        + lines,
                    20.0,
                )
            }
            Pattern::Uniform => (used, 8.0),
            Pattern::Strided(pitch) => {
                let pitch = pitch.abs() as f32;
                let shuffled = registers * pitch * (whole + 0.5 * pitch.log2());
                (
                    if self.setup.isa < Isa::Avx512 && pitch >= 4.0 && group.field_bytes >= 4 {
                        by_record
                    } else {
                        shuffled
                    },
                    8.0,
                )
            }
            Pattern::Scattered if let Some(table) = self.table(group) => {
                (used * self.registers(table.unit) * (1.0 + table.permutations() as f32), 12.0)
            }
            Pattern::Scattered if used == 1.0 => {
                (single * width * if group.field_bytes < 4 { 1.3 } else { 1.0 }, 20.0 + width)
            }
            Pattern::Scattered => (by_record + if affine.is_some() { 0.0 } else { width }, 20.0 + width),
        }
    }
}
