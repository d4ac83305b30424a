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
