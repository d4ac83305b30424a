//! The machine's questions about the running path that do not fork it.

use std::fmt;

use klee_basic::{BitVec, CompareOp, Width};
use klee_expr::{Model, Term};
use klee_memory::Value;
use klee_solver::{Answer, Effort, Unknown};

use super::Machine;
use crate::observer::{Context, ObservedSite};
use crate::oracle::{
    Loggable, Lookup, Oracle, PathCondition, Permit, Question, Site, solver_fault,
};
use crate::stop::Flow;
use crate::summary::Loss;

/// A float's term fills a screen, so the brief form is its first line.
fn for_warning(term: &Term, is_brief: bool) -> impl fmt::Display {
    fmt::from_fn(move |out| {
        let text = term.to_string();
        match text.split_once('\n') {
            Some((first_line, _)) if is_brief => write!(out, "{first_line} ..."),
            _ => out.write_str(&text),
        }
    })
}

impl<'a> Machine<'a> {
    /// Calls the oracle about the running path, at its instruction.
    #[inline]
    pub(super) fn ask_oracle<T>(
        &mut self,
        ask: impl FnOnce(&mut dyn Oracle, &mut PathCondition, &dyn Site) -> T,
    ) -> T {
        let site = ObservedSite {
            observer: self.observer,
            context: Context {
                path: self.state.condition.id(),
                process: &self.state.process,
                counters: &self.local.counters,
            },
        };
        ask(self.oracle, &mut self.state.condition, &site)
    }

    /// Names a question that the running instruction puts to the path's log.
    pub(super) fn question(&self) -> Question<'a> {
        Question {
            terms: self.terms(),
            pc: self.state.pc(),
            subject: 0,
        }
    }

    /// Gives what `find` says, or said when the path first came here. `find` must not change the path.
    pub(super) fn logged<T: Loggable>(
        &mut self,
        find: impl FnOnce(&mut Self, &Permit) -> Flow<T>,
    ) -> Flow<T> {
        let question = self.question();
        match self.state.condition.look_up(question) {
            Lookup::Recalled(answer) => answer,
            Lookup::New(permit) => {
                let answer = find(self, &permit);
                self.state.condition.answer(permit, answer.as_ref().ok());
                answer
            }
        }
    }

    /// Makes a choice that does not follow from the path alone.
    pub(super) fn choose(&mut self, pick: impl FnOnce(&mut Self) -> bool) -> bool {
        self.logged(|machine, _| Ok(pick(machine))).unwrap_or(false)
    }

    /// Looks for a model of the path in which `goal` holds. Fails only if the run is halting.
    pub(super) fn satisfy(&mut self, goal: &Term) -> Flow<Answer> {
        let answer = self.satisfy_within(goal, Effort::Full)?;
        Ok(answer.unwrap_or(Answer::Unknown(Unknown::Timeout)))
    }

    /// See [`Oracle::satisfy`].
    pub(super) fn satisfy_within(&mut self, goal: &Term, effort: Effort) -> Flow<Option<Answer>> {
        self.ask_oracle(|oracle, path, site| oracle.satisfy(path, site, goal, effort))
    }

    /// Whether `condition` is known to hold for every input of the path.
    pub(super) fn must_hold(&mut self, condition: &Term) -> Flow<bool> {
        Ok(self.model().holds(condition)
            && matches!(self.satisfy(&self.terms().not(condition))?, Answer::Unsat))
    }

    /// The value under the path's model. This constrains nothing.
    pub(super) fn example(&self, value: &Value, width: Width) -> BitVec {
        value.under(self.model(), width)
    }

    /// The value under the path's model, for one that fits in a word.
    pub(super) fn example_word(&self, value: &Value) -> u64 {
        value.word_under(self.model())
    }

    /// The term's value under the model, and the condition that it has that value.
    pub(super) fn example_of(&self, term: &Term) -> (BitVec, Term) {
        let (terms, example) = (self.terms(), self.model().evaluate(term));
        let is_example = terms.compare(CompareOp::Eq, term, &terms.constant(example.clone()));
        (example, is_example)
    }

    /// The value made concrete, with its marks, if the path is known to allow only one.
    pub(super) fn unique(&mut self, value: &Value) -> Flow<Option<Value>> {
        let Some(term) = value.as_term() else {
            return Ok(Some(value.clone()));
        };
        let (example, is_example) = self.example_of(term);
        Ok(self
            .must_hold(&is_example)?
            .then(|| Value::from_bits(self.terms(), example).with_marks(value.marks())))
    }

    /// The value made concrete, with its marks, if no query is needed to see that it has only one.
    pub(super) fn evidently_unique(&mut self, value: &Value) -> Option<Value> {
        let term = value.as_term()?;
        let is_fixed = self.ask_oracle(|oracle, path, site| oracle.is_fixed(path, site, term));
        let example = is_fixed.then(|| self.model().evaluate(term))?;
        Some(Value::from_bits(self.terms(), example).with_marks(value.marks()))
    }

    /// Fixes the value to one of its possible ones. If it had others, that is counted as a loss.
    pub(super) fn concretize(&mut self, value: &Value, reason: &'static str) -> Flow<Value> {
        let Some(term) = value.as_term() else {
            return Ok(value.clone());
        };
        let (example, is_example) = self.example_of(term);
        if !self.must_hold(&is_example)? {
            let position = self.image.position(self.user_pc());
            let term = for_warning(term, self.image.config.output.explain_findings);
            self.warn_once(&format!("{reason} {position}"),
                format_args!("silently concretizing (reason: {reason}) expression {term} to value {example} ({position})"),
            );
            self.lose(Loss::Concretized(reason));
            self.constrain(is_example, self.model().clone());
        }
        Ok(Value::from_bits(self.terms(), example).with_marks(value.marks()))
    }

    /// The least and greatest value of a term of at most 64 bits, or a wider range if the solver
    /// gives up.
    pub(super) fn bounds(&mut self, term: &Term) -> Flow<(u64, u64)> {
        self.bounds_within(term, Effort::Full)
    }

    /// See [`Oracle::bounds`].
    pub(super) fn bounds_within(&mut self, term: &Term, effort: Effort) -> Flow<(u64, u64)> {
        self.ask_oracle(|oracle, path, site| oracle.bounds(path, site, term, effort))
    }

    /// Restricts the path to the inputs that satisfy `condition`, unless there are none.
    pub(super) fn assume(&mut self, condition: &Term) -> Flow<bool> {
        let model = if self.model().holds(condition) {
            self.model().clone()
        } else {
            match self.satisfy(condition)? {
                Answer::Sat(model) => model,
                Answer::Unsat => return Ok(false),
                Answer::Unknown(why) => return Err(solver_fault(&why, "assume").into()),
            }
        };
        if condition.as_constant().is_none() {
            self.constrain(condition.clone(), model);
        }
        Ok(true)
    }

    /// See [`Oracle::constrain`].
    pub(super) fn constrain(&mut self, condition: Term, model: Model) {
        self.ask_oracle(|oracle, path, site| oracle.constrain(path, site, condition, model));
    }

    /// Has the test satisfy `condition` if the path and the earlier preferences allow it.
    pub(super) fn prefer(&mut self, condition: Term) {
        if condition.as_constant().is_none() {
            self.state.condition.inputs_mut().prefer(condition);
        }
    }
}
