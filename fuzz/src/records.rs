//! `summary.json` and `coverage.json`, and the reports that are made of them.

use klee_reports::Results;
use klee_support::records::{coverage, summary};
use serde_json::Value;

use crate::{Target, refused, sample_file, scratch};

/// An input is a byte that chooses the file of the sample to replace, and its new content.
pub const TARGET: Target = Target {
    name: "records",
    check,
    seeds: || {
        let seed = |(choice, name): (u8, &str)| {
            let document: Value = serde_json::from_slice(&sample_file(name)).unwrap();
            [vec![choice], document.to_string().into_bytes()].concat()
        };
        (0..).zip(FILES).map(seed).collect()
    },
};

const FILES: [&str; 2] = [summary::FILE_NAME, coverage::FILE_NAME];

fn check(input: &[u8]) -> bool {
    let [choice, content @ ..] = input else {
        return false;
    };
    if may_lead_outside(content) {
        return false;
    }
    let directory = scratch::directory();
    let run = directory.path();
    for name in FILES {
        scratch::write(&run.join(name), &sample_file(name));
    }
    scratch::write(&run.join("sample.c"), &sample_file("../sample.c"));
    scratch::write(&run.join(FILES[usize::from(*choice) % 2]), content);
    // A run that is given twice is added to itself.
    for runs in [vec![run.to_owned()], vec![run.to_owned(); 2]] {
        let results = match Results::read(&runs, run) {
            Ok(results) => results,
            Err(error) => return refused(error),
        };
        serde_json::from_str::<Value>(&results.to_sarif()).unwrap();
        let lcov = results.to_lcov();
        let count = |start| lcov.lines().filter(|line| line.starts_with(start)).count();
        assert_eq!(count("SF:"), count("end_of_record"));
        assert!(!results.to_html().contains("<script"));
    }
    true
}

/// A report reads the sources that a record names.
fn may_lead_outside(content: &[u8]) -> bool {
    let text = String::from_utf8_lossy(content);
    ["\"/", "\\/", "\\u002", "../", "..\""]
        .iter()
        .any(|part| text.contains(part))
}
