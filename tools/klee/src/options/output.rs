//! Which tests are written, where, and with which files.

use std::path::PathBuf;

use klee_core::config::{OutputConfig, XmlMetadata};
use klee_solver::options::SolverOptions;
use klee_support::cli::FIRST_TOPIC;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Tests")]
pub struct OutputOptions {
    /// Write results to this new directory, not to klee-out-N beside FILE.
    #[arg(long, value_name = "DIR", help_heading = FIRST_TOPIC)]
    output_dir: Option<PathBuf>,
    /// Write a test only for an error or for a path that covers new code.
    #[arg(long, help_heading = FIRST_TOPIC)]
    only_output_states_covering_new: bool,
    /// Write a test for every failing path, not one for each place and message.
    #[arg(long)]
    emit_all_errors: bool,
    /// At a halt, write tests for the unfinished paths.
    #[arg(long, default_value_t = true)]
    dump_states_on_halt: bool,
    /// Prefer printable characters in symbolic arguments.
    #[arg(long)]
    readable_posix_inputs: bool,
    /// Write no file for any test, not even error reports.
    #[arg(long)]
    write_no_tests: bool,
    /// Write each test's inputs, to .ktest.
    #[arg(long, default_value_t = true)]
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
    #[arg(long, default_value_t = true, hide = true)]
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
    #[arg(long, help_heading = super::statistics::TOPIC)]
    warnings_only_to_file: bool,
}

impl OutputOptions {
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
            only_covering_new: self.only_output_states_covering_new,
            dump_states_on_halt: self.dump_states_on_halt,
            readable_posix_inputs: self.readable_posix_inputs,
            kquery_style: printing.kquery_style(),
            smtlib_style: printing.smtlib_style(),
            ..OutputConfig::default()
        }
    }
}
