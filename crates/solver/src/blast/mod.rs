//! The SAT stage: terms become gates, and gates become clauses of an incremental SAT solver.
//!
//! Invariant: the gates and the solver are kept between queries, so a path's constraints are
//! translated once, and both are dropped when they have grown large.

mod circuits;
mod gates;
mod sat;
mod translate;

use rustc_hash::FxHashMap;

use crate::query::{Group, Query};
use crate::stage::{Solution, Stage, Verdict};
use crate::{Effort, Unknown};
use sat::{Outcome, SatSolver};
use translate::Translator;
pub use translate::is_quadratic;

/// The work that is counted for translating a gate, and for solving with it.
const TRANSLATING_WORK: u64 = 50;
const SOLVING_WORK: u64 = 1_000;
/// The work that is counted for a conflict, and what each gate adds to that.
const CONFLICT_WORK: u64 = 20_000;
const PROPAGATING_WORK: u64 = 3;
/// A search over so few takes at most about a conflict for each, so it is worth seeing through.
const FEW_ASSIGNMENTS: usize = 1 << 16;
const BUDGETS_FOR_FEW: u32 = 5;

pub struct BitBlasting {
    translator: Translator,
    sat: SatSolver,
    conflict_budget: u32,
    constructs: u64,
    work: u64,
}

impl BitBlasting {
    pub fn new(conflict_budget: u32) -> Self {
        Self {
            translator: Translator::default(),
            sat: SatSolver::default(),
            conflict_budget,
            constructs: 0,
            work: 0,
        }
    }

    fn conflicts_for(&self, query: &Query) -> u32 {
        let assignments = || query.small_group().and_then(Group::assignments);
        if query.effort >= Effort::Long && assignments().is_some_and(|it| it <= FEW_ASSIGNMENTS) {
            return self.conflict_budget.saturating_mul(BUDGETS_FOR_FEW);
        }
        query.effort.share_of(self.conflict_budget as usize) as u32
    }

    /// Bits that the query does not depend on keep their value in the model.
    fn solution(&self, query: &Query, bits: &[(u32, bool)]) -> Solution {
        let mut positions = FxHashMap::default();
        let mut bytes = Vec::new();
        for (number, is_set) in bits {
            let position = *positions.entry(number / 8).or_insert_with(|| {
                let (array, index) = self.translator.input_byte(number / 8);
                bytes.push((array, index, query.model.byte(array, index)));
                bytes.len() - 1
            });
            let (_, _, value) = &mut bytes[position];
            *value = *value & !(1 << (number % 8)) | u8::from(*is_set) << (number % 8);
        }
        bytes.into_iter().collect()
    }
}

impl Stage for BitBlasting {
    fn solve(&mut self, query: &Query) -> Result<Option<Verdict>, Unknown> {
        if self.translator.is_bloated() {
            (self.translator, self.sat) = Default::default();
        }
        let conditions = query.conditions();
        let (known_terms, known_gates) =
            (self.translator.term_count(), self.translator.gates().len());
        let assumptions = self
            .translator
            .conditions(&conditions, query.effort, query.deadline);
        self.constructs += (self.translator.term_count() - known_terms) as u64;
        self.work += (self.translator.gates().len() - known_gates) as u64 * TRANSLATING_WORK;
        let Some(assumptions) = assumptions? else {
            return Ok(None);
        };
        let gates = self.translator.gates();
        let conflicts = self.conflicts_for(query);
        let most_gates = query.effort.largest_circuit();
        let outcome = match query.may_be_continued {
            true => self
                .sat
                .search_on(gates, &assumptions, conflicts, query.deadline)?,
            false => self
                .sat
                .solve(gates, &assumptions, conflicts, most_gates, query.deadline)?,
        };
        let (cone, conflicts) = self.sat.last_cost();
        self.translator.note_use(cone);
        self.work += match outcome {
            Outcome::TooLarge => cone as u64 * TRANSLATING_WORK,
            _ => {
                cone as u64 * (SOLVING_WORK + conflicts * PROPAGATING_WORK)
                    + conflicts * CONFLICT_WORK
            }
        };
        Ok(match outcome {
            Outcome::Sat(bits) => Some(Verdict::Sat(self.solution(query, &bits))),
            Outcome::Unsat(failed) => {
                let refuting = failed.into_iter().map(|position| conditions[position]);
                let constraints = refuting.filter(|condition| *condition != query.goal);
                Some(Verdict::Unsat(Some(constraints.cloned().collect())))
            }
            Outcome::OverBudget | Outcome::TooLarge => None,
        })
    }

    fn work(&self) -> u64 {
        self.work
    }

    fn constructs(&self) -> u64 {
        self.constructs
    }
}
