//! Counts what a path leaves unexplored, and decides whether a later fault of it is a bug.
//!
//! Invariant: a fault is a bug only if the path has an input on which every answer that it got is
//! the one that the native program gets. A rebuilt path meets its losses again, and so regains its
//! doubts, but they are counted only once.

use klee_expr::Term;
use klee_ir::{Caveat, Pc};
use klee_solver::Answer;
use klee_support::records::bounds::BoundKind;
use klee_support::records::finding::DOUBT_MARK;
use rpds::VectorSync;

use super::Executor;
use crate::stop::{Doubt, Fault};
use crate::summary::Loss;

/// The approximations that a path has met.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Doubts {
    /// The first one that may be wrong for any input. Later ones add nothing to it.
    unconditional: Option<Doubt>,
    /// Those that are exact for the inputs that meet a condition.
    conditional: VectorSync<(Doubt, Term)>,
}

impl Doubts {
    /// Whether every fault of the path is doubtful.
    pub fn is_unconditional(&self) -> bool {
        self.unconditional.is_some()
    }

    pub fn depend_on_input(&self) -> bool {
        self.unconditional.is_none() && !self.conditional.is_empty()
    }
}

impl Executor<'_> {
    /// Counts inputs that go unexplored here. After [`Loss::Approximated`], a fault is doubtful.
    pub fn lose(&mut self, loss: Loss) {
        if let Loss::Approximated(what) = &loss
            && self.state.extras().doubts.unconditional.is_none()
        {
            let doubt = self.doubt_here(what);
            self.state.extras_mut().doubts.unconditional = Some(doubt);
        }
        self.count_loss(loss);
    }

    /// Counts an approximation that is exact for the inputs that meet `is_exact`.
    pub fn approximate_unless(&mut self, is_exact: Term, what: String) {
        if self.state.extras().doubts.unconditional.is_none() {
            let doubt = (self.doubt_here(&what), is_exact);
            (self.state.extras_mut().doubts.conditional).push_back_mut(doubt);
        }
        self.count_loss(Loss::Approximated(what));
    }

    /// Counts a loss, and casts no doubt on the path.
    pub fn count_loss(&self, loss: Loss) {
        if !self.is_replaying() && !self.is_on_trial() {
            self.record_loss(&loss);
            self.engine.ledger.lose(loss, self.own_pc());
        }
    }

    /// Adds something to what the verdict says that it holds for.
    pub fn state_bound(&self, kind: BoundKind, description: &str) {
        self.engine.ledger.state_bound(kind, description);
    }

    /// Accounts for something that loading could not give its native meaning.
    pub fn heed(&mut self, caveat: &Caveat) {
        match caveat {
            Caveat::Fixed(what) => self.state_bound(BoundKind::Fixed, what),
            Caveat::LeftOut(what) => self.lose(Loss::LeftOut(format!("unmodelled: {what}"))),
            Caveat::Approximated(what) => {
                self.lose(Loss::Approximated(format!("unmodelled: {what}")));
            }
        }
    }

    fn own_pc(&self) -> Pc {
        self.engine.own_pc(self.state)
    }

    fn doubt_here(&self, what: &str) -> Doubt {
        Doubt {
            what: what.into(),
            at: self.own_pc(),
        }
    }

    /// The fault as it is to be reported, if the path's approximations change that. It may become
    /// doubtful, or need a test on which they were all exact.
    pub fn weigh(&mut self, fault: &Fault) -> Option<Fault> {
        let doubts = &self.state.extras().doubts;
        if fault.loss.is_some() || *doubts == Doubts::default() {
            return None;
        }
        let mut fault = fault.clone();
        match self.make_model_exact() {
            Ok(conditions) => drop(fault.preferences.splice(..0, conditions)),
            Err(doubt) => {
                fault.message += DOUBT_MARK;
                fault.loss = Some(Loss::DoubtfulFault);
                fault.doubt = Some(doubt);
            }
        }
        Some(fault)
    }

    /// Moves the model to an input on which every approximation was exact, and gives the conditions
    /// for that. Otherwise it gives the first approximation that stands in the way.
    fn make_model_exact(&mut self) -> Result<Vec<Term>, Doubt> {
        let doubts = self.state.extras().doubts.clone();
        doubts.unconditional.map_or(Ok(()), Err)?;
        let (mut narrowed, mut conditions) = (self.state.constraints.clone(), Vec::new());
        for (doubt, is_exact) in &doubts.conditional {
            if !self.state.model.holds(is_exact) {
                match (self.bench.solver).satisfy(&narrowed, &self.state.model, is_exact) {
                    Answer::Sat(model) => self.state.model = model,
                    Answer::Unsat | Answer::Unknown(_) => return Err(doubt.clone()),
                }
            }
            narrowed.add(self.terms(), is_exact.clone());
            conditions.push(is_exact.clone());
        }
        Ok(conditions)
    }
}
