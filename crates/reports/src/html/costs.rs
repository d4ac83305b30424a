//! The lines that kept the solver busy, and those that forked most.

use klee_support::records::coverage::Line;
use maud::{Markup, html};

use super::words::{code, duration, grouped};
use super::{Page, link};

const SHOWN_LINES: usize = 10;

struct Ranking {
    title: &'static str,
    /// The cost in the whole run.
    total: u64,
    cost: fn(&Line) -> u64,
    show: fn(u64) -> String,
}

impl Page<'_> {
    pub(super) fn costs(&self) -> Markup {
        let summary = &self.results.summary;
        let solver = Ranking {
            title: "Solver time",
            total: (summary.solver_seconds * 1e6) as u64,
            cost: |line| line.solver_microseconds,
            show: |microseconds| duration(microseconds as f64 / 1e6),
        };
        let forks = Ranking {
            title: "Forks",
            total: summary.counts.forks,
            cost: |line| line.forks,
            show: grouped,
        };
        html! {
            p { "What happens inside a library counts at your line that called it." }
            div.pair { (self.ranking(&solver)) (self.ranking(&forks)) }
        }
    }

    fn ranking(&self, ranking: &Ranking) -> Markup {
        let lines = self.listings.iter().flat_map(|listing| {
            let lines = listing.file.lines.iter();
            lines.map(move |line| ((ranking.cost)(line), listing, line.line))
        });
        let mut lines: Vec<_> = lines.filter(|(cost, ..)| *cost != 0).collect();
        lines.sort_by_key(|(cost, ..)| std::cmp::Reverse(*cost));
        let sum = |lines: &[(u64, _, _)]| {
            lines
                .iter()
                .fold(0_u64, |sum, (cost, ..)| sum.saturating_add(*cost))
        };
        let total = ranking.total.max(sum(&lines));
        lines.truncate(SHOWN_LINES);
        let rest = total - sum(&lines);
        let row = |cost: u64, what: Markup| {
            let share = 100.0 * cost as f64 / total as f64;
            html! {
                tr {
                    td.what { (what) div.bar { span style={ "width:" (format!("{share:.1}")) "%" } {} } }
                    td.number { ((ranking.show)(cost)) }
                    td.number.quiet { (format!("{share:.0}%")) }
                }
            }
        };
        html! {
            div.box { table.data.ranking {
                thead { tr { th { (ranking.title) } th.number { ((ranking.show)(total)) } th {} } }
                tbody {
                    @for &(cost, listing, line) in &lines {
                        (row(cost, html! {
                            (link(listing.link_to(line), &format!("{}:{line}", listing.file.name)))
                            " " code.quiet { (code(listing.text_of(line).unwrap_or_default().trim())) }
                        }))
                    }
                    @if rest > 0 { (row(rest, html! { span.quiet { "Everywhere else" } })) }
                    @if total == 0 { tr { td.quiet colspan="3" { "None" } } }
                }
            } }
        }
    }
}
