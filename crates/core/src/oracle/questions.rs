//! A path's side of its log: the answer to a question is written into it, or else read back from it.
//!
//! Invariant: a replay writes the log anew as it reads, so a rebuilt path can be saved again.

use klee_checkpoint::digest;
use klee_expr::Terms;
use klee_ir::Pc;

use super::log::{Cursor, Log, STRAYED};
use super::{Loggable, PathCondition};
use crate::stop::{Flow, Stop};

/// Names a question, so that a replay which asks another one is noticed.
#[derive(Clone, Copy)]
pub(crate) struct Question<'a> {
    /// The table in which an answer's terms are made.
    pub terms: &'a Terms,
    pub pc: Pc,
    /// Tells the question from others at this instruction.
    pub subject: u64,
}

impl Question<'_> {
    fn key(self) -> u64 {
        self.subject ^ (self.pc.index() as u64).rotate_left(32)
    }
}

/// The right to find an answer outside the path. Only the log gives one out, and it takes it back
/// with that answer.
#[must_use]
pub(crate) struct Permit {
    /// The key of the question, or `None` if the log has no use for its answer.
    key: Option<u64>,
}

impl Permit {
    /// Gives the permit for a run of compiled code, which is no path and is never rebuilt.
    pub fn without_path() -> Self {
        Self { key: None }
    }
}

pub(crate) enum Lookup<T> {
    /// The path is being rebuilt, and this is what it was told the first time.
    Recalled(Flow<T>),
    /// The question is new. Finding its answer must not change the path.
    New(Permit),
}

/// The length and the digest of some bytes of the host's.
pub(crate) type Fingerprint = rustix::io::Result<(u64, u64)>;

impl PathCondition {
    /// Whether the path is being rebuilt from its log.
    pub fn is_replaying(&self) -> bool {
        self.log.cursor().is_some()
    }

    pub fn look_up<T: Loggable>(&mut self, question: Question) -> Lookup<T> {
        if !self.is_replaying() {
            let key = self.log.start_question().then(|| question.key());
            return Lookup::New(Permit { key });
        }
        let bytes = self.log.recall(question.key());
        Lookup::Recalled(bytes.ok_or(Stop::Interrupted).and_then(|bytes| {
            T::read(&bytes, self, question.terms).ok_or_else(|| self.abandon_replay(STRAYED))
        }))
    }

    /// Logs the answer to a new question. `None` says that the instruction will start again.
    pub fn answer<T: Loggable>(&mut self, permit: Permit, answer: Option<&T>) {
        let Some(key) = permit.key else { return };
        let mut bytes = Vec::new();
        answer.inspect(|answer| answer.write(self, &mut bytes));
        self.log.end_question(key, answer.map(|_| &bytes[..]));
    }

    /// Gives what `find` says, or said when the path first came here.
    pub fn ask<T: Loggable>(
        &mut self,
        question: Question,
        find: impl FnOnce(&Self, &Permit) -> Flow<T>,
    ) -> Flow<T> {
        match self.look_up(question) {
            Lookup::Recalled(answer) => answer,
            Lookup::New(permit) => {
                let answer = find(self, &permit);
                self.answer(permit, answer.as_ref().ok());
                answer
            }
        }
    }

    /// Gives the bytes that `read` gets from `source`. They may be many, so the log holds only their
    /// fingerprint. A replay hands that to `read`, and is abandoned if the bytes do not match it.
    pub fn read_logged(
        &mut self,
        question: Question,
        source: &dyn std::fmt::Display,
        read: impl FnOnce(&Permit, Option<Fingerprint>) -> Flow<rustix::io::Result<Vec<u8>>>,
    ) -> Flow<rustix::io::Result<Vec<u8>>> {
        let fingerprint = |reply: &rustix::io::Result<Vec<u8>>| -> Fingerprint {
            let bytes = reply.as_ref().map_err(|error| *error)?;
            Ok((bytes.len() as u64, digest(bytes)))
        };
        match self.look_up(question) {
            Lookup::New(permit) => {
                let reply = read(&permit, None);
                self.answer(permit, reply.as_ref().ok().map(fingerprint).as_ref());
                reply
            }
            Lookup::Recalled(logged) => {
                let logged = logged?;
                let reply = read(&Permit { key: None }, Some(logged))?;
                match fingerprint(&reply) == logged {
                    true => Ok(reply),
                    false => Err(self.abandon_replay(&format!("{source} has changed"))),
                }
            }
        }
    }

    /// Ends the log at the start of this instruction, which does what no log can repeat. The path
    /// then stays in memory, and a checkpoint holds this place for it and all its descendants.
    ///
    /// `unanswered` is the permit of the question that has turned out so, if there is one.
    /// `save_rest` saves the other parts of the path. The new permit is good for any question.
    pub fn close_log(
        &mut self,
        question: Question,
        unanswered: Option<Permit>,
        save_rest: impl FnOnce(&mut Vec<u8>),
    ) -> Flow<Permit> {
        let permit = match unanswered.map_or_else(|| self.look_up::<bool>(question), Lookup::New) {
            Lookup::New(permit) => permit,
            Lookup::Recalled(answer) => {
                return Err(answer.err().unwrap_or_else(|| self.abandon_replay(STRAYED)));
            }
        };
        if let Some(key) = permit.key {
            self.log.end_question(key, None);
            let mut ending = Vec::new();
            self.save(&mut ending);
            save_rest(&mut ending);
            self.log.close(&ending);
        }
        Ok(Permit { key: None })
    }

    /// Has a program's first state follow saved logs.
    pub fn start_replay(&mut self, cursor: Cursor) {
        self.id = 0;
        self.log.set_cursor(Some(cursor));
    }

    /// Has a path that is being rebuilt go on, although it has been told all that its log holds.
    pub fn unpause_replay(&mut self) {
        self.log.unpause();
    }

    /// Gives the place in the saved logs that the replay has come to.
    pub fn end_replay(&mut self) -> Cursor {
        self.log
            .set_cursor(None)
            .expect("the path is being rebuilt")
    }

    /// Stops a path that cannot be rebuilt.
    pub fn abandon_replay(&mut self, reason: &str) -> Stop {
        self.log.give_up(reason);
        Stop::Interrupted
    }

    /// Empties the log of a copy that will be thrown away, and so is never rebuilt.
    pub fn discard_log(&mut self) {
        self.log = Log::default();
    }
}
