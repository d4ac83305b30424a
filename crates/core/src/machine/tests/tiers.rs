//! The fast tier against the general one, on generated IR.
//!
//! Each program runs in the general tier alone, which defines what it means, and with the fast tier
//! taking all that it can, with and without compiled code. All must leave the same memory, counts and ending.

use klee_memory::ObjectKind;

use super::Fixture;
use super::generator::generate;
use crate::config::{Checks, Config, Semantics};
use crate::machine::{fast, frames, instructions};
use crate::oracle::EvaluatingOracle;
use crate::stop::Stop;

const PROGRAMS: u64 = 150;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Tier {
    General,
    Fast,
    Compiled,
}

#[derive(Debug, PartialEq)]
struct Outcome {
    ending: String,
    instructions: u64,
    edges: Vec<u64>,
    /// Each byte with its marks, as text, since the terms of two runs are never equal.
    globals: Vec<String>,
}

/// Runs the module, and gives its outcome and how many steps the general tier took.
fn run(module: &str, semantics: &Semantics, tier: Tier) -> (Outcome, u64) {
    let mut config = Config {
        semantics: semantics.clone(),
        ..Config::default()
    };
    config.debug.compiles_at_once = tier == Tier::Compiled;
    let mut fixture = Fixture::new(module, config);
    let terms = fixture.image.algebra.terms.clone();
    let oracle = &mut EvaluatingOracle::new(&terms);
    let (mut state, mut steps) = (fixture.start(oracle), 0);
    let (mut machine, code) = fixture.machine(oracle, &mut state);
    let stop = loop {
        if tier != Tier::General {
            let used = fast::run(&mut machine, code, u64::MAX, u64::MAX);
            frames::count_instructions(&mut machine, used);
        }
        steps += 1;
        if let Err(stop) = instructions::step(&mut machine) {
            break stop;
        }
    };
    let globals = state
        .process
        .memory
        .live_objects()
        .filter(|it| matches!(it.kind, ObjectKind::Global(_)));
    let algebra = &fixture.image.algebra;
    let bytes = globals.flat_map(|it| (0..it.capacity).map(|at| it.contents.load(algebra, at, 1)));
    let outcome = Outcome {
        ending: match stop {
            Stop::Fault(fault) => format!("{} at {:?}", fault.message, state.pc()),
            other => format!("{other:?}"),
        },
        instructions: state.process.instructions,
        edges: fixture
            .local
            .counters
            .edges
            .iter()
            .map(|edge| edge.taken)
            .collect(),
        globals: bytes.map(|byte| format!("{byte:?}")).collect(),
    };
    (outcome, steps)
}

#[test]
fn the_fast_tier_does_what_the_general_one_does() {
    let all_checks = Semantics {
        checks: Checks::ALL,
        ..Semantics::default()
    };
    let modes = [Semantics::default(), all_checks, Semantics::compatible()];
    let (mut general_steps, mut left_steps, mut exits) = (0, 0, 0);
    for (seed, semantics) in (0..PROGRAMS).zip(modes.iter().cycle()) {
        let module = generate(seed);
        let (expected, all) = run(&module, semantics, Tier::General);
        for tier in [Tier::Fast, Tier::Compiled] {
            let (found, left) = run(&module, semantics, tier);
            assert_eq!(found, expected, "{tier:?}, seed {seed}:\n{module}");
            (general_steps, left_steps) = (general_steps + all, left_steps + left);
        }
        exits += u64::from(expected.ending == "Exit");
    }
    // Otherwise the comparison would say little.
    assert!(
        4 * left_steps < general_steps,
        "{left_steps} of {general_steps} steps were not fast"
    );
    assert!(
        (PROGRAMS / 2..PROGRAMS).contains(&exits),
        "{exits} programs had no fault"
    );
}
