//! Spreads one exploration over several worker threads.
//!
//! Invariant: every thread that it starts has ended when it returns, and one that fails halts the rest.

use std::thread;

use super::engine::Engine;
use super::worker::Worker;
use crate::error::EngineError;
use crate::state::State;

/// A worker's stack is as large as that of a process's first thread, for solvers that recurse.
const STACK_SIZE: usize = 8 << 20;

/// Explores from `initial`, or else from the paths on disk. The worker `first` runs on this thread,
/// and any others on threads of their own.
pub(crate) fn explore(
    engine: &Engine,
    first: &mut Worker,
    initial: Option<Box<State>>,
) -> Result<(), EngineError> {
    let halting_on_error = |error| {
        engine.halt.request();
        error
    };
    thread::scope(|scope| {
        let mut memberships = engine
            .work_queue
            .enrol(engine.image.config.search.workers.get());
        let membership = memberships.pop().expect("there is a worker");
        let others: Vec<_> = (1..)
            .zip(memberships)
            .map(|(number, membership)| {
                thread::Builder::new()
                    .stack_size(STACK_SIZE)
                    .spawn_scoped(scope, move || {
                        let mut worker = Worker::new(engine, number)?;
                        let outcome = worker.work(membership).map_err(halting_on_error);
                        worker.post_as_idle();
                        outcome
                    })
            })
            .collect::<Result<_, _>>()
            .map_err(EngineError::Thread)?;
        initial
            .map_or(Ok(()), |initial| first.start(initial))
            .and_then(|()| first.work(membership))
            .map_err(halting_on_error)?;
        for other in others {
            let outcome: Result<(), EngineError> = other
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            outcome?;
        }
        Ok(())
    })
}
