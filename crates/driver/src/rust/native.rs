//! Runs findings natively, and writes each as a `#[test]`.

use std::cell::OnceCell;
use std::fs;
use std::path::Path;

use klee_support::ktest::KTest;
use klee_support::records::finding::{Confirmation, Finding, Verdict};
use klee_support::text::printable;

use super::RustRequest;
use super::outcome::{self, Outcome};
use super::product::{Harness, Kind, Product};
use crate::confirm::{announce, not_checked, other_bugs, trial};
use crate::error::{DriverError, OrCannot, Result};
use crate::native::Replayer;
use crate::{files, say};

pub(super) const BUILDING: &str = "building natively with AddressSanitizer";
const EXECUTABLE: &str = "native/address";

/// Builds the program natively, with AddressSanitizer.
pub(super) type Build<'a> = &'a dyn Fn() -> Result<Vec<Product>>;

/// Replays bugs in a native build, which it makes when the first one needs it.
pub(super) struct Confirmer<'a> {
    request: &'a RustRequest,
    build: Build<'a>,
    products: OnceCell<Result<Vec<Product>>>,
}

impl<'a> Confirmer<'a> {
    pub fn new(request: &'a RustRequest, build: Build<'a>) -> Self {
        let products = OnceCell::new();
        Self {
            request,
            build,
            products,
        }
    }

    /// Marks each new bug among the findings of the harness's run, and says so on the terminal.
    pub fn confirm(&self, harness: &Harness, findings: &mut [Finding], run: &Path) -> Result {
        let all = findings.to_vec();
        for bug in findings.iter_mut().filter(|it| it.is_new_bug()) {
            let replayer = Replayer::find(&self.request.native)?;
            let products = self.products.get_or_init(|| {
                say(BUILDING);
                (self.build)()
            });
            let check = |products: &Vec<Product>| {
                let executable = run.join(EXECUTABLE);
                if !executable.exists() {
                    place_executable(products, &harness.product, &harness.path, run)?;
                }
                replay(&replayer, &executable, bug, &all, run)
            };
            let checked = match products {
                Ok(products) => check(products).map_err(|error| error.to_string()),
                Err(error) => Err(error.to_string()),
            };
            let confirmation = checked.unwrap_or_else(not_checked);
            announce(bug, &confirmation);
            bug.confirmation = Some(confirmation);
        }
        Ok(())
    }
}

/// Marks each new bug, on the terminal and in the `summary.json` of its run.
pub(super) fn confirm(request: &RustRequest, outcomes: &mut [Outcome], build: Build) -> Result {
    let total = outcomes.iter().flat_map(Outcome::bugs).count();
    if total == 0 {
        return Ok(());
    }
    let confirmer = Confirmer::new(request, build);
    for outcome in outcomes.iter_mut() {
        if let Ok(summary) = &mut outcome.summary {
            confirmer.confirm(outcome.harness, &mut summary.findings, &outcome.directory)?;
            summary.write(&outcome.directory)?;
        }
    }
    let verdicts = outcomes
        .iter()
        .flat_map(Outcome::bugs)
        .flat_map(|it| &it.confirmation);
    let confirmed = verdicts
        .filter(|it| it.verdict == Verdict::Confirmed)
        .count();
    say(format_args!(
        "done: confirmed bugs = {confirmed} of {total}"
    ));
    Ok(())
}

/// Copies the native build into the run's directory, with the file that chooses its harness.
pub(super) fn place_executable(
    products: &[Product],
    id: &str,
    harness: &str,
    run: &Path,
) -> Result {
    let product = products.iter().find(|it| it.id == id);
    let product = product.filter(|it| it.path.extension().is_none_or(|suffix| suffix != "so"));
    let product = product.ok_or(DriverError::NativeBuild(
        "the crate is no executable or rlib",
    ))?;
    let executable = run.join(EXECUTABLE);
    files::write(&executable.with_extension("harness"), harness)?;
    let copied = fs::copy(&product.path, &executable);
    copied.map(drop).or_cannot("write", &executable)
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
    Ok(confirmation)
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
