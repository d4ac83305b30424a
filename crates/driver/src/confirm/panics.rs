//! Tells the panic of a finding from any other in a native run of Rust.

use klee_support::records::finding::{Confirmation, Finding, Verdict};

/// A panic is confirmed only by one at its line or with its message.
pub(super) fn compare_panics(bug: &Finding, printed: &str) -> Confirmation {
    let panics = printed
        .split("panicked at ")
        .skip(1)
        .map(|panic| panic.replace('\n', " "));
    let panics = Vec::from_iter(panics.map(|it| without_backtrace(&it).to_owned()));
    let message = bug
        .message
        .strip_prefix("panicked: ")
        .unwrap_or(&bug.message);
    let line = format!("{}:", bug.position.rsplit('/').next().unwrap_or_default());
    let same = panics
        .iter()
        .find(|it| it.contains(message) || it.contains(&line));
    Confirmation {
        verdict: same.map_or(Verdict::NotConfirmed, |_| Verdict::Confirmed),
        detail: (same.or(panics.last())).map_or("the program ended without a panic".into(), |it| {
            format!("panicked at {}", it.trim_end())
        }),
    }
}

fn without_backtrace(panic: &str) -> &str {
    let ends = [" note: run with", " stack backtrace:"].map(|end| panic.find(end));
    &panic[..ends.into_iter().flatten().min().unwrap_or(panic.len())]
}
