//! LLVM's process-wide state, and the fence that keeps its failures from the host.

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::sync::{Mutex, Once, OnceLock, PoisonError};

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use ferrocl_abi::float_mode::DefaultFloatMode;
use ferrocl_abi::isa::Isa;
use inkwell::OptimizationLevel;
use inkwell::llvm_sys::{error_handling, support, target};
use inkwell::targets::{CodeModel, RelocMode, Target, TargetMachine, TargetTriple};

use crate::Error;

/// Some of LLVM's analyses recurse along chains of instructions. Only the pages that they touch cost memory.
const STACK_BYTES: usize = 256 << 20;

fn initialise() {
    static DONE: Once = Once::new();
    DONE.call_once(|| {
        let arguments: Vec<*const c_char> = crate::passes::TUNING.iter().map(|text| text.as_ptr()).collect();
        // SAFETY: this runs once, before any other use of LLVM, and the strings are static.
        unsafe {
            error_handling::LLVMInstallFatalErrorHandler(Some(leave_on_fatal_error));
            target::LLVMInitializeX86TargetInfo();
            target::LLVMInitializeX86Target();
            target::LLVMInitializeX86TargetMC();
            target::LLVMInitializeX86AsmPrinter();
            support::LLVMParseCommandLineOptions(arguments.len() as i32, arguments.as_ptr(), c"".as_ptr());
        }
    });
}

/// LLVM's name for this processor. Code is tuned for it, but uses only the instructions of its `Isa`.
pub fn host_cpu() -> &'static str {
    static NAME: OnceLock<String> = OnceLock::new();
    NAME.get_or_init(|| TargetMachine::get_host_cpu_name().to_string())
}

thread_local! {
    static WAY_OUT: Cell<*const Yielder<(), String>> = const { Cell::new(std::ptr::null()) };
}

/// LLVM ends the process if this returns, so it switches back to the caller of `contain` for good.
extern "C" fn leave_on_fatal_error(reason: *const c_char) {
    // SAFETY: LLVM passes a C string, and `WAY_OUT` is set only while its coroutine runs on this thread.
    unsafe {
        if let Some(way_out) = WAY_OUT.get().as_ref() {
            way_out.suspend(CStr::from_ptr(reason).to_string_lossy().into_owned());
        }
    }
}

/// Runs `work` on a large stack in the default floating-point mode, and turns LLVM's fatal errors into values.
pub fn contain<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    let stack =
        DefaultStack::new(STACK_BYTES).map_err(|error| Error(format!("no stack to compile on: {error}")))?;
    // LLVM folds some constants with the processor's own arithmetic.
    let _mode = DefaultFloatMode::enter();
    let mut result = None;
    let body = |way_out: &Yielder<(), String>, ()| {
        WAY_OUT.set(way_out);
        initialise();
        result = Some(work());
    };
    // SAFETY: the coroutine is finished or abandoned before the borrows of `body` end.
    let mut coroutine = unsafe { Coroutine::with_stack_unchecked(stack, body) };
    let outcome = coroutine.resume(());
    WAY_OUT.set(std::ptr::null());
    if let CoroutineResult::Yield(reason) = outcome {
        // LLVM's frames cannot be unwound, and what they own may be half changed: leak all of it.
        std::mem::forget(coroutine);
        return Err(Error(format!("LLVM gave up: {reason}")));
    }
    drop(coroutine);
    result.unwrap_or_else(|| Err(Error("the compiler did not finish".into())))
}

/// A target machine keeps the tables of its subtarget, which take longer to build than a small kernel.
pub struct Machine {
    kind: (Isa, OptimizationLevel),
    pub target: TargetMachine,
}

// SAFETY: a target machine is tied to no thread, and the pool hands each to one user at a time.
unsafe impl Send for Machine {}

static IDLE: Mutex<Vec<Machine>> = Mutex::new(Vec::new());

impl Machine {
    pub fn take(isa: Isa, optimises: bool) -> Result<Machine, Error> {
        let kind = (isa, if optimises { OptimizationLevel::Default } else { OptimizationLevel::None });
        let mut idle = IDLE.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(position) = idle.iter().position(|machine| machine.kind == kind) {
            return Ok(idle.swap_remove(position));
        }
        drop(idle);
        let level = match isa {
            Isa::Sse => "x86-64-v2",
            Isa::Avx2 => "x86-64-v3",
            Isa::Avx512 => "x86-64-v4",
        };
        let triple = TargetTriple::create("x86_64-unknown-linux-gnu");
        let x86 = Target::from_triple(&triple).map_err(|error| Error(error.to_string()))?;
        // A processor with AVX2 either has `prefetchw` or ignores it.
        let names = isa.extras().into_iter().chain((isa >= Isa::Avx2).then_some("prfchw"));
        // LLVM's own vectoriser thinks gathers quicker than they are. Ours names the instructions.
        let names = names.chain(["prefer-no-gather", "prefer-no-scatter"]);
        let extras: Vec<String> = names.map(|name| format!("+{name}")).collect();
        x86.create_target_machine(&triple, level, &extras.join(","), kind.1, RelocMode::PIC, CodeModel::Small)
            .map(|target| Machine { kind, target })
            .ok_or_else(|| Error(format!("LLVM has no target for {level}")))
    }

    pub fn give_back(self) {
        IDLE.lock().unwrap_or_else(PoisonError::into_inner).push(self);
    }
}
