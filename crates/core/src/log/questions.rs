//! The running path's side of its log: answers are written into it, or else read back from it.
//!
//! Invariant: a replay writes the log anew as it reads, so a rebuilt path can be saved again.

use klee_expr::{Model, Term};

use super::cursor::STRAYED;
use super::ending::Ending;
use super::{Mode, Tag, Told};
use crate::executor::Executor;
use crate::state::State;
use crate::stop::{Flow, Stop};

impl Executor<'_> {
    /// Whether the path is being rebuilt, so that all it does has been shown and counted before.
    pub fn is_replaying(&self) -> bool {
        self.state.log.is_replaying()
    }

    /// What `ask` says, or said when the path first came here. `ask` must not change the path.
    /// `subject` tells the question from others at this instruction.
    pub fn logged<T: Told>(
        &mut self,
        subject: u64,
        ask: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<T> {
        if self.is_replaying() {
            return self.recall(subject);
        }
        if self.state.log.mode != Mode::Open {
            return ask(self);
        }
        self.state.log.mode = Mode::Asking;
        let outcome = ask(self);
        self.state.log.mode = Mode::Open;
        match &outcome {
            Ok(answer) => self.note(subject, answer),
            Err(_) => self.note_interruption(subject),
        }
        outcome
    }

    /// A choice that does not follow from the path alone.
    pub fn choose(&mut self, pick: impl FnOnce(&mut Self) -> bool) -> bool {
        !self.is_on_trial() && self.logged(0, |this| Ok(pick(this))).unwrap_or(false)
    }

    /// A model that comes from a seed or the searcher instead of the solver.
    pub fn offered_model(
        &mut self,
        find: impl FnOnce(&mut Self) -> Option<Model>,
    ) -> Option<Model> {
        self.logged(0, |this| Ok(find(this))).unwrap_or(None)
    }

    /// The writing half of [`Self::logged`], for an answer that is known only once it is used.
    pub fn note(&mut self, subject: u64, answer: &impl Told) {
        if self.state.log.mode == Mode::Open {
            let (question, mut bytes) = (self.question(subject), Vec::new());
            answer.write(self.state, &mut bytes);
            self.state.log.append(question, Some(&bytes));
        }
    }

    pub fn note_interruption(&mut self, subject: u64) {
        if self.state.log.mode == Mode::Open {
            let question = self.question(subject);
            self.state.log.append(question, None);
        }
    }

    /// The reading half, for a path that is being rebuilt.
    pub fn recall<T: Told>(&mut self, subject: u64) -> Flow<T> {
        let (question, log) = (self.question(subject), &mut self.state.log);
        let answer = (log.cursor.as_mut()).and_then(|cursor| cursor.answer(log.usual));
        let Some(answer) = answer else {
            return Err(self.abandon_replay(STRAYED));
        };
        log.append(question, answer.as_deref());
        if (log.cursor.as_ref()).is_some_and(|cursor| cursor.ending(log.usual).is_some()) {
            self.bench.end_turn();
        }
        let bytes = answer.ok_or(Stop::Interrupted)?;
        T::read(&bytes, self).ok_or_else(|| self.abandon_replay(STRAYED))
    }

    /// For a model that was given as one of `goal`. A damaged log can say so falsely, and a path
    /// that believed it would write a wrong test, or look for its own case of a switch for ever.
    pub fn vetted(&mut self, model: Model, goal: &Term) -> Flow<Model> {
        if self.is_replaying() && !model.holds(goal) {
            return Err(self.abandon_replay(STRAYED));
        }
        Ok(model)
    }

    /// For a path that cannot be rebuilt.
    pub fn abandon_replay(&mut self, reason: &str) -> Stop {
        if let Some(cursor) = &mut self.state.log.cursor {
            cursor.give_up(reason);
        }
        Stop::Interrupted
    }

    /// Ends the log at the start of this instruction, which does what no log can repeat. The path
    /// then stays in memory, and a checkpoint holds this place for it and all its descendants.
    pub fn close_log(&mut self) -> Flow {
        if self.is_replaying() {
            self.recall::<bool>(0)?;
            return Err(self.abandon_replay(STRAYED));
        }
        if self.state.log.mode == Mode::Open {
            self.note_interruption(0);
            let mut ending = Vec::new();
            Ending::write(self.state, &mut ending);
            let log = &mut self.state.log;
            log.own.extend_from_slice(&ending);
            log.share();
            log.mode = Mode::Closed;
        }
        Ok(())
    }

    /// A copy of the running path with an id and a log of its own.
    pub fn forked_state(&mut self) -> Box<State> {
        let (usual, is_logged) = (self.state.log.usual, !self.state.log.is_closed());
        if is_logged {
            self.state.log.open_entry(Tag::Fork);
            self.state.log.share();
        }
        let mut copy = Box::new(self.state.clone());
        if is_logged {
            self.state.log.take_side(0);
            copy.log.take_side(1);
        }
        match (&mut self.state.log.cursor, &mut copy.log.cursor) {
            (Some(ours), Some(theirs)) => ours.part_from(theirs, usual),
            _ => copy.id = self.engine.ledger.new_state_id(),
        }
        copy
    }

    fn question(&self, subject: u64) -> u64 {
        subject ^ (self.state.pc().index() as u64).rotate_left(32)
    }
}
