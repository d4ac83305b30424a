//! When a run, a path or a branch has had enough.

use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use klee_module::SourceLines;
use klee_support::ktest::KTest;

use crate::fault_kind::FaultKind;

#[derive(Clone, Debug)]
pub struct Limits {
    /// Fail the run at the first test with an `.err` or `.early` file.
    pub exit_on_error: bool,
    /// Halt in order after a fault of one of these kinds.
    pub halt_on: Vec<FaultKind>,
    /// The validator that must accept a fault's test before `halt_on` halts the run.
    pub validator: Option<Arc<dyn Validator>>,
    /// Halt in order after a fault of the program.
    pub halt_at_bug: bool,
    /// Halt in order once each line of the aim has run.
    pub halt_at_aim: bool,
    pub time: Option<Duration>,
    pub detour: Option<Arc<dyn Detour>>,
    /// The time that a halt may spend on tests of unfinished paths that have covered nothing new.
    pub dump_time: Option<Duration>,
    /// Whether a [hurried](crate::Halt::hurry) halt writes fewer tests than any other.
    pub can_hurry: bool,
    pub instructions: Option<u64>,
    /// Halt once a worker has done this much counted work, in about nanoseconds, or comes to a query
    /// whose work has no bound.
    pub work: Option<u64>,
    pub tests: Option<u64>,
    /// Halt once this many paths without a seed have ended.
    pub paths: Option<u64>,
    /// How long the instructions of one path may take, not counting its queries.
    pub path_time: Option<Duration>,
    pub forks: Option<u64>,
    pub depth: Option<u32>,
    pub stack_frames: Option<u32>,
    pub memory_megabytes: Option<u64>,
    pub at_memory_cap: AtMemoryCap,
    pub static_shares: StaticShares,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            exit_on_error: false,
            halt_on: Vec::new(),
            validator: None,
            halt_at_bug: false,
            halt_at_aim: false,
            time: None,
            detour: None,
            dump_time: None,
            can_hurry: true,
            instructions: None,
            work: None,
            tests: None,
            paths: None,
            path_time: None,
            forks: None,
            depth: None,
            // More than the native stack has room for, so that it overflows first.
            stack_frames: Some(1_000_000),
            memory_megabytes: Some(2000),
            at_memory_cap: AtMemoryCap::Evict,
            static_shares: StaticShares::default(),
        }
    }
}

/// Decides whether a test is good enough to end the search for a fault.
pub trait Validator: Debug + Send + Sync {
    fn accepts(&self, test: &KTest) -> bool;

    /// Whether the native program survives the fault of this test, and then gets to the goal.
    fn gets_past_fault(&self, test: &KTest) -> bool;

    /// How many more tests of a path to offer, now that its first has been refused.
    fn retries(&self) -> u32;
}

/// Other work on the lines of the aim, for which the workers pause. Its time counts as the run's.
pub trait Detour: Debug + Send + Sync {
    /// Called as the run's clock starts. Gives the time after which it is to be taken, if any.
    fn start(&self) -> Option<Duration>;

    /// `missed` are the lines with code that have not run. It must end soon once `is_halted`.
    fn take(&self, missed: &SourceLines, is_halted: &dyn Fn() -> bool);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtMemoryCap {
    /// Move paths to disk, and bring them back when there is room.
    Evict,
    /// KLEE's way: stop forking near the cap, and end paths at it.
    InhibitAndKill,
    Kill,
}

/// The fractions of all forks and solver time that one branch may own; 1 is off.
#[derive(Clone, Debug)]
pub struct StaticShares {
    pub forks: f64,
    pub call_path_forks: f64,
    pub solver_time: f64,
    pub call_path_solver_time: f64,
    /// Forks before the four apply.
    pub delay: u64,
}

impl StaticShares {
    pub(crate) fn are_limited(&self) -> bool {
        let shares = [
            self.forks,
            self.call_path_forks,
            self.solver_time,
            self.call_path_solver_time,
        ];
        shares.into_iter().any(|share| share < 1.0)
    }
}

impl Default for StaticShares {
    fn default() -> Self {
        Self {
            forks: 1.0,
            call_path_forks: 1.0,
            solver_time: 1.0,
            call_path_solver_time: 1.0,
            delay: 1000,
        }
    }
}
