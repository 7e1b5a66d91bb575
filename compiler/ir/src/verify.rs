//! Checks that a function is well formed, so that LLVM never sees one that is not.

use cranelift_entity::SecondaryMap;

use crate::cfg::Cfg;
use crate::{AtomicOp, BinaryOp, Block, CastOp, Function, Module, Op, Terminator, Type, UnaryOp, Value};

impl Module {
    pub fn verify(&self) -> Result<(), String> {
        let mut defined = self.functions.values().filter(|function| !function.is_declaration());
        defined.try_for_each(|f| verify(self, f).map_err(|fault| format!("in `{}`: {fault}", f.name)))
    }
}

fn verify(module: &Module, f: &Function) -> Result<(), String> {
    let cfg = Cfg::new(f);
    let mut defined_in: SecondaryMap<Value, Option<Block>> = SecondaryMap::new();
    let available = |defined_in: &SecondaryMap<Value, Option<Block>>, value: Value, at: Block| {
        f[value].op.is_floating() || defined_in[value].is_some_and(|home| cfg.dominates(home, at))
    };
    for &block in &cfg.order {
        let phis = f.phis(block).count();
        for (position, &value) in f[block].insts.iter().enumerate() {
            let inst = &f[value];
            if !is_well_typed(module, f, value) {
                let types: Vec<String> = inst.args.iter().map(|&arg| f[arg].ty.to_string()).collect();
                return Err(format!("{value}: {} = {:?} cannot take {types:?}", inst.ty, inst.op));
            }
            let misplaced = matches!(inst.op, Op::Phi(_))
                || !inst.args.iter().all(|&arg| available(&defined_in, arg, block));
            if position >= phis && misplaced {
                return Err(format!("{value} = {:?} is misplaced or comes before its operands", inst.op));
            }
            defined_in[value] = Some(block);
        }
        let terminator = &f[block].terminator;
        let operand = terminator.operand().map_or(Type::VOID, |value| f[value].ty);
        let well_typed = match terminator {
            Terminator::Branch(..) => operand == Type::BOOL,
            Terminator::Switch { .. } => operand.is_int() && !operand.is_vector(),
            Terminator::Return(_) => operand == f.returns,
            Terminator::Jump(_) | Terminator::Unreachable => true,
        };
        if !well_typed
            || !terminator.operand().is_none_or(|value| available(&defined_in, value, block))
            || terminator.successors().contains(&Function::ENTRY)
        {
            return Err(format!("{block} ends badly: {terminator:?}"));
        }
    }
    for &block in &cfg.order {
        for phi in f.phis(block) {
            let covers =
                |&from: &Block| f.incoming(phi, from).is_some_and(|v| available(&defined_in, v, from));
            if !cfg.predecessors[block].iter().all(covers) {
                return Err(format!("{phi} lacks a value for a predecessor of {block}"));
            }
        }
    }
    Ok(())
}

