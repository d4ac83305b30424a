//! The sources, with the count of each line that ran and the reason for each that did not.

use std::collections::BTreeMap;
use std::path::PathBuf;

use klee_support::records::coverage::{
    Line, Reason, SourceFile, checksum, normalise_path, read_source, source_lines,
};
use klee_support::text::printable;
use maud::{Markup, html};

use super::Page;
use super::words::{code, counted, grouped, percent};
use crate::Results;

/// With more lines than this in all, the files start closed.
const MOST_OPEN_LINES: usize = 3000;
/// A file lists this many of its stretches of uncovered lines for each reason.
const SHOWN_GAPS: usize = 40;

struct Category {
    reason: Option<Reason>,
    class: &'static str,
    name: &'static str,
    meaning: &'static str,
}

const CATEGORIES: [Category; 7] = [
    Category {
        reason: None,
        class: "hit",
        name: "covered",
        meaning: "Some path ran it.",
    },
    Category {
        reason: Some(Reason::OutOfTime),
        class: "time",
        name: "out of time",
        meaning: "A path that was unfinished at the end might get here. Run for longer.",
    },
    Category {
        reason: Some(Reason::Concretized),
        class: "fixed",
        name: "lost to a concretization",
        meaning: "A symbolic value was fixed on the way, and other values might get here.",
    },
    Category {
        reason: Some(Reason::Dropped),
        class: "dropped",
        name: "lost with a dropped path",
        meaning: "A path on the way met a limit, or something that the engine cannot follow.",
    },
    Category {
        reason: Some(Reason::BehindFinding),
        class: "behind",
        name: "behind a finding",
        meaning: "A path on the way ended at a finding. Fix that and run again.",
    },
    Category {
        reason: Some(Reason::Infeasible),
        class: "infeasible",
        name: "proved infeasible within the bounds",
        meaning: "Every path that could lead here was followed, and no input within this run's bounds does.",
    },
    Category {
        reason: Some(Reason::NeverReached),
        class: "unreached",
        name: "never reached from the entry",
        meaning: "No call or jump leads here from the entry function. The harness must call it.",
    },
];

fn category(line: &Line) -> &'static Category {
    let found = CATEGORIES
        .iter()
        .find(|category| category.reason == line.reason());
    found.expect("every reason has a category")
}

pub struct Listing<'a> {
    number: usize,
    pub file: &'a SourceFile,
    pub recorded_path: PathBuf,
    /// The file's lines. Without them, only the numbers of the lines with code are shown.
    text: Result<Vec<String>, &'static str>,
}

impl<'a> Listing<'a> {
    pub fn read(results: &Results, number: usize, file: &'a SourceFile) -> Self {
        let text = match read_source(&results.locate(&file.directory, &file.name)) {
            None => Err(
                "The source was not found. Name the directory that it is in now with --source-root.",
            ),
            Some(text)
                if file
                    .checksum
                    .is_some_and(|recorded| recorded != checksum(&text)) =>
            {
                Err("The source has changed since the run, so its text is not shown.")
            }
            Some(text) => Ok(source_lines(&text)
                .map(|line| String::from_utf8_lossy(line).into_owned())
                .collect()),
        };
        Self {
            number,
            file,
            recorded_path: normalise_path(&file.path()),
            text,
        }
    }

    pub fn text_of(&self, line: u32) -> Option<&str> {
        let text = self.text.as_ref().ok()?;
        text.get((line as usize).checked_sub(1)?)
            .map(String::as_str)
    }

    fn anchor(&self, line: u32) -> String {
        format!("f{}-{line}", self.number)
    }

    pub fn link_to(&self, line: u32) -> Option<String> {
        let has_code = || {
            self.file
                .lines
                .binary_search_by_key(&line, |known| known.line)
                .is_ok()
        };
        (self.text_of(line).is_some() || has_code()).then(|| format!("#{}", self.anchor(line)))
    }

    /// Each line of the text or with code, and what is known of it.
    fn rows(&self) -> BTreeMap<u32, Option<&Line>> {
        let plain = (1..).take(self.text.as_ref().map_or(0, Vec::len));
        let known = self.file.lines.iter().map(|line| (line.line, Some(line)));
        plain.map(|number| (number, None)).chain(known).collect()
    }

