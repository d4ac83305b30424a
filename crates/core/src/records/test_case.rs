//! Ends a path: counts it, reports its fault, and writes its test.
//!
//! Invariant: every path is concluded exactly once. The test is the path's model, so it costs a
//! query only if the path has preferences.

use super::Records;
use super::ended_path::{EndedPath, ktest};
use super::findings::{annotate, error_file, fault_key, finding, reason_to_accept, weigh};
use super::ledger::FaultKey;
use super::test_files::{Explanation, write_test};
use super::validation::validate;
use crate::blame::blamed_pc;
use crate::config::ShownOutput;
use crate::error::EngineError;
use crate::state::Process;
use crate::stop::{Fault, Stop};
use crate::summary::{Loss, REPEATED_FAULT_TEXT};

/// What a report has taken from the ledger so far, in case it is cut short by a panic.
#[derive(Default)]
struct Draft {
    /// The number of the test, whose inputs are written first.
    number: Option<u64>,
    /// A new fault that has no finding yet.
    unreported: Option<FaultKey>,
}

pub(crate) fn conclude(path: &mut EndedPath, stop: &Stop) -> Result<(), EngineError> {
    let doubt = match stop {
        Stop::Fault(fault) => weigh(path, fault).map(Stop::from),
        _ => None,
    };
    let (stop, mut draft) = (doubt.as_ref().unwrap_or(stop), Draft::default());
    path.records.ledger.count_path(matches!(stop, Stop::Exit));
    let outcome = path.contain(|path| {
        path.recorder.record_end(&path.context(), stop);
        let outcome = report(path, stop, &mut draft);
        let printed = &path.state.record.printed;
        if printed.has_unshown_text() {
            for (stream, text) in printed.unshown_text(path.model()) {
                path.records.show_output(stream, &text);
            }
        }
        outcome
    })?;
    outcome.unwrap_or_else(|panic| report_panic(path, &panic, stop, &draft))
}

/// Whether the run has a finding for this fault, or has it accepted.
pub(crate) fn has_reported(records: &Records, process: &Process, fault: &Fault) -> bool {
    let blamed = blamed_pc(&records.image, process, fault);
    records
        .ledger
        .has_fault(&fault_key(&records.image, process, fault, blamed))
}

/// Ends a run of one input that the concrete search has found. It is no path and is not
/// counted, but its fault is reported and new code gets its test.
pub(crate) fn report_find(path: &mut EndedPath, stop: &Stop) -> Result<(), EngineError> {
    let excused = crate::excuse::excused(path.image, path.state, stop);
    let stop = excused.as_ref().unwrap_or(stop);
    let (wanted, mut draft) = (&path.image.config.output, Draft::default());
    if !matches!(stop, Stop::Exit) || wanted.kqueries || wanted.smt2s || wanted.cvcs {
        (path.state.condition).spell_out_given(&path.image.algebra.terms);
    }
    let outcome = path.contain(|path| match stop {
        Stop::Fault(fault) if fault.loss.is_none() => {
            let doubtful = weigh(path, fault);
            let fault = doubtful.as_ref().unwrap_or(fault);
            path.recorder.record_fault(&path.context(), fault);
            report_fault(path, fault, &mut draft)?;
            keep_new_coverage(path, &mut draft)
        }
        Stop::Silent | Stop::FalseAssumption => Ok(()),
        _ if !path.state.search.has_covered_new => Ok(()),
        Stop::Exit => write_test(path, None, &mut draft.number),
        // The input's path will account for whatever else has ended the run.
        _ => write_test(path, Some(&unfinished_input()), &mut draft.number),
    })?;
    outcome.unwrap_or_else(|panic| report_panic(path, &panic, stop, &draft))
}

/// A repeated fault gets no test, but no other path can now be the first to cover this one's new code.
fn keep_new_coverage(path: &mut EndedPath, draft: &mut Draft) -> Result<(), EngineError> {
    if draft.number.is_some() || !path.state.search.has_covered_new {
        return Ok(());
    }
    let explanation = Explanation {
        text: REPEATED_FAULT_TEXT.into(),
        ..unfinished_input()
    };
    write_test(path, Some(&explanation), &mut draft.number)
}

fn unfinished_input() -> Explanation<'static> {
    Explanation {
        suffix: "early",
        text: "The input was not run to its end.\n".into(),
        is_doubtful: false,
    }
}

/// Asks as little as it can of a path whose report has made the engine panic.
fn report_panic(
    path: &mut EndedPath,
    panic: &Fault,
    stop: &Stop,
    draft: &Draft,
) -> Result<(), EngineError> {
    let (records, pc) = (path.records, path.state.pc());
    records.ledger.lose(Loss::InternalError, pc);
    let mut text = format!("Error: {}\n", panic.message);
    if let Stop::Fault(fault) = stop {
        text += &format!("While reporting: {}\n", fault.message);
        if let Some(key) = &draft.unreported {
            records.ledger.forget_fault(key);
        }
    }
    let headline = format!("{}: {}", records.image.position(pc), panic.message);
    records
        .console
        .program_error(records.console.quoted(&headline));
    let suffix = &panic.suffix;
    if !records.image.config.output.no_tests {
        let number = draft.number.map_or_else(|| write_bare_test(path), Ok)?;
        records.output.write_test(number, suffix, text.as_bytes())?;
    }
    exit_if_asked(
        path,
        Some(Explanation {
            suffix,
            text,
            is_doubtful: false,
        }),
    )
}

/// Numbers a test, and writes its inputs if they can be had.
fn write_bare_test(path: &mut EndedPath) -> Result<u64, EngineError> {
    let records = path.records;
    let test = path.contain(|path| ktest(path).to_bytes())?;
    let test = test.ok().filter(|_| records.image.config.output.ktests);
    let number = records.ledger.new_test_number(test.is_some());
    if let Some(test) = test {
        records.output.write_test(number, "ktest", &test)?;
    }
    Ok(number)
}

