//! The SAT stage: terms become gates, and gates become clauses of an incremental SAT solver.
//!
//! Invariant: the gates and the solver are kept between queries, so a path's constraints are
//! translated once, and both are dropped when they have grown large.

mod circuits;
mod gates;
mod sat;
mod translate;

use rustc_hash::FxHashMap;

use crate::Unknown;
use crate::query::Query;
use crate::stages::{Solution, Stage, Verdict};
use sat::{Outcome, SatSolver};
use translate::Translator;
pub use translate::is_quadratic;

pub struct BitBlasting {
    translator: Translator,
    sat: SatSolver,
    conflict_budget: u32,
    constructs: u64,
}

impl BitBlasting {
    pub fn new(conflict_budget: u32) -> Self {
        Self {
            translator: Translator::default(),
            sat: SatSolver::default(),
            conflict_budget,
            constructs: 0,
        }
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
        let known_terms = self.translator.term_count();
        let assumptions = self.translator.conditions(&conditions, query.deadline);
        self.constructs += (self.translator.term_count() - known_terms) as u64;
        let Some(assumptions) = assumptions? else {
            return Ok(None);
        };
        let gates = self.translator.gates();
        let outcome = self
            .sat
            .solve(gates, &assumptions, self.conflict_budget, query.deadline)?;
        self.translator.note_use(self.sat.last_cone_size());
        Ok(match outcome {
            Outcome::Sat(bits) => Some(Verdict::Sat(self.solution(query, &bits))),
            Outcome::Unsat(failed) => {
                let refuting = failed.into_iter().map(|position| conditions[position]);
                let constraints = refuting.filter(|condition| *condition != query.goal);
                Some(Verdict::Unsat(Some(constraints.cloned().collect())))
            }
            Outcome::OverBudget => None,
        })
    }

    fn constructs(&self) -> u64 {
        self.constructs
    }
}
