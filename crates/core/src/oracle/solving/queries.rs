//! The questions about a path that do not fork it, and the adding of constraints.
//!
//! Invariant: an unanswered query never passes for "infeasible". It is logged alike whatever its
//! effort, since a replay may be set to try harder.

use std::time::{Duration, Instant};

use klee_basic::CompareOp;
use klee_expr::{Model, Term, Terms, cvc};
use klee_solver::{Answer, Effort, Unknown};

use super::Inquiry;
use crate::event::Event;
use crate::oracle::{Loggable, PathCondition, STRAYED};
use crate::stop::{Flow, Stop};
use crate::summary::Loss;

enum Reply {
    Answer(Answer),
    /// The query takes more than the effort allowed.
    Postponed,
    /// The query took too long, and has to do with floats.
    OverFloatBudget,
}

pub(super) fn satisfy(inquiry: &mut Inquiry, goal: &Term, effort: Effort) -> Flow<Option<Answer>> {
    loop {
        match inquiry.logged(goal.structural_hash(), |this| {
            ask_solver(this, goal, effort)
        })? {
            Reply::Answer(Answer::Sat(model)) => {
                return Ok(Some(Answer::Sat(vetted(inquiry.path, model, goal)?)));
            }
            Reply::Answer(answer) => return Ok(Some(answer)),
            Reply::Postponed => return Ok(None),
            Reply::OverFloatBudget => fix_float_inputs(inquiry),
        }
    }
}

pub(super) fn bounds(inquiry: &mut Inquiry, term: &Term, effort: Effort) -> Flow<(u64, u64)> {
    inquiry.logged(term.structural_hash(), |this| {
        let started = start_query(this);
        let bounds = (this.oracle.solver).bounds_within(
            &this.path.constraints,
            &this.path.model,
            term,
            effort,
        );
        end_query(this, started, None);
        match bounds {
            Ok((least, most)) => Ok((least.low_u64(), most.low_u64())),
            Err(Unknown::Interrupted) => Err(Stop::Interrupted),
            Err(_) => Ok(term.unsigned_bounds()),
        }
    })
}

pub(super) fn constrain(inquiry: &mut Inquiry, condition: Term, model: Model) {
    inquiry.path.model = model;
    if inquiry.path.is_seeded() {
        patch_seeds(inquiry, &condition);
    }
    inquiry.path.follow_first_seed(inquiry.question(0));
    inquiry
        .path
        .constraints
        .add(inquiry.oracle.terms, condition);
}

/// Checks a model that was given as one of `goal`. A damaged log can say so falsely, and a path
/// that believed it would write a wrong test, or look for its own case of a switch for ever.
pub(super) fn vetted(path: &mut PathCondition, model: Model, goal: &Term) -> Flow<Model> {
    if path.is_replaying() && !model.holds(goal) {
        return Err(path.abandon_replay(STRAYED));
    }
    Ok(model)
}

fn ask_solver(inquiry: &mut Inquiry, goal: &Term, effort: Effort) -> Flow<Reply> {
    if inquiry.oracle.config.debug.dump_stp_queries {
        let mut conditions = inquiry.path.constraints.to_vec();
        conditions.push(goal.clone());
        let query = cvc::path_condition(&conditions);
        let text = &format_args!("STP query:\n{}", query.trim_end());
        inquiry.site.notice(Event::Warning { key: None, text });
    }
    let floats = &inquiry.path.inputs.in_floats;
    let is_budgeted =
        effort == Effort::Full && !floats.is_empty() && floats.intersects(&goal.borrow_inputs());
    let started = start_query(inquiry);
    let (solver, path) = (&mut inquiry.oracle.solver, &*inquiry.path);
    solver.set_instruction_count(inquiry.site.instructions());
    let allowed = if is_budgeted { Effort::Long } else { effort };
    let answer = solver.satisfy_within(&path.constraints, &path.model, goal, allowed);
    inquiry.path.guidance.solver_seconds +=
        end_query(inquiry, started, answer.as_ref()).as_secs_f32();
    Ok(match answer {
        Some(Answer::Unknown(Unknown::Interrupted)) => return Err(Stop::Interrupted),
        None | Some(Answer::Unknown(Unknown::Timeout)) if is_budgeted => Reply::OverFloatBudget,
        Some(Answer::Unknown(_)) if effort != Effort::Full => Reply::Postponed,
        Some(answer) => Reply::Answer(answer),
        None => Reply::Postponed,
    })
}

