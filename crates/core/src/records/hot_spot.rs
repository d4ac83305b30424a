//! Tells the user of an unfinished run where its paths come from, and what could make it end.

use std::collections::BTreeMap;

use super::lines::summed_profile;
use super::profile::Metric;
use super::{Records, lock};
use crate::summary::{Loss, Summary};

/// A run with fewer forks than this has not run out of time for its number of paths.
const FEWEST_FORKS: u64 = 32;

/// The lines that name the loop or the branch with the most forks. There are none if the run has ended.
pub(super) fn lines(records: &Records, summary: &Summary) -> Vec<String> {
    let (image, config) = (&records.image, &records.image.config);
    let is_unfinished = summary.losses.iter().any(|lost| lost.loss == Loss::Halted);
    let halts_at_findings = config.limits.halt_at_bug || !config.limits.halt_on.is_empty();
    if !is_unfinished
        || halts_at_findings && !summary.findings.is_empty()
        || !config.output.explain_findings
    {
        return Vec::new();
    }
    // The forks of a line count together, and so do those of a loop, under its head.
    let mut forks = BTreeMap::<(String, bool), u64>::new();
    for (&pc, cost) in &summed_profile(records).user_lines {
        let around = image
            .control_flow(image.program.site_at(pc).function)
            .loops_around(pc)
            .next();
        let position = image.own_position(around.map_or(pc, |it| it.head));
        let place = (position.to_string(), around.is_some());
        *forks.entry(place).or_default() += cost[Metric::Forks];
    }
    let total: u64 = forks.values().sum();
    let busiest = forks.into_iter().max_by_key(|(_, count)| *count);
    let Some(((position, is_loop), count)) = busiest.filter(|_| total >= FEWEST_FORKS) else {
        return Vec::new();
    };
    let what = if is_loop { "loop" } else { "branch" };
    let mut lines = vec![format!(
        "the {what} at {position} made the most paths ({}%)",
        100 * count / total
    )];
    lines.push(match (config.output.only_covering_new, is_loop) {
        (false, _) => "  try --only-output-states-covering-new, which lets paths be merged and loops be summarised".into(),
        (true, true) => "  try a shorter input, or a bound on its rounds with klee_assume".into(),
        (true, false) => "  try a shorter input, or a harness for less of the program".into(),
    });
    let obstacle = lock(&records.obstacle).map(|(reason, pc)| (reason, image.own_position(pc)));
    lines
        .extend(obstacle.map(|(reason, at)| {
            format!("  checking the paths together stopped at {at}: {reason}")
        }));
    lines
}
