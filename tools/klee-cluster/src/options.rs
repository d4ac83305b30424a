//! The command line.

use std::ffi::OsString;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand};
use klee_cli::TimeSpan;
use klee_cluster::{Budget, Exploration, JobConfig};

/// Spreads one exploration over a Slurm cluster, or over any machines by hand.
#[derive(Parser)]
#[command(name = "klee-cluster", version)]
pub struct Options {
    #[command(subcommand)]
    pub action: Action,
    /// The engine; by default the one beside this tool
    #[arg(long, value_name = "FILE", global = true)]
    pub klee: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Action {
    /// Explore in rounds of Slurm array jobs; run it again to go on
    Slurm(SlurmOptions),
    /// Divide the unfinished paths of a halted run into work units
    Split {
        #[command(flatten)]
        place: Place,
        /// How many units to make
        #[arg(long, short = 'n', value_name = "N")]
        units: NonZeroUsize,
    },
    /// Run one work unit; this is safe to kill and to repeat
    Run(RunOptions),
    /// Add what the units have done to their run, and give it back what they have not
    Merge(Place),
}

#[derive(Args)]
pub struct Place {
    /// The run's directory
    pub run: PathBuf,
    /// The directory of the units [default: RUN/units]
    #[arg(value_name = "UNITS")]
    directory: Option<PathBuf>,
}

impl Place {
    pub fn units(&self) -> PathBuf {
        (self.directory.clone()).unwrap_or_else(|| self.run.join("units"))
    }
}

#[derive(Args)]
pub struct RunOptions {
    /// The unit's directory
    pub unit: PathBuf,
    /// Halt after this long; 0 is never
    #[arg(long, value_name = "TIME", default_value = "0")]
    max_time: TimeSpan,
    /// Worker threads; by default as many as the run had
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Options of klee, in place of the run's own
    #[arg(last = true, value_name = "KLEE_OPTIONS")]
    options: Vec<OsString>,
}

impl RunOptions {
    pub fn budget(&self) -> Budget {
        let jobs = self.jobs.map(|jobs| format!("--jobs={jobs}").into());
        Budget {
            time: self.max_time.limit(),
            options: jobs.into_iter().chain(self.options.clone()).collect(),
        }
    }
}

#[derive(Args)]
pub struct SlurmOptions {
    /// The run's directory, which all nodes must share: a new one, or that of a halted run
    run: PathBuf,
    /// Units in each round: as many as can run at once
    #[arg(long, short = 'n', value_name = "N")]
    units: NonZeroUsize,
    /// Worker threads, and so cores, of each job
    #[arg(long, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
    /// The longest that a unit runs in one round
    #[arg(long, value_name = "TIME", default_value = "15min", value_parser = positive)]
    unit_time: Duration,
    /// After this long, a round ends once a quarter of the units are done [default: a fifth of
    /// --unit-time]
    #[arg(long, value_name = "TIME", value_parser = positive)]
    min_unit_time: Option<Duration>,
    /// Cancel the jobs after this long, and merge what they have done; 0 is never
    #[arg(long, value_name = "TIME", default_value = "0")]
    max_time: TimeSpan,
    /// How long a new run explores on this machine first
    #[arg(long, value_name = "TIME", default_value = "5s", value_parser = positive)]
    warm_up: Duration,
    /// How often a unit is submitted before it is set aside
    #[arg(long, value_name = "N", default_value = "3")]
    attempts: NonZeroU32,
    /// Start no further round once an error has been found
    #[arg(long)]
    stop_at_error: bool,
    /// How often Slurm is asked about the jobs
    #[arg(long, value_name = "TIME", default_value = "5s", value_parser = positive)]
    poll_interval: Duration,
    /// An option for sbatch, in one word: --sbatch=--partition=long; may be repeated
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    sbatch: Vec<OsString>,
    /// What klee is started with, for a new run: its options, the program and its arguments
    #[arg(last = true, value_name = "KLEE_ARGUMENTS")]
    command: Vec<OsString>,
}

impl SlurmOptions {
    pub fn into_config(self, tool: PathBuf) -> Exploration {
        Exploration {
            run: self.run,
            command: self.command,
            warm_up: self.warm_up,
            units: self.units,
            unit_time: self.unit_time,
            least_unit_time: self.min_unit_time.unwrap_or(self.unit_time / 5),
            time_limit: self.max_time.limit(),
            attempts: self.attempts,
            poll_interval: self.poll_interval,
            stops_at_error: self.stop_at_error,
            jobs: JobConfig {
                tool,
                workers: self.jobs.get(),
                sbatch_options: self.sbatch,
            },
        }
    }
}

fn positive(text: &str) -> Result<Duration, String> {
    let span: TimeSpan = text.parse().map_err(|_| "write it as 30s or 1h30min")?;
    Ok(span.limit().ok_or("it must be more than 0")?)
}
