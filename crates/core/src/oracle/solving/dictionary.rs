//! Tries the words of the user's dictionary on a query that the solver finds hard.
//!
//! Invariant: a word only suggests a model. The query stays with the solver if none meets its goal.

use klee_expr::{Evaluator, Model};
use klee_solver::Effort;

use crate::oracle::PathCondition;

/// The most parts of terms that are evaluated for one query.
const BUDGET: usize = 1 << 20;

/// Gives a model of the pending path that has a word among the bytes that its goal depends on.
pub(super) fn model_with_word(path: &PathCondition, words: &[Vec<u8>]) -> Option<Model> {
    // A hard query is tried at each effort in turn, and needs the words only once.
    let is_due = path.guidance.effort == Effort::Moderate && !words.is_empty();
    let goal = path.pending.as_ref().filter(|_| is_due)?;
    let (inputs, mut steps) = (goal.inputs(), 0);
    for range in inputs.ranges() {
        for start in range.start..range.end {
            let room = (range.array.size() - start) as usize;
            for word in words.iter().filter(|word| word.len() <= room) {
                let mut model = path.model.clone();
                for (index, byte) in (start..).zip(word) {
                    model.set_byte(&range.array, index, *byte);
                }
                let mut evaluator = Evaluator::new(&model);
                let meets_goal = evaluator.holds(goal);
                steps += evaluator.steps() + word.len();
                if meets_goal && path.is_met_by(&model) {
                    return Some(model);
                } else if steps > BUDGET {
                    return None;
                }
            }
        }
    }
    None
}