fn report(path: &mut EndedPath, stop: &Stop, draft: &mut Draft) -> Result<(), EngineError> {
    let config = &path.image.config;
    if path
        .state
        .condition
        .inputs()
        .replay
        .as_ref()
        .is_some_and(|replay| !replay.is_used_up())
    {
        let warning = "replay did not consume all objects in test input.";
        path.records.console.warning_once(warning, warning);
    }
    let is_wanted = !config.output.only_covering_new
        || path.state.search.has_covered_new
        || (config.seeding.always_output && path.state.condition.is_seeded());
    let explanation = match stop {
        Stop::Fault(fault) => {
            report_fault(path, fault, draft)?;
            let owes_each_branch = path.image.has_fewer_paths && !config.search.is_goal_only;
            let mut new_sites = path.state.record.covered_sites.iter();
            let is_owed = owes_each_branch && fault.loss.is_none()
                || new_sites.any(|site| path.image.aim.sites_beside(*site).is_some());
            return match is_owed && !fault.is_survived {
                true => keep_new_coverage(path, draft),
                false => Ok(()),
            };
        }
        Stop::Silent | Stop::Infeasible | Stop::FalseAssumption | Stop::AwaitMerge(_) => {
            return Ok(());
        }
        Stop::Subsumed if !is_wanted => return Ok(()),
        Stop::Subsumed => {
            path.apply_preferences(&[]);
            return write_test(path, Some(&unfinished_input()), &mut draft.number);
        }
        Stop::Interrupted => {
            path.lose(Loss::Halted);
            return Ok(());
        }
        Stop::Exit => None,
        Stop::Early(reason) => {
            path.lose(reason.loss());
            Some(Explanation {
                suffix: "early",
                text: format!("{}\n", reason.message()),
                is_doubtful: false,
            })
        }
    };
    if is_wanted {
        path.apply_preferences(&[]);
        write_test(path, explanation.as_ref(), &mut draft.number)?;
        exit_if_asked(path, explanation)?;
    }
    Ok(())
}

fn report_fault(path: &mut EndedPath, fault: &Fault, draft: &mut Draft) -> Result<(), EngineError> {
    let (records, config) = (path.records, &path.image.config);
    if let Some(loss) = &fault.loss {
        path.lose(loss.clone());
    }
    let is_before_goal = config.search.is_goal_only && !config.limits.halt_on.contains(&fault.kind);
    let may_hide_goal = is_before_goal
        && !fault.is_survived
        && fault.loss.is_none()
        && path.image.may_reach_goal(&path.state.process.threads);
    if may_hide_goal {
        path.lose(Loss::LeftOut(
            "path ended at a fault, after which the goal may still be reached".into(),
        ));
    }
    let pc = blamed_pc(path.image, &path.state.process, fault);
    let key = fault_key(path.image, &path.state.process, fault, pc);
    let is_new = records.ledger.is_new_fault(&key);
    let is_goal = config.limits.halt_on.contains(&fault.kind) && fault.doubt.is_none();
    let may_be_reported = is_new || is_goal || config.output.emit_all_errors;
    let reason = may_be_reported
        .then(|| reason_to_accept(path, fault, pc))
        .flatten();
    let is_goal = is_goal && reason.is_none();
    let is_accepted = is_goal.then(|| validate(path)).flatten();
    if !is_new && !config.output.emit_all_errors && is_accepted != Some(true) {
        return Ok(());
    }
    draft.unreported = is_new.then(|| key.clone());
    let _reporting = is_new.then(|| records.begin_finding());
    let headline = match records.image.own_line(pc) {
        Some((file, line)) => format!("{file}:{line}: {}", fault.message),
        None => format!("(location information missing) {}", fault.message),
    };
    let (console, headline) = (&records.console, records.console.quoted(&headline));
    if let Some(reason) = &reason {
        console.message(format_args!("known finding: {headline} ({reason})"));
    } else {
        console.program_error(headline);
        if !config.output.emit_all_errors {
            console.note("now ignoring this error at this location");
        }
    }
    path.apply_preferences(&fault.preferences);
    let explanation = Explanation {
        suffix: &fault.suffix,
        text: error_file(path, fault, pc),
        is_doubtful: fault.doubt.is_some(),
    };
    write_test(path, Some(&explanation), &mut draft.number)?;
    if is_new {
        let finding = finding(path, fault, pc, draft.number);
        if config.output.explain_findings && reason.is_none() {
            let mut shown = annotate(records, finding.clone());
            if config.output.shown_output != ShownOutput::Muted {
                shown.output.clear();
            }
            console.explain(&shown);
        }
        records.ledger.add_finding(key, finding);
        draft.unreported = None;
        records.note_finding();
    }
    if reason.is_some() {
        return Ok(());
    }
    let validator = config.limits.validator.as_ref().filter(|_| may_hide_goal);
    let is_goal = is_goal || validator.is_some_and(|it| it.gets_past_fault(&ktest(path)));
    if is_accepted.unwrap_or(is_goal) || (config.limits.halt_at_bug && fault.loss.is_none()) {
        records.halt.request();
    }
    exit_if_asked(path, Some(explanation))
}

fn exit_if_asked(path: &EndedPath, explanation: Option<Explanation>) -> Result<(), EngineError> {
    match explanation {
        Some(Explanation { text, .. }) if path.image.config.limits.exit_on_error => {
            Err(EngineError::ExitOnError(path.records.for_terminal(&text)))
        }
        _ => Ok(()),
    }
}
