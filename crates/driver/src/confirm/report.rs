//! The reports in a sanitizer's log, and the findings that they are about.

use klee_core::Finding;

pub(super) const UNDEFINED: &str = ": runtime error: ";
const SUMMARY: &str = "SUMMARY: ";

/// One report, from its first line to the start of the next.
#[derive(Clone, Copy, Debug)]
pub(super) struct Report<'a>(&'a str);

pub(super) fn reports_in(log: &str) -> Vec<Report<'_>> {
    let is_first = |line: &str| {
        let is_marked = line.contains("ERROR: ") || line.contains("WARNING: ");
        line.contains(UNDEFINED)
            || is_marked && (line.contains("Sanitizer: ") || line.contains("libFuzzer"))
    };
    let (mut starts, mut at) = (Vec::new(), 0);
    for line in log.split_inclusive('\n') {
        starts.extend(is_first(line).then_some(at));
        at += line.len();
    }
    starts.push(log.len());
    (starts.windows(2).map(|ends| Report(&log[ends[0]..ends[1]]))).collect()
}

impl<'a> Report<'a> {
    pub fn text(self) -> &'a str {
        self.0
    }

    /// The line that names the fault.
    pub fn heading(self) -> &'a str {
        self.0.lines().next().unwrap_or_default()
    }

    /// The line that says most about it.
    pub fn summary(self) -> &'a str {
        let summary = self.0.lines().find_map(|line| line.strip_prefix(SUMMARY));
        // A place in the sanitizer's own code is an offset into a temporary file.
        let summary = summary.and_then(|summary| summary.split(" (/").next());
        (summary.filter(|_| !self.heading().contains(UNDEFINED))).unwrap_or(self.heading())
    }

    /// Whether it is about one of the `others` rather than about `bug`. A path may pass several
    /// faults that it survives, and an earlier one must not confirm a later one of its kind.
    pub fn is_about_other(self, bug: &Finding, others: &[&Finding]) -> bool {
        let nearest = others.iter().filter_map(|other| self.depth_of(other)).min();
        match (self.depth_of(bug), nearest) {
            (_, None) => false,
            (None, Some(_)) => true,
            // One report lists all leaks.
            (Some(own), Some(other)) => other < own && bug.kind != "leak",
        }
    }

    /// How far into the report the finding's line first comes. Stacks are innermost first.
    fn depth_of(self, finding: &Finding) -> Option<usize> {
        let place = &finding.source.as_ref()?.place;
        let file = place.file.rsplit('/').next()?;
        let position = format!("{file}:{}", place.line);
        let mut found = self.0.match_indices(&position).map(|(at, _)| at);
        found.find(|&at| {
            let (before, after) = (&self.0[..at], &self.0[at + position.len()..]);
            (before.is_empty() || before.ends_with(['/', ' ']))
                && !after.starts_with(|next: char| next.is_ascii_digit())
        })
    }
}
