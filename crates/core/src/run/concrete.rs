//! Runs a program on one concrete input after another, to learn what each covers and how it ends.
//!
//! Invariant: it reports nothing and writes no test, and no outcome depends on an earlier input.

use std::path::Path;

use klee_support::ktest::KTest;

use super::engine::Engine;
use super::prepare::prepare;
use super::start::initial_state;
use crate::config::{
    CheckpointConfig, Config, DebugConfig, OutputConfig, ReplayConfig, ShownOutput,
    StatisticsConfig,
};
use crate::error::EngineError;
use crate::halt::Halt;
use crate::machine::{PerWorker, Quantum, enter_program};
use crate::observer::Unobserved;
use crate::oracle::Replay;
use crate::stop::Stop;

/// The caller is asked whether to go on after this many instructions.
const QUANTUM: u64 = 100_000;

pub struct ConcreteRunner {
    engine: Engine,
    local: PerWorker,
    /// How often each edge had been taken before the current input.
    earlier_counts: Vec<u64>,
}

/// What the program did on one input.
#[derive(Clone, Debug, Default)]
pub struct ConcreteRun {
    /// The numbers of the edges that it took.
    pub edges: Vec<usize>,
    /// The place and message of each fault, also of those that the native program survives.
    pub faults: Vec<String>,
    pub has_exited: bool,
}

impl ConcreteRunner {
    /// Loads the program of `config`. `scratch` is a directory that does not exist yet.
    pub fn new(config: &Config, scratch: &Path) -> Result<Self, EngineError> {
        let mut config = Config {
            checkpoints: CheckpointConfig::default(),
            replay: ReplayConfig::default(),
            output: OutputConfig {
                directory: Some(scratch.to_owned()),
                is_silent: true,
                shown_output: ShownOutput::Muted,
                // Otherwise only the first input would show a fault that the program survives.
                emit_all_errors: true,
                ..OutputConfig::default()
            },
            statistics: StatisticsConfig {
                stats: None,
                istats: None,
                call_paths: false,
                ..StatisticsConfig::default()
            },
            debug: DebugConfig::default(),
            ..config.clone()
        };
        (config.module.made_for, config.module.keep_bitcode) = (None, false);
        let (engine, _) = prepare(config, None, &Halt::default())?;
        let local = PerWorker::new(&engine.image, engine.new_memory_cap());
        Ok(Self {
            earlier_counts: vec![0; local.counters.edges.len()],
            engine,
            local,
        })
    }

    /// Runs until the program ends, or until `may_go_on` refuses the number of instructions so far.
    pub fn run(
        &mut self,
        test: KTest,
        mut may_go_on: impl FnMut(u64) -> bool,
    ) -> Result<ConcreteRun, EngineError> {
        let mut state = initial_state(&self.engine, &test.args)?;
        state.condition.inputs_mut().replay = Some(Replay::new(test));
        let (engine, local) = (&self.engine, &mut self.local);
        let oracle = &mut engine.new_oracle(0)?;
        enter_program(&mut engine.machine(oracle, &Unobserved, local, &mut state));
        let mut run = ConcreteRun::default();
        loop {
            let stop =
                engine.run_path(oracle, &Unobserved, local, &mut state, Quantum::of(QUANTUM))?;
            local.bulk_bytes = 0;
            // With concrete inputs, a copy that has ended stands for a fault of this very input.
            let copies = local.new_paths.drain(..).filter_map(|copy| copy.stop);
            for stop in copies.chain(stop.clone()) {
                if let Stop::Fault(fault) = stop {
                    let place = fault.culprit.unwrap_or(engine.image.own_pc(state.thread()));
                    let place = engine.image.position(place);
                    run.faults.push(format!("{place}: {}", fault.message));
                }
            }
            run.has_exited = matches!(stop, Some(Stop::Exit));
            if stop.is_some() || !may_go_on(state.process.instructions) {
                break;
            }
        }
        let counts = self
            .local
            .counters
            .edges
            .iter()
            .zip(&mut self.earlier_counts);
        for (number, (edge, earlier)) in counts.enumerate() {
            if std::mem::replace(earlier, edge.taken) != edge.taken && edge.instructions > 0 {
                run.edges.push(number);
            }
        }
        Ok(run)
    }
}
