//! The verdicts of `--all-functions` on real libraries, with each bug for a reader to judge.

use std::time::Duration;

use anyhow::Result;
use klee_test_suite::process;

use super::build::Library;
use crate::bench::measure::TIMEOUT;
use crate::bench::selection::Selection;

#[derive(clap::Args)]
pub struct Options {
    /// The budget of each library
    #[arg(long, default_value_t = 20)]
    seconds: u64,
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
    }
    Ok(())
}
