//! Guesses an input for rare or uncovered code that the running path cannot reach.
//!
//! A keyword is often compared only after earlier branches have narrowed each of its characters to
//! the wrong class. Solving the comparison alone gives an input that belongs to another path.
//!
//! Invariant: the guess goes to the searcher, and changes nothing of the running path.

use klee_expr::Term;
use klee_ir::EdgeId;

use crate::machine::Machine;

/// Code that has run less often than this is still worth reaching with other inputs.
const RARE: u64 = 32;

/// The path takes `taken`, as `condition` has the value `side`, and cannot take `missed`.
pub(super) fn guess_input_for(
    machine: &mut Machine,
    condition: &Term,
    side: bool,
    [taken, missed]: [EdgeId; 2],
) {
    // Ever more seldom, since the code may be dead.
    let passes = machine.local.counters.edges[taken.index()].taken;
    if machine.local.counters.edges[missed.index()].taken >= RARE
        || !passes.is_multiple_of(passes.isqrt() / 2 + 1)
        || !machine.running_body().policy.is_search_target
        || !machine.image.config.search.postpones_queries()
        || machine.state.condition.is_replaying()
    {
        return;
    }
    let goal = if side {
        machine.terms().not(condition)
    } else {
        condition.clone()
    };
    machine
        .oracle
        .suggest_input(&mut machine.state.condition, &goal);
}
