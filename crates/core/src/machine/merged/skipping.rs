//! Lets the run of one input skip the rounds of a long loop whose variables change by fixed steps.
//!
//! Invariant: it is exact. The rounds that are skipped come back to the loop's head with no fault,
//! new edge, input or output, and leave each variable as the closed form has it.

use klee_ir::Loop;
use klee_solver::{Answer, Effort};

use super::attempt::{Attempt, Progress};
use super::cells::Generalised;
use super::obligations::any_of;
use super::rounds::Scope;
use super::strand::Strand;
use crate::oracle::PathCondition;
use crate::state::State;

/// Moves a run that is at the head of `of_loop` on to the last of the rounds that are all alike.
/// Gives whether it has skipped any.
pub(crate) fn skip_rounds(mut attempt: Attempt, state: &mut State, of_loop: &Loop) -> bool {
    attempt.note_strategy_matters();
    let frame = state.thread().frames.len() - 1;
    let mut start = Strand {
        state: Box::new(state.clone()),
        input_count: 0,
    };
    start.state.condition.start_route();
    let Ok(Some(later)) = last_like_round(&mut attempt, &start, Scope { frame, of_loop }) else {
        return false;
    };
    state.process = later.state.process;
    true
}

fn last_like_round(
    attempt: &mut Attempt,
    start: &Strand,
    scope: Scope,
) -> Progress<Option<Strand>> {
    let (image, terms) = (attempt.setting.image, attempt.terms());
    let Some(next) = attempt.try_round(start.clone(), scope)? else {
        return Ok(None);
    };
    let (cells, Some(transition)) = attempt.find_transition(start, &next, scope)? else {
        return Ok(None);
    };
    let rounds = attempt.symbols.new_term(terms, 64);
    let has_step = |variable| transition.value_after(terms, variable, &rounds).is_some();
    if !cells.are_plain()
        || !(0..cells.variables.len()).all(has_step)
        || transition.is_poison.as_u64() != Some(0)
    {
        return Ok(None);
    }
    // Whatever keeps a round from being like the others is now an obligation, or a way out of the loop.
    let value_of = |variable| transition.value_after(terms, variable, &rounds);
    let Generalised { strand, .. } = cells.generalise(image, &mut attempt.symbols, start, value_of);
    attempt.record.settling_due = u64::MAX;
    let round = attempt.run_within(vec![strand], Some(scope))?;
    let is_silent = !attempt.heard.has_printed.get() && attempt.symbols.inputs.is_empty();
    let ([back], true, None) = (&round.back_at_head[..], is_silent, attempt.record.cut) else {
        return Ok(None);
    };
    let troubles = attempt
        .record
        .obligations
        .iter()
        .map(|it| it.path.route().condition(terms));
    let leaves = terms.not(&back.state.condition.route().condition(terms));
    let stops = any_of(terms, &Vec::from_iter(troubles.chain([leaves])));
    let Answer::Sat(model) = attempt.solve(&PathCondition::default(), &stops, Effort::Long)? else {
        return Ok(None);
    };
    let Some(count @ 1..) = attempt.oracle.least_value(&rounds, stops, &model) else {
        return Ok(None);
    };
    let value_of = |variable| transition.value_after(terms, variable, &terms.word(64, count));
    Ok(Some(
        cells
            .generalise(image, &mut attempt.symbols, start, value_of)
            .strand,
    ))
}
