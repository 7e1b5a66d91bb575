//! A short, seeded slice of the differential test, and the kernels that once failed it.

use ferrocl_fuzz::{Case, Settings, Tester, generate, shrink};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn tester() -> Tester {
    Tester { program: env!("CARGO_BIN_EXE_ferrocl-fuzz").into() }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Every run equals the evaluator's result, so width 1 and full width have the same bits too.
    #[test]
    fn generated_kernels_agree_with_the_evaluator(seed in any::<u32>().no_shrink()) {
        if let Err(failure) = tester().test(seed.into(), Settings::RUNS) {
            prop_assert!(false, "{failure}\nTo shrink it: make fuzz ARGS='--seed {seed} --count 1'");
        }
    }
}

#[test]
fn kernels_that_once_failed_pass() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/regressions")).unwrap();
    let mut failures = String::new();
    for file in folder.map(|entry| entry.unwrap().path()) {
        for settings in Settings::for_kept_kernel(&std::fs::read_to_string(&file).unwrap()) {
            if let Err(failure) = tester().run_file(&file, &settings) {
                failures += &format!("{}: {failure}\n", file.display());
            }
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn a_wrong_result_is_noticed() {
    let text = Case::new(&generate(1)).unwrap().to_string();
    let altered: Case = text.replace("hash = 1;", "hash = 2;").parse().unwrap();
    let failure = tester().run(&altered, &Settings::default()).unwrap_err();
    assert!(failure.output.contains("words differ"), "{failure}");
}

#[test]
fn shrinking_leaves_little_but_the_cause() {
    let has_barrier = |case: &Case| case.to_string().contains("barrier(");
    let program = (0..).map(generate).find(|program| has_barrier(&Case::new(program).unwrap())).unwrap();
    let text = shrink(program, has_barrier).to_string();
    assert!(text.contains("barrier(") && text.matches(';').count() <= 2, "{text}");
}
