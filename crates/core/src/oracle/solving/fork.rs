//! Splitting a path on a condition, at once or when the other side's query has had its turn.
//!
//! Invariant: the side that the model takes is feasible for free, so a fork costs one query. A
//! feasible side that is not followed is counted as a loss. A pending path runs no instruction and
//! is no path in the accounts until it has a model, and it is dropped only once it is refuted.

use std::time::Duration;

use klee_expr::{Model, Term};
use klee_solver::{Answer, Effort};
use rand::Rng;

use super::Inquiry;
use super::dictionary::model_with_word;
use super::queries::{constrain, satisfy, vetted};
use crate::event::{Event, ForkCause, ForkLimit};
use crate::oracle::condition::ForkSide;
use crate::oracle::{Decision, Oracle, PathCondition, Witness, solver_fault};
use crate::stop::{Flow, Stop};
use crate::summary::Loss;

pub(super) fn fork(inquiry: &mut Inquiry, condition: &Term, cause: ForkCause) -> Flow<Decision> {
    let config = inquiry.oracle.config;
    let (side, [taken, untaken]) = inquiry.path.sides_of(inquiry.oracle.terms, condition);
    let seconds_before = inquiry.path.guidance.solver_seconds;
    let answer = match inquiry.offered_model(|path| path.seed_satisfying(&untaken)) {
        Some(model) => Some(Answer::Sat(vetted(inquiry.path, model, &untaken)?)),
        None => satisfy(inquiry, &untaken, effort_at_fork(inquiry, cause))?,
    };
    let Some(answer) = answer else {
        let pending = postpone(inquiry, untaken, !side, cause);
        note_side(inquiry, &taken, side, false, cause);
        take_side(inquiry, (taken, inquiry.path.model.clone()), cause);
        return Ok(Decision::Postponed(side, pending));
    };
    let seconds = inquiry.path.guidance.solver_seconds - seconds_before;
    (inquiry.oracle.shares).charge(
        &config.limits.static_shares,
        inquiry.site,
        0.0,
        seconds.into(),
    );
    let other_model = match answer {
        Answer::Unsat => return Ok(Decision::Only(side)),
        Answer::Sat(model) => model,
        Answer::Unknown(why) => {
            let fault = solver_fault(&why, activity(cause));
            if !config.semantics.survive_solver_failure {
                return Err(fault.into());
            }
            let abandoned = inquiry.oracle.duplicate(inquiry.path);
            constrain(inquiry, taken, inquiry.path.model.clone());
            return Ok(Decision::Undecided(side, abandoned, fault.into()));
        }
    };
    if skips_fork(inquiry, &untaken, cause) {
        let stays = inquiry.choose(|this| this.path.is_seeded() || this.oracle.random.random());
        match stays {
            true => constrain(inquiry, taken, inquiry.path.model.clone()),
            false => constrain(inquiry, untaken, other_model),
        }
        return Ok(Decision::Only(side == stays));
    }

    let mut other = inquiry.oracle.duplicate(inquiry.path);
    (inquiry.oracle.shares).charge(&config.limits.static_shares, inquiry.site, 1.0, 0.0);
    let mut sides = [(taken, inquiry.path.model.clone()), (untaken, other_model)];
    if !side {
        sides.reverse();
    }
    let [true_side, false_side] = sides;
    note_side(inquiry, &true_side.0, true, !side, cause);
    take_side(inquiry, true_side, cause);
    let on_other = &mut inquiry.oracle.on(&mut other, inquiry.site);
    note_side(on_other, &false_side.0, false, side, cause);
    take_side(on_other, false_side, cause);
    let is_too_deep = |limit| cause.is_branch() && inquiry.path.guidance.depth >= limit;
    Ok(match config.limits.depth.is_some_and(is_too_deep) {
        true => Decision::TooDeep(other),
        false => Decision::Both(other),
    })
}

