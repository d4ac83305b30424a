//! Reports what a path leaves unexplored, and remembers what casts doubt on its later faults.
//!
//! Invariant: a rebuilt path meets its losses again, and so regains its doubts. It has no observer,
//! so they are counted only once.

use klee_expr::Term;
use klee_ir::Caveat;
use klee_support::records::bounds::BoundKind;

use super::Machine;
use crate::event::Event;
use crate::stop::Doubt;
use crate::summary::Loss;

impl Machine<'_> {
    /// Counts inputs that go unexplored here. After [`Loss::Approximated`], a fault is doubtful.
    pub(super) fn lose(&mut self, loss: Loss) {
        if let Loss::Approximated(what) = &loss
            && self.state.record.doubts.unconditional.is_none()
        {
            self.state.record.make_mut().doubts.unconditional = Some(doubt_here(self, what));
        }
        self.notice(Event::Lost(loss));
    }

    /// Counts an approximation that is exact for the inputs that meet `is_exact`.
    pub(super) fn approximate_unless(&mut self, is_exact: Term, what: String) {
        if self.state.record.doubts.unconditional.is_none() {
            let doubt = (doubt_here(self, &what), is_exact);
            (self.state.record.make_mut().doubts.conditional).push_back_mut(doubt);
        }
        self.notice(Event::Lost(Loss::Approximated(what)));
    }

    /// Adds something to what the verdict says that it holds for.
    pub(super) fn state_bound(&self, kind: BoundKind, description: &str) {
        self.notice(Event::Bound(kind, description));
    }
}

/// Accounts for something that loading could not give its native meaning.
pub(super) fn heed(machine: &mut Machine, caveat: &Caveat) {
    match caveat {
        Caveat::Fixed(what) => machine.state_bound(BoundKind::Fixed, what),
        Caveat::LeftOut(what) => machine.lose(Loss::LeftOut(format!("unmodelled: {what}"))),
        Caveat::Approximated(what) => {
            machine.lose(Loss::Approximated(format!("unmodelled: {what}")))
        }
    }
}

/// Notes that an option has made the running call fail, which its test alone does not show.
pub(super) fn note_failed_call(machine: &mut Machine, name: String) {
    let at = machine.image.own_pc(machine.state.thread());
    machine
        .state
        .record
        .make_mut()
        .failed_calls
        .push((name, at));
}

fn doubt_here(machine: &Machine, what: &str) -> Doubt {
    Doubt {
        what: what.into(),
        at: machine.image.own_pc(machine.state.thread()),
    }
}
