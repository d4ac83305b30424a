//! Writes the harness that compares two versions of a function.
//!
//! Invariant: each version is a crate of its own, with its own types and statics. The old one offers
//! only the function that makes its arguments and calls it.

use std::ffi::OsStr;
use std::path::Path;

use super::builder::OLD_CRATE;
use super::call::{Call, RUNTIME, statement};
use super::draft::{self, Draft};
use super::items::Function;
use super::single::{Subject, body_name};
use super::syntax::names_in;
use crate::error::{DriverError, Result};
use crate::function::{Checkout, cannot_check};
use crate::rust::RustSource;

const OLD_ENTRY: &str = "klee_old_version";
const AT_DEFINITION: &str = "klee_versions_differ";

/// The sources of the version that `--against` names.
pub(super) fn other_source(own: &RustSource, other: &OsStr, scratch: &Path) -> Result<RustSource> {
    if Path::new(other).extension() == Some("rs".as_ref()) {
        return match own {
            RustSource::File(file) => Ok(RustSource::File(file.with_path(other.into())?)),
            RustSource::Packages(_) => Err(DriverError::Usage(
                "a package is compared with a git revision or a C file, and not with a .rs file"
                    .into(),
            )),
        };
    }
    let file = own.main_file()?;
    let former = Checkout::new(other, &file, scratch)?.former(&file);
    let former = former.ok_or_else(|| {
        DriverError::Usage(format!(
            "{} has no file {}",
            other.display(),
            file.display()
        ))
    })?;
    Ok(match own {
        RustSource::File(file) => RustSource::File(file.with_path(former)?),
        RustSource::Packages(packages) => RustSource::Packages(packages.with_manifest(former)),
    })
}

fn comparable_call(draft: &mut Draft, function: &Function, name: &str) -> Result<(Call, bool)> {
    let call = Call::of(draft.items, function).map_err(|it| cannot_check(name, &it))?;
    let problem = if call.closures > 0 {
        "the calls of a closure cannot be compared"
    } else if call.takes_formatter() {
        "what it writes to a formatter cannot be compared"
    } else if names_in(&function.signature.output).contains("impl") {
        "a result of an `impl` type cannot be compared"
    } else {
        draft.add_observers(function, &call);
        let has_lengths = draft.add_makers(&call.names).has_lengths;
        return Ok((call, has_lengths));
    };
    Err(cannot_check(name, problem))
}

pub(super) fn observing(expression: &str) -> String {
    format!("{RUNTIME}::observe_result({expression});")
}

fn unchecked_statics(draft: &Draft) -> Option<String> {
    let what = "what a later call finds in static variables";
    (draft.items.has_statics).then(|| statement("state_unchecked", what))
}

/// Gives the pieces of the old version's entry.
pub(super) fn write_old(
    draft: &mut Draft,
    forms: &[&Function],
    name: &str,
    assumptions: &[String],
) -> Result<Vec<usize>> {
    draft.hide_symbols();
    let subject = Subject::of(forms, |function| {
        let (call, _) = comparable_call(draft, function, name)?;
        let mut body = draft.opening(function, &call);
        body.extend(unchecked_statics(draft));
        body.extend(draft::assuming(&call, assumptions)?);
        body.push(observing(&call.expression()));
        let head = format!("#[unsafe(no_mangle)]\nfn {OLD_ENTRY}()");
        let text = draft::define(&function.conditions, &head, &body);
        Ok((draft.add(function.module, vec![text]), false))
    })?;
    Ok(subject.pieces())
}

pub(super) fn write_new<'a>(
    draft: &mut Draft,
    forms: &[&'a Function],
    name: &str,
) -> Result<Subject<'a>> {
    Subject::of(forms, |function| {
        let (call, has_lengths) = comparable_call(draft, function, name)?;
        let old = [
            format!("extern crate {OLD_CRATE};"),
            format!("unsafe extern \"Rust\" {{ fn {OLD_ENTRY}(); }}"),
            statement(
                "state_unchecked",
                "output other than that of print! and eprint!, and which stream it goes to",
            ),
            statement(
                "state_unchecked",
                "changes to C code, and to #[no_mangle] items of dependencies",
            ),
            format!("unsafe {{ {OLD_ENTRY}() }}"),
        ];
        let new = [
            call.preparation.clone(),
            vec![observing(&call.expression())],
        ]
        .concat();
        Ok((
            add_comparison(draft, function, &old, &new, true),
            has_lengths,
        ))
    })
}

/// Adds the body that runs the statements of both versions, and gives its piece.
pub(super) fn add_comparison(
    draft: &mut Draft,
    function: &Function,
    old: &[String],
    new: &[String],
    compares_output: bool,
) -> usize {
    // A difference is reported from inside this, and so at the new version's definition.
    let report = format!("report: &dyn {RUNTIME}::std::ops::Fn()");
    let place = format!(
        "#[unsafe(export_name = {AT_DEFINITION:?})] fn versions_differ({report}) {{ report() }}"
    );
    let (file, at) = (
        &draft.items.modules[function.module].file,
        function.body_start,
    );
    draft.edits.push((file.clone(), at..at, place));
    let mut body = vec![
        format!("unsafe extern \"Rust\" {{ fn {AT_DEFINITION}({report}); }}"),
        draft::define("", "fn klee_run_old()", old),
        draft::define("", "fn klee_run_new()", new),
        statement("state_unchecked", "inputs on which the old version faults"),
    ];
    body.extend(unchecked_statics(draft));
    body.push(format!(
        "{RUNTIME}::compare(klee_run_old, klee_run_new, {compares_output}, |report| unsafe {{ {AT_DEFINITION}(report) }});"
    ));
    let text = draft::define(
        &function.conditions,
        &format!("fn {}()", body_name(function)),
        &body,
    );
    draft.add(function.module, vec![text])
}
