//! The `info` file, and the lines that close a run.

use klee_support::OutputError;

use super::Records;
use crate::summary::{Loss, Summary};

/// The terminal shows this many of the places where inputs were lost; `info` has them all.
const SHOWN_LOSSES: usize = 10;
/// The terminal shows this many names of each kind among the bounds, such as the variables.
const SHOWN_NAMES: usize = 6;

pub(crate) struct InfoFile {
    opening: String,
}

fn now() -> impl std::fmt::Display {
    chrono::Local::now().format("%Y-%m-%d %H:%M:%S")
}

impl InfoFile {
    pub fn start(records: &Records, searcher: &str) -> Result<Self, OutputError> {
        let opening = format!(
            "{}\nPID: {}\nUsing monotonic steady clock with 1/1000000000s resolution\nStarted: {}\n\
             BEGIN searcher description\n{searcher}END searcher description\n",
            records.image.config.output.command_line,
            std::process::id(),
            now(),
        );
        records.output.write("info", opening.as_bytes())?;
        Ok(Self { opening })
    }

    pub fn finish(self, records: &Records, summary: &Summary) -> Result<(), OutputError> {
        let (seconds, solver) = (records.wall_time().as_secs(), records.work());
        let mut text = self.opening;
        text += &format!(
            "Finished: {}\nElapsed: {:02}:{:02}:{:02}\n",
            now(),
            seconds / 3600,
            seconds / 60 % 60,
            seconds % 60
        );
        text += &done("explored paths", records.ledger.paths.forks() + 1);
        if let Some(average) = solver.core_constructs.checked_div(solver.core_queries) {
            text += &done("avg. constructs per query", average);
        }
        text += &done("total queries", solver.core_queries);
        text += &done("valid queries", solver.core_unsat);
        text += &done("invalid queries", solver.core_sat);
        text += &done("query cex", solver.core_sat);
        text += &closing_lines(summary, usize::MAX, false);
        let advice = super::hot_spot::lines(records, summary).into_iter();
        let advice: String = advice.map(|line| format!("KLEE: {line}\n")).collect();
        text += &bound_lines(summary, usize::MAX);
        text += &advice;
        super::verdict::close(records, None);
        let closing = closing_lines(
            summary,
            SHOWN_LOSSES,
            records.image.config.output.explain_findings,
        ) + &bound_lines(summary, SHOWN_NAMES)
            + &advice;
        records
            .console
            .stderr_only(records.for_terminal(closing.trim_end()));
        records.output.write("info", text.as_bytes())
    }
}

fn done(name: &str, count: u64) -> String {
    format!("KLEE: done: {name} = {count}\n")
}

fn bound_lines(summary: &Summary, most_names: usize) -> String {
    let lines = summary.bounds.lines(most_names).into_iter();
    lines.map(|line| format!("KLEE: {line}\n")).collect()
}

/// Gives the last lines of a run. With `may_fold`, unfinished paths take one line if they would crowd
/// out the losses that more time does not cure.
fn closing_lines(summary: &Summary, shown_losses: usize, may_fold: bool) -> String {
    let mut text = String::from("\n");
    text += &done("total instructions", summary.instructions);
    text += &done("completed paths", summary.completed_paths);
    text += &done("partially completed paths", summary.partial_paths);
    text += &done("generated tests", summary.generated_tests);
    if summary.is_complete() {
        return text + "KLEE: exploration complete: all feasible paths were followed\n";
    }
    text += "KLEE: exploration incomplete:\n";
    let folds = may_fold && summary.losses.len() > shown_losses;
    let (folded, listed): (Vec<_>, Vec<_>) =
        (summary.losses.iter()).partition(|lost| folds && lost.loss == Loss::Halted);
    if !folded.is_empty() {
        let (paths, places): (u64, _) = (folded.iter().map(|lost| lost.count).sum(), folded.len());
        let place = match folded[..] {
            [only] => only.position.clone(),
            _ => format!("{places} places, listed in the info file"),
        };
        text += &format!("KLEE:   {place}: {} (x{paths})\n", Loss::Halted);
    }
    for lost in listed.iter().take(shown_losses) {
        text += &format!(
            "KLEE:   {}: {} (x{})\n",
            lost.position, lost.loss, lost.count
        );
    }
    if listed.len() > shown_losses {
        text += &format!(
            "KLEE:   and {} more, listed in the info file\n",
            listed.len() - shown_losses
        );
    }
    text
}
