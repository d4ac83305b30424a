//! What a run writes: tests, records and traces.

use std::path::PathBuf;
use std::time::Duration;

use klee_expr::{kquery, smtlib};
use klee_support::known_findings::KnownFindings;

#[derive(Clone, Debug)]
pub struct OutputConfig {
    pub directory: Option<PathBuf>,
    /// The first line of `info`.
    pub command_line: String,
    pub warnings_only_to_file: bool,
    /// Drop the messages of the thread that loads the program.
    pub is_silent: bool,
    /// Show the source, object, stack and input of each finding, and no raw control character.
    pub explain_findings: bool,
    /// The user's name for the program, if the module was built from other files.
    pub program_name: Option<PathBuf>,
    pub known_findings: KnownFindings,
    /// Whether faults at one line are different findings if they overrun different objects, or if
    /// the line only serves its callers.
    pub separates_causes: bool,
    /// The name of `klee` in the commands that reproduce a finding, if there are to be any.
    pub reproducer: Option<PathBuf>,
    pub shown_output: ShownOutput,
    pub progress: ProgressStyle,
    /// The time between plain lines of progress.
    pub progress_interval: Duration,
    /// Write `assembly.ll`.
    pub source: bool,
    pub no_tests: bool,
    pub ktests: bool,
    pub kqueries: bool,
    pub smt2s: bool,
    pub cvcs: bool,
    pub coverage: bool,
    pub paths: bool,
    pub symbolic_paths: bool,
    pub test_info: bool,
    /// Write what each path printed through the C library.
    pub program_output: bool,
    pub xml: Option<XmlMetadata>,
    pub emit_all_errors: bool,
    pub only_covering_new: bool,
    /// Whether `only_covering_new` is the user's choice, which no harness may change.
    pub are_kept_tests_chosen: bool,
    pub dump_states_on_halt: bool,
    pub readable_posix_inputs: bool,
    /// Write path conditions with their equalities applied to the other constraints.
    pub rewrite_equalities: bool,
    pub kquery_style: kquery::Style,
    pub smtlib_style: smtlib::Style,
}

impl Default for OutputConfig {
    fn default() -> Self {
        Self {
            directory: None,
            command_line: String::new(),
            warnings_only_to_file: false,
            is_silent: false,
            explain_findings: true,
            program_name: None,
            known_findings: KnownFindings::default(),
            separates_causes: false,
            reproducer: None,
            shown_output: ShownOutput::Escaped,
            progress: ProgressStyle::None,
            progress_interval: Duration::from_secs(10),
            source: true,
            no_tests: false,
            ktests: true,
            kqueries: false,
            smt2s: false,
            cvcs: false,
            coverage: false,
            paths: false,
            symbolic_paths: false,
            test_info: false,
            program_output: false,
            xml: None,
            emit_all_errors: false,
            only_covering_new: false,
            are_kept_tests_chosen: false,
            dump_states_on_halt: true,
            readable_posix_inputs: false,
            rewrite_equalities: true,
            kquery_style: kquery::Style::default(),
            smtlib_style: smtlib::Style::default(),
        }
    }
}

/// How the program's own output reaches the terminal. Unless it is raw, findings keep its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShownOutput {
    Muted,
    /// Control characters are written as escapes.
    Escaped,
    Raw,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProgressStyle {
    /// Live if the run has a terminal to itself, and otherwise plain.
    Auto,
    Live,
    Plain,
    None,
}

#[derive(Clone, Debug, Default)]
pub struct XmlMetadata {
    pub program_file: String,
    pub program_hash: String,
}

#[derive(Clone, Debug)]
pub struct StatisticsConfig {
    /// `run.stats`.
    pub stats: Option<Cadence>,
    /// `run.istats`.
    pub istats: Option<Cadence>,
    pub call_paths: bool,
    pub instruction_time: bool,
    pub execution_tree: bool,
}

impl StatisticsConfig {
    pub(crate) fn follows_calls(&self) -> bool {
        self.call_paths && self.istats.is_some()
    }

    pub(crate) fn times_instructions(&self) -> bool {
        self.instruction_time && self.istats.is_some()
    }
}

/// How often a record is written while the run goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cadence {
    Time(Duration),
    Instructions(u64),
}

impl Default for StatisticsConfig {
    fn default() -> Self {
        Self {
            stats: Some(Cadence::Time(Duration::from_secs(1))),
            istats: Some(Cadence::Time(Duration::from_secs(10))),
            call_paths: true,
            instruction_time: false,
            execution_tree: false,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct DebugConfig {
    pub trace_to_stderr: Option<TraceDetail>,
    pub trace_to_file: Option<TraceDetail>,
    pub compress_trace: bool,
    pub print_escaping_functions: bool,
    /// Say where the regions of memory are.
    pub describe_allocator: bool,
    /// Warn of each query, in the language of STP.
    pub dump_stp_queries: bool,
    pub log_merge: bool,
    pub log_incomplete_merge: bool,
    /// Let the merged search start before the paths, which would often hide a wrong proof.
    pub merges_first: bool,
    /// Compile every function for the fast tier at the start, and not only once it is hot.
    pub compiles_at_once: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TraceDetail {
    Compact,
    Source,
    All,
}
