//! Ends a path: counts it, reports its fault, and writes its test.
//!
//! Invariant: every path is concluded exactly once. The test is the path's model, so it costs a
//! query only if the path has preferences.

use std::os::unix::ffi::OsStrExt;
use std::time::Instant;

use klee_expr::{Term, cvc, kquery, smtlib};
use klee_solver::Answer;
use klee_support::ktest::{KTest, KTestObject};
use rpds::ListSync;

use super::ledger::FaultKey;
use super::xml;
use crate::config::ShownOutput;
use crate::error::EngineError;
use crate::executor::Executor;
use crate::printing::Stream;
use crate::stop::{Fault, Stop};
use crate::summary::Loss;
use crate::threads::Scheduler;

/// The file that says why a path did not complete.
struct Explanation<'a> {
    suffix: &'a str,
    text: String,
    is_doubtful: bool,
}

/// What a report has taken from the ledger so far, in case it is cut short by a panic.
#[derive(Default)]
struct Draft {
    /// Of the test, whose inputs are written first.
    number: Option<u64>,
    /// A new fault that has no finding yet.
    unreported: Option<FaultKey>,
}

impl Executor<'_> {
    pub fn conclude(&mut self, stop: &Stop) -> Result<(), EngineError> {
        let doubt = self.doubt_about(stop).or_else(|| match stop {
            Stop::Fault(fault) => self.weigh(fault).map(Stop::from),
            _ => None,
        });
        let (stop, mut draft) = (doubt.as_ref().unwrap_or(stop), Draft::default());
        self.engine.ledger.count_path(matches!(stop, Stop::Exit));
        let outcome = self.contain(|this| {
            this.record_end(stop);
            let outcome = this.report(stop, &mut draft);
            let printed = &this.state.extras().printed;
            if printed.has_unshown_text() {
                for (stream, text) in printed.unshown_text(&this.state.model) {
                    this.show_output(stream, &text);
                }
            }
            outcome
        })?;
        outcome.unwrap_or_else(|panic| self.report_panic(&panic, stop, &draft))
    }

    /// Asks as little as it can of a path whose report has made the engine panic.
    fn report_panic(
        &mut self,
        panic: &Fault,
        stop: &Stop,
        draft: &Draft,
    ) -> Result<(), EngineError> {
        let (engine, pc) = (self.engine, self.state.pc());
        engine.ledger.lose(Loss::InternalError, pc);
        let mut text = format!("Error: {}\n", panic.message);
        if let Stop::Fault(fault) = stop {
            text += &format!("While reporting: {}\n", fault.message);
            if let Some(key) = &draft.unreported {
                engine.ledger.forget_fault(key);
            }
        }
        let headline = format!("{}: {}", engine.position(pc), panic.message);
        engine
            .console
            .program_error(engine.console.quoted(&headline));
        let suffix = &panic.suffix;
        if !engine.config.output.no_tests {
            let number = draft.number.map_or_else(|| self.write_bare_test(), Ok)?;
            engine.output.write_test(number, suffix, text.as_bytes())?;
        }
        self.exit_if_asked(Some(Explanation {
            suffix,
            text,
            is_doubtful: false,
        }))
    }

    /// Numbers a test, and writes its inputs if they can be had.
    fn write_bare_test(&mut self) -> Result<u64, EngineError> {
        let engine = self.engine;
        let test = self.contain(|this| this.ktest().to_bytes())?;
        let test = test.ok().filter(|_| engine.config.output.ktests);
        let number = engine.ledger.new_test_number(test.is_some());
        if let Some(test) = test {
            engine.output.write_test(number, "ktest", &test)?;
        }
        Ok(number)
    }

    fn report(&mut self, stop: &Stop, draft: &mut Draft) -> Result<(), EngineError> {
        let config = &self.engine.config;
        if self
            .state
            .extras()
            .replay
            .as_ref()
            .is_some_and(|replay| !replay.is_used_up())
        {
            let warning = "replay did not consume all objects in test input.";
            self.engine.console.warning_once(warning, warning);
        }
        let is_wanted = !config.output.only_covering_new
            || self.state.progress.has_covered_new
            || (config.seeding.always_output && self.state.is_seeded());
        let explanation = match stop {
            Stop::Fault(fault) => return self.report_fault(fault, draft),
            Stop::Silent | Stop::Infeasible | Stop::FalseAssumption | Stop::AwaitMerge(_) => {
                return Ok(());
            }
            Stop::Interrupted => {
                self.lose(Loss::Halted);
                return Ok(());
            }
            Stop::Exit => None,
            Stop::Early(reason) => {
                self.lose(reason.loss());
                Some(Explanation {
                    suffix: "early",
                    text: format!("{}\n", reason.message()),
                    is_doubtful: false,
                })
            }
        };
        if is_wanted {
            self.apply_preferences(&[]);
            self.write_test(explanation.as_ref(), draft)?;
            self.exit_if_asked(explanation)?;
        }
        Ok(())
    }

    fn report_fault(&mut self, fault: &Fault, draft: &mut Draft) -> Result<(), EngineError> {
        let (engine, config) = (self.engine, &self.engine.config);
        if let Some(loss) = &fault.loss {
            self.count_loss(loss.clone());
        }
        let pc = self.blame(fault);
        let key = self.fault_key(fault, pc);
        let is_new = engine.ledger.is_new_fault(&key);
        let is_goal = config.limits.halt_on.contains(&fault.kind) && fault.doubt.is_none();
        let may_be_reported = is_new || is_goal || config.output.emit_all_errors;
        let reason = may_be_reported
            .then(|| self.reason_to_accept(fault, pc))
            .flatten();
        let is_goal = is_goal && reason.is_none();
        let is_accepted = is_goal.then(|| self.ask_referee()).flatten();
        if !is_new && !config.output.emit_all_errors && is_accepted != Some(true) {
            return Ok(());
        }
        draft.unreported = is_new.then(|| key.clone());
        let _reporting = is_new.then(|| engine.records.begin_finding());
        let headline = match engine.own_line(pc) {
            Some((file, line)) => format!("{file}:{line}: {}", fault.message),
            None => format!("(location information missing) {}", fault.message),
        };
        let (console, headline) = (&engine.console, engine.console.quoted(&headline));
        if let Some(reason) = &reason {
            console.message(format_args!("known finding: {headline} ({reason})"));
        } else {
            console.program_error(headline);
            if !config.output.emit_all_errors {
                console.note("now ignoring this error at this location");
            }
        }
        self.apply_preferences(&fault.preferences);
        let explanation = Explanation {
            suffix: &fault.suffix,
            text: self.error_file(fault, pc),
            is_doubtful: fault.doubt.is_some(),
        };
        self.write_test(Some(&explanation), draft)?;
        if is_new {
            let finding = self.finding(fault, pc, draft.number);
            if config.output.explain_findings && reason.is_none() {
                let mut shown = engine.annotate(finding.clone());
                if config.output.shown_output != ShownOutput::Muted {
                    shown.output.clear();
                }
                console.explain(&shown);
            }
            engine.ledger.add_finding(key, finding);
            draft.unreported = None;
            engine.records.note_finding();
        }
        if reason.is_some() {
            return Ok(());
        }
        if is_accepted.unwrap_or(is_goal) || (config.limits.halt_at_bug && fault.loss.is_none()) {
            engine.halt.request();
        }
        self.exit_if_asked(Some(explanation))
    }

    fn exit_if_asked(&self, explanation: Option<Explanation>) -> Result<(), EngineError> {
        match explanation {
            Some(Explanation { text, .. }) if self.engine.config.limits.exit_on_error => {
                Err(EngineError::ExitOnError(self.engine.for_terminal(&text)))
            }
            _ => Ok(()),
        }
    }

    /// Moves the model to one that meets each preference that the earlier ones allow.
    pub(super) fn apply_preferences(&mut self, first: &[Term]) {
        let preferences = self.state.extras().preferences.clone();
        if self.engine.config.output.no_tests || (first.is_empty() && preferences.is_empty()) {
            return;
        }
        let mut narrowed = self.state.constraints.clone();
        for preference in first
            .iter()
            .chain(&preferences)
            .filter(|preference| preference.as_constant().is_none())
        {
            if !self.state.model.holds(preference) {
                let Answer::Sat(model) =
                    self.bench
                        .solver
                        .satisfy(&narrowed, &self.state.model, preference)
                else {
                    continue;
                };
                self.state.model = model;
            }
            narrowed.add(self.terms(), preference.clone());
        }
    }

    pub(super) fn ktest(&self) -> KTest {
        let (model, extras) = (&self.state.model, self.state.extras());
        if let Some(replay) =
            (extras.replay.as_ref()).filter(|_| self.engine.config.replay.keeps_objects)
        {
            return replay.test().clone();
        }
        let objects = extras.inputs.iter().map(|input| {
            let mut bytes = model.bytes(&input.array);
            if let Some(length) = &input.length {
                bytes.truncate(model.evaluate(length).low_u64() as usize);
            }
            KTestObject {
                name: input.name.clone(),
                bytes,
            }
        });
        let schedule = extras
            .scheduler
            .as_ref()
            .filter(|_| self.explores_schedules())
            .map(Scheduler::schedule_object);
        let args = match &extras.replay {
            Some(replay) => replay.arguments().to_vec(),
            None => self
                .engine
                .config
                .process
                .arguments
                .iter()
                .map(|argument| argument.as_bytes().to_vec())
                .collect(),
        };
        KTest {
            args,
            objects: objects.chain(schedule).collect(),
        }
    }

    fn write_test(
        &self,
        explanation: Option<&Explanation>,
        draft: &mut Draft,
    ) -> Result<(), EngineError> {
        let (engine, wanted) = (self.engine, &self.engine.config.output);
        if wanted.no_tests {
            return Ok(());
        }
        let started = wanted.test_info.then(Instant::now);
        let test = self.ktest();
        let number = engine
            .ledger
            .new_test_number(wanted.ktests || wanted.xml.is_some());
        draft.number = Some(number);
        let write =
            |suffix: &str, content: &[u8]| engine.output.write_test(number, suffix, content);
        let constraints = || match self.state.constraints.to_vec() {
            added if wanted.rewrite_equalities => self.terms().apply_equalities(&added),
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
            write("path", &path_file(&self.state.extras().branches))?;
        }
        if wanted.symbolic_paths {
            write("sym.path", &path_file(&self.state.extras().forked_branches))?;
        }
        if wanted.program_output {
            for stream in Stream::ALL {
                let printed = &self.state.extras().printed;
                write(
                    stream.name(),
                    &printed.transcript(stream, &self.state.model),
                )?;
            }
        }
        if let Some(status) = &self.state.extras().exit_status {
            let status = self.state.model.evaluate(status);
            write("status", format!("{status}\n").as_bytes())?;
        }
        if wanted.coverage {
            write("cov", self.covered_lines().as_bytes())?;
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
        if engine
            .config
            .limits
            .tests
            .is_some_and(|limit| engine.ledger.generated_tests() >= limit)
        {
            engine.halt.request();
        }
        Ok(())
    }

    fn covered_lines(&self) -> String {
        let program = &self.engine.program;
        let locations = self
            .state
            .extras()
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
}

fn path_file(newest_first: &ListSync<bool>) -> Vec<u8> {
    let mut text: Vec<u8> = newest_first
        .iter()
        .flat_map(|side| [b'\n', b'0' + u8::from(*side)])
        .collect();
    text.reverse();
    text
}