    fn gaps(&self, category: &Category) -> Markup {
        let stretches = self.file.lines.chunk_by(|a, b| a.reason() == b.reason());
        let gaps: Vec<_> = stretches
            .filter(|lines| lines[0].reason() == category.reason)
            .collect();
        html! {
            @if !gaps.is_empty() { p.gaps.(category.class) {
                span.key { (category.name) }
                @for lines in gaps.iter().take(SHOWN_GAPS) {
                    @let (first, last) = (lines[0].line, lines[lines.len() - 1].line);
                    a href=[self.link_to(first)] { (first) @if last != first { "–" (last) } }
                }
                @if gaps.len() > SHOWN_GAPS { span.quiet { "and " (gaps.len() - SHOWN_GAPS) " more" } }
            } }
        }
    }
}

impl Page<'_> {
    pub(super) fn sources(&self) -> Markup {
        let all = || self.listings.iter().flat_map(|listing| &listing.file.lines);
        let shown: usize = self
            .listings
            .iter()
            .flat_map(|listing| &listing.text)
            .map(Vec::len)
            .sum();
        html! {
            @if self.listings.is_empty() {
                p { "There are no lines to show. Compile with " code { "-g" } " to get them." }
            } @else {
                div.box.scroll { table.data.legend { tbody { @for category in &CATEGORIES {
                    @let count = all().filter(|line| line.reason() == category.reason).count();
                    tr.(category.class).quiet[count == 0] {
                        th scope="row" { span.key { (category.name) } }
                        td.number { (counted(count as u64, "line")) }
                        td.quiet { (category.meaning) }
                    }
                } } } }
            }
            @for listing in &self.listings { (self.listing(listing, shown <= MOST_OPEN_LINES)) }
        }
    }

    fn listing(&self, listing: &Listing, is_open: bool) -> Markup {
        let (file, totals) = (listing.file, listing.file.totals());
        let mut findings = BTreeMap::<_, Vec<_>>::new();
        for (number, finding) in (1..).zip(&self.results.summary.findings) {
            if let Some(source) = &finding.source
                && normalise_path(&source.place.path()) == listing.recorded_path
            {
                findings
                    .entry(source.place.line)
                    .or_default()
                    .push((number, finding));
            }
        }
        html! {
            details.box.file open[is_open] {
                summary {
                    strong.place title=(printable(&listing.recorded_path.to_string_lossy())) { (printable(&file.name)) }
                    span.aside.quiet { (grouped(totals.lines.covered)) " of " (counted(totals.lines.total, "line")) }
                    span.stacked { @for category in &CATEGORIES {
                        @let count = file.lines.iter().filter(|line| line.reason() == category.reason).count();
                        @if count > 0 {
                            span.(category.class) style={ "flex:" (count) } title={ (count) " " (category.name) } {}
                        }
                    } }
                    strong.share { (percent(totals.lines)) }
                }
                @if let Err(problem) = listing.text { p.gaps { (problem) } }
                @for category in &CATEGORIES[1..] { (listing.gaps(category)) }
                div.code.listing { @for (number, line) in listing.rows() {
                    div id=(listing.anchor(number)) class=[line.map(|line| category(line).class)] {
                        i { (number) }
                        b { @if let Some(line) = line.filter(|line| line.hits != 0) { (grouped(line.hits)) } }
                        code { (code(listing.text_of(number).unwrap_or_default())) }
                        @for (number, finding) in findings.get(&number).into_iter().flatten() {
                            a.tag.bad[finding.accepted.is_none()] href={ "#finding-" (number) } title=(printable(&finding.message)) {
                                (printable(&finding.kind))
                            }
                        }
                        @if let Some(remark) = line.and_then(remark) { em { (remark) } }
                    }
                } }
            }
        }
    }
}

fn remark(line: &Line) -> Option<String> {
    if line.hits == 0 {
        return Some(category(line).name.to_owned());
    }
    let sides = || line.branches.iter().flatten();
    let (taken, all) = (
        sides().filter(|count| **count != 0).count(),
        sides().count(),
    );
    (taken < all).then(|| format!("{taken} of {all} branches"))
}
