//! Remembers the solution of each small group, and the constraints that refuted each goal.
//!
//! Invariant: a remembered solution gives a value to every byte of its group, so it holds over any
//! model.

use klee_expr::Term;

use crate::Unknown;
use crate::bounded_map::BoundedMap;
use crate::query::{Group, Query};
use crate::stage::{Feedback, Solution, Stage, Verdict};

/// Capacities, in terms and bytes held.
const SOLUTIONS_CAPACITY: usize = 1 << 19;
const REFUTATIONS_CAPACITY: usize = 1 << 19;
const MAX_REFUTATIONS_PER_GOAL: usize = 32;

pub struct Cache {
    solutions: BoundedMap<Vec<Term>, Solution>,
    /// For a goal, sets of constraints that contradict it, the newest last.
    refutations: BoundedMap<Term, Vec<Box<[Term]>>>,
}

impl Default for Cache {
    fn default() -> Self {
        Self {
            solutions: BoundedMap::new(SOLUTIONS_CAPACITY),
            refutations: BoundedMap::new(REFUTATIONS_CAPACITY),
        }
    }
}

/// The conditions, in an order that does not depend on how the path came by them.
fn key(group: &Group, goal: &Term) -> Vec<Term> {
    let conditions = group.constraints.iter().copied().chain([goal]);
    let mut key: Vec<Term> = conditions.cloned().collect();
    key.sort_unstable_by_key(Term::structural_hash);
    key
}

impl Stage for Cache {
    fn solve(&mut self, query: &Query) -> Result<Option<Verdict>, Unknown> {
        let is_constraint = |term| query.constraints.implies_syntactically(term) == Some(true);
        let mut refutations = self.refutations.get(query.goal).into_iter().flatten();
        if refutations.any(|refutation| refutation.iter().all(is_constraint)) {
            return Ok(Some(Verdict::Unsat(None)));
        }
        let solution = (query.small_group())
            .and_then(|group| self.solutions.get(&key(group, query.goal)).cloned());
        Ok(solution.map(Verdict::Sat))
    }

    fn learn(&mut self, query: &Query, feedback: &Feedback) {
        match feedback {
            Feedback::Sat(model) => {
                let Some(group) = query.small_group() else {
                    return;
                };
                let solution = (group.bytes.iter())
                    .map(|byte| (byte.array, byte.index, model.byte(byte.array, byte.index)))
                    .collect();
                let weight = 8 + group.constraints.len() + 2 * group.bytes.len();
                self.solutions
                    .insert(key(group, query.goal), solution, weight);
            }
            Feedback::Unsat(refutation) => {
                let whole_group = || query.group().constraints.iter().copied().cloned().collect();
                let mut refutations = self.refutations.remove(query.goal).unwrap_or_default();
                if refutations.len() == MAX_REFUTATIONS_PER_GOAL {
                    refutations.remove(0);
                }
                refutations.push(refutation.map_or_else(whole_group, Box::from));
                let weight = refutations.iter().map(|terms| 8 + terms.len()).sum();
                self.refutations
                    .insert(query.goal.clone(), refutations, weight);
            }
        }
    }
}
