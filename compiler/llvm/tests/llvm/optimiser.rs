//! What `simplify` may and may not do, and how failures come back.

use ferrocl_abi::isa::Isa;
use ferrocl_ir::{BinaryOp, Builder, Function, Module, Op, Query, Scope, Terminator, Type};
use ferrocl_llvm::{Assumptions, LoadedObject, Options};

use crate::{Code, entry, module, options, simplified};

fn count(module: &Module, wanted: impl Fn(&Op) -> bool) -> usize {
    let f = &module.functions[entry()];
    f.insts().filter(|&value| wanted(&f[value].op)).count()
}

#[test]
fn a_barrier_orders_even_disjoint_memory() {
    let source = module(|b, [out, shared, _]| {
        let before = b.load(Type::I32, shared, 4);
        b.store(out, before, 4);
        let again = b.load(Type::I32, shared, 4);
        b.emit(Op::Barrier(Scope::WorkGroup), Type::VOID, &[]);
        let after = b.load(Type::I32, shared, 4);
        let sum = b.add(again, after);
        b.store(out, sum, 4);
    });
    let assume = Assumptions { disjoint_params: vec![0, 1], ..Assumptions::default() };
    let result = ferrocl_llvm::simplify(&source, entry(), &assume, &options(Isa::host())).unwrap();
    assert_eq!(count(&result, |op| matches!(op, Op::Load(_))), 2);
    assert_eq!(count(&result, |op| matches!(op, Op::Store(_))), 2);
}

#[test]
fn bounds_on_queries_fold_arithmetic() {
    let source = module(|b, [out, ..]| {
        let id = b.query(Query::LocalId(0));
        let row = b.binary_imm(BinaryOp::UDiv, id, 64);
        b.store(out, row, 8);
    });
    let assume = Assumptions { query_bounds: vec![(Query::LocalId(0), 64)], ..Assumptions::default() };
    let result = ferrocl_llvm::simplify(&source, entry(), &assume, &options(Isa::host())).unwrap();
    assert_eq!(count(&result, |op| matches!(op, Op::Query(_))), 0);
}

#[test]
fn small_arrays_and_callees_dissolve() {
    let mut square = Function::new("square", &[Type::I64], Type::I64);
    let mut b = Builder::new(&mut square);
    let product = b.mul(b.params[0], b.params[0]);
    b.terminate(Terminator::Return(Some(product)));
    let mut source = module(|b, [out, input, _]| {
        let (array, x) = (b.alloca(512, 8), b.load(Type::I64, input, 8));
        let [start, end, step] = [0, 512, 8].map(|bytes| b.int(Type::I64, bytes));
        b.for_range(start, end, step, |b, offset| {
            let (at, sum) = (b.ptr_add(array, offset), b.add(x, offset));
            let squared = b.emit(Op::Call(ferrocl_ir::FuncId::from_u32(1)), Type::I64, &[sum]);
            b.store(at, squared, 8);
        });
        let last = b.ptr_offset(array, 504);
        let last = b.load(Type::I64, last, 8);
        b.store(out, last, 8);
    });
    source.functions.push(square);
    let result = simplified(&source);
    assert_eq!(count(&result, |op| matches!(op, Op::Alloca { .. } | Op::Call(_))), 0);
    let mut answer = 0u64;
    Code::new(&result, &options(Isa::host())).run(&mut answer, &6u64, &());
    assert_eq!(answer, 510 * 510);
}

#[test]
fn a_switch_of_cheap_cases_leaves_no_branch() {
    let result = simplified(&module(|b, [out, input, _]| {
        let (x, after) = (b.load(Type::I32, input, 4), b.new_block());
        let (value, chosen) = (b.binary_imm(BinaryOp::And, x, 3), b.variable(x));
        let cases: Vec<_> = (1..4).map(|case| (case, b.new_block())).collect();
        b.terminate(Terminator::Switch { value, cases: cases.clone(), default: after });
        for (case, block) in cases {
            b.block = block;
            let shifted = b.binary_imm(BinaryOp::LShr, x, 8 * case as i64);
            b.set(chosen, shifted);
            b.jump(after);
        }
        b.block = after;
        let chosen = b.get(chosen);
        b.store(out, chosen, 4);
    }));
    assert_eq!(ferrocl_ir::cfg::reverse_post_order(&result.functions[entry()]).len(), 1, "{result}");
    let code = Code::new(&result, &options(Isa::host()));
    for x in 0x1234_5678..0x1234_567Cu32 {
        let mut answer = 0u32;
        code.run(&mut answer, &x, &());
        assert_eq!(answer, x >> (8 * (x & 3)));
    }
}

#[test]
fn source_lines_survive() {
    let mut source = module(|b, [out, input, _]| {
        b.loc = ferrocl_ir::Loc { file: 1, line: 12, column: 3 };
        let x = b.load(Type::I32, input, 4);
        b.store(out, x, 4);
    });
    source.files = vec!["main.cl".into(), "part.h".into()];
    let options = Options { locations: true, ..options(Isa::host()) };
    let result = ferrocl_llvm::simplify(&source, entry(), &Assumptions::default(), &options).unwrap();
    let f = &result.functions[entry()];
    assert_eq!(
        f.insts().map(|value| (f[value].loc.file, f[value].loc.line)).collect::<Vec<_>>(),
        [(1, 12); 2]
    );
    let mut copy = 0;
    Code::new(&result, &options).run(&mut copy, &5, &());
    assert_eq!(copy, 5);
}

#[test]
fn a_fatal_error_of_llvm_is_only_an_error() {
    let source = module(|b, [out, ..]| {
        let x = b.load(Type::F32.with_lanes(4), out, 4);
        let estimate = b.emit(Op::Intrinsic("llvm.x86.xop.vfrcz.ps".into()), b.ty(x), &[x]);
        b.store(out, estimate, 4);
    });
    let error = ferrocl_llvm::compile(&source, &options(Isa::Sse)).unwrap_err();
    assert!(error.0.contains("Cannot select"), "{error}");
    assert!(ferrocl_llvm::compile(&module(|_, _| {}), &options(Isa::Sse)).is_ok());
}

#[test]
fn a_cut_object_is_refused() {
    let object = ferrocl_llvm::compile(&module(|_, _| {}), &options(Isa::Sse)).unwrap();
    assert!(LoadedObject::load(&object[..object.len() / 2], &|_| None).is_err());
}
