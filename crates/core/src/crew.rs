//! Spreads one exploration over several worker threads.
//!
//! Invariant: a path belongs to one worker at a time. An idle worker asks for work, and a busy one
//! hands some over between two turns. The exploration is over when all are idle at once.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use klee_solver::SolverStatistics;

use crate::engine::Engine;
use crate::error::EngineError;
use crate::state::State;
use crate::worker::Worker;

/// As much as a process's first thread has, for solvers that recurse.
const STACK_SIZE: usize = 8 << 20;

/// Where workers meet.
#[derive(Default)]
pub(crate) struct Exchange {
    board: Mutex<Board>,
    changed: Condvar,
    /// Whether a worker waits that has not been offered anything. It is read after every turn.
    is_wanted: AtomicBool,
    has_failed: AtomicBool,
    /// Of all workers, up to their last turn.
    instructions: AtomicU64,
}

#[derive(Default)]
struct Board {
    offers: Vec<Vec<State>>,
    busy: usize,
    waiting: usize,
}

/// Counts its worker as busy, until it is dropped or finds no more work.
pub(crate) struct Shift<'a> {
    exchange: &'a Exchange,
    is_busy: bool,
}

impl Exchange {
    fn board(&self) -> MutexGuard<'_, Board> {
        self.board.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn start_shift(&self) -> Shift<'_> {
        self.board().busy += 1;
        Shift {
            exchange: self,
            is_busy: true,
        }
    }

    pub fn is_work_wanted(&self) -> bool {
        self.is_wanted.load(Relaxed)
    }

    /// Whether a worker has met an error that ends the run at once.
    pub fn has_failed(&self) -> bool {
        self.has_failed.load(Relaxed)
    }

    pub fn offer(&self, states: Vec<State>) {
        let mut board = self.board();
        board.offers.push(states);
        self.is_wanted
            .store(board.waiting > board.offers.len(), Relaxed);
        self.changed.notify_one();
    }

    pub fn instructions(&self) -> u64 {
        self.instructions.load(Relaxed)
    }

    pub fn count_instructions(&self, count: u64) {
        self.instructions.fetch_add(count, Relaxed);
    }
}

impl Shift<'_> {
    /// Waits for paths from another worker. `None` once no worker has any.
    pub fn next_work(&mut self) -> Option<Vec<State>> {
        let exchange = self.exchange;
        let mut board = exchange.board();
        board.busy -= 1;
        board.waiting += 1;
        while board.offers.is_empty() && board.busy > 0 {
            exchange.is_wanted.store(true, Relaxed);
            board = exchange
                .changed
                .wait(board)
                .unwrap_or_else(PoisonError::into_inner);
        }
        let work = board.offers.pop();
        self.is_busy = work.is_some();
        board.waiting -= 1;
        board.busy += usize::from(self.is_busy);
        exchange
            .is_wanted
            .store(board.waiting > board.offers.len(), Relaxed);
        if board.busy == 0 {
            exchange.changed.notify_all();
        }
        work
    }
}

impl Drop for Shift<'_> {
    /// A worker that fails must not leave the others waiting for it.
    fn drop(&mut self) {
        if self.is_busy {
            self.exchange.has_failed.store(true, Relaxed);
            self.exchange.board().busy -= 1;
            self.exchange.changed.notify_all();
        }
    }
}

/// Explores from `initial` with `first` on this thread and as many more workers as are asked for.
/// Gives what the solvers of those others did.
pub(crate) fn explore(
    engine: &Engine,
    first: &mut Worker,
    initial: Box<State>,
) -> Result<SolverStatistics, EngineError> {
    let halting_on_error = |error| {
        engine.halt.request();
        error
    };
    thread::scope(|scope| {
        let shift = engine.exchange.start_shift();
        let others: Vec<_> = (1..engine.config.search.workers.get())
            .map(|number| {
                let shift = engine.exchange.start_shift();
                thread::Builder::new()
                    .stack_size(STACK_SIZE)
                    .spawn_scoped(scope, move || {
                        let mut worker = Worker::new(engine, number)?;
                        let outcome = worker.work(shift).map_err(halting_on_error);
                        worker.bench.post_records(engine);
                        outcome?;
                        Ok(worker.bench.solver.statistics())
                    })
            })
            .collect::<Result<_, _>>()
            .map_err(EngineError::Thread)?;
        first
            .start(initial)
            .and_then(|()| first.work(shift))
            .map_err(halting_on_error)?;
        let mut total = SolverStatistics::default();
        for other in others {
            let statistics: Result<_, EngineError> = other
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            total += &statistics?;
        }
        Ok(total)
    })
}
