//! The share of covered lines over time, as an SVG.

use klee_support::records::coverage::Share;
use maud::{Markup, html};

use super::words::{duration, grouped, percent};
use crate::Results;

const WIDTH: f64 = 1000.0;
const HEIGHT: f64 = 250.0;
const LEFT: f64 = 52.0;
const RIGHT: f64 = WIDTH - 36.0;
const TOP: f64 = 16.0;
const BOTTOM: f64 = HEIGHT - 32.0;
const MOST_TICKS: f64 = 8.0;

pub fn render(results: &Results) -> Markup {
    let lines = results.coverage.files.iter().flat_map(|file| &file.lines);
    let mut times: Vec<_> = lines
        .filter_map(|line| line.first_hit_milliseconds)
        .collect();
    times.sort_unstable();
    let Some(last_new) = times.last().map(|time| *time as f64 / 1e3) else {
        return html! { p { "No line of your code is known to have run." } };
    };
    let share = results.coverage.totals().lines;
    let end = results.summary.wall_seconds.max(last_new).max(1e-3);
    let x = |seconds: f64| (LEFT + (RIGHT - LEFT) * seconds / end).round();
    let y = |fraction: f64| (BOTTOM - (BOTTOM - TOP) * fraction).round();
    let (mut steps, mut covered) = (Vec::new(), 0);
    for together in times.chunk_by(|a, b| x(*a as f64 / 1e3) == x(*b as f64 / 1e3)) {
        covered += together.len() as u64;
        let seconds = together[together.len() - 1] as f64 / 1e3;
        let point = (x(seconds), y(covered as f64 / share.total as f64));
        steps.push((point, seconds, Share { covered, ..share }));
    }
    let moves: String = steps
        .iter()
        .map(|((x, y), ..)| format!("H{x}V{y}"))
        .collect();
    let curve = format!("M{LEFT} {BOTTOM}{moves}H{RIGHT}");
    let caption = format!(
        "{} of {} lines ({}) had run after {}; the run took {}.",
        grouped(share.covered),
        grouped(share.total),
        percent(share),
        duration(last_new),
        duration(end),
    );
    let step = tick_step(end);
    let ticks = (0..)
        .map(|count| f64::from(count) * step)
        .take_while(|time| *time <= end);
    html! {
        p { (caption) }
        div.box.scroll { svg.chart viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } role="img" aria-label=(caption) {
            @for quarter in 0..=4 {
                @let height = y(f64::from(quarter) / 4.0);
                line x1=(LEFT) x2=(RIGHT) y1=(height) y2=(height) {}
                text x=(LEFT - 8.0) y=(height + 4.0) text-anchor="end" { (quarter * 25) "%" }
            }
            @for time in ticks {
                text x=(x(time)) y=(BOTTOM + 20.0) text-anchor="middle" { (duration(time)) }
            }
            path.area d={ (curve) "V" (BOTTOM) "Z" } {}
            path.curve d=(curve) {}
            @for ((x, y), seconds, share) in &steps {
                circle cx=(x) cy=(y) r="3" { title { (percent(*share)) " after " (duration(*seconds)) } }
            }
        } }
    }
}

/// A round number of seconds, minutes or hours.
fn tick_step(end: f64) -> f64 {
    let unit = match end {
        ..120.0 => 1.0,
        ..7200.0 => 60.0,
        _ => 3600.0,
    };
    let least = end / unit / MOST_TICKS;
    let power = 10_f64.powf(least.log10().floor());
    let factor = [1.0, 2.0, 5.0]
        .into_iter()
        .find(|factor| factor * power >= least);
    factor.unwrap_or(10.0) * power * unit
}
