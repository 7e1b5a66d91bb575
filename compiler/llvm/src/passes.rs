//! The pipelines. Each is short and hand-picked, since LLVM's own take several times as long.
//!
//! `instcombine` without `no-verify-fixpoint`, `licm` outside `loop-mssa`, and `unify-loop-exits` on a `switch`
//! are fatal errors.

use std::ffi::CStr;

use crate::Effort;

/// LLVM's command line. It reaches only our own copy of LLVM.
pub const TUNING: &[&CStr] = &[
    c"ferrocl",
    // Peeling and jump threading copy code, which masked control flow then runs twice.
    c"-unroll-peel-max-count=0",
    c"-simplifycfg-max-small-block-size=0",
    c"-unroll-threshold=200",
    c"-pragma-unroll-threshold=6000",
    // LLVM 22's loop vectoriser gets some run-time checks wrong (issue 215690), so it takes only loops that need none.
    c"-vectorize-scev-check-threshold=0",
    c"-runtime-memory-check-threshold=0",
    c"-vectorize-memory-check-threshold=0",
    // The processors reorder instructions themselves.
    c"-disable-post-ra",
    // Strength reduction gains vector loops nothing. It took an eighth of a compile, and is quadratic in the loops.
    c"-disable-lsr",
    // The scheduler otherwise relates every pair among a thousand memory accesses.
    c"-dag-maps-huge-region=96",
];

const SHAPE_LOOPS: &str = "loop-simplify,unify-loop-exits,loop-simplify,lcssa";
const COMBINE: &str = "instcombine<no-verify-fixpoint>";

/// Inlines, and puts the code into SSA form.
pub fn scalar_start(has_calls: bool, keeps_calls: bool) -> String {
    let inline = if has_calls { "function(sroa,early-cse,simplifycfg),always-inline," } else { "" };
    let describe = if keeps_calls { ",cgscc(function-attrs)" } else { "" };
    format!("{inline}function(sroa,early-cse,simplifycfg,{COMBINE}){describe}")
}

/// Optimises, and leaves control flow in the shape that `simplify` promises.
///
/// There is no `indvars`: it widens counters and turns `<` into `!=`, which hides their ranges.
pub fn scalar_finish(has_loops: bool) -> String {
    if !has_loops {
        return format!("function(sroa,early-cse<memssa>,dse,simplifycfg,{COMBINE},lower-switch)");
    }
    format!(
        "function(simplifycfg,loop-mssa(loop-rotate,licm),simplifycfg,loop(loop-deletion,loop-unroll-full),\
         sroa,gvn<no-pre>,{COMBINE},loop-mssa(licm),early-cse,dse,adce,simplifycfg,\
         lower-switch,{SHAPE_LOOPS})"
    )
}

/// Only what the promised shape needs.
pub fn scalar_for_debugging() -> String {
    format!("always-inline,function(mem2reg,mergereturn,lower-switch,{SHAPE_LOOPS})")
}

/// Gives each loop one entry. `fix-irreducible` drops operands of phis when a branch has one edge that it
/// redirects and one that it leaves, so it must see no phi.
pub fn make_reducible() -> String {
    format!("function(reg2mem,fix-irreducible,mem2reg,{SHAPE_LOOPS})")
}

pub fn vector(effort: Effort, one_by_one: bool) -> String {
    // No `instcombine` may follow, since it moves masked loads past stores.
    let own_loops =
        if one_by_one { "loop-simplify,lcssa,loop(indvars),loop-vectorize,early-cse," } else { "" };
    match effort {
        Effort::Debug => "function(dce)".into(),
        Effort::Quick => "function(mem2reg,early-cse,simplifycfg,loop-mssa(licm),adce)".into(),
        Effort::Thorough => format!(
            "function(sroa,early-cse<memssa>,simplifycfg,{COMBINE},loop-mssa(licm),gvn<no-pre>,dse,{COMBINE},\
             {own_loops}loop-mssa(licm),adce,simplifycfg)"
        ),
    }
}
