//! Keeps a bug of the engine to the path that met it.
//!
//! Invariant: no answer comes from a solver that a panic may have left half changed.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Executor, solver_config};
use crate::error::EngineError;
use crate::stop::{Fault, FaultKind};
use crate::summary::Loss;

impl Executor<'_> {
    /// Turns a panic in `work` into the fault that is to end the path. Fails only if no new
    /// solver can be started.
    pub fn contain<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> T,
    ) -> Result<Result<T, Box<Fault>>, EngineError> {
        let panic = match catch_unwind(AssertUnwindSafe(|| work(self))) {
            Ok(result) => return Ok(Ok(result)),
            Err(panic) => panic,
        };
        self.bench.trial = None;
        self.bench.solver.restart(&solver_config(self.engine))?;
        let message = format!("internal error of the engine: {}", message_of(&*panic));
        let fault = Fault::new(FaultKind::Internal, message).losing(Loss::InternalError);
        Ok(Err(Box::new(fault)))
    }
}

fn message_of(panic: &dyn Any) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    (formatted.or(panic.downcast_ref::<&str>().copied())).unwrap_or("no message")
}
