//! Everything that steers a run, as plain data.
//!
//! Invariant: `Default` gives what `klee` does with no flags, and a limit of `None` is off.

mod checkpoints;
mod checks;
mod limits;
mod output;
mod search;
mod semantics;
mod start;

use std::path::PathBuf;

use klee_module::LoadConfig;
use klee_solver::SolverConfig;

pub use self::checkpoints::*;
pub use self::checks::*;
pub use self::limits::*;
pub use self::output::*;
pub use self::search::*;
pub use self::semantics::*;
pub use self::start::*;

#[derive(Clone, Debug, Default)]
pub struct Config {
    /// The engine adds its own libraries, start-up function and builtins to this.
    pub module: LoadConfig,
    pub libraries: LibraryConfig,
    /// The directory in which a large module is kept for later runs, once it is lowered.
    pub cache: Option<PathBuf>,
    pub process: ProcessConfig,
    pub semantics: Semantics,
    pub external: ExternalConfig,
    pub limits: Limits,
    pub checkpoints: CheckpointConfig,
    pub search: SearchConfig,
    pub seeding: SeedConfig,
    pub replay: ReplayConfig,
    pub output: OutputConfig,
    pub statistics: StatisticsConfig,
    pub debug: DebugConfig,
    pub solver: SolverConfig,
}

impl Config {
    pub(crate) fn has_concrete_search(&self) -> bool {
        self.search.concrete_search && self.search.postpones_queries() && self.may_go_beyond_paths()
    }

    pub(crate) fn splits_few_values(&self) -> bool {
        (self.checkpoints.splits_few_values).unwrap_or_else(|| self.has_fewer_paths())
    }

    /// Whether paths are pruned, and the merged search runs.
    pub(crate) fn has_fewer_paths(&self) -> bool {
        let (output, search) = (&self.output, &self.search);
        let wants_each_path = !output.only_covering_new || output.emit_all_errors || output.paths;
        // No proof says how long a path takes.
        let wants_each_path = wants_each_path || self.limits.path_time.is_some();
        search.fewer_paths && !wants_each_path && !search.merge && self.may_go_beyond_paths()
    }

    /// Whether inputs may be run that are no paths. They may not with an option that counts, forces
    /// or traces forks, nor where the user's tests are all that is to run.
    fn may_go_beyond_paths(&self) -> bool {
        let (limits, semantics) = (&self.limits, &self.semantics);
        let watches_paths = limits.forks.is_some()
            || limits.depth.is_some()
            || limits.paths.is_some()
            || self.output.symbolic_paths
            || self.statistics.execution_tree
            || self.statistics.times_instructions()
            || self
                .debug
                .trace_to_file
                .or(self.debug.trace_to_stderr)
                .is_some();
        let is_replay = self.replay.path_file.is_some()
            || !self.replay.ktest_files.is_empty()
            || !self.replay.ktest_directories.is_empty()
            || self.seeding.only_replay
            || self.seeding.only_seed;
        let has_other_choices = semantics.malloc_may_fail
            || semantics.max_preemptions.is_some()
            || semantics.make_concrete_symbolic.is_some();
        !(watches_paths || is_replay || has_other_choices)
    }
}