fn start_query(Inquiry { oracle, site, .. }: &Inquiry) -> Instant {
    let at = Instant::now();
    let statistics = &|| oracle.statistics();
    site.notice(Event::QueryStarted { at, statistics });
    at
}

fn end_query(
    Inquiry { oracle, site, .. }: &Inquiry,
    started: Instant,
    answer: Option<&Answer>,
) -> Duration {
    let at = Instant::now();
    let time = at - started;
    site.notice(Event::QueryEnded {
        at,
        time,
        answer,
        statistics: &|| oracle.statistics(),
    });
    time
}

/// Fixes the inputs that went into float operations, so that a hard query on floats does not stall
/// the run.
fn fix_float_inputs(inquiry: &mut Inquiry) {
    let loss = Loss::Concretized("floating-point query over its budget");
    inquiry.site.notice(Event::Lost(loss));
    let terms = inquiry.oracle.terms;
    for (array, index) in std::mem::take(&mut inquiry.path.inputs_mut().in_floats).bytes() {
        let value = terms.word(8, inquiry.path.model.byte(array, index).into());
        let has_value = terms.compare(CompareOp::Eq, &terms.read_at(array, index), &value);
        constrain(inquiry, has_value, inquiry.path.model.clone());
    }
}

/// Changes the seeds that violate a constraint which is about to be added, and which the path's
/// model satisfies. The queries need no log, since a seed reaches the path only through one.
fn patch_seeds(Inquiry { oracle, path, site }: &mut Inquiry, condition: &Term) {
    let seeds = path.inputs.make_mut().seeds.iter_mut();
    let mut violating = seeds.filter(|seed| !seed.model.holds(condition)).peekable();
    // The search may take any seed of a corpus further, so a change to one is no news.
    if violating.peek().is_some() && !oracle.config.seeding.joins_search {
        let text = &"seeds patched for violating constraint";
        site.notice(Event::Warning { key: None, text });
    }
    for seed in violating {
        seed.model = match oracle
            .solver
            .satisfy(&path.constraints, &seed.model, condition)
        {
            Answer::Sat(model) => model,
            Answer::Unsat | Answer::Unknown(_) => path.model.clone(),
        };
    }
}

const SAT: u8 = 0;
const TIMEOUT: u8 = 1;
const FAILED: u8 = 2;
const POSTPONED: u8 = 3;
const OVER_FLOAT_BUDGET: u8 = 4;

impl Loggable for Reply {
    fn write(&self, path: &PathCondition, out: &mut Vec<u8>) {
        match self {
            Self::Answer(Answer::Unsat) => {}
            Self::Answer(Answer::Sat(model)) => {
                out.push(SAT);
                model.write(path, out);
            }
            Self::Answer(Answer::Unknown(Unknown::Failed(reason))) => {
                out.push(FAILED);
                out.extend(reason.bytes());
            }
            Self::Answer(Answer::Unknown(_)) => out.push(TIMEOUT),
            Self::Postponed => out.push(POSTPONED),
            Self::OverFloatBudget => out.push(OVER_FLOAT_BUDGET),
        }
    }

    fn read(bytes: &[u8], path: &PathCondition, terms: &Terms) -> Option<Self> {
        Some(match bytes {
            [] => Self::Answer(Answer::Unsat),
            [SAT, changes @ ..] => Self::Answer(Answer::Sat(Model::read(changes, path, terms)?)),
            [TIMEOUT] => Self::Answer(Answer::Unknown(Unknown::Timeout)),
            [FAILED, reason @ ..] => {
                let reason = String::from_utf8_lossy(reason).into_owned();
                Self::Answer(Answer::Unknown(Unknown::Failed(reason)))
            }
            [POSTPONED] => Self::Postponed,
            [OVER_FLOAT_BUDGET] => Self::OverFloatBudget,
            _ => return None,
        })
    }
}
