//! Splits vector types into their components, and leaves memory accesses only the machine's own sizes.

use ferrocl_ir::{
    Access, Block, Builder, CastOp, Function, IntPredicate, Module, Op, Terminator, Type, Value,
};
use rustc_hash::FxHashMap;

use super::pieces::{align_at, load_pieces, recut, store_pieces};

pub fn scalarise(module: &mut Module) {
    for (id, f) in module.functions.iter_mut() {
        let mut splitter = Splitter { parts: FxHashMap::default(), phis: Vec::new() };
        if id != crate::KERNEL {
            splitter.split_signature(f);
        }
        splitter.run(f);
    }
}

/// The type in which memory of the type `ty` is accessed.
fn piece_of(ty: Type) -> Type {
    if matches!(ty.bits(), 8 | 16 | 32 | 64) {
        ty.element()
    } else {
        Type::int(8 * align_at(8, ty.bytes()) as u16)
    }
}

/// What a vector of this type is returned as, through memory.
const RETURN_ACCESS: Access = Access::aligned(8);

struct Splitter {
    parts: FxHashMap<Value, Vec<Value>>,
    /// Each new phi, with the old one and the lane that it stands for.
    phis: Vec<(Value, Value, usize)>,
}

impl Splitter {
    fn split_signature(&mut self, f: &mut Function) {
        for old in std::mem::take(&mut f.params) {
            let ty = f[old].ty;
            if ty.is_vector() {
                f[old].op = Op::Undef;
                self.parts.insert(old, (0..ty.lanes).map(|_| f.add_param(ty.element())).collect());
            } else {
                f[old].op = Op::Param(f.params.len() as u32);
                f.params.push(old);
            }
        }
        if f.returns.is_vector() {
            f.returns = Type::VOID;
            let result = f.add_param(Type::PTR);
            for block in f.blocks.keys().collect::<Vec<Block>>() {
                if let Terminator::Return(Some(value)) = f[block].terminator {
                    let mut b = Builder { function: f, block, loc: Default::default() };
                    b.store(result, value, RETURN_ACCESS.align);
                    b.terminate(Terminator::Return(None));
                }
            }
        }
    }

    fn run(&mut self, f: &mut Function) {
        // A kernel's vector parameters are uniform, so they stay whole and are taken apart once.
        let vectors: Vec<Value> = f.params.iter().copied().filter(|&param| f[param].ty.is_vector()).collect();
        f.rewrite(|b, value| {
            if b.block == Function::ENTRY && !vectors.iter().all(|param| self.parts.contains_key(param)) {
                self.parts.extend(vectors.iter().map(|&param| (param, b.components(param))));
            }
            self.split(b, value)
        });
        let mut b = Builder::new(f);
        for (phi, old, lane) in std::mem::take(&mut self.phis) {
            // `rewrite` has brought the new phi's blocks up to date, and there is one for each old operand.
            b[phi].args = b[old].args.clone().into_iter().map(|arg| self.lanes(&mut b, arg)[lane]).collect();
        }
        f.rewrite(|b, value| {
            (b[value].op == Op::Splat && !b.ty(value).is_vector()).then(|| b[value].args[0])
        });
        f.remove_dead_code();
    }

    fn lanes(&self, b: &mut Builder, value: Value) -> Vec<Value> {
        let ty = b.ty(value);
        match self.parts.get(&value) {
            Some(parts) => parts.clone(),
            None if b[value].op == Op::Undef => vec![b.undef(ty.element()); ty.lanes.into()],
            None => b.components(value),
        }
    }

