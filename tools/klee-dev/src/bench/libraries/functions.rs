//! The verdicts of `--all-functions` on real libraries, with each bug for a reader to judge.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use klee_support::records::coverage::SourceCoverage;
use klee_test_suite::process;

use super::build::Library;
use crate::bench::measure::TIMEOUT;
use crate::bench::selection::Selection;

#[derive(clap::Args)]
pub struct Options {
    /// The budget of each library
    #[arg(long, default_value_t = 20)]
    seconds: u64,
    /// Also run each library's own fuzz harness for that long, and give the lines that it covers
    #[arg(long)]
    with_harness: bool,
    #[command(flatten)]
    selection: Selection,
}

pub fn list(options: &Options) -> Result<()> {
    let workspace = options.selection.workspace()?;
    for library in Library::unpack(|known| options.selection.among(known))? {
        let mut command = library.engine(options.seconds, &workspace.path().join(&library.name));
        // The first word is the fuzz harness.
        command.args(&library.words()?[1..]).arg("--all-functions");
        command.args(&options.selection.engine_flags);
        let log =
            process::succeed(&command, Duration::from_secs(options.seconds) + TIMEOUT)?.stderr;
        println!("{}", library.name);
        let is_before_bugs =
            |line: &&str| !line.starts_with("KLEE: bug") && !line.starts_with("KLEE: done");
        let rest = log.lines().skip_while(is_before_bugs);
        for line in rest.filter(|line| !line.starts_with("KLEE:   ") || line.contains(".ktest")) {
            println!("  {}", line.trim_start_matches("KLEE: "));
        }
        if options.with_harness {
            let run = workspace.path().join(format!("{}-harness", library.name));
            println!("  {}", cover_by_harness(&library, options.seconds, &run)?);
        }
    }
    Ok(())
}

fn cover_by_harness(library: &Library, seconds: u64, run: &Path) -> Result<String> {
    let (words, mut command) = (library.words()?, library.engine(seconds, run));
    // As in the benchmark against fuzzers. Some formats have headers of over 100 bytes.
    command.arg("--max-len=256");
    process::succeed(command.args(&words), Duration::from_secs(seconds) + TIMEOUT)?;
    let mut coverage = SourceCoverage::read(run)?;
    (coverage.files).retain(|file| file.path() != Path::new(&words[0]));
    let lines = coverage.totals().lines;
    Ok(format!(
        "its fuzz harness: covered lines = {} of {}",
        lines.covered, lines.total
    ))
}
