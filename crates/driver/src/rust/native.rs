//! Runs findings natively, and writes each as a `#[test]`.

use std::fs;
use std::path::Path;

use klee_support::ktest::KTest;
use klee_support::records::finding::{Confirmation, Finding, Verdict};
use klee_support::text::printable;

use super::RustRequest;
use super::kit::Purpose;
use super::outcome::{self, Outcome};
use super::product::{Harness, Kind, Product};
use crate::confirm::{announce, not_checked, other_bugs, trial};
use crate::error::{DriverError, OrCannot, Result};
use crate::native::Replayer;
use crate::{files, say};

/// Marks each new bug, on the terminal and in the `summary.json` of its run.
pub(super) fn confirm(request: &RustRequest, outcomes: &mut [Outcome]) -> Result {
    let total = outcomes.iter().flat_map(Outcome::bugs).count();
    if total == 0 {
        return Ok(());
    }
    say("building natively with AddressSanitizer");
    let products = request
        .source
        .build(Purpose::Confirmation, request.native.clang.as_deref());
    let (replayer, mut confirmed) = (Replayer::find(&request.native)?, 0);
    for Outcome {
        harness,
        directory,
        summary,
        ..
    } in outcomes
    {
        let Ok(summary) = summary else { continue };
        let all = summary.findings.clone();
        for bug in summary.findings.iter_mut().filter(|it| it.is_new_bug()) {
            let check = |products: &Vec<Product>| {
                let executable = place_executable(products, harness, directory)?;
                replay(&replayer, &executable, bug, &all, directory)
            };
            let checked = match &products {
                Ok(products) => check(products).map_err(|error| error.to_string()),
                Err(error) => Err(error.to_string()),
            };
            let confirmation = checked.unwrap_or_else(not_checked);
            announce(bug, &confirmation);
            confirmed += usize::from(confirmation.verdict == Verdict::Confirmed);
            bug.confirmation = Some(confirmation);
        }
        summary.write(directory)?;
    }
    say(format_args!(
        "done: confirmed bugs = {confirmed} of {total}"
    ));
    Ok(())
}

/// Copies the native build into the run's directory, with the file that chooses its harness.
fn place_executable(
    products: &[Product],
    harness: &Harness,
    run: &Path,
) -> Result<std::path::PathBuf> {
    let product = products.iter().find(|it| it.id == harness.product);
    let product = product.filter(|it| it.path.extension().is_none_or(|suffix| suffix != "so"));
    let product = product.ok_or(DriverError::NativeBuild(
        "the crate is no executable or rlib",
    ))?;
    let executable = run.join("native/address");
    if !executable.exists() {
        files::write(&executable.with_extension("harness"), &harness.path)?;
        fs::copy(&product.path, &executable).or_cannot("write", &executable)?;
    }
    Ok(executable)
}

fn replay(
    replayer: &Replayer,
    executable: &Path,
    bug: &Finding,
    all: &[Finding],
    run: &Path,
) -> Result<Confirmation> {
    let Some(test) = bug.test_file().map(|name| run.join(name)) else {
        return Ok(not_checked("it has no test".into()));
    };
    if matches!(bug.kind.as_str(), "uninit" | "race") {
        return Ok(not_checked(
            "the sanitizer for it needs a std of its own".into(),
        ));
    }
    let (confirmation, printed) =
        trial::run(replayer, executable, &test, bug, &other_bugs(bug, all))?;
    files::write(&test.with_extension("native"), &printed)?;
    Ok(
        match bug.kind == "panic" && confirmation.verdict == Verdict::Confirmed {
            true => compare_panics(bug, &printed),
            false => confirmation,
        },
    )
}

/// A panic is confirmed only by one at its line or with its message.
fn compare_panics(bug: &Finding, printed: &str) -> Confirmation {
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

/// Writes a `#[test]` beside the test of each bug of a proof, and into `--export-tests` too.
pub(super) fn write_tests(request: &RustRequest, outcomes: &[Outcome]) -> Result {
    let mut first = None;
    for outcome in outcomes.iter().filter(|it| it.harness.kind == Kind::Proof) {
        for (bug, file) in outcome
            .bugs()
            .filter_map(|bug| Some((bug, bug.test_file()?)))
        {
            let path = outcome.directory.join(file);
            let Ok(test) = KTest::read(&path) else {
                continue;
            };
            let (name, text) = as_rust_test(outcome.harness, bug, &test);
            let mut written = path.with_extension("rs");
            files::write(&written, &text)?;
            if let Some(directory) = &request.native.export {
                written = directory.join(format!("{name}.rs"));
                files::write(&written, &text)?;
            }
            first.get_or_insert(written);
        }
    }
    if let Some(first) = first {
        outcome::print(format_args!(
            "\neach bug is a #[test] too, such as {}; put it beside its harness, and run with --playback",
            printable(&first.to_string_lossy())
        ));
    }
    Ok(())
}

/// Gives the test's name and its text.
fn as_rust_test(harness: &Harness, bug: &Finding, test: &KTest) -> (String, String) {
    let function = harness.path.rsplit("::").next().unwrap_or_default();
    let values = test
        .objects
        .iter()
        .filter(|it| it.name.starts_with(b"rust:"));
    let values = String::from_iter(values.map(|it| format!("        vec!{:?},\n", it.bytes)));
    let digest = hmac_sha256::Hash::hash(format!("{} {values}", harness.path).as_bytes());
    let name = format!(
        "{}_{}",
        function.trim_start_matches("r#"),
        hex::encode(&digest[..4])
    );
    let inputs = bug
        .inputs
        .iter()
        .map(|it| format!("{} = {}", it.name, it.value));
    let comments = [bug.headline()].into_iter().chain(inputs);
    let comments = String::from_iter(comments.map(|line| format!("// {}\n", printable(&line))));
    let text = format!(
        "{comments}#[cfg(kani)]\n#[test]\nfn {name}() {{\n    let values = vec![\n{values}    ];\n    \
         kani::concrete_playback_run(values, {function});\n}}\n"
    );
    (name, text)
}
