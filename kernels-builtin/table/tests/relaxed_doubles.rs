//! The relaxed-maths options leave the geometric functions of doubles their whole range.

use ferrocl_abi::isa::Isa;
use ferrocl_ir::builtin::Environment;
use ferrocl_ir::source::Number;
use ferrocl_ir::{Builder, Function, Linkage, MathMode, Module, Op, Terminator, Type};
use ferrocl_llvm::{Effort, LoadedObject, Options};

const ISA: Isa = Isa::Sse;

/// A function that applies the relaxed `name` to the `double2` in memory, and stores the result over it.
fn module(name: &str) -> Module {
    let point = Number::DOUBLE.with_lanes(2);
    let overloads = ferrocl_builtins::overloads(name).unwrap();
    let signature = overloads.iter().find(|signature| signature.params[0].number() == Some(point)).unwrap();
    let (mut module, mut function) = (Module::default(), Function::new(name, &[Type::PTR], Type::VOID));
    function.linkage = Linkage::Export;
    let mut b = Builder::new(&mut function);
    let memory = b.params[0];
    let (operand, mode) = (b.load(point.machine(), memory, 8), MathMode { relaxed: true, finite: false });
    let result = ferrocl_builtins::call(&mut b, name, signature, mode, &[operand]);
    b.store(memory, result, 8);
    b.terminate(Terminator::Return(None));
    while function.insts().any(|value| matches!(function[value].op, Op::Builtin(_))) {
        function.rewrite(|b, value| {
            let inst = b[value].clone();
            let Op::Builtin(call) = &inst.op else { return None };
            let globals = &mut module.globals;
            let mut environment =
                Environment { isa: ISA, sub_group_size: 16, globals, active: None, image: None };
            Some(ferrocl_builtins::expand(b, call, &inst.args, &mut environment))
        });
    }
    module.functions.push(function);
    module
}

fn apply(name: &str, mut point: [f64; 2]) -> [f64; 2] {
    let options =
        Options { isa: ISA, effort: Effort::Quick, locations: false, one_by_one: false, dump: None };
    let object = ferrocl_llvm::compile(&module(name), &options).unwrap();
    let code = LoadedObject::load(&object, &|_| None).unwrap();
    // SAFETY: `module` gives the function this type, and `code` outlives the call.
    let entry =
        unsafe { std::mem::transmute::<usize, extern "C" fn(&mut [f64; 2])>(code.address(name).unwrap()) };
    entry(&mut point);
    point
}

#[test]
fn squares_that_overflow_or_underflow_do_no_harm() {
    for scale in [2f64.powi(700), 2f64.powi(-700)] {
        assert_eq!(apply("length", [3.0 * scale, 4.0 * scale])[0], 5.0 * scale);
        assert_eq!(apply("normalize", [0.0, -scale]), [0.0, -1.0]);
    }
}
