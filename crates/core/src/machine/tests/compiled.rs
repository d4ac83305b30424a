//! Compiled code against the general tier, on generated IR and on Csmith's programs.

use std::process::Command;

use klee_concrete::{Ending, Memory, Runner, Settings, Streams, System};
use klee_memory::Origin;

use super::Fixture;
use super::generator::generate;
use crate::config::Config;
use crate::image::Image;
use crate::machine::instructions;
use crate::oracle::EvaluatingOracle;
use crate::state::State;
use crate::stop::Stop;

const PROGRAMS: u64 = 400;
const FUEL: u32 = 1 << 24;

struct NoSystem;

impl System for NoSystem {
    fn call(&self, _: &str, _: &[u64], _: &mut Memory, _: bool) -> Option<u64> {
        None
    }
}

/// Gives the path, and why it has stopped unless it is still going after `steps`.
fn run_general_tier(fixture: &mut Fixture, steps: usize) -> (State, Option<Stop>) {
    let terms = fixture.image.algebra.terms.clone();
    let oracle = &mut EvaluatingOracle::new(&terms);
    let mut state = fixture.start(oracle);
    let (mut machine, _) = fixture.machine(oracle, &mut state);
    let stop = (0..steps).find_map(|_| instructions::step(&mut machine).err());
    (state, stop)
}

fn runner_for(image: &Image) -> Runner<'_> {
    let settings = Settings {
        memory_budget: 16 << 20,
        ..Settings::default()
    };
    Runner::new(&image.program, settings, &NoSystem).unwrap()
}

/// The bytes of a global on the path, and after the runner's last run.
fn values_of(name: &str, image: &Image, state: &State, runner: &Runner) -> [Vec<u8>; 2] {
    let mut globals = image.program.globals.iter_enumerated();
    let (id, global) = globals.find(|(_, global)| global.name == name).unwrap();
    let contents = &state.process.memory.object(Origin::of_global(id)).contents;
    let on_path = contents.image(&image.algebra, state.condition.model(), 0..global.size);
    let compiled = runner.memory().read(global.address, global.size).unwrap();
    [on_path.bytes, compiled.to_vec()]
}

#[test]
fn compiled_code_does_what_the_general_tier_does() {
    let mut exits = 0;
    for seed in 0..PROGRAMS {
        let module = generate(seed);
        let mut fixture = Fixture::new(&module, Config::default());
        let (state, stop) = run_general_tier(&mut fixture, usize::MAX);
        let has_exited = matches!(stop, Some(Stop::Exit));
        exits += u64::from(has_exited);

        let (program, mut runner) = (&fixture.image.program, runner_for(&fixture.image));
        // A traced run takes a step for each comparison, and each later run starts from a reset.
        for is_traced in [false, true, false] {
            let ending = runner.run(&mut Streams::new(), FUEL, is_traced);
            if !has_exited {
                assert!(
                    !runner.faults().is_empty(),
                    "seed {seed}: {stop:?}\n{module}"
                );
                continue;
            }
            assert_eq!(ending, Ending::Exit, "seed {seed}:\n{module}");
            for name in ["sum", "global"] {
                let [expected, found] = values_of(name, &fixture.image, &state, &runner);
                assert_eq!(found, expected, "seed {seed}: {name}\n{module}");
            }
            // These two are entered before the snapshot.
            let starting = [program.entry, program.function_named("main").unwrap()];
            let entries = starting.map(|it| program.functions[it].body.as_ref().unwrap().entry);
            let counts = runner.counted().iter().zip(runner.counters());
            let counts = counts.filter_map(|(counted, count)| Some((counted.edge()?, count)));
            for (edge, count) in counts.filter(|(edge, _)| !entries.contains(edge)) {
                let expected = fixture.local.counters.edges[edge.index()].taken;
                assert_eq!(*count, expected as u8, "seed {seed}: {edge:?}\n{module}");
            }
        }
    }
    assert!(
        (PROGRAMS / 2..PROGRAMS).contains(&exits),
        "{exits} programs had no fault"
    );
}

/// Gives the generated program an input to start from, and a place for its checksum.
const CSMITH_MAIN: &str = "
    #undef main
    int klee_int(const char *name);
    volatile uint64_t sum;
    void add_to_checksum(uint64_t value) { sum = (sum << 7 | sum >> 57) + value; }
    int main(void) { klee_int(0); return generated_main(); }";
const CSMITH_FLAGS: [&[&str]; 3] = [&["-O0"], &["-O2"], &["-O1", "-m32"]];
const CSMITH_PROGRAMS: u64 = 24;
/// A program that the general tier has not finished after this many steps is skipped.
const CSMITH_STEPS: usize = 400_000;

fn csmith_module(seed: u64, flags: &[&str]) -> String {
    let scratch = tempfile::tempdir().unwrap();
    let output_of = |command: &mut Command| {
        let output = command.current_dir(&scratch).output().unwrap();
        assert!(output.status.success(), "{command:?}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    let options = ["--no-argc", "--max-funcs", "4", "--seed", &seed.to_string()];
    let program = output_of(Command::new("csmith").args(options));
    std::fs::write(scratch.path().join("program.c"), program + CSMITH_MAIN).unwrap();
    let header = concat!("-I", env!("CARGO_MANIFEST_DIR"), "/../../test-suite/csmith");
    let options = [
        "-w",
        "-S",
        "-emit-llvm",
        "-fno-finite-loops",
        header,
        "-o-",
        "program.c",
    ];
    output_of(Command::new("clang-19").args(flags).args(options))
}

#[test]
fn compiled_code_gives_the_general_tiers_checksums_of_csmiths_programs() {
    let mut compared = 0;
    for (seed, flags) in (1..=CSMITH_PROGRAMS).zip(CSMITH_FLAGS.iter().cycle()) {
        let mut fixture = Fixture::new(&csmith_module(seed, flags), Config::default());
        let (state, Some(Stop::Exit)) = run_general_tier(&mut fixture, CSMITH_STEPS) else {
            continue;
        };
        let mut runner = runner_for(&fixture.image);
        for _ in 0..2 {
            assert_eq!(
                runner.run(&mut Streams::new(), FUEL, false),
                Ending::Exit,
                "seed {seed}"
            );
            let [expected, found] = values_of("sum", &fixture.image, &state, &runner);
            assert_eq!(found, expected, "seed {seed}");
        }
        compared += 1;
    }
    assert!(
        compared > CSMITH_PROGRAMS / 2,
        "only {compared} programs ended"
    );
}
