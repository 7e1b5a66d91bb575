//! Turns the usual compare-and-swap loop that adds to a float into one atomic addition. As a loop it would
//! count as polling, and hold the whole kernel to width 1.

use ferrocl_ir::{AtomicOp, BinaryOp, Block, Builder, CastOp, Function, IntPredicate, Op, Terminator, Value};

struct Retry {
    swap: Value,
    /// Where the value that the swap expects comes from: a load, or the phi of the last swap's result.
    expected: Value,
    amount: Value,
    subtracts: bool,
    exit: Block,
}

pub fn replace(f: &mut Function) {
    for block in f.blocks.keys() {
        if let Some(retry) = Retry::find(f, block) {
            retry.replace(f, block);
        }
    }
}

fn uncast(f: &Function, mut value: Value) -> Value {
    while f[value].op == Op::Cast(CastOp::Bitcast) {
        value = f[value].args[0];
    }
    value
}

impl Retry {
    fn find(f: &Function, block: Block) -> Option<Retry> {
        let Terminator::Branch(condition, [yes, no]) = f[block].terminator else { return None };
        let exit = match f[condition].op {
            Op::ICmp(IntPredicate::Eq) if no == block => yes,
            Op::ICmp(IntPredicate::Ne) if yes == block => no,
            _ => return None,
        };
        let insts = &f[block].insts;
        let is_swap =
            |value: &&Value| matches!(f[**value].op, Op::Atomic { op: AtomicOp::CompareExchange, .. });
        let &swap = insts.iter().find(is_swap)?;
        let pointer = f[swap].args[0];
        let [expected, desired] = [1, 2].map(|index| uncast(f, f[swap].args[index]));
        let compared = [0, 1].map(|index| uncast(f, f[condition].args[index]));
        let operands: Vec<Value> = f[desired].args.iter().map(|&arg| uncast(f, arg)).collect();
        let (amount, subtracts) = match (&f[desired].op, &operands[..]) {
            (Op::Binary(BinaryOp::FAdd), &[x, _]) if x == expected => (f[desired].args[1], false),
            (Op::Binary(BinaryOp::FAdd), &[_, y]) if y == expected => (f[desired].args[0], false),
            (Op::Binary(BinaryOp::FSub), &[x, _]) if x == expected => (f[desired].args[1], true),
            _ => return None,
        };
        let is_fresh = match f[expected].op {
            Op::Load(_) | Op::Atomic { op: AtomicOp::Load, .. } => f[expected].args[0] == pointer,
            Op::Phi(_) => f.incoming(expected, block).is_some_and(|again| uncast(f, again) == swap),
            _ => false,
        };
        let belongs = |&value: &Value| {
            [swap, expected, desired, condition].contains(&value) || f[value].op == Op::Cast(CastOp::Bitcast)
        };
        let is_retry = is_fresh
            && exit != block
            && (compared == [swap, expected] || compared == [expected, swap])
            && [expected, desired].iter().all(|value| insts.contains(value))
            && ![pointer, amount].iter().any(|value| insts.contains(value))
            && insts.iter().all(belongs);
        (is_retry && !f[amount].ty.is_vector() && f[amount].ty.bits() >= 32).then_some(Retry {
            swap,
            expected,
            amount,
            subtracts,
            exit,
        })
    }

    /// The block's values become those of the round that succeeds.
    fn replace(self, f: &mut Function, block: Block) {
        let Op::Atomic { order, scope, .. } = f[self.swap].op else { return };
        let (rest, loc) = (std::mem::take(&mut f[block].insts), f[self.swap].loc);
        let mut b = Builder { function: f, block, loc };
        let amount = if self.subtracts { b.fneg(self.amount) } else { self.amount };
        let pointer = b[self.swap].args[0];
        let old = b.emit(Op::Atomic { op: AtomicOp::FAdd, order, scope }, b.ty(amount), &[pointer, amount]);
        let bits = b.bitcast(old, b.ty(old).as_int());
        for value in [self.swap, self.expected] {
            let from = if b.ty(value) == b.ty(old) { bits } else { old };
            (b[value].op, b[value].args) = (Op::Cast(CastOp::Bitcast), [from].into_iter().collect());
        }
        b[block].insts.extend(rest);
        b.jump(self.exit);
    }
}
