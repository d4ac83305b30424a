//! Shows the statistics of runs, ours or KLEE's: as a table, as CSV or JSON, or to Grafana. Writes
//! reports of our runs.
//!
//! Invariant: misuse exits with status 2, and any other failure with one line and status 1.

mod accept;
mod columns;
mod reports;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::Parser;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use klee_cli::{self as cli, TimeSpan};
use klee_statistics::runs::{self, Run};
use klee_statistics::{Format, grafana, legend, tabulate};

use crate::accept::Acceptance;
use crate::columns::Columns;
use crate::reports::Reports;

const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";
const SHORTEST_WATCH_INTERVAL: Duration = Duration::from_millis(10);

/// Shows the statistics that klee records in run.stats, or writes reports.
#[derive(Parser)]
#[command(version, infer_long_args = true, args_override_self = true)]
#[command(after_help = legend())]
struct Options {
    /// Output directories of klee, or directories to search for them
    #[arg(value_name = "DIR", required = true)]
    directories: Vec<PathBuf>,
    /// The layout of the table
    #[arg(long, value_name = "FORMAT", default_value = "klee", value_parser = format_parser())]
    table_format: &'static Format,
    /// Print the table as JSON, with an object for each run
    #[arg(long, conflicts_with_all = ["table_format", "to_csv", "grafana"])]
    json: bool,
    /// Print the table again and again, until every run has finished
    #[arg(long, conflicts_with_all = ["to_csv", "grafana"])]
    watch: bool,
    /// How often to print it
    #[arg(long, value_name = "TIME", default_value = "1s", requires = "watch")]
    watch_interval: TimeSpan,
    /// Print every row of one run's database as CSV
    #[arg(long)]
    to_csv: bool,
    /// Serve the first run as a JSON data source for Grafana
    #[arg(long)]
    grafana: bool,
    /// The address to listen on
    #[arg(long, value_name = "HOST", default_value = "127.0.0.1")]
    grafana_host: String,
    /// The port to listen on; 0 takes a free one
    #[arg(long, value_name = "PORT", default_value_t = 5000)]
    grafana_port: u16,
    #[command(flatten)]
    columns: Columns,
    #[command(flatten)]
    reports: Reports,
    #[command(flatten)]
    acceptance: Acceptance,
}

fn format_parser() -> impl TypedValueParser<Value = &'static Format> {
    PossibleValuesParser::new(Format::names())
        .try_map(|name| Format::named(&name).ok_or("unknown format"))
}

fn main() -> ExitCode {
    cli::write_manual_if_asked(<Options as clap::CommandFactory>::command);
    let Err(error) = run(&Options::parse()) else {
        return ExitCode::SUCCESS;
    };
    if cli::is_closed_pipe(error.as_ref()) {
        return ExitCode::SUCCESS;
    }
    eprintln!("{error:#}");
    ExitCode::FAILURE
}

fn run(options: &Options) -> Result<()> {
    if let Some(file) = &options.acceptance.accept_findings {
        return options.acceptance.update(file, &options.directories);
    }
    if options.reports.are_wanted() {
        return options.reports.write(&options.directories);
    }
    let mut runs = runs::find(&options.directories)?;
    if options.grafana {
        return grafana::serve(&runs[0], &options.grafana_host, options.grafana_port);
    }
    let mut stdout = io::stdout().lock();
    if options.to_csv {
        let [run] = runs.as_slice() else {
            bail!("Error: --to-csv only supports a single input directory");
        };
        return run.write_csv(&mut stdout);
    }
    loop {
        // Asked first, so that the last table has the last row.
        let is_last = !options.watch || runs.iter().all(Run::has_finished);
        let table = tabulate(&runs, &options.columns.selection())?;
        if options.watch && stdout.is_terminal() {
            write!(stdout, "{CLEAR_SCREEN}")?;
        }
        match options.json {
            true => writeln!(stdout, "{}", table.to_json())?,
            false => write!(stdout, "{}", options.table_format.render(&table))?,
        }
        if is_last {
            return Ok(());
        }
        let interval = options.watch_interval.limit().unwrap_or_default();
        thread::sleep(interval.max(SHORTEST_WATCH_INTERVAL));
        runs = runs::find(&options.directories)?;
    }
}
