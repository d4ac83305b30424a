//! The one question that forks and assumptions come down to: is there a model in which this holds?
//!
//! Invariant: it is logged alike whatever the effort, since a replay may be set to try harder.

use klee_expr::{Model, Term, cvc};
use klee_solver::{Answer, Effort, Unknown};

use super::Executor;
use crate::log::Told;
use crate::state::State;
use crate::stop::{Flow, Stop};

enum Reply {
    Answer(Answer),
    /// It takes more than the effort allowed.
    Postponed,
    /// It took too long, and has to do with floats.
    OverFloatBudget,
}

impl Executor<'_> {
    /// Looks for a model of the path in which `goal` holds. Fails only if the run is halting.
    pub fn satisfy(&mut self, goal: &Term) -> Flow<Answer> {
        let answer = self.satisfy_within(goal, Effort::Full)?;
        Ok(answer.unwrap_or(Answer::Unknown(Unknown::Timeout)))
    }

    /// The same, but `None` if there is no answer within an effort that is less than the full one.
    pub fn satisfy_within(&mut self, goal: &Term, effort: Effort) -> Flow<Option<Answer>> {
        if self.is_on_trial() {
            return Ok(None);
        }
        loop {
            match self.logged(goal.structural_hash(), |this| this.ask_solver(goal, effort))? {
                Reply::Answer(Answer::Sat(model)) => {
                    return Ok(Some(Answer::Sat(self.vetted(model, goal)?)));
                }
                Reply::Answer(answer) => return Ok(Some(answer)),
                Reply::Postponed => return Ok(None),
                Reply::OverFloatBudget => self.fix_float_inputs(),
            }
        }
    }

    fn ask_solver(&mut self, goal: &Term, effort: Effort) -> Flow<Reply> {
        if self.engine.config.debug.dump_stp_queries {
            let mut conditions = self.state.constraints.to_vec();
            conditions.push(goal.clone());
            let query = cvc::path_condition(&conditions);
            (self.engine.console).warning(format_args!("STP query:\n{}", query.trim_end()));
        }
        let is_budgeted = effort == Effort::Full && self.involves_floats(goal);
        let started = self.bench.start_query(&self.engine.records);
        let (solver, state) = (&mut self.bench.solver, &*self.state);
        solver.set_instruction_count(self.bench.instructions);
        let allowed = if is_budgeted { Effort::Long } else { effort };
        let answer = solver.satisfy_within(&state.constraints, &state.model, goal, allowed);
        self.state.progress.solver_seconds +=
            self.record_query(started, answer.as_ref()).as_secs_f32();
        Ok(match answer {
            Some(Answer::Unknown(Unknown::Interrupted)) => return Err(Stop::Interrupted),
            None | Some(Answer::Unknown(Unknown::Timeout)) if is_budgeted => Reply::OverFloatBudget,
            Some(Answer::Unknown(_)) if effort != Effort::Full => Reply::Postponed,
            Some(answer) => Reply::Answer(answer),
            None => Reply::Postponed,
        })
    }
}

const SAT: u8 = 0;
const TIMEOUT: u8 = 1;
const FAILED: u8 = 2;
const POSTPONED: u8 = 3;
const OVER_FLOAT_BUDGET: u8 = 4;

impl Told for Reply {
    fn write(&self, path: &State, out: &mut Vec<u8>) {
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

    fn read(bytes: &[u8], executor: &Executor) -> Option<Self> {
        Some(match bytes {
            [] => Self::Answer(Answer::Unsat),
            [SAT, changes @ ..] => Self::Answer(Answer::Sat(Model::read(changes, executor)?)),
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
