//! Splitting the running path: the oracle decides on the sides, and the machine copies the process.

use std::time::Instant;

use klee_basic::BitVec;
use klee_expr::Term;
use klee_memory::Value;

use super::{Machine, NewPath};
use crate::event::{Event, ForkCause};
use crate::oracle::{Decision, PathCondition};
use crate::state::State;
use crate::stop::{Early, Fault, Flow, Stop};

pub(super) enum Fork {
    /// The path goes on alone, along this side.
    Only(bool),
    /// The running path has taken the true side. This is the false one, at the same instruction.
    Both(Box<State>),
}

impl Machine<'_> {
    pub(super) fn fork(&mut self, condition: &Term, cause: ForkCause) -> Flow<Fork> {
        if let Some(truth) = condition.as_constant() {
            return Ok(Fork::Only(!truth.is_zero()));
        }
        if let Some(side) = self
            .state
            .condition
            .constraints()
            .implies_syntactically(condition)
        {
            return Ok(Fork::Only(side));
        }
        match self.ask_oracle(|oracle, path, site| oracle.fork(path, site, condition, cause))? {
            Decision::Only(side) => Ok(Fork::Only(side)),
            Decision::Both(other) => Ok(Fork::Both(self.sibling_for(other, cause))),
            Decision::Postponed(side, other) => {
                let mut pending = self.state.fork(other);
                // The running path may be about to fault, and a fault that is not new gets no test.
                if !side && !cause.is_branch() && self.state.search.has_covered_new {
                    pending.search.has_covered_new = true;
                    pending.record = self.state.record.clone();
                }
                self.spawn(pending);
                Ok(Fork::Only(side))
            }
            Decision::Undecided(side, other, fault) => {
                let abandoned = self.sibling_for(other, cause);
                self.end(abandoned, Stop::Fault(fault));
                Ok(Fork::Only(side))
            }
            Decision::TooDeep(other) => {
                let sibling = self.sibling_for(other, cause);
                self.end(sibling, Stop::Early(Early::Depth));
                Err(Stop::Early(Early::Depth))
            }
        }
    }

    /// Gives the side that the running path takes. The other side, if any, runs the instruction again.
    pub(super) fn decide(&mut self, condition: &Term, cause: ForkCause) -> Flow<bool> {
        match self.fork(condition, cause)? {
            Fork::Only(side) => Ok(side),
            Fork::Both(sibling) => {
                self.spawn(sibling);
                Ok(true)
            }
        }
    }

    /// [Decides](Self::decide) on a one-bit value.
    pub(super) fn decide_on(&mut self, condition: &Value, cause: ForkCause) -> Flow<bool> {
        match condition.as_term() {
            Some(term) => self.decide(term, cause),
            None => Ok(condition.word() != Some(0)),
        }
    }

    /// Forks once for each value of `term`, and gives the running path's.
    pub(super) fn split(&mut self, term: &Term, cause: ForkCause) -> Flow<BitVec> {
        loop {
            let (example, is_example) = self.example_of(term);
            if self.decide(&is_example, cause)? {
                return Ok(example);
            }
        }
    }

    /// [Splits](Self::split) on a value that fits in a word.
    pub(super) fn split_word(&mut self, value: &Value, cause: ForkCause) -> Flow<u64> {
        match value.as_term() {
            Some(term) => Ok(self.split(term, cause)?.low_u64()),
            None => Ok(self.example_word(value)),
        }
    }

    /// Goes on with the inputs for which the one-bit `is_fine` holds. The others end with `fault`.
    pub(super) fn check(
        &mut self,
        is_fine: &Value,
        cause: ForkCause,
        fault: impl FnOnce(&Machine) -> Fault,
    ) -> Flow {
        let fork = match is_fine.as_term() {
            Some(term) => self.fork(term, cause)?,
            None => Fork::Only(is_fine.word() != Some(0)),
        };
        match fork {
            Fork::Only(true) => Ok(()),
            Fork::Only(false) => Err(fault(self).into()),
            Fork::Both(mut faulty) => {
                let stop = fault(&self.on(&mut faulty)).into();
                self.end(faulty, stop);
                Ok(())
            }
        }
    }

    /// Gives a copy of the running path with all its inputs, as a new path.
    pub(super) fn sibling(&mut self, cause: ForkCause) -> Box<State> {
        let condition = self.oracle.duplicate(&mut self.state.condition);
        self.sibling_for(condition, cause)
    }

    /// Gives a copy of the running path for the inputs of `condition`, as a new path.
    pub(super) fn sibling_for(&mut self, condition: PathCondition, cause: ForkCause) -> Box<State> {
        let started = Instant::now();
        let sibling = self.state.fork(condition);
        self.notice(Event::Forked {
            sibling: sibling.condition.id(),
            cause,
            time: started.elapsed(),
        });
        sibling
    }

    /// Hands a new path to the worker.
    pub(super) fn spawn(&mut self, state: Box<State>) {
        self.local.new_paths.push(NewPath { state, stop: None });
    }

    /// Hands the worker a new path that ends where it stands.
    pub(super) fn end(&mut self, state: Box<State>, stop: Stop) {
        let stop = Some(stop);
        self.local.new_paths.push(NewPath { state, stop });
    }
}
