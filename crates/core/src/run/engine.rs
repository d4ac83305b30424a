//! What all workers of one run share.
//!
//! Invariant: each part is immutable, or synchronises itself.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, RwLock};

use super::checkpoints::{DiskQueue, RunParts, Saver};
use super::shared_finds::SharedFinds;
use super::work_queue::WorkQueue;
use crate::coverage::Coverage;
use crate::error::EngineError;
use crate::halt::{Halt, Timer, with_timer};
use crate::host::LinuxHost;
use crate::image::Image;
use crate::machine::{FastCode, Machine, Mode, PerWorker, Quantum, SeenStates, Setting, take_turn};
use crate::memory_cap::MemoryCap;
use crate::observer::Observer;
use crate::oracle::{DeferringOracle, Oracle, RunKnowledge, SolvingOracle};
use crate::records::Records;
use crate::state::State;
use crate::stop::Stop;

pub(super) struct Engine {
    pub image: Arc<Image>,
    pub fast_code: FastCode,
    pub coverage: Arc<Coverage>,
    pub knowledge: RunKnowledge,
    pub host: LinuxHost,
    pub records: Records,
    pub work_queue: WorkQueue,
    pub disk_queue: DiskQueue,
    pub saver: Saver,
    pub finds: SharedFinds,
    pub seen_states: Arc<SeenStates>,
    /// Set once the merged search has shown that no path has anything new to show.
    pub is_proved: AtomicBool,
    pub halt: Halt,
    pub timer: Timer,
    /// Workers start no turn while this is locked for writing.
    pub pause: RwLock<()>,
}

impl Engine {
    /// Gives the oracle of the worker with this number.
    pub fn new_oracle(&self, worker: usize) -> Result<SolvingOracle<'_>, EngineError> {
        let (config, terms) = (&self.image.config, &self.image.algebra.terms);
        SolvingOracle::new(
            config,
            terms,
            &self.knowledge,
            self.halt.interrupt(),
            worker,
        )
    }

    pub fn new_deferring_oracle(&self) -> Result<DeferringOracle<'_>, EngineError> {
        let (config, terms) = (&self.image.config, &self.image.algebra.terms);
        // Only a single function has so few inputs that decision diagrams are likely to pay.
        let has_diagrams = self.image.excusing_flag.is_some();
        DeferringOracle::new(
            config,
            terms,
            &self.knowledge,
            self.halt.interrupt(),
            has_diagrams,
        )
    }

    /// Gives the parts that the merged search runs on.
    pub fn setting(&self) -> Setting<'_> {
        Setting {
            image: &self.image,
            coverage: &self.coverage,
            halt: &self.halt,
            host: &self.host,
        }
    }

    /// Gives the parts that checkpoints deal with.
    pub fn parts(&self) -> RunParts<'_> {
        RunParts {
            image: &self.image,
            coverage: &self.coverage,
            records: &self.records,
            disk_queue: &self.disk_queue,
            halt: &self.halt,
        }
    }

    pub fn new_memory_cap(&self) -> Option<MemoryCap> {
        let limits = &self.image.config.limits;
        MemoryCap::new(limits.memory_megabytes?, limits.at_memory_cap)
    }

    pub fn new_searcher(&self) -> Box<dyn klee_search::Searcher> {
        let config = &self.image.config;
        klee_search::build(&config.search, !config.output.only_covering_new)
    }

    pub fn machine<'a>(
        &'a self,
        oracle: &'a mut dyn Oracle,
        observer: &'a dyn Observer,
        local: &'a mut PerWorker,
        state: &'a mut State,
    ) -> Machine<'a> {
        Machine {
            image: &self.image,
            coverage: &self.coverage,
            halt: &self.halt,
            host: &self.host,
            oracle,
            observer,
            local,
            state,
            mode: Mode::Path,
        }
    }

    /// Gives a path a turn, and says why it has stopped if it has. A bug of ours ends only this path.
    pub fn run_path(
        &self,
        oracle: &mut SolvingOracle,
        observer: &dyn Observer,
        local: &mut PerWorker,
        state: &mut State,
        quantum: Quantum,
    ) -> Result<Option<Stop>, EngineError> {
        let mut machine = self.machine(oracle, observer, local, state);
        match catch_unwind(AssertUnwindSafe(|| {
            take_turn(&mut machine, &self.fast_code, quantum)
        })) {
            Ok(outcome) => Ok(outcome.err()),
            Err(panic) => Ok(Some(Stop::Fault(oracle.recover_from(&*panic)?))),
        }
    }

    /// Runs `work`, and takes the run's detour when that is due. It has a thread of its own, since
    /// every worker may be inside a long query by then.
    pub fn with_detour<T>(&self, work: impl FnOnce() -> T) -> T {
        let Some(detour) = &self.image.config.limits.detour else {
            return work();
        };
        let take = || {
            let _paused = self.pause.write();
            let missed = self.image.aim.missed(|it| self.coverage.is_covered(*it));
            detour.take(&missed, &|| self.halt.is_requested());
        };
        with_timer(detour.start(), take, work)
    }

    /// Halts the run for `--max-time`.
    pub fn time_out(&self) {
        if self.timer.ring() && !self.image.config.output.is_silent {
            self.records.console.message("HaltTimer invoked");
        }
        self.halt.request();
    }
}
