//! Code for every instruction set compiles and links, whichever this processor has.

use ferrocl_abi::isa::Isa;
use ferrocl_ir::builtin::{Builtin, Environment, Stage};
use ferrocl_ir::{Builder, Function, Linkage, MathMode, Module, Terminator, Type};
use ferrocl_llvm::{Effort, LoadedObject, Options};

/// Between them they use every instruction that is particular to one set.
const FUNCTIONS: [&str; 6] = ["exp", "log", "rsqrt", "sin", "native_recip", "native_sqrt"];

/// A function that applies every late scalar overload of `name` to memory, at many widths.
fn module(name: &str, isa: Isa) -> Module {
    let (mut module, mut function) = (Module::default(), Function::new(name, &[Type::PTR], Type::VOID));
    function.linkage = Linkage::Export;
    let mut b = Builder::new(&mut function);
    let memory = b.params[0];
    for signature in ferrocl_maths::overloads(name).unwrap() {
        let (stage, element) = (ferrocl_maths::stage(name, &signature), signature.returns.machine());
        if stage != Stage::Late || element.is_vector() {
            continue;
        }
        let call = Builtin { name: name.into(), signature, mode: MathMode::default(), stage };
        for lanes in [1, 3, 8, 16, 32] {
            let globals = &mut module.globals;
            let mut environment = Environment { isa, sub_group_size: 16, globals, active: None, image: None };
            let operand = b.load(element.with_lanes(lanes), memory, 4);
            let result = ferrocl_maths::expand(&mut b, &call, &[operand], &mut environment);
            b.store(memory, result, 4);
        }
    }
    b.terminate(Terminator::Return(None));
    module.functions.push(function);
    module
}

#[test]
fn every_special_instruction_is_known_to_the_code_generator() {
    for isa in [Isa::Sse, Isa::Avx2, Isa::Avx512] {
        for name in FUNCTIONS {
            let options =
                Options { isa, effort: Effort::Quick, locations: false, one_by_one: false, dump: None };
            let object = ferrocl_llvm::compile(&module(name, isa), &options).unwrap();
            // A misspelt instruction would be an unresolved symbol.
            let resolve = |symbol: &str| ferrocl_maths::host_function(symbol).map(|host| (host.address)());
            assert!(LoadedObject::load(&object, &resolve).unwrap().address(name).is_ok(), "{name} {isa:?}");
        }
    }
}
