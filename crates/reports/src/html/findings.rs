//! A card for each finding.

use klee_support::records::coverage::normalise_path;
use klee_support::records::finding::{Excerpt, Finding, Place, Verdict};
use klee_support::text::printable;
use maud::{Markup, html};

use super::words::{self, code, counted};
use super::{Page, link};

/// The cards after these start closed.
const OPEN_CARDS: usize = 10;

impl Page<'_> {
    pub(super) fn findings(&self) -> Markup {
        let mut findings: Vec<_> = (1..).zip(&self.results.summary.findings).collect();
        findings.sort_by_key(|(_, finding)| (finding.accepted.is_some(), !finding.is_bug));
        let unmatched = &self.results.summary.unmatched_known_findings;
        html! {
            @if findings.is_empty() { p { "No path that was followed ended at a fault." } }
            @for (position, (number, finding)) in findings.into_iter().enumerate() {
                (self.card(number, finding, position < OPEN_CARDS && finding.accepted.is_none()))
            }
            @if !unmatched.is_empty() {
                p { "These known findings were not met. They are stale, unless they lie beyond what was explored." }
                div.box.scroll.tall { table.data {
                    thead { tr { th { "Fingerprint" } th { "Finding" } th { "Reason" } } }
                    tbody { @for entry in unmatched {
                        tr {
                            td { code { (entry.fingerprint) } }
                            td { (printable(&entry.description)) }
                            td { (printable(&entry.reason)) }
                        }
                    } }
                } }
            }
        }
    }

    fn card(&self, number: usize, finding: &Finding, is_open: bool) -> Markup {
        let label = finding.label();
        let position = finding
            .source
            .as_ref()
            .map_or(finding.position.clone(), |source| source.place.to_string());
        html! {
            details.box.finding.bug[finding.is_new_bug()].known[finding.accepted.is_some()] open[is_open] {
                summary id={ "finding-" (number) } {
                    @if finding.accepted.is_some() { span.tag { (printable(&finding.kind)) ", known" } }
                    @else if finding.is_bug { span.tag.bad { (printable(&finding.kind)) } }
                    @else { span.tag.warn { (printable(&finding.kind)) ", path given up" } }
                    strong { (printable(&finding.message)) }
                    @if let Some(reason) = &finding.accepted { span.quiet { (printable(reason)) } }
                    @if let Some(confirmation) = &finding.confirmation {
                        span.tag.bad[confirmation.verdict == Verdict::Confirmed] { (confirmation.verdict) }
                    }
                    span.place.aside { (printable(&position)) }
                }
                div.body {
                    @if let Some(label) = &label { p.label { (with_names(label)) } }
                    @if let Some(source) = &finding.source { (self.excerpt(source, true)) }
                    @for note in finding.remarks() {
                        @match &note.source {
                            Some(source) => { p.note { (with_names(&note.text)) } (self.excerpt(source, false)) },
                            None => pre.note { (words::lines(&note.text)) },
                        }
                    }
                    div.pair { (self.inputs(finding)) (self.stack(finding)) }
                    @if let Some(confirmation) = &finding.confirmation {
                        h3 { "Native replay" }
                        pre.note { (words::lines(&confirmation.detail)) }
                    }
                    @if !finding.output.is_empty() {
                        h3 { "The program's output" }
                        pre.note.scroll.tall { (words::lines(&finding.output)) }
                    }
                    (handles(finding))
                }
            }
        }
    }

    fn place_link(&self, place: &Place) -> Markup {
        let path = normalise_path(&place.path());
        let listing = self
            .listings
            .iter()
            .find(|listing| listing.recorded_path == path);
        link(
            listing.and_then(|listing| listing.link_to(place.line)),
            &place.to_string(),
        )
    }

    fn excerpt(&self, source: &Excerpt, is_fault: bool) -> Markup {
        html! {
            div.excerpt {
                div.from { (self.place_link(&source.place)) }
                div.scroll { div.code {
                    @for (number, line) in (u64::from(source.first_line)..).zip(&source.lines) {
                        @if is_fault && number == u64::from(source.place.line) {
                            @let (before, token, after) = source.split(line);
                            div.fault { i { (number) } code { (code(before)) mark { (code(token)) } (code(after)) } }
                        } @else {
                            div { i { (number) } code { (code(line)) } }
                        }
                    }
                } }
            }
        }
    }

    fn inputs(&self, finding: &Finding) -> Markup {
        html! {
            div {
                h3 {
                    "Input"
                    @if let Some(test) = self.results.test_of(finding) { " " span.place.quiet { (printable(&test)) } }
                }
                @if finding.inputs.is_empty() { p.quiet { "The path has no symbolic input." } }
                div.scroll.tall { table.inputs { @for input in &finding.inputs {
                    tr {
                        th scope="row" title=(counted(input.size, "byte")) { code { (printable(&input.name)) } }
                        td { code { (printable(&input.value)) } }
                    }
                } } }
            }
        }
    }

    fn stack(&self, finding: &Finding) -> Markup {
        html! {
            div {
                h3 { "Stack" }
                ol.stack { @for repeats in finding.stack.chunk_by(|a, b| a == b) {
                    @let frame = &repeats[0];
                    li.quiet[frame.is_library] {
                        code { (printable(&frame.function)) } " "
                        @if frame.is_library { "(library)" }
                        @else if let Some(place) = &frame.place { (self.place_link(place)) }
                        @if repeats.len() > 1 { " (" (repeats.len()) " times)" }
                    }
                } }
            }
        }
    }
}

/// What a user copies: the commands, and the fingerprint.
fn handles(finding: &Finding) -> Markup {
    html! {
        dl.bounds.handles {
            @if let Some(commands) = &finding.commands {
                dt { "Reproduce" } dd { code { (printable(&commands.reproduce)) } }
                dt { "Debug" } dd { code { (printable(&commands.debug)) } }
            }
            @if let Some(fingerprint) = finding.fingerprint {
                dt { "Fingerprint" } dd { code { (fingerprint) } }
            }
        }
    }
}

/// Sets what stands between backticks as code.
fn with_names(text: &str) -> Markup {
    html! {
        @for (position, part) in printable(text).split('`').enumerate() {
            @if position % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}
