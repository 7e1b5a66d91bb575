//! Addresses as sums, so that accesses a constant distance apart can be told.

use cranelift_entity::EntitySet;
use ferrocl_ir::{BinaryOp, CastOp, Flags, Function, Op, Type, Value};
use smallvec::SmallVec;

/// The sum of each value times its factor, and `constant`.
#[derive(Clone, Debug, Default)]
pub struct Sum {
    pub terms: Terms,
    pub constant: i64,
}

pub type Terms = SmallVec<[(Value, i64); 4]>;

impl Sum {
    /// In a small object only the low 32 bits of an address matter, so changes of width are seen through.
    pub fn of(f: &Function, pointer: Value, small: bool) -> Sum {
        let mut sum = Sum::default();
        sum.add(f, pointer, 1, small, 10);
        sum.terms.sort_unstable();
        if small {
            sum.constant = i64::from(sum.constant as i32);
        }
        sum
    }

    fn add(&mut self, f: &Function, value: Value, factor: i64, small: bool, depth: u32) {
        let inst = &f[value];
        let constant = inst.args.get(1).and_then(|&arg| f.signed_constant(arg));
        let mut add = |index: usize, factor: i64| self.add(f, inst.args[index], factor, small, depth - 1);
        let is_sum = matches!(inst.op, Op::PtrAdd | Op::Binary(BinaryOp::Add))
            || (inst.op == Op::Binary(BinaryOp::Or) && inst.flags.contains(Flags::DISJOINT));
        match (&inst.op, constant) {
            (&Op::Const(bits), _) => {
                self.constant = self.constant.wrapping_add(inst.ty.sign_extend(bits).wrapping_mul(factor));
            }
            _ if depth == 0 => self.add_term(value, factor),
            _ if is_sum => (0..2).for_each(|index| add(index, factor)),
            (Op::Binary(BinaryOp::Sub), _) => {
                add(0, factor);
                add(1, factor.wrapping_neg());
            }
            (Op::Binary(BinaryOp::Mul), Some(by)) => add(0, factor.wrapping_mul(by)),
            (Op::Binary(BinaryOp::Shl), Some(by @ 0..32)) => add(0, factor.wrapping_shl(by as u32)),
            (Op::Binary(BinaryOp::And), Some(mask)) if small && mask as i32 == -1 => add(0, factor),
            (Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt), _)
                if small && f[inst.args[0]].ty.bits() >= 32 =>
            {
                add(0, factor);
            }
            _ => self.add_term(value, factor),
        }
    }

    fn add_term(&mut self, value: Value, factor: i64) {
        match self.terms.iter_mut().find(|term| term.0 == value) {
            Some(term) => term.1 = term.1.wrapping_add(factor),
            None => self.terms.push((value, factor)),
        }
    }
}

/// The pointer that `pointer` was reached from by additions, and the offsets added.
pub fn split_root(f: &Function, mut pointer: Value) -> (Value, SmallVec<[Value; 4]>) {
    let mut offsets = SmallVec::new();
    while f[pointer].op == Op::PtrAdd {
        offsets.push(f[pointer].args[1]);
        pointer = f[pointer].args[0];
    }
    (pointer, offsets)
}

/// The values that a function computes its addresses from.
pub fn ingredients(f: &Function) -> EntitySet<Value> {
    let is_access = |value: &Value| matches!(f[*value].op, Op::Load(_) | Op::Store(_) | Op::Atomic { .. });
    let mut work: Vec<Value> = f.insts().filter(is_access).map(|access| f[access].args[0]).collect();
    let mut found = EntitySet::new();
    while let Some(value) = work.pop() {
        if found.insert(value) && !is_access(&value) {
            work.extend(f[value].args.iter().filter(|&&arg| f[arg].ty != Type::BOOL));
        }
    }
    found
}
