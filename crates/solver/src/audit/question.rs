//! What is left of a query without the constraints that cannot matter.
//!
//! Invariant: this uses neither the filing of constraints nor the groups nor the rewriter, so a
//! mistake in those is not repeated in what Boolector is asked.

use klee_expr::{Term, Terms};

/// The conjunction of the goal and the constraints that shared bytes connect to it.
pub fn of(terms: &Terms, constraints: &[Term], goal: &Term) -> Term {
    let mut inputs = goal.inputs();
    let mut is_connected = vec![false; constraints.len()];
    loop {
        let known_bytes = inputs.byte_count();
        for (constraint, is_connected) in constraints.iter().zip(&mut is_connected).rev() {
            let own = constraint.borrow_inputs();
            if !*is_connected && own.intersects(&inputs) {
                *is_connected = true;
                inputs = inputs.union(&own);
            }
        }
        if inputs.byte_count() == known_bytes {
            break;
        }
    }
    let verbatim = terms.verbatim();
    (constraints.iter().zip(is_connected))
        .filter(|(_, is_connected)| *is_connected)
        .fold(goal.clone(), |all, (constraint, _)| {
            verbatim.and(&all, constraint)
        })
}
