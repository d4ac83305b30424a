//! Looking inside the engine.

use klee_core::config::{DebugConfig, TraceDetail};
use tracing_subscriber::filter::Targets;

use super::one_of;

const LOG_TOPICS: [&str; 6] = [
    "klee::run",
    "klee::path",
    "klee::fork",
    "klee::query",
    "klee::loss",
    "klee::search",
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Destination {
    Stderr,
    File,
}

const TRACES: &[(&str, (TraceDetail, Destination))] = &[
    ("all:stderr", (TraceDetail::All, Destination::Stderr)),
    ("src:stderr", (TraceDetail::Source, Destination::Stderr)),
    (
        "compact:stderr",
        (TraceDetail::Compact, Destination::Stderr),
    ),
    ("all:file", (TraceDetail::All, Destination::File)),
    ("src:file", (TraceDetail::Source, Destination::File)),
    ("compact:file", (TraceDetail::Compact, Destination::File)),
];

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Debugging")]
pub struct DebugOptions {
    /// Print the engine's own log at a level (info, debug or trace), or for some topics, such as
    /// klee::query=trace. The topics are run, path, fork, query, loss and search.
    #[arg(long, value_name = "FILTER", value_parser = log_filter)]
    pub log: Option<Targets>,
    /// List each instruction that runs, on standard error or in instructions.txt.
    #[arg(long, value_name = "TRACE", value_delimiter = ',', value_parser = one_of(TRACES))]
    debug_print_instructions: Vec<(TraceDetail, Destination)>,
    /// Compress instructions.txt with gzip.
    #[arg(long, hide = true)]
    debug_compress_instructions: bool,
    /// List the functions whose address is taken.
    #[arg(long, hide = true)]
    debug_print_escaping_functions: bool,
    /// Print each query as a warning, in STP's input language, whichever solver answers it.
    #[arg(long, hide = true)]
    debug_dump_stp_queries: bool,
    /// Say when a merge opens and closes.
    #[arg(long, hide = true)]
    debug_log_merge: bool,
    /// Say when a merge stops waiting for slow paths.
    #[arg(long, hide = true)]
    debug_log_incomplete_merge: bool,
    /// Let the merged search start before the paths, to test it.
    #[arg(long, hide = true)]
    debug_merge_first: bool,
    /// Compile cold functions too, to test the compiler.
    #[arg(long, hide = true)]
    debug_compile_all: bool,
}

impl DebugOptions {
    pub fn to_config(&self) -> DebugConfig {
        DebugConfig {
            trace_to_stderr: self.most_detail(Destination::Stderr),
            trace_to_file: self.most_detail(Destination::File),
            compress_trace: self.debug_compress_instructions,
            print_escaping_functions: self.debug_print_escaping_functions,
            log_merge: self.debug_log_merge,
            log_incomplete_merge: self.debug_log_incomplete_merge,
            merges_first: self.debug_merge_first,
            compiles_at_once: self.debug_compile_all,
            dump_stp_queries: self.debug_dump_stp_queries,
            ..DebugConfig::default()
        }
    }

    fn most_detail(&self, wanted: Destination) -> Option<TraceDetail> {
        self.debug_print_instructions
            .iter()
            .filter(|(_, destination)| *destination == wanted)
            .map(|(detail, _)| *detail)
            .max()
    }
}

/// The value of `--log`. A misspelt topic is refused, since it would log nothing.
fn log_filter(text: &str) -> Result<Targets, String> {
    let filter = text.parse::<Targets>().map_err(|error| error.to_string())?;
    let is_known = |topic: &str| {
        topic.starts_with("klee_") || LOG_TOPICS.iter().any(|known| known.starts_with(topic))
    };
    match filter.iter().find(|(topic, _)| !is_known(topic)) {
        Some((topic, _)) => Err(format!(
            "'{topic}' is neither a level (info, debug, trace) nor a topic ({})",
            LOG_TOPICS.join(", ")
        )),
        None => Ok(filter.clone()),
    }
}
