//! The answers that query logs record in comments, and their comparison with ours.

use std::ops::AddAssign;

use klee_basic::{BitVec, CompareOp};
use klee_expr::{Query, Term, Terms};
use klee_solver::{Answer, Solver};

/// How the answers compare with those that the log records.
#[derive(Clone, Copy, Debug, Default)]
pub struct Comparison {
    pub agreeing: u64,
    pub differing: u64,
    /// The number of queries without a record, or without an answer.
    pub unchecked: u64,
}

impl AddAssign for Comparison {
    fn add_assign(&mut self, other: Self) {
        self.agreeing += other.agreeing;
        self.differing += other.differing;
        self.unchecked += other.unchecked;
    }
}

#[derive(Clone, Debug)]
pub struct Recorded {
    claim: Claim,
    /// The answer, as the log words it.
    pub text: String,
}

#[derive(Clone, Debug)]
enum Claim {
    Valid,
    Invalid,
    /// The expression never holds.
    False,
    /// The expression can go both ways.
    Open,
    /// A value, in decimal, that the wanted term can have.
    Value(String),
}

impl Recorded {
    pub fn parse(comment: &str) -> Option<Self> {
        let text = comment.trim_start_matches('#').trim();
        let claim = match text.split_once(": ")? {
            ("Is Valid", "true") | ("Validity", "1") | ("Solvable", "false") => Claim::Valid,
            ("Is Valid", "false") | ("Solvable", "true") => Claim::Invalid,
            ("Validity", "-1") => Claim::False,
            ("Validity", "0") => Claim::Open,
            ("Result", value) => Claim::Value(value.into()),
            _ => return None,
        };
        Some(Self {
            claim,
            text: text.into(),
        })
    }

    /// Whether the query's expression can be false, if the record says.
    pub fn has_counterexample(&self) -> Option<bool> {
        match self.claim {
            Claim::Valid => Some(false),
            Claim::Invalid | Claim::False | Claim::Open => Some(true),
            Claim::Value(_) => None,
        }
    }

    /// Whether the record is right, or `None` if the solver cannot tell. `answer` is that of the
    /// search for a counterexample.
    pub fn agrees(
        &self,
        answer: &Answer,
        query: &Query,
        terms: &Terms,
        solver: &mut Solver,
    ) -> Option<bool> {
        let is_invalid = is_sat(answer)?;
        let mut is_possible = |goal: &Term| is_sat(&solver.satisfy_all(&query.constraints, goal));
        Some(match &self.claim {
            Claim::Valid => !is_invalid,
            Claim::Invalid => is_invalid,
            Claim::False => !is_possible(&query.expression)?,
            Claim::Open => is_invalid && is_possible(&query.expression)?,
            Claim::Value(text) => {
                let term = query.wanted_terms.first()?;
                let value = match text.as_str() {
                    "true" => BitVec::new(term.width(), 1),
                    "false" => BitVec::zero(term.width()),
                    digits => BitVec::from_str_radix(term.width(), digits, 10)?,
                };
                is_possible(&terms.compare(CompareOp::Eq, term, &terms.constant(value)))?
            }
        })
    }
}

fn is_sat(answer: &Answer) -> Option<bool> {
    match answer {
        Answer::Sat(_) => Some(true),
        Answer::Unsat => Some(false),
        Answer::Unknown(_) => None,
    }
}
