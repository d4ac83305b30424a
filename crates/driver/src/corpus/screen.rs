//! Runs raw inputs concretely, to tell which are safe and which cover something new.
//!
//! Invariant: an input is safe only if it has been seen to run to its end without any fault. What
//! an unsafe input covers does not count as covered by the corpus.

use std::collections::HashSet;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{Duration, Instant};

use klee_core::{ConcreteRunner, Config, EngineError};

use crate::error::Result;
use crate::harness::fuzzer::test_of;
use crate::warn;

/// An input that takes longer is taken for one that hangs, unless the user's limit is shorter.
const TIME_FOR_AN_INPUT: Duration = Duration::from_secs(2);

pub(super) struct Screen {
    runner: ConcreteRunner,
    arguments: Vec<Vec<u8>>,
    time_for_an_input: Duration,
    /// Whether the user has limited the time of a path.
    pub has_timeout: bool,
    /// What the inputs of the corpus that are safe have covered.
    corpus_edges: HashSet<usize>,
    /// What any input has covered.
    seen_edges: HashSet<usize>,
    seen_faults: HashSet<String>,
}

/// What one input did, beside those before it.
pub(super) struct Outcome {
    pub is_safe: bool,
    /// Whether it neither ended nor met a fault in its time.
    pub is_slow: bool,
    pub new_fault: Option<String>,
    pub covers_new: bool,
    /// Its edges that no safe input of the corpus takes.
    gain: Vec<usize>,
}

impl Outcome {
    pub fn is_gain(&self) -> bool {
        self.is_safe && !self.gain.is_empty()
    }
}

impl Screen {
    /// `config` is that of the run, with a module whose harness takes every input.
    pub fn new(config: &Config, scratch: &Path) -> Result<Self> {
        let runner = ConcreteRunner::new(config, &scratch.join("screen")).inspect_err(|error| {
            if let EngineError::Load(error) = error {
                error.warnings().iter().for_each(warn);
            }
        })?;
        let arguments = config.process.arguments.iter();
        let limit = config.limits.path_time.unwrap_or(Duration::MAX);
        Ok(Self {
            runner,
            arguments: arguments.map(|word| word.as_bytes().to_vec()).collect(),
            time_for_an_input: limit.min(TIME_FOR_AN_INPUT),
            has_timeout: config.limits.path_time.is_some(),
            corpus_edges: HashSet::new(),
            seen_edges: HashSet::new(),
            seen_faults: HashSet::new(),
        })
    }

    /// Gives `None` if `deadline` has come first.
    pub fn run(&mut self, input: &[u8], deadline: Option<Instant>) -> Result<Option<Outcome>> {
        let is_late = || deadline.is_some_and(|deadline| Instant::now() >= deadline);
        if is_late() {
            return Ok(None);
        }
        let (started, limit) = (Instant::now(), self.time_for_an_input);
        let test = test_of(input.to_vec(), &self.arguments);
        let run = (self.runner).run(test, |_| started.elapsed() < limit && !is_late())?;
        let is_slow = !run.has_exited && run.faults.is_empty();
        if is_slow && is_late() {
            return Ok(None);
        }
        let known_edges = self.seen_edges.len();
        self.seen_edges.extend(&run.edges);
        let is_safe = run.has_exited && run.faults.is_empty();
        let mut new_faults = run.faults;
        new_faults.retain(|fault| self.seen_faults.insert(fault.clone()));
        let mut gain = run.edges;
        gain.retain(|edge| !self.corpus_edges.contains(edge));
        Ok(Some(Outcome {
            is_safe,
            is_slow,
            new_fault: new_faults.into_iter().next(),
            covers_new: self.seen_edges.len() > known_edges,
            gain,
        }))
    }

    /// Notes that the input which had this outcome is in the corpus.
    pub fn credit(&mut self, outcome: &Outcome) {
        if outcome.is_safe {
            self.corpus_edges.extend(&outcome.gain);
        }
    }
}
