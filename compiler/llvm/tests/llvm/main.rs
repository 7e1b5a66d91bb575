//! Builds small functions, sends them through LLVM and runs them.

mod arithmetic;
mod control;
mod masked;
mod masks;
mod optimiser;

use ferrocl_abi::isa::Isa;
use ferrocl_ir::{Builder, FuncId, Function, Linkage, Module, Terminator, Type, Value};
use ferrocl_llvm::{Assumptions, Effort, LoadedObject, Options};

fn entry() -> FuncId {
    FuncId::from_u32(0)
}

fn options(isa: Isa) -> Options<'static> {
    Options { isa, effort: Effort::Quick, locations: false, one_by_one: false, dump: None }
}

fn isas() -> impl Iterator<Item = Isa> {
    [Isa::Sse, Isa::Avx2, Isa::Avx512].into_iter().filter(|&isa| isa <= Isa::host())
}

/// A module whose first function takes three pointers.
fn module(body: impl FnOnce(&mut Builder, [Value; 3])) -> Module {
    let mut function = Function::new("entry", &[Type::PTR; 3], Type::VOID);
    function.linkage = Linkage::Export;
    let params = std::array::from_fn(|i| function.params[i]);
    let mut b = Builder::new(&mut function);
    body(&mut b, params);
    b.terminate(Terminator::Return(None));
    let mut module = Module::default();
    module.functions.push(function);
    module
}

fn simplified(module: &Module) -> Module {
    let result =
        ferrocl_llvm::simplify(module, entry(), &Assumptions::default(), &options(Isa::host())).unwrap();
    result.verify().unwrap();
    result
}

struct Code(LoadedObject);

impl Code {
    fn new(module: &Module, options: &Options) -> Code {
        Code(LoadedObject::load(&ferrocl_llvm::compile(module, options).unwrap(), &|_| None).unwrap())
    }

    fn run<A, B, C>(&self, first: *mut A, second: *const B, third: *const C) {
        type Entry<A, B, C> = extern "C" fn(*mut A, *const B, *const C);
        // SAFETY: `module` gives the function this type, and each test passes the memory that its body touches.
        let entry = unsafe { std::mem::transmute::<usize, Entry<A, B, C>>(self.0.address("entry").unwrap()) };
        entry(first, second, third);
    }
}
