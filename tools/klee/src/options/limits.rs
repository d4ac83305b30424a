//! When a run or a path stops early.

use std::time::Duration;

use klee_cli::{FIRST_TOPIC, TimeSpan};
use klee_core::FaultKind;
use klee_core::config::{AtMemoryCap, Limits, StaticShares};

use super::{OptionError, one_of, unless_zero};

const FAULT_KINDS: &[(&str, FaultKind)] = &[
    ("Abort", FaultKind::Abort),
    ("Assert", FaultKind::Assert),
    ("BadVectorAccess", FaultKind::BadVectorAccess),
    ("Execution", FaultKind::Execution),
    ("External", FaultKind::External),
    ("Free", FaultKind::Free),
    ("Model", FaultKind::Model),
    ("Overflow", FaultKind::Overflow),
    ("Ptr", FaultKind::Ptr),
    ("ReadOnly", FaultKind::ReadOnly),
    ("ReportError", FaultKind::ReportError),
    ("InvalidBuiltin", FaultKind::InvalidBuiltin),
    ("ImplicitTruncation", FaultKind::ImplicitTruncation),
    ("ImplicitConversion", FaultKind::ImplicitConversion),
    ("UnreachableCall", FaultKind::UnreachableCall),
    ("MissingReturn", FaultKind::MissingReturn),
    ("InvalidLoad", FaultKind::InvalidLoad),
    ("NullableAttribute", FaultKind::NullableAttribute),
    ("User", FaultKind::User),
    ("Leak", FaultKind::Leak),
    ("Uninitialised", FaultKind::Uninitialised),
    ("Deadlock", FaultKind::Deadlock),
    ("Race", FaultKind::Race),
];

const COMPAT_STACK_FRAMES: u32 = 8192;
/// Less than the watchdog waits.
const LEAST_DUMP_TIME: Duration = Duration::from_secs(10);

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitOptions {
    /// Halt after this long, and write tests for the unfinished paths; 0 is never.
    #[arg(long, value_name = "TIME", help_heading = FIRST_TOPIC)]
    #[arg(default_value_t = Limits::default().time.into())]
    max_time: TimeSpan,
    /// Exit with status 1 at the first error or unfinished path.
    #[arg(long, help_heading = FIRST_TOPIC)]
    exit_on_error: bool,
    /// Halt, with status 0, after an error of this kind.
    #[arg(long, value_name = "KIND", value_parser = one_of(FAULT_KINDS))]
    exit_on_error_type: Vec<FaultKind>,
    /// At a halt, write tests for this long, and then only for paths that covered new code; 0 is
    /// no limit. With --max-time and without --compat, the default is a tenth of it, at least 10s.
    /// Unless this or --compat is given, a signal leaves no time for it.
    #[arg(long, value_name = "TIME")]
    max_dump_time: Option<TimeSpan>,
    /// Exit with status 1 if the run has not halted well after --max-time.
    #[arg(long)]
    pub watchdog: bool,
    /// Halt after N instructions in all; 0 is never.
    #[arg(long, value_name = "N")]
    #[arg(default_value_t = Limits::default().instructions.unwrap_or(0))]
    max_instructions: u64,
    /// Halt after N tests; 0 is never.
    #[arg(long, value_name = "N")]
    #[arg(default_value_t = Limits::default().tests.unwrap_or(0))]
    max_tests: u64,
    /// After N forks in all, take one random side of each branch.
    #[arg(long, value_name = "N")]
    max_forks: Option<u64>,
    /// End a path at its Nth fork; 0 is never.
    #[arg(long, value_name = "N")]
    #[arg(default_value_t = Limits::default().depth.unwrap_or(0))]
    max_depth: u32,
    #[arg(long, value_name = "N", help = format!(
        "End a path whose stack grows beyond N frames; 0 is never. The default is {}, and \
        under --compat {COMPAT_STACK_FRAMES}",
        Limits::default().stack_frames.unwrap_or(0)
    ))]
    max_stack_frames: Option<u32>,
    /// Stay within this many megabytes; 0 is no cap.
    #[arg(long, value_name = "MB")]
    #[arg(default_value_t = Limits::default().memory_megabytes.unwrap_or(0))]
    max_memory: u64,
    /// At the memory cap, move paths to disk and bring them back later; otherwise they are ended.
    /// On, unless --compat or --max-memory-inhibit is given.
    #[arg(long)]
    evict_states: Option<bool>,
    /// Stop forking at the memory cap, and not only end paths. On if paths are not evicted.
    #[arg(long, hide = true)]
    max_memory_inhibit: Option<bool>,
    /// Stop forking at a branch that owns more than this fraction of all forks.
    #[arg(long, value_name = "X", hide = true)]
    #[arg(default_value_t = StaticShares::default().forks)]
    max_static_fork_pct: f64,
    /// The same, counted for each call path.
    #[arg(long, value_name = "X", hide = true)]
    #[arg(default_value_t = StaticShares::default().call_path_forks)]
    max_static_cpfork_pct: f64,
    /// Stop forking at a branch that owns more than this fraction of the solver's time.
    #[arg(long, value_name = "X", hide = true)]
    #[arg(default_value_t = StaticShares::default().solver_time)]
    max_static_solve_pct: f64,
    /// The same, counted for each call path.
    #[arg(long, value_name = "X", hide = true)]
    #[arg(default_value_t = StaticShares::default().call_path_solver_time)]
    max_static_cpsolve_pct: f64,
    /// Apply those four fractions only after N forks.
    #[arg(long, value_name = "N", hide = true)]
    #[arg(default_value_t = StaticShares::default().delay)]
    max_static_pct_check_delay: u64,
}

