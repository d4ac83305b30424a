//! Checks every public function of the crates, with the schedule and the report of a C library.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use klee_core::{Finding, Halt};

use super::builder::{Builder, OldVersion, generated_harnesses, is_called};
use super::call::{Call, Made};
use super::draft::{self, Draft};
use super::items::{Function, Items};
use super::syntax::names_in;
use crate::error::{DriverError, Result};
use crate::function::{Check, Library, Outcomes, USUAL_TIME};
use crate::rust::kit::Purpose;
use crate::rust::native::Confirmer;
use crate::rust::product::Harness;
use crate::rust::{RustRebuild, RustRequest, explore};
use crate::{Verdict, files, say};

/// The longest string or collection of numbers, unless `--max-len` is given. With longer ones, few
/// functions end within their share of the time.
const USUAL_LENGTH: u32 = 4;

/// A function, and its check while the entry is still the name of its harness.
struct Planned<'a> {
    function: &'a Function,
    check: Check,
    piece: Option<usize>,
}

fn write(
    draft: &mut Draft,
    function: &Function,
    check: &mut Check,
    sizes: (u32, u32),
) -> Made<usize> {
    if function.signature.unsafety.is_some() {
        return Err("it is unsafe, so its callers have rules to keep; see --function".into());
    }
    let call = Call::of(draft.items, function)?;
    let forged = draft.add_makers(&call.names).forged;
    (check.guesses.freedoms.forges, check.doubts) = (forged > 0, forged + call.closures);
    let mut body = draft.opening(function, &call);
    body.push(format!("let _ = {};", call.expression()));
    let proof = draft::proof(function, &check.entry.clone()?, sizes, &body.join("\n    "));
    Ok(draft.add(function.module, vec![proof]))
}

fn plan<'a>(request: &RustRequest, draft: &mut Draft<'a>) -> Vec<Planned<'a>> {
    let (items, here) = (draft.items, files::resolve(Path::new(".")));
    let length = request.native.lengths.max.unwrap_or(USUAL_LENGTH);
    let sizes = (length, request.native.functions.max_links);
    let is_wanted = |function: &&Function| {
        let mut traits = function.owner.iter().map(|it| names_in(&it.of_trait));
        items.is_public(function)
            && !traits.any(|it| it.contains("Drop"))
            && (function.owner.is_some() || function.signature.ident != "main")
    };
    let wanted = items.functions.iter().filter(is_wanted);
    Vec::from_iter(wanted.map(|function| {
        let file = &items.modules[function.module].file;
        let line = function.signature.ident.span().start().line;
        // The harness keeps its name when other functions come and go, as `--reproduce` needs.
        let name = items.path_of(function, true);
        let digest = hmac_sha256::Hash::hash(format!("{name} {}", function.conditions).as_bytes());
        let mut check = Check {
            name,
            position: format!(
                "{}:{line}",
                file.strip_prefix(&here).unwrap_or(file).display()
            ),
            entry: Ok(format!("klee_check_{}", hex::encode(&digest[..8]))),
            doubts: 0,
            guesses: Default::default(),
        };
        let piece = write(draft, function, &mut check, sizes);
        check.entry = piece.clone().and(check.entry);
        Planned {
            function,
            check,
            piece: piece.ok(),
        }
    }))
}

/// Why a panic may be one that no caller who keeps to the function's rules can cause.
fn doubt_of(function: &Function, finding: &Finding) -> Option<&'static str> {
    let own_frames = finding.stack.iter().filter(|frame| !frame.is_library);
    if finding.kind != "panic" {
        None
    } else if function.may_panic {
        Some(", which its documentation may allow")
    } else {
        (finding.message.starts_with("panicked: assertion") && own_frames.count() == 1)
            .then_some(", which may be its precondition")
    }
}

pub(super) fn run(
    request: &RustRequest,
    items: &Items,
    scratch: &Path,
    halt: &Halt,
) -> Result<Verdict> {
    let mut draft = Draft::new(items, true);
    let planned = plan(request, &mut draft);
    let builder = Builder {
        request,
        scratch,
        source: &request.source,
        draft,
        old: OldVersion::None,
    };
    let build = || builder.build_natively();
    if let Some(earlier) = &request.rebuild {
        return earlier.build(&build);
    }
    let (products, overlay) = builder.build(Purpose::Engine)?;
    let harnesses = generated_harnesses(&products)?;
    // Each crate is a module of its own.
    let mut by_module = BTreeMap::<Option<PathBuf>, Vec<Check>>::new();
    let mut subjects = BTreeMap::<String, (&Harness, &Function)>::new();
    for Planned {
        function,
        mut check,
        piece,
    } in planned
    {
        if let Some(error) = piece.and_then(|it| overlay.error_of(it)) {
            let error = error.lines().next().unwrap_or_default();
            check.entry = Err(format!("its harness does not compile: {error}"));
        }
        let mut module = None;
        if let Ok(name) = &mut check.entry {
            // A function under a false `cfg` has none.
            let Some(harness) = harnesses.iter().find(|it| is_called(it, name)) else {
                continue;
            };
            (*name, module) = (harness.entry(), Some(harness.module.clone()));
            subjects.insert(harness.entry(), (harness, function));
        }
        by_module.entry(module).or_default().push(check);
    }
    if by_module.is_empty() {
        return Err(DriverError::NoEntry("a public function".into()));
    }
    let directory = explore::create_home(request)?;
    say(format_args!(
        "output directory is \"{}\"",
        directory.display()
    ));
    let mut outcomes = Outcomes::unchecked(by_module.remove(&None).unwrap_or_default());
    let total: usize = by_module.values().map(Vec::len).sum();
    for checks in by_module.into_values() {
        let (harness, _) = subjects[checks[0].entry.as_ref().expect("it has a module")];
        let mut config = explore::configuration(request, harness)?;
        let budget = config.limits.time.unwrap_or(USUAL_TIME);
        config.limits.time = Some(budget.mul_f64(checks.len() as f64 / total as f64));
        config.output.program_name = None;
        (outcomes.0).extend(Library(checks).run(&config, &directory, halt).0);
    }
    let confirmer = Confirmer::new(request, &build);
    for outcome in &mut outcomes.0 {
        let (Ok(entry), Some(Ok(summary))) = (&outcome.check.entry, &mut outcome.summary) else {
            continue;
        };
        let (harness, function) = subjects[entry];
        crate::function::doubt_bugs(summary, |finding| doubt_of(function, finding));
        RustRebuild::write(harness, &summary.output_directory)?;
        if request.native.confirm && !halt.is_requested() {
            confirmer.confirm(harness, &mut summary.findings, &summary.output_directory)?;
        }
    }
    let summary = outcomes.conclude(&directory, &request.command_line)?;
    Ok(request.fail_on.judge(&summary))
}
