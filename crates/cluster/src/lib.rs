//! Spreads one exploration over many machines that share a directory: [`split`] a run's frontier
//! into work units, [run](run_unit) each, and [`merge`] them back. [`explore`] does so in rounds of
//! Slurm array jobs.
//!
//! Invariant: the run's checkpoint alone says what has been explored, and only a merge replaces it,
//! in one step. Everything else is made in private and published by a rename, so any process may
//! die or run twice. The engine is a child process; this crate links neither LLVM nor a solver.

mod attempt;
mod engine;
mod error;
mod explore;
mod files;
mod frontier;
mod merge;
mod plan;
mod round;
mod run;
mod slurm;
mod split;
mod start;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub use attempt::{Attempt, Budget, run_unit};
pub use engine::Engine;
pub use error::ClusterError;
pub use explore::{Exploration, explore};
pub use merge::{Merged, Unmerged, merge};
pub use plan::Plan;
pub use run::Run;
pub use slurm::JobConfig;
pub use split::split;

/// How the process that uses this crate hears of progress, and asks for an end.
pub struct Control<'a> {
    pub say: &'a dyn Fn(&str),
    /// Once set, work halts in order and what has been done is kept.
    pub stop: Arc<AtomicBool>,
}

impl Control<'_> {
    fn tell(&self, news: impl ToString) {
        (self.say)(&news.to_string());
    }

    fn wants_stop(&self) -> bool {
        self.stop.load(Relaxed)
    }
}
