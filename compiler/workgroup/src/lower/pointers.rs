//! Replaces vectors of pointers with vectors of integers. LLVM's optimiser confuses the former with scalars.

use cranelift_entity::EntitySet;
use ferrocl_ir::{BinaryOp, CastOp, Function, Op, Type};

pub fn as_integers(f: &mut Function) {
    let is_affected = |ty: Type| ty.is_ptr() && ty.is_vector();
    let mut changed = EntitySet::new();
    changed.extend(f.values.keys().filter(|&value| is_affected(f[value].ty)));
    let types = f
        .values
        .values_mut()
        .map(|inst| &mut inst.ty)
        .chain(f.variables.values_mut())
        .chain([&mut f.returns]);
    types.filter(|ty| is_affected(**ty)).for_each(|ty| *ty = ty.as_int());
    if changed.is_empty() {
        return;
    }
    f.rewrite(|b, value| {
        let (ty, args) = (b.ty(value), b[value].args.clone());
        match b[value].op {
            Op::PtrAdd if ty.is_vector() => b[value].op = Op::Binary(BinaryOp::Add),
            Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr) if ty.is_vector() => {
                return Some(b.resize(args[0], ty, false));
            }
            Op::Splat | Op::Insert if changed.contains(value) => {
                let scalar = usize::from(b[value].op == Op::Insert);
                b[value].args[scalar] = b.cast(CastOp::PtrToInt, args[scalar], Type::I64);
            }
            Op::Extract if ty.is_ptr() => {
                let address = b.emit(Op::Extract, Type::I64, &args);
                return Some(b.cast(CastOp::IntToPtr, address, ty));
            }
            _ => {}
        }
        None
    });
}
