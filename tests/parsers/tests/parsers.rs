//! A short seeded slice of the fuzzing, and the inputs that once showed a fault.

use std::fs;
use std::path::Path;

use ferrocl_parser_fuzz::PARSERS;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

fn seeds(parser: &str) -> Vec<Vec<u8>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds").join(parser);
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|item| item.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}

#[test]
fn seeds_and_their_mutants_are_refused_or_sound() {
    for (name, check) in PARSERS {
        let seeds = seeds(name);
        seeds.iter().for_each(|seed| check(seed));
        let config = Config {
            cases: 300,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        };
        let edits = prop::collection::vec(any::<(Index, Index)>(), 1..4);
        let outcome =
            TestRunner::new(config).run(&(prop::sample::select(seeds), edits), |(mut input, edits)| {
                for (to, from) in edits {
                    *to.get_mut(&mut input) = *from.get(&input);
                }
                check(&input);
                Ok(())
            });
        outcome.unwrap_or_else(|failure| panic!("{name}: {failure}"));
    }
}
