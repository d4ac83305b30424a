//! Which tests are written, where, and with which files.

use std::path::PathBuf;
use std::time::Duration;

use klee_cli::{FIRST_TOPIC, TimeSpan};
use klee_core::config::{OutputConfig, ProgressStyle, XmlMetadata};
use klee_solver_options::SolverOptions;

use super::one_of;
use super::statistics::TOPIC;

const PROGRESS_STYLES: &[(&str, ProgressStyle)] = &[
    ("auto", ProgressStyle::Auto),
    ("live", ProgressStyle::Live),
    ("plain", ProgressStyle::Plain),
    ("none", ProgressStyle::None),
];
const SHORTEST_PROGRESS_INTERVAL: Duration = Duration::from_millis(10);

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Tests")]
pub struct OutputOptions {
    /// Write results to this new directory, not to klee-out-N beside FILE.
    #[arg(long, value_name = "DIR", help_heading = FIRST_TOPIC)]
    output_dir: Option<PathBuf>,
    /// Write a test only for an error or for a path that covers new code. On for libFuzzer
    /// harnesses and Test-Comp tasks, where =false keeps a test for every path.
    #[arg(long, help_heading = FIRST_TOPIC)]
    only_output_states_covering_new: Option<bool>,
    /// Write a test for every failing path, not one for each place and message.
    #[arg(long)]
    emit_all_errors: bool,
    /// At a halt, write tests for the unfinished paths.
    #[arg(long)]
    #[arg(default_value_t = OutputConfig::default().dump_states_on_halt)]
    dump_states_on_halt: bool,
    /// Prefer printable characters in symbolic arguments.
    #[arg(long)]
    readable_posix_inputs: bool,
    /// Write no file for any test, not even error reports.
    #[arg(long)]
    write_no_tests: bool,
    /// Write each test's inputs, to .ktest.
    #[arg(long)]
    #[arg(default_value_t = OutputConfig::default().ktests)]
    write_ktests: bool,
    /// Write every path condition as KQuery, to .kquery. Errors and unfinished paths always get it.
    #[arg(long)]
    write_kqueries: bool,
    /// Write each path condition as SMT-LIB, to .smt2.
    #[arg(long)]
    write_smt2s: bool,
    /// Write each path condition in the CVC language, to .cvc.
    #[arg(long)]
    write_cvcs: bool,
    /// In path conditions, replace what a constraint equates to a constant, and drop what then holds.
    #[arg(long, hide = true)]
    #[arg(default_value_t = OutputConfig::default().rewrite_equalities)]
    rewrite_equalities: bool,
    /// Write the lines that each path was first to cover, to .cov.
    #[arg(long)]
    write_cov: bool,
    /// Write what each path printed through the C library, to .stdout and .stderr, and its
    /// exit status to .status.
    #[arg(long)]
    write_program_output: bool,
    /// Write the side taken at every branch, to .path.
    #[arg(long)]
    write_paths: bool,
    /// Write the side taken at every fork, to .sym.path.
    #[arg(long)]
    write_sym_paths: bool,
    /// Write the time that each test took to generate, to .info.
    #[arg(long)]
    write_test_info: bool,
    /// Write each test in Test-Comp's format, to .xml, and metadata.xml.
    #[arg(long)]
    write_xml_tests: bool,
    /// The program's name in metadata.xml.
    #[arg(long, value_name = "TEXT", default_value = "", hide = true)]
    xml_metadata_programfile: String,
    /// The program's hash in metadata.xml.
    #[arg(long, value_name = "TEXT", default_value = "", hide = true)]
    xml_metadata_programhash: String,
    /// Write warnings to warnings.txt only.
    #[arg(long, help_heading = TOPIC)]
    warnings_only_to_file: bool,
    /// Show how the run is doing: on one live line, on plain lines, or not. auto, the default, is
    /// live on a terminal and plain elsewhere; with --compat the default is none.
    #[arg(long, value_name = "STYLE", value_parser = one_of(PROGRESS_STYLES), help_heading = TOPIC)]
    progress: Option<ProgressStyle>,
    /// Print a plain line of progress this often.
    #[arg(long, value_name = "TIME", help_heading = TOPIC)]
    #[arg(default_value_t = TimeSpan(OutputConfig::default().progress_interval))]
    progress_interval: TimeSpan,
    /// Show the source, object, stack and input of each finding. On unless --compat is given.
    #[arg(long, help_heading = TOPIC)]
    explain_findings: Option<bool>,
}

impl OutputOptions {
    /// Chooses what the terminal shows beyond KLEE's lines. A log would tear the live line.
    pub fn apply(&self, output: &mut OutputConfig, compat: bool, is_logging: bool) {
        output.explain_findings = self
            .explain_findings
            .unwrap_or(!compat && output.explain_findings);
        output.progress_interval = self.progress_interval.0.max(SHORTEST_PROGRESS_INTERVAL);
        output.progress = match self.progress {
            None if compat => ProgressStyle::None,
            None | Some(ProgressStyle::Auto) if is_logging => ProgressStyle::Plain,
            style => style.unwrap_or(ProgressStyle::Auto),
        };
    }

    pub fn to_config(&self, printing: &SolverOptions) -> OutputConfig {
        OutputConfig {
            directory: self.output_dir.clone(),
            warnings_only_to_file: self.warnings_only_to_file,
            no_tests: self.write_no_tests,
            ktests: self.write_ktests,
            kqueries: self.write_kqueries,
            smt2s: self.write_smt2s,
            cvcs: self.write_cvcs,
            rewrite_equalities: self.rewrite_equalities,
            coverage: self.write_cov,
            program_output: self.write_program_output,
            paths: self.write_paths,
            symbolic_paths: self.write_sym_paths,
            test_info: self.write_test_info,
            xml: self.write_xml_tests.then(|| XmlMetadata {
                program_file: self.xml_metadata_programfile.clone(),
                program_hash: self.xml_metadata_programhash.clone(),
            }),
            emit_all_errors: self.emit_all_errors,
            only_covering_new: self.only_output_states_covering_new == Some(true),
            are_kept_tests_chosen: self.only_output_states_covering_new.is_some(),
            dump_states_on_halt: self.dump_states_on_halt,
            readable_posix_inputs: self.readable_posix_inputs,
            kquery_style: printing.kquery_style(),
            smtlib_style: printing.smtlib_style(),
            ..OutputConfig::default()
        }
    }
}