fn is_well_typed(module: &Module, f: &Function, value: Value) -> bool {
    const PTR: Type = Type::PTR;
    let inst = &f[value];
    let ty = inst.ty;
    let args: smallvec::SmallVec<[Type; 4]> = inst.args.iter().map(|&arg| f[arg].ty).collect();
    let is_index = |index: Type| index.is_int() && !index.is_vector();
    let class = |float: bool| if float { ty.is_float() } else { ty.is_int() };
    match (&inst.op, &args[..]) {
        (Op::Phi(from), _) => from.len() == args.len() && args.iter().all(|&arg| arg == ty),
        (Op::Get(variable), []) => f.variables[*variable] == ty,
        (Op::Set(variable), &[x]) => f.variables[*variable] == x,
        (Op::Unary(op), &[x]) => {
            use UnaryOp::*;
            x == ty
                && (*op == Freeze || class(matches!(op, FNeg | FAbs | Sqrt | Floor | Ceil | Trunc | Rint)))
        }
        (Op::Binary(op), &[x, y]) => {
            use BinaryOp::*;
            x == ty && y == ty && class(matches!(op, FAdd | FSub | FMul | FDiv | CopySign))
        }
        (Op::Ternary(op), _) => {
            args[..] == [ty; 3] && class(matches!(op, crate::TernaryOp::Fma | crate::TernaryOp::MulAdd))
        }
        (Op::ICmp(_), &[x, y]) => x == y && (x.is_int() || x.is_ptr()) && ty == x.as_mask(),
        (Op::FCmp(_), &[x, y]) => x == y && x.is_float() && ty == x.as_mask(),
        (Op::Select, &[c, x, y]) => x == ty && y == ty && (c == Type::BOOL || c == ty.as_mask()),
        (Op::Cast(op), &[x]) => can_cast(*op, x, ty),
        (Op::PtrAdd, &[p, offset]) => p == ty && ty.is_ptr() && offset == ty.as_int(),
        (Op::Splat, &[x]) => ty.is_vector() && x == ty.element(),
        (Op::Extract, &[x, index]) => x.is_vector() && ty == x.element() && is_index(index),
        (Op::Insert, &[x, lane, index]) => {
            x == ty && ty.is_vector() && lane == ty.element() && is_index(index)
        }
        (Op::Shuffle(picks), &[x, y]) => {
            let in_range = picks.iter().all(|&pick| pick == u32::MAX || pick < 2 * u32::from(x.lanes));
            x == y && x.is_vector() && ty.is_vector() && ty == x.with_lanes(picks.len() as u16) && in_range
        }
        (Op::Reduce(_), &[x]) => x.is_vector() && x.is_int() && ty == x.element(),
        (Op::Load(_), [PTR]) => ty != Type::VOID,
        (Op::Store(_), &[PTR, x]) => x != Type::VOID,
        (Op::MaskedLoad(_), &[PTR, mask]) => ty.is_vector() && mask == ty.as_mask(),
        (Op::MaskedStore(_), &[PTR, x, mask]) => x.is_vector() && mask == x.as_mask(),
        (Op::Gather { .. }, &[PTR, at, mask]) => at.is_int() && mask == at.as_mask() && mask == ty.as_mask(),
        (Op::Scatter { .. }, &[PTR, at, x, mask]) => {
            at.is_int() && mask == at.as_mask() && mask == x.as_mask()
        }
        (Op::Copy { .. }, [PTR, PTR, Type::I64]) | (Op::Fill { .. }, [PTR, Type::I8, Type::I64]) => true,
        (Op::Atomic { op, .. }, [PTR, rest @ ..]) => match op {
            AtomicOp::Load => rest.is_empty(),
            AtomicOp::Store => rest.len() == 1,
            AtomicOp::CompareExchange => rest == [ty; 2] && ty.is_int(),
            AtomicOp::Exchange => rest == [ty],
            _ => rest == [ty] && class(matches!(op, AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax)),
        },
        (Op::Call(callee), _) => module.functions.get(*callee).is_some_and(|callee| {
            callee.returns == ty && callee.params.iter().map(|&p| callee[p].ty).eq(args.iter().copied())
        }),
        (Op::Builtin(call), _) => {
            let expected = call.signature.params.iter().chain([&call.signature.returns]);
            expected.map(|t| t.machine().scalar).eq(args.iter().chain([&ty]).map(|t| t.scalar))
        }
        (Op::Describe(_) | Op::Claim, [PTR]) => true,
        (Op::Host(_), _) => args.iter().all(|arg| !arg.is_vector()),
        (Op::Alloca { .. } | Op::Fence { .. } | Op::Barrier(_) | Op::Query(_), [])
        | (Op::Intrinsic(_), _) => true,
        _ => false,
    }
}

fn can_cast(op: CastOp, from: Type, to: Type) -> bool {
    let (ints, floats) = (from.is_int() && to.is_int(), from.is_float() && to.is_float());
    let total = |ty: Type| u32::from(ty.bits()) * u32::from(ty.lanes);
    match op {
        CastOp::Bitcast => total(from) == total(to) && !from.is_ptr() && !to.is_ptr(),
        _ if from.lanes != to.lanes => false,
        CastOp::Trunc => ints && to.bits() < from.bits(),
        CastOp::ZExt | CastOp::SExt => ints && to.bits() > from.bits(),
        CastOp::FpTrunc => floats && to.bits() < from.bits(),
        CastOp::FpExt => floats && to.bits() > from.bits(),
        CastOp::FpToSi | CastOp::FpToUi => from.is_float() && to.is_int() && from.bits().min(to.bits()) >= 32,
        CastOp::SiToFp | CastOp::UiToFp => from.is_int() && to.is_float(),
        CastOp::PtrToInt => from.is_ptr() && to.is_int(),
        CastOp::IntToPtr => from.is_int() && to.is_ptr(),
    }
}
