//! Questions about the running path that do not fork it.
//!
//! Invariant: an unanswered query never passes for "infeasible".

use std::fmt;

use klee_basic::{BitVec, CompareOp, Width};
use klee_expr::{Model, Term};
use klee_solver::{Answer, Effort, Unknown};

use super::Executor;
use crate::stop::{Fault, FaultKind, Flow, Stop};
use crate::summary::Loss;
use crate::value::Value;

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

impl Executor<'_> {
    /// Whether `condition` is known to hold for every input of the path.
    pub fn must_hold(&mut self, condition: &Term) -> Flow<bool> {
        Ok(self.state.model.holds(condition)
            && matches!(self.satisfy(&self.terms().not(condition))?, Answer::Unsat))
    }

    /// The value under the path's model. This constrains nothing.
    pub fn example(&self, value: &Value, width: Width) -> BitVec {
        match value.as_term() {
            Some(term) => self.state.model.evaluate(term),
            None => value
                .concrete(width)
                .expect("bits that are no term are concrete"),
        }
    }

    /// The same, for a value that fits in a word.
    pub fn example_word(&self, value: &Value) -> u64 {
        value
            .word()
            .unwrap_or_else(|| self.example(value, 64).low_u64())
    }

    /// The value made concrete, with its marks, if the path is known to allow only one.
    pub fn unique(&mut self, value: &Value) -> Flow<Option<Value>> {
        let Some(term) = value.as_term() else {
            return Ok(Some(value.clone()));
        };
        let (example, is_example) = self.example_of(term);
        Ok(self
            .must_hold(&is_example)?
            .then(|| Value::from_bits(self.terms(), example).with_marks(value.marks())))
    }

    /// The value made concrete, with its marks, if no query is needed to see that it has only one.
    pub fn evidently_unique(&mut self, value: &Value) -> Option<Value> {
        let term = value.as_term()?;
        let is_fixed = self.choose(|this| {
            (this.bench.solver).is_fixed(&this.state.constraints, &this.state.model, term)
        });
        let example = is_fixed.then(|| self.state.model.evaluate(term))?;
        Some(Value::from_bits(self.terms(), example).with_marks(value.marks()))
    }

    /// Fixes the value to one of its possible ones. If it had others, that is counted as a loss.
    pub fn concretize(&mut self, value: &Value, reason: &'static str) -> Flow<Value> {
        let Some(term) = value.as_term() else {
            return Ok(value.clone());
        };
        let (example, is_example) = self.example_of(term);
        if self.is_on_trial() {
            self.constrain(is_example, self.state.model.clone());
        } else if !self.must_hold(&is_example)? {
            let position = self.engine.position(self.engine.user_pc(self.state));
            let term = for_warning(term, self.engine.config.output.explain_findings);
            self.engine.console.warning_once(&format!("{reason} {position}"),
                format_args!("silently concretizing (reason: {reason}) expression {term} to value {example} ({position})"),
            );
            self.lose(Loss::Concretized(reason));
            self.constrain(is_example, self.state.model.clone());
        }
        Ok(Value::from_bits(self.terms(), example).with_marks(value.marks()))
    }

    /// The term's value under the model, and the condition that it has that value.
    pub fn example_of(&self, term: &Term) -> (BitVec, Term) {
        let example = self.state.model.evaluate(term);
        let is_example =
            self.terms()
                .compare(CompareOp::Eq, term, &self.terms().constant(example.clone()));
        (example, is_example)
    }

    /// The least and greatest value of a term of at most 64 bits; wider than the truth if the
    /// solver gives up.
    pub fn bounds(&mut self, term: &Term) -> Flow<(u64, u64)> {
        self.bounds_within(term, Effort::Full)
    }

    /// The same, as tight as queries of this effort make them.
    pub fn bounds_within(&mut self, term: &Term, effort: Effort) -> Flow<(u64, u64)> {
        if self.is_on_trial() {
            return Ok(self.bounds_on_trial(term));
        }
        self.logged(term.structural_hash(), |this| {
            this.solve_bounds(term, effort)
        })
    }

    /// A trial has no solver to narrow a range, so it keeps to the model's value.
    fn bounds_on_trial(&mut self, term: &Term) -> (u64, u64) {
        let (example, is_example) = self.example_of(term);
        self.constrain(is_example, self.state.model.clone());
        (example.low_u64(), example.low_u64())
    }

    fn solve_bounds(&mut self, term: &Term, effort: Effort) -> Flow<(u64, u64)> {
        let started = self.bench.start_query(&self.engine.records);
        let bounds = self.bench.solver.bounds_within(
            &self.state.constraints,
            &self.state.model,
            term,
            effort,
        );
        self.record_query(started, None);
        match bounds {
            Ok((least, most)) => Ok((least.low_u64(), most.low_u64())),
            Err(Unknown::Interrupted) => Err(Stop::Interrupted),
            Err(_) => Ok(term.unsigned_bounds()),
        }
    }

    /// Restricts the path to the inputs that satisfy `condition`, unless there are none.
    pub fn assume(&mut self, condition: &Term) -> Flow<bool> {
        let model = if self.state.model.holds(condition) {
            self.state.model.clone()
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

    /// Adds a constraint that `model` satisfies along with the others. Seeds that do not are patched.
    pub fn constrain(&mut self, condition: Term, model: Model) {
        if let Some(trial) = &mut self.bench.trial {
            trial.conditions.push(condition.clone());
        }
        self.state.model = model;
        if self.state.is_seeded() {
            self.patch_seeds(&condition);
        }
        self.follow_first_seed();
        self.state
            .constraints
            .add(&self.engine.algebra.terms, condition);
    }

    /// Has the test satisfy `condition` if the path and the earlier preferences allow it.
    pub fn prefer(&mut self, condition: Term) {
        if condition.as_constant().is_none() {
            self.state.extras_mut().preferences.push_back_mut(condition);
        }
    }
}

pub(super) fn solver_fault(why: &Unknown, activity: &str) -> Fault {
    let message = match why {
        Unknown::Failed(reason) => format!("Query failed ({activity}): {reason}"),
        Unknown::Timeout | Unknown::Interrupted | Unknown::Postponed => {
            format!("Query timed out ({activity}).")
        }
    };
    Fault::new(FaultKind::Solver, message).losing(Loss::SolverFailed)
}
