//! Turns saved logs back into paths, by running the program on their answers.
//!
//! Invariant: it asks no solver, and shows and counts nothing. Each saved path comes back either
//! as it was, or among the stuck ones with a reason.

use std::mem::take;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use klee_checkpoint::{
    CheckpointError, FrontierWriter, PathKind, PathTree, SavedPath, Segment, Store, TreeBuilder,
};
use klee_ir::Pc;

use super::engine::Engine;
use crate::machine::{Machine, NewPath, PerWorker, Quantum, enter_program, take_turn};
use crate::observer::Unobserved;
use crate::oracle::{Cursor, Oracle, STRAYED, SolvingOracle};
use crate::state::{Process, State};
use crate::stop::Stop;

/// How often a long replay looks whether the run is halting.
const QUANTUM: u64 = 100_000;

/// Saved paths that are rebuilt together.
pub(crate) struct Batch {
    tree: PathTree,
    /// No path of the batch has run more instructions than this.
    most_instructions: u64,
    pub has_repeated_paths: bool,
}

pub(crate) struct Rebuilt {
    pub paths: Vec<NewPath>,
    pub stuck: Vec<Stuck>,
    tree: Arc<PathTree>,
    /// What has become of each path of the tree.
    fates: Vec<Fate>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Open,
    Rebuilt,
    Stuck,
}

/// Saved paths that stopped replaying at one place.
pub(crate) struct Stuck {
    pub paths: u64,
    pub at: Pc,
    pub reason: String,
}

impl Batch {
    pub fn read(store: &Store, segments: &[Segment]) -> Result<Self, CheckpointError> {
        let (mut tree, mut most_instructions) = (TreeBuilder::default(), 0);
        let mut has_repeated_paths = false;
        store.visit(segments, |path, shared| {
            tree.insert(path, shared);
            most_instructions = Process::saved_instructions(&path.log).max(most_instructions);
            has_repeated_paths |= path.kind == PathKind::Repeated;
            Ok(())
        })?;
        Ok(Self {
            tree: tree.finish(),
            most_instructions,
            has_repeated_paths,
        })
    }
}

impl Rebuilt {
    pub fn write_stuck(&self, store: &Store) -> Result<Vec<Segment>, CheckpointError> {
        let mut writer = FrontierWriter::new(store);
        if !self.stuck.is_empty() {
            let write = |path: &mut SavedPath, shared| {
                path.kind = PathKind::Stuck;
                writer.push(path, shared)
            };
            (self.tree).visit(|path| self.fates[path] == Fate::Stuck, write)?;
        }
        writer.finish()
    }
}

/// `root` is the program's first state. Gives `None` if the run halts meanwhile.
pub(super) fn rebuild(
    engine: &Engine,
    oracle: &mut SolvingOracle,
    root: Box<State>,
    batch: Batch,
) -> Option<Rebuilt> {
    let replay = Replay {
        engine,
        oracle,
        local: PerWorker::new(&engine.image, engine.new_memory_cap()),
        most_instructions: batch.most_instructions,
        rebuilt: Rebuilt {
            paths: Vec::new(),
            stuck: Vec::new(),
            fates: vec![Fate::Open; batch.tree.len()],
            tree: Arc::new(batch.tree),
        },
    };
    replay.run(root)
}

struct Replay<'a> {
    engine: &'a Engine,
    /// The oracle, which here gives only the answers in the logs.
    oracle: &'a mut dyn Oracle,
    local: PerWorker,
    /// No path of the batch has run further than this.
    most_instructions: u64,
    rebuilt: Rebuilt,
}

impl Replay<'_> {
    fn run(mut self, mut state: Box<State>) -> Option<Rebuilt> {
        let start = state.pc();
        state
            .condition
            .start_replay(Cursor::new(Arc::clone(&self.rebuilt.tree)));
        enter_program(&mut self.machine(&mut state));
        let mut unfinished = vec![NewPath { state, stop: None }];
        while let Some(NewPath { mut state, stop }) = unfinished.pop() {
            if self.engine.halt.is_requested() {
                return None;
            }
            let log = state.condition.log();
            let cursor = log.cursor().expect("it is being rebuilt");
            if cursor.paths.is_empty() {
                continue;
            }
            let goal = log.saved_ending().map(Process::saved_instructions);
            let done = state.process.instructions;
            let quantum = match goal {
                Some(goal) if goal <= done => {
                    self.arrive(state, stop);
                    continue;
                }
                _ if stop.is_some() || cursor.trouble.is_some() || self.is_overdue(done) => {
                    self.give_up(&mut state, stop);
                    continue;
                }
                Some(goal) => QUANTUM.min(goal - done),
                None => QUANTUM,
            };
            let stop = self.take_turn(&mut state, quantum);
            unfinished.append(&mut self.local.new_paths);
            unfinished.push(NewPath { state, stop });
        }
        self.set_aside(0..self.rebuilt.fates.len(), start, STRAYED.into());
        Some(self.rebuilt)
    }

    fn is_overdue(&self, instructions: u64) -> bool {
        instructions > self.most_instructions.saturating_add(QUANTUM)
    }

    fn take_turn(&mut self, state: &mut State, quantum: u64) -> Option<Stop> {
        self.local.bulk_bytes = 0;
        state.condition.unpause_replay();
        let (code, quantum) = (&self.engine.fast_code, Quantum::of(quantum));
        let turn = AssertUnwindSafe(|| take_turn(&mut self.machine(state), code, quantum));
        let outcome = catch_unwind(turn)
            .unwrap_or_else(|_| Err(state.condition.abandon_replay("internal error")));
        (outcome.err()).filter(|stop| !matches!(stop, Stop::Interrupted))
    }

    fn arrive(&mut self, mut state: Box<State>, stop: Option<Stop>) {
        let ending = state
            .condition
            .log()
            .saved_ending()
            .unwrap_or_default()
            .to_vec();
        if state.restore(&ending, &self.engine.image.program).is_none() {
            return self.give_up(&mut state, None);
        }
        self.rebuilt.fates[state.condition.end_replay().paths].fill(Fate::Rebuilt);
        self.rebuilt.paths.push(NewPath { state, stop });
    }

    fn give_up(&mut self, state: &mut State, stop: Option<Stop>) {
        let mut cursor = state.condition.end_replay();
        let reason = take(&mut cursor.trouble).unwrap_or_else(|| match stop {
            Some(Stop::Early(limit)) => limit.loss().to_string(),
            _ => STRAYED.into(),
        });
        self.set_aside(
            cursor.paths,
            self.engine.image.user_pc(state.thread()),
            reason,
        );
    }

    /// Marks as stuck the paths with these numbers that are still open.
    fn set_aside(&mut self, numbers: Range<usize>, at: Pc, reason: String) {
        let mut paths = 0;
        for fate in &mut self.rebuilt.fates[numbers] {
            if *fate == Fate::Open {
                (*fate, paths) = (Fate::Stuck, paths + 1);
            }
        }
        if paths > 0 {
            self.rebuilt.stuck.push(Stuck { paths, at, reason });
        }
    }

    fn machine<'b>(&'b mut self, state: &'b mut State) -> Machine<'b> {
        self.engine
            .machine(self.oracle, &Unobserved, &mut self.local, state)
    }
}
