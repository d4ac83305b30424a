//! The records of a whole run.

use klee_cli::TimeSpan;
use klee_core::config::{Cadence, StatisticsConfig};

use super::{OptionError, unless_zero};

pub const TOPIC: &str = "Statistics and logs";

/// More instructions than any run executes, with room left to add to it.
const ONLY_AT_THE_END: Cadence = Cadence::Instructions(u64::MAX / 2);

#[derive(Debug, clap::Args)]
#[command(next_help_heading = TOPIC)]
pub struct StatisticsOptions {
    /// Write run.stats, which klee-stats reads.
    #[arg(long)]
    #[arg(default_value_t = StatisticsConfig::default().stats.is_some())]
    output_stats: bool,
    /// Add a row to run.stats this often.
    #[arg(long, value_name = "TIME")]
    #[arg(default_value_t = interval(StatisticsConfig::default().stats))]
    stats_write_interval: TimeSpan,
    /// Add a row every N instructions instead. Needs --stats-write-interval=0.
    #[arg(long, value_name = "N", default_value_t = 0, hide = true)]
    stats_write_after_instructions: u64,
    /// Write run.istats, a profile in callgrind's format.
    #[arg(long)]
    #[arg(default_value_t = StatisticsConfig::default().istats.is_some())]
    output_istats: bool,
    /// Rewrite run.istats this often.
    #[arg(long, value_name = "TIME")]
    #[arg(default_value_t = interval(StatisticsConfig::default().istats))]
    istats_write_interval: TimeSpan,
    /// Rewrite it every N instructions instead. Needs --istats-write-interval=0.
    #[arg(long, value_name = "N", default_value_t = 0, hide = true)]
    istats_write_after_instructions: u64,
    /// Record calls in run.istats.
    #[arg(long, hide = true)]
    #[arg(default_value_t = StatisticsConfig::default().call_paths)]
    use_call_paths: bool,
    /// Record the time of each instruction in run.istats.
    #[arg(long, hide = true)]
    track_instruction_time: bool,
    /// Write the tree of forks to exec_tree.db, which klee-exec-tree reads.
    #[arg(long)]
    write_exec_tree: bool,
}

impl StatisticsOptions {
    pub fn to_config(&self) -> Result<StatisticsConfig, OptionError> {
        let stats = || {
            let instructions = self.stats_write_after_instructions;
            cadence("stats", self.stats_write_interval, instructions)
        };
        let istats = || {
            let instructions = self.istats_write_after_instructions;
            cadence("istats", self.istats_write_interval, instructions)
        };
        Ok(StatisticsConfig {
            stats: self.output_stats.then(stats).transpose()?,
            istats: self.output_istats.then(istats).transpose()?,
            call_paths: self.use_call_paths,
            instruction_time: self.track_instruction_time,
            execution_tree: self.write_exec_tree,
        })
    }
}

fn interval(cadence: Option<Cadence>) -> TimeSpan {
    match cadence {
        Some(Cadence::Time(interval)) => TimeSpan(interval),
        Some(Cadence::Instructions(_)) | None => TimeSpan::default(),
    }
}

fn cadence(
    record: &'static str,
    interval: TimeSpan,
    instructions: u64,
) -> Result<Cadence, OptionError> {
    match (interval.limit(), unless_zero(instructions)) {
        (Some(_), Some(_)) => Err(OptionError::TwoCadences(record)),
        (Some(interval), None) => Ok(Cadence::Time(interval)),
        (None, Some(instructions)) => Ok(Cadence::Instructions(instructions)),
        (None, None) => Ok(ONLY_AT_THE_END),
    }
}
