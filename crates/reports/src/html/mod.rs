//! One page with everything, which needs no other file.
//!
//! Invariant: the page has no script and loads nothing, and its policy forbids both. The templates
//! escape every value; only the style sheet goes in as it is.

mod chart;
mod costs;
mod findings;
mod source;
mod words;

use klee_support::records::coverage::Share;
use klee_support::records::summary::{LossKind, Status};
use klee_support::text::printable;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use self::source::Listing;
use self::words::{counted, duration, grouped, percent};
use crate::Results;

const STYLE: &str = include_str!("style.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
/// The page lists this many names of each kind among the bounds, such as the variables.
const MOST_NAMES: usize = 50;

struct Page<'a> {
    results: &'a Results,
    /// One for each file of the coverage, in its order.
    listings: Vec<Listing<'a>>,
}

impl Results {
    pub fn to_html(&self) -> String {
        let files = self.coverage.files.iter().enumerate();
        let listings = files.map(|(number, file)| Listing::read(self, number, file));
        let page = Page {
            results: self,
            listings: listings.collect(),
        };
        page.render().into_string()
    }
}

impl Page<'_> {
    fn render(&self) -> Markup {
        let summary = &self.results.summary;
        let program = printable(&summary.program);
        let sections = [
            ("findings", "Findings", self.findings()),
            ("completeness", "Completeness", self.completeness()),
            ("time", "Coverage over time", chart::render(self.results)),
            ("costs", "Solver time and forks", self.costs()),
            ("source", "Source", self.sources()),
        ];
        html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (program) " – KLEE report" }
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    nav { div {
                        a.brand href="#top" { "KLEE report" }
                        @for (id, title, _) in &sections { a href={ "#" (id) } { (title) } }
                    } }
                    main {
                        header {
                            h1 { (program) }
                            p.verdict { (self.verdict()) }
                            (self.bounds())
                            p.command { code { (printable(&summary.command_line)) } }
                            (self.figures())
                        }
                        @for (id, title, content) in &sections {
                            section id=(id) { h2 { (title) } (content) }
                        }
                    }
                }
            }
        }
    }

    fn verdict(&self) -> Markup {
        let summary = &self.results.summary;
        let bugs = summary.bugs().filter(|bug| bug.is_new_bug()).count();
        let known = summary.bugs().count() - bugs;
        html! {
            @match bugs {
                0 if known > 0 => span.tag.good[summary.complete] { "No new bug found" },
                0 => span.tag.good[summary.complete] { "No bug found" },
                bugs => a.tag.bad href="#findings" { (counted(bugs as u64, "bug")) },
            }
            @if known > 0 { a.tag href="#findings" { (counted(known as u64, "known finding")) } }
            @match summary.status {
                _ if summary.complete => span.tag.good { "All feasible paths followed" },
                Status::Failed => a.tag.bad href="#completeness" { "The run failed" },
                Status::Running => a.tag.warn href="#completeness" { "Still running, or killed" },
                _ => a.tag.warn href="#completeness" { "Exploration incomplete" },
            }
            @if self.results.run_count() > 1 {
                span.tag { (self.results.run_count()) " runs together" }
            }
        }
    }

    /// What the verdict above it holds for.
    fn bounds(&self) -> Markup {
        let groups = self.results.summary.bounds.groups(MOST_NAMES);
        html! {
            @if !groups.is_empty() {
                dl.bounds id="bounds" { @for group in groups {
                    dt { (group.heading) }
                    dd { (group.phrases.join("; ")) }
                } }
            }
        }
    }

    fn figures(&self) -> Markup {
        let summary = &self.results.summary;
        let (counts, coverage) = (&summary.counts, &summary.coverage);
        let share = |name, share: Share| {
            let detail = format!("{} of {}", grouped(share.covered), grouped(share.total));
            (name, percent(share), detail)
        };
        let figures = [
            share("Lines", coverage.lines),
            share("Branches", coverage.branches),
            share("Functions", coverage.functions),
            (
                "Completed paths",
                grouped(counts.completed_paths),
                format!("{} ended early", grouped(counts.partial_paths)),
            ),
            (
                "Tests",
                grouped(counts.generated_tests),
                counted(counts.instructions, "instruction"),
            ),
            (
                "Time",
                duration(summary.wall_seconds),
                format!("{} in the solver", duration(summary.solver_seconds)),
            ),
        ];
        html! {
            dl.figures {
                @for (name, value, detail) in figures {
                    div { dt { (name) } dd.value { (value) } dd { (detail) } }
                }
            }
        }
    }

    fn completeness(&self) -> Markup {
        let summary = &self.results.summary;
        let mut losses: Vec<_> = summary.losses.iter().collect();
        // The losses that more time does not cure come first.
        losses.sort_by_key(|lost| lost.kind == LossKind::Unfinished);
        html! {
            @if let Some(error) = &summary.error {
                p { "The run ended with an error, so paths may be left:" }
                pre.box { (words::lines(error)) }
            }
            @if summary.status == Status::Running {
                p { "The run had not ended when it last wrote its records, so paths are left." }
            }
            @if summary.complete {
                p { "Every feasible path was followed to its end, for the inputs that the harness allows and within the bounds at the top of the page." }
            }
            @if !summary.losses.is_empty() {
                p { "Inputs went unexplored at these places, so there may be bugs that this run did not find." }
                div.box.scroll.tall { table.data {
                    thead { tr { th { "Place" } th { "What happened" } th.number { "Times" } } }
                    tbody { @for lost in losses {
                        tr {
                            td { (self.position_link(&lost.position)) }
                            td { (printable(&lost.description)) }
                            td.number { (grouped(lost.count)) }
                        }
                    } }
                } }
            }
        }
    }

    /// `position` is `FILE:LINE` or the name of a function.
    fn position_link(&self, position: &str) -> Markup {
        let anchor = position.rsplit_once(':').and_then(|(name, line)| {
            let mut named = self
                .listings
                .iter()
                .filter(|listing| listing.file.name == name);
            let only = named.next().filter(|_| named.next().is_none())?;
            only.link_to(line.parse().ok()?)
        });
        link(anchor, position)
    }
}

fn link(target: Option<String>, text: &str) -> Markup {
    html! {
        @match target {
            Some(target) => a.place href=(target) { (printable(text)) },
            None => span.place { (printable(text)) },
        }
    }
}
