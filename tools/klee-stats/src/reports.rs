//! The options that write reports.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use klee_reports::Results;
use klee_statistics::runs;
use klee_support::text;

const STANDARD_OUTPUT: &str = "-";

#[derive(clap::Args)]
#[command(next_help_heading = "Reports (of all the runs together; - is standard output)")]
#[command(group(clap::ArgGroup::new("report").multiple(true)
    .conflicts_with_all(["table_format", "json", "watch", "to_csv", "grafana"])))]
pub struct Reports {
    /// Write one page with the findings, the costs and each line's coverage
    #[arg(long, value_name = "FILE", group = "report")]
    html: Option<PathBuf>,
    /// Write the findings as SARIF 2.1.0
    #[arg(long, value_name = "FILE", group = "report")]
    sarif: Option<PathBuf>,
    /// Write the coverage as an lcov tracefile
    #[arg(long, value_name = "FILE", group = "report")]
    lcov: Option<PathBuf>,
    /// The top of the sources: SARIF's paths start here, and moved files are looked for here
    #[arg(long, value_name = "DIR", default_value = ".", requires = "report")]
    source_root: PathBuf,
}

type Render = fn(&Results) -> String;

impl Reports {
    fn wanted(&self) -> Vec<(&Path, Render)> {
        let all: [(_, Render); 3] = [
            (&self.html, Results::to_html),
            (&self.sarif, Results::to_sarif),
            (&self.lcov, Results::to_lcov),
        ];
        let all = all.into_iter();
        all.filter_map(|(path, render)| Some((path.as_deref()?, render)))
            .collect()
    }

    pub fn are_wanted(&self) -> bool {
        !self.wanted().is_empty()
    }

    pub fn write(&self, roots: &[PathBuf]) -> Result<()> {
        let root = &self.source_root;
        ensure!(
            root.is_dir(),
            "--source-root: {} is not a directory",
            root.display()
        );
        let results = Results::read(&runs::with_summaries(roots)?, root)?;
        for (path, render) in self.wanted() {
            let report = render(&results);
            if path == Path::new(STANDARD_OUTPUT) {
                io::stdout().write_all(report.as_bytes())?;
            } else {
                text::write(path, report)?;
            }
        }
        Ok(())
    }
}