impl LimitOptions {
    fn at_memory_cap(&self, compat: bool) -> AtMemoryCap {
        match (self.evict_states, self.max_memory_inhibit) {
            (Some(true), _) => AtMemoryCap::Evict,
            (None, None) if !compat => Limits::default().at_memory_cap,
            (_, Some(false)) => AtMemoryCap::Kill,
            (_, Some(true) | None) => AtMemoryCap::InhibitAndKill,
        }
    }

    fn dump_time(&self, compat: bool) -> Option<Duration> {
        match &self.max_dump_time {
            Some(given) => given.limit(),
            None if compat => None,
            None => Some(LEAST_DUMP_TIME.max(self.max_time.limit()? / 10)),
        }
    }

    pub fn to_config(&self, compat: bool) -> Result<Limits, OptionError> {
        if self.watchdog && self.max_time.limit().is_none() {
            return Err(OptionError::WatchdogWithoutTime);
        }
        Ok(Limits {
            halt_at_aim: false,
            detour: None,
            work: None,
            validator: None,
            exit_on_error: self.exit_on_error,
            halt_on: self.exit_on_error_type.clone(),
            halt_at_bug: false,
            time: self.max_time.limit(),
            dump_time: self.dump_time(compat),
            can_hurry: !compat && self.max_dump_time.is_none(),
            instructions: unless_zero(self.max_instructions),
            tests: unless_zero(self.max_tests),
            paths: None,
            path_time: None,
            forks: self.max_forks,
            depth: unless_zero(self.max_depth),
            stack_frames: (self
                .max_stack_frames
                .or(compat.then_some(COMPAT_STACK_FRAMES)))
            .map_or(Limits::default().stack_frames, unless_zero),
            memory_megabytes: unless_zero(self.max_memory),
            at_memory_cap: self.at_memory_cap(compat),
            static_shares: StaticShares {
                forks: self.max_static_fork_pct,
                call_path_forks: self.max_static_cpfork_pct,
                solver_time: self.max_static_solve_pct,
                call_path_solver_time: self.max_static_cpsolve_pct,
                delay: self.max_static_pct_check_delay,
            },
        })
    }
}
