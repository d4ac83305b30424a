//! Judges and counts the replies in an audit.

use klee_expr::{Model, Term};

use crate::Unknown;
use crate::stage::Verdict;

/// How much of a log was checked. Queries that differ only in unconnected constraints are one question.
#[derive(Clone, Copy, Debug, Default)]
pub struct Coverage {
    pub queries: u64,
    pub checked_queries: u64,
    /// The checked queries that went to the stages: their path has a known model that misses the goal.
    pub staged_queries: u64,
    pub questions: u64,
    pub checked_questions: u64,
}

/// The replies of one stage or solver.
#[derive(Clone, Debug, Default)]
pub struct Score {
    pub name: String,
    /// Answers that Boolector confirms.
    pub sat: u64,
    pub unsat: u64,
    /// Queries that the stage left to a later one.
    pub passed: u64,
    /// Queries on which it, or Boolector, ran out of time.
    pub unknown: u64,
    pub wrong: u64,
}

pub enum Reply {
    /// Whether the goal is feasible.
    Answer(bool),
    Passed,
    Unknown,
    /// The answer is wrong whatever Boolector says.
    Faulty(String),
}

impl Reply {
    /// Checks a solution by laying it over `model` and evaluating the query.
    pub fn of(
        result: &Result<Option<Verdict>, Unknown>,
        model: &Model,
        constraints: &[Term],
        goal: &Term,
    ) -> Self {
        match result {
            Ok(Some(Verdict::Sat(solution))) => {
                match solution
                    .over(model)
                    .holds_all(constraints.iter().chain([goal]))
                {
                    true => Self::Answer(true),
                    false => Self::Faulty("gave a model that does not satisfy the query".into()),
                }
            }
            Ok(Some(Verdict::Unsat(_))) => Self::Answer(false),
            Ok(None) => Self::Passed,
            Err(Unknown::Failed(reason)) => Self::Faulty(format!("failed: {reason}")),
            Err(Unknown::Timeout | Unknown::Interrupted | Unknown::Postponed) => Self::Unknown,
        }
    }

    pub fn answer(&self) -> Option<bool> {
        match self {
            Self::Answer(is_feasible) => Some(*is_feasible),
            Self::Passed | Self::Unknown | Self::Faulty(_) => None,
        }
    }
}

impl Score {
    pub(super) fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            ..Self::default()
        }
    }

    /// Sat, unsat, passed, unknown and wrong.
    pub fn counts(&self) -> [u64; 5] {
        [self.sat, self.unsat, self.passed, self.unknown, self.wrong]
    }

    /// `truth` is Boolector's answer. Returns the fault, if the reply is wrong.
    pub(super) fn count(&mut self, reply: Reply, truth: Option<bool>) -> Option<String> {
        let (count, fault) = match (&reply, truth) {
            (Reply::Answer(true), Some(true)) => (&mut self.sat, None),
            (Reply::Answer(false), Some(false)) => (&mut self.unsat, None),
            (Reply::Passed, _) => (&mut self.passed, None),
            (Reply::Unknown, _) | (Reply::Answer(_), None) => (&mut self.unknown, None),
            (Reply::Answer(true), Some(false)) => {
                (&mut self.wrong, Some("says sat, and Boolector unsat"))
            }
            (Reply::Answer(false), Some(true)) => {
                (&mut self.wrong, Some("says unsat, and Boolector sat"))
            }
            (Reply::Faulty(fault), _) => (&mut self.wrong, Some(fault.as_str())),
        };
        *count += 1;
        fault.map(|fault| format!("'{}' {fault}", self.name))
    }
}
