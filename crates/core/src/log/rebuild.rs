//! Turns saved logs back into paths, by running the program on their answers.
//!
//! Invariant: it asks no solver, and shows and counts nothing. Each saved path comes back either
//! as it was, or among the stuck ones with a reason.

use std::mem::{replace, swap, take};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use klee_checkpoint::{
    CheckpointError, FrontierWriter, PathKind, PathTree, SavedPath, Segment, Store, TreeBuilder,
};
use klee_ir::Pc;

use super::cursor::{Cursor, STRAYED};
use super::ending::Ending;
use crate::coverage::edge_counters;
use crate::engine::Engine;
use crate::executor::{Executor, Offspring, Workbench};
use crate::records::Tally;
use crate::state::State;
use crate::stop::Stop;

/// How often a long replay looks whether the run is halting.
const QUANTUM: u64 = 100_000;

/// Saved paths that are rebuilt together.
pub(crate) struct Batch {
    tree: PathTree,
    /// None has run further than this.
    most_instructions: u64,
    pub has_repeated_paths: bool,
}

pub(crate) struct Rebuilt {
    pub paths: Vec<Offspring>,
    pub stuck: Vec<Stuck>,
    tree: Arc<PathTree>,
    /// For each path of the tree.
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
            most_instructions = Ending::instructions(&path.log).max(most_instructions);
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

/// `root` is the program's first state. `None` if the run halts meanwhile.
pub(crate) fn rebuild(
    engine: &Engine,
    bench: &mut Workbench,
    root: Box<State>,
    batch: Batch,
) -> Option<Rebuilt> {
    let edges = replace(&mut bench.edges, edge_counters(&engine.program));
    let mut tally = (bench.unposted_tally.take()).unwrap_or_else(|| Tally::new(engine));
    swap(&mut bench.tally, &mut tally);
    let instructions = bench.instructions;
    let rebuilt = (engine.console).muted(|| Replay::new(engine, bench, batch).run(root));
    (bench.edges, bench.instructions) = (edges, instructions);
    bench.unposted_tally = Some(replace(&mut bench.tally, tally));
    rebuilt
}

struct Replay<'a> {
    engine: &'a Engine,
    bench: &'a mut Workbench,
    /// No path of the batch has run further than this.
    most_instructions: u64,
    rebuilt: Rebuilt,
}

impl<'a> Replay<'a> {
    fn new(engine: &'a Engine, bench: &'a mut Workbench, batch: Batch) -> Self {
        Self {
            engine,
            bench,
            most_instructions: batch.most_instructions,
            rebuilt: Rebuilt {
                paths: Vec::new(),
                stuck: Vec::new(),
                fates: vec![Fate::Open; batch.tree.len()],
                tree: Arc::new(batch.tree),
            },
        }
    }

    fn run(mut self, mut state: Box<State>) -> Option<Rebuilt> {
        let start = state.pc();
        // No record follows a path of this id.
        state.id = 0;
        state.log.cursor = Some(Box::new(Cursor::new(Arc::clone(&self.rebuilt.tree))));
        self.executor(&mut state).enter_program();
        let mut unfinished = vec![Offspring { state, stop: None }];
        while let Some(Offspring { mut state, stop }) = unfinished.pop() {
            if self.engine.halt.is_requested() {
                return None;
            }
            let cursor = state.log.cursor.as_ref().expect("it is being rebuilt");
            if cursor.paths.is_empty() {
                continue;
            }
            let ending = (cursor.ending(state.log.usual))
                .and_then(|bytes| Ending::read(bytes, &self.engine.program));
            let done = state.progress.instructions;
            let quantum = match ending {
                Some(ending) if ending.instructions <= done => {
                    self.arrive(state, stop, ending);
                    continue;
                }
                _ if stop.is_some() || cursor.trouble.is_some() || self.is_overdue(done) => {
                    self.give_up(&mut state, stop);
                    continue;
                }
                Some(ending) => QUANTUM.min(ending.instructions - done),
                None => QUANTUM,
            };
            let stop = self.take_turn(&mut state, quantum);
            unfinished.append(&mut self.bench.offspring);
            unfinished.push(Offspring { state, stop });
        }
        self.set_aside(0..self.rebuilt.fates.len(), start, STRAYED.into());
        Some(self.rebuilt)
    }

    fn is_overdue(&self, instructions: u64) -> bool {
        instructions > self.most_instructions.saturating_add(QUANTUM)
    }

    fn take_turn(&mut self, state: &mut State, quantum: u64) -> Option<Stop> {
        self.bench.bulk_bytes = 0;
        let turn = AssertUnwindSafe(|| self.executor(state).run(quantum));
        let outcome = catch_unwind(turn)
            .unwrap_or_else(|_| Err(self.executor(state).abandon_replay("internal error")));
        (outcome.err()).filter(|stop| !matches!(stop, Stop::Interrupted))
    }

    fn arrive(&mut self, mut state: Box<State>, stop: Option<Stop>, ending: Ending) {
        if ending.check != state.log.check {
            return self.give_up(&mut state, None);
        }
        let cursor = state.log.cursor.take().expect("it is being rebuilt");
        self.rebuilt.fates[cursor.paths].fill(Fate::Rebuilt);
        ending.restore(&mut state);
        self.rebuilt.paths.push(Offspring { state, stop });
    }

    fn give_up(&mut self, state: &mut State, stop: Option<Stop>) {
        let mut cursor = state.log.cursor.take().expect("it is being rebuilt");
        let reason = take(&mut cursor.trouble).unwrap_or_else(|| match stop {
            Some(Stop::Early(limit)) => limit.loss().to_string(),
            _ => STRAYED.into(),
        });
        self.set_aside(cursor.paths, self.engine.user_pc(state), reason);
    }

    /// Those of the paths with these numbers that are still open are stuck.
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

    fn executor<'b>(&'b mut self, state: &'b mut State) -> Executor<'b> {
        Executor {
            engine: self.engine,
            bench: self.bench,
            state,
        }
    }
}