pub(super) fn find_witness(inquiry: &mut Inquiry, is_faulty: Term) -> Flow<Witness> {
    const CAUSE: ForkCause = ForkCause::Check;
    let answer = match inquiry.path.model.holds(&is_faulty) {
        true => Some(Answer::Sat(inquiry.path.model.clone())),
        false => satisfy(inquiry, &is_faulty, effort_at_fork(inquiry, CAUSE))?,
    };
    Ok(match answer {
        Some(Answer::Unsat) => Witness::None,
        Some(Answer::Sat(model)) => {
            let mut witness = inquiry.oracle.duplicate(inquiry.path);
            if is_faulty.as_constant().is_none() {
                take_side(
                    &mut inquiry.oracle.on(&mut witness, inquiry.site),
                    (is_faulty, model),
                    CAUSE,
                );
            }
            Witness::Found(witness)
        }
        Some(Answer::Unknown(why)) => {
            let undecided = inquiry.oracle.duplicate(inquiry.path);
            Witness::Undecided(undecided, solver_fault(&why, "check").into())
        }
        None => Witness::Postponed(postpone(inquiry, is_faulty, false, CAUSE)),
    })
}

pub(super) fn take_up(inquiry: &mut Inquiry, hint: Option<Model>) -> Flow<bool> {
    let Some(cause) = inquiry.path.guidance.last_fork.as_ref().map(|it| it.cause) else {
        return Ok(true);
    };
    let words = &inquiry.oracle.config.search.dictionary;
    let hint = inquiry.offered_model(|path| {
        (hint.filter(|hint| path.is_met_by(hint))).or_else(|| model_with_word(path, words))
    });
    match (inquiry.path.pending.clone(), hint) {
        (None, None) => {}
        (None, Some(hint)) => inquiry.path.model = hint,
        (Some(goal), hint) => {
            let model = match hint {
                Some(hint) => Some(vetted(inquiry.path, hint, &goal)?),
                None => solve_pending(inquiry, &goal)?,
            };
            let Some(model) = model else {
                return Ok(false);
            };
            inquiry.path.pending = None;
            count_pending_as_forked(inquiry, cause);
            take_side(inquiry, (goal, model), cause);
        }
    }
    inquiry.path.guidance.last_fork = None;
    Ok(true)
}

/// What a query at a fork with this cause is called if it fails.
fn activity(cause: ForkCause) -> &'static str {
    match cause {
        ForkCause::MemoryAccess => "bounds check",
        ForkCause::ResolvePointer => "resolve",
        _ => "fork",
    }
}

/// The effort that a fork spends on its query before the other side has to wait.
fn effort_at_fork(Inquiry { oracle, path, .. }: &Inquiry, cause: ForkCause) -> Effort {
    let config = oracle.config;
    // All of these need to know at once whether there is a fork.
    let counts_forks = config.limits.forks.is_some()
        || config.limits.depth.is_some()
        || config.output.symbolic_paths
        || config.statistics.execution_tree
        || config.limits.static_shares.are_limited()
        || oracle.is_at_memory_cap
        || path.is_forking_disabled
        || path.is_seeded() && !config.seeding.joins_search
        || !config.semantics.survive_solver_failure;
    match cause {
        _ if counts_forks || !config.search.postpones_queries() => Effort::Full,
        // The other sizes are dropped there and then; run again, they would each get a path.
        ForkCause::Allocation if !config.semantics.symbolic_sizes => Effort::Full,
        ForkCause::Conditional
        | ForkCause::Switch
        | ForkCause::ResolvePointer
        | ForkCause::GetValue => Effort::Minimal,
        // The other side may be a fault, which is what the user is after.
        _ => Effort::Brief,
    }
}

