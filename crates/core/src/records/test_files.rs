//! Writes the files of one test.

use std::time::Instant;

use klee_expr::{cvc, kquery, smtlib};
use rpds::ListSync;

use super::ended_path::{EndedPath, ktest};
use super::xml;
use crate::error::EngineError;
use crate::printing::Stream;

/// The file that says why a path did not complete.
pub(super) struct Explanation<'a> {
    pub suffix: &'a str,
    pub text: String,
    pub is_doubtful: bool,
}

/// Sets `taken_number` as soon as the test has one, in case writing it is cut short by a panic.
pub(super) fn write_test(
    path: &EndedPath,
    explanation: Option<&Explanation>,
    taken_number: &mut Option<u64>,
) -> Result<(), EngineError> {
    let (records, wanted) = (path.records, &path.image.config.output);
    if wanted.no_tests {
        return Ok(());
    }
    let started = wanted.test_info.then(Instant::now);
    let test = ktest(path);
    let number = records
        .ledger
        .new_test_number(wanted.ktests || wanted.xml.is_some());
    *taken_number = Some(number);
    let write = |suffix: &str, content: &[u8]| records.output.write_test(number, suffix, content);
    let constraints = || match path.state.condition.constraints().to_vec() {
        added if wanted.rewrite_equalities => path.image.algebra.terms.apply_equalities(&added),
        added => added,
    };
    if wanted.ktests {
        write("ktest", &test.to_bytes())?;
    }
    if wanted.xml.is_some() {
        write(
            "xml",
            xml::test_case(&test, explanation.is_some_and(|it| !it.is_doubtful)).as_bytes(),
        )?;
    }
    if let Some(Explanation { suffix, text, .. }) = explanation {
        write(suffix, text.as_bytes())?;
    }
    if wanted.kqueries || explanation.is_some() {
        write(
            "kquery",
            kquery::path_condition(&constraints(), &wanted.kquery_style).as_bytes(),
        )?;
    }
    if wanted.smt2s {
        write(
            "smt2",
            smtlib::path_condition(&constraints(), &wanted.smtlib_style).as_bytes(),
        )?;
    }
    if wanted.cvcs {
        write("cvc", cvc::path_condition(&constraints()).as_bytes())?;
    }
    if wanted.paths {
        write("path", &path_file(&path.state.record.branches))?;
    }
    if wanted.symbolic_paths {
        write("sym.path", &path_file(&path.state.record.forked_branches))?;
    }
    if wanted.program_output {
        for stream in Stream::ALL {
            let printed = &path.state.record.printed;
            write(stream.name(), &printed.transcript(stream, path.model()))?;
        }
    }
    if let Some(status) = &path.state.record.exit_status {
        let status = path.model().evaluate(status);
        write("status", format!("{status}\n").as_bytes())?;
    }
    if wanted.coverage {
        write("cov", covered_lines(path).as_bytes())?;
    }
    if let Some(started) = started {
        write(
            "info",
            format!(
                "Time to generate test case: {}s\n",
                xml::scientific(started.elapsed().as_secs_f64(), 6)
            )
            .as_bytes(),
        )?;
    }
    if records
        .image
        .config
        .limits
        .tests
        .is_some_and(|limit| records.ledger.generated_tests() >= limit)
    {
        records.halt.request();
    }
    Ok(())
}

fn covered_lines(path: &EndedPath) -> String {
    let program = &path.image.program;
    let locations = path
        .state
        .record
        .covered_sites
        .iter()
        .filter_map(|site| program.sites[*site].location);
    let lines: std::collections::BTreeSet<_> = locations
        .map(|location| (&program.files[location.file].name, location.line))
        .collect();
    lines
        .into_iter()
        .filter(|(_, line)| *line != 0)
        .map(|(file, line)| format!("{file}:{line}\n"))
        .collect()
}

fn path_file(newest_first: &ListSync<bool>) -> Vec<u8> {
    let mut text: Vec<u8> = newest_first
        .iter()
        .flat_map(|side| [b'\n', b'0' + u8::from(*side)])
        .collect();
    text.reverse();
    text
}
