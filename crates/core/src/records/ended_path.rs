//! A path that has ended, with all that it takes to report it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use klee_expr::{Model, Term};
use klee_solver::Effort;
use klee_support::ktest::{KTest, KTestObject};

use super::Records;
use super::recorder::Recorder;
use crate::coverage::Counters;
use crate::error::EngineError;
use crate::event::Event;
use crate::image::Image;
use crate::observer::{Context, ObservedSite, Observer};
use crate::oracle::{Oracle, SolvingOracle};
use crate::schedule::schedule_object;
use crate::state::State;
use crate::stop::{Fault, Flow};
use crate::summary::Loss;

pub(crate) struct EndedPath<'a, 'run> {
    pub image: &'a Image,
    pub records: &'a Records,
    pub recorder: &'a Recorder<'run>,
    pub counters: &'a Counters,
    /// The oracle, which here only chooses among the path's inputs.
    pub oracle: &'a mut SolvingOracle<'run>,
    pub state: &'a mut State,
}

impl EndedPath<'_, '_> {
    pub(super) fn model(&self) -> &Model {
        self.state.condition.model()
    }

    pub(super) fn context(&self) -> Context<'_> {
        Context {
            path: self.state.condition.id(),
            process: &self.state.process,
            counters: self.counters,
        }
    }

    /// Counts inputs that go unexplored from where the path has ended.
    pub fn lose(&self, loss: Loss) {
        self.recorder.notice(Event::Lost(loss), &self.context());
    }

    /// Moves the model to one that meets `first` and the path's preferences, as far as it can.
    pub(super) fn apply_preferences(&mut self, first: &[Term]) {
        if !self.image.config.output.no_tests {
            self.oracle
                .apply_preferences(&mut self.state.condition, first);
        }
    }

    /// The least and the greatest value that the term has on this path.
    pub(super) fn bounds(&mut self, term: &Term) -> Flow<(u64, u64)> {
        let site = ObservedSite {
            observer: self.recorder,
            context: Context {
                path: self.state.condition.id(),
                process: &self.state.process,
                counters: self.counters,
            },
        };
        (self.oracle).bounds(&mut self.state.condition, &site, term, Effort::Full)
    }

    /// Turns a panic in `work` into the fault that is to end the path.
    pub(super) fn contain<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> T,
    ) -> Result<Result<T, Box<Fault>>, EngineError> {
        match catch_unwind(AssertUnwindSafe(|| work(self))) {
            Ok(result) => Ok(Ok(result)),
            Err(panic) => self.oracle.recover_from(&*panic).map(Err),
        }
    }
}

/// The test that the path's model makes.
pub(super) fn ktest(path: &EndedPath) -> KTest {
    let (config, inputs) = (&path.image.config, path.state.condition.inputs());
    if let Some(replay) = (inputs.replay.as_ref()).filter(|_| config.replay.keeps_objects) {
        return replay.test().clone();
    }
    let objects = inputs.objects().iter().map(|input| KTestObject {
        name: input.name.clone(),
        bytes: input.bytes_in(path.model()),
    });
    let scheduler = path.state.process.extras.scheduler.as_ref();
    let schedule = scheduler
        .filter(|_| config.semantics.max_preemptions.is_some())
        .map(|scheduler| schedule_object(scheduler.schedule.iter().copied()));
    let args = match &inputs.replay {
        Some(replay) => replay.arguments().to_vec(),
        None => config.process.argument_bytes(),
    };
    KTest {
        args,
        objects: objects.chain(schedule).collect(),
    }
}
