//! Gives masks whole lanes, on the instruction sets that have no mask registers.
//!
//! LLVM holds a vector of `i1` in the narrowest lanes that fill half a register, so it packs and unpacks the
//! mask at each use and on each edge. After the last pass, which would undo it, this moves all the logic on masks
//! to lanes of ones or zeros, and leaves a test of their sign beside each instruction that needs `i1`s.

use ferrocl_abi::isa::Isa;
use ferrocl_ir::Type;
use rustc_hash::FxHashMap;

use crate::loops::reverse_post_order;
use crate::raw::{Constant, IntCompare, Opcode, Shape, Unit, Val};

fn machine_type(value: Val) -> Option<Type> {
    if let Shape::Machine(ty) = value.ty().shape() { Some(ty) } else { None }
}

fn is_mask(value: Val) -> bool {
    machine_type(value).is_some_and(|ty| ty.is_vector() && ty.bits() == 1)
}

/// Whether it makes a mask of other masks.
fn is_logic(value: Val) -> bool {
    use Opcode::*;
    let combines = matches!(
        value.opcode(),
        Some(
            LLVMAnd
                | LLVMOr
                | LLVMXor
                | LLVMSelect
                | LLVMFreeze
                | LLVMPHI
                | LLVMShuffleVector
                | LLVMInsertElement
        )
    );
    combines && value.is_instruction() && is_mask(value)
}

pub fn widen<'c>(unit: &Unit<'c>, function: Val<'c>, isa: Isa) {
    let order = reverse_post_order(function);
    let touches_mask = |&instruction: &Val| is_mask(instruction) || instruction.operands().any(is_mask);
    let instructions: Vec<Val> =
        order.iter().flat_map(|block| block.instructions()).filter(touches_mask).collect();
    let Some(entry) = order.first().and_then(|entry| entry.instructions().next()) else { return };
    let mut widener = Widener { unit, isa, entry, widths: FxHashMap::default(), wide: FxHashMap::default() };
    let logic: Vec<Val> = instructions.iter().copied().filter(|&instruction| is_logic(instruction)).collect();
    // The second round lets a loop's phi see what the loop feeds back.
    for _ in 0..2 {
        (1..)
            .zip(&instructions)
            .for_each(|(position, &instruction)| widener.choose_width(position, instruction));
    }
    for &instruction in &instructions {
        if is_logic(instruction) {
            let wide = widener.logic(instruction);
            widener.wide.insert(instruction, wide);
        } else {
            widener.consumer(instruction);
        }
    }
    for &phi in logic.iter().filter(|value| value.opcode() == Some(Opcode::LLVMPHI)) {
        let mut given = FxHashMap::default();
        for (from, value) in phi.incoming() {
            let ty = widener.wide_type(phi);
            let value = *given.entry(from).or_insert_with(|| widener.resized(value, ty, from.terminator()));
            widener.wide[&phi].add_incoming(value, from);
        }
    }
    logic.into_iter().for_each(|old| old.replace(unit.poison(machine_type(old).unwrap_or(Type::BOOL))));
}

struct Widener<'a, 'c> {
    unit: &'a Unit<'c>,
    isa: Isa,
    entry: Val<'c>,
    /// For each mask, the position of the latest comparison that it comes from, and the bits of that one's lanes.
    widths: FxHashMap<Val<'c>, (usize, u16)>,
    wide: FxHashMap<Val<'c>, Val<'c>>,
}