    fn split(&mut self, b: &mut Builder, value: Value) -> Option<Value> {
        let inst = &b[value];
        let accessed = matches!(inst.op, Op::Load(_) | Op::Store(_))
            .then(|| crate::analysis::groups::accessed_type(b, value));
        let has_vectors = inst.ty.is_vector() || inst.args.iter().any(|&arg| b.ty(arg).is_vector());
        if !has_vectors && accessed.is_none_or(|ty| piece_of(ty) == ty) {
            return None;
        }
        let inst = inst.clone();
        let (element, count) = (inst.ty.element(), usize::from(inst.ty.lanes));
        let parts = if let Op::Phi(_) = inst.op {
            let blank = vec![b.undef(element); inst.args.len()];
            let phis: Vec<Value> = (0..count).map(|_| b.emit(inst.op.clone(), element, &blank)).collect();
            self.phis.extend(phis.iter().enumerate().map(|(lane, &phi)| (phi, value, lane)));
            phis
        } else {
            let args: Vec<Vec<Value>> = inst.args.iter().map(|&arg| self.lanes(b, arg)).collect();
            split_operation(b, &inst, &args, accessed)
        };
        if inst.ty.is_vector() {
            self.parts.insert(value, parts);
            // Its users find it by its old name, so it stays until dead code is removed.
            if !matches!(inst.op, Op::Phi(_)) {
                (b[value].op, b[value].args) = (Op::Shuffle(Box::default()), Default::default());
            }
            return None;
        }
        // A part that is already in `parts` must not be renamed, so the replacement is a copy of it.
        Some(match parts.first() {
            Some(&part) => b.emit(Op::Splat, inst.ty, &[part]),
            None => b.undef(Type::VOID),
        })
    }
}

fn split_operation(
    b: &mut Builder,
    inst: &ferrocl_ir::Inst,
    args: &[Vec<Value>],
    accessed: Option<Type>,
) -> Vec<Value> {
    let (element, count) = (inst.ty.element(), usize::from(inst.ty.lanes));
    let at = |pointer: Value| move |b: &mut Builder, offset: u32| b.ptr_offset(pointer, offset.into());
    let is_lane = |b: &mut Builder, index: Value, lane: usize| match b.constant(index) {
        Some(index) => b.int(Type::BOOL, i64::from(index == lane as u64)),
        None => {
            let index = b.resize(index, Type::I32, false);
            b.icmp_imm(IntPredicate::Eq, index, lane as i64)
        }
    };
    match (&inst.op, accessed) {
        (&Op::Load(access), Some(ty)) => load_pieces(b, ty, piece_of(ty), access, at(args[0][0])),
        (&Op::Store(access), Some(ty)) => {
            store_pieces(b, &args[1], piece_of(ty), access, at(args[0][0]));
            Vec::new()
        }
        (Op::Call(_), _) if inst.ty.is_vector() => {
            let result = b.alloca(inst.ty.bytes().into(), RETURN_ACCESS.align);
            b.emit(inst.op.clone(), Type::VOID, &[args.concat(), vec![result]].concat());
            load_pieces(b, inst.ty, piece_of(inst.ty), RETURN_ACCESS, at(result))
        }
        (Op::Call(_), _) => {
            let result = b.emit(inst.op.clone(), inst.ty, &args.concat());
            if inst.ty == Type::VOID { Vec::new() } else { vec![result] }
        }
        (Op::Cast(CastOp::Bitcast), _) => recut(b, &args[0], element),
        (Op::Splat, _) => vec![args[0][0]; count],
        (Op::Extract, _) => vec![args[0].iter().enumerate().fold(args[0][0], |chosen, (lane, &part)| {
            let hit = is_lane(b, args[1][0], lane);
            b.select(hit, part, chosen)
        })],
        (Op::Insert, _) => (0..count)
            .map(|lane| {
                let hit = is_lane(b, args[2][0], lane);
                b.select(hit, args[1][0], args[0][lane])
            })
            .collect(),
        (Op::Shuffle(picks), _) => {
            let both = args.concat();
            picks
                .iter()
                .map(|&pick| both.get(pick as usize).copied().unwrap_or_else(|| b.undef(element)))
                .collect()
        }
        (&Op::Reduce(op), _) => {
            args[0].iter().copied().reduce(|x, y| b.binary(op, x, y)).into_iter().collect()
        }
        (op, _) => (0..count)
            .map(|lane| {
                let operands: Vec<Value> = args.iter().map(|arg| arg[lane % arg.len()]).collect();
                let part = b.emit(op.clone(), element, &operands);
                b[part].flags = inst.flags;
                part
            })
            .collect(),
    }
}
