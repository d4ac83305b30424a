//! Answers a goal on one input byte, or on several apart, from the values that each has left.

use smallvec::SmallVec;

use crate::Unknown;
use crate::implied::ByteCondition;
use crate::literal::{Literal, conjuncts, many_conjuncts};
use crate::query::Query;
use crate::stage::{Solution, Stage, Verdict};

pub struct ByteSets;

impl Stage for ByteSets {
    fn solve(&mut self, query: &Query) -> Result<Option<Verdict>, Unknown> {
        if let [range] = query.goal_inputs.ranges()
            && range.end - range.start == 1
        {
            let (array, index) = (&range.array, range.start);
            let values = query.lanes().truth_set(query.goal, array, index);
            return Ok(values.and_then(|values| {
                let condition = ByteCondition {
                    array,
                    index,
                    values,
                };
                meet(query, &[condition])
            }));
        }
        // The goal holds where one of the conjuncts of its negation does not.
        let mut is_refuted = true;
        for (condition, wanted) in conjuncts((query.goal, false)) {
            match solve_conjunction(query, (condition, !wanted)) {
                Some(Verdict::Unsat(_)) => {}
                Some(found) => return Ok(Some(found)),
                None => is_refuted = false,
            }
        }
        Ok(is_refuted.then_some(Verdict::Unsat(None)))
    }
}

fn solve_conjunction<'a>(query: &Query<'a>, goal: Literal<'a>) -> Option<Verdict> {
    let mut conditions: SmallVec<[ByteCondition; 8]> = SmallVec::new();
    for literal in many_conjuncts(goal) {
        let new = query.byte_condition(literal)?;
        let is_same_byte =
            |old: &&mut ByteCondition| (old.array, old.index) == (new.array, new.index);
        match conditions.iter_mut().find(is_same_byte) {
            Some(old) => old.values &= new.values,
            None => conditions.push(new),
        }
    }
    meet(query, &conditions)
}

/// Gives each byte that has to change its first value left, unless that breaks a tie.
fn meet(query: &Query, conditions: &[ByteCondition]) -> Option<Verdict> {
    let mut solution = Solution::default();
    let mut ties: SmallVec<[_; 8]> = SmallVec::new();
    for &ByteCondition {
        array,
        index,
        values,
    } in conditions
    {
        if values.contains(query.model.byte(array, index)) {
            continue;
        }
        let facts = query.byte_facts(array, index);
        let Some(value) = (values & facts.domain.values).first() else {
            return Some(Verdict::Unsat(None));
        };
        solution.set(array, index, value);
        ties.extend(facts.ties.iter().map(|tie| &tie.term));
    }
    (ties.is_empty() || solution.over(query.model).holds_all(ties))
        .then_some(Verdict::Sat(solution))
}