impl<'c> Widener<'_, 'c> {
    fn choose_width(&mut self, position: usize, instruction: Val<'c>) {
        let width = match instruction.opcode() {
            Some(Opcode::LLVMICmp | Opcode::LLVMFCmp | Opcode::LLVMTrunc) => {
                machine_type(instruction.operand(0)).map(|ty| (position, ty.bits()))
            }
            _ if is_logic(instruction) => {
                instruction.operands().filter_map(|mask| self.widths.get(&mask)).max().copied()
            }
            _ => None,
        };
        self.widths.extend(width.map(|width| (instruction, width)));
    }

    /// Lanes are never so narrow that they leave a register part empty, unless that takes 64 bits.
    fn wide_type(&self, mask: Val<'c>) -> Type {
        let lanes = machine_type(mask).map_or(1, |ty| ty.lanes);
        let filling = (self.isa.vector_bytes() as u16 * 8 / lanes.next_power_of_two()).clamp(8, 32);
        let compared = self.widths.get(&mask).map_or(32, |width| width.1.next_power_of_two().min(64));
        Type::int(compared.max(filling)).with_lanes(lanes)
    }

    fn resize(&self, value: Val<'c>, to: Type) -> Val<'c> {
        match machine_type(value).map_or(0, Type::bits) {
            bits if bits == to.bits() => value,
            bits => {
                self.unit.cast(if bits < to.bits() { Opcode::LLVMSExt } else { Opcode::LLVMTrunc }, value, to)
            }
        }
    }

    /// The wide form of `mask` as a `ty`, with the builder left before `user`.
    fn resized(&mut self, mask: Val<'c>, ty: Type, user: Val<'c>) -> Val<'c> {
        let wide = match self.wide.get(&mask) {
            Some(&wide) => wide,
            None if matches!(mask.constant(), Constant::Undefined) || is_logic(mask) => {
                self.unit.constant(ty, 0)
            }
            None if mask.is_constant() => mask,
            None => {
                self.unit.go_before(if mask.is_instruction() { mask.next() } else { self.entry });
                let wide = self.resize(mask, self.wide_type(mask));
                *self.wide.entry(mask).or_insert(wide)
            }
        };
        self.unit.go_before(user);
        self.resize(wide, ty)
    }

    fn narrowed(&mut self, mask: Val<'c>, user: Val<'c>) -> Val<'c> {
        if mask.is_constant() || (mask.is_instruction() && !is_logic(mask) && mask.block() == user.block()) {
            return mask;
        }
        let ty = self.wide_type(mask);
        let wide = self.resized(mask, ty, user);
        self.unit.icmp(IntCompare::LLVMIntSLT, wide, self.unit.constant(ty, 0))
    }

    /// The machine has no poison, so a select of masks is plain logic and a freeze is nothing.
    fn logic(&mut self, old: Val<'c>) -> Val<'c> {
        use Opcode::*;
        let (unit, ty) = (self.unit, self.wide_type(old));
        let is_all = |index, bit| old.operand(index) == unit.constant(ty.as_mask(), bit);
        let binary = |widener: &mut Self, opcode, operands: [u32; 2]| {
            let [x, y] = operands.map(|index| widener.resized(old.operand(index), ty, old));
            unit.binary(opcode, x, y)
        };
        match old.opcode() {
            Some(LLVMPHI) => {
                unit.go_before(old);
                unit.phi(ty)
            }
            Some(LLVMSelect) if is_mask(old.operand(0)) && is_all(2, 0) => binary(self, LLVMAnd, [0, 1]),
            Some(LLVMSelect) if is_mask(old.operand(0)) && is_all(1, 1) => binary(self, LLVMOr, [0, 2]),
            Some(LLVMSelect) => {
                let condition = old.operand(0);
                let condition = if is_mask(condition) { self.narrowed(condition, old) } else { condition };
                let [then, otherwise] = [1, 2].map(|index| self.resized(old.operand(index), ty, old));
                unit.select(condition, then, otherwise)
            }
            Some(LLVMShuffleVector) => {
                let source = ty.with_lanes(self.wide_type(old.operand(0)).lanes);
                let [x, y] = [0, 1].map(|index| self.resized(old.operand(index), source, old));
                unit.shuffle(x, y, old.picks().map(|pick| if pick == u32::MAX { 0 } else { pick }))
            }
            Some(LLVMInsertElement) => {
                let vector = self.resized(old.operand(0), ty, old);
                unit.insert(vector, self.resize(old.operand(1), ty.element()), old.operand(2))
            }
            Some(opcode @ (LLVMAnd | LLVMOr | LLVMXor)) => binary(self, opcode, [0, 1]),
            _ => self.resized(old.operand(0), ty, old),
        }
    }

    fn consumer(&mut self, user: Val<'c>) {
        if let (Some(Opcode::LLVMSExt), Some(ty)) = (user.opcode(), machine_type(user)) {
            return user.replace_uses(self.resized(user.operand(0), ty, user));
        }
        for (index, mask) in (0..).zip(user.operands()).filter(|(_, operand)| is_mask(*operand)) {
            user.set_operand(index, self.narrowed(mask, user));
        }
    }
}