/// Gives a pending path for the inputs that meet `goal`, which is this `side` of the fork. The seeds
/// stay with the running path.
fn postpone(inquiry: &mut Inquiry, goal: Term, side: bool, cause: ForkCause) -> PathCondition {
    let mut pending = inquiry.oracle.duplicate(inquiry.path);
    pending.drop_seeds();
    pending.guidance.effort = effort_at_fork(inquiry, cause).next();
    note_side(
        &mut inquiry.oracle.on(&mut pending, inquiry.site),
        &goal,
        side,
        true,
        cause,
    );
    pending.pending = Some(goal);
    pending
}

/// Gives a model for a pending goal, or `None` if the goal has to wait for a greater effort.
fn solve_pending(inquiry: &mut Inquiry, goal: &Term) -> Flow<Option<Model>> {
    let effort = match inquiry.oracle.config.search.postpones_queries() {
        true => inquiry.path.guidance.effort,
        false => Effort::Full,
    };
    match satisfy(inquiry, goal, effort)? {
        Some(Answer::Sat(model)) => Ok(Some(model)),
        Some(Answer::Unsat) => Err(Stop::Infeasible),
        Some(Answer::Unknown(why)) if effort == Effort::Full => {
            count_pending_as_forked(inquiry, ForkCause::Conditional);
            Err(solver_fault(&why, "fork").into())
        }
        None | Some(Answer::Unknown(_)) => {
            inquiry.path.guidance.effort = effort.next();
            Ok(None)
        }
    }
}

fn count_pending_as_forked(inquiry: &Inquiry, cause: ForkCause) {
    inquiry.site.notice(Event::Forked {
        sibling: inquiry.path.id,
        cause,
        time: Duration::ZERO,
    });
}

fn note_side(
    inquiry: &mut Inquiry,
    condition: &Term,
    side: bool,
    is_flipped: bool,
    cause: ForkCause,
) {
    inquiry.path.guidance.last_fork = Some(ForkSide {
        condition: condition.clone(),
        pc: inquiry.site.pc(),
        cause,
        side,
        is_flipped,
    });
}

/// Unlike [`constrain`], this drops the seeds that violate the constraint: the other side has them.
fn take_side(inquiry: &mut Inquiry, (constraint, model): (Term, Model), cause: ForkCause) {
    let question = inquiry.question(0);
    let path = &mut *inquiry.path;
    path.model = model;
    path.guidance.depth += u32::from(cause.is_branch());
    path.keep_seeds_satisfying(&constraint);
    path.follow_first_seed(question);
    path.constraints.add(question.terms, constraint);
}

/// Whether a limit forbids a fork whose two sides are feasible. If so, that is counted as a loss.
fn skips_fork(inquiry: &mut Inquiry, untaken: &Term, cause: ForkCause) -> bool {
    let mut limit = None;
    let is_skipped = inquiry.choose(|this| {
        limit = cause
            .is_branch()
            .then(|| limit_on_branch(this, untaken))
            .flatten();
        limit.is_some()
    });
    if let Some(limit) = limit {
        inquiry.site.notice(Event::ForkSkipped(limit));
        inquiry
            .site
            .notice(Event::Lost(Loss::ForkSkipped(limit.reason())));
    }
    is_skipped
}

fn limit_on_branch(Inquiry { oracle, path, site }: &Inquiry, untaken: &Term) -> Option<ForkLimit> {
    let (config, forks) = (oracle.config, || oracle.run.paths.forks());
    if path.is_seeded() {
        let keeps_to_seeds = config.seeding.only_replay || path.is_forking_disabled;
        return (keeps_to_seeds && path.seed_satisfying(untaken).is_none())
            .then_some(ForkLimit::Seeds);
    }
    let shares = &config.limits.static_shares;
    if shares.are_limited() && forks() >= shares.delay && oracle.shares.are_exceeded(shares, *site)
    {
        Some(ForkLimit::StaticShare)
    } else if oracle.is_at_memory_cap {
        Some(ForkLimit::MemoryCap)
    } else if path.is_forking_disabled {
        Some(ForkLimit::Disabled)
    } else {
        (config.limits.forks).and_then(|limit| (forks() >= limit).then_some(ForkLimit::MaxForks))
    }
}
